//! A matching in the making, and how its remaining entries are sorted by what they have in common.

use std::hash::Hash;

use foldhash::{HashMap, HashMapExt};

use super::{Identity, Matching, unmatched};

pub struct Matcher<'a> {
    pub old: &'a [Identity<'a>],
    pub new: &'a [Identity<'a>],
    pub matching: Matching,
}

/// The indices of the old and the new entries that have one key, each in list order. Neither list is empty.
#[derive(Default)]
pub struct Bucket {
    pub old: Vec<usize>,
    pub new: Vec<usize>,
}

impl Bucket {
    pub fn pairs_in_order(&self) -> impl Iterator<Item = (usize, usize)> {
        self.old.iter().copied().zip(self.new.iter().copied())
    }

    pub fn is_balanced(&self) -> bool {
        self.old.len() == self.new.len()
    }
}

impl<'a> Matcher<'a> {
    /// Sorts the entries that have no counterpart yet by their key. An entry without a key is left out.
    pub fn buckets<K: Hash + Eq>(&self, key: impl Fn(&'a Identity<'a>) -> Option<K>) -> Vec<Bucket> {
        self.buckets_by_index(|old| key(&self.old[old]), |new| key(&self.new[new]))
    }

    pub fn buckets_by_index<K: Hash + Eq>(
        &self,
        old_key: impl Fn(usize) -> Option<K>,
        new_key: impl Fn(usize) -> Option<K>,
    ) -> Vec<Bucket> {
        let mut buckets: HashMap<K, Bucket> = HashMap::with_capacity(unmatched(&self.matching.in_new).count());
        for old in unmatched(&self.matching.in_new) {
            if let Some(key) = old_key(old) {
                buckets.entry(key).or_default().old.push(old);
            }
        }
        for new in unmatched(&self.matching.in_old) {
            if let Some(bucket) = new_key(new).and_then(|key| buckets.get_mut(&key)) {
                bucket.new.push(new);
            }
        }
        buckets.into_values().filter(|bucket| !bucket.new.is_empty()).collect()
    }
}
