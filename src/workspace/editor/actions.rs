//! The edits that an editor can offer: the fixes of `check --fix`, and the changes of the `task` commands.

use std::ops::Range;

use super::{Buffer, Session};
use crate::edit::fixes::remove_overlapping;
use crate::edit::{Applicability, Edit};
use crate::finding::Finding;
use crate::formats::recording::RecordRequest;
use crate::model::graph::State;
use crate::workspace::check::{Diagnostic, Options};
use crate::workspace::draft::Draft;
use crate::workspace::record;

/// Each fix is proven by parsing the file again, so a selection of a whole file gets only its first ones.
const MAX_FIXES: usize = 20;

pub struct Action {
    pub kind: ActionKind,
    /// The file's whole text afterwards.
    pub text: String,
}

pub enum ActionKind {
    /// The range is what it replaces in the old text.
    Fix(Box<Diagnostic>, Range<usize>),
    FixAll,
    SetState {
        task: String,
        state: State,
    },
}

impl Session<'_> {
    /// A fix for each finding that touches `range`.
    pub fn fixes(&mut self, buffer: Buffer, range: Range<usize>) -> Vec<Action> {
        let Some(selection) = buffer.select() else { return Vec::new() };
        let mut diagnostics =
            self.run(buffer, &selection, Options { keeps_text: true, ..Options::default() }).diagnostics;
        diagnostics.retain(|it| it.location.source.path == buffer.path && it.finding.fix.is_some());
        let is_wanted =
            |it: &Diagnostic| it.location.span.start() <= range.end && range.start <= it.location.span.end();
        if !diagnostics.iter().any(is_wanted) {
            return Vec::new();
        }
        let job = &selection.jobs[0];
        let member = job.unit.members.iter().find(|member| member.path == buffer.path);
        let config = selection.configs.get(&job.roots.project);
        let (Some(member), Some(config), Ok(bytes)) = (member, config, buffer.files.bytes(buffer.path)) else {
            return Vec::new();
        };
        let (draft, _) = Draft::new(member, bytes, config);

        let mut proven = Vec::new();
        for (position, diagnostic) in diagnostics.iter().enumerate().filter(|(_, it)| is_wanted(it)).take(MAX_FIXES) {
            let edits = edits_for(&diagnostic.finding, &diagnostics);
            if let (Some(first), Some(last), Some(fixed)) = (edits.first(), edits.last(), draft.try_edits(&edits)) {
                proven.push((
                    position,
                    first.extent().start..last.extent().end,
                    fixed.file().document.text().to_owned(),
                ));
            }
        }
        let mut actions = Vec::new();
        for (position, extent, text) in proven.into_iter().rev() {
            actions.push(Action { kind: ActionKind::Fix(diagnostics.swap_remove(position).into(), extent), text });
        }
        actions.reverse();
        actions
    }

    /// The text that `check --fix` would write. None if it would change nothing.
    pub fn fix_all(&mut self, buffer: Buffer) -> Option<Action> {
        let options = Options { fix: Some(Applicability::Safe), ..Options::default() };
        let changes = self.run(buffer, &buffer.select()?, options).changes;
        let bytes = changes.into_iter().find(|change| change.path == buffer.path)?.after?;
        Some(Action { kind: ActionKind::FixAll, text: String::from_utf8(bytes).ok()? })
    }

    /// Starts, finishes or reopens the task at `offset`, wherever the `task` command would not refuse.
    pub fn task_actions(&mut self, buffer: Buffer, offset: usize) -> Vec<Action> {
        let Some(view) = self.view(buffer) else { return Vec::new() };
        let Some(task) = view.task_at(offset) else { return Vec::new() };
        let states: &[State] = match task.state {
            State::Pending => &[State::Running, State::Complete],
            state if state.is_finished() => &[State::Pending],
            _ => &[State::Running, State::Complete, State::Pending],
        };
        let mut actions = Vec::new();
        for &state in states {
            if let Some(text) = self.with_state(buffer, &task.id, state) {
                actions.push(Action { kind: ActionKind::SetState { task: task.id.clone(), state }, text });
            }
        }
        actions
    }

    fn with_state(&mut self, buffer: Buffer, task: &str, state: State) -> Option<String> {
        let selection = buffer.select()?;
        let roots = selection.jobs[0].roots.clone();
        let scheduler = self.scheduler_of(&selection);
        let request = RecordRequest::SetStatus { task: task.into(), state, is_forced: false };
        let root = roots.project.as_deref().unwrap_or(buffer.path);
        let worktrees = scheduler.worktrees_of(&roots)?;
        let planned = record::record_in(self.workspace, buffer.files, root, selection, worktrees, &request).ok()?;
        String::from_utf8(planned.changes.into_iter().find(|change| change.path == buffer.path)?.after?).ok()
    }
}

/// The edits that carry out a finding's fix, in the order of the file.
fn edits_for<'a>(finding: &'a Finding, all: &'a [Diagnostic]) -> Vec<&'a Edit> {
    let mut findings = vec![finding];
    if finding.rule.is_fixed_with_its_siblings() {
        let others = all.iter().map(|diagnostic| &diagnostic.finding);
        findings = others
            .filter(|other| other.rule.is_fixed_with_its_siblings() && other.subject == finding.subject)
            .collect();
    }
    let mut edits = Vec::from_iter(findings.into_iter().filter_map(|finding| Some(&finding.fix.as_ref()?.edit)));
    remove_overlapping(&mut edits, |edit| edit);
    edits
}
