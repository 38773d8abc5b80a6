//! Finds the folders that hold a Markdown list, and the files that are read with it.

use std::path::{Path, PathBuf};

use super::Dialect;
use crate::formats::{Finder, Kind, Member};
use crate::model::snapshot::{DirEntry, FileKind, Snapshot};
use crate::text::paths;

/// Where the lists are, below one of [`Dialect::FOLDERS`].
#[derive(Clone, Copy, PartialEq)]
pub enum Layout {
    /// In any folder below it.
    Nested,
    /// In any folder below it that is not inside the folder of another list.
    Outermost,
}

/// The files of each unit in the project at `root`.
pub fn find_lists<D: Dialect>(root: &Path, finder: &Finder) -> Vec<Vec<Member>> {
    let snapshot = finder.snapshot;
    let (mut units, mut searched) = (Vec::new(), Vec::<PathBuf>::new());
    for top in D::FOLDERS.iter().map(|folder| root.join(folder)).filter(|top| snapshot.is_folder(top)) {
        // One of the folders may be a link to another.
        if searched.iter().all(|other| snapshot.leads_out_of(other, &top)) {
            search::<D>(&top, finder, &mut units);
            searched.push(top);
        }
    }
    units
}

fn search<D: Dialect>(top: &Path, finder: &Finder, units: &mut Vec<Vec<Member>>) {
    let snapshot = finder.snapshot;
    // Each folder comes with whether a link led to it.
    let mut folders = subfolders(top, finder.list_in_focus(top), false, snapshot);
    folders.retain(|(folder, _)| D::ARCHIVE.is_none_or(|archive| !folder.ends_with(archive)));
    while let Some((folder, is_linked)) = folders.pop() {
        if D::SKIPS_HIDDEN_FOLDERS && paths::name(&folder).starts_with('.') {
            continue;
        }
        let (mut members, mut others) = (Vec::new(), Vec::new());
        // A list is checked with the files beside it, so those are wanted even if they are not in the focus.
        for entry in finder.list(&folder) {
            match kind_of::<D>(&entry.path) {
                Some(kind) if entry.kind == FileKind::File || finder.has_file(&entry.path) => {
                    members.push(Member::new(entry.path, kind));
                }
                None if finder.is_in_focus(&entry.path) => others.push(entry),
                _ => {}
            }
        }
        if D::LAYOUT == Layout::Nested || (D::LAYOUT == Layout::Outermost && members.is_empty()) {
            folders.extend(subfolders(top, others, is_linked, snapshot));
        }
        if !members.is_empty() {
            units.push(members);
        }
    }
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

/// The folders that stand for a spec, a feature or a change, whether or not they have a list yet.
pub fn plan_folders<D: Dialect>(root: &Path, finder: &Finder, is_wanted: &dyn Fn(&Path) -> bool) -> Vec<PathBuf> {
    let mut folders = Vec::new();
    for top in D::FOLDERS {
        for entry in finder.list(&root.join(top)) {
            let is_archive = D::ARCHIVE.is_some_and(|archive| entry.path.ends_with(archive));
            if entry.kind != FileKind::Folder
                || is_archive
                || paths::name(&entry.path).starts_with('.')
                || !is_wanted(&entry.path)
            {
                continue;
            }
            // Other tools keep their files in a `specs/` too.
            if top.starts_with(D::MARKER)
                || finder.list(&entry.path).iter().any(|file| paths::has_extension(&file.path, "md"))
            {
                folders.push(entry.path);
            }
        }
    }
    folders
}

/// The kind of a file in a list's folder. Its name may be in any letter case.
pub fn kind_of<D: Dialect>(path: &Path) -> Option<&'static Kind> {
    D::kind_of(&paths::name(path).to_ascii_lowercase())
}

/// The lists of the finished work in the project at `root`.
pub fn archived_lists<D: Dialect>(root: &Path, snapshot: &dyn Snapshot) -> Vec<Member> {
    let mut units = Vec::new();
    if let Some(archive) = D::ARCHIVE {
        // The archive is history, so a folder that cannot be listed must not stop the check of today's work.
        search::<D>(&root.join(archive), &Finder::new(snapshot, None), &mut units);
    }
    units.into_iter().flatten().map(|member| Member { is_archived: true, ..member }).collect()
}
