//! How specs and task lists write their items and dependencies.
//!
//! The notation is loose and lies partly inside code fences, so this reads lines and passes over what it cannot parse.

use std::collections::HashMap;
use std::ops::Range;

use super::references::{Reader, Reference, id_length};
use crate::text::lines::{self, Line};
use crate::text::words;

const DEPENDENCY_LABELS: [&str; 8] =
    ["dependencies", "depends on", "depend on", "blocked by", "blocks on", "blocked_by", "addblockedby", "deps"];
const COVERAGE_LABELS: [&str; 2] = ["covers", "acs"];

/// From the weakest sign of a definition to the strongest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Style {
    Bare,
    Bullet,
    /// In the first cell of the table that starts at this offset. An earlier table counts for more.
    Row(std::cmp::Reverse<usize>),
    Bold,
    Heading,
}

pub struct Item<'a> {
    pub id: &'a str,
    pub range: Range<usize>,
    /// The rest of its first line, less the notation.
    pub name: &'a str,
    pub dependencies: Vec<Reference>,
    pub covers: Vec<Reference>,
    /// How many wave headings stand above it.
    pub wave: usize,
    style: Style,
}

impl Item<'_> {
    pub fn is_heading(&self) -> bool {
        self.style == Style::Heading
    }
}

/// The id that an unindented line starts with, once its markup is passed.
fn definition<'a>(line: Line<'a>, table_start: usize) -> (Style, &'a str) {
    let text = line.text.trim_start_matches('\u{feff}');
    let (digits, numbered) = words::split_digits(text);
    let bullet = ["- ", "* ", "+ "]
        .iter()
        .find_map(|bullet| text.strip_prefix(bullet))
        .or(numbered.strip_prefix(". ").filter(|_| !digits.is_empty()));
    let (style, rest) = match (text.chars().next(), bullet) {
        (Some('#'), _) => (Style::Heading, text.trim_start_matches('#').trim_start()),
        (Some('|'), _) => (Style::Row(std::cmp::Reverse(table_start)), text[1..].trim_start()),
        (_, Some(rest)) => (
            Style::Bullet,
            ["[ ]", "[x]", "[X]"]
                .iter()
                .fold(rest.trim_start(), |rest, mark| rest.trim_start_matches(mark))
                .trim_start(),
        ),
        _ => (Style::Bare, text),
    };
    let is_bold = style < Style::Row(std::cmp::Reverse(usize::MAX)) && rest.starts_with("**");
    (if is_bold { Style::Bold } else { style }, rest.trim_start_matches(['*', '_', '`']))
}

/// The items that `text` defines. An id written in a weaker style than elsewhere is only mentioned there.
/// None if it implies too many references.
pub fn items(text: &str, is_id: fn(&str) -> bool) -> Option<Vec<Item<'_>>> {
    let mut reader = Reader::new(text);
    let mut found: Vec<(Item, Range<usize>)> = Vec::new();
    let (mut is_open, mut previous, mut table_start, mut column) = (false, "", 0, None);
    let (mut wave, mut of_wave) = (0, Vec::new());
    for line in lines::within(text, 0..text.len()) {
        let above = std::mem::replace(&mut previous, line.content());
        if line.text.starts_with('|') && !above.starts_with('|') {
            let is_label =
                |cell: &str| DEPENDENCY_LABELS.iter().any(|label| words::alike(cell.trim_matches([' ', '*']), label));
            (table_start, column) = (line.start, line.text.split('|').position(is_label));
        }
        let (style, rest) = definition(line, table_start);
        let (id, name) = rest.split_at(id_length(rest));
        let is_wrapped =
            style == Style::Bare && (above.ends_with([',', '+']) || above.ends_with(" and") || ends_with_label(above));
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
            let name = title(name, style);
            found.push((
                Item { id, range: start..start + id.len(), name, dependencies, covers: Vec::new(), wave, style },
                start + id.len()..line.end(),
            ));
            is_open = !matches!(style, Style::Row(_));
            continue;
        }
        if style == Style::Heading && words::after("wave", rest).is_some() {
            wave += 1;
            of_wave = reader.labelled(line.start..line.end(), &DEPENDENCY_LABELS, false)?;
            of_wave.iter_mut().for_each(|reference| reference.is_implied = true);
        } else if style == Style::Heading {
            of_wave.clear();
        }
        let Some((item, body)) = found.last_mut().filter(|_| is_open) else { continue };
        let starts_anew =
            line.text.starts_with(|c: char| !c.is_whitespace()) && (above.is_empty() || style != Style::Bare);
        let is_label =
            DEPENDENCY_LABELS.iter().chain(&COVERAGE_LABELS).any(|label| words::after(label, rest).is_some());
        is_open = style != Style::Heading && (item.style == Style::Heading || !starts_anew || is_label);
        body.end = if is_open { line.end() } else { body.end };
    }

    let mut strongest: HashMap<&str, Style> = HashMap::new();
    for (item, body) in &mut found {
        strongest.entry(item.id).and_modify(|style| *style = item.style.max(*style)).or_insert(item.style);
        item.dependencies.extend(reader.labelled(body.clone(), &DEPENDENCY_LABELS, true)?);
        item.covers = reader.labelled(body.clone(), &COVERAGE_LABELS, false)?;
    }
    Some(found.into_iter().map(|(item, _)| item).filter(|item| strongest.get(item.id) == Some(&item.style)).collect())
}

/// The words that follow an id, up to its dependencies or the end of its cell.
fn title(after_id: &str, style: Style) -> &str {
    const SEPARATORS: [char; 7] = [' ', ':', '—', '–', '-', '.', '|'];
    let text = after_id.trim_start_matches(['*', '_', '`']).trim_start_matches(SEPARATORS);
    let text = text.trim_start_matches("[P]").trim_start_matches([' ', '*']);
    let lower = text.to_ascii_lowercase();
    let labels = DEPENDENCY_LABELS.iter().filter_map(|label| lower.find(&format!("{label}:")));
    let cell_end = text.find('|').filter(|_| matches!(style, Style::Row(_)));
    let end = labels.chain(["[p]", "[p,", "[p "].iter().filter_map(|mark| lower.find(mark))).chain(cell_end).min();
    text[..end.unwrap_or(text.len())].trim_end_matches([' ', '*', '_', '(', '[']).trim_end_matches(SEPARATORS)
}

fn ends_with_label(line: &str) -> bool {
    let bare = line.trim_end_matches(['*', '_', ':']).to_ascii_lowercase();
    line.contains(':') && DEPENDENCY_LABELS.iter().any(|label| bare.ends_with(label))
}
