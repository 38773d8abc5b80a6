//! Compaction of the progress log.

use std::path::{Path, PathBuf};

use crate::formats::agentera::layout::Mapping;
use crate::formats::agentera::progress::Progress;
use crate::formats::agentera::{compaction, log_rules};
use crate::model::error::Result;
use crate::store::disk::Disk;
use crate::text::paths;
use crate::workspace::commit::Planned;
use crate::workspace::draft::Draft;
use crate::workspace::log::Log;

pub enum Compaction {
    NoLog,
    WithinLimits(Counts),
    Due(Compacted),
}

#[derive(Clone, Copy)]
pub struct Counts {
    pub full: usize,
    pub archived: usize,
    /// By how many entries the log is over its limits.
    pub excess: usize,
}

pub struct Compacted {
    pub before: Counts,
    pub after: Counts,
    pub is_reordered: bool,
    /// The numbers of the cycles that became a line, and of those that are gone. Both are falling.
    pub shortened: Vec<i64>,
    pub dropped: Vec<i64>,
}

impl Counts {
    fn of(log: &Progress) -> Counts {
        Counts { full: log.entries.len(), archived: log.archive.len(), excess: log.excess() }
    }
}

pub fn compact(log: &Log) -> Result<Planned<Compaction>> {
    let Some(draft) = log.open()? else { return Ok(Planned::unchanged(Compaction::NoLog)) };
    let (draft, result) = compacted(draft)?;
    Ok(Planned { result, changes: Vec::from_iter(draft.change()) })
}

pub fn compacted(draft: Draft) -> Result<(Draft, Compaction)> {
    let log = Progress::new(draft.record()?);
    if let Some((place, message)) = compaction::obstacle(&log) {
        return Err(draft.obstacle(place, &message));
    }
    let before = Counts::of(&log);
    if before.excess == 0 {
        return Ok((draft, Compaction::WithinLimits(before)));
    }
    let is_reordered = !log.entries.iter().map(|cycle| cycle.number).rev().is_sorted();
    let sorted = draft.edited(Some(log_rules::sort(&log).unwrap_or_default()))?;
    let plan = compaction::compact(&Progress::new(sorted.record()?));
    let (shortened, dropped) =
        plan.as_ref().map(|plan| (plan.shortened.clone(), plan.dropped.clone())).unwrap_or_default();
    let compacted = sorted.edited(plan.map(|plan| plan.edit))?;
    let after = Counts::of(&Progress::new(compacted.record()?));
    Ok((compacted, Compaction::Due(Compacted { before, after, is_reordered, shortened, dropped })))
}

/// Where the project keeps the artifacts that lie at `usual_paths` unless they are mapped, and whether each is there.
pub fn locate_others<const N: usize>(root: &Path, usual_paths: [&str; N]) -> Result<[(PathBuf, bool); N]> {
    let mapping = Mapping::read(root, &Disk)?;
    Ok(usual_paths.map(|usual| {
        let path = mapping.mapped(paths::stem(Path::new(usual))).ok().flatten().unwrap_or_else(|| root.join(usual));
        let exists = path.exists();
        (path, exists)
    }))
}
