//! Compacts the progress log: old cycles become one-line summaries, and the oldest are dropped.

use std::path::{Path, PathBuf};

use super::{LogFile, removed_text};
use crate::formats::agentera::compaction;
use crate::formats::agentera::layout::Mapping;
use crate::formats::agentera::log::{self, Log};
use crate::model::error::Result;
use crate::text::paths;
use crate::workspace::Workspace;
use crate::workspace::draft::Draft;
use crate::workspace::write::Planned;

pub enum CompactOutcome {
    NoLog,
    WithinLimits(LogSize),
    Due(Compacted),
}

#[derive(Clone, Copy)]
pub struct LogSize {
    pub full: usize,
    pub archived: usize,
    /// The number of entries over the limits.
    pub excess: usize,
}

pub struct Compacted {
    pub before: LogSize,
    pub after: LogSize,
    pub is_reordered: bool,
    /// The cycles that became one-line summaries, highest number first.
    pub shortened: Vec<i64>,
    /// The cycles that were removed, highest number first.
    pub dropped: Vec<i64>,
    /// The file that gets the removed text, if HEAD lacks any of it.
    pub saved_to: Option<PathBuf>,
}

impl LogSize {
    fn of(log: &Log) -> LogSize {
        LogSize { full: log.entries.len(), archived: log.archive.len(), excess: log.excess() }
    }
}

pub fn compact(workspace: &Workspace, root: &Path, log: &LogFile) -> Result<Planned<CompactOutcome>> {
    let Some(draft) = log.open()? else { return Ok(Planned::unchanged(CompactOutcome::NoLog)) };
    let (draft, mut result) = compacted(draft)?;
    let mut changes = Vec::from_iter(draft.change());
    if let CompactOutcome::Due(compacted) = &mut result {
        compacted.saved_to = removed_text::save(workspace, root, &log.config, &mut changes);
    }
    Ok(Planned { result, changes })
}

pub fn compacted(draft: Draft) -> Result<(Draft, CompactOutcome)> {
    let log = Log::new(draft.record()?);
    if let Some((place, message)) = compaction::ordering_error(&log) {
        return Err(draft.error_at(place, &message));
    }
    let before = LogSize::of(&log);
    if before.excess == 0 {
        return Ok((draft, CompactOutcome::WithinLimits(before)));
    }
    let is_reordered = !log.entries.iter().map(|cycle| cycle.number).rev().is_sorted();
    let sorted = draft.edited(Some(log::sort(&log).unwrap_or_default()))?;
    let plan = compaction::compact(&Log::new(sorted.record()?));
    let (shortened, dropped) =
        plan.as_ref().map(|plan| (plan.shortened.clone(), plan.dropped.clone())).unwrap_or_default();
    let compacted = sorted.edited(plan.map(|plan| plan.edit))?;
    let after = LogSize::of(&Log::new(compacted.record()?));
    Ok((compacted, CompactOutcome::Due(Compacted { before, after, is_reordered, shortened, dropped, saved_to: None })))
}

/// Finds an artifact, which `docs.yaml` may have moved from its default path, and says whether it exists.
pub fn locate_artifact(workspace: &Workspace, root: &Path, default_path: &str) -> Result<(PathBuf, bool)> {
    let mapped = Mapping::read(root, workspace.files)?.mapped(paths::stem(Path::new(default_path)));
    let path = mapped.ok().flatten().unwrap_or_else(|| root.join(default_path));
    let exists = workspace.files.kind(&path).is_some();
    Ok((path, exists))
}
