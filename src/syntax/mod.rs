//! Parses bytes into a tree with spans. Only this module knows which parsers are used.

mod builder;
pub mod checklist;
mod conflict;
mod decode;
mod fence;
mod json;
pub mod markdown;
mod node;
pub mod page;
mod quoting;
mod recovery;
mod stray;
mod tree;
mod yaml;
mod yaml_input;

use std::ops::Range;

pub use node::Node;
pub use quoting::{MisreadAs, Misreading};
pub use quoting::{double_quoted, quoted_source};
pub use recovery::is_markup;
pub use stray::StrayText;
use tree::Tree;
pub use tree::{NodeId, Origin, Shape};
#[cfg(any(fuzzing, test))]
pub use yaml_input::assert_reads_as_the_parser_would;

use crate::finding::{Finding, Rule};
pub use crate::text::Data;
use crate::text::{BOM, Place, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Syntax {
    Yaml,
    Json,
    Markdown,
    /// Markdown whose tree is the YAML between two opening `---` lines, if it has them.
    FrontMatter,
    /// A file that is not read, because only its existence matters.
    Unread,
}

impl Syntax {
    pub fn is_prose(self) -> bool {
        matches!(self, Syntax::Markdown | Syntax::FrontMatter)
    }
}

/// The text of one file, and the tree of its keys and values.
#[derive(Clone)]
pub struct Document {
    /// The index of the file among those that are checked together.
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
    /// Reads as much of a file as possible, and returns the errors that it met. `is_field` says which keys the file may
    /// have, so that recovery does not take a wrongly indented key for part of a text.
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
        let mut findings = Vec::from_iter(decoded.finding);
        if decoded.is_text {
            let parse_errors = document.parse(is_field);
            if document.readable || document.fidelity != Fidelity::Lossy {
                findings.extend(parse_errors);
            }
        }
        (document, findings)
    }

    fn parse(&mut self, is_field: &dyn Fn(&str) -> bool) -> Vec<Finding> {
        let conflicts = conflict::find(self);
        if !conflicts.is_empty() {
            return conflicts;
        }
        let whole = self.body_start()..self.text.len();
        let (tree, mut findings) = match self.syntax {
            Syntax::Yaml | Syntax::Json => recovery::read(self, whole, is_field),
            Syntax::FrontMatter => match markdown::front_matter(self) {
                Some(matter) => recovery::read(self, matter, is_field),
                None => (Some(Tree::default()), Vec::new()),
            },
            Syntax::Markdown | Syntax::Unread => (Some(Tree::default()), Vec::new()),
        };
        let Some(tree) = tree else { return conflict::leftover_marker(self).map_or(findings, |marker| vec![marker]) };
        self.tree = tree;
        findings.extend(markdown::wrapping_fence(self).and_then(|lines| recovery::wrapped(self, lines)));
        if matches!(self.syntax, Syntax::Yaml | Syntax::Json) && self.root().is_none() {
            return vec![
                Finding::new(Rule::EmptyFile, self.start(), "the file has no content")
                    .help("restore it from version control, or delete it"),
            ];
        }
        self.readable = true;
        findings
    }

    /// Findings about how the file is written that did not stop it from being read.
    pub fn text_warnings(&self) -> Vec<Finding> {
        let mut findings = if self.readable { stray::outside_values(self) } else { Vec::new() };
        if self.syntax != Syntax::Json {
            findings.extend(recovery::unportable(self));
        }
        findings
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn into_text(self) -> String {
        self.text
    }

    pub fn syntax(&self) -> Syntax {
        self.syntax
    }

    pub fn fidelity(&self) -> Fidelity {
        self.fidelity
    }

    /// False if an error stopped the content from being read at all.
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

    /// Every key and scalar value that is written in the text, in order.
    pub fn scalars(&self) -> impl Iterator<Item = Node<'_>> {
        self.tree.scalars().map(|id| Node::new(self, id))
    }

    pub fn comments(&self) -> Vec<Span> {
        yaml::comments(self)
    }

    /// The range of a Markdown file's text, without a byte-order mark or a code fence around the whole.
    pub fn content(&self) -> Range<usize> {
        markdown::content(self)
    }

    /// The Markdown below the front matter. Empty in any other syntax.
    pub fn prose(&self) -> &str {
        if self.syntax.is_prose() { &self.text[markdown::prose_range(self)] } else { "" }
    }

    pub fn place(&self, range: Range<usize>) -> Place {
        Place { file: self.file, span: range.into() }
    }

    /// Where to point at the file as a whole.
    pub fn start(&self) -> Place {
        self.place(self.body_start()..self.body_start())
    }

    /// The place of the one character at `offset`, or of the end of the line if there is none.
    fn character(&self, offset: usize) -> Place {
        let start = (0..=offset.min(self.text.len())).rfind(|&at| self.text.is_char_boundary(at)).unwrap_or(0);
        let width = self.text[start..].chars().next().filter(|c| !matches!(c, '\n' | '\r')).map_or(0, char::len_utf8);
        self.place(start..start + width)
    }

    fn body_start(&self) -> usize {
        if self.text.starts_with(BOM) { BOM.len() } else { 0 }
    }
}
