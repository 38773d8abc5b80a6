//! Lines and columns. A line ends at LF, CRLF or a lone CR, as in YAML.

use std::ops::Range;

use super::BOM;

const BLOCK: usize = 2048;

/// Lines and columns start at 1. Columns count characters.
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
    after_break(text, end(text, offset))
}

/// The offset after the line break at `end`.
fn after_break(text: &str, end: usize) -> usize {
    text.len().min(end + if text.as_bytes()[end..].starts_with(b"\r\n") { 2 } else { 1 })
}

/// The indentation before `offset`. None if there is other text before it on its line.
pub fn margin(text: &str, offset: usize) -> Option<&str> {
    let before = text[..offset].trim_end_matches([' ', '\t']);
    (before.ends_with(['\n', '\r']) || before.is_empty() || before == BOM).then(|| &text[before.len()..offset])
}

/// Whether two texts differ at most in a byte-order mark, in CRLF for LF, and in a final line break.
pub fn are_equal(a: &str, b: &str) -> bool {
    a.trim_start_matches(BOM).lines().eq(b.trim_start_matches(BOM).lines())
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

    /// The line without the spaces and tabs around it.
    pub fn content(self) -> &'a str {
        self.text.trim_matches([' ', '\t'])
    }
}

/// The lines in `range`. The first line starts where the range does.
pub fn within(text: &str, range: Range<usize>) -> impl Iterator<Item = Line<'_>> + Clone {
    let (text, mut at) = (&text[..range.end], range.start);
    std::iter::from_fn(move || {
        let start = Some(at).filter(|&at| at < text.len())?;
        let end = end(text, start);
        at = after_break(text, end);
        Some(Line { start, text: &text[start..end] })
    })
}

/// Turns offsets into positions. It stores the position of every block of bytes, so a lookup reads only one block.
pub struct LineIndex<'a> {
    /// Without the byte-order mark, which takes no column.
    body: &'a [u8],
    body_start: usize,
    block_starts: Vec<Position>,
}

impl<'a> LineIndex<'a> {
    pub fn new(text: &'a str) -> Self {
        let body = text.strip_prefix(BOM).unwrap_or(text).as_bytes();
        let mut block_starts = vec![Position { line: 1, column: 1 }];
        for block in 0..body.len() / BLOCK {
            block_starts.push(block_starts[block].after(body, block * BLOCK..(block + 1) * BLOCK));
        }
        LineIndex { body, body_start: text.len() - body.len(), block_starts }
    }

    fn in_body(&self, offset: usize) -> usize {
        offset.saturating_sub(self.body_start).min(self.body.len())
    }

    pub fn position(&self, offset: usize) -> Position {
        let offset = self.in_body(offset);
        self.block_starts[offset / BLOCK].after(self.body, offset - offset % BLOCK..offset)
    }

    /// The positions of both ends of a range. Most ranges are short, so the end is counted from the start.
    pub fn positions(&self, range: Range<usize>) -> [Position; 2] {
        let start = self.position(range.start);
        if range.len() > BLOCK {
            return [start, self.position(range.end)];
        }
        let (from, to) = (self.in_body(range.start), self.in_body(range.end));
        [start, start.after(self.body, from..to.max(from))]
    }
}

impl Position {
    /// The position at the end of `part`, if `self` is the position at its start.
    fn after(self, text: &[u8], part: Range<usize>) -> Position {
        let bytes = &text[part.clone()];
        let is_break = |&at: &usize| !text[part.start + at..].starts_with(b"\r\n");
        let Some(last) = memchr::memrchr2_iter(b'\n', b'\r', bytes).find(is_break) else {
            return Position { column: self.column + characters(bytes), ..self };
        };
        let breaks =
            memchr::memchr_iter(b'\n', bytes).count() + memchr::memchr_iter(b'\r', bytes).filter(is_break).count();
        Position { line: self.line + breaks, column: 1 + characters(&bytes[last + 1..]) }
    }
}

fn characters(bytes: &[u8]) -> usize {
    bytes.iter().filter(|&&byte| byte & 0xC0 != 0x80).count()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_position_is_the_same_wherever_the_blocks_end() {
        for line_break in ["\n", "\r\n", "\r"] {
            for length in (BLOCK / 2 - 2..BLOCK / 2 + 2).chain([BLOCK * 2]) {
                for opening in ["", "a", BOM] {
                    let text = [opening, &"é".repeat(length), line_break, line_break, "ab"].concat();
                    let (index, first_end) = (LineIndex::new(&text), end(&text, 0));
                    let width = length + usize::from(opening == "a");
                    assert_eq!(index.position(first_end), Position { line: 1, column: width + 1 });
                    assert_eq!(index.position(text.len()), Position { line: 3, column: 3 });
                }
            }
        }
    }
}
