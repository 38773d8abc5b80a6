//! Decides whether two different texts describe the same work.

use std::collections::HashSet;

use super::Identity;

/// Only the first words of a text are compared, because the time for a comparison grows with the square of their number.
const MAX_WORDS: usize = 40;

/// "a" is not among these, because it tells "Part A" from "Part B".
const FILLER_WORDS: [&str; 10] = ["an", "and", "at", "for", "in", "of", "on", "the", "to", "with"];
// The words of the next three lists are spelled as `stem` leaves them.
/// At the start of a name, the verbs of one group mean the same.
const SYNONYMS: [&[&str]; 4] = [
    &["add", "build", "creat", "develop", "implement", "introduc", "writ"],
    &["correct", "fix", "repair"],
    &["delet", "drop", "remov"],
    &["refactor", "restructur"],
];
/// Adding one of these turns a task into its opposite.
const NEGATIONS: [&str; 9] = ["delet", "disabl", "drop", "no", "not", "remov", "revert", "undo", "without"];
/// Adding one of these turns a task into the work that follows it, as in "Add tests for the login page".
const FOLLOW_UPS: [&str; 6] = ["deploy", "doc", "document", "review", "test", "verify"];

/// What else is known about two entries whose texts differ.
#[derive(Clone, Copy, PartialEq)]
pub enum Evidence {
    SameWork,
    /// The two have one timestamp, so neither is a later task that follows the other.
    SameTime,
    OtherWork,
    None,
}

impl Evidence {
    /// `shares_unique_detail` is whether the two share a detail that no other entry has. One that several have, such as
    /// "The tests pass", proves nothing.
    pub fn of(old: &Identity, new: &Identity, shares_unique_detail: bool) -> Evidence {
        match (old.has_details_of(new), shares_unique_detail) {
            (true, true) => Evidence::SameWork,
            (false, false) => Evidence::OtherWork,
            _ if old.has_other_acronym_than(new) => Evidence::OtherWork,
            _ if !old.time.is_empty() && old.time == new.time => Evidence::SameTime,
            _ => Evidence::None,
        }
    }
}

impl Identity<'_> {
    /// Whether one of the two has all the details of the other.
    fn has_details_of(&self, other: &Identity) -> bool {
        let [own, other] = [self, other].map(|entry| entry.details.iter().map(|it| &**it).collect::<HashSet<&str>>());
        own.is_subset(&other) || other.is_subset(&own)
    }

    /// Whether each of the two has an acronym that the other lacks, as in "GET /loans" and "POST /loans".
    fn has_other_acronym_than(&self, other: &Identity) -> bool {
        let lacks_one = |a: &Identity, b: &Identity| a.acronyms.iter().take(MAX_WORDS).any(|it| !b.text.contains(it));
        lacks_one(self, other) && lacks_one(other, self)
    }
}

/// The words of a text without their endings, and without words such as "the".
pub fn significant_words(text: &str) -> Vec<&str> {
    // Chinese and Japanese put no spaces between words, so each of their characters counts as one.
    let is_ideograph = |c: char| ('\u{3040}'..='\u{9fff}').contains(&c);
    let words = text.split(|c: char| !c.is_alphanumeric()).flat_map(|word| word.split_inclusive(is_ideograph));
    words.filter(|word| !FILLER_WORDS.contains(word)).map(stem).take(MAX_WORDS).collect()
}

/// Cuts English endings, so that "caching", "cached" and "caches" are one word.
fn stem(word: &str) -> &str {
    let stems = ["ing", "ion", "ed", "es", "e", "s"].into_iter().filter_map(|ending| word.strip_suffix(ending));
    stems.into_iter().find(|stem| stem.len() >= 3).unwrap_or(word)
}

/// The percentage of the longer text's words that are unchanged, and whether the two texts are clearly alike.
///
/// Adding words usually describes the same work more fully. Replacing one often names other work, as in "Add the loan
/// model" and "Add the member model", so it needs a long text or the same details.
pub fn compare(old: &Vec<&str>, new: &Vec<&str>, evidence: Evidence) -> (usize, bool) {
    if starts_with_synonyms(old, new) {
        // The score is lowered, so that a candidate with the same verb is the better match.
        let (score, is_alike) = compare(old, &[&old[..1], &new[1..]].concat(), evidence);
        return (score.saturating_sub(1), is_alike);
    }
    let (shorter, longer) = if old.len() <= new.len() { (old, new) } else { (new, old) };
    if shorter.is_empty() {
        return (0, false);
    }
    let edits = strsim::generic_levenshtein(shorter, longer);
    let score = 100 * (longer.len() - edits) / longer.len();
    let removed: Vec<&str> = shorter.iter().copied().filter(|word| !longer.contains(word)).collect();
    let added: Vec<&str> = longer.iter().copied().filter(|word| !shorter.contains(word)).collect();
    let is_negation = |word: &&str| NEGATIONS.contains(word);
    let is_number = |word: &&str| word.contains(|c: char| c.is_ascii_digit());

    let are_words_only_added = edits == longer.len() - shorter.len();
    if are_words_only_added {
        let is_follow_up = matches!(evidence, Evidence::OtherWork | Evidence::None)
            && added.iter().any(|word| FOLLOW_UPS.contains(word));
        let is_other_work = is_follow_up || added.iter().any(is_negation);
        return (score, longer.starts_with(shorter) || (3 * shorter.len() >= longer.len() && !is_other_work));
    }
    if removed.iter().any(is_number) || removed.iter().chain(&added).any(is_negation) {
        return (score, false);
    }
    match (&removed[..], &added[..]) {
        ([before], [after]) if edits == 1 && is_typo(before, after) => (100, true),
        // The words may be in any order, as in "Cache the query" and "Query caching".
        _ if evidence == Evidence::SameWork => (score, removed.is_empty() || 2 * added.len() <= longer.len()),
        _ => (score, score >= 80 && evidence != Evidence::OtherWork),
    }
}

fn starts_with_synonyms(old: &[&str], new: &[&str]) -> bool {
    let ([old_verb, _, ..], [new_verb, _, ..]) = (old, new) else { return false };
    // In a name of two words, such as "Build docs", "build" may mean to compile.
    let may_compile = [old, new].iter().any(|words| matches!(words, ["build", _]));
    old_verb != new_verb && !may_compile && SYNONYMS.iter().any(|it| it.contains(old_verb) && it.contains(new_verb))
}

/// Short words that differ in one letter, such as "mail" and "main", are different words.
fn is_typo(a: &str, b: &str) -> bool {
    (5..=30).contains(&a.len().max(b.len())) && strsim::osa_distance(a, b) == 1
}
