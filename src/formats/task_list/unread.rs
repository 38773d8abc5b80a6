//! `unread-task`: finds the lines that a person would take for tasks, but that are not counted as tasks.

use std::cell::{LazyCell, OnceCell};
use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;

use super::list::FILE_NAME;
use super::task_ids::{IdShape, LooseId, dotted_id, is_one_of, prefixed_id};
use crate::finding::{Applicability, Edit, Finding, Fix, Rule};
use crate::formats::File;
use crate::model::graph::resolve::IdKey;
use crate::model::graph::{Graph, State};
use crate::syntax::checklist::{
    Checkbox, Checklist, Damage, DamagedBox, Mark, Marker, TaskLine, ends_block, indent_of, is_decoration, struck_text,
};
use crate::syntax::page::{after_bullet, heading, list_item, range_in, without_code_and_comments};
use crate::text::words::{self, clipped, quoted, split_digits};
use crate::text::{lines, paths};

/// Words that people write in a box in place of a mark. Other words in brackets are tags, such as `[API]`.
const STATUS_WORDS: &str = "blocked canceled cancelled complete completed deferred doing done failed in-progress \
                            in-review n/a not-started ok on-hold open partial pending running skip skipped started \
                            todo waiting wip &nbsp; 完成 已完成 进行中 完了";
const USUAL_BOXES: [&str; 3] = ["[ ]", "[x]", "[X]"];
/// What people write in place of a whole box.
const OTHER_BOXES: [&str; 13] =
    ["( )", "(x)", "(X)", "【 】", "【x】", "［ ］", "［x］", "☐", "☑", "☒", "⬜", "□", "<input type=\"checkbox\""];
/// These stand for a box only in a list that has boxes. Elsewhere they start a remark.
const STATUS_EMOJI: [char; 8] = ['✅', '✔', '✓', '❌', '🔄', '⏳', '🚧', '🔲'];
/// A file with one of these words in its name or title is meant to list tasks, even if its items have no numbers.
const LIST_WORDS: [&str; 4] = ["task", "todo", "plan", "checklist"];
/// A glob for lists often matches such a document too. Its numbered items are not tasks.
const DOCUMENT_WORDS: [&str; 2] = ["design", "readme"];
/// The items below a heading with one of these words are not tasks.
const PROSE_WORDS: [&str; 9] =
    ["note", "overview", "summary", "background", "reference", "question", "goal", "risk", "decision"];

/// What may stand before a box that still starts its line, apart from punctuation.
static BEFORE_BOX: LazyLock<Regex> = LazyLock::new(|| {
    let item_number = r"\(?(?:[0-9]+|[A-Za-z]|[ivx]+)[.)][ \t]";
    let label = r"(?:Step|Task) [0-9]+\**[:.]";
    let html = "<li>|<!--[^<]*-->";
    let terminal_colour = r"\x1b\[[0-9;]*m";
    Regex::new(&[item_number, label, html, terminal_colour].join("|")).expect("the pattern is valid")
});

/// Why a line is not counted.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Cause {
    Damaged(Damage),
    UnknownMark,
    UnknownId,
    NoId,
    NoBox,
    Heading,
    /// The box is in a quote, in a table, after a comment or in the middle of a line.
    NotAListItem,
    BrokenLine,
    InFence,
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
    let file_name = paths::name(file.path());
    let mut scanner = Scanner::new(checklist, id_key, file_name.eq_ignore_ascii_case(FILE_NAME));
    let mut found = scanner.visible_lines();
    found.extend(scanner.hidden_lines());
    if found.is_empty() && checklist.tasks.is_empty() {
        found = scanner.items_without_boxes(file_name);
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
    let write_box = "start each task with `- [ ] `";
    let write_id = match has_prefixed_ids(checklist) {
        true => "put an id such as `T014` or `T014a` straight after the box, then a space",
        false => "put an id such as `3.` or `3.1` straight after the box, then a space",
    };
    let (reason, help) = match first.cause {
        Cause::Damaged(Damage::NoBullet) => ("its box has no bullet", "start the line with `- `"),
        Cause::Damaged(Damage::Spacing) => ("the spaces in or around its box are wrong", "write `- [ ] ` or `- [x] `"),
        Cause::Damaged(Damage::Escapes) => ("its box is escaped", "remove the backslashes"),
        Cause::UnknownMark => {
            ("its box is not understood", "write `[ ]` for open, `[-]` for running or `[x]` for done")
        }
        Cause::UnknownId => ("its id is not understood", write_id),
        Cause::NoId => ("it has no id, while another task has one", write_id),
        Cause::NoBox | Cause::ListWithoutBoxes => ("it has no checkbox", write_box),
        Cause::Heading => ("it is a heading without a checkbox", write_box),
        Cause::NotAListItem => ("its box does not start a list item", "start each task on a new line with `- [ ] `"),
        Cause::BrokenLine => ("its line is broken in two", "put the box and the text on one line"),
        Cause::InFence => ("it is inside this code fence", "remove the fence around the tasks"),
        Cause::OpenFence => ("this code fence is not closed", "close the fence where the code ends"),
        Cause::OpenComment => ("this comment is not closed", "end the comment with `-->`"),
    };
    let is_hidden = matches!(first.cause, Cause::InFence | Cause::OpenFence | Cause::OpenComment);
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

/// Reports the open tasks that are counted, but say nothing, as those of a template that was never filled in.
pub fn without_text(checklist: &Checklist, graph: &Graph) -> Option<Finding> {
    let tasks = graph.indices().map(|task| graph.task(task));
    let mut blank = tasks.filter(|task| task.state == State::Pending && task.name.is_empty());
    let first = blank.next()?;
    let mut message = format!("task {} has no text", clipped(&first.id));
    if let others @ 1.. = blank.count() {
        message += &format!("; the same goes for {} below it", words::plural(others, "more task"));
    }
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
    /// Whether the file is a `tasks.md`, in which a numbered line is more likely to be a task.
    is_named_tasks: bool,
    /// Most lists have no suspicious line, so these two are computed on first use.
    known_ids: OnceCell<HashSet<&'a str>>,
    has_only_closing_boxes: OnceCell<bool>,

    /// How many counted tasks are above the current line.
    tasks_above: usize,
    /// The number that the heading above the current line starts with.
    section_number: Option<&'a str>,
    /// Whether that heading is like `Legend` or `Status key`.
    is_in_legend: bool,
    /// The [`TaskLine::block`] of the current line.
    block: usize,
    /// The indentation of the last task, counted or not. None once the Markdown list that it is in has ended.
    task_indent: Option<usize>,
    /// Whether the current Markdown list counts its own steps from 1, as a closing checklist may.
    has_local_numbers: bool,
}

impl<'s, 'a> Scanner<'s, 'a> {
    fn new(checklist: &'s Checklist<'a>, id_key: IdKey, is_named_tasks: bool) -> Self {
        Scanner {
            checklist,
            id_key,
            is_named_tasks,
            known_ids: OnceCell::new(),
            has_only_closing_boxes: OnceCell::new(),

            tasks_above: 0,
            section_number: None,
            is_in_legend: false,
            block: 0,
            task_indent: None,
            has_local_numbers: false,
        }
    }

    fn unread(&self, cause: Cause, at: &'a str, id: Option<&'a str>) -> UnreadLine<'a> {
        UnreadLine { cause, at, id, damaged_box: None, tasks_above: self.tasks_above }
    }

    fn previous_task(&self) -> Option<&'s TaskLine<'a>> {
        self.checklist.tasks.get(self.tasks_above.checked_sub(1)?)
    }

    fn next_task(&self) -> Option<&'s TaskLine<'a>> {
        self.checklist.tasks.get(self.tasks_above)
    }

    /// Whether a line with this indentation is in the same Markdown list as a task, and is not one of its details.
    fn is_beside_task(&self, indent: usize) -> bool {
        let is_neighbour = |task: &TaskLine| task.block == self.block && task.checkbox.indent == indent;
        self.task_indent.is_some_and(|above| indent <= above) || self.next_task().is_some_and(is_neighbour)
    }

    /// As [`Scanner::is_beside_task`], but the task must have the same indentation.
    fn is_level_with_task(&self, indent: usize) -> bool {
        self.task_indent.map_or_else(|| self.is_beside_task(indent), |above| above == indent)
    }

    fn valid_id(&self, text: &'a str) -> Option<&'a str> {
        (self.checklist.split_id)(text.trim_start_matches(is_decoration)).map(|(id, _)| id)
    }

    /// The id that a text starts with, if no task or group has it.
    fn new_id(&self, text: &'a str) -> Option<LooseId<'a>> {
        let id = LooseId::starting(text)?;
        let known = self.known_ids.get_or_init(|| self.all_ids());
        let is_known = |id: &str| known.contains((self.id_key)(id));
        let is_in_range =
            || prefixed_id::split_range(id.word).is_some_and(|([first, _], rest)| rest.is_empty() && is_known(first));
        (!is_known(id.word) && !is_in_range()).then_some(id)
    }

    /// As [`Scanner::new_id`], if the id says that it is a task's, or has the form of the list's other ids.
    fn new_task_id(&self, text: &'a str) -> Option<LooseId<'a>> {
        let takes_numbers = !self.checklist.is_numbered || !has_prefixed_ids(self.checklist);
        self.new_id(text).filter(|id| id.is_task_id() || (id.shape == IdShape::Number && takes_numbers))
    }

    /// The ids of the tasks, of their groups, and of the headings that group tasks, as `Task 2: Views` does.
    fn all_ids(&self) -> HashSet<&'a str> {
        let written = self.checklist.tasks.iter().filter_map(|task| task.number).chain(self.ids_of_titles());
        let mut known = HashSet::new();
        for id in written.chain(self.checklist.struck.iter().copied()) {
            let ends = prefixed_id::split_range(id).into_iter().flat_map(|(ends, _)| ends);
            known.extend(ends.chain([id]).chain(dotted_id::groups_of(id)).map(self.id_key));
        }
        known
    }

    /// The id in the nearest heading above each task. Where every task has an id of its own, headings do not group them.
    fn ids_of_titles(&self) -> impl Iterator<Item = &'a str> {
        let Checklist { tasks, page, is_numbered, .. } = self.checklist;
        let starts = [0].into_iter().chain(tasks.iter().map(|task| task.line));
        let lines_above = starts.zip(tasks).map(|(start, task)| &page.lines[start..task.line]);
        let titles = lines_above.filter_map(|lines| lines.iter().rev().find_map(|line| heading(line)));
        let ids = titles.filter_map(|(_, title)| LooseId::starting(title)).filter(LooseId::is_task_id);
        ids.filter(move |_| !is_numbered).map(|id| id.word)
    }

    fn visible_lines(&mut self) -> Vec<UnreadLine<'a>> {
        let mut found: Vec<UnreadLine> = Vec::new();
        for (index, &line) in self.checklist.page.lines.iter().enumerate() {
            let ends_block = ends_block(line);
            self.block += usize::from(ends_block);
            self.has_local_numbers &= !ends_block;
            if let Some(task) = self.next_task().filter(|task| task.line == index) {
                self.task_indent = (task.checkbox.marker != Marker::Heading).then_some(task.checkbox.indent);
                self.tasks_above += 1;
                self.has_local_numbers = false;
                found.extend(self.joined_task(task.text, true));
            } else if let Some(unread) = self.scan(index) {
                self.task_indent = Some(indent_of(line));
                found.push(unread);
            } else if ends_block {
                self.task_indent = None;
            } else if let Some(id) = Checkbox::on(line).and_then(|checkbox| LooseId::starting(checkbox.text)) {
                self.has_local_numbers |= id.word == "1";
            }
            if let Some((_, title)) = heading(line) {
                self.section_number = LooseId::starting(title).map(|id| id.word);
                self.is_in_legend = title.split(' ').any(|word| is_one_of("legend", word)) || title.ends_with(" key");
            }
        }
        found
    }

    /// Checks a line that is not a counted task.
    fn scan(&self, index: usize) -> Option<UnreadLine<'a>> {
        let line = self.checklist.page.lines[index];
        if !may_have_box_or_id(line) {
            return self.broken_line(index);
        }
        if struck_text(line).is_some() {
            return None;
        }
        if let Some(checkbox) = Checkbox::on(line) {
            return self.uncounted_box(checkbox).or_else(|| self.joined_task(checkbox.text, false));
        }
        if let Some(damaged) = DamagedBox::on(line) {
            return self.damaged_box(damaged, index);
        }
        if let Some(broken) = self.broken_line(index) {
            return Some(broken);
        }
        let without_box = || match heading(line) {
            Some((level, title)) => self.task_heading(index, level, title),
            None => self.id_without_box(line),
        };
        self.unknown_box(line)
            .or_else(|| self.misplaced_box(line))
            .or_else(|| self.joined_task(line, false))
            .or_else(|| self.box_at_end(line))
            .or_else(|| self.row_with_box(line))
            .or_else(without_box)
    }

    /// A valid box that has no valid id, or in a list without ids, an unknown mark.
    fn uncounted_box(&self, checkbox: Checkbox<'a>) -> Option<UnreadLine<'a>> {
        if !self.checklist.is_numbered {
            // `- [1] A source` and `- [a] A choice` are not tasks.
            let is_label = checkbox.sign().starts_with(|c: char| c.is_ascii_alphanumeric() && !"oOvV".contains(c));
            return (!is_label).then(|| self.unread(Cause::UnknownMark, checkbox.brackets, None));
        }
        let is_beside_task = self.is_beside_task(checkbox.indent);
        let Some(id) = self.new_id(checkbox.text).or_else(|| self.new_id(checkbox.label).filter(LooseId::is_task_id))
        else {
            let is_open_work = checkbox.mark() == Mark::Open
                && self.is_level_with_task(checkbox.indent)
                && self.valid_id(checkbox.text).is_none();
            return is_open_work.then(|| self.unread(Cause::NoId, checkbox.brackets, None));
        };
        let is_task = match id.shape {
            IdShape::Task => true,
            IdShape::Code => {
                (is_beside_task && !id.has_remark()) || id.has_tag() || (id.word.contains('.') && id.has_title())
            }
            IdShape::Number if self.has_local_numbers => false,
            IdShape::Number => {
                (is_beside_task && id.rest.starts_with(['.', ')']))
                    || (self.new_task_id(checkbox.text).is_some() && self.continues_numbering(&id, checkbox.indent))
            }
        };
        is_task.then(|| self.unread(Cause::UnknownId, id.word, Some(id.word)))
    }

    /// Whether a plain number follows on from the task above it. That tells `3) Send mail` from `3 retries at most`.
    fn continues_numbering(&self, id: &LooseId, indent: usize) -> bool {
        let top_level = |id: &str| split_digits(id).0.parse::<u64>().ok();
        let previous = self.previous_task().and_then(|task| top_level(task.number?)).unwrap_or(0);
        let has_parts = !split_digits(id.word).1.is_empty();
        let has_sign = has_parts || id.has_title() || id.rest.starts_with(['.', ')', ':', '：', '、']);
        match top_level(id.word) {
            Some(number) if number == previous => has_parts,
            Some(number) if number.checked_sub(previous) == Some(1) => {
                self.task_indent.map_or(has_sign, |above| indent <= above)
            }
            _ => false,
        }
    }

    fn damaged_box(&self, damaged: DamagedBox<'a>, index: usize) -> Option<UnreadLine<'a>> {
        let id =
            self.valid_id(damaged.text).or_else(|| Some(self.new_id(damaged.text).filter(LooseId::is_task_id)?.word));
        if id.is_none() {
            // If it has no id, a line that starts with `[x]` may be a legend or the middle of a sentence.
            let above = index.checked_sub(1).map(|above| self.checklist.page.lines[above]);
            let is_prose = damaged.damage == Damage::NoBullet
                && (is_legend(damaged.text)
                    || above.is_some_and(|above| self.continues_sentence(above, index, damaged.text)));
            if self.checklist.is_numbered || is_prose {
                return None;
            }
        }
        Some(UnreadLine {
            damaged_box: Some(damaged),
            ..self.unread(Cause::Damaged(damaged.damage), damaged.written, id)
        })
    }

    /// Whether the line at `index`, which has `text` after its box, continues a sentence on the line `above`.
    fn continues_sentence(&self, above: &str, index: usize, text: &str) -> bool {
        let (file, line) = (self.checklist.document.text(), self.checklist.page.lines[index]);
        let is_adjacent = lines::next(file, range_in(file, above).end) == range_in(file, line).start;
        let is_sentence = match Checkbox::on(above) {
            // A task may be wrapped. A sub-task would start with a capital letter, as its parent does.
            Some(task) => {
                let has_capital = task.text.chars().find(|c| c.is_alphabetic()).is_some_and(char::is_uppercase);
                has_capital && indent_of(line) > task.indent && text.starts_with(char::is_lowercase)
            }
            None => heading(above).is_none() && DamagedBox::on(above).is_none(),
        };
        is_adjacent && is_sentence && !above.ends_with([':', '：', '*', '.'])
    }

    /// `- [WIP] T005 Add the mailer`, `- ( ) Add the mailer`, or a box that lacks a bracket.
    fn unknown_box(&self, line: &'a str) -> Option<UnreadLine<'a>> {
        let in_item = list_item(line).or_else(|| line.trim_start().strip_prefix('-').filter(|it| it.starts_with('[')));
        let item = in_item.unwrap_or(line.trim_start());
        let after_emoji = after_bullet(line).and_then(|item| item.strip_prefix(STATUS_EMOJI));
        let (written, is_box) = match after_emoji.filter(|_| self.is_level_with_task(indent_of(line))) {
            Some(rest) => (&item[..item.len() - rest.len()], true),
            None => split_unknown_box(item, in_item.is_some())?,
        };
        let text = item[written.len()..].trim_start_matches([':', '\u{fe0f}']);
        let (id, is_new) = (self.valid_id(text), self.new_task_id(text).is_some());
        let is_task = match id {
            Some(_) => is_new || (is_box && written.starts_with('[')),
            None => is_box && !self.checklist.is_numbered && !is_legend(text) && !text.is_empty(),
        };
        (is_task && !self.is_in_legend).then(|| self.unread(Cause::UnknownMark, written, id))
    }

    /// A box in a quote or in the first cell of a table, or after something that is not a bullet, such as `a.`.
    fn misplaced_box(&self, line: &'a str) -> Option<UnreadLine<'a>> {
        let checkbox = boxes_in(line).next()?;
        let before = &line[..range_in(line, checkbox.brackets).start];
        let is_prose = |text: &str| text.contains(|c: char| c.is_alphanumeric() || "`(\"".contains(c));
        if is_prose(before) && BEFORE_BOX.split(before).any(is_prose) {
            return None;
        }
        let in_label = || self.new_id(before).filter(LooseId::is_task_id);
        let id = self.new_task_id(checkbox.text.trim_start_matches('|')).or_else(in_label).map(|id| id.word);
        let is_task = id.is_some() || (!self.checklist.is_numbered && !line.contains('|') && !before.trim().is_empty());
        is_task.then(|| self.unread(Cause::NotAListItem, checkbox.brackets, id))
    }

    /// `- Add the mailer [ ]`
    fn box_at_end(&self, line: &'a str) -> Option<UnreadLine<'a>> {
        let item = after_bullet(line)?;
        let text =
            USUAL_BOXES.iter().find_map(|brackets| item.strip_suffix(brackets)).filter(|text| text.ends_with(' '))?;
        let is_in_list = self.is_level_with_task(indent_of(line));
        let id = self.new_task_id(text).filter(|id| is_in_list || id.is_task_id()).map(|id| id.word);
        let is_task = id.is_some() || (is_in_list && !self.checklist.is_numbered);
        is_task.then(|| self.unread(Cause::NotAListItem, &item[text.len()..], id))
    }

    /// `| Add the mailer | [ ] |`, in a list whose tasks need no id. A row with several boxes compares things.
    fn row_with_box(&self, line: &'a str) -> Option<UnreadLine<'a>> {
        let row = line.trim_start().strip_prefix('|').filter(|_| !self.checklist.is_numbered && !self.is_in_legend)?;
        let cells = row.split('|').map(str::trim).filter(|cell| !cell.is_empty());
        let is_box =
            |cell: &&str| USUAL_BOXES.contains(cell) || OTHER_BOXES.contains(cell) || known_box(cell).is_some();
        let (boxes, texts): (Vec<&str>, Vec<&str>) = cells.partition(is_box);
        let (&[written], &[text, ..]) = (&boxes[..], &texts[..]) else { return None };
        let id = self.new_task_id(text).map(|id| id.word);
        // Such a row sums up tasks that are listed elsewhere, or explains the box.
        let is_summary = (LooseId::starting(text).is_some() && id.is_none())
            || words::after("phase", text.trim_start_matches('*')).is_some();
        (!is_summary && !is_one_of(STATUS_WORDS, text)).then(|| self.unread(Cause::NotAListItem, written, id))
    }

    /// A task whose box, or the start of it, is alone on the line above.
    fn broken_line(&self, index: usize) -> Option<UnreadLine<'a>> {
        let (above, line) = (self.checklist.page.lines[index.checked_sub(1)?], self.checklist.page.lines[index]);
        let is_in_box = |c: char| " []xX-~".contains(c);
        let start = after_bullet(above).filter(|item| item.starts_with('[') && item.chars().all(is_in_box))?;
        let id = self.new_task_id(line.trim_start_matches([' ', ']', 'x', 'X'])).map(|id| id.word);
        let is_text_of_box = USUAL_BOXES.contains(&start) && indent_of(line) > indent_of(above);
        let is_task = id.is_some() || (is_text_of_box && !self.checklist.is_numbered);
        (is_task && Checkbox::on(above).is_none()).then(|| self.unread(Cause::BrokenLine, start, id))
    }

    /// A second task on a line, as in `Add the model - [ ] T003 Add the view`. Formatters sometimes join lines.
    /// `is_in_task` says whether `text` follows the box of a task that is counted.
    fn joined_task(&self, text: &'a str, is_in_task: bool) -> Option<UnreadLine<'a>> {
        let has_bullet = |checkbox: &Checkbox| text[..range_in(text, checkbox.brackets).start].ends_with("- ");
        boxes_in(text).filter(has_bullet).find_map(|checkbox| {
            let id = self.valid_id(checkbox.text).filter(|_| self.new_task_id(checkbox.text).is_some());
            let has_title = checkbox.text.starts_with(char::is_uppercase);
            let is_task = id.is_some() || (is_in_task && has_title && !self.checklist.is_numbered);
            is_task.then(|| self.unread(Cause::NotAListItem, checkbox.brackets, id))
        })
    }

    /// `- T005 Add the mailer`, or a row of a table that starts with such an id.
    fn id_without_box(&self, line: &'a str) -> Option<UnreadLine<'a>> {
        let (content, indent) = (line.trim_ascii_start(), indent_of(line));
        let row = content.strip_prefix('|');
        // In `1. T005 Add`, the id comes after the number. In `5. Add`, it is the number.
        let in_item = list_item(line).filter(|item| LooseId::starting(item).is_some_and(|id| id.is_task_id()));
        let text = in_item.or(after_bullet(line)).or(row).unwrap_or(content);
        let id = self.new_task_id(text)?;
        let is_task = if row.is_some() {
            let has_box = USUAL_BOXES.iter().any(|brackets| line.contains(brackets));
            (has_box && self.valid_id(text).is_some())
                || (id.is_task_id() && (has_box || self.checklist.tasks.is_empty()))
        } else if id.is_prefixed() {
            let is_item = list_item(line).is_some()
                || id.has_tag()
                || content.starts_with(is_decoration)
                || self.checklist.tasks.is_empty();
            // `T5` alone may be the name of something else.
            let is_task_anywhere = is_item && id.has_title() && id.word.len() > 2 && self.task_indent.is_none();
            let has_text = id.has_title() || (is_item && id.text_after().starts_with(char::is_alphabetic));
            is_task_anywhere || (self.is_beside_task(indent) && has_text && !id.has_remark())
        } else {
            let has_ids = self.previous_task().or(self.next_task()).is_some_and(TaskLine::has_written_id);
            let has_dot = id.word.contains('.') || id.rest.starts_with('.');
            let is_in_list = self.is_level_with_task(indent);
            // `- 2.5 seconds at most` is not a task, unless it comes straight after task 2.4.
            let has_text = id.has_title() || (is_in_list && self.is_next_id(id.word) && !id.has_remark());
            let is_placed = is_in_list || self.is_first_of_section(&id);
            has_ids && has_dot && has_text && is_placed && self.continues_numbering(&id, indent)
        };
        is_task.then(|| self.unread(Cause::NoBox, id.word, Some(id.word)))
    }

    /// Whether the id is that of the task above, with 1 added to its last part.
    fn is_next_id(&self, id: &str) -> bool {
        fn split_last(id: &str) -> Option<(&str, u64)> {
            let (group, last) = id.rsplit_once('.').unwrap_or(("", id));
            Some((group, last.parse().ok()?))
        }
        let next = self
            .previous_task()
            .and_then(|task| split_last(&task.id))
            .map(|(group, last)| (group, last.saturating_add(1)));
        next.is_some() && next == split_last(id)
    }

    /// Whether the id is like `2.1` below the heading `2. Docs`.
    fn is_first_of_section(&self, id: &LooseId) -> bool {
        self.is_named_tasks && self.section_number.is_some_and(|section| id.word.strip_prefix(section) == Some(".1"))
    }

    /// `### T001: Add the model`. A heading that has tasks below it is their title, and not a task.
    fn task_heading(&self, index: usize, level: usize, title: &'a str) -> Option<UnreadLine<'a>> {
        let id = self.new_task_id(title).filter(|_| level > 1 && !self.has_tasks_below(index, level))?;
        // `Task 2 notes` is about a task.
        let has_lowercase_word = id.rest.strip_prefix(' ').is_some_and(|rest| rest.starts_with(char::is_lowercase));
        if id.has_remark() || (has_lowercase_word && !id.is_prefixed()) {
            return None;
        }
        let lines = &self.checklist.page.lines;
        let is_same_level = |task: &TaskLine| heading(lines[task.line]).is_some_and(|(own, _)| own == level);
        let is_task = id.is_task_id()
            || self.previous_task().into_iter().chain(self.next_task()).any(is_same_level)
            || (self.is_named_tasks && id.rest.starts_with(['.', ' ', ':']) && self.has_only_closing_boxes());
        is_task.then(|| self.unread(Cause::Heading, id.word, Some(id.word)))
    }

    fn has_tasks_below(&self, index: usize, level: usize) -> bool {
        let Some(next) = self.next_task() else { return false };
        let ends_section = |line: &&str| heading(line).is_some_and(|(other, _)| other <= level);
        !self.checklist.page.lines[index + 1..=next.line].iter().any(ends_section)
    }

    /// Whether the list has no ids, and all its boxes come after its last numbered heading, as a closing checklist does.
    fn has_only_closing_boxes(&self) -> bool {
        *self.has_only_closing_boxes.get_or_init(|| {
            let Some(first) = self.checklist.tasks.first() else { return true };
            let has_number = |line: &&'a str| {
                heading(line)
                    .is_some_and(|(_, title)| LooseId::starting(title).is_some_and(|id| id.shape != IdShape::Code))
            };
            let lines = &self.checklist.page.lines;
            let own_heading = lines[..first.line].iter().rposition(|line| heading(line).is_some()).unwrap_or(0);
            let level_of = |line: &str| heading(line).map(|(level, _)| level);
            let last_numbered = lines.iter().rposition(has_number).filter(|&last| last < own_heading);
            self.checklist.tasks.iter().all(|task| !task.has_written_id())
                && last_numbered.is_some_and(|last| level_of(lines[own_heading]) <= level_of(lines[last]))
        })
    }

    /// The tasks that a code fence or a comment hides by mistake. One that was left open may appear to be closed,
    /// because the end of the next fence or comment closes it.
    fn hidden_lines(&self) -> Vec<UnreadLine<'a>> {
        let (page, text) = (&self.checklist.page, self.checklist.document.text());
        let mut blocks = Vec::new();
        for (index, &body) in page.fenced.iter().enumerate() {
            let start = range_in(text, body).start;
            let opening = text[lines::start(text, start)..start].trim();
            let is_example = ["markdown", "md"].iter().any(|language| opening.ends_with(language));
            let is_last = index + 1 == page.fenced.len();
            let is_open = page.has_open_fence && (is_last || !is_example);
            if is_open || (!is_example && contains_opening_fence(opening, body)) {
                blocks.push((Cause::OpenFence, opening, body));
            } else if self.checklist.tasks.is_empty() && body.lines().filter_map(Checkbox::on).nth(1).is_some() {
                // One box is an example of the notation. Several, in a file with no other task, are the list.
                blocks.push((Cause::InFence, opening, body));
            }
        }
        for &comment in &page.comments {
            let (inside, after) = comment.split_once("-->").unwrap_or((comment, ""));
            let opening = inside.split(['\r', '\n']).next().unwrap_or(inside).trim_end();
            let body = &inside[opening.len()..];
            if inside.len() == comment.len() || body.lines().any(|line| line.trim_start().starts_with("<!--")) {
                blocks.push((Cause::OpenComment, opening, body));
            }
            // Markdown takes the rest of the comment's last line for HTML, and shows no box there.
            blocks.extend(Checkbox::on(after).map(|checkbox| (Cause::NotAListItem, checkbox.brackets, after)));
        }
        let mut found = Vec::new();
        for (cause, at, body) in blocks {
            for checkbox in lines::within(body, 0..body.len()).filter_map(|line| Checkbox::on(line.text)) {
                let id = self.new_task_id(checkbox.text).map(|id| id.word);
                if id.is_some() || !self.checklist.is_numbered {
                    found.push(self.unread(cause, at, id));
                }
            }
        }
        found
    }

    /// The items, table rows and numbered paragraphs of a list that has no box at all.
    fn items_without_boxes(&self, file_name: &str) -> Vec<UnreadLine<'a>> {
        let lines = &self.checklist.page.lines;
        let title = lines.iter().find_map(|line| heading(line)).map_or("", |(_, title)| title);
        let names = format!("{file_name} {title}").to_lowercase();
        let is_task_list = LIST_WORDS.iter().any(|word| names.contains(word));
        if !is_task_list && DOCUMENT_WORDS.iter().any(|word| names.contains(word)) {
            return Vec::new();
        }
        let (mut found, mut is_prose) = (Vec::new(), false);
        for line in lines.iter().filter(|line| indent_of(line) < 2 && struck_text(line).is_none()) {
            if let Some((level, title)) = heading(line) {
                is_prose = level > 1 && PROSE_WORDS.iter().any(|word| title.to_lowercase().contains(word));
            }
            // A row of a table, or a paragraph such as `**1. Add the model**`.
            let has_number = line.strip_prefix('|').or(line.strip_prefix("**")).and_then(LooseId::starting).is_some();
            let is_item = match list_item(line) {
                Some(_) => is_task_list || after_bullet(line).is_none(),
                None => is_task_list && (has_number || (line.starts_with('|') && line.contains("[ ]"))),
            };
            if is_item && !is_prose {
                found.push(self.unread(Cause::ListWithoutBoxes, line.trim_start(), None));
            }
        }
        if found.len() > 1 { found } else { Vec::new() }
    }
}

/// The box that a text starts with, if it is open or done.
fn known_box(text: &str) -> Option<Checkbox<'_>> {
    Checkbox::opening(text).filter(|checkbox| USUAL_BOXES.contains(&checkbox.brackets))
}

/// The open and done boxes anywhere in a line, other than in code and comments.
fn boxes_in(line: &str) -> impl Iterator<Item = Checkbox<'_>> {
    let visible = LazyCell::new(|| without_code_and_comments(line));
    memchr::memchr_iter(b'[', line.as_bytes())
        .filter_map(move |at| known_box(&line[at..]).filter(|_| visible.as_bytes()[at] == b'['))
}

/// What stands in the place of a box at the start of an item, and whether it can only be meant as a box.
fn split_unknown_box(item: &str, has_bullet: bool) -> Option<(&str, bool)> {
    if let Some(other) =
        OTHER_BOXES.iter().find(|other| item.starts_with(**other) && (has_bullet || !other.starts_with('(')))
    {
        let end = if other.starts_with('<') { item.find('>')? + 1 } else { other.len() };
        return Some((&item[..end], true));
    }
    let inside = item.strip_prefix('[').filter(|_| has_bullet)?;
    let Some((word, rest)) = inside.split_once(']') else { return Some((item.split(' ').next()?, false)) };
    let is_mark = word.chars().all(|c| is_decoration(c) || "xX~-!?".contains(c));
    // A mark needs no space after it, as in `[?]Ask`. `[]Task` is code.
    let is_followed_by_text = rest.trim_start_matches(':').starts_with(char::is_whitespace)
        || (is_mark && !word.is_empty() && rest.starts_with(char::is_alphanumeric));
    (is_followed_by_text && word != "P").then(|| (&item[..word.len() + 2], is_mark || is_one_of(STATUS_WORDS, word)))
}

/// A quick test that rules out most lines of prose. Every box has a bracket or a symbol, and every id has a digit.
fn may_have_box_or_id(line: &str) -> bool {
    let is_sign =
        |byte: u8| byte.is_ascii_digit() | matches!(byte, b'[' | b']' | b'(' | b'<' | b'~') | !byte.is_ascii();
    line.bytes().fold(false, |found, byte| found | is_sign(byte))
}

/// Whether the text after a box explains the box, as in `[x] = done`.
fn is_legend(text: &str) -> bool {
    let text = text.trim_start();
    text.starts_with(['=', '-', ':', '–', '—', '→']) || text.starts_with("means ")
}

/// Whether a block of code has a line such as "```sh", with the same marks as the line that opens the block.
fn contains_opening_fence(opening: &str, body: &str) -> bool {
    let marks = opening.trim_start_matches(|c| c != '`' && c != '~');
    let marks = &marks[..marks.len() - marks.trim_start_matches(['`', '~']).len()];
    let opens_block =
        |line: &str| line.trim_start().strip_prefix(marks).is_some_and(|rest| rest.starts_with(char::is_alphabetic));
    body.contains(marks) && body.lines().any(opens_block)
}
