//! The JSON report. Keys may be added, but never changed.

use std::io::{self, Write};

use serde::{Serialize, Serializer};
use serde_json::json;

use super::Report;
use crate::edit::Applicability;
use crate::finding::Level;
use crate::workspace::check::{Diagnostic, Location, Outcome};

#[derive(Serialize)]
struct JsonReport<F, D> {
    version: u32,
    status: &'static str,
    files: F,
    findings: D,
    summary: serde_json::Value,
    /// The other keys of `next`.
    #[serde(flatten)]
    plans: Option<serde_json::Value>,
}

#[derive(Serialize)]
struct JsonFinding<'a> {
    rule: &'static str,
    severity: &'static str,
    message: &'a str,
    help: &'a str,
    #[serde(flatten)]
    region: Region<'a>,
    subject: &'a str,
    field: Option<&'a str>,
    schema_id: Option<&'a str>,
    fix: Option<&'static str>,
    related: Vec<Related<'a>>,
}

#[derive(Serialize)]
struct Related<'a> {
    message: &'a str,
    #[serde(flatten)]
    region: Region<'a>,
}

#[derive(Serialize)]
struct Region<'a> {
    path: &'a str,
    line: usize,
    column: usize,
    end_line: usize,
    end_column: usize,
}

/// Serializes an iterator as a list without collecting it, so that a large report is not in memory twice.
pub struct Streamed<I>(pub I);

impl<I: Iterator<Item: Serialize> + Clone> Serialize for Streamed<I> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.clone())
    }
}

fn region(Location { source, start, end, .. }: &Location) -> Region<'_> {
    Region {
        path: &source.display_path,
        line: start.line,
        column: start.column,
        end_line: end.line,
        end_column: end.column,
    }
}

fn finding(Diagnostic { finding, level, location, related, .. }: &Diagnostic) -> JsonFinding<'_> {
    JsonFinding {
        rule: finding.rule.name(),
        severity: level.name(),
        message: &finding.message,
        help: &finding.help,
        region: region(location),
        subject: &finding.subject,
        field: finding.field.as_deref(),
        schema_id: finding.schema_id.as_deref(),
        fix: finding.fix.as_ref().map(|fix| if fix.applicability == Applicability::Safe { "safe" } else { "unsafe" }),
        related: finding
            .related
            .iter()
            .zip(related)
            .map(|((_, message), location)| Related { message, region: region(location) })
            .collect(),
    }
}

pub(super) fn write(report: &Report, plans: Option<serde_json::Value>, out: &mut dyn Write) -> io::Result<()> {
    let outcome = report.outcome;
    let document = JsonReport {
        version: 1,
        status: if report.fails() { "fail" } else { "pass" },
        files: Streamed(outcome.files.iter().map(|file| json!({"path": file.display_path, "kind": file.kind.name}))),
        findings: Streamed(report.listed().map(finding)),
        summary: summary(outcome),
        plans,
    };
    write_json(out, &document)
}

pub(super) fn summary(outcome: &Outcome) -> serde_json::Value {
    json!({
        "files": outcome.files.len(),
        "errors": outcome.count(Level::Error),
        "warnings": outcome.count(Level::Warning),
        "advisories": outcome.count(Level::Advisory),
        "ignored": outcome.ignored,
        "fixed": outcome.fixed.len(),
        "preexisting": outcome.preexisting.len(),
    })
}

pub fn write_json(out: &mut dyn Write, value: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer_pretty(&mut *out, value)?;
    writeln!(out)
}
