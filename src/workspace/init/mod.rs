//! `agentera init`: starter files, the configuration, and the integrations. Only `--force` overwrites anything.

pub mod agents;
pub mod git_hooks;
pub mod merge_driver;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::Workspace;
use super::agentera::starter::set_up_project;
use super::select::{Selection, Selector};
use super::write::Planned;
use crate::formats::Starter;
use crate::model::error::Result;
use crate::model::schema::Edition;
use crate::store::disk;
use crate::store::git::{self, Repository};
use crate::store::writer::FileChange;

pub struct InitRequest {
    /// Another system's starter files, to write instead of agentera's own.
    pub starter: Option<Starter>,
    pub installs_git_hook: bool,
    pub installs_merge_driver: bool,
    pub agents: Vec<agents::HookFile>,
    /// Whether to replace an agent's hook, a plugin or a merge driver that differs from what `init` writes.
    pub is_forced: bool,
}

/// One thing that `init` tells the user: what it did, what needed no change, or what they have to do themselves.
pub enum InitStep {
    NothingNeeded,
    Created(PathBuf),
    Kept(PathBuf),
    /// The file was not written, because a sparse checkout leaves it out.
    LeftOut(PathBuf),
    CreatedConfig {
        path: PathBuf,
        edition: Edition,
    },
    /// The existing configuration sets an earlier edition than the files need.
    ConfigNeedsEdition {
        path: PathBuf,
        edition: Edition,
    },
    GitHook {
        path: PathBuf,
        state: git_hooks::ScriptState,
    },
    /// Git looks for hooks in a folder outside the repository, which other repositories may use too.
    SharedHooksFolder {
        folder: PathBuf,
        /// The repository's own hooks folder, unless that is itself a link to `folder`.
        own_folder: Option<PathBuf>,
    },
    Husky,
    HookManager {
        manager: git_hooks::HookManager,
        config: PathBuf,
        state: git_hooks::ConfigState,
    },
    AgentHooks(agents::AgentHooks),
    MergeDriver(merge_driver::DriverSetup),
}

#[derive(Default)]
pub struct InitSteps {
    reported: Vec<InitStep>,
    pub(super) changes: Vec<FileChange>,
}

impl InitSteps {
    pub(super) fn report(&mut self, step: InitStep) {
        self.reported.push(step);
    }

    pub(super) fn create(&mut self, root: &Path, path: PathBuf, text: String) {
        self.changes.push(FileChange::creating(root, &path, text));
        self.report(InitStep::Created(path));
    }

    /// The writer would refuse these files, and the integrations would then not be installed either.
    fn skip_left_out_files(&mut self, root: &Path) -> Result<()> {
        for step in &mut self.reported {
            if let InitStep::Created(path) | InitStep::CreatedConfig { path, .. } = step
                && git::is_left_out(root, path)?
            {
                self.changes.retain(|change| change.path != *path);
                *step = InitStep::LeftOut(path.clone());
            }
        }
        Ok(())
    }
}

pub fn init(workspace: &Workspace, root: &Path, request: &InitRequest) -> Result<Planned<Vec<InitStep>>> {
    let mut steps = InitSteps::default();
    match request.starter {
        Some(starter) => write_starter_files(workspace, root, starter, &mut steps),
        None => set_up_project(workspace, root, request, &mut steps)?,
    }
    steps.skip_left_out_files(root)?;
    if request.installs_git_hook {
        git_hooks::install(workspace, &Repository::required_by("--git-hook", root)?, &mut steps)?;
    }
    let mut seen = HashSet::new();
    for file in request.agents.iter().filter(|file| seen.insert(file.path)) {
        let (hooks, change) = agents::install(workspace, root, file, request.is_forced)?;
        steps.changes.extend(change);
        steps.report(InitStep::AgentHooks(hooks));
    }
    // This comes last, because git writes its configuration at once, and an earlier step may still fail.
    if request.installs_merge_driver {
        let setup = merge_driver::DriverSetup::install(workspace, root, request.is_forced, &mut steps.changes)?;
        steps.report(InitStep::MergeDriver(setup));
    }
    if steps.reported.is_empty() {
        steps.report(InitStep::NothingNeeded);
    }
    Ok(Planned { result: steps.reported, changes: steps.changes })
}

fn write_starter_files(workspace: &Workspace, root: &Path, starter: Starter, steps: &mut InitSteps) {
    let today = workspace.local_time().date().to_string();
    for (path, text) in starter.files {
        match root.join(path) {
            path if disk::exists(&path) => steps.report(InitStep::Kept(path)),
            path => steps.create(root, path, text.replace("TODAY", &today)),
        }
    }
}

/// The project at `root` and those below it.
pub(super) fn projects_below(workspace: &Workspace, root: &Path) -> Result<Selection> {
    let mut selector = Selector::new(workspace.files);
    selector.path(root, None)?;
    Ok(selector.finish())
}
