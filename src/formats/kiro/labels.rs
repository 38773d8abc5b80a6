//! The detail lines that start with a label: `_Requirements: 1.1, 1.2_` and `_Depends: 2.1_`.

use crate::syntax::page::after_bullet;
use crate::text::words::after;

fn is_markup(c: char) -> bool {
    matches!(c, '_' | '*' | '\\') || c.is_whitespace()
}

fn bare(text: &str) -> &str {
    text.trim_start_matches(is_markup)
}

fn after_colon(text: &str) -> Option<&str> {
    bare(text).strip_prefix([':', '：']).map(bare)
}

/// The rest of a text that starts with the word for a requirement.
pub fn after_requirement(text: &str) -> Option<&str> {
    ["requirements", "requirement", "需求", "要件"].iter().find_map(|word| after(word, text))
}

/// The pieces of a line that cites requirements.
pub fn requirements(line: &str) -> Option<impl Iterator<Item = &str>> {
    let text = bare(after_bullet(line).unwrap_or(line));
    let listed = match after("validates", text) {
        Some(rest) => {
            after_requirement(after_colon(rest).unwrap_or(bare(rest))).map(|rest| after_colon(rest).unwrap_or(rest))
        }
        None => after_colon(after_requirement(text)?),
    };
    listed.map(pieces)
}

/// The pieces of a line that names dependencies.
pub fn dependencies(line: &str) -> Option<impl Iterator<Item = &str>> {
    let rest = bare(after("depends", bare(after_bullet(line).unwrap_or(line)))?);
    after_colon(after("on", rest).unwrap_or(rest)).map(pieces)
}

/// What stands between the commas, less the markup and the remarks in parentheses at either end.
fn pieces(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = Some(text);
    std::iter::from_fn(move || {
        let (text, mut depth, mut piece) = (rest.take()?, 0_usize, None);
        for (at, c) in text.char_indices() {
            match c {
                '(' | '（' => depth += 1,
                ')' | '）' if depth > 0 => depth -= 1,
                _ if depth > 0 || is_markup(c) => {}
                ',' | '，' | '、' => {
                    rest = Some(&text[at + c.len_utf8()..]);
                    break;
                }
                _ => piece.get_or_insert(at..at).end = at + c.len_utf8(),
            }
        }
        Some(&text[piece.unwrap_or(0..0)])
    })
}
