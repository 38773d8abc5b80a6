//! Reads a Kiro `tasks.md`: the tree that its ids make, the order of its tasks, and their dependencies.
//!
//! `2` is a group if some id starts with `2.`. Any other task is a leaf, and only leaves count as work.

use std::collections::HashMap;

use super::{labels, waves};
use crate::formats::File;
use crate::formats::task_list::{self, MarkdownList, dotted_id as id};
use crate::model::graph::schedule::Step;
use crate::model::graph::{State, Task};
use crate::model::{Finding, Rule};
use crate::syntax::checklist::{Checklist, STARS, TaskLine};
use crate::text::words::{self, clipped};

const PARALLEL: &str = "(P)";

pub fn read<'a>(file: &'a File<'a>) -> MarkdownList<'a> {
    let mut checklist = Checklist::read(&file.document, id::split);
    let restarts = task_list::restarts_numbers(&checklist.tasks);
    let mut findings = task_list::duplicates(&checklist, id::key, |_| restarts);
    if restarts {
        checklist = checklist.unnumbered();
    }
    let tree = TaskTree::new(&checklist);
    let mut list = MarkdownList::new(file, checklist, id::key);
    let wave_entries = waves::read(&list.checklist).unwrap_or_else(|finding| {
        list.findings.push(*finding);
        None
    });
    let steps = match &wave_entries {
        Some(entries) => waves::steps(entries, tree.leaves.iter().map(|leaf| leaf.id)),
        None => tree.steps_in_file_order(),
    };
    for (leaf, step) in tree.leaves.iter().zip(steps) {
        list.add(leaf.line, leaf.task(&list.checklist.tasks[leaf.line]), step);
    }
    tree.add_groups(&mut list);
    if list.checklist.is_numbered || restarts {
        tree.link_dependencies(&mut list);
    }

    findings.extend(list.unknown_marks("queued"));
    findings.extend(tree.unfinished_groups(&list.checklist));
    findings.extend(wave_entries.iter().flat_map(|entries| waves::check(entries, &list)));
    list.findings.extend(findings);
    list
}

/// What a task's own lines say about it, and about its sub-tasks.
#[derive(Clone, Copy, Default)]
struct TaskFlags {
    is_optional: bool,
    is_parallel: bool,
    is_blocked: bool,
}

struct Leaf<'a> {
    /// The index of its line in the checklist.
    line: usize,
    /// Empty in a list without ids.
    id: &'a str,
    title: &'a str,
    flags: TaskFlags,
}

impl<'a> Leaf<'a> {
    fn task(&self, line: &TaskLine<'a>) -> Task<'a> {
        let task = Task { is_optional: self.flags.is_optional, ..task_list::task(line, self.title) };
        if self.flags.is_blocked && task.state != State::Complete {
            return Task { state: State::Blocked, status: "blocked", ..task };
        }
        task
    }
}

/// What an id refers to.
#[derive(Default)]
struct TreeNode {
    /// The lines that have the id. A group may have none, and a repeated id has several.
    lines: Vec<usize>,
    /// The leaves that have the id or are below it.
    leaves: Vec<usize>,
    has_sub_tasks: bool,
    has_required_sub_task: bool,
    flags: TaskFlags,
}

struct TaskTree<'a> {
    /// In file order. A leaf has the same index here as in the graph.
    leaves: Vec<Leaf<'a>>,
    /// Empty in a list without ids.
    nodes: HashMap<&'a str, TreeNode>,
}

/// An id, and then the ids of its groups. Nothing for the empty id.
fn with_groups(id: &str) -> impl Iterator<Item = &str> {
    [id].into_iter().chain(id::groups_of(id)).filter(|id| !id.is_empty())
}

impl<'a> TaskTree<'a> {
    fn new(checklist: &Checklist<'a>) -> TaskTree<'a> {
        let mut candidates: Vec<Leaf> = (0..checklist.tasks.len()).map(|line| read_line(checklist, line)).collect();
        let mut nodes: HashMap<&str, TreeNode> = HashMap::with_capacity(candidates.len());
        for task in candidates.iter().filter(|task| !task.id.is_empty()) {
            let node = nodes.entry(task.id).or_default();
            node.lines.push(task.line);
            node.flags = task.flags;
        }
        for task in &mut candidates {
            for group in id::groups_of(task.id) {
                let group = nodes.entry(group).or_default();
                group.has_sub_tasks = true;
                task.flags.is_optional |= group.flags.is_optional;
                task.flags.is_blocked |= group.flags.is_blocked;
            }
        }
        for task in candidates.iter().filter(|task| !task.flags.is_optional) {
            id::groups_of(task.id).for_each(|group| nodes.entry(group).or_default().has_required_sub_task = true);
        }

        candidates.retain(|task| {
            let Some(group) = nodes.get(task.id).filter(|node| node.has_sub_tasks) else { return true };
            // A group with details and only optional sub-tasks is work itself. The sub-tasks are its tests.
            let has_details = !checklist.details(&checklist.tasks[task.line]).is_empty();
            has_details && !task.flags.is_optional && !group.has_required_sub_task
        });
        for (index, leaf) in candidates.iter().enumerate() {
            with_groups(leaf.id).for_each(|id| nodes.entry(id).or_default().leaves.push(index));
        }
        TaskTree { leaves: candidates, nodes }
    }

    fn groups(&self) -> impl Iterator<Item = (&'a str, &TreeNode)> {
        self.nodes.iter().filter(|(_, node)| node.has_sub_tasks).map(|(&id, node)| (id, node))
    }

    fn add_groups(&self, list: &mut MarkdownList<'a>) {
        for (id, group) in self.groups() {
            // An id that two lines have is reported as `duplicate-id`. Nothing is linked to it, as it is ambiguous.
            let leaves = if group.lines.len() > 1 { Vec::new() } else { group.leaves.clone() };
            list.graph.add_group(id, leaves);
        }
        // Struck tasks, and those of a list whose numbers restart, are not in the tree. A dependency may still name
        // their groups, and then has no effect.
        let local_numbers =
            list.checklist.tasks.iter().filter(|line| !line.has_written_id()).filter_map(|line| line.number);
        for number in local_numbers.chain(list.checklist.struck.iter().copied()) {
            id::groups_of(number).for_each(|group| list.graph.add_dropped(group));
        }
    }

    /// Each leaf is a step, except that neighbours marked `(P)` in one group share theirs. A group marked `(P)` runs
    /// beside its neighbours in the same way, with its own tasks in order.
    fn steps_in_file_order(&self) -> Vec<Step> {
        let parent = |id: &'a str| id::groups_of(id).next();
        let lane_of = |leaf: &Leaf<'a>| {
            let is_parallel = |id: &&str| self.nodes.get(id).is_some_and(|node| node.flags.is_parallel);
            with_groups(leaf.id).filter(is_parallel).last().or(leaf.flags.is_parallel.then_some(leaf.id))
        };
        let lanes: Vec<Option<&str>> = self.leaves.iter().map(lane_of).collect();
        let mut steps = vec![Step::default(); self.leaves.len()];
        for index in 1..steps.len() {
            let (above, below, previous) = (&self.leaves[index - 1], &self.leaves[index], steps[index - 1]);
            let are_parallel_leaves =
                above.flags.is_parallel && below.flags.is_parallel && parent(above.id) == parent(below.id);
            steps[index] = match (lanes[index - 1], lanes[index]) {
                _ if are_parallel_leaves && !self.has_sub_tasks(below.id) && !self.has_sub_tasks(above.id) => previous,
                (Some(a), Some(b)) if a == b => Step { substep: previous.substep + 1, ..previous },
                (Some(a), Some(b)) if parent(a) == parent(b) => {
                    Step { lane: previous.lane + 1, substep: 0, ..previous }
                }
                _ => Step::new(previous.number + 1),
            };
        }
        steps
    }

    fn has_sub_tasks(&self, id: &str) -> bool {
        self.nodes.get(id).is_some_and(|node| node.has_sub_tasks)
    }

    /// In a list whose numbers restart, the tree is empty. A dependency then links nothing, but must still exist.
    fn link_dependencies(&self, list: &mut MarkdownList<'a>) {
        let is_within = |task: &str, group: &str| id::groups_of(task).any(|above| above == group);
        for line in &list.checklist.tasks {
            let node = self.nodes.get(&*line.id);
            let pieces = list.checklist.details(line).iter().filter_map(|line| labels::dependencies(line)).flatten();
            for dependency in pieces.filter_map(id::whole) {
                let place = list.place_of(dependency);
                let is_related = is_within(&line.id, dependency) || is_within(dependency, &line.id);
                let mut leaves = node.map_or(&[][..], |node| &node.leaves);
                if node.is_some_and(|node| node.lines.len() > 1) {
                    if list.graph.reserve_links(leaves.len()) {
                        leaves.iter().for_each(|&leaf| list.graph.mark_unresolved(leaf));
                    }
                    leaves = &[];
                }
                if line.id == dependency && self.has_sub_tasks(dependency) && !leaves.is_empty() {
                    list.findings.push(list.self_dependency(line, place));
                } else if !is_related || !list.graph.knows(dependency) {
                    let owner = line.number.unwrap_or(&line.id);
                    list.findings.extend(list.graph.link_group(owner, leaves, dependency, place));
                }
            }
        }
    }

    /// Reports each group that is done while one of its required leaves is not.
    fn unfinished_groups(&self, checklist: &Checklist) -> impl Iterator<Item = Finding> {
        self.groups().filter_map(move |(_, node)| {
            let &[group] = &node.lines[..] else { return None };
            let group = Some(&checklist.tasks[group]).filter(|group| group.is_done())?;
            let required = node.leaves.iter().map(|&leaf| &self.leaves[leaf]).filter(|leaf| !leaf.flags.is_optional);
            let open: Vec<&TaskLine> =
                required.map(|leaf| &checklist.tasks[leaf.line]).filter(|line| !line.is_done()).collect();
            let first = open.first()?;
            let ids = words::list(open.iter().map(|line| clipped(&line.id)), "and");
            let verb = if open.len() == 1 { "is" } else { "are" };
            let message = format!("{} is done, but {ids} {verb} not", task_list::name(group));
            let finding = Finding::new(Rule::UnfinishedTasks, group.place, message).related(first.place, "not done");
            let help = "finish the sub-tasks, make them optional with `*` after the box, or open the group again";
            Some(finding.help(help).subject(&*group.id).field("status"))
        })
    }
}

/// Reads a line as if it were a leaf.
fn read_line<'a>(checklist: &Checklist<'a>, index: usize) -> Leaf<'a> {
    let line = &checklist.tasks[index];
    let (id, text) = match line.number.filter(|_| checklist.is_numbered) {
        Some(id) => (id, task_list::after_id(line)),
        None => ("", line.text),
    };
    // The text may be bold, with `(P)` inside the stars.
    let inner = text.trim_start_matches("**").trim_end_matches("**");
    let unmarked = inner.strip_prefix(PARALLEL).or_else(|| inner.strip_suffix(PARALLEL));
    let title = unmarked.map_or(text, |title| title.trim_start_matches("**").trim_end_matches("**"));
    let is_starred_id =
        !id.is_empty() && (starts_with_lone_star(line.checkbox.text) || starts_with_lone_star(line.text));
    let flags = TaskFlags {
        is_optional: line.checkbox.is_starred || is_starred_id,
        is_parallel: unmarked.is_some(),
        is_blocked: checklist.details(line).iter().any(|detail| labels::is_blocked(detail)),
    };
    Leaf { line: index, id, title: title.trim(), flags }
}

/// Two stars make bold text, so only an odd number of them marks a task as optional.
fn starts_with_lone_star(text: &str) -> bool {
    text.chars().take_while(|c| STARS.contains(c)).filter(|&c| c == '*').count() % 2 == 1
}
