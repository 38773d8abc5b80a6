//! Splits a file into headings as OpenSpec does.
//!
//! That differs from CommonMark, and the verdicts depend on it: a heading must start in the first column, a fence counts at
//! any indentation, and an HTML comment hides nothing.

use std::ops::Range;

use crate::syntax::Document;
use crate::syntax::page::range_in;
use crate::text::{Place, lines, words};

pub struct Outline<'a> {
    pub document: &'a Document,
    pub headings: Vec<Heading<'a>>,
    /// The lines that are not blank, fenced or a heading.
    lines: Vec<&'a str>,
    /// The first line of a fence that is never closed.
    pub open_fence: Option<&'a str>,
    end: usize,
}

pub struct Heading<'a> {
    pub level: usize,
    pub title: &'a str,
    pub line: &'a str,
    /// Whether it is inside an HTML comment that starts a line.
    pub is_commented: bool,
    /// The position of the next heading that is not deeper, or the number of headings.
    pub next: usize,
    /// The positions in [`Outline::lines`] from here to the next heading of any level.
    own_lines: Range<usize>,
}

impl<'a> Outline<'a> {
    pub fn read(document: &'a Document) -> Outline<'a> {
        let content = document.content();
        let mut outline =
            Outline { document, headings: Vec::new(), lines: Vec::new(), open_fence: None, end: content.end };
        let mut is_commented = false;
        for line in lines::within(document.text(), content).map(|line| line.text) {
            let trimmed = line.trim();
            if let Some(opening) = outline.open_fence {
                if fence_marks(trimmed) == Some(trimmed) && trimmed.starts_with(fence_marks(opening).unwrap_or(opening))
                {
                    outline.open_fence = None;
                }
            } else if fence_marks(trimmed).is_some() {
                outline.open_fence = Some(trimmed);
            } else if let Some((level, title)) = heading(line) {
                let own_lines = outline.lines.len()..outline.lines.len();
                outline.headings.push(Heading {
                    level,
                    title,
                    line: line.trim_end(),
                    is_commented,
                    next: 0,
                    own_lines,
                });
            } else if !trimmed.is_empty() {
                outline.lines.push(trimmed);
                if let Some(last) = outline.headings.last_mut() {
                    last.own_lines.end += 1;
                }
            }
            if is_commented || (outline.open_fence.is_none() && trimmed.starts_with("<!--")) {
                is_commented = !trimmed.contains("-->");
            }
        }
        outline.link_headings();
        outline
    }

    fn link_headings(&mut self) {
        let count = self.headings.len();
        let mut open: Vec<usize> = Vec::new();
        for position in 0..count {
            let level = self.headings[position].level;
            while let Some(outer) = open.pop_if(|outer| self.headings[*outer].level >= level) {
                self.headings[outer].next = position;
            }
            self.headings[position].next = count;
            open.push(position);
        }
    }

    pub fn place_of(&self, part: &str) -> Place {
        self.document.place_of(part)
    }

    /// The unfenced lines between a heading and the next one, trimmed.
    pub fn own_lines(&self, heading: usize) -> &[&'a str] {
        &self.lines[self.headings[heading].own_lines.clone()]
    }

    /// The text from a heading's line up to the heading at `end`, without white space at its end.
    pub fn text_between(&self, heading: usize, end: usize) -> &'a str {
        let text = self.document.text();
        let end = self.headings.get(end).map_or(self.end, |next| range_in(text, next.line).start);
        text[range_in(text, self.headings[heading].line).start..end].trim_end()
    }

    /// The text below a heading, up to the next one that is not deeper.
    pub fn body(&self, heading: usize) -> &'a str {
        let Heading { line, next, .. } = self.headings[heading];
        self.text_between(heading, next)[line.len()..].trim_start()
    }

    pub fn children(&self, parent: usize) -> impl Iterator<Item = usize> {
        let end = self.headings[parent].next;
        let all = std::iter::successors(Some(parent + 1), |&child| Some(self.headings.get(child)?.next));
        all.take_while(move |&child| child < end)
    }

    /// OpenSpec takes any deeper heading with text below it for a scenario.
    pub fn has_scenario(&self, heading: usize) -> bool {
        self.children(heading).any(|child| !self.body(child).is_empty())
    }

    /// The first heading of this title, at any level and in any letter case.
    pub fn find(&self, title: &str) -> Option<usize> {
        self.headings.iter().position(|heading| heading.title.eq_ignore_ascii_case(title))
    }

    /// The headings from each `##` up to the next. Those above the first `##` come first, and may be none.
    pub fn sections(&self) -> Vec<Section<'a>> {
        let mut sections = vec![Section { heading: None, title: "", inner: 0..0 }];
        for (position, heading) in self.headings.iter().enumerate() {
            if heading.level == 2 {
                let inner = position + 1..position + 1;
                sections.push(Section { heading: Some(position), title: heading.title, inner });
            } else if let Some(section) = sections.last_mut() {
                section.inner.end += 1;
            }
        }
        sections
    }
}

pub struct Section<'a> {
    pub heading: Option<usize>,
    pub title: &'a str,
    /// The positions of the other headings in it.
    pub inner: Range<usize>,
}

/// The three or more backticks or tildes that a trimmed line starts with.
fn fence_marks(line: &str) -> Option<&str> {
    let mark = *line.as_bytes().first().filter(|mark| matches!(mark, b'`' | b'~'))?;
    let count = line.bytes().take_while(|&byte| byte == mark).count();
    line.get(..count).filter(|marks| marks.len() >= 3)
}

fn heading(line: &str) -> Option<(usize, &str)> {
    let level = line.bytes().take_while(|&byte| byte == b'#').count();
    if !(1..=6).contains(&level) {
        return None;
    }
    let rest = &line[level..];
    // `###Requirement: Name` needs no space.
    let is_heading =
        rest.starts_with(char::is_whitespace) || (level == 3 && words::after("Requirement:", rest).is_some());
    if !is_heading || rest.trim().is_empty() {
        return None;
    }
    Some((level, rest.trim()))
}
