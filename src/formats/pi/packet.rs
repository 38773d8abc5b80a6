//! Checks a plan packet for the same things as the harness's own validator.

use std::collections::{BTreeMap, HashSet};

use super::WORK_ITEMS;
use crate::finding::{Finding, Rule};
use crate::formats::ids;
use crate::model::graph::Graph;
use crate::model::graph::schedule::Schedule;
use crate::model::schema::Record;
use crate::syntax::Node;
use crate::text::words::{plural, quoted};

/// Finding out which items depend on each other takes memory that grows with the square of their number.
const MAX_WORK_ITEMS: usize = 20_000;

pub fn check(packet: Record) -> Vec<Finding> {
    const PLAN: &str = "execution_plan";
    if packet.text("contract_version") == Some("1.1.0") && packet.get(PLAN).is_none() {
        let finding = packet.fault(Rule::MissingField, PLAN, format!("has no `{PLAN}`, which contract 1.1.0 needs"));
        return vec![finding.help("add its phases and work items").breaking_graph()];
    }
    let Some(plan) = packet.record(PLAN) else { return Vec::new() };
    let items: Vec<Record> = plan.records("work_items").collect();
    if items.len() > MAX_WORK_ITEMS {
        let predicate = format!("has {} work items, over the limit of {MAX_WORK_ITEMS}", items.len());
        return vec![plan.fault(Rule::LimitExceeded, "work_items", predicate).help("split it into several packets")];
    }
    let (graph, mut findings) = WORK_ITEMS.graph(plan);
    findings.extend(phases(plan, &items, &graph));
    findings.extend(acceptance_checks(packet, &items));
    findings.extend(too_small(packet, plan));
    findings.extend(items.iter().filter(|item| !item.has("files") && !item.is_true("non_code")).map(|item| {
        item.fault(Rule::MissingField, "files", "has no `files`")
            .help("list the files that it changes, or set `non_code: true`")
    }));
    if let Some(waves) = graph.waves() {
        findings.extend(file_conflicts(&items, &graph, &waves));
        findings.extend(critical_path(plan, &graph, &waves));
    }
    findings
}

pub fn schedule(file: usize, packet: Record) -> Option<Schedule> {
    let (graph, _) = WORK_ITEMS.graph(packet.record("execution_plan")?);
    Schedule::new(file, packet.text("plan_id").unwrap_or_default(), &graph)
}

fn unknown_reference(record: Record, field: &str, node: Node, noun: &str) -> Finding {
    let message =
        format!("{} names the {noun} {}, which does not exist", record.name(), quoted(node.text().unwrap_or_default()));
    record
        .finding_at(Rule::UnknownReference, node.place(), message)
        .field(field)
        .help(format!("correct the id, or add the {noun}"))
}

fn phases(plan: Record, items: &[Record], graph: &Graph) -> Vec<Finding> {
    let mut findings = Vec::from_iter(ids::duplicates(plan.records("phases"), "phase_id"));
    let known: HashSet<&str> = plan.records("phases").filter_map(|phase| phase.text("phase_id")).collect();
    for &item in items {
        let missing = item.texts("phase_id").filter(|(id, _)| !known.contains(&**id));
        findings.extend(missing.map(|(_, node)| unknown_reference(item, "phase_id", node, "phase")));
    }
    for phase in plan.records("phases") {
        let missing = phase.texts("work_item_ids").filter(|(id, _)| graph.find(id).is_none());
        findings.extend(missing.map(|(_, node)| unknown_reference(phase, "work_item_ids", node, "work item")));
    }
    findings
}

fn acceptance_checks(packet: Record, items: &[Record]) -> Vec<Finding> {
    const CITATIONS: &str = "acceptance_check_ids";
    let checks = packet
        .items("acceptance_checks")
        .filter_map(|check| check.get("id"))
        .filter_map(|node| Some((node.filled()?, node)));
    let known: HashSet<&str> = checks.clone().map(|(id, _)| id).collect();
    let mut cited = HashSet::new();
    let mut findings = Vec::new();
    for &item in items {
        for (id, node) in item.texts(CITATIONS) {
            findings
                .extend((!known.contains(&*id)).then(|| unknown_reference(item, CITATIONS, node, "acceptance check")));
            cited.insert(id);
        }
    }
    findings.extend(checks.filter(|(id, _)| !cited.contains(*id)).map(|(id, node)| {
        let message = format!("no work item cites the acceptance check {}", quoted(id));
        let finding = Finding::new(Rule::UncoveredCriterion, node.place(), message);
        finding.subject(id).field("id").help(format!("add it to the `{CITATIONS}` of the item that meets it"))
    }));
    findings
}

fn too_small<'a>(packet: Record<'a>, plan: Record<'a>) -> impl Iterator<Item = Finding> {
    let lists = [
        (plan, "phases", "phase"),
        (plan, "work_items", "work item"),
        (packet, "acceptance_checks", "acceptance check"),
        (plan, "risk_register", "risk"),
    ];
    lists.into_iter().filter_map(move |(record, field, noun)| {
        let risk = packet.choice("risk_level")?;
        let (count, fewest) = (record.items(field).count(), packet.limit(&format!("{risk}_{field}")).value);
        (count < fewest && fewest != usize::MAX).then(|| {
            let predicate = format!("has {}, but {risk} risk needs at least {fewest}", plural(count, noun));
            let finding = record.fault(Rule::PlanTooSmall, field, predicate);
            finding.related(packet.place("risk_level"), "the risk").help("plan in more detail, or lower `risk_level`")
        })
    })
}

fn file_conflicts(items: &[Record], graph: &Graph, waves: &[usize]) -> Vec<Finding> {
    let Some(waits_on) = graph.reachability() else { return Vec::new() };
    let mut users: BTreeMap<_, Vec<(usize, Node)>> = BTreeMap::new();
    for (index, item) in items.iter().enumerate() {
        let phase = item.text("phase_id");
        item.texts("files").for_each(|(file, node)| users.entry((phase, file)).or_default().push((index, node)));
    }
    let mut findings = Vec::new();
    for ((_, file), mut users) in users {
        // Sorted by wave, the items have a fixed order if each one depends on the one before it.
        users.sort_by_key(|&(index, _)| waves[index]);
        for (&(earlier, other), &(later, node)) in users.iter().zip(&users[1..]).filter(|(a, b)| !waits_on(b.0, a.0)) {
            let [first, second] = [earlier, later].map(|index| graph.name(index));
            let message = format!("{first} and {second} both change {}, and may run at the same time", quoted(&file));
            let finding = items[later].finding_at(Rule::FileConflict, node.place(), message).field("files");
            findings.push(finding.related(other.place(), "also listed here").help("make one depend on the other"));
        }
    }
    findings
}

/// The stated critical path must be a longest chain of dependencies, in either direction.
fn critical_path(plan: Record, graph: &Graph, waves: &[usize]) -> Option<Finding> {
    const FIELD: &str = "critical_path_work_item_ids";
    let schedule = plan.record("schedule_metadata").filter(|schedule| schedule.has(FIELD) && waves.len() >= 3)?;
    let mut path: Vec<Option<usize>> = schedule.texts(FIELD).map(|(id, _)| graph.find(&id)).collect();
    if path.first()?.map(|task| waves[task]) != Some(1) {
        path.reverse();
    }
    let is_link = |pair: &[Option<usize>]| {
        pair[1].is_some_and(|later| graph.dependencies(later).iter().any(|&(earlier, _)| Some(earlier) == pair[0]))
    };
    let longest = *waves.iter().max()?;
    (path.len() != longest || path.contains(&None) || !path.windows(2).all(is_link)).then(|| {
        let message = format!(
            "the critical path is not a longest chain of dependencies, which has {}",
            plural(longest, "work item")
        );
        schedule.finding(Rule::InconsistentState, FIELD, message).warning().help("`agentera graph` marks such a chain")
    })
}
