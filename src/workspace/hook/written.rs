//! Which project files a tool call touches, and what they would hold after it.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use super::proposal::Proposal;
use crate::formats;
use crate::model::snapshot::Snapshot;
use crate::store::disk::Disk;
use crate::store::overlay::{Overlay, Without};
use crate::workspace::config;
use crate::workspace::select::{Selection, Selector};

pub struct Written {
    proposals: BTreeMap<PathBuf, Proposal>,
    /// Any other file is none of the hook's business.
    by_project: BTreeMap<PathBuf, BTreeSet<PathBuf>>,
    texts: Overlay<'static>,
    deleted: HashSet<PathBuf>,
    /// The files whose text cannot be worked out.
    unknown: HashSet<PathBuf>,
}

impl Written {
    pub fn new(proposals: BTreeMap<PathBuf, Proposal>) -> Written {
        let mut selector = Selector::new(&Disk);
        let proposals: BTreeMap<_, _> =
            proposals.into_iter().map(|(path, proposal)| (known_as(&mut selector, path), proposal)).collect();
        // An empty stand-in is enough to tell whether a file that is not there would belong to a project.
        let absent = proposals.keys().filter(|path| Disk.kind(path).is_none());
        let texts = Overlay { below: &Disk, files: absent.map(|path| (path.clone(), Vec::new())).collect() };
        let deleted = proposals.iter().filter(|(_, proposal)| proposal.deletes()).map(|(path, _)| path.clone());
        let (deleted, unknown) = (deleted.collect(), HashSet::new());
        let roots = proposals.keys().filter_map(|path| project_of(&mut selector, path));
        let by_project = roots.map(|root| (root, BTreeSet::new())).collect();
        let mut written = Written { proposals, by_project, texts, deleted, unknown };
        written.note_project_files();
        written
    }

    /// Returns those that were not noted before.
    fn note_project_files(&mut self) -> Vec<PathBuf> {
        let mut fresh = Vec::new();
        for (root, noted) in &mut self.by_project {
            let members = whole_project(&self.texts, root).jobs.into_iter().flat_map(|job| job.unit.members);
            let files = members.map(|member| member.path).chain([root.join(config::FILE)]);
            fresh.extend(files.filter(|path| self.proposals.contains_key(path) && noted.insert(path.clone())));
        }
        fresh
    }

    pub fn work_out_texts(&mut self) {
        let mut fresh: Vec<PathBuf> = self.by_project.values().flatten().cloned().collect();
        while !fresh.is_empty() {
            for path in fresh.into_iter().filter(|path| !self.deleted.contains(path)) {
                if let Some(text) = self.proposals[&path].text(&path, &Disk) {
                    self.texts.files.insert(path, text.into());
                } else {
                    self.texts.files.remove(&path);
                    self.unknown.insert(path);
                }
            }
            // One file can make another a project file, as a mapping does.
            fresh = self.note_project_files();
        }
    }

    /// The files as they would be.
    pub fn proposed(&self) -> Without<'_> {
        Without { below: &self.texts, deleted: &self.deleted }
    }

    pub fn is_yet_to_come(&self) -> bool {
        self.by_project.values().flatten().any(|path| self.proposed().bytes(path).ok() != Disk.bytes(path).ok())
    }

    pub fn projects(&self) -> impl Iterator<Item = &PathBuf> {
        self.by_project.iter().filter(|(_, files)| !files.is_empty()).map(|(root, _)| root)
    }

    /// Only a look at the whole project shows what a deletion took from it. That may have moved to an unknown file,
    /// so with one it is left to the next hook.
    pub fn deletes_from(&self, root: &Path) -> bool {
        self.unknown.is_empty() && self.by_project[root].iter().any(|path| self.deleted.contains(path))
    }

    /// The touched files of a project.
    pub fn select(&self, snapshot: &dyn Snapshot, root: &Path) -> Selection {
        let mut selector = Selector::new(snapshot);
        self.by_project[root].iter().for_each(|path| _ = selector.member(path, None));
        selector.finish()
    }

    /// As they would be, with the files related to them. A unit with an unknown file is left out.
    pub fn select_proposed(&self, root: &Path) -> Selection {
        let mut selection = self.select(&self.proposed(), root).with_related_files();
        selection.jobs.retain(|job| job.unit.members.iter().all(|member| !self.unknown.contains(&member.path)));
        selection
    }
}

pub fn whole_project(snapshot: &dyn Snapshot, root: &Path) -> Selection {
    let mut selector = Selector::new(snapshot);
    selector.project(root);
    selector.finish()
}

/// The project that the write would make, or else the one around the nearest folder that exists.
fn project_of(selector: &mut Selector, path: &Path) -> Option<PathBuf> {
    for step in path.ancestors() {
        if Disk.is_folder(step) {
            return selector.roots(step).project;
        }
        if let Some(marker) = formats::markers().find(|marker| step.ends_with(marker)) {
            return step.ancestors().nth(Path::new(marker).components().count()).map(Into::into);
        }
    }
    None
}

/// The path under which a project knows a file that is written through a symbolic link.
fn known_as(selector: &mut Selector, path: PathBuf) -> PathBuf {
    let real = path.canonicalize().ok().filter(|real| *real != path);
    real.filter(|real| !selector.member(&path, None) && selector.member(real, None)).unwrap_or(path)
}
