//! Converts between byte offsets and the protocol's positions, whose lines and columns start at 0.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::text::BOM;
use crate::text::lines::{self, LineIndex};

/// What a column counts.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Encoding {
    Utf8,
    #[default]
    Utf16,
}

#[derive(Clone, Copy, Deserialize, Serialize)]
pub struct Position {
    pub line: usize,
    pub character: usize,
}

#[derive(Clone, Copy, Deserialize, Serialize)]
pub struct TextRange {
    pub start: Position,
    pub end: Position,
}

impl Position {
    /// A position past the end of its line, or of the text, means that end.
    pub fn offset_in(self, text: &str, encoding: Encoding) -> usize {
        let Some(line) = lines::within(text, 0..text.len()).nth(self.line) else { return text.len() };
        let mut columns = 0;
        for (offset, character) in line.text.char_indices() {
            columns += if encoding == Encoding::Utf8 { character.len_utf8() } else { character.len_utf16() };
            if columns > self.character {
                return line.start + offset;
            }
        }
        line.end()
    }
}

impl TextRange {
    pub fn offsets_in(self, text: &str, encoding: Encoding) -> Range<usize> {
        let start = self.start.offset_in(text, encoding);
        start..self.end.offset_in(text, encoding).max(start)
    }
}

/// Gives the positions of many offsets in one text.
pub struct Positions<'a> {
    text: &'a str,
    encoding: Encoding,
    lines: LineIndex<'a>,
    line_starts: Vec<usize>,
    /// The offsets of the characters that take two columns in UTF-16, such as most emoji.
    wide_characters: Vec<usize>,
    /// The bytes at the start that the editor does not have.
    hidden: usize,
}

impl<'a> Positions<'a> {
    /// An editor drops the byte-order mark of a file that it opens. If it has sent one, it counts that too.
    pub fn new(text: &'a str, encoding: Encoding, is_from_editor: bool) -> Positions<'a> {
        let mut line_starts = vec![0];
        line_starts.extend(
            lines::within(text, 0..text.len())
                .filter(|line| line.end() < text.len())
                .map(|line| lines::next(text, line.end())),
        );
        let mut wide_characters = Vec::new();
        if !text.is_ascii() {
            wide_characters.extend(text.char_indices().filter(|(_, it)| it.len_utf16() == 2).map(|(offset, _)| offset));
        }
        let hidden = if text.starts_with(BOM) && !is_from_editor { BOM.len() } else { 0 };
        Positions { text, encoding, lines: LineIndex::new(text), line_starts, wide_characters, hidden }
    }

    pub fn position(&self, offset: usize) -> Position {
        let offset = offset.min(self.text.len());
        let line = self.line_starts.partition_point(|&start| start <= offset) - 1;
        let start = self.line_starts[line];
        if self.encoding == Encoding::Utf8 {
            return Position { line, character: offset.saturating_sub(start.max(self.hidden)) };
        }
        let wide = self.wide_characters.partition_point(|&it| it < offset)
            - self.wide_characters.partition_point(|&it| it < start);
        let counts_mark = line == 0 && offset > 0 && self.hidden == 0 && self.text.starts_with(BOM);
        Position { line, character: self.lines.position(offset).column - 1 + wide + usize::from(counts_mark) }
    }

    pub fn range(&self, offsets: Range<usize>) -> TextRange {
        TextRange { start: self.position(offsets.start), end: self.position(offsets.end) }
    }
}
