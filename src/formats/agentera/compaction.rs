//! Compaction: the newest cycles stay as they are, older ones become archive rows, and the oldest rows are dropped.

use std::cmp::Reverse;

use super::log::{self, Log};
use super::progress::Cycle;
use crate::edit::{Edit, ListItem};
use crate::model::schema::{DateForm, Record};
use crate::syntax::Data;
use crate::text::{Place, words};

pub struct Compaction {
    pub edit: Edit,
    /// The numbers of the cycles that became a row, and of those that were dropped.
    pub shortened: Vec<i64>,
    pub dropped: Vec<i64>,
}

/// The first fault that makes it unclear which cycles are the oldest. A log with one must not be compacted.
pub fn ordering_error(log: &Log) -> Option<(Place, String)> {
    let root = log.record.node;
    if root.get("cycles").is_none() {
        return Some((root.head(), "the log has no `cycles`".into()));
    }
    for name in ["cycles", "archive"] {
        if let Some((key, _)) = log
            .record
            .entry(name)
            .filter(|(key, list)| key.text() != Some(name) || !(list.is_list() || list.is_empty()))
        {
            return Some((key.place(), format!("`{name}` must be a list, and be spelled exactly like this")));
        }
    }
    if let Some(cycle) = log.entries.iter().find(|cycle| cycle.number.is_none()) {
        return Some((cycle.record.head(), "this cycle has no valid `number`".into()));
    }
    log::duplicate_numbers(log).next().map(|finding| (finding.place, finding.message))
}

/// Compacts a log that has no [`ordering_error`]. None if its lists are written in a way that cannot be edited.
pub fn compact(log: &Log) -> Option<Compaction> {
    add_and_compact(log, None)
}

/// Like [`compact`], but it first adds `newest` at the top.
pub fn add_and_compact(log: &Log, newest: Option<Data>) -> Option<Compaction> {
    let (most, order) = (log.thresholds(), log.in_order()?);
    let added = usize::from(newest.is_some());
    let (recent, old) = order.split_at(order.len().min(most.full.min(most.all).saturating_sub(added)));
    let old = old.iter().map(|&index| &log.entries[index]);

    // The age of a row without a number is unknown, so it stays and counts towards the limit.
    let unnumbered = log.archive.iter().filter(|row| row.number.is_none()).count();
    let room = most.archived.min(most.all.saturating_sub(recent.len() + added)).saturating_sub(unnumbered);
    let mut numbers: Vec<i64> =
        old.clone().map(|cycle| cycle.number).chain(log.archive.iter().map(|row| row.number)).flatten().collect();
    numbers.sort_unstable_by_key(|&number| Reverse(number));
    let dropped = numbers.split_off(numbers.len().min(room));
    let survives = |number: Option<i64>| number.is_none_or(|number| dropped.first().is_none_or(|&top| number > top));
    let shortened = old.filter(|cycle| survives(cycle.number));

    let are_rows_bare =
        log.archive.iter().find(|row| row.number.is_some()).is_some_and(|row| row.record.node.text().is_some());
    let new_row = |cycle| {
        let text = Data::Text(summary(cycle, log.record.limit("summary_words").value));
        ListItem::New(if are_rows_bare { text } else { Data::map([("summary", text)]) })
    };
    let (mut rows, mut unplaced) = (Vec::new(), shortened.clone().peekable());
    for (index, row) in log.archive.iter().enumerate().filter(|(_, row)| survives(row.number)) {
        rows.extend(std::iter::from_fn(|| unplaced.next_if(|cycle| cycle.number > row.number)).map(new_row));
        rows.push(ListItem::Kept(index));
    }
    rows.extend(unplaced.map(new_row));

    let mut kept = recent.to_vec();
    kept.sort_unstable();
    let cycles = newest.map(ListItem::New).into_iter().chain(kept.into_iter().map(ListItem::Kept));
    let lists = [("cycles", cycles.collect()), ("archive", rows)];
    let edit =
        lists.into_iter().map(|(name, items)| Edit::set_items(log.record.node, name, items)).collect::<Option<_>>()?;
    Some(Compaction { edit, shortened: shortened.filter_map(|cycle| cycle.number).collect(), dropped })
}

/// A cycle's type and `what`, as in `feat: Add the export`.
pub fn description(record: Record) -> String {
    let mut what = String::new();
    if let Some(node) = record.get("what") {
        node.walk(&mut |part| what.extend(part.filled().into_iter().flat_map(|text| [text, " "])));
        what = node.split_text().unwrap_or(what);
        // YAML reads the end of `Fix issue #12` as a comment, but the summary must keep it.
        what.extend(node.adjoining_comment().filter(|comment| !comment.starts_with(" # ")));
    }
    let starts_what = |kind: &&str| {
        words::after(kind, what.trim_start())
            .is_some_and(|rest| !rest.starts_with(|c: char| c.is_alphanumeric() || "-_./".contains(c)))
    };
    let kind = record.choice("type").or(record.text("type")).filter(|kind| !starts_what(kind));
    kind.map_or_else(|| what.clone(), |kind| format!("{kind}: {what}"))
}

/// `Cycle 7 (2026-05-08): feat: Add the export`, with at most `max_words` after the date.
pub fn summary(cycle: &Cycle, max_words: usize) -> String {
    let record = cycle.record;
    let text = description(record);
    let all: Vec<&str> = text.split_whitespace().collect();
    let description = if all.is_empty() { "no summary".into() } else { all[..all.len().min(max_words)].join(" ") };

    let day = record.text("timestamp").and_then(|time| {
        time.get(..10).filter(|day| DateForm::Date.read(day).is_some()).or(time.split_whitespace().next())
    });
    let day = day.map(|day| format!(" ({day})")).unwrap_or_default();
    format!(
        "Cycle {}{day}: {description}{}",
        cycle.number.unwrap_or_default(),
        if all.len() > max_words { "..." } else { "" }
    )
}
