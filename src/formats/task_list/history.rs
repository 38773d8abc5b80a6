//! What a task list has lost or undone since the base.

use std::collections::{HashMap, HashSet};

use crate::formats::{Context, Member, Unit, losses};
use crate::model::Finding;
use crate::model::graph::Task;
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
    let Some(base) = context.earlier.fork.first().filter(|_| document.is_readable()) else { return Vec::new() };
    let ((list, now), (old_list, mut before)) = (read(document), read(&base.document));
    let is_retitled = title(&list.page).zip(title(&old_list.page)).is_some_and(|(new, old)| new != old);
    // The first id makes other boxes stop counting as tasks, although they are still there.
    if is_retitled || (list.is_numbered && !old_list.is_numbered) {
        return Vec::new();
    }
    // To strike a task through is the way to drop it on purpose.
    let struck: HashSet<&str> = list.struck.iter().copied().collect();
    before.retain(|task| !struck.contains(&*task.id));
    if list.is_numbered {
        follow_rewording(&now, &mut before);
    }
    losses::of_tasks(&comparable(now), &comparable(before), document.start())
}

fn title<'a>(page: &Page<'a>) -> Option<&'a str> {
    page.lines.iter().find_map(|line| page::heading(line)).filter(|&(level, _)| level == 1).map(|(_, title)| title)
}

/// Agents add notes to a task as they tick it. One whose id now has words that are new is still the same task.
fn follow_rewording<'a>(now: &[Task<'a>], before: &mut [Task<'a>]) {
    let names = |tasks: &[Task<'a>]| tasks.iter().map(|task| task.name.clone()).collect::<HashSet<_>>();
    let (old_names, new_names) = (names(before), names(now));
    let reworded: HashMap<_, _> =
        now.iter().filter(|task| !old_names.contains(&task.name)).map(|task| (&task.id, task)).collect();
    for old in before.iter_mut().filter(|task| !new_names.contains(&task.name)) {
        if let Some(new) = reworded.get(&old.id) {
            // The id may as well have gone to other work, so its status is not held against it.
            (old.name, old.state) = (new.name.clone(), new.state);
        }
    }
}

fn comparable(tasks: Vec<Task<'_>>) -> Vec<losses::Task<'_>> {
    let convert = |Task { id, name, state, place, .. }| losses::Task { subject: id.into(), name, state, place };
    tasks.into_iter().map(convert).collect()
}
