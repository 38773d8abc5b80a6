//! The steps that talk to the language server. They print its answers as an editor would show them.

use serde_json::{Value, json};

use crate::client::{Client, items, string};
use crate::sandbox::Sandbox;

pub struct Editor {
    client: Client,
    /// The open files, in order. Steps work on the last.
    uris: Vec<String>,
}

impl Editor {
    pub fn new(sandbox: &Sandbox) -> Editor {
        Editor { client: Client::new(sandbox), uris: Vec::new() }
    }

    /// Returns the lines to print.
    pub fn step(&mut self, step: &str) -> Result<Vec<String>, String> {
        let step = step.replace("\\n", "\n");
        let (verb, rest) = step.split_once(' ').unwrap_or((&step, ""));
        if verb == "open" {
            self.uris.push(self.client.open(rest));
            return Ok(self.diagnostics());
        }
        let uri = self.uris.last().ok_or("no file is open")?.clone();
        let (place, new) = rest.split_once(" => ").unwrap_or((rest, ""));
        if verb == "type" {
            self.client.replace(&uri, place, new);
            return Ok(self.diagnostics());
        }
        let offset = self.client.find(&uri, &place.replace('^', "")) + place.find('^').unwrap_or(0);
        let more = json!({"newName": new, "context": {"includeDeclaration": true}});
        let response = self.client.ask(verb, &uri, offset, more);
        if let Some(message) = response["error"]["message"].as_str() {
            return Ok(vec![format!("refused: {message}")]);
        }
        let result = &response["result"];
        let all = items(result).iter();
        Ok(match verb {
            _ if result.is_null() => Vec::new(),
            "codeAction" => all.flat_map(|action| self.action(action)).collect(),
            "completion" => all.map(|item| self.completion(&uri, item)).collect(),
            "definition" | "references" => all.map(|it| self.place(string(&it["uri"]), &it["range"])).collect(),
            "documentSymbol" => outline(result),
            "hover" => string(&result["contents"]["value"]).lines().map(Into::into).collect(),
            "inlayHint" => all.map(|hint| self.hint(&uri, hint)).collect(),
            "prepareRename" => vec![self.place(&uri, result)],
            "rename" => self.changes(result),
            _ => return Err("there is no such step".into()),
        })
    }

    fn diagnostics(&mut self) -> Vec<String> {
        self.client.settle();
        let mut lines = Vec::new();
        for uri in &self.uris {
            for diagnostic in self.client.published.get(uri).map(items).unwrap_or_default() {
                let level = ["", "error", "warning", "advisory"][diagnostic["severity"].as_u64().unwrap() as usize];
                let (source, rule) = (string(&diagnostic["source"]), string(&diagnostic["code"]));
                lines.push(format!("{} {level} {source}({rule})", self.place(uri, &diagnostic["range"])));
                lines.extend(string(&diagnostic["message"]).lines().map(|line| format!("  {line}")));
                for related in items(&diagnostic["relatedInformation"]) {
                    let place = self.place(string(&related["location"]["uri"]), &related["location"]["range"]);
                    lines.push(format!("  {place} {}", string(&related["message"])));
                }
            }
        }
        lines
    }

    fn place(&self, uri: &str, range: &Value) -> String {
        let text = self.client.text_or_file(uri);
        let line = range["start"]["line"].as_u64().unwrap() + 1;
        format!("{}:{line} «{}»", self.name(uri), &text[self.client.offsets(&text, range)])
    }

    fn name<'a>(&self, uri: &'a str) -> &'a str {
        uri.strip_prefix(&self.client.uri("")).unwrap()
    }

    fn action(&self, action: &Value) -> Vec<String> {
        let preferred = if action["isPreferred"] == true { ", preferred" } else { "" };
        let mut lines = vec![format!("{} [{}{preferred}]", string(&action["title"]), string(&action["kind"]))];
        lines.extend(self.changes(&action["edit"]).iter().skip(1).cloned());
        lines
    }

    /// The name of each file, and then its lines that change.
    fn changes(&self, edit: &Value) -> Vec<String> {
        let mut lines = Vec::new();
        for (uri, new) in self.client.texts_after(edit) {
            lines.push(self.name(&uri).into());
            let old = self.client.text_or_file(&uri);
            let diff = similar::TextDiff::from_lines(&old, &new);
            let changed = diff.iter_all_changes().filter(|change| change.tag() != similar::ChangeTag::Equal);
            lines.extend(changed.map(|change| format!("  {} {}", change.tag(), change.value().trim_end())));
        }
        lines
    }

    fn completion(&self, uri: &str, item: &Value) -> String {
        let text = self.client.text(uri);
        let replaced = &text[self.client.offsets(text, &item["textEdit"]["range"])];
        assert_eq!(item["textEdit"]["newText"], item["label"]);
        format!("«{replaced}» {}: {}", string(&item["label"]), string(&item["detail"]))
    }

    fn hint(&self, uri: &str, hint: &Value) -> String {
        let text = self.client.text(uri);
        let before = text[..self.client.offset(text, &hint["position"])].rsplit('\n').next().unwrap();
        format!("{before} «{}»", string(&hint["label"]))
    }
}

fn outline(symbols: &Value) -> Vec<String> {
    let mut lines = Vec::new();
    for symbol in items(symbols) {
        let line = |end: &str| symbol["range"][end]["line"].as_u64().unwrap() + 1;
        let (name, detail) = (string(&symbol["name"]), string(&symbol["detail"]));
        lines.push(format!("{name} (lines {}-{}) {detail}", line("start"), line("end")));
        lines.extend(outline(&symbol["children"]).iter().map(|child| format!("  {child}")));
    }
    lines
}
