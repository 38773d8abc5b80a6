//! The order of a feature's tasks: their steps, and what each depends on.

use std::collections::BTreeMap;

use super::id::{self, Id};
use super::tasks::Tasks;
use crate::formats::task_list::{self, Plan};
use crate::formats::{File, ids};
use crate::model::graph::State;
use crate::model::graph::steps::Turn;
use crate::syntax::checklist::Checklist;

/// The task that each id names. None where it is struck, or two tasks have it, so that naming it has no effect.
type Directory<'a> = BTreeMap<Id<'a>, Option<usize>>;

pub fn read<'a>(file: &'a File<'a>, tasks: &Tasks<'a>) -> Plan<'a> {
    let (mut plan, list, all) = (Plan::new(file), &tasks.list, Vec::from_iter(tasks.iter()));
    let steps = task_list::steps_in_file_order(&all, |(above, a), (below, b)| {
        a.is_parallel && b.is_parallel && above.section == below.section
    });
    for (task, step) in tasks.work().zip(steps) {
        let is_optional = task.state == State::Blocked;
        plan.add(task, Turn { step, is_optional });
    }
    let by_id = list.entries.iter().filter_map(|entry| Some((id::split_range(&entry.id)?.0, entry)));
    plan.faults.extend(ids::repeats(by_id).map(|(first, repeat)| task_list::duplicate(first, repeat)));

    if all.iter().any(|(_, task)| !task.dependencies.is_empty()) {
        let directory = directory(list, &mut plan);
        for (index, (_, task)) in all.iter().enumerate() {
            task.dependencies.iter().for_each(|&ends| link(&mut plan, list, &directory, index, ends));
        }
    }
    plan
}

fn directory<'a>(list: &'a Checklist, plan: &mut Plan) -> Directory<'a> {
    let live = list.entries.iter().enumerate().map(|(index, entry)| (&*entry.id, Some(index)));
    let struck = list.struck.iter().map(|&id| (id, None));
    let (mut directory, mut fallbacks) = (Directory::new(), Vec::new());
    for (written, task) in live.chain(struck) {
        match id::split_range(written) {
            Some(([id, last], _)) if id == last && task.is_some() => {
                directory.entry(id).and_modify(|holder| *holder = None).or_insert(task);
            }
            other => fallbacks.extend(other.map(|(ends, _)| (ends, task))),
        }
    }
    // A range, or a struck id, answers only where no task has the id itself.
    for ([first, last], task) in fallbacks {
        let count = usize::try_from(last.number.saturating_sub(first.number)).unwrap_or(usize::MAX);
        if plan.has_room_for(count) {
            for id in (first.number..last.number).skip(1).map(Id::whole).chain([first, last]) {
                directory.entry(id).or_insert(task);
            }
        }
    }
    directory
}

fn link(plan: &mut Plan, list: &Checklist, directory: &Directory, task: usize, [first, last]: [&str; 2]) {
    let (entry, is_range) = (&list.entries[task], first != last);
    let mut ends = Vec::new();
    for written in [first].into_iter().chain(is_range.then_some(last)) {
        match Id::split(written).and_then(|(id, _)| directory.get_key_value(&id)) {
            Some((&id, &holder)) => ends.push((id, holder, written)),
            None => {
                plan.note_loose_ends(&[task]);
                plan.note_unknown(list, entry, written);
            }
        }
    }
    let mut named: Vec<(Option<usize>, &str)> = ends.iter().map(|&(_, holder, written)| (holder, written)).collect();
    if let [(low, ..), (high, ..)] = ends[..]
        && low < high
        && !plan.is_past_limit()
        && plan.has_room_for(directory.range(low..high).count())
    {
        let between = directory.range(low..high).filter(|&(&id, _)| id == Id::whole(id.number));
        named.extend(between.map(|(_, &holder)| (holder, first)));
    }
    // A range may take in its own task without meaning it.
    let means_itself = !is_range && id::split_range(&entry.id).is_some_and(|([first, last], _)| first == last);
    for (holder, written) in named {
        if let Some(dependency) = holder.filter(|&dependency| dependency != task || means_itself) {
            plan.graph.link(task, dependency, list.document.place_of(written));
        }
    }
}
