//! A log as typed data, and the rules that all logs share: numbers, order and size.
//!
//! A log has numbered entries in full, and an archive with one row for each older entry. Its schema gives the order and
//! the limits. A field that is missing or invalid is None, and the other fields are still read.

use std::borrow::Cow;
use std::collections::HashMap;

use super::compaction;
use crate::edit::{Applicability, Edit, Fix, ListItem};
use crate::finding::{Finding, Rule};
use crate::formats::{Kind, ids};
use crate::model::matching::{Identity, Match, Matching, unmatched};
use crate::model::schema::{End, LogForm, Record};
use crate::syntax::Node;
use crate::text::Place;
use crate::text::words::{self, plural};

pub struct Log<'a> {
    pub record: Record<'a>,
    pub form: &'a LogForm,
    pub entries: Vec<LogEntry<'a>>,
    pub archive: Vec<ArchiveRow<'a>>,
}

pub struct LogEntry<'a> {
    pub record: Record<'a>,
    pub number: Option<i64>,
}

/// An entry that has been compacted to one line.
pub struct ArchiveRow<'a> {
    pub record: Record<'a>,
    /// The text, and the node that holds it.
    pub summary: Option<(Cow<'a, str>, Node<'a>)>,
    pub number: Option<i64>,
}

/// How many entries a log may keep.
#[derive(Clone, Copy)]
pub struct Thresholds {
    pub full: usize,
    pub archived: usize,
    pub all: usize,
}

impl<'a> Log<'a> {
    pub fn new(record: Record<'a>) -> Self {
        let form = record.log_form();
        let entry = |record: Record<'a>| LogEntry { record, number: record.valid_integer("number") };
        Log {
            record,
            form,
            entries: record.all_records(&form.list).map(entry).collect(),
            archive: record.all_records("archive").map(|row| ArchiveRow::new(row, form)).collect(),
        }
    }

    /// The number of every entry that has one, full or archived, with its place.
    pub fn numbers(&self) -> impl Iterator<Item = (i64, Place)> + Clone {
        let full = self.entries.iter().filter_map(|entry| Some((entry.number?, entry.record.place("number"))));
        full.chain(self.archive.iter().filter_map(|row| Some((row.number?, row.place()))))
    }

    /// The number of entries in full and archive rows. An index below it counts the entries first, then the rows.
    pub fn len(&self) -> usize {
        self.entries.len() + self.archive.len()
    }

    pub fn row_at(&self, index: usize) -> Option<&ArchiveRow<'a>> {
        self.archive.get(index.checked_sub(self.entries.len())?)
    }

    pub fn number_at(&self, index: usize) -> Option<i64> {
        self.row_at(index).map_or_else(|| self.entries[index].number, |row| row.number)
    }

    /// Finds this log's entries and rows in another version, also where one version has compacted them.
    pub fn find_in(&self, new: &Log) -> Matching {
        let mut matching = Matching::unmatched(self.len(), new.len());
        let in_full = Matching::new(&self.full_identities(), &new.full_identities()).in_new;
        for (old, &found) in in_full.iter().enumerate().filter(|(_, found)| found.same().is_some()) {
            matching.pair(old, found);
        }

        // Rows are short and have no time of day, so many look alike. A row that kept its number is matched first.
        for needs_same_number in [true, false] {
            self.match_rows(new, &mut matching, RowForm::WithType, needs_same_number);
            self.match_rows(new, &mut matching, RowForm::WithoutType, needs_same_number);
        }

        // The uncertain matches come after the rows, or a compacted entry could be taken for a similar new one.
        for (old, &found) in in_full.iter().enumerate() {
            matching.pair(old, found);
        }

        // A row may summarise its entry in any words, so its number alone makes an uncertain match.
        let by_number: HashMap<_, _> =
            unmatched(&matching.in_old).filter_map(|it| Some((new.number_at(it)?, it))).collect();
        for old in 0..self.len() {
            let found = self.number_at(old).and_then(|number| by_number.get(&number));
            if let Some(&found) = found.filter(|&&found| self.row_at(old).is_some() || new.row_at(found).is_some()) {
                matching.pair(old, Match::Unsure(found));
            }
        }
        matching
    }

    /// Adds the certain matches among the unmatched entries of which at least one is a row.
    fn match_rows(&self, new: &Log, matching: &mut Matching, form: RowForm, needs_same_number: bool) {
        for (is_old_row, is_new_row) in [(false, true), (true, false), (true, true)] {
            let old_indices =
                Vec::from_iter(unmatched(&matching.in_new).filter(|&it| self.row_at(it).is_some() == is_old_row));
            let new_indices =
                Vec::from_iter(unmatched(&matching.in_old).filter(|&it| new.row_at(it).is_some() == is_new_row));
            if old_indices.is_empty() || new_indices.is_empty() {
                continue;
            }
            let old_identities = self.row_identities(&old_indices, form, needs_same_number);
            let new_identities = new.row_identities(&new_indices, form, needs_same_number);
            for (&old, found) in old_indices.iter().zip(Matching::new(&old_identities, &new_identities).in_new) {
                matching.pair(old, found.same().map_or(Match::Missing, |position| Match::Same(new_indices[position])));
            }
        }
    }

    /// What an entry in full, or a row, is recognised by.
    pub fn identity(&self, index: usize) -> Identity<'a> {
        let identity = match self.row_at(index) {
            Some(row) => row.identity(self.form),
            None => identity(self.entries[index].record),
        };
        identity.with_id(self.id_at(index))
    }

    fn id_at(&self, index: usize) -> Option<String> {
        self.number_at(index).map(|number| number.to_string())
    }

    fn full_identities(&self) -> Vec<Identity<'a>> {
        (0..self.entries.len()).map(|index| self.identity(index)).collect()
    }

    /// The identities of the rows at `indices`, or of the rows that compaction would make of the entries there.
    fn row_identities(&self, indices: &[usize], form: RowForm, needs_same_number: bool) -> Vec<Identity<'a>> {
        let mut identities = Vec::new();
        for &index in indices {
            let row = match self.entries.get(index) {
                Some(entry) => form.identity(entry.record).with_id(self.id_at(index)),
                None => self.identity(index),
            };
            identities.push(if needs_same_number { row.only_with_same_id() } else { row });
        }
        identities
    }

    /// The subject of a finding about the entry with this number, such as `cycle 7`.
    pub fn subject(&self, number: i64) -> String {
        format!("{} {number}", self.form.entry)
    }

    pub fn thresholds(&self) -> Thresholds {
        let [full, archived, all] = self.form.thresholds().map(|name| self.record.limit(&name).value);
        Thresholds { full, archived, all }
    }

    /// The largest number of entries by which the log exceeds one of its thresholds.
    pub fn excess(&self) -> usize {
        let (most, full, archived) = (self.thresholds(), self.entries.len(), self.archive.len());
        full.saturating_sub(most.full)
            .max(archived.saturating_sub(most.archived))
            .max((full + archived).saturating_sub(most.all))
    }

    /// The indices of the entries, in the order that they must have. None if one has no number.
    pub fn in_order(&self) -> Option<Vec<usize>> {
        let numbers: Vec<i64> = self.entries.iter().map(|entry| entry.number).collect::<Option<_>>()?;
        let mut order: Vec<usize> = (0..numbers.len()).collect();
        order.sort_by(|&a, &b| self.form.newest.compare(numbers[a], numbers[b]));
        Some(order)
    }
}

impl<'a> ArchiveRow<'a> {
    fn new(record: Record<'a>, form: &LogForm) -> Self {
        let is_sentence = |node: &Node| node.entries().all(|(key, _)| key.source().contains(' '));
        let holder = record.get("summary").or(Some(record.node).filter(is_sentence));
        let summary = holder.and_then(|node| Some((node.meant_text()?, node)));
        let number = record.integer("number").or_else(|| Some(split_number(&summary.as_ref()?.0, form)?.0));
        ArchiveRow { record, summary, number }
    }

    fn identity(&self, form: &LogForm) -> Identity<'a> {
        let summary = self.summary.as_ref().map_or(self.record.node.source(), |(text, _)| text);
        let after_number = split_number(summary, form).map_or(summary, |(_, rest)| rest);
        let dated = after_number.strip_prefix(" (").and_then(|rest| rest.split_once(')'));
        let (date, description) = dated.map_or((time(self.record), after_number), |(date, rest)| (Some(date), rest));
        row_identity(description.trim_start_matches(':'), date)
    }

    pub fn place(&self) -> Place {
        self.summary.as_ref().map_or_else(|| self.record.node.head(), |(_, node)| node.place())
    }
}

/// How many words of an entry compaction keeps.
const ROW_WORDS: usize = 15;

/// The two ways in which an entry is compacted. Our rows start with a cycle's type, and upstream's do not.
#[derive(Clone, Copy, PartialEq)]
enum RowForm {
    WithType,
    WithoutType,
}

impl RowForm {
    fn identity<'a>(self, entry: Record) -> Identity<'a> {
        let has_type = self == RowForm::WithType && entry.fields().iter().any(|field| field.name == "type");
        let description = if has_type { compaction::description(entry) } else { work(entry) };
        row_identity(&description, time(entry))
    }
}

/// A row keeps the day and the first words of its entry. It ends with `...` if there were more.
fn row_identity<'a>(description: &str, time: Option<&str>) -> Identity<'a> {
    let first_words: Vec<&str> = description.split_whitespace().take(ROW_WORDS).collect();
    Identity::new(first_words.join(" ").trim_end_matches('.')).with_time(time.map(day))
}

/// What a cycle, decision, experiment or audit is about.
pub fn work(entry: Record) -> String {
    let fields = ["what", "question", "label", "dimensions", "trajectory"].into_iter();
    let known = fields.filter(|name| entry.fields().iter().any(|field| field.name == *name));
    let mut texts = Vec::new();
    for value in known.filter_map(|name| entry.get(name)) {
        texts.extend(value.meant_text().into_iter().chain(value.items().filter_map(Node::meant_text)));
    }
    texts.join(" ")
}

pub fn time(entry: Record<'_>) -> Option<&str> {
    entry.text("timestamp").or_else(|| entry.text("date"))
}

/// The identity of an entry in full, without its number.
pub fn identity<'a>(entry: Record) -> Identity<'a> {
    Identity::new(&work(entry)).with_time(time(entry)).or_by_content(entry.node)
}

fn day(time: &str) -> &str {
    time.get(.."2026-05-08".len()).unwrap_or(time)
}

/// Splits `Audit 7: …` after the 7. The year in `Audit 2026-05-08: …` is not a number.
pub fn split_number<'a>(summary: &'a str, form: &LogForm) -> Option<(i64, &'a str)> {
    let rest = [&form.entry].into_iter().chain(&form.other_labels).find_map(|label| words::after(label, summary))?;
    let (digits, after) = words::split_digits(rest.trim_start());
    let is_year = digits.len() == 4 && after.strip_prefix('-').is_some_and(|month| month.starts_with(['0', '1']));
    digits.parse().ok().filter(|_| !is_year).map(|number| (number, after))
}

/// `compaction_help` is the help for a log that has grown too long.
pub fn check(log: &Log, kind: &Kind, compaction_help: &str) -> Vec<Finding> {
    let merge_help = if kind.is_mergeable() { "after a git conflict, run `agentera merge`; otherwise " } else { "" };
    let help = format!("{merge_help}give the later one a number that is still free");
    let duplicates = duplicate_numbers(log).map(|finding| finding.help(&help));
    duplicates.chain(order(log)).chain(compaction_due(log).map(|due| due.help(compaction_help))).collect()
}

pub fn duplicate_numbers(log: &Log) -> impl Iterator<Item = Finding> {
    ids::repeats(log.numbers().map(|numbered| (numbered.0, numbered))).map(|((number, first), (_, repeat))| {
        Finding::duplicate(&format!("{} number {number}", log.form.entry), first, repeat)
            .subject(log.subject(number))
            .field("number")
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
    let message = format!("{noun} {below} is below {noun} {above}, but the {first} must come first");
    // If a number is repeated, the number may be the mistake and not the order, so no fix is offered.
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
    Edit::set_items(log.record.node, log.record.written_key(&log.form.list), items)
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

pub fn unnumbered_row(log: &Log, row: &ArchiveRow) -> Option<Finding> {
    let (summary, _) = row.summary.as_ref().filter(|_| row.number.is_none() && !row.record.has("number"))?;
    let message = format!("the archive row {} has no number", words::quoted(summary));
    let help = format!("start it with the word `{}` and the number, or give it a `number`", log.form.entry);
    Some(Finding::new(Rule::ArchiveFormat, row.place(), message).field("summary").help(help))
}
