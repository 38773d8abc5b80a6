//! Building a graph whose tasks refer to each other by id.

use std::borrow::Cow;

use super::{Graph, Task};
use crate::model::Finding;
use crate::text::Place;
use crate::text::words::{self, quoted};

/// In a larger graph, a search for the nearest id to every wrong one would take too long.
const MOST_SUGGESTED_FROM: usize = 200;

impl<'a> Graph<'a> {
    /// Adds a task, with a finding if its id is taken. A task whose id is empty can be waited on by none.
    pub fn add_named(&mut self, task: Task<'a>) -> (usize, Option<Finding>) {
        let (id, place) = (task.id.clone(), task.place);
        let index = self.add(task);
        if id.is_empty() {
            self.note_loose_end(index);
            return (index, None);
        }
        let (first, is_shared) = self.named.entry(id).or_insert((index, false));
        *is_shared = *first != index;
        let Some(first) = Some(*first).filter(|&first| first != index) else { return (index, None) };
        [first, index].into_iter().for_each(|task| self.note_loose_end(task));
        let what = format!("the id {}", quoted(&self.task(index).id));
        (index, Some(Finding::duplicate(&what, self.task(first).place, place).subject(self.subject(index))))
    }

    /// Lets a task be referred to by a second name, unless that is an id.
    pub fn alias(&mut self, task: usize, name: impl Into<Cow<'a, str>>) {
        self.named.entry(name.into()).or_insert((task, false));
    }

    pub fn find(&self, id: &str) -> Option<usize> {
        self.named.get(id).map(|&(task, _)| task)
    }

    /// Links a task to the one called `id`, or returns the finding that there is none.
    pub fn link_named(&mut self, task: usize, id: &str, place: Place) -> Option<Finding> {
        match self.named.get(id) {
            Some(&(dependency, false)) => self.link(task, dependency, place),
            // The shared id is the one mistake, and has its own finding.
            Some(_) => self.note_loose_end(task),
            None => {
                let ids =
                    self.indices().map(|index| &*self.task(index).id).filter(|&other| other != self.task(task).id);
                let nearest =
                    (self.indices().len() <= MOST_SUGGESTED_FROM).then(|| words::near_miss(id, ids)).flatten();
                let help = nearest.map_or_else(
                    || format!("give the id of another {}", self.terms.noun),
                    |nearest| format!("did you mean {}?", quoted(nearest)),
                );
                return Some(self.unknown_dependency(task, place, &quoted(id)).help(help));
            }
        }
        None
    }
}
