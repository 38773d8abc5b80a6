//! Tabs and no-break spaces where YAML needs ordinary spaces.

use std::ops::Range;

use super::entries::head;
use super::extents::Extents;
use super::source::Source;
use crate::finding::{Applicability, Finding, Fix};
use crate::syntax::tree::{Shape, Tree};
use crate::text::Splice;
use crate::text::lines::{self, Line};

const NO_BREAK_SPACE: char = '\u{a0}';
const BLANKS: [char; 3] = [' ', '\t', NO_BREAK_SPACE];

/// The start of a line, with ordinary spaces in it.
struct Respaced {
    splice: Splice,
    /// The first tab or no-break space.
    culprit: usize,
    role: Role,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    KeyOrDash,
    Text,
    /// Only tabs and spaces. That is no fault, but it is tidied with the rest, as some readers refuse it.
    Blank,
}

/// The repair of every such line, if a tab reaches to the next multiple of `tab_width`.
pub fn respaced(source: &Source, tab_width: usize) -> Option<Finding> {
    let lines = has_odd_blank(source).then(|| respaced_lines(source, tab_width))?;
    let fault = fault(source, lines.iter().find(|line| line.role != Role::Blank)?.culprit);
    Some(fault.fix(Fix::respelling(Applicability::Safe, lines.into_iter().map(|line| line.splice).collect())))
}

/// The parser takes a no-break space for a letter and forgives some tabs, so such a file may parse into the wrong shape.
pub fn misleading(source: &Source, tree: &Tree) -> Option<Finding> {
    if source.is_json() || !has_odd_blank(source) {
        return None;
    }
    let (scalars, brackets) = (Extents::of_scalars(tree), Extents::of_brackets(tree));
    let is_text = |line: &Respaced| {
        let Range { start, .. } = line.splice.range;
        let is_indented_well = !source.text()[start..line.culprit].trim().is_empty();
        scalars.around(start).is_some_and(|scalar| scalar.shape != Shape::Plain || is_indented_well)
    };
    // Between brackets, and between a key and its colon, a tab is a blank like any other.
    let is_allowed_tab = |line: &Respaced| {
        let Range { start, end } = line.splice.range;
        let is_before_colon = source.text()[line.culprit..end].trim_start_matches([' ', '\t']) == ":";
        (is_before_colon || brackets.around(start).is_some()) && !source.text()[start..end].contains(NO_BREAK_SPACE)
    };
    let mut lines = respaced_lines(source, 2).into_iter().filter(|line| line.role == Role::KeyOrDash);
    lines.find(|line| !is_text(line) && !is_allowed_tab(line)).map(|line| fault(source, line.culprit))
}

/// The first such line that starts before `end`.
pub fn first_before(source: &Source, end: usize) -> Option<Finding> {
    let above = Source { range: source.range.start..lines::end(source.text(), end), ..*source };
    respaced_lines(&above, 2).iter().find(|line| line.role != Role::Blank).map(|line| fault(source, line.culprit))
}

fn has_odd_blank(source: &Source) -> bool {
    let bytes = &source.text().as_bytes()[source.range.start..];
    memchr::memchr2_iter(b'\t', 0xa0, bytes).any(|at| bytes[at] == b'\t' || bytes[..=at].ends_with("\u{a0}".as_bytes()))
}

fn fault(source: &Source, culprit: usize) -> Finding {
    let wording = match source.text()[culprit..].starts_with('\t') {
        true => ("a tab is used for indentation", "indent with spaces; YAML allows no tabs there"),
        false => (
            "a no-break space (U+00A0) stands where an ordinary space is needed",
            "replace the no-break spaces in indentation and after `-` and `:`",
        ),
    };
    source.fault(culprit, wording)
}

fn respaced_lines(source: &Source, tab_width: usize) -> Vec<Respaced> {
    let odd: &[char] = if source.is_json() { &[NO_BREAK_SPACE] } else { &['\t', NO_BREAK_SPACE] };
    let (mut found, mut owner, mut is_in_block, mut block_indent) = (Vec::new(), 0, false, None);
    for line in lines::within(source.text(), source.range.clone()) {
        let indentation = &line.text[..line.text.len() - line.text.trim_start_matches(BLANKS).len()];
        if indentation.len() == line.text.len() && !indentation.contains(NO_BREAK_SPACE) {
            if line.text.contains(odd) && !(is_in_block && line.indent() > owner) {
                let splice = Splice { range: line.start..line.end(), text: String::new() };
                found.push(Respaced { splice, culprit: line.start, role: Role::Blank });
            }
            continue;
        }
        let indent = spaced(indentation, tab_width).len();
        is_in_block &= indent > owner;
        let (length, column) = if is_in_block {
            // What is indented further than the block's first line is the block's own text.
            let wanted = *block_indent.get_or_insert(if line.indent() > owner { line.indent() } else { indent });
            (length_to_column(indentation, wanted, tab_width), None)
        } else {
            let (length, column) = structure(line, tab_width);
            let is_continuation = column.is_none() && line.indent() > owner && !source.is_json();
            (is_in_block, block_indent) = (column.is_some() && ends_with_block_header(line.text), None);
            owner = column.unwrap_or(owner);
            (if is_continuation { 0 } else { length }, column)
        };
        let start = &line.text[..length];
        found.extend(start.find(odd).map(|culprit| Respaced {
            splice: Splice { range: line.start..line.start + length, text: spaced(start, tab_width) },
            culprit: line.start + culprit,
            role: if column.is_some() { Role::KeyOrDash } else { Role::Text },
        }));
    }
    found
}

/// The length of a line's indentation, dashes and key with the blank after them, and the column of that key or dash.
fn structure(line: Line, tab_width: usize) -> (usize, Option<usize>) {
    let plain = line.text.replace(BLANKS, " ");
    let head = head(Line { start: 0, text: &plain });
    let in_line = |offset: usize| line.text.chars().take(plain[..offset].chars().count()).map(char::len_utf8).sum();
    let Some(column) = head.column else { return (in_line(head.value_at), None) };
    // After a dash, a capital or a foreign word starts a sentence, whose colon may have any space after it.
    let is_name = |key: &str| key.bytes().all(|byte| byte.is_ascii_lowercase() || b"_-".contains(&byte));
    let length = match head.key {
        Some(key) if !is_name(key) && plain.trim_start().starts_with('-') => in_line(column),
        _ => {
            let end = in_line(plain[..head.value_at].trim_end().len());
            end + if line.text[end..].starts_with(NO_BREAK_SPACE) { NO_BREAK_SPACE.len_utf8() } else { 0 }
        }
    };
    (length, Some(spaced(&line.text[..in_line(column)], tab_width).len()))
}

fn ends_with_block_header(line: &str) -> bool {
    let code = line.split(" #").next().unwrap_or_default().trim_end();
    let rest = code.trim_end_matches(|c: char| c.is_ascii_digit() || matches!(c, '+' | '-')).strip_suffix(['|', '>']);
    rest.is_some_and(|rest| rest.ends_with(BLANKS) && rest.trim_end().ends_with([':', '-']))
}

fn width(blank: char, column: usize, tab_width: usize) -> usize {
    if blank == '\t' { tab_width - column % tab_width } else { 1 }
}

fn spaced(text: &str, tab_width: usize) -> String {
    text.chars().fold(String::new(), |mut spaced, c| {
        let count = width(c, spaced.len(), tab_width);
        spaced.extend(std::iter::repeat_n(if BLANKS.contains(&c) { ' ' } else { c }, count));
        spaced
    })
}

/// How many bytes of `indentation` it takes to reach `wanted`.
fn length_to_column(indentation: &str, wanted: usize, tab_width: usize) -> usize {
    let mut column = 0;
    let has_arrived = |blank| {
        let before = column;
        column += width(blank, column, tab_width);
        before >= wanted
    };
    indentation.find(has_arrived).unwrap_or(indentation.len())
}
