//! What a task list has lost or undone since the base.

use std::collections::HashSet;

use crate::formats::losses::{self, History, ListKind, ListedTask, TaskList};
use crate::formats::{Context, Member, Unit};
use crate::model::Finding;
use crate::model::graph::Task;
use crate::model::matching::Identity;
use crate::model::snapshot::Snapshot;
use crate::syntax::Document;
use crate::syntax::checklist::Checklist;
use crate::syntax::page::{self, Page};

/// A list is compared only with the one at its own path, so a whole spec may be moved or deleted.
pub fn earlier(unit: &Unit, revision: &dyn Snapshot) -> Vec<Member> {
    let lists = unit.members.iter().filter(|member| member.kind.has_tasks);
    lists.filter(|member| revision.kind(&member.path).is_some()).cloned().collect()
}

/// Gives a list, and those of its tasks that count as work.
type Reader = fn(&Document) -> (Checklist<'_>, Vec<Task<'_>>);

pub fn check(context: &Context, document: &Document, read: Reader) -> Vec<Finding> {
    if context.earlier.is_empty() || !document.is_readable() {
        return Vec::new();
    }
    let (list, tasks) = read(document);
    // Striking a task through is the way to drop it on purpose.
    let struck: HashSet<&str> = list.struck.iter().copied().collect();
    let history = History::new(comparable(&list, tasks), context.earlier, |files| {
        let (old_list, mut old_tasks) = read(&files.first()?.document);
        old_tasks.retain(|task| !struck.contains(&*task.id));
        // The first id makes other boxes stop counting as tasks, although they are still there.
        (old_list.is_numbered || !list.is_numbered).then(|| comparable(&old_list, old_tasks))
    });
    losses::of_tasks(&history, ListKind::Checkboxes, document.start())
}

fn title<'a>(page: &Page<'a>) -> Option<&'a str> {
    page.lines.iter().find_map(|line| page::heading(line)).filter(|&(level, _)| level == 1).map(|(_, title)| title)
}

fn comparable<'a>(list: &Checklist<'a>, tasks: Vec<Task<'a>>) -> TaskList<'a> {
    let listed = tasks.into_iter().map(|Task { id, name, state, place, .. }| {
        // An id that is only the task's position does not identify it.
        let identity = Identity::new(&name).with_id(list.is_numbered.then(|| id.clone()));
        (ListedTask { subject: id.into(), name, state, place }, identity)
    });
    TaskList::new(title(&list.page).unwrap_or_default(), listed)
}
