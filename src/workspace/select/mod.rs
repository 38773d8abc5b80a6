//! Turns paths into the units of files that get checked.
//!
//! A unit is a group of files that are checked together, such as a spec and its task list. All its files are read, but
//! findings are only reported for the *selected* ones, which are those that the user's paths cover.

mod selector;

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use super::config::Configs;
use crate::formats::{Member, Role, Unit};
use crate::model::error::{Error, Result};
use crate::model::snapshot::{FileKind, Snapshot};
use crate::store::git::Repository;

pub use selector::Selector;

/// The project and the repository that a folder is in.
#[derive(Clone, Default)]
pub struct Roots {
    pub project: Option<PathBuf>,
    pub repository: Option<Repository>,
}

/// A unit, and where it is.
pub struct Job {
    pub roots: Roots,
    pub unit: Unit,
}

#[derive(Default)]
pub struct Selection {
    pub jobs: Vec<Job>,
    /// The projects of which every file is selected.
    pub whole_projects: HashSet<PathBuf>,
    /// The root of each project that was searched, with the folder that was selected in it.
    pub searched: BTreeSet<(PathBuf, PathBuf)>,
    /// The errors that kept some of the selected files from being found. The other files are still selected.
    pub file_errors: Vec<Error>,
    /// Has the configuration of every job's project.
    pub configs: Configs,
    /// Whether a project was searched that is healthy with no files, such as one whose changes are all archived.
    pub may_be_empty: bool,
}

impl Selection {
    /// A unit that was not found through a [`Selector`].
    pub fn of_job(job: Job, snapshot: &dyn Snapshot) -> Selection {
        let mut configs = Configs::default();
        configs.load(snapshot, job.roots.project.as_deref());
        Selection { jobs: vec![job], configs, ..Selection::default() }
    }

    /// Fails if the configuration of a selected file or project could not be loaded.
    pub fn require_configs(&self) -> Result<()> {
        let of_jobs = self.jobs.iter().map(|job| job.roots.project.as_deref());
        for project in of_jobs.chain(self.whole_projects.iter().map(|root| Some(root.as_path()))) {
            if let Some(error) = self.configs.error_of(project) {
                return Err(error.clone());
            }
        }
        Ok(())
    }

    pub fn members(&self) -> impl Iterator<Item = &Member> {
        self.jobs.iter().flat_map(|job| &job.unit.members)
    }

    /// The roots of the projects that have a selected file, or that are selected as a whole.
    pub fn projects(&self) -> BTreeSet<&Path> {
        let of_jobs = self.jobs.iter().filter_map(|job| job.roots.project.as_ref());
        of_jobs.chain(&self.whole_projects).map(PathBuf::as_path).collect()
    }

    /// The same projects and files in `base`, as far as it has them. `old_path` follows moves.
    pub fn as_in(&self, base: &dyn Snapshot, old_path: impl Fn(&Path) -> PathBuf) -> Selection {
        let projects: Vec<PathBuf> = self.whole_projects.iter().map(|root| old_path(root)).collect();
        let mut files = Vec::new();
        for Job { unit, .. } in &self.jobs {
            let is_in_whole_project = unit.project.as_ref().is_some_and(|root| self.whole_projects.contains(root));
            for member in unit.members.iter().filter(|member| member.is_selected) {
                let old = old_path(&member.path);
                // Discovery in the base does not find a loose, named, archived or moved file, so it is checked alone.
                let may_be_single =
                    unit.project.is_none() || member.is_named || member.is_archived || old != member.path;
                if may_be_single || !is_in_whole_project {
                    files.push((old, member, may_be_single));
                }
            }
        }
        let focus = projects.iter().chain(files.iter().map(|(path, ..)| path)).collect();
        let mut selector = Selector::new(base).with_configs(self.configs.for_base()).near(focus);
        projects.iter().for_each(|root| selector.project(root));
        for (path, &Member { kind, is_archived, .. }, may_be_single) in files {
            if !selector.member(&path, Some(kind)) && may_be_single && base.kind(&path) == Some(FileKind::File) {
                selector.single(Unit::from(Member { is_archived, ..Member::new(path, kind) }));
            }
        }
        selector.finish()
    }

    /// Also selects the files that are checked together with the selected ones.
    pub fn with_related_files(mut self) -> Selection {
        let members = self.jobs.iter_mut().flat_map(|job| &mut job.unit.members);
        members.filter(|member| member.role == Role::Checked).for_each(|member| member.is_selected = true);
        self
    }
}
