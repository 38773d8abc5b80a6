//! The changes that record work in a plan. The entity layout shares parts of them.

use std::path::PathBuf;

use super::PLAN;
use super::plan::{Plan, Task};
use crate::edit::{Edit, ListItem};
use crate::formats::recording::{
    Answer, Entry, NewTask, RecordRequest, Refusal, SetStatus, Write, WriteContext, decline, find_task, status_of,
};
use crate::formats::{Context, File};
use crate::model::graph::{Graph, State};
use crate::model::schema::Record;
use crate::syntax::Data;
use crate::text::words::{self, plural};

pub const ARCHIVE: &str = ".agentera/archive";
/// With room to spare in the longest name that a file system takes.
const LONGEST_SLUG: usize = 120;

/// For any request but a new cycle.
pub fn in_plan(context: &Context, request: &RecordRequest, write_context: &WriteContext) -> Answer {
    let file = context.files_of(&PLAN).next().ok_or(Refusal::Unsupported("lies in no project"))?;
    let plan = Plan::new(root_of(file, &["header", "tasks"])?);
    let graph = plan.graph().0;
    let (edit, entry) = match request {
        RecordRequest::SetStatus(change) => {
            let (_, edit, entry) = set_status(&plan, &graph, change)?;
            (edit, entry)
        }
        RecordRequest::AddTask(task) => add_task(&plan, &graph, task)?,
        _ => return archive(file, &plan, &graph, request, write_context),
    };
    Ok((Write::Edit(file.index, edit), entry))
}

/// With one of `needed` given twice, other readers would take the one that was not edited.
pub fn root_of<'a>(file: &'a File, needed: &[&str]) -> Answer<Record<'a>> {
    let root = file.record().filter(|root| !needed.iter().any(|name| root.node.repeats(name)));
    root.ok_or(Refusal::Unreadable(file.index))
}

pub fn uneditable(record: Record, field: &str) -> Refusal {
    let why = "it is an alias, is given twice, or has the wrong shape";
    Refusal::Declined(format!("the `{field}` of {} cannot be edited: {why}", record.name()))
}

pub fn set_word(record: Record, field: &str, word: &str) -> Answer<Edit> {
    Edit::set(record.node, record.spelling(field), Data::text(word)).ok_or_else(|| uneditable(record, field))
}

pub fn refuse_archived(plan: &Plan) -> Answer<()> {
    if plan.status() == Some("archived") { decline!("the plan is archived") } else { Ok(()) }
}

/// The task's position in the plan, and the edit of the file that holds it.
pub fn set_status(plan: &Plan, graph: &Graph, change: &SetStatus) -> Answer<(usize, Edit, Entry)> {
    refuse_archived(plan)?;
    let index = change.choose(graph, || plan.schedule(0, graph))?;
    let Task { record, state, .. } = plan.tasks[index];
    let edit =
        if state == change.state { Edit::default() } else { set_word(record, "status", &status_of(change.state))? };
    Ok((index, edit, Entry::of_task(graph, index)))
}

impl NewTask {
    /// The ids of the tasks that it depends on, each once.
    pub(super) fn dependencies<'a>(&self, graph: &'a Graph) -> Answer<Vec<&'a str>> {
        let mut tasks = self.depends_on.iter().map(|id| find_task(graph, id)).collect::<Answer<Vec<_>>>()?;
        tasks.sort_unstable();
        tasks.dedup();
        Ok(tasks.into_iter().map(|task| &*graph.task(task).id).collect())
    }

    pub(super) fn criteria(&self) -> Data {
        Data::List(self.acceptance.iter().map(Data::text).collect())
    }
}

fn add_task(plan: &Plan, graph: &Graph, task: &NewTask) -> Answer<(Edit, Entry)> {
    refuse_archived(plan)?;
    let highest = plan.tasks.iter().filter_map(|task| task.number).max().unwrap_or(0).max(plan.tasks.len() as i64);
    let id = highest.saturating_add(1).to_string();
    let habit = plan.tasks.iter().rev().find_map(|task| task.record.items("depends_on").next());
    let spell = |id: &str| match habit.map(|model| model.data()) {
        Some(Data::Literal(_)) => Data::unquoted(id),
        Some(Data::Text(model)) if words::after("task ", &model).is_some() => Data::Text(format!("Task {id}")),
        _ => Data::text(id),
    };
    let mut fields = vec![
        ("number", Data::unquoted(&id)),
        ("name", Data::text(&task.name)),
        ("depends_on", Data::List(task.dependencies(graph)?.into_iter().map(spell).collect())),
        ("status", Data::text(status_of(State::Pending))),
    ];
    fields.extend((!task.acceptance.is_empty()).then(|| ("acceptance", task.criteria())));
    let items = (0..plan.tasks.len()).map(ListItem::Kept).chain([ListItem::New(Data::map(fields))]).collect();
    let edit = Edit::revise(plan.record.node, plan.record.spelling("tasks"), items);
    let entry = Entry { subject: format!("task {id}"), id, name: task.name.clone(), note: None };
    Ok((edit.ok_or_else(|| uneditable(plan.record, "tasks"))?, entry))
}

/// Whether all its tasks are finished. A plan with open ones is archived only by force.
pub fn may_archive(graph: &Graph, request: &RecordRequest) -> Answer<bool> {
    let open: Vec<usize> = graph.indices().filter(|&task| !graph.task(task).state.is_finished()).collect();
    if !open.is_empty() && !matches!(request, RecordRequest::ArchivePlan { is_forced: true }) {
        let (count, names) = (plural(open.len(), "unfinished task"), open.iter().map(|&task| graph.name(task)));
        decline!("the plan has {count}: {}; `--force` archives it as it is", words::list(names, "and"));
    }
    Ok(open.is_empty())
}

fn archive(file: &File, plan: &Plan, graph: &Graph, request: &RecordRequest, write_context: &WriteContext) -> Answer {
    if !plan.record.get("tasks").is_none_or(|tasks| tasks.is_list()) {
        return Err(Refusal::Unreadable(file.index));
    }
    if file.path().starts_with(write_context.root.join(ARCHIVE)) {
        return Ok((Write::Edit(file.index, Edit::default()), Entry::default()));
    }
    let is_finished = may_archive(graph, request)?;
    let header = plan.header.filter(|_| is_finished && !matches!(plan.status(), Some("complete" | "archived")));
    let edit = header.map(|header| set_word(header, "status", "complete")).transpose()?.unwrap_or_default();
    let entry = Entry { name: plan.title().into(), ..Entry::default() };
    Ok((Write::Move(file.index, edit, free_archive_path(plan.title(), write_context)), entry))
}

fn free_archive_path(title: &str, write_context: &WriteContext) -> PathBuf {
    let title = words::after("plan:", title).unwrap_or(title).to_lowercase();
    let runs: Vec<&str> = title.split(|c: char| !c.is_ascii_alphanumeric()).filter(|run| !run.is_empty()).collect();
    let mut slug = if runs.is_empty() { "plan".into() } else { runs.join("-") };
    slug.truncate(LONGEST_SLUG);
    let stem = format!("PLAN-{}-{}", write_context.now.date(), slug.trim_end_matches('-'));
    let (mut name, mut number) = (format!("{stem}.yaml"), 1);
    while write_context.snapshot.kind(&write_context.root.join(ARCHIVE).join(&name)).is_some() {
        number += 1;
        name = format!("{stem}-{number}.yaml");
    }
    write_context.root.join(ARCHIVE).join(name)
}
