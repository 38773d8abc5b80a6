//! The requirements and acceptance criteria that a spec defines, and the rules about the tasks that cite them.
//!
//! People lay these files out in many ways. To avoid false errors, anything that could be a definition counts as one.

use std::collections::{BTreeMap, HashSet};

use super::labels::RequirementLabel;
use crate::finding::{Finding, Rule};
use crate::formats::{File, ids, task_list};
use crate::syntax::Document;
use crate::syntax::checklist::{Checkbox, Checklist, TaskLine};
use crate::syntax::page::{self, Page, range_in};
use crate::text::words::{self, clipped, split_digits};
use crate::text::{Place, lines};

#[derive(Default)]
struct Requirement<'a> {
    criteria: BTreeMap<u32, Criterion<'a>>,
    /// Whether one of its sections has no numbered item. Any criterion number is accepted then.
    accepts_any_criterion: bool,
    /// The first line that defines it, or one of its criteria.
    place: Option<Place>,
    /// The title of the first heading that defines it.
    title: Option<&'a str>,
    /// The first heading that calls it a requirement in English, Chinese or Japanese.
    heading: Option<Place>,
}

#[derive(Clone, Copy)]
struct Criterion<'a> {
    source: NumberSource,
    /// The file from the end of the criterion's number onwards.
    rest_of_file: &'a str,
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
    /// The text up to the next blank line, heading or criterion, as one line. `number` is the criterion's own.
    fn text(&self, number: u32) -> String {
        let mut lines = lines::within(self.rest_of_file, 0..self.rest_of_file.len()).map(|line| line.text);
        let first = lines.next().unwrap_or_default();
        let first = first.split(&format!(" {}. ", number.saturating_add(1))).next().unwrap_or(first);
        let continues = |line: &&str| {
            let is_new_block = line.trim().is_empty() || page::heading(line).is_some();
            !is_new_block && numbered_item(line).is_none() && leading_criterion(line).is_none()
        };
        let first = first.trim_start_matches(['*', '_', ':', '.', '|', ' ']).trim_end_matches(['|', ' ']);
        let words = [first].into_iter().chain(lines.take_while(continues)).flat_map(str::split_whitespace);
        words.collect::<Vec<_>>().join(" ")
    }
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
    by_number: BTreeMap<u32, Requirement<'a>>,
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
        }
        all
    }

    /// Whether citations can be checked. They cannot if no criterion is defined, or part of the files is unreadable.
    fn can_check_citations(&self) -> bool {
        !self.has_unreadable_part && self.by_number.values().any(|requirement| !requirement.criteria.is_empty())
    }

    fn label(&self) -> RequirementLabel<'a> {
        let most_used = self.items_by_word.iter().max_by_key(|&(_, items)| items).map(|(&word, _)| word);
        RequirementLabel { own_word: most_used.filter(|word| !word.is_empty()) }
    }

    fn requirement(&mut self, number: u32) -> &mut Requirement<'a> {
        self.by_number.entry(number).or_default()
    }

    /// `open` holds the sections that the line is in.
    fn read_line(&mut self, document: &'a Document, line: &'a str, open: &mut Vec<NumberedSection<'a>>) {
        let mut define = |requirement: u32, number: u32, source: NumberSource, text: &str| {
            let criterion =
                Criterion { source, rest_of_file: &document.text()[range_in(document.text(), text).start..] };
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
    let finding = |(first, repeat): (&NumberedSection, &NumberedSection)| {
        let message = format!("requirement {} is defined twice", repeat.number);
        Finding::new(Rule::DuplicateId, file.document.place_of(repeat.label), message)
            .related(file.document.place_of(first.label), "first defined here")
            .help("give one of them a number that is still free, and update the tasks that cite it")
            .subject(format!("requirement {}", repeat.number))
            .warning()
    };
    repeats.map(finding).collect()
}

/// Splits a text into the number that it starts with, and the rest.
fn split_number(text: &str) -> Option<(u32, &str)> {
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
    split_number(text).is_none().then_some((number, text))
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

/// `3` or `3.2`.
#[derive(Clone, Copy)]
struct Citation<'a> {
    written: &'a str,
    requirement: u32,
    criterion: Option<u32>,
}

/// Compares the requirements that tasks cite with those that the spec defines.
pub fn check_citations(checklist: &Checklist, defined: &Requirements) -> Vec<Finding> {
    if !defined.can_check_citations() {
        return Vec::new();
    }
    let (mut findings, mut is_any_cited, label) = (Vec::new(), false, defined.label());
    for task in &checklist.tasks {
        let mut reported = HashSet::new();
        for cited in cited_by(checklist, task, label).flatten() {
            is_any_cited = true;
            if !is_defined(&cited, defined) && reported.insert((cited.requirement, cited.criterion)) {
                findings.extend(unknown_citation(checklist, task, &cited, defined));
            }
        }
    }
    // A fence that is never closed may hide citations.
    if is_any_cited && !checklist.page.has_hidden_end() {
        findings.extend(uncovered(checklist, defined).unwrap_or_default());
    }
    findings
}

/// The number and text of each criterion that a task cites. A requirement without criteria gives its title.
pub fn cited_criteria(checklist: &Checklist, task: &TaskLine, defined: &Requirements) -> Vec<String> {
    let mut texts = BTreeMap::new();
    for [first, last] in cited_by(checklist, task, defined.label()) {
        let start = (first.requirement, first.criterion.unwrap_or(0));
        let end = (last.requirement, last.criterion.unwrap_or(u32::MAX));
        for (&number, requirement) in defined.by_number.range(start.0..).take_while(|&(&number, _)| number <= end.0) {
            if let Some(title) = requirement.title.filter(|_| requirement.criteria.is_empty()) {
                texts.insert((number, 0), title.to_owned());
            }
            for (&part, criterion) in &requirement.criteria {
                if (start..=end).contains(&(number, part)) {
                    texts.entry((number, part)).or_insert_with(|| format!("{number}.{part} {}", criterion.text(part)));
                }
            }
        }
    }
    texts.into_values().collect()
}

/// The ranges that a task cites. A line is read up to its first piece of another form, such as `All`, because the
/// numbers after that may be about anything.
fn cited_by<'a>(
    checklist: &Checklist<'a>,
    task: &TaskLine,
    label: RequirementLabel,
) -> impl Iterator<Item = [Citation<'a>; 2]> {
    let lines = checklist.details(task).iter().filter_map(move |line| label.pieces(line));
    lines.flat_map(move |pieces| pieces.map_while(move |piece| cited_range(piece, label)))
}

/// The first and last citation of `3`, `3.2`, `Requirement 3.2` or `3.1-3.4`. They differ only for a range.
fn cited_range<'a>(piece: &'a str, label: RequirementLabel) -> Option<[Citation<'a>; 2]> {
    let (first, rest) = split_citation(label.after_word(piece).unwrap_or(piece).trim_start())?;
    if rest.is_empty() {
        return Some([first, first]);
    }
    let (last, rest) = split_citation(rest.trim_start().strip_prefix(['-', '–'])?.trim_start())?;
    (rest.is_empty() && first.criterion.is_some() && last.criterion.is_some()).then_some([first, last])
}

fn split_citation(text: &str) -> Option<(Citation<'_>, &str)> {
    let (requirement, rest) = split_number(text)?;
    let criterion = rest.strip_prefix('.').and_then(split_number);
    let rest = criterion.map_or(rest, |(_, rest)| rest);
    let written = &text[..text.len() - rest.len()];
    Some((Citation { written, requirement, criterion: criterion.map(|(number, _)| number) }, rest))
}

fn is_defined(citation: &Citation, defined: &Requirements) -> bool {
    let Some(requirement) = defined.by_number.get(&citation.requirement) else { return false };
    requirement.accepts_any_criterion
        || citation.criterion.is_none_or(|number| requirement.criteria.contains_key(&number))
}

/// The finding also points into the requirements, so that it is reported when only that file is edited.
fn unknown_citation(
    checklist: &Checklist,
    task: &TaskLine,
    citation: &Citation,
    defined: &Requirements,
) -> Option<Finding> {
    let (all, number) = (&defined.by_number, citation.requirement);
    let (noun, help, nearest, label) = match all.get(&number) {
        Some(requirement) => {
            let criteria = describe_numbers(&requirement.criteria, "criterion", "criteria");
            ("criterion", format!("requirement {number} has {criteria}"), requirement, "its requirement")
        }
        None => {
            let requirements = describe_numbers(all, "requirement", "requirements");
            ("requirement", format!("this spec has {requirements}"), all.values().next_back()?, "the last requirement")
        }
    };
    let message = format!("{} cites {noun} {}, which does not exist", task_list::name(task), clipped(citation.written));
    let finding = Finding::new(Rule::UnknownReference, checklist.document.place_of(citation.written), message);
    Some(finding.related(nearest.place?, label).help(help).subject(&*task.id).field("requirements"))
}

/// Describes the keys of a map, as in "criteria 1 to 4".
fn describe_numbers<T>(numbered: &BTreeMap<u32, T>, singular: &str, plural: &str) -> String {
    const MAX_LISTED: usize = 10;
    let (first, last) = (*numbered.keys().next().unwrap_or(&0), *numbered.keys().next_back().unwrap_or(&0));
    match numbered.len() {
        1 => format!("only {singular} {first}"),
        count @ 3.. if count - 1 == (last - first) as usize => format!("{plural} {first} to {last}"),
        count if count <= MAX_LISTED => format!("{plural} {}", words::list(numbered.keys(), "and")),
        count => format!("{count} {plural} between {first} and {last}"),
    }
}

/// Reports the requirements that no line of the list cites. None if a piece such as `All` could cite anything.
fn uncovered(checklist: &Checklist, defined: &Requirements) -> Option<Vec<Finding>> {
    let label = defined.label();
    let mut uncited: BTreeMap<u32, _> =
        defined.by_number.iter().filter_map(|(&number, requirement)| Some((number, requirement.heading?))).collect();
    for piece in checklist.page.lines.iter().filter_map(|line| label.pieces(line)).flatten() {
        let [first, last] = cited_range(piece, label)?.map(|citation| citation.requirement);
        while let Some((&cited, _)) = uncited.range(first.min(last)..=first.max(last)).next() {
            uncited.remove(&cited);
        }
    }
    let finding = |(number, heading)| {
        let finding = Finding::new(Rule::UncoveredCriterion, heading, format!("no task cites requirement {number}"));
        let help = format!("add a task for it, or `_Requirements: {number}_` below the task that meets it");
        finding.help(help).subject(format!("requirement {number}"))
    };
    Some(uncited.into_iter().map(finding).collect())
}
