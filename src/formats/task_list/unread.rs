//! `unread-task`: finds the lines that a person would take for tasks, but that are not counted as tasks.

use std::cell::OnceCell;
use std::collections::HashSet;

use super::list::FILE_NAME;
use super::{dotted_id, prefixed_id};
use crate::finding::{Applicability, Edit, Fix};
use crate::formats::File;
use crate::model::graph::resolve::IdKey;
use crate::model::{Finding, Rule};
use crate::syntax::checklist::{Checkbox, Checklist, Damage, DamagedBox, Marker, TaskLine};
use crate::syntax::checklist::{indent_of, is_decoration, struck_text};
use crate::syntax::page::{after_bullet, heading, range_in};
use crate::text::words::{self, after, clipped, quoted, split_digits};
use crate::text::{lines, paths};

/// Words that people write in a box in place of a mark. Other words in brackets are tags, such as `[API]`.
const STATUS_WORDS: [&str; 12] = [
    "blocked",
    "complete",
    "completed",
    "deferred",
    "doing",
    "done",
    "in progress",
    "pending",
    "skip",
    "skipped",
    "todo",
    "wip",
];
/// A file with one of these words in its name or title is meant to list tasks, even if its items have no numbers.
const LIST_WORDS: [&str; 4] = ["task", "todo", "plan", "checklist"];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Cause {
    Damaged(Damage),
    UnknownMark,
    UnknownId,
    NoBox,
    Heading,
    /// The box is in a quote or a table, or has a second bullet.
    NotAListItem,
    OpenFence,
    OpenComment,
    ListWithoutBoxes,
}

pub struct UnreadLine<'a> {
    cause: Cause,
    /// The part of the line that a finding points at.
    at: &'a str,
    pub id: Option<&'a str>,
    pub damaged_box: Option<DamagedBox<'a>>,
    /// How many counted tasks are above it.
    tasks_above: usize,
}

/// The lines of a list that look like tasks and are not counted.
pub fn find<'a>(file: &File, checklist: &Checklist<'a>, id_key: IdKey) -> Vec<UnreadLine<'a>> {
    let is_named_tasks = paths::name(file.path()) == FILE_NAME;
    let mut scanner = Scanner {
        checklist,
        id_key,
        is_named_tasks,
        known_ids: OnceCell::new(),
        has_only_closing_boxes: OnceCell::new(),
        tasks_above: 0,
    };
    let mut found = scanner.visible_lines();
    found.extend(scanner.hidden_lines());
    if found.is_empty() && checklist.tasks.is_empty() {
        found = scanner.items_without_boxes(paths::name(file.path()));
    }
    found
}

/// One finding for each run of lines that have the same cause.
pub fn findings(checklist: &Checklist, unread: &[UnreadLine]) -> Vec<Finding> {
    let is_same_run = |a: &UnreadLine, b: &UnreadLine| (a.cause, a.tasks_above) == (b.cause, b.tasks_above);
    unread.chunk_by(is_same_run).map(|run| finding(checklist, run)).collect()
}

fn finding(checklist: &Checklist, run: &[UnreadLine]) -> Finding {
    let first = &run[0];
    let (reason, help) = match first.cause {
        Cause::Damaged(Damage::NoBullet) => ("its box has no bullet", "start the line with `- `"),
        Cause::Damaged(Damage::Spacing) => ("the spaces in or around its box are wrong", "write `- [ ] ` or `- [x] `"),
        Cause::Damaged(Damage::Escapes) => ("its box is escaped", "remove the backslashes"),
        Cause::UnknownMark => {
            ("its box has an unknown mark", "write `[ ]` for open, `[-]` for running or `[x]` for done")
        }
        Cause::UnknownId if checklist.tasks.iter().any(|task| task.id.starts_with('T')) => {
            ("its id is not understood", "put an id such as `T014` or `T014a` straight after the box, then a space")
        }
        Cause::UnknownId => {
            ("its id is not understood", "put an id such as `3.` or `3.1` straight after the box, then a space")
        }
        Cause::NoBox | Cause::ListWithoutBoxes => ("it has no checkbox", "start each task with `- [ ] `"),
        Cause::Heading => ("it is a heading without a checkbox", "start each task with `- [ ] `"),
        Cause::NotAListItem => ("its box does not start a list item", "start each task with `- [ ] `"),
        Cause::OpenFence => ("this code fence is not closed", "close the fence where the code ends"),
        Cause::OpenComment => ("this comment is not closed", "end the comment with `-->`"),
    };
    let is_hidden = matches!(first.cause, Cause::OpenFence | Cause::OpenComment);
    let name = match first.id {
        Some(id) => format!("task {}", clipped(id)),
        None if is_hidden => "a task".into(),
        None => "this task".into(),
    };
    let mut message = format!("{name} is not counted, because {reason}");
    if run.len() > 1 {
        message += &format!("; the same goes for {} below it", words::plural(run.len() - 1, "more task"));
    }
    let repairs = run.iter().filter_map(|line| line.damaged_box.as_ref());
    let edit: Edit = repairs.map(|damaged| Edit::repair_box(checklist.document, damaged)).collect();
    let fix = first.damaged_box.is_some().then_some(Fix { applicability: Applicability::Safe, edit });
    let finding = Finding::new(Rule::UnreadTask, checklist.document.place_of(first.at), message).help(help).fix(fix);
    match first.id {
        Some(id) => finding.subject(id),
        None => finding,
    }
}

/// The reason for which a command cannot use the task that `reference` names.
pub fn refusal(reference: &str) -> String {
    format!("{} is in the list, but is not written as a task; `agentera check` shows why", quoted(reference))
}

/// Something at the start of a text that is probably meant as an id, whether or not it is a valid one.
struct LooseId<'a> {
    word: &'a str,
    /// Whether it is like `T014` or `Task 3`. A plain number may be about anything.
    says_task: bool,
    rest: &'a str,
}

impl<'a> LooseId<'a> {
    /// Markup, emoji and tags such as `[P]` may come before it.
    fn starting(text: &'a str) -> Option<LooseId<'a>> {
        let skip_markup = |text: &'a str| text.trim_start_matches(|c| is_decoration(c) || matches!(c, '`' | '_'));
        let mut text = skip_markup(text);
        while let Some((tag, rest)) = text.strip_prefix('[').and_then(|inside| inside.split_once(']')) {
            if prefixed_id::split_single(tag).is_some() && !rest.starts_with('(') {
                return Some(LooseId { word: tag, says_task: true, rest });
            }
            text = skip_markup(rest);
        }
        let after_word = ["task ", "任务", "タスク"].iter().find_map(|word| after(word, text)).map(str::trim_start);
        let text = after_word.unwrap_or(text);
        let number = ["TASK-", "T-", "T"].iter().find_map(|prefix| after(prefix, text));
        if !number.unwrap_or(text).starts_with(|c: char| c.is_ascii_digit()) {
            return None;
        }
        let length = text.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || b".-_".contains(byte)).count();
        let word = text[..length].trim_end_matches(['.', '-', '_']);
        Some(LooseId { word, says_task: after_word.is_some() || number.is_some(), rest: &text[word.len()..] })
    }

    fn is_prefixed(&self) -> bool {
        self.word.starts_with(['T', 't'])
    }

    /// Whether a sentence about the task follows, as in `T005 and T006 can run together`, and not a task's title.
    fn is_mention(&self) -> bool {
        let rest = self.rest.trim_start_matches(|c| is_decoration(c) && c != '→' || matches!(c, '`' | ':' | '.'));
        !rest
            .starts_with(|c: char| (c.is_alphabetic() && !c.is_lowercase()) || matches!(c, '[' | '|' | '-' | '—' | ')'))
    }
}

struct Scanner<'s, 'a> {
    checklist: &'s Checklist<'a>,
    id_key: IdKey,
    is_named_tasks: bool,
    /// Most lists have no suspicious line, so this is built on first use.
    known_ids: OnceCell<HashSet<&'a str>>,
    has_only_closing_boxes: OnceCell<bool>,
    /// How many counted tasks are above the line that is being scanned.
    tasks_above: usize,
}

impl<'a> Scanner<'_, 'a> {
    fn unread(&self, cause: Cause, at: &'a str, id: Option<&'a str>) -> UnreadLine<'a> {
        UnreadLine { cause, at, id, damaged_box: None, tasks_above: self.tasks_above }
    }

    fn previous_task(&self) -> Option<&TaskLine<'a>> {
        self.checklist.tasks.get(self.tasks_above.checked_sub(1)?)
    }

    fn next_task(&self) -> Option<&TaskLine<'a>> {
        self.checklist.tasks.get(self.tasks_above)
    }

    fn valid_id(&self, text: &'a str) -> Option<&'a str> {
        (self.checklist.split_id)(text.trim_start_matches(is_decoration)).map(|(id, _)| id)
    }

    /// The id that a text starts with, if no task or group has it and the list could have such an id.
    fn new_id(&self, text: &'a str) -> Option<LooseId<'a>> {
        let id = LooseId::starting(text)?;
        let has_other_ids = |task: &TaskLine| task.id.starts_with('T') != id.is_prefixed();
        if self.checklist.is_numbered && self.checklist.tasks.first().is_some_and(has_other_ids) && !id.says_task {
            return None;
        }
        let known = self.known_ids.get_or_init(|| self.all_ids());
        let is_known = |id: &str| known.contains((self.id_key)(id));
        let is_in_range =
            || prefixed_id::split_range(id.word).is_some_and(|([first, _], rest)| rest.is_empty() && is_known(first));
        (!is_known(id.word) && !is_in_range()).then_some(id)
    }

    fn all_ids(&self) -> HashSet<&'a str> {
        let written = self.checklist.tasks.iter().filter_map(|task| task.number);
        let mut known = HashSet::new();
        for id in written.chain(self.checklist.struck.iter().copied()) {
            let ends = prefixed_id::split_range(id).into_iter().flat_map(|(ends, _)| ends);
            known.extend(ends.chain([id]).chain(dotted_id::groups_of(id)).map(self.id_key));
        }
        known
    }

    fn visible_lines(&mut self) -> Vec<UnreadLine<'a>> {
        let mut found: Vec<UnreadLine> = Vec::new();
        // The indentation of the last task, counted or not, while the Markdown list that it is in goes on.
        let mut task_indent = None;
        for (index, &line) in self.checklist.page.lines.iter().enumerate() {
            if let Some(task) = self.next_task().filter(|task| task.line == index) {
                task_indent = (task.checkbox.marker != Marker::Heading).then_some(task.checkbox.indent);
                self.tasks_above += 1;
            } else if let Some(unread) = self.scan(index, task_indent) {
                task_indent = Some(indent_of(line));
                found.push(unread);
            } else if indent_of(line) == 0 && after_bullet(line).is_none() {
                task_indent = None;
            }
        }
        found
    }

    fn scan(&self, index: usize, task_indent: Option<usize>) -> Option<UnreadLine<'a>> {
        let line = self.checklist.page.lines[index];
        if struck_text(line).is_some() {
            return None;
        }
        // This runs on every line that is no task, and most of those have no bracket.
        if !line.contains('[') {
            return self.without_box(index, task_indent);
        }
        if let Some(checkbox) = Checkbox::on(line) {
            return self.uncounted_box(checkbox, task_indent);
        }
        if let Some(damaged) = DamagedBox::on(line) {
            return self.damaged_box(damaged, index);
        }
        self.word_in_box(line).or_else(|| self.misplaced_box(line)).or_else(|| self.without_box(index, task_indent))
    }

    fn without_box(&self, index: usize, task_indent: Option<usize>) -> Option<UnreadLine<'a>> {
        match heading(self.checklist.page.lines[index]) {
            Some((level, title)) => self.task_heading(index, level, title),
            None => self.id_without_box(index, task_indent),
        }
    }

    fn uncounted_box(&self, checkbox: Checkbox<'a>, task_indent: Option<usize>) -> Option<UnreadLine<'a>> {
        if !self.checklist.is_numbered {
            // `- [1] A source` and `- [a] A choice` are no tasks.
            let is_label = checkbox.sign().starts_with(|c: char| c.is_ascii_alphanumeric() && !"oOvV".contains(c));
            return (!is_label).then(|| self.unread(Cause::UnknownMark, checkbox.brackets, None));
        }
        let id = self.new_id(checkbox.text).or_else(|| self.new_id(checkbox.label).filter(|id| id.says_task))?;
        let is_task = id.says_task || self.continues_numbering(&id, checkbox.indent, task_indent);
        is_task.then(|| self.unread(Cause::UnknownId, id.word, Some(id.word)))
    }

    /// Whether a plain number follows on from the task above it. That tells `3) Send mail` from `3 retries at most`.
    fn continues_numbering(&self, id: &LooseId, indent: usize, task_indent: Option<usize>) -> bool {
        let top_level = |id: &str| split_digits(id).0.parse::<u64>().ok();
        let previous = self.previous_task().and_then(|task| top_level(task.number?)).unwrap_or(0);
        let has_parts = !split_digits(id.word).1.is_empty();
        let has_sign = has_parts || id.rest.starts_with(['.', ')', ':', '：', '、']);
        match top_level(id.word) {
            Some(number) if number == previous => has_parts,
            Some(number) if number.checked_sub(previous) == Some(1) => {
                task_indent.map_or(has_sign, |above| indent <= above)
            }
            _ => false,
        }
    }

    fn damaged_box(&self, damaged: DamagedBox<'a>, index: usize) -> Option<UnreadLine<'a>> {
        let id =
            self.valid_id(damaged.text).or_else(|| Some(self.new_id(damaged.text).filter(|id| id.says_task)?.word));
        if id.is_none() {
            // Without an id, `[x] ...` at the start of a line may be a legend or the middle of a sentence.
            let above = index.checked_sub(1).map(|above| self.checklist.page.lines[above]);
            let is_prose = damaged.damage == Damage::NoBullet
                && (damaged.text.starts_with(['=', '-', ':', '—'])
                    || above.is_some_and(|above| self.runs_on(above, index)));
            if self.checklist.is_numbered || is_prose {
                return None;
            }
        }
        Some(UnreadLine {
            damaged_box: Some(damaged),
            ..self.unread(Cause::Damaged(damaged.damage), damaged.written, id)
        })
    }

    /// Whether the line at `index` continues a sentence that starts on the line `above`.
    fn runs_on(&self, above: &str, index: usize) -> bool {
        let text = self.checklist.document.text();
        let is_adjacent =
            lines::next(text, range_in(text, above).end) == range_in(text, self.checklist.page.lines[index]).start;
        let is_item = heading(above).is_some() || Checkbox::on(above).is_some() || DamagedBox::on(above).is_some();
        is_adjacent && !is_item && !above.ends_with([':', '：', '*', '.'])
    }

    /// `- [WIP] T005 Add the mailer`.
    fn word_in_box(&self, line: &'a str) -> Option<UnreadLine<'a>> {
        let item = list_item(line)?;
        let (word, text) = item.strip_prefix('[')?.split_once(']')?;
        let text = text.strip_prefix(char::is_whitespace)?;
        let is_status = STATUS_WORDS.iter().any(|status| words::alike(word, status))
            || word.chars().all(|c| is_decoration(c) || matches!(c, 'x' | 'X' | '~' | '-' | '!' | '?'));
        let id = self.valid_id(text);
        let is_task = match id {
            Some(_) => is_status || (word != "P" && self.new_id(text).is_some()),
            None => is_status && !self.checklist.is_numbered,
        };
        is_task.then(|| self.unread(Cause::UnknownMark, &item[..word.len() + 2], id))
    }

    /// A box in a quote, in the first cell of a table, or after two bullets.
    fn misplaced_box(&self, line: &'a str) -> Option<UnreadLine<'a>> {
        let rest = line.trim_start_matches([' ', '\t', '>', '|', '-', '*', '+']);
        let checkbox = Checkbox::opening(rest).filter(|checkbox| matches!(checkbox.sign(), " " | "x" | "X"))?;
        let id = self.new_id(checkbox.text.trim_start_matches('|')).map(|id| id.word);
        let is_task = id.is_some() || (!self.checklist.is_numbered && !line.contains('|'));
        is_task.then(|| self.unread(Cause::NotAListItem, checkbox.brackets, id))
    }

    /// `- T005 Add the mailer`, or a row of a table that starts with such an id.
    fn id_without_box(&self, index: usize, task_indent: Option<usize>) -> Option<UnreadLine<'a>> {
        let (line, previous) = (self.checklist.page.lines[index], self.previous_task());
        let content = line.trim_ascii_start();
        let row = content.strip_prefix('|');
        let id = match list_item(line).and_then(LooseId::starting).filter(|id| id.says_task) {
            Some(_) => self.new_id(list_item(line)?)?,
            None => self.new_id(after_bullet(line).or(row).unwrap_or(content))?,
        };
        let indent = indent_of(line);
        let is_beside_task = task_indent == Some(indent) || (task_indent.is_none() && self.opens_list(index));
        let is_task = if row.is_some() {
            let has_box = ["[ ]", "[x]", "[X]"].iter().any(|brackets| line.contains(brackets));
            id.says_task && (has_box || self.checklist.tasks.is_empty())
        } else if id.is_prefixed() {
            let is_item = list_item(line).is_some() || content.starts_with("**") || self.checklist.tasks.is_empty();
            is_item && task_indent.is_none_or(|above| indent <= above) && !id.is_mention()
        } else {
            let has_ids = previous.or(self.next_task()).is_some_and(TaskLine::has_written_id);
            let has_dot = id.word.contains('.') || id.rest.starts_with('.');
            has_ids
                && has_dot
                && is_beside_task
                && !id.is_mention()
                && self.continues_numbering(&id, indent, task_indent)
        };
        is_task.then(|| self.unread(Cause::NoBox, id.word, Some(id.word)))
    }

    /// Whether the line comes straight after a heading, and a task with the same indentation follows in that section.
    fn opens_list(&self, index: usize) -> bool {
        let lines = &self.checklist.page.lines;
        let Some(next) = self.next_task().filter(|next| next.checkbox.indent == indent_of(lines[index])) else {
            return false;
        };
        let is_first = index == 0 || heading(lines[index - 1]).is_some();
        is_first && lines[index + 1..next.line].iter().all(|line| heading(line).is_none())
    }

    /// `### T001: Add the model`. A heading is only a title if there are tasks below it.
    fn task_heading(&self, index: usize, level: usize, title: &'a str) -> Option<UnreadLine<'a>> {
        let id = self.new_id(title).filter(|_| level > 1 && !self.has_tasks_below(index, level))?;
        let lines = &self.checklist.page.lines;
        let is_like = |task: &TaskLine| heading(lines[task.line]).is_some_and(|(own, _)| own == level);
        let is_task = id.says_task
            || self.previous_task().into_iter().chain(self.next_task()).any(is_like)
            || (self.is_named_tasks && id.rest.starts_with(['.', ' ', ':']) && self.has_no_tasks_under_numbers());
        is_task.then(|| self.unread(Cause::Heading, id.word, Some(id.word)))
    }

    fn has_tasks_below(&self, index: usize, level: usize) -> bool {
        let Some(next) = self.next_task() else { return false };
        let ends_section = |line: &&str| heading(line).is_some_and(|(other, _)| other <= level);
        !self.checklist.page.lines[index + 1..=next.line].iter().any(ends_section)
    }

    /// Whether the list has no ids, and all its boxes come after its last numbered heading, as a closing checklist does.
    fn has_no_tasks_under_numbers(&self) -> bool {
        *self.has_only_closing_boxes.get_or_init(|| {
            let Some(first) = self.checklist.tasks.first() else { return true };
            let has_number =
                |line: &&'a str| heading(line).is_some_and(|(_, title)| LooseId::starting(title).is_some());
            let lines = &self.checklist.page.lines;
            let own_heading = lines[..first.line].iter().rposition(|line| heading(line).is_some()).unwrap_or(0);
            let top_level = |line: &str| heading(line).map(|(level, _)| level);
            let last_numbered = lines.iter().rposition(has_number).filter(|&last| last < own_heading);
            self.checklist.tasks.iter().all(|task| !task.has_written_id())
                && last_numbered.is_some_and(|last| top_level(lines[own_heading]) <= top_level(lines[last]))
        })
    }

    /// The tasks inside a comment or a code fence that was left open. Such a fence may also swallow the line that
    /// opens the next block of code, and so appear to be closed.
    fn hidden_lines(&self) -> Vec<UnreadLine<'a>> {
        let (page, text) = (&self.checklist.page, self.checklist.document.text());
        let mut blocks = Vec::new();
        for (index, &body) in page.fenced.iter().enumerate() {
            let start = range_in(text, body).start;
            let opening = text[lines::start(text, start)..start].trim();
            let is_example = ["markdown", "md"].iter().any(|language| opening.ends_with(language));
            let is_last = index + 1 == page.fenced.len();
            let is_open = page.unclosed.is_some_and(|line| !line.starts_with("<!--") && (is_last || !is_example));
            if is_open || (!is_example && swallows_a_fence(opening, body)) {
                blocks.push((Cause::OpenFence, opening, body));
            }
        }
        if let Some(opening) = page.unclosed.filter(|line| line.starts_with("<!--")) {
            blocks.push((Cause::OpenComment, opening, &text[range_in(text, opening).end..]));
        }
        let mut found = Vec::new();
        for (cause, opening, body) in blocks {
            for checkbox in lines::within(body, 0..body.len()).filter_map(|line| Checkbox::on(line.text)) {
                let id = self.new_id(checkbox.text).map(|id| id.word);
                if id.is_some() || !self.checklist.is_numbered {
                    found.push(self.unread(cause, opening, id));
                }
            }
        }
        found
    }

    /// The items of a list that has no box at all.
    fn items_without_boxes(&self, file_name: &str) -> Vec<UnreadLine<'a>> {
        let lines = &self.checklist.page.lines;
        let title = lines.iter().find_map(|line| heading(line)).map_or("", |(_, title)| title);
        let names = format!("{file_name} {title}").to_lowercase();
        let is_task_list = LIST_WORDS.iter().any(|word| names.contains(word));
        let items = lines.iter().filter(|line| indent_of(line) < 2 && struck_text(line).is_none());
        let items = items.filter(|line| list_item(line).is_some() && (is_task_list || after_bullet(line).is_none()));
        let found: Vec<_> = items.map(|line| self.unread(Cause::ListWithoutBoxes, line.trim_start(), None)).collect();
        if found.len() > 1 { found } else { Vec::new() }
    }
}

/// The text after a bullet, or after a number such as `1.` or `1)`.
fn list_item(line: &str) -> Option<&str> {
    let (digits, rest) = split_digits(line.trim_ascii_start());
    let after_number =
        || rest.strip_prefix(['.', ')'])?.strip_prefix(char::is_whitespace).filter(|_| !digits.is_empty());
    after_bullet(line).or_else(after_number).map(str::trim_start)
}

/// Whether a block of code has a line such as "```sh", with the same marks as the line that opens the block.
fn swallows_a_fence(opening: &str, body: &str) -> bool {
    let marks = opening.trim_start_matches(|c| c != '`' && c != '~');
    let marks = &marks[..marks.len() - marks.trim_start_matches(['`', '~']).len()];
    let opens_block =
        |line: &str| line.trim_start().strip_prefix(marks).is_some_and(|rest| rest.starts_with(char::is_alphabetic));
    body.contains(marks) && body.lines().any(opens_block)
}
