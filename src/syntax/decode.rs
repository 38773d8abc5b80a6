//! Whether a file's bytes are text that is worth parsing.

use std::ops::Range;

use super::{Fidelity, Syntax};
use crate::finding::{Applicability, Finding, Fix, Rule};
use crate::text::{self, EncodingError, LARGEST, Place};

pub struct Decoded {
    pub text: String,
    pub fidelity: Fidelity,
    pub fault: Option<Finding>,
    pub is_text: bool,
}

pub fn decode(file: usize, bytes: Vec<u8>, syntax: Syntax) -> Decoded {
    let place = |range: Range<usize>| Place { file, span: range.into() };
    let encoding = |range, message: &str| Finding::new(Rule::Encoding, place(range), message);
    let unreadable = |text, fault| Decoded { text, fidelity: Fidelity::Lossy, fault: Some(fault), is_text: false };
    if bytes.len() > LARGEST {
        let message = format!("the file is larger than {} MiB", LARGEST >> 20);
        let fault = Finding::new(Rule::LimitExceeded, place(0..0), message).help("move finished work to another file");
        return unreadable(String::new(), fault);
    }
    let (text, flaw) = text::decode(bytes);
    let nuls = || memchr::memchr_iter(0, text.as_bytes());
    // Markdown allows any character, and notes do quote a NUL now and then.
    if let Some(at) = nuls().next().filter(|_| !syntax.is_prose() || nuls().count() > 1 + text.len() / 10) {
        let fault = encoding(at..at + 1, "the file holds a NUL byte, so it is not UTF-8 text")
            .help("from here on it may be UTF-16 or binary; save it as UTF-8, or restore it from version control");
        return unreadable(text, fault);
    }
    let (fidelity, fault) = match flaw {
        None => (Fidelity::Exact, None),
        Some(EncodingError::Utf16) => {
            let fault = encoding(0..0, "the file is UTF-16, not UTF-8").help("save the file as UTF-8");
            (Fidelity::Transcoded, Some(fault.fix(Fix::respelling(Applicability::Safe, Vec::new()))))
        }
        Some(EncodingError::DamagedUtf16) => {
            let fault = encoding(0..0, "the file is damaged UTF-16, not UTF-8");
            (Fidelity::Lossy, Some(fault.help("save the file as UTF-8, or restore it from version control")))
        }
        Some(EncodingError::BadByte { byte, at }) => {
            let replacement = at..at + char::REPLACEMENT_CHARACTER.len_utf8();
            let fault = encoding(replacement, &format!("byte 0x{byte:02X} is not UTF-8"));
            (Fidelity::Lossy, Some(fault.help("the file may be Latin-1 or Windows-1252; save it as UTF-8")))
        }
    };
    Decoded { text, fidelity, fault, is_text: true }
}
