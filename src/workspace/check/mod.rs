//! Checks files, and computes the fixes for what it finds.
//!
//! [`check`] selects the files. The [`Engine`] gives each unit of them to a [`Checker`], which runs the rules. With a
//! [`Baseline`], the findings that an earlier version has too can be hidden. The result is an [`Outcome`].

mod baseline;
mod checker;
mod conditions;
mod fix;
mod moves;
mod outcome;
mod unused_ignores;

use std::path::{Path, PathBuf};

use conditions::Conditions;
use rayon::prelude::*;

use super::Workspace;
use super::config::{Config, Configs, task_lists};
use super::schedule::Scheduler;
use super::select::{Job, Selection, Selector};
use super::targets::Targets;
use super::write::{Mode, Planned};
use crate::edit::Applicability;
use crate::formats::{Kind, Role};
use crate::model::error::{Error, Result, bail};
use crate::model::schema::Edition;
use crate::model::snapshot::Snapshot;
use crate::store::git::{BaseCommits, Repository};
use crate::syntax::Syntax;

pub use baseline::Baseline;
pub use checker::{AnalyzedUnit, Checker};
pub use moves::Moves;
pub use outcome::{Diagnostic, Location, Outcome, Source};

/// For fewer items than this, starting threads costs more than it saves.
const MIN_ITEMS_FOR_THREADS: usize = 12;

pub struct CheckRequest<'a> {
    /// If empty, the nearest project is checked.
    pub paths: &'a [PathBuf],
    /// The file that standard input stands for.
    pub stdin_filename: Option<&'a Path>,
    pub kind: Option<&'static Kind>,
    pub edition: Option<Edition>,
    pub config: Option<&'a Path>,
    /// The riskiest kind of fix to make, and whether it is going to be written.
    pub fix: Option<(Applicability, Mode)>,
    /// Whether to read git's index in place of the disk, with HEAD as the base.
    pub is_staged: bool,
    pub base: Option<&'a str>,
    pub is_only_new: bool,
    pub is_only_changed: bool,
    pub allows_empty: bool,
    /// Whether the report will show source lines.
    pub keeps_text: bool,
}

pub fn check(workspace: &Workspace, request: &CheckRequest) -> Result<Planned<Outcome>> {
    let mut targets = Targets::new(workspace, request.paths, request.kind)
        .with_config(request.config)
        .with_stdin_as(request.stdin_filename);
    let base = request.base.or(request.is_staged.then_some("HEAD"));
    if (request.is_only_new || request.is_only_changed) && base.is_none() {
        let flag = if request.is_only_new { "--only-new" } else { "--changed" };
        bail!("{flag} needs something to compare with: add --base REV or --staged");
    }
    if matches!(request.fix, Some((_, Mode::Write))) {
        if request.is_staged {
            bail!("--staged reads git's index, which --fix cannot write; run `agentera check --fix`, then `git add`");
        }
        if let Some(stream) = targets.streams().next() {
            return Err(Error::about(stream, "is not a file that --fix can write; name a file, or use --diff"));
        }
    }

    if base.is_some() {
        targets.paths.iter_mut().for_each(|path| *path = workspace.absolute_in_git(&path));
    }
    let start = targets.paths.first().unwrap_or(&workspace.folder);
    let flag = if request.is_staged { "--staged" } else { "--base" };
    let repository = base.map(|_| Repository::required_by(flag, start)).transpose()?;
    let (index, baseline) = match repository.zip(base) {
        Some((repository, base)) if request.is_staged => {
            let (index, commits) = BaseCommits::with_index(&repository, base)?;
            (Some(index), Some(Baseline::from(commits)))
        }
        Some((repository, base)) => (None, Some(Baseline::from(BaseCommits::of_disk(&repository, base)?))),
        None => (None, None),
    };
    let snapshot = targets.with_streams(index.as_ref().map_or(workspace.files, |index| index))?;

    let config = request.config.map(|path| workspace.absolute(path));
    let changed_since = baseline.as_ref().filter(|_| request.is_only_changed);
    let changes = changed_since.map(|baseline| baseline.changes(&snapshot, config.as_deref())).transpose()?;
    let selector = match &baseline {
        Some(baseline) => Selector::new(&snapshot).against(baseline.fork(), changes.as_ref()),
        None => Selector::new(&snapshot),
    };
    // A gate runs at the top of the repository, and must not pass just because the projects are further down.
    let is_gate = request.is_staged || request.is_only_changed;
    let is_unstaged = |path: &Path| request.is_staged && workspace.files.is_folder(path);
    let selection = targets.select_with(selector, is_gate, is_unstaged)?;

    let options = Options {
        edition: request.edition,
        baseline: baseline.as_ref(),
        is_only_new: request.is_only_new,
        fix: request.fix.map(|(riskiest, _)| riskiest),
        keeps_text: request.keeps_text,
        ..Options::default()
    };
    selection.require_configs()?;
    let mut outcome = Engine::new(workspace, &selection, options).run(&snapshot, &selection);
    outcome.file_errors.extend(baseline.as_ref().and_then(Baseline::git_error));
    if !request.is_only_changed {
        outcome.unmatched_lists = task_lists::unmatched(&selection, &snapshot);
    }
    let allows_empty = request.allows_empty || is_gate || selection.may_be_empty;
    if outcome.has_checked_nothing() && outcome.file_errors.is_empty() && !allows_empty {
        let mut reason = targets.nothing_found();
        for setting in &outcome.unmatched_lists {
            reason += &format!(". {}", setting.describe(workspace));
        }
        bail!("nothing to check: {reason}. Name a path, run `agentera init`, or pass --allow-empty");
    }
    Ok(Planned { changes: std::mem::take(&mut outcome.changes), result: outcome })
}

/// Checks a selection for another operation. Fails if any of its files cannot be checked.
pub fn examine(
    workspace: &Workspace,
    snapshot: &dyn Snapshot,
    selection: &Selection,
    options: Options,
) -> Result<Outcome> {
    selection.require_configs()?;
    Engine::new(workspace, selection, options).run(snapshot, selection).into_result()
}

/// The relevant findings that `snapshot` has and the baseline does not. `snapshot` is usually an overlay with a write
/// that has not been made yet. The baseline is only read if there is a relevant finding.
pub fn new_findings(
    workspace: &Workspace,
    snapshot: &dyn Snapshot,
    selection: &Selection,
    baseline: &Baseline,
    is_relevant: impl Fn(&Diagnostic) -> bool + Sync,
) -> Result<Outcome> {
    let options =
        Options { baseline: Some(baseline), is_only_new: true, filter: Some(&is_relevant), ..Options::default() };
    examine(workspace, snapshot, selection, Options { keeps_text: true, ..options })
}

#[derive(Clone, Copy, Default)]
pub struct Options<'a> {
    pub edition: Option<Edition>,
    pub baseline: Option<&'a Baseline<'a>>,
    /// Whether to hide the findings that the baseline has too.
    pub is_only_new: bool,
    /// Keeps only the findings for which it returns true.
    pub filter: Option<&'a (dyn Fn(&Diagnostic) -> bool + Sync)>,
    /// The riskiest kind of fix to make.
    pub fix: Option<Applicability>,
    /// Whether the report will show source lines.
    pub keeps_text: bool,
    /// With this, the outcome also has the plans.
    pub scheduler: Option<&'a Scheduler>,
    /// Whether each unit's analysis must have its index.
    pub needs_index: bool,
}

/// Checks every unit of a selection, each with the configuration of its project.
pub struct Engine<'a> {
    workspace: &'a Workspace,
    options: Options<'a>,
    configs: &'a Configs,
}

impl<'a> Engine<'a> {
    /// A project whose configuration is broken gets the default one. See [`Selection::require_configs`].
    pub fn new(workspace: &'a Workspace, selection: &'a Selection, options: Options<'a>) -> Self {
        Engine { workspace, options, configs: &selection.configs }
    }

    pub fn run(&self, snapshot: &dyn Snapshot, selection: &Selection) -> Outcome {
        log_files(selection);
        let ancestry = conditions::start_git(selection);
        let units = self.each_unit(snapshot, selection, |checker, contents| match self.options.fix {
            Some(riskiest) => fix::fix_unit(checker, contents, riskiest),
            None => checker.check(contents),
        });
        let mut outcome = collect(selection, units);
        if let Some(filter) = self.options.filter {
            outcome.diagnostics.retain(filter);
        }
        let conditions = Conditions::new(self.workspace.files, &outcome.diagnostics, ancestry);
        outcome.diagnostics.retain(conditions.hold_in(snapshot));
        if self.options.filter.is_none() {
            unused_ignores::report(self, selection, &mut outcome);
        }
        outcome.filter_and_sort();
        if let Some(baseline) = self.options.baseline.filter(|_| self.options.is_only_new) {
            baseline::hide_old_findings(self, baseline, snapshot, selection, &conditions, &mut outcome);
        }
        outcome
    }

    /// Checks an earlier version of the files, to learn which findings it had.
    fn run_on_base<'c>(
        &self,
        base: &dyn Snapshot,
        selection: &Selection,
        config_of: impl Fn(&Job) -> Option<&'c Config>,
        conditions: &Conditions,
    ) -> Outcome {
        let jobs = selection.jobs.iter().filter_map(|job| Some((job, config_of(job)?))).collect();
        let units = in_parallel(jobs, |(job, config)| {
            let (workspace, options) =
                (self.workspace, Options { edition: self.options.edition, ..Options::default() });
            let checker = Checker { workspace, snapshot: base, selection, job, config, options };
            Ok(checker.check(checker.load()?))
        });
        let mut outcome = collect(selection, units);
        outcome.diagnostics.retain(conditions.hold_in(base));
        unused_ignores::report(self, selection, &mut outcome);
        outcome.filter_and_sort();
        outcome
    }

    pub fn config(&self, job: &Job) -> Option<&'a Config> {
        self.configs.get(&job.roots.project)
    }

    /// Reads the files of each unit, and passes their bytes to `work`.
    pub fn each_unit<R: Send>(
        &self,
        snapshot: &dyn Snapshot,
        selection: &Selection,
        work: impl Fn(&Checker, Vec<Vec<u8>>) -> R + Sync,
    ) -> Vec<Result<R>> {
        let jobs: Vec<(&Job, &Config)> =
            selection.jobs.iter().filter_map(|job| Some((job, self.config(job)?))).collect();
        in_parallel(jobs, |(job, config)| {
            let checker =
                Checker { workspace: self.workspace, snapshot, selection, job, config, options: self.options };
            Ok(work(&checker, checker.load()?))
        })
    }
}

fn log_files(selection: &Selection) {
    if !log::log_enabled!(log::Level::Debug) {
        return;
    }
    for member in selection.members().filter(|member| member.kind.syntax != Syntax::Unread) {
        let path = member.path.display();
        match member.role {
            Role::Frozen => log::debug!("skipping {path}: the entity layout has replaced it"),
            Role::Checked if member.is_selected => log::debug!("checking {path} as {}", member.kind.name),
            _ => log::debug!("reading {path}, only to check other files"),
        }
    }
}

fn collect(selection: &Selection, units: Vec<Result<Outcome>>) -> Outcome {
    let mut outcome = Outcome { file_errors: selection.file_errors.clone(), ..Outcome::default() };
    outcome.diagnostics.reserve(units.iter().flatten().map(|part| part.diagnostics.len()).sum());
    for unit in units {
        match unit {
            Ok(part) => outcome.append(part),
            Err(error) => outcome.file_errors.push(error),
        }
    }
    outcome
}

/// Maps the items in order, on all cores if there are enough of them.
fn in_parallel<T: Send, R: Send>(items: Vec<T>, work: impl Fn(T) -> R + Sync + Send) -> Vec<R> {
    if items.len() < MIN_ITEMS_FOR_THREADS {
        items.into_iter().map(work).collect()
    } else {
        // Files differ a hundredfold in size, so an idle thread must be able to take any single one.
        items.into_par_iter().with_max_len(1).map(work).collect()
    }
}
