//! Lines and columns. A line ends at LF, CRLF or a lone CR, as in YAML.

use std::ops::Range;

use super::BOM;

const BLOCK: usize = 1024;

/// Counted from 1, in characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    pub line: usize,
    pub column: usize,
}

/// The start of the line that holds `offset`.
pub fn start(text: &str, offset: usize) -> usize {
    let first = if text.starts_with(BOM) { BOM.len().min(offset) } else { 0 };
    memchr::memrchr2(b'\n', b'\r', &text.as_bytes()[..offset]).map_or(first, |at| at + 1)
}

/// The end of the line that holds `offset`, before its line break.
pub fn end(text: &str, offset: usize) -> usize {
    memchr::memchr2(b'\n', b'\r', &text.as_bytes()[offset..]).map_or(text.len(), |at| offset + at)
}

/// The start of the line after the one that holds `offset`, or the end of the text.
pub fn next(text: &str, offset: usize) -> usize {
    let end = end(text, offset);
    text.len().min(end + if text[end..].starts_with("\r\n") { 2 } else { 1 })
}

/// The blanks before `offset`, if nothing else stands before it on its line.
pub fn margin(text: &str, offset: usize) -> Option<&str> {
    let before = text[..offset].trim_end_matches([' ', '\t']);
    (before.ends_with(['\n', '\r']) || before.is_empty() || before == BOM).then(|| &text[before.len()..offset])
}

/// The line break that the text uses first.
pub fn line_break(text: &str) -> &str {
    Some(&text[end(text, 0)..next(text, 0)]).filter(|found| !found.is_empty()).unwrap_or("\n")
}

#[derive(Clone, Copy)]
pub struct Line<'a> {
    pub start: usize,
    /// Without its line break.
    pub text: &'a str,
}

impl<'a> Line<'a> {
    pub fn end(self) -> usize {
        self.start + self.text.len()
    }

    pub fn indent(self) -> usize {
        self.text.bytes().take_while(|&byte| byte == b' ').count()
    }

    pub fn content(self) -> &'a str {
        self.text.trim_matches([' ', '\t'])
    }
}

/// The lines of a part of `text` that starts at a line's start.
pub fn within(text: &str, range: Range<usize>) -> impl Iterator<Item = Line<'_>> + Clone {
    let (text, mut at) = (&text[..range.end], range.start);
    std::iter::from_fn(move || {
        let start = Some(at).filter(|&at| at < text.len())?;
        let end = end(text, start);
        at = next(text, end);
        Some(Line { start, text: &text[start..end] })
    })
}

/// Turns offsets into positions without reading a long line over and over.
pub struct LineIndex<'a> {
    text: &'a str,
    starts: Vec<usize>,
    characters_before_block: std::cell::OnceCell<Vec<usize>>,
}

impl<'a> LineIndex<'a> {
    pub fn new(text: &'a str) -> Self {
        let bytes = text.as_bytes();
        let breaks = memchr::memchr2_iter(b'\n', b'\r', bytes).filter(|&at| !bytes[at..].starts_with(b"\r\n"));
        let first = if text.starts_with(BOM) { BOM.len() } else { 0 };
        LineIndex {
            text,
            starts: [first].into_iter().chain(breaks.map(|at| at + 1)).collect(),
            characters_before_block: Default::default(),
        }
    }

    pub fn position(&self, offset: usize) -> Position {
        let offset = offset.min(self.text.len()).max(self.starts[0]);
        let line = self.starts.partition_point(|&start| start <= offset);
        let start = self.starts[line - 1];
        let before = match offset - start {
            ..BLOCK => characters(&self.text.as_bytes()[start..offset]),
            _ => self.characters_before(offset) - self.characters_before(start),
        };
        Position { line, column: before + 1 }
    }

    fn characters_before(&self, offset: usize) -> usize {
        let bytes = self.text.as_bytes();
        let totals = self.characters_before_block.get_or_init(|| {
            let running = bytes.chunks(BLOCK).scan(0, |total, block| {
                *total += characters(block);
                Some(*total)
            });
            [0].into_iter().chain(running).collect()
        });
        totals[offset / BLOCK] + characters(&bytes[offset - offset % BLOCK..offset])
    }
}

fn characters(bytes: &[u8]) -> usize {
    bytes.iter().filter(|&&byte| byte & 0xC0 != 0x80).count()
}
