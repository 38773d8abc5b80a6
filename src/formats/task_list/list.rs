//! A Markdown task list after it has been read: its lines, its task graph and the order of its tasks.

use std::borrow::Cow;
use std::cell::LazyCell;
use std::collections::HashMap;

use super::unread::{self, UnreadLine};
use super::{dotted_id, prefixed_id};
use crate::finding::{Finding, Rule};
use crate::formats::{File, ids, name_of_plan};
use crate::model::graph::resolve::IdKey;
use crate::model::graph::schedule::{Schedule, Step};
use crate::model::graph::{Graph, Ids, State, Task, Terms};
use crate::model::index::Reference;
use crate::syntax::checklist::{Checklist, Mark, TaskLine, is_decoration};
use crate::syntax::page::range_in;
use crate::text::words::{self, clipped, quoted};
use crate::text::{Place, Span};

/// The name that Kiro, Spec Kit and OpenSpec all give their lists.
pub const FILE_NAME: &str = "tasks.md";
const TERMS: Terms = Terms { noun: "task", field: "depends", ids: Ids::Serial };

pub struct MarkdownList<'a> {
    pub file: &'a File<'a>,
    pub checklist: Checklist<'a>,
    /// The tasks that count as work. A line that only groups other tasks is not one of them.
    pub graph: Graph<'a>,
    /// The step of each task of the graph.
    pub steps: Vec<Step>,
    /// What was found while the list was read.
    pub findings: Vec<Finding>,
    /// The references to tasks. They give each task by the position of its line in the checklist.
    pub references: Vec<Reference>,
    /// The words that hold dependencies within a task's name, such as `depends on T001, T002`.
    pub dependency_clauses: Vec<Span>,
    /// Whether the ids say which group a task is in, so that `2.1` is in group `2` however it is indented.
    pub groups_by_id: bool,
    /// For each task of the graph, its name as it stands in the file.
    pub(super) titles: Vec<&'a str>,
    /// For each task of the graph, the position of its line in the checklist.
    lines: Vec<usize>,
    pub(super) id_key: IdKey,
    pub(super) unread: Vec<UnreadLine<'a>>,
    /// Whether any task has an id or another number written on its line.
    has_numbers: bool,
}

impl<'a> MarkdownList<'a> {
    /// A list whose graph has no tasks yet.
    pub fn new(file: &'a File<'a>, checklist: Checklist<'a>, id_key: IdKey) -> MarkdownList<'a> {
        let mut graph = Graph::with_options(TERMS, id_key, link_limit(file));
        checklist.struck.iter().for_each(|&id| graph.add_dropped(id));
        let unread = unread::find(file, &checklist, id_key);
        unread.iter().filter_map(|line| line.id).for_each(|id| graph.add_unread(id));
        let has_numbers = checklist.tasks.iter().any(|line| line.number.is_some());
        MarkdownList {
            file,
            checklist,
            graph,
            steps: Vec::new(),
            findings: Vec::new(),
            references: Vec::new(),
            dependency_clauses: Vec::new(),
            groups_by_id: false,
            titles: Vec::new(),
            lines: Vec::new(),
            id_key,
            unread,
            has_numbers,
        }
    }

    /// Adds the checklist's line at `line` to the graph. `title` is its text without the system's notation.
    pub fn add(&mut self, line: usize, title: &'a str, step: Step) -> &mut Task<'a> {
        let index = self.graph.add(task(&self.checklist.tasks[line], title));
        self.steps.push(step);
        self.titles.push(title);
        self.lines.push(line);
        if !self.checklist.is_numbered {
            self.add_command_ids(index);
        }
        self.graph.task_mut(index)
    }

    /// In a command, `#3` is the third task, and `3` is the task written with that number. If the list has no numbers,
    /// `3` is the third task too.
    fn add_command_ids(&mut self, task: usize) {
        let line = self.line_of(task);
        match line.number {
            Some(_) if line.has_written_id() => self.graph.add_id(task, format!("#{}", task + 1)),
            Some(number) => self.graph.add_id(task, number),
            None if self.has_numbers => {}
            None => {
                // Kiro does not read `T003` as an id, but a command may still name the task by it.
                let prefixed = prefixed_id::split(line.text.trim_start_matches(is_decoration)).map(|(id, _)| id);
                // `3 Cache` or `T003 Cache` may be meant by `3`. Unless it is also the third task, `3` is ambiguous.
                let leading = prefixed.map_or(words::split_digits(line.text).0, prefixed_id::key);
                prefixed.into_iter().for_each(|id| self.graph.add_id(task, id));
                if !leading.is_empty() {
                    self.graph.add_id(task, leading);
                }
                self.graph.add_id(task, (task + 1).to_string());
            }
        }
    }

    /// The line of a task of the graph.
    pub fn line_of(&self, task: usize) -> &TaskLine<'a> {
        &self.checklist.tasks[self.lines[task]]
    }

    /// The position in the checklist of a task of the graph.
    pub(super) fn position_of(&self, task: usize) -> usize {
        self.lines[task]
    }

    /// For each line of the checklist, the position of its group, or else of the task that it is indented under.
    pub(super) fn parents(&self) -> Vec<Option<usize>> {
        let tasks = &self.checklist.tasks;
        if !self.groups_by_id || !self.checklist.is_numbered {
            return self.checklist.parents();
        }
        let by_id: HashMap<&str, usize> = tasks.iter().enumerate().map(|(at, task)| (task.id.as_ref(), at)).collect();
        tasks.iter().map(|task| dotted_id::groups_of(&task.id).find_map(|group| by_id.get(group).copied())).collect()
    }

    pub fn place_of(&self, part: &str) -> Place {
        self.file.document.place_of(part)
    }

    pub fn plan_name(&self) -> &'a str {
        name_of_plan(self.file.member)
    }

    /// None if the list has no tasks, or a circular dependency.
    pub fn schedule(&self) -> Option<Schedule> {
        self.schedule_waiting_for(|_| true)
    }

    /// A schedule in which only some tasks hold up those below them.
    pub(super) fn schedule_waiting_for(&self, holds_up: impl Fn(usize) -> bool) -> Option<Schedule> {
        if self.graph.indices().is_empty() {
            return None;
        }
        let mut schedule = Schedule::new(self.file.index, self.plan_name(), &self.graph)?;
        if !self.unread.is_empty() {
            let lines = if self.unread.len() == 1 {
                "1 line looks like a task but is".into()
            } else {
                format!("{} lines look like tasks but are", self.unread.len())
            };
            schedule.note = Some(format!("{lines} not counted; see `agentera check`."));
        }
        Some(schedule.in_steps(&self.graph, &self.steps, holds_up))
    }

    /// Reports each box whose mark has no meaning. `tilde` is what the system means by `[~]`, if anything.
    pub fn unknown_marks(&self, tilde: Option<&str>) -> Vec<Finding> {
        let mut findings = Vec::new();
        for line in &self.checklist.tasks {
            let mark = line.checkbox.mark();
            if mark != Mark::Unknown && (mark != Mark::Tilde || tilde.is_some()) {
                continue;
            }
            let mut choices = Vec::from(["`[ ]` for open", "`[x]` for done", "`[-]` for running"].map(String::from));
            choices.extend(tilde.map(|meaning| format!("`[~]` for {meaning}")));
            let brackets = line.checkbox.brackets;
            let message = format!("{} has the unknown mark {}, and is read as open", name(line), quoted(brackets));
            let finding = Finding::new(Rule::InvalidValue, self.place_of(brackets), message);
            findings
                .push(finding.help(format!("write {}", words::list(choices, "or"))).subject(&*line.id).field("status"));
        }
        findings
    }

    /// Reports a group that depends on itself. A group is not in the graph, so the graph cannot find this.
    pub fn self_dependency(&self, group: &TaskLine, place: Place) -> Finding {
        let finding = Finding::new(Rule::CircularDependency, place, format!("{} waits on itself", name(group)));
        finding.help("remove this dependency").subject(&*group.id).field(TERMS.field).breaking_graph()
    }

    /// The findings from reading the list, and those of the rules about its graph.
    pub(super) fn take_findings(&mut self) -> Vec<Finding> {
        if self.graph.is_over_limit() {
            let limit = link_limit(self.file);
            let message = format!("the groups and ranges here expand to more than {limit} dependencies");
            let finding = Finding::new(Rule::LimitExceeded, self.file.document.start(), message);
            return vec![finding.help("split the list, or let each task name only what it needs")];
        }
        let mut findings = std::mem::take(&mut self.findings);
        findings.extend(unread::findings(&self.checklist, &self.unread));
        findings.extend(unread::without_text(&self.checklist, &self.graph));
        if self.graph.has_edges() {
            findings.extend(self.graph.cycles());
            findings.extend(self.graph.forward_references(&self.steps));
            findings.extend(self.graph.premature_starts());
        }
        findings
    }
}

fn link_limit(file: &File) -> usize {
    file.schema.map_or(usize::MAX, |schema| schema.limit("implied_dependencies").value)
}

/// The warning for a requirement whose id an earlier one has.
pub fn defined_twice(id: &str, first: Place, repeat: Place) -> Finding {
    let requirement = format!("requirement {}", clipped(id));
    Finding::new(Rule::DuplicateId, repeat, format!("{requirement} is defined twice"))
        .related(first, "first defined here")
        .help("give one of them a number that is still free, and update the tasks that cite it")
        .subject(requirement)
        .warning()
}

/// How a message refers to the task on a line.
pub fn name(line: &TaskLine) -> String {
    format!("task {}", clipped(&line.id))
}

/// Whether the first id comes back under another heading or at another indent. The numbers then only count the steps
/// within each part of the list.
pub fn restarts_numbers<'a>(lines: impl IntoIterator<Item = &'a TaskLine<'a>>) -> bool {
    let mut lines = lines.into_iter().filter(|line| line.has_written_id());
    let Some(first) = lines.next() else { return false };
    lines.any(|other| {
        other.id == first.id && (other.section != first.section || other.checkbox.indent != first.checkbox.indent)
    })
}

/// Reports each line whose id an earlier line has. If `is_local` is true for the index of a line, its number only
/// counts steps, and it is compared only with its siblings in the same Markdown list.
pub fn duplicates(checklist: &Checklist, id_key: IdKey, is_local: impl Fn(usize) -> bool) -> Vec<Finding> {
    let parents = LazyCell::new(|| checklist.parents());
    let by_id = checklist.tasks.iter().enumerate().map(|(index, line)| {
        let siblings = if is_local(index) { Some((line.block, parents[index], line.checkbox.indent)) } else { None };
        ((id_key(&line.id), siblings), line)
    });
    let mut findings = Vec::new();
    for (first, repeat) in ids::repeats(by_id) {
        let what = format!("the task id {}", quoted(&repeat.id));
        findings.push(Finding::duplicate(&what, first.place, repeat.place).subject(&*repeat.id));
    }
    findings
}

/// The text of a line after its id, and after the stars and the colon that may follow the id.
pub fn after_id<'a>(line: &TaskLine<'a>) -> &'a str {
    line.text.trim_start_matches(['*', '\\', ':', '：']).trim_start()
}

/// The task on a line. `title` is its text without the system's notation. `[~]` and unknown marks are read as open.
pub fn task<'a>(line: &TaskLine<'a>, title: &'a str) -> Task<'a> {
    let (state, status) = match line.checkbox.mark() {
        Mark::Done => (State::Complete, "done"),
        Mark::Running => (State::Running, "running"),
        Mark::Open | Mark::Tilde | Mark::Unknown => (State::Pending, "open"),
    };
    Task { status, ..Task::new(line.id.clone(), shown_name(line, title), state, line.place) }
}

/// A name without the bold marks that start at or before its first word, as in `**1.1 Add the model**`. Any other stars
/// stay, because they may be those of `src/**/*.py`.
pub(super) fn shown_name<'a>(line: &TaskLine, title: &'a str) -> Cow<'a, str> {
    if !title.contains("**") {
        return title.into();
    }
    let is_bold = title.strip_prefix("**").is_some_and(|rest| !rest.starts_with(['/', ' ']) && rest.contains("**"));
    if is_bold {
        return title.replacen("**", "", 2).into();
    }
    let text = line.checkbox.text;
    let before_name = &text[..range_in(text, after_id(line)).start.min(text.len())];
    if before_name.matches("**").count() % 2 == 1 { title.replacen("**", "", 1).into() } else { title.into() }
}
