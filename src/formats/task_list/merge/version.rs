//! One of the three versions of a list that is being merged.

use super::lines::{Depth, ListLine};
use crate::formats::task_list::dotted_id;
use crate::formats::{File, ids};
use crate::model::index::{Index, NewIds};
use crate::syntax::checklist::indent_of;
use crate::syntax::page::{self, Page, range_in};
use crate::text::{BOM, Span, lines};

pub struct ListVersion<'a> {
    pub text: &'a str,
    pub index: Index,
    /// These get the merged ids and marks. The index still describes `text`.
    pub lines: Vec<ListLine<'a>>,
    /// Each line as it was written, less what a merge may rewrite: boxes, and the ids of tasks.
    pub skeletons: Vec<String>,
    line_starts: Vec<usize>,
}

impl<'a> ListVersion<'a> {
    pub fn new(file: &'a File<'a>) -> Self {
        let text = file.document.text();
        let index = file.index().unwrap_or_default();
        let mut version =
            ListVersion { text, index, lines: Vec::new(), skeletons: Vec::new(), line_starts: Vec::new() };
        let body_start = if text.starts_with(BOM) { BOM.len() } else { 0 };
        for line in lines::within(text, body_start..text.len()) {
            let ending = &text[line.end()..lines::next(text, line.end())];
            let depth = Depth { level: Depth::BELOW_HEADINGS, indent: indent_of(line.text), groups: 0 };
            version.lines.push(ListLine {
                text: line.text.into(),
                ending,
                task: None,
                parent: None,
                depth,
                starts_item: false,
            });
            version.line_starts.push(line.start);
        }
        version.note_structure(&Page::read(&file.document));
        let blanks = version.rewritable_spans().into_iter().map(|span| (span, "\0"));
        version.skeletons = version.replaced(blanks.collect());
        version
    }

    /// Finds the headings, list items and tasks. A line in a code fence or a comment is none of these.
    fn note_structure(&mut self, page: &Page) {
        for visible in &page.lines {
            let line = self.line_at(range_in(self.text, visible).start);
            let level = page::heading(visible).map(|(level, _)| level);
            self.lines[line].depth.level = level.unwrap_or(Depth::BELOW_HEADINGS);
            self.lines[line].starts_item = level.is_some() || page::list_item(visible).is_some();
        }
        for (position, task) in self.index.tasks.iter().enumerate() {
            let line = self.line_of(position);
            self.lines[line].depth.groups = dotted_id::groups_of(&task.id).count();
            self.lines[line].starts_item = true;
        }
    }

    fn rewritable_spans(&self) -> Vec<Span> {
        let mut spans = Vec::new();
        for task in &self.index.tasks {
            spans.push(task.status_span);
            spans.extend(task.id_span);
        }
        for reference in self.index.references.iter().filter(|reference| reference.names_task()) {
            spans.push(reference.place.span);
        }
        spans
    }

    /// The original lines with some spans replaced.
    fn replaced(&self, mut replacements: Vec<(Span, &str)>) -> Vec<String> {
        replacements.sort_unstable();
        let mut replacements = replacements.into_iter().peekable();
        let mut replaced = Vec::with_capacity(self.line_starts.len());
        for &start in &self.line_starts {
            let end = lines::end(self.text, start);
            let mut line = String::new();
            let mut done = start;
            while let Some((span, new)) = replacements.next_if(|(span, _)| span.end() <= end) {
                line.extend([self.text.get(done..span.start()).unwrap_or_default(), new]);
                done = span.end().max(done);
            }
            replaced.push(line + &self.text[done..end]);
        }
        replaced
    }

    /// Gives tasks new ids and boxes. Each mark comes with the position of its task.
    pub fn rewrite(&mut self, new_ids: &NewIds, marks: &[(usize, String)]) {
        let ids = self.index.renumber_tasks(new_ids).replacements;
        let mut replacements = Vec::from_iter(ids.iter().map(|(place, id)| (place.span, id.as_str())));
        replacements.extend(marks.iter().map(|(task, mark)| (self.index.tasks[*task].status_span, mark.as_str())));
        let rewritten = self.replaced(replacements);
        for (line, text) in self.lines.iter_mut().zip(rewritten) {
            line.text = text;
        }
    }

    pub fn line_at(&self, offset: usize) -> usize {
        self.line_starts.partition_point(|&start| start <= offset).saturating_sub(1)
    }

    pub fn line_start(&self, line: usize) -> usize {
        self.line_starts[line]
    }

    pub fn line_of(&self, task: usize) -> usize {
        self.line_at(self.index.tasks[task].status_span.start())
    }

    /// None if this version lacks the task, or the task has no written id.
    pub fn id(&self, task: Option<usize>) -> Option<&str> {
        let task = &self.index.tasks[task?];
        task.has_written_id().then_some(&task.id)
    }

    /// A task's box as it was written.
    pub fn brackets(&self, task: usize) -> &'a str {
        &self.text[self.index.tasks[task].status_span.range()]
    }

    /// A task's line and the lines that describe it.
    pub fn content(&self, task: usize) -> Vec<&str> {
        let last = self.line_at(self.index.tasks[task].extent.end());
        self.lines[self.line_of(task)..=last].iter().map(|line| line.text.as_str()).collect()
    }

    pub fn has_repeated_ids(&self) -> bool {
        let keys = self.index.tasks.iter().filter_map(|task| Some((self.index.id_key_of(task)?, ())));
        ids::repeats(keys).next().is_some()
    }
}
