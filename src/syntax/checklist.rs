//! The checkboxes of a Markdown task list. Each format says what an id looks like.

use std::borrow::Cow;
use std::ops::Range;

use super::Document;
use super::page::{Page, after_bullet, heading};
use crate::text::Place;

/// What may stand around an id to make it bold, or to star it.
pub const STARS: [char; 2] = ['*', '\\'];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mark {
    Open,
    Done,
    Running,
    /// `~`, whose meaning is the format's.
    Tilde,
    Unknown,
}

#[derive(Clone, Copy)]
pub struct Checkbox<'a> {
    pub indent: usize,
    /// The brackets and what they hold.
    pub brackets: &'a str,
    pub is_starred: bool,
    pub text: &'a str,
}

impl<'a> Checkbox<'a> {
    pub fn on(line: &'a str) -> Option<Checkbox<'a>> {
        let indent = line.len() - line.trim_ascii_start().len();
        Some(Checkbox { indent, ..Checkbox::opening(after_bullet(line)?)? })
    }

    /// The box that the text of a list item starts with.
    pub fn opening(item: &'a str) -> Option<Checkbox<'a>> {
        let inside = item.strip_prefix('[')?;
        // `[P]` is the tag of parallel work, which notes also start with.
        let mark = inside.chars().next().filter(|&mark| mark != 'P')?;
        let length = if mark == ']' { 0 } else { mark.len_utf8() };
        let rest = inside[length..].strip_prefix(']')?;
        let after_star = rest.strip_prefix('*').or_else(|| rest.strip_prefix("\\*"));
        let text = after_star.unwrap_or(rest).strip_prefix(char::is_whitespace)?.trim();
        let checkbox = Checkbox { indent: 0, brackets: &item[..length + 2], is_starred: after_star.is_some(), text };
        (!text.is_empty()).then_some(checkbox)
    }

    /// What the brackets hold.
    pub fn sign(&self) -> &'a str {
        &self.brackets[1..self.brackets.len() - 1]
    }

    pub fn mark(&self) -> Mark {
        match self.sign() {
            " " => Mark::Open,
            "x" | "X" => Mark::Done,
            "-" => Mark::Running,
            "~" => Mark::Tilde,
            _ => Mark::Unknown,
        }
    }
}

/// A checkbox that is a task.
pub struct Entry<'a> {
    pub checkbox: Checkbox<'a>,
    pub id: Cow<'a, str>,
    /// That of its id, or else of its box.
    pub place: Place,
    /// The rest of its line.
    pub text: &'a str,
    /// How many headings stand above it.
    pub section: usize,
    details: Range<usize>,
}

/// Gives the id that a text starts with, and what follows it.
pub type SplitId = fn(&str) -> Option<(&str, &str)>;

pub struct Checklist<'a> {
    pub document: &'a Document,
    pub page: Page<'a>,
    pub entries: Vec<Entry<'a>>,
    /// The ids that are struck through.
    pub struck: Vec<&'a str>,
    /// False if the ids are made up from the order of the boxes.
    pub is_numbered: bool,
}

impl<'a> Checklist<'a> {
    pub fn read(document: &'a Document, split_id: SplitId) -> Checklist<'a> {
        let page = Page::read(document);
        let struck = page.lines.iter().filter_map(|line| Some(split_id(struck_text(line)?)?.0)).collect();
        let entries = entries(&page, |checkbox, _| {
            let (id, text) = split_id(checkbox.text.trim_start_matches(STARS))?;
            Some((id.into(), document.place_of(id), text))
        });
        let list = Checklist { document, page, entries, struck, is_numbered: true };
        if list.entries.is_empty() { list.unnumbered() } else { list }
    }

    /// The list with every box as a task, whatever its text starts with.
    pub fn unnumbered(self) -> Checklist<'a> {
        let entries = entries(&self.page, |checkbox, number| {
            let place = self.document.place_of(checkbox.brackets);
            (checkbox.mark() != Mark::Unknown).then(|| (format!("#{number}").into(), place, checkbox.text))
        });
        Checklist { entries, is_numbered: false, ..self }
    }

    /// The indented lines below a task.
    pub fn details(&self, entry: &Entry) -> &[&'a str] {
        &self.page.lines[entry.details.clone()]
    }
}

/// `identify` is given each box with the number that it would have, and returns a task's id, place and text.
fn entries<'a>(
    page: &Page<'a>,
    identify: impl Fn(Checkbox<'a>, usize) -> Option<(Cow<'a, str>, Place, &'a str)>,
) -> Vec<Entry<'a>> {
    let (mut entries, mut section) = (Vec::<Entry>::new(), 0);
    for (index, line) in page.lines.iter().enumerate() {
        section += usize::from(heading(line).is_some());
        let checkbox = Checkbox::on(line);
        if let Some(checkbox) = checkbox
            && let Some((id, place, text)) = identify(checkbox, entries.len() + 1)
        {
            entries.push(Entry { checkbox, id, place, text, section, details: index + 1..index + 1 });
        } else if let Some(open) = entries.last_mut().filter(|entry| entry.details.end == index) {
            // What stands below a neighbouring item is about that item, even if it is no task.
            let indent = line.len() - line.trim_ascii_start().len();
            let is_neighbour = indent <= open.checkbox.indent && (checkbox.is_some() || struck_text(line).is_some());
            let is_struck_task = checkbox.is_some_and(|checkbox| checkbox.text.starts_with("~~"));
            open.details.end += usize::from(indent > 0 && !is_neighbour && !is_struck_task);
        }
    }
    entries
}

/// What a line strikes through from its start, whether the stroke takes in the bullet and the box or not.
fn struck_text(line: &str) -> Option<&str> {
    fn item_text(line: &str) -> &str {
        let text = Checkbox::on(line).map(|checkbox| checkbox.text).or_else(|| after_bullet(line));
        text.unwrap_or(line).trim_start_matches(STARS)
    }
    let struck = item_text(line.trim_ascii_start()).strip_prefix("~~")?.split("~~").next()?;
    let after_box = struck.strip_prefix('[').and_then(|boxed| Some(boxed.split_once(']')?.1));
    Some(after_box.unwrap_or(item_text(struck)).trim_start_matches(['*', '\\', ' ']))
}
