//! Reads the task and phase packets of a session, and checks their dependencies and statuses.

use std::collections::HashSet;

use super::{PHASE, PHASES, TASK};
use crate::finding::{Finding, Rule};
use crate::formats::{Context, File, ids};
use crate::model::graph::{Graph, Ids, State, Task, Terms};
use crate::model::schema::Record;
use crate::text::{Place, paths, words};

const BLOCKERS: &str = "blocked_by";

pub struct Packet<'a> {
    pub file: &'a File<'a>,
    /// The front matter.
    pub record: Option<Record<'a>>,
    pub id: &'a str,
    pub state: State,
    /// None if the packet has no list of blockers, not even an empty one.
    pub blockers: Option<Vec<Blocker<'a>>>,
}

pub struct Blocker<'a> {
    pub id: &'a str,
    pub place: Place,
    /// The key of the list that names this blocker.
    key: &'a str,
}

impl<'a> Packet<'a> {
    pub fn is_task(&self) -> bool {
        self.file.is(&TASK)
    }

    pub fn stem(&self) -> &'a str {
        paths::stem(self.file.path())
    }

    /// `AC-1-2`, for task `T-AC-1-2`.
    pub fn criterion(&self) -> Option<&'a str> {
        self.id.strip_prefix("T-").filter(|id| id.starts_with("AC-"))
    }

    pub fn place(&self, field: &str) -> Place {
        self.record.map_or(self.file.document.start(), |record| record.place(field))
    }

    pub fn blockers(&self) -> &[Blocker<'a>] {
        self.blockers.as_deref().unwrap_or_default()
    }
}

fn blockers(packet: Record<'_>) -> Option<Vec<Blocker<'_>>> {
    let labels = packet.words("dependency_labels");
    let labelled =
        packet.node.entries().filter_map(|(key, list)| Some((key.text().filter(|key| labels.contains(key))?, list)));
    // `Record::get` also finds a misspelled `blocked_by`.
    let mut lists: Vec<_> = labelled.chain(packet.get(BLOCKERS).map(|list| (BLOCKERS, list))).collect();
    let mut seen = HashSet::new();
    lists.retain(|(_, list)| !list.is_null() && seen.insert(list.id()));
    let mut blockers = Vec::new();
    for &(key, list) in &lists {
        for node in list.items().chain([list]) {
            let ids = node.filled().unwrap_or_default().split(',').map(str::trim);
            let ids = ids.filter(|id| !id.is_empty() && !words::alike(id, "none"));
            blockers.extend(ids.map(|id| Blocker { id, place: node.place(), key }));
        }
    }
    (!lists.is_empty()).then_some(blockers)
}

/// The packets of a session, in the order of their ids.
pub fn read<'a>(context: &Context<'a>) -> Vec<Packet<'a>> {
    let packet = |file: &'a File<'a>| {
        let record = file.record();
        let state = match record.and_then(|record| record.choice("status")) {
            Some("COMPLETE") => State::Complete,
            Some("IN_PROGRESS") => State::Running,
            // ERPAVal marks a task that has not started as BLOCKED.
            Some("BLOCKED") => State::Pending,
            _ => State::Unknown,
        };
        Packet {
            file,
            record,
            id: record.and_then(|record| record.text("task_id")).unwrap_or(paths::stem(file.path())),
            state,
            blockers: record.and_then(blockers),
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
    for (index, packet) in packets.iter().enumerate() {
        packet.criterion().into_iter().for_each(|criterion| graph.alias(index, criterion));
    }
    (graph, findings)
}

/// The packet of the `plan` phase, if it is not complete.
pub fn open_plan<'p, 'a>(packets: &'p [Packet<'a>]) -> Option<&'p Packet<'a>> {
    packets.iter().find(|packet| packet.stem() == "plan" && packet.state.is_open())
}

/// How many tasks may run at once. The limit applies under Kiro but not under Claude Code, whose packets can be
/// recognised because they have `isolation: worktree` and no `blocked_by`.
pub fn most_parallel(packets: &[Packet]) -> Option<usize> {
    let records = || packets.iter().filter_map(|packet| packet.record);
    let is_unlimited = records().any(|record| record.is("isolation", "worktree"))
        && records().all(|record| record.entry(BLOCKERS).is_none());
    Some(packets.first()?.file.schema?.limit("parallel_tasks").value).filter(|_| !is_unlimited)
}

pub fn check(packets: &[Packet]) -> Vec<Finding> {
    let (mut graph, mut findings) = unlinked(&Vec::from_iter(packets));
    let open_plan = open_plan(packets);
    for (index, packet) in packets.iter().enumerate() {
        for &Blocker { id, place, key } in packet.blockers() {
            // An early phase often has no packet, and a key such as `dependencies` may list libraries.
            let is_warning =
                PHASES[..3].contains(&id) || (key != BLOCKERS && !id.starts_with("T-") && !id.starts_with("AC-"));
            findings
                .extend(graph.link_named(index, id, place).map(|finding| finding.field(key).warning_if(is_warning)));
        }
        findings.extend(packet.record.and_then(|record| ids::mismatch(record, "task_id", packet.stem(), "file")));
        if packet.is_task() {
            findings.extend(
                missing_status(packet).into_iter().chain(open_plan.and_then(|plan| started_before_plan(packet, plan))),
            );
        }
    }
    findings.extend(graph.cycles().into_iter().chain(graph.premature_starts()));
    findings.extend(most_parallel(packets).and_then(|most| too_many_running(packets, most)));
    findings
}

fn missing_status(packet: &Packet) -> Option<Finding> {
    let document = &packet.file.document;
    let missing = match packet.record {
        Some(record) if record.get("status").is_none() => "`status`",
        None if document.is_readable() && document.root().is_none() => "front matter",
        _ => return None,
    };
    let finding = Finding::new(
        Rule::MissingField,
        packet.place("status"),
        format!("task {} has no {missing}, so it can never unblock another", packet.id),
    );
    Some(
        finding
            .subject(packet.id)
            .field("status")
            .warning()
            .help("start the file with `task_id` and `status` between two lines of `---`"),
    )
}

fn started_before_plan(packet: &Packet, plan: &Packet) -> Option<Finding> {
    let is_unreported = packet.blockers().iter().all(|blocker| blocker.id != plan.id && blocker.id != plan.stem());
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
    Some(Finding { related: others, ..finding.help("set the tasks that have not started to BLOCKED") })
}
