//! The keys and values of a document, in flat arrays.

use crate::text::Span;

pub type NodeId = u32;

/// Up to this many keys, looking at each is cheaper than an index.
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

/// Whether the text of a node stands for that node alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Origin {
    Own,
    /// Written here, and repeated elsewhere by an alias.
    Lent,
    /// Written elsewhere, and brought here by an alias or a `<<` key.
    ViaAlias,
}

#[derive(Clone, Copy)]
pub struct Slot {
    pub shape: Shape,
    pub span: Span,
    /// A scalar's text, in the source or in `Tree::cooked`; or a collection's part of `Tree::children`.
    pub content: Span,
    pub is_cooked: bool,
    /// A collection in brackets.
    pub is_flow: bool,
    pub is_inside_flow: bool,
    /// Anchored, aliased or tagged: its source text is not the whole story.
    pub is_decorated: bool,
    pub origin: Origin,
}

impl Slot {
    pub fn new(shape: Shape, span: Span) -> Slot {
        Slot {
            shape,
            span,
            content: span,
            is_cooked: false,
            is_flow: false,
            is_inside_flow: false,
            is_decorated: false,
            origin: Origin::Own,
        }
    }
}

#[derive(Default)]
pub struct Tree {
    pub slots: Vec<Slot>,
    /// A list's items, or a map's keys and values in turn. A map of many keys is followed by a copy sorted by key.
    pub children: Vec<NodeId>,
    /// The text of scalars that had to be unescaped or folded.
    pub cooked: String,
    pub root: Option<NodeId>,
    pub duplicate_keys: usize,
}

impl Tree {
    pub fn slot(&self, id: NodeId) -> &Slot {
        &self.slots[id as usize]
    }

    /// The scalars that are written in the text, in its order.
    pub fn scalars(&self) -> impl Iterator<Item = &Slot> {
        self.slots
            .iter()
            .filter(|slot| slot.origin != Origin::ViaAlias && !matches!(slot.shape, Shape::List | Shape::Map))
    }

    pub fn text<'a>(&'a self, id: NodeId, source: &'a str) -> Option<&'a str> {
        let slot = self.slot(id);
        let is_scalar = !matches!(slot.shape, Shape::List | Shape::Map);
        is_scalar.then(|| &(if slot.is_cooked { &self.cooked } else { source })[slot.content.range()])
    }

    /// Most texts differ in length, which is known without fetching them.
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
