//! `agentera check validate artifact` and `agentera check validate state`

use std::path::{Path, PathBuf};

use clap::{Args, Subcommand};
use serde::Serialize;
use serde_json::json;

use super::{artifact_kind, pass_or_fail};
use crate::formats::agentera::entities::{self, ARTIFACTS, RecordPath};
use crate::formats::agentera::{SINGLE_FILES, artifacts};
use crate::front::cli::ExitStatus;
use crate::front::report::OutputFormat;
use crate::front::report::concise::ConciseLine;
use crate::front::report::terminal::{Terminal, print_stderr};
use crate::model::error::{Result, bail};
use crate::text::paths;
use crate::text::words::{plural, printable};
use crate::workspace::Workspace;
use crate::workspace::agentera::validate::{self, LayoutProblem};
use crate::workspace::check::Diagnostic;

/// Upstream's report lists this many issues and counts the rest.
const MAX_ISSUES: usize = 100;

/// Run the checks with the flags, exit codes and JSON keys of jgabor/agentera
#[derive(Args)]
#[command(after_help = "Example:\n  agentera check validate artifact --artifact plan")]
pub struct Arguments {
    #[command(subcommand)]
    family: Family,
}

#[derive(Subcommand)]
enum Family {
    Artifact(ArtifactArguments),
    State(StateArguments),
    #[command(external_subcommand)]
    Other(Vec<String>),
}

/// Check one plan, log or other agentera file; exit 2 if it has errors
#[derive(Args)]
#[command(after_help = "Example:\n  agentera check validate artifact --artifact PLAN.md --format json")]
struct ArtifactArguments {
    /// plan, progress, decisions, health, vision, docs, objective or experiments; PLAN.md and plan.yaml work too
    #[arg(long, value_name = "NAME")]
    artifact: String,
    /// The file to check, relative to --cwd [default: the project's file]
    #[arg(long, value_name = "PATH")]
    file: Option<PathBuf>,
    /// The folder to find the project from [default: the current one]
    #[arg(long, value_name = "DIR")]
    cwd: Option<PathBuf>,
    /// Output format
    #[arg(long, value_enum, default_value_t)]
    format: OutputFormat,
}

/// Check a project in the entity layout; exit 1 if it has errors
#[derive(Args)]
#[command(after_help = "Example:\n  agentera check validate state --format json")]
struct StateArguments {
    /// The folder to find the project from [default: the current one]
    #[arg(long, value_name = "DIR")]
    cwd: Option<PathBuf>,
    /// Output format
    #[arg(long, value_enum, default_value_t = OutputFormat::Json)]
    format: OutputFormat,
}

pub fn run(workspace: &Workspace, arguments: Arguments) -> Result<ExitStatus> {
    match arguments.family {
        Family::Artifact(arguments) => artifact(workspace, arguments),
        Family::State(arguments) => state(workspace, arguments),
        Family::Other(words) => bail!(
            "the family `{}` is not covered: this agentera validates `artifact` and `state`, so use upstream's for the others",
            words.first().map_or("", String::as_str)
        ),
    }
}

#[derive(Serialize)]
struct ArtifactReport<'a> {
    command: &'static str,
    status: &'static str,
    artifact: &'a str,
    file: String,
    docs_mapped_default: Option<String>,
    path_source: &'static str,
    violations: &'a [String],
    target_family: &'static str,
    target: &'a str,
    engine: EngineReport,
}

#[derive(Serialize)]
struct EngineReport {
    command: &'static str,
    exit_code: u8,
}

fn artifact(
    workspace: &Workspace,
    ArtifactArguments { artifact, file, cwd, format }: ArtifactArguments,
) -> Result<ExitStatus> {
    let kind = artifact_kind(&artifact, &[&SINGLE_FILES[..], &artifacts::KINDS].concat())?;
    let path_source = if file.is_some() { "provided" } else { "docs_mapped_default" };
    let checked = validate::artifact(workspace, kind, cwd.as_deref(), file.as_deref())?;

    let violation = |Diagnostic { finding, location, .. }: &Diagnostic| {
        let (line, rule) = (location.start.line, finding.rule.name());
        format!("{}: {} (line {line}, {rule}): {}", kind.name, finding.message, finding.help)
    };
    let violations: Vec<String> = match &checked.outcome {
        Ok(outcome) => outcome.errors().map(violation).collect(),
        Err(error) => vec![format!("{artifact}: {}", workspace.describe(error))],
    };
    let exit = if violations.is_empty() { ExitStatus::Passed } else { ExitStatus::REJECTED };
    let report = ArtifactReport {
        command: "validate",
        status: pass_or_fail(violations.is_empty()),
        artifact: &artifact,
        file: checked.path.display().to_string(),
        docs_mapped_default: checked.default_path.map(|path| path.display().to_string()),
        path_source,
        violations: &violations,
        target_family: "artifact",
        target: &artifact,
        engine: EngineReport { command: "validate-artifact", exit_code: exit as u8 },
    };
    let line = format!(
        "status={} | artifact={artifact} | file={} | docs_mapped_default={} | path_source={path_source}",
        report.status,
        report.file,
        report.docs_mapped_default.as_deref().unwrap_or("None")
    );
    format.print(&report, &[line])?;
    if format == OutputFormat::Text {
        violations.iter().for_each(|violation| print_stderr(printable(violation)));
    }
    Ok(exit)
}

#[derive(Serialize)]
struct StateReport<'a> {
    command: &'static str,
    target_family: &'static str,
    status: &'static str,
    valid: bool,
    project_root: &'a str,
    entity_count: usize,
    issue_count: usize,
    omitted_issue_count: usize,
    valid_artifact_values: Vec<&'static str>,
    issues: Vec<Issue<'a>>,
    #[serde(rename = "schemaVersion", skip_serializing_if = "Option::is_none")]
    schema_version: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<LayoutError<'a>>,
}

#[derive(Serialize)]
struct LayoutError<'a> {
    class: &'static str,
    message: String,
    project: &'a str,
    recovery: &'a str,
}

impl<'a> LayoutError<'a> {
    fn new(problem: LayoutProblem<'a>, project: &'a str) -> Self {
        let no_marker = |class| LayoutError {
            class,
            message: format!("there is no {}", entities::MARKER_FILE),
            project,
            recovery: "Migrate the project with upstream's agentera, or check its single files with `agentera check`.",
        };
        match problem {
            LayoutProblem::NoProject => no_marker("fresh_initialization_required"),
            LayoutProblem::NoMarker => no_marker("migration_required"),
            LayoutProblem::InvalidMarker(Diagnostic { finding, .. }) => LayoutError {
                class: "invalid_state_marker",
                message: finding.message.clone(),
                project,
                recovery: &finding.help,
            },
        }
    }
}

#[derive(Serialize)]
struct Issue<'a> {
    code: &'a str,
    path: String,
    message: &'a str,
    recovery: &'a str,
    rule: &'static str,
    line: usize,
    #[serde(flatten)]
    entity: Option<IssueEntity<'a>>,
    #[serde(flatten)]
    relation: Option<IssueRelation<'a>>,
}

#[derive(Serialize)]
struct IssueEntity<'a> {
    id: &'a str,
    artifact: &'a str,
    boundary: &'a str,
}

#[derive(Serialize)]
struct IssueRelation<'a> {
    relation: Option<&'a str>,
    #[serde(rename = "targetId")]
    target_id: Option<&'a str>,
}

impl<'a> Issue<'a> {
    fn new(root: &Path, Diagnostic { finding, location, .. }: &'a Diagnostic) -> Self {
        let source = &location.source;
        // A schema id such as `entities.unsafe_path` ends in upstream's code.
        let code = match finding.schema_id.as_deref().and_then(|id| id.split_once('.')) {
            Some((_, code @ "unsafe_path")) => code,
            _ if source.path.ends_with(entities::MARKER_FILE) => "invalid_state_marker_or_manifest",
            Some((_, code)) => code,
            None => "malformed_entity",
        };
        let RecordPath { artifact, boundary, stem } = RecordPath::of(&source.path);
        Issue {
            code,
            path: paths::relative(&source.path, root),
            message: &finding.message,
            recovery: &finding.help,
            rule: finding.rule.name(),
            line: location.start.line,
            entity: entities::is_record(source.kind).then_some(IssueEntity { id: stem, artifact, boundary }),
            relation: (code == "unresolved_relation").then(|| IssueRelation {
                relation: finding.field.as_deref(),
                target_id: source.text.get(location.span.range()).map(|written| written.trim_matches(['"', '\''])),
            }),
        }
    }
}

fn state(workspace: &Workspace, StateArguments { cwd, format }: StateArguments) -> Result<ExitStatus> {
    let root = workspace.project_root(cwd.as_deref()).inspect_err(|error| {
        let error = json!({
            "class": "invalid_request",
            "message": workspace.describe(error),
            "recovery": "Give --cwd a folder that exists.",
        });
        let report = json!({"schemaVersion": "agentera.invalidInputEnvelope.v2", "status": "fail", "error": error});
        // The bad folder is the error to report, even if printing fails too.
        let _ = format.print(&report, &[]);
    })?;
    let checked = validate::state(workspace, &root)?;
    let project = root.display().to_string();
    let errors: Vec<&Diagnostic> = checked.outcome.errors().collect();
    let layout_error = checked.layout_problem().map(|problem| LayoutError::new(problem, &project));
    let is_valid = layout_error.is_none() && errors.is_empty();
    let report = StateReport {
        command: "check validate state",
        target_family: "state",
        status: pass_or_fail(is_valid),
        valid: is_valid,
        project_root: &project,
        entity_count: checked.outcome.files.iter().filter(|file| entities::is_record(file.kind)).count(),
        issue_count: errors.len(),
        omitted_issue_count: errors.len().saturating_sub(MAX_ISSUES),
        valid_artifact_values: ARTIFACTS.iter().map(|(artifact, _)| *artifact).collect(),
        issues: errors.iter().take(MAX_ISSUES).map(|error| Issue::new(&root, error)).collect(),
        schema_version: layout_error.is_some().then_some("agentera.stateFailure.v1"),
        error: layout_error,
    };

    let mut lines: Vec<String> = errors.iter().map(|error| ConciseLine(error, Terminal::PLAIN).to_string()).collect();
    // With entities, one of the findings above already describes the marker.
    if let Some(error) = report.error.as_ref().filter(|_| !checked.has_entities) {
        lines.push(format!("{}. {}", error.message, error.recovery));
    }
    lines.push(format!("{}: {} in {} records", report.status, plural(errors.len(), "issue"), report.entity_count));
    format.print(&report, &lines)?;
    Ok(ExitStatus::failed_if(!is_valid))
}
