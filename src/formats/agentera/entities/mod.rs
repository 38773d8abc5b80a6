//! Agentera's entity layout: one file for each plan, task and cycle under `.agentera/entities/`.

mod caveats;
mod cycles;
mod envelope;
mod layout;
mod plans;
mod summaries;
mod tasks;

use envelope::Index;
pub use layout::{ARTIFACTS, Address, MARKER_FILE, TREE, discover, is_in_use};

use crate::formats::{Context, Kind, Member, Treatment, Unit};
use crate::model::Finding;
use crate::model::graph::agenda::Agenda;
use crate::model::snapshot::Snapshot;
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
pub static KINDS: [&Kind; 6] = [&MARKER, &PLAN, &TASK, &CYCLE, &SUMMARY, &OTHER];

pub fn is_record(kind: &Kind) -> bool {
    [&PLAN, &TASK, &CYCLE, &SUMMARY, &OTHER].contains(&kind)
}

pub fn earlier(unit: &Unit, revision: &dyn Snapshot) -> Vec<Member> {
    let marker = unit.members.iter().find(|member| *member.kind == MARKER && member.path.ends_with(MARKER_FILE));
    let tree = marker.and_then(|marker| layout::tree(&marker.path.with_file_name("entities"), revision).ok());
    tree.into_iter().flatten().filter(|member| [&CYCLE, &SUMMARY].contains(&member.kind)).collect()
}

pub fn check(context: &Context) -> Vec<Finding> {
    let index = Index::new(context.files);
    let mut findings = envelope::check(context, &index);
    if is_whole_tree(context) {
        findings.extend(layout::check(context));
        findings.extend(cycles::check(context, &index));
        findings.extend(caveats::check(&index));
        findings.extend(summaries::check(context, &index));
        findings.extend(plans::check(context, &index));
    }
    findings
}

pub fn agendas(context: &Context) -> Vec<Agenda> {
    let index = Index::new(context.files);
    let (families, _) = plans::gather(context, &index);
    families.iter().filter(|_| is_whole_tree(context)).filter_map(|family| family.agenda(&index)).collect()
}

pub fn treatments(context: &Context) -> Vec<(usize, Treatment)> {
    let (families, _) = plans::gather(context, &Index::new(context.files));
    // Even a repair of spelling would part a summary from its row.
    let summaries = context.files_of(&SUMMARY).map(|file| (file.index, Treatment::NoFixes));
    families.iter().filter(|_| is_whole_tree(context)).flat_map(plans::Family::treatments).chain(summaries).collect()
}

/// A file that was given a kind by hand has no project around it for its relations to resolve in.
fn is_whole_tree(context: &Context) -> bool {
    context.files.iter().any(|file| [&MARKER, &ABSENT_MARKER, &LINK].contains(&file.member.kind))
}
