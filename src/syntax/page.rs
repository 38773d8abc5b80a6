//! Reads Markdown line by line. A CommonMark parser would split up task lists, which are often indented irregularly.

use std::ops::Range;

use memchr::memmem;

use super::checklist::indent_of;
use super::fence::{self, Block};
use super::{Document, markdown};
use crate::text::words::split_digits;
use crate::text::{Place, lines};

#[derive(Default)]
pub struct Page<'a> {
    /// The lines that are not blank, fenced or commented out. A comment at the end of a line is cut off.
    pub lines: Vec<&'a str>,
    /// The content of each code fence.
    pub fenced: Vec<&'a str>,
    /// Each comment that starts a line, up to the end of its last line.
    pub comments: Vec<&'a str>,
    /// Whether the last fence is never closed. It then hides every line below it.
    pub has_open_fence: bool,
    /// Whether the last comment is never closed.
    has_open_comment: bool,
}

impl<'a> Page<'a> {
    /// Empty if the document could not be read.
    pub fn read(document: &'a Document) -> Page<'a> {
        let text = document.text();
        let mut page = Page::default();
        if !document.is_readable() {
            return page;
        }
        for block in fence::blocks(text, markdown::content(document)) {
            match block {
                Block::Text(line) if line.text.trim_ascii().is_empty() => {}
                Block::Text(line) => page.lines.push(without_final_comment(line.text)),
                Block::Code { body, is_closed, .. } => {
                    page.fenced.push(&text[body]);
                    page.has_open_fence = !is_closed;
                }
                Block::Comment { first_line, last_line } => {
                    page.comments.push(text[first_line.start..last_line.map_or(text.len(), |last| last.end())].trim());
                    page.has_open_comment = last_line.is_none();
                }
            }
        }
        page
    }

    /// Whether a fence or a comment that is never closed hides the end of the file.
    pub fn has_hidden_end(&self) -> bool {
        self.has_open_fence || self.has_open_comment
    }
}

fn without_final_comment(line: &str) -> &str {
    let line = line.trim_ascii_end();
    let comment = if line.ends_with("-->") { line.rfind("<!--") } else { None };
    line[..comment.unwrap_or(line.len())].trim_ascii_end()
}

impl Document {
    /// The place of `part`, which must be a slice of the document's text.
    pub fn place_of(&self, part: &str) -> Place {
        self.place(range_in(self.text(), part))
    }
}

/// The offsets of `part`, which must be a slice of `whole`.
pub fn range_in(whole: &str, part: &str) -> Range<usize> {
    let start = part.as_ptr().addr() - whole.as_ptr().addr();
    start..start + part.len()
}

/// The text of a list item.
pub fn after_bullet(line: &str) -> Option<&str> {
    let rest = line.trim_ascii_start().strip_prefix(['-', '*', '+'])?;
    if rest.starts_with([' ', '\t', '\u{a0}']) { Some(rest.trim_start()) } else { None }
}

/// The text after a bullet, or after a number such as `1.` or `1)`.
pub fn list_item(line: &str) -> Option<&str> {
    let (digits, rest) = split_digits(line.trim_ascii_start());
    if digits.is_empty() {
        return after_bullet(line);
    }
    let text = rest.strip_prefix(['.', ')'])?.strip_prefix(char::is_whitespace)?;
    Some(text.trim_start())
}

/// A heading's level and title.
pub fn heading(line: &str) -> Option<(usize, &str)> {
    let marked = line.trim_ascii_start();
    let level = marked.bytes().take_while(|&byte| byte == b'#').count();
    let title = &marked[level..];
    let is_heading = (1..=6).contains(&level) && line.len() - marked.len() < 4;
    if is_heading && title.starts_with(char::is_whitespace) { Some((level, title.trim_start())) } else { None }
}

/// The end of the item whose line starts at `start`. It takes in the lines that continue it and the bullets below it,
/// but no line for which `starts_next` is true.
pub fn end_of_item(text: &str, start: usize, starts_next: impl Fn(&str) -> bool) -> usize {
    let mut end = lines::end(text, start);
    let first = &text[start..end];
    let is_list_item = list_item(first).is_some();
    let mut follows_blank_line = false;
    for line in lines::within(text, lines::next(text, start)..text.len()) {
        let content = line.content();
        if content.is_empty() {
            follows_blank_line = true;
            continue;
        }
        let is_nested = indent_of(line.text) > indent_of(first);
        let continues = match list_item(line.text) {
            Some(_) => !is_list_item,
            None if content.starts_with(['|', '<']) || content.starts_with("---") => false,
            None => !follows_blank_line || heading(first).is_some(),
        };
        if heading(line.text).is_some() || starts_next(line.text) || !(is_nested || continues) {
            break;
        }
        end = line.end();
        follows_blank_line = false;
    }
    end
}

/// An item's text, given from the end of its id. A wrapped line is joined with the one above, and a bullet is not.
pub fn text_of_item(after_id: &str) -> String {
    let after_marks = after_id.trim_start_matches(['*', '_', '`', ']']).trim_start_matches([':', '：', '.', '*', '_']);
    let whole = after_marks.trim_start().trim_start_matches('|').trim_end().trim_end_matches(" |");
    let mut text = String::with_capacity(whole.len());
    for line in lines::within(whole, 0..whole.len()).filter(|line| !line.content().is_empty()) {
        if !text.is_empty() {
            text.push(if list_item(line.text).is_some() { '\n' } else { ' ' });
        }
        text.push_str(line.content());
    }
    text
}

/// The text with spaces in place of its code spans and comments. Every offset stays the same.
pub fn without_code_and_comments(text: &str) -> String {
    let mut bytes = Vec::from(text);
    code_spans(text).for_each(|span| bytes[span].fill(b' '));
    let mut rest = &mut bytes[..];
    // Few texts have a `<`, and to look for one is cheaper than to set up the search for `<!--`.
    while rest.contains(&b'<')
        && let Some(start) = memmem::find(rest, b"<!--")
        && let Some(length) = memmem::find(&rest[start..], b"-->")
    {
        let (comment, after) = rest[start..].split_at_mut(length + "-->".len());
        comment.fill(b' ');
        rest = after;
    }
    // Only whole characters were replaced, so this cannot fail.
    String::from_utf8(bytes).unwrap_or_default()
}

/// The code spans of a text, with their backticks, up to the first that is never closed.
fn code_spans(text: &str) -> impl Iterator<Item = Range<usize>> {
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
