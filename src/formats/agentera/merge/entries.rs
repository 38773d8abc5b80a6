//! The tasks of a plan and the cycles of a log, and how one is known again in another version of the file.

use std::collections::{HashMap, VecDeque};
use std::hash::Hash;

use crate::formats::File;
use crate::formats::agentera::plan::Plan;
use crate::formats::agentera::progress::Progress;
use crate::formats::agentera::{PLAN, compaction};
use crate::syntax::{Data, Node};
use crate::text::words;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum List {
    Tasks,
    Cycles,
    Archive,
}

impl List {
    pub fn all_of(file: &File) -> &'static [List] {
        if file.is(&PLAN) { &[List::Tasks] } else { &[List::Cycles, List::Archive] }
    }

    pub fn key(self) -> &'static str {
        match self {
            List::Tasks => "tasks",
            List::Cycles => "cycles",
            List::Archive => "archive",
        }
    }
}

pub struct Entry<'a> {
    pub list: List,
    /// Its position in that list.
    pub index: usize,
    pub number: Option<i64>,
    /// The scalars that give its number.
    pub numbered_in: Vec<Node<'a>>,
    /// A task's name, a cycle's `what`, or a row less its number.
    work: Option<Data>,
    time: Option<&'a str>,
    /// What follows the number in the row that it is, or that compaction would make of it.
    row: Option<String>,
}

/// In the order of the file.
pub fn entries<'a>(file: &'a File) -> Vec<Entry<'a>> {
    let Some(record) = file.record() else { return Vec::new() };
    let entry = |list, index, node: Node<'a>, number, work| {
        let numbered_in = Vec::from_iter(node.get("number"));
        Entry { list, index, number, numbered_in, work, time: None, row: None }
    };
    if file.is(&PLAN) {
        let tasks = Plan::new(record).tasks.into_iter().enumerate();
        let task = tasks.map(|(index, task)| {
            entry(List::Tasks, index, task.record.node, task.number, Some(Data::text(&*task.name)))
        });
        return task.collect();
    }
    let (log, most_words) = (Progress::new(record), record.limit("summary_words").value);
    let cycles = log.entries.iter().enumerate().map(|(index, cycle)| Entry {
        time: cycle.record.text("timestamp"),
        row: after_number(&compaction::summary(cycle, most_words)).map(Into::into),
        ..entry(List::Cycles, index, cycle.record.node, cycle.number, cycle.record.get("what").map(Node::data))
    });
    let rows = log.archive.iter().enumerate().map(|(index, row)| {
        let numbered = row.summary.as_ref().and_then(|(text, node)| Some((after_number(text)?, *node)));
        let work = numbered.map(|(text, _)| text).or(row.summary.as_ref().map(|(text, _)| &**text)).map(Data::text);
        let mut entry =
            entry(List::Archive, index, row.record.node, row.number, work.or_else(|| Some(row.record.node.data())));
        entry.numbered_in.extend(numbered.map(|(_, node)| node));
        Entry { row: numbered.map(|(text, _)| text.into()), ..entry }
    });
    cycles.chain(rows).collect()
}

fn after_number(row: &str) -> Option<&str> {
    let (digits, rest) = words::split_digits(words::after("cycle", row)?.trim_start());
    (!digits.is_empty()).then_some(rest)
}

impl Entry<'_> {
    fn content(&self) -> (Option<&Data>, Option<&str>) {
        (self.work.as_ref(), self.time)
    }

    fn day(&self) -> Option<&str> {
        Some(self.row.as_deref()?.strip_prefix(" (")?.split_once(')')?.0)
    }

    /// Whether an entry of the same number can be this one after an edit, and not other work.
    fn may_have_become(&self, other: &Entry) -> bool {
        match (self.list, other.list) {
            (List::Tasks, _) => true,
            (List::Cycles, List::Cycles) => self.work == other.work || self.time == other.time,
            _ => self.day().zip(other.day()).is_none_or(|(day, other)| day == other),
        }
    }
}

/// Pairs the entries of two versions. `partners[i]` is the index in `right` of the entry that is `left[i]`.
pub struct Pairing<'e, 'a> {
    left: &'e [&'e Entry<'a>],
    right: &'e [&'e Entry<'a>],
    pub partners: Vec<Option<usize>>,
    pub is_taken: Vec<bool>,
}

impl<'e, 'a> Pairing<'e, 'a> {
    /// Pairs those that tell of the same work, whatever their numbers.
    pub fn by_content(left: &'e [&'e Entry<'a>], right: &'e [&'e Entry<'a>]) -> Self {
        Pairing { left, right, partners: vec![None; left.len()], is_taken: vec![false; right.len()] }
            .by(|entry| Some((entry.number, entry.content())), |_, _| true)
            .by(|entry| Some(entry.content()), |_, _| true)
            .by(|entry| Some((entry.number, entry.row.as_ref()?)), |a, b| a.list != b.list)
            .by(|entry| entry.row.as_ref(), |a, b| a.list != b.list)
    }

    /// Also pairs an entry with what an edit made of it, for a right side that comes from the left.
    pub fn and_by_number(self) -> Self {
        self.by(|entry| entry.number, Entry::may_have_become)
    }

    fn by<K: Hash + Eq>(
        mut self,
        key: impl Fn(&'e Entry<'a>) -> Option<K>,
        fits: fn(&Entry<'a>, &Entry<'a>) -> bool,
    ) -> Self {
        let mut free: HashMap<K, VecDeque<usize>> = HashMap::new();
        for (index, entry) in self.right.iter().enumerate().filter(|&(index, _)| !self.is_taken[index]) {
            key(entry).into_iter().for_each(|key| free.entry(key).or_default().push_back(index));
        }
        for (entry, partner) in self.left.iter().zip(&mut self.partners).filter(|(_, partner)| partner.is_none()) {
            let Some(candidates) = key(entry).and_then(|key| free.get_mut(&key)) else { continue };
            if candidates.front().is_some_and(|&first| fits(entry, self.right[first])) {
                *partner = candidates.pop_front().inspect(|&index| self.is_taken[index] = true);
            }
        }
        self
    }
}
