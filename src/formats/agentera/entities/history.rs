//! The rules that compare the records with the base: which are lost, undone or overwritten.

use std::collections::{HashMap, HashSet};

use super::envelope::{Entity, EntityIndex};
use super::{CYCLE, MARKER, PLAN, SUMMARY, TASK, TREE, layout};
use crate::finding::{Finding, Rule};
use crate::formats::Finder;
use crate::formats::agentera::index::{references_in, task_symbol};
use crate::formats::agentera::plan::PlanTask;
use crate::formats::agentera::{ABSENT_LOG, history, log};
use crate::formats::losses::{self, ListHistory};
use crate::formats::{Context, File, Kind, Member, Unit};
use crate::model::index::{Index, Symbol, SymbolKind};
use crate::model::snapshot::Snapshot;
use crate::text::paths;

/// The records of a revision that a unit is compared with.
pub fn base_members(unit: &Unit, revision: &dyn Snapshot) -> Vec<Member> {
    let has = |kind: &Kind| unit.members.iter().any(|member| member.kind == kind);
    let (kinds, project): (&[&Kind], _) = match &unit.project {
        Some(project) if has(&MARKER) => (&[&CYCLE, &SUMMARY, &TASK], project),
        Some(project) if has(&ABSENT_LOG) => (&[&CYCLE, &SUMMARY], project),
        _ => return Vec::new(),
    };
    let tree = layout::tree(&project.join(TREE), &Finder::new(revision, None));
    tree.into_iter().filter(|member| kinds.contains(&member.kind)).collect()
}

/// The tasks and cycles among some records. None if there are none.
pub fn index(files: &[&File]) -> Option<Index> {
    let mut index = Index::default();
    for entity in files.iter().filter_map(|file| Entity::new(file)) {
        if entity.file.is(&TASK) {
            add_task(&mut index, entity);
        } else if entity.file.is(&CYCLE) {
            index.cycles.push(Symbol::new(
                SymbolKind::Cycle,
                entity.id,
                log::work(entity.record),
                entity.record.head(),
            ));
        }
    }
    Some(index).filter(|index| !index.tasks.is_empty() || !index.cycles.is_empty())
}

fn add_task(index: &mut Index, entity: Entity) {
    let task = PlanTask::new(entity.record);
    index.references.extend(references_in(&task, index.tasks.len()));
    index.tasks.push(Symbol { place: entity.record.place("name"), ..task_symbol(&task, entity.id) });
}

pub fn check(context: &Context, index: &EntityIndex) -> Vec<Finding> {
    let Some(marker) = context.files_of(&MARKER).next().filter(|_| !context.base.is_empty()) else {
        return Vec::new();
    };
    let cycles: Vec<_> = index.all(&CYCLE).map(|cycle| (cycle.id, cycle.record)).collect();
    let in_base = |file| Entity::new(file).filter(|_| file.is(&CYCLE)).map(|cycle| (cycle.id, cycle.record));
    let reuse = history::reused(&cycles, context.base, in_base, "what").into_iter();
    let mut findings: Vec<Finding> =
        reuse.map(|finding| finding.help("restore the base's record, and give this work a file of its own")).collect();

    let present: HashSet<&str> = context.files.iter().map(|file| paths::stem(file.path())).collect();
    let before = context.base.with_incoming_changes().into_iter();
    let (tasks, cycles): (Vec<&File>, Vec<&File>) = before.partition(|file| file.is(&TASK));
    findings.extend(lost_cycles(marker, &cycles, &present));
    findings.extend(check_plans(index, &tasks, &present));
    findings
}

fn lost_cycles(marker: &File, before: &[&File], present: &HashSet<&str>) -> Vec<Finding> {
    let place = marker.document.start();
    let lost = before.iter().map(|file| file.path()).filter(|path| !present.contains(paths::stem(path))).map(|path| {
        let name = paths::relative(path, paths::parent(paths::parent(marker.path())));
        let finding = Finding::new(Rule::EntryLost, place, format!("{name} is in the base, but gone now"));
        finding.subject(paths::stem(path)).help("restore it from git; records are never compacted")
    });
    let lost: Vec<Finding> = lost.collect();
    if lost.len() == before.len() && lost.len() > 1 {
        return vec![losses::wiped(place, format!("all of the base's {} cycles are gone", lost.len()))];
    }
    losses::collapse_if_wiped(lost, before.len(), "cycle")
}

/// Compares the tasks of each plan that still exists. A plan may be deleted together with its tasks.
fn check_plans<'a>(index: &EntityIndex<'a>, before: &[&'a File<'a>], present: &HashSet<&str>) -> Vec<Finding> {
    let mut now = by_plan(index.all(&TASK));
    let plan_of_each_task: HashSet<_> =
        index.all(&TASK).map(|task| (paths::stem(task.file.path()), plan_of(&task))).collect();
    // A record that is still there is not lost, though it may be invalid or have moved to another plan.
    let is_comparable = |task: &Entity| {
        let stem = paths::stem(task.file.path());
        !present.contains(stem) || plan_of_each_task.contains(&(stem, plan_of(task)))
    };
    let mut before = by_plan(before.iter().filter_map(|file| Entity::new(file)).filter(is_comparable));
    let compare = |plan: Entity<'a>| {
        let [now, base] = [&mut now, &mut before].map(|tasks| tasks.remove(&Some(plan.id)).unwrap_or_default());
        let history = ListHistory { now: &now, base: &base, merge: None };
        losses::of_tasks(&history, &Index::compare(&base, &now), plan.envelope.place("id"), |_| false)
    };
    index.all(&PLAN).flat_map(compare).collect()
}

fn plan_of<'a>(task: &Entity<'a>) -> Option<&'a str> {
    task.record.text("plan")
}

fn by_plan<'a>(tasks: impl Iterator<Item = Entity<'a>>) -> HashMap<Option<&'a str>, Index> {
    let mut by_plan = HashMap::new();
    for task in tasks {
        add_task(by_plan.entry(plan_of(&task)).or_default(), task);
    }
    by_plan
}
