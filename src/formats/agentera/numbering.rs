//! Follows each task or cycle through the three versions of a merge, and decides which number it gets.
//!
//! If both sides used a number, the side called `keeper` keeps it, and the entries of the other, `mover`, get new ones.

use std::collections::HashSet;

use super::PLAN;
use super::history::LOGS;
use super::log::Log;
use super::plan::Plan;
use crate::formats::File;
use crate::formats::merging::MergeInput;
use crate::model::index::{Index, NewIds};
use crate::model::matching::{Identity, LineUp, Match, Matching};
use crate::syntax::Node;
use crate::text::three_way::{Side, ThreeWay};

/// The numbered entries of one version. A log's archive rows come after its full entries.
pub struct NumberedEntries<'a> {
    pub entries: Vec<NumberedEntry<'a>>,
    pub log: Option<Log<'a>>,
}

pub struct NumberedEntry<'a> {
    pub node: Node<'a>,
    pub is_row: bool,
    pub number: Option<i64>,
    /// A task's name, or what a cycle did.
    pub name: String,
    identity: Identity<'a>,
}

impl<'a> NumberedEntries<'a> {
    /// `index` is that of the file. An entry has the same position in both.
    pub fn of(file: &'a File, index: &'a Index) -> Self {
        let mut entries = Vec::new();
        let record = file.record();
        if file.is(&PLAN)
            && let Some(plan) = record.map(Plan::new)
        {
            for (position, task) in plan.tasks.iter().enumerate() {
                let node = task.record.node;
                let identity = index.task_identity(position).or_by_content(node);
                entries.push(NumberedEntry {
                    node,
                    is_row: false,
                    number: task.number,
                    name: task.name.to_string(),
                    identity,
                });
            }
        }
        let log = if LOGS.iter().any(|kind| file.is(kind)) { record.map(Log::new) } else { None };
        if let Some(log) = &log {
            for (position, cycle) in index.cycles.iter().enumerate() {
                let row = log.row_at(position);
                entries.push(NumberedEntry {
                    node: row.map_or_else(|| log.entries[position].record.node, |row| row.record.node),
                    is_row: row.is_some(),
                    number: log.number_at(position),
                    name: cycle.name.clone(),
                    identity: log.identity(position),
                });
            }
        }
        NumberedEntries { entries, log }
    }

    fn find_in(&self, new: &NumberedEntries) -> Matching {
        match (&self.log, &new.log) {
            (Some(old), Some(new)) => old.find_in(new),
            _ => {
                let [old, new] =
                    [self, new].map(|version| version.identities(&Vec::from_iter(0..version.entries.len())));
                Matching::new(&old, &new)
            }
        }
    }

    fn identities(&self, indices: &[usize]) -> Vec<Identity<'a>> {
        indices.iter().map(|&index| self.entries[index].identity.clone()).collect()
    }

    fn numbers(&self) -> impl Iterator<Item = i64> {
        self.entries.iter().filter_map(|entry| entry.number)
    }

    fn runs_from_one(&self) -> bool {
        self.entries.iter().zip(1..).all(|(entry, number)| entry.number == Some(number))
    }

    fn highest_row(&self) -> Option<i64> {
        self.entries.iter().filter(|entry| entry.is_row).filter_map(|entry| entry.number).max()
    }
}

/// One task or cycle in all three versions.
#[derive(Default)]
pub struct MatchedEntry {
    /// Its index among the entries of each version that has it.
    pub index: ThreeWay<Option<usize>>,
    /// Whether a side's entry may be other work, as when "Add logout" stands where the base has "Add login".
    pub is_unsure: ThreeWay<bool>,
    old_number: ThreeWay<Option<i64>>,
    /// Removed entries get a unique number too, so a leftover dependency cannot point at a different task.
    pub number: Option<i64>,
}

impl MatchedEntry {
    pub fn is_on(&self, side: Side) -> bool {
        self.index[side].is_some()
    }

    /// Whether the base has the entry and a side does not.
    pub fn is_removed(&self) -> bool {
        self.is_on(Side::Base) && !(self.is_on(Side::Ours) && self.is_on(Side::Theirs))
    }

    fn is_added_only_by(&self, side: Side) -> bool {
        self.is_on(side) && !self.is_on(Side::Base) && !self.is_on(side.other())
    }

    pub fn number_on(&self, side: Side) -> Option<i64> {
        self.old_number[side]
    }

    /// The side whose number for the entry the merge changes. If only one side renumbered the entry and the merge
    /// takes that number, there is none.
    pub fn renumbered_side(&self) -> Option<Side> {
        let has_set_number = |side: &Side| self.is_on(*side) && self.old_number[*side] != self.old_number.base;
        let is_changed = |side: &Side| self.old_number[*side].is_some() && self.old_number[*side] != self.number;
        match Side::BRANCHES.iter().any(has_set_number) {
            true => Side::BRANCHES.into_iter().filter(has_set_number).find(is_changed),
            false => Side::BRANCHES.into_iter().find(is_changed),
        }
    }
}

/// Matches the entries of the three versions, and gives each its merged number.
pub fn match_and_number(versions: &ThreeWay<NumberedEntries>, input: &MergeInput) -> Vec<MatchedEntry> {
    let mut entries = match_entries(versions);
    let keeper = keeper(&entries, versions, input);
    assign_numbers(&mut entries, versions, keeper);

    // Tasks run from 1 without gaps, so those after a removed one move down. A plan that had gaps keeps them.
    if input.files.ours.is(&PLAN) && versions.ours.runs_from_one() && versions.theirs.runs_from_one() {
        entries.sort_by_key(|entry| (entry.is_removed(), entry.number));
        entries.iter_mut().zip(1..).for_each(|(entry, number)| entry.number = Some(number));
    }
    entries
}

fn match_entries(versions: &ThreeWay<NumberedEntries>) -> Vec<MatchedEntry> {
    let mut from_base = ThreeWay::<Matching>::default();
    for side in Side::BRANCHES {
        from_base[side] = versions.base.find_in(&versions[side]);
    }
    let shared = added_by_both(versions, &from_base).in_new.into_iter().enumerate();
    let line_up = LineUp::new(&from_base, shared.filter_map(|(ours, found)| Some((ours, found.same()?))));

    let all = line_up.added_by_both.into_iter().chain(line_up.old).chain(line_up.added_by_one);
    let mut entries = Vec::from_iter(all.map(|index| MatchedEntry { index, ..MatchedEntry::default() }));
    for entry in &mut entries {
        for side in Side::BRANCHES {
            if let (Some(old), Some(_)) = (entry.index.base, entry.index[side]) {
                entry.is_unsure[side] = from_base[side].in_new[old].same().is_none();
            }
        }
        entry.old_number = ThreeWay::from_fn(|side| versions[side].entries[entry.index[side]?].number);
    }
    entries
}

/// Pairs our new entries with theirs. Two that are merely alike are different work, and both stay.
fn added_by_both(versions: &ThreeWay<NumberedEntries>, from_base: &ThreeWay<Matching>) -> Matching {
    let origin = |side: Side, index: usize| from_base[side].in_old[index];
    // An entry that is only an uncertain match of an old one may be new too.
    let may_be_new = |side: Side, index: usize| match origin(side, index) {
        Match::Same(_) => false,
        Match::Unsure(old) => !versions.base.entries[old].identity.has_text_of(&versions[side].entries[index].identity),
        Match::Missing => true,
    };
    let [ours, theirs] =
        Side::BRANCHES.map(|side| Vec::from_iter((0..versions[side].entries.len()).filter(|&it| may_be_new(side, it))));
    let mut shared = Matching::unmatched(versions.ours.entries.len(), versions.theirs.entries.len());
    let candidates = if versions.ours.log.is_some() {
        versions.ours.find_in(&versions.theirs)
    } else {
        // Only the new tasks are compared, because an old task may have the name of a new one.
        let new_tasks = Matching::new(&versions.ours.identities(&ours), &versions.theirs.identities(&theirs));
        let mut candidates = shared.clone();
        candidates.add(&new_tasks, &ours, &theirs);
        candidates
    };

    for our_index in ours {
        let found = candidates.in_new[our_index];
        let Some(their_index) = found.likeliest() else { continue };
        let our_entry = &versions.ours.entries[our_index];
        let their_entry = &versions.theirs.entries[their_index];
        let is_equal = found.same().is_some() || our_entry.node.data() == their_entry.node.data();
        let origins = [origin(Side::Ours, our_index), origin(Side::Theirs, their_index)].map(Match::likeliest);
        let is_one_old_entry = origins[0].is_some() && origins[0] == origins[1];
        if is_equal && may_be_new(Side::Theirs, their_index) && !is_one_old_entry {
            shared.pair(our_index, Match::Same(their_index));
        }
    }
    shared
}

/// The side that keeps a number that the two sides use for different entries.
fn keeper(entries: &[MatchedEntry], versions: &ThreeWay<NumberedEntries>, input: &MergeInput) -> Side {
    if let Some(side) = Side::BRANCHES.into_iter().find(|&side| is_far_behind(side, entries, versions)) {
        return side.other();
    }
    let taken = versions.map(|version| version.numbers().collect::<HashSet<i64>>());
    let contested = ThreeWay::from_fn(|side| {
        let is_contested = |entry: &&MatchedEntry| {
            entry.number_on(side) != entry.number_on(side.other())
                && entry.number_on(side).is_some_and(|number| taken[side.other()].contains(&number))
        };
        Vec::from_iter(entries.iter().filter(is_contested).filter_map(|entry| entry.index[side]))
    });
    if contested.ours.is_empty() && contested.theirs.is_empty() {
        return Side::Ours;
    }
    input.keeper(|file, side| {
        let index = file.index().unwrap_or_default();
        let published = NumberedEntries::of(file, &index);
        let found = versions[side].find_in(&published).in_new;
        let number = |index: usize| published.entries[found[index].same()?].number;
        contested[side].iter().any(|&index| number(index) == versions[side].entries[index].number)
    })
}

/// Whether the next compaction would drop the new cycles of `side`. For example, it added cycle 12, and the other side
/// has a full archive that goes up to cycle 60.
fn is_far_behind(side: Side, entries: &[MatchedEntry], versions: &ThreeWay<NumberedEntries>) -> bool {
    let other = &versions[side.other()];
    let added = entries.iter().filter(|entry| entry.is_added_only_by(side));
    let Some(lowest_added) = added.filter_map(|entry| entry.number_on(side)).min() else { return false };
    let is_full = other.log.as_ref().is_some_and(|log| log.archive.len() >= log.thresholds().archived);
    versions[side].numbers().max() <= other.highest_row() && (is_full || Some(lowest_added) < other.numbers().min())
}

fn assign_numbers(entries: &mut [MatchedEntry], versions: &ThreeWay<NumberedEntries>, keeper: Side) {
    let mover = keeper.other();
    // If only the other side renumbered the base's entries, its numbers are used, unless the keeper's new entries have
    // one of them.
    let keeper_added: HashSet<i64> =
        entries.iter().filter(|entry| !entry.is_on(Side::Base)).filter_map(|entry| entry.number_on(keeper)).collect();
    let takes_new_order = entries.iter().filter(|entry| entry.is_on(Side::Base) && entry.is_on(keeper)).all(|entry| {
        entry.number_on(keeper) == entry.number_on(Side::Base)
            && entry.number_on(mover).is_none_or(|number| !keeper_added.contains(&number))
    });
    for entry in entries.iter_mut().filter(|entry| entry.is_on(keeper) && !entry.is_removed()) {
        let side = if takes_new_order && entry.is_on(Side::Base) { mover } else { keeper };
        entry.number = entry.number_on(side).or(entry.number_on(side.other()));
    }

    let mut taken: HashSet<i64> = entries.iter().filter_map(|entry| entry.number).collect();
    let mut highest = taken.iter().copied().max().unwrap_or(0);
    // An entry keeps its `own` number if that is allowed and free, and otherwise gets the next above the highest.
    let mut assign = |entry: &mut MatchedEntry, own: i64, may_stay: bool| {
        let number = if may_stay && !taken.contains(&own) { own } else { highest.saturating_add(1) };
        taken.insert(number);
        entry.number = Some(number);
        highest = highest.max(number);
        number == own
    };

    let highest_row = versions[keeper].highest_row();
    let highest_old = versions.base.numbers().max();
    let mut added: Vec<&mut MatchedEntry> = entries.iter_mut().filter(|entry| entry.is_added_only_by(mover)).collect();
    added.sort_by_key(|entry| entry.number_on(mover));
    let mut has_moved = false;
    for entry in added {
        let Some(own) = entry.number_on(mover) else { continue };
        let is_row = entry.index[mover].is_some_and(|index| versions[mover].entries[index].is_row);
        let is_restored_row = is_row && Some(own) < highest_old;
        // Once one entry has moved, the later ones follow, so that they stay in their order.
        let may_stay = !has_moved && (Some(own) > highest_row || is_restored_row);
        has_moved |= !assign(entry, own, may_stay);
    }
    for entry in entries.iter_mut().filter(|entry| entry.is_removed()) {
        if let Some(own) = [keeper, mover, Side::Base].into_iter().find_map(|side| entry.number_on(side)) {
            assign(entry, own, true);
        }
    }
}

/// For one version, the merged number of each entry whose number changes.
pub fn new_numbers(entries: &[MatchedEntry], side: Side) -> NewIds {
    let mut new_ids = NewIds::new();
    for entry in entries {
        if let (Some(position), Some(old), Some(new)) = (entry.index[side], entry.number_on(side), entry.number)
            && old != new
        {
            new_ids.insert(position, new.to_string());
        }
    }
    new_ids
}
