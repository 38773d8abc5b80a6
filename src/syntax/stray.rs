//! What a model writes in place of content: a note that the rest is left out, or the closing tag of its tool call.

use std::ops::Range;

use super::{Cause, Document, Fault, Syntax};
use crate::text::{lines, words};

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
        if is_note(text) {
            return Some((Stray::Note, 0..text.len()));
        }
        closing_tag(text).map(|tag| (Stray::Tag, tag))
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
pub fn outside_values(document: &Document) -> Vec<Fault> {
    let fault = |stray: Stray, range: Range<usize>| {
        let message = stray.message(&document.text()[range.clone()]);
        Fault::new(Cause::StrayText, document.place(range), message).help(stray.help())
    };
    let comments = document.comments().into_iter().map(|span| span.range());
    let notes = comments.filter(|comment| is_note(document.text()[comment.clone()].trim_start_matches('#')));
    let mut faults: Vec<Fault> = notes.map(|comment| fault(Stray::Note, comment)).collect();
    if matches!(document.syntax, Syntax::Markdown | Syntax::FrontMatter) {
        let (text, mut is_in_code) = (document.text(), false);
        for line in lines::within(text, document.prose_range()) {
            is_in_code ^= line.content().starts_with("```") || line.content().starts_with("~~~");
            let is_set_off = line.content().starts_with(['.', '…', '(', '[', '<']);
            if !is_in_code && is_set_off && line.content().contains(char::is_alphabetic) && is_note(line.content()) {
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
    Filler,
    Other,
}

fn classify(word: &str) -> Word {
    let mut buffer = [0; 12];
    let Some(lower) = buffer.get_mut(..word.len()) else { return Word::Other };
    lower.copy_from_slice(word.as_bytes());
    lower.make_ascii_lowercase();
    match &*lower {
        b"omitted" | b"elided" | b"truncated" | b"snipped" | b"snip" | b"abridged" | b"brevity" => Word::Omitted,
        b"unchanged" | b"same" | b"untouched" | b"unmodified" | b"before" | b"above" => Word::Unchanged,
        b"rest" | b"remaining" | b"remainder" | b"earlier" | b"previous" | b"prior" | b"older" | b"existing"
        | b"other" | b"others" | b"more" | b"else" => Word::Rest,
        b"the" | b"of" | b"all" | b"everything" | b"is" | b"are" | b"as" | b"for" | b"to" | b"and" | b"here"
        | b"below" | b"remain" | b"remains" | b"stay" | b"stays" | b"left" | b"kept" | b"file" | b"plan" | b"log"
        | b"text" | b"content" | b"contents" | b"task" | b"tasks" | b"cycle" | b"cycles" | b"entries" | b"items"
        | b"fields" | b"lines" | b"rows" | b"steps" | b"sections" | b"criteria" | b"archive" => Word::Filler,
        digits if digits.iter().all(u8::is_ascii_digit) => Word::Filler,
        _ => Word::Other,
    }
}

/// Whether `text` says only that the rest is unchanged or omitted. The more it is set off, the less its words must prove.
fn is_note(text: &str) -> bool {
    if text.len() > LONGEST_NOTE {
        return false;
    }
    let text = text.trim();
    let bare = text.trim_matches(|c: char| "()[]<>!-*_/ ".contains(c));
    let has_ellipsis = ["...", "…"].iter().any(|dots| bare.starts_with(dots) || bare.ends_with(dots));
    let is_led_by_ellipsis = bare.starts_with("...") || bare.starts_with('…');
    let is_bracketed = text.starts_with(['(', '[', '<']) && text.ends_with([')', ']', '>']);
    let mut spare_words = if is_led_by_ellipsis { 2 } else { 0_u8 };
    let (mut omitted, mut unchanged, mut rest, mut count) = (false, false, false, 0);
    for word in bare.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()) {
        count += 1;
        match classify(word) {
            Word::Omitted => omitted = true,
            Word::Unchanged => unchanged = true,
            Word::Rest => rest = true,
            Word::Filler => {}
            Word::Other if spare_words == 0 => return false,
            Word::Other => spare_words -= 1,
        }
    }
    match (has_ellipsis, is_bracketed) {
        (true, _) => omitted || unchanged || (is_led_by_ellipsis && (rest || count == 0)),
        (_, true) => omitted || unchanged,
        _ => (omitted && count > 1) || (unchanged && rest),
    }
}

/// The length of the tool's closing tag that `rest` starts with, if `before` does not open it.
fn tool_tag(before: &str, rest: &str) -> Option<usize> {
    let name = rest.strip_prefix("</")?;
    let name = &name[..name.bytes().take(40).position(|byte| byte == b'>')?];
    let is_tool = TOOL_TAGS.contains(&name.rsplit(':').next()?);
    (is_tool && !before.contains(&format!("<{name}"))).then_some(name.len() + 3)
}

/// A tool's closing tag at the end of a text, or with more markup after it. Amid words it is being talked about.
fn closing_tag(text: &str) -> Option<Range<usize>> {
    let at = memchr::memchr_iter(b'<', text.as_bytes()).find(|&at| tool_tag("", &text[at..]).is_some())?;
    let end = at + tool_tag(&text[..at], &text[at..])?;
    text[end..].trim_start().chars().next().is_none_or(|next| next == '<').then_some(at..end)
}

/// Where the tool's closing tags start, if only those follow.
pub fn closing_tags_at_end(text: &str) -> Option<usize> {
    let (mut rest, mut first) = (text.trim_end(), None);
    while let Some(at) = rest.rfind('<').filter(|&at| tool_tag("", &rest[at..]) == Some(rest.len() - at)) {
        (rest, first) = (rest[..at].trim_end(), Some(at));
    }
    first.filter(|&at| tool_tag(&text[..at], &text[at..]).is_some())
}
