//! Bytes to a tree with spans. Only this module knows which parser is used.

mod builder;
pub mod checklist;
mod comments;
mod conflict;
mod decode;
mod escapes;
mod fence;
mod json;
pub mod markdown;
mod misreading;
mod node;
pub mod page;
mod phrases;
mod quoting;
mod recovery;
mod stray;
mod tree;
mod yaml;

use std::ops::Range;

pub use conflict::CONFLICT_MARKERS;
pub use misreading::{Loss, Misreading};
pub use node::Node;
#[cfg(any(fuzzing, test))]
pub use phrases::assert_reads_as_the_parser_would;
pub use quoting::{double_quoted, quoted_source};
pub use stray::Stray;
use tree::Tree;
pub use tree::{NodeId, Origin, Shape};

use crate::finding::{Finding, Rule};
pub use crate::text::Data;
use crate::text::{BOM, Place};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Syntax {
    Yaml,
    Json,
    Markdown,
    /// Markdown whose tree is the YAML between two opening `---` lines, if it has them.
    FrontMatter,
    /// A path that only matters for being there.
    Unread,
}

impl Syntax {
    fn is_prose(self) -> bool {
        matches!(self, Syntax::Markdown | Syntax::FrontMatter)
    }
}

pub struct Document {
    file: usize,
    syntax: Syntax,
    text: String,
    tree: Tree,
    readable: bool,
    fidelity: Fidelity,
}

/// How a document's text relates to the bytes that it came from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fidelity {
    Exact,
    /// The same characters in another encoding.
    Transcoded,
    /// Some characters were replaced, so the text must never be written back.
    Lossy,
}

impl Document {
    /// Reads as much as can be read, and returns what stood in the way.
    /// `is_field` tells the keys that such a file may have, so that a misindented key is not taken for prose.
    pub fn read(
        file: usize,
        bytes: Vec<u8>,
        syntax: Syntax,
        is_field: &dyn Fn(&str) -> bool,
    ) -> (Document, Vec<Finding>) {
        let decoded = decode::decode(file, bytes, syntax);
        let mut document = Document {
            file,
            syntax,
            text: decoded.text,
            tree: Tree::default(),
            readable: false,
            fidelity: decoded.fidelity,
        };
        let mut faults = Vec::from_iter(decoded.fault);
        if decoded.is_text {
            let in_text = document.parse(is_field);
            if document.readable || document.fidelity != Fidelity::Lossy {
                faults.extend(in_text);
            }
        }
        (document, faults)
    }

    fn parse(&mut self, is_field: &dyn Fn(&str) -> bool) -> Vec<Finding> {
        let conflicts = conflict::find(self);
        if !conflicts.is_empty() {
            return conflicts;
        }
        let whole = self.body_start()..self.text.len();
        let (tree, mut faults) = match self.syntax {
            Syntax::Yaml | Syntax::Json => recovery::read(self, whole, is_field),
            Syntax::FrontMatter => match markdown::front_matter(self) {
                Some(matter) => recovery::read(self, matter, is_field),
                None => (Some(Tree::default()), Vec::new()),
            },
            Syntax::Markdown | Syntax::Unread => (Some(Tree::default()), Vec::new()),
        };
        let Some(tree) = tree else { return conflict::leftover_marker(self).map_or(faults, |marker| vec![marker]) };
        self.tree = tree;
        faults.extend(markdown::wrapping_fence(self).and_then(|lines| recovery::wrapped(self, lines)));
        if matches!(self.syntax, Syntax::Yaml | Syntax::Json) && self.root().is_none() {
            return vec![
                Finding::new(Rule::EmptyFile, self.start(), "the file holds no document")
                    .help("restore it from version control, or delete it"),
            ];
        }
        self.readable = true;
        faults
    }

    /// What is amiss in how the text is written, though it kept nothing from being read.
    pub fn remarks(&self) -> Vec<Finding> {
        let mut remarks = if self.readable { stray::outside_values(self) } else { Vec::new() };
        if self.syntax != Syntax::Json {
            remarks.extend(recovery::unportable(self));
        }
        remarks
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn fidelity(&self) -> Fidelity {
        self.fidelity
    }

    /// False when a fault kept the content from being read at all.
    pub fn is_readable(&self) -> bool {
        self.readable
    }

    pub fn duplicate_keys(&self) -> usize {
        self.tree.duplicate_keys
    }

    pub fn root(&self) -> Option<Node<'_>> {
        let root = Node::new(self, self.tree.root?);
        Some(root).filter(|root| !root.is_null() || !root.text().unwrap_or_default().is_empty())
    }

    pub fn place(&self, range: Range<usize>) -> Place {
        Place { file: self.file, span: range.into() }
    }

    /// Where to point at the file as a whole.
    pub fn start(&self) -> Place {
        self.place(self.body_start()..self.body_start())
    }

    /// The place of the one character at `offset`, or of the end of the line if none stands there.
    fn character(&self, offset: usize) -> Place {
        let start = (0..=offset.min(self.text.len())).rfind(|&at| self.text.is_char_boundary(at)).unwrap_or(0);
        let width = self.text[start..].chars().next().filter(|c| !matches!(c, '\n' | '\r')).map_or(0, char::len_utf8);
        self.place(start..start + width)
    }

    fn body_start(&self) -> usize {
        if self.text.starts_with(BOM) { BOM.len() } else { 0 }
    }
}
