//! `agentera merge`

use std::path::PathBuf;

use clap::Args;

use super::Status;
use crate::formats::agentera::merge::Conflict;
use crate::front::report::diff;
use crate::front::report::terminal::{complain, print};
use crate::model::error::Result;
use crate::store::git::Repository;
use crate::text::words::printable;
use crate::workspace::Workspace;
use crate::workspace::commit::{Mode, Planned, commit};
use crate::workspace::merge::{self, Resolution, Sides};

/// Merge two branches' plans and logs: after git has stopped at a conflict, or as its merge driver
#[derive(Args)]
#[command(after_help = "Examples:\n  agentera merge\n  agentera init --merge-driver")]
pub struct Arguments {
    /// The version that both sides began with [default: every unmerged plan and log in git's index]
    #[arg(requires = "theirs")]
    base: Option<PathBuf>,
    /// Our version, which the result replaces
    ours: Option<PathBuf>,
    /// Their version
    theirs: Option<PathBuf>,
    /// The file that these are versions of [default: the project's plan or log]
    path: Option<PathBuf>,
    /// Print the change as a diff and write nothing
    #[arg(long)]
    diff: bool,
}

pub fn run(workspace: &Workspace, Arguments { base, ours, theirs, path, diff }: Arguments) -> Result<Status> {
    let mode = Mode::writing_if(!diff);
    let [base, ours, theirs, path] = [base, ours, theirs, path].map(|path| path.map(|path| workspace.absolute(path)));
    let is_driver = base.is_some();
    let Planned { result: files, changes } = match (base, ours, theirs) {
        (Some(base), Some(ours), Some(theirs)) => {
            let sides = Sides { base, ours, theirs, path };
            let Planned { result, changes } = commit(mode, None, || merge::drive(workspace, &sides))?;
            Planned { result: vec![(sides.path.unwrap_or(sides.ours), result)], changes }
        }
        _ => {
            let repository = Repository::required_by("merge", &workspace.folder)?;
            commit(mode, Some(&repository.root), || merge::resolve(workspace, &repository))?
        }
    };

    let (mut lines, mut has_failed) = (Vec::new(), diff && !changes.is_empty());
    for (path, resolution) in &files {
        let shown = workspace.shown(path);
        match resolution {
            Resolution::Merged => lines.push(format!("Merged {shown}. Look it over, then `git add` it.")),
            Resolution::AlreadyResolved => lines.push(format!("Left {shown} as it is: it is resolved already.")),
            Resolution::Unresolved(Conflict(reason)) => {
                complain(printable(&format!("agentera: {shown} needs a merge by hand: {reason}.")));
                has_failed = true;
            }
        }
    }
    if files.is_empty() {
        lines.push(
            "No plan or log is unmerged. For one that was added too soon, run `git checkout -m FILE` first.".into(),
        );
    }
    print(|out| match mode {
        Mode::Preview => diff::write(workspace, &changes, out),
        // Git says for itself what it merged.
        Mode::Write if is_driver => Ok(()),
        Mode::Write => lines.iter().try_for_each(|line| writeln!(out, "{}", printable(line))),
    })?;
    Ok(Status::failed_if(has_failed))
}
