//! The task graph that every format shares.

pub mod resolve;
mod rules;
pub mod schedule;
pub mod steps;

use std::borrow::Cow;

use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{EdgeRef, Visitable};

use crate::text::{Place, words};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    Pending,
    Running,
    Complete,
    Blocked,
    Failed,
    Superseded,
    Skipped,
    /// The format keeps no status, or this task's cannot be read.
    Unknown,
}

impl State {
    pub fn named(status: Option<&str>) -> State {
        match status {
            Some("pending") => State::Pending,
            Some("in_progress") => State::Running,
            Some("complete" | "completed") => State::Complete,
            Some("blocked") => State::Blocked,
            Some("failed") => State::Failed,
            Some("superseded") => State::Superseded,
            Some("skipped") => State::Skipped,
            _ => State::Unknown,
        }
    }

    pub fn word(self) -> &'static str {
        match self {
            State::Pending => "pending",
            State::Running => "in progress",
            State::Complete => "complete",
            State::Blocked => "blocked",
            State::Failed => "failed",
            State::Superseded => "superseded",
            State::Skipped => "skipped",
            State::Unknown => "without status",
        }
    }

    pub fn is_finished(self) -> bool {
        matches!(self, State::Complete | State::Superseded)
    }

    /// Known to be unfinished.
    pub fn is_open(self) -> bool {
        !self.is_finished() && self != State::Unknown
    }
}

pub struct Task<'a> {
    pub id: Cow<'a, str>,
    pub name: Cow<'a, str>,
    pub state: State,
    /// The state in the format's own word.
    pub status: &'a str,
    pub place: Place,
    /// Whether a dependency from or to it could not be resolved, so that having no edge says nothing.
    pub has_loose_end: bool,
}

impl<'a> Task<'a> {
    pub fn new(id: impl Into<Cow<'a, str>>, name: impl Into<Cow<'a, str>>, state: State, place: Place) -> Self {
        Task { id: id.into(), name: name.into(), state, status: state.word(), place, has_loose_end: false }
    }
}

/// How a format speaks of its tasks.
#[derive(Clone, Copy)]
pub struct Terms {
    pub noun: &'static str,
    /// The key that holds a task's dependencies.
    pub field: &'static str,
    pub ids: Ids,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Ids {
    /// Numbers, which need the noun to make a subject.
    Numbered,
    Named,
    /// Random letters, which need the task's name to mean anything.
    Opaque,
}

/// An edge runs from a task to one that it waits on, and knows where it is written.
pub struct Graph<'a> {
    terms: Terms,
    graph: DiGraph<Task<'a>, Place>,
    directory: resolve::Directory<'a>,
}

impl<'a> Graph<'a> {
    pub fn new(terms: Terms) -> Self {
        Graph { terms, graph: DiGraph::new(), directory: Default::default() }
    }

    /// Tasks are known by the order in which they were added. One whose id is empty can be waited on by none.
    pub fn add(&mut self, mut task: Task<'a>) -> usize {
        match task.id.is_empty() {
            true => task.has_loose_end = true,
            false => self.directory.add(task.id.clone(), self.graph.node_count()),
        }
        self.graph.add_node(task).index()
    }

    /// Adds a task that waits on the one added before it.
    pub fn append(&mut self, task: Task<'a>) {
        let (place, index) = (task.place, self.add(task));
        if let Some(previous) = index.checked_sub(1) {
            self.link(index, previous, place);
        }
    }

    pub fn link(&mut self, task: usize, dependency: usize, place: Place) {
        self.graph.add_edge(NodeIndex::new(task), NodeIndex::new(dependency), place);
    }

    pub fn note_loose_end(&mut self, task: usize) {
        self.graph[NodeIndex::new(task)].has_loose_end = true;
    }

    pub fn task(&self, index: usize) -> &Task<'a> {
        &self.graph[NodeIndex::new(index)]
    }

    pub fn indices(&self) -> std::ops::Range<usize> {
        0..self.graph.node_count()
    }

    /// What a task waits on, each once and in the order of the tasks, with where that is first written.
    pub fn dependencies(&self, task: usize) -> Vec<(usize, Place)> {
        let mut edges: Vec<_> =
            self.graph.edges(NodeIndex::new(task)).map(|edge| (edge.target().index(), *edge.weight())).collect();
        edges.sort_unstable();
        edges.dedup_by_key(|(target, _)| *target);
        edges
    }

    /// Each task's wave, from 1: one more than the highest among its dependencies. None if there is a cycle.
    pub fn waves(&self) -> Option<Vec<usize>> {
        let mut waves = vec![1; self.graph.node_count()];
        for task in petgraph::algo::toposort(&self.graph, None).ok()?.into_iter().rev() {
            waves[task.index()] +=
                self.graph.neighbors(task).map(|dependency| waves[dependency.index()]).max().unwrap_or(0);
        }
        Some(waves)
    }

    /// Tells whether one task is another, or waits on it by any path. It takes a bit for each pair of tasks.
    /// None if there is a cycle.
    pub fn reach(&self) -> Option<impl Fn(usize, usize) -> bool> {
        let mut reached = vec![self.graph.visit_map(); self.graph.node_count()];
        for task in petgraph::algo::toposort(&self.graph, None).ok()?.into_iter().rev() {
            let mut all = std::mem::take(&mut reached[task.index()]);
            all.insert(task.index());
            self.graph.neighbors(task).for_each(|dependency| all.union_with(&reached[dependency.index()]));
            reached[task.index()] = all;
        }
        Some(move |task: usize, other| reached[task].contains(other))
    }

    pub fn subject(&self, task: usize) -> String {
        match self.terms.ids {
            Ids::Numbered => self.name(task),
            _ => self.task(task).id.to_string(),
        }
    }

    /// The task as a message calls it.
    pub fn name(&self, task: usize) -> String {
        format!("{} {}", self.terms.noun, self.short_name(task))
    }

    /// The task as a label calls it. A label is not wrapped, and the source line beside it shows the id.
    fn label(&self, task: usize) -> String {
        match self.terms.ids {
            Ids::Opaque if !self.task(task).name.is_empty() => format!("\"{}\"", words::clipped(&self.task(task).name)),
            _ => self.name(task),
        }
    }

    fn short_name(&self, task: usize) -> String {
        let Task { id, name, .. } = self.task(task);
        match self.terms.ids {
            Ids::Opaque if !name.is_empty() => format!("{} (\"{}\")", words::clipped(id), words::clipped(name)),
            _ => words::clipped(id).into(),
        }
    }
}
