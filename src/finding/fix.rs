//! What an edit and a fix consist of. `edit/` builds edits, applies them and verifies them.

use std::ops::Range;

use crate::text::{Data, Span, Splice};

/// An edit that a finding offers.
#[derive(Debug)]
pub struct Fix {
    pub applicability: Applicability,
    pub edit: Edit,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Applicability {
    /// The mistake has only one possible correction.
    Safe,
    /// The fix is the most likely of several corrections.
    Unsafe,
}

impl Applicability {
    pub fn safe_if(is_certain: bool) -> Applicability {
        if is_certain { Applicability::Safe } else { Applicability::Unsafe }
    }
}

/// The bytes to replace in a file, and the changes that this is meant to make to its content. `edit::apply` rejects an
/// edit that changes anything else. Edits that do not overlap can be collected into one.
#[derive(Debug, Default)]
pub struct Edit {
    pub splices: Vec<Splice>,
    pub intents: Vec<(NodeKey, Intent)>,
    pub ticks: Vec<Tick>,
    /// The splices that are meant to change words within one line of Markdown, such as an id.
    pub respellings: Vec<Splice>,
    /// The ranges of the old text in which comments may be deleted or become part of a value.
    pub may_drop_comments_in: Vec<Range<usize>>,
}

/// Identifies a node by where it is written, which is the same for every alias of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct NodeKey {
    pub span: Span,
    /// A list that is not indented has the same span as its only item, so the span alone is not enough.
    pub is_list: bool,
}

/// How an edit is meant to change one node.
#[derive(Debug)]
pub enum Intent {
    /// The node gets this value, and so do its aliases.
    Becomes(Data),
    /// The map gets this value under this key, or loses the key. Its aliases do not change.
    Sets(String, Option<Data>),
    /// The list gets these items. Its aliases do not change.
    SetItems(Vec<ListItem>),
}

/// One item of a list after an edit.
#[derive(Debug)]
pub enum ListItem {
    /// The item that has this index before the edit. It keeps its bytes and its comments.
    Kept(usize),
    New(Data),
}

/// This span of a Markdown line is replaced, and the line then has a checkbox with this mark.
#[derive(Debug)]
pub struct Tick(pub Span, pub char);

impl Edit {
    /// An edit that changes only how the file is written. Its data and comments must stay the same.
    pub fn reformatting(splices: Vec<Splice>) -> Edit {
        Edit { splices, ..Edit::default() }
    }

    /// The range from the first byte that the edit replaces to the last.
    pub fn extent(&self) -> Range<usize> {
        let start = self.splices.iter().map(|splice| splice.range.start).min();
        let end = self.splices.iter().map(|splice| splice.range.end).max();
        start.unwrap_or(0)..end.unwrap_or(0)
    }
}

impl FromIterator<Edit> for Edit {
    fn from_iter<T: IntoIterator<Item = Edit>>(edits: T) -> Edit {
        let mut all = Edit::default();
        for edit in edits {
            all.splices.extend(edit.splices);
            all.intents.extend(edit.intents);
            all.ticks.extend(edit.ticks);
            all.respellings.extend(edit.respellings);
            all.may_drop_comments_in.extend(edit.may_drop_comments_in);
        }
        all
    }
}

impl Fix {
    /// A fix that changes only how the file is written.
    pub fn reformatting(applicability: Applicability, splices: Vec<Splice>) -> Fix {
        Fix { applicability, edit: Edit::reformatting(splices) }
    }

    pub fn is_safe(&self) -> bool {
        self.applicability == Applicability::Safe
    }
}
