//! `agentera check lint`

use std::path::PathBuf;

use clap::Args;
use serde::Serialize;
use serde_json::json;

use super::verdict;
use crate::formats::agentera::SINGLE_FILES;
use crate::front::cli::{Status, stdin};
use crate::front::report::OutputFormat;
use crate::model::error::Result;
use crate::text::words::plural;
use crate::workspace::Workspace;
use crate::workspace::agentera::lint::{self, Lint, Prose};

/// Upstream's checks of prose: its length, whether it is concrete, and filler
#[derive(Args)]
#[command(after_help = "Example:\n  agentera check lint --artifact plan --text 'Split src/main.rs in two.' --strict")]
pub struct Arguments {
    /// plan or progress; PLAN.md and plan.yaml work too
    #[arg(long, value_name = "NAME")]
    artifact: String,
    /// The file to read [default: piped input, or else the project's]
    #[arg(long, value_name = "PATH", conflicts_with = "text")]
    file: Option<PathBuf>,
    /// The text of one task or cycle
    #[arg(long, allow_hyphen_values = true)]
    text: Option<String>,
    /// Exit 1 on a finding
    #[arg(long)]
    strict: bool,
    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    format: OutputFormat,
}

#[derive(Serialize)]
struct Check {
    name: &'static str,
    status: &'static str,
    detail: String,
    action: &'static str,
}

impl Check {
    fn new(name: &'static str, fault: Option<String>, action: &'static str) -> Check {
        Check {
            name,
            status: verdict(fault.is_none()),
            action: if fault.is_some() { action } else { "" },
            detail: fault.unwrap_or_default(),
        }
    }
}

pub fn run(workspace: &Workspace, arguments: Arguments) -> Result<Status> {
    let kind = super::artifact_kind(&arguments.artifact, &SINGLE_FILES)?;
    let piped = if arguments.text.is_none() && arguments.file.is_none() { stdin::if_piped() } else { Vec::new() };
    let (prose, origin) = match arguments.text {
        Some(text) => (Prose::Entry(text.into_bytes()), "text"),
        None if !piped.trim_ascii().is_empty() => (Prose::Entry(piped), "stdin"),
        None => (Prose::File(arguments.file.as_deref()), "file"),
    };
    let Lint { file, words: count, budget: most, anchor, filler } = lint::lint(workspace, kind, prose)?;
    let source = file.map_or_else(|| origin.into(), |path| path.display().to_string());
    let mut checks = [
        Check::new(
            "verbosity",
            (count > most).then(|| format!("{count} words, over the budget of {most}")),
            "Cut it down.",
        ),
        Check::new(
            "abstraction",
            anchor.is_none().then(|| "nothing concrete is named".into()),
            "Name a path, line, hash, measurement or command.",
        ),
        Check::new("filler", filler.map(|phrase| format!("the phrase `{phrase}` says nothing")), "Delete it."),
    ];
    if let Some(anchor) = anchor {
        checks[1].detail = anchor;
    }

    let failed: Vec<&Check> = checks.iter().filter(|check| !check.action.is_empty()).collect();
    let (status, passed) = (verdict(failed.is_empty()), checks.len() - failed.len());
    let mut lines = vec![
        format!("lint {status}: {} ({source})", arguments.artifact),
        format!("{} passed, {} failed", plural(passed, "check"), failed.len()),
    ];
    lines.extend(
        failed
            .iter()
            .flat_map(|check| [format!("- {}: {}", check.name, check.detail), format!("  action: {}", check.action)]),
    );
    let report = json!({
        "command": "lint", "status": status, "artifact": arguments.artifact, "source": source, "strict": arguments.strict, "checks": checks,
        "summary": {"failed": failed.len(), "passed": passed, "advisory": !arguments.strict},
    });
    arguments.format.print(&report, &lines)?;
    Ok(Status::failed_if(arguments.strict && !failed.is_empty()))
}
