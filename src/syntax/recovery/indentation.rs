//! Finds tabs and no-break spaces where YAML needs ordinary spaces.

use std::ops::Range;

use super::ParseInput;
use super::quotes;
use super::raw_values::{head, opens_block};
use crate::finding::{Applicability, Finding, Fix};
use crate::syntax::tree::{NodeIndex, Shape, Tree};
use crate::text::Splice;
use crate::text::lines::{self, Line};

const NO_BREAK_SPACE: char = '\u{a0}';
const BLANKS: [char; 3] = [' ', '\t', NO_BREAK_SPACE];

/// The start of a line, rewritten with ordinary spaces.
struct Respaced {
    splice: Splice,
    /// The first tab or no-break space.
    position: usize,
    role: LineRole,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum LineRole {
    KeyOrDash,
    Text,
    /// The line has only tabs and spaces. That is valid, but some parsers reject it, so it is fixed with the rest.
    Blank,
}

/// One error whose fix rewrites every affected line, taking a tab to reach the next multiple of `tab_width`.
pub fn respaced(source: &ParseInput, tab_width: usize) -> Option<Finding> {
    let lines = has_tab_or_no_break_space(source).then(|| respaced_lines(source, tab_width))?;
    let finding = error(source, lines.iter().find(|line| line.role != LineRole::Blank)?.position);
    Some(finding.fix(Fix::reformatting(Applicability::Safe, lines.into_iter().map(|line| line.splice).collect())))
}

/// The parser treats a no-break space as a letter and accepts some tabs, so a file can parse into the wrong shape.
pub fn in_parsed_file(source: &ParseInput, tree: &Tree) -> Option<Finding> {
    if source.is_json() || !has_tab_or_no_break_space(source) {
        return None;
    }
    let (scalars, brackets) = (NodeIndex::of_scalars(tree), NodeIndex::of_brackets(tree));
    let is_text = |line: &Respaced| {
        let Range { start, .. } = line.splice.range;
        let is_indented_well = !source.text()[start..line.position].trim().is_empty();
        scalars.around(start).is_some_and(|scalar| scalar.shape != Shape::Plain || is_indented_well)
    };
    // Between brackets, and between a key and its colon, a tab is a blank like any other.
    let is_allowed_tab = |line: &Respaced| {
        let Range { start, end } = line.splice.range;
        let is_before_colon = source.text()[line.position..end].trim_start_matches([' ', '\t']) == ":";
        (is_before_colon || brackets.around(start).is_some()) && !source.text()[start..end].contains(NO_BREAK_SPACE)
    };
    let mut lines = respaced_lines(source, 2).into_iter().filter(|line| line.role == LineRole::KeyOrDash);
    lines.find(|line| !is_text(line) && !is_allowed_tab(line)).map(|line| error(source, line.position))
}

/// The error for the first affected line that starts before `end`.
pub fn first_before(source: &ParseInput, end: usize) -> Option<Finding> {
    let above = ParseInput { range: source.range.start..lines::end(source.text(), end), ..*source };
    respaced_lines(&above, 2).iter().find(|line| line.role != LineRole::Blank).map(|line| error(source, line.position))
}

fn has_tab_or_no_break_space(source: &ParseInput) -> bool {
    let bytes = &source.text().as_bytes()[source.range.start..];
    memchr::memchr2_iter(b'\t', 0xa0, bytes).any(|at| bytes[at] == b'\t' || bytes[..=at].ends_with("\u{a0}".as_bytes()))
}

fn error(source: &ParseInput, position: usize) -> Finding {
    let message = match source.text()[position..].starts_with('\t') {
        true => ("a tab is used for indentation", "indent with spaces; YAML does not allow tabs there"),
        false => (
            "a no-break space (U+00A0) is used where an ordinary space is needed",
            "replace the no-break spaces in indentation and after `-` and `:`",
        ),
    };
    source.error(position, message)
}

/// What the value of the latest key or dash says about the lines below it.
#[derive(Clone, Copy)]
enum OpenValue {
    /// The lines below are more keys or items.
    None,
    /// Unquoted text, which continues on lines that are indented further than its key.
    Plain,
    /// Quoted text, which ends at this offset.
    Quoted { end: usize },
    /// Text under `|` or `>`. Its first line sets its indentation.
    Block { indent: Option<usize> },
}

impl OpenValue {
    /// The value that starts at `offset`, on `line`.
    fn at(text: &str, line: Line, offset: usize) -> OpenValue {
        let value = text[offset..line.end()].trim_start_matches(BLANKS);
        if ends_with_block_header(line.text) {
            return OpenValue::Block { indent: None };
        }
        if value.starts_with(['"', '\'']) {
            let start = line.end() - value.len();
            let ends_line = |&end: &usize| opens_block(text[end..lines::end(text, end)].trim_start_matches(BLANKS));
            let end = quotes::length(&text[start..]).map(|length| start + length).filter(ends_line);
            return end.map_or(OpenValue::Plain, |end| OpenValue::Quoted { end });
        }
        if opens_block(value) || value.starts_with(['[', '{']) { OpenValue::None } else { OpenValue::Plain }
    }
}

/// Only indentation and the spaces around a key or dash are rewritten, never the spaces inside a text.
fn respaced_lines(source: &ParseInput, tab_width: usize) -> Vec<Respaced> {
    let wrong_blanks: &[char] = if source.is_json() { &[NO_BREAK_SPACE] } else { &['\t', NO_BREAK_SPACE] };
    let mut found = Vec::new();
    let (mut key_column, mut open) = (0, OpenValue::None);
    for line in lines::within(source.text(), source.range.clone()) {
        let indentation = &line.text[..line.text.len() - line.text.trim_start_matches(BLANKS).len()];
        let is_indented_with_spaces = line.indent() > key_column;
        if indentation.len() == line.text.len() && !indentation.contains(NO_BREAK_SPACE) {
            let is_block_text = matches!(open, OpenValue::Block { .. }) && is_indented_with_spaces;
            if line.text.contains(wrong_blanks) && !is_block_text {
                let splice = Splice::new(line.start..line.end(), "");
                found.push(Respaced { splice, position: line.start, role: LineRole::Blank });
            }
            continue;
        }
        let indent = spaced(indentation, tab_width).len();
        let (length, role) = match &mut open {
            OpenValue::Block { indent: block_indent } if indent > key_column => {
                // Indentation beyond that of the block's first line is part of its text.
                let text_column =
                    *block_indent.get_or_insert(if is_indented_with_spaces { line.indent() } else { indent });
                (length_to_column(indentation, text_column, tab_width), LineRole::Text)
            }
            OpenValue::Quoted { end } if line.start < *end => {
                (if is_indented_with_spaces { 0 } else { indentation.len() }, LineRole::Text)
            }
            OpenValue::Plain if is_indented_with_spaces && !source.is_json() => (0, LineRole::Text),
            _ => match structure(source, line, tab_width) {
                (length, Some(column)) => {
                    (key_column, open) = (column, OpenValue::at(source.text(), line, line.start + length));
                    (length, LineRole::KeyOrDash)
                }
                (_, None) if is_indented_with_spaces && !source.is_json() => (0, LineRole::Text),
                (length, None) => {
                    open = OpenValue::None;
                    (length, LineRole::Text)
                }
            },
        };
        let start = &line.text[..length];
        if let Some(at) = start.find(wrong_blanks) {
            let splice = Splice::new(line.start..line.start + length, spaced(start, tab_width));
            found.push(Respaced { splice, position: line.start + at, role });
        }
    }
    found
}

/// The length of a line's indentation, dashes and key with the blank after them, and the column of that key or dash.
fn structure(source: &ParseInput, line: Line, tab_width: usize) -> (usize, Option<usize>) {
    let plain = line.text.replace(BLANKS, " ");
    let head = head(Line { start: 0, text: &plain });
    let in_line = |offset: usize| line.text.chars().take(plain[..offset].chars().count()).map(char::len_utf8).sum();
    let Some(column) = head.column else { return (in_line(head.value_at), None) };
    // The line may be a sentence with a colon in it. French puts a no-break space before that colon.
    let starts_sentence = |word: &str| {
        let is_item = plain.trim_start().starts_with('-');
        let is_lower_case = word.bytes().all(|byte| byte.is_ascii_lowercase() || b"_-".contains(&byte));
        let is_french =
            line.text[in_line(column)..].strip_prefix(word).is_some_and(|rest| rest.starts_with(NO_BREAK_SPACE));
        (is_item && !is_lower_case) || (is_french && !(source.is_field)(word))
    };
    let length = match head.key {
        Some(word) if starts_sentence(word) => in_line(column),
        _ => {
            let end = in_line(plain[..head.value_at].trim_end().len());
            end + if line.text[end..].starts_with(NO_BREAK_SPACE) { NO_BREAK_SPACE.len_utf8() } else { 0 }
        }
    };
    (length, Some(spaced(&line.text[..in_line(column)], tab_width).len()))
}

pub fn ends_with_block_header(line: &str) -> bool {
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

/// How many bytes of `indentation` it takes to reach `target`.
fn length_to_column(indentation: &str, target: usize, tab_width: usize) -> usize {
    let mut column = 0;
    let has_arrived = |blank| {
        let before = column;
        column += width(blank, column, tab_width);
        before >= target
    };
    indentation.find(has_arrived).unwrap_or(indentation.len())
}
