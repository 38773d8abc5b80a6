//! Tasks that run in steps, one step after another, besides what each depends on.

use std::collections::HashSet;
use std::rc::Rc;

use super::schedule::{Readiness, Schedule};
use super::{Graph, State};
use crate::model::{Finding, Rule};

/// Two steps make a link for each pair of their tasks. Past this many in a plan, only some are listed.
const MOST_LINKS: usize = 1_000_000;

/// A task's place among the steps.
#[derive(Clone, Copy)]
pub struct Turn {
    /// From 0. A step may be empty.
    pub step: usize,
    /// Whether later steps go ahead without it.
    pub is_optional: bool,
}

impl Graph<'_> {
    /// One finding for each written dependency on a later step that is no part of a cycle.
    pub fn forward_references(&self, turns: &[Turn]) -> Vec<Finding> {
        let mut knot_of = vec![0; turns.len()];
        for (knot, tasks) in petgraph::algo::kosaraju_scc(&self.graph).into_iter().enumerate() {
            tasks.into_iter().for_each(|task| knot_of[task.index()] = knot);
        }
        let (mut findings, mut reported) = (Vec::new(), HashSet::new());
        for task in self.indices() {
            for (later, place) in self.dependencies(task) {
                if turns[later].step > turns[task].step && knot_of[later] != knot_of[task] && reported.insert(place) {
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
    /// Makes each task wait for the steps before its own.
    pub fn in_steps(mut self, graph: &Graph, turns: &[Turn]) -> Schedule {
        let mut order: Vec<usize> = graph.indices().collect();
        order.sort_by_key(|&task| self.tasks[task].wave);
        // The latest step that each task needs, by any chain of dependencies.
        let mut needs: Vec<usize> = turns.iter().map(|turn| turn.step).collect();
        for &task in &order {
            needs[task] = self.tasks[task].dependencies.iter().fold(needs[task], |most, &other| most.max(needs[other]));
        }
        // A task that needs a later step holds nothing up, or it would wait on itself.
        let mut steps = vec![Vec::new(); needs.iter().max().map_or(0, |last| last + 1)];
        graph.indices().filter(|&task| needs[task] == turns[task].step).for_each(|task| steps[needs[task]].push(task));
        let holds_up = |task: usize| !turns[task].is_optional && !graph.task(task).state.is_finished();
        let (before, holding) = (nearest_before(&steps, |_| true), nearest_before(&steps, holds_up));

        let mut most_listed = usize::MAX;
        if turns.iter().map(|turn| before[turn.step].len().max(holding[turn.step].len())).sum::<usize>() > MOST_LINKS {
            most_listed = MOST_LINKS.div_ceil(turns.len());
            self.note =
                Some(format!("The steps are so large that each task lists only {most_listed} of those before it."));
        }
        let mut last_waves = vec![None; steps.len()];
        order.sort_by_key(|&task| needs[task]);
        for task in order {
            let step = turns[task].step;
            let last_wave = |tasks: &[usize]| tasks.iter().map(|&task| self.tasks[task].wave).max().unwrap_or(0);
            let floor = *last_waves[step].get_or_insert_with(|| last_wave(&before[step]));
            self.tasks[task].wave = 1 + floor.max(last_wave(&self.tasks[task].dependencies));
            let item = &mut self.tasks[task];
            for (list, earlier) in [(&mut item.dependencies, &before[step]), (&mut item.awaited, &holding[step])] {
                list.extend(earlier.iter().take(most_listed));
                list.sort_unstable();
                list.dedup();
            }
            match graph.task(task).state {
                State::Blocked => item.readiness = Readiness::Blocked,
                State::Pending if !holding[step].is_empty() => item.readiness = Readiness::Waiting,
                _ => {}
            }
        }
        self
    }
}

/// For each step, the tasks that count in the nearest earlier step that has any.
fn nearest_before(steps: &[Vec<usize>], counts: impl Fn(usize) -> bool) -> Vec<Rc<[usize]>> {
    let mut nearest = Rc::default();
    let advance = |step: &Vec<usize>| {
        let own: Rc<[usize]> = step.iter().copied().filter(|&task| counts(task)).collect();
        if own.is_empty() { Rc::clone(&nearest) } else { std::mem::replace(&mut nearest, own) }
    };
    steps.iter().map(advance).collect()
}
