//! The summary at the end of the `pretty` and `concise` reports.

use std::collections::HashSet;
use std::io::{self, Write};

use super::Report;
use super::terminal::TextStyle;
use crate::edit::Applicability;
use crate::model::{Level, Rule};
use crate::text::words::{plural, printable};
use crate::workspace::check::Outcome;

pub fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let (outcome, terminal) = (report.outcome, report.terminal);
    for in_file in outcome.fixed.chunk_by(|a, b| a.0 == b.0) {
        let rules: Vec<_> =
            in_file.chunk_by(|a, b| a == b).map(|same| format!("{} {}", same.len(), same[0].1.name())).collect();
        let (fixed, count) = (terminal.paint(TextStyle::Green, "Fixed"), plural(in_file.len(), "finding"));
        writeln!(out, "{fixed} {count} in {}: {}.", printable(&in_file[0].0), rules.join(", "))?;
    }
    writeln!(out, "{}", terminal.paint(TextStyle::Bold, totals(outcome)))?;

    let unread: HashSet<_> = outcome
        .errors()
        .filter(|error| error.finding.rule == Rule::Syntax)
        .map(|error| &error.location.source)
        .filter(|source| !source.is_readable)
        .map(|source| &source.path)
        .collect();
    if !unread.is_empty() {
        writeln!(out, "Syntax errors may hide more findings in {}.", plural(unread.len(), "file"))?;
    }

    let fixable = |applicability| {
        report
            .listed()
            .filter(|diagnostic| diagnostic.finding.fix.as_ref().is_some_and(|fix| fix.applicability == applicability))
            .count()
    };
    match (fixable(Applicability::Safe), fixable(Applicability::Unsafe)) {
        (0, 0) => Ok(()),
        (safe, 0) => writeln!(out, "`--fix` repairs {}.", plural(safe, "finding")),
        (0, guessed) => {
            writeln!(out, "`--fix --unsafe-fixes` repairs {}; add `--diff` to look first.", plural(guessed, "finding"))
        }
        (safe, guessed) => {
            writeln!(out, "`--fix` repairs {}, and {guessed} more with `--unsafe-fixes`.", plural(safe, "finding"))
        }
    }
}

pub fn totals(outcome: &Outcome) -> String {
    let counted = [Level::Error, Level::Warning, Level::Advisory].map(|level| (outcome.count(level), level.name()));
    let found: Vec<_> =
        counted.iter().filter(|(count, _)| *count > 0).map(|(count, noun)| plural(*count, noun)).collect();
    let hidden = [(outcome.ignored, "ignored"), (outcome.preexisting, "already in the base")];
    let hidden: Vec<_> =
        hidden.iter().filter(|(count, _)| *count > 0).map(|(count, why)| format!("{count} {why}")).collect();
    format!(
        "Checked {}: {}{}{}.",
        plural(outcome.files.len(), "file"),
        if found.is_empty() { "no findings".into() } else { found.join(", ") },
        if outcome.fixed.is_empty() { "" } else { " left" },
        if hidden.is_empty() { String::new() } else { format!(" ({})", hidden.join(", ")) },
    )
}
