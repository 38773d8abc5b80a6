//! Prints results. This file has what the forms of the `check` report share.

pub mod concise;
pub mod coverage;
pub mod diff;
mod github;
mod json;
mod markdown;
mod plan_table;
mod pretty;
pub mod recorded;
mod review;
mod sarif;
pub mod schedule;
mod sections;
pub mod status;
pub mod terminal;

use std::collections::HashSet;
use std::io::{self, Write};

use clap::ValueEnum;
use serde::Serialize;
use terminal::{Terminal, TextStyle};

use crate::edit::Applicability;
use crate::finding::{Level, Rule};
use crate::model::error::Result;
use crate::text::words::{plural, printable};
use crate::workspace::check::Outcome;

pub use json::write_json;

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
pub enum ReportFormat {
    /// With source lines, for people
    #[default]
    #[value(alias = "text")]
    Pretty,
    /// One line for each finding
    Concise,
    /// One document, for scripts
    Json,
    /// Annotations for GitHub Actions
    Github,
    /// SARIF 2.1.0, for code scanning
    Sarif,
}

impl ReportFormat {
    /// False for the formats that are one document, which a program expects even if it has no findings.
    pub fn is_text(self) -> bool {
        !matches!(self, ReportFormat::Json | ReportFormat::Sarif)
    }
}

/// The `--format` of the commands that print a result and not a list of findings.
#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
pub enum OutputFormat {
    #[default]
    #[value(alias = "pretty")]
    Text,
    Json,
}

/// The `--format` of the commands whose result can also be a page for a pull request.
#[derive(Clone, Copy, Default, ValueEnum)]
pub enum PageFormat {
    #[default]
    #[value(alias = "pretty")]
    Text,
    Json,
    Markdown,
}

impl OutputFormat {
    pub fn print(self, json: &impl Serialize, lines: &[String]) -> Result<()> {
        terminal::print(|out| match self {
            OutputFormat::Json => write_json(out, json),
            OutputFormat::Text => lines.iter().try_for_each(|line| writeln!(out, "{}", printable(line))),
        })
    }
}

pub struct Report<'a> {
    pub outcome: &'a Outcome,
    pub terminal: Terminal,
    pub is_strict: bool,
    /// Whether to list errors only. The summary still counts everything.
    pub is_quiet: bool,
}

impl Report<'_> {
    pub fn fails(&self) -> bool {
        let mildest = if self.is_strict { Level::Warning } else { Level::Error };
        self.outcome.diagnostics.iter().any(|diagnostic| diagnostic.level >= mildest)
    }

    fn listed(&self) -> impl Iterator<Item = &crate::workspace::check::Diagnostic> + Clone {
        self.outcome.diagnostics.iter().filter(|diagnostic| !self.is_quiet || diagnostic.level == Level::Error)
    }

    pub fn write(&self, format: ReportFormat, out: &mut dyn Write) -> io::Result<()> {
        match format {
            ReportFormat::Pretty => pretty::write(self, out),
            ReportFormat::Concise => concise::write(self, out),
            ReportFormat::Json => json::write(self, None, out),
            ReportFormat::Github => github::write(self, out),
            ReportFormat::Sarif => sarif::write(self, out),
        }
    }
}

/// The summary at the end of the `pretty` and `concise` reports.
fn write_summary(report: &Report, out: &mut dyn Write) -> io::Result<()> {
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
    let hidden = [(outcome.ignored, "ignored"), (outcome.preexisting.len(), "already in the base")];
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
