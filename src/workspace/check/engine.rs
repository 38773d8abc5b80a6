//! Takes selected files through reading, schemas, rules and the configuration, to a report.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::baseline::Baseline;
use super::conditions::Facts;
use super::examine::Checker;
use super::outcome::Outcome;
use super::{conditions, preexisting, repair, unused_ignores};
use crate::edit::Safety;
use crate::model::error::Result;
use crate::model::schema::Edition;
use crate::model::snapshot::Snapshot;
use crate::workspace::Workspace;
use crate::workspace::config::Config;
use crate::workspace::select::{Job, Selection};

/// Below this many files, starting threads costs more than it saves.
const WORTH_THREADS: usize = 12;

#[derive(Clone, Copy, Default)]
pub struct Options<'a> {
    pub edition: Option<Edition>,
    pub config: Option<&'a Path>,
    /// What the rules against a base compare with.
    pub baseline: Option<&'a Baseline<'a>>,
    /// Whether to hide the findings that the baseline has too.
    pub is_only_new: bool,
    /// The riskiest kind of fix to make.
    pub fix: Option<Safety>,
    /// Whether the report will show source lines.
    pub keeps_text: bool,
}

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
            .map(|job| job.surroundings.project.as_ref())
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
        self.configs.get(&job.surroundings.project)
    }

    pub fn run(&self, snapshot: &dyn Snapshot, selection: &Selection) -> Outcome {
        let ancestry = conditions::prepare(selection);
        let mut outcome = self.check(snapshot, selection, self.options);
        let facts = Facts::about(&outcome.diagnostics, ancestry);
        outcome.diagnostics.retain(facts.judge(snapshot));
        unused_ignores::report(self, selection, &mut outcome);
        outcome.settle();
        if let Some(baseline) = self.options.baseline.filter(|_| self.options.is_only_new) {
            preexisting::hide(self, &mut outcome, selection, baseline, &facts);
        }
        outcome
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
        let mut outcome = Outcome { troubles: selection.troubles.clone(), ..Outcome::default() };
        for part in parts {
            match part {
                Ok(part) => outcome.absorb(part),
                Err(trouble) => outcome.troubles.push(trouble),
            }
        }
        outcome
    }
}

/// Maps in order, on all cores if there is enough to do.
pub fn in_parallel<T: Send, R: Send>(items: Vec<T>, work: impl Fn(T) -> R + Sync + Send) -> Vec<R> {
    if items.len() < WORTH_THREADS {
        items.into_iter().map(work).collect()
    } else {
        items.into_par_iter().map(work).collect()
    }
}
