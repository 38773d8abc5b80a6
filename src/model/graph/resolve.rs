//! Finds the task that an id or a name refers to, and reports the references that name none.
//!
//! A format only tells the graph its ids, aliases and groups. Dependencies and commands are both resolved here.

use std::borrow::Cow;
use std::cell::OnceCell;

use foldhash::{HashMap, HashMapExt};

use super::{Graph, Ids, Task};
use crate::finding::{Finding, Rule};
use crate::text::Place;
use crate::text::words::{self, clipped, quoted};

/// A larger graph gets no "did you mean", because each suggestion compares the wrong id with all the others.
const MAX_TASKS_FOR_SUGGESTIONS: usize = 200;

/// The task or tasks that have an id or a name.
#[derive(Clone, Copy)]
pub enum TaskMatch {
    One(usize),
    /// Two of the tasks that share it.
    Several(usize, usize),
}

/// What an id refers to.
#[derive(Clone, Copy)]
enum Target {
    Task(TaskMatch),
    /// An index into [`IdIndex::groups`].
    Group(usize),
    /// A task that was dropped on purpose. A dependency on it has no effect.
    Dropped,
    /// A task that is in the file, but could not be read.
    Unread,
}

/// Gives the part of an id that is compared, such as `14` for `T014`.
pub type IdKey = fn(&str) -> &str;

type TargetMap<'a> = HashMap<Cow<'a, str>, Target>;

pub(super) struct IdIndex<'a> {
    key: IdKey,
    by_id: TargetMap<'a>,
    /// The id and the tasks of each group.
    groups: Vec<(&'a str, Vec<usize>)>,
    /// The names in lower case. Few dependencies give a name, so this is built on first use.
    by_name: OnceCell<TargetMap<'a>>,
    /// The sentence that lists the numbers in use. It is the same in every finding.
    numbers: OnceCell<String>,
}

impl<'a> IdIndex<'a> {
    pub(super) fn new(key: IdKey) -> Self {
        IdIndex { key, by_id: HashMap::new(), groups: Vec::new(), by_name: OnceCell::new(), numbers: OnceCell::new() }
    }

    fn key_of(&self, id: Cow<'a, str>) -> Cow<'a, str> {
        match id {
            Cow::Borrowed(id) => (self.key)(id).into(),
            Cow::Owned(id) if (self.key)(&id).len() == id.len() => id.into(),
            Cow::Owned(id) => (self.key)(&id).to_owned().into(),
        }
    }

    fn get(&self, id: &str) -> Option<Target> {
        self.by_id.get((self.key)(id)).copied()
    }

    /// Does nothing if a task or a group has the id. A dropped or unread task gives its id up.
    fn insert_if_free(&mut self, id: Cow<'a, str>, target: Target) {
        let known = self.by_id.entry(self.key_of(id)).or_insert(target);
        if matches!(known, Target::Dropped | Target::Unread) {
            *known = target;
        }
    }
}

fn insert_task<'a>(targets: &mut TargetMap<'a>, key: Cow<'a, str>, task: usize) {
    let target = targets.entry(key).or_insert(Target::Dropped);
    *target = Target::Task(match *target {
        Target::Task(TaskMatch::One(first)) if first != task => TaskMatch::Several(first, task),
        Target::Task(found) => found,
        _ => TaskMatch::One(task),
    });
}

/// The number in `2`, `02`, `Task 2` or `Task 2: any text`.
pub fn number_in(reference: &str) -> Option<i64> {
    let labelled = words::after("task", reference).map(str::trim_start);
    let (digits, rest) = words::split_digits(labelled.unwrap_or(reference));
    let is_whole = rest.is_empty() || (labelled.is_some() && rest.trim_start().starts_with(':'));
    digits.parse().ok().filter(|_| is_whole)
}

/// Declaring ids.
impl<'a> Graph<'a> {
    /// Adds a task, and returns a finding if another task has its id.
    pub fn add_named(&mut self, task: Task<'a>) -> (usize, Option<Finding>) {
        let index = self.add(task);
        let Task { id, place, .. } = self.task(index);
        let Some(Target::Task(TaskMatch::Several(first, _))) = self.ids.get(id) else { return (index, None) };
        let finding = Finding::duplicate(&format!("the id {}", quoted(id)), self.task(first).place, *place);
        self.mark_unresolved(first);
        self.mark_unresolved(index);
        (index, Some(finding.subject(self.subject(index))))
    }

    /// Gives a task an id. If another task has it too, the id is ambiguous.
    pub fn add_id(&mut self, task: usize, id: impl Into<Cow<'a, str>>) {
        let key = self.ids.key_of(id.into());
        insert_task(&mut self.ids.by_id, key, task);
    }

    /// Gives a task a second name, unless that name is in use.
    pub fn alias(&mut self, task: usize, name: impl Into<Cow<'a, str>>) {
        self.ids.insert_if_free(name.into(), Target::Task(TaskMatch::One(task)));
    }

    /// A dependency on a group is one on each of its tasks that is not optional.
    pub fn add_group(&mut self, id: &'a str, tasks: Vec<usize>) {
        self.ids.insert_if_free(id.into(), Target::Group(self.ids.groups.len()));
        self.ids.groups.push((id, tasks));
    }

    /// Declares the id of a task that was dropped on purpose, so that a dependency on it is no error.
    pub fn add_dropped(&mut self, id: impl Into<Cow<'a, str>>) {
        self.ids.insert_if_free(id.into(), Target::Dropped);
    }

    /// Declares the id of a task that could not be read. That has its own finding, so a dependency on it gets none.
    pub fn add_unread(&mut self, id: &'a str) {
        self.ids.insert_if_free(id.into(), Target::Unread);
    }
}

/// Looking ids up.
impl<'a> Graph<'a> {
    /// The task that a reference names, in any spelling that the format allows.
    pub fn resolve(&self, reference: &str) -> Option<TaskMatch> {
        match self.target(reference)? {
            Target::Task(found) => Some(found),
            _ => None,
        }
    }

    /// The first task that a reference fits.
    pub fn find(&self, reference: &str) -> Option<usize> {
        self.resolve(reference).map(|(TaskMatch::One(task) | TaskMatch::Several(task, _))| task)
    }

    /// The id and the tasks of the group that a reference names.
    pub fn group(&self, reference: &str) -> Option<(&'a str, &[usize])> {
        match self.target(reference)? {
            Target::Group(group) => Some((self.ids.groups[group].0, &self.ids.groups[group].1)),
            _ => None,
        }
    }

    /// Whether a reference names a task or a group, even one that is dropped or unread.
    pub fn knows(&self, reference: &str) -> bool {
        self.target(reference).is_some()
    }

    pub fn is_unread(&self, reference: &str) -> bool {
        matches!(self.target(reference), Some(Target::Unread))
    }

    fn target(&self, reference: &str) -> Option<Target> {
        self.by_id(reference).or_else(|| self.by_name(reference))
    }

    fn by_id(&self, reference: &str) -> Option<Target> {
        match self.terms.ids {
            Ids::Numbered => self.ids.get(&number_in(reference)?.to_string()),
            Ids::Serial => self.ids.get(reference).or_else(|| self.ids.get(words::after("task", reference)?.trim())),
            Ids::Named | Ids::Opaque => self.ids.get(reference),
        }
    }

    /// Only numbered tasks can be referred to by name.
    fn by_name(&self, reference: &str) -> Option<Target> {
        if self.terms.ids != Ids::Numbered {
            return None;
        }
        let names = self.ids.by_name.get_or_init(|| {
            let mut names = TargetMap::new();
            for task in self.indices() {
                insert_task(&mut names, self.task(task).name.to_lowercase().into(), task);
            }
            names
        });
        names.get(&*reference.to_lowercase()).copied()
    }
}

/// Turning written dependencies into edges.
impl Graph<'_> {
    /// Links a task to the one that `reference` names, or returns the finding that says why it cannot.
    pub fn link_named(&mut self, task: usize, reference: &str, place: Place) -> Option<Finding> {
        if self.link_each(&[task], reference, place) {
            return None;
        }
        let Some(TaskMatch::Several(first, second)) = self.resolve(reference) else {
            return Some(self.unknown_dependency(&self.name(task), &self.subject(task), reference, place));
        };
        let target = format!("{}, which is the name of several tasks", quoted(reference));
        let finding = self.bad_dependency(task, place, &target).help("refer to the task by its number");
        let related = [first, second].map(|task| (self.task(task).place, self.name(task))).into();
        Some(Finding { related, ..finding })
    }

    /// Like [`Graph::link_named`], for a dependency that is written on the group `owner` and applies to its `tasks`.
    pub fn link_group(&mut self, owner: &str, tasks: &[usize], reference: &str, place: Place) -> Option<Finding> {
        if self.link_each(tasks, reference, place) {
            return None;
        }
        let name = format!("{} {}", self.terms.noun, clipped(owner));
        Some(self.unknown_dependency(&name, owner, reference, place))
    }

    /// Returns a finding if `reference` names nothing. `source` says where it is written, as in "a wave".
    pub fn require(&self, source: &str, reference: &str, place: Place) -> Option<Finding> {
        let finding = || self.unknown_reference(&format!("{source} names"), reference, reference, place);
        (!self.knows(reference)).then(finding)
    }

    /// The finding for a dependency on something that exists but is not allowed. `target` says what, and why not.
    pub fn bad_dependency(&mut self, task: usize, place: Place, target: &str) -> Finding {
        self.mark_unresolved(task);
        self.dependency_error(&self.subject(task), place, format!("{} depends on {target}", self.name(task)))
    }

    /// Links each of `tasks` to what `reference` names. Returns false if the reference needs a finding.
    fn link_each(&mut self, tasks: &[usize], reference: &str, place: Place) -> bool {
        let target = self.target(reference);
        let width = if let Some(Target::Group(group)) = target { self.ids.groups[group].1.len() } else { 1 };
        if !self.reserve_links(tasks.len().saturating_mul(width)) {
            return true;
        }
        match target {
            Some(Target::Task(TaskMatch::One(dependency))) => {
                tasks.iter().for_each(|&task| self.link(task, dependency, place));
            }
            Some(Target::Group(group)) if !tasks.is_empty() => {
                let mut required = self.ids.groups[group].1.clone();
                required.retain(|&dependency| !self.task(dependency).is_optional);
                for dependency in required {
                    tasks.iter().for_each(|&task| self.link(task, dependency, place));
                }
            }
            Some(Target::Dropped | Target::Group(_)) => {}
            Some(Target::Task(TaskMatch::Several(..)) | Target::Unread) | None => {
                tasks.iter().for_each(|&task| self.mark_unresolved(task));
            }
        }
        match target {
            // A shared id is reported as `duplicate-id`, but nothing else reports a shared name.
            Some(Target::Task(TaskMatch::Several(first, second))) if self.by_id(reference).is_some() => {
                self.mark_unresolved(first);
                self.mark_unresolved(second);
                true
            }
            Some(Target::Task(TaskMatch::Several(..))) | None => false,
            Some(_) => true,
        }
    }

    fn unknown_dependency(&self, name: &str, subject: &str, reference: &str, place: Place) -> Finding {
        self.unknown_reference(&format!("{name} depends on"), subject, reference, place)
    }

    /// `opening` is the start of the message, such as "task 3 depends on".
    fn unknown_reference(&self, opening: &str, subject: &str, reference: &str, place: Place) -> Finding {
        let (target, help) = match (self.terms.ids, number_in(reference)) {
            (Ids::Numbered, Some(number)) => (format!("task {number}"), self.numbers_in_use().into()),
            (Ids::Numbered, None) => {
                (quoted(reference), format!("give one task's number or whole name; {}", self.numbers_in_use()))
            }
            (Ids::Serial, _) => {
                (format!("task {}", clipped(reference)), "give the id of a task in this list, or remove it".into())
            }
            (Ids::Opaque, _) => {
                (format!("task {reference}"), "give the id of a task in the same plan, which is its file's name".into())
            }
            (Ids::Named, _) => (quoted(reference), self.suggestion(subject, reference)),
        };
        self.dependency_error(subject, place, format!("{opening} {target}, which does not exist")).help(help)
    }

    fn dependency_error(&self, subject: &str, place: Place, message: String) -> Finding {
        Finding::new(Rule::UnknownDependency, place, message).subject(subject).field(self.terms.field).breaking_graph()
    }

    fn suggestion(&self, own_id: &str, reference: &str) -> String {
        let others = self.all_ids().filter(|&other| other != own_id);
        let is_small = self.indices().len() <= MAX_TASKS_FOR_SUGGESTIONS;
        match is_small.then(|| words::near_miss(reference, others)).flatten() {
            Some(nearest) => format!("did you mean {}?", quoted(nearest)),
            None => format!("give the id of another {}", self.terms.noun),
        }
    }

    fn all_ids(&self) -> impl Iterator<Item = &str> {
        self.indices().map(|task| &*self.task(task).id)
    }

    fn numbers_in_use(&self) -> &str {
        self.ids.numbers.get_or_init(|| {
            let count = self.ids.by_id.len();
            let has_gaps = (1..=count).any(|number| self.ids.get(&number.to_string()).is_none());
            match count {
                _ if has_gaps => format!("this plan has tasks {}", words::list(self.all_ids(), "and")),
                1 => "this plan has only task 1".into(),
                _ => format!("this plan has tasks 1 to {count}"),
            }
        })
    }
}
