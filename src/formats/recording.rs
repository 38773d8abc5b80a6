//! The types that the `task`, `log` and `plan` commands share with the formats that they edit.

use std::path::{Path, PathBuf};

use chrono::NaiveDateTime;
use serde::Serialize;

use super::{Context, File, Format, Kind};
use crate::edit::Edit;
use crate::model::error::Error;
use crate::model::graph::resolve::TaskMatch;
use crate::model::graph::schedule::Schedule;
use crate::model::graph::{Graph, State};
use crate::model::schema::Record;
use crate::model::snapshot::Snapshot;
use crate::syntax::Node;
use crate::text::words::quoted;

/// What a command asks for. A `task` is a task's id or name, as the user typed it.
pub enum RecordRequest {
    /// `task start ID`, `done`, `block` and `reopen`.
    SetStatus {
        task: String,
        state: State,
        is_forced: bool,
    },
    /// `task start --next`.
    StartNext {
        /// The story or numbered group to keep to.
        group: Option<String>,
    },
    ShowTask {
        task: String,
    },
    AddTask(NewTask),
    AddCycle(NewCycle),
    NewPlan(NewPlan),
    ArchivePlan {
        is_forced: bool,
    },
}

impl RecordRequest {
    /// The task that the command names.
    pub fn task(&self) -> Option<&str> {
        match self {
            RecordRequest::SetStatus { task, .. } | RecordRequest::ShowTask { task } => Some(task.trim()),
            _ => None,
        }
    }
}

#[derive(Default)]
pub struct NewTask {
    pub name: String,
    pub depends_on: Vec<String>,
    pub acceptance: Vec<String>,
}

pub struct NewCycle {
    /// The key and text of each field that was given.
    pub fields: Vec<(&'static str, String)>,
    /// The same for the fields under `context`.
    pub context: Vec<(&'static str, String)>,
    pub commit: Option<String>,
    pub compacts: bool,
}

pub struct NewPlan {
    pub title: String,
    pub what: String,
    pub why: String,
    /// The names of its tasks.
    pub tasks: Vec<String>,
}

/// The result of a command.
pub struct Recorded {
    /// The file that holds the task, cycle or plan afterwards.
    pub path: PathBuf,
    pub item: RecordedItem,
    /// A sentence to print after the result.
    pub note: Option<String>,
}

pub enum RecordedItem {
    Task(Box<TaskDetails>),
    Cycle { id: String },
    Plan,
}

/// The edits that carry out a command, and its result if they are written.
pub struct Proposal {
    pub edits: Vec<FileEdit>,
    pub recorded: Recorded,
}

impl Proposal {
    pub fn new(edits: Vec<FileEdit>, path: impl Into<PathBuf>, item: RecordedItem) -> Proposal {
        Proposal { edits, recorded: Recorded { path: path.into(), item, note: None } }
    }

    pub fn with_note(mut self, note: Option<String>) -> Proposal {
        self.recorded.note = note;
        self
    }
}

/// A task as it is after the command.
pub struct TaskDetails {
    /// The plan's main file. In the entity layout, the task is in another file.
    pub plan: PathBuf,
    pub task: TaskSummary,
    pub is_optional: bool,
    pub depends_on: Vec<TaskSummary>,
    pub acceptance: Vec<String>,
    /// The lines below a task in a Markdown list.
    pub other_lines: Vec<String>,
}

pub struct TaskSummary {
    pub id: String,
    pub name: String,
    pub state: State,
}

impl TaskSummary {
    pub fn of(graph: &Graph, task: usize) -> TaskSummary {
        let task = graph.task(task);
        TaskSummary { id: task.id.to_string(), name: task.name.to_string(), state: task.state }
    }
}

/// Why a command wrote nothing.
pub enum RecordError {
    /// The command is not allowed as things are. The exit status is 1.
    Refused {
        reason: String,
        /// More lines to print, such as the errors that the write would add.
        details: Vec<String>,
    },
    /// The command fits all these plans. The exit status is 2, so that a script does not take it for "no task is ready".
    SeveralPlans(Vec<PathBuf>),
    /// The command could not run. The exit status is 2.
    Failed(Error),
}

pub type RecordResult<T> = Result<T, RecordError>;

impl RecordError {
    /// Adds a line to a refusal.
    pub fn with_detail(mut self, line: String) -> RecordError {
        if let RecordError::Refused { details, .. } = &mut self {
            details.push(line);
        }
        self
    }
}

impl From<Error> for RecordError {
    fn from(error: Error) -> RecordError {
        RecordError::Failed(error)
    }
}

pub fn refused(reason: impl Into<String>) -> RecordError {
    RecordError::Refused { reason: reason.into(), details: Vec::new() }
}

/// The error for a plan whose format does not support a command. `predicate` follows the plan's path in the message.
pub fn unsupported(context: &Context, predicate: &str) -> RecordError {
    let file = context.plan_file().or(context.files.first());
    Error::about(file.map_or(Path::new(""), File::path), predicate).into()
}

/// A change that a format asks for. A `usize` is the index of a file in the unit.
pub enum FileEdit {
    /// The edit is empty if the file is already as it should be.
    Edit(usize, Edit),
    /// Edits a file and moves it to a path that is free.
    Move(usize, Edit, PathBuf),
    /// Writes a whole file, which replaces any file of the unit at that path.
    Write(PathBuf, &'static Kind, String),
    Delete(usize),
}

/// What a format needs to know to write a new file.
pub struct WriteContext<'a> {
    /// The project's folder.
    pub root: &'a Path,
    pub snapshot: &'a dyn Snapshot,
    /// The local time.
    pub now: NaiveDateTime,
}

/// A format whose plans agentera may write.
pub trait Editor {
    /// The plan that a `task` or `plan` command works on. Fails if this format does not support the command.
    fn plan<'a>(
        &self,
        context: &'a Context<'a>,
        request: &RecordRequest,
    ) -> RecordResult<Box<dyn EditablePlan<'a> + 'a>>;
}

pub fn editable_plan<'a>(
    format: &dyn Format,
    context: &'a Context<'a>,
    request: &RecordRequest,
) -> RecordResult<Box<dyn EditablePlan<'a> + 'a>> {
    match format.editor() {
        Some(editor) => editor.plan(context, request),
        None => Err(unsupported(context, "is written by its own harness, so agentera leaves it alone")),
    }
}

/// A plan whose tasks the `task` commands can read and change. A task is an index into the graph.
pub trait EditablePlan<'a> {
    /// The path of the plan's main file.
    fn path(&self) -> &Path;

    /// The file that holds a task. In the entity layout each task has its own.
    fn file_of(&self, task: usize) -> &'a File<'a>;

    fn graph(&self) -> &Graph<'a>;

    /// None if the plan has a circular dependency.
    fn schedule(&self) -> Option<Schedule>;

    /// The tasks of a story such as `US2`, or of a numbered group. Only Markdown lists have those.
    fn group(&self, _name: &str) -> Vec<usize> {
        Vec::new()
    }

    /// The schedule in which these tasks do not wait for those of other groups, unless a dependency says so.
    fn schedule_of_group(&self, _members: &[usize]) -> Option<Schedule> {
        self.schedule()
    }

    /// The task with this id or name. Refuses unless exactly one task fits.
    fn find(&self, reference: &str) -> RecordResult<usize>;

    /// The edit that gives a task this state, in the file that holds the task.
    fn set_state(&self, task: usize, state: State) -> RecordResult<Edit>;

    fn acceptance(&self, task: usize) -> Vec<String>;

    /// The lines below a task in a Markdown list.
    fn other_lines(&self, _task: usize) -> Vec<String> {
        Vec::new()
    }

    fn add_task(&self, task: &NewTask, write_context: &WriteContext) -> RecordResult<Proposal>;

    fn archive(&self, is_forced: bool, write_context: &WriteContext) -> RecordResult<Proposal>;
}

pub fn find_task(graph: &Graph, reference: &str) -> RecordResult<usize> {
    match graph.resolve(reference) {
        Some(TaskMatch::One(task)) => Ok(task),
        Some(TaskMatch::Several(first, second)) => Err(ambiguous(graph, reference, [first, second])),
        None => Err(refused(format!("the plan has no task {}; `agentera graph` lists its tasks", quoted(reference)))),
    }
}

pub fn ambiguous(graph: &Graph, reference: &str, tasks: [usize; 2]) -> RecordError {
    let [first, second] = tasks.map(|task| format!("{} ({})", graph.name(task), quoted(&graph.task(task).name)));
    refused(format!("{} could mean {first} or {second}", quoted(reference)))
}

/// A state as agentera's files and the JSON output spell it.
pub fn status_of(state: State) -> String {
    state.word().replace(' ', "_")
}

/// A cycle as `status` shows it.
#[derive(Serialize)]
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
