//! Builds a [`Selection`] from paths.

use std::cell::LazyCell;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Job, Roots, Selection};
use crate::formats::{self, Kind, Role, Unit};
use crate::model::error::{Error, Result};
use crate::model::snapshot::{FileKind, Snapshot};
use crate::store::disk::Ignored;
use crate::store::git::Repository;
use crate::text::{PathSet, paths};
use crate::workspace::changes::{Changes, ProjectChanges};
use crate::workspace::config::{Config, Configs};
use crate::workspace::discovery::discover;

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

    pub fn with_configs(mut self, configs: Configs) -> Self {
        self.selection.configs = configs;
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
        formats::ALL.iter().any(|format| format.info().is_used_in(folder, self.snapshot))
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
        let root = match self.roots(folder).project {
            Some(root) => root,
            // With `--config`, the `task_lists` of that file make any folder a project.
            None if self.selection.configs.named.is_some() && !self.config(folder).task_lists.is_empty() => {
                folder.into()
            }
            None => {
                log::debug!("no project is at or above {}", folder.display());
                return None;
            }
        };
        self.project(&root);
        Some(root)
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

    /// As [`Selector::member_or_loose_file`] for each of `paths`, but this selects archived plans too.
    pub fn known_files(&mut self, paths: &[PathBuf]) {
        let archived: HashSet<&PathBuf> = paths.iter().filter(|path| formats::is_in_archive(path)).collect();
        let roots: BTreeSet<PathBuf> =
            archived.iter().filter_map(|path| self.roots(paths::parent(path)).project).collect();
        for root in roots {
            for plan in Vec::from_iter(formats::ALL.iter().flat_map(|format| format.archived(&root, self.snapshot))) {
                if archived.contains(&plan.path) {
                    self.single(Unit { project: Some(root.clone()), ..Unit::from(plan) });
                }
            }
        }
        for path in paths {
            self.member_or_loose_file(path);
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
    pub(super) fn single(&mut self, mut unit: Unit) {
        unit.members[0].is_selected = true;
        let roots = self.roots(paths::parent(&unit.members[0].path));
        self.selection.configs.load(self.snapshot, roots.project.as_deref());
        self.add(roots, unit);
    }

    fn folder(&mut self, top: &Path) -> Result<()> {
        let found = match self.changes {
            Some(changes) => changes.search(self.snapshot, top)?,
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

    fn may_hold_project_files(&mut self, folder: &Path, root: &Path) -> bool {
        let mut format_folders =
            formats::folders().chain(formats::markers()).map(|format_folder| root.join(format_folder));
        format_folders.any(|format_folder| folder.starts_with(&format_folder) || format_folder.starts_with(folder))
            || !self.config(root).task_lists.is_empty()
    }

    /// Selects the files of the project at `root` that are in `folder`.
    fn part_of_project(&mut self, root: &Path, folder: &Path) -> &Discovered {
        if formats::archives().any(|archive| root.join(archive).starts_with(folder)) {
            self.selected_archives.insert(root.into());
        }
        self.selection.searched.insert((root.into(), folder.into()));
        let jobs = self.discover(root);
        if jobs.is_empty() {
            self.selection.may_be_empty |= formats::may_be_empty(root, self.snapshot);
        }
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
        let config = self.config(root);
        let changes = self.changes.zip(self.base).and_then(|(changes, base)| {
            changes.in_project(root, self.snapshot, base, &config).map(|in_project| (in_project, base))
        });
        let (units, file_errors) = match &changes {
            Some((changes, base)) => self.changed_units(root, &config, changes, *base),
            None => discover(root, self.snapshot, &config.task_lists, self.focus.as_ref()),
        };
        let roots = self.roots(root);
        self.selection.configs.load(self.snapshot, roots.project.as_deref());
        let first = self.selection.jobs.len();
        units.into_iter().for_each(|unit| self.add(roots.clone(), Unit { project: Some(root.into()), ..unit }));
        let is_complete = changes.is_none() && self.focus.as_ref().is_none_or(|focus| focus.includes(root));
        let jobs = first..self.selection.jobs.len();
        self.projects.insert(root.into(), Discovered { jobs: jobs.clone(), file_errors, is_complete });
        jobs
    }

    /// The units that have a changed file, or that consisted of other files in the base.
    fn changed_units(
        &self,
        root: &Path,
        config: &Config,
        changes: &ProjectChanges,
        base: &dyn Snapshot,
    ) -> (Vec<Unit>, Vec<Error>) {
        log::debug!(
            "skipping the files of {} that are as in the base, unless they are checked with a changed one",
            root.display()
        );
        let (mut units, errors) = discover(root, self.snapshot, &config.task_lists, Some(&changes.focus));
        if !units.iter().all(|unit| changes.has_file_of(unit)) {
            let (in_base, _) = discover(root, base, &config.task_lists, Some(&changes.focus));
            let old_outlines: HashSet<_> = in_base.iter().map(Unit::outline).collect();
            units.retain(|unit| changes.has_file_of(unit) || !old_outlines.contains(&unit.outline()));
        }
        (units, errors)
    }

    fn config(&mut self, root: &Path) -> Arc<Config> {
        self.selection.configs.load(self.snapshot, Some(root))
    }

    fn add(&mut self, roots: Roots, unit: Unit) {
        for (index, member) in unit.members.iter().enumerate().filter(|(_, member)| member.role != Role::Context) {
            self.members.insert(member.path.clone(), (self.selection.jobs.len(), index));
        }
        self.selection.jobs.push(Job { roots, unit });
    }
}
