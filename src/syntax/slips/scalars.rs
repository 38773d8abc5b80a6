//! Which scalar of a tree an offset lies in.

use crate::syntax::tree::{Slot, Tree};

/// In the order of the text.
pub struct Scalars<'a>(Vec<&'a Slot>);

impl<'a> Scalars<'a> {
    pub fn of(tree: &'a Tree) -> Self {
        Scalars(tree.scalars().collect())
    }

    /// The scalar that has characters on both sides of `offset`.
    pub fn around(&self, offset: usize) -> Option<&'a Slot> {
        let starting_before = &self.0[..self.0.partition_point(|slot| slot.span.start() < offset)];
        starting_before.last().copied().filter(|slot| offset < slot.span.end())
    }
}
