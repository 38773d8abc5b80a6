//! Checks a Structured Planning plan, and the spec that it implements.

use std::collections::HashMap;

use super::{NODES, SPEC};
use crate::finding::{Finding, Rule};
use crate::formats::{Context, File, ids};
use crate::model::graph::State;
use crate::model::graph::schedule::Schedule;
use crate::model::schema::{Record, WordList};
use crate::syntax::Node;
use crate::text::paths;
use crate::text::words::{self, quoted};

fn state(node: Record) -> State {
    State::named(node.choice("status"))
}

pub struct SpecIndex<'a> {
    /// Each spec is here under its file name and under its `id`.
    by_id: HashMap<&'a str, &'a File<'a>>,
    /// False if `specs/` is empty, or has only the files of other tools.
    has_any: bool,
}

impl<'a> SpecIndex<'a> {
    pub fn new(context: &Context<'a>) -> Self {
        let ids = context.records_of(&SPEC).filter_map(|(file, spec)| Some((spec.text("id")?, file)));
        SpecIndex {
            by_id: ids.chain(context.files_of(&SPEC).map(|file| (paths::stem(file.path()), file))).collect(),
            has_any: context.records_of(&SPEC).any(|(_, spec)| SPEC.signature_keys_in(spec.node) > 0),
        }
    }
}

pub fn check(specs: &SpecIndex, file: &File, plan: Record) -> Vec<Finding> {
    let nodes = plan.records("nodes");
    let (graph, mut findings) = NODES.graph(plan);
    findings.extend(graph.orphans());
    let is_graph_valid = findings.is_empty() && plan.has("nodes");
    findings.extend(graph.disconnected_groups());
    findings.extend(nodes.clone().flat_map(blank_parts));
    if graph.indices().len() > 1 && nodes.clone().all(|node| !node.has("dependencies")) {
        let finding = plan.fault(Rule::OrphanTask, "nodes", "has no dependency between any of its nodes");
        findings.push(finding.warning().help("if they are not all independent, fill in `dependencies`"));
    }
    findings.extend(graph.premature_starts());
    findings.extend(wrong_dag_valid(plan, is_graph_valid).into_iter().chain(missing_review_notes(plan)));
    findings.extend(nodes.clone().filter_map(|node| unapproved(plan, node)).chain(nodes.filter_map(unverified)));
    findings.extend(ids::mismatch(plan, "id", paths::stem(file.path()), "file"));
    findings.extend(spec_coverage(specs, plan));
    findings
}

pub fn schedule(file: usize, plan: Record) -> Option<Schedule> {
    let mut schedule = Schedule::new(file, plan.text("id").unwrap_or_default(), &NODES.graph(plan).0)?;
    match plan.choice("review_status") {
        Some("approved") => {}
        Some("rejected") => schedule.hold("The plan was rejected, so it must be generated again.".into()),
        _ => schedule.hold("The plan is not approved yet, so the next step is its review.".into()),
    }
    Some(schedule)
}

fn wrong_dag_valid(plan: Record, is_graph_valid: bool) -> Option<Finding> {
    let predicate = match (plan.get("dag_valid")?.boolean()?, is_graph_valid) {
        (true, false) => "says that its graph is valid, but it is not",
        (false, true) => "says that its graph is not valid, but it is",
        (false, false) if plan.is("review_status", "approved") => "is approved, although its graph is not valid",
        _ => return None,
    };
    let finding = plan.fault(Rule::InconsistentState, "dag_valid", predicate);
    Some(finding.warning().help("fix any errors in the graph, and validate it again"))
}

fn missing_review_notes(plan: Record) -> Option<Finding> {
    (plan.is("review_status", "rejected") && !plan.has("review_notes")).then(|| {
        let finding = plan.fault(Rule::MissingField, "review_notes", "was rejected, but has no `review_notes`");
        finding.warning().help("say what the next version must change")
    })
}

fn unapproved(plan: Record, node: Record) -> Option<Finding> {
    let status = plan.choice("review_status").filter(|&status| status != "approved")?;
    matches!(state(node), State::Running | State::Complete | State::Failed).then(|| {
        let predicate = format!("is {}, but the plan's review is {status}", state(node).word());
        node.fault(Rule::UnapprovedWork, "status", predicate)
            .related(plan.place("review_status"), "not approved")
            .help("have the plan approved before any work starts")
    })
}

/// Reports each risk and verification of a node that has no text in it. They may be texts, lists or maps.
fn blank_parts(node: Record) -> impl Iterator<Item = Finding> {
    let parts = [
        ("risk_surface", "risk", "say what could go wrong"),
        ("verification", "verification", "say how to tell that it is done"),
    ];
    parts.into_iter().flat_map(move |(field, noun, help)| {
        // The schema reports an empty field, and a value of the wrong type.
        let value = node.get(field).filter(|value| !value.is_empty());
        let entries = value.into_iter().flat_map(|value| value.items().chain(value.is_map().then_some(value)));
        let blank =
            entries.filter(move |&entry| entry.plain().is_none() && !has_text(entry, node.words("classifiers")));
        blank.map(move |entry| {
            let message = format!("a {noun} of {} has no text in it", node.name());
            node.finding_at(Rule::MissingField, entry.head(), message).field(field).help(help)
        })
    })
}

/// The values of `ignored_keys`, such as `likelihood`, do not count as text.
fn has_text(node: Node, ignored_keys: &WordList) -> bool {
    let values = node.entries().filter(|(key, _)| !ignored_keys.contains(key.text().unwrap_or_default()));
    (node.filled().is_some() && node.plain().is_none())
        || values.map(|(_, value)| value).chain(node.items()).any(|inner| has_text(inner, ignored_keys))
}

fn unverified(node: Record) -> Option<Finding> {
    let verification = node.record("verification").filter(|_| state(node) == State::Complete)?;
    let (_, passed) =
        verification.entry("passed").filter(|(_, passed)| passed.is_null() || passed.boolean() == Some(false))?;
    let outcome = if passed.is_null() { "has no result" } else { "failed" };
    let finding =
        verification.fault(Rule::InconsistentState, "passed", format!("is completed, but its verification {outcome}"));
    Some(finding.warning_if(passed.is_null()).help("run the verification, or correct the status"))
}

/// Checks that the plan's spec exists, and that the nodes mention each of its success criteria.
fn spec_coverage(specs: &SpecIndex, plan: Record) -> Vec<Finding> {
    let Some(id) = plan.text("spec_id") else { return Vec::new() };
    let Some(file) = specs.by_id.get(id) else {
        let predicate = format!("refers to the spec {}, which does not exist", quoted(id));
        let finding = plan.fault(Rule::UnknownReference, "spec_id", predicate).warning();
        return Vec::from_iter(specs.has_any.then(|| finding.help("give the name of a file in `specs/`")));
    };
    let mut prose = String::new();
    plan.records("nodes")
        .for_each(|node| node.node.walk(&mut |value| prose.extend([value.text().unwrap_or_default(), "\n"])));
    let criteria: Vec<_> = file
        .record()
        .into_iter()
        .flat_map(|spec| spec.records("success_criteria"))
        .filter_map(|criterion| Some((criterion.text("id")?, criterion)))
        .collect();
    let mentioned = words::mentions(&prose, criteria.iter().map(|&(id, _)| id));
    let uncovered: Vec<_> = criteria.iter().filter(|(id, _)| !mentioned.contains_key(id)).collect();
    let finding = |predicate: &str| {
        plan.fault(Rule::UncoveredCriterion, "spec_id", predicate)
            .help("name each criterion's id in the node that meets it")
    };
    if !uncovered.is_empty() && uncovered.len() == criteria.len() {
        return vec![finding("names none of its spec's success criteria, so its coverage is unknown").warning()];
    }
    uncovered
        .into_iter()
        .map(|(id, criterion)| {
            finding(&format!("has no node for the success criterion {}", quoted(id)))
                .subject(*id)
                .related(criterion.place("id"), "the criterion")
        })
        .collect()
}

pub fn open_ambiguities(spec: Record) -> impl Iterator<Item = Finding> {
    let open =
        spec.records("ambiguity_flags").filter(|flag| flag.is("severity", "blocking") && !flag.has("resolution"));
    open.map(|flag| {
        flag.fault(Rule::OpenAmbiguity, "resolution", "is blocking, and has no resolution")
            .help("resolve it before planning continues")
    })
}
