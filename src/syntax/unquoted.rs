//! Finds the values that keep a YAML file from parsing for want of quotes, or through a stray backslash or bracket.
//!
//! This reads lines, not YAML, so each value that it finds is only believed once the parser confirms it.

mod entries;

use std::ops::Range;

use self::entries::{Entries, Entry, colons, head};
use super::syntax_error::UNKNOWN_ESCAPE;
use super::{Cause, Document, Fault, Repair, quoted_source};
use crate::text::Splice;
use crate::text::lines::{self, Line};

pub struct Unquoted {
    pub range: Range<usize>,
    pub is_confirmed: bool,
    /// The character that broke the value.
    culprit: usize,
    /// None when quotes around the whole are not what the writer is likely to have meant.
    is_certain: Option<bool>,
}

impl Unquoted {
    pub fn fault(&self, document: &Document) -> Fault {
        let place = document.character(self.culprit);
        let (message, help) = match &document.text[place.span.range()] {
            ":" => ("an unquoted value holds `: `, which YAML reads as a key".into(), "quote this value"),
            "#" => ("` #` starts a comment in the middle of an unquoted value".into(), "quote this value"),
            "\\" => (UNKNOWN_ESCAPE.0.into(), UNKNOWN_ESCAPE.1),
            "`" => ("an unquoted value starts with a backtick".into(), "quote this value"),
            "\"" | "'" if self.is_certain.is_none() => (
                "a quoted value holds its own kind of quote".into(),
                "escape the inner quotes, or quote this value with the other kind",
            ),
            "\"" | "'" => ("text follows the quotes that this value starts with".into(), "quote this value as a whole"),
            character => (format!("an unquoted value starts with `{character}`"), "quote this value"),
        };
        let splice = Splice { range: self.range.clone(), text: quoted_source(&document.text[self.range.clone()]) };
        let repair = self.is_certain.map(|is_certain| Repair { splices: vec![splice], is_certain });
        Fault::new(Cause::Syntax, place, message).help(help).repair(repair)
    }
}

pub fn find(text: &str, range: Range<usize>, is_field: &dyn Fn(&str) -> bool) -> Vec<Unquoted> {
    let entries = Entries::new(text, range, is_field);
    // A known key in the wrong column has another repair, so the parser's own error is left to stand.
    let has_key_below =
        |entry: &Entry| entry.continuation().filter_map(|line| head(line).key).any(|key| entries.is_known_key(key));
    let candidates = entries.all.iter().filter(|entry| entry.key != Some("<<") && !is_legal_map(entry));
    let judged = candidates.filter_map(|entry| Some((entry, judge(entry.value, entry.start)?)));
    let doubted = judged.filter(|(entry, _)| !has_key_below(entry)).map(|(entry, unquoted)| {
        let may_hide_key = entries.may_hide_key_below(entry) || entries.key_inside(entry).is_some();
        Unquoted { is_certain: unquoted.is_certain.map(|is_certain| is_certain && !may_hide_key), ..unquoted }
    });
    doubted.collect()
}

const RESERVED: [char; 12] = ['`', '@', '%', '*', ',', ']', '}', '|', '>', '[', '"', '\''];

/// Under a dash, a phrase before a colon is a legal key, unless what follows is neither its value nor a further key.
fn is_legal_map(entry: &Entry) -> bool {
    let first = &entry.value[..lines::end(entry.value, 0)];
    if entry.key.is_some() || first.starts_with(RESERVED) || colons(first).count() != 1 {
        return false;
    }
    let value = first.split_once(": ").map_or("", |(_, value)| value.trim_start());
    let breaks = |line: Line| match colons(line.content()).next() {
        Some(_) => line.indent() > entry.start_column && !value.is_empty() && !value.starts_with(RESERVED),
        None => !line.content().is_empty() && line.indent() <= entry.start_column && !line.content().starts_with("- "),
    };
    !value.starts_with(['`', '@', '%']) && !entry.continuation().any(breaks)
}

/// Decides whether `value`, which starts at `start`, needs quotes.
fn judge(value: &str, start: usize) -> Option<Unquoted> {
    let uncommented = without_comment(value);
    let inner_hash = uncommented.find(" #");
    let mut is_certain = Some(inner_hash.is_none());
    let culprit = match value.chars().next()? {
        '`' | '@' | '%' | ',' | ']' | '}' => 0,
        '|' | '>' => {
            let header = without_comment(value.split(['\r', '\n']).next()?);
            header[1..].contains(|c: char| !c.is_ascii_digit() && !"+- \t".contains(c)).then_some(0)?
        }
        // A bare name is an alias, whether or not its anchor is there.
        '*' => uncommented[1..].contains(|c: char| !c.is_alphanumeric() && !"_-".contains(c)).then_some(0)?,
        opening @ ('"' | '\'' | '[' | '{') => {
            let length = closing(value)?;
            let rest = value[length..].trim_start();
            if rest.is_empty() || rest.starts_with('#') {
                let culprit = start + unknown_escape(&value[..length])?;
                return Some(Unquoted { range: start..start + length, is_confirmed: false, culprit, is_certain: None });
            }
            if !rest.contains(char::is_alphabetic) {
                return None;
            }
            is_certain = is_certain.filter(|_| !uncommented.ends_with(opening));
            0
        }
        '&' | '!' => return None,
        _ => {
            let before_comment = &uncommented[..inner_hash.unwrap_or(uncommented.len())];
            let interrupting_hash = inner_hash.filter(|&at| uncommented[at..].contains(['\r', '\n'])).map(|at| at + 1);
            colons(before_comment).next().or(interrupting_hash)?
        }
    };
    Some(Unquoted {
        range: start..start + uncommented.len(),
        is_confirmed: false,
        culprit: start + culprit,
        is_certain,
    })
}

/// A bracket that starts the value of the line above `offset` and is never closed. The parser only trips a line later.
pub fn unclosed_bracket(text: &str, offset: usize) -> Option<usize> {
    let end = text[..lines::start(text, offset)].trim_end().len();
    let line = lines::within(text, lines::start(text, end)..end).next()?;
    let at = line.start + head(line).value_at;
    (text[at..].starts_with(['[', '{']) && closing(&text[at..]).is_none()).then_some(at)
}

/// The first backslash in double quotes that starts no escape, as in a Windows path or a regular expression.
fn unknown_escape(quoted: &str) -> Option<usize> {
    let (bytes, mut at) = (quoted.as_bytes(), quoted.starts_with('"').then_some(0)?);
    loop {
        at += memchr::memchr(b'\\', bytes.get(at..)?)?;
        let digits = match bytes.get(at + 1)? {
            b'x' => 2,
            b'u' => 4,
            b'U' => 8,
            letter if b"0abtnvfreN_LP \"/\\\t\r\n".contains(letter) => 0,
            _ => return Some(at),
        };
        if !bytes.get(at + 2..at + 2 + digits).is_some_and(|code| code.iter().all(u8::is_ascii_hexdigit)) {
            return Some(at);
        }
        at += 2;
    }
}

/// Drops what is plainly a comment on the last line. `issue #12` is not plainly one.
fn without_comment(value: &str) -> &str {
    let last_line = lines::start(value, value.len());
    let is_comment = |&at: &usize| {
        value[..at].ends_with(['\t', ' '])
            && (value[..at].ends_with("  ") || value[at + 1..].chars().next().is_none_or(|c| c == ' '))
    };
    let comment = value[last_line..].match_indices('#').map(|(at, _)| last_line + at).find(is_comment);
    value[..comment.unwrap_or(value.len())].trim_end_matches([' ', '\t'])
}

/// The length of the quoted or bracketed text that `value` starts with.
fn closing(value: &str) -> Option<usize> {
    let mut bytes = value.bytes().enumerate().peekable();
    let (mut depth, mut quote, mut previous) = (0_usize, None, b' ');
    while let Some((at, byte)) = bytes.next() {
        match (quote, byte) {
            (Some(b'"'), b'\\') => drop(bytes.next()),
            (Some(b'\''), b'\'') if bytes.next_if(|&(_, next)| next == b'\'').is_some() => {}
            (Some(open), _) => quote = Some(open).filter(|&open| open != byte),
            (None, b'"' | b'\'') if b" \r\n[{,:".contains(&previous) => quote = Some(byte),
            (None, b'#') if previous == b' ' => drop(bytes.find(|&(_, next)| next == b'\n' || next == b'\r')),
            (None, b'[' | b'{') => depth += 1,
            (None, b']' | b'}') => depth = depth.saturating_sub(1),
            _ => {}
        }
        previous = byte;
        if depth == 0 && quote.is_none() {
            return Some(at + 1);
        }
    }
    None
}

/// The text of `range` with the values turned into harmless words of the same length.
pub fn mask(text: &str, range: Range<usize>, values: &[Unquoted]) -> String {
    let (mut masked, mut at) = (String::with_capacity(range.len()), range.start);
    for value in values {
        masked.push_str(&text[at..value.range.start]);
        masked.extend(
            text[value.range.clone()]
                .bytes()
                .map(|byte| if b" \t\r\n".contains(&byte) { char::from(byte) } else { '_' }),
        );
        at = value.range.end;
    }
    masked + &text[at..range.end]
}

/// Joins the lines of a value as YAML does: a break becomes a space, and each blank line a break.
pub fn fold(source: &str) -> String {
    let mut folded = String::with_capacity(source.len());
    for line in lines::within(source, 0..source.len()) {
        match line.content() {
            "" => folded.push('\n'),
            content if folded.is_empty() || folded.ends_with('\n') => folded.push_str(content),
            content => folded.extend([" ", content]),
        }
    }
    folded
}
