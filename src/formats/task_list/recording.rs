//! The `task` commands in a Markdown list, where they change the mark in one box.

use std::path::Path;

use super::{Dialect, MarkdownList, dotted_id, unread};
use crate::edit::Edit;
use crate::formats::recording::{
    EditablePlan, Editor, NewTask, Proposal, RecordRequest, RecordResult, WriteContext, find_task, refused, unsupported,
};
use crate::formats::{Context, File};
use crate::model::graph::schedule::{Schedule, Step};
use crate::model::graph::{Graph, State};
use crate::model::index::{Index, ReferenceKind, SymbolKind};
use crate::syntax::checklist::{Mark, indent_of};
use crate::text::lines;

const ONLY_TICKS: &str =
    "is a list of checkboxes, so agentera can only start, finish and reopen its tasks; make other changes in an editor";

pub struct MarkdownPlan<'a> {
    context: &'a Context<'a>,
    list: MarkdownList<'a>,
    index: Index,
}

impl<D: Dialect> Editor for D {
    fn plan<'a>(
        &self,
        context: &'a Context<'a>,
        request: &RecordRequest,
    ) -> RecordResult<Box<dyn EditablePlan<'a> + 'a>> {
        let new_state = match request {
            RecordRequest::SetStatus { state, .. } if *state != State::Blocked => Some(*state),
            RecordRequest::StartNext { .. } | RecordRequest::ShowTask { .. } => None,
            _ => return Err(unsupported(context, ONLY_TICKS)),
        };
        let mut list = D::read(context.plan_file().ok_or_else(|| unsupported(context, "is not a task list"))?);
        if list.graph.is_over_limit() {
            return Err(refused("the list has too many dependencies to read; run `agentera check`"));
        }
        let (index, _) = super::read_index::<D>(Some(&list), &Vec::from_iter(context.files));
        if let Some(reference) = request.task() {
            list.add_group_line(reference, new_state.unwrap_or(State::Complete));
        }
        Ok(Box::new(MarkdownPlan { context, list, index }))
    }
}

impl<'a> EditablePlan<'a> for MarkdownPlan<'a> {
    fn path(&self) -> &Path {
        self.list.file.path()
    }

    fn file_of(&self, _task: usize) -> &'a File<'a> {
        self.list.file
    }

    fn graph(&self) -> &Graph<'a> {
        &self.list.graph
    }

    fn schedule(&self) -> Option<Schedule> {
        self.list.schedule()
    }

    fn group(&self, name: &str) -> Vec<usize> {
        let name = name.trim().trim_end_matches('.');
        let mut members = Vec::new();
        for task in self.list.graph.indices() {
            let id = &self.list.graph.task(task).id;
            let is_in_story = self.stories_of(task).any(|story| story.eq_ignore_ascii_case(name));
            if is_in_story || dotted_id::groups_of(id).chain([&**id]).any(|group| group == name) {
                members.push(task);
            }
        }
        members
    }

    /// The tasks above the first story are the set-up that every story needs.
    fn schedule_of_group(&self, members: &[usize]) -> Option<Schedule> {
        let first_story = self.list.graph.indices().find(|&task| self.stories_of(task).next().is_some());
        self.list.schedule_waiting_for(|task| task < first_story.unwrap_or(0) || members.binary_search(&task).is_ok())
    }

    fn find(&self, reference: &str) -> RecordResult<usize> {
        if self.list.graph.is_unread(reference) {
            return Err(refused(unread::refusal(reference)));
        }
        find_task(&self.list.graph, reference)
    }

    fn set_state(&self, task: usize, state: State) -> RecordResult<Edit> {
        Ok(self.list.tick(task, state))
    }

    fn acceptance(&self, task: usize) -> Vec<String> {
        let mut criteria = Vec::new();
        for requirement in self.index.cited_by(self.list.position_of(task)) {
            let requirement = &self.index.requirements[requirement];
            match requirement.kind {
                SymbolKind::Requirement => criteria.push(format!("{} {}", requirement.id, requirement.name)),
                SymbolKind::Group => criteria.push(requirement.name.clone()),
                _ => {}
            }
        }
        criteria
    }

    fn other_lines(&self, task: usize) -> Vec<String> {
        let extent = self.index.tasks[self.list.position_of(task)].extent.range();
        let lines = lines::within(self.list.file.document.text(), extent).skip(1).map(|line| line.text);
        let lines = Vec::from_iter(lines.skip_while(|line| line.trim().is_empty()));
        let filled = lines.iter().filter(|line| !line.trim().is_empty());
        let margin = filled.map(|line| indent_of(line)).min().unwrap_or(0);
        let mut shown = Vec::new();
        for line in lines {
            shown.push(format!("{}{}", " ".repeat(indent_of(line.trim_end()).saturating_sub(margin)), line.trim()));
        }
        shown
    }

    fn add_task(&self, _: &NewTask, _: &WriteContext) -> RecordResult<Proposal> {
        Err(unsupported(self.context, ONLY_TICKS))
    }

    fn archive(&self, _: bool, _: &WriteContext) -> RecordResult<Proposal> {
        Err(unsupported(self.context, ONLY_TICKS))
    }
}

impl MarkdownPlan<'_> {
    /// The tags such as `US2` on a task's line.
    fn stories_of(&self, task: usize) -> impl Iterator<Item = &str> {
        let references = self.index.references_in(self.list.position_of(task)).iter();
        let citations = references.filter(|reference| reference.kind == ReferenceKind::Citation);
        citations.map(|citation| citation.written.as_str()).filter(|written| written.starts_with("US"))
    }
}

impl MarkdownList<'_> {
    /// If `reference` names a group that has a line, adds that line to the graph, so that a command can change its
    /// box. For `task done`, the line depends on the group's required tasks, so they must be done first.
    fn add_group_line(&mut self, reference: &str, state: State) {
        let Some((id, members)) = self.graph.group(reference) else { return };
        let mut required = members.to_vec();
        required.retain(|&member| state == State::Complete && !self.graph.task(member).is_optional);
        let lines = self.checklist.tasks.iter().enumerate().filter(|(_, line)| line.id == id);
        let groups: Vec<_> = lines.map(|(position, line)| (position, line.text.trim_start())).collect();
        for (position, title) in groups {
            let group = self.graph.indices().len();
            let place = self.add(position, title, Step::default()).place;
            required.iter().for_each(|&member| self.graph.link(group, member, place));
        }
    }

    /// The edit that gives a task's box the mark for `state`. It is empty if the box has that mark already.
    fn tick(&self, task: usize, state: State) -> Edit {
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
