//! `task start`, `done` and `reopen`, which change one box.

use super::Plan;
use crate::edit::Edit;
use crate::formats::File;
use crate::formats::recording::{Answer, Entry, RecordRequest, Refusal, SetStatus, Write, decline};
use crate::model::graph::State;
use crate::syntax::checklist::{Checklist, Mark};
use crate::text::words::{after, quoted};

/// The file to change, and the change of status that the request is.
pub fn status_change<'a, 'd>(
    file: Option<&'a File<'a>>,
    request: &'d RecordRequest,
) -> Answer<(&'a File<'a>, &'d SetStatus)> {
    match (file, request) {
        (Some(file), RecordRequest::SetStatus(change)) if change.state != State::Blocked => {
            file.document.is_readable().then_some((file, change)).ok_or(Refusal::Unreadable(file.index))
        }
        _ => Err(Refusal::Unsupported("is a list of checkboxes, which only `task start`, `done` and `reopen` change")),
    }
}

/// The position in the list of the task that the user names, where `is_same` compares two ids.
pub fn named(list: &Checklist, reference: &str, is_same: impl Fn(&str, &str) -> bool) -> Answer<usize> {
    let id = after("task", reference.trim()).unwrap_or(reference).trim();
    let is_meant = |&index: &usize| match &*list.entries[index].id {
        own if list.is_numbered => is_same(own, id),
        own => own.trim_start_matches('#') == id.trim_start_matches('#'),
    };
    match (0..list.entries.len()).filter(is_meant).collect::<Vec<_>>()[..] {
        [index] => Ok(index),
        [] => decline!("the plan has no task {}; `agentera graph` lists its tasks", quoted(reference)),
        _ => decline!("several tasks answer to {}", quoted(reference)),
    }
}

impl Plan<'_> {
    /// Ticks the box of the entry that is `named`, or else of the first that is ready.
    pub fn tick(&self, list: &Checklist, named: Option<usize>, change: &SetStatus) -> Answer {
        if self.is_past_limit() {
            return Err(Refusal::Unreadable(self.file.index));
        }
        let change = SetStatus { task: named.map(|entry| list.entries[entry].id.to_string()), ..*change };
        let index = change.choose(&self.graph, || self.schedule())?;
        let task = self.graph.task(index);
        let checkbox = list.entries[list.entries.partition_point(|entry| entry.place < task.place)].checkbox;
        let sign = match change.state {
            State::Complete => usual_tick(list),
            State::Running => '-',
            _ => ' ',
        };
        let is_as_wanted = task.state == change.state && checkbox.mark() != Mark::Unknown;
        let edit = if is_as_wanted { Edit::default() } else { Edit::tick(list.document, checkbox, sign) };
        Ok((Write::Edit(self.file.index, edit), Entry::of_task(&self.graph, index)))
    }
}

/// The sign that most of the list's finished tasks have.
fn usual_tick(list: &Checklist) -> char {
    let count = |sign: &str| list.entries.iter().filter(|entry| entry.checkbox.sign() == sign).count();
    if count("X") > count("x") { 'X' } else { 'x' }
}
