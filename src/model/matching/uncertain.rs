//! Gives the entries that are left an uncertain counterpart: one that shares most of their words, or else their id.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::hash::Hash;

use super::matcher::{Bucket, Matcher};
use super::{Identity, Match, unmatched};

/// A word that more entries have does not help to find a counterpart. This limit and the next keep the search linear.
const MAX_ENTRIES_WITH_WORD: usize = 16;
const MAX_CANDIDATES: usize = 4;

pub fn pair(matcher: &mut Matcher) {
    pair_in_order(matcher, |entry| Some((entry.key()?, entry.id.as_ref()?)));
    pair_in_order(matcher, Identity::key);
    pair_by_words(matcher);
    pair_in_order(matcher, |entry| entry.id.as_ref());
}

fn pair_in_order<'a, K: Hash + Eq>(matcher: &mut Matcher<'a>, key: impl Fn(&'a Identity<'a>) -> Option<K>) {
    for (old, new) in matcher.buckets(key).iter().flat_map(Bucket::pairs_in_order) {
        if !matcher.old[old].is_other_work_than(&matcher.new[new]) {
            matcher.matching.pair(old, Match::Unsure(new));
        }
    }
}

struct Candidate {
    old: usize,
    new: usize,
    shared_percent: usize,
    has_same_id: bool,
}

fn pair_by_words(matcher: &mut Matcher) {
    if !matcher.matching.in_new.contains(&Match::Missing) || !matcher.matching.in_old.contains(&Match::Missing) {
        return;
    }
    let mut candidates = candidates(matcher);
    candidates.sort_by_key(|candidate| Reverse((candidate.shared_percent, candidate.has_same_id)));
    for candidate in candidates {
        matcher.matching.pair(candidate.old, Match::Unsure(candidate.new));
    }
}

/// The pairs that share more than half of their words. An old entry is compared with only a few new ones.
fn candidates(matcher: &Matcher) -> Vec<Candidate> {
    let mut new_words = vec![HashSet::new(); matcher.new.len()];
    let mut entries_with: HashMap<&str, Vec<usize>> = HashMap::new();
    for new in unmatched(&matcher.matching.in_old) {
        new_words[new] = matcher.new[new].words();
        for &word in &new_words[new] {
            entries_with.entry(word).or_default().push(new);
        }
    }
    entries_with.retain(|_, entries| entries.len() <= MAX_ENTRIES_WITH_WORD);
    let same_id: HashMap<usize, usize> =
        matcher.buckets(|entry| entry.id.as_ref()).iter().flat_map(Bucket::pairs_in_order).collect();

    let mut candidates = Vec::new();
    for old in unmatched(&matcher.matching.in_new) {
        let entry = &matcher.old[old];
        let words = entry.words();
        let mut likely = sharing_most(&words, &entries_with);
        likely.extend(same_id.get(&old));
        for new in likely {
            let shared_percent = shared_percent(&words, &new_words[new]);
            if shared_percent > 50 && !entry.has_other_time_than(&matcher.new[new]) {
                candidates.push(Candidate {
                    old,
                    new,
                    shared_percent,
                    has_same_id: entry.has_id_of(&matcher.new[new]),
                });
            }
        }
    }
    candidates
}

/// The few entries that have the most of `words`.
fn sharing_most(words: &HashSet<&str>, entries_with: &HashMap<&str, Vec<usize>>) -> Vec<usize> {
    let mut entries: Vec<usize> = words.iter().filter_map(|word| entries_with.get(word)).flatten().copied().collect();
    entries.sort_unstable();
    let mut runs: Vec<&[usize]> = entries.chunk_by(|a, b| a == b).collect();
    runs.sort_by_key(|run| Reverse(run.len()));
    runs.iter().take(MAX_CANDIDATES).map(|run| run[0]).collect()
}

/// Counts the words of both texts, so "Mail" and "Mail reminders" share two of three.
fn shared_percent(old: &HashSet<&str>, new: &HashSet<&str>) -> usize {
    let shared = 2 * old.intersection(new).count();
    100 * shared / (old.len() + new.len()).max(1)
}
