//! Assembles the tree from a parser's events, within the limits on depth and expanded size.

use std::collections::{HashMap, HashSet};

use super::Document;
use super::tree::{FEW_KEYS, NodeId, Origin, Shape, Slot, Tree};
use crate::finding::{Finding, Rule};
use crate::text::{MAX_FILE_SIZE, Span, words};

const MAX_DEPTH: usize = 64;
/// Each value that an alias repeats can produce a finding, so a small file may repeat only this many.
const MAX_REPEATS: usize = 100_000;
/// The text that one node takes in a dense file, such as a list of short words.
const DENSE_BYTES_PER_NODE: usize = 8;
/// The tree of a longer file grows as it is built.
const MAX_RESERVED_BYTES: usize = 4 << 20;

/// How much a part of the file holds once its aliases are expanded.
#[derive(Clone, Copy, Default)]
struct Size {
    bytes: usize,
    values: usize,
}

/// A list or map whose end has not been reached yet.
struct OpenCollection {
    slot: Slot,
    anchor: usize,
    first_child: usize,
    /// The bytes that aliases had added, and the total number of values, at the start of the collection.
    before: Size,
    height: usize,
}

#[derive(Clone, Copy)]
struct Anchored {
    id: NodeId,
    size: Size,
    height: usize,
}

pub struct Builder<'a> {
    document: &'a Document,
    tree: Tree,
    open: Vec<OpenCollection>,
    pending_children: Vec<NodeId>,
    anchors: HashMap<usize, Anchored>,
    /// What aliases have added so far.
    added: Size,
    findings: Vec<Finding>,
}

/// An error that stops the parser.
pub type Fatal = Box<Finding>;

impl<'a> Builder<'a> {
    pub fn new(document: &'a Document) -> Self {
        // Growing would copy the tree several times, whereas room that is never used costs nothing. With a round size,
        // the next file fits in the same memory.
        let bytes = document.text.len().next_power_of_two().min(MAX_RESERVED_BYTES);
        let nodes = bytes / DENSE_BYTES_PER_NODE;
        let tree = Tree {
            slots: Vec::with_capacity(nodes),
            children: Vec::with_capacity(nodes),
            unescaped: String::with_capacity(bytes / 2),
            ..Tree::default()
        };
        Builder {
            document,
            tree,
            open: Vec::new(),
            pending_children: Vec::new(),
            anchors: HashMap::new(),
            added: Size::default(),
            findings: Vec::new(),
        }
    }

    pub fn finish(self) -> (Tree, Vec<Finding>) {
        let duplicate_keys = self.findings.iter().filter(|finding| finding.rule == Rule::DuplicateKey).count();
        (Tree { duplicate_keys, ..self.tree }, self.findings)
    }

    pub fn store_unescaped(&mut self, slot: &mut Slot, text: &str) {
        let start = self.tree.unescaped.len();
        self.tree.unescaped.push_str(text);
        (slot.content, slot.is_unescaped) = ((start..self.tree.unescaped.len()).into(), true);
    }

    /// `anchor` is 0 if the scalar has none.
    pub fn scalar(&mut self, slot: Slot, anchor: usize) {
        self.attach(slot, anchor, Size::default(), 0);
    }

    pub fn open(&mut self, slot: Slot, anchor: usize) -> Result<(), Fatal> {
        if self.open.len() == MAX_DEPTH {
            return Err(too_deep(self.document, slot.span.start()));
        }
        self.open.push(OpenCollection {
            slot,
            anchor,
            first_child: self.pending_children.len(),
            before: Size { values: self.added.values + self.tree.slots.len(), ..self.added },
            height: 1,
        });
        Ok(())
    }

    pub fn is_inside_collection(&self) -> bool {
        !self.open.is_empty()
    }

    /// `next_token` is the offset of the closing bracket, if the collection has one.
    pub fn close(&mut self, next_token: usize) {
        let Some(OpenCollection { mut slot, anchor, first_child, before, height }) = self.open.pop() else { return };
        let bytes = self.document.text.as_bytes();
        let closer = if slot.shape == Shape::Map { b'}' } else { b']' };
        let bracket_end = (slot.is_flow && bytes.get(next_token) == Some(&closer)).then_some(next_token + 1);
        let last_child_end = self.pending_children[first_child..].last().map(|&last| self.tree.slot(last).span.end());
        slot.span = (slot.span.start()..bracket_end.or(last_child_end).unwrap_or(0)).into();
        if slot.shape == Shape::Map {
            self.find_duplicate_keys(first_child);
            self.merge_keys(first_child);
        }
        let start = self.tree.children.len();
        self.tree.children.extend(self.pending_children.drain(first_child..));
        slot.content = (start..self.tree.children.len()).into();
        let (entries, _) = self.tree.children[start..].as_chunks::<2>();
        if slot.shape == Shape::Map && entries.len() > FEW_KEYS {
            let mut sorted = entries.to_vec();
            sorted.sort_by_key(|&[key, _]| self.tree.text(key, &self.document.text));
            self.tree.children.extend(sorted.as_flattened());
        }
        let values = self.added.values + self.tree.slots.len() - before.values;
        self.attach(slot, anchor, Size { bytes: self.added.bytes - before.bytes, values }, height);
    }

    pub fn alias(&mut self, anchor: usize, span: Span) -> Result<(), Fatal> {
        let exceeded = |message: String| Finding::new(Rule::LimitExceeded, self.document.place(span.range()), message);
        let Some(&Anchored { id, size, height }) = self.anchors.get(&anchor) else {
            return Err(exceeded("this alias is inside the value that it refers to, so it expands forever".into())
                .help("remove the alias")
                .into());
        };
        self.added = Size { bytes: self.added.bytes + size.bytes, values: self.added.values + size.values };
        let max_repeats = MAX_REPEATS.max(self.document.text.len());
        if self.added.values > max_repeats {
            let message = format!("the aliases of this file repeat more than {max_repeats} keys and values");
            return Err(exceeded(message).help("use fewer aliases").into());
        }
        if self.document.text.len() + self.added.bytes > MAX_FILE_SIZE {
            let message = format!("the file is larger than {} MiB once its aliases are expanded", MAX_FILE_SIZE >> 20);
            return Err(exceeded(message).help("use fewer aliases").into());
        }
        if self.open.len() + height > MAX_DEPTH {
            return Err(too_deep(self.document, span.start()));
        }
        let anchored = &mut self.tree.slots[id as usize];
        anchored.origin = Origin::Aliased;
        let slot = Slot { span, is_decorated: true, origin: Origin::ViaAlias, ..*anchored };
        self.attach(slot, 0, Size::default(), height);
        Ok(())
    }

    fn attach(&mut self, mut slot: Slot, anchor: usize, inside: Size, height: usize) {
        let id = self.tree.slots.len() as NodeId;
        if anchor != 0 {
            slot.is_decorated = true;
            let size = Size { bytes: slot.span.range().len() + 1 + inside.bytes, values: 1 + inside.values };
            self.anchors.insert(anchor, Anchored { id, size, height });
        }
        match self.open.last_mut() {
            Some(parent) => {
                slot.is_inside_flow = parent.slot.is_flow;
                parent.height = parent.height.max(height + 1);
                self.pending_children.push(id);
            }
            None => self.tree.root = Some(id),
        }
        self.tree.slots.push(slot);
    }

    fn find_duplicate_keys(&mut self, first_child: usize) {
        let (tree, document) = (&self.tree, self.document);
        let (entries, _) = self.pending_children[first_child..].as_chunks::<2>();
        let mut seen = None;
        for (index, &[key, _]) in entries.iter().enumerate() {
            let Some(name) = tree.text(key, &document.text) else { continue };
            let first = match entries.len() {
                ..=FEW_KEYS => entries[..index]
                    .iter()
                    .map(|entry| entry[0])
                    .find(|&earlier| tree.has_text(earlier, &document.text, name)),
                _ => Some(*seen.get_or_insert_with(HashMap::new).entry(name).or_insert(key))
                    .filter(|&first| first != key),
            };
            if let Some(first) = first {
                let place = |id| document.place(tree.slot(id).span.range());
                self.findings.push(
                    Finding::new(
                        Rule::DuplicateKey,
                        place(key),
                        format!("the key {} is given twice", words::quoted(name)),
                    )
                    .field(name)
                    .label("given again here")
                    .related(place(first), "first given here")
                    .help("keep one of them; other YAML parsers silently drop the first"),
                );
            }
        }
    }

    /// Replaces each `<<` entry with the entries that it merges in, except those that the map already has.
    fn merge_keys(&mut self, first_child: usize) {
        let (tree, source) = (&self.tree, self.document.text());
        let is_map = |id: &NodeId| tree.slot(*id).shape == Shape::Map;
        let is_merge =
            |[key, _]: &&[NodeId; 2]| tree.has_text(*key, source, "<<") && tree.slot(*key).shape == Shape::Plain;
        let (entries, _) = self.pending_children[first_child..].as_chunks::<2>();
        if !entries.iter().any(|entry| is_merge(&entry)) {
            return;
        }
        let (merges, mut merged): (Vec<&[NodeId; 2]>, Vec<&[NodeId; 2]>) = entries.iter().partition(is_merge);
        for value in merges.iter().map(|[_, value]| value).filter(|value| !is_map(value)) {
            if tree.slot(*value).shape != Shape::List || !tree.children(*value, Shape::List).iter().all(is_map) {
                let place = self.document.place(tree.slot(*value).span.range());
                let finding = Finding::new(Rule::Syntax, place, "`<<` merges maps, and this is not one");
                self.findings.push(finding.help("name the map by its anchor, as in `<<: *defaults`"));
            }
        }
        let own = 2 * merged.len();
        let mut names: HashSet<_> = merged.iter().map(|[key, _]| tree.text(*key, source)).collect();
        for map in merges.iter().flat_map(|[_, value]| std::iter::once(value).chain(tree.children(*value, Shape::List)))
        {
            let (brought, _) = tree.children(*map, Shape::Map).as_chunks::<2>();
            merged.extend(brought.iter().filter(|[key, _]| names.insert(tree.text(*key, source))));
        }
        let mut merged: Vec<NodeId> = merged.into_iter().flatten().copied().collect();
        for id in &mut merged[own..] {
            let slot = Slot { origin: Origin::ViaAlias, ..*self.tree.slot(*id) };
            if self.tree.slot(*id).origin != Origin::ViaAlias {
                *id = self.tree.slots.len() as NodeId;
                self.tree.slots.push(slot);
            }
        }
        self.pending_children.truncate(first_child);
        self.pending_children.extend(merged);
    }
}

pub fn too_deep(document: &Document, offset: usize) -> Fatal {
    Finding::new(
        Rule::LimitExceeded,
        document.character(offset),
        format!("the file nests deeper than {MAX_DEPTH} levels"),
    )
    .help("look for brackets that are never closed")
    .into()
}
