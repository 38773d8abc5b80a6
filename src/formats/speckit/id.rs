//! Task ids, such as `T014`, `T005a` and `T063.5`, and ranges of them.

use crate::syntax::checklist::STARS;
use crate::text::words::split_digits;

/// An id as it is compared, without its leading zeros.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Id<'a> {
    pub number: u64,
    fraction: Option<u64>,
    letter: &'a str,
}

impl<'a> Id<'a> {
    pub fn whole(number: u64) -> Id<'a> {
        Id { number, fraction: None, letter: "" }
    }

    /// The id that a text starts with, and what follows it.
    pub fn split(text: &'a str) -> Option<(Id<'a>, &'a str)> {
        let (number, rest) = split_number(text.strip_prefix('T')?)?;
        let fraction = rest.strip_prefix('.').and_then(split_number);
        let rest = fraction.map_or(rest, |(_, rest)| rest);
        let (letter, rest) = rest.split_at(match rest.as_bytes() {
            [b'a'..=b'z', ..] => 1,
            [b'_', b'a'..=b'z', ..] => 2,
            _ => 0,
        });
        let goes_on =
            matches!(rest.as_bytes(), [b'.', b'0'..=b'9', ..]) || rest.starts_with(|c: char| c.is_ascii_alphanumeric());
        (!goes_on).then_some((Id { number, fraction: fraction.map(|(fraction, _)| fraction), letter }, rest))
    }
}

fn split_number(text: &str) -> Option<(u64, &str)> {
    let (digits, rest) = split_digits(text);
    Some((digits.parse().ok()?, rest))
}

/// The id or range that a text starts with, as its first and last id, and what follows it.
pub fn split_range(text: &str) -> Option<([Id<'_>; 2], &str)> {
    let (first, rest) = Id::split(text)?;
    let (last, rest) = rest.strip_prefix(['-', '–']).and_then(Id::split).unwrap_or((first, rest));
    Some(([first, last], rest))
}

/// The id that a task's text starts with, as it is written, and what follows it.
pub fn split(text: &str) -> Option<(&str, &str)> {
    let (_, after) = split_range(text)?;
    let rest = after.trim_start_matches(STARS);
    let rest = rest.strip_prefix([':', '：']).unwrap_or(rest).trim_start_matches(STARS);
    let is_id = rest.chars().next().is_none_or(|c| c.is_whitespace() || c == '[');
    is_id.then_some((&text[..text.len() - after.len()], rest))
}

/// Whether a user means this id. They may leave out the `T` and the leading zeros.
pub fn is_typed_as(id: &str, typed: &str) -> bool {
    split_range(id) == split_range(&format!("T{}", typed.trim_start_matches(['T', 't'])))
}
