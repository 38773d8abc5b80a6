//! Task ids, such as `2`, `2.1`, `4A.1`, `2.a` and `0.V`.
//!
//! An id is one or more parts joined by dots. A part is digits with at most one letter after them. A part other than
//! the first may also be a single letter.

use crate::syntax::checklist::STARS;
use crate::text::words::split_digits;

/// Each part of an id costs a look-up, and no real list nests deeper than this.
const MOST_PARTS: usize = 12;

/// Splits a task's text into its id, without a final dot, and the rest. The id must have a dot, so that `50 rows`
/// has none.
pub fn split(text: &str) -> Option<(&str, &str)> {
    let (id, rest) = text.split_at(length(text)?);
    let rest = rest.strip_prefix('.').or(id.contains('.').then_some(rest))?;
    let next = rest.trim_start_matches(STARS).chars().next();
    next.is_none_or(|c| c.is_whitespace() || matches!(c, ':' | '：')).then_some((id, rest))
}

/// The id, if `text` is an id and nothing else. Here it needs no dot.
pub fn whole(text: &str) -> Option<&str> {
    let (id, rest) = text.split_at(length(text)?);
    matches!(rest, "" | ".").then_some(id)
}

/// `2.1.` and `2.1` are the same id.
pub fn key(id: &str) -> &str {
    id.strip_suffix('.').unwrap_or(id)
}

/// The ids of the groups that a task is in, nearest first: `2.1` and `2` for `2.1.3`.
pub fn groups_of(id: &str) -> impl Iterator<Item = &str> {
    id.rmatch_indices('.').map(|(dot, _)| &id[..dot])
}

/// The length of the id at the start of `text`.
fn length(text: &str) -> Option<usize> {
    let mut end = numbered_part(text)?;
    for _ in 1..MOST_PARTS {
        let Some(rest) = text[end..].strip_prefix('.') else { break };
        let letter = rest.starts_with(|c: char| c.is_ascii_alphabetic()).then_some(1);
        let Some(part) = numbered_part(rest).or(letter) else { break };
        end += 1 + part;
    }
    Some(end)
}

fn numbered_part(text: &str) -> Option<usize> {
    let (digits, rest) = split_digits(text);
    (!digits.is_empty()).then(|| digits.len() + usize::from(rest.starts_with(|c: char| c.is_ascii_alphabetic())))
}
