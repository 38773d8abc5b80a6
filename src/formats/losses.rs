//! Work that the base has, and that is gone or undone now. Every format that keeps a list of work is judged here.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use crate::model::graph::State;
use crate::model::{Finding, Rule};
use crate::text::{Place, words};

/// A record with fewer lost entries is not wiped, however short it was.
const FEWEST_WIPED: usize = 3;

/// A task of a plan, now or in the base. It is known by its name, because numbers move.
pub struct Task<'a> {
    /// What a finding about it has as its subject.
    pub subject: String,
    /// Empty if it cannot be read.
    pub name: Cow<'a, str>,
    pub state: State,
    /// Where its status is written.
    pub place: Place,
}

impl Task<'_> {
    fn key(&self) -> String {
        self.name.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase()
    }

    fn described(&self) -> String {
        format!("task {} ({})", words::clipped(self.subject.trim_start_matches("task ")), words::quoted(&self.name))
    }
}

/// Compares two states of one plan. What is lost is reported at `list`.
pub fn of_tasks(now: &[Task], before: &[Task], list: Place) -> Vec<Finding> {
    let lost = lost_tasks(now, before).into_iter().map(|task| {
        let message = format!("{} is in the base, but gone from this plan", task.described());
        let help = "put it back, unless it was dropped on purpose";
        Finding::new(Rule::EntryLost, list, message).subject(&task.subject).help(help)
    });
    let mut findings = summed_up(lost.collect(), before.len(), "task");
    findings.extend(reopened_tasks(now, before).into_iter().map(|task| {
        let message = format!("{} is complete in the base, but pending here", task.described());
        let help = "if the file was written from an old copy, restore the status, and look for what else was undone";
        Finding::new(Rule::StatusRegressed, task.place, message).subject(&task.subject).field("status").help(help)
    }));
    findings
}

/// The findings for the entries that are `lost` out of `total`, or one in their place if the record is wiped.
pub fn summed_up(lost: Vec<Finding>, total: usize, noun: &str) -> Vec<Finding> {
    match lost.first() {
        Some(first) if lost.len() >= FEWEST_WIPED && lost.len() * 2 > total => {
            vec![wiped(first.place, format!("{} of the base's {} are gone", lost.len(), words::plural(total, noun)))]
        }
        _ => lost,
    }
}

pub fn wiped(place: Place, message: String) -> Finding {
    let help = "start again from the version that has them, and change only what you mean to";
    Finding::new(Rule::RecordWiped, place, message).help(help)
}

/// In a list that is no shorter, a name that is gone has only been changed.
fn lost_tasks<'a>(now: &[Task], before: &'a [Task]) -> Vec<&'a Task<'a>> {
    if now.len() >= before.len() {
        return Vec::new();
    }
    let mut kept: HashMap<String, usize> = HashMap::new();
    now.iter().for_each(|task| *kept.entry(task.key()).or_default() += 1);
    // A task whose name is broken has a finding of its own.
    let nameless: HashSet<_> = now.iter().filter(|task| task.name.is_empty()).map(|task| &task.subject).collect();
    let mut is_kept =
        |task: &Task| kept.get_mut(&task.key()).filter(|left| **left > 0).map(|left| *left -= 1).is_some();
    before.iter().filter(|task| !task.name.is_empty() && !is_kept(task) && !nameless.contains(&task.subject)).collect()
}

fn reopened_tasks<'a>(now: &'a [Task], before: &[Task]) -> Vec<&'a Task<'a>> {
    // Tasks may share a name, so each name is counted: how many fewer are complete, and how many more are pending.
    let mut shifts: HashMap<String, (isize, isize)> = HashMap::new();
    for (task, sign) in before.iter().map(|task| (task, 1)).chain(now.iter().map(|task| (task, -1))) {
        match task.state {
            State::Complete => shifts.entry(task.key()).or_default().0 += sign,
            State::Pending => shifts.entry(task.key()).or_default().1 -= sign,
            _ => {}
        }
    }
    let was_complete: HashSet<_> =
        before.iter().filter(|task| task.state == State::Complete).map(|task| &task.subject).collect();
    let mut pending: Vec<_> = now.iter().filter(|task| task.state == State::Pending && !task.name.is_empty()).collect();
    pending.sort_by_key(|task| !was_complete.contains(&task.subject));
    pending.retain(|task| {
        let shift = shifts.get_mut(&task.key()).filter(|(fewer, more)| *fewer > 0 && *more > 0);
        shift.map(|shift| *shift = (shift.0 - 1, shift.1 - 1)).is_some()
    });
    pending
}
