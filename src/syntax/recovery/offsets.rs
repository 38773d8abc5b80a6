//! Maps offsets in a fixed copy of a text back to the original.

use std::ops::Range;

use crate::finding::Finding;
use crate::syntax::Document;
use crate::syntax::tree::{Shape, Tree};
use crate::text::{Span, Splice};

struct Replaced {
    original: Range<usize>,
    copy: Range<usize>,
}

pub struct OffsetMap<'a> {
    original: &'a str,
    replaced: Vec<Replaced>,
}

impl<'a> OffsetMap<'a> {
    /// Returns the map and the copy. The splices must be in order and must not overlap.
    pub fn new<'s>(document: &'a Document, splices: impl Iterator<Item = &'s Splice>) -> (Self, String) {
        let original = document.text();
        let (mut copy, mut replaced, mut at) = (String::with_capacity(original.len()), Vec::new(), 0);
        for splice in splices {
            copy.extend([&original[at..splice.range.start], &splice.text]);
            replaced
                .push(Replaced { original: splice.range.clone(), copy: copy.len() - splice.text.len()..copy.len() });
            at = splice.range.end;
        }
        (OffsetMap { original, replaced }, copy + &original[at..])
    }

    /// The range in the copy of the text that replaced `spliced`.
    pub fn in_copy(&self, spliced: &Range<usize>) -> Range<usize> {
        self.replaced[self.replaced.partition_point(|part| part.original.start < spliced.start)].copy.clone()
    }

    /// A span that overlaps a replacement is widened to cover all of the text that was replaced.
    fn in_original(&self, span: Span) -> Span {
        let last_before =
            |offset| self.replaced[..self.replaced.partition_point(|part| part.copy.start < offset)].last();
        let start = match last_before(span.start() + 1) {
            Some(part) if span.start() < part.copy.end => part.original.start,
            Some(part) => part.original.end + (span.start() - part.copy.end),
            None => span.start(),
        };
        let end = last_before(span.end())
            .map_or(span.end(), |part| part.original.end + span.end().saturating_sub(part.copy.end));
        (start..end).into()
    }

    pub fn finding_in_original(&self, mut error: Finding) -> Finding {
        for place in error.related.iter_mut().map(|(place, _)| place).chain([&mut error.place]) {
            place.span = self.in_original(place.span);
        }
        for splice in error.fix.iter_mut().flat_map(|fix| &mut fix.edit.splices) {
            splice.range = self.in_original(splice.range.clone().into()).range();
        }
        for range in error.fix.iter_mut().flat_map(|fix| &mut fix.edit.may_drop_comments_in) {
            *range = self.in_original(range.clone().into()).range();
        }
        error
    }

    /// Nodes get their spans in the original, but scalars keep the value that they have in `copy`.
    pub fn tree_in_original(&self, mut tree: Tree, copy: &str) -> Tree {
        let base = tree.unescaped.len();
        tree.unescaped.push_str(copy);
        for slot in &mut tree.slots {
            let span = self.in_original(slot.span);
            if !matches!(slot.shape, Shape::List | Shape::Map) {
                slot.is_recovered |= self.original[span.range()] != copy[slot.span.range()];
                slot.is_decorated |= slot.is_recovered;
                if !std::mem::replace(&mut slot.is_unescaped, true) {
                    slot.content = (base + slot.content.start()..base + slot.content.end()).into();
                }
            }
            slot.span = span;
        }
        tree
    }
}
