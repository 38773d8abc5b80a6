//! Limits discovery to what has changed since a base, so that a gate's cost depends on the change and not on the project.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use super::config::{self, Config};
use super::schemas;
use crate::formats::{self, Unit};
use crate::model::error::Result;
use crate::model::snapshot::{DirEntry, FileKind, Snapshot, has_prefix};
use crate::store::disk;
use crate::store::git::{Change, ChangedPath};
use crate::text::{PathSet, paths};

/// The paths at which a snapshot differs from its base.
pub struct Changes {
    paths: PathSet,
    /// The paths that a search can pass over: the ignored ones, and the untracked files whose names it does not look for.
    unsearched: HashSet<PathBuf>,
    /// Whether a schema or the `--config` file has changed. A project anywhere in the repository may use those.
    has_changed_shared_settings: bool,
}

/// What has changed in one project.
pub struct ProjectChanges {
    changed: PathSet,
    /// The paths that discovery has to look at.
    pub focus: PathSet,
}

impl Changes {
    pub fn new(changed: Vec<ChangedPath>, now: &dyn Snapshot, base: &dyn Snapshot, config: Option<&Path>) -> Changes {
        let prefixes = formats::search_prefixes();
        let is_unsearched = |entry: &&ChangedPath| match entry.change {
            Change::Ignored => true,
            Change::UntrackedFile => !has_prefix(paths::name(&entry.path), &prefixes),
            Change::Other => false,
        };
        let mut others = changed.iter().filter(|entry| entry.change != Change::Ignored);
        let is_schema = |path: &Path| {
            let version = [now, base].into_iter().find(|version| version.kind(path) == Some(FileKind::File));
            version.and_then(|version| version.bytes(path).ok()).is_some_and(|bytes| schemas::is_schema(&bytes))
        };
        let has_schema = others.any(|entry| paths::is_yaml(&entry.path) && is_schema(&entry.path));
        let paths: PathSet = changed.iter().map(|entry| &entry.path).collect();
        Changes {
            has_changed_shared_settings: has_schema || config.is_some_and(|config| paths.includes(config)),
            unsearched: changed.iter().filter(is_unsearched).map(|entry| entry.path.clone()).collect(),
            paths,
        }
    }

    pub fn includes(&self, path: &Path) -> bool {
        self.paths.includes(path)
    }

    /// Whether `folder` or something in it has changed.
    pub fn touches(&self, folder: &Path) -> bool {
        self.paths.touches(folder)
    }

    /// A faster [`Snapshot::search`] below `top`. It returns the changed paths and the folders above them, and only searches
    /// inside the folders in which git tracks nothing.
    pub fn search(&self, snapshot: &dyn Snapshot, top: &Path) -> Result<Vec<DirEntry>> {
        let names = &formats::search_prefixes();
        if self.has_changed_shared_settings || self.paths.includes(top) {
            return snapshot.search(top, names);
        }
        let (mut found, mut folders) = (Vec::new(), BTreeSet::new());
        for path in self.paths.below(top) {
            folders.extend(path.ancestors().skip(1).take_while(|folder| *folder != top));
            if self.unsearched.contains(path) {
                continue;
            }
            // A search follows no symbolic link.
            match snapshot.kind(path).filter(|_| disk::link_target(path).is_none()) {
                Some(FileKind::Folder) => {
                    folders.insert(path);
                    found.extend(disk::search_untracked(path, names)?);
                }
                Some(kind) => found.push(DirEntry { path: path.clone(), kind }),
                None => {}
            }
        }
        found.extend(folders.into_iter().map(|path| DirEntry { path: path.into(), kind: FileKind::Folder }));
        Ok(found)
    }

    /// The changes in the project at `root`, or None if they can affect any of its files.
    pub fn in_project(
        &self,
        root: &Path,
        now: &dyn Snapshot,
        base: &dyn Snapshot,
        config: &Config,
    ) -> Option<ProjectChanges> {
        if self.paths.includes(root) {
            return None;
        }
        let mut changed: PathSet = self.paths.below(root).collect();
        if !changed.is_empty() {
            changed.extend(self.through_links(root, now));
        }
        let is_new_marker = |marker: &str| {
            let marker = root.join(marker);
            changed.touches(&marker) && now.kind(&marker).is_some() && base.kind(&marker).is_none()
        };
        let file = config.source.as_ref().map_or_else(|| root.join(config::FILE), |(path, _)| path.clone());
        let is_config_changed = self.paths.includes(&file) || changed.includes(&file);
        let affects_all = (is_config_changed && (now.kind(&file).is_some() || base.kind(&file).is_some()))
            || config.schema_folder.as_ref().is_some_and(|folder| self.paths.touches(folder))
            || (config.has_errors_between_units() && !changed.is_empty())
            || formats::markers().any(is_new_marker);
        if affects_all {
            log::debug!("checking all of {}: the change can affect any of its files", root.display());
            return None;
        }
        // A folder that holds a list can hide the lists below it, so deleting that list can reveal them.
        let deleted_lists = changed.iter().filter(|path| paths::has_extension(path, "md") && now.kind(path).is_none());
        let revealed = deleted_lists.map(|path| paths::parent(path)).filter(|folder| *folder != root);
        let focus = revealed.chain(changed.iter().map(PathBuf::as_path)).collect();
        Some(ProjectChanges { changed, focus })
    }

    /// Git reports a change under the file's real path. This returns the paths by which the project at `root` knows
    /// those files, if one of its folders, a spec's folder or a file in `.agentera/` is a symbolic link.
    fn through_links(&self, root: &Path, now: &dyn Snapshot) -> Vec<PathBuf> {
        let mut candidates: Vec<PathBuf> =
            formats::markers().chain(formats::folders()).map(|it| root.join(it)).collect();
        let mut folders = vec![formats::OWN_FOLDER];
        // A project may have thousands of specs, so they are not listed for a change that cannot be in one.
        if self.paths.below(root).any(|path| paths::has_extension(path, "md")) {
            folders.extend(formats::LIST_KINDS.into_iter().filter_map(|kind| formats::format_of(kind).info().folder));
        }
        let entries = folders.into_iter().flat_map(|folder| now.entries(&root.join(folder)).unwrap_or_default());
        candidates.extend(entries.filter(|entry| entry.kind == FileKind::Link).map(|entry| entry.path));
        let mut aliases = Vec::new();
        for link in candidates {
            let Some(target) = disk::link_target(&link) else { continue };
            let inside = self.paths.below(&target).filter_map(|path| path.strip_prefix(&target).ok());
            aliases.extend(inside.map(|relative| paths::resolve(&link, relative)));
            aliases.extend(self.paths.includes(&target).then_some(link));
        }
        aliases
    }
}

impl ProjectChanges {
    pub fn has_file_of(&self, unit: &Unit) -> bool {
        unit.members.iter().any(|member| self.changed.touches(&member.path))
    }
}
