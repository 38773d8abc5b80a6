//! The parts of the `task`, `log` and `plan` commands that differ in the entity layout, where each new task, cycle and
//! plan is a new file.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use super::envelope::{Entity, EntityIndex};
use super::plans::{self, PlanRecords};
use super::{CYCLE, PLAN, TASK, TREE};
use crate::edit;
use crate::formats::agentera::plan::PlanStatus;
use crate::formats::agentera::recording::{YamlPlan, plan_fields, plan_is_open, text_list};
use crate::formats::agentera::starter;
use crate::formats::recording::{
    CycleSummary, FileEdit, NewPlan, NewTask, Proposal, RecordError, RecordRequest, RecordResult, RecordedItem,
    WriteContext, status_of,
};
use crate::formats::{Context, Kind};
use crate::model::error::Error;
use crate::model::graph::State;
use crate::syntax::{Data, Document, Node, Syntax};
use crate::text::paths;

const ORDER: &str = "publication_order";
const PREVIOUS: &str = "previous_plan_archived";
const LETTERS_IN_AN_ID: usize = 10;

/// The id and path of a new record, and the edit that writes it.
type NewRecord = (String, PathBuf, FileEdit);

/// Finds the plan whose file the user named, else the one with a task of this id, else the one that is open.
pub fn find_plan<'a>(context: &'a Context<'a>, request: &RecordRequest) -> RecordResult<YamlPlan<'a>> {
    let index = EntityIndex::new(context.files);
    let (plans, _) = plans::gather(context, &index);
    let is_named = |entity: &Entity| entity.file.member.is_named;
    let named = plans.iter().find(|records| is_named(&records.plan) || records.tasks.iter().any(is_named));
    let with_task =
        || plans.iter().find(|records| records.tasks.iter().any(|entity| Some(entity.id) == request.task()));
    let records = match named.or_else(with_task) {
        Some(records) => records,
        None => the_open_plan(&plans, request)?,
    };
    let (graph, _) = plans::task_graph(&index, &records.tasks);
    Ok(YamlPlan { context, file: records.plan.file, plan: records.typed(), graph, entity_id: Some(records.plan.id) })
}

/// Of several open plans, this is the only one with unfinished tasks. `plan archive` must name its plan instead.
fn the_open_plan<'p, 'a>(plans: &'p [PlanRecords<'a>], request: &RecordRequest) -> RecordResult<&'p PlanRecords<'a>> {
    let open = Vec::from_iter(plans.iter().filter(|records| is_open(records)));
    let has_work_left = |records: &&PlanRecords| records.typed().tasks.iter().any(|task| !task.state.is_finished());
    let with_work_left = Vec::from_iter(open.iter().copied().filter(has_work_left));
    match (&open[..], &with_work_left[..]) {
        ([records], _) => Ok(records),
        (_, [records]) if !matches!(request, RecordRequest::ArchivePlan { .. }) => Ok(records),
        ([], _) => {
            let message = "no plan is open; start one with `agentera plan new`, or name one with `--plan`";
            Err(Error::Message(message.into()).into())
        }
        _ => Err(RecordError::SeveralPlans(open.iter().map(|records| records.plan.file.path().into()).collect())),
    }
}

fn is_open(records: &PlanRecords) -> bool {
    records.typed().status() == Some(PlanStatus::Open)
}

pub fn add_task(context: &Context, root: &Path, plan: &str, task: &NewTask, dependencies: &[&str]) -> NewRecord {
    new_record(context, root, &TASK, unused_ids(context, 1).remove(0), task_data(plan, task, dependencies))
}

fn task_data(plan: &str, task: &NewTask, dependencies: &[&str]) -> Data {
    Data::map([
        ("plan", Data::text(plan)),
        ("name", Data::text(&task.name)),
        ("status", Data::text(status_of(State::Pending))),
        ("depends_on", text_list(dependencies)),
        ("acceptance", text_list(&task.acceptance)),
    ])
}

pub fn add_cycle(context: &Context, root: &Path, mut fields: Vec<(&'static str, Data)>) -> NewRecord {
    let index = EntityIndex::new(context.files);
    let highest = index.all(&CYCLE).filter_map(|cycle| cycle.record.integer(ORDER)).fold(0, i64::max);
    fields.push((ORDER, Data::Literal(highest.saturating_add(1).to_string())));
    new_record(context, root, &CYCLE, unused_ids(context, 1).remove(0), Data::map(fields))
}

/// Deletes an open starter plan that nobody has edited, and refuses if another plan is open.
pub fn new_plan(context: &Context, plan: &NewPlan, write_context: &WriteContext) -> RecordResult<Proposal> {
    let (all, _) = plans::gather(context, &EntityIndex::new(context.files));
    let (open, closed): (Vec<_>, Vec<_>) = all.into_iter().partition(is_open);
    if let Some(records) = open.iter().find(|records| !is_unedited_starter(records)) {
        return Err(plan_is_open(records.typed().title()));
    }
    let record = Data::map(plan_fields(plan, "open", last_archived(&closed), write_context));
    let (path, mut edits) = write_plan(context, write_context.root, record, &plan.tasks);
    let starter_records = open.iter().flat_map(|records| records.tasks.iter().chain([&records.plan]));
    edits.extend(starter_records.map(|entity| FileEdit::Delete(entity.file.index)));
    Ok(Proposal::new(edits, path, RecordedItem::Plan))
}

/// The files of a starter plan, if no plan is open and the latest one is archived.
pub fn starter_plan(context: &Context, write_context: &WriteContext) -> Vec<FileEdit> {
    let (all, _) = plans::gather(context, &EntityIndex::new(context.files));
    let Some(previous) = last_archived(&all).filter(|_| !all.iter().any(is_open)) else { return Vec::new() };
    let starter = read_starter(&write_context.now.date().to_string(), Some(previous));
    let fields = starter_fields(&starter).map(|(key, value)| (key.data(), value.data()));
    write_plan(context, write_context.root, Data::Map(fields.collect()), &[starter::TASK_NAME.into()]).1
}

/// In this layout an active plan is called open.
fn read_starter(created: &str, previous: Option<&str>) -> Document {
    let text = starter::plan(created, previous).replace("status: active", "status: open");
    Document::read(0, text.into(), Syntax::Yaml, &|_| false).0
}

/// The tasks are left out, because each is a file of its own.
fn starter_fields(starter: &Document) -> impl Iterator<Item = (Node<'_>, Node<'_>)> {
    starter.root().into_iter().flat_map(Node::entries).filter(|(key, _)| key.text() != Some("tasks"))
}

fn is_unedited_starter(records: &PlanRecords) -> bool {
    fn texts_of<'a>(fields: impl Iterator<Item = (Node<'a>, Node<'a>)>) -> Vec<&'a str> {
        let mut texts = Vec::new();
        fields.for_each(|(_, value)| value.walk(&mut |node| texts.extend(node.text())));
        texts
    }
    let (plan, [task]) = (records.plan.record, &records.tasks[..]) else { return false };
    let created = plan.record("header").and_then(|header| header.text("created"));
    let starter = read_starter(created.unwrap_or_default(), plan.text(PREVIOUS));
    texts_of(plan.node.entries()) == texts_of(starter_fields(&starter))
        && task.record.text("name") == Some(starter::TASK_NAME)
        && task.record.is("status", "pending")
        && task.record.items("acceptance").next().is_none()
}

/// The id of the newest plan that no other follows, if that plan is archived.
fn last_archived<'a>(plans: &[PlanRecords<'a>]) -> Option<&'a str> {
    let followed: HashSet<&str> = plans.iter().filter_map(|records| records.plan.record.text(PREVIOUS)).collect();
    let without_successor = plans.iter().filter(|records| !followed.contains(records.plan.id));
    let last = without_successor.max_by_key(|records| records.plan.record.record("header")?.text("created"))?;
    (last.typed().status() == Some(PlanStatus::Archived)).then_some(last.plan.id)
}

/// Returns the path of the plan's own file, and the edits that write it and its tasks.
fn write_plan(context: &Context, root: &Path, record: Data, task_names: &[String]) -> (PathBuf, Vec<FileEdit>) {
    let mut ids = unused_ids(context, 1 + task_names.len());
    let (plan_id, path, edit) = new_record(context, root, &PLAN, ids.remove(0), record);
    let mut edits = vec![edit];
    for (name, id) in task_names.iter().zip(ids) {
        let task = NewTask { name: name.clone(), ..NewTask::default() };
        let (.., edit) = new_record(context, root, &TASK, id, task_data(&plan_id, &task, &[]));
        edits.push(edit);
    }
    (path, edits)
}

/// The ids are sorted, because a plan's tasks are listed in the order of their ids.
fn unused_ids(context: &Context, count: usize) -> Vec<String> {
    let file_names = context.files.iter().map(|file| paths::stem(file.path()));
    let used: HashSet<&str> =
        file_names.chain(context.files.iter().filter_map(|file| Some(Entity::new(file)?.id))).collect();
    let mut ids = BTreeSet::new();
    while ids.len() < count {
        let id: String = (0..LETTERS_IN_AN_ID).map(|_| fastrand::lowercase()).collect();
        if !used.contains(id.as_str()) {
            ids.insert(id);
        }
    }
    ids.into_iter().collect()
}

/// The file is formatted like the last one of its kind.
fn new_record(context: &Context, root: &Path, kind: &'static Kind, id: String, record: Data) -> NewRecord {
    let (artifact, folder) = match kind {
        _ if *kind == PLAN => ("plan", "plan"),
        _ if *kind == TASK => ("plan", "plan_task"),
        _ => ("progress", "progress_cycle"),
    };
    let data = Data::map([("id", Data::text(&id)), ("artifact", Data::text(artifact)), ("record", record)]);
    let example = context.files.iter().rev().find(|file| file.is(kind) && Entity::new(file).is_some());
    let text = edit::new_file(&data, example.map(|file| &file.document));
    let path = root.join(TREE).join(artifact).join(folder).join(format!("{id}.yaml"));
    (id, path.clone(), FileEdit::Write(path, kind, text))
}

/// Newest first, as upstream lists them.
pub fn cycles(context: &Context) -> Vec<CycleSummary> {
    let mut cycles = Vec::from_iter(EntityIndex::new(context.files).all(&CYCLE));
    cycles.sort_by_cached_key(|Entity { id, record, .. }| {
        (Reverse((record.text("timestamp"), record.integer(ORDER))), *id)
    });
    cycles.iter().map(|cycle| CycleSummary::new(cycle.id, cycle.record)).collect()
}
