//! One file for each way of printing a result.

pub mod concise;
pub mod diff;
pub mod drawing;
mod github;
mod json;
mod pretty;
pub mod recorded;
mod sarif;
pub mod schedule;
mod sections;
pub mod status;
pub mod summary;
pub mod terminal;

use std::io::{self, Write};

use clap::ValueEnum;
pub use json::write_json;
use serde::Serialize;
use terminal::Terminal;

use crate::model::Level;
use crate::model::error::Result;
use crate::text::words::printable;
use crate::workspace::check::Outcome;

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

/// The `--format` of the commands that print a result and not a list of findings.
#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
pub enum OutputFormat {
    #[default]
    #[value(alias = "pretty")]
    Text,
    Json,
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
