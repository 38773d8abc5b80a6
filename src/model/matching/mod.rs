//! Finds the entries of one version of a list, such as tasks or cycles, in another version.
//!
//! Merging, the rules against a base, `--only-new`, `status --base` and worktrees all use this module, so they agree.
//! Entries are matched by their text, because a replan or a second branch can give a number to other work.

mod rewording;

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::hash::Hash;

use rewording::{Evidence, compare, significant_words};

use crate::syntax::Node;

/// What an entry is recognised by.
#[derive(Clone, Default)]
pub struct Identity<'a> {
    /// The text in lower case with single spaces. Empty if it could not be read.
    text: String,
    /// Only the digits of the timestamp, so that `2026/06/02` equals `2026-06-02`.
    time: String,
    id: Option<Cow<'a, str>>,
    /// The words of the text that were written in capitals, such as `GET` or `CSV`.
    acronyms: Vec<String>,
    details: Vec<Cow<'a, str>>,
    dependencies: Vec<Cow<'a, str>>,
}

impl<'a> Identity<'a> {
    /// `text` is a task's name or a cycle's `what`. Letter case and spacing are ignored.
    pub fn new(text: &str) -> Self {
        let is_acronym = |word: &&str| word.len() > 1 && word.bytes().all(|byte| byte.is_ascii_uppercase());
        let acronyms = text.split(|c: char| !c.is_alphanumeric()).filter(is_acronym).map(str::to_lowercase).collect();
        let text = text.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase();
        Identity { text, acronyms, ..Identity::default() }
    }

    /// Entries with different timestamps are never [`Match::Same`].
    pub fn with_time(self, time: Option<&str>) -> Self {
        Identity { time: time.unwrap_or_default().chars().filter(char::is_ascii_digit).collect(), ..self }
    }

    /// The entry's number or id. Entries that share nothing else are [`Match::Unsure`].
    pub fn with_id(self, id: Option<impl Into<Cow<'a, str>>>) -> Self {
        Identity { id: id.map(Into::into), ..self }
    }

    /// Treats the id as part of the timestamp, so that entries with different ids are never [`Match::Same`].
    pub fn only_with_same_id(self) -> Self {
        Identity { time: format!("{} {}", self.time, self.id.as_deref().unwrap_or_default()), ..self }
    }

    /// More texts that describe the entry, such as a task's acceptance criteria.
    pub fn with_details(self, details: impl IntoIterator<Item = Cow<'a, str>>) -> Self {
        Identity { details: details.into_iter().collect(), ..self }
    }

    /// The names of the tasks that a task depends on. They help to tell two tasks of one name apart.
    pub fn with_dependencies(self, names: impl IntoIterator<Item = Cow<'a, str>>) -> Self {
        Identity { dependencies: names.into_iter().collect(), ..self }
    }

    /// An entry whose text cannot be read is recognised by all its other content, if that is unchanged.
    pub fn or_by_content(self, entry: Node) -> Self {
        if self.has_text() {
            return self;
        }
        let mut content = String::new();
        for (_, value) in entry.entries().filter(|(key, _)| key.text() != Some("number")) {
            value.walk(&mut |node| content.extend([node.text().unwrap_or_default(), "\n"]));
        }
        self.with_details((!content.is_empty()).then_some(content.into()))
    }

    pub fn has_text(&self) -> bool {
        !self.text.is_empty()
    }

    pub fn has_text_of(&self, other: &Identity) -> bool {
        self.text == other.text
    }

    /// Whether the two have the same text and timestamp.
    pub fn equals(&self, other: &Identity) -> bool {
        self.key().is_some() && self.key() == other.key()
    }

    pub fn has_id_of(&self, other: &Identity) -> bool {
        self.id.is_some() && self.id == other.id
    }

    /// Whether both entries have an id, and the two differ.
    pub fn has_other_id_than(&self, other: &Identity) -> bool {
        self.id.is_some() && other.id.is_some() && self.id != other.id
    }

    /// Whether both entries have a timestamp and a text, and differ in both.
    pub fn is_other_work_than(&self, other: &Identity) -> bool {
        self.has_other_time_than(other) && self.has_text() && other.has_text() && self.text != other.text
    }

    fn has_other_time_than(&self, other: &Identity) -> bool {
        !self.time.is_empty() && !other.time.is_empty() && self.time != other.time
    }

    fn key(&self) -> Option<(&str, &str)> {
        let text = if self.has_text() { self.text.as_str() } else { self.details.first()? };
        Some((text, &self.time))
    }
}

/// An entry's counterpart, as an index into the other version.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Match {
    /// The same entry, perhaps moved, renumbered or reworded.
    Same(usize),
    /// The likeliest counterpart, which may be other work. Never give it a status, a dependency or a commit.
    Unsure(usize),
    Missing,
}

impl Match {
    pub fn same(self) -> Option<usize> {
        match self {
            Match::Same(index) => Some(index),
            _ => None,
        }
    }

    /// The counterpart, whether it is certain or not.
    pub fn likeliest(self) -> Option<usize> {
        match self {
            Match::Same(index) | Match::Unsure(index) => Some(index),
            Match::Missing => None,
        }
    }

    fn at(self, index: usize) -> Match {
        match self {
            Match::Same(_) => Match::Same(index),
            Match::Unsure(_) => Match::Unsure(index),
            Match::Missing => Match::Missing,
        }
    }
}

/// The counterparts of the entries of two versions. No entry is the counterpart of two others.
#[derive(Clone, Default)]
pub struct Matching {
    /// For each old entry, where it is in the new version.
    pub in_new: Vec<Match>,
    /// For each new entry, where it is in the old version.
    pub in_old: Vec<Match>,
}

impl Matching {
    /// Takes time in proportion to the length of the two lists.
    pub fn new(old: &[Identity], new: &[Identity]) -> Matching {
        let mut matcher = Matcher { old, new, matching: Matching::unmatched(old.len(), new.len()) };
        matcher.match_unique(Identity::key);
        matcher.match_unique(|entry| Some((entry.key()?, Some(&entry.details).filter(|all| !all.is_empty())?)));
        matcher.match_repeated_texts();
        let mut candidates = matcher.candidates();
        matcher.match_reworded(&candidates);
        // An entry that has now been matched is no longer a rival for the counterpart of a similar entry.
        let Matching { in_new, in_old } = &matcher.matching;
        candidates.retain(|it| in_new[it.old] == Match::Missing && in_old[it.new] == Match::Missing);
        matcher.match_reworded(&candidates);
        matcher.match_likeliest(candidates);
        matcher.matching
    }

    pub fn unmatched(old_count: usize, new_count: usize) -> Matching {
        Matching { in_new: vec![Match::Missing; old_count], in_old: vec![Match::Missing; new_count] }
    }

    /// Adds the pairs that `part` found between the old entries `old` and the new entries `new`.
    pub fn add(&mut self, part: &Matching, old: &[usize], new: &[usize]) {
        for (&old_index, found) in old.iter().zip(&part.in_new) {
            if let Some(position) = found.likeliest() {
                self.pair(old_index, found.at(new[position]));
            }
        }
    }

    /// Whether this matching pairs one of the two entries with a third.
    fn contradicts(&self, old: usize, new: usize) -> bool {
        self.in_new[old].same().is_some_and(|other| other != new)
            || self.in_old[new].same().is_some_and(|other| other != old)
    }

    /// Does nothing if either entry has a counterpart already.
    pub fn pair(&mut self, old: usize, found: Match) {
        let Some(new) = found.likeliest() else { return };
        if self.in_new[old] == Match::Missing && self.in_old[new] == Match::Missing {
            self.in_new[old] = found;
            self.in_old[new] = found.at(old);
        }
    }
}

struct Matcher<'a> {
    old: &'a [Identity<'a>],
    new: &'a [Identity<'a>],
    matching: Matching,
}

/// The indices of old and new entries that have something in common, each in list order.
#[derive(Default)]
struct EntryGroup {
    old: Vec<usize>,
    new: Vec<usize>,
}

impl EntryGroup {
    fn pairs_in_order(&self) -> impl Iterator<Item = (usize, usize)> {
        self.old.iter().copied().zip(self.new.iter().copied())
    }

    fn is_balanced(&self) -> bool {
        self.old.len() == self.new.len()
    }
}

impl<'a> Matcher<'a> {
    /// Groups the entries that have no counterpart yet. The two functions give the key of an old and of a new index.
    fn groups_by<K: Hash + Eq>(
        &self,
        old_key: impl Fn(usize) -> Option<K>,
        new_key: impl Fn(usize) -> Option<K>,
    ) -> Vec<EntryGroup> {
        let mut groups: HashMap<K, EntryGroup> = HashMap::new();
        for (index, key) in unmatched(&self.matching.in_new).filter_map(|index| Some((index, old_key(index)?))) {
            groups.entry(key).or_default().old.push(index);
        }
        for (index, key) in unmatched(&self.matching.in_old).filter_map(|index| Some((index, new_key(index)?))) {
            groups.entry(key).and_modify(|group| group.new.push(index));
        }
        groups.into_values().filter(|group| !group.new.is_empty()).collect()
    }

    fn groups<K: Hash + Eq>(&self, key: impl Fn(&'a Identity<'a>) -> Option<K>) -> Vec<EntryGroup> {
        self.groups_by(|index| key(&self.old[index]), |index| key(&self.new[index]))
    }

    fn match_unique<K: Hash + Eq>(&mut self, key: impl Fn(&'a Identity<'a>) -> Option<K>) {
        for group in self.groups(key) {
            if let (&[old], &[new]) = (&group.old[..], &group.new[..]) {
                self.matching.pair(old, Match::Same(new));
            }
        }
    }

    /// Matches entries that share their text with others, such as two tasks named "Test", by their dependencies, their
    /// order and their neighbours.
    fn match_repeated_texts(&mut self) {
        let groups = self.groups(Identity::key);
        if groups.is_empty() {
            return;
        }
        // A neighbour only counts once it is matched, so entries with other texts are matched first, even if reworded.
        let repeated: HashSet<_> = groups.iter().map(|group| self.old[group.old[0]].key()).collect();
        let mut candidates = self.candidates();
        for candidate in &mut candidates {
            let keys = [self.old[candidate.old].key(), self.new[candidate.new].key()];
            candidate.is_alike &= !keys.iter().any(|key| repeated.contains(key));
        }
        self.match_reworded(&candidates);
        self.match_by_dependencies(&groups);

        let groups = self.groups(Identity::key);
        let (by_previous, by_next) = (self.by_neighbour(Neighbour::Previous), self.by_neighbour(Neighbour::Next));
        let is_appended = self.is_only_appended_to();
        for group in &groups {
            if is_appended || group.is_balanced() {
                // The order decides, if a neighbour confirms it. Otherwise the entries may have changed places.
                for (old, new) in group.pairs_in_order() {
                    let has_previous = by_previous.in_new[old] == Match::Same(new);
                    let has_next = by_next.in_new[old] == Match::Same(new) && !by_previous.contradicts(old, new);
                    if is_appended || has_previous || has_next {
                        self.matching.pair(old, Match::Same(new));
                    }
                }
            } else {
                for &old in &group.old {
                    let found = by_previous.in_new[old].same().or(by_next.in_new[old].same());
                    let Some(new) = found else { continue };
                    if !by_previous.contradicts(old, new) && !by_next.contradicts(old, new) {
                        self.matching.pair(old, Match::Same(new));
                    }
                }
            }
        }
        let with_same_id = self.groups(|entry| Some((entry.key()?, entry.id.as_ref()?)));
        self.pair_as_unsure(&with_same_id);
        self.pair_as_unsure(&self.groups(Identity::key));
    }

    /// Matches tasks of one name that depend on the same task. A replan may move a dependency from one to the other, so
    /// the order or a neighbour must confirm each pair.
    fn match_by_dependencies(&mut self, groups: &[EntryGroup]) {
        let by_dependency = self.by_shared_feature(|entry| entry.dependencies.iter().map(|name| (&entry.text, name)));
        let by_neighbours = [Neighbour::Previous, Neighbour::Next].map(|side| self.by_neighbour(side));
        for group in groups {
            for (position, &old) in group.old.iter().enumerate() {
                let Some(new) = by_dependency.in_new[old].same() else { continue };
                let is_in_order = group.new.get(position) == Some(&new);
                if is_in_order || by_neighbours.iter().any(|it| it.in_new[old] == Match::Same(new)) {
                    self.matching.pair(old, Match::Same(new));
                }
            }
        }
    }

    /// Pairs two entries if they share a feature, such as a detail or a dependency, that no other entry has. An entry that
    /// shares such features with two others is left out.
    fn by_shared_feature<F: Iterator<Item: Hash + Eq>>(&self, features: impl Fn(&'a Identity<'a>) -> F) -> Matching {
        let [old_owners, new_owners] = [self.old, self.new].map(|list| {
            only_values(list.iter().enumerate().flat_map(|(index, entry)| features(entry).map(move |it| (it, index))))
        });
        let links = old_owners.iter().filter_map(|(feature, &old)| Some((old, *new_owners.get(feature)?)));
        let old_of_new = only_values(links.clone().map(|(old, new)| (new, old)));
        let mut matching = Matching::unmatched(self.old.len(), self.new.len());
        for (old, new) in only_values(links).into_iter().filter(|(_, new)| old_of_new.contains_key(new)) {
            matching.pair(old, Match::Same(new));
        }
        matching
    }

    /// Whether the new list is the old one with entries added at its end. An added entry that repeats the last old
    /// one does not count, because it could as well have been inserted before it.
    fn is_only_appended_to(&self) -> bool {
        let is_prefix =
            self.old.len() <= self.new.len() && self.old.iter().zip(self.new).all(|(old, new)| old.key() == new.key());
        is_prefix && self.old.last().map(Identity::key) != self.new.get(self.old.len()).map(Identity::key)
    }

    /// Pairs entries of one text whose nearest matched neighbour on one side is the same in both versions.
    fn by_neighbour(&self, side: Neighbour) -> Matching {
        // Both versions name a neighbour by its old index.
        let old_matched = self.matching.in_new.iter().enumerate().map(|(index, found)| found.same().map(|_| index));
        let new_matched = self.matching.in_old.iter().map(|found| found.same());
        let (old_neighbours, new_neighbours) = (side.nearest(old_matched), side.nearest(new_matched));
        let groups = self.groups_by(
            |index| Some((self.old[index].key()?, old_neighbours[index])),
            |index| Some((self.new[index].key()?, new_neighbours[index])),
        );
        let mut matching = Matching::unmatched(self.old.len(), self.new.len());
        for (old, new) in groups.iter().filter(|group| group.is_balanced()).flat_map(EntryGroup::pairs_in_order) {
            matching.pair(old, Match::Same(new));
        }
        matching
    }

    fn pair_as_unsure(&mut self, groups: &[EntryGroup]) {
        for (old, new) in groups.iter().flat_map(EntryGroup::pairs_in_order) {
            if !self.old[old].is_other_work_than(&self.new[new]) {
                self.matching.pair(old, Match::Unsure(new));
            }
        }
    }

    /// Matches the entries whose text has changed. A pair is certain if the two are clearly alike, and each is the
    /// other's best candidate.
    fn match_reworded(&mut self, candidates: &[Candidate]) {
        let mut of_old: HashMap<usize, Vec<Candidate>> = HashMap::new();
        let mut of_new: HashMap<usize, Vec<Candidate>> = HashMap::new();
        for &candidate in candidates {
            of_old.entry(candidate.old).or_default().push(candidate);
            of_new.entry(candidate.new).or_default().push(candidate);
        }
        let best_of_new: HashMap<_, _> = of_new.iter().map(|(&new, rivals)| (new, self.clear_best(rivals))).collect();
        let best_of_old = of_old.values().filter_map(|rivals| self.clear_best(rivals));
        // An entry that is the best candidate of two others may combine their work, so it is matched with neither.
        for (new, old) in only_values(best_of_old.map(|best| (best.new, best.old))) {
            if best_of_new[&new].is_some_and(|best| best.old == old) {
                self.matching.pair(old, Match::Same(new));
            }
        }
    }

    /// Gives the entries that are left an uncertain counterpart: one with their id, or else with half of their words.
    fn match_likeliest(&mut self, mut candidates: Vec<Candidate>) {
        self.pair_as_unsure(&self.groups(|entry| entry.id.as_ref()));
        candidates.retain(|candidate| candidate.is_alike || candidate.score >= HALF);
        candidates.sort_by_key(|candidate| Reverse(candidate.score));
        for candidate in candidates {
            self.matching.pair(candidate.old, Match::Unsure(candidate.new));
        }
    }

    /// The one candidate that is clearly alike and better than the rest. Among several that are clearly alike, the
    /// best must also have kept its id.
    fn clear_best(&self, candidates: &[Candidate]) -> Option<Candidate> {
        let best = *candidates.iter().max_by_key(|candidate| candidate.score).filter(|best| best.is_alike)?;
        let has_same_id = self.old[best.old].has_id_of(&self.new[best.new]);
        let is_rival = |other: &&Candidate| other.score == best.score || (other.is_alike && !has_same_id);
        (candidates.iter().filter(is_rival).count() == 1).then_some(best)
    }

    /// Compares each unmatched old entry with the few unmatched new entries that share its rare words.
    fn candidates(&self) -> Vec<Candidate> {
        if !self.matching.in_new.contains(&Match::Missing) || !self.matching.in_old.contains(&Match::Missing) {
            return Vec::new();
        }
        let mut new_words = HashMap::new();
        let mut entries_with: HashMap<&str, Vec<usize>> = HashMap::new();
        for new in unmatched(&self.matching.in_old) {
            let words = significant_words(&self.new[new].text);
            for &word in &words {
                let entries = entries_with.entry(word).or_default();
                entries.extend((entries.last() != Some(&new)).then_some(new));
            }
            new_words.insert(new, words);
        }
        let with_same_id = self.groups(|entry| entry.id.as_ref());
        let same_id: HashMap<usize, usize> = with_same_id.iter().flat_map(EntryGroup::pairs_in_order).collect();
        let by_details = self.by_shared_feature(|entry| entry.details.iter());

        let mut candidates = Vec::new();
        for old in unmatched(&self.matching.in_new) {
            let words = significant_words(&self.old[old].text);
            let sharing: Vec<&Vec<usize>> = words.iter().filter_map(|word| entries_with.get(word)).collect();
            let mut likely = most_frequent(sharing.iter().filter(|entries| entries.len() <= COMMON_WORD).copied());
            if sharing.is_empty() {
                // A name of one misspelled word shares no word with its correction.
                likely.extend(same_id.get(&old));
            }
            for new in likely.into_iter().filter(|&new| !self.old[old].has_other_time_than(&self.new[new])) {
                let evidence = Evidence::of(&self.old[old], &self.new[new], by_details.in_new[old] == Match::Same(new));
                let (score, is_alike) = compare(&words, &new_words[&new], evidence);
                candidates.push(Candidate { old, new, score, is_alike });
            }
        }
        candidates
    }
}

/// The indices of the entries that have no counterpart.
pub fn unmatched(matches: &[Match]) -> impl Iterator<Item = usize> {
    (0..matches.len()).filter(|&index| matches[index] == Match::Missing)
}

/// The value of each key that has only one.
fn only_values<K: Hash + Eq>(pairs: impl Iterator<Item = (K, usize)>) -> HashMap<K, usize> {
    let mut values = HashMap::new();
    for (key, value) in pairs {
        values.entry(key).or_insert(Some(value)).take_if(|known| *known != value);
    }
    values.into_iter().filter_map(|(key, value)| Some((key, value?))).collect()
}

#[derive(Clone, Copy)]
enum Neighbour {
    Previous,
    Next,
}

impl Neighbour {
    /// For each position, the nearest matched entry on this side of it. None means the end of the list.
    fn nearest(self, matched: impl DoubleEndedIterator<Item = Option<usize>>) -> Vec<Option<usize>> {
        let mut last = None;
        let carry = |entry: Option<usize>| {
            last = entry.or(last);
            last
        };
        match self {
            Neighbour::Previous => matched.map(carry).collect(),
            Neighbour::Next => matched.rev().map(carry).collect::<Vec<_>>().into_iter().rev().collect(),
        }
    }
}

/// A new entry that may be an old one, reworded.
#[derive(Clone, Copy)]
struct Candidate {
    old: usize,
    new: usize,
    /// The percentage of the longer text's words that are unchanged.
    score: usize,
    is_alike: bool,
}

const HALF: usize = 50;
/// A word that more entries have does not help to find a counterpart. This limit and the next keep the search linear.
const COMMON_WORD: usize = 16;
const MAX_CANDIDATES: usize = 4;

/// The few indices that most of the lists contain.
fn most_frequent<'a>(lists: impl Iterator<Item = &'a Vec<usize>>) -> Vec<usize> {
    let mut all: Vec<usize> = lists.flatten().copied().collect();
    all.sort_unstable();
    let mut runs: Vec<&[usize]> = all.chunk_by(|a, b| a == b).collect();
    runs.sort_by_key(|run| Reverse(run.len()));
    runs.iter().take(MAX_CANDIDATES).map(|run| run[0]).collect()
}

#[cfg(test)]
mod tests {
    use super::Match::{Missing, Same, Unsure};
    use super::*;

    /// The tasks are separated by `|`, and numbered in order.
    fn matches(old: &str, new: &str) -> Vec<Match> {
        let tasks = |names: &str| -> Vec<Identity> {
            names
                .split('|')
                .zip(1..)
                .map(|(name, number)| Identity::new(name).with_id(Some(number.to_string())))
                .collect()
        };
        Matching::new(&tasks(old), &tasks(new)).in_new
    }

    #[test]
    fn a_name_counts_and_a_number_does_not() {
        assert_eq!(matches("Query|Mail|Page", "Backup|mail|Query"), [Same(2), Same(1), Missing]);
        assert_eq!(matches("Query|Mail", "Query|Backup"), [Same(0), Unsure(1)]);
    }

    #[test]
    fn clear_rewordings_are_the_same_entry() {
        for (old, new) in [
            ("Mail", "Mail reminders"),
            ("Step 3", "Step 3, in full"),
            ("Endpiont", "Endpoint"),
            ("Create the loan model", "Implement the loan model"),
            ("Add login", "Implement login"),
            ("Drop the export", "Remove export"),
            ("Fix mail queue", "Repair mail queue"),
            ("Cache the query", "Caching of queries and the query"),
            ("Create the project", "Create the project (done with cargo, and no workspace was needed after all)"),
            ("实现登录", "实现登录页面"),
        ] {
            assert_eq!(matches(old, new), [Same(0)], "{old} and {new}");
        }
    }

    #[test]
    fn a_matched_entry_is_no_rival() {
        let old = "Create the user model in src/user.py|Create the post model in src/post.py";
        let new =
            "Create the user model in src/user.py (done, and all 3 tests pass now)|Create post models in src/post.py";
        assert_eq!(matches(old, new), [Same(0), Same(1)]);
    }

    #[test]
    fn similar_names_of_other_work_are_not() {
        for (old, new) in [
            ("Add the loan model", "Add the member model"),
            ("Build the loan model", "Test the loan model"),
            ("Build docs", "Write docs"),
            ("Step 3", "Step 4"),
            ("Part A", "Part B"),
            ("Convert CSV to JSON", "Convert JSON to CSV"),
            ("Legacy export", "Remove legacy export"),
            ("Fix the mail page", "Fix the main page"),
            ("Add the login page", "Add tests for the login page"),
            ("Write a contract test for GET /api/loans", "Write a contract test for POST /api/loans"),
        ] {
            assert_eq!(matches(old, new), [Unsure(0)], "{old} and {new}");
        }
        assert_eq!(matches("Mail", "Mail backup|Mail reminders"), [Unsure(0)]);
        assert_eq!(matches("Build REST API|Build UI", "Build REST API and UI"), [Unsure(0), Missing]);
    }

    #[test]
    fn repeated_names_go_by_order_and_neighbours() {
        let plan = "Server|Test|Client|Test";
        assert_eq!(matches(plan, "Design|Review|Server|Test|Client|Test"), [Same(2), Same(3), Same(4), Same(5)]);
        assert_eq!(matches(plan, "Server|Client|Test"), [Same(0), Missing, Same(1), Same(2)]);
        assert_eq!(matches(plan, "Client|Test|Server|Test"), [Same(2), Unsure(1), Same(0), Unsure(3)]);
        assert_eq!(
            matches(plan, "Server code|Test|Docs|Test|Client code|Test"),
            [Same(0), Unsure(1), Same(4), Same(5)]
        );
        assert_eq!(matches("Server|Test", plan), [Same(0), Same(1)]);
        assert_eq!(matches("Test|Test", "Test"), [Unsure(0), Missing]);
    }

    #[test]
    fn a_cycle_needs_its_time_and_its_text() {
        let cycle = |what, time| [Identity::new(what).with_time(Some(time)).with_id(Some("4"))];
        let old = cycle("Built the form", "2026-06-02 10:00");
        let found = |what, time| Matching::new(&old, &cycle(what, time)).in_new[0];
        assert_eq!(found("Built the form", "2026/06/02T10:00"), Same(0));
        assert_eq!(found("Built the form", "2026-06-02 11:00"), Unsure(0));
        assert_eq!(found("Built the page", "2026-06-02 10:00"), Unsure(0));
        assert_eq!(found("Built the page", "2026-06-02 11:00"), Missing);
    }

    #[test]
    fn many_reworded_entries_are_found() {
        let list = |note| Vec::from_iter((0..50_000).map(|number| Identity::new(&format!("Step {number} {note}"))));
        let matching = Matching::new(&list(""), &list("again"));
        assert!(matching.in_new.iter().enumerate().all(|(index, &found)| found == Same(index)));
    }
}
