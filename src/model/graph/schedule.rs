//! Which tasks of a plan may run now. `next`, `graph` and `status` show this.

use std::path::PathBuf;
use std::time::SystemTime;

use super::{Graph, Ids, State};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Readiness {
    Finished,
    Running,
    /// Pending here, but running or finished in another worktree.
    Elsewhere,
    Ready,
    /// Ready, but over the format's limit on parallel work.
    Queued,
    /// Marked as blocked in the file.
    Blocked,
    /// Waits on something unfinished, or its whole plan is on hold.
    Waiting,
    /// Skipped, or its status is not known.
    Idle,
}

/// A task's progress in another worktree.
#[derive(Clone)]
pub struct Claim {
    pub state: State,
    pub worktree: PathBuf,
    /// None if that worktree's `HEAD` is detached.
    pub branch: Option<String>,
    /// When that worktree's copy of the task's file was last written.
    pub written: Option<SystemTime>,
}

impl Claim {
    /// Such as "in progress on branch export".
    pub fn describe(&self) -> String {
        match &self.branch {
            Some(branch) => format!("{} on branch {branch}", self.state.word()),
            None => format!("{} in the worktree {}", self.state.word(), self.worktree.display()),
        }
    }
}

pub struct ScheduledTask {
    pub id: String,
    pub name: String,
    /// The index of the file that holds it.
    pub file: usize,
    pub state: State,
    /// The state in the format's own word.
    pub status: String,
    pub readiness: Readiness,
    pub claim: Option<Claim>,
    pub is_optional: bool,
    /// One more than the highest wave of the tasks before it. The first wave is 1.
    pub wave: usize,
    /// The tasks that the graph draws before it.
    pub dependencies: Vec<usize>,
    /// The tasks that must be finished first. These differ from `dependencies` only in a plan with steps.
    pub awaited: Vec<usize>,
    /// The ids of other unfinished things that it waits on, such as a phase.
    pub gates: Vec<String>,
}

/// A valid task graph, with each task's readiness. It owns its text, so it can be kept after the files are dropped.
pub struct Schedule {
    /// The index of the plan's main file.
    pub file: usize,
    pub title: String,
    /// Whether the ids are random, so that reports should refer to tasks by name.
    pub has_opaque_ids: bool,
    /// False for a plan that only gives the order of work.
    pub has_status: bool,
    /// Whether `next` should show only the first wave.
    pub goes_wave_by_wave: bool,
    /// A task has the same index here as in the graph.
    pub tasks: Vec<ScheduledTask>,
    /// A sentence to show with the tasks, such as why none is ready.
    pub note: Option<String>,
    /// CodeWeave's next specialist or stop state.
    pub route: Option<String>,
    /// The format's limit on tasks that run at once.
    pub most_parallel: Option<usize>,
}

impl Schedule {
    /// None if the graph has a cycle.
    pub fn new(file: usize, title: &str, graph: &Graph) -> Option<Schedule> {
        let waves = graph.waves()?;
        let task = |index| {
            let task = graph.task(index);
            let dependencies: Vec<usize> =
                graph.dependencies(index).into_iter().map(|(dependency, _)| dependency).collect();
            let readiness = match task.state {
                State::Complete | State::Superseded => Readiness::Finished,
                State::Running => Readiness::Running,
                State::Skipped | State::Unknown => Readiness::Idle,
                State::Failed => Readiness::Blocked,
                _ if dependencies.iter().any(|&dependency| !graph.task(dependency).state.is_finished()) => {
                    Readiness::Waiting
                }
                State::Blocked => Readiness::Blocked,
                State::Pending => Readiness::Ready,
            };
            ScheduledTask {
                id: task.id.to_string(),
                name: task.name.to_string(),
                status: task.status.into(),
                file: task.place.file,
                state: task.state,
                readiness,
                claim: None,
                is_optional: task.is_optional,
                gates: Vec::new(),
                wave: waves[index],
                awaited: dependencies.clone(),
                dependencies,
            }
        };
        Some(Schedule {
            file,
            title: title.into(),
            has_status: graph.indices().any(|task| graph.task(task).state != State::Unknown),
            has_opaque_ids: graph.terms.ids == Ids::Opaque,
            tasks: graph.indices().map(task).collect(),
            goes_wave_by_wave: false,
            note: None,
            route: None,
            most_parallel: None,
        })
    }

    /// Puts the plan on hold, so that no task is ready.
    pub fn hold(&mut self, reason: String) {
        self.tasks
            .iter_mut()
            .filter(|task| task.readiness == Readiness::Ready)
            .for_each(|task| task.readiness = Readiness::Waiting);
        self.note = Some(reason);
    }

    /// `claims` has an item for each task. The tasks that wait on a claimed one go on waiting, since its code is not here.
    pub fn mark_claimed(&mut self, claims: Vec<Option<Claim>>) {
        for (task, claim) in self.tasks.iter_mut().zip(claims).filter(|(_, claim)| claim.is_some()) {
            (task.readiness, task.status, task.claim) = (Readiness::Elsewhere, "elsewhere".into(), claim);
        }
    }

    /// Queues the ready tasks that do not fit beside the running ones. Earlier waves go first.
    pub fn limit_parallel(&mut self, most: usize) {
        let free = most.saturating_sub(self.with(Readiness::Running).count());
        let mut ready: Vec<&mut ScheduledTask> =
            self.tasks.iter_mut().filter(|task| task.readiness == Readiness::Ready).collect();
        ready.sort_by_key(|task| task.wave);
        ready.into_iter().skip(free).for_each(|task| task.readiness = Readiness::Queued);
    }

    pub fn with(&self, readiness: Readiness) -> impl Iterator<Item = &ScheduledTask> {
        self.tasks.iter().filter(move |task| task.readiness == readiness)
    }

    /// The id and name of everything unfinished that a task waits on.
    pub fn waits_on<'a>(&'a self, task: &'a ScheduledTask) -> impl Iterator<Item = (&'a str, &'a str)> {
        let open = task
            .awaited
            .iter()
            .map(|&index| &self.tasks[index])
            .filter(|dependency| dependency.readiness != Readiness::Finished);
        open.map(|dependency| (&*dependency.id, &*dependency.name))
            .chain(task.gates.iter().map(|gate| (&**gate, &**gate)))
    }

    /// The indices of the tasks in each wave.
    pub fn waves(&self) -> Vec<Vec<usize>> {
        let mut waves = vec![Vec::new(); self.tasks.iter().map(|task| task.wave).max().unwrap_or(0)];
        self.tasks.iter().enumerate().for_each(|(index, task)| waves[task.wave - 1].push(index));
        waves
    }

    /// One longest chain of dependencies: the index of a task in each wave.
    pub fn longest_chain(&self) -> Vec<usize> {
        let last = self.waves().last().and_then(|wave| wave.first().copied());
        let step = |&index: &usize| {
            let task = &self.tasks[index];
            task.dependencies.iter().copied().find(|&dependency| self.tasks[dependency].wave + 1 == task.wave)
        };
        let mut chain: Vec<usize> = std::iter::successors(last, step).collect();
        chain.reverse();
        chain
    }
}
