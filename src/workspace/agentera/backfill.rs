//! Setting the `commit` of cycles.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use crate::formats::agentera::backfill::PENDING;
use crate::formats::agentera::progress::{Cycle, Progress};
use crate::model::error::{Error, Result, refuse};
use crate::store::git::Repository;
use crate::text::words;
use crate::workspace::commit::Planned;
use crate::workspace::log::Log;

pub struct Request<'a> {
    /// The commit to record. With none, the stale commits are replaced.
    pub commit: Option<&'a str>,
    pub cycle: Option<i64>,
    /// Whether a stale commit gives way to its twin, where it has one.
    pub relinks: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Standing {
    /// The cycle names no hash.
    Exempt,
    Stale,
    Ancestor,
    Unknown,
}

#[derive(Clone)]
pub enum Action {
    Record(String),
    Relink(String),
    Reset,
}

impl Action {
    pub fn value(&self) -> &str {
        match self {
            Action::Record(hash) | Action::Relink(hash) => hash,
            Action::Reset => PENDING,
        }
    }
}

pub struct Entry {
    pub name: String,
    pub number: Option<i64>,
    pub commit: Option<String>,
    pub standing: Standing,
    pub action: Option<Action>,
}

pub struct Backfill {
    /// Every full cycle, in the order of the file.
    pub entries: Vec<Entry>,
    /// The short hash of the request's commit.
    pub offered: Option<String>,
}

/// The result is None if there is no log.
pub fn backfill(log: &Log, request: &Request) -> Result<Planned<Option<Backfill>>> {
    let Some(draft) = log.open()? else { return Ok(Planned::unchanged(None)) };
    let progress = Progress::new(draft.record()?);
    if progress.record.get("cycles").is_some_and(|cycles| !cycles.is_list() && !cycles.is_empty()) {
        return Err(draft.obstacle(progress.record.place("cycles"), "`cycles` must be a list"));
    }
    let hashes: Vec<&str> = progress.entries.iter().filter_map(Cycle::hash).collect();
    let repository = Repository::around(&log.config.root).filter(|_| !hashes.is_empty());
    let (stale, known): (HashSet<_>, HashSet<_>) =
        repository.as_ref().map(|git| (git.ancestry().stale(&hashes), git.known(&hashes))).unwrap_or_default();

    let is_meant = |cycle: &&Cycle| request.cycle.is_none() || cycle.number == request.cycle;
    let mut candidates: Vec<&Cycle> = progress.entries.iter().filter(is_meant).collect();
    candidates.sort_by_key(|cycle| std::cmp::Reverse(cycle.number));
    if let Some(number) = request.cycle.filter(|_| candidates.len() != 1) {
        let cycles = words::plural(candidates.len(), "full cycle");
        return Err(Error::about(&log.member.path, format!("has {cycles} with the number {number}")));
    }
    let offered = request.commit.map(|revision| resolve(&log.config.root, revision)).transpose()?;
    let targets: Vec<(&Cycle, Action)> = match &offered {
        Some((full, short)) => {
            let cycle = recipient(&candidates, full, request.cycle.is_some(), &stale)?;
            Vec::from_iter(cycle.map(|cycle| (cycle, Action::Record(short.clone()))))
        }
        None => {
            let twins = match repository.filter(|_| request.relinks && !stale.is_empty()) {
                Some(git) => git.twins(&Vec::from_iter(stale.iter().copied()))?,
                None => HashMap::new(),
            };
            let action = |hash| twins.get(hash).cloned().map_or(Action::Reset, Action::Relink);
            candidates.into_iter().filter_map(|cycle| Some((cycle, action(*stale.get(cycle.hash()?)?)))).collect()
        }
    };
    let edited = draft.edited(targets.iter().map(|(cycle, action)| cycle.set_commit(action.value())).collect())?;

    let mut actions: HashMap<_, _> =
        targets.into_iter().map(|(cycle, action)| (cycle.record.node.id(), action)).collect();
    let entry = |cycle: &Cycle| Entry {
        name: cycle.record.name(),
        number: cycle.number,
        commit: cycle.record.text("commit").map(Into::into),
        standing: match cycle.hash() {
            None => Standing::Exempt,
            Some(hash) if stale.contains(hash) => Standing::Stale,
            Some(hash) if known.contains(hash) => Standing::Ancestor,
            Some(_) => Standing::Unknown,
        },
        action: actions.remove(&cycle.record.node.id()),
    };
    let backfill =
        Backfill { entries: progress.entries.iter().map(entry).collect(), offered: offered.map(|(_, short)| short) };
    Ok(Planned { result: Some(backfill), changes: Vec::from_iter(edited.change()) })
}

/// The full and the short hash of a commit that HEAD can reach.
pub fn resolve(root: &Path, revision: &str) -> Result<(String, String)> {
    let repository = Repository::required_by("--commit", root)?;
    let full = repository
        .resolve(revision)?
        .ok_or_else(|| Error::Refused(format!("--commit: `{revision}` is not a commit in this clone")))?;
    if !repository.is_ancestor_of_head(&full)? {
        refuse!("--commit: `{revision}` is not in the history of HEAD");
    }
    let short = repository.abbreviate(&full)?;
    Ok((full, short))
}

/// The cycle that is to record the commit. None if that is done already, so that a second run changes nothing.
fn recipient<'a>(
    newest_first: &[&'a Cycle<'a>],
    commit: &str,
    is_named: bool,
    stale: &HashSet<&str>,
) -> Result<Option<&'a Cycle<'a>>> {
    for &cycle in newest_first {
        match cycle.hash() {
            Some(hash) if words::after(hash, commit).is_some() => return Ok(None),
            _ if is_named && cycle.has_no_commit() => {
                refuse!("{} says that it made no commit (N/A), and that note is never overwritten", cycle.record.name())
            }
            hash if is_named || cycle.is_pending() || hash.is_some_and(|hash| stale.contains(hash)) => {
                return Ok(Some(cycle));
            }
            _ => {}
        }
    }
    Ok(None)
}
