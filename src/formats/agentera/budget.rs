//! Word budgets.

use crate::finding::{Finding, Rule};
use crate::model::schema::Record;
use crate::text::Place;

/// A limit's name in the schema, and the help for a finding about it.
#[derive(Clone, Copy)]
pub struct Budget<'a>(&'a str, &'static str);

pub const TASK: Budget = Budget("task_words", "shorten it, or split it into two tasks");
pub const PLAN: Budget = Budget("file_words", "merge finished tasks, or defer some of the scope");
pub const CYCLE: Budget = Budget("cycle_words", "keep what the next cycle needs, and cut the rest");
pub const LOG: Budget = Budget("file_words", "shorten the longest cycles, or run `agentera check compact`");
pub const SUMMARY: Budget = Budget("summary_words", "shorten it");
pub const ARTIFACT: Budget = Budget("file_words", "cut what is out of date, or said twice");
pub const DIMENSION: Budget = Budget("dimension_words", "give the verdict here, and the details under `findings`");
pub const DECISION: Budget = entry("decision_words");
pub const EXPERIMENT: Budget = entry("experiment_words");

pub const fn entry(limit: &str) -> Budget<'_> {
    Budget(limit, "keep what a later reader needs, and cut the rest")
}

impl Budget<'_> {
    /// A finding if the thing at `place` has more words than the schema of `record` allows. `name` says what it is.
    pub fn check(self, record: Record, words: usize, place: Place, name: impl FnOnce() -> String) -> Option<Finding> {
        let Budget(limit, help) = self;
        let limit = record.limit(limit);
        (words > limit.value).then(|| {
            let message = format!("{} has {words} words, over its budget of {}", name(), limit.value);
            record.finding_at(Rule::WordBudget, place, message).help(help)
        })
    }
}

pub fn over(record: Record, words: usize, budget: Budget) -> Option<Finding> {
    budget.check(record, words, record.head(), || record.name())
}

/// Checks each item of the list under `key` and the whole file, counting each word once.
pub fn check(file: Record, key: &str, of_item: Budget, of_file: Budget) -> Vec<Finding> {
    let list = file.get(key).filter(|list| list.is_list()).map(|list| list.id());
    let mut total: usize =
        file.node.entries().filter(|(_, value)| Some(value.id()) != list).map(|(_, value)| value.word_count()).sum();
    let mut findings = Vec::new();
    for item in file.all_records(key) {
        let words = item.node.word_count();
        total += words;
        findings.extend(over(item, words, of_item));
    }
    findings.extend(over(file, total, of_file));
    findings
}
