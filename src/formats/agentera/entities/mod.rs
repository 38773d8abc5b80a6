//! Agentera's entity layout: one file for each plan, task, cycle and other record under `.agentera/entities/`.

mod envelope;
mod history;
mod layout;
mod plans;
mod recording;
mod records;
mod summaries;

use envelope::EntityIndex;

use crate::finding::Finding;
use crate::formats::{Analysis, Context, FilePolicy, Kind};
use crate::syntax::Syntax;

pub use history::{base_members, index};
pub use layout::{ARTIFACTS, MARKER_FILE, RecordPath, TREE, discover, is_in_use};
pub use recording::{add_cycle, add_task, cycles, find_plan, new_plan, starter_plan};

const fn kind(name: &'static str, syntax: Syntax) -> Kind {
    Kind::new(name, syntax, "entities")
}

static MARKER: Kind = kind("state-mode", Syntax::Yaml).with_tasks();
static PLAN: Kind = kind("entity-plan", Syntax::Yaml).with_tasks();
pub(super) static TASK: Kind = kind("entity-task", Syntax::Yaml).with_tasks();
static CYCLE: Kind = Kind { has_cycles: true, ..kind("entity-cycle", Syntax::Yaml) };
static SUMMARY: Kind = kind("entity-summary", Syntax::Yaml);
static OTHER: Kind = kind("entity", Syntax::Yaml);
static ABSENT_MARKER: Kind = kind("absent", Syntax::Unread).with_tasks();
static LINK: Kind = kind("link", Syntax::Unread).with_tasks();
static STRAY: Kind = kind("stray", Syntax::Unread);

/// These kinds have a separate schema, so that a project with only plans and cycles never loads it.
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

pub fn analyze(context: &Context) -> Analysis {
    let index = EntityIndex::new(context.files);
    let mut analysis = Analysis { findings: check(context, &index), ..Analysis::default() };
    let plans = if is_whole_tree(context) { plans::gather(context, &index).0 } else { Vec::new() };
    for plan in &plans {
        if plan.is_archived() {
            analysis.policies.extend(plan.files().map(|file| (file, FilePolicy::ErrorsOnly)));
        }
        if context.needs_plans {
            analysis.plans.extend(plan.schedule(&index));
            analysis.plan_of_file.extend(plan.files().map(|file| (file, plan.shown_file())));
        }
    }
    // Any fix, even of spelling, would make a summary differ from the row that it copies.
    analysis.policies.extend(summaries::files(context).map(|file| (file.index, FilePolicy::SyntaxFixesOnly)));
    analysis
}

fn check<'a>(context: &Context<'a>, index: &EntityIndex<'a>) -> Vec<Finding> {
    let mut findings = envelope::check(context, index);
    findings.extend(records::check_each(index));
    if is_whole_tree(context) {
        findings.extend(records::check_relations(context, index));
        findings.extend(layout::check(context));
        findings.extend(history::check(context, index));
        findings.extend(records::check_caveats(index));
        findings.extend(summaries::check(context, index));
        findings.extend(plans::check(context, index));
    }
    findings
}

/// False for a single record that was named with `--kind`. The records that it refers to are not loaded then.
pub fn is_whole_tree(context: &Context) -> bool {
    context.files.iter().any(|file| [&MARKER, &ABSENT_MARKER, &LINK].contains(&file.member.kind))
}
