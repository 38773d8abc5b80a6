//! Turns paths into the units of files that get checked.
//!
//! A unit is a group of files that are checked together, such as a spec and its task list. All its files are read, but
//! findings are only reported for the *selected* ones, which are those that the user's paths cover.

use std::cell::LazyCell;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::ops::Range;
use std::path::{Path, PathBuf};

use super::changes::{Changes, PathSet, ProjectChanges};
use super::config::task_lists::ListSetting;
use super::config::{self, NamedConfig};
use super::discovery;

use crate::formats::{self, Kind, Member, Role, Unit};
use crate::model::error::{Error, Result};
use crate::model::snapshot::{FileKind, Snapshot};
use crate::store::disk::Ignored;
use crate::store::git::Repository;
use crate::text::paths;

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
    /// The errors that kept some of the selected files from being found. The other files are still selected.
    pub file_errors: Vec<Error>,
    /// The file given with `--config`. Its `task_lists` replace each project's own.
    pub config: Option<NamedConfig>,
}

impl Selection {
    pub fn members(&self) -> impl Iterator<Item = &Member> {
        self.jobs.iter().flat_map(|job| &job.unit.members)
    }

    /// The roots of the projects that have a selected file, or that are selected as a whole.
    pub fn projects(&self) -> BTreeSet<&Path> {
        let of_jobs = self.jobs.iter().filter_map(|job| job.roots.project.as_ref());
        of_jobs.chain(&self.whole_projects).map(PathBuf::as_path).collect()
    }

    /// The same projects and files in `base`, as far as it has them. `now` has the configuration to use, and `old_path`
    /// follows moves.
    pub fn as_in(&self, base: &dyn Snapshot, now: &dyn Snapshot, old_path: impl Fn(&Path) -> PathBuf) -> Selection {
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
        let mut selector =
            Selector { configured_by: now, ..Selector::new(base) }.with_config(self.config.clone()).near(focus);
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

/// What discovery found in one project.
struct Discovered {
    jobs: Range<usize>,
    /// These are only reported if a folder is selected, and not just single files.
    file_errors: Vec<Error>,
    /// False if units were left out, because they have not changed or are outside the focus.
    is_complete: bool,
}

/// Builds a [`Selection`]. It discovers a project's units when a path first leads into the project, and then marks the
/// files that are selected.
pub struct Selector<'a> {
    pub snapshot: &'a dyn Snapshot,
    /// The snapshot whose `task_lists` are used, for the projects that it has a configuration for.
    configured_by: &'a dyn Snapshot,
    /// See [`Selector::near`].
    focus: Option<PathSet>,
    /// See [`Selector::against`].
    base: Option<&'a dyn Snapshot>,
    changes: Option<&'a Changes>,
    roots_by_folder: HashMap<PathBuf, Roots>,
    projects: HashMap<PathBuf, Discovered>,
    /// For each discovered file, the index of its job and its index in that job's unit.
    members: HashMap<PathBuf, (usize, usize)>,
    /// The roots of the projects whose archive is in a selected folder.
    selected_archives: BTreeSet<PathBuf>,
    selection: Selection,
}

impl<'a> Selector<'a> {
    pub fn new(snapshot: &'a dyn Snapshot) -> Self {
        Selector {
            snapshot,
            configured_by: snapshot,
            focus: None,
            base: None,
            changes: None,
            roots_by_folder: HashMap::new(),
            projects: HashMap::new(),
            members: HashMap::new(),
            selected_archives: BTreeSet::new(),
            selection: Selection::default(),
        }
    }

    pub fn with_config(mut self, config: Option<NamedConfig>) -> Self {
        self.selection.config = config;
        self
    }

    /// Lets discovery skip the units that have nothing to do with these paths.
    pub fn near(self, paths: PathSet) -> Self {
        Selector { focus: Some(paths), ..self }
    }

    /// Selects files for a comparison with `base`. With `changes`, only the units that differ from it are selected.
    pub fn against(self, base: &'a dyn Snapshot, changes: Option<&'a Changes>) -> Self {
        Selector { base: Some(base), changes, ..self }
    }

    pub fn finish(mut self) -> Selection {
        for root in std::mem::take(&mut self.selected_archives) {
            self.changed_archived_plans(&root);
        }
        self.selection.jobs.retain(|job| job.unit.members.iter().any(|member| member.is_selected));
        self.selection
    }

    /// Selects the archived plans that differ from the base, unless they were named and so are checked in full.
    fn changed_archived_plans(&mut self, root: &Path) {
        let Some(base) = self.base else { return };
        let mut ignored = LazyCell::new(|| Ignored::below(root));
        let formats = formats::ALL.iter().filter(|format| {
            let archive = format.info().archive.map(|archive| root.join(archive));
            archive.is_some_and(|archive| self.changes.is_none_or(|changes| changes.touches(&archive)))
        });
        for plan in Vec::from_iter(formats.flat_map(|format| format.archived(root, self.snapshot))) {
            let path = &plan.path;
            if self.members.contains_key(path) || !self.has_changed(path) {
                continue;
            }
            let is_changed = match base.kind(path) {
                Some(_) => !self.snapshot.bytes(path).is_ok_and(|bytes| base.holds(path, &bytes)),
                // Git merges nothing into a file that it ignores.
                None => !ignored.covers(path),
            };
            if is_changed {
                self.single(Unit { project: Some(root.into()), ..Unit::from(plan) });
            }
        }
    }

    pub fn is_project(&self, folder: &Path) -> bool {
        formats::markers().any(|marker| self.snapshot.kind(&folder.join(marker)).is_some())
    }

    /// The nearest project at or above `folder`, not past the root of its repository.
    pub fn roots(&mut self, folder: &Path) -> Roots {
        if let Some(known) = self.roots_by_folder.get(folder) {
            return known.clone();
        }
        let repository = Repository::around(folder);
        let is_in_repository = |folder: &&Path| repository.as_ref().is_none_or(|git| folder.starts_with(&git.root));
        let project = folder.ancestors().take_while(is_in_repository).find(|folder| self.is_project(folder));
        let roots = Roots { project: project.map(Into::into), repository };
        self.roots_by_folder.insert(folder.into(), roots.clone());
        roots
    }

    /// Selects all the files that are discovered in the project at `root`.
    pub fn project(&mut self, root: &Path) {
        if self.part_of_project(root, root).is_complete {
            self.selection.whole_projects.insert(root.into());
        }
    }

    /// Selects the project around `folder`, and returns its root.
    pub fn nearest_project(&mut self, folder: &Path) -> Option<PathBuf> {
        // With `--config`, the `task_lists` of that file make any folder a project.
        let has_named_lists = self.selection.config.is_some() && !self.task_lists(folder).is_empty();
        let root = self.roots(folder).project.or(has_named_lists.then(|| folder.into()));
        root.inspect(|root| self.project(root))
    }

    /// Selects a file, or everything below a folder.
    pub fn path(&mut self, path: &Path, kind: Option<&'static Kind>) -> Result<()> {
        match self.snapshot.kind(path) {
            Some(FileKind::Folder) => self.folder(path),
            Some(_) => self.file(path, kind),
            None => self.snapshot.read(path).map(drop),
        }
    }

    /// Selects `path` and returns true if it is one of its project's files. If a kind is given, it must have that kind.
    pub fn member(&mut self, path: &Path, kind: Option<&Kind>) -> bool {
        if let Some(root) = self.roots(paths::parent(path)).project {
            self.discover(&root);
        }
        let Some(&(job, index)) = self.members.get(path) else { return false };
        let member = &mut self.selection.jobs[job].unit.members[index];
        member.is_selected = member.role == Role::Frozen || kind.is_none_or(|kind| kind == member.kind);
        member.is_selected
    }

    /// Selects `path` if it is one of its project's files, or is named like a plan or a log.
    pub fn member_or_loose_file(&mut self, path: &Path) {
        if !self.member(path, None)
            && let Some(kind) = formats::loose_kind(path)
            && self.has_changed(path)
        {
            self.single(Unit { is_tentative: true, ..Unit::single(path, kind) });
        }
    }

    fn has_changed(&self, path: &Path) -> bool {
        self.changes.is_none_or(|changes| changes.includes(path))
    }

    fn file(&mut self, path: &Path, kind: Option<&'static Kind>) -> Result<()> {
        if !self.member(path, kind) && (self.has_changed(path) || path.ends_with(paths::STDIN)) {
            let kind = match kind.or_else(|| formats::kind_by_name(path)) {
                Some(kind) => kind,
                None => formats::kind_by_content(path, self.snapshot.read(path)?),
            };
            self.single(Unit::single(path, kind));
        }
        if let Some(&(job, index)) = self.members.get(path) {
            self.selection.jobs[job].unit.members[index].is_named = true;
        }
        Ok(())
    }

    /// Adds a unit of one file, and selects that file.
    fn single(&mut self, mut unit: Unit) {
        unit.members[0].is_selected = true;
        let roots = self.roots(paths::parent(&unit.members[0].path));
        self.add(roots, unit);
    }

    fn folder(&mut self, top: &Path) -> Result<()> {
        let found = match self.changes {
            Some(changes) => changes.search(self.snapshot, top, &formats::search_prefixes())?,
            None => self.snapshot.search(top, &formats::search_prefixes())?,
        };
        match self.roots(top).project {
            Some(root) if root == top => self.project(top),
            Some(root) if self.may_hold_project_files(top, &root) => _ = self.part_of_project(&root, top),
            _ => {}
        }
        let is_in_project_folder = |path: &Path| {
            let mut passed = path.ancestors().skip(1).take_while(|folder| folder.starts_with(top));
            passed.any(|folder| formats::markers().any(|marker| folder.ends_with(marker)))
        };
        let mut loose = Vec::new();
        for entry in found.into_iter().filter(|entry| !is_in_project_folder(&entry.path)) {
            match entry.kind {
                FileKind::Folder if self.is_project(&entry.path) => self.project(&entry.path),
                FileKind::File if formats::loose_kind(&entry.path).is_some() => loose.push(entry.path),
                _ => {}
            }
        }
        loose.iter().for_each(|path| self.member_or_loose_file(path));
        Ok(())
    }

    fn may_hold_project_files(&self, folder: &Path, root: &Path) -> bool {
        let mut format_folders =
            formats::folders().chain(formats::markers()).map(|format_folder| root.join(format_folder));
        format_folders.any(|format_folder| folder.starts_with(&format_folder) || format_folder.starts_with(folder))
            || !self.task_lists(root).is_empty()
    }

    /// Selects the files of the project at `root` that are in `folder`.
    fn part_of_project(&mut self, root: &Path, folder: &Path) -> &Discovered {
        if formats::archives().any(|archive| root.join(archive).starts_with(folder)) {
            self.selected_archives.insert(root.into());
        }
        let jobs = self.discover(root);
        for member in self.selection.jobs[jobs].iter_mut().flat_map(|job| &mut job.unit.members) {
            member.is_selected |= member.role == Role::Checked && member.path.starts_with(folder);
        }
        if let Some(discovered) = self.projects.get_mut(root) {
            self.selection.file_errors.append(&mut discovered.file_errors);
        }
        &self.projects[root]
    }

    /// Adds the units of the project at `root` with no file selected yet, and returns the indices of their jobs.
    fn discover(&mut self, root: &Path) -> Range<usize> {
        if let Some(known) = self.projects.get(root) {
            return known.jobs.clone();
        }
        let config = self.selection.config.as_ref();
        let changes = self.changes.zip(self.base).and_then(|(changes, base)| {
            changes.in_project(root, self.snapshot, base, config).map(|in_project| (in_project, base))
        });
        let (units, file_errors) = match &changes {
            Some((changes, base)) => self.changed_units(root, changes, *base),
            None => self.units_in(self.snapshot, root, self.focus.as_ref()),
        };
        let (roots, first) = (self.roots(root), self.selection.jobs.len());
        units.into_iter().for_each(|unit| self.add(roots.clone(), Unit { project: Some(root.into()), ..unit }));
        let is_complete = changes.is_none() && self.focus.as_ref().is_none_or(|focus| focus.includes(root));
        let jobs = first..self.selection.jobs.len();
        self.projects.insert(root.into(), Discovered { jobs: jobs.clone(), file_errors, is_complete });
        jobs
    }

    /// The units that have a changed file, or that consisted of other files in the base.
    fn changed_units(&self, root: &Path, changes: &ProjectChanges, base: &dyn Snapshot) -> (Vec<Unit>, Vec<Error>) {
        let (mut units, errors) = self.units_in(self.snapshot, root, Some(&changes.focus));
        if !units.iter().all(|unit| changes.has_file_of(unit)) {
            let (in_base, _) = self.units_in(base, root, Some(&changes.focus));
            let old_outlines: HashSet<_> = in_base.iter().map(Unit::outline).collect();
            units.retain(|unit| changes.has_file_of(unit) || !old_outlines.contains(&unit.outline()));
        }
        (units, errors)
    }

    fn units_in(&self, snapshot: &dyn Snapshot, root: &Path, focus: Option<&PathSet>) -> (Vec<Unit>, Vec<Error>) {
        discovery::discover(root, snapshot, &self.task_lists(root), focus)
    }

    fn task_lists(&self, root: &Path) -> Vec<ListSetting> {
        let has_config = self.configured_by.kind(&root.join(config::FILE)).is_some();
        let snapshot = if has_config { self.configured_by } else { self.snapshot };
        config::list_settings(snapshot, root, self.selection.config.as_ref())
    }

    fn add(&mut self, roots: Roots, unit: Unit) {
        for (index, member) in unit.members.iter().enumerate().filter(|(_, member)| member.role != Role::Context) {
            self.members.insert(member.path.clone(), (self.selection.jobs.len(), index));
        }
        self.selection.jobs.push(Job { roots, unit });
    }
}
