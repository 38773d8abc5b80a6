//! Works out which tasks of a session can run next.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::packets::{self, Packet};
use super::session::{self, ValidationResult};
use super::{SESSION, SPEC, TASK, VALIDATION, specs};
use crate::formats::{Context, File, Role};
use crate::model::graph::schedule::{Readiness, Schedule};
use crate::model::graph::{Graph, State};
use crate::text::{paths, words};

/// The file under which `next` shows a session. None if it has no tasks, or has ended and the user did not name it.
pub fn shown_file<'a>(session: &Context<'a>) -> Option<&'a File<'a>> {
    let task =
        session.files_of(&TASK).min_by(|a, b| words::natural_order(paths::stem(a.path()), paths::stem(b.path())))?;
    let Some((file, record)) = session.records_of(&SESSION).next() else { return Some(task) };
    let is_over = matches!(record.choice("status"), Some("completed" | "abandoned"));
    (!is_over || session.files.iter().any(|file| file.member.is_named)).then_some(file)
}

pub fn of_session(session: &Context, specs: &SpecGraphs) -> Option<Schedule> {
    let (file, packets) = (shown_file(session)?.index, packets::read(session));
    let tasks: Vec<&Packet> = packets.iter().filter(|packet| packet.is_task()).collect();
    let title = paths::name(paths::parent(paths::parent(tasks.first()?.file.path())));
    let mut graph = listed_dependencies(&tasks);
    let has_order = specs.link(&tasks, &mut graph) || tasks.iter().any(|task| task.blockers.is_some());
    let (mut schedule, reason) = match Schedule::new(file, title, &graph) {
        Some(schedule) => {
            (schedule, (!has_order).then_some("no packet has `blocked_by`, and no single spec matches the tasks"))
        }
        None => (
            Schedule::new(file, title, &listed_dependencies(&tasks))?,
            Some("the dependencies in the spec form a cycle"),
        ),
    };
    wait_on_phases(&mut schedule, &packets);
    schedule.most_parallel = packets::most_parallel(&packets);
    schedule.note = match tasks.iter().all(|task| task.state == State::Complete) {
        true => Some(next_step_after_tasks(session).into()),
        false => reason.map(|reason| format!("The order is unknown: {reason}.")),
    };
    Some(schedule)
}

/// The graph of the dependencies that the packets list themselves.
fn listed_dependencies<'a>(tasks: &[&Packet<'a>]) -> Graph<'a> {
    let (mut graph, _) = packets::unlinked(tasks);
    for (index, task) in tasks.iter().enumerate() {
        // A blocker that is not in this graph is a phase. `wait_on_phases` deals with those.
        task.blockers().iter().for_each(|blocker| drop(graph.link_named(index, blocker.id, blocker.place)));
    }
    graph
}

/// A task waits for the `plan` phase, and for any other phase that it lists as a blocker.
fn wait_on_phases(schedule: &mut Schedule, packets: &[Packet]) {
    let open = packets.iter().filter(|packet| !packet.is_task() && packet.state != State::Complete);
    let open: HashMap<&str, &str> = open.flat_map(|phase| [(phase.stem(), phase.id), (phase.id, phase.id)]).collect();
    let plan = packets::open_plan(packets).map(|plan| plan.id);
    for (item, task) in schedule.tasks.iter_mut().zip(packets.iter().filter(|packet| packet.is_task())) {
        let named = task.blockers().iter().filter_map(|blocker| open.get(blocker.id).copied());
        let gates: BTreeSet<&str> = named.chain(plan).collect();
        if !gates.is_empty() && matches!(item.readiness, Readiness::Ready | Readiness::Waiting) {
            (item.readiness, item.gates) = (Readiness::Waiting, gates.into_iter().map(Into::into).collect());
        }
    }
}

fn next_step_after_tasks(session: &Context) -> &'static str {
    let Some(file) = session.files_of(&VALIDATION).next() else { return "Every task is complete. Validate next." };
    match file.record().map_or(ValidationResult::Unknown, session::validation_result) {
        ValidationResult::Passed => "Validation has passed. Merge, then write the lessons.",
        ValidationResult::WithFindings => "Validation has findings. Have them accepted before the merge.",
        ValidationResult::Failed(_) => "Validation has failed. Reopen the tasks that caused it.",
        ValidationResult::Unknown => {
            "The result of the validation is unknown. Record the outcome of each of its layers."
        }
    }
}

/// The criteria of all specs. A task that lists no blockers takes the dependencies of its criterion.
#[derive(Default)]
pub struct SpecGraphs<'a> {
    graphs: Vec<Graph<'a>>,
    by_folder: HashMap<&'a str, usize>,
    by_criterion: HashMap<String, Vec<usize>>,
}

impl<'a> SpecGraphs<'a> {
    pub fn new(context: &Context<'a>) -> Self {
        let mut specs = SpecGraphs::default();
        for (index, file) in context.files_of(&SPEC).filter(|file| file.member.role == Role::Context).enumerate() {
            let (graph, _) = specs::criteria(file);
            for criterion in graph.indices() {
                specs.by_criterion.entry(graph.task(criterion).id.to_string()).or_default().push(index);
            }
            specs.by_folder.insert(paths::name(paths::parent(file.path())), index);
            specs.graphs.push(graph);
        }
        specs
    }

    /// The spec whose folder is named in the task's `ac_source`.
    fn cited_by(&self, task: &Packet) -> Option<usize> {
        let mut parts = task.record?.text("ac_source")?.split(['/', '\\', '#', ' ', ':', ',', '(', ')']);
        parts.find_map(|part| self.by_folder.get(part).copied())
    }

    /// The spec that has most of the tasks' criteria, unless there is a tie. If the tasks cite specs, only those count.
    fn closest_to(&self, tasks: &[&Packet]) -> Option<usize> {
        let cited: HashSet<usize> = tasks.iter().filter_map(|task| self.cited_by(task)).collect();
        let mut shared = vec![0; self.graphs.len()];
        let specs = tasks.iter().filter_map(|task| self.by_criterion.get(task.criterion()?)).flatten();
        specs.filter(|spec| cited.is_empty() || cited.contains(spec)).for_each(|&spec| shared[spec] += 1);
        let most = shared.iter().max().filter(|&&most| most > 0)?;
        let first = shared.iter().position(|count| count == most);
        first.filter(|_| first == shared.iter().rposition(|count| count == most))
    }

    /// Adds the dependencies from the specs to `graph`. Returns false if no spec has the criterion of any task.
    pub fn link(&self, tasks: &[&Packet], graph: &mut Graph) -> bool {
        let (closest, mut has_linked) = (self.closest_to(tasks), false);
        for (index, task) in tasks.iter().enumerate().filter(|(_, task)| task.blockers.is_none()) {
            let Some(spec) = self.cited_by(task).or(closest).map(|spec| &self.graphs[spec]) else { continue };
            let mut open = Vec::from_iter(task.criterion().and_then(|id| spec.find(id)));
            has_linked |= !open.is_empty();
            let mut seen = HashSet::new();
            while let Some(criterion) = open.pop() {
                for (dependency, _) in spec.dependencies(criterion).into_iter().filter(|&(next, _)| seen.insert(next)) {
                    match graph.find(&spec.task(dependency).id) {
                        Some(other) => graph.link(index, other, task.place("task_id")),
                        // This criterion has no task, so its own dependencies are used instead.
                        None => open.push(dependency),
                    }
                }
            }
        }
        has_linked
    }
}
