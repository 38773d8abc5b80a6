//! Edits that rewrite one value or one checkbox.

use std::ops::Range;

use crate::finding::{Applicability, Edit, Fix, Intent, Tick};
use crate::syntax::checklist::{Checkbox, DamagedBox};
use crate::syntax::{Data, Document, Misreading, Node, Shape, quoted_source};
use crate::text::Splice;

impl Fix {
    fn replacing(
        applicability: Applicability,
        node: Node,
        range: Range<usize>,
        text: String,
        data: Data,
    ) -> Option<Fix> {
        let is_editable = !node.is_decorated() && node.shape() != Shape::Block;
        let edit = Edit::intending(node, Intent::Becomes(data), vec![Splice { range: range.clone(), text }]);
        // Only an unsafe fix may take a comment into the value.
        let may_drop_comments_in = Vec::from_iter((applicability == Applicability::Unsafe).then_some(range));
        is_editable.then_some(Fix { applicability, edit: Edit { may_drop_comments_in, ..edit } })
    }

    /// Puts quotes around a node, so that YAML reads all of it as text.
    pub fn quote_node(applicability: Applicability, node: Node) -> Option<Fix> {
        let source = node.source();
        let text = node.split_text().or_else(|| Some(source.to_owned()).filter(|_| !source.contains(['\n', '\r'])))?;
        let may_hold_comment = source.contains(" #") || node.document().text()[node.span().end()..].starts_with(" #");
        let applicability =
            if may_hold_comment && node.text().is_none() { Applicability::Unsafe } else { applicability };
        Fix::replacing(applicability, node, node.span().range(), quoted_source(source), Data::Text(text))
    }

    /// Replaces a scalar with `word`, which must need no escapes. The scalar keeps its quotes.
    pub fn respell(applicability: Applicability, node: Node, word: &str) -> Option<Fix> {
        let quote = node.source().get(..1).filter(|_| node.shape() == Shape::Quoted).unwrap_or_default();
        let data = if quote.is_empty() { Data::unquoted(word) } else { Data::text(word) };
        Fix::replacing(applicability, node, node.span().range(), format!("{quote}{word}{quote}"), data)
    }

    /// Replaces a scalar by `word` without quotes.
    pub fn make_bare(applicability: Applicability, node: Node, word: &str) -> Option<Fix> {
        Fix::replacing(applicability, node, node.span().range(), word.into(), Data::unquoted(word))
    }

    pub fn wrap_in_list(node: Node) -> Option<Fix> {
        let text = node.text().filter(|_| node.adjoining_comment().is_none())?;
        let is_safe_in_brackets =
            node.shape() == Shape::Quoted || text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b' ');
        let (item, data) = match is_safe_in_brackets {
            true => (node.source().into(), node.data()),
            false => (quoted_source(node.source()), Data::text(text)),
        };
        let is_text = !node.is_json() || node.shape() == Shape::Quoted;
        Fix::replacing(Applicability::Safe, node, node.span().range(), format!("[{item}]"), Data::List(vec![data]))
            .filter(|_| is_text)
    }

    /// Quotes or escapes a scalar that YAML misreads.
    pub fn restore(node: Node, Misreading { splice, meant, .. }: Misreading) -> Fix {
        Fix {
            applicability: Applicability::Unsafe,
            edit: Edit::intending(node, Intent::Becomes(Data::Text(meant)), vec![splice]),
        }
    }

    /// Quotes a value together with the comment after it.
    pub fn absorb_comment(node: Node, comment: &str) -> Option<Fix> {
        let range = node.span().start()..node.span().end() + comment.len();
        let source = quoted_source(&node.document().text()[range.clone()]);
        Fix::replacing(Applicability::Unsafe, node, range, source, Data::Text(format!("{}{comment}", node.text()?)))
            .filter(|_| !node.is_inside_flow())
    }
}

impl Edit {
    /// Puts another mark in a box.
    pub fn tick(document: &Document, checkbox: Checkbox, sign: char) -> Edit {
        Edit::replace_box(document, checkbox.brackets, format!("[{sign}]"), sign)
    }

    pub fn repair_box(document: &Document, damaged: &DamagedBox) -> Edit {
        Edit::replace_box(document, damaged.written, damaged.corrected(), damaged.sign)
    }

    fn replace_box(document: &Document, old: &str, new: String, sign: char) -> Edit {
        let span = document.place_of(old).span;
        Edit { ticks: vec![Tick(span, sign)], ..Edit::reformatting(vec![Splice::new(span.range(), new)]) }
    }
}
