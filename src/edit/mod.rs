//! Byte edits, each with the change in data that it is meant to make.

pub mod list;
mod scalar;

use std::collections::HashMap;
use std::ops::Range;

use crate::syntax::{Data, Document, Node, NodeId};
use crate::text::Splice;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Safety {
    /// The fault has one reading.
    Safe,
    /// The likeliest of several readings.
    Unsafe,
}

#[derive(Debug)]
pub struct Fix {
    pub safety: Safety,
    pub splices: Vec<Splice>,
    /// The node that is to say something else afterwards. With none, the data is to stay the same.
    pub intent: Option<(NodeId, Data)>,
}

impl Fix {
    /// A safe edit after which `node` says `data`.
    pub fn changing(node: Node, data: Data, splices: Vec<Splice>) -> Fix {
        Fix { safety: Safety::Safe, splices, intent: Some((node.id(), data)) }
    }

    /// From the first byte that it touches to the last.
    pub fn extent(&self) -> Range<usize> {
        let ranges = self.splices.iter().map(|splice| &splice.range);
        ranges.clone().map(|range| range.start).min().unwrap_or(0)..ranges.map(|range| range.end).max().unwrap_or(0)
    }
}

/// Applies fixes that do not overlap, and reads the result again. None unless it differs only as they intend.
pub fn apply(document: &Document, fixes: &[&Fix], read: impl Fn(String) -> Document) -> Option<Document> {
    let mut splices: Vec<&Splice> = fixes.iter().flat_map(|fix| &fix.splices).collect();
    splices.sort_by_key(|splice| (splice.range.start, splice.range.end));
    let original = document.text();
    let (mut text, mut at) = (String::with_capacity(original.len()), 0);
    for splice in splices {
        text.extend([original.get(at..splice.range.start)?, &splice.text]);
        at = splice.range.end;
    }
    text.push_str(original.get(at..)?);

    let is_unchanged = text == original;
    let edited = read(text);
    let intents: HashMap<_, _> =
        fixes.iter().filter_map(|fix| fix.intent.as_ref()).map(|(id, data)| (*id, data)).collect();
    // Two renames can each be sound, and yet give one map the same key twice.
    let is_as_intended = edited.is_readable()
        && edited.duplicate_keys() <= document.duplicate_keys()
        && edited.root().map(Node::data) == document.root().map(|root| root.data_with(&intents));
    (is_as_intended || (is_unchanged && intents.is_empty())).then_some(edited)
}
