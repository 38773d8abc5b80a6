//! Compaction: the newest cycles stay as they are, older ones become a line each, and the oldest lines go.

use std::cmp::Reverse;
use std::collections::HashSet;

use super::progress::{Cycle, Progress};
use super::progress_rules;
use crate::edit::Fix;
use crate::edit::list::List;
use crate::model::schema::DateForm;
use crate::syntax::{Data, Node, Shape, double_quoted};
use crate::text::{Place, Splice, lines, words};

pub struct Compaction {
    pub fix: Fix,
    /// The numbers of the cycles that became a line, and of those that are gone.
    pub shortened: Vec<i64>,
    pub dropped: Vec<i64>,
}

/// The first thing that leaves in doubt which cycles are the oldest.
pub fn obstacle(log: &Progress) -> Option<(Place, String)> {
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
            return Some((key.place(), format!("`{name}` must be spelt so, and be a list")));
        }
    }
    if let Some(cycle) = log.cycles.iter().find(|cycle| cycle.number.is_none()) {
        return Some((cycle.record.head(), "this cycle has no valid `number`".into()));
    }
    if let Some(row) = log
        .archive
        .iter()
        .find(|row| row.number.is_none())
        .filter(|_| log.cycles.len() + log.archive.len() > capacity(log))
    {
        return Some((row.place(), "this archive row has no cycle number, so the oldest rows cannot be told".into()));
    }
    progress_rules::duplicate_numbers(log).next().map(|finding| (finding.place, finding.message))
}

fn full_to_keep(log: &Progress) -> usize {
    log.cycles.len().min(log.thresholds().full).min(log.thresholds().all)
}

/// How many entries, full and archived, the log keeps.
fn capacity(log: &Progress) -> usize {
    full_to_keep(log).saturating_add(log.thresholds().archived).min(log.thresholds().all)
}

/// For a log that is newest first and has no [`obstacle`]. None if its lists are written in a way that cannot be edited.
pub fn compact(log: &Progress) -> Option<Compaction> {
    let (root, full) = (log.record.node, full_to_keep(log));
    let (cycles_key, cycles) = root.entry("cycles")?;
    let old_cycles = &log.cycles[full..];
    let mut numbers: Vec<i64> = old_cycles
        .iter()
        .filter_map(|cycle| cycle.number)
        .chain(log.archive.iter().filter_map(|row| row.number))
        .collect();
    numbers.sort_unstable_by_key(|&number| Reverse(number));
    let dropped = numbers.split_off(numbers.len().min(capacity(log) - full));
    let is_dropped = HashSet::<&i64>::from_iter(&dropped);
    let survives = |number: Option<i64>| number.is_none_or(|number| !is_dropped.contains(&number));

    let style = RowStyle::of(log, cycles_key);
    let keep: Vec<bool> = log.archive.iter().map(|row| survives(row.number)).collect();
    let kept_rows: Vec<_> = log.archive.iter().enumerate().filter(|&(index, _)| keep[index]).collect();
    let shortened: Vec<&Cycle> = old_cycles.iter().filter(|cycle| survives(cycle.number)).collect();
    // Each row is keyed by the index of the old row that it is, or goes before.
    let (mut added, mut rows) = (Vec::new(), Vec::new());
    for cycle in &shortened {
        let before =
            kept_rows.iter().find(|(_, row)| row.number < cycle.number).map_or(log.archive.len(), |&(index, _)| index);
        let (source, data) = style.row(summary(cycle, log.record.limit("summary_words").value));
        added.push((before, source));
        rows.push((before, data));
    }
    rows.extend(kept_rows.iter().map(|(index, row)| (*index, row.node.data())));
    rows.sort_by_key(|(index, _)| *index);

    let cycle_list = List::new(cycles_key, cycles);
    let mut splices = Vec::new();
    if !old_cycles.is_empty() {
        splices = cycle_list.as_ref()?.revise(&Vec::from_iter((0..log.cycles.len()).map(|index| index < full)), &[]);
    }
    let is_archive_new = log.archive.is_empty() && !added.is_empty();
    match root.entry("archive").filter(|_| !log.archive.is_empty()) {
        Some((key, archive)) => splices.extend(List::new(key, archive)?.revise(&keep, &added)),
        None if is_archive_new => splices.extend(start_archive(root, cycle_list.as_ref()?, &style, &added)?),
        None => {}
    }

    let list =
        |items: Vec<Data>, was: Node| if items.is_empty() && !was.is_flow() { Data::Null } else { Data::List(items) };
    let mut rows = Some(rows.into_iter().map(|(_, data)| data).collect::<Vec<_>>())
        .filter(|_| is_archive_new || !log.archive.is_empty());
    let mut entries = Vec::new();
    for (key, value) in root.entries() {
        let data = match key.text() {
            Some("cycles") if !old_cycles.is_empty() => list(value.items().take(full).map(Node::data).collect(), value),
            Some("archive") => rows.take().map_or_else(|| value.data(), |rows| list(rows, value)),
            _ => value.data(),
        };
        entries.push((key.data(), data));
        if key.id() == cycles_key.id() && root.get("archive").is_none() {
            entries.extend(rows.take().map(|rows| (Data::Text("archive".into()), Data::List(rows))));
        }
    }
    let shortened = shortened.iter().filter_map(|cycle| cycle.number).collect();
    Some(Compaction { fix: Fix::changing(root, Data::Map(entries), splices), shortened, dropped })
}

/// Writes the first rows of an archive that is absent or empty, in the manner of the list of cycles.
fn start_archive(root: Node, cycles: &List, style: &RowStyle, rows: &[(usize, String)]) -> Option<Vec<Splice>> {
    let (text, (cycles_key, cycles_value)) = (root.document().text(), root.entry("cycles")?);
    let line_break = lines::line_break(text);
    let insert = |at: usize, text: String| Splice { range: at..at, text };
    let sources = rows.iter().map(|(_, source)| source.as_str());
    let (value, end_of_cycles) = match cycles.indent {
        Some(indent) => (sources.map(|source| format!("{line_break}{:indent$}- {source}", "")).collect(), cycles.end()),
        None => (format!(" [{}]", sources.collect::<Vec<_>>().join(", ")), cycles_value.span().end()),
    };
    let name = style.key("archive");
    Some(match root.entry("archive") {
        Some((key, empty)) => {
            let after_colon = key.span().end() + text[key.span().end()..].find(':')? + 1;
            let is_beside_key = text.get(after_colon..empty.span().start())?.trim().is_empty();
            let old = if is_beside_key { after_colon } else { empty.span().start() }..empty.span().end();
            let at = if cycles.indent.is_some() { lines::end(text, old.end) } else { old.end };
            vec![Splice { range: old, text: String::new() }, insert(at, value)]
        }
        None if root.is_flow() => vec![insert(end_of_cycles, format!(", {name}:{value}"))],
        None => {
            let margin = &text[lines::start(text, cycles_key.span().start())..cycles_key.span().start()];
            vec![insert(lines::end(text, end_of_cycles), format!("{line_break}{margin}{name}:{value}"))]
        }
    })
}

/// How the log writes its archive rows, or would.
struct RowStyle {
    is_bare: bool,
    is_flow: bool,
    quotes_keys: bool,
}

impl RowStyle {
    fn of(log: &Progress, cycles_key: Node) -> RowStyle {
        let model = log.archive.first().map(|row| row.node);
        let is_flow = model.map_or_else(
            || log.record.get("cycles").is_some_and(Node::is_flow),
            |row| row.is_flow() || row.is_inside_flow(),
        );
        RowStyle {
            is_bare: model.is_some_and(|row| row.text().is_some()),
            is_flow,
            quotes_keys: cycles_key.shape() == Shape::Quoted,
        }
    }

    fn key(&self, name: &str) -> String {
        if self.quotes_keys { double_quoted(name) } else { name.into() }
    }

    fn row(&self, summary: String) -> (String, Data) {
        let (quoted, text) = (double_quoted(&summary), Data::Text(summary));
        if self.is_bare {
            return (quoted, text);
        }
        let entry = format!("{}: {quoted}", self.key("summary"));
        (
            if self.is_flow { format!("{{{entry}}}") } else { entry },
            Data::Map(vec![(Data::Text("summary".into()), text)]),
        )
    }
}

/// `Cycle 7 (2026-05-08): feat: Add the export`, with at most `most_words` after the date.
fn summary(cycle: &Cycle, most_words: usize) -> String {
    let record = cycle.record;
    let mut what = String::new();
    if let Some(node) = record.get("what") {
        node.walk(&mut |part| what.extend(part.filled().into_iter().flat_map(|text| [text, " "])));
        what = node.split_text().unwrap_or(what);
        // `Fix issue #12` is meant whole, although YAML reads its end as a comment.
        what.extend(node.adjoining_comment().filter(|comment| !comment.starts_with(" # ")));
    }
    let starts_what = |kind: &&str| {
        words::after(kind, what.trim_start())
            .is_some_and(|rest| !rest.starts_with(|c: char| c.is_alphanumeric() || "-_./".contains(c)))
    };
    let kind = record.choice("type").or(record.text("type")).filter(|kind| !starts_what(kind));
    let text = kind.map_or_else(|| what.clone(), |kind| format!("{kind}: {what}"));
    let all: Vec<&str> = text.split_whitespace().collect();
    let description = if all.is_empty() { "no summary".into() } else { all[..all.len().min(most_words)].join(" ") };

    let day = record.text("timestamp").and_then(|time| {
        time.get(..10).filter(|day| DateForm::Date.read(day).is_some()).or(time.split_whitespace().next())
    });
    let day = day.map(|day| format!(" ({day})")).unwrap_or_default();
    format!(
        "Cycle {}{day}: {description}{}",
        cycle.number.unwrap_or_default(),
        if all.len() > most_words { "..." } else { "" }
    )
}
