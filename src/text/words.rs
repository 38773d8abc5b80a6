//! Counting, comparing, finding and quoting words, for rules and their messages.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::collections::{HashMap, HashSet};
use std::fmt::Display;
use std::ops::Range;

use aho_corasick::AhoCorasick;

/// The most characters of a user's text that a message quotes.
const MAX_QUOTE_LENGTH: usize = 60;
/// The most items that a message lists.
const MAX_LIST_LENGTH: usize = 10;
/// No key, allowed value or id is longer than this, so a longer text is not a typo for one.
const MAX_WORD_LENGTH: usize = 60;

/// The number of words, where any Unicode white space separates two words.
pub fn count(text: &str) -> usize {
    // Every space outside ASCII starts with one of these bytes, but for the Ogham space, which is drawn as a line.
    let mut wide_characters = memchr::memchr3_iter(0xC2, 0xE2, 0xE3, text.as_bytes());
    if !text.is_ascii() && wide_characters.any(|at| text[at..].starts_with(char::is_whitespace)) {
        return text.split_whitespace().count();
    }
    // The word budgets count every value, and `split_whitespace` would add a sixth to the instructions of a check.
    // This counts the places where a word starts, in chunks whose sum fits a byte, which the compiler can vectorize.
    let bytes = text.as_bytes();
    let Some((&first, rest)) = bytes.split_first() else { return 0 };
    let mut total = usize::from(first > b' ');
    for (previous, current) in bytes.chunks(256).zip(rest.chunks(256)) {
        let starts = previous.iter().zip(current).map(|(&a, &b)| u8::from((a <= b' ') & (b > b' ')));
        total += usize::from(starts.fold(0, u8::wrapping_add));
    }
    total
}

fn letters(text: &str) -> impl Iterator<Item = char> {
    text.chars()
        .filter(|c| !c.is_whitespace() && !matches!(c, '_' | '-' | '\u{200b}' | '\u{feff}'))
        .flat_map(char::to_lowercase)
}

/// Whether two texts differ only in letter case and spacing, as `In Progress` and `in_progress` do.
pub fn alike(a: &str, b: &str) -> bool {
    letters(a).eq(letters(b))
}

/// Where a text has a run of digits.
pub fn numbers_in(text: &str) -> impl Iterator<Item = std::ops::Range<usize>> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let start = end + text[end..].bytes().position(|byte| byte.is_ascii_digit())?;
        end = start + split_digits(&text[start..]).0.len();
        Some(start..end)
    })
}

/// The candidate that `text` is probably a typo for. None if no candidate is close, or if two are equally close.
pub fn near_miss<'a>(text: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    if text.len() > MAX_WORD_LENGTH {
        return None;
    }
    let written: String = letters(text).filter(|c| !"“”‘’".contains(*c)).collect();
    let mut close: Vec<(usize, &str)> = Vec::new();
    for candidate in candidates {
        let max_typos = (candidate.len() / 4).min(2);
        if written.len().abs_diff(candidate.len()) <= max_typos + 3 {
            let typos = strsim::osa_distance(&written, &letters(candidate).collect::<String>());
            close.extend((typos <= max_typos).then_some((typos, candidate)));
        }
    }
    close.sort_unstable();
    match close[..] {
        [(best, _), (second, _), ..] if best == second => None,
        _ => close.first().map(|&(_, candidate)| candidate),
    }
}

/// Splits after the leading ASCII digits.
pub fn split_digits(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().take_while(u8::is_ascii_digit).count())
}

/// The rest of `text` after an ASCII `prefix` in any letter case.
pub fn after<'a>(prefix: &str, text: &'a str) -> Option<&'a str> {
    text.split_at_checked(prefix.len()).filter(|(start, _)| start.eq_ignore_ascii_case(prefix)).map(|(_, rest)| rest)
}

/// Orders ids with their numbers compared as numbers: `T-2` before `T-10`.
pub fn natural_order(mut a: &str, mut b: &str) -> Ordering {
    loop {
        let ((digits_a, rest_a), (digits_b, rest_b)) = (split_digits(a), split_digits(b));
        let (mut chars_a, mut chars_b) = (rest_a.chars(), rest_b.chars());
        let next = chars_a.next();
        match (digits_a.len(), digits_a, next).cmp(&(digits_b.len(), digits_b, chars_b.next())) {
            Ordering::Equal if next.is_some() => (a, b) = (chars_a.as_str(), chars_b.as_str()),
            order => return order,
        }
    }
}

/// Whether this part of `text` has no letter, digit or underscore directly before or after it.
pub fn is_whole_word(text: &str, part: &Range<usize>) -> bool {
    let is_word_character = |c: char| c.is_alphanumeric() || c == '_';
    !text[..part.start].ends_with(is_word_character) && !text[part.end..].starts_with(is_word_character)
}

/// The offset at which each of `words` first appears in `text` as a whole word. It reads the text once.
pub fn mentions<'a, 'b>(text: &'a str, words: impl IntoIterator<Item = &'b str>) -> HashMap<&'a str, usize> {
    let words: HashSet<&str> = words.into_iter().filter(|word| !word.is_empty()).collect();
    let mut first_offsets = HashMap::new();
    // Building the searcher fails only for gigabytes of words, which no file may hold.
    if !words.is_empty()
        && let Ok(searcher) = AhoCorasick::new(words)
    {
        for found in searcher.find_overlapping_iter(text).filter(|found| is_whole_word(text, &found.range())) {
            first_offsets.entry(&text[found.range()]).or_insert(found.start());
        }
    }
    first_offsets
}

/// A user's text in backticks, cut to a length that suits a message.
pub fn quoted(text: &str) -> String {
    format!("`{}`", clipped(text))
}

/// Cuts a long text to a length that suits a message, and ends it with an ellipsis.
pub fn clipped(text: &str) -> Cow<'_, str> {
    let mut rest = text.char_indices().skip(MAX_QUOTE_LENGTH - 1);
    match (rest.next(), rest.next()) {
        (Some((end, _)), Some(_)) => format!("{}…", text[..end].trim_end()).into(),
        _ => text.into(),
    }
}

/// `1 task`, `2 tasks`, `2 advisories`.
pub fn plural(number: usize, noun: &str) -> String {
    match (number, noun.strip_suffix("ry")) {
        (1, _) => format!("1 {noun}"),
        (_, Some(stem)) => format!("{number} {stem}ries"),
        _ if noun.ends_with('x') => format!("{number} {noun}es"),
        _ => format!("{number} {noun}s"),
    }
}

/// `a, b or c`. A long list ends with a count of the rest.
pub fn list<T: Display>(items: impl IntoIterator<Item = T>, conjunction: &str) -> String {
    let mut items = items.into_iter();
    let mut shown: Vec<String> = items.by_ref().take(MAX_LIST_LENGTH).map(|item| item.to_string()).collect();
    shown.extend(Some(items.count()).filter(|&rest| rest > 0).map(|rest| format!("{rest} more")));
    match shown.split_last() {
        Some((last, [])) => last.clone(),
        Some((last, others)) => format!("{} {conjunction} {last}", others.join(", ")),
        None => String::new(),
    }
}

/// Makes text safe to print. Control characters, invisible characters and no-break spaces are written as escapes.
pub fn printable(text: &str) -> Cow<'_, str> {
    if text.bytes().fold(true, |plain, byte| plain & (b' '..=b'~').contains(&byte)) {
        return text.into();
    }
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        if is_invisible(c) || c == '\u{a0}' { shown.extend(c.escape_default()) } else { shown.push(c) }
    }
    shown.into()
}

pub fn is_invisible(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{61c}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{feff}')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_words_across_chunks() {
        for (text, words) in [("", 0), (" ", 0), ("a", 1), (" a  b\n", 2), (&"a ".repeat(129), 129)] {
            assert_eq!(count(text), words, "{text:?}");
        }
    }

    #[test]
    fn every_kind_of_space_separates_words() {
        assert_eq!(count("a\u{a0}b\u{3000}c\u{2003}d\te é"), 6);
    }

    #[test]
    fn a_tie_is_no_near_miss() {
        assert_eq!(near_miss("Depend-On", ["depends_on", "status"]), Some("depends_on"));
        assert_eq!(near_miss("xxcluded", ["excluded", "included"]), Some("excluded"));
        assert_eq!(near_miss("encluded", ["excluded", "included"]), None);
        assert_eq!(near_miss("notes", ["name", "next"]), None);
    }
}
