//! `agentera check validate`, in upstream's spelling.

use std::path::PathBuf;

use clap::{Args, Subcommand};
use serde_json::json;

use super::validate_state;
use super::verdict;
use crate::formats::Kind;
use crate::formats::agentera::{SINGLE_FILES, artifacts};
use crate::front::cli::Status;
use crate::front::report::OutputFormat;
use crate::front::report::terminal::complain;
use crate::model::error::{Result, refuse};
use crate::text::words::printable;
use crate::workspace::check::{Diagnostic, Outcome};
use crate::workspace::{Workspace, agentera::validate};

/// Upstream's validators, with its flags, exit codes and JSON keys
#[derive(Args)]
#[command(after_help = "Example:\n  agentera check validate artifact --artifact plan")]
pub struct Arguments {
    #[command(subcommand)]
    family: Family,
}

#[derive(Subcommand)]
enum Family {
    Artifact(Artifact),
    State(validate_state::Arguments),
    #[command(external_subcommand)]
    Other(Vec<String>),
}

/// Check one artifact; exit 2 if it has errors
#[derive(Args)]
#[command(after_help = "Example:\n  agentera check validate artifact --artifact PLAN.md --format json")]
struct Artifact {
    /// plan, progress, decisions, health, vision, docs, objective or experiments; PLAN.md and plan.yaml work too
    #[arg(long, value_name = "NAME")]
    artifact: String,
    /// The file, from --cwd [default: the project's]
    #[arg(long, value_name = "PATH")]
    file: Option<PathBuf>,
    /// Where to look for the project [default: here]
    #[arg(long, value_name = "DIR")]
    cwd: Option<PathBuf>,
    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    format: OutputFormat,
}

pub fn run(workspace: &Workspace, arguments: Arguments) -> Result<Status> {
    match arguments.family {
        Family::Artifact(arguments) => artifact(workspace, arguments),
        Family::State(arguments) => validate_state::run(workspace, arguments),
        Family::Other(words) => {
            let family = words.first().map_or("", String::as_str);
            refuse!(
                "the family `{family}` is not covered: this agentera validates `artifact` and `state`, so use upstream's for the others"
            )
        }
    }
}

fn artifact(workspace: &Workspace, Artifact { artifact, file, cwd, format }: Artifact) -> Result<Status> {
    let kind = super::artifact_kind(&artifact, &[&SINGLE_FILES[..], &artifacts::KINDS].concat())?;
    let default = validate::locate(&workspace.project_root(cwd.as_deref())?, kind);
    let (path, default, path_source) = match file {
        Some(file) => (workspace.absolute(cwd.unwrap_or_default().join(file)), default.ok(), "provided"),
        None => default.map(|default| (default.clone(), Some(default), "docs_mapped_default"))?,
    };
    let violations = match validate::artifact(workspace, &path, kind) {
        Ok(outcome) => violations(&outcome, kind),
        Err(error) => vec![format!("{artifact}: {}", workspace.describe(&error))],
    };
    let (status, exit) =
        (verdict(violations.is_empty()), if violations.is_empty() { Status::Passed } else { Status::REJECTED });
    let (file, default) = (path.display().to_string(), default.map(|default| default.display().to_string()));
    let shown_default = default.as_deref().unwrap_or("None");
    let line = format!(
        "status={status} | artifact={artifact} | file={file} | docs_mapped_default={shown_default} | path_source={path_source}"
    );
    let report = json!({
        "command": "validate", "status": status, "artifact": artifact, "file": file, "docs_mapped_default": default,
        "path_source": path_source, "violations": violations, "target_family": "artifact", "target": artifact,
        "engine": {"command": "validate-artifact", "exit_code": exit as u8},
    });
    format.print(&report, &[line])?;
    violations.iter().filter(|_| format == OutputFormat::Text).for_each(|violation| complain(printable(violation)));
    Ok(exit)
}

fn violations(outcome: &Outcome, kind: &Kind) -> Vec<String> {
    let violation = |Diagnostic { finding, location, .. }: &Diagnostic| {
        format!(
            "{}: {} (line {}, {}): {}",
            kind.name,
            finding.message,
            location.start.line,
            finding.rule.name(),
            finding.help
        )
    };
    outcome.errors().map(violation).collect()
}
