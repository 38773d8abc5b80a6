//! The requirements and acceptance criteria that a spec defines.
//!
//! People lay these files out in many ways. To avoid false errors, anything that could be a definition counts as one.

use std::collections::{BTreeMap, HashMap};

use super::labels::RequirementLabel;
use crate::finding::Finding;
use crate::formats::{File, ids, task_list};
use crate::model::index::{Index, Symbol, SymbolKind};
use crate::syntax::Document;
use crate::syntax::checklist::{Checkbox, indent_of};
use crate::syntax::page::{self, Page, range_in};
use crate::text::words::split_digits;
use crate::text::{Place, lines};

#[derive(Default)]
pub struct Requirement<'a> {
    pub criteria: BTreeMap<u32, Criterion<'a>>,
    /// Whether one of its sections has no numbered item. Any criterion number is accepted then.
    pub accepts_any_criterion: bool,
    /// The first line that defines it, or one of its criteria.
    pub place: Option<Place>,
    /// The title of the first heading that defines it.
    title: Option<&'a str>,
    /// The first heading that calls it a requirement in English, Chinese or Japanese.
    pub heading: Option<Place>,
}

#[derive(Clone, Copy)]
pub struct Criterion<'a> {
    source: NumberSource,
    document: &'a Document,
    /// The offset after its number.
    text_start: usize,
}

/// How a criterion got its number. If several places define it, the first variant here gives its text.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum NumberSource {
    /// A line that starts with `2.1`.
    FullNumber,
    /// A list item that starts with `1.`.
    ItemNumber,
    /// The position of a list item, whatever number it is written with.
    ItemPosition,
    /// A `1.` in the middle of a line.
    InlineNumber,
}

impl Criterion<'_> {
    /// The place of its number.
    fn place(&self) -> Place {
        let before = &self.document.text()[..self.text_start];
        let number = before.trim_end_matches(['.', ')', '\\']);
        self.document.place(number.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.').len()..number.len())
    }

    fn symbol(&self, requirement: u32, number: u32) -> Symbol {
        let text = self.document.text();
        let start = lines::start(text, self.text_start);
        let indent = indent_of(&text[start..self.text_start]);
        let end = page::end_of_item(text, start, |line| starts_criterion(line, indent));
        // Formatters sometimes join the items of a list.
        let whole = &text[self.text_start..end.max(self.text_start)];
        let own = whole.split(&format!(" {}. ", number.saturating_add(1))).next().unwrap_or(whole);
        let id = format!("{requirement}.{number}");
        let symbol = Symbol::new(SymbolKind::Requirement, id, page::text_of_item(own), self.place());
        Symbol { extent: (start..self.text_start + own.len()).into(), ..symbol }
    }
}

/// Whether a line starts another criterion, below one that has this indentation.
fn starts_criterion(line: &str, indent: usize) -> bool {
    indent_of(line) <= indent && (numbered_item(line).is_some() || leading_criterion(line).is_some())
}

/// A heading that has a number, with the part of the file below it.
struct NumberedSection<'a> {
    level: usize,
    /// The words before the number.
    words: &'a str,
    number: u32,
    /// The heading from its start to the end of the number.
    label: &'a str,
    /// Whether another heading may have the same number: this one is struck through, says `(continued)`, or has a
    /// longer number such as `2-1`.
    may_repeat: bool,
    items: u32,
}

#[derive(Default)]
pub struct Requirements<'a> {
    pub by_number: BTreeMap<u32, Requirement<'a>>,
    /// One finding for each heading that repeats a requirement's number.
    pub duplicates: Vec<Finding>,
    /// For each word that comes before the number in a heading, how many numbered items are below such headings.
    items_by_word: BTreeMap<&'a str, u32>,
    has_unreadable_part: bool,
}

impl<'a> Requirements<'a> {
    pub fn read(files: impl Iterator<Item = &'a File<'a>>) -> Requirements<'a> {
        let mut all = Requirements::default();
        for file in files {
            let page = Page::read(&file.document);
            all.has_unreadable_part |= !file.document.is_readable() || page.has_hidden_end();
            let (mut open, mut closed) = (Vec::new(), Vec::new());
            for line in &page.lines {
                if let Some((level, _)) = page::heading(line) {
                    closed.extend(std::iter::from_fn(|| {
                        open.pop_if(|section: &mut NumberedSection| section.level >= level)
                    }));
                }
                all.read_line(&file.document, line, &mut open);
            }
            closed.append(&mut open);
            for section in &closed {
                all.requirement(section.number).accepts_any_criterion |= section.items == 0;
                *all.items_by_word.entry(section.words).or_default() += section.items;
            }
            all.duplicates.extend(duplicate_headings(file, &closed));
            all.duplicates.extend(duplicate_criteria(&file.document, &page));
        }
        all
    }

    /// Whether citations can be checked. They cannot if no criterion is defined, or part of the files is unreadable.
    pub fn can_check_citations(&self) -> bool {
        !self.has_unreadable_part && self.by_number.values().any(|requirement| !requirement.criteria.is_empty())
    }

    pub fn label(&self) -> RequirementLabel<'a> {
        let most_used = self.items_by_word.iter().max_by_key(|&(_, items)| items).map(|(&word, _)| word);
        RequirementLabel { own_word: most_used.filter(|word| !word.is_empty()) }
    }

    fn requirement(&mut self, number: u32) -> &mut Requirement<'a> {
        self.by_number.entry(number).or_default()
    }

    /// `open` holds the sections that the line is in.
    fn read_line(&mut self, document: &'a Document, line: &'a str, open: &mut Vec<NumberedSection<'a>>) {
        let mut define = |requirement: u32, number: u32, source: NumberSource, text: &str| {
            let criterion = Criterion { source, document, text_start: range_in(document.text(), text).start };
            let known = self.requirement(requirement).criteria.entry(number).or_insert(criterion);
            if source < known.source {
                *known = criterion;
            }
        };
        for section in open.iter_mut() {
            if let Some((number, text)) = numbered_item(line) {
                section.items += 1;
                define(section.number, number, NumberSource::ItemNumber, text);
                define(section.number, section.items, NumberSource::ItemPosition, text);
            }
            for (number, text) in inline_numbers(line) {
                define(section.number, number, NumberSource::InlineNumber, text);
            }
        }
        if let Some((requirement, number, text)) = leading_criterion(line) {
            define(requirement, number, NumberSource::FullNumber, text);
            self.requirement(requirement).place.get_or_insert(document.place_of(line.trim_start()));
        }
        if let Some((level @ 2.., title)) = page::heading(line)
            && let Some(section) = numbered_heading(level, title)
        {
            let requirement = self.requirement(section.number);
            requirement.place.get_or_insert(document.place_of(title));
            requirement.title.get_or_insert(title);
            if RequirementLabel::default().after_word(section.words) == Some("") {
                requirement.heading.get_or_insert(document.place_of(title));
            }
            open.push(section);
        }
    }
}

/// Reports two headings of one level with the same requirement word and number. Other words may repeat, as `Phase 2` does.
fn duplicate_headings(file: &File, sections: &[NumberedSection]) -> Vec<Finding> {
    let Some(words) = file.schema.map(|schema| schema.words("requirement_words")) else { return Vec::new() };
    let unique = sections.iter().filter(|section| !section.may_repeat);
    let keyed = unique.map(|section| ((section.level, section.number, section.words.to_lowercase()), section));
    let repeats = ids::repeats(keyed).filter(|(first, _)| words.contains(&first.words.to_lowercase()));
    let mut findings = Vec::new();
    for (first, repeat) in repeats {
        let [first_place, place] = [first, repeat].map(|section| file.document.place_of(section.label));
        findings.push(task_list::defined_twice(&repeat.number.to_string(), first_place, place));
    }
    findings
}

/// Reports two lines that start with one number and a space, as `2.1 WHEN` does. A table may list the numbers again.
fn duplicate_criteria(document: &Document, page: &Page) -> Vec<Finding> {
    let mut ids = Vec::new();
    for line in page.lines.iter().filter(|line| line.starts_with(|c: char| c.is_ascii_digit())) {
        if let Some((requirement, criterion, rest)) = leading_criterion(line)
            && rest.starts_with(' ')
        {
            ids.push(((requirement, criterion), &line[..line.len() - rest.len()]));
        }
    }
    let repeats = ids::repeats(ids);
    repeats.map(|(first, id)| task_list::defined_twice(id, document.place_of(first), document.place_of(id))).collect()
}

/// Splits a text into the number that it starts with, and the rest.
pub fn split_number(text: &str) -> Option<(u32, &str)> {
    let (digits, rest) = split_digits(text);
    Some((digits.parse().ok()?, rest))
}

/// A heading defines a requirement if its first number is a whole number, unlike `2a` or `2.1`.
fn numbered_heading(level: usize, title: &str) -> Option<NumberedSection<'_>> {
    let (words, rest) = title.split_at(title.find(|c: char| c.is_ascii_digit())?);
    let (number, rest) = split_number(rest)?;
    if rest.starts_with(|c: char| c.is_ascii_alphabetic()) || rest.strip_prefix('.').and_then(split_number).is_some() {
        return None;
    }
    let has_longer_number =
        rest.strip_prefix(['-', '.', '_']).is_some_and(|rest| rest.starts_with(char::is_alphanumeric));
    let is_continued = ["(continued", "(Continued", "(cont.", "(cont'd"].iter().any(|remark| rest.contains(remark));
    Some(NumberedSection {
        level,
        words: words.trim_matches(|c: char| !c.is_alphanumeric()),
        number,
        label: &title[..title.len() - rest.len()],
        may_repeat: has_longer_number || is_continued || words.contains("~~"),
        items: 0,
    })
}

/// The two numbers and the text of a line that starts with `2.1`. Marks, a checkbox and one word may come first, as
/// in `- [ ] **AC-2.1**`.
fn leading_criterion(line: &str) -> Option<(u32, u32, &str)> {
    let is_mark = |c: char| !c.is_alphanumeric();
    let text = Checkbox::on(line).map_or(line, |checkbox| checkbox.text);
    let text = text.trim_start_matches(is_mark).trim_start_matches(char::is_alphabetic).trim_start_matches(is_mark);
    let (requirement, rest) = split_number(text)?;
    let (criterion, rest) = split_number(rest.strip_prefix('.')?)?;
    Some((requirement, criterion, rest))
}

/// The number and the text of a line that starts with `1.` or `1)`.
fn numbered_item(line: &str) -> Option<(u32, &str)> {
    let (number, rest) = split_number(line.trim_ascii_start())?;
    let text = rest.trim_start_matches('\\').strip_prefix(['.', ')'])?;
    if split_number(text).is_none() { Some((number, text)) } else { None }
}

/// Each `1.` or `1)` that starts a word. These count because formatters sometimes join the lines of a list.
fn inline_numbers(line: &str) -> impl Iterator<Item = (u32, &str)> {
    let bytes = line.as_bytes();
    let starts_word = move |at: usize| !(bytes[at - 1].is_ascii_alphanumeric() || b".-".contains(&bytes[at - 1]));
    // Few lines have a digit after their first byte, and this test has no branch for each byte.
    let has_digit = bytes.iter().skip(1).fold(false, |found, byte| found | byte.is_ascii_digit());
    let offsets = if has_digit { 1..bytes.len() } else { 0..0 };
    let starts = offsets.filter(move |&at| bytes[at].is_ascii_digit() && starts_word(at));
    starts.filter_map(|at| numbered_item(&line[at..]))
}

/// Where each requirement or criterion is among the requirements of an index.
pub type Positions = HashMap<(u32, Option<u32>), usize>;

impl Requirements<'_> {
    /// Adds each requirement to the index, with its criteria after it.
    pub fn add_to(&self, index: &mut Index) -> Positions {
        let mut positions = Positions::new();
        for (&number, requirement) in &self.by_number {
            let Some(place) = requirement.place else { continue };
            let group = index.requirements.len();
            positions.insert((number, None), group);
            let title = requirement.title.unwrap_or_default();
            index.requirements.push(Symbol::new(SymbolKind::Group, number.to_string(), title, place));
            // In a list numbered 1, 2, 4, the last item is both criterion 3 and criterion 4. It is listed as written.
            let mut by_place = HashMap::new();
            for (&part, criterion) in requirement.criteria.iter().rev() {
                by_place.entry(criterion.place()).or_insert(part);
            }
            let mut previous = 0;
            for (&part, criterion) in &requirement.criteria {
                // In "within 30. Then", the number is part of a sentence.
                if criterion.source == NumberSource::InlineNumber && part.checked_sub(1) != Some(previous) {
                    continue;
                }
                previous = part;
                if by_place[&criterion.place()] == part {
                    positions.insert((number, Some(part)), index.requirements.len());
                    index.requirements.push(Symbol { parent: Some(group), ..criterion.symbol(number, part) });
                }
            }
        }
        positions
    }
}
