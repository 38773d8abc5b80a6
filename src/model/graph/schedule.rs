//! What may run now, for `next` and `graph`.

use super::{Graph, Ids, State};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Readiness {
    Finished,
    Running,
    Ready,
    /// Ready, but over the format's limit on parallel work.
    Queued,
    /// Marked so, although nothing that it depends on is open.
    Blocked,
    /// On something open, or held back with its whole plan.
    Waiting,
    /// Skipped, or of no known status.
    Idle,
}

pub struct ScheduledTask {
    pub id: String,
    pub name: String,
    pub status: String,
    pub readiness: Readiness,
    /// From 1.
    pub wave: usize,
    /// The tasks that the graph draws before it.
    pub dependencies: Vec<usize>,
    /// The tasks that it waits on while they are open. Only steps make them differ from its dependencies.
    pub awaited: Vec<usize>,
    /// The ids of open things that it waits on and that are no tasks.
    pub gates: Vec<String>,
}

/// A sound task graph with each task's readiness. It owns its text, so it outlives the files.
pub struct Schedule {
    /// The file that stands for the plan.
    pub file: usize,
    pub title: String,
    /// Whether ids mean so little that other tasks are better called by name.
    pub has_opaque_ids: bool,
    /// False for a plan that only gives the order of work.
    pub has_status: bool,
    /// Whether only its first wave is of use to someone about to start.
    pub goes_wave_by_wave: bool,
    pub tasks: Vec<ScheduledTask>,
    /// What a reader must know besides the tasks: why nothing is ready, or what comes after them.
    pub note: Option<String>,
    pub route: Option<String>,
    /// The format's limit on tasks that run at once.
    pub most_parallel: Option<usize>,
}

impl Schedule {
    /// None if the graph has a cycle.
    pub fn new(file: usize, title: &str, graph: &Graph) -> Option<Schedule> {
        let waves = graph.waves()?;
        let item = |index| {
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
                readiness,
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
            tasks: graph.indices().map(item).collect(),
            goes_wave_by_wave: false,
            note: None,
            route: None,
            most_parallel: None,
        })
    }

    /// Keeps every task from being ready.
    pub fn hold(&mut self, reason: String) {
        self.tasks
            .iter_mut()
            .filter(|item| item.readiness == Readiness::Ready)
            .for_each(|item| item.readiness = Readiness::Waiting);
        self.note = Some(reason);
    }

    /// Queues the ready tasks that do not fit beside the running ones. Earlier waves go first.
    pub fn limit_parallel(&mut self, most: usize) {
        let free = most.saturating_sub(self.with(Readiness::Running).count());
        let mut ready: Vec<&mut ScheduledTask> =
            self.tasks.iter_mut().filter(|item| item.readiness == Readiness::Ready).collect();
        ready.sort_by_key(|item| item.wave);
        ready.into_iter().skip(free).for_each(|item| item.readiness = Readiness::Queued);
    }

    pub fn with(&self, readiness: Readiness) -> impl Iterator<Item = &ScheduledTask> {
        self.tasks.iter().filter(move |item| item.readiness == readiness)
    }

    /// The id and name of everything open that the item waits on.
    pub fn waits_on<'a>(&'a self, item: &'a ScheduledTask) -> impl Iterator<Item = (&'a str, &'a str)> {
        let open = item
            .awaited
            .iter()
            .map(|&index| &self.tasks[index])
            .filter(|dependency| dependency.readiness != Readiness::Finished);
        open.map(|dependency| (&*dependency.id, &*dependency.name))
            .chain(item.gates.iter().map(|gate| (&**gate, &**gate)))
    }

    /// The indices of the items in each wave.
    pub fn waves(&self) -> Vec<Vec<usize>> {
        let mut waves = vec![Vec::new(); self.tasks.iter().map(|item| item.wave).max().unwrap_or(0)];
        self.tasks.iter().enumerate().for_each(|(index, item)| waves[item.wave - 1].push(index));
        waves
    }

    /// One longest chain of dependencies: the index of an item in each wave.
    pub fn longest_chain(&self) -> Vec<usize> {
        let last = self.waves().last().and_then(|wave| wave.first().copied());
        let step = |&index: &usize| {
            let item = &self.tasks[index];
            item.dependencies.iter().copied().find(|&dependency| self.tasks[dependency].wave + 1 == item.wave)
        };
        let mut chain: Vec<usize> = std::iter::successors(last, step).collect();
        chain.reverse();
        chain
    }
}
