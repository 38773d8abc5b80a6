//! Takes selected files through reading, schemas, rules and the configuration, to a report.

mod conditions;
mod examine;
mod outcome;
mod preexisting;
mod repair;
mod unused_ignores;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

pub use examine::read_file;
pub use outcome::{Diagnostic, Location, Outcome, Source};
use rayon::prelude::*;

use crate::edit::Safety;
use crate::model::error::Result;
use crate::model::schema::Edition;
use crate::model::snapshot::Snapshot;
use crate::store::git::History;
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
    /// Whether to find what may run next. Then only the faults that leave that in doubt are reported.
    pub plans_work: bool,
    pub max_parallel: Option<usize>,
    /// Whether an item's old faults stay old when its faulty number is corrected, which changes their subject.
    pub follows_renumbering: bool,
}

pub struct Engine<'a> {
    options: Options<'a>,
    /// By project. Files outside any project share one.
    configs: HashMap<Option<PathBuf>, Config>,
}

impl<'a> Engine<'a> {
    /// Loads the configuration of every project in the selection.
    pub fn new(snapshot: &dyn Snapshot, selection: &Selection, options: Options<'a>) -> Result<Self> {
        let mut configs = HashMap::new();
        let roots = selection
            .jobs
            .iter()
            .map(|job| job.surroundings.project.as_ref())
            .chain(selection.whole_projects.iter().map(Some));
        for root in roots {
            if let std::collections::hash_map::Entry::Vacant(vacant) = configs.entry(root.cloned()) {
                let config = Config::load(snapshot, root.map(PathBuf::as_path), options.config)?;
                vacant.insert(Config { edition: options.edition.unwrap_or(config.edition), ..config });
            }
        }
        Ok(Engine { options, configs })
    }

    pub fn config(&self, job: &Job) -> Option<&Config> {
        self.configs.get(&job.surroundings.project)
    }

    pub fn run(&self, snapshot: &dyn Snapshot, selection: &Selection) -> Result<Outcome> {
        let mut outcome = self.check(snapshot, selection, self.options)?;
        if !self.options.plans_work {
            unused_ignores::report(self, selection, &mut outcome);
        }
        outcome.settle();
        Ok(outcome)
    }

    /// Hides the findings that the same selection has in an earlier state of the files.
    pub fn hide_preexisting(
        &self,
        outcome: &mut Outcome,
        earlier: &dyn Snapshot,
        selection: &Selection,
    ) -> Result<Outcome> {
        let mut before = self.check(earlier, selection, Options::default())?;
        unused_ignores::report(self, selection, &mut before);
        before.settle();
        preexisting::hide(outcome, &before, self.options.follows_renumbering);
        Ok(before)
    }

    fn check(&self, snapshot: &dyn Snapshot, selection: &Selection, options: Options) -> Result<Outcome> {
        let jobs: Vec<(&Job, &Config)> =
            selection.jobs.iter().filter_map(|job| Some((job, self.config(job)?))).collect();
        let parts: Vec<Result<Outcome>> = in_parallel(jobs, |(job, config)| {
            let checker = examine::Checker { job, config, options };
            let contents = checker.load(snapshot)?;
            Ok(match options.fix {
                Some(riskiest) => repair::repair(&checker, contents, riskiest),
                None => checker.conclude(checker.examine(contents)),
            })
        });
        let mut outcome = Outcome::default();
        for part in parts {
            outcome.absorb(part?);
        }
        conditions::drop_unmet(&mut outcome.diagnostics, snapshot);
        Ok(outcome)
    }
}

/// Checks a selection in one go.
pub fn check(snapshot: &dyn Snapshot, selection: &Selection, options: Options) -> Result<Outcome> {
    Engine::new(snapshot, selection, options)?.run(snapshot, selection)
}

/// Maps in order, on all cores if there is enough to do.
fn in_parallel<T: Send, R: Send>(items: Vec<T>, work: impl Fn(T) -> R + Sync + Send) -> Vec<R> {
    if items.len() < WORTH_THREADS {
        items.into_iter().map(work).collect()
    } else {
        items.into_par_iter().map(work).collect()
    }
}
