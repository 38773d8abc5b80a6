//! `agentera check backfill`

use clap::Args;
use serde::Serialize;
use serde_json::{Map, Value};

use super::{LOG_IS_RETIRED, LogArguments, RunMode};
use crate::front::cli::ExitStatus;
use crate::front::report::terminal::print;
use crate::front::report::{OutputFormat, diff};
use crate::model::error::Result;
use crate::text::words;
use crate::workspace::Workspace;
use crate::workspace::agentera::LogFile;
use crate::workspace::agentera::backfill::{self, Backfill, BackfillRequest, CommitState, CommitUpdate, CycleCommit};
use crate::workspace::write::{Mode, run_and_write};

/// Record a commit in a cycle, or reset stale commits to `pending`
#[derive(Args)]
#[command(
    after_help = "Examples:\n  agentera check backfill\n  agentera check backfill --mode fix --commit HEAD\n  agentera check backfill --mode fix --relink"
)]
pub struct Arguments {
    /// Report what would change, or write it
    #[arg(long, value_enum, default_value_t)]
    mode: RunMode,
    /// The commit to record, in the newest cycle that is pending or stale
    #[arg(long, value_name = "REV")]
    commit: Option<String>,
    /// Replace each stale commit with its rebased copy in the history of HEAD
    #[arg(long, conflicts_with = "commit")]
    relink: bool,
    /// Change this cycle only
    #[arg(long, value_name = "N")]
    cycle: Option<i64>,
    #[command(flatten)]
    log: LogArguments,
}

#[derive(Serialize)]
struct BackfillReport<'a> {
    command: &'static str,
    status: BackfillStatus,
    project: String,
    mode: RunMode,
    path: String,
    operations: Vec<CycleOperation<'a>>,
    /// The new `commit` of each changed cycle, by cycle number.
    changes: Map<String, Value>,
    message: String,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
enum BackfillStatus {
    Clean,
    Noop,
    ActionNeeded,
    Fixed,
    Error,
}

#[derive(Serialize)]
struct CycleOperation<'a> {
    cycle: Option<i64>,
    commit: Option<&'a str>,
    state: &'static str,
    action: &'static str,
}

impl<'a> From<&'a CycleCommit> for CycleOperation<'a> {
    fn from(cycle: &'a CycleCommit) -> Self {
        let state = match cycle.state {
            CommitState::NoHash => "exempt",
            CommitState::Stale => "stale",
            CommitState::Ancestor => "ancestor",
            CommitState::Unknown => "unknown",
        };
        let action = match cycle.update {
            Some(CommitUpdate::Record(_)) => "set-commit",
            Some(CommitUpdate::Relink(_)) => "relink",
            Some(CommitUpdate::Reset) => "reset-to-pending",
            None => "none",
        };
        CycleOperation { cycle: cycle.number, commit: cycle.commit.as_deref(), state, action }
    }
}

pub fn run(workspace: &Workspace, arguments: Arguments) -> Result<ExitStatus> {
    let root = workspace.project_root(arguments.log.project.as_deref())?;
    let log = LogFile::of(workspace, &root)?;
    let mode = Mode::writing_if(arguments.mode == RunMode::Fix && !arguments.log.diff);
    let request =
        BackfillRequest { commit: arguments.commit.as_deref(), cycle: arguments.cycle, relink: arguments.relink };
    let outcome = run_and_write(mode, Some(&root), || backfill::backfill(&log, &request));

    let result = outcome.as_ref().map(|planned| &planned.result);
    let (status, headline) = match result {
        Ok(backfill) => headline(backfill, mode, &workspace.display_path(&log.member.path)),
        Err(error) => (BackfillStatus::Error, workspace.describe(error)),
    };
    let cycles = result.map_or(&[][..], Backfill::cycles);
    let lines: Vec<String> = [headline].into_iter().chain(cycles.iter().filter_map(describe_update)).collect();
    let change = |cycle: &CycleCommit| {
        let number = cycle.number.map_or_else(|| "?".into(), |number| number.to_string());
        Some((number, cycle.update.as_ref()?.value().into()))
    };
    let report = BackfillReport {
        command: "backfill",
        status,
        project: root.display().to_string(),
        mode: arguments.mode,
        path: log.member.path.display().to_string(),
        operations: cycles.iter().map(CycleOperation::from).collect(),
        changes: cycles.iter().filter_map(change).collect(),
        message: lines.join(" "),
    };

    match &outcome {
        Ok(planned) if arguments.log.diff => print(|out| diff::write(workspace, &planned.changes, out))?,
        // The caller prints the error to standard error. Only JSON repeats it.
        Err(_) if arguments.log.diff || arguments.log.format == OutputFormat::Text => {}
        _ => arguments.log.format.print(&report, &lines)?,
    }
    outcome.map(|_| ExitStatus::failed_if(status == BackfillStatus::ActionNeeded))
}

fn headline(backfill: &Backfill, mode: Mode, path: &str) -> (BackfillStatus, String) {
    match backfill {
        Backfill::NoLog => (BackfillStatus::Noop, format!("There is no {path}.")),
        Backfill::Retired => (BackfillStatus::Noop, format!("Nothing to backfill: {LOG_IS_RETIRED}.")),
        Backfill::Updated(_) if mode == Mode::Write => (BackfillStatus::Fixed, format!("Changed {path}:")),
        Backfill::Updated(_) => (BackfillStatus::ActionNeeded, format!("`--mode fix` would change {path}:")),
        Backfill::CommitNotNeeded { hash, cycles } => {
            let has_stale = cycles.iter().any(|cycle| cycle.state == CommitState::Stale);
            let advice = if has_stale { " To give it to a cycle that is still stale, add `--cycle N`." } else { "" };
            let message = format!("No cycle of {path} is waiting for commit {hash}, or one has it already.{advice}");
            (BackfillStatus::Noop, message)
        }
        Backfill::NoneStale(_) => {
            let status = if mode == Mode::Write { BackfillStatus::Noop } else { BackfillStatus::Clean };
            (status, format!("No commit in {path} is stale."))
        }
    }
}

fn describe_update(cycle: &CycleCommit) -> Option<String> {
    let old = cycle.commit.as_deref().map_or_else(|| "no commit".into(), words::quoted);
    let why = if cycle.state == CommitState::Stale { ", which is not in the history of HEAD," } else { "" };
    Some(format!("  {}: {old}{why} to `{}`", cycle.name, cycle.update.as_ref()?.value()))
}
