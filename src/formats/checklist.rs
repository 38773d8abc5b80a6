//! Plain Markdown checklists: OpenSpec's `openspec/changes/NAME/tasks.md`, and the lists that a project names.
//!
//! Every box is a task, as in OpenSpec's own count. There are no dependencies.

use std::path::{Path, PathBuf};

use chrono::NaiveDate;

use super::task_list::{self, Dialect, FILE_NAME, Layout, MarkdownList, dotted_id, prefixed_id};
use super::{File, Finder, Kind, tracked_lists};
use crate::finding::Finding;
use crate::model::graph::resolve::IdKey;
use crate::model::graph::schedule::Step;
use crate::syntax::Syntax;
use crate::syntax::checklist::{Checklist, TaskLine};
use crate::text::paths;

pub static CHECKLIST: Kind = Kind::new("checklist", Syntax::Markdown, "checklist").with_tasks();

/// The folder beside OpenSpec's open changes that holds the finished ones.
const ARCHIVE: &str = "archive";

/// The folder into which OpenSpec archives the change in `folder`.
pub fn archive_of(folder: &Path) -> PathBuf {
    folder.with_file_name(ARCHIVE)
}

/// The name of a change without the date that archiving puts before it: `loans` for `2026-06-02-loans`.
pub fn change_in_archive(folder: &Path) -> &str {
    let name = paths::name(folder);
    NaiveDate::parse_and_remainder(name, "%Y-%m-%d-").map_or(name, |(_, rest)| rest)
}

/// The folder of the open or archived OpenSpec change that `file` is in.
pub fn change_around(file: &Path) -> Option<&Path> {
    let is_top = |folder: &Path| {
        folder.ends_with(PlainList::MARKER) || PlainList::ARCHIVE.is_some_and(|it| folder.ends_with(it))
    };
    file.ancestors().skip(1).find(|folder| is_top(paths::parent(folder)))
}

pub struct PlainList;

impl Dialect for PlainList {
    const MARKER: &'static str = "openspec/changes";
    const ARCHIVE: Option<&'static str> = Some("openspec/changes/archive");
    const LAYOUT: Layout = Layout::Nested;
    const SKIPS_HIDDEN_FOLDERS: bool = true;
    const CITES_REQUIREMENTS: bool = false;
    const NAMES_FILES: bool = false;
    const KINDS: &'static [&'static Kind] = &[&CHECKLIST];

    fn kind_of(file_name: &str) -> Option<&'static Kind> {
        (file_name == FILE_NAME).then_some(&CHECKLIST)
    }

    fn other_lists(root: &Path, finder: &Finder) -> Vec<PathBuf> {
        let changes = root.join(Self::MARKER);
        let mut lists = tracked_lists::find(paths::parent(&changes), || open_changes(&changes, finder), finder);
        lists.retain(|path| !paths::name(path).eq_ignore_ascii_case(FILE_NAME));
        lists
    }

    fn read<'a>(file: &'a File<'a>) -> MarkdownList<'a> {
        let checklist = Checklist::read_every_box(&file.document, split_id);
        // Where both forms of id occur, `T001` and `1.` are different tasks.
        let has_dotted_ids = checklist.tasks.iter().any(|task| task.id.starts_with(|c: char| c.is_ascii_digit()));
        let id_key = if has_dotted_ids { dotted_id::key } else { prefixed_id::key };
        let parents = checklist.parents();
        let (steps, duplicates) = (steps(&checklist.tasks, &parents), duplicates(&checklist, &parents, id_key));
        let mut list = MarkdownList::new(file, checklist, id_key);
        for (index, step) in steps.into_iter().enumerate() {
            let line = &list.checklist.tasks[index];
            let title = if line.has_written_id() { task_list::after_id(line) } else { line.text };
            list.add(index, title, step);
        }
        list.findings.extend(list.unknown_marks(None).into_iter().map(Finding::warning));
        list.findings.extend(duplicates.into_iter().map(|finding| Finding { breaks_graph: false, ..finding }));
        list
    }
}

fn open_changes(folder: &Path, finder: &Finder) -> Vec<PathBuf> {
    let entries = finder.list_in_focus(folder).into_iter().filter(|entry| finder.is_folder(entry));
    entries.map(|entry| entry.path).filter(|path| !path.ends_with(ARCHIVE)).collect()
}

fn split_id(text: &str) -> Option<(&str, &str)> {
    dotted_id::split(text).or_else(|| prefixed_id::split(text))
}

/// Plain numbers such as `1.` and `2.` may start again in each part of a list, and below each task.
fn duplicates(checklist: &Checklist, parents: &[Option<usize>], id_key: IdKey) -> Vec<Finding> {
    let is_plain = |task: &TaskLine| task.id.bytes().all(|byte| byte.is_ascii_digit());
    let restarts = task_list::restarts_numbers(checklist.tasks.iter().filter(|task| is_plain(task)));
    let is_local = |task: usize| is_plain(&checklist.tasks[task]) && (restarts || parents[task].is_some());
    task_list::duplicates(checklist, id_key, is_local)
}

/// Tasks run in the order of the file, but a task comes after its sub-tasks. Those are the boxes that are indented
/// below it, or whose ids extend its own, as `2.1` extends `2`.
fn steps(tasks: &[TaskLine], parents: &[Option<usize>]) -> Vec<Step> {
    let extends = |inner: &TaskLine, outer: &TaskLine| dotted_id::groups_of(&inner.id).any(|group| group == outer.id);
    let (mut order, mut open) = (Vec::with_capacity(tasks.len()), Vec::new());
    for (index, task) in tasks.iter().enumerate() {
        while let Some(outer) = open.pop_if(|outer| parents[index] != Some(*outer) && !extends(task, &tasks[*outer])) {
            order.push(outer);
        }
        open.push(index);
    }
    order.extend(open.into_iter().rev());
    let mut steps = vec![Step::default(); tasks.len()];
    for (number, task) in order.into_iter().enumerate() {
        steps[task] = Step::new(number);
    }
    steps
}
