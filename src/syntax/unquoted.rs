//! Finds the values that keep a YAML file from parsing for want of quotes, or through a stray backslash or bracket.
//!
//! This reads lines, not YAML, so each value that it finds is only believed once the parser confirms it.

use std::collections::HashSet;
use std::ops::Range;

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

/// A line as indentation, dashes and a key, followed by the start of a value.
struct Head<'a> {
    key: Option<&'a str>,
    /// The column of the key, or else of the last dash. Lines indented further continue the value.
    column: Option<usize>,
    value_at: usize,
}

fn head(line: Line<'_>) -> Head<'_> {
    let skip_blanks = |at: usize| line.text.len() - line.text[at..].trim_start_matches([' ', '\t']).len();
    let (mut at, mut column) = (line.indent(), None);
    while line.text[at..].starts_with("- ") || &line.text[at..] == "-" {
        (column, at) = (Some(at), skip_blanks(at + 1));
    }
    let rest = &line.text[at..];
    let name_length = match rest.chars().next() {
        Some('"' | '\'') => closing(rest).unwrap_or(0),
        _ => rest.find(|c: char| !c.is_alphanumeric() && !"_-./<".contains(c)).unwrap_or(0),
    };
    match rest[name_length..].trim_start_matches(' ').strip_prefix(':') {
        Some(value) if name_length > 0 && (value.is_empty() || value.starts_with([' ', '\t'])) => Head {
            key: Some(&rest[..name_length]),
            column: Some(at),
            value_at: skip_blanks(line.text.len() - value.len()),
        },
        _ => Head { key: None, column, value_at: at },
    }
}

pub fn find(text: &str, range: Range<usize>, is_field: &dyn Fn(&str) -> bool) -> Vec<Unquoted> {
    let anchors: HashSet<&str> = text[range.clone()]
        .split([' ', '\r', '\n', '[', ','])
        .filter_map(|word| word.strip_prefix('&'))
        .filter(|name| !name.is_empty() && !name.starts_with('&'))
        .collect();
    let (mut found, mut keys, mut parent_column) = (Vec::new(), HashSet::new(), None);
    let mut remaining = lines::within(text, range).peekable();
    while let Some(line) = remaining.next() {
        let Head { key, column, value_at } = head(line);
        keys.extend(key);
        let first = line.text[value_at..].trim_end_matches([' ', '\t']);
        let opens_block = first.is_empty()
            || first.starts_with('#')
            || (first.starts_with(['&', '!'])
                && !first.split(" #").next().unwrap_or_default().trim_end().contains(' '));
        if opens_block {
            parent_column = column.or(parent_column);
            continue;
        }
        let Some(owner) = column.or(parent_column.take()).filter(|&owner| column.is_some() || line.indent() > owner)
        else {
            continue;
        };
        parent_column = None;

        let mut continuation = Vec::new();
        while let Some(next) = remaining.next_if(|next| next.content().is_empty() || next.indent() > owner) {
            continuation.push(next);
        }
        while continuation.pop_if(|last| last.content().is_empty() || last.content().starts_with('#')).is_some() {}
        // A known key in the wrong column has another repair, so the parser's own error is left to stand.
        if continuation.iter().filter_map(|&next| head(next).key).any(|key| is_field(key) || keys.contains(key)) {
            continue;
        }
        let last = continuation.last().unwrap_or(&line);
        let start = line.start + value_at;
        let value = &text[start..last.start + last.text.trim_end_matches([' ', '\t']).len()];
        let reads_like_a_list = continuation.iter().any(|next| next.content().starts_with("- "));
        // Under a dash, a phrase before a colon is a legal key, and the lines below it may be its value.
        let is_legal_key = key.is_none()
            && !value.starts_with(RESERVED)
            && first.matches(": ").count() + usize::from(first.ends_with(':')) == 1;
        if let Some(mut unquoted) =
            judge(value, start, &anchors).filter(|_| !is_legal_key || breaks_below(first, &continuation, value_at))
        {
            unquoted.is_certain = unquoted.is_certain.map(|is_certain| is_certain && !reads_like_a_list);
            found.push(unquoted);
        }
    }
    found
}

const RESERVED: [char; 12] = ['`', '@', '%', '*', ',', ']', '}', '|', '>', '[', '"', '\''];

/// Whether `- a phrase: more` goes on below in a way that neither a further key nor its own value can.
fn breaks_below(first: &str, continuation: &[Line], key_column: usize) -> bool {
    let value = first.split_once(": ").map_or("", |(_, value)| value.trim_start());
    let mut below = continuation.iter().filter(|line| !line.content().is_empty());
    value.starts_with(['`', '@', '%'])
        || below.any(|line| match colon(line.content()) {
            Some(_) => line.indent() > key_column && !value.is_empty() && !value.starts_with(RESERVED),
            None => line.indent() <= key_column && !line.content().starts_with("- "),
        })
}

/// Decides whether `value`, which starts at `start`, needs quotes.
fn judge(value: &str, start: usize, anchors: &HashSet<&str>) -> Option<Unquoted> {
    let uncommented = without_comment(value);
    let inner_hash = uncommented.find(" #");
    let mut is_certain = Some(inner_hash.is_none());
    let culprit = match value.chars().next()? {
        '`' | '@' | '%' | ',' | ']' | '}' => 0,
        '|' | '>' => {
            let header = without_comment(value.split(['\r', '\n']).next()?);
            header[1..].contains(|c: char| !c.is_ascii_digit() && !"+- \t".contains(c)).then_some(0)?
        }
        '*' => {
            let name = &uncommented[1..];
            if anchors.contains(name) {
                return None;
            }
            let may_be_misspelt_alias =
                !anchors.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "_-".contains(c));
            is_certain = is_certain.filter(|_| !may_be_misspelt_alias);
            0
        }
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
            colon(before_comment).or(interrupting_hash)?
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

/// The first colon that YAML takes for the end of a key.
fn colon(text: &str) -> Option<usize> {
    text.match_indices(':')
        .map(|(at, _)| at)
        .find(|&at| text[at + 1..].chars().next().is_none_or(|c| " \t\r\n".contains(c)))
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
