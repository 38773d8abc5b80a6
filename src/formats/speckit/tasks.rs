//! Reads a Spec Kit `tasks.md`, whose usual line is `- [ ] T014 [P] [US1] Add the model in src/loan.py (after T012)`.

use std::cell::LazyCell;
use std::collections::HashMap;
use std::iter::repeat_n;

use super::references;
use crate::finding::{Finding, Rule};
use crate::formats::File;
use crate::formats::task_list::{self, MarkdownList, named_files, prefixed_id as id};
use crate::model::graph::resolve::TaskMatch;
use crate::model::graph::schedule::Step;
use crate::model::graph::{Graph, State};
use crate::model::index::{Reference, ReferenceKind, Spelling};
use crate::syntax::checklist::{Checklist, Mark, TaskLine};
use crate::text::words::quoted;

/// `file-conflict` needs one bit of memory for each pair of tasks, so it skips a longer list that has dependencies.
const MAX_TASKS_FOR_CONFLICTS: usize = 5_000;

/// Every line is a task, so a task has the same index in the checklist and in the graph.
pub fn read<'a>(file: &'a File<'a>) -> MarkdownList<'a> {
    let mut list = MarkdownList::new(file, Checklist::read(&file.document, id::split), id::key);
    let step_sizes: Vec<usize> = list.checklist.tasks.chunk_by(share_step).map(<[_]>::len).collect();
    let steps = step_sizes.into_iter().enumerate().flat_map(|(number, size)| repeat_n(Step::new(number), size));
    for (index, step) in steps.enumerate() {
        let line = &list.checklist.tasks[index];
        let title = tags(line).last().map_or(line.text, |(_, rest)| rest).trim_start();
        let is_deferred = line.checkbox.mark() == Mark::Tilde;
        let task = list.add(index, title, step);
        if is_deferred {
            task.state = State::Blocked;
            task.status = "deferred";
        }
    }
    if list.checklist.is_numbered {
        add_range_ids(&mut list);
        for task in list.graph.indices() {
            for clause in references::dependency_clauses(&list.checklist, list.line_of(task)) {
                list.dependency_clauses.push(list.place_of(clause.written).span);
                for range in clause.dependencies {
                    link(&mut list, task, range);
                }
            }
        }
    }
    let mut findings = task_list::duplicates(&list.checklist, id::key, |_| false);
    findings.extend(list.unknown_marks(Some("deferred")));
    list.findings.extend(findings);
    list
}

/// The bracketed words straight after a task's id, each with the rest of the line.
pub fn tags<'a>(line: &TaskLine<'a>) -> impl Iterator<Item = (&'a str, &'a str)> + use<'a> {
    std::iter::successors(split_tag(line.text), |(_, rest)| split_tag(rest))
}

fn split_tag(text: &str) -> Option<(&str, &str)> {
    let (tag, rest) = text.trim_start_matches([' ', '\t', '\u{a0}', '*']).strip_prefix('[')?.split_once(']')?;
    let is_link = rest.starts_with('(') && tag != "P";
    if is_link {
        return None;
    }
    Some((tag, rest))
}

fn share_step(a: &TaskLine, b: &TaskLine) -> bool {
    a.section == b.section && is_parallel(a) && is_parallel(b)
}

fn is_parallel(line: &TaskLine) -> bool {
    tags(line).any(|(tag, _)| tag == "P")
}

/// A task whose id is a range, such as `T045-T052`, also has each id in the range that no other task has.
fn add_range_ids(list: &mut MarkdownList) {
    for &struck in &list.checklist.struck {
        ids_in_range(&mut list.graph, struck).into_iter().for_each(|id| list.graph.add_dropped(id));
    }
    for (task, line) in list.checklist.tasks.iter().enumerate() {
        ids_in_range(&mut list.graph, &line.id).into_iter().for_each(|id| list.graph.alias(task, id));
    }
}

/// Empty for a single id, and for a range that is over the graph's limit.
fn ids_in_range(graph: &mut Graph, written: &str) -> Vec<String> {
    let Some(([first, last], _)) = id::split_range(written).filter(|([first, last], _)| first != last) else {
        return Vec::new();
    };
    let between = id::numbers_between(first, last);
    if !graph.reserve_links(between.len()) {
        return Vec::new();
    }
    between.map(|number| number.to_string()).chain([first.into(), last.into()]).collect()
}

/// Both ends of a range must exist. The numbers between them count where they exist.
fn link(list: &mut MarkdownList, task: usize, range: [&str; 2]) {
    let has_range_id = id::split_single(&list.line_of(task).id).is_some_and(|(_, rest)| !rest.is_empty());
    for (id, spelling) in Spelling::of_range(range) {
        let place = list.place_of(id);
        let mut reference = Reference { spelling, ..Reference::new(ReferenceKind::Dependency, id, place, Some(task)) };
        if let Some(TaskMatch::One(target)) = list.graph.resolve(id) {
            reference.target = Some(target);
        }
        // A range may include the task's own id without meaning it.
        let is_own_by_range = (reference.is_in_range() || has_range_id) && list.graph.find(id) == Some(task);
        if !is_own_by_range {
            list.findings.extend(list.graph.link_named(task, id, place));
        }
        if spelling == Spelling::RangeStart {
            reference.between = link_between(list, task, range);
        }
        list.references.push(reference);
    }
}

/// Links a task to those between the ends of a range, and returns them.
fn link_between(list: &mut MarkdownList, task: usize, [first, last]: [&str; 2]) -> Vec<usize> {
    let numbers = id::numbers_between(first, last);
    let mut between = Vec::new();
    if !list.graph.knows(first) || !list.graph.knows(last) || !list.graph.reserve_links(numbers.len()) {
        return between;
    }
    for id in numbers.map(|number| number.to_string()) {
        if let Some(other) = list.graph.find(&id).filter(|&other| other != task) {
            let place = list.place_of(first);
            list.findings.extend(list.graph.link_named(task, &id, place));
            between.push(other);
        }
    }
    between
}

/// Reports two unfinished tasks of one step that work in the same file, unless a dependency orders them.
pub fn file_conflicts(list: &MarkdownList) -> Vec<Finding> {
    let graph = &list.graph;
    if graph.has_edges() && graph.indices().len() > MAX_TASKS_FOR_CONFLICTS {
        return Vec::new();
    }
    let reach = LazyCell::new(|| graph.reachability());
    let are_unordered = |a, b| !graph.has_edges() || reach.as_ref().is_some_and(|waits| !waits(a, b) && !waits(b, a));
    let mut tasks_by_file: HashMap<(usize, &str), Vec<(usize, &str)>> = HashMap::new();
    let mut findings = Vec::new();
    for (task, line) in list.checklist.tasks.iter().enumerate() {
        let is_unfinished = matches!(graph.task(task).state, State::Pending | State::Running);
        if !is_unfinished || !is_parallel(line) {
            continue;
        }
        let Some(file) = file_of(line) else { continue };
        let earlier = tasks_by_file.entry((list.steps[task].number, file)).or_default();
        if let Some(&(other, other_file)) = earlier.iter().find(|&&(other, _)| are_unordered(task, other)) {
            let message = format!(
                "{} runs in parallel with {}, and both change {}",
                graph.name(task),
                graph.name(other),
                quoted(file)
            );
            let finding = graph.finding(Rule::FileConflict, task, list.place_of(file), message).field("file");
            let help = "take `[P]` off one of them, or make one depend on the other";
            findings.push(finding.related(list.place_of(other_file), graph.name(other)).help(help));
        }
        earlier.push((task, file));
    }
    findings
}

/// The first path on a task's line that follows the word `in`.
fn file_of<'a>(line: &TaskLine<'a>) -> Option<&'a str> {
    let mut follows_in = false;
    for word in named_files::split_words(line.text) {
        if follows_in && let Some(file) = named_files::file_in(word) {
            return Some(file);
        }
        // The stars of ``in **`src/loan.py`**`` are a word of their own.
        if word != "**" {
            follows_in = word.trim_start_matches('(').eq_ignore_ascii_case("in");
        }
    }
    None
}
