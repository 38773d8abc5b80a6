//! `agentera init`

use clap::Args;
use clap::builder::PossibleValuesParser;

use super::Status;
use crate::formats::starters;
use crate::front::hosts::Host;
use crate::front::report::terminal::print;
use crate::model::error::Result;
use crate::text::words::printable;
use crate::workspace::Workspace;
use crate::workspace::commit::{Mode, commit};
use crate::workspace::init::agents::AgentHooksState;
use crate::workspace::init::git_hooks::{GitHook, State};
use crate::workspace::init::{self, Request, Step};

/// Set a project up: starter files if it has none, or else its configuration. Overwrites nothing
#[derive(Args)]
#[command(after_help = "Example:\n  agentera init --git-hook --agent claude")]
pub struct Arguments {
    /// Write the starter files of this system
    #[arg(long, value_parser = PossibleValuesParser::new(starters().map(|starter| starter.name)))]
    kind: Option<String>,
    /// Also install git hooks that refuse a commit or a merge with new errors
    #[arg(long)]
    git_hook: bool,
    /// Also have git merge the plan and the log with `agentera merge`
    #[arg(long)]
    merge_driver: bool,
    /// Also add hooks to this coding agent's settings in the project. May be repeated
    #[arg(long = "agent", value_name = "HOST")]
    agents: Vec<Host>,
}

pub fn run(workspace: &Workspace, arguments: Arguments) -> Result<Status> {
    let starter = starters().find(|starter| arguments.kind.as_deref() == Some(starter.name));
    let root = workspace.project_root(None)?;
    let agents = arguments.agents.iter().map(|host| host.hook_file()).collect();
    let request = Request {
        starter,
        installs_git_hook: arguments.git_hook,
        installs_merge_driver: arguments.merge_driver,
        agents,
    };
    let steps = commit(Mode::Write, Some(&root), || init::init(workspace, &root, &request))?.result;
    print(|out| {
        steps.iter().try_for_each(|step| writeln!(out, "{}", printable(&told(workspace, step))))?;
        if arguments.git_hook || !arguments.agents.is_empty() {
            writeln!(out, "The hooks need `agentera` on the PATH.")?;
        }
        arguments
            .agents
            .iter()
            .filter_map(|host| host.setup_note())
            .try_for_each(|caveat| writeln!(out, "{caveat}"))?;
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
        Step::StarterKept(path) | Step::ConfigurationKept { path, lacks: None } => {
            format!("Left {} as it is.", shown(path))
        }
        Step::ConfigurationKept { path, lacks: Some(edition) } => {
            format!("Left {} as it is, but the files need `edition: \"{}\"` in it.", shown(path), edition.name())
        }
        Step::MergeDriver { attributes, is_new: true } => format!(
            "Git now merges the plan and the log with `agentera merge`. Commit {}, and run this in every clone.",
            shown(attributes)
        ),
        Step::MergeDriver { is_new: false, .. } => {
            "Git already merges the plan and the log with `agentera merge`.".into()
        }
        Step::GitHook(hook) => told_of_git_hook(&shown(&hook.path), hook),
        Step::AgentHooks(installed) => describe_agent_hooks(&shown(&installed.path), &installed.state),
    }
}

fn told_of_git_hook(path: &str, GitHook { command, state, .. }: &GitHook) -> String {
    match state {
        State::Created => format!("Created {path}, which runs `{command}`."),
        State::Updated => format!("Updated {path}, which `init` wrote earlier, to run `{command}`."),
        State::RunsCommand => format!("Left {path} as it is: it already runs `{command}`."),
        State::RunsOtherCheck => format!("Left {path} as it is. Change its check to `{command}`."),
        State::RunsNoCheck => {
            format!("Installed no hook, because {path} exists. Add this line to it: {command} || exit 1")
        }
        State::NotExecutable => {
            format!("Installed no hook, because {path} exists. Git skips it until you make it executable.")
        }
    }
}

fn describe_agent_hooks(path: &str, state: &AgentHooksState) -> String {
    match state {
        AgentHooksState::Created => format!("Created {path}."),
        AgentHooksState::Updated { has_hook_without_host: false } => format!("Updated the hooks in {path}."),
        AgentHooksState::Updated { has_hook_without_host: true } => {
            format!("Updated the hooks in {path}. You can remove those that run `agentera hook` without `--host`.")
        }
        AgentHooksState::UpToDate => format!("The hooks in {path} are up to date."),
        AgentHooksState::UsersPlugin => format!(
            "Did not install the plugin, because {path} has other content. Move that file away and run this again."
        ),
    }
}
