//! From the paths on a command line to the units of files that get checked.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::config::{self, task_lists::ListSetting};
use super::survey::survey;
use crate::formats::{self, Kind, Member, Role, Unit};
use crate::model::error::{Error, Result};
use crate::model::snapshot::{FileKind, Snapshot};
use crate::store::git::Repository;
use crate::text::paths;

/// Where a folder lies.
#[derive(Clone, Default)]
pub struct Roots {
    pub project: Option<PathBuf>,
    pub repository: Option<Repository>,
}

pub struct Job {
    pub roots: Roots,
    pub unit: Unit,
}

#[derive(Default)]
pub struct Selection {
    pub jobs: Vec<Job>,
    /// The projects of which every file is wanted.
    pub whole_projects: HashSet<PathBuf>,
    /// What kept some of the wanted files from being found. The others are there all the same.
    pub file_errors: Vec<Error>,
    /// The file given with `--config`. Its `task_lists` replace each project's own.
    pub config: Option<PathBuf>,
}

impl Selection {
    /// The units that contain these files, with all their files wanted. A file that is in no unit is checked alone.
    #[expect(dead_code)]
    pub fn of_files<'p>(snapshot: &dyn Snapshot, paths: impl IntoIterator<Item = &'p PathBuf>) -> Result<Selection> {
        let mut selector = Selector::new(snapshot);
        for path in paths.into_iter().filter(|path| snapshot.kind(path).is_some()) {
            selector.file(path, None)?;
        }
        Ok(selector.finish().with_related_files())
    }

    pub fn members(&self) -> impl Iterator<Item = &Member> {
        self.jobs.iter().flat_map(|job| &job.unit.members)
    }

    /// The same projects and files, as far as another state has them.
    pub fn as_in(&self, snapshot: &dyn Snapshot) -> Selection {
        let mut selector = Selector::new(snapshot).with_config(self.config.clone());
        self.whole_projects.iter().for_each(|root| selector.project(root));
        let is_covered = |job: &&Job| job.unit.project.as_ref().is_some_and(|root| self.whole_projects.contains(root));
        let members = self.jobs.iter().filter(|job| !is_covered(job)).flat_map(|job| &job.unit.members);
        for member in members.filter(|member| member.is_wanted) {
            let is_file = || snapshot.kind(&member.path) == Some(FileKind::File);
            if !selector.member(&member.path, Some(member.kind)) && is_file() {
                selector.single(&member.path, Unit::single(&member.path, member.kind));
            }
        }
        selector.finish()
    }

    /// Also wants the files that are checked together with the wanted ones.
    pub fn with_related_files(mut self) -> Selection {
        let members = self.jobs.iter_mut().flat_map(|job| &mut job.unit.members);
        members.filter(|member| member.role == Role::Checked).for_each(|member| member.is_wanted = true);
        self
    }
}

/// What a project was found to hold.
struct Discovered {
    jobs: std::ops::Range<usize>,
    /// These only matter when more is wanted than single files.
    file_errors: Vec<Error>,
}

pub struct Selector<'a> {
    snapshot: &'a dyn Snapshot,
    roots_by_folder: HashMap<PathBuf, Roots>,
    projects: HashMap<PathBuf, Discovered>,
    /// The job and member that answer for each path.
    members: HashMap<PathBuf, (usize, usize)>,
    selection: Selection,
}

impl<'a> Selector<'a> {
    pub fn new(snapshot: &'a dyn Snapshot) -> Self {
        let selection = Selection::default();
        Selector {
            snapshot,
            roots_by_folder: HashMap::new(),
            projects: HashMap::new(),
            members: HashMap::new(),
            selection,
        }
    }

    pub fn with_config(mut self, config: Option<PathBuf>) -> Self {
        self.selection.config = config;
        self
    }

    fn task_lists(&self, root: &Path) -> Vec<ListSetting> {
        config::list_settings(self.snapshot, root, self.selection.config.as_deref())
    }

    /// Whether `folder` may hold some of the files of the project at `root`.
    fn may_hold_project_files(&self, folder: &Path, root: &Path) -> bool {
        let mut homes = formats::folders().chain(formats::markers()).map(|home| root.join(home));
        homes.any(|home| folder.starts_with(&home) || home.starts_with(folder)) || !self.task_lists(root).is_empty()
    }

    pub fn finish(mut self) -> Selection {
        self.selection.jobs.retain(|job| job.unit.members.iter().any(|member| member.is_wanted));
        self.selection
    }

    fn is_project(&self, folder: &Path) -> bool {
        formats::markers().any(|marker| self.snapshot.kind(&folder.join(marker)).is_some())
    }

    /// The nearest project at or above `folder`, not past the root of its repository.
    pub fn roots(&mut self, folder: &Path) -> Roots {
        if let Some(known) = self.roots_by_folder.get(folder) {
            return known.clone();
        }
        let repository = Repository::around(folder);
        let mut candidates = folder
            .ancestors()
            .take_while(|candidate| repository.as_ref().is_none_or(|git| candidate.starts_with(&git.root)));
        let roots =
            Roots { project: candidates.find(|candidate| self.is_project(candidate)).map(Into::into), repository };
        self.roots_by_folder.insert(folder.into(), roots.clone());
        roots
    }

    fn add(&mut self, roots: Roots, unit: Unit) {
        for (index, member) in unit.members.iter().enumerate().filter(|(_, member)| member.role != Role::Context) {
            self.members.insert(member.path.clone(), (self.selection.jobs.len(), index));
        }
        self.selection.jobs.push(Job { roots, unit });
    }

    fn discover(&mut self, root: &Path) -> std::ops::Range<usize> {
        if let Some(known) = self.projects.get(root) {
            return known.jobs.clone();
        }
        let (roots, first) = (self.roots(root), self.selection.jobs.len());
        let (units, file_errors) = survey(root, self.snapshot, &self.task_lists(root));
        units.into_iter().for_each(|unit| self.add(roots.clone(), Unit { project: Some(root.into()), ..unit }));
        let jobs = first..self.selection.jobs.len();
        self.projects.insert(root.into(), Discovered { jobs: jobs.clone(), file_errors });
        jobs
    }

    /// Wants the files of the project at `root` that lie in `folder`.
    fn part_of_project(&mut self, root: &Path, folder: &Path) {
        let jobs = self.discover(root);
        let members = self.selection.jobs[jobs].iter_mut().flat_map(|job| &mut job.unit.members);
        members
            .filter(|member| member.role == Role::Checked && member.path.starts_with(folder))
            .for_each(|member| member.is_wanted = true);
        self.selection
            .file_errors
            .extend(self.projects.get_mut(root).into_iter().flat_map(|found| found.file_errors.drain(..)));
    }

    pub fn project(&mut self, root: &Path) {
        self.selection.whole_projects.insert(root.into());
        self.part_of_project(root, root);
    }

    /// Wants the project around `folder`, and returns its root.
    pub fn nearest_project(&mut self, folder: &Path) -> Option<PathBuf> {
        // With `--config`, the `task_lists` of that file make any folder a project.
        let has_named_lists = self.selection.config.is_some() && !self.task_lists(folder).is_empty();
        let root = self.roots(folder).project.or(has_named_lists.then(|| folder.into()));
        root.inspect(|root| self.project(root))
    }

    /// Wants a file, or all that is below a folder.
    pub fn path(&mut self, path: &Path, kind: Option<&'static Kind>) -> Result<()> {
        match self.snapshot.kind(path) {
            Some(FileKind::Folder) => self.folder(path),
            Some(_) => self.file(path, kind),
            None => self.snapshot.read(path).map(drop),
        }
    }

    fn folder(&mut self, top: &Path) -> Result<()> {
        // First, so that git searches its index while it also compares it with HEAD.
        let found = self.snapshot.search(top, &formats::sought_names())?;
        match self.roots(top).project {
            Some(root) if root == top => self.project(top),
            Some(root) if self.may_hold_project_files(top, &root) => self.part_of_project(&root, top),
            _ => {}
        }
        let in_project_folder = |path: &Path| {
            let mut passed = path.ancestors().skip(1).take_while(|folder| folder.starts_with(top));
            passed.any(|folder| formats::markers().any(|marker| folder.ends_with(marker)))
        };
        let mut loose = Vec::new();
        for entry in found.into_iter().filter(|entry| !in_project_folder(&entry.path)) {
            match entry.kind {
                FileKind::Folder if self.is_project(&entry.path) => self.project(&entry.path),
                FileKind::File => loose.extend(formats::loose_kind(&entry.path).map(|kind| (entry.path, kind))),
                _ => {}
            }
        }
        for (path, kind) in loose {
            if !self.member(&path, None) {
                self.single(&path, Unit { is_tentative: true, ..Unit::single(&path, kind) });
            }
        }
        Ok(())
    }

    /// Wants `path` if it is one of its project's files, and, if a kind is given, has that kind.
    pub fn member(&mut self, path: &Path, kind: Option<&Kind>) -> bool {
        if let Some(root) = self.roots(paths::parent(path)).project {
            self.discover(&root);
        }
        let Some(&(job, index)) = self.members.get(path) else { return false };
        let member = &mut self.selection.jobs[job].unit.members[index];
        member.is_wanted = member.role == Role::Frozen || kind.is_none_or(|kind| kind == member.kind);
        member.is_wanted
    }

    fn file(&mut self, path: &Path, kind: Option<&'static Kind>) -> Result<()> {
        if !self.member(path, kind) {
            let kind = match kind.or_else(|| formats::kind_by_name(path)) {
                Some(kind) => kind,
                None => formats::kind_by_content(path, self.snapshot.read(path)?),
            };
            self.single(path, Unit::single(path, kind));
        }
        if let Some(&(job, index)) = self.members.get(path) {
            self.selection.jobs[job].unit.members[index].is_named = true;
        }
        Ok(())
    }

    fn single(&mut self, path: &Path, mut unit: Unit) {
        unit.members.iter_mut().for_each(|member| member.is_wanted = true);
        let roots = self.roots(paths::parent(path));
        self.add(roots, unit);
    }
}
