//! Which part of a tree an offset lies in.

use crate::syntax::tree::{Origin, Slot, Tree};

/// Nodes that do not overlap, in the order of the text.
pub struct Extents<'a>(Vec<&'a Slot>);

impl<'a> Extents<'a> {
    pub fn of_scalars(tree: &'a Tree) -> Self {
        Extents(tree.scalars().collect())
    }

    /// The outermost collections in brackets.
    pub fn of_brackets(tree: &'a Tree) -> Self {
        let is_outermost = |slot: &&Slot| slot.is_flow && !slot.is_inside_flow && slot.origin != Origin::ViaAlias;
        Extents(tree.slots.iter().filter(is_outermost).collect())
    }

    /// The node that has characters on both sides of `offset`.
    pub fn around(&self, offset: usize) -> Option<&'a Slot> {
        let starting_before = &self.0[..self.0.partition_point(|slot| slot.span.start() < offset)];
        starting_before.last().copied().filter(|slot| offset < slot.span.end())
    }
}
