//! Merges two branches' versions of a Markdown task list.
//!
//! Each task first gets its merged id, mark and text in all three versions, wherever it is in each. What is left for
//! the merge by lines is then the tasks that were added, removed or moved, and the text around them. A result without
//! a conflict is read again and proven.

mod ids;
mod lines;
mod placement;
mod taken_ids;
mod tasks;
mod version;

use std::collections::HashSet;

use lines::{ListLine, MergedLines};
use taken_ids::shared_ids;
use tasks::MatchedTask;
use version::ListVersion;

use super::Dialect;
use crate::formats::merging::{Merge, MergeInput, MergeOutput, Unmergeable};
use crate::formats::{File, merge_proof};
use crate::syntax::Document;
use crate::text::three_way::{Side, ThreeWay};
use crate::text::words::quoted;
use crate::text::{BOM, lines::line_break};

impl<D: Dialect> Merge for D {
    fn merge(&self, input: &MergeInput) -> Result<MergeOutput, Unmergeable> {
        merge(input)
    }
}

fn merge(input: &MergeInput) -> Result<MergeOutput, Unmergeable> {
    let mut versions = input.files.map(|file| ListVersion::new(file));
    let tasks = tasks::match_tasks(&mut versions);
    let keeper = ids::keeper(&tasks, &versions, input);
    let (new_ids, renumbered) = ids::merged_ids(&tasks, &versions, keeper)?;
    for side in Side::BRANCHES {
        ids::refuse_other_uses(&versions, side, &new_ids[side])?;
    }

    let mut conflicts = Vec::new();
    let mut marks = ThreeWay::<Vec<(usize, String)>>::default();
    for task in &tasks {
        let Some(mark) = tasks::merged_mark(task, &versions, input.prefer, &mut conflicts) else { continue };
        for side in Side::ALL {
            marks[side].extend(task.position[side].map(|position| (position, mark.clone())));
        }
    }
    for side in Side::ALL {
        versions[side].rewrite(&new_ids[side], &marks[side]);
    }
    let doubt = tasks::first_doubt(&tasks, &versions);
    for task in &tasks {
        share_text(task, &mut versions);
    }
    let our_line_break = line_break(input.files.ours.document.text());
    for line in &mut versions.theirs.lines {
        line.ending = our_line_break;
    }

    let merged = lines::merge(&versions.map(|version| version.lines.clone()), keeper, input.prefer);
    conflicts.extend(merged.conflicts.iter().map(|line| format!("both sides changed the line {}", quoted(line))));
    let text = join_lines(&merged.lines, input.files.map(|file| file.document.text()));
    if let Some(doubt) = doubt {
        // Markers around the task's line show the doubt, unless ids were moved on the strength of an uncertain match.
        let has_moved_ids = Side::ALL.iter().any(|&side| !new_ids[side].is_empty());
        if has_moved_ids || !doubt.is_on_own_line || merged.conflicts.is_empty() {
            return Err(Unmergeable(doubt.reason));
        }
    }
    if conflicts.is_empty() {
        prove(&text, &merged, &tasks, &versions, input.files.ours)?;
    }
    Ok(MergeOutput { text, conflicts, renumbered })
}

/// Gives a task's line the same text in every version, so that one side may edit it while the other moves it.
fn share_text(task: &MatchedTask, versions: &mut ThreeWay<ListVersion>) {
    let Ok(lines) = ThreeWay::try_from_fn(|side| task.position[side].map(|it| versions[side].line_of(it)).ok_or(()))
    else {
        return;
    };
    let texts = ThreeWay::from_fn(|side| versions[side].lines[lines[side]].text.clone());
    if let Some(winner) = texts.winner() {
        for side in Side::ALL {
            versions[side].lines[lines[side]].text.clone_from(&texts[winner]);
        }
    }
}

/// The byte-order mark is ours. Whether the last line has a line break is merged like any other change.
fn join_lines(merged: &[ListLine], texts: ThreeWay<&str>) -> String {
    let mut text = String::from(if texts.ours.starts_with(BOM) { BOM } else { "" });
    let has_final_break = texts.map(|text| text.is_empty() || text.ends_with(['\n', '\r']));
    let has_final_break = has_final_break[has_final_break.winner().unwrap_or(Side::Ours)];
    for (index, line) in merged.iter().enumerate() {
        text.push_str(&line.text);
        if has_final_break || index + 1 < merged.len() {
            text.push_str(if line.ending.is_empty() { line_break(texts.ours) } else { line.ending });
        }
    }
    text
}

/// Reads the merged text again, and fails unless it says what the two sides meant.
fn prove(
    text: &str,
    merged: &MergedLines,
    tasks: &[MatchedTask],
    versions: &ThreeWay<ListVersion>,
    ours: &File,
) -> Result<(), Unmergeable> {
    if let Some(line) = &merged.misplaced {
        return Err(Unmergeable(format!("the task above the new line {} is gone", quoted(line))));
    }
    let file = File { document: Document::read(0, text.into(), ours.kind.syntax, &|_| false).0, ..*ours };
    let result = ListVersion::new(&file);
    let positions = Vec::from_iter(tasks.iter().map(|task| task.position));
    let order = Vec::from_iter(merged.lines.iter().filter_map(|line| line.task));
    merge_proof::prove(versions.map(|version| &version.index), &positions, &order, &result.index)?;
    placement::prove(versions, tasks, &order, &result)?;

    let written: HashSet<&String> = versions.ours.skeletons.iter().chain(&versions.theirs.skeletons).collect();
    if let Some(line) = result.skeletons.iter().position(|skeleton| !written.contains(skeleton)) {
        return Err(Unmergeable(format!("neither side wrote the line {}", quoted(result.lines[line].text.trim()))));
    }
    // A repeated id is only a warning in some lists, so the check for new errors would let it pass.
    let old_repeats = &shared_ids(&versions.ours.index) | &shared_ids(&versions.theirs.index);
    match shared_ids(&result.index).difference(&old_repeats).next() {
        Some(id) => Err(Unmergeable(format!("two tasks would have the id {}", quoted(id)))),
        None => Ok(()),
    }
}
