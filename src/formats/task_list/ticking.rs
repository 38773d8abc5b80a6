//! `task start`, `done` and `reopen`, which change the mark in one box.

use super::{TaskList, task};
use crate::edit::Edit;
use crate::formats::File;
use crate::formats::recording::{Answer, Entry, RecordRequest, Refusal, SetStatus, Write};
use crate::model::graph::State;
use crate::model::graph::steps::Step;
use crate::syntax::checklist::Mark;

/// The file to change and the change to make, if a list can take the request.
pub fn status_change<'a, 'r>(
    file: Option<&'a File<'a>>,
    request: &'r RecordRequest,
) -> Answer<(&'a File<'a>, &'r SetStatus)> {
    match (file, request) {
        (Some(file), RecordRequest::SetStatus(change)) if change.state != State::Blocked => {
            file.document.is_readable().then_some((file, change)).ok_or(Refusal::Unreadable(file.index))
        }
        _ => Err(Refusal::Unsupported("is a list of checkboxes, which only `task start`, `done` and `reopen` change")),
    }
}

impl TaskList<'_> {
    pub(super) fn set_status(&mut self, change: &SetStatus) -> Answer {
        if self.graph.is_over_limit() {
            return Err(Refusal::Unreadable(self.file.index));
        }
        if let Some(reference) = &change.task {
            if self.graph.is_unread(reference.trim()) {
                return Err(Refusal::Declined(super::unread::refusal(reference)));
            }
            self.add_group_line(reference.trim(), change.state);
        }
        let task = change.choose(&self.graph, || self.schedule())?;
        Ok((Write::Edit(self.file.index, self.tick(task, change.state)), Entry::of_task(&self.graph, task)))
    }

    /// If `reference` names a group that has a line, adds that line to the graph, so that a command can change its
    /// box. To take the state `Complete`, it depends on the group's required tasks.
    pub fn add_group_line(&mut self, reference: &str, state: State) {
        let Some((id, members)) = self.graph.group(reference) else { return };
        let mut required = members.to_vec();
        required.retain(|&member| state == State::Complete && !self.graph.task(member).is_optional);
        let lines = self.checklist.tasks.iter().enumerate().filter(|(_, line)| line.id == id);
        let groups: Vec<_> = lines.map(|(index, line)| (index, task(line, line.text.trim_start()))).collect();
        for (line, group) in groups {
            let (place, group) = (group.place, self.add(line, group, Step::default()));
            required.iter().for_each(|&member| self.graph.link(group, member, place));
        }
    }

    /// The edit that gives a task's box the mark for `state`. It is empty if the box has that mark already.
    pub fn tick(&self, task: usize, state: State) -> Edit {
        let checkbox = self.line_of(task).checkbox;
        let (mark, sign) = match state {
            State::Complete => (Mark::Done, self.usual_done_sign()),
            State::Running => (Mark::Running, '-'),
            _ => (Mark::Open, ' '),
        };
        if checkbox.mark() == mark { Edit::default() } else { Edit::tick(&self.file.document, checkbox, sign) }
    }

    /// `x` or `X`, whichever most of the list's finished tasks have.
    fn usual_done_sign(&self) -> char {
        let count = |sign: &str| self.checklist.tasks.iter().filter(|line| line.checkbox.sign() == sign).count();
        if count("X") > count("x") { 'X' } else { 'x' }
    }
}
