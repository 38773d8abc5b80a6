//! Edits that bring the changes of another version of a document into this one.

mod changes;
mod fields;
mod formatting;
mod markers;

pub use fields::fields;
pub use formatting::{Counterparts, has_new_comments_of};
pub use markers::{first_new_line, with_markers};

use crate::syntax::Node;

/// One node in the version that both sides began with, and in each of theirs.
#[derive(Clone, Copy)]
pub struct ThreeWay<'a> {
    pub base: Option<Node<'a>>,
    pub ours: Node<'a>,
    pub theirs: Node<'a>,
}
