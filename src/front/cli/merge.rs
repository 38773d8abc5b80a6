//! `agentera merge`

use std::path::PathBuf;

use clap::Args;

use super::ExitStatus;
use crate::formats::merging::Renumbered;
use crate::front::report::diff;
use crate::front::report::terminal::{print, print_stderr};
use crate::model::error::Result;
use crate::text::markers::USUAL_MARKER_SIZE;
use crate::text::three_way::ThreeWay;
use crate::text::words::{plural, printable, quoted};
use crate::workspace::Workspace;
use crate::workspace::merge::{self, DriverRequest, MergeStatus, Resolution};
use crate::workspace::write::{Mode, Planned, run_and_write};

/// Longer markers help nobody, and a huge size would exhaust the memory.
const MAX_MARKER_LENGTH: u64 = 1000;
const MAX_REASONS_SHOWN: usize = 10;

#[derive(Args)]
#[command(after_help = "Examples:\n  agentera merge\n  agentera init --merge-driver")]
pub struct Arguments {
    /// The common ancestor's version [default: merge every file that has a git conflict]
    #[arg(requires = "theirs")]
    base: Option<PathBuf>,
    /// Our version, which is replaced by the result
    ours: Option<PathBuf>,
    /// Their version
    theirs: Option<PathBuf>,
    /// The file that these are versions of [default: the project's plan or log]
    #[arg(allow_hyphen_values = true)]
    path: Option<PathBuf>,
    /// The length of the conflict markers
    #[arg(long, value_name = "N", requires = "base", default_value_t = USUAL_MARKER_SIZE as u64)]
    #[arg(value_parser = clap::value_parser!(u64).range(1..=MAX_MARKER_LENGTH))]
    marker_size: u64,
    /// Print the change as a diff and write nothing
    #[arg(long)]
    diff: bool,
}

pub fn run(workspace: &Workspace, arguments: Arguments) -> Result<ExitStatus> {
    let Arguments { base, ours, theirs, path, marker_size, diff } = arguments;
    let mode = Mode::writing_if(!diff);
    let [base, ours, theirs, path] = [base, ours, theirs, path].map(|path| path.map(|path| workspace.absolute(path)));
    let is_driver = base.is_some();
    let Planned { result: resolutions, changes } = match (base, ours, theirs) {
        (Some(base), Some(ours), Some(theirs)) => {
            let request =
                DriverRequest { files: ThreeWay { base, ours, theirs }, path, marker_size: marker_size as usize };
            let Planned { result, changes } =
                run_and_write(mode, Some(&workspace.folder), || merge::run_as_driver(workspace, &request))?;
            Planned { result: vec![result], changes }
        }
        _ => {
            let repository = merge::repository(workspace)?;
            run_and_write(mode, Some(&repository.root), || merge::resolve(workspace, &repository))?
        }
    };

    let (mut lines, mut has_failed) = (Vec::new(), diff && !changes.is_empty());
    for Resolution { path, status, renumbered } in &resolutions {
        let display_path = workspace.display_path(path);
        for Renumbered { noun, name, from, to } in renumbered {
            lines.push(format!("{display_path}: {noun} {from} ({}) is now {noun} {to}.", quoted(name)));
        }
        match status {
            // Git itself says which files its driver merged.
            MergeStatus::Merged if is_driver => {}
            MergeStatus::Merged => lines.push(format!("Merged {display_path}. Review it, then `git add` it.")),
            MergeStatus::AlreadyResolved => {
                lines.push(format!("Left {display_path} as it is: it is resolved already."))
            }
            MergeStatus::Conflict(reasons) => {
                has_failed = true;
                report_conflict(&display_path, reasons);
            }
        }
    }
    if resolutions.is_empty() {
        lines.push("No plan, log or task list has a merge conflict.".into());
    }
    print(|out| match mode {
        Mode::Preview => diff::write(workspace, &changes, out),
        Mode::Write => lines.iter().try_for_each(|line| writeln!(out, "{}", printable(line))),
    })?;
    Ok(ExitStatus::failed_if(has_failed))
}

fn report_conflict(path: &str, reasons: &[String]) {
    for reason in reasons.iter().take(MAX_REASONS_SHOWN) {
        print_stderr(printable(&format!("agentera: {path} needs a merge by hand: {reason}.")));
    }
    if reasons.len() > MAX_REASONS_SHOWN {
        let rest = plural(reasons.len() - MAX_REASONS_SHOWN, "more conflict");
        print_stderr(printable(&format!("agentera: {path} has {rest}.")));
    }
}
