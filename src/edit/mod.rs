//! Changes to a document: the bytes to splice, what they are meant to do, and the proof that they did only that.

mod checkbox;
mod comments;
pub mod merge;
mod nest;
mod proof;
mod render;
mod rows;
mod scalar;
mod tree;

use std::ops::Range;

pub use proof::apply;
pub use render::new_file;

use crate::syntax::{Data, Node, Repair, Shape};
use crate::text::{Span, Splice};

/// Splices, and the change of the tree that they intend. Edits that do not overlap can be collected into one.
#[derive(Debug, Default)]
pub struct Edit {
    splices: Vec<Splice>,
    intents: Vec<(Target, Intent)>,
    ticks: Vec<checkbox::Tick>,
    /// The parts of the text whose comments are meant to go, or to become part of a value.
    sheds_comments_in: Vec<Range<usize>>,
}

/// A node by where it is written, which is the same however many aliases lead to it.
type Target = (Span, bool);

fn target(node: Node) -> Target {
    // A list that is not indented has the span of its only item.
    (node.span(), node.shape() == Shape::List)
}

#[derive(Debug)]
enum Intent {
    /// The node says this, and so do its aliases.
    Becomes(Data),
    /// This map, and no alias of it, has this value under this key, or no longer has the key.
    Sets(String, Option<Data>),
    /// This list, and no alias of it, has these items.
    Holds(Vec<ListItem>),
}

/// One item of a list as it is to be.
#[derive(Debug)]
pub enum ListItem {
    /// The item that now has this index, with its bytes and its comments.
    Kept(usize),
    New(Data),
}

impl Edit {
    /// Splices after which the data and the comments are what they were.
    pub fn respelling(splices: Vec<Splice>) -> Edit {
        Edit { splices, ..Edit::default() }
    }

    fn intending(node: Node, intent: Intent, splices: Vec<Splice>) -> Edit {
        Edit { intents: vec![(target(node), intent)], ..Edit::respelling(splices) }
    }

    /// From the first byte that it touches to the last.
    pub fn extent(&self) -> Range<usize> {
        let ranges = self.splices.iter().map(|splice| &splice.range);
        ranges.clone().map(|range| range.start).min().unwrap_or(0)..ranges.map(|range| range.end).max().unwrap_or(0)
    }
}

impl FromIterator<Edit> for Edit {
    fn from_iter<T: IntoIterator<Item = Edit>>(edits: T) -> Edit {
        edits.into_iter().fold(Edit::default(), |mut all, edit| {
            all.splices.extend(edit.splices);
            all.intents.extend(edit.intents);
            all.ticks.extend(edit.ticks);
            all.sheds_comments_in.extend(edit.sheds_comments_in);
            all
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Applicability {
    /// The fault has one reading.
    Safe,
    /// The likeliest of several readings.
    Unsafe,
}

/// An edit that a finding offers.
#[derive(Debug)]
pub struct Fix {
    pub applicability: Applicability,
    pub edit: Edit,
}

impl From<Repair> for Fix {
    fn from(Repair { splices, is_certain, alters_comments }: Repair) -> Fix {
        let sheds_comments_in = Vec::from_iter(alters_comments.then_some(0..usize::MAX));
        let applicability = if is_certain { Applicability::Safe } else { Applicability::Unsafe };
        Fix { applicability, edit: Edit { sheds_comments_in, ..Edit::respelling(splices) } }
    }
}
