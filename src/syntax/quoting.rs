//! Converts between a text and the quoted scalar that holds it. Also finds the scalars that are valid YAML but need
//! quotes or escapes to keep the author's text, such as a Windows path in double quotes.

use std::ops::Range;

use super::Node;
use super::tree::{Origin, Shape};
use crate::text::{Splice, lines, words};

const MAX_PATH_LENGTH: usize = 260;
const STANDARD_TAGS: [&str; 7] = ["!!str", "!!int", "!!float", "!!bool", "!!null", "!!timestamp", "!!binary"];

/// Puts quotes around source text and keeps its line breaks. It picks the quotes that need the fewest escapes.
pub fn quoted_source(source: &str) -> String {
    if source.contains(['"', '\\']) { format!("'{}'", source.replace('\'', "''")) } else { format!("\"{source}\"") }
}

/// Any text as one line of YAML.
pub fn double_quoted(text: &str) -> String {
    let mut quoted = String::from('"');
    for c in text.chars() {
        match c {
            '"' | '\\' => quoted.extend(['\\', c]),
            '\n' => quoted += "\\n",
            _ if words::is_invisible(c) || matches!(c, '\u{fffe}' | '\u{ffff}') => {
                quoted += &format!("\\u{:04x}", u32::from(c))
            }
            _ => quoted.push(c),
        }
    }
    quoted + "\""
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

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Escape {
    /// The syntax has no such escape.
    Unknown,
    /// An escape such as `\n` or `\b`, which may also be the start of a folder's name or of a pattern.
    Letter(u8),
    Quote,
    /// An escape that nobody writes by accident, such as `\u00e9`.
    Deliberate,
}

/// Each backslash in the text between double quotes, with the escape that it starts.
pub fn escapes(inside: &str, is_json: bool) -> impl Iterator<Item = (usize, Escape)> + Clone {
    let (bytes, mut from) = (inside.as_bytes(), 0);
    std::iter::from_fn(move || {
        let at = from + memchr::memchr(b'\\', bytes.get(from..)?)?;
        from = at + 2;
        let has_digits =
            |count| bytes.get(from..from + count).is_some_and(|code| code.iter().all(u8::is_ascii_hexdigit));
        let escape = match bytes.get(at + 1) {
            Some(b'"') => Escape::Quote,
            Some(b'\\' | b'/') => Escape::Deliberate,
            Some(b'u') if has_digits(4) => Escape::Deliberate,
            Some(&letter) if b"bfnrt".contains(&letter) => Escape::Letter(letter),
            _ if is_json => Escape::Unknown,
            Some(b'x') if has_digits(2) => Escape::Deliberate,
            Some(b'U') if has_digits(8) => Escape::Deliberate,
            Some(b'\t' | b'\r' | b'\n') => Escape::Deliberate,
            Some(&letter) if b"0aveN_LP ".contains(&letter) => Escape::Letter(letter),
            _ => Escape::Unknown,
        };
        Some((at, escape))
    })
}

/// Whether `before` ends with a drive, such as `C:`, or with the dots of a relative path.
fn is_root(before: &str) -> bool {
    let stands_alone = |rest: &str| rest.is_empty() || rest.ends_with([' ', '(', '`', '\'', '"', '=']);
    let drive = before.strip_suffix(':').and_then(|rest| rest.strip_suffix(|c: char| c.is_ascii_alphabetic()));
    drive.or(before.strip_suffix("..")).or(before.strip_suffix('.')).is_some_and(stands_alone)
}

pub fn has_path(inside: &str) -> bool {
    inside.match_indices('\\').any(|(at, _)| is_root(&inside[..at]))
}

/// Whether the escape at `at` looks like the start of a name, as in `\new`. A new line would start with a capital.
fn starts_name(inside: &str, at: usize) -> bool {
    inside[at + 2..].starts_with(|c: char| c.is_lowercase() || c.is_ascii_digit())
}

/// Whether the word that `rest` starts with has an extension, as `tests\new.rs` does.
fn ends_as_file_name(rest: &str) -> bool {
    let mut word = rest.bytes().take(MAX_PATH_LENGTH).take_while(|byte| !byte.is_ascii_whitespace());
    word.any(|byte| byte == b'.') && word.next().is_some_and(|byte| byte.is_ascii_lowercase())
}

/// For a text that does not parse: the offsets of the backslashes that were meant literally, and whether that is certain.
pub fn literal_backslashes(inside: &str, is_json: bool) -> (Vec<usize>, bool) {
    let (mut literal, mut is_certain, has_path) = (Vec::new(), true, has_path(inside));
    let mut start = 0;
    for word in inside.split_inclusive(' ') {
        let is_literal_word = has_path || escapes(word, is_json).any(|(_, escape)| escape == Escape::Unknown);
        for (at, escape) in escapes(word, is_json) {
            match escape {
                Escape::Quote => {}
                Escape::Deliberate => is_certain = false,
                Escape::Letter(b'n' | b'r' | b't') if !is_literal_word => is_certain = false,
                Escape::Letter(b'n' | b'r') if !starts_name(word, at) || word[..at].ends_with([',', ';']) => {
                    is_certain = false
                }
                Escape::Letter(_) | Escape::Unknown => literal.push(start + at),
            }
        }
        start += word.len();
    }
    (literal, is_certain)
}

/// For a text that parses: the first escape that was very likely meant as a backslash and a letter.
fn accidental_escape(inside: &str, is_json: bool) -> Option<usize> {
    let all = escapes(inside, is_json);
    let is_line_break = |(at, escape)| escape == Escape::Letter(b'n') && !starts_name(inside, at);
    let is_accident = |&(at, escape): &(usize, Escape)| match escape {
        // In `option A:\nuse it` the letter is not a drive.
        Escape::Letter(b'n') => {
            is_root(&inside[..at])
                && starts_name(inside, at)
                && !inside[..at].ends_with("A:")
                && !inside[..at].ends_with("B:")
        }
        Escape::Letter(b'b') => true,
        Escape::Letter(b'a' | b'e' | b'f' | b'r' | b'v' | b'N' | b'L' | b'P') => starts_name(inside, at),
        Escape::Letter(b't') if starts_name(inside, at) && ends_as_file_name(&inside[at..]) => true,
        Escape::Letter(letter) => letter != b' ' && is_root(&inside[..at]),
        _ => false,
    };
    let (at, escape) = all.clone().find(is_accident)?;
    let knows_escapes = inside.contains("\\\\") || (escape == Escape::Letter(b'n') && all.clone().any(is_line_break));
    (!knows_escapes).then_some(at)
}

/// The text with `escape` before the character at each of `offsets`, which are in order.
pub fn escaped_at(inside: &str, offsets: impl IntoIterator<Item = usize>, escape: char) -> String {
    let (mut escaped, mut from) = (String::with_capacity(inside.len()), 0);
    for at in offsets {
        escaped.push_str(&inside[from..at]);
        escaped.push(escape);
        from = at;
    }
    escaped + &inside[from..]
}

/// What the parser took a part of the text for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum MisreadAs {
    Tag,
    /// An anchor that no alias refers to.
    Anchor,
    Escape,
}

/// A scalar that is valid YAML, but whose value is not the text that the author wrote.
pub struct Misreading {
    pub read_as: MisreadAs,
    /// The characters that were misread.
    pub part: Range<usize>,
    pub meant: String,
    /// Gives the scalar the value `meant`.
    pub splice: Splice,
}

impl Node<'_> {
    #[inline]
    pub fn misreading(self) -> Option<Misreading> {
        match (self.shape(), self.is_decorated()) {
            (Shape::Plain, true) => self.lost_word(),
            (Shape::Quoted, false) if self.document().tree.slot(self.id()).is_unescaped => self.accidental_escape(),
            _ => None,
        }
    }

    fn lost_word(self) -> Option<Misreading> {
        let (text, span) = (self.document().text(), self.span());
        let before = text[..span.start()].trim_ascii_end();
        let word = before.rsplit([' ', '\t', '\r', '\n', '[', '{', ',']).next()?;
        let read_as = match word.chars().next()? {
            '!' if !STANDARD_TAGS.contains(&word) => MisreadAs::Tag,
            '&' if self.document().tree.slot(self.id()).origin == Origin::Own => MisreadAs::Anchor,
            _ => return None,
        };
        let range = before.len() - word.len()..span.end();
        let (part, written) = (range.start..before.len(), &text[range.clone()]);
        Some(Misreading { read_as, part, meant: fold(written), splice: Splice { range, text: quoted_source(written) } })
    }

    fn accidental_escape(self) -> Option<Misreading> {
        let inside = self.source().strip_prefix('"')?.strip_suffix('"')?;
        let start = self.span().start() + 1;
        let at = start + accidental_escape(inside, self.is_json())?;
        let letters = escapes(inside, self.is_json()).filter(|(_, escape)| matches!(escape, Escape::Letter(_)));
        let text = escaped_at(inside, letters.map(|(at, _)| at), '\\');
        let (meant, splice) = (fold(inside).replace("\\\"", "\""), Splice { range: start..start + inside.len(), text });
        Some(Misreading { read_as: MisreadAs::Escape, part: at..at + 2, meant, splice })
    }
}
