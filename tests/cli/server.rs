//! The language server's side of the protocol: positions, URIs, freshness, and its life. `fixtures/cases/editor.txt` has
//! its answers.

use serde_json::{Value, json};

use crate::client::{Client, capabilities, items, string};
use crate::sandbox::{BINARY, Sandbox, files_in};

const TASKS: &str = "specs/002-berth-booking/tasks.md";
const SPEC: &str = "specs/002-berth-booking/spec.md";
const PLAN: &str = ".agentera/plan.yaml";
const CONFIG: &str = ".agentera/check.yaml";
const UNKNOWN: &str = "unknown-reference";
const IGNORES_UNKNOWN: &str = "rules:\n  unknown-reference: off\n";

fn change(sandbox: &Sandbox, file: &str, old: &str, new: &str) {
    assert!(sandbox.read(file).contains(old));
    sandbox.write(file, sandbox.read(file).replacen(old, new, 1));
}

/// A Spec Kit project whose list cites a requirement that the spec does not have.
fn with_unknown_citation() -> Sandbox {
    let sandbox = Sandbox::from("examples/speckit");
    change(&sandbox, TASKS, "(FR-002)", "(FR-002, FR-009)");
    sandbox
}

fn reports(client: &Client, uri: &str, rule: &str) -> bool {
    client.published.contains_key(uri) && client.rules(uri).contains(&rule)
}

fn reports_once_settled(client: &mut Client, uri: &str, rule: &str) -> bool {
    client.settle();
    client.rules(uri).contains(&rule)
}

fn commit(sandbox: &Sandbox) {
    assert_eq!(sandbox.shell("git init -qb main && git add -A && git commit -qm work").status, 0);
}

fn shown_messages(client: &Client) -> Vec<&str> {
    let shown = client.received.iter().filter(|message| message["method"] == "window/showMessage");
    shown.map(|message| string(&message["params"]["message"])).collect()
}

#[test]
fn columns_are_utf_16_unless_the_client_offers_utf_8() {
    for (encodings, column) in [(json!(null), 18), (json!(["utf-32", "utf-16"]), 18), (json!(["utf-16", "utf-8"]), 23)]
    {
        let sandbox = Sandbox::from("examples/speckit");
        sandbox.write(TASKS, "- [ ] T001 🚤é🚤 (FR-002)\n");
        let mut client = Client::start(sandbox.command(BINARY));
        client.initialize(json!({"general": {"positionEncodings": encodings}}));
        let uri = client.open(TASKS);
        client.replace(&uri, "002", "009");
        client.settle();
        let found = items(&client.published[&uri]).iter().find(|it| it["code"] == UNKNOWN).unwrap();
        assert_eq!(found["range"]["start"], json!({"line": 0, "character": column}));
        assert_eq!(found["range"]["end"], json!({"line": 0, "character": column + 6}));
    }
}

#[test]
fn fixing_all_gives_the_text_of_the_command_with_any_line_break_and_mark() {
    for (mark, line_break) in [("", "\n"), ("", "\r\n"), ("\u{feff}", "\r\n")] {
        let sandbox = Sandbox::from("examples/sound");
        change(&sandbox, PLAN, "status: complete", "status: Complete # 📚");
        change(&sandbox, PLAN, "depends_on: [2, 3]", "depends-on: [2, 3]");
        let faulty = format!("{mark}{}", sandbox.read(PLAN).replace('\n', line_break));
        sandbox.write(PLAN, &faulty);
        let mut client = Client::new(&sandbox);
        let uri = client.open(PLAN);
        let response = client.ask("codeAction", &uri, 0, json!({"context": {"only": ["source.fixAll"]}}));
        let fixed = &client.texts_after(&response["result"][0]["edit"])[&uri];
        sandbox.agentera("check --fix");
        assert_ne!(*fixed, faulty);
        assert_eq!(*fixed, sandbox.read(PLAN));
    }
}

#[test]
fn a_rename_names_versions_keeps_crlf_and_marks_and_writes_nothing() {
    let sandbox = Sandbox::from("examples/speckit");
    sandbox.write(SPEC, "\u{feff}- **FR-001**: Offer berths\r\n");
    sandbox.write(TASKS, "\u{feff}- [ ] T001 Moor 🚤 (FR-001)\r\n- [ ] T002 Pay (FR-001)\r\n");
    let before = files_in(&sandbox.root);
    let mut client = Client::new(&sandbox);
    let uri = client.open(TASKS);
    client.replace(&uri, "Pay", "Pay up");
    let response = client.ask("rename", &uri, client.find(&uri, "FR-001"), json!({"newName": "FR-007"}));
    let texts = client.texts_after(&response["result"]);
    assert_eq!(texts[&uri], "\u{feff}- [ ] T001 Moor 🚤 (FR-007)\r\n- [ ] T002 Pay up (FR-007)\r\n");
    assert_eq!(texts[&client.uri(SPEC)], "- **FR-007**: Offer berths\r\n");
    client.notify("textDocument/didSave", json!({"textDocument": {"uri": uri}}));
    client.settle();
    assert_eq!(files_in(&sandbox.root), before);
}

#[test]
fn a_plain_client_gets_plain_answers() {
    let sandbox = Sandbox::from("examples/speckit");
    let mut client = Client::start(sandbox.command(BINARY));
    client.initialize(json!({}));
    let uri = client.open(TASKS);
    let at = client.find(&uri, "FR-001");
    let hover = client.ask("hover", &uri, at, Value::Null)["result"]["contents"].take();
    assert_eq!(hover["kind"], "plaintext");
    assert!(string(&hover["value"]).starts_with("FR-001"));
    let edit = client.ask("rename", &uri, at, json!({"newName": "FR-007"}))["result"].take();
    assert_eq!(edit["changes"][&uri][0]["newText"], "FR-007");
    assert_eq!(client.ask("documentSymbol", &uri, 0, Value::Null)["result"][0]["location"]["uri"], uri);
}

#[test]
fn it_answers_under_the_clients_spelling_of_a_uri() {
    let mut sandbox = Sandbox::new();
    sandbox.folder = sandbox.root.join("my work:é");
    sandbox.copy("examples/speckit");
    change(&sandbox, TASKS, "(FR-002)", "(FR-009)");
    assert_eq!(sandbox.shell("ln -s \"$PWD\" ../link").status, 0);
    for spelling in ["my%20work%3A%C3%A9", "my%20work%3a%c3%a9", "my%20work:é", "link"] {
        let top = format!("file://{}/{spelling}", sandbox.root.display());
        let uri = format!("{top}/{TASKS}");
        let mut client = Client::new(&sandbox);
        client.open_text(&uri, &sandbox.read(TASKS));
        assert!(reports_once_settled(&mut client, &uri, UNKNOWN));
        let response = client.ask("definition", &uri, client.find(&uri, "FR-001"), Value::Null);
        assert_eq!(response["result"][0]["uri"], format!("{top}/{SPEC}"));
    }
}

#[test]
fn a_buffer_wins_over_the_disk_until_it_is_closed_even_through_a_link() {
    let sandbox = with_unknown_citation();
    let links = Sandbox::new();
    std::os::unix::fs::symlink(&sandbox.root, links.root.join("link")).unwrap();
    for top in [sandbox.root.clone(), links.root.join("link")] {
        let mut client = Client::new(&sandbox);
        let tasks = client.open(TASKS);
        client.folder = top;
        let spec = client.open(SPEC);
        assert!(reports_once_settled(&mut client, &tasks, UNKNOWN));
        client.replace(&spec, "- **FR-002**", "- **FR-009**: The system MUST send a receipt\n- **FR-002**");
        assert!(!reports_once_settled(&mut client, &tasks, UNKNOWN));
        client.close(&spec);
        assert!(reports_once_settled(&mut client, &tasks, UNKNOWN));
    }
}

#[test]
fn a_buffer_that_is_not_on_the_disk_yet_counts() {
    let sandbox = with_unknown_citation();
    let text = sandbox.read(SPEC);
    std::fs::remove_file(sandbox.root.join(SPEC)).unwrap();
    let mut client = Client::new(&sandbox);
    let tasks = client.open(TASKS);
    assert!(!reports_once_settled(&mut client, &tasks, UNKNOWN));
    client.open_text(&client.uri(SPEC), &text);
    assert!(reports_once_settled(&mut client, &tasks, UNKNOWN));
}

#[test]
fn a_change_on_the_disk_is_noticed_without_a_word_from_the_client() {
    let sandbox = with_unknown_citation();
    let mut client = Client::new(&sandbox);
    let tasks = client.open(TASKS);
    assert!(reports_once_settled(&mut client, &tasks, UNKNOWN));
    change(&sandbox, SPEC, "- **FR-002**", "- **FR-009**: The system MUST send a receipt\n- **FR-002**");
    client.wait_until(|client| !reports(client, &tasks, UNKNOWN));
    change(&sandbox, SPEC, "FR-009", "FR-0010");
    client.wait_until(|client| reports(client, &tasks, UNKNOWN));
    sandbox.write(CONFIG, IGNORES_UNKNOWN);
    client.wait_until(|client| !reports(client, &tasks, UNKNOWN));
}

#[test]
fn a_configuration_on_the_disk_can_make_an_open_file_ours() {
    let sandbox = Sandbox::new();
    sandbox.write("docs/todo.md", "- [ ] Paint the hull\n- [] Oil the deck\n");
    let mut client = Client::new(&sandbox);
    let uri = client.open("docs/todo.md");
    client.settle();
    assert!(!client.published.contains_key(&uri));
    sandbox.write(CONFIG, "task_lists:\n  - path: docs/*.md\n");
    client.wait_until(|client| client.published.contains_key(&uri));
    assert_ne!(client.rules(&uri), [""; 0]);
}

#[test]
fn a_commit_moves_the_base() {
    let sandbox = Sandbox::from("examples/speckit");
    commit(&sandbox);
    change(&sandbox, SPEC, "long enough", "deep enough");
    change(&sandbox, TASKS, "- [X] T001 Add the booking tables in harbour/schema.sql\n", "");
    let mut client = Client::new(&sandbox);
    let uri = client.open(TASKS);
    client.settle();
    let against_first_commit = client.rules(&uri).len();
    commit(&sandbox);
    client.wait_until(|client| client.rules(&uri).len() < against_first_commit);
}

#[test]
fn a_file_that_an_agent_writes_with_its_task_is_found() {
    let sandbox = Sandbox::from("examples/speckit");
    commit(&sandbox);
    change(&sandbox, TASKS, "[ ] T002", "[X] T002");
    let mut client = Client::new(&sandbox);
    let uri = client.open(TASKS);
    let misses_file = |client: &Client| client.published[&uri].to_string().contains("berth.py");
    client.settle();
    assert!(misses_file(&client));
    sandbox.write("server/harbour/berth.py", "");
    change(&sandbox, TASKS, "## Notes", "## More notes");
    client.replace(&uri, "## Notes", "## More notes");
    client.wait_until(|client| !misses_file(client));
}

#[test]
fn hints_are_refreshed_when_another_worktree_starts_a_task() {
    let sandbox = Sandbox::from("examples/sound");
    commit(&sandbox);
    let other = Sandbox::new();
    assert_eq!(sandbox.shell(&format!("git worktree add -q -b opt-out '{}'", other.root.display())).status, 0);
    let mut client = Client::new(&sandbox);
    let uri = client.open(PLAN);
    client.settle();
    assert_eq!(client.ask("inlayHint", &uri, 0, Value::Null)["result"][0]["label"], "ready");
    change(&other, PLAN, "status: pending", "status: in_progress");
    client.wait_for(|message| message["method"] == "workspace/inlayHint/refresh");
    assert_eq!(client.ask("inlayHint", &uri, 0, Value::Null)["result"][0]["label"], "running on opt-out");
}

#[test]
fn closing_a_file_clears_its_diagnostics() {
    let sandbox = with_unknown_citation();
    let mut client = Client::new(&sandbox);
    let uri = client.open(TASKS);
    assert!(reports_once_settled(&mut client, &uri, UNKNOWN));
    client.close(&uri);
    client.settle();
    assert_eq!(client.published[&uri], json!([]));
}

#[test]
fn other_files_and_schemes_get_nothing_and_replace_nothing() {
    let sandbox = with_unknown_citation();
    let mut client = Client::new(&sandbox);
    let tasks = client.open(TASKS);
    let spec = client.uri(SPEC);
    let text = sandbox.read(SPEC) + "\n- **FR-009**: The system MUST send a receipt\n- [] T001 Sail\n";
    for uri in [client.uri("README.md"), spec.replace("file:", "git:"), spec.replace("file://", "untitled:")] {
        client.open_text(&uri, &text);
        client.replace(&tasks, "Notes", "Notes");
        assert!(reports_once_settled(&mut client, &tasks, UNKNOWN));
        for method in crate::typing::METHODS {
            let response = client.ask(method, &uri, client.find(&uri, "FR-009"), json!({"newName": "FR-010"}));
            assert!([json!(null), json!([])].contains(response.get("result").unwrap()), "{method}: {response}");
        }
        client.close(&uri);
        client.settle();
        assert!(!client.published.contains_key(&uri));
    }
    assert_eq!(shown_messages(&client), [""; 0]);
}

#[test]
fn each_file_gets_its_own_projects_configuration() {
    let (strict, lenient) = (with_unknown_citation(), with_unknown_citation());
    lenient.write(CONFIG, IGNORES_UNKNOWN);
    let mut client = Client::new(&strict);
    let strict_tasks = client.open(TASKS);
    client.folder = lenient.root.clone();
    let (lenient_tasks, config) = (client.open(TASKS), client.open(CONFIG));
    assert!(reports_once_settled(&mut client, &strict_tasks, UNKNOWN));
    assert!(!reports(&client, &lenient_tasks, UNKNOWN));
    client.replace(&config, "off", "error");
    assert!(reports_once_settled(&mut client, &lenient_tasks, UNKNOWN));
}

#[test]
fn a_broken_configuration_is_a_diagnostic_while_it_is_open_and_else_one_message() {
    let sandbox = with_unknown_citation();
    sandbox.write(CONFIG, "rules:\n  unknown-reference: loud\n");
    let mut client = Client::new(&sandbox);
    let (config, tasks) = (client.open(CONFIG), client.open(TASKS));
    assert!(reports_once_settled(&mut client, &config, "configuration"));
    assert_eq!(client.published[&config][0]["range"]["start"]["line"], 1);
    assert_eq!(shown_messages(&client), [""; 0]);

    for times_broken in 1..=2 {
        client.close(&config);
        client.settle();
        client.replace(&tasks, "Notes", "Notes!");
        client.settle();
        assert_eq!(shown_messages(&client).len(), times_broken);
        assert!(shown_messages(&client)[0].contains("check.yaml"));
        client.open_text(&config, IGNORES_UNKNOWN);
        assert!(!reports_once_settled(&mut client, &config, "configuration"));
    }
}

#[test]
fn a_bad_request_gets_an_error_and_the_server_lives_on() {
    let sandbox = with_unknown_citation();
    let mut client = Client::start(sandbox.command(BINARY));
    assert_eq!(client.request("textDocument/hover", json!({}))["error"]["code"], -32002);
    client.initialize(capabilities());
    assert_eq!(client.request("textDocument/sing", json!({}))["error"]["code"], -32601);
    assert_eq!(client.request("textDocument/hover", json!({"position": -1}))["error"]["code"], -32602);
    for body in ["{", "[]", "", "{\"id\": {}}"] {
        client.send(body);
        assert_eq!(client.wait_for(|_| true)["error"]["code"], -32700, "{body}");
    }
    client.notify("textDocument/didOpen", json!(7));
    client.notify(
        "textDocument/didChange",
        json!({"textDocument": {"uri": "file:///a", "version": 1}, "contentChanges": []}),
    );
    let uri = client.open(TASKS);
    let beyond = json!({"line": 9999, "character": 9999});
    assert_eq!(client.ask("hover", &uri, 0, json!({"position": beyond})).get("result"), Some(&Value::Null));
    assert!(reports_once_settled(&mut client, &uri, UNKNOWN));
}

#[test]
fn a_text_that_cannot_be_read_fails_no_request() {
    let sandbox = Sandbox::from("examples/speckit");
    let mut client = Client::new(&sandbox);
    let uri = client.uri(TASKS);
    for text in ["- [ ] T001 \0\0 Sail\n".into(), format!("- [ ] T001 Sail\n{}", "long\n".repeat(1 << 22))] {
        client.open_text(&uri, &text);
        for method in crate::typing::METHODS.into_iter().filter(|&method| method != "rename") {
            assert_eq!(client.ask(method, &uri, 9, Value::Null)["error"], Value::Null, "{method}");
        }
    }
}

#[test]
fn its_status_says_whether_it_was_shut_down() {
    let sandbox = with_unknown_citation();
    for (shuts_down, says_exit) in [(true, true), (false, true), (true, false), (false, false)] {
        let mut command = sandbox.command(BINARY);
        // The log must stay out of standard output.
        command.env("AGENTERA_LOG", "debug").stderr(std::process::Stdio::null());
        let mut client = Client::start(command);
        client.initialize(capabilities());
        client.open(TASKS);
        client.settle();
        if shuts_down {
            assert_eq!(client.request("shutdown", Value::Null).get("result"), Some(&Value::Null));
            assert_eq!(client.request("textDocument/hover", json!({}))["error"]["code"], -32600);
        }
        if says_exit {
            client.notify("exit", Value::Null);
        } else {
            client.close_input();
        }
        assert_eq!(client.status(), i32::from(!shuts_down));
    }
}

/// The server is held in the middle of a check, by a git that waits for a line from the test.
#[test]
fn keystrokes_that_arrive_during_a_check_are_checked_once() {
    let sandbox = with_unknown_citation();
    commit(&sandbox);
    let tools = Sandbox::new();
    let gate = tools.root.join("gate").display().to_string();
    let git = tools.shell("command -v git").stdout;
    tools.write("git", format!("#!/bin/bash\n[ -p {gate} ] && read < {gate}\nexec {} \"$@\"\n", git.trim()));
    assert_eq!(tools.shell("chmod +x git && mkfifo gate").status, 0);
    let mut command = sandbox.command(BINARY);
    command.env("PATH", &tools.root);
    let mut client = Client::start(command);
    client.initialize(capabilities());
    let uri = client.open(TASKS);
    let held = std::fs::File::options().write(true).open(&gate).unwrap();

    for _ in 0..50 {
        client.replace(&uri, "Notes", "Notes!");
    }
    // No pipe holds this much, so it has only been written once the server has taken in all that came before.
    client.notify("$/padding", " ".repeat(2 << 20).into());
    std::fs::remove_file(&gate).unwrap();
    drop(held);
    client.settle();
    let published = client.received.iter().filter(|message| message["params"]["uri"] == uri);
    let mut versions = Vec::from_iter(published.map(|message| message["params"]["version"].as_i64().unwrap()));
    versions.dedup();
    assert_eq!(versions, [0, client.documents[&uri].1]);
}

#[test]
fn a_keystroke_starts_no_git_process() {
    for (fixture, file, word) in [("speckit", TASKS, "Notes"), ("sound", ".agentera/progress.yaml", "Drafted")] {
        let sandbox = Sandbox::from(&format!("examples/{fixture}"));
        commit(&sandbox);
        let logs = Sandbox::new();
        let mut command = sandbox.command(BINARY);
        command.env("AGENTERA_LOG", "debug").stderr(std::fs::File::create(logs.root.join("log")).unwrap());
        let mut client = Client::start(command);
        client.initialize(capabilities());
        let uri = client.open(file);
        client.ask("inlayHint", &uri, 0, Value::Null);
        client.settle();
        let at_start = logs.read("log").matches("running git").count();
        assert!(at_start > 0);
        for _ in 0..10 {
            client.replace(&uri, word, &format!("{word}s"));
            client.settle();
            client.ask("inlayHint", &uri, 0, Value::Null);
            client.ask("codeAction", &uri, client.find(&uri, word), Value::Null);
        }
        assert_eq!(logs.read("log").matches("running git").count(), at_start);
    }
}
