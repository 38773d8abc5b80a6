//! Task ids, such as `T014`, `T-014`, `TASK-014`, `T005a`, `T005_a` and `T063.5`, and ranges such as `T045-T052`.
//!
//! An id is a prefix, digits, an optional `.digits`, and an optional small letter with or without `_` before it.

use crate::syntax::checklist::STARS;
use crate::text::words::{after, split_digits};

/// Longer prefixes come first.
const PREFIXES: [&str; 3] = ["TASK-", "T-", "T"];

/// Splits a text into the single id that it starts with, and the rest.
pub fn split_single(text: &str) -> Option<(&str, &str)> {
    let mut rest = after_digits(PREFIXES.iter().find_map(|prefix| text.strip_prefix(prefix))?)?;
    rest = rest.strip_prefix('.').and_then(after_digits).unwrap_or(rest);
    rest = match rest.as_bytes() {
        [b'a'..=b'z', ..] => &rest[1..],
        [b'_', b'a'..=b'z', ..] => &rest[2..],
        _ => rest,
    };
    let is_longer_word = rest.strip_prefix('.').and_then(after_digits).is_some()
        || rest.starts_with(|c: char| c.is_ascii_alphanumeric());
    (!is_longer_word).then(|| text.split_at(text.len() - rest.len()))
}

fn after_digits(text: &str) -> Option<&str> {
    let (digits, rest) = split_digits(text);
    (!digits.is_empty()).then_some(rest)
}

/// Splits a text into the first and last id of the range that it starts with, and the rest. A single id is both.
pub fn split_range(text: &str) -> Option<([&str; 2], &str)> {
    let (first, rest) = split_single(text)?;
    let (last, rest) = rest.strip_prefix(['-', '–']).and_then(split_single).unwrap_or((first, rest));
    Some(([first, last], rest))
}

/// Splits a task's text into its id or range, and the rest. Stars and a colon may follow the id. Then must come a
/// space, a tag or the end of the line, so `T001, T002 pass` has no id.
pub fn split(text: &str) -> Option<(&str, &str)> {
    let (_, after_id) = split_range(text)?;
    let rest = after_id.trim_start_matches(STARS);
    let rest = rest.strip_prefix([':', '：']).unwrap_or(rest).trim_start_matches(STARS);
    let is_id = rest.chars().next().is_none_or(|c| c.is_whitespace() || c == '[');
    is_id.then_some((&text[..text.len() - after_id.len()], rest))
}

/// The id without its prefix and leading zeros. So a user may type `T014` as `t14` or `14`.
pub fn key(id: &str) -> &str {
    let number = PREFIXES.iter().find_map(|prefix| after(prefix, id)).unwrap_or(id);
    let (digits, _) = split_digits(number);
    let zeros = digits.len() - digits.trim_start_matches('0').len();
    &number[zeros.min(digits.len().saturating_sub(1))..]
}

/// The whole numbers between the ends of a range: 5 and 6 for `T004-T007`.
pub fn numbers_between(first: &str, last: &str) -> std::ops::Range<usize> {
    let number = |id| split_digits(key(id)).0.parse::<usize>().unwrap_or(usize::MAX);
    // `T004-T007a` includes T007.
    let has_suffix = !split_digits(key(last)).1.is_empty();
    number(first).saturating_add(1)..number(last).saturating_add(usize::from(has_suffix))
}
