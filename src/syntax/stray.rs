//! What a model writes in place of content: a note that the rest is left out, or the closing tag of its tool call.

use std::ops::Range;

use super::fence::{self, Block};
use super::{Document, Syntax};
use crate::finding::{Finding, Rule};
use crate::text::lines::{self, Line};
use crate::text::words;

/// A note is a few words; anything longer has content of its own.
const LONGEST_NOTE: usize = 100;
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
pub enum Stray {
    Note,
    Tag,
}

impl Stray {
    /// What is stray in `text`, and which part of it.
    pub fn find(text: &str) -> Option<(Stray, Range<usize>)> {
        let note = if may_start_note(text) && is_note(text, Setting::Value) { Some(0) } else { note_at_end(text) };
        note.map(|start| (Stray::Note, start..text.len())).or_else(|| Stray::find_tag(text))
    }

    /// A tool's closing tag in the markup that ends a text. Amid words it is being talked about.
    pub fn find_tag(text: &str) -> Option<(Stray, Range<usize>)> {
        let text = Some(text.trim_ascii_end()).filter(|text| text.ends_with('>'))?;
        let at = memchr::memchr_iter(b'<', text.as_bytes()).find(|&at| tool_tag("", &text[at..]).is_some())?;
        let end = at + tool_tag(&text[..at], &text[at..])?;
        text[end..].trim_start().chars().next().is_none_or(|next| next == '<').then_some((Stray::Tag, at..end))
    }

    pub fn message(self, written: &str) -> String {
        match self {
            Stray::Note => format!("{} stands in place of content", words::quoted(written.trim())),
            Stray::Tag => format!("{} is a tool call's closing tag, not content", words::quoted(written)),
        }
    }

    pub fn help(self) -> &'static str {
        match self {
            Stray::Note => "write out what was left out, or restore it from version control",
            Stray::Tag => "delete it, and check that nothing after it was cut off",
        }
    }
}

/// The comments of YAML and the lines of Markdown that are stray. Values are judged with their fields.
pub fn outside_values(document: &Document) -> Vec<Finding> {
    let fault = |stray: Stray, range: Range<usize>| {
        let message = stray.message(&document.text()[range.clone()]);
        Finding::new(Rule::StrayText, document.place(range), message).help(stray.help())
    };
    let comments = document.comments().into_iter().map(|span| span.range());
    let notes =
        comments.filter(|comment| is_note(document.text()[comment.clone()].trim_start_matches('#'), Setting::Comment));
    let mut faults: Vec<Finding> = notes.map(|comment| fault(Stray::Note, comment)).collect();
    if matches!(document.syntax, Syntax::Markdown | Syntax::FrontMatter) {
        let text = document.text();
        for block in fence::blocks(text, document.prose_range()) {
            if let Block::Text(line) | Block::Comment { first_line: line, .. } = block
                && is_note_line(line)
            {
                faults.push(fault(Stray::Note, line.start + line.indent()..line.end()));
            }
        }
        let prose = document.prose().trim_end();
        let tag = closing_tags_at_end(prose).map(|at| document.prose_range().start + at);
        faults.extend(tag.map(|at| fault(Stray::Tag, at..lines::end(text, at))));
    }
    faults
}

enum Word {
    /// Says that something is not written here.
    Omitted,
    /// Could also be an honest statement about the work.
    Unchanged,
    /// Points at the rest of the text.
    Rest,
    /// Points at other things, which need not be text.
    Others,
    Filler,
    Unknown,
}

fn classify(word: &[u8]) -> Word {
    let mut buffer = [0; 12];
    let Some(lower) = buffer.get_mut(..word.len()) else { return Word::Unknown };
    lower.copy_from_slice(word);
    lower.make_ascii_lowercase();
    match &*lower {
        b"omitted" | b"elided" | b"truncated" | b"snipped" | b"snip" | b"abridged" | b"brevity" => Word::Omitted,
        b"unchanged" | b"same" | b"untouched" | b"unmodified" | b"before" | b"above" => Word::Unchanged,
        b"rest" | b"remaining" | b"remainder" => Word::Rest,
        b"earlier" | b"previous" | b"prior" | b"older" | b"existing" | b"other" | b"others" | b"more" | b"else" => {
            Word::Others
        }
        b"the" | b"of" | b"all" | b"everything" | b"is" | b"are" | b"as" | b"for" | b"to" | b"and" | b"here"
        | b"below" | b"remain" | b"remains" | b"stay" | b"stays" | b"left" | b"kept" | b"file" | b"plan" | b"log"
        | b"text" | b"content" | b"contents" | b"task" | b"tasks" | b"cycle" | b"cycles" | b"entries" | b"items"
        | b"fields" | b"lines" | b"rows" | b"steps" | b"sections" | b"criteria" | b"archive" => Word::Filler,
        digits if digits.iter().all(u8::is_ascii_digit) => Word::Filler,
        _ => Word::Unknown,
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Setting {
    Value,
    Comment,
    /// The end of a longer text, where `... (truncated)` may be honest output.
    Ending,
}

/// Every value is asked this, so it looks only at the length and the first word.
fn may_start_note(text: &str) -> bool {
    let first_word = || text.as_bytes().split(|byte| !byte.is_ascii_alphabetic()).next().unwrap_or_default();
    let starts_with_digit = text.as_bytes().first().is_some_and(u8::is_ascii_digit);
    text.len() <= LONGEST_NOTE && !starts_with_digit && !matches!(classify(first_word()), Word::Unknown)
}

/// Whether `text` says only that the rest is unchanged or omitted. The more it is set off, the less its words must prove.
fn is_note(text: &str, setting: Setting) -> bool {
    if text.len() > LONGEST_NOTE {
        return false;
    }
    let text = text.trim_ascii();
    let bare = text.trim_matches(['(', ')', '[', ']', '<', '>', '!', '-', '*', '_', '/', ' ']);
    let is_led_by_ellipsis = bare.starts_with("...") || bare.starts_with('…');
    let is_bracketed = text.starts_with(['(', '[', '<']) && text.ends_with([')', ']', '>']);
    let most_unknown = if is_led_by_ellipsis || is_bracketed || setting == Setting::Comment { 2 } else { 0 };
    let (mut omitted, mut unchanged, mut rest, mut others, mut unknown, mut count) = (false, false, false, false, 0, 0);
    for word in bare.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()) {
        count += 1;
        match classify(word.as_bytes()) {
            Word::Omitted => omitted = true,
            Word::Unchanged => unchanged = true,
            Word::Rest => rest = true,
            Word::Others => others = true,
            Word::Filler => {}
            Word::Unknown if unknown == most_unknown => return false,
            Word::Unknown => unknown += 1,
        }
    }
    let (says_so, points_away) = (omitted || unchanged, rest || others);
    match setting {
        Setting::Ending => (omitted && points_away && unknown == 0) || (unchanged && rest),
        _ if is_led_by_ellipsis => says_so || points_away || (count == 0 && setting == Setting::Value),
        _ if unknown > 0 => (omitted && points_away) || (unchanged && rest),
        _ if is_bracketed || bare.ends_with("...") || bare.ends_with('…') => says_so,
        Setting::Comment => omitted || (unchanged && points_away),
        Setting::Value => (omitted && count > 1) || (unchanged && rest),
    }
}

/// Where a note starts that follows an ellipsis or stands in brackets at the end of a longer text.
fn note_at_end(text: &str) -> Option<usize> {
    let text =
        Some(text.trim_ascii_end()).filter(|text| [")", "]", "…", "..."].iter().any(|end| text.ends_with(end)))?;
    let worded = text.trim_end_matches(['.', '…', ' ', ')', ']']);
    let opens = |&at: &usize| {
        matches!(worded.as_bytes()[at..], [b'(' | b'[', ..] | [b'.', b'.', b'.', ..])
            || worded.as_bytes()[at..].starts_with("…".as_bytes())
    };
    let start = (worded.len().saturating_sub(LONGEST_NOTE)..worded.len()).rfind(opens)?;
    is_note(&text[start..], Setting::Ending).then_some(start)
}

/// Whether a line holds nothing but a note that is set off from the text around it.
pub fn is_note_line(line: Line) -> bool {
    let text = line.content();
    text.starts_with(['.', '…', '(', '[', '<']) && text.contains(char::is_alphabetic) && is_note(text, Setting::Value)
}

/// The length of the tool's closing tag that `rest` starts with, if `before` does not open it.
fn tool_tag(before: &str, rest: &str) -> Option<usize> {
    let name = rest.strip_prefix("</")?;
    let name = &name[..name.bytes().take(40).position(|byte| byte == b'>')?];
    let is_tool = TOOL_TAGS.contains(&name.rsplit(':').next()?);
    (is_tool && !before.contains(&format!("<{name}"))).then_some(name.len() + 3)
}

/// Where the tool's closing tags start, if only those follow.
pub fn closing_tags_at_end(text: &str) -> Option<usize> {
    let (mut rest, mut first) = (text.trim_end(), None);
    while let Some(at) = rest.rfind('<').filter(|&at| tool_tag("", &rest[at..]) == Some(rest.len() - at)) {
        (rest, first) = (rest[..at].trim_end(), Some(at));
    }
    first.filter(|&at| tool_tag(&text[..at], &text[at..]).is_some())
}
