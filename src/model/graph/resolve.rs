//! From a dependency as it is written to the task that it names.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::collections::HashMap;

use super::{Graph, Ids, Task};
use crate::model::Finding;
use crate::text::Place;
use crate::text::words::{self, quoted};

/// In a larger graph, a search for the nearest id to every wrong one would take too long.
const MOST_SUGGESTED_FROM: usize = 200;

/// Who answers to an id or a name.
#[derive(Clone, Copy)]
pub enum Holder {
    One(usize),
    /// The first two that do.
    Several(usize, usize),
}

type Holders<'a> = HashMap<Cow<'a, str>, Holder>;

#[derive(Default)]
pub(super) struct Directory<'a> {
    by_id: Holders<'a>,
    /// In lower case. Few dependencies give a name, so this is built on first use.
    by_name: OnceCell<Holders<'a>>,
    /// The numbers in use, in words.
    numbers: OnceCell<String>,
}

impl<'a> Directory<'a> {
    pub(super) fn add(&mut self, id: Cow<'a, str>, task: usize) {
        enter(&mut self.by_id, id, task);
    }
}

fn enter<'a>(holders: &mut Holders<'a>, key: Cow<'a, str>, task: usize) {
    let holder = holders.entry(key).or_insert(Holder::One(task));
    if let Holder::One(first) = *holder
        && first != task
    {
        *holder = Holder::Several(first, task);
    }
}

/// The number in `2`, `02`, `Task 2` or `Task 2: any text`.
pub fn number_in(reference: &str) -> Option<i64> {
    let labelled = words::after("task", reference).map(str::trim_start);
    let (digits, rest) = words::split_digits(labelled.unwrap_or(reference));
    digits.parse().ok().filter(|_| rest.is_empty() || (labelled.is_some() && rest.trim_start().starts_with(':')))
}

impl<'a> Graph<'a> {
    /// Adds a task, with a finding if its id is taken.
    pub fn add_named(&mut self, task: Task<'a>) -> (usize, Option<Finding>) {
        let index = self.add(task);
        let Task { id, place, .. } = self.task(index);
        let Some(&Holder::Several(first, _)) = self.directory.by_id.get(id) else { return (index, None) };
        let finding = Finding::duplicate(&format!("the id {}", quoted(id)), self.task(first).place, *place);
        [first, index].into_iter().for_each(|task| self.note_loose_end(task));
        (index, Some(finding.subject(self.subject(index))))
    }

    /// Lets a task be referred to by a second name, unless that is an id.
    pub fn alias(&mut self, task: usize, name: impl Into<Cow<'a, str>>) {
        self.directory.by_id.entry(name.into()).or_insert(Holder::One(task));
    }

    /// Who is meant by a reference in any spelling. Numbered tasks also answer to their whole names.
    pub fn resolve(&self, reference: &str) -> Option<Holder> {
        self.by_id(reference).or_else(|| self.by_name(reference))
    }

    /// The first task that a reference fits.
    pub fn find(&self, reference: &str) -> Option<usize> {
        self.resolve(reference).map(|(Holder::One(task) | Holder::Several(task, _))| task)
    }

    fn by_id(&self, reference: &str) -> Option<Holder> {
        match self.terms.ids {
            Ids::Numbered => self.directory.by_id.get(&*number_in(reference)?.to_string()).copied(),
            Ids::Named | Ids::Opaque => self.directory.by_id.get(reference).copied(),
        }
    }

    fn by_name(&self, reference: &str) -> Option<Holder> {
        let gather = || {
            let mut holders = Holders::new();
            self.indices().for_each(|task| enter(&mut holders, self.task(task).name.to_lowercase().into(), task));
            holders
        };
        let holders = (self.terms.ids == Ids::Numbered).then(|| self.directory.by_name.get_or_init(gather))?;
        holders.get(&*reference.to_lowercase()).copied()
    }

    /// Links a task to the one that `reference` names, or returns the finding that says why it cannot.
    pub fn link_named(&mut self, task: usize, reference: &str, place: Place) -> Option<Finding> {
        match self.resolve(reference) {
            Some(Holder::One(dependency)) => self.link(task, dependency, place),
            // The shared id is the one mistake, and has its own finding.
            Some(Holder::Several(first, second)) if self.by_id(reference).is_some() => {
                [task, first, second].into_iter().for_each(|task| self.note_loose_end(task));
            }
            Some(Holder::Several(first, second)) => {
                let target = format!("{}, which is the name of several tasks", quoted(reference));
                let finding = self.bad_dependency(task, place, &target).help("refer to the task by its number");
                let related = [first, second].map(|task| (self.task(task).place, self.name(task))).into();
                return Some(Finding { related, ..finding });
            }
            None => {
                let (target, help) = self.explain_unknown(task, reference);
                return Some(self.bad_dependency(task, place, &format!("{target}, which does not exist")).help(help));
            }
        }
        None
    }

    /// What a message calls a reference that fits no task, and the help for it.
    fn explain_unknown(&self, task: usize, reference: &str) -> (String, String) {
        match (self.terms.ids, number_in(reference)) {
            (Ids::Numbered, Some(number)) => (format!("task {number}"), self.numbers().into()),
            (Ids::Numbered, None) => {
                (quoted(reference), format!("give one task's number or whole name; {}", self.numbers()))
            }
            (Ids::Opaque, _) => {
                (format!("task {reference}"), "give the id of a task in the same plan, which is its file's name".into())
            }
            (Ids::Named, _) => {
                let others = self.ids().filter(|&other| other != self.task(task).id);
                let is_small = self.indices().len() <= MOST_SUGGESTED_FROM;
                let help = match is_small.then(|| words::near_miss(reference, others)).flatten() {
                    Some(nearest) => format!("did you mean {}?", quoted(nearest)),
                    None => format!("give the id of another {}", self.terms.noun),
                };
                (quoted(reference), help)
            }
        }
    }

    fn ids(&self) -> impl Iterator<Item = &str> {
        self.indices().map(|task| &*self.task(task).id)
    }

    fn numbers(&self) -> &str {
        let by_id = &self.directory.by_id;
        self.directory.numbers.get_or_init(|| match by_id.len() {
            last if (1..=last).any(|number| !by_id.contains_key(&*number.to_string())) => {
                format!("this plan has tasks {}", words::list(self.ids(), "and"))
            }
            1 => "this plan has only task 1".into(),
            last => format!("this plan has tasks 1 to {last}"),
        })
    }
}
