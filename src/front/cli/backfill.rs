//! `agentera check backfill`

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use clap::Args;
use serde_json::{Map, Value, json};

use super::Status;
use super::log_file::{self, LogFile, Mode};
use super::upstream::Output;
use crate::formats::agentera::backfill::PENDING;
use crate::formats::agentera::progress::Cycle;
use crate::front::report::diff;
use crate::front::report::terminal::print;
use crate::model::error::{Error, Result, refuse};
use crate::store::git::Repository;
use crate::text::{paths, words};

/// Reset the commits that HEAD no longer has to `pending`, or record a commit in a cycle
#[derive(Args)]
#[command(after_help = "Examples:\n  agentera check backfill\n  agentera check backfill --mode fix --commit HEAD")]
pub struct Arguments {
    /// Whether to write
    #[arg(long, value_enum, default_value_t)]
    mode: Mode,
    /// The commit to record, in the newest cycle that is pending or stale
    #[arg(long, value_name = "REV")]
    commit: Option<String>,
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
    format: Output,
}

#[derive(Default)]
struct Answer {
    status: &'static str,
    lines: Vec<String>,
    operations: Vec<Value>,
    changes: Map<String, Value>,
}

impl Answer {
    fn saying(status: &'static str, message: String) -> Answer {
        Answer { status, lines: vec![message], ..Answer::default() }
    }
}

pub fn run(arguments: Arguments) -> Result<Status> {
    let root = log_file::project_root("--project", arguments.project.as_deref())?;
    let log = LogFile::open(&root)?;
    let (answer, error) = match backfill(&arguments, &root, &log) {
        Ok(answer) => (answer, None),
        Err(error) => (Answer::saying("error", error.to_string()), Some(error)),
    };
    if !arguments.diff && (error.is_none() || arguments.format == Output::Json) {
        let report = json!({
            "command": "backfill", "status": answer.status, "project": root.display().to_string(), "mode": <&str>::from(arguments.mode),
            "path": log.member.path.display().to_string(), "operations": answer.operations, "changes": answer.changes,
            "message": answer.lines.join(" "),
        });
        arguments.format.print(&report, &answer.lines)?;
    }
    error.map_or(Ok(Status::failed_if(answer.status == "action-needed")), Err)
}

fn backfill(arguments: &Arguments, root: &Path, log: &LogFile) -> Result<Answer> {
    let shown = paths::shown(&log.member.path);
    if let Some(why) = log.retirement {
        return Ok(Answer::saying("noop", format!("Nothing to backfill: {why}.")));
    }
    if !log.exists() {
        return Ok(Answer::saying("noop", format!("There is no {shown}.")));
    }
    let file = log.read()?;
    let progress = log_file::progress(&file)?;
    if progress.record.get("cycles").is_some_and(|cycles| !cycles.is_list() && !cycles.is_empty()) {
        return Err(log_file::fault(&file, progress.record.place("cycles"), "`cycles` must be a list"));
    }
    let hashes: Vec<&str> = progress.cycles.iter().filter_map(Cycle::hash).collect();
    let repository = Repository::around(root).filter(|_| !hashes.is_empty());
    let (stale, known): (HashSet<_>, HashSet<_>) =
        repository.map(|git| (git.stale(&hashes), git.known(&hashes))).unwrap_or_default();
    let state = |cycle: &Cycle| match cycle.hash() {
        None => "exempt",
        Some(hash) if stale.contains(hash) => "stale",
        Some(hash) if known.contains(hash) => "ancestor",
        Some(_) => "unknown",
    };

    let mut candidates: Vec<&Cycle> =
        progress.cycles.iter().filter(|cycle| arguments.cycle.is_none() || cycle.number == arguments.cycle).collect();
    candidates.sort_by_key(|cycle| std::cmp::Reverse(cycle.number));
    if let Some(number) = arguments.cycle.filter(|_| candidates.len() != 1) {
        refuse!("--cycle: {shown} has {} with the number {number}", words::plural(candidates.len(), "full cycle"));
    }
    let (targets, value, action) = match &arguments.commit {
        Some(revision) => {
            let (full, short) = resolve(root, revision)?;
            (Vec::from_iter(recipient(&candidates, &full, arguments.cycle.is_some(), &stale)?), short, "set-commit")
        }
        None => (
            candidates.into_iter().filter(|cycle| state(cycle) == "stale").collect(),
            PENDING.into(),
            "reset-to-pending",
        ),
    };

    let mut answer = match (&targets[..], &arguments.commit) {
        ([], Some(_)) => {
            let advice =
                if stale.is_empty() { "" } else { " To give it to a cycle that is still stale, add `--cycle N`." };
            Answer::saying(
                "noop",
                format!("No cycle of {shown} is waiting for commit {value}, or one has it already.{advice}"),
            )
        }
        ([], None) => Answer::saying(
            if arguments.mode == Mode::Fix { "noop" } else { "clean" },
            format!("No commit in {shown} is stale."),
        ),
        _ => {
            let change = log.change(&log.edit(&file, targets.iter().map(|cycle| cycle.set_commit(&value)).collect())?);
            if arguments.diff {
                print(|out| diff::write(std::slice::from_ref(&change), out))?;
            }
            if arguments.mode == Mode::Fix && !arguments.diff {
                change.write()?;
                Answer::saying("fixed", format!("Changed {shown}:"))
            } else {
                Answer::saying("action-needed", format!("`--mode fix` would change {shown}:"))
            }
        }
    };
    let target_ids: HashSet<_> = targets.iter().map(|cycle| cycle.record.node.id()).collect();
    for cycle in &progress.cycles {
        let (commit, is_target) = (cycle.record.text("commit"), target_ids.contains(&cycle.record.node.id()));
        answer.operations.push(json!({"cycle": cycle.number, "commit": commit, "state": state(cycle), "action": if is_target { action } else { "none" }}));
        if is_target {
            let why = if state(cycle) == "stale" { ", which is not in the history of HEAD," } else { "" };
            answer.lines.push(format!(
                "  {}: {}{why} to `{value}`",
                cycle.record.name(),
                commit.map_or_else(|| "no commit".into(), words::quoted)
            ));
            answer
                .changes
                .insert(cycle.number.map_or_else(|| "?".into(), |number| number.to_string()), value.clone().into());
        }
    }
    Ok(answer)
}

/// The full and the short hash of a commit that HEAD can reach.
fn resolve(root: &Path, revision: &str) -> Result<(String, String)> {
    let repository = Repository::required_by("--commit", root)?;
    let full = repository
        .resolve(revision)?
        .ok_or_else(|| Error::Refused(format!("--commit: `{revision}` is not a commit in this clone")))?;
    if !repository.is_ancestor_of_head(&full)? {
        refuse!("--commit: `{revision}` is not in the history of HEAD");
    }
    let short = repository.abbreviate(&full)?;
    Ok((full, short))
}

/// The cycle that is to record the commit. None if that is done already, so that a second run changes nothing.
fn recipient<'a>(
    newest_first: &[&'a Cycle<'a>],
    commit: &str,
    is_named: bool,
    stale: &HashSet<&str>,
) -> Result<Option<&'a Cycle<'a>>> {
    for &cycle in newest_first {
        match cycle.hash() {
            Some(hash) if words::after(hash, commit).is_some() => return Ok(None),
            _ if is_named && cycle.has_no_commit() => {
                refuse!("{} says that it made no commit (N/A), and that note is never overwritten", cycle.record.name())
            }
            hash if is_named || cycle.is_pending() || hash.is_some_and(|hash| stale.contains(hash)) => {
                return Ok(Some(cycle));
            }
            _ => {}
        }
    }
    Ok(None)
}
