//! A Markdown task list after it has been read: its lines, its task graph and the order of its tasks.

use std::borrow::Cow;
use std::cell::LazyCell;
use std::collections::HashSet;

use super::prefixed_id;
use super::unread::{self, UnreadLine};
use crate::finding::{Finding, Rule};
use crate::formats::{File, ids};
use crate::model::graph::resolve::IdKey;
use crate::model::graph::schedule::{Schedule, Step};
use crate::model::graph::{Graph, Ids, State, Task, Terms};
use crate::model::matching::Identity;
use crate::syntax::checklist::{Checklist, Mark, TaskLine, is_decoration};
use crate::text::words::{self, clipped, quoted};
use crate::text::{Place, paths};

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
    /// For each task of the graph, the index of its line in the checklist.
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
        let (steps, findings, lines) = Default::default();
        MarkdownList { file, checklist, graph, steps, findings, lines, id_key, unread, has_numbers }
    }

    /// Adds the task of the checklist's line at `line`, and returns its index in the graph.
    pub fn add(&mut self, line: usize, task: Task<'a>, step: Step) -> usize {
        let index = self.graph.add(task);
        self.steps.push(step);
        self.lines.push(line);
        if !self.checklist.is_numbered {
            self.add_command_ids(index);
        }
        index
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

    /// The text and id by which a task is recognised in another version of the list. Its position is not used.
    pub fn identity(&self, task: usize) -> Identity<'a> {
        let name = &self.graph.task(task).name;
        // The ids in `(depends on T002)` change when the list is renumbered, so they are left out.
        let (title, dependencies) = name.split_at(dependency_label(name).unwrap_or(name.len()));
        let words = dependencies.split(' ').filter(|word| !word.contains(|c: char| c.is_ascii_digit()));
        let text = format!("{title} {}", Vec::from_iter(words).join(" "));
        let line = self.line_of(task);
        // A label such as `_Requirements: 1.2_` may also fit other work that takes the task's place.
        let details = self.checklist.details(line).iter().map(|detail| detail.trim());
        let details = details.filter(|detail| !detail.is_empty() && !detail.contains(':')).map(Into::into);
        Identity::new(&text).with_id(self.key_of(line)).with_details(details)
    }

    /// The id that is written on a line, in the form in which ids are compared.
    pub(super) fn key_of(&self, line: &TaskLine<'a>) -> Option<&'a str> {
        line.number.filter(|_| line.has_written_id()).map(self.id_key)
    }

    /// The text of each line that would be a task if its box were not damaged.
    pub(super) fn damaged_texts(&self) -> HashSet<&'a str> {
        self.unread.iter().filter_map(|line| Some(line.damaged_box?.text)).collect()
    }

    pub fn place_of(&self, part: &str) -> Place {
        self.file.document.place_of(part)
    }

    /// The plan's name comes from its path, because most of these files have the same title, such as `Tasks`.
    pub fn plan_name(&self) -> &'a str {
        let path = self.file.path();
        if paths::name(path) == FILE_NAME { paths::name(paths::parent(path)) } else { paths::stem(path) }
    }

    /// None if the list has no tasks, or a circular dependency.
    pub fn schedule(&self) -> Option<Schedule> {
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
        Some(schedule.in_steps(&self.graph, &self.steps))
    }

    /// Reports each box whose mark has no meaning. `tilde` is what the system means by `[~]`.
    pub fn unknown_marks(&self, tilde: &str) -> impl Iterator<Item = Finding> {
        self.checklist.tasks.iter().filter(|line| line.checkbox.mark() == Mark::Unknown).map(move |line| {
            let brackets = line.checkbox.brackets;
            let message = format!("{} has the unknown mark {}, and is read as open", name(line), quoted(brackets));
            let choices = ["`[ ]` for open", "`[x]` for done", "`[-]` for running", &format!("`[~]` for {tilde}")];
            Finding::new(Rule::InvalidValue, self.place_of(brackets), message)
                .help(format!("write {}", words::list(choices, "or")))
                .subject(&*line.id)
                .field("status")
        })
    }

    /// Reports a group that depends on itself. A group is not in the graph, so the graph cannot find this.
    pub fn self_dependency(&self, group: &TaskLine, place: Place) -> Finding {
        let finding = Finding::new(Rule::CircularDependency, place, format!("{} waits on itself", name(group)));
        finding.help("remove this dependency").subject(&*group.id).field(TERMS.field).breaking_graph()
    }

    /// The findings from reading the list, and those of the rules about its graph.
    pub(super) fn into_findings(self) -> Vec<Finding> {
        if self.graph.is_over_limit() {
            let limit = link_limit(self.file);
            let message = format!("the groups and ranges here expand to more than {limit} dependencies");
            let finding = Finding::new(Rule::LimitExceeded, self.file.document.start(), message);
            return vec![finding.help("split the list, or let each task name only what it needs")];
        }
        let mut findings = self.findings;
        findings.extend(unread::findings(&self.checklist, &self.unread));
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

/// The offset of the word that introduces a task's dependencies, if the text has one.
pub(super) fn dependency_label(text: &str) -> Option<usize> {
    let lower_case = text.to_ascii_lowercase();
    ["depends", "dependencies:", "(after", "(blocked by"].iter().find_map(|label| lower_case.find(label))
}

/// How a message refers to the task on a line.
pub fn name(line: &TaskLine) -> String {
    format!("task {}", clipped(&line.id))
}

/// Whether the first id comes back under another heading or at another indent. The numbers then only count the steps
/// within each part of the list.
pub fn restarts_numbers<'a>(lines: impl IntoIterator<Item = &'a TaskLine<'a>>) -> bool {
    let position = |line: &TaskLine| (line.section, line.checkbox.indent);
    let mut lines = lines.into_iter().filter(|line| line.has_written_id());
    let Some(first) = lines.next() else { return false };
    lines.any(|other| other.id == first.id && position(other) != position(first))
}

/// Reports each line whose id an earlier line has. If `is_local` is true for the index of a line, its number only
/// counts steps, and it is compared only with its siblings in the same Markdown list.
pub fn duplicates(checklist: &Checklist, id_key: IdKey, is_local: impl Fn(usize) -> bool) -> Vec<Finding> {
    let parents = LazyCell::new(|| checklist.parents());
    let by_id = checklist.tasks.iter().enumerate().map(|(index, line)| {
        let siblings = is_local(index).then(|| (line.block, parents[index], line.checkbox.indent));
        ((id_key(&line.id), siblings), line)
    });
    let finding = |(first, repeat): (&TaskLine, &TaskLine)| {
        let what = format!("the task id {}", quoted(&repeat.id));
        Finding::duplicate(&what, first.place, repeat.place).subject(&*repeat.id)
    };
    ids::repeats(by_id).map(finding).collect()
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
    let title = if title.contains("**") { Cow::Owned(title.replace("**", "")) } else { title.into() };
    Task { status, ..Task::new(line.id.clone(), title, state, line.place) }
}
