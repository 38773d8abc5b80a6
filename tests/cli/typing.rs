//! Types the example files into the language server key by key, with requests at random positions.

use serde_json::{Value, json};

use crate::client::{Client, capabilities, items, string};
use crate::sandbox::{BINARY, Sandbox};

pub const METHODS: [&str; 9] = [
    "codeAction",
    "completion",
    "definition",
    "documentSymbol",
    "hover",
    "inlayHint",
    "prepareRename",
    "references",
    "rename",
];
const NEW_IDS: [&str; 5] = ["T042", "FR-042", "2.9", "", "🙂 x"];
const REQUEST_FAILED: i32 = -32803;
const KEYS_PER_REQUEST: usize = 6;
const KEYS_PER_COMPARISON: usize = 150;

struct Typist {
    client: Client,
    /// The command runs in a copy, because the server would notice a write, and so be put right by the test.
    copy: Sandbox,
    files: Vec<String>,
    random: fastrand::Rng,
    _project: Sandbox,
}

impl Typist {
    /// Commits the project, and opens `files`.
    fn new(fixture: &str, files: &[&str], seed: u64) -> Typist {
        let (project, copy) = (Sandbox::from(fixture), Sandbox::from(fixture));
        for sandbox in [&project, &copy] {
            assert_eq!(sandbox.shell("git init -qb main && git add -A && git commit -qm start").status, 0);
        }
        let mut client = Client::start(project.command(BINARY));
        let mut capabilities = capabilities();
        capabilities["general"]["positionEncodings"] = json!([if seed.is_multiple_of(2) { "utf-16" } else { "utf-8" }]);
        client.initialize(capabilities);
        for file in files {
            client.open(file);
        }
        let files = files.iter().map(ToString::to_string).collect();
        Typist { client, copy, files, random: fastrand::Rng::with_seed(seed), _project: project }
    }

    /// Deletes a file's text and types it again, as it might be on Windows and with some emoji.
    fn retype(&mut self, file: &str) {
        let uri = self.client.uri(file);
        let text = self.client.text(&uri).replace(" the ", " the 🙂 ");
        let (mark, line_break) = [("", "\n"), ("", "\r\n"), ("\u{feff}", "\r\n")][self.random.usize(..3)];
        self.client.edit(&uri, 0..self.client.text(&uri).len(), mark);
        // The second half comes first, so that the first is typed in front of other text.
        let middle = text.split_inclusive('\n').take(text.lines().count() / 2).map(str::len).sum();
        for part in [&text[middle..], &text[..middle]] {
            let mut cursor = mark.len();
            for key in part.chars() {
                let key = key.to_string().replace('\n', line_break);
                self.client.edit(&uri, cursor..cursor, &key);
                cursor += key.len();
                if self.random.usize(..KEYS_PER_REQUEST) == 0 {
                    self.ask_something(&uri, cursor);
                }
                if self.random.usize(..KEYS_PER_COMPARISON) == 0 {
                    self.compare_with_command();
                }
            }
        }
        self.compare_with_command();
    }

    fn ask_something(&mut self, uri: &str, cursor: usize) {
        let text = self.client.text(uri).to_owned();
        let anywhere = (self.random.usize(..=text.len())..).find(|&offset| text.is_char_boundary(offset)).unwrap();
        let offset = if self.random.bool() { cursor } else { anywhere };
        let method = self.random.choice(METHODS).unwrap();
        let response = self.client.ask(method, uri, offset, json!({"newName": self.random.choice(NEW_IDS)}));
        let is_refused_rename = method == "rename" && response["error"]["code"] == REQUEST_FAILED;
        assert!(response["error"].is_null() || is_refused_rename, "{method} at {offset} of {text:?}: {response}");

        // Applying an edit checks its version and its positions.
        let result = &response["result"];
        for edit in items(result).iter().map(|action| &action["edit"]).chain([result]) {
            if let Some(new) = self.client.texts_after(edit).get(uri) {
                assert_eq!(new.starts_with('\u{feff}'), text.starts_with('\u{feff}'), "{edit} for {text:?}");
                let has_lone_line_feed = new.replace("\r\n", "").contains('\n');
                assert!(!(text.contains('\r') && has_lone_line_feed), "{edit} for {text:?}");
            }
        }
    }

    fn compare_with_command(&mut self) {
        for file in &self.files {
            self.copy.write(file, self.client.text(&self.client.uri(file)));
        }
        let report = self.copy.agentera("check --base HEAD --format json").json();
        self.client.settle();
        for file in &self.files {
            let own = items(&report["findings"]).iter().filter(|finding| finding["path"] == *file);
            let expected = Vec::from_iter(own.map(described));
            let uri = self.client.uri(file);
            if shown(&self.client, &uri) != expected {
                // A finding that needs a new answer from git comes after a pause in the typing.
                eprintln!("waiting for {expected:#?} in {file}: {:?}", self.client.text(&uri));
                self.client.wait_until(|client| shown(client, &uri) == expected);
            }
        }
    }
}

fn described(finding: &Value) -> String {
    let [severity, rule, message, help] = ["severity", "rule", "message", "help"].map(|key| string(&finding[key]));
    format!("{}:{} {severity}[{rule}] {message}\nhelp: {help}", finding["line"], finding["column"])
}

/// A document's diagnostics, in the form of `described`.
fn shown(client: &Client, uri: &str) -> Vec<String> {
    let text = client.text(uri);
    let mut all = Vec::new();
    for diagnostic in client.published.get(uri).map(items).unwrap_or_default() {
        let before = text[..client.offsets(text, &diagnostic["range"]).start].trim_start_matches('\u{feff}');
        let line = before.matches('\n').count() + 1;
        let column = before.rsplit('\n').next().unwrap().chars().count() + 1;
        let severity = ["", "error", "warning", "advisory"][diagnostic["severity"].as_u64().unwrap() as usize];
        let (rule, message) = (string(&diagnostic["code"]), string(&diagnostic["message"]));
        all.push(format!("{line}:{column} {severity}[{rule}] {message}"));
    }
    all
}

fn retype_all(example: &str, files: &[&str], seed: u64) {
    let mut typist = Typist::new(&format!("examples/{example}"), files, seed);
    for file in files {
        typist.retype(file);
    }
    typist.client.request("shutdown", Value::Null);
    typist.client.notify("exit", Value::Null);
    assert_eq!(typist.client.status(), 0);
}

#[test]
fn a_plan_and_its_log() {
    retype_all("sound", &[".agentera/plan.yaml", ".agentera/progress.yaml"], 1);
}

#[test]
fn spec_kit() {
    retype_all("speckit", &["specs/002-berth-booking/tasks.md", "specs/002-berth-booking/spec.md"], 2);
}

#[test]
fn kiro() {
    retype_all("kiro", &[".kiro/specs/seed-swap/requirements.md", ".kiro/specs/seed-swap/tasks.md"], 3);
}

#[test]
fn openspec() {
    let files = [
        "openspec/specs/rentals/spec.md",
        "openspec/changes/phone-unlock/specs/rentals/spec.md",
        "openspec/changes/live-price/specs/rentals/spec.md",
        "openspec/changes/live-price/tasks.md",
    ];
    retype_all("openspec", &files, 4);
}

#[test]
fn checklists() {
    retype_all("checklists", &["docs/plans/offline-maps.md", "openspec/changes/add-route-search/tasks.md"], 5);
}

#[test]
fn a_json_file() {
    retype_all("codeweave", &["workspace/project_state.json"], 6);
}
