//! `agentera check compact`

use std::path::Path;

use clap::Args;
use serde::Serialize;
use serde_json::{Map, Value};

use super::{LOG_IS_RETIRED, LogArguments, RunMode, pass_or_fail};
use crate::formats::agentera::entities;
use crate::front::cli::ExitStatus;
use crate::front::report::terminal::print;
use crate::front::report::{OutputFormat, diff};
use crate::model::error::Result;
use crate::text::words::{self, plural};
use crate::workspace::Workspace;
use crate::workspace::agentera::compact::{self, CompactOutcome, Compacted, LogSize};
use crate::workspace::agentera::{LogFile, removed_text};
use crate::workspace::write::{Mode, run_and_write};

/// Shorten the progress log to 10 full cycles and 40 one-line summaries
#[derive(Args)]
#[command(after_help = "Examples:\n  agentera check compact --diff\n  agentera check compact --apply")]
pub struct Arguments {
    /// Report what would change, or write it
    #[arg(long, value_enum, default_value_t)]
    mode: RunMode,
    /// The same as --mode fix
    #[arg(long)]
    apply: bool,
    #[command(flatten)]
    log: LogArguments,
}

/// The other artifacts that upstream reports on, in its order: name, default path and classification.
const OTHER_ARTIFACTS: [(&str, &str, &str); 8] = [
    ("TODO.md#Resolved", "TODO.md", "unsupported"),
    ("DECISIONS.md", ".agentera/decisions.yaml", "unsupported"),
    ("HEALTH.md", ".agentera/health.yaml", "unsupported"),
    ("CHANGELOG.md", "CHANGELOG.md", "exempt"),
    ("PLAN.md", ".agentera/plan.yaml", "unsupported"),
    ("DOCS.md", ".agentera/docs.yaml", "unsupported"),
    ("VISION.md", ".agentera/vision.yaml", "protected"),
    ("DESIGN.md", "DESIGN.md", "unsupported"),
];

const LOG: &str = "PROGRESS.md";
const ONLY_THE_LOG: &str = "only the progress log is compacted";

#[derive(Serialize)]
struct CompactReport {
    command: &'static str,
    status: &'static str,
    project: String,
    summary: CompactSummary,
    operations: Vec<ArtifactOperation>,
    #[serde(skip_serializing_if = "Option::is_none")]
    gate: Option<&'static str>,
}

#[derive(Serialize)]
struct CompactSummary {
    status: &'static str,
    mode: RunMode,
    artifact_count: usize,
    over_limit_count: usize,
    protected_overflow_count: usize,
    error_count: usize,
    changed_count: usize,
    action_counts: Map<String, Value>,
    guidance: &'static str,
}

impl CompactReport {
    fn new(root: &Path, mode: RunMode, operations: Vec<ArtifactOperation>) -> CompactReport {
        let count = |action| operations.iter().filter(|operation| operation.action == action).count();
        let (over_limit_count, error_count) = (count(Action::OverLimit), count(Action::Error));
        let action_count =
            |operation: &ArtifactOperation| (operation.action.to_string(), count(operation.action).into());
        let summary = CompactSummary {
            status: pass_or_fail(over_limit_count + error_count == 0),
            mode,
            artifact_count: operations.len(),
            over_limit_count,
            protected_overflow_count: 0,
            error_count,
            changed_count: count(Action::Compacted),
            action_counts: operations.iter().map(action_count).collect(),
            guidance: match (error_count, over_limit_count) {
                (0, 0) => "Nothing more to do.",
                (0, _) => "Run `agentera check compact --apply`.",
                _ => "Run `agentera check`, and fix what it finds.",
            },
        };
        let (command, gate) = if mode == RunMode::Fix { ("compact", None) } else { ("gate", Some("compaction")) };
        CompactReport {
            command,
            status: summary.status,
            project: root.display().to_string(),
            summary,
            operations,
            gate,
        }
    }
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
enum Action {
    #[default]
    Missing,
    Skipped,
    Ok,
    OverLimit,
    Compacted,
    Error,
}

/// What was done with one artifact. The counts describe the file before any change.
#[derive(Default, Serialize)]
struct ArtifactOperation {
    artifact: &'static str,
    path: String,
    exists: bool,
    classification: &'static str,
    active_count: Option<usize>,
    archive_count: Option<usize>,
    total_count: Option<usize>,
    over_limit_count: Option<usize>,
    protected_overflow_count: usize,
    mode: RunMode,
    action: Action,
    changed: bool,
    message: String,
    reason: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    result: Option<CompactionResult>,
}

impl ArtifactOperation {
    fn new(artifact: &'static str, path: &Path, classification: &'static str, mode: RunMode) -> Self {
        ArtifactOperation { artifact, path: path.display().to_string(), classification, mode, ..Self::default() }
    }

    fn with_action(self, action: Action, message: String) -> Self {
        let reason = if self.artifact == LOG { "uniform_10_40_50".into() } else { action.to_string() };
        let (exists, changed) = (action != Action::Missing, action == Action::Compacted);
        ArtifactOperation { action, message, reason, exists, changed, ..self }
    }

    fn with_size(self, size: LogSize) -> Self {
        ArtifactOperation {
            active_count: Some(size.full),
            archive_count: Some(size.archived),
            total_count: Some(size.full + size.archived),
            over_limit_count: Some(size.excess),
            ..self
        }
    }
}

#[derive(Serialize)]
struct CompactionResult {
    active_before: usize,
    archive_before: usize,
    active_after: usize,
    archive_after: usize,
    dropped: usize,
    changed: bool,
    shortened_cycles: Vec<i64>,
    dropped_cycles: Vec<i64>,
    saved_to: Option<String>,
}

impl From<&Compacted> for CompactionResult {
    fn from(Compacted { before, after, shortened, dropped, saved_to, .. }: &Compacted) -> Self {
        CompactionResult {
            active_before: before.full,
            archive_before: before.archived,
            active_after: after.full,
            archive_after: after.archived,
            dropped: dropped.len(),
            changed: true,
            shortened_cycles: shortened.clone(),
            dropped_cycles: dropped.clone(),
            saved_to: saved_to.as_ref().map(|path| path.display().to_string()),
        }
    }
}

pub fn run(workspace: &Workspace, arguments: Arguments) -> Result<ExitStatus> {
    let is_writing = (arguments.apply || arguments.mode == RunMode::Fix) && !arguments.log.diff;
    let mode = if is_writing { RunMode::Fix } else { RunMode::Check };
    let root = workspace.project_root(arguments.log.project.as_deref())?;
    let log = LogFile::of(workspace, &root)?;
    if log.is_retired {
        let message = format!("Nothing to compact: {LOG_IS_RETIRED}.");
        let operation = ArtifactOperation::new("entity_state", &root.join(entities::TREE), "exempt", mode)
            .with_action(Action::Skipped, message.clone());
        arguments.log.format.print(&CompactReport::new(&root, mode, vec![operation]), &[message])?;
        return Ok(ExitStatus::Passed);
    }

    let (mut operations, mut skipped) = (Vec::new(), Vec::new());
    for (artifact, default_path, classification) in OTHER_ARTIFACTS {
        let (path, exists) = compact::locate_artifact(workspace, &root, default_path)?;
        let (operation, display_path) =
            (ArtifactOperation::new(artifact, &path, classification, mode), workspace.display_path(&path));
        if exists {
            operations.push(operation.with_action(Action::Skipped, format!("Skipped {display_path}: {ONLY_THE_LOG}.")));
            skipped.push(display_path);
        } else {
            operations.push(operation.with_action(Action::Missing, format!("There is no {display_path}.")));
        }
    }

    let outcome = run_and_write(Mode::writing_if(is_writing), Some(&root), || compact::compact(workspace, &root, &log));
    let log_operation = match &outcome {
        Ok(planned) => log_operation(workspace, &log.member.path, &planned.result, mode),
        Err(error) => ArtifactOperation::new(LOG, &log.member.path, "error", mode)
            .with_action(Action::Error, workspace.describe(error)),
    };
    let status = ExitStatus::failed_if(log_operation.action == Action::OverLimit);
    let mut lines = vec![log_operation.message.clone()];
    if !skipped.is_empty() {
        lines.push(format!("Skipped {}: {ONLY_THE_LOG}.", words::list(skipped, "and")));
    }
    // Upstream lists the log second.
    operations.insert(1, log_operation);

    match &outcome {
        Ok(planned) if arguments.log.diff => print(|out| diff::write(workspace, &planned.changes, out))?,
        // The caller prints the error to standard error. Only JSON repeats it.
        Err(_) if arguments.log.format == OutputFormat::Text => {}
        _ => arguments.log.format.print(&CompactReport::new(&root, mode, operations), &lines)?,
    }
    outcome.map(|_| status)
}

fn log_operation(workspace: &Workspace, path: &Path, compaction: &CompactOutcome, mode: RunMode) -> ArtifactOperation {
    let (operation, path) = (ArtifactOperation::new(LOG, path, "compactable", mode), workspace.display_path(path));
    let describe = |size: &LogSize| format!("{} in full and {} archived", plural(size.full, "cycle"), size.archived);
    match compaction {
        CompactOutcome::NoLog => operation.with_action(Action::Missing, format!("There is no {path}.")),
        CompactOutcome::WithinLimits(size) => {
            let message = format!("{path} is within its limits, with {}.", describe(size));
            operation.with_size(*size).with_action(Action::Ok, message)
        }
        CompactOutcome::Due(due) if mode == RunMode::Check => {
            let (size, steps) = (describe(&due.before), describe_steps(due, ["sort", "shorten", "drop"]));
            let message = format!("{path} is over its limits, with {size}. `--apply` would {steps}.");
            operation.with_size(due.before).with_action(Action::OverLimit, message)
        }
        CompactOutcome::Due(done) => {
            let mut message =
                format!("Compacted {path}: {}.", describe_steps(done, ["sorted", "shortened", "dropped"]));
            if let Some(saved) = &done.saved_to {
                message = format!("{message} {}", removed_text::note(workspace, saved));
            }
            let operation = operation.with_size(done.before).with_action(Action::Compacted, message);
            ArtifactOperation { result: Some(done.into()), ..operation }
        }
    }
}

/// For example `shortened cycles 41-43 and dropped cycle 1`. The caller gives the verbs in the tense that it needs.
fn describe_steps(compacted: &Compacted, [sort, shorten, drop]: [&str; 3]) -> String {
    let step = |verb, numbers: &[i64]| (!numbers.is_empty()).then(|| format!("{verb} {}", cycle_ranges(numbers)));
    let sorting = compacted.is_reordered.then(|| format!("{sort} it newest first"));
    let steps = [sorting, step(shorten, &compacted.shortened), step(drop, &compacted.dropped)];
    words::list(steps.into_iter().flatten(), "and")
}

/// Turns numbers in descending order into text such as `cycles 1-4, 7`.
fn cycle_ranges(numbers: &[i64]) -> String {
    let ranges = numbers.chunk_by(|above, below| above - 1 == *below).rev().map(|run| match run {
        [highest, .., lowest] => format!("{lowest}-{highest}"),
        _ => run[0].to_string(),
    });
    format!("cycle{} {}", if numbers.len() == 1 { "" } else { "s" }, ranges.collect::<Vec<_>>().join(", "))
}
