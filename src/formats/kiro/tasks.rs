//! The tasks of a `tasks.md`, as the tree that their ids make.

use std::collections::HashMap;

use super::id;
use crate::formats::task_list;
use crate::model::graph::Task;
use crate::model::{Finding, Rule};
use crate::syntax::Document;
use crate::syntax::checklist::{Checklist, Entry, Mark, STARS};
use crate::text::words::{self, clipped};

const PARALLEL: &str = "(P)";

/// A task with no sub-tasks. Only these are work to be done.
pub struct Leaf<'a> {
    /// Its index in the checklist.
    pub entry: usize,
    pub title: &'a str,
    pub is_optional: bool,
    pub is_parallel: bool,
}

/// What an id stands for.
#[derive(Default)]
pub struct Branch {
    /// The tasks that have the id. A group may have no line, and a struck id has no leaves either.
    pub entries: Vec<usize>,
    pub leaves: Vec<usize>,
    pub is_group: bool,
    is_starred: bool,
}

pub struct Tasks<'a> {
    pub list: Checklist<'a>,
    pub leaves: Vec<Leaf<'a>>,
    /// Empty if the list is unnumbered.
    branches: HashMap<&'a str, Branch>,
}

impl<'a> Tasks<'a> {
    pub fn read(document: &'a Document) -> Tasks<'a> {
        let list = Checklist::read(document, id::split);
        let list = if restarts_numbers(&list.entries) { list.unnumbered() } else { list };
        let path = |entry: &Entry| {
            let id = list.is_numbered.then(|| &document.text()[entry.place.span.range()]);
            id.into_iter().flat_map(|id| [id].into_iter().chain(id::groups_of(id)))
        };
        let mut branches: HashMap<&str, Branch> = HashMap::with_capacity(list.entries.len());
        for (index, entry) in list.entries.iter().enumerate() {
            let mut ids = path(entry);
            if let Some(own) = ids.next().map(|id| branches.entry(id).or_default()) {
                own.entries.push(index);
                own.is_starred |= is_starred(entry);
            }
            ids.for_each(|group| branches.entry(group).or_default().is_group = true);
        }

        let mut leaves = Vec::new();
        for (index, entry) in list.entries.iter().enumerate() {
            if branches.get(&*entry.id).is_some_and(|branch| branch.is_group) {
                continue;
            }
            let mut is_optional = entry.checkbox.is_starred;
            for id in path(entry) {
                let branch = branches.entry(id).or_default();
                branch.leaves.push(leaves.len());
                is_optional |= branch.is_starred;
            }
            let text =
                if list.is_numbered { entry.text.trim_start_matches(['*', '\\', ':', '：']) } else { entry.text };
            let text = text.trim_start();
            let unmarked = text.strip_prefix(PARALLEL).or_else(|| text.strip_suffix(PARALLEL));
            let title = unmarked.unwrap_or(text).trim();
            leaves.push(Leaf { entry: index, title, is_optional, is_parallel: unmarked.is_some() });
        }
        for id in list.struck.iter().flat_map(|&id| id::groups_of(id).chain([id])) {
            branches.entry(id).or_default();
        }
        Tasks { list, leaves, branches }
    }

    pub fn branch(&self, id: &str) -> Option<&Branch> {
        self.branches.get(id)
    }

    pub fn entry(&self, leaf: &Leaf) -> &Entry<'a> {
        &self.list.entries[leaf.entry]
    }

    /// The leaves, as the graph knows them.
    pub fn work(&self) -> impl Iterator<Item = Task<'a>> {
        self.leaves.iter().map(|leaf| task_list::task(self.entry(leaf), leaf.title))
    }

    pub fn duplicates(&self) -> impl Iterator<Item = Finding> {
        let entries = &self.list.entries;
        let shared = self.branches.values().filter_map(|branch| branch.entries.split_first());
        shared.flat_map(move |(&first, repeats)| {
            repeats.iter().map(move |&repeat| task_list::duplicate(&entries[first], &entries[repeat]))
        })
    }

    pub fn unfinished_groups(&self) -> impl Iterator<Item = Finding> {
        self.branches.values().filter(|branch| branch.is_group).filter_map(|branch| {
            let &[group] = &branch.entries[..] else { return None };
            let group = Some(&self.list.entries[group]).filter(|group| group.checkbox.mark() == Mark::Done)?;
            let needed = branch.leaves.iter().map(|&leaf| &self.leaves[leaf]).filter(|leaf| !leaf.is_optional);
            let open: Vec<&Entry> =
                needed.map(|leaf| self.entry(leaf)).filter(|entry| entry.checkbox.mark() != Mark::Done).collect();
            let first = open.first()?;
            let ids = words::list(open.iter().map(|entry| clipped(&entry.id)), "and");
            let verb = if open.len() == 1 { "is" } else { "are" };
            let message = format!("{} is done, but {ids} {verb} not", task_list::name(group));
            let finding = Finding::new(Rule::UnfinishedTasks, group.place, message).related(first.place, "not done");
            let help = "finish the sub-tasks, make them optional with `*` after the box, or open the group again";
            Some(finding.help(help).subject(&*group.id).field("status"))
        })
    }
}

/// Whether the numbers are only the steps within each part of the list.
fn restarts_numbers(entries: &[Entry]) -> bool {
    let position = |entry: &Entry| (entry.section, entry.checkbox.indent);
    let Some((first, others)) = entries.split_first() else { return false };
    others.iter().any(|other| other.id == first.id && position(other) != position(first))
}

/// Two stars are bold type, so it takes an odd number beside the id.
fn is_starred(entry: &Entry) -> bool {
    let has_odd_stars =
        |text: &str| text.chars().take_while(|c| STARS.contains(c)).filter(|&c| c == '*').count() % 2 == 1;
    entry.checkbox.is_starred || has_odd_stars(entry.checkbox.text) || has_odd_stars(entry.text)
}
