//! Compares the indexes of two versions of a plan.

use super::{Index, Symbol};
use crate::model::graph::State;
use crate::model::matching::{Identity, Matching};
use crate::text::words;

impl Index {
    /// Finds the tasks and groups of `old` in `new`.
    pub fn compare(old: &Index, new: &Index) -> Matching {
        Matching::new(&old.task_identities(), &new.task_identities())
    }

    pub fn task_identities(&self) -> Vec<Identity<'_>> {
        (0..self.tasks.len()).map(|task| self.task_identity(task)).collect()
    }

    /// What a task is recognised by in another version.
    pub fn task_identity(&self, task: usize) -> Identity<'_> {
        let task = &self.tasks[task];
        Identity::new(task.bare_name())
            .with_id(self.id_key_of(task))
            .with_group(&self.group_of(task))
            .with_details(task.acceptance.iter().map(Into::into))
    }

    pub fn cycle_identities(&self) -> Vec<Identity<'_>> {
        let cycles = self.cycles.iter();
        cycles
            .map(|cycle| Identity::new(&cycle.name).with_time(cycle.time.as_deref()).with_id(Some(&cycle.id)))
            .collect()
    }

    /// The part of a task's id that is compared. None if it has no written id.
    pub fn id_key_of<'a>(&self, task: &'a Symbol) -> Option<&'a str> {
        if !task.has_written_id() {
            return None;
        }
        Some(self.key_of_id(&task.id))
    }

    pub fn key_of_id<'a>(&self, id: &'a str) -> &'a str {
        self.id_key.map_or(id, |key| key(id))
    }

    /// The heading above a task and the name of its parent, which tell two tasks of one name apart.
    pub fn group_of(&self, task: &Symbol) -> String {
        let heading = task.heading.map_or("", |heading| self.headings[heading].bare_name());
        let parent = task.parent.map_or("", |parent| self.tasks[parent].bare_name());
        [words::clipped(heading), words::clipped(parent)].join(" ")
    }

    pub fn has_title_of(&self, other: &Index) -> bool {
        self.title.is_empty() || other.title.is_empty() || words::alike(&self.title, &other.title)
    }

    /// Whether this is another plan than `old`, so that even two tasks of one name are different work.
    pub fn replaces(&self, old: &Index) -> bool {
        let has_new_predecessor = self.predecessor.is_some() && self.predecessor != old.predecessor;
        if old.tasks.is_empty() || (self.has_title_of(old) && !has_new_predecessor) {
            return false;
        }
        let matching = Index::compare(old, self);
        let kept = self.kept_tasks(old, &matching);
        // Half is not enough, because two short plans often end with the same task.
        let keeps_most = 2 * kept > old.tasks.len();
        if has_new_predecessor {
            // A plan that is run again, such as that of a release, has the same tasks but starts from the beginning.
            return !keeps_most || self.has_lost_all_progress(old, &matching);
        }
        // A plan that only dropped some of its tasks is still the same plan.
        !keeps_most && (self.tasks.is_empty() || kept < self.tasks.len())
    }

    /// Whether this is certainly a later version of `old`, because it has both its title and most of its tasks.
    pub fn continues(&self, old: &Index) -> bool {
        let kept = self.kept_tasks(old, &Index::compare(old, self));
        self.has_title_of(old) && 2 * kept > old.tasks.len() && !self.replaces(old)
    }

    /// How many of the tasks of `old` are still here under their name.
    fn kept_tasks(&self, old: &Index, matching: &Matching) -> usize {
        let mut kept = 0;
        for (task, found) in matching.in_new.iter().enumerate() {
            if let Some(new) = found.likeliest() {
                kept += usize::from(old.task_identity(task).has_text_of(&self.task_identity(new)));
            }
        }
        kept
    }

    /// Whether `old` had a complete task, and none of those is finished here.
    fn has_lost_all_progress(&self, old: &Index, matching: &Matching) -> bool {
        let complete = old.tasks.iter().zip(&matching.in_new).filter(|(task, _)| task.state == State::Complete);
        let mut now = complete.map(|(_, found)| found.likeliest()).peekable();
        now.peek().is_some() && now.all(|task| task.is_none_or(|task| self.tasks[task].state.is_open()))
    }
}

impl Symbol {
    pub fn bare_name(&self) -> &str {
        self.bare_name.as_deref().unwrap_or(&self.name)
    }
}
