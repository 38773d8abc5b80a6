//! The task and phase packets of a session, and the graph that they make.

use super::{PHASE, PHASES, TASK};
use crate::formats::{Context, File, ids};
use crate::model::graph::{Graph, Ids, State, Task, Terms};
use crate::model::schema::Record;
use crate::model::{Finding, Rule};
use crate::text::{Place, paths, words};

const BLOCKERS: &str = "blocked_by";

pub struct Packet<'a> {
    pub file: &'a File<'a>,
    /// Its front matter.
    pub record: Option<Record<'a>>,
    pub id: &'a str,
    pub state: State,
}

impl<'a> Packet<'a> {
    pub fn is_task(&self) -> bool {
        self.file.is(&TASK)
    }

    pub fn stem(&self) -> &'a str {
        paths::stem(self.file.path())
    }

    pub fn place(&self, field: &str) -> Place {
        self.record.map_or(self.file.document.start(), |record| record.place(field))
    }

    pub fn blockers(&self) -> impl Iterator<Item = (std::borrow::Cow<'a, str>, Place)> {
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
pub fn unlinked<'a>(packets: &[&Packet<'a>]) -> (Graph<'a>, Vec<Finding>) {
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

pub fn open_plan<'p, 'a>(packets: &'p [Packet<'a>]) -> Option<&'p Packet<'a>> {
    packets.iter().find(|packet| packet.stem() == "plan" && packet.state.is_open())
}

/// Only sessions whose packets have `blocked_by` have a limit.
pub fn most_parallel(packets: &[Packet]) -> Option<usize> {
    let mut records = packets.iter().filter_map(|packet| packet.record);
    records.find(|record| record.entry(BLOCKERS).is_some()).map(|record| record.limit("parallel_tasks").value)
}

pub fn check(packets: &[Packet]) -> Vec<Finding> {
    let (mut graph, mut findings) = unlinked(&Vec::from_iter(packets));
    let open_plan = open_plan(packets);
    for (index, packet) in packets.iter().enumerate() {
        for (id, place) in packet.blockers() {
            // The packet of an early phase is often never written.
            let is_phase = PHASES[..3].contains(&&*id);
            findings.extend(graph.link_named(index, &id, place).map(|finding| finding.warning_if(is_phase)));
        }
        findings.extend(packet.record.and_then(|record| ids::mismatch(record, "task_id", packet.stem(), "file")));
        if packet.is_task() {
            findings.extend(
                without_status(packet).into_iter().chain(open_plan.and_then(|plan| before_the_plan(packet, plan))),
            );
        }
    }
    findings.extend(graph.cycles().into_iter().chain(graph.premature_starts()));
    findings.extend(most_parallel(packets).and_then(|most| too_many_running(packets, most)));
    findings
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
