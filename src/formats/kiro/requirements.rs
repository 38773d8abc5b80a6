//! The requirements and acceptance criteria that a spec defines, by number.
//!
//! People lay these files out in many ways, so whatever could be meant as a definition counts as one.

use std::collections::{BTreeMap, BTreeSet};

use super::labels;
use crate::syntax::Document;
use crate::syntax::checklist::Checkbox;
use crate::syntax::page::{self, Page};
use crate::text::Place;
use crate::text::words::split_digits;

#[derive(Default)]
pub struct Requirement {
    pub criteria: BTreeSet<u32>,
    /// Whether one of its sections has no numbered item, so that there is no telling how its criteria are counted.
    pub has_any_criterion: bool,
    /// The first line that defines it, or a criterion of it.
    pub place: Option<Place>,
    /// The first heading that calls it a requirement.
    pub heading: Option<Place>,
}

#[derive(Default)]
pub struct Requirements {
    pub by_number: BTreeMap<u32, Requirement>,
}

/// The part of a file below a numbered heading.
struct Section {
    level: usize,
    number: u32,
    items: u32,
}

impl Requirements {
    /// None if there is nothing to judge by: no criterion is defined, or a part of the files cannot be read.
    pub fn read<'a>(documents: impl Iterator<Item = &'a Document>) -> Option<Requirements> {
        let mut all = Requirements::default();
        for document in documents {
            let page = Some(Page::read(document)).filter(|page| document.is_readable() && page.unclosed.is_none())?;
            let mut open = Vec::new();
            page.lines.iter().for_each(|line| all.read_line(document, line, &mut open));
            all.close(&mut open, 0);
        }
        all.by_number.values().any(|requirement| !requirement.criteria.is_empty()).then_some(all)
    }

    fn numbered(&mut self, number: u32) -> &mut Requirement {
        self.by_number.entry(number).or_default()
    }

    fn read_line(&mut self, document: &Document, line: &str, open: &mut Vec<Section>) {
        if let Some((number, criterion)) = leading_criterion(line) {
            self.numbered(number).criteria.insert(criterion);
            self.numbered(number).place.get_or_insert(document.place_of(line.trim_start()));
        }
        let heading = page::heading(line);
        if let Some((level, _)) = heading {
            self.close(open, level);
        }
        for section in open.iter_mut() {
            section.items += u32::from(is_numbered_item(line));
            self.numbered(section.number).criteria.extend(item_numbers(line));
        }
        if let Some((level @ 2.., title)) = heading
            && let Some((words, number)) = first_number(title)
        {
            open.push(Section { level, number, items: 0 });
            self.numbered(number).place.get_or_insert(document.place_of(title));
            if labels::after_requirement(words.trim_matches(|c: char| !c.is_alphanumeric())) == Some("") {
                self.numbered(number).heading.get_or_insert(document.place_of(title));
            }
        }
    }

    /// Ends the sections that a heading of this level is not within.
    fn close(&mut self, open: &mut Vec<Section>, level: usize) {
        while let Some(section) = open.pop_if(|section| section.level >= level) {
            let requirement = self.numbered(section.number);
            requirement.criteria.extend(1..=section.items);
            requirement.has_any_criterion |= section.items == 0;
        }
    }
}

/// The number that a text starts with, and what follows it.
pub fn split_number(text: &str) -> Option<(u32, &str)> {
    let (digits, rest) = split_digits(text);
    Some((digits.parse().ok()?, rest))
}

/// The words before a title's first number, and that number if it is a whole one.
fn first_number(title: &str) -> Option<(&str, u32)> {
    let (words, rest) = title.split_at(title.find(|c: char| c.is_ascii_digit())?);
    let (number, rest) = split_number(rest)?;
    let goes_on =
        rest.starts_with(|c: char| c.is_ascii_alphabetic()) || rest.strip_prefix('.').and_then(split_number).is_some();
    (!goes_on).then_some((words, number))
}

/// The `2.1` that a line starts with, after any marks, a checkbox and one word.
fn leading_criterion(line: &str) -> Option<(u32, u32)> {
    let is_mark = |c: char| !c.is_alphanumeric();
    let text = Checkbox::on(line).map_or(line, |checkbox| checkbox.text);
    let text = text.trim_start_matches(is_mark).trim_start_matches(char::is_alphabetic).trim_start_matches(is_mark);
    let (number, rest) = split_number(text)?;
    Some((number, split_number(rest.strip_prefix('.')?)?.0))
}

/// The number in the `1.` or `1)` that a text starts with.
fn item_number(text: &str) -> Option<u32> {
    let (number, rest) = split_number(text)?;
    rest.trim_start_matches('\\').strip_prefix(['.', ')']).filter(|rest| split_number(rest).is_none()).map(|_| number)
}

fn is_numbered_item(line: &str) -> bool {
    item_number(line.trim_ascii_start()).is_some()
}

/// Every `1.` or `1)` that stands as a word, as formatters join the lines of a list.
fn item_numbers(line: &str) -> impl Iterator<Item = u32> {
    let bytes = line.as_bytes();
    let starts_word =
        move |at: usize| at == 0 || !(bytes[at - 1].is_ascii_alphanumeric() || b".-".contains(&bytes[at - 1]));
    let numbers = bytes.iter().enumerate().filter(move |&(at, byte)| byte.is_ascii_digit() && starts_word(at));
    numbers.filter_map(|(at, _)| item_number(&line[at..]))
}
