//! Hovers and inlay hints.

use serde::Deserialize;
use serde_json::{Value, json};

use super::Server;
use super::documents::{Identifier, PositionParams};
use super::positions::TextRange;
use crate::front::report::terminal::{cut, one_line};
use crate::model::graph::State;
use crate::model::graph::schedule::{Readiness, ScheduledTask};
use crate::model::index::Symbol;
use crate::text::{lines, words};
use crate::workspace::editor::{Buffer, Target, View};

const MAX_LINES_OF_A_TEXT: usize = 30;
const MAX_TASKS: usize = 12;
const MAX_NAME_WIDTH: usize = 80;
const MAX_AWAITED: usize = 3;
const MAX_BRANCH_WIDTH: usize = 40;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct HintParams {
    text_document: Identifier,
    range: TextRange,
}

impl Server<'_> {
    pub(super) fn hover(&self, at: PositionParams) -> Option<Value> {
        let (document, view, offset) = self.view_at(&at)?;
        let target = view.target_at(offset)?;
        let symbol = view.symbol(target);
        let style = Style { is_markdown: self.client.shows_markdown };
        let (place, text) = match (view.reference_at(offset), target) {
            (Some(reference), Target::Task(_)) => (reference.place, style.task(symbol)),
            (Some(reference), Target::Requirement(position)) => (reference.place, style.requirement(&view, position)),
            // A hover over all of a requirement's text would be in the way of whoever reads it.
            (None, Target::Requirement(position)) if offset <= symbol.place.span.end() => {
                (symbol.place, style.tasks_of(&view, position)?)
            }
            (None, _) => return None,
        };
        let range = self.client_file(document, &document.path, &document.text).positions.range(place.span.range());
        Some(
            json!({"contents": {"kind": if style.is_markdown { "markdown" } else { "plaintext" }, "value": text}, "range": range}),
        )
    }

    pub(super) fn inlay_hints(&mut self, params: HintParams) -> Option<Value> {
        let document = self.documents.get(&params.text_document.uri)?;
        let files = self.documents.files_for(document, self.workspace.files);
        let tasks = self.session.tasks(Buffer { path: &document.path, files: &files });
        let positions = self.client_file(document, &document.path, &document.text).positions;
        let mut hints = Vec::new();
        for (task, awaited) in &tasks {
            let start = task.place.span.start();
            let is_visible =
                (params.range.start.line..=params.range.end.line).contains(&positions.position(start).line);
            if let Some(label) = hint_for(task, awaited).filter(|_| is_visible) {
                hints.push(json!({"position": positions.position(lines::end(&document.text, start)), "label": label, "paddingLeft": true}));
            }
        }
        Some(hints.into())
    }
}

fn hint_for(task: &ScheduledTask, awaited: &[String]) -> Option<String> {
    if let Some(claim) = &task.claim {
        let place = claim.branch.clone().unwrap_or_else(|| claim.worktree.display().to_string());
        return Some(format!("{} on {}", word_for(claim.state), cut(&place, MAX_BRANCH_WIDTH)));
    }
    match task.readiness {
        Readiness::Ready => Some("ready".into()),
        Readiness::Queued => Some("queued".into()),
        Readiness::Waiting if awaited.is_empty() => Some("on hold".into()),
        Readiness::Waiting if awaited.len() > MAX_AWAITED => Some(format!(
            "waits on {} and {} more",
            awaited[..MAX_AWAITED - 1].join(", "),
            awaited.len() - (MAX_AWAITED - 1)
        )),
        Readiness::Waiting => Some(format!("waits on {}", words::list(awaited, "and"))),
        _ => None,
    }
}

pub fn word_for(state: State) -> &'static str {
    match state {
        State::Pending => "open",
        State::Running => "running",
        State::Complete => "done",
        other => other.word(),
    }
}

/// Writes a hover, in which a user's text stays text.
#[derive(Clone, Copy)]
struct Style {
    is_markdown: bool,
}

impl Style {
    fn text(self, text: &str) -> String {
        let mut escaped = String::new();
        for character in text.chars() {
            if self.is_markdown && "\\`*_[]<>&#~|$!".contains(character) {
                escaped.push('\\');
            }
            escaped.push(character);
        }
        escaped
    }

    fn bold(self, text: &str) -> String {
        if self.is_markdown { format!("**{}**", self.text(text)) } else { text.into() }
    }

    fn task(self, task: &Symbol) -> String {
        format!(
            "{} {} ({})",
            self.bold(&task.id),
            self.text(&one_line(task.bare_name(), MAX_NAME_WIDTH)),
            word_for(task.state)
        )
    }

    /// A requirement that has criteria is shown with them.
    fn requirement(self, view: &View, position: usize) -> String {
        let all = &view.index.requirements;
        if view.index.has_named_requirements {
            return self.named_requirement(&all[position]);
        }
        let criteria = all[position + 1..].iter().take_while(|criterion| criterion.parent == Some(position));
        let mut lines = Vec::new();
        for symbol in [&all[position]].into_iter().chain(criteria) {
            let mut own =
                symbol.bare_name().lines().map(str::trim).filter(|line| !line.is_empty()).map(|line| self.text(line));
            lines.push(format!("{} {}", self.bold(&symbol.id), own.next().unwrap_or_default()));
            lines.extend(own);
        }
        first_lines(lines).join(if self.is_markdown { "  \n" } else { "\n" })
    }

    /// OpenSpec's requirements have headings and lists in them, so the text is shown as it is written.
    fn named_requirement(self, requirement: &Symbol) -> String {
        let text = first_lines(requirement.bare_name().lines().map(String::from).collect()).join("\n");
        if !self.is_markdown {
            return format!("{}\n{text}", requirement.id);
        }
        let longest_run = text.split(|character| character != '`').map(str::len).max().unwrap_or_default();
        let fence = "`".repeat(longest_run.max(2) + 1);
        format!("{}\n{fence}markdown\n{text}\n{fence}", self.bold(&requirement.id))
    }

    /// None where there is no list that could cite it.
    fn tasks_of(self, view: &View, position: usize) -> Option<String> {
        if view.index.tasks.is_empty() {
            return None;
        }
        let tasks = view.index.tasks_citing(position);
        if tasks.is_empty() {
            return Some("No task cites this.".into());
        }
        let mut lines = Vec::from_iter(
            tasks.iter().take(MAX_TASKS).map(|&task| format!("- {}", self.task(&view.index.tasks[task]))),
        );
        if tasks.len() > MAX_TASKS {
            lines.push(format!("- and {} more", tasks.len() - MAX_TASKS));
        }
        Some(format!("Cited by:\n{}", lines.join("\n")))
    }
}

fn first_lines(mut lines: Vec<String>) -> Vec<String> {
    if lines.len() > MAX_LINES_OF_A_TEXT {
        lines.truncate(MAX_LINES_OF_A_TEXT);
        lines.push("…".into());
    }
    lines
}
