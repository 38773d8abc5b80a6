//! What a hook has to say, gathered project by project.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::Path;

use super::written::whole_project;
use crate::model::error::Error;
use crate::model::snapshot::Snapshot;
use crate::model::{Level, Rule};
use crate::store::cache;
use crate::store::disk::Disk;
use crate::store::git::Repository;
use crate::store::overlay::Overlay;
use crate::workspace::Workspace;
use crate::workspace::check::{Baseline, Diagnostic, Engine, Options};
use crate::workspace::config::{self, Config};
use crate::workspace::select::Selection;

#[derive(Clone, Copy, PartialEq)]
pub enum Moment {
    BeforeWrite,
    AfterWrite,
    /// The agent is ending its turn, and may have written anything through a shell.
    Stop,
}

pub struct Verdict {
    pub moment: Moment,
    /// Those that the baseline does not have.
    pub diagnostics: Vec<Diagnostic>,
    /// What kept some files from being checked, or from being checked by their own configuration.
    pub file_errors: Vec<Error>,
}

impl Verdict {
    /// Trouble never stops a write, which may be the very repair.
    pub fn objects(&self) -> bool {
        self.at(Level::Error).next().is_some() || (self.moment != Moment::BeforeWrite && !self.file_errors.is_empty())
    }

    pub fn at(&self, level: Level) -> impl Iterator<Item = &Diagnostic> {
        self.diagnostics.iter().filter(move |diagnostic| diagnostic.level == level)
    }

    /// Compares files as they would be with the disk.
    pub(super) fn add_proposed(
        &mut self,
        workspace: &Workspace,
        proposed: &dyn Snapshot,
        root: &Path,
        files: Selection,
    ) {
        self.add(workspace, proposed, root, &files, Some(Baseline::before_write(Disk)));
        // Files that belong together can only be written one at a time.
        self.diagnostics.retain(|found| found.finding.rule != Rule::MissingFile);
    }

    /// Compares files on the disk with HEAD. Where git gives none, every finding counts.
    pub(super) fn add_present(&mut self, workspace: &Workspace, root: &Path, mut files: Selection) {
        let history = Repository::around(root).and_then(|repository| repository.history("HEAD").ok());
        if let Some(history) = history.as_ref().filter(|_| !files.file_errors.is_empty()) {
            let old: HashSet<_> = whole_project(&history.fork, root).file_errors.iter().map(Error::to_string).collect();
            files.file_errors.retain(|trouble| !old.contains(&trouble.to_string()));
        }
        self.add(workspace, &Disk, root, &files, history.map(Baseline::from));
    }

    fn add(
        &mut self,
        workspace: &Workspace,
        now: &dyn Snapshot,
        root: &Path,
        files: &Selection,
        base: Option<Baseline>,
    ) {
        // The defaults stand in for a broken configuration, so that it does not turn the gate off.
        let mut settings = Overlay { below: now, files: BTreeMap::new() };
        if let Err(trouble) = Config::load(workspace, now, Some(root), None) {
            self.file_errors.push(trouble);
            settings.files.insert(root.join(config::FILE), Vec::new());
        }
        let options = Options { baseline: base.as_ref(), is_only_new: true, ..Options::default() };
        match Engine::new(workspace, &settings, files, options).map(|engine| engine.run(now, files)) {
            Ok(outcome) => {
                self.diagnostics.extend(outcome.diagnostics);
                self.file_errors.extend(outcome.file_errors);
            }
            Err(trouble) => self.file_errors.push(trouble),
        }
    }

    /// Withdraws an objection that the session has heard. Errors are known by what stays when their lines move.
    pub(super) fn object_only_once(&mut self, session: &str) {
        let errors: BTreeSet<_> = (self.at(Level::Error))
            .map(|Diagnostic { finding, location, .. }| {
                (&location.source.path, finding.rule.name(), &finding.subject, &finding.field)
            })
            .collect();
        let file_errors: Vec<_> = self.file_errors.iter().map(Error::to_string).collect();
        if self.objects() && !cache::is_first_time((session, errors, file_errors)) {
            self.diagnostics.clear();
            self.file_errors.clear();
        }
    }
}
