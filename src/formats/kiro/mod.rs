//! Kiro: the task list and the requirements of each spec under `.kiro/specs/`.

mod citations;
mod id;
mod labels;
mod plan;
mod requirements;
mod tasks;
mod waves;

use std::path::Path;

use self::tasks::Tasks;
use super::recording::{Answer, RecordRequest, WriteContext};
use super::task_list::{self, history, ticking};
use super::{Context, Format, Kind, Member, Unit};
use crate::model::Finding;
use crate::model::error::Result;
use crate::model::graph::schedule::Schedule;
use crate::model::snapshot::{FileKind, Snapshot};
use crate::syntax::Syntax;
use crate::text::paths;

const FOLDER: &str = ".kiro/specs";

static TASKS: Kind = Kind::new("kiro-tasks", Syntax::Markdown, "kiro").with_tasks();
static REQUIREMENTS: Kind = Kind::new("kiro-requirements", Syntax::Markdown, "kiro");

pub struct Kiro;

fn kind_of(path: &Path) -> Option<&'static Kind> {
    match paths::name(path) {
        "tasks.md" => Some(&TASKS),
        "bugfix.md" => Some(&REQUIREMENTS),
        name => (name.starts_with("requirements") && name.ends_with(".md")).then_some(&REQUIREMENTS),
    }
}

impl Format for Kiro {
    fn marker(&self) -> Option<&'static str> {
        Some(FOLDER)
    }

    fn kinds(&self) -> &'static [&'static Kind] {
        static KINDS: [&Kind; 2] = [&TASKS, &REQUIREMENTS];
        &KINDS
    }

    fn discover(&self, root: &Path, snapshot: &dyn Snapshot) -> Result<Vec<Unit>> {
        let (mut units, mut folders) = (Vec::new(), snapshot.folders(&root.join(FOLDER))?);
        while let Some(folder) = folders.pop() {
            let mut members = Vec::new();
            for entry in snapshot.list(&folder)? {
                match kind_of(&entry.path) {
                    Some(kind) if entry.kind == FileKind::File || snapshot.has_file(&entry.path)? => {
                        members.push(Member::new(entry.path, kind));
                    }
                    // A link is not followed this deep, as it may lead in a circle.
                    None if entry.kind == FileKind::Folder => folders.push(entry.path),
                    _ => {}
                }
            }
            units.push(Unit::new(&Kiro, members));
        }
        Ok(units)
    }

    fn check(&self, context: &Context) -> Vec<Finding> {
        let Some(file) = context.files_of(&TASKS).next() else { return Vec::new() };
        let tasks = Tasks::read(&file.document);
        let mut findings = plan::read(file, &tasks).into_findings();
        findings.extend(tasks.duplicates().chain(tasks.unfinished_groups()));
        findings.extend(task_list::unknown_marks(&tasks.list, "queued"));
        findings.extend(citations::check(&tasks.list, context.files_of(&REQUIREMENTS).map(|file| &file.document)));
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
        let is_same = |own: &str, given: &str| Some(own) == id::whole(given);
        let named = change.task.as_deref().map(|task| ticking::named(&tasks.list, task, is_same)).transpose()?;
        let mut plan = plan::read(file, &tasks);
        named.into_iter().for_each(|entry| plan::admit_group(&mut plan, &tasks, entry, change.state));
        plan.tick(&tasks.list, named, change)
    }
}
