//! What the formats that keep their tasks as Markdown checkboxes have in common.

pub mod history;
pub mod ticking;

use std::borrow::Cow;

use super::File;
use crate::model::graph::schedule::Schedule;
use crate::model::graph::steps::Turn;
use crate::model::graph::{Graph, Ids, State, Task, Terms};
use crate::model::{Finding, Rule};
use crate::syntax::checklist::{Checklist, Entry, Mark};
use crate::text::words::{self, clipped, quoted};
use crate::text::{Place, paths};

const DEPENDENCIES: &str = "depends";

/// The tasks that are work to be done, with what each waits for.
pub struct Plan<'a> {
    file: &'a File<'a>,
    pub graph: Graph<'a>,
    pub turns: Vec<Turn>,
    /// What was found wrong while the plan was put together.
    pub faults: Vec<Finding>,
    /// How many dependencies groups and ranges have stood for so far.
    implied: usize,
}

impl<'a> Plan<'a> {
    pub fn new(file: &'a File<'a>) -> Plan<'a> {
        let graph = Graph::new(Terms { noun: "task", field: DEPENDENCIES, ids: Ids::Named });
        Plan { file, graph, turns: Vec::new(), faults: Vec::new(), implied: 0 }
    }

    pub fn add(&mut self, task: Task<'a>, turn: Turn) -> usize {
        self.turns.push(turn);
        self.graph.add(task)
    }

    fn most_implied(&self) -> usize {
        self.file.schema.map_or(usize::MAX, |schema| schema.limit("implied_dependencies").value)
    }

    pub fn is_past_limit(&self) -> bool {
        self.implied > self.most_implied()
    }

    /// Counts what one written id or range stands for, and tells whether the limit allows it.
    pub fn has_room_for(&mut self, count: usize) -> bool {
        self.implied = self.implied.saturating_add(count.saturating_sub(1));
        !self.is_past_limit()
    }

    /// Notes that what these tasks wait on is in doubt.
    pub fn note_loose_ends(&mut self, tasks: &[usize]) {
        if self.has_room_for(tasks.len()) {
            tasks.iter().for_each(|&task| self.graph.note_loose_end(task));
        }
    }

    /// Reports a dependency that names no task, unless the task may be hidden in a fence that is never closed.
    pub fn note_unknown(&mut self, list: &Checklist, entry: &Entry, id: &str) {
        let message = format!("{} depends on task {}, which does not exist", name(entry), clipped(id));
        let finding = Finding::new(Rule::UnknownDependency, list.document.place_of(id), message)
            .help("give the id of a task in this list, or drop the dependency");
        let finding = finding.subject(&*entry.id).field(DEPENDENCIES).breaking_graph();
        self.faults.extend(list.page.unclosed.is_none().then_some(finding));
    }

    /// Reports a task that is not in the graph, and that names itself as a dependency.
    pub fn note_loop(&mut self, entry: &Entry, place: Place) {
        let finding = Finding::new(Rule::CircularDependency, place, format!("{} waits on itself", name(entry)));
        let finding = finding.help("remove this dependency").subject(&*entry.id).field(DEPENDENCIES);
        self.faults.push(finding.breaking_graph());
    }

    pub fn into_findings(mut self) -> Vec<Finding> {
        if self.is_past_limit() {
            let message = format!("the groups and ranges here stand for over {} dependencies", self.most_implied());
            let finding = Finding::new(Rule::LimitExceeded, self.file.document.start(), message);
            return vec![finding.help("split the list, or let each task name only what it needs")];
        }
        if self.graph.has_edges() {
            self.faults.extend(self.graph.cycles());
            self.faults.extend(self.graph.forward_references(&self.turns));
            self.faults.extend(self.graph.premature_starts());
        }
        self.faults
    }

    /// It is named for its folder, as the headings of these files all say much the same.
    pub fn schedule(&self) -> Option<Schedule> {
        let title = paths::name(paths::parent(self.file.path()));
        let schedule =
            Schedule::new(self.file.index, title, &self.graph).filter(|schedule| !schedule.tasks.is_empty())?;
        Some(schedule.in_steps(&self.graph, &self.turns))
    }
}

/// The task as a message calls it.
pub fn name(entry: &Entry) -> String {
    format!("task {}", clipped(&entry.id))
}

/// `title` is the entry's text less the format's notation. A `~` is read as open.
pub fn task<'a>(entry: &Entry<'a>, title: &'a str) -> Task<'a> {
    let (state, status) = match entry.checkbox.mark() {
        Mark::Done => (State::Complete, "done"),
        Mark::Running => (State::Running, "running"),
        Mark::Open | Mark::Tilde | Mark::Unknown => (State::Pending, "open"),
    };
    let title = if title.contains("**") { Cow::Owned(title.replace("**", "")) } else { title.into() };
    Task { status, ..Task::new(entry.id.clone(), title, state, entry.place) }
}

/// The step of each task, where `is_joined` tells whether two neighbours share one.
pub fn steps_in_file_order<T>(tasks: &[T], is_joined: impl Fn(&T, &T) -> bool) -> Vec<usize> {
    tasks.chunk_by(is_joined).enumerate().flat_map(|(step, tasks)| tasks.iter().map(move |_| step)).collect()
}

pub fn duplicate(first: &Entry, repeat: &Entry) -> Finding {
    let what = format!("the task id {}", quoted(&repeat.id));
    Finding::duplicate(&what, first.place, repeat.place).subject(&*repeat.id)
}

/// `tilde` is what the format means by `~`.
pub fn unknown_marks(list: &Checklist, tilde: &str) -> impl Iterator<Item = Finding> {
    list.entries.iter().filter(|entry| entry.checkbox.mark() == Mark::Unknown).map(move |entry| {
        let brackets = entry.checkbox.brackets;
        let message = format!("{} has the unknown mark {}, and is read as open", name(entry), quoted(brackets));
        let choices = ["`[ ]` for open", "`[x]` for done", "`[-]` for running", &format!("`[~]` for {tilde}")];
        Finding::new(Rule::InvalidValue, list.document.place_of(brackets), message)
            .help(format!("write {}", words::list(choices, "or")))
            .subject(&*entry.id)
            .field("status")
    })
}
