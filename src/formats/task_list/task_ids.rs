//! The forms that the id of a task can have.
//!
//! These are read by hand, because they are needed in every run. Compiling one regular expression takes about 200,000
//! instructions, and checking a short list takes about 900,000.

use crate::syntax::checklist::{ID_PREFIXES, STARS, is_decoration};
use crate::text::words::{self, after, split_digits};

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
        let rest = after_dot.or(id.contains('.').then_some(rest))?;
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
        for _ in 1..MAX_PARTS {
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

/// After an id, one of these words starts a remark about the task, as in `T003: merged into T002`.
const REMARK_WORDS: &str = "and are blocks can deleted depends dropped is merged moved must n/a obsolete removed requires \
                            reserved skipped superseded was";
/// Ids that start like this name requirements, stories and review items, which have boxes but are not tasks.
const OTHER_ID_PREFIXES: &str = "ac chk fr nfr req sc us";

/// Something at the start of a text that is probably meant as an id, whether or not it is a valid one.
pub struct LooseId<'a> {
    pub word: &'a str,
    pub shape: IdShape,
    /// The text after the id.
    pub rest: &'a str,
}

#[derive(Clone, Copy, PartialEq)]
pub enum IdShape {
    /// `T014`, `US1-T003` or `Task 3`, which can only be a task.
    Task,
    /// `3` or `2-1`, which may be about anything.
    Number,
    /// `FIX-001` or `A.1`.
    Code,
}

impl<'a> LooseId<'a> {
    /// Markup, emoji and up to three tags, such as `[P]`, `(optional)` or `NEW:`, may come before it.
    pub fn starting(text: &'a str) -> Option<LooseId<'a>> {
        let skip_markup = |text: &'a str| text.trim_start_matches(|c| is_decoration(c) || "`_#\"-".contains(c));
        let mut text = skip_markup(text);
        for _ in 0..3 {
            let Some((tag, rest)) = split_tag(text) else { break };
            if let Some(id) =
                LooseId::plain(tag).filter(|id| id.rest.is_empty() && (id.is_task_id() || id.word.contains('.')))
            {
                return Some(LooseId { rest, ..id });
            }
            text = skip_markup(rest);
        }
        LooseId::plain(text)
    }

    /// The id at the very start of a text, or after a word such as `Task`.
    fn plain(text: &'a str) -> Option<LooseId<'a>> {
        let after_word = ["task ", "任务", "タスク"].iter().find_map(|word| after(word, text)).map(str::trim_start);
        let text = after_word.or_else(|| after("step ", text)).unwrap_or(text);
        let length = text.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || b".-_".contains(byte)).count();
        let word = text[..length].trim_end_matches(['.', '-', '_']);
        let (letters, digits) = word.split_at(word.find(|c: char| c.is_ascii_digit())?);
        let prefix = letters.trim_end_matches(['-', '_', '.']);
        let has_task_part = || word.split('-').skip(1).any(|part| prefixed_id::split_single(part).is_some());
        let shape = match prefix {
            "" if after_word.is_none() => IdShape::Number,
            "" | "T" | "t" | "TASK" | "Task" | "task" => IdShape::Task,
            _ if letters.starts_with("T-") || has_task_part() => IdShape::Task,
            _ if prefix.contains(char::is_lowercase) || is_one_of(OTHER_ID_PREFIXES, prefix) => return None,
            // `S3`, `P0` and `UTF-8` are names. A code has a leading zero, or is like `A.1`.
            _ if (digits.starts_with('0') && digits.len() > 1)
                || (prefix.len() == 1 && text[..length].contains('.')) =>
            {
                IdShape::Code
            }
            _ => return None,
        };
        Some(LooseId { word, shape, rest: &text[word.len()..] })
    }

    pub fn is_task_id(&self) -> bool {
        self.shape == IdShape::Task
    }

    pub fn is_prefixed(&self) -> bool {
        !self.word.starts_with(|c: char| c.is_ascii_digit())
    }

    /// The text after the id, without the punctuation and markup in between.
    pub fn text_after(&self) -> &'a str {
        self.rest.trim_start_matches(|c| is_decoration(c) && c != '→' || matches!(c, '`' | ':' | '.'))
    }

    /// Whether a remark about the task follows, as in `T005 and T006 can run together`.
    pub fn has_remark(&self) -> bool {
        let text = self.text_after().trim_start_matches(['-', '—', '(', ' ']);
        is_one_of(REMARK_WORDS, text.split(|c: char| !c.is_alphabetic() && c != '/').next().unwrap_or_default())
    }

    /// Whether one of Spec Kit's tags follows.
    pub fn has_tag(&self) -> bool {
        ["[P]", "[US"].iter().any(|tag| self.text_after().starts_with(tag))
    }

    /// Whether what follows looks like a task's title: a capital letter, a tag or a separator.
    pub fn has_title(&self) -> bool {
        let starts_title = |c: char| (c.is_alphabetic() && !c.is_lowercase()) || "[|-—)".contains(c);
        self.text_after().starts_with(starts_title) && !self.has_remark()
    }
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

/// Whether `word` is among the space-separated `choices`, apart from letter case and punctuation.
pub fn is_one_of(choices: &str, word: &str) -> bool {
    choices.split(' ').any(|choice| words::alike(choice, word))
}
