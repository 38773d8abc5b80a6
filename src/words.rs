//! Counting, comparing and quoting words, for rules and their messages.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::collections::{HashMap, HashSet};
use std::fmt::Display;
use std::ops::Range;

use aho_corasick::AhoCorasick;

const LONGEST_QUOTE: usize = 60;
const LONGEST_LIST: usize = 10;

/// The number of runs of characters between spaces.
pub fn count(text: &str) -> usize {
    let bytes = text.as_bytes();
    // The last byte of a no-break space, which is rare enough to take the slow way.
    if memchr::memchr(0xA0, bytes).is_some() {
        return text.split_whitespace().count();
    }
    let Some((first, rest)) = bytes.split_first() else { return 0 };
    // Chunks small enough for a one-byte sum let the compiler count many bytes at once.
    let starts = |(before, here): (&[u8], &[u8])| {
        usize::from(
            before.iter().zip(here).map(|(&a, &b)| u8::from((a <= b' ') & (b > b' '))).fold(0, u8::wrapping_add),
        )
    };
    usize::from(*first > b' ') + bytes.chunks(256).zip(rest.chunks(256)).map(starts).sum::<usize>()
}

/// A user's text in backticks, cut to a length that suits a message.
pub fn quoted(text: &str) -> String {
    format!("`{}`", clipped(text))
}

/// The last character is an ellipsis if any are left out.
pub fn clipped(text: &str) -> Cow<'_, str> {
    let mut rest = text.char_indices().skip(LONGEST_QUOTE - 1);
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
    let mut shown: Vec<String> = items.by_ref().take(LONGEST_LIST).map(|item| item.to_string()).collect();
    shown.extend(Some(items.count()).filter(|&rest| rest > 0).map(|rest| format!("{rest} more")));
    match shown.split_last() {
        Some((last, [])) => last.clone(),
        Some((last, others)) => format!("{} {conjunction} {last}", others.join(", ")),
        None => String::new(),
    }
}

fn letters(text: &str) -> impl Iterator<Item = char> {
    text.chars()
        .filter(|c| !c.is_whitespace() && !matches!(c, '_' | '-' | '\u{200b}' | '\u{feff}'))
        .flat_map(char::to_lowercase)
}

/// Equal but for letter case and spacing: `In Progress` and `in_progress`.
pub fn alike(a: &str, b: &str) -> bool {
    letters(a).eq(letters(b))
}

/// The one candidate that `text` is a slip of the hand for, if there is just one.
pub fn near_miss<'a>(text: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    if text.len() > LONGEST_QUOTE {
        return None;
    }
    let written: String = letters(text).filter(|c| !"“”‘’".contains(*c)).collect();
    let mut close: Vec<(usize, &str)> = Vec::new();
    for candidate in candidates {
        let slips_allowed = (candidate.len() / 4).min(2);
        if written.len().abs_diff(candidate.len()) <= slips_allowed + 3 {
            let slips = strsim::osa_distance(&written, &letters(candidate).collect::<String>());
            close.extend((slips <= slips_allowed).then_some((slips, candidate)));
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

/// Every place where one of `words` stands in `text`, found in one pass.
pub fn occurrences<'a>(text: &str, words: impl IntoIterator<Item = &'a str>) -> Vec<Range<usize>> {
    let words: HashSet<&str> = words.into_iter().filter(|word| !word.is_empty()).collect();
    // Building fails only for gigabytes of words, which no file may hold.
    let searcher = (!words.is_empty()).then(|| AhoCorasick::new(words).ok()).flatten();
    searcher.iter().flat_map(|searcher| searcher.find_overlapping_iter(text)).map(|found| found.range()).collect()
}

/// Where each of `words` first stands in `text` with no letter, digit or underscore against it.
pub fn mentions<'a, 'b>(text: &'a str, words: impl IntoIterator<Item = &'b str>) -> HashMap<&'a str, usize> {
    let joins = |c: char| c.is_alphanumeric() || c == '_';
    let is_whole =
        |found: &Range<usize>| !text[..found.start].ends_with(joins) && !text[found.end..].starts_with(joins);
    occurrences(text, words)
        .into_iter()
        .rev()
        .filter(is_whole)
        .map(|found| (&text[found.clone()], found.start))
        .collect()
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

/// Text that a terminal shows as it is: what would act on it or pass for a space is written as an escape.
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
        for text in ["", " ", "a", " a  b\n", &"é ".repeat(700), &"a ".repeat(129), &"word ".repeat(300)] {
            assert_eq!(count(text), text.split_whitespace().count(), "{text:?}");
        }
    }

    #[test]
    fn a_tie_is_no_near_miss() {
        assert_eq!(near_miss("Depend-On", ["depends_on", "status"]), Some("depends_on"));
        assert_eq!(near_miss("xxcluded", ["excluded", "included"]), Some("excluded"));
        assert_eq!(near_miss("encluded", ["excluded", "included"]), None);
        assert_eq!(near_miss("notes", ["name", "next"]), None);
    }
}
