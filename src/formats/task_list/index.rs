//! Makes the index of a Markdown list from what its dialect has read.

use std::ops::Range;

use super::MarkdownList;
use super::list::{after_id, shown_name, task};
use crate::model::index::{Index, ReferenceKind, Symbol, SymbolKind};
use crate::syntax::checklist::{TaskLine, indent_of};
use crate::syntax::page::{self, range_in};
use crate::text::{Span, lines};

/// What may stand between two references, or between a name and its first reference.
const SEPARATORS: [char; 11] = [' ', '\t', ',', ';', '/', '+', '&', '-', '–', '—', '*'];

/// The tasks, headings and dependencies. A task has the same position here as in the list's checklist.
pub fn of_tasks(list: &MarkdownList) -> Index {
    let mut index =
        Index { is_markdown: true, id_key: Some(list.id_key), references: list.references.clone(), ..Index::default() };
    let checklist = &list.checklist;
    let unread_ids = list.unread.iter().filter_map(|line| line.id);
    index.uncounted_ids = checklist.struck.iter().copied().chain(unread_ids).map(String::from).collect();
    index.has_unread_tasks = !list.unread.is_empty();
    let mut heading_lines = Vec::new();
    let mut open_headings: Vec<(usize, usize)> = Vec::new();
    for (number, line) in checklist.page.lines.iter().enumerate() {
        let Some((level, title)) = page::heading(line) else { continue };
        if level == 1 && index.headings.is_empty() {
            index.title = title.into();
        }
        open_headings.retain(|&(outer, _)| outer < level);
        let mut heading = Symbol::new(SymbolKind::Heading, "", title, list.place_of(title));
        heading.parent = open_headings.last().map(|&(_, parent)| parent);
        open_headings.push((level, index.headings.len()));
        heading_lines.push(number);
        index.headings.push(heading);
    }
    for (line, parent) in checklist.tasks.iter().zip(list.parents()) {
        let group = task(line, after_id(line));
        index.tasks.push(Symbol {
            state: group.state,
            id_span: line.has_written_id().then_some(line.place.span),
            status_span: list.place_of(line.checkbox.brackets).span,
            extent: extent_of(list, line).into(),
            parent,
            heading: heading_lines.partition_point(|&heading| heading < line.line).checked_sub(1),
            ..Symbol::new(SymbolKind::Group, line.id.as_ref(), group.name, line.place)
        });
    }
    for position in list.graph.indices() {
        let task = list.graph.task(position);
        let symbol = &mut index.tasks[list.position_of(position)];
        symbol.kind = SymbolKind::Task;
        symbol.name = task.name.to_string();
        symbol.state = task.state;
        symbol.is_optional = task.is_optional;
    }
    index
}

/// A task's line and its details. A block of code after the last detail belongs to the task if it is indented.
fn extent_of(list: &MarkdownList, task: &TaskLine) -> Range<usize> {
    let text = list.file.document.text();
    let page = &list.checklist.page;
    let last = task.line + list.checklist.details(task).len();
    let start = range_in(text, page.lines[task.line]).start;
    let end = lines::end(text, range_in(text, page.lines[last]).end);
    let next = page.lines.get(last + 1).map_or(text.len(), |line| range_in(text, line).start);
    let hidden = &text[end..next.max(end)];
    match lines::within(hidden, 0..hidden.len()).find(|line| !line.content().is_empty()) {
        Some(first) if indent_of(first.text) > task.checkbox.indent => start..end + hidden.trim_end().len(),
        _ => start..end,
    }
}

/// Takes the dependencies and citations out of each name, so that `(FR-003)` may become `(FR-004)` in the same task.
pub fn add_bare_names(index: &mut Index, list: &MarkdownList) {
    let text = list.file.document.text();
    let citations = index.references.iter().filter(|reference| reference.kind == ReferenceKind::Citation);
    let mut notation: Vec<Span> = citations.map(|reference| reference.place.span).collect();
    notation.extend(&list.dependency_clauses);
    notation.sort_unstable();
    for task in list.graph.indices() {
        let title = range_in(text, list.titles[task]);
        let later = &notation[notation.partition_point(|span| span.start() < title.start)..];
        let inside = &later[..later.partition_point(|span| span.start() < title.end)];
        if !inside.is_empty() {
            let bare = without_spans(text, title, inside);
            index.tasks[list.position_of(task)].bare_name = Some(shown_name(list.line_of(task), &bare).into());
        }
    }
}

/// The text in `range` without the sorted `spans`, the separators before them, and the brackets that they leave empty.
fn without_spans(text: &str, range: Range<usize>, spans: &[Span]) -> String {
    let mut bare = String::new();
    let mut done = range.start;
    for span in spans {
        let before = &text[done..span.start().max(done)];
        if done == range.start || !matches!(before.trim_matches(SEPARATORS), "and" | "through" | "..") {
            bare.push_str(before);
        }
        bare.truncate(bare.trim_end_matches(SEPARATORS).len());
        done = span.end().clamp(done, range.end);
        let after = text[done..range.end].trim_start_matches([' ', '*']);
        if bare.ends_with(['(', '[']) && after.starts_with([')', ']']) {
            bare.pop();
            bare.truncate(bare.trim_end().len());
            done = range.end - after.len() + 1;
        }
    }
    bare + &text[done..range.end]
}
