//! `unread-task`: finds the lines that a person would take for tasks, but that are not counted as tasks.
//!
//! A line is judged by its shape and its position, and never by what its words mean.

use std::cell::OnceCell;
use std::collections::HashSet;

use super::list::FILE_NAME;
use super::task_ids::{LooseId, dotted_id, prefixed_id};
use crate::finding::{Applicability, Edit, Finding, Fix, Rule};
use crate::formats::File;
use crate::model::graph::resolve::IdKey;
use crate::model::graph::{Graph, State};
use crate::syntax::checklist::{
    Checkbox, Checklist, Damage, DamagedBox, Mark, Marker, TaskLine, ends_block, indent_of, is_decoration, struck_text,
};
use crate::syntax::page::{after_bullet, heading, list_item, range_in, without_code_and_comments};
use crate::text::words::{self, clipped, quoted};
use crate::text::{lines, paths};

/// Why a line is not counted.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Cause {
    /// The box has only one possible correction.
    Damaged(Damage),
    /// The line stands among the tasks or has a task's id, but does not have the form of a task.
    Malformed,
    /// A code fence or a comment hides the box.
    Hidden,
}

pub struct UnreadLine<'a> {
    cause: Cause,
    /// The part of the line that a finding points at.
    at: &'a str,
    pub id: Option<&'a str>,
    pub damaged_box: Option<DamagedBox<'a>>,
    /// True for a box with no bullet and no id, away from the tasks. It may be a program's output, so it gets no fix.
    is_doubtful: bool,
    /// How many counted tasks are above it.
    tasks_above: usize,
}

/// The lines of a list that look like tasks and are not counted.
pub fn find<'a>(file: &File, checklist: &Checklist<'a>, id_key: IdKey) -> Vec<UnreadLine<'a>> {
    let mut scanner = Scanner {
        checklist,
        id_key,
        known_ids: OnceCell::new(),
        tasks_above: 0,
        block: 0,
        section: None,
        task_indent: None,
    };
    let mut found = scanner.visible_lines();
    found.extend(scanner.hidden_lines());
    // A file of another name may be a design that a glob happens to match.
    let is_named_tasks = paths::name(file.path()).eq_ignore_ascii_case(FILE_NAME);
    if found.is_empty() && checklist.tasks.is_empty() && is_named_tasks {
        return scanner.items_without_boxes();
    }
    found
}

/// One finding for each run of lines that have the same cause.
pub fn findings(checklist: &Checklist, unread: &[UnreadLine]) -> Vec<Finding> {
    let runs =
        unread.chunk_by(|a, b| (a.cause, a.is_doubtful, a.tasks_above) == (b.cause, b.is_doubtful, b.tasks_above));
    runs.map(|run| finding(checklist, run)).collect()
}

fn finding(checklist: &Checklist, run: &[UnreadLine]) -> Finding {
    let first = &run[0];
    let (reason, help) = match first.cause {
        Cause::Damaged(Damage::NoBullet) => ("its box has no bullet", "start the line with `- `"),
        Cause::Damaged(Damage::Spacing) => ("the spaces in or around its box are wrong", "write `- [ ] ` or `- [x] `"),
        Cause::Damaged(Damage::Escapes) => ("its box is escaped", "remove the backslashes"),
        Cause::Malformed if !checklist.is_numbered => {
            ("it is not written as `- [ ] Text`", "give each task a line of that form, with `[x]` if it is done")
        }
        Cause::Malformed if has_prefixed_ids(checklist) => {
            ("it is not written as `- [ ] T014 Text`", "give each task its own line, with a box, an id and text")
        }
        Cause::Malformed => {
            ("it is not written as `- [ ] 3.1 Text`", "give each task its own line, with a box, an id and text")
        }
        Cause::Hidden => ("this code fence or comment hides it", "close the fence or comment above the task"),
    };
    let name = match first.id {
        Some(id) => format!("task {}", clipped(id)),
        None if first.cause == Cause::Hidden => "a task".into(),
        None => "this task".into(),
    };
    let message = format!("{name} is not counted, because {reason}{}", and_others(run.len() - 1));
    let mut finding = Finding::new(Rule::UnreadTask, checklist.document.place_of(first.at), message).help(help);
    if first.damaged_box.is_some() && !first.is_doubtful {
        let boxes = run.iter().filter_map(|line| line.damaged_box.as_ref());
        let edit: Edit = boxes.map(|damaged| Edit::repair_box(checklist.document, damaged)).collect();
        finding = finding.fix(Some(Fix { applicability: Applicability::Safe, edit }));
    }
    match first.id {
        Some(id) => finding.subject(id),
        None => finding,
    }
}

fn and_others(count: usize) -> String {
    if count == 0 {
        return String::new();
    }
    format!("; the same goes for {} below it", words::plural(count, "more task"))
}

/// Reports the open tasks that are counted, but say nothing, as those of a template that was never filled in.
pub fn without_text(checklist: &Checklist, graph: &Graph) -> Option<Finding> {
    let tasks = graph.indices().map(|task| graph.task(task));
    let mut blank = tasks.filter(|task| task.state == State::Pending && task.name.is_empty());
    let first = blank.next()?;
    let message = format!("task {} has no text{}", clipped(&first.id), and_others(blank.count()));
    let finding = Finding::new(Rule::UnreadTask, checklist.document.place(first.place.span.range()), message);
    Some(finding.help("say what is to be done, or delete the line").subject(&*first.id))
}

/// Whether the list's ids are like `T014`.
fn has_prefixed_ids(checklist: &Checklist) -> bool {
    checklist.tasks.first().is_some_and(|task| task.id.starts_with('T'))
}

/// The message with which a command refuses a task that is not counted.
pub fn refusal(reference: &str) -> String {
    format!("{} is in the list, but is not written as a task; `agentera check` shows why", quoted(reference))
}

/// Goes through the lines of a list from top to bottom.
struct Scanner<'s, 'a> {
    checklist: &'s Checklist<'a>,
    id_key: IdKey,
    /// Most lists have no suspicious line, so this is computed on first use.
    known_ids: OnceCell<HashSet<&'a str>>,
    /// How many counted tasks are above the current line.
    tasks_above: usize,
    /// The [`TaskLine::block`] of the current line.
    block: usize,
    /// The number that the heading above the current line starts with.
    section: Option<&'a str>,
    /// The indentation of the last task, counted or not. None once the Markdown list that it is in has ended.
    task_indent: Option<usize>,
}

impl<'s, 'a> Scanner<'s, 'a> {
    fn visible_lines(&mut self) -> Vec<UnreadLine<'a>> {
        let mut found = Vec::new();
        for (index, &line) in self.checklist.page.lines.iter().enumerate() {
            let ends_block = ends_block(line);
            self.block += usize::from(ends_block);
            if let Some((_, title)) = heading(line) {
                self.section = LooseId::starting(title).map(|id| id.word);
            }
            if let Some(task) = self.next_task().filter(|task| task.line == index) {
                self.task_indent = match task.checkbox.marker {
                    Marker::Heading => None,
                    Marker::Bullet | Marker::Number => Some(task.checkbox.indent),
                };
                self.tasks_above += 1;
                found.extend(self.second_task(task.text));
            } else if let Some(unread) = self.scan(index, line) {
                if heading(line).is_none() && !unread.is_doubtful {
                    self.task_indent = Some(indent_of(line));
                }
                found.push(unread);
            } else if ends_block {
                self.task_indent = None;
            }
        }
        found
    }

    /// Checks a line that is not a counted task.
    fn scan(&self, index: usize, line: &'a str) -> Option<UnreadLine<'a>> {
        if struck_text(line).is_some() {
            return None;
        }
        if let Some(checkbox) = Checkbox::on(line) {
            return self.uncounted_box(checkbox);
        }
        if let Some(damaged) = DamagedBox::on(line) {
            return self.damaged_box(damaged, indent_of(line));
        }
        if let Some((level, title)) = heading(line) {
            return self.task_heading(index, level, title);
        }
        if let Some(brackets @ ("[" | "[ ]" | "[x]" | "[X]")) = list_item(line) {
            // The text may have slipped to the next line.
            let id = self.checklist.page.lines.get(index + 1).and_then(|next| self.new_id(next)).map(|id| id.word);
            return if brackets == "[ ]" || id.is_some() { self.malformed(brackets, id) } else { None };
        }
        self.odd_box(line).or_else(|| self.id_without_box(line))
    }

    fn damaged_box(&self, damaged: DamagedBox<'a>, indent: usize) -> Option<UnreadLine<'a>> {
        let id = self.valid_id(damaged.text).or_else(|| self.new_task_id(damaged.text));
        if id.is_none() && self.checklist.is_numbered {
            return None;
        }
        let is_bare = id.is_none() && damaged.damage == Damage::NoBullet;
        let is_apart = is_bare && !self.checklist.tasks.is_empty() && !self.is_level_with_task(indent);
        // `[x] = done` explains the box, and `[x] when it is done` continues a sentence.
        let is_legend = is_bare && damaged.text.starts_with(['=', '-', ':', '–', '—', '→']);
        if is_legend || (is_apart && damaged.text.starts_with(char::is_lowercase)) {
            return None;
        }
        let is_subtask = self.task_indent.is_some() && matches!(damaged.sign, ' ' | 'x' | 'X');
        let is_doubtful = is_apart && !is_subtask;
        let unread = self.unread(Cause::Damaged(damaged.damage), damaged.written, id);
        Some(UnreadLine { damaged_box: Some(damaged), is_doubtful, ..unread })
    }

    /// A valid box that has no valid id, or in a list without ids, an unknown mark.
    fn uncounted_box(&self, checkbox: Checkbox<'a>) -> Option<UnreadLine<'a>> {
        if !self.checklist.is_numbered {
            // `- [1] A source` and `- [a] A choice` are not tasks.
            if checkbox.sign().starts_with(|c: char| c.is_ascii_digit() || c.is_ascii_lowercase()) {
                return None;
            }
            return self.malformed(checkbox.brackets, None);
        }
        let is_level = self.is_level_with_task(checkbox.indent);
        if let Some(id) = self.new_id(checkbox.text) {
            // `- [ ] 2 Draft the text` lacks only a dot, also where it starts a section.
            let lacks_dot = checkbox.indent == 0 && id.rest.starts_with(' ') && id.has_title();
            if id.is_task_id || lacks_dot || (is_level && id.is_item_number()) {
                return self.malformed(id.word, Some(id.word));
            }
        }
        if is_level && checkbox.mark() == Mark::Open && self.valid_id(checkbox.text).is_none() {
            return self.malformed(checkbox.brackets, None);
        }
        None
    }

    /// A box in the wrong place, as in `> - [ ] Text`, or something else in a box's place, as in `- [WIP] Text`.
    fn odd_box(&self, line: &'a str) -> Option<UnreadLine<'a>> {
        let boxes = boxes_in(line);
        let written = boxes.first().copied().or_else(|| stand_in_for_box(line))?;
        let range = range_in(line, written);
        let (before, after) = (&line[..range.start], &line[range.end..]);
        let id = self.new_task_id(after).or_else(|| self.new_task_id(before));
        let is_level = self.is_level_with_task(indent_of(line));
        let starts_line = !before.contains(char::is_alphabetic);
        if id.is_some() && (is_level || !boxes.is_empty() || written.starts_with('[')) {
            return self.malformed(written, id);
        }
        if self.checklist.is_numbered {
            let id = self.new_id(after)?;
            let is_task = starts_line && self.valid_id(after).is_some() && (is_level || !boxes.is_empty());
            return if is_task { self.malformed(written, Some(id.word)) } else { None };
        }
        // A row of a table that starts with a task's id sums that task up. One with several boxes compares things.
        if line.starts_with('|') && LooseId::starting(line).is_some_and(|id| self.is_known(id.word)) {
            return None;
        }
        let is_quote_or_row = line.trim_start().starts_with(['>', '|']) && boxes.len() == 1;
        let is_item = is_level && (starts_line || before.ends_with("- ") || list_item(line).is_some());
        if (is_item && boxes.len() < 2) || is_quote_or_row { self.malformed(written, None) } else { None }
    }

    /// A second task on a line, as in `Add the model - [ ] T003 Add the view`. Formatters sometimes join lines.
    fn second_task(&self, text: &'a str) -> Option<UnreadLine<'a>> {
        for brackets in boxes_in(text) {
            let range = range_in(text, brackets);
            if !text[..range.start].ends_with("- ") {
                continue;
            }
            let after = text[range.end..].trim_start();
            let id = self.valid_id(after).filter(|id| !self.is_known(id));
            if id.is_some() || (!self.checklist.is_numbered && after.starts_with(char::is_uppercase)) {
                return self.malformed(brackets, id);
            }
        }
        None
    }

    /// `- T005 Add the mailer` or `4. Add the mailer`, level with tasks that have such ids.
    fn id_without_box(&self, line: &'a str) -> Option<UnreadLine<'a>> {
        let is_level = self.is_level_with_task(indent_of(line));
        let id = LooseId::starting(line)?;
        // `- 2.1 Write the guide`, below the heading `2. Docs`.
        let is_in_section = indent_of(line) == 0 && dotted_id::groups_of(id.word).any(|it| Some(it) == self.section);
        if !(is_level || is_in_section || self.checklist.tasks.is_empty()) || self.is_known(id.word) {
            return None;
        }
        let has_ids = self.checklist.tasks.first().is_some_and(TaskLine::has_written_id);
        let is_task = if id.is_task_id {
            id.has_title() || (is_level && after_bullet(line).is_some() && id.rest.starts_with(' '))
        } else {
            has_ids && id.has_title() && self.valid_id(after_bullet(line).unwrap_or(line)).is_some()
        };
        if is_task { self.malformed(id.word, Some(id.word)) } else { None }
    }

    /// `### T001: Add the model`. A heading that has tasks below it is their title, and not a task.
    fn task_heading(&self, index: usize, level: usize, title: &'a str) -> Option<UnreadLine<'a>> {
        let id = self.new_id(title)?;
        let lines = &self.checklist.page.lines;
        let previous = self.checklist.tasks[..self.tasks_above].last();
        let follows_task_heading =
            previous.and_then(|task| heading(lines[task.line])).is_some_and(|(own, _)| own == level);
        if level == 1 || !id.has_title() || !(id.is_task_id || follows_task_heading) {
            return None;
        }
        if let Some(next) = self.next_task() {
            let mut headings = lines[index + 1..=next.line].iter().filter_map(|line| heading(line));
            if headings.all(|(other, _)| other > level) {
                return None;
            }
        }
        self.malformed(id.word, Some(id.word))
    }

    /// The tasks that a code fence or a comment hides by mistake. One that was left open may appear to be closed,
    /// because the end of the next fence or comment closes it.
    fn hidden_lines(&self) -> Vec<UnreadLine<'a>> {
        let page = &self.checklist.page;
        let text = self.checklist.document.text();
        let mut found = Vec::new();
        for (index, &body) in page.fenced.iter().enumerate() {
            let start = range_in(text, body).start;
            let opening = text[lines::start(text, start)..start].trim();
            let is_example = opening.ends_with("markdown") || opening.ends_with("md");
            let is_last = index + 1 == page.fenced.len();
            let is_open = page.has_open_fence && (is_last || !is_example);
            // One box is an example of the notation. Several, in a file with no other task, are the list.
            let is_whole_list = self.checklist.tasks.is_empty() && body.lines().filter_map(Checkbox::on).count() > 1;
            if is_open || is_whole_list || (!is_example && contains_opening_fence(opening, body)) {
                found.extend(self.hidden_by(opening, body));
            }
        }
        for &comment in &page.comments {
            let (inside, after) = comment.split_once("-->").unwrap_or((comment, ""));
            let opening = inside.split(['\r', '\n']).next().unwrap_or(inside).trim_end();
            let body = &inside[opening.len()..];
            if inside.len() == comment.len() || body.lines().any(|line| line.trim_start().starts_with("<!--")) {
                found.extend(self.hidden_by(opening, body));
            }
            // Markdown takes the rest of the comment's last line for HTML, and shows no box there.
            found.extend(self.hidden_by(opening, after));
        }
        found
    }

    /// The boxes in `body` that would be tasks if the fence or comment at `opening` did not hide them.
    fn hidden_by(&self, opening: &'a str, body: &'a str) -> Vec<UnreadLine<'a>> {
        let mut found = Vec::new();
        for checkbox in lines::within(body, 0..body.len()).filter_map(|line| Checkbox::on(line.text)) {
            let id = self.valid_id(checkbox.text).filter(|id| !self.is_known(id));
            if id.is_some() || !self.checklist.is_numbered {
                found.push(self.unread(Cause::Hidden, opening, id));
            }
        }
        found
    }

    /// The items and numbered lines of a list that has no box at all. A single one is more likely a note.
    fn items_without_boxes(&self) -> Vec<UnreadLine<'a>> {
        let mut found = Vec::new();
        for line in &self.checklist.page.lines {
            let text = heading(line).map_or(*line, |(_, title)| title);
            let is_item = list_item(line).is_some() || LooseId::starting(text).is_some_and(|id| id.has_title());
            if is_item && indent_of(line) < 2 && struck_text(line).is_none() {
                found.extend(self.malformed(line.trim_start(), None));
            }
        }
        if found.len() > 1 { found } else { Vec::new() }
    }

    fn unread(&self, cause: Cause, at: &'a str, id: Option<&'a str>) -> UnreadLine<'a> {
        UnreadLine { cause, at, id, damaged_box: None, is_doubtful: false, tasks_above: self.tasks_above }
    }

    fn malformed(&self, at: &'a str, id: Option<&'a str>) -> Option<UnreadLine<'a>> {
        Some(self.unread(Cause::Malformed, at, id))
    }

    fn next_task(&self) -> Option<&'s TaskLine<'a>> {
        self.checklist.tasks.get(self.tasks_above)
    }

    /// Whether a line with this indentation is in the same Markdown list as a task, and is not one of its details.
    fn is_level_with_task(&self, indent: usize) -> bool {
        let next = self.next_task().filter(|task| task.block == self.block);
        match self.task_indent {
            Some(above) => indent <= above,
            None => next.is_some_and(|task| task.checkbox.indent == indent),
        }
    }

    fn valid_id(&self, text: &'a str) -> Option<&'a str> {
        (self.checklist.split_id)(text.trim_start_matches(is_decoration)).map(|(id, _)| id)
    }

    /// The id that a text starts with, if no task or group has it.
    fn new_id(&self, text: &'a str) -> Option<LooseId<'a>> {
        LooseId::starting(text).filter(|id| !self.is_known(id.word))
    }

    /// As [`Scanner::new_id`], if the id can only be a task's.
    fn new_task_id(&self, text: &'a str) -> Option<&'a str> {
        self.new_id(text).filter(|id| id.is_task_id).map(|id| id.word)
    }

    /// A range such as `T007-T009` is known if its first id is.
    fn is_known(&self, id: &str) -> bool {
        let first = match prefixed_id::split_range(id) {
            Some(([first, _], "")) => first,
            _ => id,
        };
        self.known_ids.get_or_init(|| self.all_ids()).contains((self.id_key)(first))
    }

    /// The ids of the tasks, of their groups, and of the headings that group tasks, as `Task 2: Views` does.
    fn all_ids(&self) -> HashSet<&'a str> {
        let mut written = self.checklist.struck.clone();
        let mut start = 0;
        for task in &self.checklist.tasks {
            written.extend(task.number);
            let title = self.checklist.page.lines[start..task.line].iter().rev().find_map(|line| heading(line));
            if let Some(id) = title.and_then(|(_, title)| LooseId::starting(title))
                && id.is_task_id
                && !self.checklist.is_numbered
            {
                written.push(id.word);
            }
            start = task.line;
        }
        let mut known = HashSet::new();
        for id in written {
            let ends = prefixed_id::split_range(id).into_iter().flat_map(|(ends, _)| ends);
            known.extend(ends.chain([id]).chain(dotted_id::groups_of(id)).map(self.id_key));
        }
        known
    }
}

/// The open and done boxes anywhere in a line, other than in code, in comments, and in words such as `rows[x]`.
fn boxes_in(line: &str) -> Vec<&str> {
    let mut boxes = Vec::new();
    for (start, _) in line.match_indices('[') {
        if let Some(brackets @ ("[ ]" | "[x]" | "[X]")) = line.get(start..start + 3)
            && !line[..start].ends_with(char::is_alphanumeric)
            && !line[start + 3..].starts_with('(')
        {
            boxes.push(brackets);
        }
    }
    if !boxes.is_empty() {
        let visible = without_code_and_comments(line);
        boxes.retain(|brackets| visible.as_bytes()[range_in(line, brackets).start] == b'[');
    }
    boxes
}

/// What a list item has in the place of a box: anything in brackets, such as `[WIP]`, or a symbol, such as `☐`.
fn stand_in_for_box(line: &str) -> Option<&str> {
    let content = line.trim_ascii_start();
    let item = list_item(line).or_else(|| content.strip_prefix('-')).unwrap_or(content);
    let first = item.chars().next()?;
    if !first.is_ascii() && !first.is_whitespace() && is_decoration(first) {
        return Some(&item[..first.len_utf8()]);
    }
    let closing = match first {
        '[' => ']',
        '【' => '】',
        '［' => '］',
        '(' if item.starts_with("( )") || item.starts_with("(x)") => ')',
        _ => return None,
    };
    let (written, rest) = item.split_at(item.find(closing)? + closing.len_utf8());
    // `[Guide](guide.md)` is a link, `[]Task` is code, and `[P]` is the tag for parallel work.
    let is_other_syntax = rest.starts_with(['(', '[']) || rest.is_empty() || matches!(written, "[]" | "[P]");
    if is_other_syntax || item.len() == content.len() { None } else { Some(written) }
}

/// Whether a block of code has a line such as "```sh", with the same marks as the line that opens the block.
fn contains_opening_fence(opening: &str, body: &str) -> bool {
    let marks = opening.trim_start_matches(|c| c != '`' && c != '~');
    let marks = &marks[..marks.len() - marks.trim_start_matches(['`', '~']).len()];
    let mut after_marks = body.lines().filter_map(|line| line.trim_start().strip_prefix(marks));
    after_marks.any(|rest| rest.starts_with(char::is_alphabetic))
}
