//! Follows each entry through the three versions, and decides what becomes of it and which number it gets.

use std::collections::HashSet;

use super::Side;
use super::entries::{Entry, List, Pairing};

/// Where an entry stands in one version of the file.
#[derive(Clone, Copy, PartialEq)]
pub struct Position {
    pub list: List,
    pub index: usize,
    pub number: Option<i64>,
}

/// One task or cycle.
pub struct MatchedEntry {
    /// By [`Side`].
    positions: [Option<Position>; 3],
    /// The number that it gets. One that goes gets a number of its own too, so that nothing comes to refer to another.
    pub number: Option<i64>,
}

impl MatchedEntry {
    pub fn on(&self, side: Side) -> Option<Position> {
        self.positions[side as usize]
    }

    fn number_on(&self, side: Side) -> Option<i64> {
        self.on(side)?.number
    }

    /// Whether one side has dropped an entry of the base.
    pub fn is_dropped(&self) -> bool {
        self.on(Side::Base).is_some() && (self.on(Side::Ours).is_none() || self.on(Side::Theirs).is_none())
    }
}

/// `default` holds the entries of the default branch, which keep their numbers.
pub fn threads(versions: [&[Entry]; 3], default: &[Entry]) -> Vec<MatchedEntry> {
    let [base, ours, theirs] = versions.map(Vec::from_iter);
    let [with_ours, with_theirs] = [&ours, &theirs].map(|side| Pairing::by_content(&base, side).and_by_number());
    let old = base.iter().zip(with_ours.partners.iter().zip(&with_theirs.partners));
    let old = old.map(|(&entry, (a, b))| [Some(entry), a.map(|index| ours[index]), b.map(|index| theirs[index])]);

    let [our_new, their_new] = [(&ours, &with_ours), (&theirs, &with_theirs)].map(|(side, pairing)| {
        Vec::from_iter(side.iter().zip(&pairing.is_taken).filter(|(_, is_old)| !**is_old).map(|(&entry, _)| entry))
    });
    let shared = Pairing::by_content(&our_new, &their_new);
    let by_us = our_new.iter().zip(&shared.partners);
    let by_us = by_us.map(|(&entry, partner)| [None, Some(entry), partner.map(|index| their_new[index])]);
    let by_them = their_new.iter().zip(&shared.is_taken).filter(|(_, is_shared)| !**is_shared);
    let by_them = by_them.map(|(&entry, _)| [None, None, Some(entry)]);

    let position = |entry: &Entry| Position { list: entry.list, index: entry.index, number: entry.number };
    let thread =
        |found: [Option<&Entry>; 3]| MatchedEntry { positions: found.map(|entry| entry.map(position)), number: None };
    let mut threads: Vec<MatchedEntry> = old.chain(by_us).chain(by_them).map(thread).collect();

    let default = Vec::from_iter(default);
    let [our_claim, their_claim] = [&our_new, &their_new].map(|new| {
        let partners = Pairing::by_content(new, &default).partners.into_iter().zip(new);
        partners.filter(|(partner, entry)| partner.is_some_and(|index| default[index].number == entry.number)).count()
    });
    let has_moved_none = |side| {
        let is_still =
            |thread: &MatchedEntry| thread.on(side).is_none() || thread.number_on(side) == thread.number_on(Side::Base);
        threads.iter().all(is_still)
    };
    let is_theirs = their_claim > our_claim;
    let [first, second] = if is_theirs { [Side::Theirs, Side::Ours] } else { [Side::Ours, Side::Theirs] };
    let (keeper, mover) = if has_moved_none(first) { (second, first) } else { (first, second) };
    number(&mut threads, keeper, mover);
    threads
}

/// The keeper's entries keep their numbers. The others move up in their order, as far as they must.
fn number(threads: &mut [MatchedEntry], keeper: Side, mover: Side) {
    threads.iter_mut().for_each(|thread| thread.number = thread.number_on(keeper));
    let mut taken: HashSet<i64> = threads.iter().filter_map(|thread| thread.number).collect();
    let is_plan = threads.iter().flat_map(|thread| thread.positions).flatten().any(|at| at.list == List::Tasks);

    let mut moving: Vec<&mut MatchedEntry> = threads.iter_mut().filter(|thread| thread.on(keeper).is_none()).collect();
    moving.sort_by_key(|thread| (thread.on(Side::Base).is_some(), thread.number_on(mover)));
    let mut floor = 0;
    for thread in moving {
        let Some(own) = thread.number_on(mover).or(thread.number_on(Side::Base)) else { continue };
        let lowest = if thread.is_dropped() { own } else { own.max(floor) };
        thread.number = (lowest..=i64::MAX).find(|&number| taken.insert(number));
        floor = thread.number.unwrap_or(floor);
    }

    // Tasks run from 1 without gaps, so those after a dropped one move down. A plan that had gaps keeps them.
    let runs_from_one =
        |side| threads.iter().filter_map(|thread| thread.on(side)).all(|at| at.number == Some(at.index as i64 + 1));
    if is_plan && runs_from_one(keeper) && runs_from_one(mover) {
        threads.sort_by_key(|thread| (thread.is_dropped(), thread.number));
        threads.iter_mut().zip(1..).for_each(|(thread, number)| thread.number = Some(number));
    }
}
