//! The forms that the id of a task can have.
//!
//! These are read by hand, because they are needed in every run. Compiling one regular expression takes about 200,000
//! instructions, and checking a short list takes about 900,000.

use crate::syntax::checklist::{ID_PREFIXES, STARS, is_decoration};
use crate::text::words::{after, split_digits};

/// Ids such as `2`, `2.1`, `4A.1`, `2.a` and `0.V`.
///
/// ```text
/// id   = part ("." (part | letter))*
/// part = digits letter?
/// ```
pub mod dotted_id {
    use super::{STARS, split_digits};

    /// Each part of an id costs a look-up, and no real list nests deeper than this.
    const MAX_PARTS: usize = 12;

    /// Splits a task's text into its id, without a final dot, and the rest. The id must have a dot, so that `50 rows`
    /// has none.
    pub fn split(text: &str) -> Option<(&str, &str)> {
        let (id, rest) = text.split_at(length(text)?);
        // Some Markdown editors write `3.` as `3\.`.
        let after_dot = rest.strip_prefix('.').or_else(|| rest.strip_prefix("\\."));
        if after_dot.is_none() && !id.contains('.') {
            return None;
        }
        let rest = after_dot.unwrap_or(rest);
        let next = rest.trim_start_matches(STARS).chars().next();
        if next.is_none_or(|c| c.is_whitespace() || matches!(c, ':' | '：')) { Some((id, rest)) } else { None }
    }

    /// The id, if `text` is an id and nothing else. Here it needs no dot.
    pub fn whole(text: &str) -> Option<&str> {
        let (id, rest) = text.split_at(length(text)?);
        if matches!(rest, "" | ".") { Some(id) } else { None }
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
        for _ in 1..MAX_PARTS {
            let Some(rest) = text[end..].strip_prefix('.') else { break };
            let part = match numbered_part(rest) {
                Some(length) => length,
                None if rest.starts_with(|c: char| c.is_ascii_alphabetic()) => 1,
                None => break,
            };
            end += 1 + part;
        }
        Some(end)
    }

    fn numbered_part(text: &str) -> Option<usize> {
        let (digits, rest) = split_digits(text);
        if digits.is_empty() {
            return None;
        }
        Some(digits.len() + usize::from(rest.starts_with(|c: char| c.is_ascii_alphabetic())))
    }
}

/// Ids such as `T014`, `T-014`, `TASK-014`, `T005a`, `T005_a` and `T063.5`, and ranges such as `T045-T052`.
///
/// ```text
/// id    = ("TASK-" | "T-" | "T") digits ("." digits)? ("_"? small letter)?
/// range = id ("-" | "–") id
/// ```
pub mod prefixed_id {
    use super::{ID_PREFIXES, STARS, after, split_digits};

    /// Splits a text into the single id that it starts with, and the rest.
    pub fn split_single(text: &str) -> Option<(&str, &str)> {
        let mut rest = after_digits(ID_PREFIXES.iter().find_map(|prefix| text.strip_prefix(prefix))?)?;
        rest = rest.strip_prefix('.').and_then(after_digits).unwrap_or(rest);
        rest = match rest.as_bytes() {
            [b'a'..=b'z', ..] => &rest[1..],
            [b'_', b'a'..=b'z', ..] => &rest[2..],
            _ => rest,
        };
        let is_longer_word = rest.strip_prefix('.').and_then(after_digits).is_some()
            || rest.starts_with(|c: char| c.is_ascii_alphanumeric());
        if is_longer_word {
            return None;
        }
        Some(text.split_at(text.len() - rest.len()))
    }

    fn after_digits(text: &str) -> Option<&str> {
        let (digits, rest) = split_digits(text);
        if digits.is_empty() {
            return None;
        }
        Some(rest)
    }

    /// Splits a text into the first and last id of the range that it starts with, and the rest. A single id is both.
    pub fn split_range(text: &str) -> Option<([&str; 2], &str)> {
        let (first, rest) = split_single(text)?;
        let (last, rest) = rest.strip_prefix(['-', '–']).and_then(split_single).unwrap_or((first, rest));
        Some(([first, last], rest))
    }

    /// Splits a task's text into its id or range, and the rest. Stars and a colon may follow the id. Then must come a
    /// space, a tag or the end of the line, so `T001, T002 pass` has no id. The id may be in brackets: `[T001]`.
    pub fn split(text: &str) -> Option<(&str, &str)> {
        let in_brackets = text.strip_prefix('[');
        let text = in_brackets.unwrap_or(text);
        let (_, after_id) = split_range(text)?;
        let rest = if in_brackets.is_some() { after_id.strip_prefix(']')? } else { after_id };
        let rest = rest.trim_start_matches(STARS);
        let rest = rest.strip_prefix([':', '：']).unwrap_or(rest).trim_start_matches(STARS);
        let is_id = rest.chars().next().is_none_or(|c| c.is_whitespace() || c == '[');
        if is_id { Some((&text[..text.len() - after_id.len()], rest)) } else { None }
    }

    /// The id without its prefix and leading zeros. So a user may type `T014` as `t14` or `14`.
    pub fn key(id: &str) -> &str {
        let number = ID_PREFIXES.iter().find_map(|prefix| after(prefix, id)).unwrap_or(id);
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
}

/// Something at the start of a text that is probably meant as an id, whether or not it is a valid one.
pub struct LooseId<'a> {
    pub word: &'a str,
    /// True for `T014`, `US1-T003` and `Task 3`. False for `3` and `2-1`, which may be about anything.
    pub is_task_id: bool,
    /// The text after the id.
    pub rest: &'a str,
}

impl<'a> LooseId<'a> {
    /// Markup, emoji and up to three tags, such as `[P]`, `(optional)` or `NEW:`, may come before it.
    pub fn starting(text: &'a str) -> Option<LooseId<'a>> {
        let mut text = skip_markup(text);
        for _ in 0..3 {
            let Some((tag, rest)) = split_tag(text) else { break };
            if let Some(id) = LooseId::plain(tag)
                && id.rest.is_empty()
                && (id.is_task_id || id.word.contains('.'))
            {
                return Some(LooseId { rest, ..id });
            }
            text = skip_markup(rest);
        }
        LooseId::plain(text)
    }

    /// The id at the very start of a text, or after the word `Task`.
    fn plain(text: &'a str) -> Option<LooseId<'a>> {
        let after_word = after("task ", text);
        let text = after_word.unwrap_or(text);
        let length = text.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || b".-_".contains(byte)).count();
        let word = text[..length].trim_end_matches(['.', '-', '_']);
        let letters = &word[..word.find(|c: char| c.is_ascii_digit())?];
        let prefix = letters.trim_end_matches(['-', '_', '.']);
        let is_task_id = after_word.is_some()
            || prefix.eq_ignore_ascii_case("t")
            || prefix.eq_ignore_ascii_case("task")
            || letters.starts_with("T-")
            || word.split('-').any(|part| prefixed_id::split_single(part).is_some());
        if !is_task_id && !prefix.is_empty() {
            return None;
        }
        Some(LooseId { word, is_task_id, rest: &text[word.len()..] })
    }

    /// Whether it is written like the number of an item, as `3)` and `3-1` are. `3 retries` is not.
    pub fn is_item_number(&self) -> bool {
        self.rest.starts_with(['.', ')']) || self.word.contains(['.', '-'])
    }

    /// Whether what follows looks like a task's title: a capital letter, a tag or a separator.
    pub fn has_title(&self) -> bool {
        let text = self.rest.trim_start_matches(|c| (is_decoration(c) && c != '→') || matches!(c, '`' | ':' | '.'));
        text.starts_with(|c: char| (c.is_alphabetic() && !c.is_lowercase()) || "[|-—)".contains(c))
    }
}

fn skip_markup(text: &str) -> &str {
    text.trim_start_matches(|c| is_decoration(c) || "`_#\"-+|:]".contains(c))
}

/// Splits off a leading `[tag]`, `(tag)`, `<tag>` or `TAG:`.
fn split_tag(text: &str) -> Option<(&str, &str)> {
    match text.as_bytes().first()? {
        b'[' => text[1..].split_once(']'),
        b'(' => text[1..].split_once(')'),
        b'<' => text[1..].split_once('>'),
        _ => {
            let rest = text.trim_start_matches(|c: char| c.is_ascii_uppercase());
            Some((&text[..text.len() - rest.len()], rest.strip_prefix(':')?))
        }
    }
}
