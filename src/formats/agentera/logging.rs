//! Adding a cycle to the log, and reading the newest back.

use std::cmp::Reverse;

use super::progress::Progress;
use super::recording::{root_of, uneditable};
use super::{PROGRESS, backfill, compaction, layout, progress_rules};
use crate::edit::{self, Edit, ListItem};
use crate::formats::Context;
use crate::formats::recording::{Answer, CycleSummary, Entry, NewCycle, Refusal, Write, WriteContext};
use crate::model::schema::Edition;
use crate::syntax::Data;
use crate::text::words::{self, plural};

/// Newest first.
pub fn cycles(context: &Context) -> Vec<CycleSummary> {
    let mut cycles =
        Vec::from_iter(context.records_of(&PROGRESS).flat_map(|(_, record)| Progress::new(record).entries));
    cycles.sort_by_key(|cycle| Reverse(cycle.number));
    cycles
        .iter()
        .map(|cycle| CycleSummary::new(cycle.record.text("number").unwrap_or_default(), cycle.record))
        .collect()
}

impl NewCycle {
    /// The fields that both layouts have.
    pub(super) fn entries(&self, write_context: &WriteContext) -> Vec<(&'static str, Data)> {
        let texts = |fields: &[(&'static str, String)]| {
            fields.iter().map(|(key, text)| (*key, Data::text(text))).collect::<Vec<_>>()
        };
        let timestamp = Data::Text(write_context.now.format("%Y-%m-%d %H:%M").to_string());
        [vec![("timestamp", timestamp)], texts(&self.fields), vec![("context", Data::map(texts(&self.context)))]]
            .concat()
    }
}

pub fn add_cycle(context: &Context, write_context: &WriteContext, cycle: &NewCycle) -> Answer {
    let file = context.files_of(&PROGRESS).next();
    let log = file.map(|file| root_of(file, &["cycles", "archive"])).transpose()?.map(Progress::new);
    let cycles = log.as_ref().map_or(&[][..], |log| &log.entries);
    let highest = log.iter().flat_map(Progress::numbers).map(|(number, _)| number).max().unwrap_or(0);
    let number = highest.saturating_add(1);
    let mut entry = Entry { id: number.to_string(), subject: progress_rules::subject(number), ..Entry::default() };

    // A log whose cycles all go without `commit` is of the later edition, whatever the configuration says.
    let wants_commit = context.edition == Edition::default()
        && (cycles.is_empty() || cycles.iter().any(|cycle| cycle.record.entry("commit").is_some()));
    let commit = cycle.commit.as_deref().or(wants_commit.then_some(backfill::PENDING));
    let mut fields = [vec![("number", Data::unquoted(&entry.id))], cycle.entries(write_context)].concat();
    let after_what = fields.iter().position(|(key, _)| *key == "what").map_or(fields.len(), |at| at + 1);
    fields.splice(after_what..after_what, commit.map(|commit| ("commit", Data::text(commit))));
    let newest = Data::map(fields);

    let Some((file, log)) = file.zip(log.as_ref()) else {
        let path = layout::locate(write_context.root, write_context.snapshot, &PROGRESS).map_err(Refusal::Failed)?;
        let text = edit::new_file(&Data::map([("cycles", Data::List(vec![newest]))]), None);
        return Ok((Write::Create(path, &PROGRESS, text), entry));
    };
    // Two cycles that have run into one may hide the highest number.
    if cycles.iter().any(|cycle| cycle.record.node.repeats("number")) {
        return Err(Refusal::Unreadable(file.index));
    }
    let edit = match compaction::obstacle(log) {
        None if cycle.compacts => compaction::add_and_compact(log, Some(newest)).map(|compaction| {
            let counts = [("shortened", &compaction.shortened), ("dropped", &compaction.dropped)];
            let done = counts.into_iter().filter(|(_, numbers)| !numbers.is_empty());
            let done = words::list(
                done.map(|(verb, numbers)| format!("{verb} {}", plural(numbers.len(), "old cycle"))),
                "and",
            );
            entry.note = (!done.is_empty()).then(|| format!("Compaction {done}."));
            compaction.edit
        }),
        obstacle => {
            let obstacle = obstacle.filter(|_| cycle.compacts && cycles.len() >= log.thresholds().full);
            entry.note = obstacle.map(|(_, why)| format!("The log was not compacted: {why}."));
            let items = [ListItem::New(newest)].into_iter().chain((0..cycles.len()).map(ListItem::Kept));
            Edit::revise(log.record.node, log.record.spelling("cycles"), items.collect())
        }
    };
    Ok((Write::Edit(file.index, edit.ok_or_else(|| uneditable(log.record, "cycles"))?), entry))
}
