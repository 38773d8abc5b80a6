//! Setting a project up. Nothing that the user wrote is overwritten.

pub mod agents;
pub mod git_hooks;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use strum::IntoEnumIterator;

use super::Workspace;
use super::check::{self, Options};
use super::commit::Planned;
use super::config::{self, Config};
use super::select::{Selection, Selector};
use crate::formats::agentera::{PLAN, PROGRESS, layout};
use crate::model::Level;
use crate::model::error::Result;
use crate::model::schema::Edition;
use crate::store::disk::Disk;
use crate::store::git::Repository;
use crate::store::writer::Change;

pub struct Request {
    pub installs_git_hook: bool,
    pub agents: Vec<agents::HookFile>,
}

/// One thing that was set up, or needed no setting up.
pub enum Step {
    NothingNeeded,
    Starter(PathBuf),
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
    AgentHooks(agents::Installed),
}

const STARTER_PLAN: &str = "\
header:
  level: light
  created: \"TODAY\"
  status: active
  title: \"Plan: Name the work\"
what: Say what will be built.
why: Say why it is needed.
scope:
  included:
    - Name something that the plan covers
  excluded: []
tasks:
  - number: 1
    name: Name the first step
    depends_on: []
    status: pending
    acceptance:
      - GIVEN a state WHEN something happens THEN a result can be seen
";
const STARTER_LOG: &str = "cycles: []\narchive: []\n";

pub fn init(workspace: &Workspace, root: &Path, request: &Request) -> Result<Planned<Vec<Step>>> {
    let repository = request.installs_git_hook.then(|| Repository::required_by("--git-hook", root)).transpose()?;
    let mut selector = Selector::new(&Disk);
    selector.project(root);
    let selection = selector.finish();
    let kinds = || selection.members().map(|member| member.kind);

    let mut steps = Vec::new();
    if kinds().any(|kind| *kind == PLAN || *kind == PROGRESS) {
        steps.push(configure(workspace, root, &selection)?);
    } else if kinds().any(|kind| kind.schema.is_some()) {
        steps.push((Step::NothingNeeded, None));
    } else {
        let plan = STARTER_PLAN.replace("TODAY", &chrono::Local::now().date_naive().to_string());
        for (kind, text) in [(&PLAN, plan.as_str()), (&PROGRESS, STARTER_LOG)] {
            let path = layout::locate(root, &Disk, kind)?;
            steps.push((Step::Starter(path.clone()), Some(Change::creating(root, &path, text))));
        }
    }
    if let Some(repository) = &repository {
        let hooks = git_hooks::install(repository, root)?;
        steps.extend(hooks.into_iter().map(|(hook, change)| (Step::GitHook(hook), change)));
    }
    let mut seen = HashSet::new();
    for file in request.agents.iter().filter(|file| seen.insert(file.path)) {
        let (installed, change) = agents::install(root, file)?;
        steps.push((Step::AgentHooks(installed), change));
    }
    let (result, changes): (Vec<_>, Vec<_>) = steps.into_iter().unzip();
    Ok(Planned { result, changes: changes.into_iter().flatten().collect() })
}

/// Chooses the earliest edition under which the files have the fewest faults.
fn configure(workspace: &Workspace, root: &Path, selection: &Selection) -> Result<(Step, Option<Change>)> {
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
    let change = Change::creating(root, &path, format!("edition: \"{}\"\n", needed.name()));
    Ok((Step::Configuration { path, edition: needed }, Some(change)))
}
