//! `agentera check validate state`, in upstream's spelling.

use std::path::{Path, PathBuf};

use clap::Args;
use serde_json::{Value, json};

use super::verdict;
use crate::formats::agentera::entities::{self, ARTIFACTS, Address};
use crate::front::cli::Status;
use crate::front::report::OutputFormat;
use crate::front::report::concise::Line;
use crate::front::report::terminal::Terminal;
use crate::model::error::Result;
use crate::text::paths;
use crate::text::words::plural;
use crate::workspace::Workspace;
use crate::workspace::agentera::validate::{self, Migration};
use crate::workspace::check::{Diagnostic, Outcome};

const MOST_ISSUES: usize = 100;

/// Check a project in the entity layout; exit 1 if it has errors
#[derive(Args)]
#[command(after_help = "Example:\n  agentera check validate state --format json")]
pub struct Arguments {
    /// Where to look for the project [default: here]
    #[arg(long, value_name = "DIR")]
    cwd: Option<PathBuf>,
    /// How to print the result
    #[arg(long, value_enum, default_value_t = OutputFormat::Json)]
    format: OutputFormat,
}

pub fn run(workspace: &Workspace, Arguments { cwd, format }: Arguments) -> Result<Status> {
    let root = workspace.project_root(cwd.as_deref()).inspect_err(|error| {
        let error = json!({"class": "invalid_request", "message": workspace.describe(error), "recovery": "Give --cwd a folder that exists."});
        let _ = format.print(&json!({"schemaVersion": "agentera.invalidInputEnvelope.v2", "status": "fail", "error": error}), &[]);
    })?;
    let (migration, outcome) = validate::state(workspace, &root)?;
    let has_layout = matches!(migration, Migration::Marked | Migration::Unmarked);
    let unmarked = |class| {
        let recovery = "Migrate the project with upstream's agentera, or check its single files with `agentera check`.";
        Some((class, format!("there is no {}", entities::MARKER_FILE), recovery.into()))
    };
    let gate = match migration {
        Migration::NoProject => unmarked("fresh_initialization_required"),
        Migration::SingleFiles | Migration::Unmarked => unmarked("migration_required"),
        Migration::Marked => outcome
            .errors()
            .find(|error| error.location.source.path.ends_with(entities::MARKER_FILE))
            .map(|error| ("invalid_state_marker", error.finding.message.clone(), error.finding.help.clone())),
    };
    let is_valid = gate.is_none() && outcome.errors().next().is_none();
    let mut report = report(&root, &outcome, is_valid);
    let mut lines: Vec<String> = outcome.errors().map(|error| Line(error, Terminal::PLAIN).to_string()).collect();
    if let Some((class, message, recovery)) = gate {
        lines.extend((!has_layout).then(|| format!("{message}. {recovery}")));
        report["schemaVersion"] = "agentera.stateFailure.v1".into();
        report["error"] =
            json!({"class": class, "message": message, "project": root.display().to_string(), "recovery": recovery});
    }
    lines.push(format!(
        "{}: {} in {} records",
        verdict(is_valid),
        plural(outcome.errors().count(), "issue"),
        report["entity_count"]
    ));
    format.print(&report, &lines)?;
    Ok(Status::failed_if(!is_valid))
}

fn report(root: &Path, outcome: &Outcome, is_valid: bool) -> Value {
    let count = outcome.errors().count();
    json!({
        "command": "check validate state", "target_family": "state", "status": verdict(is_valid), "valid": is_valid,
        "project_root": root.display().to_string(),
        "entity_count": outcome.files.iter().filter(|file| entities::is_record(file.kind)).count(),
        "issue_count": count, "omitted_issue_count": count.saturating_sub(MOST_ISSUES),
        "valid_artifact_values": ARTIFACTS.map(|(artifact, _)| artifact),
        "issues": Value::from_iter(outcome.errors().take(MOST_ISSUES).map(|error| issue(root, error))),
    })
}

fn issue(root: &Path, Diagnostic { finding, location, .. }: &Diagnostic) -> Value {
    let source = &location.source;
    let code = match finding.schema_id.as_deref().and_then(|id| id.split_once('.')) {
        Some((_, code @ "unsafe_path")) => code,
        _ if source.path.ends_with(entities::MARKER_FILE) => "invalid_state_marker_or_manifest",
        id => id.map_or("malformed_entity", |(_, code)| code),
    };
    let mut issue = json!({
        "code": code, "path": paths::relative(&source.path, root), "message": finding.message, "recovery": finding.help,
        "rule": finding.rule.name(), "line": location.start.line,
    });
    if entities::is_record(source.kind) {
        let Address { artifact, boundary, stem } = Address::of(&source.path);
        (issue["id"], issue["artifact"], issue["boundary"]) = (stem.into(), artifact.into(), boundary.into());
    }
    if code == "unresolved_relation" {
        issue["relation"] = finding.field.clone().into();
        issue["targetId"] =
            source.text.get(location.span.range()).map(|written| written.trim_matches(['"', '\''])).into();
    }
    issue
}
