//! What only the entries and rows of a progress log have.

use super::log::{Entry, Log, Row};
use crate::model::schema::DateForm;
use crate::text::words;

pub type Progress<'a> = Log<'a>;
pub type Cycle<'a> = Entry<'a>;

impl<'a> Cycle<'a> {
    /// The commit's hash, if its first word is one.
    pub fn hash(&self) -> Option<&'a str> {
        let first = self.record.text("commit")?.split_whitespace().next()?;
        (matches!(first.len(), 7..=40 | 64) && first.bytes().all(|byte| byte.is_ascii_hexdigit())).then_some(first)
    }
}

impl Row<'_> {
    /// What the row says besides its number and date. None unless it has both, in its text or in keys of their own.
    pub fn description(&self) -> Option<&str> {
        let summary = &*self.summary.as_ref()?.0;
        let has_keys = self.record.integer("number").is_some() && self.record.text("timestamp").is_some_and(is_moment);
        after_heading(summary).or(has_keys.then_some(summary))
    }
}

/// What follows `Cycle N (YYYY-MM-DD):`.
fn after_heading(summary: &str) -> Option<&str> {
    let (digits, rest) = words::split_digits(summary.strip_prefix("Cycle ")?);
    let (date, description) = rest.strip_prefix(" (")?.split_once("):")?;
    (!digits.is_empty() && DateForm::Date.read(date) == Some(true)).then_some(description)
}

/// A real date, with or without a time. Seconds and a zone may follow the time.
fn is_moment(text: &str) -> bool {
    let to_the_minute: String = text.chars().take("2026-05-20 14:30".len()).collect();
    DateForm::Date.moment(text).or_else(|| DateForm::DateTime.moment(&to_the_minute.replace('T', " "))).is_some()
}
