//! The keys and values of a document, in flat arrays.

use crate::text::Span;

pub type NodeId = u32;

/// Up to this many keys, a linear search is faster than an index.
pub const FEW_KEYS: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Plain,
    Quoted,
    /// Text under `|` or `>`.
    Block,
    List,
    Map,
}

/// Whether a node shares its text with another node, through an alias.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Origin {
    Own,
    /// Written here, and repeated elsewhere by an alias.
    Aliased,
    /// Written elsewhere, and brought here by an alias or a `<<` key.
    ViaAlias,
}

/// The stored form of one node. [`Node`](super::Node) is the handle that the rest of the code uses.
#[derive(Clone, Copy)]
pub struct Slot {
    pub shape: Shape,
    pub span: Span,
    /// For a scalar, the range of its value in the source or in `Tree::unescaped`. For a collection, its range in
    /// `Tree::children`.
    pub content: Span,
    pub is_unescaped: bool,
    /// A collection in brackets.
    pub is_flow: bool,
    pub is_inside_flow: bool,
    /// The value does not follow from the source text alone: the node has an anchor or tag, is an alias, or is recovered.
    pub is_decorated: bool,
    /// The source text has a syntax error, and the value is the one that it would have after the fix.
    pub is_recovered: bool,
    pub origin: Origin,
}

impl Slot {
    pub fn new(shape: Shape, span: Span) -> Slot {
        Slot {
            shape,
            span,
            content: span,
            is_unescaped: false,
            is_flow: false,
            is_inside_flow: false,
            is_decorated: false,
            is_recovered: false,
            origin: Origin::Own,
        }
    }
}

#[derive(Clone, Default)]
pub struct Tree {
    pub slots: Vec<Slot>,
    /// A list's items, or a map's keys and values in turn. A map of many keys is followed by a copy sorted by key.
    pub children: Vec<NodeId>,
    /// The text of scalars that had to be unescaped or folded.
    pub unescaped: String,
    pub root: Option<NodeId>,
    pub duplicate_keys: usize,
}

impl Tree {
    pub fn slot(&self, id: NodeId) -> &Slot {
        &self.slots[id as usize]
    }

    /// The scalars that are written in the text, in its order.
    pub fn scalars(&self) -> impl Iterator<Item = NodeId> {
        let is_scalar =
            |slot: &Slot| slot.origin != Origin::ViaAlias && !matches!(slot.shape, Shape::List | Shape::Map);
        (0..).zip(&self.slots).filter(move |(_, slot)| is_scalar(slot)).map(|(id, _)| id)
    }

    #[inline]
    pub fn text<'a>(&'a self, id: NodeId, source: &'a str) -> Option<&'a str> {
        let slot = self.slot(id);
        let is_scalar = !matches!(slot.shape, Shape::List | Shape::Map);
        is_scalar.then(|| &(if slot.is_unescaped { &self.unescaped } else { source })[slot.content.range()])
    }

    /// Compares lengths first, which rules out most keys without reading their text.
    #[inline]
    pub fn has_text(&self, id: NodeId, source: &str, text: &str) -> bool {
        self.slot(id).content.range().len() == text.len() && self.text(id, source) == Some(text)
    }

    pub fn children(&self, id: NodeId, shape: Shape) -> &[NodeId] {
        let slot = self.slot(id);
        if slot.shape == shape { &self.children[slot.content.range()] } else { &[] }
    }

    /// The first key of a map that is `name`, and its value.
    pub fn entry(&self, map: NodeId, source: &str, name: &str) -> Option<[NodeId; 2]> {
        let (mut entries, _) = self.children(map, Shape::Map).as_chunks::<2>();
        if entries.len() > FEW_KEYS {
            let sorted = &self.children[self.slot(map).content.end()..].as_chunks::<2>().0[..entries.len()];
            let first = sorted.partition_point(|&[key, _]| self.text(key, source) < Some(name));
            entries = sorted.get(first..=first)?;
        }
        entries.iter().copied().find(|&[key, _]| self.has_text(key, source, name))
    }
}

/// Finds the node that contains an offset, among nodes that do not overlap.
pub struct NodeIndex<'a>(Vec<&'a Slot>);

impl<'a> NodeIndex<'a> {
    pub fn of_scalars(tree: &'a Tree) -> Self {
        NodeIndex(tree.scalars().map(|id| tree.slot(id)).collect())
    }

    /// The outermost collections in brackets.
    pub fn of_brackets(tree: &'a Tree) -> Self {
        let is_outermost = |slot: &&Slot| slot.is_flow && !slot.is_inside_flow && slot.origin != Origin::ViaAlias;
        NodeIndex(tree.slots.iter().filter(is_outermost).collect())
    }

    /// The node that has characters on both sides of `offset`.
    pub fn around(&self, offset: usize) -> Option<&'a Slot> {
        let starting_before = &self.0[..self.0.partition_point(|slot| slot.span.start() < offset)];
        starting_before.last().copied().filter(|slot| offset < slot.span.end())
    }
}
