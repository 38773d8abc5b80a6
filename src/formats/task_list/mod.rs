//! The [`Format`] of every system that keeps its tasks as Markdown checkboxes.
//!
//! A system implements [`Dialect`], which says where its files are and how to read its notation. It then gets the
//! shared rules, `next`, the writers and the rules against a base from here.

mod history;
mod line_merge;
mod list;
mod merge;
mod placeholders;
mod recording;
mod task_ids;
mod unread;

use std::path::{Path, PathBuf};

use super::merging::{MergeInput, MergeOutput, Unmergeable};
use super::recording::{EditablePlan, RecordRequest, RecordResult};
use super::{Context, File, Format, Kind, Member, Snapshots, Unit, format_of, losses};
use crate::finding::Finding;
use crate::model::error::Result;
use crate::model::graph::schedule::Schedule;
use crate::model::matching::Identity;
use crate::model::snapshot::{DirEntry, FileKind, Snapshot};
use crate::syntax::checklist::TaskLine;
use crate::text::paths;

pub use list::{FILE_NAME, MarkdownList, after_id, duplicates, name, restarts_numbers, task};
pub use task_ids::{dotted_id, prefixed_id};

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
        Ok(find_lists::<D>(root, snapshot)?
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
        run_rules::<D>(context, context.plan_file().map(D::read))
    }

    fn check_and_schedule(&self, context: &Context) -> (Vec<Finding>, Vec<Schedule>) {
        let list = context.plan_file().map(D::read);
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
        Vec::from_iter(context.plan_file().and_then(|file| D::read(file).schedule()))
    }

    fn editable_plan<'a>(
        &self,
        context: &'a Context<'a>,
        request: &RecordRequest,
    ) -> RecordResult<Box<dyn EditablePlan<'a> + 'a>> {
        Ok(Box::new(recording::MarkdownPlan::read::<D>(context, request)?))
    }

    fn task_list<'a>(&self, file: &'a File<'a>) -> Option<losses::TaskList<'a>> {
        (file.kind.has_tasks && file.document.is_readable()).then(|| history::comparable(&D::read(file), |_| true))
    }
}

/// Where the lists are, below one of [`Dialect::FOLDERS`].
#[derive(Clone, Copy, PartialEq)]
pub enum Layout {
    /// In the folders directly below it, other than the one with this name.
    FlatExcept(&'static str),
    /// In any folder below it.
    Nested,
    /// In any folder below it that is not inside the folder of another list.
    Outermost,
}

/// The files of each unit in the project at `root`.
fn find_lists<D: Dialect>(root: &Path, snapshot: &dyn Snapshot) -> Result<Vec<Vec<Member>>> {
    let (mut units, mut searched) = (Vec::new(), Vec::<PathBuf>::new());
    for top in D::FOLDERS.iter().map(|folder| root.join(folder)).filter(|top| snapshot.is_folder(top)) {
        // One of the folders may be a link to another.
        if searched.iter().all(|other| snapshot.leads_out_of(other, &top)) {
            search::<D>(&top, snapshot, &mut units)?;
            searched.push(top);
        }
    }
    Ok(units)
}

fn search<D: Dialect>(top: &Path, snapshot: &dyn Snapshot, units: &mut Vec<Vec<Member>>) -> Result<()> {
    // Each folder comes with whether a link led to it.
    let mut folders = subfolders(top, snapshot.list(top)?, false, snapshot);
    if let Layout::FlatExcept(skipped) = D::LAYOUT {
        folders.retain(|(folder, _)| paths::name(folder) != skipped);
    }
    while let Some((folder, is_linked)) = folders.pop() {
        let (mut members, mut others) = (Vec::new(), Vec::new());
        for entry in snapshot.list(&folder)? {
            match D::kind_of(paths::name(&entry.path)) {
                Some(kind) if entry.kind == FileKind::File || snapshot.has_file(&entry.path)? => {
                    members.push(Member::new(entry.path, kind));
                }
                Some(_) => {}
                None => others.push(entry),
            }
        }
        if D::LAYOUT == Layout::Nested || (D::LAYOUT == Layout::Outermost && members.is_empty()) {
            folders.extend(subfolders(top, others, is_linked, snapshot));
        }
        if !members.is_empty() {
            units.push(members);
        }
    }
    Ok(())
}

/// The folders among `entries`. To keep the search from going in a circle, it follows no link below another link, and
/// none that leads to a folder inside or above `top`.
fn subfolders(top: &Path, entries: Vec<DirEntry>, is_linked: bool, snapshot: &dyn Snapshot) -> Vec<(PathBuf, bool)> {
    let leads_elsewhere = |link: &Path| snapshot.leads_out_of(top, link) && snapshot.leads_out_of(link, top);
    let mut folders = Vec::new();
    for DirEntry { path, kind } in entries {
        match kind {
            FileKind::Folder => folders.push((path, is_linked)),
            FileKind::Link if !is_linked && snapshot.is_folder(&path) && leads_elsewhere(&path) => {
                folders.push((path, true));
            }
            _ => {}
        }
    }
    folders
}
