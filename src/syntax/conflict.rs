//! Finds the conflict markers that git leaves in a file.

use std::cell::LazyCell;
use std::ops::Range;

use memchr::memmem;

use super::fence::{self, Block};
use super::page::range_in;
use super::{Document, markdown};
use crate::finding::{Finding, Rule};
use crate::text::lines::{self, Line};

const CONFLICT_MARKERS: [&str; 4] = [START, "|||||||", DIVIDER, END];
const START: &str = "<<<<<<<";
const DIVIDER: &str = "=======";
const END: &str = ">>>>>>>";
const HELP: &str = "keep the lines that belong, and delete the markers";

/// The length of the marker on this line. It is over seven if the repository sets `conflict-marker-size`.
fn marker_length(line: Line, marker: &str) -> Option<usize> {
    let rest = line.content().strip_prefix(marker)?.trim_start_matches(&marker[..1]);
    (rest.is_empty() || rest.starts_with(' ')).then(|| line.content().len() - rest.len())
}

/// The lines of `range`, from the first one that has one of the `markers`. Most files have none.
fn lines_from<'a>(
    markers: &[&str],
    text: &'a str,
    range: Range<usize>,
) -> impl Iterator<Item = Line<'a>> + Clone + use<'a> {
    let found = markers.iter().filter_map(|marker| memmem::find(&text.as_bytes()[range.clone()], marker.as_bytes()));
    let start = found.min().map_or(range.end, |at| lines::start(text, range.start + at));
    lines::within(text, start.max(range.start)..range.end)
}

/// The first and the last line of each conflict that has all three of its markers among `lines`.
fn complete_conflicts<'a>(lines: impl Iterator<Item = Line<'a>>) -> Vec<[Line<'a>; 2]> {
    let mut conflicts = Vec::new();
    let mut open: Option<(Line, usize)> = None;
    let mut has_divider = false;
    for line in lines {
        if let Some(length) = marker_length(line, START) {
            (open, has_divider) = (Some((line, length)), false);
        } else if let Some((first, length)) = open {
            has_divider |= marker_length(line, DIVIDER) == Some(length);
            if has_divider && marker_length(line, END) == Some(length) {
                conflicts.push([first, line]);
                open = None;
            }
        }
    }
    conflicts
}

/// The conflicts that make a document unreadable.
pub fn find(document: &Document) -> Vec<Finding> {
    if document.syntax.is_prose() {
        return in_markdown(document);
    }
    // Indented markers count too: a YAML block of text would silently take them in.
    document.conflicts_in(&document.text()[document.body_start()..])
}

/// Git writes markers at the start of the line, so indented ones are examples. So are those in a code fence.
fn in_markdown(document: &Document) -> Vec<Finding> {
    let examples = LazyCell::new(|| possible_examples(document));
    let example_around = |line: Line| {
        let index = examples.partition_point(|body| body.end <= line.start);
        examples.get(index).filter(|body| body.contains(&line.start))
    };
    let text = document.text();
    let at_margin =
        lines_from(&[START, END], text, document.body_start()..text.len()).filter(|line| line.indent() == 0);

    let mut conflicts = complete_conflicts(at_margin.clone());
    conflicts.retain(|&[first, last]| !example_around(first).is_some_and(|body| body.contains(&last.start)));
    if !conflicts.is_empty() {
        return conflicts.into_iter().map(|lines| unresolved(document, lines)).collect();
    }
    // A row of `=` underlines a heading, and a bare row of `<` or `>` is decoration. Git's markers have a label.
    let is_labelled =
        |line: Line, marker| marker_length(line, marker) == Some(marker.len()) && line.content() != marker;
    let mut leftovers = at_margin.filter(|&line| is_labelled(line, START) || is_labelled(line, END));
    Vec::from_iter(leftovers.find(|&line| example_around(line).is_none()).map(|line| leftover(document, line)))
}

/// The code blocks in which a marker at the start of a line may be an example. In an indented block, an example would
/// be indented too. A block that is never closed is probably a mistake, and must not hide a conflict.
fn possible_examples(document: &Document) -> Vec<Range<usize>> {
    let bodies = fence::blocks(document.text(), markdown::prose_range(document)).filter_map(|block| match block {
        Block::Code { fence, body, is_closed: true } if fence.line.text.starts_with(['`', '~']) => Some(body),
        _ => None,
    });
    bodies.collect()
}

impl Document {
    /// The conflicts in `part`, which is a slice of this document's text. A format calls this for a code block that it
    /// reads as data, where markers cannot be an example.
    pub fn conflicts_in(&self, part: &str) -> Vec<Finding> {
        let lines = lines_from(&[START], self.text(), range_in(self.text(), part));
        complete_conflicts(lines).into_iter().map(|lines| unresolved(self, lines)).collect()
    }
}

/// A single marker from a half-resolved conflict. It explains why a YAML or JSON file does not parse.
pub fn leftover_marker(document: &Document) -> Option<Finding> {
    if document.syntax.is_prose() {
        return None;
    }
    let is_marker = |line: &Line| CONFLICT_MARKERS.iter().any(|marker| marker_length(*line, marker).is_some());
    let text = document.text();
    let mut at_margin = lines::within(text, document.body_start()..text.len()).filter(|line| line.indent() == 0);
    at_margin.find(is_marker).map(|line| leftover(document, line))
}

fn unresolved(document: &Document, [first, last]: [Line; 2]) -> Finding {
    let place = |line: Line| document.place(line.start + line.indent()..line.end());
    Finding::new(Rule::MergeConflict, place(first), "a merge conflict was left unresolved")
        .label("it starts here")
        .related(place(last), "and ends here")
        .help(HELP)
}

fn leftover(document: &Document, line: Line) -> Finding {
    let place = document.place(line.start..line.end());
    Finding::new(Rule::MergeConflict, place, "a merge conflict marker was left behind").help(HELP)
}
