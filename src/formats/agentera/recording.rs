//! The edits of the `task` and `plan` commands in an agentera plan, in either layout.

use std::path::{Path, PathBuf};

use super::plan::{Plan, PlanStatus};
use super::{PLAN, entities, layout, starter};
use crate::edit::{self, Edit, ListItem};
use crate::formats::recording::{
    EditablePlan, FileEdit, NewPlan, NewTask, Proposal, RecordError, RecordRequest, RecordResult, RecordedItem,
    TaskDetails, TaskSummary, WriteContext, ambiguous, find_task, refused, status_of,
};
use crate::formats::{Context, File};
use crate::model::error::Error;
use crate::model::graph::resolve::number_in;
use crate::model::graph::schedule::Schedule;
use crate::model::graph::{Graph, State};
use crate::model::schema::Record;
use crate::syntax::Data;
use crate::text::words::{self, plural, quoted};

pub const ARCHIVE: &str = ".agentera/archive";
/// This keeps an archived plan's name well below the 255 bytes that file systems allow.
const MAX_SLUG_LENGTH: usize = 120;

pub struct YamlPlan<'a> {
    pub(super) context: &'a Context<'a>,
    pub(super) file: &'a File<'a>,
    pub(super) plan: Plan<'a>,
    pub(super) graph: Graph<'a>,
    /// The plan's id in the entity layout. None for a plan in a single file.
    pub(super) entity_id: Option<&'a str>,
}

impl<'a> EditablePlan<'a> for YamlPlan<'a> {
    fn path(&self) -> &Path {
        self.file.path()
    }

    fn file_of(&self, task: usize) -> &'a File<'a> {
        &self.context.files[self.graph.task(task).place.file]
    }

    fn graph(&self) -> &Graph<'a> {
        &self.graph
    }

    fn schedule(&self) -> Option<Schedule> {
        self.plan.schedule(self.file.index, &self.graph)
    }

    fn find(&self, reference: &str) -> RecordResult<usize> {
        let task = find_task(&self.graph, reference)?;
        let has_name =
            |task: usize, name: &str| self.graph.task(task).name.to_lowercase() == name.trim().to_lowercase();
        if number_in(reference).is_none() || has_name(task, reference) {
            return Ok(task);
        }
        if self.plan.tasks[task].number.is_none() {
            let name = quoted(&self.graph.task(task).name);
            return Err(refused(format!("the task {name} has no valid `number`; refer to it by its name")));
        }
        // After a replan, `Task 2: Send mail` may have the number of one task and the name of another.
        let name = reference.split_once(':').map_or(reference, |(_, name)| name);
        match self.graph.indices().find(|&other| has_name(other, name) || has_name(other, reference)) {
            Some(other) if !has_name(task, name) => Err(ambiguous(&self.graph, reference, [task, other])),
            _ => Ok(task),
        }
    }

    fn set_state(&self, task: usize, state: State) -> RecordResult<Edit> {
        self.refuse_if_archived()?;
        let task = &self.plan.tasks[task];
        if task.state == state { Ok(Edit::default()) } else { set_status(task.record, &status_of(state)) }
    }

    fn acceptance(&self, task: usize) -> Vec<String> {
        self.plan.tasks[task].record.texts("acceptance").map(|(text, _)| text.into()).collect()
    }

    fn add_task(&self, task: &NewTask, write_context: &WriteContext) -> RecordResult<Proposal> {
        self.refuse_if_archived()?;
        let depends_on = self.find_dependencies(&task.depends_on)?;
        let ids: Vec<&str> = depends_on.iter().map(|dependency| dependency.id.as_str()).collect();
        let (id, path, edit) = match self.entity_id {
            Some(plan) => entities::add_task(self.context, write_context.root, plan, task, &ids),
            None => {
                let (id, edit) = self.append_task(task, &ids)?;
                (id, self.file.path().into(), FileEdit::Edit(self.file.index, edit))
            }
        };
        let details = TaskDetails {
            plan: self.file.path().into(),
            task: TaskSummary { id, name: task.name.clone(), state: State::Pending },
            is_optional: false,
            depends_on,
            acceptance: task.acceptance.clone(),
            other_lines: Vec::new(),
        };
        Ok(Proposal::new(vec![edit], path, RecordedItem::Task(details.into())))
    }

    /// A single file moves to the archive folder. An entity stays where it is, and only its status changes.
    fn archive(&self, is_forced: bool, write_context: &WriteContext) -> RecordResult<Proposal> {
        let (plan, graph, file) = (&self.plan, &self.graph, self.file);
        let is_archived = match self.entity_id {
            Some(_) => plan.status() == Some(PlanStatus::Archived),
            None => file.path().starts_with(write_context.root.join(ARCHIVE)),
        };
        if is_archived {
            return Ok(Proposal::new(Vec::new(), file.path(), RecordedItem::Plan));
        }
        if plan.record.get("tasks").is_some_and(|tasks| !tasks.is_list()) {
            return Err(refused("the plan's `tasks` is not a list"));
        }
        let unfinished: Vec<usize> = graph.indices().filter(|&task| !graph.task(task).state.is_finished()).collect();
        if !unfinished.is_empty() && !is_forced {
            let count = plural(unfinished.len(), "unfinished task");
            let names = words::list(unfinished.iter().map(|&task| graph.name(task)), "and");
            return Err(refused(format!("the plan has {count}: {names}; add `--force` to archive it anyway")));
        }
        if self.entity_id.is_some() {
            let edit = set_status(plan.header.ok_or_else(|| refused("the plan has no `header`"))?, "archived")?;
            return Ok(Proposal::new(vec![FileEdit::Edit(file.index, edit)], file.path(), RecordedItem::Plan));
        }
        let edit = match plan.header {
            Some(header)
                if unfinished.is_empty()
                    && !matches!(plan.status(), Some(PlanStatus::Complete | PlanStatus::Archived)) =>
            {
                set_status(header, "complete")?
            }
            _ => Edit::default(),
        };
        let path = free_archive_path(plan.title(), write_context);
        Ok(Proposal::new(vec![FileEdit::Move(file.index, edit, path.clone())], path, RecordedItem::Plan))
    }
}

impl<'a> YamlPlan<'a> {
    /// The entity layout has many plans, and the request decides which one is read.
    pub fn read(context: &'a Context<'a>, request: &RecordRequest) -> RecordResult<YamlPlan<'a>> {
        if entities::is_whole_tree(context) {
            return entities::find_plan(context, request);
        }
        let Some(file) = context.files_of(&PLAN).next() else {
            let path = context.files.first().map_or(Path::new(""), File::path);
            return Err(Error::about(path, "is not part of a project").into());
        };
        let plan = Plan::new(editable_root(file, &["header", "tasks"])?);
        let (graph, _) = plan.graph();
        Ok(YamlPlan { context, file, plan, graph, entity_id: None })
    }

    fn refuse_if_archived(&self) -> RecordResult<()> {
        if self.plan.status() == Some(PlanStatus::Archived) { Err(refused("the plan is archived")) } else { Ok(()) }
    }

    /// A reference such as `1,2` names several tasks, unless a task has that name.
    fn find_dependencies(&self, references: &[String]) -> RecordResult<Vec<TaskSummary>> {
        let mut tasks = Vec::new();
        for reference in references.iter().map(|reference| reference.trim()) {
            let is_one_task = self.graph.resolve(reference).is_some();
            for part in reference.split(|c| c == ',' && !is_one_task) {
                tasks.push(self.find(part.trim())?);
            }
        }
        tasks.sort_unstable();
        tasks.dedup();
        Ok(tasks.into_iter().map(|task| TaskSummary::of(&self.graph, task)).collect())
    }

    /// Returns the new task's number, and the edit.
    fn append_task(&self, task: &NewTask, dependencies: &[&str]) -> RecordResult<(String, Edit)> {
        let Plan { record, tasks, .. } = &self.plan;
        let highest = tasks.iter().filter_map(|task| task.number).max().unwrap_or(0).max(tasks.len() as i64);
        let number = highest.saturating_add(1).to_string();

        // A dependency is written like the last one in the file: `2`, `"2"` or `Task 2`.
        let example = tasks.iter().rev().find_map(|task| task.record.items("depends_on").next());
        let spell = |id: &&str| match example.map(|example| example.data()) {
            Some(Data::Literal(_)) => Data::unquoted(id),
            Some(Data::Text(text)) if words::after("task ", &text).is_some() => Data::Text(format!("Task {id}")),
            _ => Data::text(*id),
        };
        let new_task = task_data(&number, task, dependencies.iter().map(spell).collect());
        let items = (0..tasks.len()).map(ListItem::Kept).chain([ListItem::New(new_task)]).collect();
        let edit = Edit::set_items(record.node, record.written_key("tasks"), items);
        Ok((number, edit.ok_or_else(|| uneditable(*record, "tasks"))?))
    }
}

/// `previous` is the path of the last archived plan. The entity layout finds its own.
pub fn new_plan(
    context: &Context,
    plan: &NewPlan,
    previous: Option<String>,
    write_context: &WriteContext,
) -> RecordResult<Proposal> {
    if entities::is_whole_tree(context) {
        return entities::new_plan(context, plan, write_context);
    }
    let existing = context.files_of(&PLAN).next();
    if let Some(file) = existing.filter(|file| !starter::is_unedited(&file.document)) {
        return Err(plan_is_open(file.record().map(Plan::new).map_or("", |plan| plan.title())));
    }
    let tasks = plan.tasks.iter().zip(1..).map(|(name, number)| {
        task_data(&number.to_string(), &NewTask { name: name.clone(), ..NewTask::default() }, Vec::new())
    });
    let mut fields = plan_fields(plan, "active", previous.as_deref(), write_context);
    fields.push(("tasks", Data::List(tasks.collect())));
    let text = edit::new_file(&Data::map(fields), existing.map(|file| &file.document));
    let path = layout::locate(write_context.root, write_context.snapshot, &PLAN)?;
    Ok(Proposal::new(vec![FileEdit::Write(path.clone(), &PLAN, text)], path, RecordedItem::Plan))
}

pub(super) fn plan_is_open(title: &str) -> RecordError {
    let plan = if title.is_empty() { "another plan".into() } else { format!("the plan {}", quoted(title)) };
    refused(format!("{plan} is open; add to it with `agentera task add`, or run `agentera plan archive` first"))
}

/// The fields of a new plan other than its tasks. The scope must not be empty, so it lists the tasks.
pub(super) fn plan_fields(
    plan: &NewPlan,
    status: &str,
    previous: Option<&str>,
    write_context: &WriteContext,
) -> Vec<(&'static str, Data)> {
    let header = Data::map([
        ("level", Data::text("light")),
        ("created", Data::Text(write_context.now.date().to_string())),
        ("status", Data::text(status)),
        ("title", Data::text(&plan.title)),
    ]);
    let mut fields = vec![
        ("header", header),
        ("what", Data::text(&plan.what)),
        ("why", Data::text(&plan.why)),
        ("scope", Data::map([("included", text_list(&plan.tasks)), ("excluded", Data::List(Vec::new()))])),
    ];
    fields.extend(previous.map(|previous| ("previous_plan_archived", Data::text(previous))));
    fields
}

fn task_data(number: &str, task: &NewTask, dependencies: Vec<Data>) -> Data {
    let mut fields = vec![
        ("number", Data::unquoted(number)),
        ("name", Data::text(&task.name)),
        ("depends_on", Data::List(dependencies)),
        ("status", Data::text(status_of(State::Pending))),
    ];
    if !task.acceptance.is_empty() {
        fields.push(("acceptance", text_list(&task.acceptance)));
    }
    Data::map(fields)
}

pub(super) fn text_list(texts: &[impl AsRef<str>]) -> Data {
    Data::List(texts.iter().map(|text| Data::text(text.as_ref())).collect())
}

/// Refuses a file that has one of `keys` twice, because other programs might read the one that was not edited.
pub(super) fn editable_root<'a>(file: &'a File, keys: &[&str]) -> RecordResult<Record<'a>> {
    let root = file.record().ok_or_else(|| refused("the file does not hold keys and values; run `agentera check`"))?;
    match keys.iter().find(|key| root.node.repeats(key)) {
        Some(key) => Err(refused(format!("the file has the key `{key}` twice; run `agentera check`"))),
        None => Ok(root),
    }
}

pub(super) fn uneditable(record: Record, field: &str) -> RecordError {
    let why = "it is an alias, is given twice, or has the wrong type";
    refused(format!("the `{field}` of {} cannot be edited: {why}", record.name()))
}

fn set_status(record: Record, status: &str) -> RecordResult<Edit> {
    Edit::set(record.node, record.written_key("status"), Data::text(status)).ok_or_else(|| uneditable(record, "status"))
}

fn free_archive_path(title: &str, write_context: &WriteContext) -> PathBuf {
    let title = words::after("plan:", title).unwrap_or(title).to_lowercase();
    let words: Vec<&str> = title.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let mut slug = if words.is_empty() { "plan".into() } else { words.join("-") };
    slug.truncate(MAX_SLUG_LENGTH);
    let stem = format!("PLAN-{}-{}", write_context.now.date(), slug.trim_end_matches('-'));
    let folder = write_context.root.join(ARCHIVE);
    let (mut path, mut number) = (folder.join(format!("{stem}.yaml")), 1);
    while write_context.snapshot.kind(&path).is_some() {
        number += 1;
        path = folder.join(format!("{stem}-{number}.yaml"));
    }
    path
}
