//! Cycles against each other and against the base revision.

use std::collections::{HashMap, HashSet};

use super::envelope::{Entity, Index};
use super::{CYCLE, MARKER};
use crate::formats::agentera::{budget, history};
use crate::formats::{Context, ids};
use crate::model::{Finding, Rule};
use crate::text::paths;

pub fn check(context: &Context, index: &Index) -> Vec<Finding> {
    const ORDER: &str = "publication_order";
    let cycles = index.all(&CYCLE).map(|cycle| cycle.record);
    let mut findings = Vec::new();
    findings.extend(ids::duplicates(cycles.clone(), ORDER).map(|finding| {
        finding
            .warning()
            .help("this comes of merging two branches, and only matters where the timestamps are equal too")
    }));
    findings.extend(cycles.filter_map(|cycle| budget::over(cycle, cycle.node.word_count(), budget::CYCLE)));

    let earlier = context.earlier;
    let before: HashMap<&str, Entity> =
        earlier.with_ids_taken().filter_map(Entity::new).map(|entity| (entity.id, entity)).collect();
    let reuse =
        index.all(&CYCLE).filter_map(|cycle| history::other_work(cycle.record, before.get(cycle.id)?.record, "what"));
    findings
        .extend(reuse.map(|finding| finding.help("restore the base's record, and give this work a file of its own")));

    let Some(marker) = context.files_of(&MARKER).next().filter(|_| !earlier.fork.is_empty()) else { return findings };
    let present: HashSet<&str> = context.files.iter().map(|file| paths::stem(file.path())).collect();
    for lost in earlier.fork.iter().filter(|file| !present.contains(paths::stem(file.path()))) {
        let message = format!("{} is in the base revision, but gone now", paths::shown(lost.path()));
        let finding = Finding::new(Rule::EntryLost, marker.document.start(), message).subject(paths::stem(lost.path()));
        findings.push(finding.help("restore it from git; records are never compacted"));
    }
    findings
}
