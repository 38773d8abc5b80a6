//! Checks that the YAML packets of a session agree with each other, and reads the result of its validation.

use super::packets::Packet;
use super::{INTAKE, LESSONS, SESSION, VALIDATION};
use crate::finding::{Finding, Rule};
use crate::formats::{Context, ids};
use crate::model::schema::Record;
use crate::syntax::Node;
use crate::text::{Place, paths, words};

pub fn check(context: &Context, packets: &[Packet]) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (file, record) in context.records_of(&INTAKE).chain(context.records_of(&SESSION)) {
        let folder = Some(paths::name(paths::parent(file.path()))).filter(|folder| folder.starts_with("session-"));
        findings.extend(folder.and_then(|folder| ids::mismatch(record, "session_id", folder, "folder")));
    }
    let session = context.records_of(&SESSION).next().map(|(_, session)| session);
    let validation = context.records_of(&VALIDATION).next();
    if let Some(session) = session.filter(|session| session.is("status", "completed")) {
        findings.extend(unfinished_tasks(session, packets));
        findings.extend(validation.and_then(|(_, validation)| failure(validation)).map(|layer| {
            let finding = session.fault(Rule::InconsistentState, "status", "is completed, but its validation failed");
            finding.related(layer, "failed here").help("fix what failed, and validate again")
        }));
    }
    if let Some((file, validation)) = validation {
        findings.extend(auto_merge(validation, session));
        if context.files_of(&LESSONS).next().is_none()
            && paths::name(paths::parent(file.path())).starts_with("session-")
        {
            let finding = Finding::new(
                Rule::MissingFile,
                validation.head(),
                "the session has been validated, but has no lessons.yaml",
            );
            findings.push(finding.help("run the Compound phase after the merge"));
        }
    }
    findings
}

fn unfinished_tasks(session: Record, packets: &[Packet]) -> Option<Finding> {
    let open: Vec<&Packet> = packets.iter().filter(|packet| packet.is_task() && packet.state.is_open()).collect();
    let names = words::list(open.iter().map(|packet| packet.id), "and");
    let finding =
        session.fault(Rule::UnfinishedTasks, "status", format!("is completed, but has unfinished tasks: {names}"));
    let related = open.iter().map(|packet| (packet.place("status"), "not complete".into())).collect();
    (!open.is_empty())
        .then(|| Finding { related, ..finding.help("finish the tasks, or set the session back to active") })
}

/// Reports each condition for an automatic merge that the session does not meet.
fn auto_merge(validation: Record, session: Option<Record>) -> Vec<Finding> {
    const FIELD: &str = "auto_merge_eligible";
    if !validation.is_true(FIELD) {
        return Vec::new();
    }
    let mut serious = None;
    validation.node.walk(&mut |node: Node| {
        let is_serious = |severity: &Node| {
            ["critical", "high"].iter().any(|serious| words::alike(severity.text().unwrap_or_default(), serious))
        };
        serious = serious.or(node.get("severity").filter(is_serious).map(Node::place));
    });
    let finding = |reason| {
        validation
            .fault(Rule::InconsistentState, FIELD, format!("allows a merge without review, but {reason}"))
            .help("set it to false")
    };
    let is_approved = [session, Some(validation)].into_iter().flatten().any(|record| record.has("plan_approved_by"));
    let findings = [
        failure(validation).map(|layer| finding("it failed").related(layer, "failed here")),
        serious.map(|severity| finding("has a critical or high finding").related(severity, "this finding")),
        (!is_approved).then(|| finding("the session has no `plan_approved_by`")),
    ];
    findings.into_iter().flatten().collect()
}

pub enum ValidationResult {
    Passed,
    /// No layer failed, but one has findings for a person to judge.
    WithFindings,
    Failed(Place),
    /// Too few layers state a result.
    Unknown,
}

pub fn validation_result(validation: Record) -> ValidationResult {
    let keys = validation.words("outcome_keys");
    let stated = |node| {
        let values = Node::entries(node).filter(|(key, _)| keys.contains(key.text().unwrap_or_default()));
        values.map(|(_, value)| value).chain([node])
    };
    // A remark may follow the word, as in `FAIL (3 errors)`.
    let says = |node, list| {
        stated(node).find(|value| {
            let mut words = value.filled().unwrap_or_default().split(|c: char| !c.is_alphabetic());
            words.find(|word| !word.is_empty()).is_some_and(|word| validation.words(list).contains(word))
        })
    };
    let all = validation.get("layers").into_iter();
    let layers: Vec<Node> = all.flat_map(|all| all.entries().map(|(_, layer)| layer).chain(all.items())).collect();
    if let Some(failure) = layers.iter().chain([&validation.node]).find_map(|&node| says(node, "failed")) {
        return ValidationResult::Failed(failure.place());
    }
    let [passed, with_findings] =
        ["passed", "with_findings"].map(|list| layers.iter().filter(|&&layer| says(layer, list).is_some()).count());
    match with_findings {
        _ if passed + with_findings < validation.limit("validation_layers").value => ValidationResult::Unknown,
        0 => ValidationResult::Passed,
        _ => ValidationResult::WithFindings,
    }
}

fn failure(validation: Record) -> Option<Place> {
    if let ValidationResult::Failed(place) = validation_result(validation) { Some(place) } else { None }
}
