//! Where OpenSpec keeps its main specs and deltas, and which of them belong together.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::{DELTA, SPEC};
use crate::formats::{Finder, Member, Role, plain};
use crate::model::snapshot::{DirEntry, FileKind, Snapshot};
use crate::text::{PathSet, paths};

pub const SPECS: &str = "openspec/specs";
pub const CHANGES: &str = "openspec/changes";
pub const ARCHIVE: &str = "openspec/changes/archive";
pub const CONFIG: &str = "openspec/config.yaml";

/// The name of a main spec or a delta. OpenSpec reads it in no other letter case.
pub const FILE_NAME: &str = "spec.md";
/// The folder of a change that holds its deltas.
const DELTAS: &str = "specs";
const SETTINGS: &str = ".openspec.yaml";

/// The folders of one project.
pub struct Layout {
    specs: PathBuf,
    changes: PathBuf,
    pub archive: PathBuf,
}

/// A path below a change's `specs/`.
pub struct InChange<'p> {
    pub change: &'p Path,
    /// The folders between `specs/` and the file, such as `quay/crane`.
    pub capability: &'p Path,
    /// Whether the change lies in another folder, where OpenSpec does not look for it.
    pub is_nested: bool,
}

pub fn delta_path(change: &Path, capability: &Path) -> PathBuf {
    change.join(DELTAS).join(capability).join(FILE_NAME)
}

pub fn settings_path(change: &Path) -> PathBuf {
    change.join(SETTINGS)
}

impl Layout {
    pub fn of(root: &Path) -> Layout {
        let [specs, changes, archive] = [SPECS, CHANGES, ARCHIVE].map(|folder| paths::resolve(root, folder));
        Layout { specs, changes, archive }
    }

    pub fn spec_path(&self, capability: &Path) -> PathBuf {
        self.specs.join(capability).join(FILE_NAME)
    }

    pub fn capability_of_spec<'p>(&self, path: &'p Path) -> Option<&'p Path> {
        path.parent()?.strip_prefix(&self.specs).ok()
    }

    /// None unless the file is below the `specs/` of an open or archived change.
    pub fn in_change<'p>(&self, file: &'p Path) -> Option<InChange<'p>> {
        let top = if file.starts_with(&self.archive) { &self.archive } else { &self.changes };
        let folder = file.parent()?;
        let inside = folder.strip_prefix(top).ok()?;
        // The first name is that of the change, which may be `specs` too.
        let depth = 1 + inside.iter().skip(1).position(|name| name == DELTAS)?;
        let deltas = folder.ancestors().nth(inside.iter().count() - depth - 1)?;
        Some(InChange { change: deltas.parent()?, capability: folder.strip_prefix(deltas).ok()?, is_nested: depth > 1 })
    }

    /// The files of each capability. A file that OpenSpec would not read is a unit of its own.
    pub fn discover(&self, finder: &Finder) -> Vec<Vec<Member>> {
        let wanted = finder.focus.and_then(|focus| self.capabilities_in(focus, finder));
        if wanted.as_ref().is_some_and(PathSet::is_empty) {
            return Vec::new();
        }
        let mut by_capability: BTreeMap<PathBuf, Vec<Member>> = BTreeMap::new();
        for path in markdown_files(&self.specs, wanted.as_ref(), finder) {
            if let Some(capability) = self.capability_of_spec(&path).filter(|folder| is_read(&path, folder)) {
                by_capability.insert(capability.into(), vec![Member::new(&path, &SPEC)]);
            }
        }
        let mut unread = Vec::new();
        for change in self.open_changes(finder) {
            let files = files_of_change(&change, wanted.as_ref(), finder);
            let settings = settings_path(&change);
            let has_settings = !files.is_empty() && finder.snapshot.kind(&settings) == Some(FileKind::File);
            for path in files {
                let place = self.in_change(&path).filter(|place| !place.is_nested && is_read(&path, place.capability));
                let Some(place) = place else {
                    unread.push(vec![Member::new(path, &DELTA)]);
                    continue;
                };
                let members = by_capability.entry(place.capability.into()).or_default();
                members.push(Member::new(&path, &DELTA));
                if has_settings {
                    members.push(Member::new(&settings, &plain::YAML).in_role(Role::Context));
                }
            }
        }
        // OpenSpec lists no capability whose folder is a link, but it does archive a delta into one.
        for (capability, members) in by_capability.iter_mut().filter(|(_, members)| *members[0].kind != SPEC) {
            let path = self.spec_path(capability);
            if finder.snapshot.kind(&path) == Some(FileKind::File) {
                members.insert(0, Member::new(path, &SPEC));
            }
        }
        by_capability.into_values().chain(unread).collect()
    }

    pub fn open_changes(&self, finder: &Finder) -> Vec<PathBuf> {
        let mut changes = subfolders(&self.changes, finder);
        changes.retain(|change| *change != self.archive);
        changes
    }

    pub fn archived_deltas(&self, snapshot: &dyn Snapshot) -> Vec<PathBuf> {
        // The archive is history, so a folder that cannot be listed must not stop the check of today's work.
        let finder = Finder::new(snapshot, None);
        let changes = subfolders(&self.archive, &finder).into_iter();
        let files = changes.flat_map(|change| markdown_files(&change.join(DELTAS), None, &finder));
        files.filter(|path| path.ends_with(FILE_NAME)).collect()
    }

    /// The capabilities to which the paths of `focus` belong, whether those paths exist or not. None means all.
    fn capabilities_in(&self, focus: &PathSet, finder: &Finder) -> Option<PathSet> {
        if focus.includes(&self.specs) || focus.includes(&self.changes) {
            return None;
        }
        let mut capabilities = PathSet::default();
        for path in focus.below(&self.specs) {
            let folder = if paths::has_extension(path, "md") { paths::parent(path) } else { path };
            capabilities.extend(folder.strip_prefix(&self.specs).ok().map(PathBuf::from));
        }
        for path in focus.below(&self.changes).filter(|path| !path.starts_with(&self.archive)) {
            let files = if paths::has_extension(path, "md") {
                vec![path.clone()]
            } else {
                // A change's settings apply to all its deltas.
                markdown_files(if path.ends_with(SETTINGS) { paths::parent(path) } else { path }, None, finder)
            };
            capabilities.extend(files.iter().filter_map(|file| Some(self.in_change(file)?.capability.into())));
        }
        // A file that lies directly in `specs/` has the empty capability, which includes all the others.
        Some(capabilities)
    }
}

fn is_read(file: &Path, capability: &Path) -> bool {
    file.ends_with(FILE_NAME) && !capability.as_os_str().is_empty()
}

fn is_hidden(entry: &DirEntry) -> bool {
    paths::name(&entry.path).starts_with('.')
}

/// Like OpenSpec, this follows no link to a folder.
pub fn subfolders(folder: &Path, finder: &Finder) -> Vec<PathBuf> {
    let entries = finder.list(folder).into_iter().filter(|entry| entry.kind == FileKind::Folder && !is_hidden(entry));
    entries.map(|entry| entry.path).collect()
}

/// The Markdown files below the change's `specs/`. A folder with nothing but other folders in it is no change, and gives
/// the files of the changes that are nested in it.
fn files_of_change(change: &Path, wanted: Option<&PathSet>, finder: &Finder) -> Vec<PathBuf> {
    let mut files = Vec::new();
    let mut folders = vec![change.to_path_buf()];
    while let Some(folder) = folders.pop() {
        let deltas = folder.join(DELTAS);
        if finder.snapshot.is_folder(&deltas) {
            files.extend(markdown_files(&deltas, wanted, finder));
            continue;
        }
        let mut entries = finder.list(&folder);
        entries.retain(|entry| !is_hidden(entry) || entry.path.ends_with(SETTINGS));
        if entries.iter().all(|entry| entry.kind == FileKind::Folder) {
            folders.extend(entries.into_iter().map(|entry| entry.path));
        }
    }
    files
}

/// The Markdown files below `top`. With `wanted`, only those of these capabilities.
fn markdown_files(top: &Path, wanted: Option<&PathSet>, finder: &Finder) -> Vec<PathBuf> {
    let mut files = Vec::new();
    let mut folders = vec![top.to_path_buf()];
    while let Some(folder) = folders.pop() {
        let capability = folder.strip_prefix(top).unwrap_or(&folder);

        let takes_files = wanted.is_none_or(|wanted| wanted.includes(capability));
        let entries = match wanted.filter(|_| !takes_files) {
            Some(wanted) => finder.list_named(&folder, &wanted.names_in(capability)),
            None => finder.list(&folder),
        };
        for entry in entries.into_iter().filter(|entry| !is_hidden(entry)) {
            if entry.kind == FileKind::Folder {
                folders.push(entry.path);
            } else if takes_files && paths::has_extension(&entry.path, "md") && finder.is_file(&entry) {
                files.push(entry.path);
            }
        }
    }
    files
}
