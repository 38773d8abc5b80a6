//! Secrets written into a package. No message here may quote a value.

use std::collections::BTreeMap;

use super::context_keys::has_placeholder;
use super::expectations::ACTIONS;
use super::prose::is_template_marker;
use crate::formats::{File, Role, credentials};
use crate::model::{Finding, Rule};
use crate::syntax::{Node, Shape, Syntax};
use crate::text::Place;
use crate::text::words::{self, quoted};

const HELP: &str = "use a placeholder such as `${auth.bearer}`, and revoke the value if it is real";
const SQL_KEYS: [&str; 4] = ["connectionRef", "statement", "parameters", "timeoutMs"];

#[derive(Default)]
struct Search {
    hidden: Vec<Place>,
    /// By place, so that a value which is wrong in two ways is reported once.
    findings: BTreeMap<Place, Finding>,
}

pub fn find(files: &[File]) -> (Vec<Place>, Vec<Finding>) {
    let mut search = Search::default();
    for file in files.iter().filter(|file| file.member.role == Role::Checked) {
        match file.document.root() {
            Some(root) => search.node(root, "", crate::model::WHOLE_FILE),
            None if file.member.kind.syntax == Syntax::Json => {
                search.hidden.extend(credentials::suspects(&file.document))
            }
            None => {}
        }
        search.shapes(file);
    }
    (search.hidden, search.findings.into_values().collect())
}

fn is_credential_header(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    ["authorization", "proxy-authorization", "api-key"].contains(&&*name)
        || name.ends_with("-api-key")
        || name.ends_with("-token")
}

fn sounds_secret(name: &str) -> bool {
    let letters: String = name.chars().filter(char::is_ascii_alphabetic).map(|c| c.to_ascii_lowercase()).collect();
    ["token", "secret", "password", "apikey", "bearer"].iter().any(|word| letters.contains(word))
}

/// A slip in a key must not let the secret under it out.
fn is_like(key: &str, meant: &str) -> bool {
    words::near_miss(key, [meant]).is_some()
}

fn is_literal(node: &Node) -> bool {
    node.shape() == Shape::Quoted
        && node.filled().is_some_and(|text| !has_placeholder(text) && !is_template_marker(text))
}

impl Search {
    fn hide(&mut self, value: Node) {
        value.walk(&mut |node| match node.shape() {
            Shape::Quoted => self.hidden.push(node.document().place(node.span().start() + 1..node.span().end() - 1)),
            Shape::Plain if !node.is_null() && node.boolean().is_none() => self.hidden.push(node.place()),
            _ => {}
        });
    }

    fn report(&mut self, value: Node, subject: &str, field: &str, message: String, is_mild: bool) {
        self.hide(value);
        let finding = Finding::new(Rule::HardcodedSecret, value.place(), message)
            .subject(subject)
            .field(field)
            .warning_if(is_mild);
        self.findings.entry(value.place()).or_insert(finding.help(HELP));
    }

    /// `node` stands under the key `parent`, or in the list under it.
    fn node(&mut self, node: Node, parent: &str, subject: &str) {
        node.items().for_each(|item| self.node(item, parent, subject));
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
            if parent == "prerequisites"
                && is_like(field, "default")
                && node.entries().any(|(key, flag)| {
                    is_like(key.text().unwrap_or_default(), "secret") && flag.boolean() == Some(true)
                })
            {
                self.report(
                    value,
                    subject,
                    field,
                    format!("the secret prerequisite {} has a `default`", quoted(called)),
                    false,
                );
            } else if is_like(parent, "headers")
                && is_credential_header(field)
                && value.filled().is_some_and(|text| !has_placeholder(text))
            {
                self.report(value, subject, field, format!("the header {} has no placeholder", quoted(field)), false);
            } else if parent == "sql" && !SQL_KEYS.contains(&field) {
                // The schema reports the key.
                self.hide(value);
            } else if is_literal(&value) && value.boolean().is_none() && sounds_secret(called) {
                self.report(
                    value,
                    subject,
                    field,
                    format!("{} sounds like a secret, and has a literal value", quoted(called)),
                    true,
                );
            }
            self.node(value, field, subject);
        }
    }

    fn shapes(&mut self, file: &File) {
        for place in credentials::find(&file.document) {
            self.hidden.push(place);
            let onward = Place { span: (place.span.start()..file.document.text().len()).into(), ..place };
            let around = self.findings.range_mut(..=onward).next_back();
            match around.filter(|(other, _)| other.file == place.file && other.span.end() >= place.span.end()) {
                // What only sounded like a secret now looks like one too.
                Some((_, finding)) => finding.level = None,
                None => drop(self.findings.insert(place, credentials::finding(place).help(HELP))),
            }
        }
    }
}
