//! What `task`, `log add` and `plan archive` say.

use serde_json::{Value, json};

use crate::formats::recording::{RecordRequest, status_of};
use crate::model::graph::State;
use crate::workspace::Workspace;
use crate::workspace::attempt::Verdict;
use crate::workspace::check::Diagnostic;

pub struct Report<'a> {
    pub workspace: &'a Workspace,
    pub request: &'a RecordRequest,
    pub verdict: &'a Verdict,
    pub has_changed: bool,
}

impl Report<'_> {
    pub fn lines(&self) -> Vec<String> {
        let (path, entry) = match self.verdict {
            Verdict::Recorded(path, entry) => (self.workspace.shown(path), entry),
            Verdict::Declined(reason) => return vec![format!("refused: {reason}")],
            Verdict::Unreadable(errors) => return refusal("the file must be mended first", errors, true),
            // The places of these lie in a text that was never written.
            Verdict::Faulty(errors) => return refusal("this would add an error", errors, false),
        };
        let (id, name) = (&entry.id, &entry.name);
        let line = match (self.request, self.has_changed) {
            (RecordRequest::SetStatus(change), true) => format!("Task {id} is now {}: {name}", change.state.word()),
            (RecordRequest::SetStatus(change), false) => {
                format!("Task {id} was {} already: {name}", change.state.word())
            }
            (RecordRequest::AddTask(_), _) => format!("Added task {id}: {name}"),
            (RecordRequest::AddCycle(_), _) => format!("Added cycle {id} to {path}."),
            (RecordRequest::ArchivePlan { .. }, true) => {
                format!("Archived the plan in {path}. `agentera init` starts the next.")
            }
            (RecordRequest::ArchivePlan { .. }, false) => format!("The plan in {path} was archived already."),
        };
        [line].into_iter().chain(entry.note.clone()).collect()
    }

    pub fn json(&self) -> Value {
        let Verdict::Recorded(path, entry) = self.verdict else {
            return json!({"version": 1, "refused": self.lines().join("\n").trim_start_matches("refused: ")});
        };
        let mut json = json!({"version": 1, "path": self.workspace.shown(path)});
        let task = |state: State| json!({"id": entry.id, "name": entry.name, "status": status_of(state)});
        match self.request {
            RecordRequest::SetStatus(change) => json["task"] = task(change.state),
            RecordRequest::AddTask(_) => json["task"] = task(State::Pending),
            RecordRequest::AddCycle(_) => json["cycle"] = json!({"id": entry.id}),
            RecordRequest::ArchivePlan { .. } => {}
        }
        json["note"] = entry.note.clone().into();
        json
    }
}

fn refusal(reason: &str, errors: &[Diagnostic], shows_places: bool) -> Vec<String> {
    const MOST_SHOWN: usize = 5;
    let describe = |Diagnostic { finding, location, .. }: &Diagnostic| {
        let place = format!("{}:{}:{}: ", location.source.shown, location.start.line, location.start.column);
        let place = if shows_places { &place } else { "" };
        [format!("  {place}error[{}] {}", finding.rule.name(), finding.message), format!("    help: {}", finding.help)]
    };
    [format!("refused: {reason}")].into_iter().chain(errors.iter().take(MOST_SHOWN).flat_map(describe)).collect()
}
