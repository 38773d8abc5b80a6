//! What a progress log has lost or overwritten since the base revision.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::progress::Progress;
use super::progress_rules::subject;
use crate::formats::Earlier;
use crate::model::schema::Record;
use crate::model::{Finding, Rule};
use crate::text::words;

pub fn check(log: &Progress, earlier: &Earlier) -> Vec<Finding> {
    let bases = earlier.fork.iter().filter_map(|file| file.record());
    bases.flat_map(|base| lost_entries(log, &Progress::new(base))).chain(reused_numbers(log, earlier)).collect()
}

fn reused_numbers(log: &Progress, earlier: &Earlier) -> Vec<Finding> {
    // When two branches took one number, a merge has to give one of the cycles another.
    let moved: HashSet<_> = log.cycles.iter().filter(|_| earlier.is_merging).map(|cycle| work(cycle.record)).collect();
    let mut before: HashMap<Option<i64>, Record> = HashMap::new();
    // A base that holds a number twice has not had it overwritten by either cycle.
    let mut unchanged = HashSet::new();
    for cycle in earlier.with_ids_taken().filter_map(|file| file.record()).flat_map(|base| Progress::new(base).cycles) {
        if cycle.number.is_some() && !moved.contains(&work(cycle.record)) {
            before.insert(cycle.number, cycle.record);
            unchanged.insert((cycle.number, work(cycle.record)));
        }
    }
    let reuse = log.cycles.iter().filter_map(|cycle| {
        other_work(cycle.record, *before.get(&cycle.number)?, "number")
            .filter(|_| !unchanged.contains(&(cycle.number, work(cycle.record))))
    });
    reuse.map(|finding| finding.help("keep the base's cycle, and give this one the next free number")).collect()
}

fn work(cycle: Record<'_>) -> [Option<&str>; 2] {
    ["timestamp", "what"].map(|key| cycle.text(key))
}

fn lost_entries(log: &Progress, base: &Progress) -> Vec<Finding> {
    let kept: HashSet<i64> = log.numbers().map(|(number, _)| number).collect();
    let is_shape_broken = ["cycles", "archive"]
        .iter()
        .any(|key| log.record.get(key).is_some_and(|list| !list.is_list() && !list.is_empty()));
    // A cycle whose number is broken has a finding of its own, and may be the one that seems lost.
    if is_shape_broken || log.cycles.iter().any(|cycle| cycle.number.is_none()) {
        return Vec::new();
    }
    let (lowest, has_room) = (kept.iter().min(), log.cycles.len() + log.archive.len() < log.thresholds().all);
    let gone: BTreeSet<i64> =
        base.numbers().map(|(number, _)| number).filter(|number| !kept.contains(number)).collect();
    let lost = gone.into_iter().rev().filter(|number| has_room || lowest.is_some_and(|lowest| lowest < number));
    lost.map(|number| {
        let finding = Finding::new(
            Rule::EntryLost,
            log.record.place("cycles"),
            format!("cycle {number} is in the base revision, but gone from this log"),
        );
        finding.subject(subject(number)).help("restore it from git, in full or as an archive row")
    })
    .collect()
}

/// A finding if the cycle differs from its earlier self in both its time and its work.
pub fn other_work(cycle: Record, before: Record, field: &str) -> Option<Finding> {
    let differs = |key| matches!((cycle.text(key), before.text(key)), (Some(now), Some(then)) if now != then);
    (differs("timestamp") && differs("what")).then(|| {
        let (then, what) =
            (before.text("timestamp").unwrap_or_default(), words::quoted(before.text("what").unwrap_or_default()));
        cycle.finding(
            Rule::IdReused,
            field,
            format!("{} is other work in the base revision: {what}, at {}", cycle.name(), words::clipped(then)),
        )
    })
}
