//! Task ids, such as `2`, `2.1`, `4A.1` and `0.V`.

use crate::syntax::checklist::STARS;
use crate::text::words::split_digits;

/// Nobody nests tasks deeper, and each part of an id costs a look-up.
const MOST_PARTS: usize = 12;

/// The id that a task's text starts with, less its last dot, and what follows that dot.
pub fn split(text: &str) -> Option<(&str, &str)> {
    let (id, rest) = text.split_at(length(text)?);
    let rest = rest.strip_prefix('.').or(id.contains('.').then_some(rest))?;
    let follower = rest.trim_start_matches(STARS).chars().next();
    follower.is_none_or(|c| c.is_whitespace() || matches!(c, ':' | '：')).then_some((id, rest))
}

/// The id that is all of `text`, which need have no dot.
pub fn whole(text: &str) -> Option<&str> {
    let (id, rest) = text.split_at(length(text)?);
    matches!(rest, "" | ".").then_some(id)
}

/// The ids of the groups that a task is in, from the nearest.
pub fn groups_of(id: &str) -> impl Iterator<Item = &str> {
    id.rmatch_indices('.').map(|(dot, _)| &id[..dot])
}

fn length(text: &str) -> Option<usize> {
    let mut end = numbered_part(text)?;
    for _ in 1..MOST_PARTS {
        let Some(rest) = text[end..].strip_prefix('.') else { break };
        let capital = rest.starts_with(|c: char| c.is_ascii_uppercase()).then_some(1);
        let Some(part) = numbered_part(rest).or(capital) else { break };
        end += 1 + part;
    }
    Some(end)
}

fn numbered_part(text: &str) -> Option<usize> {
    let (digits, rest) = split_digits(text);
    (!digits.is_empty()).then(|| digits.len() + usize::from(rest.starts_with(|c: char| c.is_ascii_alphabetic())))
}
