//! The rules that compare a list with its version in the base.

use std::collections::HashSet;

use super::{Dialect, TaskList, named_files};
use crate::formats::losses::{self, History, ListKind, ListedTask};
use crate::formats::{Context, Member, Unit, Version};
use crate::model::Finding;
use crate::model::graph::Task;
use crate::model::snapshot::Snapshot;
use crate::syntax::checklist::TaskLine;
use crate::syntax::page::{self, Page};

/// A list is compared only with the one at its own path, so a whole spec may be moved or deleted.
pub fn earlier(unit: &Unit, revision: &dyn Snapshot) -> Vec<Member> {
    let lists = unit.members.iter().filter(|member| member.kind.has_tasks);
    lists.filter(|member| revision.kind(&member.path).is_some()).cloned().collect()
}

pub fn check<D: Dialect>(context: &Context, list: &TaskList) -> Vec<Finding> {
    if context.earlier.is_empty() || !list.file.document.is_readable() {
        return Vec::new();
    }
    // Striking a task through is the way to drop it on purpose.
    let struck: HashSet<&str> = list.checklist.struck.iter().map(|id| (list.id_key)(id)).collect();
    // A task whose box is damaged is still there, and is reported as `unread-task`.
    let damaged = list.damaged_texts();
    let should_remain =
        |line: &TaskLine| !struck.contains((list.id_key)(&line.id)) && !damaged.contains(line.checkbox.text);
    let history = History::new(comparable(list, |_| true), context.earlier, |files| {
        let old = D::read(files.first()?);
        // The first id makes other boxes stop counting as tasks, although they are still there.
        let is_comparable = old.checklist.is_numbered || !list.checklist.is_numbered;
        is_comparable.then(|| comparable(&old, should_remain))
    });
    let mut findings = losses::of_tasks(&history, ListKind::Checkboxes, list.file.document.start());
    findings.extend(new_ticks::<D>(context, list));
    findings
}

/// Checks the boxes that were ticked since the base, if the base has the list and it can be read there.
fn new_ticks<D: Dialect>(context: &Context, list: &TaskList) -> Vec<Finding> {
    let Some(Version::Changed(base)) = context.earlier.fork.first() else { return Vec::new() };
    let other_side = context.earlier.tip.iter().flatten().map(|version| &**version);
    let earlier: Vec<TaskList> = [base].into_iter().chain(other_side).map(D::read).collect();
    if earlier.iter().all(|old| old.file.document.is_readable()) {
        named_files::check(list, &earlier)
    } else {
        Vec::new()
    }
}

fn title<'a>(page: &Page<'a>) -> Option<&'a str> {
    page.lines.iter().find_map(|line| page::heading(line)).filter(|&(level, _)| level == 1).map(|(_, title)| title)
}

pub fn comparable<'a>(list: &TaskList<'a>, is_wanted: impl Fn(&TaskLine) -> bool) -> losses::TaskList<'a> {
    let listed = list.graph.indices().filter(|&task| is_wanted(list.line_of(task))).map(|index| {
        let Task { id, name, state, place, .. } = list.graph.task(index);
        (ListedTask { subject: id.to_string(), name: name.clone(), state: *state, place: *place }, list.identity(index))
    });
    losses::TaskList::new(title(&list.checklist.page).unwrap_or_default(), listed)
}
