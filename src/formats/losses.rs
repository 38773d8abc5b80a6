//! The rules for work that the base has, and that is gone or undone now. Every format with a list of work uses them.

use std::borrow::Cow;

use super::{BaseFile, BaseFiles};
use crate::finding::{Finding, Rule};
use crate::model::graph::State;
use crate::model::matching::{Identity, Match, Matching};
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
        let theirs = earlier.tip.as_deref().filter(|_| earlier.is_merging).and_then(&read);
        let merge = theirs.map(|theirs| Incoming { ancestor: read(&earlier.before_tip).unwrap_or_default(), theirs });
        ListHistory { now, base: read(&earlier.fork).unwrap_or_default(), merge }
    }

    /// The entries that are gone or have only an uncertain match, except those that one side of a merge removed on purpose.
    pub fn missing_entries(&self, compare: impl Fn(&V, &V) -> Matching) -> Vec<MissingEntry<'_, V>> {
        let base_to_now = compare(&self.base, &self.now);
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

fn absent<'a, V>(version: &'a V, to_now: &Matching) -> impl Iterator<Item = MissingEntry<'a, V>> {
    let uncertain = to_now.in_new.iter().enumerate().filter(|(_, found)| found.same().is_none());
    uncertain.map(move |(index, found)| MissingEntry {
        version,
        index,
        counterpart: found.likeliest(),
        is_dropped_by_merge: false,
    })
}

/// One version of the tasks of a plan or a Markdown list.
#[derive(Default)]
pub struct TaskList<'a> {
    pub title: &'a str,
    /// The path of the archived plan that this one follows.
    pub predecessor: Option<&'a str>,
    pub tasks: Vec<ListedTask<'a>>,
    pub identities: Vec<Identity<'a>>,
}

pub struct ListedTask<'a> {
    /// The subject of a finding about the task.
    pub subject: String,
    /// Empty if it cannot be read.
    pub name: Cow<'a, str>,
    pub state: State,
    /// Where its status is written.
    pub place: Place,
}

impl ListedTask<'_> {
    pub fn id(&self) -> &str {
        self.subject.trim_start_matches("task ")
    }

    fn described(&self) -> String {
        format!("task {} ({})", words::clipped(self.id()), words::quoted(&self.name))
    }
}

impl<'a> TaskList<'a> {
    pub fn new(title: &'a str, tasks: impl IntoIterator<Item = (ListedTask<'a>, Identity<'a>)>) -> Self {
        let (tasks, identities) = tasks.into_iter().unzip();
        TaskList { title, predecessor: None, tasks, identities }
    }

    pub fn compare(old: &TaskList, new: &TaskList) -> Matching {
        Matching::new(&old.identities, &new.identities)
    }

    pub fn has_title_of(&self, other: &TaskList) -> bool {
        self.title.is_empty() || other.title.is_empty() || words::alike(self.title, other.title)
    }

    /// Whether this is another plan than `old`, so that even two tasks of one name are different work.
    pub fn replaces(&self, old: &TaskList) -> bool {
        let has_new_predecessor = self.predecessor.is_some() && self.predecessor != old.predecessor;
        if old.tasks.is_empty() || (self.has_title_of(old) && !has_new_predecessor) {
            return false;
        }
        let matching = TaskList::compare(old, self);
        let keeps_most = self.keeps_most_tasks_of(old, &matching);
        match has_new_predecessor {
            // A plan that is run again, such as that of a release, has the same tasks but starts from the beginning.
            true => !keeps_most || has_lost_all_progress(old, self, &matching, 1),
            // A plan that only dropped some of its tasks is still the same plan.
            false => !keeps_most && (self.tasks.is_empty() || self.kept_tasks(old, &matching) < self.tasks.len()),
        }
    }

    /// Whether this is certainly a later version of `old`, because it has both its title and most of its tasks.
    pub fn continues(&self, old: &TaskList) -> bool {
        self.has_title_of(old) && self.keeps_most_tasks_of(old, &TaskList::compare(old, self)) && !self.replaces(old)
    }

    /// Half is not enough, because two short plans often end with the same task.
    fn keeps_most_tasks_of(&self, old: &TaskList, matching: &Matching) -> bool {
        2 * self.kept_tasks(old, matching) > old.tasks.len()
    }

    /// Plans that are written from one template have similar names. So under another title, only equal names count.
    fn kept_tasks(&self, old: &TaskList, matching: &Matching) -> usize {
        let has_same_title = self.has_title_of(old);
        let is_kept = |(old, found): &(&Identity, &Match)| {
            let has_same_name = found.likeliest().is_some_and(|new| old.has_text_of(&self.identities[new]));
            has_same_name || (has_same_title && found.same().is_some())
        };
        old.identities.iter().zip(&matching.in_new).filter(is_kept).count()
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum ListKind {
    /// A replan moves the numbers of its tasks. Under another title, it has lost nothing.
    Plan,
    /// A Markdown list. A task keeps its id, however it is reworded.
    Checkboxes,
}

/// Reports the tasks that are lost at `list`, and those that are pending again at their status.
pub fn of_tasks(history: &ListHistory<TaskList>, kind: ListKind, list: Place) -> Vec<Finding> {
    let ListHistory { now, base, .. } = history;
    let base_to_now = TaskList::compare(base, now);
    let has_fewer_tasks = now.tasks.len() < base.tasks.len();
    let has_lost_all_progress = has_lost_all_progress(base, now, &base_to_now, 2);
    let is_lost = |missing: &MissingEntry<TaskList>| {
        let old = &missing.version.identities[missing.index];
        // A task whose name cannot be read has a finding of its own.
        let may_remain = missing.counterpart.map(|index| &now.identities[index]).is_some_and(|new| {
            !new.has_text() || new.has_text_of(old) || (kind == ListKind::Checkboxes && new.has_id_of(old))
        });
        // In a list that is no shorter, a name that is gone has usually just been changed.
        let was_finished = missing.version.tasks[missing.index].state == State::Complete;
        let is_missed = has_fewer_tasks || (has_lost_all_progress && was_finished);
        let is_same_list = kind == ListKind::Checkboxes || now.has_title_of(base);
        old.has_text() && (missing.is_dropped_by_merge || (is_missed && is_same_list && !may_remain))
    };
    let lost = history.missing_entries(TaskList::compare).into_iter().filter(is_lost).map(|missing| {
        let task = &missing.version.tasks[missing.index];
        let finding = match missing.is_dropped_by_merge {
            true => dropped_by_merge(&task.described(), list),
            false => {
                let message = format!("{} is in the base, but gone from this plan", task.described());
                Finding::new(Rule::EntryLost, list, message).help("put it back, unless it was dropped on purpose")
            }
        };
        finding.subject(&task.subject)
    });
    let mut findings: Vec<Finding> = lost.collect();
    let has_own_tasks = base_to_now.in_old.iter().any(|found| found.same().is_none());
    let may_be_new_plan = !now.has_title_of(base) && has_own_tasks;
    if has_fewer_tasks && !may_be_new_plan {
        findings = collapse_if_wiped(findings, base.tasks.len(), "task");
    }
    let reopened = reopened(history, &base_to_now, kind);
    let blocks_write = reopened.len() >= MIN_REOPENED_TO_REFUSE && !may_be_new_plan;
    findings.extend(reopened.into_iter().map(|task| {
        let message = format!("{} is complete in the base, but pending here", task.described());
        let help = "if the file was written from an old copy, restore the status and check what else was undone";
        let finding = Finding::new(Rule::StatusRegressed, task.place, message);
        Finding { blocks_write, ..finding.subject(&task.subject).field("status").help(help) }
    }));
    findings
}

/// Whether the base had at least `fewest` complete tasks and none is complete now, as when a list is generated again.
fn has_lost_all_progress(base: &TaskList, now: &TaskList, base_to_now: &Matching, fewest: usize) -> bool {
    let finished: Vec<usize> = (0..base.tasks.len()).filter(|&old| base.tasks[old].state == State::Complete).collect();
    let is_still_finished =
        |&old: &usize| base_to_now.in_new[old].likeliest().is_some_and(|new| !now.tasks[new].state.is_open());
    finished.len() >= fewest && !finished.iter().any(is_still_finished)
}

/// The pending tasks that were complete. In a merge, a task that one side reopened on purpose is not among them.
fn reopened<'a>(history: &'a ListHistory<TaskList>, base_to_now: &Matching, kind: ListKind) -> Vec<&'a ListedTask<'a>> {
    let ListHistory { now, base, merge } = history;
    let states_in = |old: &TaskList, to_now: &Matching| -> Vec<Option<State>> {
        let state = |(new, found): (&Identity, &Match)| {
            let index = found.likeliest()?;
            let is_known_by_id = kind == ListKind::Checkboxes && new.has_id_of(&old.identities[index]);
            (found.same().is_some() || is_known_by_id).then_some(old.tasks[index].state)
        };
        now.identities.iter().zip(&to_now.in_old).map(state).collect()
    };
    let in_base = states_in(base, base_to_now);
    let in_merge = merge.as_ref().map(|Incoming { ancestor, theirs }| {
        [ancestor, theirs].map(|old| states_in(old, &TaskList::compare(old, now)))
    });
    let was_complete = |index: usize| {
        let is_complete = |states: &[Option<State>]| states[index] == Some(State::Complete);
        match &in_merge {
            None => is_complete(&in_base),
            Some([ancestor, theirs]) if is_complete(ancestor) => {
                is_complete(&in_base) && theirs[index] != Some(State::Pending)
            }
            Some([_, theirs]) => is_complete(&in_base) || is_complete(theirs),
        }
    };
    let pending = now.tasks.iter().enumerate().filter(|(_, task)| task.state == State::Pending);
    pending.filter(|&(index, _)| was_complete(index)).map(|(_, task)| task).collect()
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
    let message = || format!("{} of the base's {} are gone", lost.min(total), words::plural(total, noun));
    (lost >= MIN_WIPED && lost * 2 > total).then(|| wiped(place, message()))
}

pub fn wiped(place: Place, message: String) -> Finding {
    let help = "start again from the version that has them, and change only what you mean to";
    Finding::new(Rule::RecordWiped, place, message).help(help)
}
