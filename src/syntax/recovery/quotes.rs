//! Finds unescaped quotes and backslashes inside quoted text.

use std::ops::Range;

use super::{MessageAndHelp, ParseInput};
use crate::finding::Finding;
use crate::syntax::quoting::{self, Escape};

pub const UNCLOSED: MessageAndHelp = ("a quote is not closed", "close it at the end of this value");
pub const UNKNOWN_ESCAPE: MessageAndHelp =
    ("a backslash in double quotes does not start a known escape", "write \\\\ for a backslash");
const APOSTROPHE: MessageAndHelp =
    ("a single-quoted value contains a `'`, which ends it", "write '' for it, or use double quotes");
const INNER_QUOTE: MessageAndHelp = ("a double-quoted value contains a `\"`, which ends it", "write \\\" for it");

/// Each `quote` in `text` that is not escaped.
fn bare(text: &str, quote: u8) -> impl Iterator<Item = usize> {
    let mut bytes = text.bytes().enumerate().peekable();
    std::iter::from_fn(move || {
        loop {
            match bytes.next()? {
                (_, b'\\') if quote == b'"' => drop(bytes.next()),
                (_, b'\'') if quote == b'\'' && bytes.next_if(|&(_, next)| next == quote).is_some() => {}
                (at, byte) if byte == quote => return Some(at),
                _ => {}
            }
        }
    })
}

/// The length that the parser gives the quoted text at the start of `value`.
pub fn length(value: &str) -> Option<usize> {
    bare(&value[1..], value.as_bytes()[0]).next().map(|at| at + 2)
}

/// Whether `token` ends with the quote that it starts with. The backslash that ends a path does not escape it.
pub fn is_enclosed(token: &str) -> bool {
    let inside = token[1..].strip_suffix(&token[..1]);
    inside.is_some_and(|inside| {
        !inside.ends_with('\\') || token.starts_with('\'') || inside.ends_with("\\\\") || quoting::has_path(inside)
    })
}

/// Whether the quote at `at` looks like a closing quote: it comes after a word, and not inside one.
pub fn looks_closing(text: &str, at: usize) -> bool {
    // At the very start, it closes the empty quotation in `"" is the default`, but opens one in `""Hi" she said"`.
    let opens = match at {
        0 => !text[1..].starts_with(char::is_whitespace),
        _ => text[..at].ends_with(|c: char| c.is_whitespace() || "([{=`".contains(c)),
    };
    !opens && !text[at + 1..].starts_with(char::is_alphanumeric)
}

/// The result of checking a token that starts and ends with a quote.
pub enum Quoted {
    Valid,
    Broken(Box<Finding>),
    /// As in `"a" and "b"`, the first and the last quote may belong to different quotations.
    Several,
}

pub fn check(source: &ParseInput, token: Range<usize>) -> Quoted {
    let quote = source.text().as_bytes()[token.start];
    let inside = &source.text()[token.start + 1..token.end - 1];
    let mut to_escape: Vec<usize> = bare(inside, quote).collect();
    let is_in_word = |&at: &usize| {
        inside[..at].ends_with(char::is_alphanumeric) && inside[at + 1..].starts_with(char::is_alphanumeric)
    };
    let marks: Vec<usize> = to_escape.iter().copied().filter(|at| quote == b'"' || !is_in_word(at)).collect();
    let is_closing = |&at: &usize| looks_closing(inside, at);
    if marks.first().is_some_and(is_closing) && !marks.iter().all(is_closing) {
        return Quoted::Several;
    }
    // A quote without a partner may be an apostrophe, as in `the clerks' desks`, or a sign that one is missing.
    let mut is_certain = marks.len().is_multiple_of(2) || (quote == b'\'' && marks.iter().all(is_closing));
    let mut first_error = to_escape.first().map(|&at| (at, if quote == b'"' { INNER_QUOTE } else { APOSTROPHE }));
    let unknown = quoting::escapes(inside, source.is_json()).find(|&(_, escape)| escape == Escape::Unknown);
    if !to_escape.is_empty() {
        // An author who leaves quotes unescaped may not have meant `\"` or `''` as an escape either.
        is_certain &= !inside.contains(if quote == b'"' { "\\\"" } else { "''" });
    }
    if quote == b'"' && (unknown.is_some() || !to_escape.is_empty()) {
        let (backslashes, are_certain) = quoting::literal_backslashes(inside, source.is_json());
        to_escape.extend(backslashes);
        to_escape.sort_unstable();
        is_certain &= are_certain;
        first_error = first_error.or(unknown.map(|(at, _)| (at, UNKNOWN_ESCAPE)));
    }
    let Some((position, message)) = first_error else { return Quoted::Valid };
    let (quote, escape) = (char::from(quote), if quote == b'"' { '\\' } else { '\'' });
    let text = format!("{quote}{}{quote}", quoting::escaped_at(inside, to_escape, escape));
    Quoted::Broken(source.fixable_error(token.start + 1 + position, message, token, text, is_certain).into())
}
