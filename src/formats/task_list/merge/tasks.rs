//! Follows each task through the three versions of a list.

use std::collections::HashSet;

use super::lines;
use super::version::ListVersion;
use crate::formats::merge_proof::TaskPositions;
use crate::model::index::Index;
use crate::model::matching::{LineUp, Match, Matching};
use crate::syntax::checklist::Mark;
use crate::text::three_way::{Side, ThreeWay};
use crate::text::words::quoted;

/// One task in all three versions.
#[derive(Default)]
pub struct MatchedTask {
    pub position: TaskPositions,
    /// Whether a side has removed the task, or may have put other work in its place.
    may_be_gone: ThreeWay<bool>,
}

impl MatchedTask {
    pub fn is_added_by(&self, side: Side) -> bool {
        self.position.base.is_none() && self.position[side].is_some()
    }

    /// Whether it is a task of the base that `side` certainly still has.
    pub fn is_kept_by(&self, side: Side) -> bool {
        self.position.base.is_some() && !self.may_be_gone[side]
    }
}

/// Matches the tasks of the three versions, and notes in each line which task it is or belongs to.
pub fn match_tasks(versions: &mut ThreeWay<ListVersion>) -> Vec<MatchedTask> {
    let mut from_base = ThreeWay::<Matching>::default();
    for side in Side::BRANCHES {
        from_base[side] = Index::compare(&versions.base.index, &versions[side].index);
    }
    let line_up = LineUp::new(&from_base, added_by_both(versions, &from_base));

    let mut tasks = Vec::new();
    for (old, position) in line_up.old.into_iter().enumerate() {
        let mut task = MatchedTask { position, ..MatchedTask::default() };
        for side in Side::BRANCHES {
            task.may_be_gone[side] = from_base[side].in_new[old].same().is_none();
        }
        tasks.push(task);
    }
    for position in line_up.added_by_both.into_iter().chain(line_up.added_by_one) {
        tasks.push(MatchedTask { position, ..MatchedTask::default() });
    }
    for side in Side::ALL {
        label_lines(&mut versions[side], side, &tasks);
    }
    tasks
}

/// The positions, in our version and in theirs, of the new tasks that have one name and are in one group.
fn added_by_both(versions: &ThreeWay<ListVersion>, from_base: &ThreeWay<Matching>) -> Vec<(usize, usize)> {
    // A task that is only an uncertain match of an old one may be new too.
    let [ours, theirs] = Side::BRANCHES.map(|side| {
        let origins = from_base[side].in_old.iter().enumerate();
        Vec::from_iter(origins.filter(|(_, origin)| origin.same().is_none()).map(|(position, _)| position))
    });
    let [our_index, their_index] = [&versions.ours.index, &versions.theirs.index];
    let our_identities = Vec::from_iter(ours.iter().map(|&task| our_index.task_identity(task)));
    let their_identities = Vec::from_iter(theirs.iter().map(|&task| their_index.task_identity(task)));
    let mut pairs = Vec::new();
    for (ours_at, found) in Matching::new(&our_identities, &their_identities).in_new.into_iter().enumerate() {
        let Some(theirs_at) = found.likeliest() else { continue };
        let (our_task, their_task) = (ours[ours_at], theirs[theirs_at]);
        let origin = from_base.ours.in_old[our_task];
        let is_one_old_task = origin != Match::Missing && origin == from_base.theirs.in_old[their_task];
        let is_in_one_group =
            our_index.group_of(&our_index.tasks[our_task]) == their_index.group_of(&their_index.tasks[their_task]);
        if our_identities[ours_at].equals(&their_identities[theirs_at]) && is_in_one_group && !is_one_old_task {
            pairs.push((our_task, their_task));
        }
    }
    pairs
}

fn label_lines(version: &mut ListVersion, side: Side, tasks: &[MatchedTask]) {
    for (label, task) in tasks.iter().enumerate() {
        if let Some(position) = task.position[side] {
            let line = version.line_of(position);
            version.lines[line].task = Some(label);
        }
    }
    let parents = lines::parents(&version.lines);
    for (line, parent) in version.lines.iter_mut().zip(parents) {
        line.parent = parent;
    }
}

/// The box that a task gets in every version. None if it may be another task on one side, or is only on one.
pub fn merged_mark(
    task: &MatchedTask,
    versions: &ThreeWay<ListVersion>,
    prefer: Side,
    conflicts: &mut Vec<String>,
) -> Option<String> {
    if task.may_be_gone.ours || task.may_be_gone.theirs {
        return None;
    }
    let brackets = ThreeWay::from_fn(|side| Some(versions[side].brackets(task.position[side]?)));
    let marks = (Mark::of(brackets.ours?), Mark::of(brackets.theirs?));
    let side = match (brackets.winner(), marks) {
        (Some(side), _) => side,
        (None, (Mark::Done, Mark::Done | Mark::Running)) => Side::Ours,
        (None, (Mark::Running, Mark::Done)) => Side::Theirs,
        (None, _) => {
            let name = &versions.ours.index.tasks[task.position.ours?].name;
            conflicts.push(format!("both sides changed the box of {}", quoted(name)));
            prefer
        }
    };
    brackets[side].map(String::from)
}

/// One side changed or newly depends on a task that the other removed, or may have replaced with other work.
pub struct Doubt {
    pub reason: String,
    /// Whether each such task has a line that both sides changed, so that the merge by lines marks it as a conflict.
    pub is_on_own_line: bool,
}

/// Call this once all versions have the merged ids, so that a new number alone is no change.
pub fn first_doubt(tasks: &[MatchedTask], versions: &ThreeWay<ListVersion>) -> Option<Doubt> {
    let needed = newly_needed(versions);
    let mut doubt: Option<Doubt> = None;
    for (label, task) in tasks.iter().enumerate() {
        let Some(old) = task.position.base.filter(|_| task.may_be_gone.ours || task.may_be_gone.theirs) else {
            continue;
        };
        let content = ThreeWay::from_fn(|side| Some(versions[side].content(task.position[side]?)));
        let is_wanted = Side::BRANCHES.into_iter().any(|side| {
            let is_touched = content[side] != content.base || needed[side].contains(&label);
            task.may_be_gone[side.other()] && content[side].is_some() && is_touched
        });
        let is_changed_alike = task.may_be_gone.ours && task.may_be_gone.theirs && content.ours == content.theirs;
        if !is_wanted || is_changed_alike {
            continue;
        }
        let name = quoted(&versions.base.index.tasks[old].name);
        let reason = format!("one side removed or replaced the task {name}, and the other changed it or depends on it");
        let own_lines = content.map(|lines| lines.as_ref().and_then(|lines| lines.first()));
        doubt.get_or_insert(Doubt { reason, is_on_own_line: true }).is_on_own_line &= own_lines.winner().is_none();
    }
    doubt
}

/// For each side, the tasks on which it has added a dependency, or below which it has added a task.
fn newly_needed(versions: &ThreeWay<ListVersion>) -> ThreeWay<HashSet<usize>> {
    let edges = versions.map(|version| {
        let labels = Vec::from_iter((0..version.index.tasks.len()).map(|it| version.lines[version.line_of(it)].task));
        let mut edges = HashSet::new();
        for (position, task) in version.index.tasks.iter().enumerate() {
            for needed in version.index.dependencies_of(position).into_iter().chain(task.parent) {
                edges.insert((labels[position], labels[needed]));
            }
        }
        edges
    });
    edges.map(|own| own.difference(&edges.base).filter_map(|&(_, needed)| needed).collect())
}
