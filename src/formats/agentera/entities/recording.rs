//! The changes that record work in the entity layout, where each new task and cycle is a new file.

use std::cmp::Reverse;
use std::collections::HashSet;

use super::envelope::{Entity, EntityIndex};
use super::plans::{self, PlanRecords};
use super::{CYCLE, PLAN, TASK, TREE};
use crate::edit::{self, Edit};
use crate::formats::agentera::recording::{may_archive, refuse_archived, set_status, set_word};
use crate::formats::agentera::starter;
use crate::formats::recording::{
    Answer, CycleSummary, Entry, NewCycle, NewTask, RecordRequest, Refusal, SetStatus, Write, WriteContext, status_of,
};
use crate::formats::{Context, Kind};
use crate::model::graph::State;
use crate::syntax::{Data, Document, Syntax};
use crate::text::{paths, words};

const ORDER: &str = "publication_order";
const LETTERS_IN_AN_ID: usize = 10;

pub fn record_deed(context: &Context, request: &RecordRequest, write_context: &WriteContext) -> Answer {
    let writer = Writer { context, write_context, index: EntityIndex::new(context.files) };
    if let RecordRequest::AddCycle(cycle) = request {
        return Ok(writer.add_cycle(cycle));
    }
    let family = writer.plan_meant(request)?;
    let (plan, graph) = (family.typed(), plans::task_graph(&writer.index, &family.tasks).0);
    match request {
        RecordRequest::SetStatus(change) => {
            let (task, edit, entry) = set_status(&plan, &graph, change)?;
            Ok((Write::Edit(family.tasks[task].file.index, edit), entry))
        }
        RecordRequest::AddTask(task) => {
            refuse_archived(&plan)?;
            Ok(writer.add_task(family.plan.id, task.dependencies(&graph)?, task))
        }
        _ => {
            let edit = match plan.header.ok_or(Refusal::Unreadable(family.plan.file.index))? {
                header if header.is("status", "archived") => Edit::default(),
                header => may_archive(&graph, request).and_then(|_| set_word(header, "status", "archived"))?,
            };
            Ok((Write::Edit(family.plan.file.index, edit), Entry { name: plan.title().into(), ..Entry::default() }))
        }
    }
}

/// Newest first, as upstream lists them.
pub fn cycles(context: &Context) -> Vec<CycleSummary> {
    let mut cycles = Vec::from_iter(EntityIndex::new(context.files).all(&CYCLE));
    cycles.sort_by_cached_key(|Entity { id, record, .. }| {
        (Reverse((record.text("timestamp"), record.integer(ORDER))), *id)
    });
    cycles.iter().map(|cycle| CycleSummary::new(cycle.id, cycle.record)).collect()
}

/// A starter plan and its one task, if no plan is open and the latest is archived.
pub fn next_plan(context: &Context, write_context: &WriteContext) -> Option<[Write; 2]> {
    const PREVIOUS: &str = "previous_plan_archived";
    let writer = Writer { context, write_context, index: EntityIndex::new(context.files) };
    let plans = writer.index.all(&PLAN).filter_map(|plan| Some((plan, plan.record.record("header")?)));
    let followed: HashSet<&str> = plans.clone().filter_map(|(plan, _)| plan.record.text(PREVIOUS)).collect();
    let last = plans.filter(|(plan, _)| !followed.contains(plan.id));
    let (previous, header) = last.max_by_key(|(_, header)| (header.is("status", "open"), header.text("created")))?;
    if !header.is("status", "archived") {
        return None;
    }
    // In this layout an active plan is called open, and each task is a file of its own.
    let text = starter::plan(write_context.now.date(), Some(previous.id)).replace("status: active", "status: open");
    let (document, _) = Document::read(0, text.into(), Syntax::Yaml, &|_| false);
    let root = document.root()?;
    let fields = root.entries().filter(|(key, _)| key.text() != Some("tasks"));
    let record = Data::Map(fields.map(|(key, value)| (key.data(), value.data())).collect());
    let (plan, Entry { id, .. }) = writer.create(&PLAN, ["plan", "plan"], record);
    let name = root.get("tasks")?.items().next()?.get("name")?.text()?;
    let first = NewTask { name: name.into(), depends_on: Vec::new(), acceptance: Vec::new() };
    Some([plan, writer.add_task(&id, Vec::new(), &first).0])
}

struct Writer<'a> {
    context: &'a Context<'a>,
    write_context: &'a WriteContext<'a>,
    index: EntityIndex<'a>,
}

impl<'a> Writer<'a> {
    /// The plan whose file was named, else that of the task whose id was given, else the one that is open.
    fn plan_meant(&self, request: &RecordRequest) -> Answer<PlanRecords<'a>> {
        let (mut families, _) = plans::gather(self.context, &self.index);
        let task_id = match request {
            RecordRequest::SetStatus(SetStatus { task, .. }) => task.as_deref(),
            _ => None,
        };
        let position = |is_meant: &dyn Fn(&Entity) -> bool| {
            families.iter().position(|family| family.tasks.iter().chain([&family.plan]).any(is_meant))
        };
        let meant = position(&|entity| entity.file.member.is_named);
        if let Some(meant) = meant.or_else(|| position(&|entity| Some(entity.id) == task_id)) {
            return Ok(families.swap_remove(meant));
        }
        families.retain(|family| family.typed().status() == Some("open"));
        let shown = words::list(families.iter().map(|family| family.plan.name()), "and");
        match families.len() {
            1 => Ok(families.remove(0)),
            0 => Err(Refusal::PlanInDoubt("no plan is open".into())),
            _ => Err(Refusal::PlanInDoubt(format!("several plans are open: {shown}"))),
        }
    }

    /// A file in the style of another of its kind.
    fn create(&self, kind: &'static Kind, [artifact, folder]: [&str; 2], record: Data) -> (Write, Entry) {
        let stems = self.context.files.iter().map(|file| paths::stem(file.path()));
        let taken: HashSet<&str> =
            stems.chain(self.context.files.iter().filter_map(|file| Some(Entity::new(file)?.id))).collect();
        let (mut random, mut id) = (self.write_context.random.borrow_mut(), String::new());
        while id.is_empty() || taken.contains(&*id) {
            id = (0..LETTERS_IN_AN_ID).map(|_| random.lowercase()).collect();
        }
        let data = Data::map([("id", Data::text(&id)), ("artifact", Data::text(artifact)), ("record", record)]);
        let model = self.index.all(kind).last().map(|entity| &entity.file.document);
        let path = self.write_context.root.join(TREE).join(artifact).join(folder).join(format!("{id}.yaml"));
        (Write::Create(path, kind, edit::new_file(&data, model)), Entry { subject: id.clone(), id, ..Entry::default() })
    }

    fn add_task(&self, plan: &str, dependencies: Vec<&str>, task: &NewTask) -> (Write, Entry) {
        let record = Data::map([
            ("plan", Data::text(plan)),
            ("name", Data::text(&task.name)),
            ("status", Data::text(status_of(State::Pending))),
            ("depends_on", Data::List(dependencies.into_iter().map(Data::text).collect())),
            ("acceptance", task.criteria()),
        ]);
        let (write, entry) = self.create(&TASK, ["plan", "plan_task"], record);
        (write, Entry { name: task.name.clone(), ..entry })
    }

    fn add_cycle(&self, cycle: &NewCycle) -> (Write, Entry) {
        let highest = self.index.all(&CYCLE).filter_map(|cycle| cycle.record.integer(ORDER)).fold(0, i64::max);
        let order = (ORDER, Data::Literal(highest.saturating_add(1).to_string()));
        let record = Data::map(cycle.entries(self.write_context).into_iter().chain([order]));
        let (write, entry) = self.create(&CYCLE, ["progress", "progress_cycle"], record);
        let note = cycle.commit.as_ref().map(|_| "The commit was left out, as this layout keeps none.".into());
        (write, Entry { note, ..entry })
    }
}
