//! The task and phase packets of a session, and the graph that they make.

use std::collections::HashSet;

use super::{PHASE, PHASES, SESSION, SPEC, TASK, VALIDATION, session, specs};
use crate::formats::{Context, File, ids};
use crate::model::graph::agenda::{Agenda, Standing};
use crate::model::graph::{Graph, Ids, State, Task, Terms};
use crate::model::schema::Record;
use crate::model::{Finding, Rule};
use crate::text::{Place, paths, words};

const BLOCKERS: &str = "blocked_by";

pub struct Packet<'a> {
    file: &'a File<'a>,
    /// Its front matter.
    record: Option<Record<'a>>,
    pub id: &'a str,
    pub state: State,
}

impl<'a> Packet<'a> {
    pub fn is_task(&self) -> bool {
        self.file.is(&TASK)
    }

    fn stem(&self) -> &'a str {
        paths::stem(self.file.path())
    }

    pub fn place(&self, field: &str) -> Place {
        self.record.map_or(self.file.document.start(), |record| record.place(field))
    }

    fn blockers(&self) -> impl Iterator<Item = (std::borrow::Cow<'a, str>, Place)> {
        self.record.into_iter().flat_map(|record| record.texts(BLOCKERS)).map(|(id, node)| (id, node.place()))
    }
}

/// In the order of their ids.
pub fn read<'a>(context: &Context<'a>) -> Vec<Packet<'a>> {
    let packet = |file: &'a File<'a>| {
        let record = file.record();
        let state = match record.and_then(|record| record.choice("status")) {
            Some("COMPLETE") => State::Complete,
            Some("IN_PROGRESS") => State::Running,
            // There is no other word for not started.
            Some("BLOCKED") => State::Pending,
            _ => State::Unknown,
        };
        Packet {
            file,
            record,
            id: record.and_then(|record| record.text("task_id")).unwrap_or(paths::stem(file.path())),
            state,
        }
    };
    let mut packets: Vec<Packet> = context.files_of(&TASK).chain(context.files_of(&PHASE)).map(packet).collect();
    packets.sort_by(|a, b| words::natural_order(a.id, b.id));
    packets
}

/// A graph of the packets with no edges yet, and the findings about their ids.
fn unlinked<'a>(packets: &[&Packet<'a>]) -> (Graph<'a>, Vec<Finding>) {
    let (mut graph, mut findings) = (Graph::new(Terms { noun: "task", field: BLOCKERS, ids: Ids::Named }), Vec::new());
    for packet in packets {
        let title = packet.file.document.text().lines().find_map(|line| line.strip_prefix("# ")).unwrap_or_default();
        let name =
            title.strip_prefix(packet.id).unwrap_or(title).trim_start_matches([' ', ':', '-', '—', '·']).trim_end();
        let task = Task::new(packet.id, name, packet.state, packet.place("task_id"));
        let status = if packet.state == State::Pending { "not started" } else { task.status };
        findings.extend(graph.add_named(Task { status, ..task }).1.map(|finding| finding.field("task_id")));
    }
    packets.iter().enumerate().for_each(|(index, packet)| graph.alias(index, packet.stem()));
    (graph, findings)
}

pub fn check<'a>(context: &mut Context<'a>, packets: &[Packet<'a>]) {
    let Some(first) = packets.first() else { return };
    let (mut graph, duplicates) = unlinked(&Vec::from_iter(packets));
    context.report_all(duplicates);
    let open_plan = packets.iter().find(|packet| packet.stem() == "plan" && packet.state.is_open());
    for (index, packet) in packets.iter().enumerate() {
        for (id, place) in packet.blockers() {
            // The packet of an early phase is often never written.
            let is_phase = PHASES[..3].contains(&&*id);
            context.report_all(graph.link_named(index, &id, place).map(|finding| finding.warning_if(is_phase)));
        }
        context.report_all(packet.record.and_then(|record| ids::mismatch(record, "task_id", packet.stem(), "file")));
        if packet.is_task() {
            context.report_all(
                without_status(packet).into_iter().chain(open_plan.and_then(|plan| before_the_plan(packet, plan))),
            );
        }
    }
    context.report_all(graph.cycles().into_iter().chain(graph.premature_starts()));

    let has_blockers =
        packets.iter().any(|packet| packet.record.is_some_and(|record| record.entry(BLOCKERS).is_some()));
    let most_parallel = first.file.schema.map(|schema| schema.limit("parallel_tasks").value).filter(|_| has_blockers);
    context.report_all(most_parallel.and_then(|most| too_many_running(packets, most)));
    if context.agendas.is_some() {
        let agenda = agenda(context, packets, open_plan, most_parallel);
        context.offer_agenda(|| agenda);
    }
}

fn without_status(packet: &Packet) -> Option<Finding> {
    let document = &packet.file.document;
    let lacks = match packet.record {
        Some(record) if record.get("status").is_none() => "`status`",
        None if document.is_readable() && document.root().is_none() => "front matter",
        _ => return None,
    };
    let finding = Finding::new(
        Rule::MissingField,
        packet.place("status"),
        format!("task {} has no {lacks}, so it can never unblock another", packet.id),
    );
    Some(
        finding
            .subject(packet.id)
            .field("status")
            .warning()
            .help("start the file with `task_id` and `status` between two lines of `---`"),
    )
}

fn before_the_plan(packet: &Packet, plan: &Packet) -> Option<Finding> {
    let is_unreported = packet.blockers().all(|(id, _)| id != plan.id && id != plan.stem());
    let record = packet.record.filter(|_| is_unreported && matches!(packet.state, State::Running | State::Complete))?;
    let finding = record.fault(
        Rule::PrematureStart,
        "status",
        format!("is {}, but the plan is not complete", packet.state.word()),
    );
    Some(finding.related(plan.place("status"), "the plan").help("finish the plan phase first, or correct its status"))
}

fn too_many_running(packets: &[Packet], most: usize) -> Option<Finding> {
    let running: Vec<&Packet> =
        packets.iter().filter(|packet| packet.is_task() && packet.state == State::Running).collect();
    let message = format!("{} tasks are in progress, but at most {most} can run at once", running.len());
    let finding = running.get(most)?.record?.finding(Rule::BudgetExceeded, "status", message);
    let others = running.iter().map(|packet| (packet.place("status"), format!("task {}", packet.id))).collect();
    Some(Finding { related: others, ..finding.help("set the tasks that have not begun to BLOCKED") })
}

fn agenda<'a>(
    context: &Context<'a>,
    packets: &[Packet<'a>],
    open_plan: Option<&Packet>,
    most_parallel: Option<usize>,
) -> Option<Agenda> {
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
