//! Parallel tasks that would write one file at once.

use std::cell::LazyCell;
use std::collections::HashMap;

use super::tasks::Tasks;
use crate::formats::task_list::Plan;
use crate::model::graph::State;
use crate::model::{Finding, Rule};
use crate::text::words::quoted;

/// To tell which tasks wait on which takes a bit for each pair, so a longer list with dependencies is not judged.
const MOST_TASKS: usize = 5_000;

pub fn check(tasks: &Tasks, Plan { graph, turns, .. }: &Plan) -> Vec<Finding> {
    if graph.has_edges() && turns.len() > MOST_TASKS {
        return Vec::new();
    }
    let reach = LazyCell::new(|| graph.reach());
    let are_unordered = |a, b| !graph.has_edges() || reach.as_ref().is_some_and(|waits| !waits(a, b) && !waits(b, a));
    let mut writers: HashMap<(usize, &str), Vec<(usize, &str)>> = HashMap::new();
    let mut findings = Vec::new();
    for (index, (_, task)) in tasks.iter().enumerate() {
        let is_to_do = matches!(graph.task(index).state, State::Pending | State::Running);
        let Some(file) = (task.is_parallel && is_to_do).then(|| task.file()).flatten() else { continue };
        let earlier = writers.entry((turns[index].step, file)).or_default();
        if let Some(&(other, other_file)) = earlier.iter().find(|&&(other, _)| are_unordered(index, other)) {
            let place = |path| tasks.list.document.place_of(path);
            let message =
                format!("{} runs beside {}, and both work in {}", graph.name(index), graph.name(other), quoted(file));
            let finding = graph.finding(Rule::FileConflict, index, place(file), message).field("file");
            let help = "take `[P]` off one of them, or let one depend on the other";
            findings.push(finding.related(place(other_file), graph.name(other)).help(help));
        }
        earlier.push((index, file));
    }
    findings
}
