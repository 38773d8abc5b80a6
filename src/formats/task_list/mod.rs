//! The [`Format`] of every system that keeps its tasks as Markdown checkboxes.
//!
//! A system implements [`Dialect`], which says where its files are and how to read its notation. It then gets the
//! shared rules, `next`, the writers, the merge and the rules against a base from here.

mod discovery;
mod history;
mod index;
mod list;
mod merge;
pub mod named_files;
mod placeholders;
mod recording;
mod task_ids;
mod unread;

use std::path::{Path, PathBuf};

use super::merging::{FilesToCome, Merge};
use super::recording::Editor;
use super::{Analysis, Context, File, FilePolicy, Finder, Format, FormatInfo, Kind, Member, Unit, format_of};
use crate::finding::Finding;
use crate::model::error::Result;
use crate::model::index::Index;
use crate::model::snapshot::Snapshot;
use crate::text::paths;

pub use discovery::Layout;
pub use list::{FILE_NAME, MarkdownList, after_id, defined_twice, duplicates, name, restarts_numbers};
pub use task_ids::{dotted_id, prefixed_id};

pub trait Dialect: Sync + 'static {
    /// The path that makes the folder above it a project.
    const MARKER: &'static str;
    /// The folders of a project in which lists are looked for.
    const FOLDERS: &'static [&'static str] = &[Self::MARKER];
    /// The folder to which finished lists are moved.
    const ARCHIVE: Option<&'static str> = None;
    const LAYOUT: Layout;
    /// Whether the system ignores the folders whose name starts with a dot.
    const SKIPS_HIDDEN_FOLDERS: bool = false;
    /// The kind of the list, and those of the files that are read with it.
    const KINDS: &'static [&'static Kind];
    /// Whether the system's tasks name the files that they write exactly enough for `done-without-file`.
    const NAMES_FILES: bool = true;

    /// Whether its tasks cite the requirements of a file beside the list.
    const CITES_REQUIREMENTS: bool = true;

    /// The kind of a file in a list's folder. The name is in lower case.
    fn kind_of(file_name: &str) -> Option<&'static Kind>;

    /// The lists of a project that are not named `tasks.md`.
    fn other_lists(_root: &Path, _finder: &Finder) -> Vec<PathBuf> {
        Vec::new()
    }

    /// Reads the tasks, their order and their dependencies.
    fn read<'a>(file: &'a File<'a>) -> MarkdownList<'a>;

    /// Reads the requirements in `files` and the list's citations of them, and returns what is wrong with those. If
    /// there is an `index`, it adds both to it. `list` is None in a unit that has no list yet.
    fn read_requirements(_list: Option<&MarkdownList>, _files: &[&File], _index: Option<&mut Index>) -> Vec<Finding> {
        Vec::new()
    }

    /// Runs the system's other rules.
    fn own_rules(_list: Option<&MarkdownList>, _context: &Context) -> Vec<Finding> {
        Vec::new()
    }
}

/// The index of a unit, and the findings about its requirements and citations.
fn read_index<D: Dialect>(list: Option<&MarkdownList>, files: &[&File]) -> (Index, Vec<Finding>) {
    let mut index = list.map_or_else(|| Index { is_markdown: true, ..Index::default() }, index::of_tasks);
    let findings = D::read_requirements(list, files, Some(&mut index));
    index.sort_references();
    if let Some(list) = list {
        index::add_bare_names(&mut index, list);
    }
    (index, findings)
}

impl<D: Dialect> Format for D {
    fn info(&self) -> FormatInfo {
        FormatInfo {
            folder: D::FOLDERS.first().copied(),
            archive: D::ARCHIVE,
            follows_focus: true,
            may_be_empty: true,
            has_cited_requirements: D::CITES_REQUIREMENTS,
            ..FormatInfo::marked_by(&[D::MARKER])
        }
    }

    fn kinds(&self) -> &'static [&'static Kind] {
        D::KINDS
    }

    fn discover(&self, root: &Path, finder: &Finder) -> Vec<Unit> {
        let mut units = discovery::find_lists::<D>(root, finder);
        units.extend(D::other_lists(root, finder).into_iter().map(|path| vec![Member::new(path, D::KINDS[0])]));
        units.into_iter().map(|members| Unit::new(format_of(D::KINDS[0]), members)).collect()
    }

    fn plan_folders(&self, root: &Path, finder: &Finder, is_wanted: &dyn Fn(&Path) -> bool) -> Vec<PathBuf> {
        discovery::plan_folders::<D>(root, finder, is_wanted)
    }

    fn archived(&self, root: &Path, snapshot: &dyn Snapshot) -> Vec<Member> {
        discovery::archived_lists::<D>(root, snapshot)
    }

    fn kind_beside_list(&self, path: &Path) -> Option<&'static Kind> {
        discovery::kind_of::<D>(path).filter(|kind| !kind.has_tasks)
    }

    fn analyze(&self, context: &Context) -> Analysis {
        let list = context.plan_file().map(D::read);
        let mut analysis = Analysis::default();
        if let Some(list) = list.as_ref().filter(|list| list.file.member.is_archived) {
            analysis.findings = history::unfinished_in_archive::<D>(context, list);
            analysis.policies = vec![(list.file.index, FilePolicy::ARCHIVED)];
            return analysis;
        }
        let files = Vec::from_iter(context.files);
        // A plain check needs no copy of the names, which would add a tenth to its time.
        if context.needs_index || !context.base.is_empty() {
            (analysis.index, analysis.findings) = read_index::<D>(list.as_ref(), &files);
        } else {
            analysis.findings = D::read_requirements(list.as_ref(), &files, None);
        }
        analysis.findings.extend(D::own_rules(list.as_ref(), context));
        analysis.findings.extend(context.files.iter().filter_map(placeholders::check));
        let Some(mut list) = list else { return analysis };
        if context.needs_plans {
            analysis.plans.extend(list.schedule());
        }
        analysis.findings.extend(list.take_findings());
        history::check::<D>(context, &list, &analysis.index, &mut analysis.findings);
        analysis
    }

    fn index(&self, files: &[&File]) -> Option<Index> {
        let list = files.iter().find(|file| file.kind.has_tasks);
        if list.is_some_and(|file| !file.document.is_readable()) {
            return None;
        }
        Some(read_index::<D>(list.map(|file| D::read(file)).as_ref(), files).0)
    }

    /// A list is compared only with the one at its own path, so a whole spec may be moved or deleted.
    fn base_members(&self, unit: &Unit, revision: &dyn Snapshot) -> Vec<Member> {
        let Some(list) = unit.plan_member().filter(|list| revision.kind(&list.path).is_some()) else {
            return Vec::new();
        };
        let mut members = vec![list.clone()];
        if D::KINDS.len() > 1 {
            for entry in revision.list(paths::parent(&list.path)).unwrap_or_default() {
                members.extend(self.kind_beside_list(&entry.path).map(|kind| Member::new(entry.path, kind)));
            }
        }
        members
    }

    fn merger(&self, kind: &Kind) -> Option<&dyn Merge> {
        if kind.has_tasks { Some(self) } else { None }
    }

    fn files_to_come(&self, _root: &Path, _snapshot: &dyn Snapshot) -> Result<FilesToCome> {
        let globs = Vec::from_iter(self.info().folder.map(|folder| format!("{folder}/**/{FILE_NAME}")));
        Ok(FilesToCome { globs, ..FilesToCome::default() })
    }

    fn editor(&self) -> Option<&dyn Editor> {
        Some(self)
    }
}
