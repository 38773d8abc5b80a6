//! `agentera check backfill`

use std::path::PathBuf;

use clap::Args;
use serde_json::{Map, Value, json};

use super::{RETIREMENT, RunMode};
use crate::front::cli::Status;
use crate::front::report::OutputFormat;
use crate::front::report::diff;
use crate::front::report::terminal::print;
use crate::model::error::Result;
use crate::text::words;
use crate::workspace::Workspace;
use crate::workspace::agentera::backfill::{self, Action, Backfill, Entry, Request, Standing};
use crate::workspace::commit::{Mode, Planned, commit};
use crate::workspace::log::Log;

/// Reset the commits that HEAD no longer has to `pending`, or record a commit in a cycle
#[derive(Args)]
#[command(
    after_help = "Examples:\n  agentera check backfill\n  agentera check backfill --mode fix --commit HEAD\n  agentera check backfill --mode fix --relink"
)]
pub struct Arguments {
    /// Whether to write
    #[arg(long, value_enum, default_value_t)]
    mode: RunMode,
    /// The commit to record, in the newest cycle that is pending or stale
    #[arg(long, value_name = "REV")]
    commit: Option<String>,
    /// Replace a stale commit by its twin in the history of HEAD, as a rebase leaves it
    #[arg(long, conflicts_with = "commit")]
    relink: bool,
    /// Change this cycle only
    #[arg(long, value_name = "N")]
    cycle: Option<i64>,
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

#[derive(Clone, Copy, PartialEq, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
enum Verdict {
    Clean,
    Noop,
    ActionNeeded,
    Fixed,
    Error,
}

pub fn run(workspace: &Workspace, arguments: Arguments) -> Result<Status> {
    let root = workspace.project_root(arguments.project.as_deref())?;
    let log = Log::of(workspace, &root)?;
    let mode = Mode::writing_if(arguments.mode == RunMode::Fix && !arguments.diff);
    let request = Request { commit: arguments.commit.as_deref(), cycle: arguments.cycle, relinks: arguments.relink };
    let outcome = match log.is_retired {
        true => Ok(Planned::unchanged(None)),
        false => commit(mode, Some(&root), || backfill::backfill(&log, &request)),
    };
    let shown = workspace.shown(&log.member.path);
    let (verdict, mut lines, entries) = match outcome.as_ref().map(|planned| &planned.result) {
        Err(error) => (Verdict::Error, vec![workspace.describe(error)], &[][..]),
        Ok(None) if log.is_retired => (Verdict::Noop, vec![format!("Nothing to backfill: {RETIREMENT}.")], &[][..]),
        Ok(None) => (Verdict::Noop, vec![format!("There is no {shown}.")], &[][..]),
        Ok(Some(backfill)) => {
            let (verdict, line) = headline(backfill, mode, &shown);
            (verdict, vec![line], &backfill.entries[..])
        }
    };
    lines.extend(entries.iter().filter_map(line));

    match &outcome {
        Ok(planned) if arguments.diff => print(|out| diff::write(workspace, &planned.changes, out))?,
        Err(_) if arguments.diff || arguments.format == OutputFormat::Text => {}
        _ => {
            let change = |entry: &Entry| {
                let number = entry.number.map_or_else(|| "?".into(), |number| number.to_string());
                Some((number, entry.action.as_ref()?.value().into()))
            };
            let report = json!({
                "command": "backfill", "status": <&str>::from(verdict), "project": root.display().to_string(),
                "mode": <&str>::from(arguments.mode), "path": log.member.path.display().to_string(),
                "operations": Value::from_iter(entries.iter().map(operation)),
                "changes": Map::from_iter(entries.iter().filter_map(change)), "message": lines.join(" "),
            });
            arguments.format.print(&report, &lines)?;
        }
    }
    outcome.map(|_| Status::failed_if(verdict == Verdict::ActionNeeded))
}

fn headline(Backfill { entries, offered }: &Backfill, mode: Mode, shown: &str) -> (Verdict, String) {
    match (entries.iter().any(|entry| entry.action.is_some()), offered, mode) {
        (true, _, Mode::Write) => (Verdict::Fixed, format!("Changed {shown}:")),
        (true, _, Mode::Preview) => (Verdict::ActionNeeded, format!("`--mode fix` would change {shown}:")),
        (false, Some(hash), _) => {
            let has_stale = entries.iter().any(|entry| entry.standing == Standing::Stale);
            let advice = if has_stale { " To give it to a cycle that is still stale, add `--cycle N`." } else { "" };
            (Verdict::Noop, format!("No cycle of {shown} is waiting for commit {hash}, or one has it already.{advice}"))
        }
        (false, None, _) => (
            if mode == Mode::Write { Verdict::Noop } else { Verdict::Clean },
            format!("No commit in {shown} is stale."),
        ),
    }
}

fn line(entry: &Entry) -> Option<String> {
    let old = entry.commit.as_deref().map_or_else(|| "no commit".into(), words::quoted);
    let why = if entry.standing == Standing::Stale { ", which is not in the history of HEAD," } else { "" };
    Some(format!("  {}: {old}{why} to `{}`", entry.name, entry.action.as_ref()?.value()))
}

fn operation(entry: &Entry) -> Value {
    let state = match entry.standing {
        Standing::Exempt => "exempt",
        Standing::Stale => "stale",
        Standing::Ancestor => "ancestor",
        Standing::Unknown => "unknown",
    };
    let action = match entry.action {
        Some(Action::Record(_)) => "set-commit",
        Some(Action::Relink(_)) => "relink",
        Some(Action::Reset) => "reset-to-pending",
        None => "none",
    };
    json!({"cycle": entry.number, "commit": entry.commit, "state": state, "action": action})
}
