//! Finds the tasks that other worktrees of the repository have started or finished.
//!
//! No file records who has which task. Each worktree's own copy of the plan is read, and compared with ours.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use std::iter::successors;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::thread;

use super::check::Checker;
use super::select::Roots;
use crate::formats::File;
use crate::formats::agentera::{PLAN, layout};
use crate::formats::losses::TaskList;
use crate::formats::recording::EditablePlan;
use crate::model::graph::State;
use crate::model::graph::schedule::{Claim, Schedule};
use crate::model::snapshot::{FileKind, Snapshot};
use crate::store::disk;
use crate::store::git::{MergeBases, Repository, Worktree};
use crate::syntax::Syntax;
use crate::text::paths;

/// How deep a moved list is looked for. OpenSpec moves `changes/NAME/tasks.md` to `changes/archive/DATE-NAME/tasks.md`.
const SEARCH_DEPTH_IN_WORKTREE: usize = 2;
/// A merge base is searched for every list that is new since then, so only a renamed folder is looked for.
const SEARCH_DEPTH_IN_BASE: usize = 1;

/// The other worktrees of one repository.
pub struct Worktrees {
    repository: Option<Repository>,
    others: Vec<Worktree>,
    /// Git is only run if another worktree's copy of a plan differs from ours.
    merge_bases: OnceLock<MergeBases>,
}

/// Reads the tasks in any version of a file.
type ReadTasks<'a> = &'a dyn for<'f> Fn(&'f File<'f>) -> Option<TaskList<'f>>;

/// Our copy of a file with tasks.
struct OurFile<'a> {
    checker: &'a Checker<'a>,
    file: &'a File<'a>,
    list: TaskList<'a>,
    read_tasks: ReadTasks<'a>,
    /// The results of [`Worktrees::path_in_base`], because most worktrees share one merge base.
    paths_in_bases: RefCell<HashMap<usize, Option<PathBuf>>>,
}

/// The states of our tasks in another version of the file.
struct OtherVersion {
    /// By the task's position in our copy.
    states: HashMap<usize, State>,
    has_our_title: bool,
    has_most_of_our_tasks: bool,
}

/// A task that is not started in our copy of a file, and running or finished in another worktree's copy.
struct ClaimedTask {
    /// The task's position in our copy.
    task: usize,
    state: State,
    worktree: usize,
    /// The file in that worktree.
    path: PathBuf,
}

impl Worktrees {
    pub fn of(roots: &Roots) -> Worktrees {
        let others = roots.repository.iter().flat_map(Worktree::others).collect();
        Worktrees { repository: roots.repository.clone(), others, merge_bases: OnceLock::new() }
    }

    /// The claim on each task of the plan, if it has one. A task that is blocked here can have one too.
    pub fn claims_in_plan(&self, checker: &Checker, files: &[File], plan: &dyn EditablePlan) -> Vec<Option<Claim>> {
        let graph = plan.graph();
        let tasks = graph.indices().map(|task| (graph.task(task).place.file, graph.task(task).state));
        self.claims(checker, files, tasks.collect(), &|file| plan.tasks_in(file))
    }

    pub fn mark_claimed(&self, checker: &Checker, files: &[File], schedule: &mut Schedule) {
        let tasks = schedule.tasks.iter().map(|task| (task.file, task.state));
        schedule.mark_claimed(self.claims(checker, files, tasks.collect(), &|file| file.task_list()));
    }

    /// `tasks` has the file and the state of each task of a plan, in order. In the entity layout each has its own file.
    fn claims(
        &self,
        checker: &Checker,
        files: &[File],
        tasks: Vec<(usize, State)>,
        read_tasks: ReadTasks,
    ) -> Vec<Option<Claim>> {
        let mut claims = vec![None; tasks.len()];
        if self.others.is_empty() {
            return claims;
        }
        let mut tasks_by_file: HashMap<usize, Vec<usize>> = HashMap::new();
        for (task, (file, _)) in tasks.iter().enumerate() {
            tasks_by_file.entry(*file).or_default().push(task);
        }
        tasks_by_file.retain(|_, in_file| in_file.iter().any(|&task| !is_started(tasks[task].1)));
        for (file, in_file) in tasks_by_file {
            for (position, claim) in self.claims_in_file(checker, &files[file], read_tasks) {
                claims[in_file[position]] = Some(claim);
            }
        }
        claims
    }

    /// The claims, by the task's position in the file.
    fn claims_in_file(&self, checker: &Checker, file: &File, read_tasks: ReadTasks) -> HashMap<usize, Claim> {
        let copies = self.others.iter().map(|worktree| read(checker.workspace.files, &worktree.path_of(file.path())));
        let mut copies = Vec::from_iter(copies.enumerate());
        copies.retain(|(_, copy)| copy.as_deref() != Some(file.document.text().as_bytes()));
        let list = (!copies.is_empty()).then(|| read_tasks(file)).flatten();
        let Some(list) = list else { return HashMap::new() };
        let ours = OurFile { checker, file, list, read_tasks, paths_in_bases: RefCell::default() };

        let progress = thread::scope(|scope| {
            // Starting git is a large part of the cost, so it runs while the copies are parsed.
            if self.merge_bases.get().is_none() && copies.iter().any(|(_, copy)| copy.is_some()) {
                let _ = thread::Builder::new().spawn_scoped(scope, || self.merge_bases());
            }
            copies.into_iter().flat_map(|(worktree, copy)| self.progress_in(worktree, copy, &ours)).collect()
        });

        let mut claims: HashMap<usize, Claim> = HashMap::new();
        for ClaimedTask { task, state, worktree, path } in self.without_inherited(progress, &ours) {
            // If one worktree runs a task that another has finished, the finished one is shown.
            if claims.get(&task).is_none_or(|known| state.is_finished() && !known.state.is_finished()) {
                let (worktree, written) = (&self.others[worktree], disk::modified(&path));
                claims
                    .insert(task, Claim { state, worktree: worktree.root.clone(), branch: worktree.branch(), written });
            }
        }
        claims
    }

    /// `copy` is what that worktree has at the path of our file. If it is not our plan, the plan may have been moved or
    /// archived there.
    fn progress_in(&self, worktree: usize, copy: Option<Vec<u8>>, ours: &OurFile) -> Vec<ClaimedTask> {
        let other = &self.others[worktree];
        let path = other.path_of(ours.file.path());
        let found = if copy.is_none() && ours.is_markdown() {
            self.base_of(worktree).and_then(|base| ours.moved_in(other, &self.path_in_base(base, ours)?))
        } else {
            match copy.and_then(|bytes| ours.compare_in(other, bytes)) {
                Some(version) if version.has_our_title => Some((path, version)),
                retitled => ours.archived_in(other).or(retitled.map(|version| (path, version))),
            }
        };
        let Some((path, version)) = found else { return Vec::new() };
        let is_progress =
            |&(task, state): &(usize, State)| is_started(state) && !is_started(ours.list.tasks[task].state);
        let states = version.states.into_iter().filter(is_progress);
        states.map(|(task, state)| ClaimedTask { task, state, worktree, path: path.clone() }).collect()
    }

    /// None if that merge base lacks our file, so that the worktrees which forked there never had it.
    fn path_in_base(&self, base: usize, ours: &OurFile) -> Option<PathBuf> {
        let (tree, path) = (&self.merge_bases().trees[base], ours.file.path());
        let find = || match tree.kind(path) {
            Some(_) => Some(path.into()),
            None => ours.is_markdown().then(|| ours.find_moved(tree, Path::to_path_buf, SEARCH_DEPTH_IN_BASE))?,
        };
        ours.paths_in_bases.borrow_mut().entry(base).or_insert_with(find).clone()
    }

    fn base_of(&self, worktree: usize) -> Option<usize> {
        self.merge_bases().of_worktree.get(worktree).copied().flatten()
    }

    /// Removes the states that a worktree only inherited from its merge base with us. We have reopened those tasks.
    fn without_inherited(&self, mut progress: Vec<ClaimedTask>, ours: &OurFile) -> Vec<ClaimedTask> {
        let base_of = |progress: &ClaimedTask| self.base_of(progress.worktree);
        for base in BTreeSet::from_iter(progress.iter().filter_map(base_of)) {
            let tree = &self.merge_bases().trees[base];
            let bytes = self.path_in_base(base, ours).and_then(|path| tree.bytes(&path).ok());
            let changed = bytes.filter(|bytes| bytes != ours.file.document.text().as_bytes());
            if let Some(inherited) = changed.and_then(|bytes| ours.compare(bytes, |path| tree.kind(path).is_some())) {
                progress.retain(|it| base_of(it) != Some(base) || inherited.states.get(&it.task) != Some(&it.state));
            }
        }
        progress
    }

    /// If git fails there are none, so every state counts as a claim, which `--force` can override.
    fn merge_bases(&self) -> &MergeBases {
        let find = || MergeBases::find(self.repository.as_ref()?, &self.others).ok();
        self.merge_bases.get_or_init(|| find().unwrap_or_default())
    }
}

impl OurFile<'_> {
    fn is_markdown(&self) -> bool {
        self.file.kind.syntax == Syntax::Markdown
    }

    fn compare_in(&self, worktree: &Worktree, bytes: Vec<u8>) -> Option<OtherVersion> {
        self.compare(bytes, |path| self.checker.workspace.files.kind(&worktree.path_of(path)).is_some())
    }

    /// None if `bytes` cannot be parsed, or hold another plan. `is_there` tells whether the worktree or commit that they
    /// come from has one of our paths.
    fn compare(&self, bytes: Vec<u8>, is_there: impl Fn(&Path) -> bool) -> Option<OtherVersion> {
        let (other_file, _) = self.checker.config.read(0, self.file.member, bytes);
        let (ours, other) = (&self.list, (self.read_tasks)(&other_file)?);
        // A Markdown list is identified by its path, whatever its heading says.
        if !self.is_markdown() && (other.replaces(ours) || self.is_another_run(&other, is_there)) {
            return None;
        }
        let mut states = HashMap::new();
        for (task, found) in TaskList::compare(ours, &other).in_new.into_iter().enumerate() {
            // If several tasks have one name, it may not be certain which is which. The likeliest then counts, because
            // `--force` can override a wrong claim, while a missed one means that the work is done twice.
            let has_same_name = |&index: &usize| other.tasks[index].name.eq_ignore_ascii_case(&ours.tasks[task].name);
            if let Some(index) = found.same().or(found.likeliest().filter(has_same_name)) {
                states.insert(task, other.tasks[index].state);
            }
        }
        let has_most_of_our_tasks = 2 * states.len() > ours.tasks.len();
        Some(OtherVersion {
            states,
            has_our_title: self.is_markdown() || other.has_title_of(ours),
            has_most_of_our_tasks,
        })
    }

    /// A plan that is run again, such as that of a release, has the same tasks each time. Two runs differ in the plan
    /// that they follow, and the earlier run's worktree has not archived that plan yet.
    fn is_another_run(&self, other: &TaskList, is_there: impl Fn(&Path) -> bool) -> bool {
        let Some(project) = &self.checker.job.roots.project else { return false };
        let is_here = |path: &Path| self.checker.workspace.files.kind(path).is_some();
        let mut predecessors = [self.list.predecessor, other.predecessor].into_iter().flatten();
        self.list.predecessor != other.predecessor
            && predecessors.any(|path| is_here(&project.join(path)) != is_there(&project.join(path)))
    }

    /// Looks for our list among the files of its name that another version of the project has and we have not. `locate`
    /// turns one of our paths into a path in `there`. The result is one of our paths.
    fn find_moved(&self, there: &dyn Snapshot, locate: impl Fn(&Path) -> PathBuf, depth: usize) -> Option<PathBuf> {
        let (files, path) = (self.checker.workspace.files, self.file.path());
        let project = self.checker.job.roots.project.as_deref()?;
        let top = Some(paths::parent(paths::parent(path))).filter(|top| top.starts_with(project)).unwrap_or(project);
        let subfolders = |folder: &PathBuf| {
            let entries = there.list(&locate(folder)).unwrap_or_default().into_iter();
            let folders = entries.filter(|entry| entry.kind == FileKind::Folder);
            Vec::from_iter(folders.map(|entry| folder.join(paths::name(&entry.path))))
        };
        let levels = successors(Some(vec![top.into()]), |level| Some(level.iter().flat_map(subfolders).collect()));
        let candidates = levels.take(1 + depth).flatten().map(|folder: PathBuf| folder.join(paths::name(path)));
        candidates.filter(|candidate| files.kind(candidate).is_none()).find(|candidate| {
            let version = read(there, &locate(candidate)).and_then(|bytes| self.compare(bytes, |_| true));
            version.is_some_and(|version| version.has_most_of_our_tasks)
        })
    }

    /// Our list in a worktree that lacks it at our path. Either that worktree or we have moved it from `path_in_base`.
    fn moved_in(&self, worktree: &Worktree, path_in_base: &Path) -> Option<(PathBuf, OtherVersion)> {
        let files = self.checker.workspace.files;
        let path = match files.kind(&worktree.path_of(path_in_base)) {
            Some(_) => worktree.path_of(path_in_base),
            None => {
                worktree.path_of(&self.find_moved(files, |path| worktree.path_of(path), SEARCH_DEPTH_IN_WORKTREE)?)
            }
        };
        let version = self.compare_in(worktree, read(files, &path)?)?;
        Some((path, version))
    }

    /// Looks for our plan among those that the worktree has archived and we have not.
    fn archived_in(&self, worktree: &Worktree) -> Option<(PathBuf, OtherVersion)> {
        let (files, project) = (self.checker.workspace.files, self.checker.job.roots.project.as_ref());
        let project = project.filter(|_| *self.file.member.kind == PLAN)?;
        let known = layout::archived_plans(project, files);
        let known: BTreeSet<&str> = known.iter().map(|plan| paths::name(&plan.path)).collect();
        let mut archived = layout::archived_plans(&worktree.path_of(project), files);
        archived.retain(|plan| !known.contains(paths::name(&plan.path)));
        // The names start with the date, so this tries the newest first.
        archived.sort_by(|a, b| b.path.cmp(&a.path));
        archived.into_iter().find_map(|plan| {
            let version = self.compare_in(worktree, read(files, &plan.path)?)?;
            version.has_our_title.then_some((plan.path, version))
        })
    }
}

fn is_started(state: State) -> bool {
    state == State::Running || state.is_finished()
}

/// None unless a regular file is at `path`. Reading a pipe could block forever.
fn read(files: &dyn Snapshot, path: &Path) -> Option<Vec<u8>> {
    (files.kind(path) == Some(FileKind::File)).then(|| files.bytes(path).ok())?
}
