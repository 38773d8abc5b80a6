//! Finds text that a model wrote instead of content: a note that the rest is left out, or a tool call's closing tag.

use std::ops::Range;

use super::fence::{self, Block};
use super::{Document, Syntax, markdown};
use crate::finding::{Finding, Rule};
use crate::text::lines::{self, Line};
use crate::text::words;

/// A note is only a few words long. A longer text is real content.
const MAX_NOTE_LENGTH: usize = 100;
const TOOL_TAGS: [&str; 17] = [
    "parameter",
    "invoke",
    "function",
    "function_calls",
    "tool_call",
    "tool_use",
    "content",
    "contents",
    "file_text",
    "file_content",
    "write_to_file",
    "create_file",
    "new_string",
    "old_string",
    "new_str",
    "old_str",
    "arg_value",
];

#[derive(Clone, Copy)]
pub enum StrayText {
    Note,
    Tag,
}

impl StrayText {
    /// The kind of stray text in a value, and its range.
    pub fn find(text: &str) -> Option<(StrayText, Range<usize>)> {
        let note = if may_start_note(text) && is_note(text, NotePosition::Value) { Some(0) } else { note_at_end(text) };
        note.map(|start| (StrayText::Note, start..text.len())).or_else(|| StrayText::find_tag(text))
    }

    /// Finds a tool's closing tag at the end of a text. A tag that is followed by words is only being mentioned.
    pub fn find_tag(text: &str) -> Option<(StrayText, Range<usize>)> {
        let text = Some(text.trim_ascii_end()).filter(|text| text.ends_with('>'))?;
        let at = memchr::memchr_iter(b'<', text.as_bytes()).find(|&at| tool_tag("", &text[at..]).is_some())?;
        let end = at + tool_tag(&text[..at], &text[at..])?;
        text[end..].trim_start().chars().next().is_none_or(|next| next == '<').then_some((StrayText::Tag, at..end))
    }

    pub fn message(self, written: &str) -> String {
        match self {
            StrayText::Note => {
                format!("{} is a placeholder for content that was left out", words::quoted(written.trim()))
            }
            StrayText::Tag => format!("{} is a tool call's closing tag, not content", words::quoted(written)),
        }
    }

    pub fn help(self) -> &'static str {
        match self {
            StrayText::Note => "write out what was left out, or restore it from version control",
            StrayText::Tag => "delete it, and check that nothing after it was cut off",
        }
    }
}

/// Finds stray text in YAML comments and Markdown lines. The schema check looks at the values.
pub fn outside_values(document: &Document) -> Vec<Finding> {
    let finding = |stray: StrayText, range: Range<usize>| {
        let message = stray.message(&document.text()[range.clone()]);
        Finding::new(Rule::StrayText, document.place(range), message).help(stray.help())
    };
    let comments = document.comments().into_iter().map(|span| span.range());
    let notes = comments
        .filter(|comment| is_note(document.text()[comment.clone()].trim_start_matches('#'), NotePosition::Comment));
    let mut findings: Vec<Finding> = notes.map(|comment| finding(StrayText::Note, comment)).collect();
    if matches!(document.syntax, Syntax::Markdown | Syntax::FrontMatter) {
        let text = document.text();
        let range = markdown::prose_range(document);
        let notes = note_lines(text, range.clone()).into_iter();
        findings.extend(notes.map(|line| finding(StrayText::Note, line.start + line.indent()..line.end())));
        let prose = document.prose().trim_end();
        let tag = closing_tags_at_end(prose).map(|at| range.start + at);
        findings.extend(tag.map(|at| finding(StrayText::Tag, at..lines::end(text, at))));
    }
    findings
}

/// The lines of Markdown that are only a note, other than those in a code fence.
fn note_lines(text: &str, range: Range<usize>) -> Vec<Line<'_>> {
    let mut notes = Vec::new();
    // Few files have a note, and to find the fences costs more than to look for one.
    if !lines::within(text, range.clone()).any(is_note_line) {
        return notes;
    }
    for block in fence::blocks(text, range) {
        if let Block::Text(line) | Block::Comment { first_line: line, .. } = block
            && is_note_line(line)
        {
            notes.push(line);
        }
    }
    notes
}

enum WordKind {
    /// Says that something is not written here.
    Omitted,
    /// Says that something is the same, which may also be a real statement about the work.
    Unchanged,
    /// Refers to the rest of the text.
    Rest,
    /// Refers to other things, which need not be text.
    Others,
    Filler,
    Unknown,
}

fn classify(word: &[u8]) -> WordKind {
    let mut buffer = [0; 12];
    let Some(lower) = buffer.get_mut(..word.len()) else { return WordKind::Unknown };
    lower.copy_from_slice(word);
    lower.make_ascii_lowercase();
    match &*lower {
        b"omitted" | b"elided" | b"truncated" | b"snipped" | b"snip" | b"abridged" | b"brevity" => WordKind::Omitted,
        b"unchanged" | b"same" | b"untouched" | b"unmodified" | b"before" | b"above" => WordKind::Unchanged,
        b"rest" | b"remaining" | b"remainder" => WordKind::Rest,
        b"earlier" | b"previous" | b"prior" | b"older" | b"existing" | b"other" | b"others" | b"more" | b"else" => {
            WordKind::Others
        }
        b"the" | b"of" | b"all" | b"everything" | b"is" | b"are" | b"as" | b"for" | b"to" | b"and" | b"here"
        | b"below" | b"remain" | b"remains" | b"stay" | b"stays" | b"left" | b"kept" | b"file" | b"plan" | b"log"
        | b"text" | b"content" | b"contents" | b"task" | b"tasks" | b"cycle" | b"cycles" | b"entries" | b"items"
        | b"fields" | b"lines" | b"rows" | b"steps" | b"sections" | b"criteria" | b"archive" => WordKind::Filler,
        digits if digits.iter().all(u8::is_ascii_digit) => WordKind::Filler,
        _ => WordKind::Unknown,
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum NotePosition {
    Value,
    Comment,
    /// The end of a longer text, where `... (truncated)` may be quoted output.
    Ending,
}

/// A value is a note only if its first word could be in one. "3 more tasks" and "Docs (unchanged)" are real values.
fn may_start_note(text: &str) -> bool {
    let first_word = || text.as_bytes().split(|byte| !byte.is_ascii_alphabetic()).next().unwrap_or_default();
    let starts_with_digit = text.as_bytes().first().is_some_and(u8::is_ascii_digit);
    text.len() <= MAX_NOTE_LENGTH && !starts_with_digit && !matches!(classify(first_word()), WordKind::Unknown)
}

/// Whether `text` says only that the rest is unchanged or omitted. Text in brackets, in a comment or after `...` needs
/// fewer matching words.
fn is_note(text: &str, position: NotePosition) -> bool {
    if text.len() > MAX_NOTE_LENGTH {
        return false;
    }
    let text = text.trim_ascii();
    let bare = text.trim_matches(['(', ')', '[', ']', '<', '>', '!', '-', '*', '_', '/', ' ']);
    let is_led_by_ellipsis = bare.starts_with("...") || bare.starts_with('…');
    let is_bracketed = text.starts_with(['(', '[', '<']) && text.ends_with([')', ']', '>']);
    let max_unknown = if is_led_by_ellipsis || is_bracketed || position == NotePosition::Comment { 2 } else { 0 };
    let (mut omitted, mut unchanged, mut rest, mut others, mut unknown, mut count) = (false, false, false, false, 0, 0);
    for word in bare.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()) {
        count += 1;
        match classify(word.as_bytes()) {
            WordKind::Omitted => omitted = true,
            WordKind::Unchanged => unchanged = true,
            WordKind::Rest => rest = true,
            WordKind::Others => others = true,
            WordKind::Filler => {}
            WordKind::Unknown if unknown == max_unknown => return false,
            WordKind::Unknown => unknown += 1,
        }
    }
    let (says_left_out, refers_to_more) = (omitted || unchanged, rest || others);
    match position {
        NotePosition::Ending => (omitted && refers_to_more && unknown == 0) || (unchanged && rest),
        _ if is_led_by_ellipsis => says_left_out || refers_to_more || (count == 0 && position == NotePosition::Value),
        _ if unknown > 0 => (omitted && refers_to_more) || (unchanged && rest),
        _ if is_bracketed || bare.ends_with("...") || bare.ends_with('…') => says_left_out,
        NotePosition::Comment => omitted || (unchanged && refers_to_more),
        NotePosition::Value => (omitted && count > 1) || (unchanged && rest),
    }
}

/// The offset of a note at the end of a longer text, after an ellipsis or in brackets.
fn note_at_end(text: &str) -> Option<usize> {
    let text =
        Some(text.trim_ascii_end()).filter(|text| [")", "]", "…", "..."].iter().any(|end| text.ends_with(end)))?;
    let worded = text.trim_end_matches(['.', '…', ' ', ')', ']']);
    let opens = |&at: &usize| {
        matches!(worded.as_bytes()[at..], [b'(' | b'[', ..] | [b'.', b'.', b'.', ..])
            || worded.as_bytes()[at..].starts_with("…".as_bytes())
    };
    let start = (worded.len().saturating_sub(MAX_NOTE_LENGTH)..worded.len()).rfind(opens)?;
    is_note(&text[start..], NotePosition::Ending).then_some(start)
}

/// Whether a line is only a note that starts with an ellipsis or a bracket.
pub fn is_note_line(line: Line) -> bool {
    let text = line.text.trim_ascii();
    text.starts_with(['.', '…', '(', '[', '<'])
        && text.contains(char::is_alphabetic)
        && is_note(text, NotePosition::Value)
}

/// The length of the tool's closing tag that `rest` starts with, if `before` does not open it.
fn tool_tag(before: &str, rest: &str) -> Option<usize> {
    let name = rest.strip_prefix("</")?;
    let name = &name[..name.bytes().take(40).position(|byte| byte == b'>')?];
    let is_tool = TOOL_TAGS.contains(&name.rsplit(':').next()?);
    (is_tool && !before.contains(&format!("<{name}"))).then_some(name.len() + 3)
}

/// The offset of the tool's closing tags that the text ends with.
pub fn closing_tags_at_end(text: &str) -> Option<usize> {
    let (mut rest, mut first) = (text.trim_end(), None);
    while rest.ends_with('>')
        && let Some(at) = rest.rfind('<').filter(|&at| tool_tag("", &rest[at..]) == Some(rest.len() - at))
    {
        (rest, first) = (rest[..at].trim_end(), Some(at));
    }
    first.filter(|&at| tool_tag(&text[..at], &text[at..]).is_some())
}
