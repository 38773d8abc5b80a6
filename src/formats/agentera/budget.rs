//! Word budgets.

use crate::finding::{Finding, Rule};
use crate::schema::Record;

/// Checks each item of the list under `key` against `item_limit`, and the whole file against `file_words`.
pub fn check(file: Record, key: &str, item_limit: &str, advice: [&str; 2]) -> Vec<Finding> {
    let over = |record: Record, words: usize, limit: &str, advice: &str| {
        let most = file.limit(limit).value;
        let message = || format!("{} has {words} words, over its budget of {most}", record.name());
        (words > most).then(|| record.finding_at(Rule::WordBudget, record.head(), message()).help(advice))
    };
    let list = file.get(key).filter(|list| list.is_list()).map(|list| list.id());
    let mut total: usize =
        file.node.entries().filter(|(_, value)| Some(value.id()) != list).map(|(_, value)| value.word_count()).sum();
    let mut findings = Vec::new();
    for item in file.slots(key) {
        let words = item.node.word_count();
        total += words;
        findings.extend(over(item, words, item_limit, advice[0]));
    }
    findings.extend(over(file, total, "file_words", advice[1]));
    findings
}
