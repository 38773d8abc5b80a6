//! The parts of a Markdown file that rules ask about, with their offsets.

use std::borrow::Cow;
use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, HeadingLevel, LinkType, Options, Parser, Tag, TagEnd};

use super::{Document, fence};
use crate::text::lines;

/// The two lines of a code fence that was left around the whole file.
pub(super) fn wrapping_fence(document: &Document) -> Option<[Range<usize>; 2]> {
    document.syntax.is_prose().then(|| fence::around_file(document.text(), document.body_start()))?
}

/// The whole file, except for a code fence around it.
pub(super) fn content(document: &Document) -> Range<usize> {
    wrapping_fence(document)
        .map_or(document.body_start()..document.text.len(), |[opening, closing]| opening.end..closing.start)
}

/// The YAML between a `---` on the first line and the next one.
pub(super) fn front_matter(document: &Document) -> Option<Range<usize>> {
    let text = document.text();
    let mut delimiters = lines::within(text, content(document)).map(|line| (line, line.text.trim_end() == "---"));
    let (opening, true) = delimiters.next()? else { return None };
    let (closing, _) = delimiters.find(|&(_, is_delimiter)| is_delimiter)?;
    Some(lines::next(text, opening.start)..closing.start)
}

/// The Markdown below the front matter.
pub(super) fn prose_range(document: &Document) -> Range<usize> {
    let content = content(document);
    front_matter(document).map_or(content.start, |matter| matter.end)..content.end
}

/// A heading, and everything below it up to the next heading of the same or a higher level.
pub struct Section {
    pub title: String,
    pub heading: Range<usize>,
    pub body: Range<usize>,
}

#[derive(Default)]
pub struct Outline {
    pub sections: Vec<Section>,
    /// The first run of text in each item of a top-level list.
    pub item_openings: Vec<Range<usize>>,
    /// Each link or image, with its destination.
    pub links: Vec<(Range<usize>, String)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum BlockKind {
    Paragraph,
    Item,
    Code,
}

/// The blocks of a page as text for a terminal. Inline code keeps its backticks, and a link keeps only its text.
pub fn plain_blocks(page: &str) -> Vec<(BlockKind, String)> {
    let mut blocks = Vec::new();
    let mut text = String::new();
    for event in Parser::new(page) {
        match event {
            Event::Text(part) | Event::InlineHtml(part) => text.push_str(&part),
            Event::Code(code) => text.push_str(&format!("`{code}`")),
            Event::SoftBreak | Event::HardBreak => text.push(' '),
            Event::End(tag) if !text.is_empty() => {
                let kind = match tag {
                    TagEnd::Paragraph | TagEnd::Heading(_) => BlockKind::Paragraph,
                    TagEnd::Item => BlockKind::Item,
                    TagEnd::CodeBlock => BlockKind::Code,
                    _ => continue,
                };
                blocks.push((kind, std::mem::take(&mut text)));
            }
            _ => {}
        }
    }
    blocks
}

/// Visits each event of the parser with its range in the document.
fn each_event(document: &Document, mut visit: impl FnMut(Event, Range<usize>)) {
    let Range { start: base, end } = content(document);
    // The parser does not end a line at a lone CR.
    let mut text = document.text()[base..end].to_owned();
    if !text.contains('\n') {
        text = text.replace('\r', "\n");
    }
    for (event, range) in Parser::new_ext(&text, Options::ENABLE_TASKLISTS).into_offset_iter() {
        visit(event, base + range.start..base + range.end);
    }
}

pub fn outline(document: &Document) -> Outline {
    let (mut outline, end) = (Outline::default(), content(document).end);
    let mut open_sections: Vec<(HeadingLevel, usize)> = Vec::new();
    let (mut list_depth, mut is_in_heading, mut is_item_unopened) = (0, false, false);
    each_event(document, |event, range| match event {
        Event::Start(Tag::Heading { level, .. }) => {
            while let Some((_, index)) = open_sections.pop_if(|(open, _)| *open >= level) {
                outline.sections[index].body.end = range.start;
            }
            open_sections.push((level, outline.sections.len()));
            let heading = range.start..lines::end(document.text(), range.start);
            outline.sections.push(Section { title: String::new(), heading, body: range.end..end });
            is_in_heading = true;
        }
        Event::End(TagEnd::Heading(_)) => is_in_heading = false,
        Event::Start(Tag::List(_)) => (list_depth, is_item_unopened) = (list_depth + 1, false),
        Event::End(TagEnd::List(_)) => (list_depth, is_item_unopened) = (list_depth - 1, false),
        Event::Start(Tag::Item) => is_item_unopened = list_depth == 1,
        Event::Start(Tag::Link { link_type: LinkType::Email, .. }) => {}
        Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
            outline.links.push((range, dest_url.into_string()))
        }
        Event::Text(run) | Event::Code(run) => {
            outline.item_openings.extend(std::mem::take(&mut is_item_unopened).then_some(range));
            if let Some(section) = outline.sections.last_mut().filter(|_| is_in_heading) {
                section.title.push_str(&run);
            }
        }
        _ => {}
    });
    outline
}

/// One line without the `*` and `_` that mark emphasis. Those in a code span, or in `src/**/*.py`, mark none and stay.
pub fn without_emphasis(line: &str) -> Cow<'_, str> {
    if !line.contains(['*', '_']) {
        return line.into();
    }
    let mut is_mark = vec![false; line.len()];
    for (event, range) in Parser::new(line).into_offset_iter() {
        let width = match event {
            Event::Start(Tag::Emphasis) => 1,
            Event::Start(Tag::Strong) => 2,
            _ => continue,
        };
        is_mark[range.start..range.start + width].fill(true);
        is_mark[range.end - width..range.end].fill(true);
    }
    line.char_indices().filter(|&(offset, _)| !is_mark[offset]).map(|(_, character)| character).collect()
}

/// A block of code or an HTML comment, as CommonMark defines them. Its text is an example or a note, not a statement.
pub struct Aside {
    range: Range<usize>,
    /// Whether it is a fence of the language `text`.
    pub is_plain_text: bool,
}

pub fn asides(document: &Document) -> Vec<Aside> {
    let mut asides = Vec::new();
    each_event(document, |event, range| match event {
        Event::Start(Tag::CodeBlock(kind)) => {
            let is_plain_text = matches!(kind, CodeBlockKind::Fenced(language) if &*language == "text");
            asides.push(Aside { range, is_plain_text });
        }
        Event::Start(Tag::HtmlBlock) | Event::InlineHtml(_) => {
            let (html, mut end) = (&document.text()[..range.end], range.start);
            while let Some(start) = html[end..].find("<!--").map(|at| end + at) {
                end = html[start..].find("-->").map_or(html.len(), |at| start + at + "-->".len());
                asides.push(Aside { range: start..end, is_plain_text: false });
            }
        }
        _ => {}
    });
    asides
}

/// The text with the asides replaced by spaces, so that offsets and line numbers stay the same.
pub fn without<'a>(text: &str, asides: impl Iterator<Item = &'a Aside>) -> String {
    let mut bytes = text.as_bytes().to_vec();
    for aside in asides {
        bytes[aside.range.clone()]
            .iter_mut()
            .filter(|byte| !matches!(byte, b'\r' | b'\n'))
            .for_each(|byte| *byte = b' ');
    }
    String::from_utf8_lossy(&bytes).into()
}
