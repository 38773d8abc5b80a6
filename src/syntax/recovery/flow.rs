//! Finds the items between brackets, in YAML and JSON that does not parse.

use std::ops::Range;

use super::ParseInput;
use super::quotes::{self, Quoted};
use crate::finding::Finding;
use crate::syntax::quoted_source;
use crate::text::lines;

/// Bounds the search for the end of one item on a long line.
const MAX_INNER_QUOTES: usize = 32;

enum FlowItem {
    Plain(Range<usize>),
    Quoted(Range<usize>),
    /// From a quote that is never closed to where the item seems to end.
    Unclosed(Range<usize>),
}

/// The length of the quoted or bracketed text that `value` starts with.
pub fn length(value: &str) -> Option<usize> {
    if value.starts_with(['"', '\'']) { quotes::length(value) } else { scan(value, 0, &mut drop) }
}

/// The errors in the items of the collection at the start of `range`.
pub fn errors(source: &ParseInput, range: Range<usize>) -> Vec<Finding> {
    let (text, mut errors) = (&source.text()[..range.end], Vec::new());
    scan(text, range.start, &mut |item| match item {
        FlowItem::Quoted(token) if !source.is_json() || text[token.start..].starts_with('"') => {
            if let Quoted::Broken(error) = quotes::check(source, token) {
                errors.push(*error);
            }
        }
        _ if source.is_json() => {}
        FlowItem::Unclosed(token) => errors.push(unclosed(source, token)),
        FlowItem::Plain(token) if starts_with_indicator(&text[token.clone()]) => {
            // If the item ends between two backticks, the quotes would be written into the middle of a text.
            let is_whole = text[token.clone()].matches('`').count().is_multiple_of(2);
            errors.push(needs_quotes(source, token, is_whole))
        }
        _ => {}
    });
    errors
}

/// Whether unquoted text starts with a character that YAML reserves.
pub fn starts_with_indicator(text: &str) -> bool {
    text.starts_with(['`', '@', '%', ',', ']', '}', '*']) && !is_alias(text)
}

/// Whether `text` is `*` followed by a bare name.
pub fn is_alias(text: &str) -> bool {
    let is_name = |name: &str| !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "_-".contains(c));
    text.strip_prefix('*').is_some_and(is_name)
}

/// The error for an unquoted value that starts with a reserved character.
pub fn needs_quotes(source: &ParseInput, value: Range<usize>, is_certain: bool) -> Finding {
    let text = &source.text()[value.clone()];
    let message = match &text[..1] {
        "`" => "an unquoted value starts with a backtick".into(),
        indicator => format!("an unquoted value starts with `{indicator}`"),
    };
    source.fixable_error(value.start, (&message, "quote this value"), value, quoted_source(text), is_certain)
}

/// The error for a value without a closing quote. The fix has to guess where the value ends.
pub fn unclosed(source: &ParseInput, value: Range<usize>) -> Finding {
    let text = &source.text()[value.clone()];
    source.fixable_error(value.start, quotes::UNCLOSED, value, [text, &text[..1]].concat(), false)
}

/// Visits the items of the collection that opens at `at`, and returns where it ends.
fn scan(text: &str, mut at: usize, visit: &mut dyn FnMut(FlowItem)) -> Option<usize> {
    let mut depth = 0_usize;
    loop {
        let rest = &text[at..];
        let length = match rest.as_bytes().first()? {
            b'[' | b'{' => {
                depth += 1;
                1
            }
            b']' | b'}' if depth <= 1 => return Some(at + 1),
            b']' | b'}' => {
                depth -= 1;
                1
            }
            b' ' | b'\t' | b'\r' | b'\n' | b',' | b':' => 1,
            b'#' => lines::end(rest, 0),
            b'"' | b'\'' => {
                let Some(length) = quoted_length(rest) else {
                    let item = rest[..lines::end(rest, 0)].trim_end_matches([' ', ',', ']', '}']);
                    quotes::length(rest).is_none().then(|| visit(FlowItem::Unclosed(at..at + item.len())));
                    return None;
                };
                visit(FlowItem::Quoted(at..at + length));
                length
            }
            _ => {
                let length = plain_length(rest);
                visit(FlowItem::Plain(at..at + rest[..length].trim_end_matches([' ', '\t', '\r', '\n']).len()));
                length
            }
        };
        at += length;
    }
}

/// The length of a quoted item that may have unescaped quotes inside. It ends at a quote that is followed by a comma,
/// a bracket or the like. If the item has several lines, it ends where the parser would end it.
fn quoted_length(rest: &str) -> Option<usize> {
    let ends_item = |&length: &usize| {
        rest[length..].trim_start_matches([' ', '\t']).chars().next().is_none_or(|c| ",:]}#\r\n".contains(c))
    };
    let first_line = rest.bytes().enumerate().skip(1).take_while(|(_, byte)| !b"\r\n".contains(byte));
    let quotes_on_line = first_line.filter(|&(_, byte)| byte == rest.as_bytes()[0]).map(|(at, _)| at + 1);
    let ends = quotes_on_line
        .take(MAX_INNER_QUOTES)
        .enumerate()
        .filter(|(_, length)| ends_item(length) && quotes::is_enclosed(&rest[..*length]));
    // In `"say "a", then"` the item ends where the inner double quotes are paired.
    let is_unpaired = |&(inner, _): &(usize, usize)| inner % 2 == 1 && rest.starts_with('"');
    quotes::length(rest).filter(ends_item).or_else(|| Some(ends.min_by_key(is_unpaired)?.1))
}

fn plain_length(rest: &str) -> usize {
    // Commas and brackets between backticks are code.
    let code =
        rest.strip_prefix('`').and_then(|code| code.find(['`', '\r', '\n']).filter(|&at| code[at..].starts_with('`')));
    let ends = |&at: &usize| {
        matches!(
            rest.as_bytes()[at..],
            [b',' | b'[' | b']' | b'{' | b'}', ..] | [b' ', b'#', ..] | [b':', b' ' | b'\t' | b'\r' | b'\n', ..]
        )
    };
    (code.map_or(1, |length| length + 2)..rest.len()).find(ends).unwrap_or(rest.len())
}

/// The colons that YAML takes for the end of a key.
pub fn colons(text: &str) -> impl Iterator<Item = usize> {
    memchr::memchr_iter(b':', text.as_bytes())
        .filter(|&at| text.as_bytes().get(at + 1).is_none_or(|next| b" \t\r\n".contains(next)))
}
