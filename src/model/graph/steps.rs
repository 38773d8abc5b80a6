//! Steps: the order that a Markdown list gives its tasks, in addition to their written dependencies.
//!
//! A step starts when the steps before it are done, and its tasks may run at the same time.

use std::collections::HashSet;

use super::schedule::{Readiness, Schedule};
use super::{Graph, State};
use crate::model::{Finding, Rule};

/// Two neighbouring steps give a link for each pair of their tasks. Above this many links, only some are listed.
const MOST_LINKS: usize = 1_000_000;

/// When a task runs.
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

    fn is_after(self, other: Step) -> bool {
        let is_same_lane = (self.number, self.lane) == (other.number, other.lane);
        self.number > other.number || (is_same_lane && self.substep > other.substep)
    }

    /// A position that can be compared across lanes.
    fn rank(self) -> (usize, usize) {
        (self.number, self.substep)
    }
}

impl Graph<'_> {
    /// One finding for each written dependency on a later step, unless it is part of a circular dependency.
    pub fn forward_references(&self, steps: &[Step]) -> Vec<Finding> {
        let mut component_of = vec![0; steps.len()];
        for (component, tasks) in petgraph::algo::kosaraju_scc(&self.graph).into_iter().enumerate() {
            tasks.into_iter().for_each(|task| component_of[task.index()] = component);
        }
        let (mut findings, mut reported) = (Vec::new(), HashSet::new());
        for task in self.indices() {
            for (later, place) in self.dependencies(task) {
                let is_forward = steps[later].is_after(steps[task]) && component_of[later] != component_of[task];
                if is_forward && reported.insert(place) {
                    let message = format!("{} depends on {}, which comes later", self.name(task), self.name(later));
                    let finding = self.finding(Rule::ForwardReference, task, place, message);
                    let help = "put the tasks in the order in which they can be done";
                    findings.push(finding.related(self.task(later).place, "defined here").help(help));
                }
            }
        }
        findings
    }
}

impl Schedule {
    /// Makes each task wait for the steps before its own. `steps` has one for each task of `graph`.
    pub fn in_steps(mut self, graph: &Graph, steps: &[Step]) -> Schedule {
        let mut order: Vec<usize> = graph.indices().collect();
        order.sort_by_key(|&task| self.tasks[task].wave);
        // The latest step that each task needs, through any chain of dependencies.
        let mut needs: Vec<(usize, usize)> = steps.iter().map(|step| step.rank()).collect();
        for &task in &order {
            needs[task] = self.tasks[task].dependencies.iter().fold(needs[task], |most, &other| most.max(needs[other]));
        }
        let must_be_waited_for = |task: usize| {
            let task = graph.task(task);
            !task.is_optional && !task.state.is_finished() && task.state != State::Blocked
        };
        let drawn = Predecessors::new(steps, &needs, |_| true);
        let awaited = Predecessors::new(steps, &needs, must_be_waited_for);

        let mut most_listed = usize::MAX;
        let links: usize = graph.indices().map(|task| drawn.of(task).len().max(awaited.of(task).len())).sum();
        if links > MOST_LINKS {
            most_listed = MOST_LINKS.div_ceil(steps.len());
            self.note =
                Some(format!("The steps are so large that each task lists only {most_listed} of those before it."));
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
                list.extend(earlier.of(task).iter().take(most_listed));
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
