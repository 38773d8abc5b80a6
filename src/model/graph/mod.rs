//! The task graph that every format shares.

pub mod resolve;
mod rules;
pub mod schedule;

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

    /// Whether the task is known to be unfinished.
    pub fn is_open(self) -> bool {
        !self.is_finished() && self != State::Unknown
    }
}

pub struct Task<'a> {
    pub id: Cow<'a, str>,
    pub name: Cow<'a, str>,
    pub state: State,
    /// The format's own word for the state, such as `done`.
    pub status: &'static str,
    pub place: Place,
    /// Whether the plan counts as finished without it.
    pub is_optional: bool,
    /// Whether a dependency from or to it could not be resolved. It may then lack an edge.
    pub has_unresolved_link: bool,
}

impl<'a> Task<'a> {
    pub fn new(id: impl Into<Cow<'a, str>>, name: impl Into<Cow<'a, str>>, state: State, place: Place) -> Self {
        let (id, name) = (id.into(), name.into());
        Task { id, name, state, status: state.word(), place, is_optional: false, has_unresolved_link: false }
    }
}

/// The words that a format's findings use, and the kind of ids that it has.
#[derive(Clone, Copy)]
pub struct Terms {
    /// What the format calls a task, such as "work item".
    pub noun: &'static str,
    /// The key that holds a task's dependencies.
    pub field: &'static str,
    pub ids: Ids,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Ids {
    /// Plain numbers. A finding's subject is `task 3`, and a task can also be referred to by its name.
    Numbered,
    /// Ids that count up, such as `T014` or `2.1`. A similar id is no hint of what was meant.
    Serial,
    /// Ids that the author chose, such as `build-api`.
    Named,
    /// Random letters. Messages add the task's name, because the id tells a reader nothing.
    Opaque,
}

/// An edge runs from a task to one that it depends on, and holds the place where that is written.
pub struct Graph<'a> {
    terms: Terms,
    graph: DiGraph<Task<'a>, Place>,
    ids: resolve::IdIndex<'a>,
    /// How many more links groups and ranges may expand to. None once they have gone over the limit.
    links_left: Option<usize>,
}

impl<'a> Graph<'a> {
    pub fn new(terms: Terms) -> Self {
        Graph::with_options(terms, |id| id, usize::MAX)
    }

    /// `link_limit` limits the links that groups and ranges may expand to, since a short file can imply billions.
    pub fn with_options(terms: Terms, id_key: resolve::IdKey, link_limit: usize) -> Self {
        Graph { terms, graph: DiGraph::new(), ids: resolve::IdIndex::new(id_key), links_left: Some(link_limit) }
    }

    /// Counts one written reference that expands to `count` links. Returns false if that is over the limit.
    pub fn reserve_links(&mut self, count: usize) -> bool {
        self.links_left = self.links_left.and_then(|spare| spare.checked_sub(count.saturating_sub(1)));
        !self.is_over_limit()
    }

    pub fn is_over_limit(&self) -> bool {
        self.links_left.is_none()
    }

    /// Returns the task's index, which counts the tasks in the order they were added. An empty id cannot be referred to.
    pub fn add(&mut self, mut task: Task<'a>) -> usize {
        match task.id.is_empty() {
            true => task.has_unresolved_link = true,
            false => self.add_id(self.graph.node_count(), task.id.clone()),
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

    /// Records that a dependency from or to this task could not be resolved.
    pub fn mark_unresolved(&mut self, task: usize) {
        self.graph[NodeIndex::new(task)].has_unresolved_link = true;
    }

    pub fn task(&self, index: usize) -> &Task<'a> {
        &self.graph[NodeIndex::new(index)]
    }

    pub fn task_mut(&mut self, index: usize) -> &mut Task<'a> {
        &mut self.graph[NodeIndex::new(index)]
    }

    pub fn indices(&self) -> std::ops::Range<usize> {
        0..self.graph.node_count()
    }

    /// The dependencies of a task in the order of their indices, each once, with the place where it is first written.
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

    /// Returns a function that tells whether one task is another or depends on it, directly or not. This needs one bit
    /// of memory for each pair of tasks. None if there is a cycle.
    pub fn reachability(&self) -> Option<impl Fn(usize, usize) -> bool> {
        let mut reached = vec![self.graph.visit_map(); self.graph.node_count()];
        for task in petgraph::algo::toposort(&self.graph, None).ok()?.into_iter().rev() {
            let mut all = std::mem::take(&mut reached[task.index()]);
            all.insert(task.index());
            self.graph.neighbors(task).for_each(|dependency| all.union_with(&reached[dependency.index()]));
            reached[task.index()] = all;
        }
        Some(move |task: usize, other| reached[task].contains(other))
    }

    /// The subject of a finding about the task.
    pub fn subject(&self, task: usize) -> String {
        match self.terms.ids {
            Ids::Numbered => self.name(task),
            _ => self.task(task).id.to_string(),
        }
    }

    /// How a message refers to the task, such as "task 3".
    pub fn name(&self, task: usize) -> String {
        format!("{} {}", self.terms.noun, self.short_name(task))
    }

    /// How a label refers to the task. Labels are not wrapped, so this leaves out an id that the source line shows.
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
