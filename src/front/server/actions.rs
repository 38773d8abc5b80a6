//! Code actions: fixes, and changes of a task's status.

use std::collections::HashMap;
use std::ops::Range;

use serde::Deserialize;
use serde_json::{Value, json};

use super::Server;
use super::documents::{Document, Identifier};
use super::positions::TextRange;
use crate::model::graph::State;
use crate::text::words::clipped;
use crate::text::{Splice, lines};
use crate::workspace::check::Diagnostic;
use crate::workspace::editor::{Action, ActionKind, Buffer};

pub const QUICK_FIX: &str = "quickfix";
pub const FIX_ALL: &str = "source.fixAll.agentera";
pub const SET_STATE: &str = "refactor.rewrite.agentera";

/// A title quotes the old and the new text if neither is longer than this.
const MAX_QUOTED_LENGTH: usize = 40;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ActionParams {
    text_document: Identifier,
    range: TextRange,
    #[serde(default)]
    context: ActionContext,
}

#[derive(Default, Deserialize)]
struct ActionContext {
    only: Option<Vec<String>>,
}

impl ActionContext {
    /// Kinds are nested, so `source` asks for `source.fixAll.agentera` too.
    fn names(&self, kind: &str) -> bool {
        let is_within = |wanted: &String| {
            kind.strip_prefix(wanted.as_str()).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
        };
        self.only.iter().flatten().any(is_within)
    }

    fn allows(&self, kind: &str) -> bool {
        self.only.is_none() || self.names(kind)
    }
}

impl Server<'_> {
    pub(super) fn code_actions(&mut self, params: ActionParams) -> Option<Value> {
        let document = self.documents.get(&params.text_document.uri)?;
        let files = self.documents.files_for(document, self.workspace.files);
        let buffer = Buffer { path: &document.path, files: &files };
        let range = params.range.offsets_in(&document.text, self.client.encoding);
        // In Neovim and Helix the range is the cursor, and their users expect the fixes of its whole line.
        let whole_lines =
            lines::start(&document.text, range.start).min(range.start)..lines::end(&document.text, range.end);

        let mut actions = Vec::new();
        if params.context.allows(QUICK_FIX) {
            actions = self.session.fixes(buffer, whole_lines);
            actions.dedup_by(|a, b| a.text == b.text);
        }
        if params.context.names(FIX_ALL) || (params.context.only.is_none() && !actions.is_empty()) {
            let all = self.session.fix_all(buffer);
            actions.extend(
                all.filter(|all| actions.iter().all(|one| one.text != all.text) || params.context.names(FIX_ALL)),
            );
        }
        if params.context.allows(SET_STATE) {
            actions.extend(self.session.task_actions(buffer, range.start));
        }
        Some(actions.iter().map(|action| self.code_action(document, action)).collect())
    }

    fn code_action(&self, document: &Document, action: &Action) -> Value {
        let file = self.client_file(document, &document.path, &document.text);
        let edit = self.workspace_edit(&[(&file, vec![difference(&document.text, &action.text)])]);
        match &action.kind {
            ActionKind::Fix(diagnostic, replaced) => json!({
                "title": title_of_fix(diagnostic, replaced, &document.text, &action.text),
                "kind": QUICK_FIX,
                "isPreferred": diagnostic.finding.has_safe_fix(),
                "diagnostics": [self.diagnostic(document, diagnostic, &mut HashMap::new())],
                "edit": edit,
            }),
            ActionKind::FixAll => json!({"title": "Make all safe fixes in this file", "kind": FIX_ALL, "edit": edit}),
            ActionKind::SetState { task, state } => {
                let task = clipped(task);
                let title = match state {
                    State::Running => format!("Start task {task}"),
                    State::Complete => format!("Mark task {task} as done"),
                    _ => format!("Reopen task {task}"),
                };
                json!({"title": title, "kind": SET_STATE, "edit": edit})
            }
        }
    }
}

/// A short fix is spelled out. The help of any other says what it does.
fn title_of_fix(diagnostic: &Diagnostic, replaced: &Range<usize>, old_text: &str, new_text: &str) -> String {
    let old = old_text.get(replaced.clone()).unwrap_or_default().trim();
    let new_end = (new_text.len() + replaced.end).saturating_sub(old_text.len());
    let new = new_text.get(replaced.start..new_end).unwrap_or_default().trim();
    let is_short =
        |text: &str| !text.is_empty() && text.chars().count() <= MAX_QUOTED_LENGTH && !text.contains(['\n', '\r']);
    let mut title = if is_short(old) && is_short(new) && old != new {
        let mark = if old.contains(' ') || new.contains(' ') { "`" } else { "" };
        format!("Replace {mark}{old}{mark} with {mark}{new}{mark}")
    } else {
        let mut help = diagnostic.finding.help.chars();
        help.next().into_iter().flat_map(char::to_uppercase).chain(help).collect()
    };
    if !diagnostic.finding.has_safe_fix() {
        title += " (may change the meaning)";
    }
    title
}

/// The one splice that turns `old` into `new`. It splits no character and no CRLF, which no position could name.
fn difference(old: &str, new: &str) -> Splice {
    let is_boundary = |text: &str, at: usize| {
        text.is_char_boundary(at) && !(text[..at].ends_with('\r') && text[at..].starts_with('\n'))
    };
    let mut start = old.bytes().zip(new.bytes()).take_while(|(a, b)| a == b).count();
    while !is_boundary(old, start) || !is_boundary(new, start) {
        start -= 1;
    }
    let mut kept = old[start..].bytes().rev().zip(new[start..].bytes().rev()).take_while(|(a, b)| a == b).count();
    while !is_boundary(old, old.len() - kept) || !is_boundary(new, new.len() - kept) {
        kept -= 1;
    }
    Splice::new(start..old.len() - kept, &new[start..new.len() - kept])
}
