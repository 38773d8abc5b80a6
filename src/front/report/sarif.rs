//! SARIF 2.1.0. Fingerprints are left to the upload action, which computes the only kind that GitHub reads.

use std::cell::RefCell;
use std::cmp::Reverse;
use std::collections::HashMap;
use std::io::{self, Write};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Serialize;
use serde_json::{Value, json};
use strum::IntoEnumIterator;

use super::Report;
use super::json::{Streamed, write_json};
use super::terminal::print_stderr;
use crate::finding::{Level, Rule};
use crate::workspace::check::{Diagnostic, Location};

// GitHub rejects a whole upload that exceeds one of its limits.
const MAX_RESULTS: usize = 25_000;
const MAX_RELATED_PER_RESULT: usize = 1000;
/// Shared among all results, so that the file stays below GitHub's 10 MB when compressed.
const MAX_RELATED_IN_TOTAL: usize = 100_000;
/// GitHub shows only the related locations that the message links to.
const MAX_LINKS_IN_MESSAGE: usize = 10;

#[derive(Serialize)]
struct SarifLog<R> {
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
    #[serde(skip_serializing_if = "Vec::is_empty")]
    invocations: Vec<Value>,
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

/// Escapes a message. Unescaped brackets would make a link and braces a placeholder.
fn literal(text: &str) -> String {
    text.replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]").replace('{', "{{").replace('}', "}}")
}

pub fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let mut listed: Vec<&Diagnostic> = report.listed().collect();
    let mut invocations = Vec::new();
    if listed.len() > MAX_RESULTS {
        let text = format!("only the {MAX_RESULTS} most severe of {} findings fit in a SARIF upload", listed.len());
        print_stderr(format_args!("warning: {text}"));
        let notification = json!({"level": "warning", "message": {"text": text}});
        invocations.push(json!({"executionSuccessful": true, "toolExecutionNotifications": [notification]}));
        listed.sort_by_key(|diagnostic| Reverse(diagnostic.level));
        listed.truncate(MAX_RESULTS);
    }
    let with_related = listed.iter().filter(|diagnostic| !diagnostic.related.is_empty()).count();
    let max_related = (MAX_RELATED_IN_TOTAL / with_related.max(1)).min(MAX_RELATED_PER_RESULT);

    let uris = RefCell::new(HashMap::new());
    let physical = |Location { source, start, end, .. }: &Location| {
        let uri = uris
            .borrow_mut()
            .entry(source.display_path.clone())
            .or_insert_with(|| uri(&source.path_in_repository()))
            .clone();
        json!({
            "artifactLocation": {"uri": uri},
            "region": {"startLine": start.line, "startColumn": start.column, "endLine": end.line, "endColumn": end.column},
        })
    };
    let result = |Diagnostic { finding, level: severity, location, related, .. }: &Diagnostic| {
        let labels = finding.related.iter().take(max_related).map(|(_, label)| literal(label)).zip(1..);
        let links: String =
            labels.clone().take(MAX_LINKS_IN_MESSAGE).map(|(label, id)| format!("\n[{label}]({id})")).collect();
        let related = labels.zip(related).map(|((label, id), location)| {
            json!({"id": id, "message": {"text": label}, "physicalLocation": physical(location)})
        });
        json!({
            "ruleId": finding.rule.name(),
            "ruleIndex": finding.rule as usize,
            "level": level(*severity),
            "message": {"text": format!("{}\nhelp: {}{links}", literal(&finding.message), literal(&finding.help))},
            "locations": [{"physicalLocation": physical(location)}],
            "relatedLocations": related.collect::<Vec<_>>(),
        })
    };
    let rules: Vec<Value> = Rule::iter().map(rule).collect();
    let tool = json!({"driver": {"name": "agentera", "version": env!("CARGO_PKG_VERSION"), "rules": rules}});
    let run = Run {
        tool,
        column_kind: "unicodeCodePoints",
        invocations,
        results: Streamed(listed.iter().copied().map(result)),
    };
    write_json(
        out,
        &SarifLog { schema: "https://json.schemastore.org/sarif-2.1.0.json", version: "2.1.0", runs: [run] },
    )
}
