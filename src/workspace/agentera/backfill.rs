//! Sets the `commit` field of the cycles in the progress log.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use super::LogFile;
use crate::formats::agentera::log::Log;
use crate::formats::agentera::progress::{Cycle, PENDING};
use crate::model::error::{Error, Result, bail};
use crate::store::git::Repository;
use crate::text::words;
use crate::workspace::Workspace;
use crate::workspace::write::Planned;

pub struct BackfillRequest<'a> {
    /// The commit to record. Without one, stale commits are replaced.
    pub commit: Option<&'a str>,
    pub cycle: Option<i64>,
    /// Replace a stale commit with its rebased copy, where it has one, and not with `pending`.
    pub relink: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum CommitState {
    /// The field is absent, or says `pending` or `N/A`.
    NoHash,
    /// The commit is in this clone, but not in the history of HEAD.
    Stale,
    Ancestor,
    /// This clone has no such commit.
    Unknown,
}

#[derive(Clone)]
pub enum CommitUpdate {
    Record(String),
    Relink(String),
    Reset,
}

impl CommitUpdate {
    pub fn value(&self) -> &str {
        match self {
            CommitUpdate::Record(hash) | CommitUpdate::Relink(hash) => hash,
            CommitUpdate::Reset => PENDING,
        }
    }
}

/// The `commit` field of one cycle.
pub struct CycleCommit {
    pub name: String,
    pub number: Option<i64>,
    pub commit: Option<String>,
    pub state: CommitState,
    pub update: Option<CommitUpdate>,
}

/// The lists hold every full cycle, changed or not, in file order.
pub enum Backfill {
    NoLog,
    Retired,
    Updated(Vec<CycleCommit>),
    NoneStale(Vec<CycleCommit>),
    /// No cycle is waiting for the requested commit, or one has it already.
    CommitNotNeeded {
        hash: String,
        cycles: Vec<CycleCommit>,
    },
}

impl Backfill {
    pub fn cycles(&self) -> &[CycleCommit] {
        match self {
            Backfill::NoLog | Backfill::Retired => &[],
            Backfill::Updated(cycles) | Backfill::NoneStale(cycles) | Backfill::CommitNotNeeded { cycles, .. } => {
                cycles
            }
        }
    }
}

pub fn backfill(log: &LogFile, request: &BackfillRequest) -> Result<Planned<Backfill>> {
    if log.is_retired {
        return Ok(Planned::unchanged(Backfill::Retired));
    }
    let Some(draft) = log.open()? else { return Ok(Planned::unchanged(Backfill::NoLog)) };
    let progress = Log::new(draft.record()?);
    if progress.record.get("cycles").is_some_and(|cycles| !cycles.is_list() && !cycles.is_empty()) {
        return Err(draft.error_at(progress.record.place("cycles"), "`cycles` must be a list"));
    }
    let hashes: Vec<&str> = progress.entries.iter().filter_map(Cycle::hash).collect();
    let repository = Repository::around(&log.config.root).filter(|_| !hashes.is_empty());
    let (stale, known): (HashSet<_>, HashSet<_>) =
        repository.as_ref().map(|git| (git.ancestry().stale(&hashes), git.known(&hashes))).unwrap_or_default();

    let is_requested = |cycle: &&Cycle| request.cycle.is_none() || cycle.number == request.cycle;
    let mut candidates: Vec<&Cycle> = progress.entries.iter().filter(is_requested).collect();
    candidates.sort_by_key(|cycle| std::cmp::Reverse(cycle.number));
    if let Some(number) = request.cycle.filter(|_| candidates.len() != 1) {
        let cycles = words::plural(candidates.len(), "full cycle");
        return Err(Error::about(&log.member.path, format!("has {cycles} with the number {number}")));
    }
    let requested = request.commit.map(|revision| resolve(&log.config.root, revision)).transpose()?;
    let targets: Vec<(&Cycle, CommitUpdate)> = match &requested {
        Some((full, short)) => {
            let cycle = cycle_for_commit(&candidates, full, request.cycle.is_some(), &stale)?;
            Vec::from_iter(cycle.map(|cycle| (cycle, CommitUpdate::Record(short.clone()))))
        }
        None => {
            let rebased = match repository.filter(|_| request.relink && !stale.is_empty()) {
                Some(git) => git.rebased_copies(&Vec::from_iter(stale.iter().copied()))?,
                None => HashMap::new(),
            };
            let update = |hash| rebased.get(hash).cloned().map_or(CommitUpdate::Reset, CommitUpdate::Relink);
            candidates.into_iter().filter_map(|cycle| Some((cycle, update(*stale.get(cycle.hash()?)?)))).collect()
        }
    };
    let edited = draft.edited(targets.iter().map(|(cycle, update)| cycle.set_commit(update.value())).collect())?;

    let has_updates = !targets.is_empty();
    let mut updates: HashMap<_, _> =
        targets.into_iter().map(|(cycle, update)| (cycle.record.node.id(), update)).collect();
    let describe = |cycle: &Cycle| CycleCommit {
        name: cycle.record.name(),
        number: cycle.number,
        commit: cycle.record.text("commit").map(Into::into),
        state: match cycle.hash() {
            None => CommitState::NoHash,
            Some(hash) if stale.contains(hash) => CommitState::Stale,
            Some(hash) if known.contains(hash) => CommitState::Ancestor,
            Some(_) => CommitState::Unknown,
        },
        update: updates.remove(&cycle.record.node.id()),
    };
    let cycles = progress.entries.iter().map(describe).collect();
    let result = match requested {
        _ if has_updates => Backfill::Updated(cycles),
        Some((_, hash)) => Backfill::CommitNotNeeded { hash, cycles },
        None => Backfill::NoneStale(cycles),
    };
    Ok(Planned { result, changes: Vec::from_iter(edited.change()) })
}

/// The `commit` of a new cycle: the revision's short hash, unless the user wrote `pending` or `N/A`.
pub fn commit_field(workspace: &Workspace, revision: &str) -> Result<String> {
    let is_no_revision = revision == PENDING || words::after("n/a", revision).is_some();
    if is_no_revision { Ok(revision.into()) } else { Ok(resolve(&workspace.folder, revision)?.1) }
}

/// Resolves a revision in the history of HEAD to its full and its short hash.
pub fn resolve(root: &Path, revision: &str) -> Result<(String, String)> {
    let repository = Repository::required_by("--commit", root)?;
    let full = repository
        .resolve(revision)?
        .ok_or_else(|| Error::Message(format!("--commit: `{revision}` is not a commit in this clone")))?;
    if !repository.is_ancestor_of_head(&full)? {
        bail!("--commit: `{revision}` is not in the history of HEAD");
    }
    let short = repository.abbreviate(&full)?;
    Ok((full, short))
}

/// Picks the cycle that gets `commit`. Returns `None` if a cycle has it already, so that a second run changes nothing.
fn cycle_for_commit<'a>(
    newest_first: &[&'a Cycle<'a>],
    commit: &str,
    is_named: bool,
    stale: &HashSet<&str>,
) -> Result<Option<&'a Cycle<'a>>> {
    for &cycle in newest_first {
        match cycle.hash() {
            Some(hash) if words::after(hash, commit).is_some() => return Ok(None),
            _ if is_named && cycle.has_no_commit() => {
                bail!("{} says that it made no commit (N/A), and that note is never overwritten", cycle.record.name())
            }
            hash if is_named || cycle.is_pending() || hash.is_some_and(|hash| stale.contains(hash)) => {
                return Ok(Some(cycle));
            }
            _ => {}
        }
    }
    Ok(None)
}
