//! The graph of a spec's criteria, and that of the task list drawn from it.

use std::collections::{HashMap, HashSet};

use super::notation::{self, Item};
use super::references::MOST_IMPLIED;
use super::{SPEC, TASK_LIST};
use crate::formats::{Context, File, Role};
use crate::model::graph::agenda::Agenda;
use crate::model::graph::{Graph, Ids, State, Task, Terms};
use crate::model::{Finding, Rule};
use crate::text::paths;

fn is_criterion(id: &str) -> bool {
    id.starts_with("AC-") && id.contains(|c: char| c.is_ascii_digit())
}

fn is_task(id: &str) -> bool {
    id.strip_prefix('T').is_some_and(|rest| {
        rest.starts_with(|c: char| c.is_ascii_digit())
            || rest.strip_prefix('-').is_some_and(|rest| rest.starts_with(|c: char| !c.is_ascii_lowercase()))
    })
}

fn graphs<'a>(context: &Context<'a>) -> impl Iterator<Item = (&'a File<'a>, (Graph<'a>, Vec<Finding>))> {
    let specs = context.files_of(&SPEC).filter(|file| file.member.role == Role::Checked);
    specs.map(|file| (file, criteria(file))).chain(context.files_of(&TASK_LIST).map(|file| (file, task_list(file))))
}

pub fn check(context: &Context) -> Vec<Finding> {
    graphs(context).flat_map(|(_, (_, findings))| findings).collect()
}

/// The task list is the nearer guide to the work, if it gives an order.
pub fn agenda(context: &Context) -> Option<Agenda> {
    let filled =
        graphs(context).map(|(file, (graph, _))| (file, graph)).filter(|(_, graph)| !graph.indices().is_empty());
    let (file, graph) = filled.reduce(|spec, list| {
        if !spec.0.member.is_named && (list.1.has_edges() || list.0.member.is_named) { list } else { spec }
    })?;
    Agenda::new(file.index, paths::name(paths::parent(file.path())), &graph)
}

fn unlinked<'a>(file: &File, items: &[Item<'a>], noun: &'static str) -> (Graph<'a>, Vec<Finding>) {
    let mut graph = Graph::new(Terms { noun, field: "Dependencies", ids: Ids::Named });
    let task = |item: &Item<'a>| Task::new(item.id, item.name, State::Unknown, file.document.place(item.range.clone()));
    let duplicates = items.iter().filter_map(|item| graph.add_named(task(item)).1).collect();
    (graph, duplicates)
}

fn refused<'a>(file: &File) -> (Graph<'a>, Vec<Finding>) {
    let message = format!("the ranges and wave headings here stand for over {MOST_IMPLIED} dependencies");
    let finding = Finding::new(Rule::LimitExceeded, file.document.start(), message);
    (unlinked(file, &[], "task").0, vec![finding.help("split the file, or let each task name only what it needs")])
}

pub fn criteria<'a>(file: &'a File) -> (Graph<'a>, Vec<Finding>) {
    let Some(mut items) = notation::items(file.document.text(), is_criterion) else { return refused(file) };
    // A heading `AC-1` may only gather `AC-1-1` and its siblings.
    let parents: HashSet<&str> = items.iter().filter_map(|item| Some(item.id.rsplit_once('-')?.0)).collect();
    items.retain(|item| !(item.is_heading() && parents.contains(item.id)));
    let (mut graph, mut findings) = unlinked(file, &items, "criterion");
    for (index, item) in items.iter().enumerate() {
        for reference in item.dependencies.iter().filter(|reference| is_criterion(&reference.id)) {
            let is_excused = reference.is_implied || parents.contains(&*reference.id);
            if !(reference.is_implied && reference.id == item.id) {
                findings.extend(
                    graph
                        .link_named(index, &reference.id, file.document.place(reference.range.clone()))
                        .filter(|_| !is_excused),
                );
            }
        }
    }
    findings.extend(graph.cycles());
    (graph, findings)
}

/// The notation is too loose for any finding here to be an error.
fn task_list<'a>(file: &'a File) -> (Graph<'a>, Vec<Finding>) {
    let Some(items) = notation::items(file.document.text(), is_task) else { return refused(file) };
    let (mut graph, mut findings) = unlinked(file, &items, "task");
    let covering: HashMap<&str, usize> = items
        .iter()
        .enumerate()
        .flat_map(|(index, item)| item.covers.iter().map(move |covered| (&*covered.id, index)))
        .collect();
    for (index, item) in items.iter().enumerate() {
        for reference in &item.dependencies {
            let (id, place) = (&*reference.id, file.document.place(reference.range.clone()));
            let by_other_name = || {
                covering
                    .get(id)
                    .copied()
                    .or_else(|| ["T-", "T-AC-", "T"].iter().find_map(|prefix| graph.find(&format!("{prefix}{id}"))))
            };
            match graph.find(id).or_else(by_other_name) {
                None if is_task(id) && !reference.is_implied => findings.extend(graph.link_named(index, id, place)),
                Some(target) if target != index || (is_task(id) && !reference.is_implied) => {
                    graph.link(index, target, place);
                    if items[target].wave > item.wave && item.wave > 0 {
                        let message =
                            format!("{} waits on {}, which is in a later wave", graph.name(index), graph.name(target));
                        let finding = graph
                            .finding(Rule::ForwardReference, index, place, message)
                            .related(graph.task(target).place, "defined here");
                        findings.push(finding.help("move one of them to another wave"));
                    }
                }
                _ => {}
            }
        }
    }
    findings.extend(graph.cycles());
    (graph, findings.into_iter().map(Finding::warning).collect())
}
