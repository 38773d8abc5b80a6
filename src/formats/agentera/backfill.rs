//! Sets the `commit` of a cycle.

use super::progress::Cycle;
use crate::edit::Edit;
use crate::syntax::Data;
use crate::text::words;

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
    pub fn set_commit(&self, value: &str) -> Option<Edit> {
        let holds_more = self.record.get("commit").is_some_and(|old| old.text().is_none());
        Edit::set(self.record.node, self.record.spelling("commit"), Data::text(value)).filter(|_| !holds_more)
    }
}
