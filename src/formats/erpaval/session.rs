//! What the YAML packets of a session say about each other.

use super::packets::Packet;
use super::validation::failure;
use super::{INTAKE, LESSONS, SESSION, VALIDATION};
use crate::formats::{Context, ids};
use crate::model::schema::Record;
use crate::model::{Finding, Rule};
use crate::syntax::Node;
use crate::text::{paths, words};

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
            finding.related(layer, "failed here").help("repair what failed, and validate again")
        }));
    }
    if let Some((file, validation)) = validation {
        findings.extend(auto_merge(validation, session).into_iter().flatten());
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

fn auto_merge(validation: Record, session: Option<Record>) -> [Option<Finding>; 3] {
    const FIELD: &str = "auto_merge_eligible";
    if !validation.is_true(FIELD) {
        return Default::default();
    }
    let mut grave = None;
    validation.node.walk(&mut |node: Node| {
        let is_grave = |severity: &Node| {
            ["critical", "high"].iter().any(|grave| words::alike(severity.text().unwrap_or_default(), grave))
        };
        grave = grave.or(node.get("severity").filter(is_grave).map(Node::place));
    });
    let finding = |fault| {
        validation
            .fault(Rule::InconsistentState, FIELD, format!("allows a merge without review, but {fault}"))
            .help("set it to false")
    };
    let is_approved = [session, Some(validation)].into_iter().flatten().any(|record| record.has("plan_approved_by"));
    [
        failure(validation).map(|layer| finding("it failed").related(layer, "failed here")),
        grave.map(|severity| finding("has a critical or high finding").related(severity, "this finding")),
        (!is_approved).then(|| finding("the session has no `plan_approved_by`")),
    ]
}
