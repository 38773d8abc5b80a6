//! What a session does next.

use std::collections::{BTreeSet, HashMap};

use super::order::Specs;
use super::packets::{self, Packet};
use super::validation::{self, Outcome};
use super::{SESSION, TASK, VALIDATION};
use crate::formats::{Context, File};
use crate::model::graph::schedule::{Readiness, Schedule};
use crate::model::graph::{Graph, State};
use crate::text::{paths, words};

/// The file that stands for the session. None if it has no tasks, or is over and was not asked for.
pub fn shown_file<'a>(session: &Context<'a>) -> Option<&'a File<'a>> {
    let task =
        session.files_of(&TASK).min_by(|a, b| words::natural_order(paths::stem(a.path()), paths::stem(b.path())))?;
    let Some((file, record)) = session.records_of(&SESSION).next() else { return Some(task) };
    let is_over = matches!(record.choice("status"), Some("completed" | "abandoned"));
    (!is_over || session.files.iter().any(|file| file.member.is_named)).then_some(file)
}

pub fn of_session(session: &Context, specs: &Specs) -> Option<Schedule> {
    let (file, packets) = (shown_file(session)?.index, packets::read(session));
    let tasks: Vec<&Packet> = packets.iter().filter(|packet| packet.is_task()).collect();
    let title = paths::name(paths::parent(paths::parent(tasks.first()?.file.path())));
    let mut graph = by_own_lists(&tasks);
    let has_order = specs.link(&tasks, &mut graph) || tasks.iter().any(|task| task.blockers.is_some());
    let (mut schedule, doubt) = match Schedule::new(file, title, &graph) {
        Some(schedule) => {
            (schedule, (!has_order).then_some("no packet has `blocked_by`, and no one spec fits them best"))
        }
        None => {
            (Schedule::new(file, title, &by_own_lists(&tasks))?, Some("the dependencies from the spec run in a circle"))
        }
    };
    wait_on_phases(&mut schedule, &packets);
    schedule.most_parallel = packets::most_parallel(&packets);
    schedule.note = match tasks.iter().all(|task| task.state == State::Complete) {
        true => Some(after_the_tasks(session).into()),
        false => doubt.map(|doubt| format!("The order is unknown: {doubt}.")),
    };
    Some(schedule)
}

fn by_own_lists<'a>(tasks: &[&Packet<'a>]) -> Graph<'a> {
    let (mut graph, _) = packets::unlinked(tasks);
    for (index, task) in tasks.iter().enumerate() {
        // What does not resolve here is a phase, which holds a task back without being in a wave.
        task.blockers().iter().for_each(|blocker| drop(graph.link_named(index, blocker.id, blocker.place)));
    }
    graph
}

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

fn after_the_tasks(session: &Context) -> &'static str {
    let Some(file) = session.files_of(&VALIDATION).next() else { return "Every task is complete. Validate next." };
    match file.record().map_or(Outcome::Unknown, validation::outcome) {
        Outcome::Passed => "Validation has passed. Merge, then write the lessons.",
        Outcome::WithFindings => "Validation has findings. Have them accepted before the merge.",
        Outcome::Failed(_) => "Validation has failed. Reopen the tasks at fault.",
        Outcome::Unknown => "The result of the validation is unknown. Record the outcome of each of its layers.",
    }
}
