//! How specs and task lists write their items and dependencies.
//!
//! The notation is loose, so this reads lines and passes over what it cannot parse.

use std::collections::HashMap;
use std::ops::Range;

use super::references::{Reader, Reference, id_length};
use crate::syntax::checklist::Checkbox;
use crate::syntax::page::{after_bullet, range_in};
use crate::text::lines::{self, Line};
use crate::text::words;

/// How `[P]` and its longer forms start.
const MARKS: [&str; 3] = ["[p]", "[p,", "[p "];
const COVERAGE_LABELS: [&str; 2] = ["covers", "acs"];

/// From the weakest sign of a definition to the strongest.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Style {
    #[default]
    Bare,
    Bullet,
    /// In the first cell of the table that starts at this offset. An earlier table counts for more.
    Row(std::cmp::Reverse<usize>),
    Bold,
    Heading,
}

#[derive(Default)]
pub struct Item {
    pub id: String,
    pub range: Range<usize>,
    /// Its first words, less the notation.
    pub name: String,
    /// Whether it has `[P]` or a list of dependencies, be that empty.
    pub is_marked: bool,
    pub says_shall: bool,
    pub dependencies: Vec<Reference>,
    pub covers: Vec<Reference>,
    /// How many wave headings stand above it.
    pub wave: usize,
    style: Style,
}

impl Item {
    pub fn is_heading(&self) -> bool {
        self.style == Style::Heading
    }
}

/// The id that an unindented line starts with, once its markup is passed.
fn definition<'a>(line: Line<'a>, table_start: usize) -> (Style, &'a str) {
    let text = line.text.trim_start_matches('\u{feff}');
    let (digits, numbered) = words::split_digits(text);
    let bullet = after_bullet(text)
        .filter(|_| !text.starts_with(char::is_whitespace))
        .or(numbered.strip_prefix(". ").filter(|_| !digits.is_empty()));
    let (style, rest) = match (text.chars().next(), bullet) {
        (Some('#'), _) => (Style::Heading, text.trim_start_matches('#').trim_start()),
        (Some('|'), _) => (Style::Row(std::cmp::Reverse(table_start)), text[1..].trim_start()),
        (_, Some(rest)) => (
            Style::Bullet,
            Checkbox::opening(rest.trim_start())
                .map_or(rest.trim_start(), |checkbox| &rest[range_in(rest, checkbox.text).start..]),
        ),
        _ => (Style::Bare, text),
    };
    let is_bold = style < Style::Row(std::cmp::Reverse(usize::MAX)) && rest.starts_with("**");
    (if is_bold { Style::Bold } else { style }, rest.trim_start_matches(['*', '_', '`']))
}

/// The items that `text` defines. An id written in a weaker style than elsewhere is only mentioned there.
/// None if it implies too many references.
/// The `labels` of dependencies are in lower case.
pub fn items(text: &str, is_id: fn(&str) -> bool, labels: &[&str]) -> Option<Vec<Item>> {
    let mut reader = Reader::new(text);
    let mut found: Vec<(Item, Range<usize>)> = Vec::new();
    let (mut is_open, mut previous, mut table_start, mut column) = (false, "", 0, None);
    let (mut wave, mut of_wave) = (0, Vec::new());
    for line in lines::within(text, 0..text.len()) {
        let above = std::mem::replace(&mut previous, line.content());
        if previous.is_empty() {
            continue;
        }
        if line.text.starts_with('|') && !above.starts_with('|') {
            let is_label = |cell: &str| labels.iter().any(|label| words::alike(cell.trim_matches([' ', '*']), label));
            (table_start, column) = (line.start, line.text.split('|').position(is_label));
        }
        let (style, rest) = definition(line, table_start);
        let id = &rest[..id_length(rest)];
        let is_wrapped = style == Style::Bare
            && (above.ends_with([',', '+']) || above.ends_with(" and") || ends_with_label(above, labels));
        if is_id(id) && !is_wrapped {
            let start = line.end() - rest.len();
            reader.make_room(of_wave.len())?;
            let mut dependencies = of_wave.clone();
            if let Some((cell, _)) = column
                .filter(|_| matches!(style, Style::Row(_)))
                .and_then(|column| line.text.match_indices('|').nth(column.checked_sub(1)?))
            {
                dependencies.extend(reader.references(line.start + cell + 1..line.end())?);
            }
            let (range, is_marked) = (start..start + id.len(), column.is_some() && matches!(style, Style::Row(_)));
            let body = range.end..line.end();
            found.push((Item { id: id.into(), range, dependencies, wave, style, is_marked, ..Item::default() }, body));
            is_open = !matches!(style, Style::Row(_));
            continue;
        }
        if style == Style::Heading && words::after("wave", rest).is_some() {
            wave += 1;
            of_wave = reader.labelled(line.start..line.end(), labels, false)?;
            of_wave.iter_mut().for_each(|reference| reference.is_implied = true);
        } else if style == Style::Heading {
            of_wave.clear();
        }
        let Some((item, body)) = found.last_mut().filter(|_| is_open) else { continue };
        let starts_anew =
            line.text.starts_with(|c: char| !c.is_whitespace()) && (above.is_empty() || style != Style::Bare);
        let is_label = labels.iter().chain(&COVERAGE_LABELS).any(|label| words::after(label, rest).is_some());
        is_open = style != Style::Heading && (item.style == Style::Heading || !starts_anew || is_label);
        body.end = if is_open { line.end() } else { body.end };
    }

    let mut strongest: HashMap<&str, Style> = HashMap::new();
    for (item, body) in &mut found {
        strongest
            .entry(&text[item.range.clone()])
            .and_modify(|style| *style = item.style.max(*style))
            .or_insert(item.style);
        item.dependencies.extend(reader.labelled(body.clone(), labels, true)?);
        let mut titles =
            lines::within(&text[body.clone()], 0..body.len()).map(|line| title(line.text, item.style, labels));
        item.name = titles.find(|title| !title.is_empty()).unwrap_or_default();
        let lower = text[body.clone()].to_ascii_lowercase();
        item.is_marked |= !item.dependencies.is_empty() || MARKS.iter().chain(labels).any(|mark| lower.contains(mark));
        item.says_shall = lower.split(|c: char| !c.is_alphabetic()).any(|word| word == "shall");
        item.covers = reader.labelled(body.clone(), &COVERAGE_LABELS, false)?;
    }
    Some(found.into_iter().map(|(item, _)| item).filter(|item| strongest.get(&*item.id) == Some(&item.style)).collect())
}

/// The words of a line, up to its dependencies or the end of its cell.
fn title(line: &str, style: Style, labels: &[&str]) -> String {
    const SEPARATORS: [char; 7] = [' ', ':', '—', '–', '-', '.', '|'];
    let line = without_mark(line.trim_start_matches(['*', '_', '`']));
    let text = line.trim_start_matches(SEPARATORS).trim_start_matches([' ', '*']);
    let lower = text.to_ascii_lowercase();
    let cell_end = text.find('|').filter(|_| matches!(style, Style::Row(_)));
    let end = labels.iter().filter_map(|label| lower.find(&format!("{label}:"))).chain(cell_end).min();
    text[..end.unwrap_or(text.len())].trim_end_matches([' ', '*', '_', '(', '[']).trim_end_matches(SEPARATORS).into()
}

/// The line less `[P]` and the markup against it, with single spaces.
fn without_mark(line: &str) -> String {
    let lower = line.to_ascii_lowercase();
    let start = MARKS.iter().filter_map(|mark| lower.find(mark)).min().unwrap_or(line.len());
    let (before, mark) = line.split_at(start);
    let after = mark.split_once(']').map_or("", |(_, after)| after.trim_start_matches(['*', '_', '`', ')']));
    let before = if mark.is_empty() { before } else { before.trim_end_matches(['*', '_', '`', '(']) };
    Vec::from_iter(before.split_whitespace().chain(after.split_whitespace())).join(" ")
}

fn ends_with_label(line: &str, labels: &[&str]) -> bool {
    let bare = line.trim_end_matches(['*', '_', ':']).to_ascii_lowercase();
    line.contains(':') && labels.iter().any(|label| bare.ends_with(label))
}
