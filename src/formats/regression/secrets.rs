//! Finds hard-coded secrets in a package. No message here may quote a value.

use std::collections::BTreeMap;

use super::context_keys::has_placeholder;
use super::prose::is_template_marker;
use super::steps::ACTIONS;
use crate::finding::{Finding, Rule};
use crate::formats::{File, Role, credentials};
use crate::syntax::{Node, Shape, Syntax};
use crate::text::Place;
use crate::text::words::{self, quoted};

const HELP: &str = "use a placeholder such as `${auth.bearer}`, and revoke the value if it is real";
const SQL_KEYS: [&str; 4] = ["connectionRef", "statement", "parameters", "timeoutMs"];

#[derive(Default)]
struct SecretSearch {
    /// The text to mask in every output.
    hidden: Vec<Place>,
    /// Keyed by place, so that a value that matches two checks is reported once.
    findings: BTreeMap<Place, Finding>,
}

pub fn find(files: &[File]) -> (Vec<Place>, Vec<Finding>) {
    let mut search = SecretSearch::default();
    for file in files.iter().filter(|file| file.member.role == Role::Checked) {
        match file.document.root() {
            Some(root) => search.by_keys(root, "", crate::finding::WHOLE_FILE),
            None if file.member.kind.syntax == Syntax::Json => {
                search.hidden.extend(credentials::possible_secrets(&file.document))
            }
            None => {}
        }
        search.by_shape(file);
    }
    (search.hidden, search.findings.into_values().collect())
}

fn is_credential_header(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    ["authorization", "proxy-authorization", "api-key"].contains(&&*name)
        || name.ends_with("-api-key")
        || name.ends_with("-token")
}

fn is_named_like_secret(name: &str) -> bool {
    let letters: String = name.chars().filter(char::is_ascii_alphabetic).map(|c| c.to_ascii_lowercase()).collect();
    ["token", "secret", "password", "apikey", "bearer"].iter().any(|word| letters.contains(word))
}

/// Also true for a misspelled key, so that a typo cannot cause a secret to be printed.
fn is_like(key: &str, meant: &str) -> bool {
    words::near_miss(key, [meant]).is_some()
}

fn is_marked_secret(prerequisite: Node) -> bool {
    prerequisite
        .entries()
        .any(|(key, flag)| is_like(key.text().unwrap_or_default(), "secret") && flag.boolean() == Some(true))
}

fn is_literal(node: &Node) -> bool {
    node.shape() == Shape::Quoted
        && node.filled().is_some_and(|text| !has_placeholder(text) && !is_template_marker(text))
}

impl SecretSearch {
    fn hide(&mut self, value: Node) {
        value.walk(&mut |node| match node.shape() {
            Shape::Quoted => self.hidden.push(node.document().place(node.span().start() + 1..node.span().end() - 1)),
            Shape::Plain if !node.is_null() && node.boolean().is_none() => self.hidden.push(node.place()),
            _ => {}
        });
    }

    fn report(&mut self, value: Node, subject: &str, field: &str, message: String, is_warning: bool) {
        self.hide(value);
        let finding = Finding::new(Rule::HardcodedSecret, value.place(), message)
            .subject(subject)
            .field(field)
            .warning_if(is_warning);
        self.findings.entry(value.place()).or_insert(finding.help(HELP));
    }

    /// Looks for secrets by their keys. `parent` is the key that `node`, or the list that it is in, is under.
    fn by_keys(&mut self, node: Node, parent: &str, subject: &str) {
        node.items().for_each(|item| self.by_keys(item, parent, subject));
        let name = ["key", "name"]
            .iter()
            .find_map(|key| node.get(key)?.filled())
            .filter(|_| matches!(parent, "prerequisites" | "parameters"));
        let subject = node
            .get("id")
            .and_then(Node::filled)
            .filter(|_| ACTIONS.contains(&parent))
            .or(name.filter(|_| parent == "prerequisites"))
            .unwrap_or(subject);
        for (key, value) in node.entries() {
            let field = key.text().unwrap_or_default();
            let called = name.filter(|_| ["default", "value"].iter().any(|key| is_like(field, key))).unwrap_or(field);
            let is_secret_default = parent == "prerequisites" && is_like(field, "default") && is_marked_secret(node);
            let is_header = is_like(parent, "headers") && is_credential_header(field);
            if is_secret_default {
                let message = format!("the secret prerequisite {} has a `default`", quoted(called));
                self.report(value, subject, field, message, false);
            } else if is_header && value.filled().is_some_and(|text| !has_placeholder(text)) {
                self.report(value, subject, field, format!("the header {} has no placeholder", quoted(field)), false);
            } else if parent == "sql" && !SQL_KEYS.contains(&field) {
                // An unknown key here may hold a connection string. The schema check reports the key.
                self.hide(value);
            } else if is_literal(&value) && value.boolean().is_none() && is_named_like_secret(called) {
                let message = format!("{} is named like a secret, and has a literal value", quoted(called));
                self.report(value, subject, field, message, true);
            }
            self.by_keys(value, field, subject);
        }
    }

    /// Looks for secrets by their shape. This runs after `by_keys`.
    fn by_shape(&mut self, file: &File) {
        for place in credentials::find(&file.document) {
            self.hidden.push(place);
            let onward = Place { span: (place.span.start()..file.document.text().len()).into(), ..place };
            let around = self.findings.range_mut(..=onward).next_back();
            match around.filter(|(other, _)| other.file == place.file && other.span.end() >= place.span.end()) {
                // The value was a warning because of its name alone. Its shape now makes it an error.
                Some((_, finding)) => finding.level = None,
                None => drop(self.findings.insert(place, credentials::finding(place).help(HELP))),
            }
        }
    }
}
