//! What a session does next.

use std::collections::HashSet;

use super::packets::{Packet, most_parallel, open_plan, unlinked};
use super::{SESSION, SPEC, VALIDATION, session, specs};
use crate::formats::{Context, File};
use crate::model::graph::agenda::{Agenda, Standing};
use crate::model::graph::{Graph, State};
use crate::text::paths;

pub fn of_session<'a>(context: &Context<'a>, packets: &[Packet<'a>]) -> Option<Agenda> {
    let (open_plan, most_parallel) = (open_plan(packets), most_parallel(packets));
    let tasks: Vec<&Packet> = packets.iter().filter(|packet| packet.is_task()).collect();
    let session = context.records_of(&SESSION).next();
    let is_over =
        session.is_some_and(|(_, session)| matches!(session.choice("status"), Some("completed" | "abandoned")));
    if tasks.is_empty() || (is_over && context.files.iter().all(|file| !file.member.is_named)) {
        return None;
    }
    let (mut graph, _) = unlinked(&tasks);
    for (index, task) in tasks.iter().enumerate() {
        // What does not resolve here is a phase, which holds a task back without being in a wave.
        task.blockers().for_each(|(id, place)| drop(graph.link_named(index, &id, place)));
    }
    let has_order = most_parallel.is_some() || link_by_spec(context, &tasks, &mut graph);

    let folder = paths::parent(paths::parent(tasks[0].file.path()));
    let mut agenda =
        Agenda::new(session.map_or(tasks[0].file.index, |(file, _)| file.index), paths::name(folder), &graph)?;
    let open_phases: Vec<&Packet> =
        packets.iter().filter(|packet| !packet.is_task() && packet.state != State::Complete).collect();
    for (item, task) in agenda
        .items
        .iter_mut()
        .zip(&tasks)
        .filter(|(item, _)| matches!(item.standing, Standing::Ready | Standing::Waiting))
    {
        let holds_back = |phase: &&&Packet| {
            open_plan.is_some_and(|plan| plan.id == phase.id)
                || task.blockers().any(|(id, _)| id == phase.id || id == phase.stem())
        };
        item.gates = open_phases.iter().filter(holds_back).map(|phase| phase.id.into()).collect();
        item.standing = if item.gates.is_empty() { item.standing } else { Standing::Waiting };
    }
    agenda.most_parallel = most_parallel;
    agenda.note = match context.records_of(&VALIDATION).next() {
        _ if tasks.iter().any(|task| task.state != State::Complete) => (!has_order).then(|| {
            "The order is unknown: no packet has `blocked_by`, and no one spec has all their criteria.".into()
        }),
        Some((_, validation)) if session::failed_layer(validation).is_none() => {
            Some("Validation has passed. Merge, then write the lessons.".into())
        }
        Some(_) => Some("Validation has failed. Reopen the tasks at fault.".into()),
        None => Some("Every task is complete. Validate next.".into()),
    };
    Some(agenda)
}

/// Orders `T-AC-x-y` as its spec orders `AC-x-y`. False unless just one spec fits.
fn link_by_spec<'a>(context: &Context<'a>, tasks: &[&Packet], graph: &mut Graph) -> bool {
    let sources: HashSet<&str> = tasks.iter().filter_map(|task| task.record?.text("ac_source")).collect();
    let is_cited = |spec: &&File| sources.iter().any(|source| source.contains(paths::name(paths::parent(spec.path()))));
    let any_is_cited = context.files_of(&SPEC).any(|spec| is_cited(&spec));
    let criteria: Vec<(usize, &str)> = tasks
        .iter()
        .enumerate()
        .filter_map(|(index, task)| Some((index, task.id.strip_prefix("T-")?)))
        .filter(|(_, id)| !id.starts_with("AC-prereq"))
        .collect();
    let specs =
        context.files_of(&SPEC).filter(|spec| !any_is_cited || is_cited(spec)).map(|spec| specs::criteria(spec).0);
    let fitting: Vec<Graph> = specs.filter(|spec| criteria.iter().all(|(_, id)| spec.find(id).is_some())).collect();
    let [spec] = &fitting[..] else { return false };
    if spec.waves().is_none() {
        return false;
    }
    for (index, id) in criteria {
        for (dependency, _) in spec.find(id).map(|criterion| spec.dependencies(criterion)).unwrap_or_default() {
            if let Some(task) = graph.find(&format!("T-{}", spec.task(dependency).id)) {
                graph.link(index, task, tasks[index].place("task_id"));
            }
        }
    }
    true
}
