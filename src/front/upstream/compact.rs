//! `agentera check compact`

use std::path::{Path, PathBuf};

use clap::Args;
use serde_json::{Map, Value, json};

use super::{RETIREMENT, RunMode, verdict};
use crate::formats::agentera::entities;
use crate::front::cli::Status;
use crate::front::report::OutputFormat;
use crate::front::report::diff;
use crate::front::report::terminal::print;
use crate::model::error::Result;
use crate::text::words::{self, plural};
use crate::workspace::Workspace;
use crate::workspace::agentera::compact::{self, Compacted, Compaction, Counts};
use crate::workspace::commit::{Mode, commit};
use crate::workspace::log::Log;

/// Keep the progress log short: 10 cycles in full, 40 as one line, none beyond
#[derive(Args)]
#[command(after_help = "Examples:\n  agentera check compact --diff\n  agentera check compact --apply")]
pub struct Arguments {
    /// Whether to write
    #[arg(long, value_enum, default_value_t)]
    mode: RunMode,
    /// The same as --mode fix
    #[arg(long)]
    apply: bool,
    /// Print the change as a diff and write nothing
    #[arg(long)]
    diff: bool,
    /// Where to look for the project [default: here]
    #[arg(long, value_name = "DIR")]
    project: Option<PathBuf>,
    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    format: OutputFormat,
}

/// Upstream's other artifacts, in its order: name, default path, and its word for why they are not compacted here.
const OTHERS: [(&str, &str, &str); 8] = [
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

#[derive(Clone, Copy, PartialEq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
enum Action {
    Missing,
    Skipped,
    Ok,
    OverLimit,
    Compacted,
    Error,
}

/// One row of upstream's report.
struct Row {
    artifact: &'static str,
    path: PathBuf,
    classification: &'static str,
    action: Action,
    message: String,
    /// Of the file before any change.
    counts: Option<Counts>,
    result: Option<Value>,
}

impl Row {
    fn new(artifact: &'static str, path: &Path, classification: &'static str, action: Action, message: String) -> Row {
        Row { artifact, path: path.into(), classification, action, message, counts: None, result: None }
    }

    fn json(&self, mode: &str) -> Value {
        let (action, counts) = (<&str>::from(self.action), self.counts);
        let mut row = json!({
            "artifact": self.artifact, "path": self.path.display().to_string(), "exists": self.action != Action::Missing,
            "classification": self.classification, "active_count": counts.map(|counts| counts.full),
            "archive_count": counts.map(|counts| counts.archived),
            "total_count": counts.map(|counts| counts.full + counts.archived),
            "over_limit_count": counts.map(|counts| counts.excess), "protected_overflow_count": 0, "mode": mode,
            "action": action, "changed": self.action == Action::Compacted, "message": self.message,
            "reason": if self.artifact == LOG { "uniform_10_40_50" } else { action },
        });
        if let Some(result) = &self.result {
            row["result"] = result.clone();
        }
        row
    }
}

pub fn run(workspace: &Workspace, arguments: Arguments) -> Result<Status> {
    let mode = Mode::writing_if((arguments.apply || arguments.mode == RunMode::Fix) && !arguments.diff);
    let root = workspace.project_root(arguments.project.as_deref())?;
    let log = Log::of(workspace, &root)?;
    if log.is_retired {
        let message = format!("Nothing to compact: {RETIREMENT}.");
        let row = Row::new("entity_state", &root.join(entities::TREE), "exempt", Action::Skipped, message.clone());
        return arguments.format.print(&report(&root, mode, &[row]), &[message]).map(|()| Status::Passed);
    }
    let others = compact::locate_others(&root, OTHERS.map(|(_, usual_path, _)| usual_path))?;
    let outcome = commit(mode, Some(&root), || compact::compact(&log));
    let main = match &outcome {
        Ok(planned) => log_row(&log.member.path, &workspace.shown(&log.member.path), &planned.result, mode),
        Err(error) => Row::new(LOG, &log.member.path, "error", Action::Error, workspace.describe(error)),
    };

    let skipped =
        words::list(others.iter().filter(|(_, exists)| *exists).map(|(path, _)| workspace.shown(path)), "and");
    let mut lines = vec![main.message.clone()];
    lines.extend((!skipped.is_empty()).then(|| format!("Skipped {skipped}: {ONLY_THE_LOG}.")));
    let status = Status::failed_if(main.action == Action::OverLimit);
    let mut rows =
        Vec::from_iter(OTHERS.iter().zip(&others).map(|(&(artifact, _, classification), (path, exists))| {
            let (action, message) = match exists {
                true => (Action::Skipped, format!("Skipped {}: {ONLY_THE_LOG}.", workspace.shown(path))),
                false => (Action::Missing, format!("There is no {}.", workspace.shown(path))),
            };
            Row::new(artifact, path, classification, action, message)
        }));
    rows.insert(1, main);

    match &outcome {
        Ok(planned) if arguments.diff => print(|out| diff::write(workspace, &planned.changes, out))?,
        Err(_) if arguments.format == OutputFormat::Text => {}
        _ => arguments.format.print(&report(&root, mode, &rows), &lines)?,
    }
    outcome.map(|_| status)
}

fn log_row(path: &Path, shown: &str, compaction: &Compaction, mode: Mode) -> Row {
    let row = |action, counts, message| Row { counts, ..Row::new(LOG, path, "compactable", action, message) };
    let size = |counts: &Counts| format!("{} in full and {} archived", plural(counts.full, "cycle"), counts.archived);
    match compaction {
        Compaction::NoLog => row(Action::Missing, None, format!("There is no {shown}.")),
        Compaction::WithinLimits(counts) => {
            row(Action::Ok, Some(*counts), format!("{shown} is within its limits, with {}.", size(counts)))
        }
        Compaction::Due(due) if mode == Mode::Preview => {
            let (size, deeds) = (size(&due.before), deeds(due, mode));
            let message = format!("{shown} is over its limits, with {size}. `--apply` would {deeds}.");
            row(Action::OverLimit, Some(due.before), message)
        }
        Compaction::Due(done @ Compacted { before, after, shortened, dropped, .. }) => Row {
            result: Some(json!({
                "active_before": before.full, "archive_before": before.archived, "active_after": after.full,
                "archive_after": after.archived, "dropped": dropped.len(), "changed": true,
                "shortened_cycles": shortened, "dropped_cycles": dropped,
            })),
            ..row(Action::Compacted, Some(*before), format!("Compacted {shown}: {}.", deeds(done, mode)))
        },
    }
}

/// What a compaction did, or in a preview would do.
pub fn deeds(compacted: &Compacted, mode: Mode) -> String {
    let [sort, shorten, drop] =
        if mode == Mode::Write { ["sorted", "shortened", "dropped"] } else { ["sort", "shorten", "drop"] };
    let request = |verb, numbers: &[i64]| (!numbers.is_empty()).then(|| format!("{verb} {}", cycles(numbers)));
    let sorting = compacted.is_reordered.then(|| format!("{sort} it newest first"));
    let deeds = [sorting, request(shorten, &compacted.shortened), request(drop, &compacted.dropped)];
    words::list(deeds.into_iter().flatten(), "and")
}

/// `cycles 1-4, 7`, from numbers in falling order.
fn cycles(numbers: &[i64]) -> String {
    let runs = numbers.chunk_by(|above, below| above - 1 == *below).rev().map(|run| match run {
        [highest, .., lowest] => format!("{lowest}-{highest}"),
        _ => run[0].to_string(),
    });
    format!("cycle{} {}", if numbers.len() == 1 { "" } else { "s" }, runs.collect::<Vec<_>>().join(", "))
}

fn report(root: &Path, mode: Mode, rows: &[Row]) -> Value {
    let (command, mode_name) = if mode == Mode::Write { ("compact", "fix") } else { ("gate", "check") };
    let count = |action| rows.iter().filter(|row| row.action == action).count();
    let actions: Map<_, _> =
        rows.iter().map(|row| (<&str>::from(row.action).into(), count(row.action).into())).collect();
    let status = verdict(count(Action::OverLimit) + count(Action::Error) == 0);
    let guidance = match (count(Action::Error), count(Action::OverLimit)) {
        (0, 0) => "Nothing more to do.",
        (0, _) => "Run `agentera check compact --apply`.",
        _ => "Run `agentera check`, and repair what it finds.",
    };
    let mut report = json!({
        "command": command, "status": status, "project": root.display().to_string(),
        "summary": {
            "status": status, "mode": mode_name, "artifact_count": rows.len(), "over_limit_count": count(Action::OverLimit),
            "protected_overflow_count": 0, "error_count": count(Action::Error), "changed_count": count(Action::Compacted),
            "action_counts": actions, "guidance": guidance,
        },
        "operations": Value::from_iter(rows.iter().map(|row| row.json(mode_name))),
    });
    if mode == Mode::Preview {
        report["gate"] = "compaction".into();
    }
    report
}
