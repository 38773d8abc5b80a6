//! Checks files, and computes the fixes for what it finds.
//!
//! [`check`] selects the files. The [`Engine`] gives each unit of them to a [`Checker`], which runs the rules. With a
//! [`Baseline`], the findings that an earlier version has too can be hidden. The result is an [`Outcome`].

mod baseline;
mod checker;
mod conditions;
mod engine;
mod fix;
mod moves;
mod outcome;
mod unused_ignores;

use std::path::{Path, PathBuf};

pub use baseline::Baseline;
pub use checker::{Checker, Examined};
pub use engine::{Engine, Options};
pub use moves::Moves;
pub use outcome::{Diagnostic, Location, Outcome, Source};

use super::Workspace;
use super::commit::{Mode, Planned};
use super::select::{Selection, Selector};
use super::targets::Targets;
use crate::edit::Applicability;
use crate::formats::Kind;
use crate::model::error::{Error, Result, refuse};
use crate::model::schema::Edition;
use crate::model::snapshot::Snapshot;
use crate::store::disk::Disk;
use crate::store::git::{History, Repository};

pub struct CheckRequest<'a> {
    /// With none, the nearest project is meant.
    pub paths: &'a [PathBuf],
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
    let mut targets = Targets::new(workspace, request.paths, request.kind).with_config(request.config);
    let base = request.base.or(request.is_staged.then_some("HEAD"));
    if (request.is_only_new || request.is_only_changed) && base.is_none() {
        let flag = if request.is_only_new { "--only-new" } else { "--changed" };
        refuse!("{flag} needs something to compare with: add --base REV or --staged");
    }
    if matches!(request.fix, Some((_, Mode::Write))) {
        if request.is_staged {
            refuse!("--staged reads git's index, which --fix cannot write; run `agentera check --fix`, then `git add`");
        }
        if let Some(stream) = targets.streams().next() {
            return Err(Error::about(stream, "is no file that --fix can write; name one, or use --diff"));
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
            let (index, history) = History::with_index(&repository, base)?;
            (Some(index), Some(Baseline::from(history)))
        }
        Some((repository, base)) => (None, Some(Baseline::from(History::of_disk(&repository, base)?))),
        None => (None, None),
    };
    let snapshot = targets.with_streams(index.as_ref().map_or(&Disk as &dyn Snapshot, |index| index))?;

    let config = request.config.map(|path| workspace.absolute(path));
    let changed_since = baseline.as_ref().filter(|_| request.is_only_changed);
    let changes = changed_since.map(|baseline| baseline.changes(&snapshot, config.as_deref())).transpose()?;
    let selector = match &baseline {
        Some(baseline) => Selector::new(&snapshot).against(baseline.fork(), changes.as_ref()),
        None => Selector::new(&snapshot),
    };
    // A gate runs at the top of the repository, and must not pass just because the projects are further down.
    let is_gate = request.is_staged || request.is_only_changed;
    let is_unstaged = |path: &Path| request.is_staged && Disk.is_folder(path);
    let selection = targets.select_with(selector, is_gate, is_unstaged)?;

    let options = Options {
        edition: request.edition,
        config: config.as_deref(),
        baseline: baseline.as_ref(),
        is_only_new: request.is_only_new,
        fix: request.fix.map(|(riskiest, _)| riskiest),
        keeps_text: request.keeps_text,
        filter: None,
    };
    let mut outcome = Engine::new(workspace, &snapshot, &selection, options)?.run(&snapshot, &selection);
    outcome.file_errors.extend(baseline.as_ref().and_then(Baseline::git_error));
    if outcome.has_checked_nothing() && outcome.file_errors.is_empty() && !request.allows_empty && !is_gate {
        let lack = targets.nothing_found();
        refuse!("nothing to check: {lack}. Name a path, run `agentera init`, or pass --allow-empty");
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
    Engine::new(workspace, snapshot, selection, options)?.run(snapshot, selection).into_result()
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
