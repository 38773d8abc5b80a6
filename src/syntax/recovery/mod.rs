//! Recovers from syntax errors, so that one error does not hide the rest of a file. Valid files skip all of this.
//!
//! Each stage looks for one kind of error and proposes fixes. The fixes are applied to a copy of the text, and the copy
//! goes through the later stages. Its tree is then mapped back onto the original text. A fix is offered only if the copy
//! parses.

mod explain;
mod flow;
mod indentation;
mod quotes;
mod raw_values;
mod unportable;
mod values;
mod wrapping;

use std::cmp::{Ordering, Reverse};
use std::ops::Range;

use super::tree::{NodeIndex, Shape, Tree};
use super::yaml::{self, YamlError};
use super::{Data, Document, Node, Syntax, json};
use crate::finding::{Applicability, Finding, Fix, Rule};
use crate::text::{Span, Splice};

pub use unportable::unportable;
pub use wrapping::{is_markup, wrapped};

/// The tree, if the text could be read, and the errors in it. Without a tree, the last error stopped the parser.
pub type Parsed = (Option<Tree>, Vec<Finding>);

type MessageAndHelp<'a> = (&'a str, &'a str);

#[derive(Clone, Copy)]
enum RecoveryStage {
    Colours,
    EscapedBreaks,
    Wrapping,
    Indentation,
    Values,
}

const STAGES: [RecoveryStage; 5] = [
    RecoveryStage::Colours,
    RecoveryStage::EscapedBreaks,
    RecoveryStage::Wrapping,
    RecoveryStage::Indentation,
    RecoveryStage::Values,
];
/// The most likely widths come first.
const TAB_WIDTHS: [usize; 8] = [2, 4, 8, 6, 3, 5, 7, 1];

/// Parses the YAML or JSON in `range`, and tries to recover if that fails.
pub fn read(document: &Document, range: Range<usize>, is_field: &dyn Fn(&str) -> bool) -> Parsed {
    ParseInput { document, range, is_field }.read(&STAGES)
}

/// The part of a document that holds YAML or JSON.
struct ParseInput<'a> {
    document: &'a Document,
    range: Range<usize>,
    /// Whether the file's schema has a field of this name.
    is_field: &'a dyn Fn(&str) -> bool,
}

impl<'a> ParseInput<'a> {
    /// The document's text up to the end of the range. It starts where the document does, so offsets are the same.
    fn text(&self) -> &'a str {
        &self.document.text()[..self.range.end]
    }

    fn is_json(&self) -> bool {
        self.document.syntax == Syntax::Json
    }

    /// A syntax error at the character at `position`.
    fn error(&self, position: usize, (message, help): MessageAndHelp) -> Finding {
        Finding::new(Rule::Syntax, self.document.character(position), message).help(help)
    }

    /// A syntax error whose fix replaces `range` with `text`. The fix is safe if `is_certain`.
    fn fixable_error(
        &self,
        position: usize,
        message: MessageAndHelp,
        range: Range<usize>,
        text: String,
        is_certain: bool,
    ) -> Finding {
        let fix = Fix::reformatting(Applicability::safe_if(is_certain), vec![Splice { range, text }]);
        self.error(position, message).fix(fix)
    }

    fn parse(&self) -> Parsed {
        if self.is_json() {
            return json::parse(self.document, self.range.clone());
        }
        match yaml::parse(self.document, self.range.clone()) {
            Ok((tree, errors)) => (Some(tree), errors),
            Err(YamlError::Syntax(error)) => (None, vec![explain::explain(self, &error)]),
            Err(YamlError::Fatal(error)) => (None, vec![*error]),
        }
    }

    fn read(&self, stages: &[RecoveryStage]) -> Parsed {
        let parsed = self.parse();
        let bad_indentation = match &parsed {
            (Some(tree), _) if tree.root.is_some() => match indentation::in_parsed_file(self, tree) {
                None => return parsed,
                error => error,
            },
            (_, errors) if errors.iter().any(|error| error.rule == Rule::LimitExceeded) => return parsed,
            _ => None,
        };
        for (index, &stage) in stages.iter().enumerate() {
            if let Some(recovered) = self.recover(stage, &stages[index + 1..]) {
                return recovered;
            }
        }
        bad_indentation.map_or(parsed, |error| (None, vec![error]))
    }

    /// None if the text has no error that this stage can correct.
    fn recover(&self, stage: RecoveryStage, later: &[RecoveryStage]) -> Option<Parsed> {
        let error = match stage {
            RecoveryStage::Colours => wrapping::colours(self),
            RecoveryStage::EscapedBreaks => wrapping::escaped_breaks(self),
            RecoveryStage::Wrapping => wrapping::around_content(self),
            RecoveryStage::Indentation => return self.recover_indentation(later),
            RecoveryStage::Values => return self.recover_values(),
        }?;
        let is_certain = error.has_safe_fix();
        Some(FixedCopy { is_certain, ..self.fixed_copy(vec![error], later) }.into_parsed())
    }

    /// A tab may have any width, so each is tried. The fix is used only if the widths that fit best give the same data.
    fn recover_indentation(&self, later: &[RecoveryStage]) -> Option<Parsed> {
        let has_tab = !self.is_json() && self.text().contains('\t');
        let widths = if has_tab { &TAB_WIDTHS[..] } else { &TAB_WIDTHS[..1] };
        let mut best: Option<FixedCopy> = None;
        let mut is_ambiguous = false;
        for &width in widths {
            let copy = self.fixed_copy(vec![indentation::respaced(self, width)?], later);
            match copy.score().cmp(&best.as_ref().and_then(FixedCopy::score)) {
                Ordering::Greater => (best, is_ambiguous) = (Some(copy), false),
                Ordering::Equal => is_ambiguous |= best.as_ref().is_some_and(|best| best.data() != copy.data()),
                Ordering::Less => {}
            }
        }
        best.filter(|_| !is_ambiguous).map(FixedCopy::into_parsed)
    }

    /// Values are found from their lines alone, so a supposed value may really be part of a longer text. The parser has
    /// to confirm each one. If it rejects some, the others are tried once more without them.
    fn recover_values(&self) -> Option<Parsed> {
        let mut errors = if self.is_json() { flow::errors(self, self.range.clone()) } else { values::errors(self) };
        for _ in 0..2 {
            if errors.is_empty() {
                return None;
            }
            let proposed = errors.len();
            let mut copy = self.fixed_copy(errors, &[]);
            let last_error = copy.remaining.last().map(|error| error.place.span.start());
            let stopped_at = last_error.filter(|_| !copy.document.readable);
            let scalars = NodeIndex::of_scalars(&copy.document.tree);
            let is_confirmed = |new: Range<usize>| match stopped_at {
                Some(stop) => new.end <= stop,
                None => scalars.around(new.start).is_none() && scalars.around(new.end).is_none(),
            };
            copy.fixed.retain(|error| splices(error).all(|splice| is_confirmed(copy.offsets.in_copy(&splice.range))));
            if !copy.fixed.is_empty() && (stopped_at.is_some() || copy.fixed.len() == proposed) {
                return Some(copy.into_parsed());
            }
            errors = copy.fixed;
        }
        None
    }

    /// Applies the fixes of `errors` to a copy of the text, and reads the copy with the `later` stages.
    fn fixed_copy(&self, errors: Vec<Finding>, later: &[RecoveryStage]) -> FixedCopy<'a> {
        let (offsets, text) = OffsetMap::new(self.document, errors.iter().flat_map(splices));
        let range = self.range.start..self.range.end + text.len() - self.document.text.len();
        let mut document = Document { text, tree: Tree::default(), ..*self.document };
        let (tree, remaining) = ParseInput { document: &document, range, is_field: self.is_field }.read(later);
        document.readable = tree.is_some();
        document.tree = tree.unwrap_or_default();
        FixedCopy { document, fixed: errors, is_certain: true, remaining, offsets }
    }
}

fn splices(error: &Finding) -> impl Iterator<Item = &Splice> {
    error.fix.iter().flat_map(|fix| &fix.edit.splices)
}

/// A copy of the text with some errors fixed.
struct FixedCopy<'a> {
    document: Document,
    /// The errors that were fixed, at their offsets in the original.
    fixed: Vec<Finding>,
    /// False if those fixes are guesses. Every fix that is found in the copy is then a guess too.
    is_certain: bool,
    /// The errors that the copy still has, at their offsets in the copy.
    remaining: Vec<Finding>,
    offsets: OffsetMap<'a>,
}

impl FixedCopy<'_> {
    /// Higher is better: fewer errors, and then more nodes. Wrong indentation joins lines or leaves keys without values.
    fn score(&self) -> Option<(Reverse<usize>, usize)> {
        let nodes = self.document.tree.slots.iter().filter(|slot| !slot.span.range().is_empty());
        self.document.readable.then(|| (Reverse(self.remaining.len()), nodes.count()))
    }

    fn data(&self) -> Option<Data> {
        self.document.root().map(Node::data)
    }

    /// The copy's tree and all the errors, at their offsets in the original text.
    fn into_parsed(self) -> Parsed {
        let FixedCopy { document, fixed, is_certain, remaining, offsets } = self;
        let remaining = remaining.into_iter().map(|error| offsets.finding_in_original(error));
        let mut errors = Vec::new();
        for mut error in fixed.into_iter().chain(remaining) {
            // A fix cannot be verified without a tree, so none is offered.
            error.fix.take_if(|_| !document.readable);
            errors.push(if is_certain { error } else { error.with_unsafe_fix() });
        }
        (document.readable.then(|| offsets.tree_in_original(document.tree, &document.text)), errors)
    }
}

struct Replaced {
    original: Range<usize>,
    copy: Range<usize>,
}

/// Maps offsets in a fixed copy of a text back to the original.
struct OffsetMap<'a> {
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
