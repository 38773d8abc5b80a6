//! What the commands that record work ask of a format, and how it answers.

use std::cell::RefCell;
use std::path::{Path, PathBuf};

use chrono::NaiveDateTime;

use super::Kind;
use crate::edit::Edit;
use crate::model::error::Error;
use crate::model::graph::resolve::Holder;
use crate::model::graph::schedule::{Readiness, Schedule};
use crate::model::graph::{Graph, State};
use crate::model::schema::Record;
use crate::model::snapshot::Snapshot;
use crate::syntax::Node;
use crate::text::words::{self, quoted};

/// Where and when a request is done.
pub struct WriteContext<'a> {
    /// The project's folder.
    pub root: &'a Path,
    pub snapshot: &'a dyn Snapshot,
    /// The local time.
    pub now: NaiveDateTime,
    /// For new ids.
    pub random: RefCell<fastrand::Rng>,
}

pub enum RecordRequest {
    SetStatus(SetStatus),
    AddTask(NewTask),
    AddCycle(NewCycle),
    ArchivePlan { is_forced: bool },
}

pub struct SetStatus {
    /// Spelt as a dependency may be. With None, the first task that is ready.
    pub task: Option<String>,
    pub state: State,
    /// Whether open dependencies are passed over.
    pub is_forced: bool,
}

pub struct NewTask {
    pub name: String,
    pub depends_on: Vec<String>,
    pub acceptance: Vec<String>,
}

pub struct NewCycle {
    /// The texts that were given, by their keys: those of the cycle itself, and those of its `context`.
    pub fields: Vec<(&'static str, String)>,
    pub context: Vec<(&'static str, String)>,
    pub commit: Option<String>,
    pub compacts: bool,
}

/// Files are known by their index in the unit.
pub enum Write {
    /// An empty edit says that the file is as it should be.
    Edit(usize, Edit),
    /// The edited file goes to a path that is free.
    Move(usize, Edit, PathBuf),
    Create(PathBuf, &'static Kind, String),
}

/// The task, cycle or plan that a request was about, as it is afterwards.
#[derive(Default)]
pub struct Entry {
    pub id: String,
    pub name: String,
    /// As findings call it.
    pub subject: String,
    /// What the user should know besides.
    pub note: Option<String>,
}

impl Entry {
    pub fn of_task(graph: &Graph, task: usize) -> Entry {
        let (id, name) = (graph.task(task).id.to_string(), graph.task(task).name.to_string());
        Entry { id, name, subject: graph.subject(task), note: None }
    }
}

pub enum Refusal {
    /// The format has no such change. The text goes on from the plan's path to say why.
    Unsupported(&'static str),
    /// It cannot be told which plan is meant, for this reason.
    PlanInDoubt(String),
    /// The file at this index does not hold what its kind should. Its findings say why.
    Unreadable(usize),
    Declined(String),
    Failed(Error),
}

pub type Answer<T = (Write, Entry)> = Result<T, Refusal>;

macro_rules! decline {
    ($($message:tt)*) => { return Err($crate::formats::recording::Refusal::Declined(format!($($message)*))) };
}
pub(super) use decline;

/// A state as agentera's files spell it.
pub fn status_of(state: State) -> String {
    state.word().replace(' ', "_")
}

pub fn has_work_left(schedule: &Schedule) -> bool {
    schedule.tasks.iter().any(|item| item.readiness != Readiness::Finished)
}

pub fn find_task(graph: &Graph, reference: &str) -> Answer<usize> {
    match graph.resolve(reference.trim()) {
        Some(Holder::One(task)) => Ok(task),
        Some(Holder::Several(..)) => decline!("several tasks answer to {}", quoted(reference)),
        None => decline!("the plan has no task {}; `agentera graph` lists its tasks", quoted(reference)),
    }
}

impl SetStatus {
    /// The task that is meant, if it may take the status. Only the edges of `graph` hold a named task back.
    pub fn choose(&self, graph: &Graph, schedule: impl FnOnce() -> Option<Schedule>) -> Answer<usize> {
        let Some(reference) = &self.task else { return first_ready(graph, schedule()) };
        let index = find_task(graph, reference)?;
        let (task, name) = (graph.task(index), graph.name(index));
        if self.state == State::Running && (task.state == State::Running || task.state.is_finished()) {
            decline!("{name} is {} already", task.state.word());
        }
        if self.is_forced || task.state == self.state || !matches!(self.state, State::Running | State::Complete) {
            return Ok(index);
        }
        let dependencies = graph.dependencies(index).into_iter().map(|(dependency, _)| dependency);
        let open: Vec<usize> = dependencies.filter(|&other| !graph.task(other).state.is_finished()).collect();
        if !open.is_empty() {
            let described = open.iter().map(|&other| format!("{} ({})", graph.name(other), graph.task(other).status));
            decline!("{name} waits on {}; `--force` goes ahead all the same", words::list(described, "and"));
        }
        if task.has_unresolved_link {
            decline!("what {name} waits on is in doubt, as `agentera check` shows; `--force` goes ahead all the same");
        }
        Ok(index)
    }
}

fn first_ready(graph: &Graph, schedule: Option<Schedule>) -> Answer<usize> {
    let Some(schedule) = schedule else { decline!("the order of the tasks is in doubt; `agentera check` says why") };
    let mut ready = schedule.with(Readiness::Ready).filter_map(|item| find_task(graph, &item.id).ok());
    match ready.find(|&task| !graph.task(task).has_unresolved_link) {
        Some(task) => Ok(task),
        None if !has_work_left(&schedule) => decline!("no task is ready: all of them are finished"),
        None => decline!("no task is ready; `agentera next` shows what they wait on"),
    }
}

/// A cycle as `status` shows it.
#[derive(serde::Serialize)]
pub struct CycleSummary {
    pub id: String,
    pub timestamp: Option<String>,
    pub r#type: Option<String>,
    pub what: Option<String>,
    pub next: Option<String>,
}

impl CycleSummary {
    pub fn new(id: impl Into<String>, cycle: Record) -> CycleSummary {
        let text = |field| {
            let parts = match cycle.get(field).and_then(Node::meant_text) {
                Some(whole) => vec![whole],
                None => cycle.texts(field).map(|(text, _)| text).collect(),
            };
            (!parts.is_empty()).then(|| parts.join("\n"))
        };
        CycleSummary {
            id: id.into(),
            timestamp: text("timestamp"),
            r#type: text("type"),
            what: text("what"),
            next: text("next"),
        }
    }
}
