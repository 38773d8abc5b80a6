//! Recording work: finds the plan or log that a request is meant for.

use std::path::{Path, PathBuf};

use super::attempt::{Attempt, Fit, Verdict, attempt};
use super::check::{Engine, Options};
use super::commit::Planned;
use super::select::Selection;
use super::targets::Targets;
use super::{Workspace, agentera::backfill, log};
use crate::formats;
use crate::formats::agentera::FOLDER;
use crate::formats::agentera::backfill::PENDING;
use crate::formats::recording::RecordRequest;
use crate::model::error::{Error, Result, refuse};
use crate::model::snapshot::Snapshot;
use crate::store::disk::Disk;
use crate::text::{paths, words};

/// The folder whose lock covers the plan at `plan`, or else the nearest project.
pub fn home(workspace: &Workspace, plan: Option<&Path>) -> Result<PathBuf> {
    let Some(plan) = plan.map(|plan| workspace.absolute(plan)) else { return workspace.project_root(None) };
    workspace.project_root(Some(if Disk.is_folder(&plan) { &plan } else { paths::parent(&plan) }))
}

/// What a new cycle's `commit` says for a revision. `pending` and `N/A` stand for themselves.
pub fn commit_of(workspace: &Workspace, revision: &str) -> Result<String> {
    let is_no_revision = revision == PENDING || words::after("n/a", revision).is_some();
    if is_no_revision { Ok(revision.into()) } else { Ok(backfill::resolve(&workspace.folder, revision)?.1) }
}

/// Of several plans, the request goes to the one that can be written, and of several such to the one with work left.
pub fn record(
    workspace: &Workspace,
    root: &Path,
    plan: Option<&Path>,
    request: &RecordRequest,
) -> Result<Planned<Verdict>> {
    let holds = |marker| Disk.kind(&root.join(marker)).is_some();
    let selection = match request {
        RecordRequest::AddCycle(_) if !holds(FOLDER) && formats::markers().any(holds) => refuse!(
            "this project's state is written by its own harness; to keep a log beside it, make the folder {FOLDER}"
        ),
        RecordRequest::AddCycle(_) => log::selection(root)?,
        _ => plans(workspace, root, plan)?,
    };
    let engine = Engine::new(workspace, &Disk, &selection, Options::default())?;
    let attempts = engine.each_unit(&Disk, &selection, Options::default(), |checker, contents| {
        attempt(checker, contents, root, request)
    });
    let mut attempts: Vec<Attempt> = attempts.into_iter().collect::<Result<_>>()?;
    let Some(best) = attempts.iter().map(|attempt| attempt.fit).max() else {
        refuse!("there is no plan here; name one with --plan, or start one with `agentera init`")
    };
    attempts.retain(|attempt| attempt.fit == best);
    if attempts.len() > 1 && best != Fit::Unsupported {
        let shown = words::list(attempts.iter().map(|attempt| workspace.shown(&attempt.plan)), "and");
        refuse!("there are several plans, {shown}; name one with --plan");
    }
    attempts.swap_remove(0).outcome
}

fn plans(workspace: &Workspace, root: &Path, named: Option<&Path>) -> Result<Selection> {
    let targets = Targets::new(workspace, named.map(PathBuf::from).as_slice(), None);
    if let Some(stream) = targets.streams().next() {
        return Err(Error::about(stream, "is no file that can be written"));
    }
    let mut selection = targets.select(&Disk, |_| false)?;
    selection.jobs.retain(|job| job.unit.members.iter().any(|member| member.kind.has_tasks));
    // The lock does not cover a project further down.
    selection.jobs.retain(|job| job.roots.project.as_deref().is_none_or(|project| project == root));
    // The plan that is meant may be the one that could not be found.
    selection.file_errors.pop().filter(|_| selection.jobs.is_empty()).map_or(Ok(selection), Err)
}
