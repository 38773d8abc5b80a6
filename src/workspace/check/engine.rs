//! Checks every unit of a selection, each with the configuration of its project.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::baseline::{self, Baseline};
use super::checker::Checker;
use super::conditions::{self, Conditions};
use super::outcome::{Diagnostic, Outcome};
use super::{fix, unused_ignores};
use crate::edit::Applicability;
use crate::formats::Context;
use crate::model::Finding;
use crate::model::error::Result;
use crate::model::schema::Edition;
use crate::model::snapshot::Snapshot;
use crate::workspace::Workspace;
use crate::workspace::config::Config;
use crate::workspace::select::{Job, Selection};

/// For fewer items than this, starting threads costs more than it saves.
const FEWEST_ITEMS_FOR_THREADS: usize = 12;

#[derive(Clone, Copy, Default)]
pub struct Options<'a> {
    pub edition: Option<Edition>,
    /// A file to use in place of each project's configuration.
    pub config: Option<&'a Path>,
    pub baseline: Option<&'a Baseline<'a>>,
    /// Whether to hide the findings that the baseline has too.
    pub is_only_new: bool,
    /// Keeps only the findings for which it returns true.
    pub filter: Option<&'a (dyn Fn(&Diagnostic) -> bool + Sync)>,
    /// The riskiest kind of fix to make.
    pub fix: Option<Applicability>,
    /// Whether the report will show source lines.
    pub keeps_text: bool,
}

pub struct Engine<'a> {
    pub(super) workspace: &'a Workspace,
    pub(super) options: Options<'a>,
    /// The configuration of each project. Files outside any project share the one under `None`.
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
        let of_jobs = selection.jobs.iter().map(|job| job.roots.project.as_ref());
        for root in of_jobs.chain(selection.whole_projects.iter().map(Some)) {
            if let std::collections::hash_map::Entry::Vacant(vacant) = configs.entry(root.cloned()) {
                let config = Config::load(workspace, snapshot, root.map(PathBuf::as_path), options.config)?;
                vacant.insert(Config { edition: options.edition.unwrap_or(config.edition), ..config });
            }
        }
        Ok(Engine { workspace, options, configs })
    }

    pub fn run(&self, snapshot: &dyn Snapshot, selection: &Selection) -> Outcome {
        let check_unit = |checker: &Checker, contents| match self.options.fix {
            Some(riskiest) => (fix::fix_unit(checker, contents, riskiest), ()),
            None => checker.check(contents, |_, _| ()),
        };
        self.run_with(snapshot, selection, check_unit).0
    }

    /// Like [`Engine::run`], but it also shows each unit's files and findings to `ask`, and returns its answers.
    pub fn run_and_ask<R: Send>(
        &self,
        snapshot: &dyn Snapshot,
        selection: &Selection,
        ask: impl Fn(&Checker, &Context, &[Finding]) -> R + Sync,
    ) -> (Outcome, Vec<R>) {
        self.run_with(snapshot, selection, |checker, contents| {
            checker.check(contents, |context, findings| ask(checker, context, findings))
        })
    }

    fn run_with<R: Send>(
        &self,
        snapshot: &dyn Snapshot,
        selection: &Selection,
        check_unit: impl Fn(&Checker, Vec<Vec<u8>>) -> (Outcome, R) + Sync,
    ) -> (Outcome, Vec<R>) {
        let ancestry = conditions::start_git(selection);
        let (mut outcome, answers) = collect(selection, self.each_unit(snapshot, selection, self.options, check_unit));
        if let Some(filter) = self.options.filter {
            outcome.diagnostics.retain(filter);
        }
        let conditions = Conditions::new(&outcome.diagnostics, ancestry);
        outcome.diagnostics.retain(conditions.hold_in(snapshot));
        if self.options.filter.is_none() {
            unused_ignores::report(self, selection, &mut outcome);
        }
        outcome.filter_and_sort();
        if let Some(baseline) = self.options.baseline.filter(|_| self.options.is_only_new) {
            baseline::hide_old_findings(self, baseline, snapshot, selection, &conditions, &mut outcome);
        }
        (outcome, answers)
    }

    /// Checks an earlier version of the files, to learn which findings it had.
    pub(super) fn run_on_base<'c>(
        &self,
        base: &dyn Snapshot,
        selection: &Selection,
        config_of: impl Fn(&Job) -> Option<&'c Config>,
        conditions: &Conditions,
    ) -> Outcome {
        let jobs = selection.jobs.iter().filter_map(|job| Some((job, config_of(job)?))).collect();
        let units = in_parallel(jobs, |(job, config)| {
            let (workspace, options) = (self.workspace, Options::default());
            let checker = Checker { workspace, snapshot: base, selection, job, config, options };
            Ok(checker.check(checker.load()?, |_, _| ()))
        });
        let (mut outcome, _) = collect(selection, units);
        outcome.diagnostics.retain(conditions.hold_in(base));
        unused_ignores::report(self, selection, &mut outcome);
        outcome.filter_and_sort();
        outcome
    }

    pub fn config(&self, job: &Job) -> Option<&Config> {
        self.configs.get(&job.roots.project)
    }

    /// Reads the files of each unit, and passes their bytes to `work`.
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
            let checker = Checker { workspace: self.workspace, snapshot, selection, job, config, options };
            Ok(work(&checker, checker.load()?))
        })
    }
}

fn collect<R>(selection: &Selection, units: Vec<Result<(Outcome, R)>>) -> (Outcome, Vec<R>) {
    let mut outcome = Outcome { file_errors: selection.file_errors.clone(), ..Outcome::default() };
    let mut answers = Vec::new();
    for unit in units {
        match unit {
            Ok((part, answer)) => {
                outcome.append(part);
                answers.push(answer);
            }
            Err(error) => outcome.file_errors.push(error),
        }
    }
    (outcome, answers)
}

/// Maps the items in order, on all cores if there are enough of them.
pub(super) fn in_parallel<T: Send, R: Send>(items: Vec<T>, work: impl Fn(T) -> R + Sync + Send) -> Vec<R> {
    if items.len() < FEWEST_ITEMS_FOR_THREADS {
        items.into_iter().map(work).collect()
    } else {
        items.into_par_iter().map(work).collect()
    }
}
