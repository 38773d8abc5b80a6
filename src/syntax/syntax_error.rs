//! Names the cause of a YAML error that quotes would not repair.

use std::ops::Range;

use granit_parser::{ErrorKind, ScanError};

use super::{Cause, Document, Fault, builder, unquoted};
use crate::text::lines;

const NO_BREAK_SPACE: char = '\u{a0}';

const UNCLOSED_BRACKET: (&str, &str) =
    ("a bracket is not closed", "close it, or quote this value if the bracket is part of its text");
pub const UNKNOWN_ESCAPE: (&str, &str) =
    ("a backslash in double quotes starts no known escape", "write \\\\ for a backslash, or use single quotes");

pub fn explain(document: &Document, range: Range<usize>, offset: usize, error: &ScanError) -> Fault {
    let text = document.text();
    let offset = document.character(offset).span.start();
    let line = lines::start(text, offset)..lines::end(text, offset);
    let syntax =
        |offset, message: &str, help: &str| Fault::new(Cause::Syntax, document.character(offset), message).help(help);

    if *error.kind() == ErrorKind::RecursionLimitExceeded {
        return *builder::too_deep(document, offset);
    }
    let mut lines_so_far = lines::within(text, range.start..line.end.max(range.start));
    if let Some(at) =
        lines_so_far.find_map(|line| structural_no_break_space(text, line.start + line.indent()..line.end()))
    {
        return no_break_space(document, at);
    }
    if text[range.clone()].trim_start().starts_with("```") {
        let fence = range.start + text[range].find('`').unwrap_or(0);
        return syntax(fence, "the file is wrapped in a Markdown code fence", "delete the lines of backticks");
    }
    // For a tab below an unquoted value, the parser points at the value.
    let end = if *error.kind() == ErrorKind::TabInPlainScalar { range.end } else { line.end };
    if let Some(tab) = lines::within(text, line.start..end).find(|line| line.text[line.indent()..].starts_with('\t')) {
        return syntax(
            tab.start + tab.indent(),
            "a tab is used for indentation",
            "indent with spaces; YAML allows no tabs there",
        );
    }
    if let Some(quote) = text[line.clone()].find(['“', '”', '‘']) {
        return syntax(
            line.start + quote,
            "curly quotes do not quote a value in YAML",
            "put the whole value in straight quotes",
        );
    }
    if let Some(bracket) = unquoted::unclosed_bracket(&text[..range.end], offset.min(range.end)) {
        return syntax(bracket, UNCLOSED_BRACKET.0, UNCLOSED_BRACKET.1);
    }
    let (message, help) = match error.kind() {
        ErrorKind::UnclosedQuotedScalar
        | ErrorKind::InvalidQuotedScalarIndent
        | ErrorKind::DocumentIndicatorInQuotedScalar => (
            "a quote is not closed",
            "close the quote that opens at or above this line, and indent every line of its text",
        ),
        ErrorKind::InvalidTrailingSingleQuotedScalar | ErrorKind::InvalidTrailingDoubleQuotedScalar => (
            "text follows a closing quote",
            "inside single quotes write '' for an apostrophe, and inside double quotes \\\" for a quote",
        ),
        ErrorKind::UnknownQuotedScalarEscape | ErrorKind::InvalidQuotedScalarHexEscape => UNKNOWN_ESCAPE,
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
            "a key stands inside the value above it",
            "line the key up with its neighbours, or quote this value if the colon is part of its text",
        ),
        ErrorKind::ExpectedBlockMappingKey | ErrorKind::ExpectedBlockSequenceEntry | ErrorKind::InvalidIndentation => (
            "this line does not line up with the keys or items above it",
            "give it the same indentation as its neighbours",
        ),
        _ => {
            return syntax(
                offset,
                &format!("not valid YAML: {}", error.info()),
                "if this character is part of a value, quote the value",
            );
        }
    };
    syntax(offset, message, help)
}

/// A no-break space that stands for indentation, or for the space after a dash or a key, at the start of `range`.
pub fn structural_no_break_space(text: &str, range: Range<usize>) -> Option<usize> {
    let at = range.start + text[range.clone()].find(NO_BREAK_SPACE)?;
    // Looks back no further than a key can reach, as the line may be long and hold many values.
    let earlier = text[..at].trim_end_matches(|c| matches!(c, ' ' | '-' | ':' | '_' | 'a'..='z'));
    let before = text[earlier.len()..at].trim_start_matches([' ', '-']);
    let starts_line = earlier.is_empty() || earlier.ends_with(['\n', '\r', '\u{feff}']);
    let is_key =
        before.strip_suffix(':').is_some_and(|key| key.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_'));
    let is_dash_or_indentation = before.is_empty() && !text[..at].ends_with("- ");
    (starts_line && earlier.len() <= range.start && (is_key || is_dash_or_indentation)).then_some(at)
}

pub fn no_break_space(document: &Document, offset: usize) -> Fault {
    Fault::new(
        Cause::Syntax,
        document.character(offset),
        "a no-break space (U+00A0) stands where YAML needs an ordinary space",
    )
    .help("replace the no-break spaces in indentation and after `-` and `:`")
}
