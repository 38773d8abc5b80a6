//! Markdown by line, in one cheap pass. Task lists indent too loosely for a CommonMark parser to keep them whole.

use std::ops::Range;

use super::{Document, markdown};
use crate::text::{Place, lines};

#[derive(Default)]
pub struct Page<'a> {
    /// The lines that are not blank, fenced or commented out, less a comment at their end.
    pub lines: Vec<&'a str>,
    /// What each code fence holds.
    pub fenced: Vec<&'a str>,
    /// Whether a fence or comment is never closed, and so may hide what was meant to be read.
    pub is_cut_short: bool,
}

impl<'a> Page<'a> {
    /// Empty if the document could not be read.
    pub fn read(document: &'a Document) -> Page<'a> {
        let (text, mut page) = (document.text(), Page::default());
        let Range { start, end } = if document.is_readable() { markdown::content(document) } else { 0..0 };
        let mut rest = lines::within(text, start..end);
        while let Some(line) = rest.next() {
            let content = line.text.trim_ascii();
            if let Some(fence) = opening_fence(content) {
                let closing = rest.find(|line| closes(fence, line.text.trim_ascii()));
                page.fenced.push(&text[line.end()..closing.map_or(end, |closing| closing.start)]);
                page.is_cut_short = closing.is_none();
            } else if content.starts_with("<!--") {
                page.is_cut_short = !content.contains("-->") && !rest.any(|line| line.text.contains("-->"));
            } else if !content.is_empty() {
                let comment = content.ends_with("-->").then(|| line.text.rfind("<!--")).flatten();
                page.lines.push(line.text[..comment.unwrap_or(line.text.len())].trim_ascii_end());
            }
        }
        page
    }
}

impl Document {
    /// Where a slice of the document's own text stands.
    pub fn place_of(&self, part: &str) -> Place {
        self.place(range_in(self.text(), part))
    }
}

/// The offsets of `part`, which must be a slice of `whole`.
pub fn range_in(whole: &str, part: &str) -> Range<usize> {
    let start = part.as_ptr().addr() - whole.as_ptr().addr();
    start..start + part.len()
}

fn opening_fence(content: &str) -> Option<&str> {
    let content = after_bullet(content).unwrap_or(content);
    let mark = content.bytes().next().filter(|mark| matches!(mark, b'`' | b'~'))?;
    let (fence, info) = content.split_at(content.bytes().take_while(|&byte| byte == mark).count());
    (fence.len() >= 3 && !info.contains(char::from(mark))).then_some(fence)
}

fn closes(fence: &str, content: &str) -> bool {
    content.starts_with(fence) && content.bytes().all(|byte| byte == fence.as_bytes()[0])
}

/// The text of a list item.
pub fn after_bullet(line: &str) -> Option<&str> {
    let rest = line.trim_ascii_start().strip_prefix(['-', '*', '+'])?;
    rest.starts_with([' ', '\t', '\u{a0}']).then(|| rest.trim_start())
}

/// A heading's level and title.
pub fn heading(line: &str) -> Option<(usize, &str)> {
    let marked = line.trim_ascii_start();
    let level = marked.bytes().take_while(|&byte| byte == b'#').count();
    let title = &marked[level..];
    let is_heading = (1..=6).contains(&level) && line.len() - marked.len() < 4;
    (is_heading && title.starts_with(char::is_whitespace)).then(|| (level, title.trim_start()))
}

/// The code spans of a text, with their backticks, up to the first that is never closed.
pub fn code_spans(text: &str) -> impl Iterator<Item = Range<usize>> {
    let mut ticks = memchr::memchr_iter(b'`', text.as_bytes()).peekable();
    let mut runs = std::iter::from_fn(move || {
        let start = ticks.next()?;
        let end = (start + 1..).find(|at| ticks.next_if_eq(at).is_none())?;
        Some(start..end)
    });
    std::iter::from_fn(move || {
        let opening = runs.next()?;
        Some(opening.start..runs.find(|run| run.len() == opening.len())?.end)
    })
}
