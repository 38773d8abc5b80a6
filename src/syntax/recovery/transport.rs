//! What a file picks up on its way out of a chat, a tool call or a terminal.

use std::ops::Range;

use super::source::Source;
use crate::finding::{Applicability, Finding, Fix, Rule};
use crate::syntax::fence::Fence;
use crate::syntax::{Document, stray};
use crate::text::Splice;
use crate::text::lines::{self, Line};

const ESCAPE: u8 = 0x1b;

fn deletion(range: Range<usize>) -> Splice {
    Splice { range, text: String::new() }
}

/// An unsafe fix for damage that may also be inside comments, so that comments are allowed to change.
fn whole_file_guess(source: &Source, splices: Vec<Splice>) -> Fix {
    let mut fix = Fix::respelling(Applicability::Unsafe, splices);
    fix.edit.sheds_comments_in.push(source.range.clone());
    fix
}

pub fn colours(source: &Source) -> Option<Finding> {
    let bytes = source.text().as_bytes();
    let code = |at: usize| {
        let rest = bytes[at + 1..].strip_prefix(b"[")?;
        let parameters = rest.iter().take_while(|byte| byte.is_ascii_digit() || b";:?".contains(byte)).count();
        rest.get(parameters)?.is_ascii_alphabetic().then(|| deletion(at..at + parameters + 3))
    };
    let escapes = memchr::memchr_iter(ESCAPE, bytes).filter(|&at| at >= source.range.start);
    let splices: Vec<Splice> = escapes.filter_map(code).collect();
    let place = source.document.place(splices.first()?.range.clone());
    let fault = Finding::new(Rule::Syntax, place, "the file holds a terminal's colour codes");
    Some(
        fault
            .help("delete the codes, and turn colour off in the command that wrote them")
            .fix(whole_file_guess(source, splices)),
    )
}

/// A file on one line, which was written as the inside of a string.
pub fn escaped_breaks(source: &Source) -> Option<Finding> {
    let line = source.text()[source.range.start..].trim_end();
    let first = line.find("\\n")?;
    let has_bare_quotes = line.matches('"').count() > line.matches("\\\"").count();
    let is_inside_quotes = has_bare_quotes && line[..first].matches('"').count() % 2 == 1;
    if line.contains(['\n', '\r']) || is_inside_quotes || line.matches("\\n").nth(1).is_none() {
        return None;
    }
    let (mut splices, mut characters) = (Vec::new(), line.char_indices());
    while let Some((at, _)) = characters.find(|&(_, c)| c == '\\') {
        let meant = match characters.next() {
            Some((_, 'n')) => '\n',
            Some((_, 'r')) if line[at + 2..].starts_with("\\n") => '\r',
            Some((_, 't')) if !has_bare_quotes => '\t',
            Some((_, c @ ('"' | '\\'))) if !has_bare_quotes => c,
            _ => continue,
        };
        let start = source.range.start + at;
        splices.push(Splice { range: start..start + 2, text: meant.into() });
    }
    let place = source.document.place(source.range.start + first..source.range.start + first + 2);
    let fault = Finding::new(Rule::Syntax, place, "the file is one line, with each line break written as `\\n`");
    Some(fault.help("write real line breaks").fix(whole_file_guess(source, splices)))
}

pub fn is_fence(line: Line) -> bool {
    Fence::at_margin(line).is_some()
}

fn is_tag(line: Line) -> bool {
    let text = line.content();
    text.starts_with('<') && text.ends_with('>') && !text.contains(": ")
}

/// Fences and a tool call's markup, above and below all the content.
pub fn wrapping(source: &Source) -> Option<Finding> {
    let text = source.text();
    let is_filled = |line: &Line| !line.content().is_empty() && !line.content().starts_with('#');
    let filled: Vec<Line> = lines::within(text, source.range.clone()).filter(is_filled).collect();
    let is_markup = |line: &&Line| is_fence(**line) || is_tag(**line);
    let (above, rest) = filled.split_at(filled.iter().take_while(is_markup).count());
    let (content, below) = rest.split_at(rest.len() - rest.iter().rev().take_while(is_markup).count());
    // Any other indented tag may be the end of a block of text, and a tag that opens may be a note.
    let tool_tags = stray::closing_tags_at_end(text);
    let closes =
        |line: &Line| is_fence(*line) || line.text.starts_with("</") || tool_tags.is_some_and(|at| at < line.end());
    let below = &below[below.iter().position(closes).unwrap_or(below.len())..];
    if content.iter().any(|&line| is_fence(line)) || (below.is_empty() && above.iter().any(|&line| is_tag(line))) {
        return None;
    }
    let glued = content.last().and_then(|line| {
        let tag = stray::closing_tags_at_end(line.text)?;
        line.text[..tag].trim_end().ends_with(['"', '\'', ']', '}']).then(|| line.start + tag..line.end())
    });
    let whole = |line: &Line| line.start..lines::next(text, line.start);
    let parts = above.iter().map(whole).chain(glued).chain(below.iter().map(whole));
    wrapped(source.document, parts)
}

/// The fault of a file that has `parts` around its content.
pub fn wrapped(document: &Document, parts: impl IntoIterator<Item = Range<usize>>) -> Option<Finding> {
    let splices: Vec<Splice> = parts.into_iter().map(deletion).collect();
    let start = splices.first()?.range.start;
    let (message, help) = match document.text()[start..].starts_with(['`', '~']) {
        true => ("the file is wrapped in a Markdown code fence", "delete the fence's lines"),
        false => ("a tool call's markup stands outside the content", "delete the tags"),
    };
    let fault = Finding::new(Rule::Syntax, document.place(start..lines::end(document.text(), start)), message);
    Some(fault.help(help).fix(Fix::respelling(Applicability::Safe, splices)))
}
