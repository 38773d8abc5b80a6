//! Helpers for text that every layer uses: decoding, spans, lines, words, paths and plain values.

mod data;
pub mod diff;
pub mod keyword;
pub mod lines;
pub mod markers;
mod path_set;
pub mod paths;
mod secrets;
pub mod three_way;
pub mod words;

use std::ops::Range;

use encoding_rs::UTF_8;

pub use data::Data;
pub use path_set::PathSet;
pub use secrets::Secrets;

/// The most bytes that a file may hold, before or after its aliases are expanded.
pub const MAX_FILE_SIZE: usize = 16 << 20;
pub const BOM: &str = "\u{feff}";

/// Byte offsets into a document's text. The end is exclusive.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    start: u32,
    end: u32,
}

impl Span {
    pub fn start(self) -> usize {
        self.start as usize
    }

    pub fn end(self) -> usize {
        self.end as usize
    }

    pub fn range(self) -> Range<usize> {
        self.start()..self.end()
    }
}

impl From<Range<usize>> for Span {
    fn from(range: Range<usize>) -> Span {
        // `MAX_FILE_SIZE` keeps every offset far below the limit of a `u32`.
        Span { start: range.start as u32, end: range.end.max(range.start) as u32 }
    }
}

/// A span in one of the files that are checked together. `file` is its index among them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Place {
    pub file: usize,
    pub span: Span,
}

/// Replaces the bytes in `range` with `text`.
#[derive(Clone, Debug)]
pub struct Splice {
    pub range: Range<usize>,
    pub text: String,
}

impl Splice {
    pub fn new(range: Range<usize>, text: impl Into<String>) -> Splice {
        Splice { range, text: text.into() }
    }
}

/// How the bytes differ from UTF-8.
#[derive(Clone, Copy)]
pub enum EncodingError {
    /// The bytes are valid UTF-16, so no character was lost.
    Utf16,
    /// The bytes start with a UTF-16 byte-order mark, but some of them are invalid.
    DamagedUtf16,
    /// The first byte that is not UTF-8, and the offset of its replacement character in the decoded text.
    BadByte { byte: u8, at: usize },
}

/// Reads UTF-8, or UTF-16 if a byte-order mark says so. Valid UTF-8 keeps its mark, so it can be written back.
pub fn decode(bytes: Vec<u8>) -> (String, Option<EncodingError>) {
    let error = match String::from_utf8(bytes) {
        Ok(text) => return (text, None),
        Err(error) => error,
    };
    let (bytes, at) = (error.as_bytes(), error.utf8_error().valid_up_to());
    let (text, encoding, is_damaged) = UTF_8.decode(bytes);
    let dropped_mark = if bytes.starts_with(BOM.as_bytes()) { BOM.len() } else { 0 };
    let problem = match (encoding == UTF_8, is_damaged) {
        (true, _) => EncodingError::BadByte { byte: bytes[at], at: at - dropped_mark },
        (false, true) => EncodingError::DamagedUtf16,
        (false, false) => EncodingError::Utf16,
    };
    (text.into_owned(), Some(problem))
}
