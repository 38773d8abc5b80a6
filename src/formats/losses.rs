//! The rules for work that the base has, and that is gone or undone now. Every format with a list of work uses them.

use super::{BaseFile, BaseFiles};
use crate::finding::{Finding, Rule};
use crate::model::graph::State;
use crate::model::index::{Index, Symbol};
use crate::model::matching::Matching;
use crate::text::{Place, words};

/// Fewer lost entries than this never make a `record-wiped`, however short the list was.
const MIN_WIPED: usize = 3;
/// A write that reopens this many tasks of one plan was almost certainly made from an old copy, so a hook refuses it.
const MIN_REOPENED_TO_REFUSE: usize = 3;

/// A list as it is now, and the earlier versions that it is compared with.
pub struct ListHistory<V> {
    pub now: V,
    pub base: V,
    pub merge: Option<Incoming<V>>,
}

/// The other side of a merge, rebase or cherry-pick that is under way.
pub struct Incoming<V> {
    pub ancestor: V,
    pub theirs: V,
}

/// An entry of an earlier version that has no certain counterpart now.
pub struct MissingEntry<'a, V> {
    pub version: &'a V,
    pub index: usize,
    /// The entry that it may have become.
    pub counterpart: Option<usize>,
    /// Whether one side of a merge added the entry, and the result does not have it.
    pub is_dropped_by_merge: bool,
}

impl<V: Default> ListHistory<V> {
    /// `read` gives None for a revision that lacks the list, or that has another list in its place.
    pub fn new<'a>(now: V, earlier: &'a BaseFiles<'a>, read: impl Fn(&'a [BaseFile<'a>]) -> Option<V>) -> Self {
        let theirs = if earlier.is_merging { earlier.tip.as_deref().and_then(&read) } else { None };
        let merge = theirs.map(|theirs| Incoming { ancestor: read(&earlier.before_tip).unwrap_or_default(), theirs });
        ListHistory { now, base: read(&earlier.fork).unwrap_or_default(), merge }
    }
}

impl<V> ListHistory<V> {
    pub fn as_ref(&self) -> ListHistory<&V> {
        let merge = self.merge.as_ref().map(|Incoming { ancestor, theirs }| Incoming { ancestor, theirs });
        ListHistory { now: &self.now, base: &self.base, merge }
    }

    /// The entries that are gone or have only an uncertain match, except those that one side of a merge removed on purpose.
    pub fn missing_entries(&self, compare: impl Fn(&V, &V) -> Matching) -> Vec<MissingEntry<'_, V>> {
        self.missing_entries_with(compare(&self.base, &self.now), compare)
    }

    /// As [`ListHistory::missing_entries`], for a caller that has already compared the base with now.
    fn missing_entries_with(
        &self,
        base_to_now: Matching,
        compare: impl Fn(&V, &V) -> Matching,
    ) -> Vec<MissingEntry<'_, V>> {
        let Some(Incoming { ancestor, theirs }) = &self.merge else {
            return absent(&self.base, &base_to_now).collect();
        };
        let theirs_to_now = compare(theirs, &self.now);
        let ours = (compare(ancestor, &self.base), base_to_now);
        let incoming = (compare(ancestor, theirs), theirs_to_now);

        let mut missing_entries = Vec::new();
        for (version, side, other_side) in [(&self.base, &ours, &incoming), (theirs, &incoming, &ours)] {
            let ((from_ancestor, to_now), (other_from_ancestor, other_to_now)) = (side, other_side);
            for mut missing in absent(version, to_now) {
                let origin = from_ancestor.in_old[missing.index];
                if origin.likeliest().is_some_and(|old| other_from_ancestor.in_new[old].same().is_none()) {
                    // The other side removed or rewrote the entry, and the merge took that change.
                    continue;
                }
                // A counterpart that is certainly one of the other side's entries cannot be this entry too.
                let is_replaced = missing.counterpart.is_none_or(|now| other_to_now.in_old[now].same().is_some());
                missing.is_dropped_by_merge = origin.same().is_none() && is_replaced;
                // An entry that both sides have is reported once, from our side.
                if std::ptr::eq(version, &self.base) || missing.is_dropped_by_merge {
                    missing_entries.push(missing);
                }
            }
        }
        missing_entries
    }
}

impl<'a> ListHistory<&'a Index> {
    /// The base, and in a merge also the other side, each with the matching of its tasks with those of now.
    pub fn parents(&self) -> Vec<(&'a Index, Matching)> {
        let parents = [self.base].into_iter().chain(self.merge.as_ref().map(|merge| merge.theirs));
        parents.map(|parent| (parent, Index::compare(parent, self.now))).collect()
    }
}

fn absent<'a, V>(version: &'a V, to_now: &Matching) -> impl Iterator<Item = MissingEntry<'a, V>> {
    let uncertain = to_now.in_new.iter().enumerate().filter(|(_, found)| found.same().is_none());
    uncertain.map(move |(index, found)| MissingEntry {
        version,
        index,
        counterpart: found.likeliest(),
        is_dropped_by_merge: false,
    })
}

/// Reports the tasks that are lost at `list`, and those that are pending again at their status. `is_kept` says which
/// earlier tasks are still in the file, although they are not among its tasks now.
pub fn of_tasks(
    history: &ListHistory<&Index>,
    base_to_now: &Matching,
    list: Place,
    is_kept: impl Fn(&Symbol) -> bool,
) -> Vec<Finding> {
    let ListHistory { now, base, .. } = history;
    let has_own_tasks = base_to_now.in_old.iter().any(|found| found.same().is_none());
    let may_be_new_plan = !now.has_title_of(base) && has_own_tasks;
    let is_same_list = now.is_markdown || now.has_title_of(base);

    let mut findings = Vec::new();
    let mut finished = 0;
    for missing in history.missing_entries_with(base_to_now.clone(), |old, new| Index::compare(old, new)) {
        let task = &missing.version.tasks[missing.index];
        // A task whose name cannot be read has a finding of its own.
        if task.name.is_empty() || task.is_group() || is_kept(task) {
            continue;
        }
        if missing.is_dropped_by_merge {
            findings.push(dropped_by_merge(&described(task), list).subject(task.subject()));
        } else if missing.counterpart.is_none() && is_same_list {
            let message = format!("{} is in the base, but gone from this plan", described(task));
            let help = "put it back, unless it was dropped on purpose";
            findings.push(Finding::new(Rule::EntryLost, list, message).help(help).subject(task.subject()));
        } else {
            continue;
        }
        finished += usize::from(task.state.is_finished());
    }
    // A Markdown list is often generated again before the work has started.
    let may_be_replanned = now.is_markdown && !now.tasks.is_empty() && finished < MIN_WIPED;
    if !may_be_new_plan && !may_be_replanned {
        findings = collapse_if_wiped(findings, base.task_count(), "task");
    }

    let reopened = reopened(history, base_to_now);
    let blocks_write = reopened.len() >= MIN_REOPENED_TO_REFUSE && !may_be_new_plan;
    for task in reopened {
        let message = format!("{} is complete in the base, but pending here", described(task));
        let help = "if the file was written from an old copy, restore the status and check what else was undone";
        let place = if now.is_markdown { task.place } else { task.status_place() };
        let finding = Finding::new(Rule::StatusRegressed, place, message);
        findings.push(Finding { blocks_write, ..finding.subject(task.subject()).field("status").help(help) });
    }
    findings
}

fn described(task: &Symbol) -> String {
    format!("task {} ({})", words::clipped(&task.id), words::quoted(&task.name))
}

/// The pending tasks that were complete. In a merge, a task that one side reopened on purpose is not among them.
fn reopened<'a>(history: &ListHistory<&'a Index>, base_to_now: &Matching) -> Vec<&'a Symbol> {
    let ListHistory { now, base, merge } = history;
    let in_base = states_in(base, now, base_to_now);
    let in_merge = merge.as_ref().map(|Incoming { ancestor, theirs }| {
        [ancestor, theirs].map(|old| states_in(old, now, &Index::compare(old, now)))
    });
    let complete = Some(State::Complete);
    let mut reopened = Vec::new();
    for (index, task) in now.tasks.iter().enumerate() {
        let was_complete = match &in_merge {
            None => in_base[index] == complete,
            Some([ancestor, theirs]) if ancestor[index] == complete => {
                in_base[index] == complete && theirs[index] != Some(State::Pending)
            }
            Some([_, theirs]) => in_base[index] == complete || theirs[index] == complete,
        };
        if was_complete && task.state == State::Pending && !task.is_group() {
            reopened.push(task);
        }
    }
    reopened
}

/// The state that each task of `now` had in `old`. In a Markdown list, a task's id is enough to know it.
fn states_in(old: &Index, now: &Index, matching: &Matching) -> Vec<Option<State>> {
    let mut states = Vec::new();
    for (task, found) in now.tasks.iter().zip(&matching.in_old) {
        let earlier = found.likeliest().map(|index| &old.tasks[index]).filter(|earlier| {
            let has_same_id = task.has_written_id() && now.id_key_of(task) == old.id_key_of(earlier);
            found.same().is_some() || (now.is_markdown && has_same_id)
        });
        states.push(earlier.filter(|earlier| !earlier.is_group()).map(|earlier| earlier.state));
    }
    states
}

/// `entry` is the task or cycle as a message calls it.
pub fn dropped_by_merge(entry: &str, list: Place) -> Finding {
    let message = format!("{entry} was added by one side of this merge, but is not in the result");
    let help = "run `git checkout -m` on this file and then `agentera merge`, which keeps the work of both sides";
    Finding::new(Rule::EntryLost, list, message).help(help)
}

/// Replaces the findings for the `lost` entries with one `record-wiped`, if most of the `total` are lost.
pub fn collapse_if_wiped(lost: Vec<Finding>, total: usize, noun: &str) -> Vec<Finding> {
    let wiped = lost.first().and_then(|first| wiped_if_most(first.place, lost.len(), total, noun));
    wiped.map_or(lost, |wiped| vec![wiped])
}

pub fn wiped_if_most(place: Place, lost: usize, total: usize, noun: &str) -> Option<Finding> {
    if lost < MIN_WIPED || lost * 2 <= total {
        return None;
    }
    Some(wiped(place, format!("{} of the base's {} are gone", lost.min(total), words::plural(total, noun))))
}

pub fn wiped(place: Place, message: String) -> Finding {
    let help = "start again from the version that has them, and change only what you mean to";
    Finding::new(Rule::RecordWiped, place, message).help(help)
}
