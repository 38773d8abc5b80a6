//! `agentera init`

use std::path::Path;

use clap::Args;
use clap::builder::PossibleValuesParser;

use super::ExitStatus;
use crate::formats::starters;
use crate::front::hosts::Host;
use crate::front::report::terminal::print;
use crate::model::error::Result;
use crate::text::paths;
use crate::text::words::{self, printable};
use crate::workspace::Workspace;
use crate::workspace::init::agents::AgentHooksState;
use crate::workspace::init::git_hooks::{COMMAND, ConfigState, HookManager, ScriptState, guarded_command};
use crate::workspace::init::merge_driver::DriverSetup;
use crate::workspace::init::{self, InitRequest, InitStep};
use crate::workspace::write::{Mode, run_and_write};

const FORCE_ADVICE: &str = "To replace what differs, run this again with `--force`.";

#[derive(Args)]
#[command(after_help = "Example:\n  agentera init --git-hook --agent claude")]
pub struct Arguments {
    /// Write the starter files of this system instead of an agentera plan
    #[arg(long, value_parser = PossibleValuesParser::new(starters().map(|starter| starter.name)))]
    kind: Option<String>,
    /// Install git hooks that reject a commit or a merge with new errors
    #[arg(long)]
    git_hook: bool,
    /// Make git merge the project's plans, logs and task lists with `agentera merge`
    #[arg(long)]
    merge_driver: bool,
    /// Add hooks to this coding agent's project settings. May be repeated
    #[arg(long = "agent", value_name = "HOST")]
    agents: Vec<Host>,
    /// Replace an agent's hook, a plugin or a merge driver for agentera that differs. Git hooks are never replaced
    #[arg(long)]
    force: bool,
}

pub fn run(workspace: &Workspace, arguments: Arguments) -> Result<ExitStatus> {
    let root = workspace.project_root(None)?;
    let request = InitRequest {
        starter: starters().find(|starter| arguments.kind.as_deref() == Some(starter.name)),
        installs_git_hook: arguments.git_hook,
        installs_merge_driver: arguments.merge_driver,
        agents: arguments.agents.iter().map(|host| host.hook_file()).collect(),
        is_forced: arguments.force,
    };
    let steps = run_and_write(Mode::Write, Some(&root), || init::init(workspace, &root, &request))?.result;
    let overridden = match steps.last() {
        Some(InitStep::MergeDriver(setup)) => setup.overridden_files()?,
        _ => Vec::new(),
    };
    print(|out| {
        for step in &steps {
            writeln!(out, "{}", describe(workspace, step, &overridden))?;
        }
        if arguments.git_hook || !arguments.agents.is_empty() {
            writeln!(out, "The hooks check nothing unless `agentera` is on the PATH.")?;
        }
        for note in arguments.agents.iter().filter_map(|host| host.setup_note()) {
            writeln!(out, "{note}")?;
        }
        writeln!(out, "Next, run `agentera check`.")
    })?;
    Ok(ExitStatus::failed_if(!overridden.is_empty()))
}

fn describe(workspace: &Workspace, step: &InitStep, overridden: &[(&Path, String)]) -> String {
    let display_path = |path: &Path| printable(&workspace.display_path(path)).to_string();
    match step {
        InitStep::NothingNeeded => "This project's files need no set-up.".into(),
        InitStep::Created(path) => format!("Created {}.", display_path(path)),
        InitStep::Kept(path) => format!("Left {} as it is.", display_path(path)),
        InitStep::LeftOut(path) => format!("Did not write {}: it is outside this sparse checkout.", display_path(path)),
        InitStep::CreatedConfig { path, edition } => {
            format!("Created {} with `edition: \"{}\"`.", display_path(path), edition.name())
        }
        InitStep::ConfigNeedsEdition { path, edition } => {
            format!("Left {} as it is, but the files need `edition: \"{}\"` in it.", display_path(path), edition.name())
        }
        InitStep::GitHook { path, state } => describe_script(&display_path(path), state),
        InitStep::SharedHooksFolder { folder, own_folder } => {
            let absolute = |path: &Path| printable(&path.to_string_lossy()).to_string();
            let mut text =
                format!("Did not install git hooks, because {} is outside this repository.", absolute(folder));
            text +=
                &format!("\nTo check every repository that uses those hooks, start them with: {}", guarded_command());
            if let Some(own_folder) = own_folder {
                let command = format!("git config core.hooksPath '{}'", absolute(own_folder).replace('\'', r"'\''"));
                text +=
                    &format!("\nTo give this repository its own hooks instead, run `{command}`, then run this again.");
            }
            text
        }
        InitStep::Husky => "This repository uses husky, which runs its own scripts instead of git's hooks.".into(),
        InitStep::HookManager { manager, config, state: ConfigState::RunsCheck } => {
            format!("This repository uses {manager}, and {} already runs agentera.", display_path(config))
        }
        InitStep::HookManager { manager, config, state: ConfigState::LacksCheck { repo_indent } } => {
            let (instruction, lines) = manager_config(*manager, config, *repo_indent);
            let config = display_path(config);
            format!("This repository uses {manager}. {instruction} {config}, then run `{manager} install`:\n\n{lines}")
        }
        InitStep::AgentHooks(hooks) => {
            let mut text = describe_agent_hooks(&display_path(&hooks.path), &hooks.state);
            text.extend(hooks.removed_commands.iter().map(|command| format!("\nReplaced: {}", printable(command))));
            text
        }
        InitStep::MergeDriver(setup) => describe_merge_driver(setup, overridden, display_path),
    }
}

fn describe_merge_driver(
    setup: &DriverSetup,
    overridden: &[(&Path, String)],
    display_path: impl Fn(&Path) -> String,
) -> String {
    let attributes = display_path(&setup.attributes);
    let mut text = if !overridden.is_empty() {
        let files =
            overridden.iter().map(|(path, value)| format!("{} (`merge` is {})", display_path(path), printable(value)));
        format!(
            "Git does not use `agentera merge` for {}. Remove the line that overrides it from a .gitattributes file \
             or from .git/info/attributes.",
            words::list(files, "and")
        )
    } else if setup.is_new {
        format!(
            "Git now uses `agentera merge` for the files in {attributes}. Commit that file, and run `agentera init --merge-driver` in every other clone."
        )
    } else {
        format!("Git already uses `agentera merge` for the files in {attributes}.")
    };
    if let Some(command) = &setup.kept_command {
        text += &format!(
            "\nLeft git's `merge.agentera.driver` as it is, but it differs from what `init` writes: {}\n{FORCE_ADVICE}",
            printable(command)
        );
    }
    text
}

fn describe_script(path: &str, state: &ScriptState) -> String {
    let line = guarded_command();
    match state {
        ScriptState::Created => format!("Created {path}, which runs `{COMMAND}`."),
        ScriptState::HasCheck => format!("{path} already has the check."),
        ScriptState::LacksCheck => format!(
            "Did not change {path}. Put this line at the top, below any #! line, in place of any other call of agentera: {line}"
        ),
        ScriptState::Missing => format!("Create {path} with this line: {line}"),
        ScriptState::NotExecutable => {
            format!("Did not change {path}. Git skips it until you make it executable; then run this again.")
        }
    }
}

/// An instruction that the file's name completes, and the lines to add to that hook manager's configuration.
fn manager_config(manager: HookManager, config: &Path, repo_indent: Option<usize>) -> (&'static str, String) {
    let lefthook = include_str!("../hosts/managers/lefthook.yml");
    let (instruction, template, indent) = match (manager, paths::is_yaml(config)) {
        (HookManager::Lefthook, true) => ("Add these commands to the hooks of the same names in", lefthook, 0),
        (HookManager::Lefthook, false) => ("Add the equivalent of this YAML to", lefthook, 0),
        (_, true) => {
            ("Add this under `repos:` in", include_str!("../hosts/managers/pre-commit.yaml"), repo_indent.unwrap_or(2))
        }
        (_, false) => ("Add this to", include_str!("../hosts/managers/prek.toml"), 0),
    };
    let template = template.replace("COMMAND", &guarded_command());
    (instruction, template.lines().map(|line| format!("{:indent$}{line}\n", "")).collect())
}

fn describe_agent_hooks(path: &str, state: &AgentHooksState) -> String {
    match state {
        AgentHooksState::Created => format!("Created {path}."),
        AgentHooksState::Updated => format!("Updated the hooks in {path}."),
        AgentHooksState::UpToDate => format!("The hooks in {path} are up to date."),
        AgentHooksState::Differs => {
            format!("Left the hooks in {path} that differ from what `init` writes. {FORCE_ADVICE}")
        }
        AgentHooksState::AddedButDiffers => {
            format!(
                "Added the missing hooks to {path}, and left those that differ from what `init` writes. {FORCE_ADVICE}"
            )
        }
    }
}
