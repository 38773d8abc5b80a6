//! Agentera's entity layout: one file for each plan, task, cycle and other record under `.agentera/entities/`.

mod caveats;
mod cycles;
mod envelope;
mod history;
mod layout;
mod plans;
mod recording;
mod records;
mod summaries;
mod tasks;

use envelope::Index;
pub use history::earlier;
pub use layout::{ARTIFACTS, Address, MARKER_FILE, TREE, discover, is_in_use};
pub use recording::{cycles, next_plan, record_deed};

use crate::formats::{Context, Kind, Treatment};
use crate::model::Finding;
use crate::model::graph::schedule::Schedule;
use crate::syntax::Syntax;

const fn kind(name: &'static str, syntax: Syntax) -> Kind {
    Kind::new(name, syntax, "entities")
}

static MARKER: Kind = kind("state-mode", Syntax::Yaml).with_tasks();
static PLAN: Kind = kind("entity-plan", Syntax::Yaml).with_tasks();
static TASK: Kind = kind("entity-task", Syntax::Yaml).with_tasks();
static CYCLE: Kind = kind("entity-cycle", Syntax::Yaml);
static SUMMARY: Kind = kind("entity-summary", Syntax::Yaml);
static OTHER: Kind = kind("entity", Syntax::Yaml);
static ABSENT_MARKER: Kind = kind("absent", Syntax::Unread).with_tasks();
static LINK: Kind = kind("link", Syntax::Unread).with_tasks();
static STRAY: Kind = kind("stray", Syntax::Unread);

/// These have a schema of their own, which a project with only plans and cycles never loads.
const fn record(name: &'static str) -> Kind {
    Kind::new(name, Syntax::Yaml, "records")
}

static TODO: Kind = record("entity-todo");
static DECISION: Kind = record("entity-decision");
static SATISFACTION: Kind = record("entity-satisfaction");
static REVISION: Kind = record("entity-revision");
static DECISION_SUMMARY: Kind = record("entity-decision-summary");
static AUDIT: Kind = record("entity-audit");
static AUDIT_SUMMARY: Kind = record("entity-audit-summary");
static DOCUMENT: Kind = record("entity-document");
static OBJECTIVE: Kind = record("entity-objective");
static EXPERIMENT: Kind = record("entity-experiment");

/// The kind of record that each folder holds.
static BOUNDARIES: [(&str, &Kind); 14] = [
    ("plan", &PLAN),
    ("plan_task", &TASK),
    ("progress_cycle", &CYCLE),
    ("progress_summary", &SUMMARY),
    ("todo_item", &TODO),
    ("decision", &DECISION),
    ("decision_satisfaction", &SATISFACTION),
    ("decision_revision", &REVISION),
    ("decision_summary", &DECISION_SUMMARY),
    ("health_audit", &AUDIT),
    ("health_summary", &AUDIT_SUMMARY),
    ("documentation_inventory_entry", &DOCUMENT),
    ("objective", &OBJECTIVE),
    ("experiment", &EXPERIMENT),
];

fn kind_in(boundary: &str) -> &'static Kind {
    BOUNDARIES.iter().find(|(name, _)| *name == boundary).map_or(&OTHER, |(_, kind)| kind)
}

pub fn kinds() -> impl Iterator<Item = &'static Kind> {
    [&MARKER].into_iter().chain(BOUNDARIES.map(|(_, kind)| kind)).chain([&OTHER])
}

pub fn is_record(kind: &Kind) -> bool {
    kinds().any(|other| other == kind) && *kind != MARKER
}

pub fn check(context: &Context) -> Vec<Finding> {
    let index = Index::new(context.files);
    let mut findings = envelope::check(context, &index);
    findings.extend(records::check_each(&index));
    if is_whole_tree(context) {
        findings.extend(records::check_relations(context, &index));
        findings.extend(layout::check(context));
        findings.extend(cycles::check(&index));
        findings.extend(history::check(context, &index));
        findings.extend(caveats::check(&index));
        findings.extend(summaries::check(context, &index));
        findings.extend(plans::check(context, &index));
    }
    findings
}

pub fn schedules(context: &Context) -> Vec<Schedule> {
    let index = Index::new(context.files);
    let (families, _) = plans::gather(context, &index);
    families.iter().filter(|_| is_whole_tree(context)).filter_map(|family| family.schedule(&index)).collect()
}

pub fn treatments(context: &Context) -> Vec<(usize, Treatment)> {
    let (families, _) = plans::gather(context, &Index::new(context.files));
    // Even a repair of spelling would part a summary from its row.
    let summaries = summaries::files(context).map(|file| (file.index, Treatment::NoFixes));
    families.iter().filter(|_| is_whole_tree(context)).flat_map(plans::Family::treatments).chain(summaries).collect()
}

/// A file that was given a kind by hand has no project around it for its relations to resolve in.
pub fn is_whole_tree(context: &Context) -> bool {
    context.files.iter().any(|file| [&MARKER, &ABSENT_MARKER, &LINK].contains(&file.member.kind))
}
