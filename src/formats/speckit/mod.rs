//! GitHub Spec Kit: the task list and the spec of each feature in `specs/`, in a project with `.specify/`.

mod collisions;
mod id;
mod plan;
mod prose;
mod spec;
mod tasks;

use std::path::Path;

use self::tasks::Tasks;
use super::recording::{Answer, RecordRequest, WriteContext};
use super::task_list::{self, history, ticking};
use super::{Context, Format, Kind, Member, Unit};
use crate::model::Finding;
use crate::model::error::Result;
use crate::model::graph::schedule::Schedule;
use crate::model::snapshot::Snapshot;
use crate::syntax::Syntax;
use crate::text::paths;

const FEATURES: &str = "specs";

static TASKS: Kind = Kind::new("speckit-tasks", Syntax::Markdown, "speckit").with_tasks();
static SPEC: Kind = Kind::new("speckit-spec", Syntax::Markdown, "speckit");

pub struct SpecKit;

fn kind_of(path: &Path) -> Option<&'static Kind> {
    match paths::name(path) {
        "tasks.md" => Some(&TASKS),
        "spec.md" => Some(&SPEC),
        _ => None,
    }
}

impl Format for SpecKit {
    fn marker(&self) -> Option<&'static str> {
        Some(".specify")
    }

    fn folder(&self) -> Option<&'static str> {
        Some(FEATURES)
    }

    fn kinds(&self) -> &'static [&'static Kind] {
        static KINDS: [&Kind; 2] = [&TASKS, &SPEC];
        &KINDS
    }

    fn discover(&self, root: &Path, snapshot: &dyn Snapshot) -> Result<Vec<Unit>> {
        let features = snapshot.folders(&root.join(FEATURES))?;
        features.iter().map(|feature| Ok(Unit::new(&SpecKit, Member::all_in(feature, snapshot, kind_of)?))).collect()
    }

    fn check(&self, context: &Context) -> Vec<Finding> {
        let Some(file) = context.files_of(&TASKS).next() else { return Vec::new() };
        let tasks = Tasks::read(&file.document);
        let plan = plan::read(file, &tasks);
        let mut findings = collisions::check(&tasks, &plan);
        findings.extend(plan.into_findings());
        findings.extend(task_list::unknown_marks(&tasks.list, "deferred"));
        findings.extend(context.files_of(&SPEC).flat_map(|spec| spec::check(&spec.document, &tasks)));
        findings.extend(history::check(context, &file.document, |document| {
            let tasks = Tasks::read(document);
            let work = tasks.work().collect();
            (tasks.list, work)
        }));
        findings
    }

    fn earlier(&self, unit: &Unit, revision: &dyn Snapshot) -> Vec<Member> {
        history::earlier(unit, revision)
    }

    fn schedules(&self, context: &Context) -> Vec<Schedule> {
        context.files_of(&TASKS).filter_map(|file| plan::read(file, &Tasks::read(&file.document)).schedule()).collect()
    }

    fn record(&self, context: &Context, request: &RecordRequest, _occasion: &WriteContext) -> Answer {
        let (file, change) = ticking::status_change(context.files_of(&TASKS).next(), request)?;
        let tasks = Tasks::read(&file.document);
        let named =
            change.task.as_deref().map(|task| ticking::named(&tasks.list, task, id::is_typed_as)).transpose()?;
        plan::read(file, &tasks).tick(&tasks.list, named, change)
    }
}
