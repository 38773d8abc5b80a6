//! The [`Format`] of every system that keeps its tasks as Markdown checkboxes.
//!
//! A system implements [`Dialect`], which says where its files are and how to read its notation. It then gets the
//! shared rules, `next`, the writers and the rules against a base from here.

mod discovery;
mod history;
mod line_merge;
mod list;
mod merge;
mod placeholders;
mod task_ids;
mod ticking;
mod unread;

use std::path::Path;

pub use discovery::Layout;
pub use list::{FILE_NAME, MarkdownList, after_id, duplicates, name, restarts_numbers, task};
pub use task_ids::{dotted_id, prefixed_id};

use super::merging::{MergeInput, MergeOutput, Unmergeable};
use super::recording::{EditablePlan, RecordRequest, RecordResult};
use super::{Context, File, Format, Kind, Member, Snapshots, Unit, format_of, losses};
use crate::model::Finding;
use crate::model::error::Result;
use crate::model::graph::schedule::Schedule;
use crate::model::matching::Identity;
use crate::model::snapshot::Snapshot;
use crate::syntax::checklist::TaskLine;
use crate::text::paths;

pub trait Dialect: Sync + 'static {
    /// The path that makes the folder above it a project.
    const MARKER: &'static str;
    /// The folders of a project in which lists are looked for.
    const FOLDERS: &'static [&'static str] = &[Self::MARKER];
    const LAYOUT: Layout;
    /// The kind of the list, and those of the files that are read with it.
    const KINDS: &'static [&'static Kind];

    /// The kind of a file with this name in a list's folder.
    fn kind_of(file_name: &str) -> Option<&'static Kind>;

    /// Reads the tasks, their order and their dependencies.
    fn read<'a>(file: &'a File<'a>) -> MarkdownList<'a>;

    /// Runs the system's own rules. `list` is None in a unit that has no list yet.
    fn own_rules(_list: Option<&MarkdownList>, _context: &Context) -> Vec<Finding> {
        Vec::new()
    }

    /// See [`Format::check_folders`].
    fn folder_rules(_context: &Context, _versions: &Snapshots) -> Vec<Finding> {
        Vec::new()
    }

    /// The text of the requirements that a task cites.
    fn cited_criteria(_list: &MarkdownList, _task: &TaskLine, _context: &Context) -> Vec<String> {
        Vec::new()
    }
}

fn list_file<'a>(context: &Context<'a>) -> Option<&'a File<'a>> {
    context.files.iter().find(|file| file.kind.has_tasks)
}

fn run_rules<D: Dialect>(context: &Context, list: Option<MarkdownList>) -> Vec<Finding> {
    let mut findings = D::own_rules(list.as_ref(), context);
    findings.extend(context.files.iter().filter_map(placeholders::check));
    if let Some(list) = list {
        findings.extend(history::check::<D>(context, &list));
        findings.extend(list.into_findings());
    }
    findings
}

impl<D: Dialect> Format for D {
    fn marker(&self) -> Option<&'static str> {
        Some(D::MARKER)
    }

    fn folder(&self) -> Option<&'static str> {
        D::FOLDERS.first().copied()
    }

    fn kinds(&self) -> &'static [&'static Kind] {
        D::KINDS
    }

    fn discover(&self, root: &Path, snapshot: &dyn Snapshot) -> Result<Vec<Unit>> {
        Ok(discovery::find::<D>(root, snapshot)?
            .into_iter()
            .map(|members| Unit::new(format_of(D::KINDS[0]), members))
            .collect())
    }

    fn has_unit_per_folder(&self) -> bool {
        true
    }

    fn entries<'a>(&self, file: &'a File) -> Vec<(String, Identity<'a>)> {
        if !file.kind.has_tasks {
            return Vec::new();
        }
        let list = D::read(file);
        list.graph.indices().map(|task| (list.graph.task(task).id.to_string(), list.identity(task))).collect()
    }

    fn kind_beside_list(&self, path: &Path) -> Option<&'static Kind> {
        D::kind_of(paths::name(path)).filter(|kind| !kind.has_tasks)
    }

    fn check_folders(&self, context: &Context, versions: &Snapshots) -> Vec<Finding> {
        D::folder_rules(context, versions)
    }

    fn check(&self, context: &Context) -> Vec<Finding> {
        run_rules::<D>(context, list_file(context).map(D::read))
    }

    fn check_and_schedule(&self, context: &Context) -> (Vec<Finding>, Vec<Schedule>) {
        let list = list_file(context).map(D::read);
        let schedules = Vec::from_iter(list.as_ref().and_then(|list| list.schedule()));
        (run_rules::<D>(context, list), schedules)
    }

    fn base_members(&self, unit: &Unit, revision: &dyn Snapshot) -> Vec<Member> {
        history::base_members(unit, revision)
    }

    fn can_merge(&self, kind: &Kind) -> bool {
        kind.has_tasks
    }

    fn merge(&self, input: &MergeInput) -> Result<MergeOutput, Unmergeable> {
        merge::merge(input, D::read)
    }

    fn schedules(&self, context: &Context) -> Vec<Schedule> {
        Vec::from_iter(list_file(context).and_then(|file| D::read(file).schedule()))
    }

    fn editable_plan<'a>(
        &self,
        context: &'a Context<'a>,
        request: &RecordRequest,
    ) -> RecordResult<Box<dyn EditablePlan<'a> + 'a>> {
        Ok(Box::new(ticking::MarkdownPlan::read::<D>(context, request)?))
    }

    fn task_list<'a>(&self, file: &'a File<'a>) -> Option<losses::TaskList<'a>> {
        (file.kind.has_tasks && file.document.is_readable()).then(|| history::comparable(&D::read(file), |_| true))
    }
}
