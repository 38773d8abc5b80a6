//! Decodes the bytes of a file.

use encoding_rs::UTF_8;

use super::BOM;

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
