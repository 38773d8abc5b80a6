//! Builds and checks the dependency graphs of `spec.md`, which has criteria, and of `tasks.md`, which has tasks.

use std::collections::{HashMap, HashSet};

use super::notation::{self, Definition, MAX_IMPLIED};
use super::{SPEC, TASK_LIST};
use crate::finding::{Finding, Rule};
use crate::formats::{Context, File, Role};
use crate::model::graph::schedule::Schedule;
use crate::model::graph::{Graph, Ids, State, Task, Terms};
use crate::syntax::markdown::{self, Aside};
use crate::text::{paths, words};

/// `AC-1` or `AC-1-2`.
fn is_criterion(id: &str) -> bool {
    id.starts_with("AC-") && id.contains(|c: char| c.is_ascii_digit())
}

/// `T1`, `T-1` or `T-AC-1-2`, but not a word such as `T-shirt`.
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

/// Uses the file that the user named. Otherwise it prefers the task list to the spec, if the list has dependencies.
pub fn schedule(context: &Context) -> Option<Schedule> {
    let filled =
        graphs(context).map(|(file, (graph, _))| (file, graph)).filter(|(_, graph)| !graph.indices().is_empty());
    let (file, graph) = filled.reduce(|(spec, criteria), (list, tasks)| {
        let prefers_list = !spec.member.is_named && (tasks.has_edges() || list.member.is_named);
        if prefers_list { (list, tasks) } else { (spec, criteria) }
    })?;
    let schedule = Schedule::new(file.index, paths::name(paths::parent(file.path())), &graph)?;
    Some(Schedule { goes_wave_by_wave: true, ..schedule })
}

/// The definitions outside code blocks and comments. None if the file implies too many references.
fn definitions(file: &File, is_id: fn(&str) -> bool) -> Option<Vec<Definition>> {
    let labels = file.schema.iter().flat_map(|schema| &schema.words("dependency_labels").written);
    let labels: Vec<String> = labels.map(|label| label.to_ascii_lowercase()).collect();
    let labels: Vec<&str> = labels.iter().map(String::as_str).collect();
    let asides = markdown::asides(&file.document);
    let read = |is_hidden: fn(&&Aside) -> bool| {
        let text = markdown::without(file.document.text(), asides.iter().filter(is_hidden));
        notation::definitions(&text, is_id, &labels)
    };
    match read(|_| true)? {
        // One of ERPAVal's templates puts all its criteria in a `text` code fence.
        items if items.is_empty() && asides.iter().any(|aside| aside.is_plain_text) => {
            read(|aside| !aside.is_plain_text)
        }
        items => Some(items),
    }
}

/// A graph with no edges yet, and the findings about repeated ids.
fn unlinked<'a>(file: &File, items: &[Definition], noun: &'static str) -> (Graph<'a>, Vec<Finding>) {
    let mut graph = Graph::new(Terms { noun, field: "Dependencies", ids: Ids::Named });
    let task = |item: &Definition| {
        Task::new(item.id.clone(), item.name.clone(), State::Unknown, file.document.place(item.id_range.clone()))
    };
    let duplicates = items.iter().filter_map(|item| graph.add_named(task(item)).1).collect();
    (graph, duplicates)
}

fn too_many_references<'a>(file: &File) -> (Graph<'a>, Vec<Finding>) {
    let message = format!("the ranges and wave headings in this file imply more than {MAX_IMPLIED} dependencies");
    let finding = Finding::new(Rule::LimitExceeded, file.document.start(), message);
    (unlinked(file, &[], "task").0, vec![finding.help("split the file, or let each task name only what it needs")])
}

pub fn criteria<'a>(file: &'a File) -> (Graph<'a>, Vec<Finding>) {
    let Some(mut items) = definitions(file, is_criterion) else { return too_many_references(file) };
    // If `AC-1-1` exists, a heading `AC-1` is only the title of its group.
    let parents: HashSet<String> = items.iter().filter_map(|item| Some(item.id.rsplit_once('-')?.0.into())).collect();
    items.retain(|item| !(item.is_heading() && parents.contains(&item.id)));
    let (mut graph, mut findings) = unlinked(file, &items, "criterion");
    for (index, item) in items.iter().enumerate() {
        for reference in item.dependencies.iter().filter(|reference| is_criterion(&reference.id)) {
            if reference.is_implied && reference.id == item.id {
                continue;
            }
            let may_be_undefined = reference.is_implied || parents.contains(&*reference.id);
            let unknown = graph.link_named(index, &reference.id, file.document.place(reference.range.clone()));
            findings.extend(unknown.filter(|_| !may_be_undefined));
        }
    }
    findings.extend(graph.cycles().into_iter().chain(incomplete_criteria(file, &items)));
    (graph, findings)
}

/// One finding for all the criteria that lack "shall" or say nothing about their order.
fn incomplete_criteria(file: &File, criteria: &[Definition]) -> Option<Finding> {
    let lack = |item: &Definition| match (item.says_shall, item.states_order) {
        (true, true) => None,
        (false, true) => Some("has no \"shall\""),
        (true, false) => Some("has neither `[P]` nor dependencies"),
        (false, false) => Some("has no \"shall\", and neither `[P]` nor dependencies"),
    };
    let mut incomplete = criteria.iter().filter_map(|item| Some((item, lack(item)?)));
    let (first, lack) = incomplete.next()?;
    let count = 1 + incomplete.count();
    let others = (count > 1).then(|| format!("; {count} of the {} criteria are incomplete", criteria.len()));
    let message = format!("criterion {} {lack}{}", words::clipped(&first.id), others.unwrap_or_default());
    let finding = Finding::new(Rule::AcceptanceForm, file.document.place(first.id_range.clone()), message);
    Some(finding.help("write what the system shall do, then `[P]` or `Dependencies: AC-1-1`"))
}

/// All findings are warnings, because task lists have no fixed notation and may be misread.
fn task_list<'a>(file: &'a File) -> (Graph<'a>, Vec<Finding>) {
    let Some(items) = definitions(file, is_task) else { return too_many_references(file) };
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
