//! Tasks that run in steps, one step after another, besides what each depends on.

use std::collections::HashSet;
use std::sync::Arc;

use crate::model::graph::agenda::{Agenda, Standing};
use crate::model::graph::{Graph, State};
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

/// One finding for each written dependency on a later step that is no part of a cycle.
pub fn forward_references(graph: &Graph, turns: &[Turn]) -> Vec<Finding> {
    let mut knot_of = vec![0; turns.len()];
    let edges =
        graph.indices().flat_map(|task| graph.dependencies(task).into_iter().map(move |(other, _)| (task, other)));
    for (knot, tasks) in petgraph::algo::kosaraju_scc(&petgraph::graph::DiGraph::<(), (), usize>::from_edges(edges))
        .into_iter()
        .enumerate()
    {
        tasks.into_iter().for_each(|task| knot_of[task.index()] = knot);
    }
    let (mut findings, mut reported) = (Vec::new(), HashSet::new());
    for task in graph.indices() {
        for (later, place) in graph.dependencies(task) {
            if turns[later].step > turns[task].step && knot_of[later] != knot_of[task] && reported.insert(place) {
                let message = format!("{} depends on {}, which comes later", graph.name(task), graph.name(later));
                let finding = graph.finding(Rule::ForwardReference, task, place, message);
                let help = "put the tasks in the order in which they can be done";
                findings.push(finding.related(graph.task(later).place, "defined here").help(help));
            }
        }
    }
    findings
}

/// Makes each task wait for the steps before its own.
pub fn impose(mut agenda: Agenda, graph: &Graph, turns: &[Turn]) -> Agenda {
    let mut order: Vec<usize> = graph.indices().collect();
    order.sort_by_key(|&task| agenda.items[task].wave);
    // The latest step that a task needs, by any chain of dependencies.
    let mut needs: Vec<usize> = turns.iter().map(|turn| turn.step).collect();
    for &task in &order {
        needs[task] = agenda.items[task].dependencies.iter().fold(needs[task], |most, &other| most.max(needs[other]));
    }
    // A task that needs a later step holds nothing up, or it would wait on itself.
    let mut steps = vec![Vec::new(); needs.iter().max().map_or(0, |last| last + 1)];
    graph.indices().filter(|&task| needs[task] == turns[task].step).for_each(|task| steps[needs[task]].push(task));

    let holds_up = |task: usize| !turns[task].is_optional && !graph.task(task).state.is_finished();
    let (before, holding) = (nearest_before(&steps, |task| !turns[task].is_optional), nearest_before(&steps, holds_up));
    let links: usize = turns.iter().map(|turn| before[turn.step].len().max(holding[turn.step].len())).sum();
    let most_listed = if links > MOST_LINKS { MOST_LINKS.div_ceil(turns.len()) } else { usize::MAX };
    agenda.note = (links > MOST_LINKS)
        .then(|| format!("The steps are so large that each task lists only {most_listed} of those before it."));
    let mut waves_before = vec![None; steps.len()];
    order.sort_by_key(|&task| needs[task]);
    for task in order {
        let step = turns[task].step;
        let last_wave = |tasks: &[usize]| tasks.iter().map(|&task| agenda.items[task].wave).max().unwrap_or(0);
        let floor = *waves_before[step].get_or_insert_with(|| last_wave(&before[step]));
        let wave = 1 + floor.max(last_wave(&agenda.items[task].dependencies));
        let item = &mut agenda.items[task];
        item.wave = wave;
        item.dependencies.extend(before[step].iter().take(most_listed));
        item.dependencies.sort_unstable();
        item.dependencies.dedup();
        match graph.task(task).state {
            State::Blocked => item.standing = Standing::Blocked,
            State::Pending if !holding[step].is_empty() => {
                let further = holding[step]
                    .iter()
                    .take(most_listed)
                    .filter(|other| item.dependencies.binary_search(other).is_err());
                item.gates = further.map(|&other| graph.task(other).id.to_string()).collect();
                item.standing = Standing::Waiting;
            }
            _ => {}
        }
    }
    agenda
}

/// For each step, the tasks that count in the nearest earlier step that has any.
fn nearest_before(steps: &[Vec<usize>], counts: impl Fn(usize) -> bool) -> Vec<Arc<[usize]>> {
    let mut nearest = Arc::default();
    let advance = |step: &Vec<usize>| {
        let own: Arc<[usize]> = step.iter().copied().filter(|&task| counts(task)).collect();
        if own.is_empty() { Arc::clone(&nearest) } else { std::mem::replace(&mut nearest, own) }
    };
    steps.iter().map(advance).collect()
}
