//! A log as typed data: numbered entries, and an archive of older ones. Its schema says how they are kept.
//!
//! A field that is missing or broken is None, and the rest is still there.

use std::borrow::Cow;

use crate::model::schema::{LogForm, Record};
use crate::syntax::Node;
use crate::text::{Place, words};

pub struct Log<'a> {
    pub record: Record<'a>,
    pub form: &'a LogForm,
    pub entries: Vec<Entry<'a>>,
    pub archive: Vec<Row<'a>>,
}

pub struct Entry<'a> {
    pub record: Record<'a>,
    pub number: Option<i64>,
}

/// An entry that has been cut down to one line.
pub struct Row<'a> {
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
        let entry = |record: Record<'a>| Entry { record, number: record.ordinal("number") };
        Log {
            record,
            form,
            entries: record.slots(&form.list).map(entry).collect(),
            archive: record.slots("archive").map(|row| Row::new(row, form)).collect(),
        }
    }

    /// The number of every entry that has one, full or archived, with its place.
    pub fn numbers(&self) -> impl Iterator<Item = (i64, Place)> + Clone {
        let full = self.entries.iter().filter_map(|entry| Some((entry.number?, entry.record.place("number"))));
        full.chain(self.archive.iter().filter_map(|row| Some((row.number?, row.place()))))
    }

    /// What findings call the entry of this number.
    pub fn subject(&self, number: i64) -> String {
        format!("{} {number}", self.form.entry)
    }

    pub fn thresholds(&self) -> Thresholds {
        let [full, archived, all] = self.form.thresholds().map(|name| self.record.limit(&name).value);
        Thresholds { full, archived, all }
    }

    /// By how many entries the log is over the threshold that it breaks most.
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

impl<'a> Row<'a> {
    fn new(record: Record<'a>, form: &LogForm) -> Self {
        let is_sentence = |node: &Node| node.entries().all(|(key, _)| key.source().contains(' '));
        let holder = record.get("summary").or(Some(record.node).filter(is_sentence));
        let summary = holder.and_then(|node| Some((node.meant_text()?, node)));
        let number = record.integer("number").or_else(|| leading_number(&summary.as_ref()?.0, form));
        Row { record, summary, number }
    }

    pub fn place(&self) -> Place {
        self.summary.as_ref().map_or_else(|| self.record.node.head(), |(_, node)| node.place())
    }
}

/// The 7 of `Audit 7: …`, but not the year of `Audit 2026-05-08: …`.
fn leading_number(summary: &str, form: &LogForm) -> Option<i64> {
    let rest = [&form.entry].into_iter().chain(&form.other_labels).find_map(|label| words::after(label, summary))?;
    let (digits, after) = words::split_digits(rest.trim_start());
    let is_year = digits.len() == 4 && after.strip_prefix('-').is_some_and(|month| month.starts_with(['0', '1']));
    digits.parse().ok().filter(|_| !is_year)
}
