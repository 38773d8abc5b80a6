//! A progress log as typed data. A field that is missing or broken is None, and the rest is still there.

use std::borrow::Cow;

use crate::model::schema::{DateForm, Record};
use crate::syntax::Node;
use crate::text::{Place, words};

pub struct Progress<'a> {
    pub record: Record<'a>,
    pub cycles: Vec<Cycle<'a>>,
    pub archive: Vec<Row<'a>>,
}

pub struct Cycle<'a> {
    pub record: Record<'a>,
    pub number: Option<i64>,
}

/// A cycle that has been cut down to one line.
pub struct Row<'a> {
    pub node: Node<'a>,
    /// The text, and the node that holds it.
    pub summary: Option<(Cow<'a, str>, Node<'a>)>,
    pub number: Option<i64>,
}

/// How many cycles a log may keep.
#[derive(Clone, Copy)]
pub struct Thresholds {
    pub full: usize,
    pub archived: usize,
    pub all: usize,
}

impl<'a> Progress<'a> {
    pub fn new(record: Record<'a>) -> Self {
        let cycle =
            |record: Record<'a>| Cycle { record, number: record.integer("number").filter(|&number| number > 0) };
        Progress {
            record,
            cycles: record.slots("cycles").map(cycle).collect(),
            archive: record.slots("archive").map(Row::new).collect(),
        }
    }

    /// The number of every cycle that has one, full or archived, with its place.
    pub fn numbers(&self) -> impl Iterator<Item = (i64, Place)> + Clone {
        let full = self.cycles.iter().filter_map(|cycle| Some((cycle.number?, cycle.record.place("number"))));
        full.chain(self.archive.iter().filter_map(|row| Some((row.number?, row.place()))))
    }

    pub fn thresholds(&self) -> Thresholds {
        let limit = |name| self.record.limit(name).value;
        Thresholds { full: limit("full_cycles"), archived: limit("archived_cycles"), all: limit("all_cycles") }
    }

    /// By how many entries the log is over the threshold that it breaks most.
    pub fn excess(&self) -> usize {
        let (most, full, archived) = (self.thresholds(), self.cycles.len(), self.archive.len());
        full.saturating_sub(most.full)
            .max(archived.saturating_sub(most.archived))
            .max((full + archived).saturating_sub(most.all))
    }

    /// The indices of the cycles, newest first. None if one has no number.
    pub fn newest_first(&self) -> Option<Vec<usize>> {
        let numbers: Vec<i64> = self.cycles.iter().map(|cycle| cycle.number).collect::<Option<_>>()?;
        let mut order: Vec<usize> = (0..numbers.len()).collect();
        order.sort_by_key(|&index| std::cmp::Reverse(numbers[index]));
        Some(order)
    }
}

impl<'a> Cycle<'a> {
    /// The commit's hash, if its first word is one.
    pub fn hash(&self) -> Option<&'a str> {
        let first = self.record.text("commit")?.split_whitespace().next()?;
        (matches!(first.len(), 7..=40 | 64) && first.bytes().all(|byte| byte.is_ascii_hexdigit())).then_some(first)
    }
}

impl<'a> Row<'a> {
    fn new(record: Record<'a>) -> Self {
        let is_sentence = |node: &Node| node.entries().all(|(key, _)| key.source().contains(' '));
        let holder = record.get("summary").or(Some(record.node).filter(is_sentence));
        let summary = holder.and_then(|node| Some((node.meant_text()?, node)));
        let in_summary = summary
            .as_ref()
            .and_then(|(text, _)| words::split_digits(words::after("cycle", text)?.trim_start()).0.parse().ok());
        Row { node: record.node, summary, number: in_summary.or_else(|| record.integer("number")) }
    }

    pub fn place(&self) -> Place {
        self.summary.as_ref().map_or_else(|| self.node.head(), |(_, node)| node.place())
    }

    /// What follows `Cycle N (YYYY-MM-DD):`, if the row starts that way.
    pub fn description(&self) -> Option<&str> {
        let (digits, rest) = words::split_digits(self.summary.as_ref()?.0.strip_prefix("Cycle ")?);
        let (date, description) = rest.strip_prefix(" (")?.split_once("):")?;
        (!digits.is_empty() && DateForm::Date.read(date) == Some(true)).then_some(description)
    }
}
