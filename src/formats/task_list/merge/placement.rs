//! Proves that each task of a merged list stands where a side put it: under its heading, and with its group.

use std::collections::HashSet;

use super::tasks::MatchedTask;
use super::version::ListVersion;
use crate::formats::merging::Unmergeable;
use crate::formats::task_list::dotted_id;
use crate::model::index::Symbol;
use crate::text::three_way::{Side, ThreeWay};
use crate::text::words::{clipped, quoted};

/// The names of the headings that a task is under, nearest first. The last is empty, and stands for the file.
type HeadingPath = Vec<String>;

/// The headings of one version.
struct Outline {
    /// One for each task.
    paths: Vec<HeadingPath>,
    names: HashSet<String>,
}

impl Outline {
    fn of(version: &ListVersion) -> Outline {
        let index = &version.index;
        let task_lines: HashSet<usize> = (0..index.tasks.len()).map(|task| version.line_of(task)).collect();
        let mut paths = Vec::new();
        for task in &index.tasks {
            let mut path = HeadingPath::new();
            for heading in std::iter::successors(task.heading, |&inner| index.headings[inner].parent) {
                let heading = &index.headings[heading];
                // A heading such as `### [ ] T003 Ship` is a task, and not a section.
                if !task_lines.contains(&version.line_at(heading.place.span.start())) {
                    path.push(name_of(heading));
                }
            }
            path.push(String::new());
            paths.push(path);
        }
        Outline { paths, names: index.headings.iter().map(name_of).collect() }
    }
}

fn name_of(heading: &Symbol) -> String {
    clipped(&heading.name).to_string()
}

/// `order` says which of `tasks` each task of `result` is.
pub fn prove(
    versions: &ThreeWay<ListVersion>,
    tasks: &[MatchedTask],
    order: &[usize],
    result: &ListVersion,
) -> Result<(), Unmergeable> {
    if let Some(position) = under_another_heading(versions, tasks, order, result) {
        let name = quoted(&result.index.tasks[position].name);
        return Err(Unmergeable(format!("the task {name} would be under a heading where neither side put it")));
    }
    if let Some(task) = apart_from_its_group(result)
        && Side::BRANCHES.into_iter().all(|side| apart_from_its_group(&versions[side]).is_none())
    {
        return Err(Unmergeable(format!("the task {} would be apart from its group", quoted(&task.name))));
    }
    Ok(())
}

/// The position in `result` of the first such task. A task may follow a heading that the other side renamed or split.
fn under_another_heading(
    versions: &ThreeWay<ListVersion>,
    tasks: &[MatchedTask],
    order: &[usize],
    result: &ListVersion,
) -> Option<usize> {
    let outlines = versions.map(Outline::of);
    let merged = Outline::of(result);
    let successors = ThreeWay::from_fn(|side| successors_by(side, &outlines, tasks));
    let mut over_old_tasks: HashSet<&String> = outlines.base.paths.iter().flatten().collect();
    over_old_tasks.extend(successors.ours.iter().chain(&successors.theirs).map(|&(_, new)| new));
    for (position, &task) in order.iter().enumerate() {
        let is_placed = Side::BRANCHES.into_iter().any(|side| {
            let Some(own) = tasks[task].position[side] else { return false };
            outlines[side].paths[own].iter().zip(&merged.paths[position]).all(|(old, new)| {
                // No task can show what became of a heading that had none.
                let is_empty = !over_old_tasks.contains(old) && !over_old_tasks.contains(new);
                let is_renamed = is_empty && !merged.names.contains(old) && !outlines[side].names.contains(new);
                old == new || is_renamed || successors[side.other()].contains(&(old, new))
            })
        });
        if !is_placed {
            return Some(position);
        }
    }
    None
}

/// Pairs of a heading of another version and one of `side`, which has an old task of the first under the second.
fn successors_by<'o>(
    side: Side,
    outlines: &'o ThreeWay<Outline>,
    tasks: &[MatchedTask],
) -> HashSet<(&'o String, &'o String)> {
    let mut pairs = HashSet::new();
    for task in tasks.iter().filter(|task| task.is_kept_by(side)) {
        let paths = ThreeWay::from_fn(|side| Some(&outlines[side].paths[task.position[side]?]));
        let Some(new) = paths[side].filter(|_| paths[side] != paths.base) else { continue };
        for old in [paths.base, paths[side.other()]].into_iter().flatten() {
            pairs.extend(old.iter().zip(new));
        }
    }
    pairs
}

/// The first task that returns to a group which has ended, as `1.2` does after `1.1` and `2.1`.
fn apart_from_its_group<'v>(version: &'v ListVersion) -> Option<&'v Symbol> {
    let mut seen = HashSet::new();
    let mut open = Vec::new();
    for task in &version.index.tasks {
        let groups = Vec::from_iter(dotted_id::groups_of(&task.id));
        if groups.iter().any(|group| seen.contains(group) && !open.contains(group)) {
            return Some(task);
        }
        open = groups;
        open.push(&task.id);
        seen.extend(open.iter().copied());
    }
    None
}
