//! Reads the criteria of a spec, or the tasks of a task list, with their dependencies.
//!
//! ERPAVal prescribes no exact notation. So this goes line by line, and skips what it does not understand.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use crate::syntax::checklist::Checkbox;
use crate::syntax::page::{after_bullet, range_in};
use crate::text::lines::{self, Line};
use crate::text::{BOM, words};

/// The starts of `[P]`, which marks work that can run in parallel, and of longer forms such as `[P, after AC-1]`.
const PARALLEL_MARKS: [&str; 3] = ["[p]", "[p,", "[p "];
const COVERAGE_LABELS: [&str; 2] = ["covers", "acs"];
const EMPHASIS: [char; 3] = ['*', '_', '`'];
const MAX_RANGE_LENGTH: usize = 100;
/// A range or a wave heading of a few bytes can imply many references, so their total is limited.
pub const MAX_IMPLIED: usize = 100_000;

/// `AC-1..AC-3` or `AC-1..3`.
static DOTTED_RANGE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^(?<stem>[A-Za-z0-9-]*?)(?<first>[0-9]+)\.\.(?<last_stem>[A-Za-z0-9-]*[A-Za-z-])?(?<last>[0-9]+)")
        .expect("the pattern is valid")
});
/// `T-AC-2-{1..5}`.
static BRACED_RANGE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^(?<stem>[A-Za-z0-9-]+-)\{(?<first>[0-9]+)\.\.(?<last>[0-9]+)\}").expect("the pattern is valid")
});

/// How the line of an id is marked up. A later variant is stronger evidence that the line defines the id.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Markup {
    #[default]
    None,
    Bullet,
    /// The first cell of a row, in the table that starts at this offset. An earlier table is stronger.
    TableRow(Reverse<usize>),
    Bold,
    Heading,
}

impl Markup {
    /// The markup of a line, and the text after it.
    fn of(line: Line<'_>, table_start: usize) -> (Markup, &str) {
        let text = line.text.trim_start_matches(BOM);
        let (digits, after_digits) = words::split_digits(text);
        let list_item = after_bullet(text)
            .filter(|_| !text.starts_with(char::is_whitespace))
            .or(after_digits.strip_prefix(". ").filter(|_| !digits.is_empty()))
            .map(str::trim_start);
        let (markup, rest) = match (text.chars().next(), list_item) {
            (Some('#'), _) => (Markup::Heading, text.trim_start_matches('#').trim_start()),
            (Some('|'), _) => (Markup::TableRow(Reverse(table_start)), text[1..].trim_start()),
            (_, Some(item)) => {
                let start = Checkbox::opening(item).map_or(0, |checkbox| range_in(item, checkbox.text).start);
                (Markup::Bullet, &item[start..])
            }
            _ => (Markup::None, text),
        };
        let is_bold = markup <= Markup::Bullet && rest.starts_with("**");
        (if is_bold { Markup::Bold } else { markup }, rest.trim_start_matches(EMPHASIS))
    }

    fn is_table_row(self) -> bool {
        matches!(self, Markup::TableRow(_))
    }
}

/// A criterion or a task, as a file defines it.
#[derive(Default)]
pub struct Definition {
    pub id: String,
    pub id_range: Range<usize>,
    /// The first words after the id, without `[P]` and dependencies.
    pub name: String,
    /// Whether it has `[P]` or a list of dependencies, even an empty one.
    pub states_order: bool,
    pub says_shall: bool,
    pub dependencies: Vec<Reference>,
    /// The criteria that a task says it covers.
    pub covers: Vec<Reference>,
    /// The number of wave headings above it.
    pub wave: usize,
    markup: Markup,
    /// The text after the id that still belongs to this definition.
    body: Range<usize>,
}

impl Definition {
    pub fn is_heading(&self) -> bool {
        self.markup == Markup::Heading
    }
}

#[derive(Clone)]
pub struct Reference {
    pub id: String,
    pub range: Range<usize>,
    /// Whether it comes from a range of ids or from the heading of a wave.
    pub is_implied: bool,
}

/// The definitions in `text`. `labels` are the words that introduce dependencies, in lower case. Returns None if the
/// text implies more than [`MAX_IMPLIED`] references.
pub fn definitions(text: &str, is_id: fn(&str) -> bool, labels: &[&str]) -> Option<Vec<Definition>> {
    let mut parser = NotationParser { text, labels, implied_left: MAX_IMPLIED };
    let mut definitions = parser.find_definitions(is_id)?;
    let mut strongest: HashMap<&str, Markup> = HashMap::new();
    for definition in &mut definitions {
        parser.read_body(definition)?;
        let markup = strongest.entry(&text[definition.id_range.clone()]).or_default();
        *markup = definition.markup.max(*markup);
    }
    // Where an id has weaker markup than elsewhere, it is only being mentioned.
    definitions.retain(|definition| strongest.get(&*definition.id) == Some(&definition.markup));
    Some(definitions)
}

/// Each method returns None once the text has implied too many references.
struct NotationParser<'a> {
    text: &'a str,
    labels: &'a [&'a str],
    implied_left: usize,
}

impl NotationParser<'_> {
    fn count_implied(&mut self, references: usize) -> Option<()> {
        self.implied_left = self.implied_left.checked_sub(references)?;
        Some(())
    }

    /// Finds each line that starts with an id, the extent of its body, and the dependencies that its wave or its table
    /// gives it.
    fn find_definitions(&mut self, is_id: fn(&str) -> bool) -> Option<Vec<Definition>> {
        let (text, labels) = (self.text, self.labels);
        let mut found: Vec<Definition> = Vec::new();
        let (mut previous_line, mut is_in_body) = ("", false);
        let (mut table_start, mut dependency_column) = (0, None);
        let (mut wave, mut wave_dependencies) = (0, Vec::new());
        for line in lines::within(text, 0..text.len()) {
            let above = std::mem::replace(&mut previous_line, line.content());
            if line.content().is_empty() {
                continue;
            }
            if line.text.starts_with('|') && !above.starts_with('|') {
                let is_label =
                    |cell: &str| labels.iter().any(|label| words::alike(cell.trim_matches([' ', '*']), label));
                (table_start, dependency_column) = (line.start, line.text.split('|').position(is_label));
            }
            let (markup, rest) = Markup::of(line, table_start);
            let id = leading_id(rest);
            if is_id(id) && !(markup == Markup::None && continues_list(above, labels)) {
                self.count_implied(wave_dependencies.len())?;
                let mut dependencies = wave_dependencies.clone();
                let column = dependency_column.filter(|_| markup.is_table_row());
                if let Some((bar, _)) =
                    column.and_then(|column| line.text.match_indices('|').nth(column.checked_sub(1)?))
                {
                    dependencies.extend(self.id_list(line.start + bar + 1..line.end())?);
                }
                let id_range = range_in(text, id);
                found.push(Definition {
                    id: id.into(),
                    body: id_range.end..line.end(),
                    id_range,
                    dependencies,
                    wave,
                    markup,
                    states_order: column.is_some(),
                    ..Definition::default()
                });
                is_in_body = !markup.is_table_row();
                continue;
            }
            if markup == Markup::Heading {
                wave_dependencies.clear();
                if words::after("wave", rest).is_some() {
                    wave += 1;
                    wave_dependencies = self.labelled_lists(line.start..line.end(), labels, false)?;
                    wave_dependencies.iter_mut().for_each(|reference| reference.is_implied = true);
                }
            }
            let Some(definition) = found.last_mut().filter(|_| is_in_body) else { continue };
            let starts_block =
                !line.text.starts_with(char::is_whitespace) && (above.is_empty() || markup != Markup::None);
            let has_label = labels.iter().chain(&COVERAGE_LABELS).any(|label| words::after(label, rest).is_some());
            is_in_body = markup != Markup::Heading && (definition.is_heading() || !starts_block || has_label);
            if is_in_body {
                definition.body.end = line.end();
            }
        }
        Some(found)
    }

    fn read_body(&mut self, definition: &mut Definition) -> Option<()> {
        let (range, labels) = (definition.body.clone(), self.labels);
        let lower = self.text[range.clone()].to_ascii_lowercase();
        let mut names = lines::within(self.text, range.clone()).map(|line| name(line.text, definition.markup, labels));
        definition.name = names.find(|name| !name.is_empty()).unwrap_or_default();
        definition.dependencies.extend(self.labelled_lists(range.clone(), labels, true)?);
        definition.covers = self.labelled_lists(range, &COVERAGE_LABELS, false)?;
        definition.states_order |=
            !definition.dependencies.is_empty() || PARALLEL_MARKS.iter().chain(labels).any(|mark| lower.contains(mark));
        definition.says_shall = lower.split(|c: char| !c.is_alphabetic()).any(|word| word == "shall");
        Some(())
    }

    /// The ids after each of `labels` in a part of the text. If `needs_colon`, a label counts only with `:` or `=` after
    /// it, and `[P after` counts as a label too.
    fn labelled_lists(&mut self, range: Range<usize>, labels: &[&str], needs_colon: bool) -> Option<Vec<Reference>> {
        let lower = self.text[range.clone()].to_ascii_lowercase();
        let mut starts = Vec::new();
        for (at, label) in labels.iter().flat_map(|label| lower.match_indices(label)) {
            let rest = lower[at + label.len()..].trim_start_matches(['*', '_', '`', ']', ' ']);
            let list = rest.strip_prefix([':', '=']).or((!needs_colon).then_some(rest));
            let starts_word = !lower[..at].ends_with(char::is_alphanumeric);
            starts.extend(list.filter(|_| starts_word).map(|list| range.end - list.len()));
        }
        if needs_colon {
            let marks = ["[p after", "[p, after"].iter().flat_map(|mark| lower.match_indices(mark));
            starts.extend(marks.map(|(at, mark)| range.start + at + mark.len()));
        }
        starts.sort_unstable();
        let ends = starts.iter().skip(1).chain([&range.end]);
        let lists: Option<Vec<_>> = starts.iter().zip(ends).map(|(&start, &end)| self.id_list(start..end)).collect();
        Some(lists?.concat())
    }

    /// Reads a list of ids, and stops at the first thing that cannot be part of it. Remarks in parentheses are skipped.
    fn id_list(&mut self, range: Range<usize>) -> Option<Vec<Reference>> {
        let mut rest = &self.text[range.clone()];
        let (mut found, mut expects_id) = (Vec::new(), true);
        while let Some(next) = rest.chars().next() {
            let (at, word) = (range.end - rest.len(), leading_id(rest));
            let is_id = word.contains(|c: char| c.is_ascii_digit()) || word.starts_with("T-") || word.starts_with("AC");
            let length = match next {
                '(' => rest.find(')').map_or(rest.len(), |end| end + 1),
                '\r' | '\n' => {
                    let line = &self.text[lines::start(self.text, at)..at];
                    let is_sub_item = line.trim_start().starts_with("- ") && !line.contains(':');
                    let below = rest.trim_start_matches(['\r', '\n']);
                    match below.trim_start_matches(' ').strip_prefix("- ").filter(|_| below.starts_with(' ')) {
                        Some(sub_item) if expects_id || is_sub_item => rest.len() - sub_item.len(),
                        None if expects_id => rest.len() - below.len(),
                        _ => break,
                    }
                }
                _ if matches!(next, ',' | '+' | '&') || word == "and" => {
                    expects_id = true;
                    word.len().max(1)
                }
                ' ' | '\u{a0}' | '\t' | '*' | '_' | '`' | '"' | '\'' | '[' => next.len_utf8(),
                _ if is_id => {
                    expects_id = false;
                    let (length, ids) = id_range(rest, word).unwrap_or((word.len(), vec![word.into()]));
                    let is_implied = length != word.len();
                    self.count_implied(if is_implied { ids.len() } else { 0 })?;
                    found.extend(ids.into_iter().map(|id| Reference { id, range: at..at + length, is_implied }));
                    length
                }
                _ => break,
            };
            rest = &rest[length..];
        }
        Some(found)
    }
}

/// The letters, digits and single hyphens that `text` starts with.
fn leading_id(text: &str) -> &str {
    let run = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '-').next().unwrap_or_default();
    run.split("--").next().unwrap_or_default().trim_end_matches('-')
}

/// If the id that `text` starts with opens a range of ids, the length of that range and its members.
fn id_range(text: &str, id: &str) -> Option<(usize, Vec<String>)> {
    // Compiling a pattern takes longer than checking a small file, so it is done only when a range may follow.
    let range = match &text.as_bytes()[id.len()..] {
        [b'.', b'.', ..] => DOTTED_RANGE.captures(text)?,
        [b'-', b'{', ..] => BRACED_RANGE.captures(text)?,
        _ => return None,
    };
    let stem = &range["stem"];
    if range.name("last_stem").is_some_and(|other| other.as_str() != stem) {
        return None;
    }
    let numbers = range["first"].parse::<u32>().ok()?..=range["last"].parse().ok()?;
    Some((range[0].len(), numbers.take(MAX_RANGE_LENGTH).map(|number| format!("{stem}{number}")).collect()))
}

/// Whether a line ends in the middle of a list of dependencies, so that an id on the next line is part of that list.
fn continues_list(line: &str, labels: &[&str]) -> bool {
    let ends_with_label = || {
        let bare = line.trim_end_matches(['*', '_', ':']).to_ascii_lowercase();
        line.contains(':') && labels.iter().any(|label| bare.ends_with(label))
    };
    line.ends_with([',', '+']) || line.ends_with(" and") || ends_with_label()
}

/// The words of a line, up to its dependencies or the end of its table cell.
fn name(line: &str, markup: Markup, labels: &[&str]) -> String {
    const SEPARATORS: [char; 7] = [' ', ':', '—', '–', '-', '.', '|'];
    let line = without_parallel_mark(line.trim_start_matches(EMPHASIS));
    let text = line.trim_start_matches(SEPARATORS).trim_start_matches([' ', '*']);
    let lower = text.to_ascii_lowercase();
    let cell_end = text.find('|').filter(|_| markup.is_table_row());
    let end = labels.iter().filter_map(|label| lower.find(&format!("{label}:"))).chain(cell_end).min();
    text[..end.unwrap_or(text.len())].trim_end_matches([' ', '*', '_', '(', '[']).trim_end_matches(SEPARATORS).into()
}

/// Removes `[P]` and the markup around it, and leaves one space between words.
fn without_parallel_mark(line: &str) -> String {
    let lower = line.to_ascii_lowercase();
    let start = PARALLEL_MARKS.iter().filter_map(|mark| lower.find(mark)).min().unwrap_or(line.len());
    let (before, mark) = line.split_at(start);
    let after = mark.split_once(']').map_or("", |(_, after)| after.trim_start_matches(['*', '_', '`', ')']));
    let before = if mark.is_empty() { before } else { before.trim_end_matches(['*', '_', '`', '(']) };
    Vec::from_iter(before.split_whitespace().chain(after.split_whitespace())).join(" ")
}
