//! Pairs the entries whose names are equal. Those of one name are told apart by their group, then by their details,
//! and then by their order and neighbours.

use std::collections::HashSet;
use std::hash::Hash;

use super::matcher::{Bucket, Matcher};
use super::{Identity, Match, Matching};

pub fn pair(matcher: &mut Matcher) {
    pair_unique(matcher, Identity::key);
    pair_unique(matcher, name_in_group);
    pair_unique(matcher, |entry| {
        if entry.details.is_empty() {
            return None;
        }
        Some((name_in_group(entry)?, &entry.details))
    });
    pair_by_position(matcher);
}

fn name_in_group<'a>(entry: &'a Identity) -> Option<((&'a str, &'a str), &'a str)> {
    Some((entry.key()?, &entry.group))
}

/// Pairs two entries if no other in either version has their key.
fn pair_unique<'a, K: Hash + Eq>(matcher: &mut Matcher<'a>, key: impl Fn(&'a Identity<'a>) -> Option<K>) {
    for bucket in matcher.buckets(key) {
        if let (&[old], &[new]) = (&bucket.old[..], &bucket.new[..]) {
            matcher.matching.pair(old, Match::Same(new));
        }
    }
}

fn pair_by_position(matcher: &mut Matcher) {
    let buckets = matcher.buckets(name_in_group);
    if buckets.is_empty() {
        return;
    }
    if is_only_appended_to(matcher.old, matcher.new) {
        for (old, new) in buckets.iter().flat_map(Bucket::pairs_in_order) {
            matcher.matching.pair(old, Match::Same(new));
        }
        return;
    }
    let above = by_neighbour(matcher, &buckets, Direction::Above);
    let below = by_neighbour(matcher, &buckets, Direction::Below);
    for bucket in &buckets {
        for (position, &old) in bucket.old.iter().enumerate() {
            let Some(new) = above.in_new[old].same().or(below.in_new[old].same()) else { continue };
            // If there are as many as before, their order must confirm the neighbour. If not, the other neighbour
            // must at least not contradict it.
            let is_confirmed =
                if bucket.is_balanced() { bucket.new[position] == new } else { !contradicts(&below, old, new) };
            if is_confirmed && !contradicts(&above, old, new) {
                matcher.matching.pair(old, Match::Same(new));
            }
        }
    }
}

/// Whether the new list is the old one with entries added at its end. An added entry that repeats the last old one
/// does not count, because it could as well have been inserted before it.
fn is_only_appended_to(old: &[Identity], new: &[Identity]) -> bool {
    let Some((start, added)) = new.split_at_checked(old.len()) else { return false };
    old.iter().map(name_in_group).eq(start.iter().map(name_in_group))
        && old.last().map(name_in_group) != added.first().map(name_in_group)
}

/// Whether `matching` pairs one of the two entries with a third.
fn contradicts(matching: &Matching, old: usize, new: usize) -> bool {
    matching.in_new[old].same().is_some_and(|other| other != new)
        || matching.in_old[new].same().is_some_and(|other| other != old)
}

#[derive(Clone, Copy, PartialEq)]
enum Direction {
    Above,
    Below,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Neighbour {
    TopOfList,
    /// An entry that both versions have, by its old index.
    Entry(usize),
}

/// Pairs the entries of `buckets` that have one name, and the same neighbour in both versions.
fn by_neighbour(matcher: &Matcher, buckets: &[Bucket], direction: Direction) -> Matching {
    let Matching { in_new, in_old } = &matcher.matching;
    let old_repeats = buckets.iter().flat_map(|bucket| bucket.old.iter().copied()).collect();
    let new_repeats = buckets.iter().flat_map(|bucket| bucket.new.iter().copied()).collect();
    let old_neighbours = neighbours(in_new.len(), &old_repeats, direction, |old| in_new[old].same().and(Some(old)));
    let new_neighbours = neighbours(in_old.len(), &new_repeats, direction, |new| in_old[new].same());
    let runs = matcher.buckets_by_index(
        |old| Some((name_in_group(&matcher.old[old])?, old_neighbours[old]?)),
        |new| Some((name_in_group(&matcher.new[new])?, new_neighbours[new]?)),
    );
    let mut matching = Matching::unmatched(in_new.len(), in_old.len());
    for (old, new) in runs.iter().filter(|run| run.is_balanced()).flat_map(Bucket::pairs_in_order) {
        matching.pair(old, Match::Same(new));
    }
    matching
}

/// For each of the `repeats`, the nearest entry that is not one of them. A neighbour that the other version lacks gives
/// None: the "Test" below a new "Backup" may be new too. So does the end of the list, where tasks are usually added.
fn neighbours(
    count: usize,
    repeats: &HashSet<usize>,
    direction: Direction,
    old_index: impl Fn(usize) -> Option<usize>,
) -> Vec<Option<Neighbour>> {
    let mut order: Vec<usize> = (0..count).collect();
    let mut nearest = Some(Neighbour::TopOfList);
    if direction == Direction::Below {
        order.reverse();
        nearest = None;
    }
    let mut neighbours = vec![None; count];
    for index in order {
        if repeats.contains(&index) {
            neighbours[index] = nearest;
        } else {
            nearest = old_index(index).map(Neighbour::Entry);
        }
    }
    neighbours
}
