//! Sorts the changes of a review into sections and rows.

use std::cmp::Reverse;
use std::fmt::Display;

use strum::IntoEnumIterator;

use crate::formats::review::{ChangeKind, EntryChange, RequirementChange, RequirementChangeKind};
use crate::model::graph::State;
use crate::text::words::plural;
use crate::workspace::review::{ChangedFile, Review};

/// A long text that was reworded is shown from so many words before its first difference.
const WORDS_BEFORE_DIFFERENCE: usize = 5;
/// If the first difference is within so many words, the text is shown from its start.
const MAX_COMMON_WORDS: usize = 12;

const MAX_FINDINGS_OF_A_FILE: usize = 10;

pub struct Section<'a> {
    pub title: &'static str,
    /// Whether its rows are shown in full.
    pub is_urgent: bool,
    pub groups: Vec<Group<'a>>,
}

/// The rows of one file.
pub struct Group<'a> {
    pub path: &'a str,
    /// For example, `2 added, 1 finished`.
    pub counts: String,
    pub rows: Vec<Row>,
    /// How many more rows there would be.
    pub left_out: usize,
}

/// The labels are our own words. All else is a user's text.
pub struct Row {
    pub label: String,
    pub id: String,
    pub text: String,
    pub notes: Vec<(&'static str, String)>,
}

pub fn sections(review: &Review) -> Vec<Section<'_>> {
    let (mut urgent, mut requirements, mut tasks, mut others) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for (path, file) in &review.files {
        let mut urgent_rows = Vec::new();
        let mut requirement_rows = Vec::new();
        let mut task_rows = Vec::new();
        for change in &file.requirements {
            let rows = if change.needs_look() { &mut urgent_rows } else { &mut requirement_rows };
            rows.push(requirement_row(change));
        }
        for changes in file.entries.chunk_by(is_same_task) {
            let rows = if needs_look(changes) { &mut urgent_rows } else { &mut task_rows };
            rows.push(task_row(changes));
        }
        add_group(&mut urgent, path, String::new(), urgent_rows);
        add_group(&mut requirements, path, requirement_counts(&[file]).join(", "), requirement_rows);
        add_group(&mut tasks, path, entry_counts(&[file]).join(", "), task_rows);
        if !file.has_rows() {
            others.push(Group { path, counts: String::new(), rows: Vec::new(), left_out: 0 });
        }
    }
    let mut sections = vec![
        Section { title: "Needs a look", is_urgent: true, groups: urgent },
        Section { title: "New findings", is_urgent: true, groups: findings(review) },
        Section { title: "Requirements", is_urgent: false, groups: requirements },
        Section { title: "Work", is_urgent: false, groups: tasks },
        Section { title: "Changed in other ways", is_urgent: false, groups: others },
    ];
    sections.retain(|section| !section.groups.is_empty());
    sections
}

fn add_group<'a>(groups: &mut Vec<Group<'a>>, path: &'a str, counts: String, rows: Vec<Row>) {
    if !rows.is_empty() {
        groups.push(Group { path, counts, rows, left_out: 0 });
    }
}

fn findings(review: &Review) -> Vec<Group<'_>> {
    let mut groups = Vec::new();
    for in_file in review.checked.diagnostics.chunk_by(|a, b| a.location.source.path == b.location.source.path) {
        let mut worst_first = Vec::from_iter(in_file);
        worst_first.sort_by_key(|diagnostic| Reverse(diagnostic.level));
        let rows = worst_first.into_iter().take(MAX_FINDINGS_OF_A_FILE).map(|diagnostic| Row {
            label: diagnostic.level.name().into(),
            id: diagnostic.finding.rule.name().into(),
            text: format!("line {}: {}", diagnostic.location.start.line, diagnostic.finding.message),
            notes: Vec::new(),
        });
        let path = &in_file[0].location.source.display_path;
        let left_out = in_file.len().saturating_sub(MAX_FINDINGS_OF_A_FILE);
        groups.push(Group { path, counts: String::new(), rows: rows.collect(), left_out });
    }
    groups
}

/// A task that was removed may have the id and the name of one that was added, if the plan is another one.
fn is_same_task(a: &EntryChange, b: &EntryChange) -> bool {
    a.id == b.id && a.name == b.name && a.change != b.change && b.change != ChangeKind::Removed
}

/// A task that was reworded as it was ticked may have been made to fit what was done.
fn needs_look(changes: &[EntryChange]) -> bool {
    let is_finished = changes.iter().any(|it| it.change == ChangeKind::Finished);
    let is_reworded = changes.iter().any(|it| it.old_name.is_some() || it.fields.contains(&"acceptance"));
    (is_finished && is_reworded) || changes[0].open.is_some_and(|open| open > 0)
}

fn task_row(changes: &[EntryChange]) -> Row {
    let first = &changes[0];
    let label = Vec::from_iter(changes.iter().map(|it| it.change.to_string())).join(", ");
    let text = if first.name == first.id { String::new() } else { first.name.clone() };
    let mut row = Row { label, id: first.id.clone(), text, notes: Vec::new() };
    for change in changes {
        row.notes.extend(change.old_id.clone().map(|id| ("old id:", id)));
        if let Some(old_name) = &change.old_name {
            let [old, new] = from_first_difference(old_name, &change.name);
            row.text = new;
            row.notes.push(("was:", old));
        }
        let fields = Vec::from_iter(change.fields.iter().copied().filter(|field| *field != "name"));
        if !fields.is_empty() {
            row.notes.push(("changed:", fields.join(", ")));
        }
        row.notes.extend(change.open.filter(|&open| open > 0).map(|open| ("with", plural(open, "open task"))));
    }
    row
}

fn requirement_row(change: &RequirementChange) -> Row {
    let label = match change.change {
        RequirementChangeKind::Added if change.is_uncited => "added, uncited".into(),
        RequirementChangeKind::Renumbered if change.is_named => "renamed".into(),
        kind => kind.to_string(),
    };
    let statement = change.text.split_once("\n#").filter(|_| change.is_named).map_or(&*change.text, |(above, _)| above);
    let mut row = Row { label, id: change.id.clone(), text: statement.trim_end().into(), notes: Vec::new() };
    row.notes.extend(change.old_id.clone().map(|id| (if change.is_named { "old name:" } else { "old id:" }, id)));
    if let Some(old_text) = &change.old_text {
        let [old, new] = from_first_difference(old_text, &change.text);
        row.text = new;
        if change.needs_look() {
            row.notes.push(("was:", old));
        }
    }
    // Some of these tasks cite the old id and some the new one. The findings say which of them are wrong.
    if change.change == RequirementChangeKind::Renumbered {
        return row;
    }
    for label in ["finished:", "running:", "open:", "removed:"] {
        let tasks = change.tasks.iter().filter(|task| label_of(task.state) == label);
        let ids = Vec::from_iter(tasks.map(|task| task.id.as_str()));
        if !ids.is_empty() {
            row.notes.push((label, ids.join(", ")));
        }
    }
    row
}

fn label_of(state: Option<State>) -> &'static str {
    match state {
        None => "removed:",
        Some(state) if state.is_finished() => "finished:",
        Some(State::Running) => "running:",
        Some(_) => "open:",
    }
}

/// Leaves out a long start that the two texts share, so that the difference is not cut off.
fn from_first_difference(old: &str, new: &str) -> [String; 2] {
    let common = old.split_whitespace().zip(new.split_whitespace()).take_while(|(a, b)| a == b).count();
    if common <= MAX_COMMON_WORDS {
        return [old.into(), new.into()];
    }
    [old, new].map(|text| {
        format!("… {}", Vec::from_iter(text.split_whitespace().skip(common - WORDS_BEFORE_DIFFERENCE)).join(" "))
    })
}

/// For example, `1 requirement reworded, 2 added, 1 finished`.
pub fn totals(review: &Review) -> String {
    let files = Vec::from_iter(review.files.values());
    let mut parts = entry_counts(&files);
    let requirements = files.iter().map(|file| file.requirements.len()).sum();
    let others = files.iter().filter(|file| !file.has_rows()).count();
    let other_files = if parts.is_empty() && requirements == 0 { "file" } else { "other file" };
    for (count, noun) in [(requirements, "requirement"), (others, other_files)] {
        if count > 0 {
            parts.push(format!("{} changed", plural(count, noun)));
        }
    }
    if !review.checked.diagnostics.is_empty() {
        parts.push(plural(review.checked.diagnostics.len(), "new finding"));
    }
    if parts.is_empty() { "no plan, task or requirement changed".into() } else { parts.join(", ") }
}

fn entry_counts(files: &[&ChangedFile]) -> Vec<String> {
    counts(ChangeKind::iter(), &Vec::from_iter(files.iter().flat_map(|file| &file.entries).map(|it| it.change)))
}

fn requirement_counts(files: &[&ChangedFile]) -> Vec<String> {
    counts(
        RequirementChangeKind::iter(),
        &Vec::from_iter(files.iter().flat_map(|file| &file.requirements).map(|it| it.change)),
    )
}

fn counts<K: Display + PartialEq>(kinds: impl Iterator<Item = K>, changes: &[K]) -> Vec<String> {
    let mut parts = Vec::new();
    for kind in kinds {
        let count = changes.iter().filter(|change| **change == kind).count();
        if count > 0 {
            parts.push(format!("{count} {kind}"));
        }
    }
    parts
}
