//! Explains a YAML error that recovery could not correct.

use granit_parser::{ErrorKind, ScanError};

use super::raw_values::head;
use super::{MessageAndHelp, ParseInput};
use super::{flow, indentation, quotes, wrapping};
use crate::finding::Finding;
use crate::syntax::builder;
use crate::syntax::stray::{self, StrayText};
use crate::text::lines;

const UNCLOSED_BRACKET: MessageAndHelp =
    ("a bracket is not closed", "close it, or quote this value if the bracket is part of its text");

pub fn explain(source: &ParseInput, error: &ScanError) -> Finding {
    let reported = source.range.start + error.marker().byte_offset().unwrap_or(0);
    let offset = source.document.character(reported).span.start().min(source.range.end);
    if *error.kind() == ErrorKind::RecursionLimitExceeded {
        return *builder::too_deep(source.document, offset);
    }
    cause_nearby(source, offset, error.kind()).unwrap_or_else(|| match message_for(error.kind()) {
        Some(message) => source.error(offset, message),
        None => {
            let message = format!("not valid YAML: {}", error.info());
            source.error(offset, (&message, "if this character is part of a value, quote the value"))
        }
    })
}

/// The parser often stops some way after the character that caused the error. This looks for that character.
fn cause_nearby(source: &ParseInput, offset: usize, kind: &ErrorKind) -> Option<Finding> {
    let text = source.text();
    let line = lines::start(text, offset).max(source.range.start)..lines::end(text, offset);
    if let ErrorKind::UnexpectedCharacter { character } = *kind
        && character.is_control()
    {
        let message = format!("the control character U+{:04X} is not allowed in YAML", u32::from(character));
        return Some(source.error(offset + text[offset..].find(character)?, (&message, "delete it")));
    }
    if let Some(fence) = lines::within(text, source.range.start..line.end).find(|&line| wrapping::is_fence(line)) {
        let help = "delete it and any chat text around it, or indent it if it is part of a block of text";
        return Some(source.error(fence.start, ("the file contains a Markdown code fence", help)));
    }
    if let Some(note) = lines::within(text, line.clone()).find(|&line| stray::is_note_line(line)) {
        return Some(
            source.error(note.start + note.indent(), (&StrayText::Note.message(note.text), StrayText::Note.help())),
        );
    }
    // For a tab below an unquoted value, the parser points at the value.
    let end = if *kind == ErrorKind::TabInPlainScalar { text.len() } else { line.end };
    if let Some(error) = indentation::first_before(source, end) {
        return Some(error);
    }
    if let Some(quote) = text[line.clone()].find(['“', '”', '‘']) {
        let message = ("curly quotes do not quote a value in YAML", "put the whole value in straight quotes");
        return Some(source.error(line.start + quote, message));
    }
    let above_end = text[..line.start].trim_end().len();
    let above = lines::within(text, lines::start(text, above_end)..above_end).next()?;
    let value = above.start + head(above).value_at;
    let is_unclosed = text[value..].starts_with(['[', '{']) && flow::length(&text[value..]).is_none();
    is_unclosed.then(|| source.error(value, UNCLOSED_BRACKET))
}

fn message_for(kind: &ErrorKind) -> Option<MessageAndHelp<'static>> {
    Some(match kind {
        ErrorKind::UnclosedQuotedScalar | ErrorKind::DocumentIndicatorInQuotedScalar => quotes::UNCLOSED,
        ErrorKind::InvalidTrailingSingleQuotedScalar | ErrorKind::InvalidTrailingDoubleQuotedScalar => (
            "text follows a closing quote",
            "inside single quotes write '' for an apostrophe, and inside double quotes \\\" for a quote",
        ),
        ErrorKind::UnknownQuotedScalarEscape | ErrorKind::InvalidQuotedScalarHexEscape => quotes::UNKNOWN_ESCAPE,
        ErrorKind::UnclosedFlowCollection { .. }
        | ErrorKind::UnexpectedEofFlowSequence
        | ErrorKind::UnexpectedEofFlowMapping => UNCLOSED_BRACKET,
        ErrorKind::UnknownAnchor => {
            ("`*` starts an alias, but no anchor above has this name", "correct the name, or quote this value")
        }
        ErrorKind::SimpleKeyExpected => (
            "this line is neither a key nor a list item",
            "put a colon and a space after the key, or indent the line if it continues the text above",
        ),
        ErrorKind::MappingValueNotAllowed | ErrorKind::InvalidColonPlacement => (
            "this key is inside the value above it",
            "line the key up with its neighbours, or quote this value if the colon is part of its text",
        ),
        ErrorKind::ExpectedBlockMappingKey | ErrorKind::ExpectedBlockSequenceEntry | ErrorKind::InvalidIndentation => (
            "this line does not line up with the keys or items above it",
            "give it the same indentation as its neighbours",
        ),
        _ => return None,
    })
}
