//! How specs and task lists write their items and dependencies.
//!
//! The notation is loose and lies partly inside code fences, so this reads lines and passes over what it cannot parse.

use std::collections::HashMap;
use std::ops::Range;

use crate::text::lines::{self, Line};
use crate::text::words;

const DEPENDENCY_LABELS: [&str; 8] =
    ["dependencies", "depends on", "depend on", "blocked by", "blocks on", "blocked_by", "addblockedby", "deps"];
const COVERAGE_LABELS: [&str; 2] = ["covers", "acs"];
const LONGEST_RANGE: usize = 100;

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

#[derive(Clone)]
pub struct Reference {
    pub id: String,
    pub range: Range<usize>,
    /// Only implied, by a range or by the heading of a wave.
    pub is_implied: bool,
}

fn id_length(text: &str) -> usize {
    let run = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '-').next().unwrap_or_default();
    run.split("--").next().unwrap_or_default().trim_end_matches('-').len()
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
pub fn items(text: &str, is_id: fn(&str) -> bool) -> Vec<Item<'_>> {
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
            let mut dependencies = of_wave.clone();
            if let Some((cell, _)) = column
                .filter(|_| matches!(style, Style::Row(_)))
                .and_then(|column| line.text.match_indices('|').nth(column.checked_sub(1)?))
            {
                dependencies.extend(references(text, line.start + cell + 1..line.end()));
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
            of_wave = labelled(text, line.start..line.end(), &DEPENDENCY_LABELS, false);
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
        item.dependencies.extend(labelled(text, body.clone(), &DEPENDENCY_LABELS, true));
        item.covers = labelled(text, body.clone(), &COVERAGE_LABELS, false);
    }
    found.into_iter().map(|(item, _)| item).filter(|item| strongest.get(item.id) == Some(&item.style)).collect()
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

/// The ids after each of the `labels` in a part of the text, and after `[P after`.
fn labelled(text: &str, range: Range<usize>, labels: &[&str], needs_colon: bool) -> Vec<Reference> {
    let lower = text[range.clone()].to_ascii_lowercase();
    let mut starts = Vec::new();
    for (at, label) in labels
        .iter()
        .flat_map(|label| lower.match_indices(label))
        .filter(|(at, _)| !lower[..*at].ends_with(char::is_alphanumeric))
    {
        let rest = lower[at + label.len()..].trim_start_matches(['*', '_', '`', ']', ' ']);
        starts.extend(
            rest.strip_prefix([':', '=']).or((!needs_colon).then_some(rest)).map(|list| range.end - list.len()),
        );
    }
    if needs_colon {
        starts.extend(
            ["[p after", "[p, after"]
                .iter()
                .flat_map(|label| lower.match_indices(label))
                .map(|(at, label)| range.start + at + label.len()),
        );
    }
    starts.sort_unstable();
    let ends = starts.iter().skip(1).chain([&range.end]);
    starts.iter().zip(ends).flat_map(|(&start, &end)| references(text, start..end)).collect()
}

/// Reads a list of ids, up to the first thing that is no part of one. What stands in parentheses is a remark.
fn references(text: &str, range: Range<usize>) -> Vec<Reference> {
    let (mut rest, mut found, mut expects_more) = (&text[range.clone()], Vec::new(), true);
    while let Some(next) = rest.chars().next() {
        let (at, word) = (range.end - rest.len(), &rest[..id_length(rest)]);
        let length = match next {
            '(' => rest.find(')').map_or(rest.len(), |end| end + 1),
            '\r' | '\n' => {
                let below = rest.trim_start_matches(['\r', '\n']);
                match below.trim_start_matches(' ').strip_prefix("- ").filter(|_| below.starts_with(' ')) {
                    Some(item)
                        if expects_more
                            || text[..at]
                                .rsplit(['\r', '\n'])
                                .next()
                                .is_some_and(|line| line.trim_start().starts_with("- ") && !line.contains(':')) =>
                    {
                        rest.len() - item.len()
                    }
                    None if expects_more => 1,
                    _ => break,
                }
            }
            _ if matches!(next, ',' | '+' | '&') || word == "and" => {
                expects_more = true;
                word.len().max(1)
            }
            ' ' | '\u{a0}' | '\t' | '*' | '_' | '`' | '"' | '\'' | '[' => next.len_utf8(),
            _ if !word.contains(|c: char| c.is_ascii_digit()) && !word.starts_with("T-") && !word.starts_with("AC") => {
                break;
            }
            _ => {
                expects_more = false;
                let (length, ids) = span_of_ids(rest, word).unwrap_or((word.len(), vec![word.into()]));
                let is_implied = length != word.len();
                found.extend(ids.into_iter().map(|id| Reference { id, range: at..at + length, is_implied }));
                length
            }
        };
        rest = &rest[length..];
    }
    found
}

/// The length and the members of `AC-1..AC-3`, `AC-1..3` or `T-AC-2-{1..5}`, if `text` starts with one.
fn span_of_ids(text: &str, first: &str) -> Option<(usize, Vec<String>)> {
    let after = &text[first.len()..];
    let (stem, from, last, rest) = match after.strip_prefix("-{") {
        Some(braced) => {
            let (from, rest) = words::split_digits(braced);
            let (last, rest) = words::split_digits(rest.strip_prefix("..")?);
            (&text[..first.len() + 1], from, last, rest.strip_prefix('}')?)
        }
        None => {
            let (stem, upper) = (first.trim_end_matches(|c: char| c.is_ascii_digit()), after.strip_prefix("..")?);
            let (last, rest) = words::split_digits(upper.strip_prefix(stem).unwrap_or(upper));
            (stem, &first[stem.len()..], last, rest)
        }
    };
    let numbers = from.parse::<u32>().ok()?..=last.parse().ok()?;
    Some((text.len() - rest.len(), numbers.take(LONGEST_RANGE).map(|number| format!("{stem}{number}")).collect()))
}
