//! Takes selected files through reading, schemas, rules and the configuration, to a report.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::examine::Checker;
use super::outcome::Outcome;
use super::{conditions, preexisting, repair, unused_ignores};
use crate::edit::Safety;
use crate::model::error::Result;
use crate::model::schema::Edition;
use crate::model::snapshot::Snapshot;
use crate::store::git::History;
use crate::workspace::Workspace;
use crate::workspace::config::Config;
use crate::workspace::select::{Job, Selection};

/// Below this many files, starting threads costs more than it saves.
const WORTH_THREADS: usize = 12;

#[derive(Clone, Copy, Default)]
pub struct Options<'a> {
    pub edition: Option<Edition>,
    pub config: Option<&'a Path>,
    pub history: Option<&'a History>,
    /// The riskiest kind of fix to make.
    pub fix: Option<Safety>,
    /// Whether the report will show source lines.
    pub keeps_text: bool,
    /// Whether an item's old faults stay old when its faulty number is corrected, which changes their subject.
    pub follows_renumbering: bool,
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
        let mut outcome = self.check(snapshot, selection, self.options);
        unused_ignores::report(self, selection, &mut outcome);
        outcome.settle();
        outcome
    }

    /// Hides the findings that the same selection has in an earlier state of the files.
    pub fn hide_preexisting(&self, outcome: &mut Outcome, earlier: &dyn Snapshot, selection: &Selection) -> Outcome {
        let mut before = self.check(earlier, selection, Options::default());
        unused_ignores::report(self, selection, &mut before);
        before.settle();
        preexisting::hide(outcome, &before, self.options.follows_renumbering);
        before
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

    fn check(&self, snapshot: &dyn Snapshot, selection: &Selection, options: Options) -> Outcome {
        let parts = self.each_unit(snapshot, selection, options, |checker, contents| match options.fix {
            Some(riskiest) => repair::repair(checker, contents, riskiest),
            None => checker.conclude(checker.examine(contents)),
        });
        let mut outcome = Outcome { troubles: selection.troubles.clone(), ..Outcome::default() };
        for part in parts {
            match part {
                Ok(part) => outcome.absorb(part),
                Err(trouble) => outcome.troubles.push(trouble),
            }
        }
        conditions::drop_unmet(&mut outcome.diagnostics, snapshot);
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
