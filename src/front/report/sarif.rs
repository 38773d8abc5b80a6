//! SARIF 2.1.0. Fingerprints are left to the upload action, which computes the only kind that GitHub reads.

use std::cell::RefCell;
use std::collections::HashMap;
use std::io::{self, Write};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Serialize;
use serde_json::{Value, json};
use strum::IntoEnumIterator;

use super::Report;
use super::json::{Streamed, write_json};
use crate::model::{Level, Rule};
use crate::workspace::check::{Diagnostic, Location};

#[derive(Serialize)]
struct Log<R> {
    #[serde(rename = "$schema")]
    schema: &'static str,
    version: &'static str,
    runs: [Run<R>; 1],
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Run<R> {
    tool: Value,
    column_kind: &'static str,
    results: R,
}

fn level(level: Level) -> &'static str {
    if level == Level::Advisory { "note" } else { level.name() }
}

fn rule(rule: Rule) -> Value {
    let description = rule.explanation().split("\n\n").take(2).collect::<Vec<_>>().join(" ").replace('\n', " ");
    json!({
        "id": rule.name(),
        "shortDescription": {"text": rule.summary()},
        "fullDescription": {"text": description},
        "help": {"text": rule.explanation(), "markdown": rule.explanation()},
        "defaultConfiguration": {"level": level(rule.default_level())},
    })
}

const ESCAPED_IN_URI: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_').remove(b'~');

fn uri(path: &str) -> String {
    utf8_percent_encode(path, ESCAPED_IN_URI).to_string()
}

/// In a message, brackets would make a link and braces a placeholder.
fn literal(text: &str) -> String {
    text.replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]").replace('{', "{{").replace('}', "}}")
}

pub fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let uris = RefCell::new(HashMap::new());
    let physical = |Location { source, start, end, .. }: &Location| {
        let uri =
            uris.borrow_mut().entry(source.shown.clone()).or_insert_with(|| uri(&source.path_in_repository())).clone();
        json!({
            "artifactLocation": {"uri": uri},
            "region": {"startLine": start.line, "startColumn": start.column, "endLine": end.line, "endColumn": end.column},
        })
    };
    let result = |Diagnostic { finding, level: severity, location, related, .. }: &Diagnostic| {
        let labels = finding.related.iter().map(|(_, label)| literal(label)).zip(1..);
        // GitHub only shows the related places that the message links to.
        let links: String = labels.clone().take(10).map(|(label, id)| format!("\n[{label}]({id})")).collect();
        let related = labels.zip(related).map(|((label, id), location)| json!({"id": id, "message": {"text": label}, "physicalLocation": physical(location)}));
        json!({
            "ruleId": finding.rule.name(),
            "ruleIndex": finding.rule as usize,
            "level": level(*severity),
            "message": {"text": format!("{}\nhelp: {}{links}", literal(&finding.message), literal(&finding.help))},
            "locations": [{"physicalLocation": physical(location)}],
            "relatedLocations": related.collect::<Vec<_>>(),
        })
    };
    let tool = json!({"driver": {"name": "agentera", "version": env!("CARGO_PKG_VERSION"), "rules": Rule::iter().map(rule).collect::<Vec<_>>()}});
    let run = Run { tool, column_kind: "unicodeCodePoints", results: Streamed(report.listed().map(result)) };
    write_json(out, &Log { schema: "https://json.schemastore.org/sarif-2.1.0.json", version: "2.1.0", runs: [run] })
}
