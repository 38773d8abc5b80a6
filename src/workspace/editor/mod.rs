//! The operations of the language server. They work on the texts in an editor, and write nothing.
//!
//! Every operation reads the other files again, because agents change them on the disk. Only what git said is kept.

mod actions;
mod completion;
mod navigation;
mod rename;

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

pub use actions::{Action, ActionKind};
pub use navigation::{Target, View};

use super::Workspace;
use super::check::{Baseline, Engine, Options, Outcome};
use super::config::{self, Config};
use super::schedule::Scheduler;
use super::select::{Selection, Selector};
use crate::model::error::Error;
use crate::model::graph::schedule::ScheduledTask;
use crate::model::snapshot::Snapshot;
use crate::store::git::{self, BaseCommits, Repository};
use crate::store::stamps::Stamps;
use crate::text::paths;

/// The file that an operation is about, and the files around it, with the editor's texts in place of those on the disk.
#[derive(Clone, Copy)]
pub struct Buffer<'a> {
    pub path: &'a Path,
    pub files: &'a dyn Snapshot,
}

pub struct Session<'a> {
    workspace: &'a Workspace,
    repositories: HashMap<Repository, KnownRepository>,
}

struct KnownRepository {
    /// None if git cannot read the repository. Its files are then checked without a base.
    head: Option<BaseCommits>,
    /// It has the other worktrees, and is only made when an operation needs their claims.
    scheduler: Option<Arc<Scheduler>>,
    /// Change when `HEAD` moves, or a worktree comes, goes, commits, or writes to a plan whose tasks were asked for.
    stamps: Stamps,
}

/// The findings of a file, and of those that are checked together with it.
#[derive(Default)]
pub struct Checked {
    /// Whether the file is one that `agentera check` finds, or the configuration of a project.
    pub is_ours: bool,
    pub outcome: Outcome,
    /// The files and folders whose change can change those findings.
    pub inputs: Stamps,
    /// Why the project's configuration could not be loaded. The files were then checked with the default one.
    pub config_error: Option<Error>,
}

impl<'a> Session<'a> {
    pub fn new(workspace: &'a Workspace) -> Session<'a> {
        git::remember_anew();
        Session { workspace, repositories: HashMap::new() }
    }

    pub fn forget_git(&mut self) {
        self.repositories.clear();
        git::remember_anew();
    }

    pub fn has_git_changed(&self) -> bool {
        self.repositories.values().any(|known| known.stamps.have_changed())
    }

    pub fn check(&mut self, buffer: Buffer) -> Checked {
        // A configuration in any folder above can make a file ours, even one that is yet to be written.
        let mut inputs = Stamps::of(buffer.path.ancestors().skip(1).map(|folder| folder.join(config::FILE)));
        if let Some(project) = config::project_of(buffer.path) {
            let config_error = Config::load(buffer.files, Some(project), None).err();
            return Checked { is_ours: true, inputs, config_error, ..Checked::default() };
        }
        let Some(selection) = buffer.select() else { return Checked { inputs, ..Checked::default() } };
        let selection = selection.with_related_files();
        inputs.add([paths::parent(buffer.path).into()]);
        inputs.add(selection.members().map(|member| member.path.clone()));
        inputs.add(selection.configs.all().filter_map(|config| config.schema_folder.clone()));

        let outcome = self.run(buffer, &selection, Options { keeps_text: true, ..Options::default() });
        let config_error = selection.configs.error_of(selection.jobs[0].roots.project.as_deref()).cloned();
        Checked { is_ours: true, outcome, inputs, config_error }
    }

    /// Checks a selection against `HEAD`, if it is in a repository.
    fn run(&mut self, buffer: Buffer, selection: &Selection, options: Options) -> Outcome {
        let baseline = self.known(selection).and_then(|known| known.head.clone()).map(Baseline::from);
        Engine::new(self.workspace, selection, Options { baseline: baseline.as_ref(), ..options })
            .run(buffer.files, selection)
    }

    /// The tasks of the file, with what each waits on and which worktree has it. Each comes with the ids that it waits on.
    pub fn tasks(&mut self, buffer: Buffer) -> Vec<(ScheduledTask, Vec<String>)> {
        let Some(selection) = buffer.select() else { return Vec::new() };
        let scheduler = self.scheduler_of(&selection);
        self.watch_other_worktrees(&selection, buffer.path);
        // The findings are dropped at once, so that none of their conditions is looked up.
        let options = Options { scheduler: Some(&scheduler), filter: Some(&|_| false), ..Options::default() };
        let plans = Engine::new(self.workspace, &selection, options).run(buffer.files, &selection).plans.shown;
        let members = &selection.jobs[0].unit.members;
        let mut tasks = Vec::new();
        for schedule in plans.into_iter().map(|plan| plan.schedule).filter(|schedule| schedule.has_status) {
            let awaited = Vec::from_iter(schedule.tasks.iter().map(|task| schedule.awaited_labels(task)));
            tasks.extend(
                schedule
                    .tasks
                    .into_iter()
                    .zip(awaited)
                    .filter(|(task, _)| members[task.place.file].path == buffer.path),
            );
        }
        tasks
    }

    /// The index of the file's unit. None if the file is not ours.
    pub fn view(&self, buffer: Buffer) -> Option<View> {
        let selection = buffer.select()?;
        let engine = Engine::new(self.workspace, &selection, Options { needs_index: true, ..Options::default() });
        let mut units = engine
            .each_unit(buffer.files, &selection, |checker, contents| View::new(checker.analyze(contents), buffer.path));
        let view = units.pop()?.ok()??;
        // A text that cannot be read, such as one over the size limit, would not fit the editor's offsets.
        if view.text().as_bytes() != buffer.files.bytes(buffer.path).ok()? {
            return None;
        }
        Some(view)
    }

    fn known(&mut self, selection: &Selection) -> Option<&mut KnownRepository> {
        let repository = selection.jobs[0].roots.repository.as_ref()?;
        if !self.repositories.contains_key(repository) {
            let stamps = Stamps::of(repository.paths_that_follow_head());
            let head = BaseCommits::of_disk(repository, "HEAD")
                .inspect_err(|error| log::debug!("checking without a base: {error}"))
                .ok();
            self.repositories.insert(repository.clone(), KnownRepository { head, scheduler: None, stamps });
        }
        self.repositories.get_mut(repository)
    }

    /// An agent that starts a task in another worktree changes only its own copy of the file.
    fn watch_other_worktrees(&mut self, selection: &Selection, path: &Path) {
        let Some(repository) = &selection.jobs[0].roots.repository else { return };
        let (Some(known), Ok(from_root)) = (self.known(selection), path.strip_prefix(&repository.root)) else { return };
        let others = git::list_other_worktrees(Some(repository));
        known.stamps.add(others.iter().map(|worktree| worktree.root.join(from_root)));
    }

    fn scheduler_of(&mut self, selection: &Selection) -> Arc<Scheduler> {
        let new = || Arc::new(Scheduler::new(selection));
        match self.known(selection) {
            Some(known) => known.scheduler.get_or_insert_with(new).clone(),
            None => new(),
        }
    }
}

impl Buffer<'_> {
    /// The one unit that has the file, with only that file selected.
    fn select(self) -> Option<Selection> {
        let mut selector = Selector::new(self.files).near([self.path].into_iter().collect());
        selector.member_or_loose_file(self.path);
        let selection = selector.finish();
        if selection.jobs.is_empty() {
            log::debug!("skipping {}: it is no file that agentera checks", self.path.display());
            return None;
        }
        Some(selection)
    }
}
