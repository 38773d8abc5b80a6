//! Finding many words in a text in one pass.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use aho_corasick::AhoCorasick;

/// Every place where one of `words` stands in `text`, found in one pass.
fn occurrences<'a>(text: &str, words: impl IntoIterator<Item = &'a str>) -> Vec<Range<usize>> {
    let words: HashSet<&str> = words.into_iter().filter(|word| !word.is_empty()).collect();
    // Building fails only for gigabytes of words, which no file may hold.
    let searcher = (!words.is_empty()).then(|| AhoCorasick::new(words).ok()).flatten();
    searcher.iter().flat_map(|searcher| searcher.find_overlapping_iter(text)).map(|found| found.range()).collect()
}

/// Whether no letter, digit or underscore stands against this part of `text`.
pub fn stands_alone(text: &str, part: &Range<usize>) -> bool {
    let joins = |c: char| c.is_alphanumeric() || c == '_';
    !text[..part.start].ends_with(joins) && !text[part.end..].starts_with(joins)
}

/// Where each of `words` first stands alone in `text`.
pub fn mentions<'a, 'b>(text: &'a str, words: impl IntoIterator<Item = &'b str>) -> HashMap<&'a str, usize> {
    occurrences(text, words)
        .into_iter()
        .rev()
        .filter(|found| stands_alone(text, found))
        .map(|found| (&text[found.clone()], found.start))
        .collect()
}
