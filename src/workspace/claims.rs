//! Finds the tasks that other worktrees of the repository have started or finished.
//!
//! No file records who has which task. Each worktree's own copy of the plan is read, and compared with ours.

use std::collections::{BTreeSet, HashMap};
use std::sync::OnceLock;

use super::check::Checker;
use super::select::Roots;
use crate::formats::File;
use crate::formats::losses::TaskList;
use crate::model::graph::schedule::{Claim, Schedule};
use crate::model::graph::{Graph, State};
use crate::model::matching::{Identity, Matching};
use crate::model::snapshot::Snapshot;
use crate::store::git::{MergeBases, Repository, Worktree};
use crate::syntax::Syntax;
use crate::text::words;

/// The other worktrees of one repository.
pub struct Worktrees {
    repository: Option<Repository>,
    others: Vec<Worktree>,
    /// Git is asked only once another worktree seems to have a claim.
    merge_bases: OnceLock<MergeBases>,
}

/// A task that is pending in our copy of a file, and running or finished in another worktree's copy.
struct Progress {
    /// The task's position in our copy.
    task: usize,
    worktree: usize,
    state: State,
}

impl Worktrees {
    pub fn of(roots: &Roots) -> Worktrees {
        let others = roots.repository.iter().flat_map(Worktree::others).collect();
        Worktrees { repository: roots.repository.clone(), others, merge_bases: OnceLock::new() }
    }

    /// The claim on each task of the graph, if it has one.
    pub fn claims_in_graph(&self, checker: &Checker, files: &[File], graph: &Graph) -> Vec<Option<Claim>> {
        let tasks = graph.indices().map(|task| (graph.task(task).place.file, graph.task(task).state));
        self.claims(checker, files, tasks.collect())
    }

    pub fn mark_claimed(&self, checker: &Checker, files: &[File], schedule: &mut Schedule) {
        let tasks = schedule.tasks.iter().map(|task| (task.file, task.state));
        schedule.mark_claimed(self.claims(checker, files, tasks.collect()));
    }

    /// `tasks` has the file and the state of each task of a plan, in order. In the entity layout each has its own file.
    fn claims(&self, checker: &Checker, files: &[File], tasks: Vec<(usize, State)>) -> Vec<Option<Claim>> {
        let mut claims = vec![None; tasks.len()];
        if self.others.is_empty() {
            return claims;
        }
        let mut tasks_by_file: HashMap<usize, Vec<usize>> = HashMap::new();
        for (task, (file, _)) in tasks.iter().enumerate() {
            tasks_by_file.entry(*file).or_default().push(task);
        }
        tasks_by_file.retain(|_, in_file| in_file.iter().any(|&task| tasks[task].1 == State::Pending));
        for (file, in_file) in tasks_by_file {
            for (position, claim) in self.claims_in_file(checker, &files[file]) {
                claims[in_file[position]] = Some(claim);
            }
        }
        claims
    }

    /// The claims, by the task's position in the file.
    fn claims_in_file(&self, checker: &Checker, file: &File) -> HashMap<usize, Claim> {
        let mut claims = HashMap::new();
        let Some(ours) = checker.job.unit.format.task_list(file) else { return claims };
        let progress = (0..self.others.len()).flat_map(|worktree| self.progress_in(worktree, checker, file, &ours));
        let progress = self.without_inherited(progress.collect(), checker, file, &ours);
        for Progress { task, worktree, state } in progress {
            // If one worktree runs a task that another has finished, the finished one is shown.
            if claims.get(&task).is_none_or(|known: &Claim| state.is_finished() && !known.state.is_finished()) {
                let worktree = &self.others[worktree];
                let written = worktree.last_written(&worktree.path_of(file.path()));
                claims
                    .insert(task, Claim { state, worktree: worktree.root.clone(), branch: worktree.branch(), written });
            }
        }
        claims
    }

    /// A copy that is missing or cannot be read has no progress.
    fn progress_in(&self, worktree: usize, checker: &Checker, file: &File, ours: &TaskList) -> Vec<Progress> {
        let copy = self.others[worktree].read(&self.others[worktree].path_of(file.path()));
        let Some(bytes) = copy.filter(|bytes| bytes != file.document.text().as_bytes()) else { return Vec::new() };
        let mut progress = Vec::new();
        for (task, state) in states_in(bytes, checker, file, ours) {
            if ours.tasks[task].state == State::Pending && (state == State::Running || state.is_finished()) {
                progress.push(Progress { task, worktree, state });
            }
        }
        progress
    }

    /// Removes the states that a worktree merely inherited from its merge base with us. We have reopened those tasks.
    fn without_inherited(
        &self,
        mut progress: Vec<Progress>,
        checker: &Checker,
        file: &File,
        ours: &TaskList,
    ) -> Vec<Progress> {
        let Some(repository) = self.repository.as_ref().filter(|_| !progress.is_empty()) else { return progress };
        // If git fails, every state counts as a claim, which `--force` can override.
        let bases = self.merge_bases.get_or_init(|| MergeBases::find(repository, &self.others).unwrap_or_default());
        let base_of = |progress: &Progress| bases.of_worktree.get(progress.worktree).copied().flatten();
        for base in BTreeSet::from_iter(progress.iter().filter_map(base_of)) {
            let Ok(bytes) = bases.trees[base].bytes(file.path()) else { continue };
            if bytes != file.document.text().as_bytes() {
                let inherited = states_in(bytes, checker, file, ours);
                progress.retain(|it| base_of(it) != Some(base) || inherited.get(&it.task) != Some(&it.state));
            }
        }
        progress
    }
}

/// The state that each of our tasks has in another version of the file. Empty if that version is another plan.
fn states_in(bytes: Vec<u8>, checker: &Checker, file: &File, ours: &TaskList) -> HashMap<usize, State> {
    let (other_file, _) = checker.config.read(0, file.member, bytes);
    // A Markdown list is known by its path, whatever its heading says.
    let is_list = file.kind.syntax == Syntax::Markdown;
    let other = checker.job.unit.format.task_list(&other_file).filter(|other| is_list || is_same_plan(other, ours));
    let Some(other) = other else { return HashMap::new() };
    let mut states = HashMap::new();
    for (task, found) in TaskList::compare(ours, &other).in_new.into_iter().enumerate() {
        // If several tasks have one name, it may not be certain which is which. The likeliest then counts, because
        // `--force` can override a wrong claim, while a missed one means that the work is done twice.
        let has_same_name = |&index: &usize| other.tasks[index].name.eq_ignore_ascii_case(&ours.tasks[task].name);
        if let Some(index) = found.same().or(found.likeliest().filter(has_same_name)) {
            states.insert(task, other.tasks[index].state);
        }
    }
    states
}

/// A plan with another title is another plan, even if some tasks have the same names.
fn is_same_plan(a: &TaskList, b: &TaskList) -> bool {
    let title = |list: &TaskList| [Identity::new(words::after("plan:", list.title).unwrap_or(list.title))];
    a.has_title_of(b) || Matching::new(&title(a), &title(b)).in_new[0].same().is_some()
}
