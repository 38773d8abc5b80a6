//! Workflow commands that GitHub Actions shows as annotations.

use std::io::{self, Write};

use super::Report;
use crate::finding::Level;
use crate::text::words::printable;
use crate::workspace::check::Diagnostic;

fn escape_message(text: &str) -> String {
    printable(text).replace('%', "%25")
}

fn escape_property(text: &str) -> String {
    escape_message(text).replace(':', "%3A").replace(',', "%2C")
}

pub fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let listed: Vec<&Diagnostic> = report.listed().collect();
    for in_file in listed.chunk_by(|a, b| a.location.source.display_path == b.location.source.display_path) {
        let path = in_file[0].location.source.path_in_repository();
        for Diagnostic { finding, level, location, .. } in in_file {
            let command = if *level == Level::Advisory { "notice" } else { level.name() };
            let (start, end) = (location.start, location.end);
            // The runner drops columns from a span of several lines.
            let columns = if start.line == end.line {
                format!(",col={},endColumn={}", start.column, end.column)
            } else {
                String::new()
            };
            let (file, title) = (escape_property(&path), finding.rule.name());
            // The job's log shows only the message, so the message repeats the location.
            let message = escape_message(&format!("{path}:{}:{}: {}", start.line, start.column, finding.message));
            writeln!(
                out,
                "::{command} file={file},line={},endLine={}{columns},title={title}::{message}%0Ahelp: {}",
                start.line,
                end.line,
                escape_message(&finding.help)
            )?;
        }
    }
    // GitHub shows only ten annotations of each level for a step, so the totals are printed too.
    writeln!(out, "{}", super::totals(report.outcome))
}
