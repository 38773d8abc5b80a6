//! `agentera check lint`

use std::path::PathBuf;

use clap::Args;
use serde::Serialize;

use super::{artifact_kind, pass_or_fail};
use crate::formats::agentera::SINGLE_FILES;
use crate::front::cli::{ExitStatus, stdin};
use crate::front::report::OutputFormat;
use crate::model::error::Result;
use crate::text::words::plural;
use crate::workspace::Workspace;
use crate::workspace::agentera::lint::{self, LintInput};

/// Check that a text is short, concrete and free of filler
#[derive(Args)]
#[command(after_help = "Example:\n  agentera check lint --artifact plan --text 'Split src/main.rs.' --strict")]
pub struct Arguments {
    /// plan or progress; PLAN.md and plan.yaml work too
    #[arg(long, value_name = "NAME")]
    artifact: String,
    /// The file to read [default: piped input, or else the project's file]
    #[arg(long, value_name = "PATH", conflicts_with = "text")]
    file: Option<PathBuf>,
    /// The text of one task or cycle
    #[arg(long, allow_hyphen_values = true)]
    text: Option<String>,
    /// Exit 1 on a finding
    #[arg(long)]
    strict: bool,
    /// Output format
    #[arg(long, value_enum, default_value_t)]
    format: OutputFormat,
}

#[derive(Serialize)]
struct LintReport<'a> {
    command: &'static str,
    status: &'static str,
    artifact: &'a str,
    source: String,
    strict: bool,
    checks: Vec<CheckResult>,
    summary: LintSummary,
}

#[derive(Serialize)]
struct LintSummary {
    failed: usize,
    passed: usize,
    advisory: bool,
}

#[derive(Serialize)]
struct CheckResult {
    name: &'static str,
    status: &'static str,
    detail: String,
    action: &'static str,
}

pub fn run(workspace: &Workspace, Arguments { artifact, file, text, strict, format }: Arguments) -> Result<ExitStatus> {
    let kind = artifact_kind(&artifact, &SINGLE_FILES)?;
    let piped = if text.is_none() && file.is_none() { stdin::if_piped()? } else { Vec::new() };
    let (input, origin) = match text {
        Some(text) => (LintInput::Entry(text.into_bytes()), "text"),
        None if !piped.trim_ascii().is_empty() => (LintInput::Entry(piped), "stdin"),
        None => (LintInput::File(file.as_deref()), "file"),
    };
    let (path, checks) = lint::lint(workspace, kind, input)?;

    let failed = checks.iter().filter(|check| !check.has_passed).count();
    let (status, passed) = (pass_or_fail(failed == 0), checks.len() - failed);
    let source = path.map_or_else(|| origin.into(), |path| path.display().to_string());
    let mut lines = vec![
        format!("lint {status}: {artifact} ({source})"),
        format!("{} passed, {failed} failed", plural(passed, "check")),
    ];
    for check in checks.iter().filter(|check| !check.has_passed) {
        lines.extend([format!("- {}: {}", check.name, check.detail), format!("  action: {}", check.help)]);
    }
    let checks = checks.map(|check| CheckResult {
        name: check.name,
        status: pass_or_fail(check.has_passed),
        detail: check.detail,
        action: if check.has_passed { "" } else { check.help },
    });
    let summary = LintSummary { failed, passed, advisory: !strict };
    let report =
        LintReport { command: "lint", status, artifact: &artifact, source, strict, checks: checks.into(), summary };
    format.print(&report, &lines)?;
    Ok(ExitStatus::failed_if(strict && failed > 0))
}
