//! Reads a broken file as it was meant.
//!
//! Each stage looks for one kind of slip and proposes repairs. They are applied to a copy, the copy is read by the
//! stages that follow, and its tree is moved back onto the original text. A repair is offered only if the copy parses.

mod causes;
mod entries;
mod extents;
mod flow;
mod indentation;
mod margin;
mod quotes;
mod rewrite;
mod source;
mod transport;
mod values;

use std::cmp::{Ordering, Reverse};
use std::ops::Range;

use extents::Extents;
pub use margin::unportable;
use rewrite::Rewrite;
use source::Source;
pub use transport::wrapped;

use super::tree::Tree;
use super::yaml::Stop;
use super::{Data, Document, Node, json, yaml};
use crate::finding::{Finding, Rule};
use crate::text::Splice;

/// The tree, if the text could be read, and what was wrong with it. Without a tree, the last fault stopped the parser.
pub type Parsed = (Option<Tree>, Vec<Finding>);

#[derive(Clone, Copy)]
enum Stage {
    Colours,
    EscapedBreaks,
    Wrapping,
    Indentation,
    Values,
}

const STAGES: [Stage; 5] = [Stage::Colours, Stage::EscapedBreaks, Stage::Wrapping, Stage::Indentation, Stage::Values];
/// The likeliest come first.
const TAB_WIDTHS: [usize; 8] = [2, 4, 8, 6, 3, 5, 7, 1];

pub fn read(document: &Document, range: Range<usize>, is_field: &dyn Fn(&str) -> bool) -> Parsed {
    Source { document, range, is_field }.read(&STAGES)
}

impl<'a> Source<'a> {
    fn parse(&self) -> Parsed {
        if self.is_json() {
            return json::parse(self.document, self.range.clone());
        }
        match yaml::parse(self.document, self.range.clone()) {
            Ok((tree, faults)) => (Some(tree), faults),
            Err(Stop::Syntax(error)) => (None, vec![causes::explain(self, &error)]),
            Err(Stop::Fatal(fault)) => (None, vec![*fault]),
        }
    }

    fn read(&self, stages: &[Stage]) -> Parsed {
        let parsed = self.parse();
        let misleading = match &parsed {
            (Some(tree), _) if tree.root.is_some() => match indentation::misleading(self, tree) {
                None => return parsed,
                fault => fault,
            },
            (_, faults) if faults.iter().any(|fault| fault.rule == Rule::LimitExceeded) => return parsed,
            _ => None,
        };
        let mut readings =
            stages.iter().enumerate().filter_map(|(index, &stage)| self.mend(stage, &stages[index + 1..]));
        readings.next().or_else(|| Some((None, vec![misleading?]))).unwrap_or(parsed)
    }

    /// None if the text has no slip of this stage's kind, or none that can be believed.
    fn mend(&self, stage: Stage, later: &[Stage]) -> Option<Parsed> {
        let slip = match stage {
            Stage::Colours => transport::colours(self),
            Stage::EscapedBreaks => transport::escaped_breaks(self),
            Stage::Wrapping => transport::wrapping(self),
            Stage::Indentation => return self.mend_indentation(later),
            Stage::Values => return self.mend_values(),
        }?;
        let is_certain = slip.has_safe_fix();
        Some(Reading { is_certain, ..self.try_reading(vec![slip], later) }.into_parsed())
    }

    /// A tab may stand for any width. There is one reading if the widths that fit best all give the same data.
    fn mend_indentation(&self, later: &[Stage]) -> Option<Parsed> {
        let has_tab = !self.is_json() && self.text().contains('\t');
        let (mut best, mut has_rival) = (None::<Reading>, false);
        for &width in &TAB_WIDTHS[..if has_tab { TAB_WIDTHS.len() } else { 1 }] {
            let reading = self.try_reading(vec![indentation::respaced(self, width)?], later);
            match reading.fit().cmp(&best.as_ref().and_then(Reading::fit)) {
                Ordering::Greater => (best, has_rival) = (Some(reading), false),
                Ordering::Equal => has_rival |= best.as_ref().is_some_and(|best| best.data() != reading.data()),
                Ordering::Less => {}
            }
        }
        best.filter(|_| !has_rival).map(Reading::into_parsed)
    }

    /// Values are found by their lines, so the parser has to confirm each as one text.
    fn mend_values(&self) -> Option<Parsed> {
        let mut slips = if self.is_json() { flow::slips(self, self.range.clone()) } else { values::slips(self) };
        // The second try is without those that stood inside other text.
        for _ in 0..2 {
            let mut reading = self.try_reading(Some(slips).filter(|slips| !slips.is_empty())?, &[]);
            let stop = reading.faults.last().filter(|_| !reading.copy.readable).map(|fault| fault.place.span.start());
            let (proposed, scalars) = (reading.slips.len(), Extents::of_scalars(&reading.copy.tree));
            let is_inside_text = |offset| scalars.around(offset).is_some();
            reading.slips.retain(|slip| {
                let mut written = splices(slip).map(|splice| reading.rewrite.in_copy(&splice.range));
                written.all(|new| match stop {
                    Some(stop) => new.end <= stop,
                    None => !is_inside_text(new.start) && !is_inside_text(new.end),
                })
            });
            if !reading.slips.is_empty() && (stop.is_some() || reading.slips.len() == proposed) {
                return Some(reading.into_parsed());
            }
            slips = reading.slips;
        }
        None
    }

    fn try_reading(&self, slips: Vec<Finding>, later: &[Stage]) -> Reading<'a> {
        let (rewrite, text) = Rewrite::new(self.document, slips.iter().flat_map(splices));
        let range = self.range.start..self.range.end + text.len() - self.document.text.len();
        let mut copy = Document { text, tree: Tree::default(), ..*self.document };
        let (tree, faults) = Source { document: &copy, range, is_field: self.is_field }.read(later);
        (copy.readable, copy.tree) = (tree.is_some(), tree.unwrap_or_default());
        Reading { slips, is_certain: true, rewrite, copy, faults }
    }
}

fn splices(slip: &Finding) -> impl Iterator<Item = &Splice> {
    slip.fix.iter().flat_map(|fix| &fix.edit.splices)
}

/// A copy of the text with some slips repaired, and what is still wrong in the copy.
struct Reading<'a> {
    slips: Vec<Finding>,
    /// False where the slips are a guess, which makes every repair found in the copy a guess too.
    is_certain: bool,
    rewrite: Rewrite<'a>,
    copy: Document,
    faults: Vec<Finding>,
}

impl Reading<'_> {
    /// Greater where fewer faults remain, and where fewer lines ran into a text or left a key without a value.
    fn fit(&self) -> Option<(Reverse<usize>, usize)> {
        let nodes = self.copy.tree.slots.iter().filter(|slot| !slot.span.range().is_empty());
        self.copy.readable.then(|| (Reverse(self.faults.len()), nodes.count()))
    }

    fn data(&self) -> Option<Data> {
        self.copy.root().map(Node::data)
    }

    fn into_parsed(self) -> Parsed {
        let Reading { slips, is_certain, rewrite, copy, faults } = self;
        let weighed = |mut fault: Finding| {
            // Without a tree no repair can be proved, so none is offered.
            fault.fix.take_if(|_| !copy.readable);
            if is_certain { fault } else { fault.with_unsafe_fix() }
        };
        let moved = faults.into_iter().map(|fault| rewrite.fault_in_original(fault));
        let faults = slips.into_iter().chain(moved).map(weighed).collect();
        (copy.readable.then(|| rewrite.tree_in_original(copy.tree, &copy.text)), faults)
    }
}
