//! Surroundings the `commit` of a cycle.

use super::progress::Cycle;
use super::progress_rules::reads_as_number;
use crate::edit::Fix;
use crate::syntax::{Data, Shape, double_quoted};
use crate::text::{Splice, lines, words};

pub const PENDING: &str = "pending";

impl Cycle<'_> {
    pub fn is_pending(&self) -> bool {
        self.record
            .text("commit")
            .and_then(|commit| commit.split_whitespace().next())
            .is_some_and(|word| word.eq_ignore_ascii_case(PENDING))
    }

    /// Whether the cycle says that it made no commit.
    pub fn has_no_commit(&self) -> bool {
        self.record.text("commit").is_some_and(|commit| words::after("n/a", commit).is_some())
    }

    /// `value` is a hash or [`PENDING`]. None if the cycle is written in a way that cannot be edited.
    pub fn set_commit(&self, value: &str) -> Option<Fix> {
        let (cycle, data) = (self.record.node, Data::Text(value.into()));
        let text = cycle.document().text();
        let is_quoted = self.record.get("commit").is_some_and(|old| old.shape() == Shape::Quoted);
        let source = if is_quoted || reads_as_number(value) { double_quoted(value) } else { value.into() };
        if let Some((_, old)) = self.record.entry("commit") {
            let gap = if old.source().is_empty() && !text[..old.span().start()].ends_with(' ') { " " } else { "" };
            return old.text().map(|_| {
                Fix::changing(old, data, vec![Splice { range: old.span().range(), text: format!("{gap}{source}") }])
            });
        }
        // The later edition lets a cycle go without the key, which then goes last.
        let (last_key, last_value) = cycle.entries().last()?;
        let (at, separator) = match cycle.is_flow() {
            true => (last_value.span().end(), ", ".into()),
            false => {
                let column = last_key.span().start() - lines::start(text, last_key.span().start());
                (lines::end(text, last_value.span().end()), format!("{}{:column$}", lines::line_break(text), ""))
            }
        };
        let entries =
            cycle.entries().map(|(key, value)| (key.data(), value.data())).chain([(Data::Text("commit".into()), data)]);
        Some(Fix::changing(
            cycle,
            Data::Map(entries.collect()),
            vec![Splice { range: at..at, text: format!("{separator}commit: {source}") }],
        ))
    }
}
