//! Agentera's state under `.agentera/`: in single files such as `plan.yaml`, or in the layout of [`entities`].

pub mod artifacts;
pub mod budget;
pub mod compaction;
pub mod entities;
pub mod history;
pub mod layout;
pub mod log;
mod merge;
mod numbering;
pub mod plan;
pub mod progress;
pub mod recording;
mod references;
pub mod starter;

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use super::entry_changes::{self, EntryChange};
use super::losses::{ListKind, TaskList};
use super::merging::{MergeInput, MergeOutput, Unmergeable};
use super::recording::{EditablePlan, RecordRequest, RecordResult};
use super::{Context, File, FilePolicy, Format, Kind, Member, Unit};
use crate::finding::{Finding, Rule};
use crate::model::error::Result;
use crate::model::graph::schedule::Schedule;
use crate::model::matching::Identity;
use crate::model::schema::Schema;
use crate::model::snapshot::Snapshot;
use crate::syntax::{Node, Syntax};

pub const FOLDER: &str = ".agentera";
pub const CONFIG_FILE: &str = ".agentera/check.yaml";

pub static PLAN: Kind =
    Kind::new("plan", Syntax::Yaml, "plan").with_tasks().with_signature(&["header", "what", "why", "scope", "tasks"]);
pub static PROGRESS: Kind = Kind::new("progress", Syntax::Yaml, "progress").with_signature(&["cycles", "archive"]);
/// A placeholder for a missing progress log, so that the rules against a base can report that it was deleted.
static ABSENT_LOG: Kind = Kind { schema: None, ..Kind::new("absent", Syntax::Unread, "") };
pub static SINGLE_FILES: [&Kind; 2] = [&PLAN, &PROGRESS];

pub struct Agentera;

impl Format for Agentera {
    fn marker(&self) -> Option<&'static str> {
        Some(FOLDER)
    }

    fn kinds(&self) -> &'static [&'static Kind] {
        static KINDS: LazyLock<Vec<&Kind>> =
            LazyLock::new(|| SINGLE_FILES.into_iter().chain(artifacts::KINDS).chain(entities::kinds()).collect());
        &KINDS
    }

    fn discover(&self, root: &Path, snapshot: &dyn Snapshot) -> Result<Vec<Unit>> {
        match entities::is_in_use(root, snapshot)? {
            true => entities::discover(root, snapshot),
            false => layout::discover(root, snapshot),
        }
    }

    fn files_elsewhere(&self, root: &Path, snapshot: &dyn Snapshot) -> Vec<PathBuf> {
        layout::Mapping::read(root, snapshot).map(|mapping| mapping.paths()).unwrap_or_default()
    }

    fn kind_by_name(&self, path: &Path) -> Option<&'static Kind> {
        SINGLE_FILES.into_iter().find(|kind| artifacts::is_named_for(kind, path))
    }

    fn recognises(&self, kind: &Kind, root: Node, schema: &Schema) -> bool {
        schema.shares_a_key(kind.name, root)
    }

    fn base_members(&self, unit: &Unit, revision: &dyn Snapshot) -> Vec<Member> {
        history::base_members(unit, revision).into_iter().chain(entities::base_members(unit, revision)).collect()
    }

    fn entries<'a>(&self, file: &'a File) -> Vec<(String, Identity<'a>)> {
        history::entries(file)
    }

    fn check(&self, context: &Context) -> Vec<Finding> {
        let mut findings = entities::check(context);
        findings.extend(history::check(context));
        for (file, record) in context.records_of(&PLAN) {
            if file.member.is_archived {
                findings.extend(plan::unfinished_in_archive(&plan::Plan::new(record), context.base));
                continue;
            }
            findings.extend(plan::check(&plan::Plan::new(record), context.edition));
            findings.extend(references::previous_plan(record));
        }
        for (_, record) in context.records_of(&PROGRESS) {
            let log = log::Log::new(record);
            findings.extend(progress::check(context, &log));
        }
        let is_artifact = |file: &&File| {
            file.kind.schema.is_some() && (artifacts::KINDS.contains(&file.kind) || !self.kinds().contains(&file.kind))
        };
        for file in context.files.iter().filter(is_artifact) {
            findings.extend(file.record().into_iter().flat_map(|root| artifacts::check(file, root)));
        }
        findings
    }

    fn schedules(&self, context: &Context) -> Vec<Schedule> {
        let plans = context.records_of(&PLAN).map(|(file, record)| (file.index, plan::Plan::new(record)));
        plans
            .filter_map(|(file, plan)| plan.schedule(file, &plan.graph().0))
            .chain(entities::schedules(context))
            .collect()
    }

    fn editable_plan<'a>(
        &self,
        context: &'a Context<'a>,
        request: &RecordRequest,
    ) -> RecordResult<Box<dyn EditablePlan<'a> + 'a>> {
        Ok(Box::new(recording::YamlPlan::read(context, request)?))
    }

    fn task_list<'a>(&self, file: &'a File<'a>) -> Option<TaskList<'a>> {
        if file.is(&PLAN) {
            Some(history::task_list(&plan::Plan::new(file.record()?)))
        } else {
            entities::task_list(file)
        }
    }

    fn entry_changes(&self, old: Option<&File>, new: Option<&File>) -> Vec<EntryChange> {
        match new {
            Some(new) if !new.kind.has_tasks => history::logged_cycles(old, new),
            _ => entry_changes::of_task_files(old, new, ListKind::Plan),
        }
    }

    fn can_merge(&self, kind: &Kind) -> bool {
        *kind == PLAN || history::LOGS.contains(&kind) || *kind == entities::TASK
    }

    fn merge(&self, input: &MergeInput) -> Result<MergeOutput, Unmergeable> {
        merge::merge(input)
    }

    fn plan_of_each_file(&self, context: &Context) -> Vec<(usize, Option<usize>)> {
        entities::plan_of_each_file(context)
    }

    fn policies(&self, context: &Context) -> Vec<(usize, FilePolicy)> {
        let archived = context.files.iter().filter(|file| file.member.is_archived);
        let archived =
            archived.map(|file| (file.index, FilePolicy::Only(&[Rule::MergeConflict, Rule::UnfinishedTasks])));
        archived.chain(entities::policies(context)).collect()
    }
}
