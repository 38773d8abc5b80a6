//! The order of a spec's tasks: their steps, and what each depends on.

use std::collections::HashMap;

use super::tasks::{Leaf, Tasks};
use super::{id, labels, waves};
use crate::formats::task_list::{self, Plan};
use crate::formats::{File, ids};
use crate::model::graph::State;
use crate::model::graph::steps::Turn;
use crate::model::{Finding, Rule};
use crate::syntax::checklist::Entry;
use crate::text::words::clipped;

pub fn read<'a>(file: &'a File<'a>, tasks: &Tasks<'a>) -> Plan<'a> {
    let mut plan = Plan::new(file);
    let steps = match waves::read(&tasks.list).transpose() {
        Ok(Some(waves)) => {
            let named = named_in(&waves);
            plan.faults.extend(wave_faults(tasks, &named));
            steps_by_wave(tasks, &named)
        }
        unusable => {
            plan.faults.extend(unusable.err().map(|fault| *fault));
            steps_in_file_order(tasks)
        }
    };
    for ((task, leaf), step) in tasks.work().zip(&tasks.leaves).zip(steps) {
        plan.add(task, Turn { step, is_optional: leaf.is_optional });
    }
    for entry in tasks.list.entries.iter().filter(|_| tasks.list.is_numbered) {
        let pieces = tasks.list.details(entry).iter().filter_map(|line| labels::dependencies(line)).flatten();
        pieces.filter_map(id::whole).for_each(|dependency| link(&mut plan, tasks, entry, dependency));
    }
    plan
}

/// Adds the entry to the graph if it is a group, so that its own box can be ticked. It is done only after its leaves.
pub fn admit_group<'a>(plan: &mut Plan<'a>, tasks: &Tasks<'a>, entry: usize, state: State) {
    let entry = &tasks.list.entries[entry];
    let Some(branch) = tasks.branch(&entry.id).filter(|branch| branch.is_group) else { return };
    let group = plan.add(task_list::task(entry, entry.text.trim_start()), Turn { step: 0, is_optional: true });
    let needed = branch.leaves.iter().filter(|&&leaf| state == State::Complete && !tasks.leaves[leaf].is_optional);
    needed.for_each(|&leaf| plan.graph.link(group, leaf, entry.place));
}

fn link(plan: &mut Plan, tasks: &Tasks, entry: &Entry, dependency: &str) {
    let Some(own) = tasks.branch(&entry.id) else { return };
    let Some(other) = tasks.branch(dependency) else {
        plan.note_loose_ends(&own.leaves);
        return plan.note_unknown(&tasks.list, entry, dependency);
    };
    let is_within = |task: &str, group: &str| id::groups_of(task).any(|above| above == group);
    // An id that two tasks have is the one mistake, and has its own finding.
    if own.entries.len() > 1 || other.entries.len() > 1 {
        return plan.note_loose_ends(&own.leaves);
    }
    if is_within(&entry.id, dependency) || is_within(dependency, &entry.id) {
        return;
    }
    let place = tasks.list.document.place_of(dependency);
    if own.is_group && entry.id == dependency {
        plan.note_loop(entry, place);
    } else if plan.has_room_for(own.leaves.len().saturating_mul(other.leaves.len())) {
        for &needed in other.leaves.iter().filter(|&&leaf| !(other.is_group && tasks.leaves[leaf].is_optional)) {
            own.leaves.iter().for_each(|&leaf| plan.graph.link(leaf, needed, place));
        }
    }
}

fn steps_in_file_order(tasks: &Tasks) -> Vec<usize> {
    let group = |leaf: &Leaf| id::groups_of(&tasks.entry(leaf).id).next();
    task_list::steps_in_file_order(&tasks.leaves, |a, b| a.is_parallel && b.is_parallel && group(a) == group(b))
}

/// Each id in the waves, with the number of its wave from 1.
fn named_in<'a>(waves: &[Vec<&'a str>]) -> Vec<(&'a str, usize)> {
    let numbered = waves.iter().zip(1..);
    numbered.flat_map(|(wave, number)| wave.iter().filter_map(move |entry| Some((id::whole(entry)?, number)))).collect()
}

fn steps_by_wave(tasks: &Tasks, named: &[(&str, usize)]) -> Vec<usize> {
    let first_wave: HashMap<&str, usize> = named.iter().rev().copied().collect();
    // A leaf in no wave has a step of its own, after the latest one above it. Steps are (wave, how far after it).
    let mut latest = (0, 0);
    let position = |leaf: &Leaf| {
        let id = &*tasks.entry(leaf).id;
        let wave = [id].into_iter().chain(id::groups_of(id)).find_map(|id| first_wave.get(id));
        let own = wave.map_or((latest.0, latest.1 + 1), |&wave| (wave, 0));
        latest = latest.max(own);
        own
    };
    let positions: Vec<(usize, usize)> = tasks.leaves.iter().map(position).collect();
    let mut steps = positions.clone();
    steps.sort_unstable();
    positions.iter().map(|position| steps.partition_point(|step| step < position)).collect()
}

fn wave_faults(tasks: &Tasks, named: &[(&str, usize)]) -> Vec<Finding> {
    let place = |id| tasks.list.document.place_of(id);
    let (known, unknown): (Vec<&str>, Vec<&str>) =
        named.iter().map(|&(id, _)| id).partition(|id| tasks.branch(id).is_some());
    let unknown = unknown.into_iter().filter(|_| tasks.list.page.unclosed.is_none()).map(|id| {
        let message = format!("a wave names task {}, which does not exist", clipped(id));
        let finding = Finding::new(Rule::UnknownDependency, place(id), message).subject(id).breaking_graph();
        finding.help("give the id of a task in this list, or take it out of the wave")
    });
    let repeated = ids::repeats(known.into_iter().map(|id| (id, id))).map(|(first, repeat)| {
        let finding =
            Finding::new(Rule::DuplicateId, place(repeat), format!("the waves name task {} twice", clipped(repeat)));
        let finding = finding.related(place(first), "it runs in this wave").help("keep it in one wave only");
        finding.subject(repeat).warning()
    });
    unknown.chain(repeated).map(|finding| finding.field(waves::FIELD)).collect()
}
