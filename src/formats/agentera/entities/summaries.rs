//! Checks summary records. Each is a copy of a row of a retired log, and names that row by its digest.

use std::collections::HashMap;

use serde_json::{Map, Value};
use sha2::{Digest, Sha256};

use super::envelope::EntityIndex;
use super::{AUDIT_SUMMARY, DECISION_SUMMARY, SUMMARY};
use crate::finding::{Finding, Rule};
use crate::formats::{Context, File, Kind, Role};
use crate::syntax::Node;

const PROVENANCE: &str = "migration_provenance";
const DIGEST: &str = "source_record_sha256";

/// Each kind of summary, with the retired log that it is copied from and the key of that log's full entries.
static SOURCES: [(&Kind, &str, &str); 3] = [
    (&SUMMARY, ".agentera/progress.yaml", "cycles"),
    (&DECISION_SUMMARY, ".agentera/decisions.yaml", "decisions"),
    (&AUDIT_SUMMARY, ".agentera/health.yaml", "audits"),
];

pub fn files<'a>(context: &Context<'a>) -> impl Iterator<Item = &'a File<'a>> {
    context.files.iter().filter(|file| SOURCES.iter().any(|(kind, ..)| file.is(kind)))
}

pub fn check(context: &Context, index: &EntityIndex) -> Vec<Finding> {
    SOURCES.iter().flat_map(|&(kind, path, list)| against_log(context, index, kind, path, list)).collect()
}

fn against_log(context: &Context, index: &EntityIndex, kind: &'static Kind, path: &str, list: &str) -> Vec<Finding> {
    let restore = || format!("restore {path} and the summary from git; neither may change after the migration");
    let files = context.files;
    let bound = index.all(kind).filter_map(|summary| {
        let provenance = summary.record.record(PROVENANCE)?;
        Some((summary, provenance, provenance.text(DIGEST).filter(|digest| provenance.is_well_formed(DIGEST, digest))?))
    });
    let Some((_, first, _)) = bound.clone().next() else { return Vec::new() };
    let log = files.iter().find(|file| file.member.role == Role::Frozen && file.path().ends_with(path));
    let Some(root) = log.and_then(|log| log.document.root()) else {
        let fault = if log.is_some() { "cannot be read" } else { "is gone" };
        let finding = first.finding(
            Rule::SummaryMismatch,
            "source_path",
            format!("the retired log, which the summaries are copied from, {fault}"),
        );
        let others =
            bound.skip(1).map(|(_, provenance, _)| (provenance.place("source_path"), "also copied from it".into()));
        let related = log.map(|log| (log.document.start(), "the log".into())).into_iter().chain(others).collect();
        return vec![Finding { related, ..finding.help(restore()) }];
    };

    let rows = [list, "archive"].into_iter().filter_map(|key| root.get(key)).flat_map(Node::items);
    let rows: HashMap<String, Node> = rows.map(|row| (digest(&canonical(row, &[])), row)).collect();
    let mut findings = Vec::new();
    for (summary, provenance, digest) in bound {
        let Some(&row) = rows.get(digest) else {
            let finding = provenance.finding(
                Rule::SummaryMismatch,
                DIGEST,
                format!("no row of the retired log has the digest of {}", summary.name()),
            );
            findings.push(finding.related(root.head(), "the log").help(restore()));
            continue;
        };
        let left_out = [summary.record.forbidden(), &[PROVENANCE.to_owned()]].concat();
        let expected = match canonical(row, &left_out) {
            text @ Value::String(_) => Value::from_iter([("summary", text)]),
            map => map,
        };
        if canonical(summary.record.node, &left_out) != expected {
            let finding = summary.record.finding(
                Rule::SummaryMismatch,
                "summary",
                format!("{} differs from its row in the retired log", summary.name()),
            );
            findings.push(finding.related(row.head(), "the row").help(restore()));
        }
    }
    findings
}

fn digest(value: &Value) -> String {
    Sha256::digest(value.to_string()).iter().map(|byte| format!("{byte:02x}")).collect()
}

/// The node as upstream's JavaScript reads it, with sorted keys, and without the top-level keys in `left_out`.
fn canonical(node: Node, left_out: &[String]) -> Value {
    match (node.plain(), node.text()) {
        _ if node.is_null() => Value::Null,
        (Some(plain), _) => node.boolean().map(Value::from).or_else(|| number(plain)).unwrap_or_else(|| plain.into()),
        (_, Some(text)) => text.into(),
        _ if node.is_list() => node.items().map(|item| canonical(item, &[])).collect(),
        _ => {
            let entries =
                node.entries().map(|(key, value)| (key.text().unwrap_or_default().to_owned(), canonical(value, &[])));
            let mut map: Map<_, _> = entries.filter(|(key, _)| !left_out.contains(key)).collect();
            map.sort_keys();
            map.into()
        }
    }
}

fn number(plain: &str) -> Option<Value> {
    let value: f64 = plain.parse().ok().filter(|_| plain.contains(|c: char| c.is_ascii_digit()))?;
    // JavaScript writes a whole number without a point.
    Some(if value.fract() == 0.0 && value.abs() < 1e18 { (value as i64).into() } else { value.into() })
}
