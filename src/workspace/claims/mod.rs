//! Finds the tasks that other worktrees of the repository have started, blocked or finished.
//!
//! No file records who has which task. For each of our files that differs in another worktree:
//!
//! 1. [`copies`] finds that worktree's copy of the file.
//! 2. Its tasks are matched with ours, to see which have moved on there.
//! 3. The merge base of the two worktrees tells which of those statuses are new, and so are claims.

mod copies;
mod other_worktree;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::OnceLock;
use std::thread;

use self::copies::{OurFile, TheirCopy};
use self::other_worktree::{ArchivedChanges, OtherWorktree};
use super::check::Checker;
use super::select::Roots;
use crate::formats::File;
use crate::formats::recording::EditablePlan;
use crate::model::graph::State;
use crate::model::graph::schedule::{Claim, Schedule};
use crate::model::index::Index;
use crate::model::matching::Match;
use crate::store::git::{Forks, MergeBase, Repository, WorktreeList, list_other_worktrees};
use crate::text::Place;

/// The other worktrees of one repository.
pub struct Worktrees {
    repository: Option<Repository>,
    others: WorktreeList,
    /// Only found if another worktree's copy of a plan differs from ours.
    forks: OnceLock<Option<Forks>>,
    archived_changes: ArchivedChanges,
}

/// A task that has moved on in another worktree's copy of a file.
struct Progress {
    /// The task's position in our copy.
    ours: usize,
    /// Its position in their copy.
    theirs: usize,
    is_certain: bool,
    state: State,
}

/// Another worktree's copy of a file, in which some tasks have moved on.
struct AdvancedCopy<'a> {
    worktree: OtherWorktree<'a>,
    copy: TheirCopy,
    progress: Vec<Progress>,
}

impl Worktrees {
    /// Git lists the worktrees in the background, so it pays to call this before the plan is read.
    pub fn of(roots: &Roots) -> Worktrees {
        Worktrees {
            repository: roots.repository.clone(),
            others: list_other_worktrees(roots.repository.as_ref()),
            forks: OnceLock::new(),
            archived_changes: ArchivedChanges::default(),
        }
    }

    /// The claim on each task of the plan, if it has one. A task that is blocked here can have one too.
    pub fn claims_in_plan(&self, checker: &Checker, files: &[File], plan: &dyn EditablePlan) -> Vec<Option<Claim>> {
        let graph = plan.graph();
        let tasks = graph.indices().map(|task| graph.task(task));
        self.claims(checker, files, tasks.map(|task| (task.place, task.state)).collect())
    }

    pub fn mark_claimed(&self, checker: &Checker, files: &[File], schedule: &mut Schedule) {
        let tasks = schedule.tasks.iter().map(|task| (task.place, task.state)).collect();
        schedule.mark_claimed(self.claims(checker, files, tasks));
    }

    /// Each task is given by its place, because in the entity layout each is in its own file.
    fn claims(&self, checker: &Checker, files: &[File], tasks: Vec<(Place, State)>) -> Vec<Option<Claim>> {
        let mut by_place = HashMap::new();
        if !self.others.is_empty() {
            let unstarted = tasks.iter().filter(|&&(_, state)| !is_started(state));
            for file in BTreeSet::from_iter(unstarted.map(|(place, _)| place.file)) {
                by_place.extend(self.claims_in_file(checker, &files[file]));
            }
        }
        tasks.iter().map(|(place, _)| by_place.remove(place)).collect()
    }

    /// The claims, by the task's place.
    fn claims_in_file(&self, checker: &Checker, file: &File) -> HashMap<Place, Claim> {
        let mut differing = self.each_other(checker);
        differing.retain(|worktree| !worktree.has_same(file));
        if differing.is_empty() {
            return HashMap::new();
        }
        let Some(ours) = OurFile::new(checker, file) else { return HashMap::new() };

        let mut by_base: BTreeMap<Option<&str>, Vec<AdvancedCopy>> = BTreeMap::new();
        for advanced in self.advanced_copies(&ours, differing) {
            by_base.entry(advanced.worktree.base().map(|base| base.commit.as_str())).or_default().push(advanced);
        }
        let mut claims = HashMap::new();
        for mut copies in by_base.into_values() {
            keep_claims(&ours, copies[0].worktree.base(), &mut copies);
            for advanced in &copies {
                add_claims(advanced, &mut claims);
            }
        }
        claims.into_iter().map(|(task, claim)| (ours.list.tasks[task].place, claim)).collect()
    }

    fn each_other<'a>(&'a self, checker: &'a Checker) -> Vec<OtherWorktree<'a>> {
        let Some(ours) = &self.repository else { return Vec::new() };
        let disk = checker.workspace.files;
        (0..self.others.len()).map(|index| OtherWorktree { all: self, index, our_root: &ours.root, disk }).collect()
    }

    fn advanced_copies<'a>(&self, ours: &OurFile<'a>, worktrees: Vec<OtherWorktree<'a>>) -> Vec<AdvancedCopy<'a>> {
        thread::scope(|scope| {
            // Starting git is a large part of the cost, so it runs while the copies are parsed.
            if self.forks.get().is_none() {
                let _ = thread::Builder::new().spawn_scoped(scope, || self.forks());
            }
            worktrees.into_iter().flat_map(|worktree| advanced_copies_in(ours, worktree)).collect()
        })
    }

    /// Without them, every status in another worktree counts as a claim, which `--force` can override.
    fn forks(&self) -> Option<&Forks> {
        self.forks.get_or_init(|| Forks::find(self.repository.as_ref()?, &self.others).ok()).as_ref()
    }
}

fn advanced_copies_in<'a>(ours: &OurFile<'a>, worktree: OtherWorktree<'a>) -> Vec<AdvancedCopy<'a>> {
    let mut advanced = Vec::new();
    for copy in ours.copies_in(worktree) {
        let progress = progress_in(&ours.list, &copy.list);
        if !progress.is_empty() {
            advanced.push(AdvancedCopy { worktree, copy, progress });
        }
    }
    advanced
}

/// An uncertain match counts too. `--force` can override a wrong claim, but a missed one has the work done twice.
fn progress_in(our_list: &Index, their_list: &Index) -> Vec<Progress> {
    let their_states = with_started_groups(their_list);
    let mut progress = Vec::new();
    for (ours, found) in Index::compare(our_list, their_list).in_new.into_iter().enumerate() {
        let Some(theirs) = found.likeliest() else { continue };
        let our_state = our_list.tasks[ours].state;
        let state = their_states[theirs];
        if !is_started(our_state) && advance(state) > advance(our_state) {
            progress.push(Progress { ours, theirs, is_certain: found.same().is_some(), state });
        }
    }
    progress
}

/// The state of each task. A task that was split into sub-tasks is running once one of those has started.
fn with_started_groups(list: &Index) -> Vec<State> {
    let mut states = Vec::from_iter(list.tasks.iter().map(|task| task.state));
    for (position, task) in list.tasks.iter().enumerate().rev() {
        if let Some(group) = task.parent.filter(|&parent| list.tasks[parent].is_group())
            && is_started(states[position])
            && !is_started(states[group])
        {
            states[group] = State::Running;
        }
    }
    states
}

/// Removes the progress that is no claim from `copies`, whose worktrees all have this merge base with us.
fn keep_claims(ours: &OurFile, base: Option<&MergeBase>, copies: &mut [AdvancedCopy]) {
    let old_list = base.and_then(|base| ours.copy_in_base(base)).unwrap_or_default();
    let old_states = with_started_groups(&old_list);
    let our_origins = origins(&old_list, &ours.list);
    for AdvancedCopy { copy, progress, .. } in copies {
        let mut their_origins = Vec::new();
        if progress.iter().any(|task| our_origins[task.ours].is_none()) {
            their_origins = origins(&old_list, &copy.list);
        }
        progress.retain(|task| match our_origins[task.ours].or_else(|| *their_origins.get(task.theirs)?) {
            // If the task had that status before the two parted, we have reopened it since.
            Some(old) => old_states[old] != task.state,
            // Each side added its own task, such as "Deploy to staging" and "Deploy to production", both as number 5.
            None => task.is_certain,
        });
    }
}

/// The position in `old` of each task of `new`. None for a task that was added.
fn origins(old: &Index, new: &Index) -> Vec<Option<usize>> {
    Index::compare(old, new).in_old.into_iter().map(Match::likeliest).collect()
}

/// If several worktrees claim a task, the one that has got furthest is shown.
fn add_claims(advanced: &AdvancedCopy, claims: &mut HashMap<usize, Claim>) {
    let worktree = advanced.worktree.listed();
    for task in &advanced.progress {
        if claims.get(&task.ours).is_some_and(|known| advance(known.state) >= advance(task.state)) {
            continue;
        }
        let claim = Claim {
            state: task.state,
            worktree: worktree.root.clone(),
            branch: worktree.branch.clone(),
            written: advanced.worktree.modified(&advanced.copy.path),
        };
        claims.insert(task.ours, claim);
    }
}

/// How far the work on a task has got.
#[derive(PartialEq, PartialOrd)]
enum Advance {
    Untouched,
    Blocked,
    Running,
    Finished,
}

fn advance(state: State) -> Advance {
    match state {
        State::Blocked => Advance::Blocked,
        State::Running => Advance::Running,
        _ if state.is_finished() => Advance::Finished,
        _ => Advance::Untouched,
    }
}

fn is_started(state: State) -> bool {
    advance(state) >= Advance::Running
}
