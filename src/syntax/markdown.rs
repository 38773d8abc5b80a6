//! The parts of a Markdown file that rules ask about, with their offsets.

use std::ops::Range;

use pulldown_cmark::{Event, HeadingLevel, LinkType, Options, Parser, Tag, TagEnd};

use super::{Document, slips};
use crate::text::lines;

/// The two lines of a code fence that was left around the whole file.
pub(super) fn fence(document: &Document) -> Option<[Range<usize>; 2]> {
    document.syntax.is_prose().then(|| slips::fence_around(document.text(), document.body_start()))?
}

/// All of the file that is meant as Markdown.
fn content(document: &Document) -> Range<usize> {
    fence(document).map_or(document.body_start()..document.text.len(), |[opening, closing]| opening.end..closing.start)
}

/// The YAML between a `---` on the first line and the next one.
pub(super) fn front_matter(document: &Document) -> Option<Range<usize>> {
    let text = document.text();
    let mut fences = lines::within(text, content(document)).map(|line| (line, line.text.trim_end() == "---"));
    let (opening, true) = fences.next()? else { return None };
    let (closing, _) = fences.find(|&(_, is_fence)| is_fence)?;
    Some(lines::next(text, opening.start)..closing.start)
}

impl Document {
    /// The Markdown below the front matter. Empty in any other syntax.
    pub fn prose(&self) -> &str {
        if self.syntax.is_prose() { &self.text[self.prose_range()] } else { "" }
    }

    pub(super) fn prose_range(&self) -> Range<usize> {
        let content = content(self);
        front_matter(self).map_or(content.start, |matter| matter.end)..content.end
    }
}

/// A heading, and all below it up to the next one of its level or a higher one.
pub struct Section {
    pub title: String,
    pub heading: Range<usize>,
    pub body: Range<usize>,
}

#[derive(Default)]
pub struct Outline {
    pub sections: Vec<Section>,
    /// The first run of text in each item of a list that is in no other list.
    pub item_openings: Vec<Range<usize>>,
    /// Each link or image, with its destination.
    pub links: Vec<(Range<usize>, String)>,
}

pub fn outline(document: &Document) -> Outline {
    let Range { start: base, end } = content(document);
    // The parser does not end a line at a lone CR.
    let mut text = document.text()[base..end].to_owned();
    if !text.contains('\n') {
        text = text.replace('\r', "\n");
    }
    let mut outline = Outline::default();
    let mut open_sections: Vec<(HeadingLevel, usize)> = Vec::new();
    let (mut list_depth, mut is_in_heading, mut is_item_unopened) = (0, false, false);
    for (event, range) in Parser::new_ext(&text, Options::ENABLE_TASKLISTS).into_offset_iter() {
        let range = base + range.start..base + range.end;
        match event {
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
        }
    }
    outline
}
