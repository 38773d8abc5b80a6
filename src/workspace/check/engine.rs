//! Hands each unit of a selection to a checker, with the configuration of its project.

use std::collections::HashMap;
use std::path::PathBuf;

use super::examine::Checker;
use super::options::Options;
use super::outcome::Outcome;
use super::parallel::in_parallel;
use super::repair;
use crate::model::error::Result;
use crate::model::snapshot::Snapshot;
use crate::workspace::Workspace;
use crate::workspace::config::Config;
use crate::workspace::select::{Job, Selection};

pub struct Engine<'a> {
    pub(super) workspace: &'a Workspace,
    pub(super) options: Options<'a>,
    /// By project. Files outside any project share one.
    pub(super) configs: HashMap<Option<PathBuf>, Config>,
}

impl<'a> Engine<'a> {
    /// Loads the configuration of every project in the selection.
    pub fn new(
        workspace: &'a Workspace,
        snapshot: &dyn Snapshot,
        selection: &Selection,
        options: Options<'a>,
    ) -> Result<Self> {
        let mut configs = HashMap::new();
        let roots = selection
            .jobs
            .iter()
            .map(|job| job.roots.project.as_ref())
            .chain(selection.whole_projects.iter().map(Some));
        for root in roots {
            if let std::collections::hash_map::Entry::Vacant(vacant) = configs.entry(root.cloned()) {
                let config = Config::load(workspace, snapshot, root.map(PathBuf::as_path), options.config)?;
                vacant.insert(Config { edition: options.edition.unwrap_or(config.edition), ..config });
            }
        }
        Ok(Engine { workspace, options, configs })
    }

    pub fn config(&self, job: &Job) -> Option<&Config> {
        self.configs.get(&job.roots.project)
    }

    /// Hands the bytes of each unit's files to `work`.
    pub fn each_unit<R: Send>(
        &self,
        snapshot: &dyn Snapshot,
        selection: &Selection,
        options: Options,
        work: impl Fn(&Checker, Vec<Vec<u8>>) -> R + Sync,
    ) -> Vec<Result<R>> {
        let jobs: Vec<(&Job, &Config)> =
            selection.jobs.iter().filter_map(|job| Some((job, self.config(job)?))).collect();
        in_parallel(jobs, |(job, config)| {
            let checker = Checker { workspace: self.workspace, job, config, options };
            Ok(work(&checker, checker.load(snapshot)?))
        })
    }

    /// Findings that depend on a condition are all still there.
    pub(super) fn check(&self, snapshot: &dyn Snapshot, selection: &Selection, options: Options) -> Outcome {
        let parts = self.each_unit(snapshot, selection, options, |checker, contents| match options.fix {
            Some(riskiest) => repair::repair(checker, contents, riskiest),
            None => Outcome { unchanged: checker.unchanged(&contents), ..checker.conclude(checker.examine(contents)) },
        });
        let mut outcome = Outcome { file_errors: selection.file_errors.clone(), ..Outcome::default() };
        for part in parts {
            match part {
                Ok(part) => outcome.absorb(part),
                Err(trouble) => outcome.file_errors.push(trouble),
            }
        }
        outcome
    }
}
