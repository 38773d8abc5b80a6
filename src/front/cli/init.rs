//! `agentera init`

use clap::Args;

use super::Status;
use crate::front::report::terminal::print;
use crate::model::error::Result;
use crate::text::words::printable;
use crate::workspace::Workspace;
use crate::workspace::commit::{Mode, commit};
use crate::workspace::init::{self, Request, Step};

/// Set a project up: starter files if it has none, or else its configuration. Overwrites nothing
#[derive(Args)]
#[command(after_help = "Example:\n  agentera init --git-hook")]
pub struct Arguments {
    /// Also install a pre-commit hook
    #[arg(long)]
    git_hook: bool,
}

pub fn run(workspace: &Workspace, arguments: Arguments) -> Result<Status> {
    let (root, request) = (workspace.project_root(None)?, Request { installs_git_hook: arguments.git_hook });
    let steps = commit(Mode::Write, Some(&root), || init::init(workspace, &root, &request))?.result;
    print(|out| {
        steps.iter().try_for_each(|step| writeln!(out, "{}", printable(&told(workspace, step))))?;
        writeln!(out, "Next, run `agentera check`.")
    })?;
    Ok(Status::Passed)
}

fn told(workspace: &Workspace, step: &Step) -> String {
    let shown = |path: &std::path::PathBuf| workspace.shown(path);
    match step {
        Step::NothingNeeded => "This project's files need no set-up.".into(),
        Step::Starter(path) => format!("Created {}.", shown(path)),
        Step::Configuration { path, edition } => {
            format!("Created {} with `edition: \"{}\"`.", shown(path), edition.name())
        }
        Step::ConfigurationKept { path, lacks: None } => format!("Left {} as it is.", shown(path)),
        Step::ConfigurationKept { path, lacks: Some(edition) } => {
            format!("Left {} as it is, but the files need `edition: \"{}\"` in it.", shown(path), edition.name())
        }
        Step::GitHook { path, command } => {
            format!("Created {}, which runs `{command}`. It needs `agentera` on the PATH.", shown(path))
        }
        Step::GitHookKept { path, command, runs_command: true } => {
            format!("Left {} as it is: it already runs `{command}`.", shown(path))
        }
        Step::GitHookKept { path, command, runs_command: false } => {
            format!("Installed no hook, because {} exists. Add this line to it: {command} || exit 1", shown(path))
        }
    }
}
