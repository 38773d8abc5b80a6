//! Decodes a file, and reports one that is too large or is not UTF-8 text.

use std::ops::Range;

use super::{Fidelity, Syntax};
use crate::finding::{Applicability, Finding, Fix, Rule};
use crate::text::{self, EncodingError, MAX_FILE_SIZE, Place};

pub struct Decoded {
    pub text: String,
    pub fidelity: Fidelity,
    pub finding: Option<Finding>,
    pub is_text: bool,
}

pub fn decode(file: usize, bytes: Vec<u8>, syntax: Syntax) -> Decoded {
    let place = |range: Range<usize>| Place { file, span: range.into() };
    let encoding = |range, message: &str| Finding::new(Rule::Encoding, place(range), message);
    let unreadable =
        |text, finding| Decoded { text, fidelity: Fidelity::Lossy, finding: Some(finding), is_text: false };
    if bytes.len() > MAX_FILE_SIZE {
        let message = format!("the file is larger than {} MiB", MAX_FILE_SIZE >> 20);
        let finding =
            Finding::new(Rule::LimitExceeded, place(0..0), message).help("move finished work to another file");
        return unreadable(String::new(), finding);
    }
    let (text, encoding_error) = text::decode(bytes);
    let nuls = || memchr::memchr_iter(0, text.as_bytes());
    // Markdown allows any character, and notes sometimes quote a NUL.
    if let Some(at) = nuls().next().filter(|_| !syntax.is_prose() || nuls().count() > 1 + text.len() / 10) {
        let finding = encoding(at..at + 1, "the file contains a NUL byte, so it is not UTF-8 text")
            .help("from here on it may be UTF-16 or binary; save it as UTF-8, or restore it from version control");
        return unreadable(text, finding);
    }
    let (fidelity, finding) = match encoding_error {
        None => (Fidelity::Exact, None),
        Some(EncodingError::Utf16) => {
            let finding = encoding(0..0, "the file is UTF-16, not UTF-8").help("save the file as UTF-8");
            (Fidelity::Transcoded, Some(finding.fix(Fix::reformatting(Applicability::Safe, Vec::new()))))
        }
        Some(EncodingError::DamagedUtf16) => {
            let finding = encoding(0..0, "the file is damaged UTF-16, not UTF-8");
            (Fidelity::Lossy, Some(finding.help("save the file as UTF-8, or restore it from version control")))
        }
        Some(EncodingError::BadByte { byte, at }) => {
            let replacement = at..at + char::REPLACEMENT_CHARACTER.len_utf8();
            let finding = encoding(replacement, &format!("byte 0x{byte:02X} is not UTF-8"));
            (Fidelity::Lossy, Some(finding.help("the file may be Latin-1 or Windows-1252; save it as UTF-8")))
        }
    };
    Decoded { text, fidelity, finding, is_text: true }
}
