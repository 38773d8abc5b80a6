//! Reads a Kiro `tasks.md`: the tree that its ids make, the order of its tasks, and their dependencies.
//!
//! A fenced JSON block may put the tasks into waves: `{"waves": [{"id": 0, "tasks": ["1.1", "1.2"]}]}`.

use foldhash::{HashMap, HashMapExt};

use super::labels;
use crate::finding::{Finding, Rule};
use crate::formats::task_list::{self, MarkdownList, dotted_id as id};
use crate::formats::{File, ids};
use crate::model::graph::State;
use crate::model::graph::schedule::Step;
use crate::model::index::{Reference, ReferenceKind, Spelling};
use crate::syntax::checklist::{Checklist, STARS, TaskLine};
use crate::syntax::{Document, Syntax};
use crate::text::Place;
use crate::text::words::{self, clipped};

const PARALLEL: &str = "(P)";
const FIELD: &str = "waves";

pub fn read<'a>(file: &'a File<'a>) -> MarkdownList<'a> {
    let mut checklist = Checklist::read(&file.document, id::split);
    let restarts = task_list::restarts_numbers(&checklist.tasks);
    let mut findings = task_list::duplicates(&checklist, id::key, |_| restarts);
    if restarts {
        checklist = checklist.unnumbered();
    }
    let tree = TaskTree::new(&checklist);
    let mut list = MarkdownList::new(file, checklist, id::key);
    let wave_entries = read_waves(&list.checklist).unwrap_or_else(|finding| {
        list.findings.push(*finding);
        None
    });
    let steps = match &wave_entries {
        Some(entries) => steps_of_waves(entries, tree.leaves.iter().map(|leaf| leaf.id)),
        None => tree.steps_in_file_order(),
    };
    for (leaf, step) in tree.leaves.iter().zip(steps) {
        let task = list.add(leaf.line, leaf.title, step);
        task.is_optional = leaf.flags.is_optional;
        if leaf.flags.is_blocked && task.state != State::Complete {
            task.state = State::Blocked;
            task.status = "blocked";
        }
    }
    list.groups_by_id = true;
    tree.add_groups(&mut list);
    if list.checklist.is_numbered || restarts {
        tree.link_dependencies(&mut list);
    }

    findings.extend(list.unknown_marks(Some("queued")));
    findings.extend(tree.unfinished_groups(&list.checklist));
    findings.extend(wave_entries.iter().flat_map(|entries| check_waves(entries, &list)));
    for entry in wave_entries.iter().flatten() {
        let mention = Reference::new(ReferenceKind::Mention, entry.id, list.place_of(entry.id), None);
        list.references.push(Reference { target: tree.line_of(entry.id), ..mention });
    }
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

    /// The position of the only line that has this id.
    fn line_of(&self, id: &str) -> Option<usize> {
        match self.nodes.get(id)?.lines[..] {
            [line] => Some(line),
            _ => None,
        }
    }

    /// In a list whose numbers restart, the tree is empty. A dependency then links nothing, but must still exist.
    fn link_dependencies(&self, list: &mut MarkdownList<'a>) {
        let text = list.file.document.text();
        for position in 0..list.checklist.tasks.len() {
            let details = labels::joined(text, list.checklist.details(&list.checklist.tasks[position]));
            let ranges = Vec::from_iter(details.filter_map(labels::dependencies).flatten().filter_map(id_range));
            for range in ranges {
                self.link_range(list, position, range);
            }
        }
    }

    fn link_range(&self, list: &mut MarkdownList<'a>, position: usize, range: [&'a str; 2]) {
        for (id, spelling) in Spelling::of_range(range) {
            let place = list.place_of(id);
            let mut reference = Reference::new(ReferenceKind::Dependency, id, place, Some(position));
            reference.spelling = spelling;
            reference.target = self.line_of(id);
            if spelling == Spelling::Id || reference.target != Some(position) {
                self.link(list, position, id, place);
            }
            if spelling == Spelling::RangeStart {
                reference.between = self.lines_between(list, range);
                reference.between.retain(|&line| line != position);
            }
            for &line in &reference.between {
                let id = list.checklist.tasks[line].number.unwrap_or_default();
                self.link(list, position, id, place);
            }
            list.references.push(reference);
        }
    }

    /// The lines between the ends of a range whose ids have as many parts as the first: `2.2` for `2.1-2.3`.
    fn lines_between(&self, list: &mut MarkdownList, [first, last]: [&str; 2]) -> Vec<usize> {
        let (Some(start), Some(end)) = (self.line_of(first), self.line_of(last)) else { return Vec::new() };
        if !list.graph.reserve_links(end.saturating_sub(start)) {
            return Vec::new();
        }
        let depth = id::groups_of(first).count();
        (start + 1..end).filter(|&line| id::groups_of(&list.checklist.tasks[line].id).count() == depth).collect()
    }

    /// Makes the leaves of the line at `position` wait on `dependency`, which is written at `place`.
    fn link(&self, list: &mut MarkdownList<'a>, position: usize, dependency: &str, place: Place) {
        let line = &list.checklist.tasks[position];
        let node = self.nodes.get(&*line.id);
        let mut leaves = node.map_or(&[][..], |node| &node.leaves);
        if node.is_some_and(|node| node.lines.len() > 1) {
            if list.graph.reserve_links(leaves.len()) {
                leaves.iter().for_each(|&leaf| list.graph.mark_unresolved(leaf));
            }
            leaves = &[];
        }
        let is_related = is_within(&line.id, dependency) || is_within(dependency, &line.id);
        if line.id == dependency && self.has_sub_tasks(dependency) && !leaves.is_empty() {
            list.findings.push(list.self_dependency(line, place));
        } else if !is_related || !list.graph.knows(dependency) {
            let owner = line.number.unwrap_or(&line.id);
            list.findings.extend(list.graph.link_group(owner, leaves, dependency, place));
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

fn is_within(task: &str, group: &str) -> bool {
    id::groups_of(task).any(|above| above == group)
}

/// The ends of `2.1-2.3`, or twice the same id.
fn id_range(piece: &str) -> Option<[&str; 2]> {
    match piece.split_once(['-', '–']) {
        Some((first, last)) => Some([id::whole(first.trim_end())?, id::whole(last.trim_start())?]),
        None => id::whole(piece).map(|id| [id; 2]),
    }
}

/// Reads a line as if it were a leaf.
fn read_line<'a>(checklist: &Checklist<'a>, index: usize) -> Leaf<'a> {
    let line = &checklist.tasks[index];
    let (id, text) = match line.number {
        Some(id) if checklist.is_numbered => (id, task_list::after_id(line)),
        _ => ("", line.text),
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

/// An id that a wave names.
pub struct WaveEntry<'a> {
    id: &'a str,
    /// The first wave is 1.
    wave: usize,
}

/// A conflict marker may come before the opening brace.
fn starts_as_json(block: &str) -> bool {
    block.starts_with('{') || block.starts_with("<<<<<<<")
}

/// The entries of all waves. None if the list has no waves, and an error if they cannot be read.
fn read_waves<'a>(checklist: &Checklist<'a>) -> Result<Option<Vec<WaveEntry<'a>>>, Box<Finding>> {
    if !checklist.is_numbered {
        return Ok(None);
    }
    let mut blocks = checklist.page.fenced.iter().map(|block| block.trim());
    let Some(block) = blocks.find(|block| starts_as_json(block) && block.contains("\"waves\"")) else {
        return Ok(None);
    };
    if let Some(conflict) = checklist.document.conflicts_in(block).into_iter().next() {
        return Err(Box::new(conflict));
    }
    let invalid = |place: Place, cause: &str| {
        let text = block.get(place.span.range()).unwrap_or(&block[..1]);
        let finding = Finding::new(Rule::Syntax, checklist.document.place_of(text), format!("the waves {cause}"));
        let help = r#"write {"waves": [{"id": 0, "tasks": ["1.1", "1.2"]}]}; until then, tasks run in file order"#;
        Box::new(finding.help(help).field(FIELD))
    };
    let (json, faults) = Document::read(0, block.into(), Syntax::Json, &|_| false);
    let Some(root) = json.root().filter(|_| json.is_readable()) else {
        return faults.first().map_or(Ok(None), |fault| Err(invalid(fault.place, "are not valid JSON")));
    };
    let Some(waves) = root.get(FIELD).filter(|waves| waves.is_list()) else {
        return Err(invalid(root.head(), "are not a list under the key `waves`"));
    };
    let mut entries = Vec::new();
    for (node, wave) in waves.items().zip(1..) {
        let tasks = node.get("tasks").unwrap_or(node);
        if !tasks.is_list() {
            return Err(invalid(tasks.head(), "include one that has no list of tasks"));
        }
        // The source text is used, so that the number `1.10` is not read as `1.1`.
        let written = tasks.items().map(|entry| block[entry.span().range()].trim_matches('"').trim());
        entries.extend(written.filter_map(id::whole).map(|id| WaveEntry { id, wave }));
    }
    Ok(Some(entries))
}

/// The step of each leaf. It is the first wave that names the leaf, or else the wave of its nearest named group. Any
/// other leaf gets a step of its own, after the latest step of the leaves above it.
fn steps_of_waves<'a>(entries: &[WaveEntry], leaves: impl Iterator<Item = &'a str>) -> Vec<Step> {
    let first_wave: HashMap<&str, usize> = entries.iter().rev().map(|entry| (entry.id, entry.wave)).collect();
    // A position is a wave, and a count of the steps after that wave.
    let (mut positions, mut latest) = (Vec::new(), (0, 0));
    for leaf in leaves {
        let wave = [leaf].into_iter().chain(id::groups_of(leaf)).find_map(|id| first_wave.get(id));
        let position = wave.map_or((latest.0, latest.1 + 1), |&wave| (wave, 0));
        latest = latest.max(position);
        positions.push(position);
    }
    let mut sorted = positions.clone();
    sorted.sort_unstable();
    positions.iter().map(|position| Step::new(sorted.partition_point(|other| other < position))).collect()
}

/// Reports the entries that name no task, and those that name a task for the second time.
fn check_waves(entries: &[WaveEntry], list: &MarkdownList) -> Vec<Finding> {
    let named = || entries.iter().map(|entry| entry.id);
    let unknown = named().filter_map(|id| list.graph.require("a wave", id, list.place_of(id)));
    let known = named().filter(|id| list.graph.knows(id));
    let repeated = ids::repeats(known.map(|id| (id, id))).map(|(first, repeat)| {
        let message = format!("the waves name task {} twice", clipped(repeat));
        let finding = Finding::new(Rule::DuplicateId, list.place_of(repeat), message).subject(repeat).warning();
        finding.related(list.place_of(first), "it runs in this wave").help("keep it in one wave only")
    });
    unknown.chain(repeated).map(|finding| finding.field(FIELD)).collect()
}

/// The group that an id is directly in: `2.1` for `2.1.3`.
fn parent(id: &str) -> Option<&str> {
    id::groups_of(id).next()
}
