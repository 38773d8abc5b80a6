//! The edits of the `task`, `plan` and `log` commands in an agentera project, in either layout.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::log::Log;
use super::plan::{Plan, PlanStatus};
use super::progress::PENDING;
use super::{PLAN, PROGRESS, compaction, entities, layout, starter};
use crate::edit::{self, Edit, ListItem};
use crate::formats::recording::{
    CycleSummary, EditablePlan, FileEdit, NewCycle, NewPlan, NewTask, Proposal, RecordError, RecordRequest,
    RecordResult, RecordedItem, TaskDetails, TaskSummary, WriteContext, ambiguous, find_task, refused, status_of,
};
use crate::formats::{Context, File};
use crate::model::error::Error;
use crate::model::graph::resolve::number_in;
use crate::model::graph::schedule::Schedule;
use crate::model::graph::{Graph, State};
use crate::model::schema::{Edition, Record};
use crate::model::snapshot::Snapshot;
use crate::syntax::{Data, Node};
use crate::text::words::{self, plural, quoted};

pub const ARCHIVE: &str = ".agentera/archive";
/// This keeps an archived plan's name well below the 255 bytes that file systems allow.
const MAX_SLUG_LENGTH: usize = 120;
/// If compaction would drop more cycles than this, `log add` leaves it to `check compact`.
const MAX_DROPPED: usize = 10;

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
        let path = archived_plan_path(plan.title(), write_context);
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
fn editable_root<'a>(file: &'a File, keys: &[&str]) -> RecordResult<Record<'a>> {
    let root = file.record().ok_or_else(|| refused("the file does not hold keys and values; run `agentera check`"))?;
    match keys.iter().find(|key| root.node.repeats(key)) {
        Some(key) => Err(refused(format!("the file has the key `{key}` twice; run `agentera check`"))),
        None => Ok(root),
    }
}

fn uneditable(record: Record, field: &str) -> RecordError {
    let why = "it is an alias, is given twice, or has the wrong type";
    refused(format!("the `{field}` of {} cannot be edited: {why}", record.name()))
}

fn set_status(record: Record, status: &str) -> RecordResult<Edit> {
    Edit::set(record.node, record.written_key("status"), Data::text(status)).ok_or_else(|| uneditable(record, "status"))
}

fn archived_plan_path(title: &str, write_context: &WriteContext) -> PathBuf {
    let title = words::after("plan:", title).unwrap_or(title).to_lowercase();
    let words: Vec<&str> = title.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let mut slug = if words.is_empty() { "plan".into() } else { words.join("-") };
    slug.truncate(MAX_SLUG_LENGTH);
    let stem = format!("PLAN-{}-{}", write_context.now.date(), slug.trim_end_matches('-'));
    free_archive_path(write_context.root, write_context.snapshot, &stem, "yaml")
}

/// A path in the archive that no file has. If need be, a number follows `stem`.
pub fn free_archive_path(root: &Path, snapshot: &dyn Snapshot, stem: &str, extension: &str) -> PathBuf {
    let folder = root.join(ARCHIVE);
    let mut path = folder.join(format!("{stem}.{extension}"));
    let mut number = 1;
    while snapshot.kind(&path).is_some() {
        number += 1;
        path = folder.join(format!("{stem}-{number}.{extension}"));
    }
    path
}

/// The cycles of a unit in either layout, newest first.
pub fn cycles(context: &Context) -> Vec<CycleSummary> {
    if entities::is_whole_tree(context) {
        return entities::cycles(context);
    }
    let mut cycles = Vec::from_iter(context.records_of(&PROGRESS).flat_map(|(_, root)| Log::new(root).entries));
    cycles.sort_by_key(|cycle| Reverse(cycle.number));
    let records = cycles.iter().map(|cycle| cycle.record);
    records.map(|record| CycleSummary::new(record.text("number").unwrap_or_default(), record)).collect()
}

pub fn add_cycle(context: &Context, cycle: &NewCycle, write_context: &WriteContext) -> RecordResult<Proposal> {
    let timestamp = Data::Text(write_context.now.format("%Y-%m-%d %H:%M").to_string());
    let as_data = |(key, text): &(&'static str, String)| (*key, Data::text(text));
    let mut fields = vec![("timestamp", timestamp)];
    fields.extend(cycle.fields.iter().map(as_data));
    fields.push(("context", Data::map(cycle.context.iter().map(as_data))));

    if entities::is_whole_tree(context) {
        let (id, path, edit) = entities::add_cycle(context, write_context.root, fields);
        let note = cycle.commit.as_ref().map(|_| "The commit was left out, because this layout has none.".into());
        return Ok(Proposal::new(vec![edit], path, RecordedItem::Cycle { id }).with_note(note));
    }

    let file = context.files_of(&PROGRESS).next();
    let log = file.map(|file| editable_root(file, &["cycles", "archive"])).transpose()?.map(Log::new);
    let highest = log.iter().flat_map(Log::numbers).map(|(number, _)| number).max().unwrap_or(0);
    let id = highest.saturating_add(1).to_string();
    fields.insert(0, ("number", Data::unquoted(&id)));
    if let Some(commit) = cycle.commit.as_deref().or(default_commit(log.as_ref(), context.edition)) {
        let after_what = fields.iter().position(|(key, _)| *key == "what").map_or(fields.len(), |index| index + 1);
        fields.insert(after_what, ("commit", Data::text(commit)));
    }
    let (newest, item) = (Data::map(fields), RecordedItem::Cycle { id });

    let Some((file, log)) = file.zip(log) else {
        let path = layout::locate(write_context.root, write_context.snapshot, &PROGRESS)?;
        let text = edit::new_file(&Data::map([("cycles", Data::List(vec![newest]))]), None);
        return Ok(Proposal::new(vec![FileEdit::Write(path.clone(), &PROGRESS, text)], path, item));
    };
    if log.entries.iter().any(|cycle| cycle.record.node.repeats("number")) {
        return Err(refused("a cycle has `number` twice, so the highest number is not known; run `agentera check`"));
    }
    let (edit, note) = if cycle.compacts { add_and_compact(&log, newest) } else { (add_on_top(&log, newest), None) };
    let edit = edit.ok_or_else(|| uneditable(log.record, "cycles"))?;
    Ok(Proposal::new(vec![FileEdit::Edit(file.index, edit)], file.path(), item).with_note(note))
}

/// A log in which no cycle has a `commit` is of the later edition, whatever the configuration says.
fn default_commit(log: Option<&Log>, edition: Edition) -> Option<&'static str> {
    let cycles = log.map_or(&[][..], |log| &log.entries);
    let has_commits = cycles.is_empty() || cycles.iter().any(|cycle| cycle.record.entry("commit").is_some());
    (edition == Edition::default() && has_commits).then_some(PENDING)
}

fn add_on_top(log: &Log, newest: Data) -> Option<Edit> {
    let items = [ListItem::New(newest)].into_iter().chain((0..log.entries.len()).map(ListItem::Kept));
    Edit::set_items(log.record.node, log.record.written_key("cycles"), items.collect())
}

/// Compacts only where that is safe. Returns the edit, and a note that says what happened to the old cycles.
fn add_and_compact(log: &Log, newest: Data) -> (Option<Edit>, Option<String>) {
    if let Some(reason) = reason_not_to_compact(log) {
        let is_due = log.entries.len() >= log.thresholds().full;
        return (add_on_top(log, newest), is_due.then(|| format!("The log was not compacted: {reason}.")));
    }
    let Some(compaction) = compaction::add_and_compact(log, Some(newest.clone())) else { return (None, None) };
    let (shortened, dropped) = (compaction.shortened.len(), compaction.dropped.len());
    if dropped > MAX_DROPPED {
        let advice = "To compact it, run `agentera check compact --apply`.";
        let note = format!("The log was not compacted, because that would drop {dropped} old cycles. {advice}");
        return (add_on_top(log, newest), Some(note));
    }
    let counts = [("shortened", shortened), ("dropped", dropped)].into_iter().filter(|&(_, count)| count > 0);
    let done = words::list(counts.map(|(verb, count)| format!("{verb} {}", plural(count, "old cycle"))), "and");
    (Some(compaction.edit), (!done.is_empty()).then(|| format!("Compaction {done}.")))
}

fn reason_not_to_compact(log: &Log) -> Option<String> {
    // A cycle that has lost its first line is read as more keys of the cycle above it, and would be dropped with it.
    let mut records = log.entries.iter().map(|cycle| cycle.record).chain(log.archive.iter().map(|row| row.record));
    if let Some(record) = records.find(|record| has_repeated_key(record.node)) {
        return Some(format!("{} has a key twice, so it may be two cycles", record.name()));
    }
    compaction::ordering_error(log).map(|(_, reason)| reason)
}

fn has_repeated_key(node: Node) -> bool {
    let mut seen = HashSet::new();
    node.entries().any(|(key, value)| !seen.insert(key.text()) || has_repeated_key(value))
}
