//! The rules that all logs share: numbers, order and size.

use super::log::{Log, Row};
use crate::edit::{Applicability, Edit, Fix, ListItem};
use crate::formats::ids;
use crate::model::schema::End;
use crate::model::{Finding, Rule};
use crate::text::words::{self, plural};

/// `remedy` is the help for a log that has grown too long.
pub fn check(log: &Log, remedy: &str) -> Vec<Finding> {
    duplicate_numbers(log).chain(order(log)).chain(compaction_due(log).map(|due| due.help(remedy))).collect()
}

pub fn duplicate_numbers(log: &Log) -> impl Iterator<Item = Finding> {
    ids::repeats(log.numbers().map(|numbered| (numbered.0, numbered))).map(|((number, first), (_, repeat))| {
        Finding::duplicate(&format!("{} number {number}", log.form.entry), first, repeat)
            .subject(log.subject(number))
            .field("number")
            .help(
                "after a git conflict, run `agentera merge`; otherwise give the later one a number that is still free",
            )
    })
}

fn order(log: &Log) -> Option<Finding> {
    let (noun, newest) = (&log.form.entry, log.form.newest);
    let numbered = log.entries.iter().filter_map(|entry| Some((entry.number?, entry.record)));
    let ((above, upper), (below, lower)) = numbered
        .clone()
        .zip(numbered.skip(1))
        .find(|((above, _), (below, _))| newest.compare(*above, *below).is_gt())?;
    let (first, label, end) = match newest {
        End::First => ("newest", "an older", "top"),
        End::Last => ("oldest", "a newer", "end"),
    };
    let message = format!("{noun} {below} stands below {noun} {above}, but the {first} must come first");
    // With a number repeated, the order may be right and the number wrong.
    let edit = sort(log).filter(|_| ids::repeats(log.entries.iter().map(|entry| (entry.number, ()))).next().is_none());
    let finding = lower
        .finding(Rule::LogOrder, "number", message)
        .fix(edit.map(|edit| Fix { applicability: Applicability::Safe, edit }));
    Some(
        finding
            .related(upper.place("number"), format!("{label} {noun}"))
            .help(format!("put each new {noun} at the {end}")),
    )
}

/// Moves whole entries into their order.
pub fn sort(log: &Log) -> Option<Edit> {
    let items = log.in_order()?.into_iter().map(ListItem::Kept).collect();
    Edit::revise(log.record.node, log.record.spelling(&log.form.list), items)
}

fn compaction_due(log: &Log) -> Option<Finding> {
    let (most, full, archived) = (log.thresholds(), log.entries.len(), log.archive.len());
    let (noun, list) = (log.form.entry.as_str(), log.form.list.as_str());
    let (field, held, limit) = match log.excess() {
        0 => return None,
        _ if full > most.full => (list, format!("{} in full", plural(full, noun)), most.full),
        _ if archived > most.archived => ("archive", plural(archived, &format!("archived {noun}")), most.archived),
        _ => (list, format!("{} in all", plural(full + archived, noun)), most.all),
    };
    Some(log.record.finding(Rule::CompactionDue, field, format!("the log has {held}, over the limit of {limit}")))
}

pub fn unnumbered_row(log: &Log, row: &Row) -> Option<Finding> {
    let (summary, _) = row.summary.as_ref().filter(|_| row.number.is_none() && !row.record.has("number"))?;
    let message = format!("the archive row {} has no number", words::quoted(summary));
    let help = format!("start it with the word `{}` and the number, or give it a `number`", log.form.entry);
    Some(Finding::new(Rule::ArchiveFormat, row.place(), message).field("summary").help(help))
}
