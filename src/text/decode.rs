//! Bytes to text.

use encoding_rs::UTF_8;

use super::BOM;

/// How the bytes differ from UTF-8.
#[derive(Clone, Copy)]
pub enum Flaw {
    /// They are UTF-16, and the text holds the same characters.
    Utf16,
    /// They start as UTF-16 does, but some make no character.
    DamagedUtf16,
    /// The first byte that is not UTF-8, and where the replacement for it stands in the text.
    BadByte { byte: u8, at: usize },
}

/// Reads UTF-8, or UTF-16 if a byte-order mark says so. Sound UTF-8 keeps its mark, so that it can be written back.
pub fn decode(bytes: Vec<u8>) -> (String, Option<Flaw>) {
    let error = match String::from_utf8(bytes) {
        Ok(text) => return (text, None),
        Err(error) => error,
    };
    let (bytes, at) = (error.as_bytes(), error.utf8_error().valid_up_to());
    let (text, encoding, is_damaged) = UTF_8.decode(bytes);
    let dropped_mark = if bytes.starts_with(BOM.as_bytes()) { BOM.len() } else { 0 };
    let flaw = match (encoding == UTF_8, is_damaged) {
        (true, _) => Flaw::BadByte { byte: bytes[at], at: at - dropped_mark },
        (false, true) => Flaw::DamagedUtf16,
        (false, false) => Flaw::Utf16,
    };
    (text.into_owned(), Some(flaw))
}
