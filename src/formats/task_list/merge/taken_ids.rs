//! Which ids a list has used up. Ids are compared as its reader compares them, so `T2` is `T002`.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::version::ListVersion;
use crate::formats::task_list::prefixed_id;
use crate::model::index::Index;
use crate::text::three_way::{Side, ThreeWay};

/// The numbers that an id takes in its series. `2.3` takes 3 in the series `2.`, and `T003-T005` takes 3 to 5.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Numbers {
    series: String,
    first: u64,
    last: u64,
}

impl Numbers {
    /// An id that does not end in a number, such as `T003a`, is a series of its own.
    fn of(id: &str, index: &Index) -> Numbers {
        let ends = prefixed_id::split_range(id).map_or([id, id], |(ends, _)| ends);
        let [first, last] = ends.map(|end| split_number(index.key_of_id(end)));
        match (first, last) {
            (Some((series, first)), Some((other, last))) if series == other => {
                Numbers { series: series.into(), first, last: last.max(first) }
            }
            _ => Numbers { series: index.key_of_id(id).into(), first: 0, last: 0 },
        }
    }
}

fn split_number(id: &str) -> Option<(&str, u64)> {
    let prefix = id.trim_end_matches(|c: char| c.is_ascii_digit());
    Some((prefix, id[prefix.len()..].parse().ok()?))
}

fn is_range(id: &str) -> bool {
    prefixed_id::split_single(id).is_some_and(|(_, rest)| !rest.is_empty())
}

/// The ids that the tasks of a merge have been given so far.
pub struct TakenIds<'v> {
    /// Says how ids are compared.
    index: &'v Index,
    keys: HashSet<String>,
    highest: HashMap<String, u64>,
}

impl<'v> TakenIds<'v> {
    /// Ranges and the ids of uncounted tasks never move, so each new id must be above them.
    pub fn new(versions: &'v ThreeWay<ListVersion>) -> TakenIds<'v> {
        let mut taken = TakenIds { index: &versions.ours.index, keys: HashSet::new(), highest: HashMap::new() };
        for side in Side::BRANCHES {
            let index = &versions[side].index;
            let ranges = index.tasks.iter().map(|task| &task.id).filter(|id| is_range(id));
            for id in ranges.chain(&index.uncounted_ids) {
                taken.raise_highest(id);
            }
        }
        taken
    }

    pub fn insert(&mut self, id: &str) {
        self.keys.insert(self.index.key_of_id(id).into());
        self.raise_highest(id);
    }

    fn raise_highest(&mut self, id: &str) {
        let Numbers { series, last, .. } = Numbers::of(id, self.index);
        let highest = self.highest.entry(series).or_default();
        *highest = last.max(*highest);
    }

    /// `id` if it is free or cannot move, and otherwise the id above the highest of its series.
    pub fn free_like(&self, id: String) -> String {
        if !self.keys.contains(self.index.key_of_id(&id)) || is_range(&id) {
            return id;
        }
        let Some((prefix, _)) = split_number(&id) else { return id };
        let Some(highest) = self.highest.get(&Numbers::of(&id, self.index).series) else { return id };
        let width = id.len() - prefix.len();
        format!("{prefix}{:0width$}", highest.saturating_add(1))
    }
}

/// The ids that another task has too. That may be one which is struck through, or whose id is a range.
pub fn shared_ids(index: &Index) -> BTreeSet<&str> {
    let written = index.tasks.iter().filter(|task| task.has_written_id()).map(|task| &task.id);
    let mut all = Vec::from_iter(written.chain(&index.uncounted_ids).map(|id| (Numbers::of(id, index), id.as_str())));
    all.sort();
    let mut shared = BTreeSet::new();
    for series in all.chunk_by(|(a, _), (b, _)| a.series == b.series) {
        let mut highest = None;
        for (numbers, id) in series {
            if Some(numbers.first) <= highest {
                shared.insert(*id);
            }
            highest = highest.max(Some(numbers.last));
        }
    }
    shared
}
