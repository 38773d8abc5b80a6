//! Bytes to text.

use super::{Cause, Fault, Fidelity, Repair, Syntax};
use crate::text::{LARGEST, Place};

pub struct Decoded {
    pub text: String,
    pub fidelity: Fidelity,
    pub fault: Option<Fault>,
    /// Whether the text is worth parsing.
    pub is_text: bool,
}

const SAVE_AS_UTF8: &str = "save the file as UTF-8";

pub fn decode(file: usize, bytes: Vec<u8>, syntax: Syntax) -> Decoded {
    let fault = |cause, range: std::ops::Range<usize>, message: String| {
        Fault::new(cause, Place { file, span: range.into() }, message)
    };
    let unreadable =
        |fault| Decoded { text: String::new(), fidelity: Fidelity::Lossy, fault: Some(fault), is_text: false };

    if bytes.len() > LARGEST {
        let message = format!("the file is larger than {} MiB", LARGEST >> 20);
        return unreadable(fault(Cause::LimitExceeded, 0..0, message).help("move finished work to another file"));
    }
    if let Some(encoding) = wide_encoding(&bytes) {
        let fault = fault(Cause::Encoding, 0..0, format!("the file is {encoding}, not UTF-8")).help(SAVE_AS_UTF8);
        return match from_utf16(&bytes) {
            Some(text) => Decoded {
                text,
                fidelity: Fidelity::Transcoded,
                fault: Some(fault.repair(Repair { splices: Vec::new(), is_certain: true })),
                is_text: true,
            },
            None => unreadable(fault),
        };
    }
    let has_nul = memchr::memchr(0, &bytes).is_some();
    match String::from_utf8(bytes) {
        // Markdown allows any character, and notes do quote a NUL.
        Ok(text) if !has_nul || syntax.is_prose() => {
            Decoded { text, fidelity: Fidelity::Exact, fault: None, is_text: true }
        }
        Err(error) if !has_nul => {
            let at = error.utf8_error().valid_up_to();
            let message = format!("byte 0x{:02X} is not UTF-8", error.as_bytes()[at]);
            let fault = fault(Cause::Encoding, at..at + char::REPLACEMENT_CHARACTER.len_utf8(), message)
                .help("the file may be Latin-1 or Windows-1252; save it as UTF-8");
            let text = String::from_utf8_lossy(error.as_bytes()).into_owned();
            Decoded { text, fidelity: Fidelity::Lossy, fault: Some(fault), is_text: true }
        }
        Ok(text) => {
            let at = text.find('\0').unwrap_or(0);
            let fault = fault(Cause::Encoding, at..at + 1, "the file holds a NUL byte, so it is not text".into())
                .help("remove the byte, or restore the file from version control");
            Decoded { text, ..unreadable(fault) }
        }
        Err(_) => unreadable(
            fault(Cause::Encoding, 0..0, "the file is binary, not UTF-8 text".into())
                .help("restore it from version control"),
        ),
    }
}

fn wide_encoding(bytes: &[u8]) -> Option<&'static str> {
    match bytes {
        [0xFF, 0xFE, 0, 0, ..] | [0, 0, 0xFE, 0xFF, ..] => Some("UTF-32"),
        [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] => Some("UTF-16"),
        [1..=255, 0, 1..=255, 0, ..] | [0, 1..=255, 0, 1..=255, ..] => Some("UTF-16 without a byte-order mark"),
        _ => None,
    }
}

/// The text of well-formed UTF-16 that starts with a byte-order mark, less the mark.
fn from_utf16(bytes: &[u8]) -> Option<String> {
    let (pairs, []) = bytes.as_chunks::<2>() else { return None };
    let unit = match pairs.first()? {
        [0xFF, 0xFE] => u16::from_le_bytes,
        [0xFE, 0xFF] => u16::from_be_bytes,
        _ => return None,
    };
    char::decode_utf16(pairs[1..].iter().copied().map(unit)).map(|c| c.ok().filter(|&c| c != '\0')).collect()
}
