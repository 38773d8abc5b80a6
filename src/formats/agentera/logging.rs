//! Adds a cycle to the progress log, and lists the cycles for `status`.

use std::cmp::Reverse;
use std::collections::HashSet;

use super::log::Log;
use super::progress::PENDING;
use super::recording::{editable_root, uneditable};
use super::{PROGRESS, compaction, entities, layout};
use crate::edit::{self, Edit, ListItem};
use crate::formats::Context;
use crate::formats::recording::{
    CycleSummary, FileEdit, NewCycle, Proposal, RecordResult, RecordedItem, WriteContext, refused,
};
use crate::model::schema::Edition;
use crate::syntax::{Data, Node};
use crate::text::words::{self, plural};

/// If compaction would drop more cycles than this, `log add` leaves it to `check compact`.
const MAX_DROPPED: usize = 10;

/// The cycles of a unit in either layout, newest first.
pub fn cycles(context: &Context) -> Vec<CycleSummary> {
    if entities::is_whole_tree(context) {
        return entities::cycles(context);
    }
    let mut cycles = Vec::from_iter(context.records_of(&PROGRESS).flat_map(|(_, root)| Log::new(root).entries));
    cycles.sort_by_key(|cycle| Reverse(cycle.number));
    let records = cycles.iter().map(|cycle| cycle.record);
    records.map(|record| CycleSummary::new(record.text("number").unwrap_or_default(), record)).collect()
}

pub fn add_cycle(context: &Context, cycle: &NewCycle, write_context: &WriteContext) -> RecordResult<Proposal> {
    let timestamp = Data::Text(write_context.now.format("%Y-%m-%d %H:%M").to_string());
    let as_data = |(key, text): &(&'static str, String)| (*key, Data::text(text));
    let mut fields = vec![("timestamp", timestamp)];
    fields.extend(cycle.fields.iter().map(as_data));
    fields.push(("context", Data::map(cycle.context.iter().map(as_data))));

    if entities::is_whole_tree(context) {
        let (id, path, edit) = entities::add_cycle(context, write_context.root, fields);
        let note = cycle.commit.as_ref().map(|_| "The commit was left out, because this layout has none.".into());
        return Ok(Proposal::new(vec![edit], path, RecordedItem::Cycle { id }).with_note(note));
    }

    let file = context.files_of(&PROGRESS).next();
    let log = file.map(|file| editable_root(file, &["cycles", "archive"])).transpose()?.map(Log::new);
    let highest = log.iter().flat_map(Log::numbers).map(|(number, _)| number).max().unwrap_or(0);
    let id = highest.saturating_add(1).to_string();
    fields.insert(0, ("number", Data::unquoted(&id)));
    if let Some(commit) = cycle.commit.as_deref().or(default_commit(log.as_ref(), context.edition)) {
        let after_what = fields.iter().position(|(key, _)| *key == "what").map_or(fields.len(), |index| index + 1);
        fields.insert(after_what, ("commit", Data::text(commit)));
    }
    let (newest, item) = (Data::map(fields), RecordedItem::Cycle { id });

    let Some((file, log)) = file.zip(log) else {
        let path = layout::locate(write_context.root, write_context.snapshot, &PROGRESS)?;
        let text = edit::new_file(&Data::map([("cycles", Data::List(vec![newest]))]), None);
        return Ok(Proposal::new(vec![FileEdit::Write(path.clone(), &PROGRESS, text)], path, item));
    };
    if log.entries.iter().any(|cycle| cycle.record.node.repeats("number")) {
        return Err(refused("a cycle has `number` twice, so the highest number is not known; run `agentera check`"));
    }
    let (edit, note) = if cycle.compacts { add_and_compact(&log, newest) } else { (add_on_top(&log, newest), None) };
    let edit = edit.ok_or_else(|| uneditable(log.record, "cycles"))?;
    Ok(Proposal::new(vec![FileEdit::Edit(file.index, edit)], file.path(), item).with_note(note))
}

/// A log in which no cycle has a `commit` is of the later edition, whatever the configuration says.
fn default_commit(log: Option<&Log>, edition: Edition) -> Option<&'static str> {
    let cycles = log.map_or(&[][..], |log| &log.entries);
    let has_commits = cycles.is_empty() || cycles.iter().any(|cycle| cycle.record.entry("commit").is_some());
    (edition == Edition::default() && has_commits).then_some(PENDING)
}

fn add_on_top(log: &Log, newest: Data) -> Option<Edit> {
    let items = [ListItem::New(newest)].into_iter().chain((0..log.entries.len()).map(ListItem::Kept));
    Edit::set_items(log.record.node, log.record.written_key("cycles"), items.collect())
}

/// Compacts only where that is safe. Returns the edit, and a note that says what happened to the old cycles.
fn add_and_compact(log: &Log, newest: Data) -> (Option<Edit>, Option<String>) {
    if let Some(reason) = reason_not_to_compact(log) {
        let is_due = log.entries.len() >= log.thresholds().full;
        return (add_on_top(log, newest), is_due.then(|| format!("The log was not compacted: {reason}.")));
    }
    let Some(compaction) = compaction::add_and_compact(log, Some(newest.clone())) else { return (None, None) };
    let (shortened, dropped) = (compaction.shortened.len(), compaction.dropped.len());
    if dropped > MAX_DROPPED {
        let advice = "To compact it, run `agentera check compact --apply`.";
        let note = format!("The log was not compacted, because that would drop {dropped} old cycles. {advice}");
        return (add_on_top(log, newest), Some(note));
    }
    let counts = [("shortened", shortened), ("dropped", dropped)].into_iter().filter(|&(_, count)| count > 0);
    let done = words::list(counts.map(|(verb, count)| format!("{verb} {}", plural(count, "old cycle"))), "and");
    (Some(compaction.edit), (!done.is_empty()).then(|| format!("Compaction {done}.")))
}

fn reason_not_to_compact(log: &Log) -> Option<String> {
    // A cycle that has lost its first line is read as more keys of the cycle above it, and would be dropped with it.
    let mut records = log.entries.iter().map(|cycle| cycle.record).chain(log.archive.iter().map(|row| row.record));
    if let Some(record) = records.find(|record| has_repeated_key(record.node)) {
        return Some(format!("{} has a key twice, so it may be two cycles", record.name()));
    }
    compaction::ordering_error(log).map(|(_, reason)| reason)
}

fn has_repeated_key(node: Node) -> bool {
    let mut seen = HashSet::new();
    node.entries().any(|(key, value)| !seen.insert(key.text()) || has_repeated_key(value))
}
