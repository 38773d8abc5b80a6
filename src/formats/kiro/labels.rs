//! The lines below a task that start with a label: `_Requirements: 1.1, 1.2_`, `_Depends: 2.1_` and `_Blocked: why_`.
//!
//! A bullet, `_` and `*` may surround any part of such a line, and letter case is ignored.

use crate::syntax::page::{after_bullet, range_in};
use crate::text::words::after;

/// The words for a requirement that every spec may use. Longer words come first.
const REQUIREMENT_WORDS: [&str; 5] = ["requirements", "requirement", "reqs", "需求", "要件"];
const COMMAS: [char; 3] = [',', '，', '、'];
const VALIDATES_WORDS: [&str; 2] = ["validates", "验证"];

fn is_markup(c: char) -> bool {
    matches!(c, '_' | '*' | '\\') || c.is_whitespace()
}

fn skip_markup(text: &str) -> &str {
    text.trim_start_matches(is_markup)
}

fn content(line: &str) -> &str {
    let line = line.trim_ascii_start();
    skip_markup(line.strip_prefix(['-', '+']).unwrap_or(line))
}

fn after_colon(text: &str) -> Option<&str> {
    skip_markup(text).strip_prefix([':', '：']).map(skip_markup)
}

/// The `lines` of a file's `text`, where one that ends in a comma is joined with the next.
pub fn joined<'a>(text: &'a str, lines: &[&'a str]) -> impl Iterator<Item = &'a str> {
    let groups = lines.chunk_by(|line, next| {
        line.trim_end_matches(is_markup).ends_with(COMMAS)
            && after_bullet(next).is_none()
            && skip_markup(next).starts_with(|c: char| c.is_ascii_digit())
    });
    groups.map(move |group| &text[range_in(text, group[0]).start..range_in(text, group[group.len() - 1]).end])
}

/// The label with which the tasks of one spec cite requirements.
#[derive(Clone, Copy, Default)]
pub struct RequirementLabel<'a> {
    /// The word that heads the spec's requirements, such as `Requisito`.
    pub own_word: Option<&'a str>,
}

impl RequirementLabel<'_> {
    /// The rest of a text that starts with the word for a requirement.
    pub fn after_word(self, text: &str) -> Option<&str> {
        REQUIREMENT_WORDS.iter().find_map(|word| after(word, text)).or_else(|| self.after_own_word(text))
    }

    /// Up to two more letters may follow the word, for a plural such as `Requisitos` or `Anforderungen`.
    fn after_own_word(self, text: &str) -> Option<&str> {
        let mut rest = text.chars();
        for letter in self.own_word?.chars() {
            rest.next().filter(|written| match written.is_ascii() && letter.is_ascii() {
                true => written.eq_ignore_ascii_case(&letter),
                false => written.to_lowercase().eq(letter.to_lowercase()),
            })?;
        }
        let after_ending = rest.as_str().trim_start_matches(char::is_alphabetic);
        if rest.count() - after_ending.chars().count() <= 2 { Some(after_ending) } else { None }
    }

    /// The comma-separated pieces of a line that cites requirements.
    pub fn pieces(self, line: &str) -> Option<impl Iterator<Item = &str>> {
        let text = content(line);
        let cited = match VALIDATES_WORDS.iter().find_map(|word| after(word, text)) {
            // In `Validates: Requirements 1.2`, either colon may be missing.
            Some(rest) => {
                let rest = self.after_word(after_colon(rest).unwrap_or(skip_markup(rest)))?;
                after_colon(rest).unwrap_or(rest)
            }
            None => after_colon(self.after_word(text)?)?,
        };
        Some(pieces(cited))
    }
}

/// The comma-separated pieces of a line that starts with `Depends:` or `Depends on:`.
pub fn dependencies(line: &str) -> Option<impl Iterator<Item = &str>> {
    let rest = skip_markup(after("depends", content(line))?);
    after_colon(after("on", rest).unwrap_or(rest)).map(pieces)
}

/// Whether the line starts with `Blocked:`, and does not go on to deny it.
pub fn is_blocked(line: &str) -> bool {
    let reason = after("blocked", content(line)).and_then(after_colon);
    reason.is_some_and(|reason| {
        let reason = reason.trim_end_matches(is_markup);
        !["no", "none", "false"].iter().any(|denial| reason.eq_ignore_ascii_case(denial))
    })
}

/// Splits a text at its commas, its semicolons and the word `and`. Each piece is trimmed of markup, and of remarks in parentheses.
fn pieces(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = Some(text);
    std::iter::from_fn(move || {
        let (text, mut depth, mut piece) = (rest.take()?, 0_usize, None);
        for (at, c) in text.char_indices() {
            match c {
                '(' | '（' => depth += 1,
                ')' | '）' if depth > 0 => depth -= 1,
                _ if depth > 0 || is_markup(c) => {}
                ',' | '，' | '、' | ';' => {
                    let next = skip_markup(&text[at + c.len_utf8()..]);
                    rest = Some(next.strip_prefix("and ").unwrap_or(next));
                    break;
                }
                'a' if text[..at].ends_with(' ') && text[at..].starts_with("and ") => {
                    rest = Some(&text[at + "and ".len()..]);
                    break;
                }
                _ => piece.get_or_insert(at..at).end = at + c.len_utf8(),
            }
        }
        Some(&text[piece.unwrap_or(0..0)])
    })
}
