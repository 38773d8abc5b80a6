//! Checks files, and computes the fixes for what it finds.
//!
//! [`check`] selects the files. The [`Engine`] gives each unit of them to a [`Checker`], which runs the rules. With a
//! [`Baseline`], the findings that an earlier version has too can be hidden. The result is an [`Outcome`].

mod baseline;
mod checker;
mod conditions;
mod engine;
mod fix;
mod outcome;
mod treatment;
mod unused_ignores;

use std::path::{Path, PathBuf};

pub use baseline::Baseline;
pub use checker::Checker;
pub use engine::{Engine, Options};
pub use outcome::{Diagnostic, Location, Outcome, Source};

use super::Workspace;
use super::commit::{Mode, Planned};
use super::select::Selection;
use super::targets::Targets;
use crate::edit::Applicability;
use crate::formats::Kind;
use crate::model::error::{Error, Result, refuse};
use crate::model::schema::Edition;
use crate::model::snapshot::Snapshot;
use crate::store::disk::Disk;
use crate::store::git::Repository;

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
    pub allows_empty: bool,
    /// Whether the report will show source lines.
    pub keeps_text: bool,
}

pub fn check(workspace: &Workspace, request: &CheckRequest) -> Result<Planned<Outcome>> {
    let mut targets = Targets::new(workspace, request.paths, request.kind).with_config(request.config);
    let base = request.base.or(request.is_staged.then_some("HEAD"));
    if request.is_only_new && base.is_none() {
        refuse!("--only-new needs something to compare with: add --base REV or --staged");
    }
    if matches!(request.fix, Some((_, Mode::Write))) {
        if request.is_staged {
            refuse!("--staged reads git's index, which --fix cannot write; run `agentera check --fix`, then `git add`");
        }
        if let Some(stream) = targets.streams().next() {
            return Err(Error::about(stream, "is no file that --fix can write; name one, or use --diff"));
        }
    }

    let start = targets.paths.first().unwrap_or(&workspace.folder);
    let flag = if request.is_staged { "--staged" } else { "--base" };
    let repository = base.map(|_| Repository::required_by(flag, start)).transpose()?;
    let (index, baseline) = match repository.zip(base) {
        Some((repository, base)) if request.is_staged => {
            let (index, history) = repository.staged(base)?;
            (Some(index), Some(Baseline::from(history)))
        }
        Some((repository, base)) => (None, Some(Baseline::in_git(&repository, base)?)),
        None => (None, None),
    };
    let snapshot = targets.with_streams(index.as_ref().map_or(&Disk as &dyn Snapshot, |index| index))?;

    let is_unstaged = |path: &Path| request.is_staged && Disk.is_folder(path);
    let mut selection = targets.select(&snapshot, is_unstaged)?;
    if request.is_staged && targets.paths.is_empty() && selection.whole_projects.is_empty() {
        // A hook runs at the top of the repository, and must not pass just because the projects lie further down.
        targets.paths.push(workspace.folder.clone());
        selection = targets.select(&snapshot, is_unstaged)?;
    }

    let config = request.config.map(|path| workspace.absolute(path));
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
    outcome.file_errors.extend(baseline.as_ref().and_then(|baseline| baseline.fork().failure()));
    if outcome.has_checked_nothing() && outcome.file_errors.is_empty() && !request.allows_empty && !request.is_staged {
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
