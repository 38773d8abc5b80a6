//! Which tasks of a plan may run now. `next`, `graph` and `status` show this.

use std::path::PathBuf;
use std::time::SystemTime;

use super::{Graph, Ids, State};
use crate::text::Place;
use crate::text::words::clipped;

/// Two neighbouring steps give a link for each pair of their tasks. Above this many links, only some are listed.
const MAX_LINKS: usize = 1_000_000;

/// When a task of a Markdown list runs, apart from its written dependencies. A step starts when the steps before it
/// are done, and its tasks may run at the same time.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Step {
    pub number: usize,
    /// A step can be split into lanes that run side by side, such as two Kiro groups marked `(P)`.
    pub lane: usize,
    /// The order within the lane.
    pub substep: usize,
}

impl Step {
    pub fn new(number: usize) -> Step {
        Step { number, ..Step::default() }
    }

    pub(super) fn is_after(self, other: Step) -> bool {
        let is_same_lane = (self.number, self.lane) == (other.number, other.lane);
        self.number > other.number || (is_same_lane && self.substep > other.substep)
    }

    /// A position that can be compared across lanes.
    fn rank(self) -> (usize, usize) {
        (self.number, self.substep)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Readiness {
    Finished,
    Running,
    /// Pending here, but running, blocked or finished in another worktree.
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
    /// Where it is written. An index has it under the same place.
    pub place: Place,
    pub state: State,
    /// The state in the format's own word.
    pub status: &'static str,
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
                status: task.status,
                place: task.place,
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

    /// Makes each task wait for the steps before its own. `steps` has one for each task of `graph`. A task for
    /// which `holds_up` is false is only waited for by those that depend on it.
    pub fn in_steps(mut self, graph: &Graph, steps: &[Step], holds_up: impl Fn(usize) -> bool) -> Schedule {
        let mut order: Vec<usize> = graph.indices().collect();
        order.sort_by_key(|&task| self.tasks[task].wave);
        // The latest step that each task needs, through any chain of dependencies.
        let mut needs: Vec<(usize, usize)> = steps.iter().map(|step| step.rank()).collect();
        for &task in &order {
            needs[task] = self.tasks[task].dependencies.iter().fold(needs[task], |most, &other| most.max(needs[other]));
        }
        let must_be_waited_for = |position: usize| {
            let task = graph.task(position);
            holds_up(position) && !task.is_optional && !task.state.is_finished() && task.state != State::Blocked
        };
        let drawn = Predecessors::new(steps, &needs, |_| true);
        let awaited = Predecessors::new(steps, &needs, must_be_waited_for);

        let mut max_listed = usize::MAX;
        let links: usize = graph.indices().map(|task| drawn.of(task).len().max(awaited.of(task).len())).sum();
        if links > MAX_LINKS {
            max_listed = MAX_LINKS.div_ceil(steps.len());
            self.note =
                Some(format!("The steps are so large that each task lists only {max_listed} of those before it."));
        }
        // In this order, the wave of everything before a task is final when the task is reached.
        order.sort_by_key(|&task| needs[task]);
        let mut last_wave_of_set = vec![None; drawn.sets.len()];
        for task in order {
            let last_wave = |tasks: &[usize]| tasks.iter().map(|&task| self.tasks[task].wave).max().unwrap_or(0);
            let after_steps = *last_wave_of_set[drawn.set_of[task]].get_or_insert_with(|| last_wave(drawn.of(task)));
            self.tasks[task].wave = 1 + after_steps.max(last_wave(&self.tasks[task].dependencies));
            let scheduled = &mut self.tasks[task];
            for (list, earlier) in [(&mut scheduled.dependencies, &drawn), (&mut scheduled.awaited, &awaited)] {
                list.extend(earlier.of(task).iter().take(max_listed));
                list.sort_unstable();
                list.dedup();
            }
            match graph.task(task).state {
                State::Blocked => scheduled.readiness = Readiness::Blocked,
                State::Pending if !awaited.of(task).is_empty() => scheduled.readiness = Readiness::Waiting,
                _ => {}
            }
        }
        self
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
        let claimed = self.tasks.iter_mut().zip(claims).filter(|(_, claim)| claim.is_some());
        for (task, claim) in claimed.filter(|(task, _)| task.state == State::Pending) {
            (task.readiness, task.status, task.claim) = (Readiness::Elsewhere, "elsewhere", claim);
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

    /// How a report names the things that a task waits on.
    pub fn awaited_labels(&self, task: &ScheduledTask) -> Vec<String> {
        let awaited = self.waits_on(task);
        awaited
            .map(|(id, name)| if self.has_opaque_ids { format!("\"{}\"", clipped(name)) } else { id.into() })
            .collect()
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

/// For each task, the tasks of the nearest earlier step. Many tasks have the same ones, so the sets are shared.
struct Predecessors {
    sets: Vec<Vec<usize>>,
    set_of: Vec<usize>,
}

impl Predecessors {
    /// Only the tasks for which `counts` is true are predecessors. A task that `needs` a later step is left out too,
    /// because it would otherwise wait on itself.
    fn new(steps: &[Step], needs: &[(usize, usize)], counts: impl Fn(usize) -> bool) -> Predecessors {
        let mut all = Predecessors { sets: vec![Vec::new()], set_of: vec![0; steps.len()] };
        let mut order: Vec<usize> = (0..steps.len()).collect();
        order.sort_by_key(|&task| steps[task]);
        let mut before_step = 0;
        for step in order.chunk_by(|&a, &b| steps[a].number == steps[b].number) {
            for lane in step.chunk_by(|&a, &b| steps[a].lane == steps[b].lane) {
                let mut before_substep = before_step;
                for substep in lane.chunk_by(|&a, &b| steps[a] == steps[b]) {
                    substep.iter().for_each(|&task| all.set_of[task] = before_substep);
                    let set = all.add_set(substep, |task| counts(task) && needs[task] == steps[task].rank());
                    before_substep = set.unwrap_or(before_substep);
                }
            }
            let set = all.add_set(step, |task| counts(task) && needs[task].0 == steps[task].number);
            before_step = set.unwrap_or(before_step);
        }
        all
    }

    /// Returns the index of the new set, or None if it would be empty.
    fn add_set(&mut self, tasks: &[usize], is_included: impl Fn(usize) -> bool) -> Option<usize> {
        let set: Vec<usize> = tasks.iter().copied().filter(|&task| is_included(task)).collect();
        if set.is_empty() {
            return None;
        }
        self.sets.push(set);
        Some(self.sets.len() - 1)
    }

    fn of(&self, task: usize) -> &[usize] {
        &self.sets[self.set_of[task]]
    }
}
