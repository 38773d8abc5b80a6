//! Checks what a coding agent is about to write, or has written.

mod proposal;
mod touched;

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use touched::TouchedFiles;

use super::Workspace;
use super::check::{Baseline, Diagnostic, Engine, Options};
use super::config::Config;
use super::select::{Roots, Selection, Selector};
use crate::finding::{Level, Rule};
use crate::model::error::{Error, Result};
use crate::model::snapshot::Snapshot;
use crate::store::cache;
use crate::store::git::{BaseCommits, Repository};

pub use proposal::{PatchHunk, ProposedWrite, ToolEdit};

/// The point in the agent's work at which a hook runs.
#[derive(Clone, Copy, PartialEq, strum::Display)]
#[strum(serialize_all = "kebab-case")]
pub enum HookStage {
    /// A session starts, or its context was compacted. Nothing is checked.
    SessionStart,
    BeforeWrite,
    AfterWrite,
    /// The agent is ending its turn, and may have written any file through a shell.
    Stop,
}

pub struct HookEvent {
    /// None if the payload does not say. The stage is then inferred from whether the files already have the new text.
    pub stage: Option<HookStage>,
    /// The agent's working directories. There is at least one.
    pub folders: Vec<PathBuf>,
    pub proposals: BTreeMap<PathBuf, ProposedWrite>,
    /// The session's id, if the host does not reliably say that a hook has already blocked this stop.
    pub session_to_remember: Option<String>,
}

pub struct HookReport {
    pub stage: HookStage,
    /// The findings that the baseline does not have.
    pub diagnostics: Vec<Diagnostic>,
    /// Errors that kept a file from being checked, or a configuration from being loaded.
    pub file_errors: Vec<Error>,
    /// Why git could not read HEAD. Nothing is checked in such a repository, since old errors would pass for new ones.
    pub git_errors: Vec<Error>,
}

pub fn check(workspace: &Workspace, event: HookEvent) -> HookReport {
    let names_no_file = event.proposals.is_empty();
    let mut touched = TouchedFiles::new(workspace.files, event.proposals);
    if matches!(event.stage, None | Some(HookStage::BeforeWrite)) {
        touched.apply_proposals();
    }
    let stage = match event.stage {
        Some(stage) => stage,
        None if touched.differs_from_disk() => HookStage::BeforeWrite,
        None => HookStage::AfterWrite,
    };

    log::debug!("the hook's stage is {stage}");
    if names_no_file && stage != HookStage::Stop {
        log::debug!("the payload names no file that is written");
    }
    touched.log_files();

    let mut report = HookReport { stage, diagnostics: Vec::new(), file_errors: Vec::new(), git_errors: Vec::new() };
    match stage {
        HookStage::SessionStart => {}
        HookStage::BeforeWrite => {
            for root in touched.projects() {
                let baseline = Baseline::before_write(touched.proposed());
                report.run_check(workspace, touched.proposed(), root, touched.select_proposed(root), Some(baseline));
            }
            // An agent can only write one file at a time, so a file that belongs with this one may not exist yet.
            for missing in report.diagnostics.extract_if(.., |diagnostic| diagnostic.finding.rule == Rule::MissingFile)
            {
                log::debug!(
                    "leaving out missing-file in {}: it may be written next",
                    missing.location.source.path.display()
                );
            }
            for diagnostic in report.diagnostics.iter_mut().filter(|diagnostic| diagnostic.finding.blocks_write) {
                diagnostic.level = Level::Error;
            }
        }
        HookStage::AfterWrite => {
            for root in touched.projects() {
                match head_at(root) {
                    Ok(head) => report.compare_with_head(workspace, root, touched.select_on_disk(root), head),
                    Err(error) => report.git_errors.push(error),
                }
            }
        }
        HookStage::Stop => {
            for top in &folders_to_check(workspace, &event.folders) {
                match head_at(top) {
                    Ok(head) => {
                        report.compare_with_head(workspace, top, changed_files(workspace, top, head.as_ref()), head)
                    }
                    Err(error) => report.git_errors.push(error),
                }
            }
            if let Some(session) = &event.session_to_remember {
                report.block_only_once(session);
            }
        }
    }
    report
}

/// For each folder, the nearest project at or above it. In a repository that has none there, the folder itself, so
/// that the projects below it are checked. A folder is left out if the check of another one covers it.
fn folders_to_check(workspace: &Workspace, folders: &[PathBuf]) -> Vec<PathBuf> {
    let mut selector = Selector::new(workspace.files);
    let mut tops = BTreeSet::new();
    for folder in folders {
        let Roots { project, repository } = selector.roots(folder);
        if project.is_none() && repository.is_none() {
            log::debug!("skipping {}: it is in no project and no repository", folder.display());
            continue;
        }
        tops.insert(project.unwrap_or_else(|| folder.clone()));
    }
    let is_found_from = |top: &Path, outer: &Path| {
        !selector.is_project(outer) || Repository::around(top).is_some_and(|it| outer.starts_with(it.root))
    };
    let is_covered =
        |top: &Path| top.ancestors().skip(1).any(|outer| tops.contains(outer) && is_found_from(top, outer));
    tops.iter().filter(|top| !is_covered(top)).cloned().collect()
}

/// HEAD as a baseline. Outside git there is none, and every finding is new.
fn head_at(folder: &Path) -> Result<Option<Baseline<'static>>> {
    let Some(repository) = Repository::around(folder) else {
        log::debug!("{} is outside git, so every finding is new", folder.display());
        return Ok(None);
    };
    Ok(Some(BaseCommits::of_disk(&repository, "HEAD")?.into()))
}

fn log_dropped(error: &Error) {
    log::debug!("going on after an error: {error}");
}

/// The units in or below `top` that differ from HEAD. Files that git does not track, or ignores, count as changed.
fn changed_files(workspace: &Workspace, top: &Path, head: Option<&Baseline>) -> Selection {
    let changes = head.and_then(|head| head.changes(workspace.files, None).inspect_err(log_dropped).ok());
    let mut selector = Selector::new(workspace.files);
    if let Some(head) = head {
        selector = selector.against(head.fork(), changes.as_ref());
    }
    let is_project = selector.nearest_project(top).is_some();
    // The changed paths lead to the projects further down. Without them, only a folder that is no project is searched.
    if changes.is_some() || !is_project {
        // If the search fails, no project is known there, which is no reason to block the agent.
        let _ = selector.path(top, None).inspect_err(log_dropped);
    }
    let repository = selector.roots(top).repository;
    let mut selection = selector.finish();
    // A repository inside a project is often the worktree of another agent.
    selection.jobs.retain(|job| job.unit.project.is_some() && (!is_project || job.roots.repository == repository));
    selection.whole_projects.retain(|root| !is_project || Repository::around(root) == repository);
    if selection.jobs.is_empty() {
        log::debug!("no project file in {} is new or changed", top.display());
    }
    selection
}

impl HookReport {
    /// Whether the agent has to fix something. A file error never blocks a write, because the write may be its fix.
    pub fn blocks(&self) -> bool {
        let has_errors = self.with_level(Level::Error).next().is_some();
        has_errors || (self.stage != HookStage::BeforeWrite && !self.file_errors.is_empty())
    }

    pub fn with_level(&self, level: Level) -> impl Iterator<Item = &Diagnostic> {
        self.diagnostics.iter().filter(move |diagnostic| diagnostic.level == level)
    }

    /// Checks files on the disk. Errors in finding the files are only reported if HEAD does not have them too.
    fn compare_with_head(&mut self, workspace: &Workspace, top: &Path, mut files: Selection, head: Option<Baseline>) {
        if let Some(head) = head.as_ref().filter(|_| !files.file_errors.is_empty()) {
            let mut selector = Selector::new(head.fork());
            let _ = selector.path(top, None).inspect_err(log_dropped);
            let old: HashSet<_> = selector.finish().file_errors.iter().map(Error::to_string).collect();
            for error in files.file_errors.extract_if(.., |error| old.contains(&error.to_string())) {
                log::debug!("leaving out an error that HEAD has too: {error}");
            }
        }
        self.run_check(workspace, workspace.files, top, files, head);
    }

    /// Adds the findings that the baseline does not have.
    fn run_check(
        &mut self,
        workspace: &Workspace,
        snapshot: &dyn Snapshot,
        top: &Path,
        mut files: Selection,
        baseline: Option<Baseline>,
    ) {
        // A broken configuration must not turn the hook off, so the check goes on with the default one.
        let mut old_config_errors = Vec::new();
        let mut roots = BTreeSet::from_iter(files.projects().into_iter().map(PathBuf::from));
        // A write to the configuration alone selects no file.
        if self.stage != HookStage::Stop {
            files.configs.load(snapshot, Some(top));
            roots.insert(top.into());
        }
        for root in &roots {
            let Some(error) = files.configs.error_of(Some(root)).cloned() else { continue };
            match baseline.as_ref().and_then(|baseline| Config::load(baseline.fork(), Some(root), None).err()) {
                Some(old) if old.to_string() == error.to_string() => old_config_errors.push(error),
                _ => self.file_errors.push(error),
            }
        }
        let options = Options { baseline: baseline.as_ref(), is_only_new: true, ..Options::default() };
        let outcome = Engine::new(workspace, &files, options).run(snapshot, &files);
        self.diagnostics.extend(outcome.diagnostics);
        self.file_errors.extend(outcome.file_errors);
        // An old error is no reason to block the agent, but it may be the cause of the errors that do.
        if self.blocks() {
            self.file_errors.append(&mut old_config_errors);
        }
        if !old_config_errors.is_empty() {
            log::debug!("using the default settings, since the configuration is as broken as in the base");
        }
    }

    /// Empties the report if this session was already blocked for the same errors. Errors are identified by path,
    /// rule, subject and field, not by line.
    fn block_only_once(&mut self, session: &str) {
        let mut errors = BTreeSet::new();
        for Diagnostic { finding, location, .. } in self.with_level(Level::Error) {
            errors.insert((&location.source.path, finding.rule.name(), &finding.subject, &finding.field));
        }
        let file_errors: Vec<_> = self.file_errors.iter().map(Error::to_string).collect();
        if self.blocks() && !cache::is_first_time((session, errors, file_errors)) {
            log::debug!(
                "allowing the stop: these errors have blocked it before, or the cache folder cannot be written"
            );
            self.diagnostics.clear();
            self.file_errors.clear();
        }
    }
}
