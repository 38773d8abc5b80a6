//! Which project files a tool call touches, and what they would contain after it.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use super::proposal::ProposedWrite;
use crate::formats;
use crate::model::snapshot::Snapshot;
use crate::store::disk;
use crate::store::overlay::Overlay;
use crate::workspace::config;
use crate::workspace::select::{Selection, Selector};

pub struct TouchedFiles {
    disk: &'static dyn Snapshot,
    proposals: BTreeMap<PathBuf, ProposedWrite>,
    /// The touched files that agentera checks, by the root of their project. The hook ignores all other files.
    by_project: BTreeMap<PathBuf, BTreeSet<PathBuf>>,
    new_texts: Overlay<'static>,
    deleted: HashSet<PathBuf>,
    /// The files whose new text cannot be computed from the payload.
    unknown: HashSet<PathBuf>,
}

impl TouchedFiles {
    pub fn new(disk: &'static dyn Snapshot, proposals: BTreeMap<PathBuf, ProposedWrite>) -> TouchedFiles {
        let mut selector = Selector::new(disk);
        let mut touched = TouchedFiles {
            disk,
            proposals: BTreeMap::new(),
            by_project: BTreeMap::new(),
            new_texts: Overlay::new(disk),
            deleted: HashSet::new(),
            unknown: HashSet::new(),
        };
        for (path, proposal) in proposals {
            let path = path_in_project(&mut selector, path);
            // An empty placeholder is enough to find out whether a new file would belong to a project.
            if disk.kind(&path).is_none() {
                touched.new_texts.files.insert(path.clone(), Some(Vec::new()));
            }
            if proposal.deletes() {
                touched.deleted.insert(path.clone());
            }
            if let Some(root) = project_of(&mut selector, &path) {
                touched.by_project.entry(root).or_default();
            }
            touched.proposals.insert(path, proposal);
        }
        touched.find_project_files();
        touched
    }

    /// Adds the touched project files to `by_project`, and returns those that were not in it yet.
    fn find_project_files(&mut self) -> Vec<PathBuf> {
        let mut added = Vec::new();
        for (root, known) in &mut self.by_project {
            let members = units_near(&self.new_texts, root, self.proposals.keys())
                .jobs
                .into_iter()
                .flat_map(|job| job.unit.members);
            let files = members.map(|member| member.path).chain([root.join(config::FILE)]);
            added.extend(files.filter(|path| self.proposals.contains_key(path) && known.insert(path.clone())));
        }
        added
    }

    /// Computes the new text of each touched project file.
    pub fn apply_proposals(&mut self) {
        let mut pending: Vec<PathBuf> = self.by_project.values().flatten().cloned().collect();
        while !pending.is_empty() {
            for path in pending.into_iter().filter(|path| !self.deleted.contains(path)) {
                if let Some(text) = self.proposals[&path].new_text(&path, self.disk) {
                    self.new_texts.files.insert(path, Some(text.into()));
                } else {
                    self.new_texts.files.remove(&path);
                    self.unknown.insert(path);
                }
            }
            // A new text can make another touched file a project file, for example a mapping in `docs.yaml`.
            pending = self.find_project_files();
        }
        self.new_texts.files.extend(self.deleted.iter().map(|path| (path.clone(), None)));
    }

    /// Logs which of the touched files are checked, and why the others are not.
    pub fn log_files(&self) {
        let project_files: HashSet<&PathBuf> = self.by_project.values().flatten().collect();
        for path in self.proposals.keys() {
            if !project_files.contains(path) {
                log::debug!("skipping {}: it is not a file that agentera checks in a project", path.display());
            } else if self.unknown.contains(path) {
                log::debug!("skipping {} until it is written: its new text cannot be worked out", path.display());
            } else {
                log::debug!("the tool writes {}, which is a project file", path.display());
            }
        }
    }

    /// The files as they would be after the tool call.
    pub fn proposed(&self) -> &Overlay<'static> {
        &self.new_texts
    }

    pub fn differs_from_disk(&self) -> bool {
        self.by_project.values().flatten().any(|path| self.proposed().bytes(path).ok() != self.disk.bytes(path).ok())
    }

    pub fn projects(&self) -> impl Iterator<Item = &PathBuf> {
        self.by_project.iter().filter(|(_, files)| !files.is_empty()).map(|(root, _)| root)
    }

    /// The files to check after the write.
    pub fn select_on_disk(&self, root: &Path) -> Selection {
        if self.deletes_file_of(root) {
            units_near(self.disk, root, self.proposals.keys())
        } else {
            self.select(self.disk, root)
        }
    }

    /// The files to check before the write: the touched ones and those that are checked together with them. A group
    /// with a file whose new text is unknown is left out.
    pub fn select_proposed(&self, root: &Path) -> Selection {
        if self.deletes_file_of(root) {
            return units_near(self.proposed(), root, self.proposals.keys());
        }
        let mut selection = self.select(self.proposed(), root).with_related_files();
        selection.jobs.retain(|job| job.unit.members.iter().all(|member| !self.unknown.contains(&member.path)));
        selection
    }

    /// A deleted file cannot be selected, so the units around it are checked. If some file's new text is unknown, the
    /// content may have moved there, so the deletion is left to the hook that runs after the write.
    fn deletes_file_of(&self, root: &Path) -> bool {
        self.unknown.is_empty() && self.by_project[root].iter().any(|path| self.deleted.contains(path))
    }

    fn select(&self, snapshot: &dyn Snapshot, root: &Path) -> Selection {
        let paths = &self.by_project[root];
        let mut selector = Selector::new(snapshot).near(paths.iter().collect());
        for path in paths {
            selector.member(path, None);
        }
        selector.finish()
    }
}

/// The units of the project at `root` that may have to do with `paths`. For a source file, there are none.
fn units_near<'p>(snapshot: &dyn Snapshot, root: &Path, paths: impl Iterator<Item = &'p PathBuf>) -> Selection {
    let mut selector = Selector::new(snapshot).near(paths.collect());
    selector.project(root);
    selector.finish()
}

/// The project that writing `path` would create, or else the one around its nearest existing folder.
fn project_of(selector: &mut Selector, path: &Path) -> Option<PathBuf> {
    for ancestor in path.ancestors() {
        if selector.snapshot.is_folder(ancestor) {
            return selector.roots(ancestor).project;
        }
        if let Some(marker) = formats::markers().find(|marker| ancestor.ends_with(marker)) {
            return ancestor.ancestors().nth(Path::new(marker).components().count()).map(Into::into);
        }
    }
    None
}

/// The project file that `path` points to, if `path` is a symbolic link and no project file itself. Otherwise `path`.
fn path_in_project(selector: &mut Selector, path: PathBuf) -> PathBuf {
    let target = disk::real_path(&path).filter(|target| *target != path);
    target.filter(|target| !selector.member(&path, None) && selector.member(target, None)).unwrap_or(path)
}
