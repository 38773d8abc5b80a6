//! Setting a project up. Nothing that the user wrote is overwritten.

pub mod agents;
pub mod git_hooks;
mod starters;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use starters::starters;
use strum::IntoEnumIterator;

use super::Workspace;
use super::check::{self, Options};
use super::commit::Planned;
use super::config::{self, Config};
use super::merge;
use super::select::{Selection, Selector};
use crate::formats::Starter;
use crate::formats::agentera::{PLAN, PROGRESS, artifacts};
use crate::model::Level;
use crate::model::error::Result;
use crate::model::schema::Edition;
use crate::store::disk::Disk;
use crate::store::git::Repository;
use crate::store::writer::FileChange;

pub struct Request {
    /// Another system's files to start, in place of agentera's own.
    pub starter: Option<Starter>,
    pub installs_git_hook: bool,
    pub installs_merge_driver: bool,
    pub agents: Vec<agents::HookFile>,
}

/// One thing that was set up, or needed no setting up.
pub enum Step {
    NothingNeeded,
    Starter(PathBuf),
    StarterKept(PathBuf),
    Configuration {
        path: PathBuf,
        edition: Edition,
    },
    /// `lacks` is the edition that the files need, if it is later than the one set.
    ConfigurationKept {
        path: PathBuf,
        lacks: Option<Edition>,
    },
    GitHook(git_hooks::GitHook),
    AgentHooks(agents::AgentHooks),
    MergeDriver {
        attributes: PathBuf,
        is_new: bool,
    },
}

pub fn init(workspace: &Workspace, root: &Path, request: &Request) -> Result<Planned<Vec<Step>>> {
    let repository = request.installs_git_hook.then(|| Repository::required_by("--git-hook", root)).transpose()?;
    let mut selector = Selector::new(&Disk);
    selector.project(root);
    let selection = selector.finish();
    let kinds = || selection.members().map(|member| member.kind);

    let is_new = kinds().all(|kind| kind.schema.is_none() || artifacts::KINDS.contains(&kind));
    // Whoever comes to install something has not asked for the next plan.
    let installs = request.installs_git_hook || request.installs_merge_driver || !request.agents.is_empty();
    let wants_plan = request.starter.is_none() && (is_new || !installs);
    let starters = if wants_plan { starters(workspace, root, is_new)? } else { Vec::new() };
    let mut steps = Vec::new();
    if let Some(starter) = request.starter {
        steps.extend(starter.files.iter().map(|(path, text)| start(root, root.join(path), text)));
    } else if kinds().any(|kind| *kind == PLAN || *kind == PROGRESS) {
        steps.push(configure(workspace, root, &selection)?);
    } else if starters.is_empty() {
        steps.push((Step::NothingNeeded, None));
    }
    steps.extend(starters.into_iter().map(|change| (Step::Starter(change.path.clone()), Some(change))));
    if let Some(repository) = &repository {
        let hooks = git_hooks::install(repository, root)?;
        steps.extend(hooks.into_iter().map(|(hook, change)| (Step::GitHook(hook), change)));
    }
    let mut seen = HashSet::new();
    for file in request.agents.iter().filter(|file| seen.insert(file.path)) {
        let (installed, change) = agents::install(root, file)?;
        steps.push((Step::AgentHooks(installed), change));
    }
    // Last, because git writes its configuration at once, and an earlier step may yet refuse.
    if request.installs_merge_driver {
        let (repository, change) = (Repository::required_by("--merge-driver", root)?, merge::attributes(root)?);
        let is_new = merge::register(&repository)? || change.is_some();
        steps.push((Step::MergeDriver { attributes: root.join(merge::ATTRIBUTES_FILE), is_new }, change));
    }
    let (result, changes): (Vec<_>, Vec<_>) = steps.into_iter().unzip();
    Ok(Planned { result, changes: changes.into_iter().flatten().collect() })
}

fn start(root: &Path, path: PathBuf, text: &str) -> (Step, Option<FileChange>) {
    if path.symlink_metadata().is_ok() {
        return (Step::StarterKept(path), None);
    }
    let change =
        FileChange::creating(root, &path, text.replace("TODAY", &chrono::Local::now().date_naive().to_string()));
    (Step::Starter(path), Some(change))
}

/// Chooses the earliest edition under which the files have the fewest faults.
fn configure(workspace: &Workspace, root: &Path, selection: &Selection) -> Result<(Step, Option<FileChange>)> {
    let faults = |edition| {
        let options = Options { edition: Some(edition), ..Options::default() };
        let outcome = check::examine(workspace, &Disk, selection, options)?;
        Ok((outcome.count(Level::Error), outcome.count(Level::Warning), edition))
    };
    let (.., needed) = Edition::iter().map(faults).collect::<Result<Vec<_>>>()?.into_iter().min().unwrap_or_default();
    let (path, present) = (root.join(config::FILE), Config::load(workspace, &Disk, Some(root), None)?);
    if present.source.is_some() {
        return Ok((Step::ConfigurationKept { path, lacks: Some(needed).filter(|_| present.edition < needed) }, None));
    }
    let change = FileChange::creating(root, &path, format!("edition: \"{}\"\n", needed.name()));
    Ok((Step::Configuration { path, edition: needed }, Some(change)))
}
