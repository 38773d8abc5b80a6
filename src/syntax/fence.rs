//! Finds Markdown code fences, line by line.
//!
//! A fence counts at any indentation, and ends only at its closing line. That is looser than CommonMark, because task
//! lists are often indented in ways that CommonMark would read as something else.

use std::ops::Range;

use super::checklist::indent_of;
use super::page::list_item;
use crate::text::lines::{self, Line};

/// The line that opens a block of code.
#[derive(Clone, Copy)]
pub struct Fence<'a> {
    pub line: Line<'a>,
    /// The run of backticks or tildes.
    marks: &'a str,
    /// What follows the marks, such as `json`.
    pub language: &'a str,
}

impl<'a> Fence<'a> {
    /// The fence that this line opens, either alone or after the bullet or number of a list item.
    fn opened_by(line: Line<'a>) -> Option<Fence<'a>> {
        let content = line.text.trim_ascii();
        // Most lines are ruled out by their first letter, which costs less than looking for a bullet.
        content.bytes().take_while(|byte| !byte.is_ascii_alphabetic()).find(|byte| matches!(byte, b'`' | b'~'))?;
        let content = list_item(content).unwrap_or(content);
        let mark = content.chars().next().filter(|mark| matches!(mark, '`' | '~'))?;
        let rest = content.trim_start_matches(mark);
        let marks = &content[..content.len() - rest.len()];
        // With more marks on the line, it is inline code or struck-through text.
        if marks.len() >= 3 && !rest.contains(mark) { Some(Fence { line, marks, language: rest.trim() }) } else { None }
    }

    /// A fence as a chat puts it around a whole file: not indented, and followed by one word at most.
    pub fn at_margin(line: Line<'a>) -> Option<Fence<'a>> {
        Fence::opened_by(line).filter(|fence| line.text.starts_with(fence.marks) && !fence.language.contains(' '))
    }

    pub fn is_closed_by(&self, line: Line) -> bool {
        let content = line.text.trim_ascii();
        content.starts_with(self.marks) && content.bytes().all(|byte| byte == self.marks.as_bytes()[0])
    }
}

/// One part of a Markdown text. A block that is never closed runs to the end of the text.
pub enum Block<'a> {
    /// A line outside fences and comments.
    Text(Line<'a>),
    /// `body` is everything between the opening line and the closing line.
    Code { fence: Fence<'a>, body: Range<usize>, is_closed: bool },
    /// An HTML comment that starts a line. Only such a comment can hide the lines below it. `last_line` has
    /// its `-->`, or ends the list item that holds it. It is None if the comment runs to the end of the text.
    Comment { first_line: Line<'a>, last_line: Option<Line<'a>> },
}

/// Splits `range`, which starts at the start of a line, into blocks.
pub fn blocks(text: &str, range: Range<usize>) -> impl Iterator<Item = Block<'_>> {
    let end = range.end;
    let mut rest = lines::within(text, range);
    // The indentation of each list item that the current line is in, outermost first.
    let mut items: Vec<usize> = Vec::new();
    std::iter::from_fn(move || {
        let line = rest.next()?;
        if !line.text.trim_ascii_start().is_empty() {
            let indent = indent_of(line.text);
            while items.pop_if(|item| *item >= indent).is_some() {}
            if list_item(line.text).is_some() {
                items.push(indent);
            }
        }
        if let Some(fence) = Fence::opened_by(line) {
            let closing = rest.find(|&line| fence.is_closed_by(line));
            let body = line.end()..closing.map_or(end, |closing| closing.start);
            return Some(Block::Code { fence, body, is_closed: closing.is_some() });
        }
        if line.text.trim_ascii_start().starts_with("<!--") {
            let last_line = end_of_comment(line, &mut rest, items.last().copied());
            return Some(Block::Comment { first_line: line, last_line });
        }
        Some(Block::Text(line))
    })
}

/// Takes the other lines of a comment from `rest`, and returns its last line. `item_indent` is the indentation of the
/// list item that holds the comment. As in CommonMark, the comment cannot outlast that item.
fn end_of_comment<'a>(
    first: Line<'a>,
    rest: &mut (impl Iterator<Item = Line<'a>> + Clone),
    item_indent: Option<usize>,
) -> Option<Line<'a>> {
    let mut last = first;
    while !last.text.contains("-->") {
        let next = rest.clone().next()?;
        if !next.content().is_empty() && item_indent.is_some_and(|item| indent_of(next.text) <= item) {
            break;
        }
        last = rest.next()?;
    }
    Some(last)
}

/// The opening and closing lines of a fence that wraps a whole Markdown file, whose text starts at `start`.
pub fn around_file(text: &str, start: usize) -> Option<[Range<usize>; 2]> {
    let mut rest = lines::within(text, start..text.len());
    let fence = Fence::at_margin(rest.next()?)?;
    let holds_front_matter = rest.clone().next()?.content() == "---";
    if !holds_front_matter && !matches!(fence.language, "markdown" | "md") {
        return None;
    }
    let last = rest.filter(|line| !line.content().is_empty()).last()?;
    let inside = lines::next(text, start)..last.start;
    // If the file merely starts with one block of code and ends with another, the fences between them do not pair up.
    let fences_pair_up =
        blocks(text, inside.clone()).all(|block| !matches!(block, Block::Code { is_closed: false, .. }));
    let is_closed = last.indent() == 0 && fence.is_closed_by(last);
    if is_closed && fences_pair_up { Some([start..inside.start, inside.end..text.len()]) } else { None }
}
