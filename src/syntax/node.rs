//! A handle on one key or value of a document.

use std::borrow::Cow;

use super::tree::{NodeId, Origin, Shape, Slot};
use super::{Document, Syntax, quoting};
use crate::text::{Data, Place, Span, lines, words};

#[derive(Clone, Copy)]
pub struct Node<'a> {
    document: &'a Document,
    id: NodeId,
    /// The origin of the collection that the node was reached through.
    inherited: Origin,
}

impl<'a> Node<'a> {
    pub(super) fn new(document: &'a Document, id: NodeId) -> Self {
        Node { document, id, inherited: Origin::Own }
    }

    fn child(self, id: NodeId) -> Self {
        Node { id, inherited: self.origin(), ..self }
    }

    /// Unless this is `Own`, a change to the node's text also changes another part of the data.
    pub fn origin(self) -> Origin {
        self.inherited.max(self.slot().origin)
    }

    fn slot(self) -> &'a Slot {
        self.document.tree.slot(self.id)
    }

    pub fn id(self) -> NodeId {
        self.id
    }

    pub fn document(self) -> &'a Document {
        self.document
    }

    pub fn shape(self) -> Shape {
        self.slot().shape
    }

    pub fn span(self) -> Span {
        self.slot().span
    }

    pub fn place(self) -> Place {
        Place { file: self.document.file, span: self.span() }
    }

    /// The node as it is written.
    pub fn source(self) -> &'a str {
        &self.document.text[self.span().range()]
    }

    pub fn is_flow(self) -> bool {
        self.slot().is_flow
    }

    pub fn is_inside_flow(self) -> bool {
        self.slot().is_inside_flow
    }

    /// Whether the node has an anchor or a tag, is an alias, or has a syntax error. Its source cannot simply be replaced.
    pub fn is_decorated(self) -> bool {
        self.slot().is_decorated
    }

    pub fn is_alias(self) -> bool {
        self.is_decorated() && self.source().starts_with('*')
    }

    pub fn is_json(self) -> bool {
        self.document.syntax == Syntax::Json
    }

    pub fn is_map(self) -> bool {
        self.shape() == Shape::Map
    }

    pub fn is_list(self) -> bool {
        self.shape() == Shape::List
    }

    /// Any scalar's text, so that `No` and `2026` are read as they are written.
    #[inline]
    pub fn text(self) -> Option<&'a str> {
        self.document.tree.text(self.id, &self.document.text)
    }

    pub fn data(self) -> Data {
        match (self.plain(), self.text()) {
            (Some(source), _) => Data::unquoted(source),
            (_, Some(text)) => Data::text(text),
            _ if self.is_list() => Data::List(self.items().map(Node::data).collect()),
            _ => Data::Map(self.entries().map(|(key, value)| (key.data(), value.data())).collect()),
        }
    }

    /// The text of a scalar that is neither null nor blank, trimmed.
    pub fn filled(self) -> Option<&'a str> {
        self.text().filter(|_| !self.is_null()).map(str::trim).filter(|text| !text.is_empty())
    }

    /// The text of an unquoted scalar.
    pub fn plain(self) -> Option<&'a str> {
        if self.shape() == Shape::Plain { self.text() } else { None }
    }

    #[inline]
    pub fn is_null(self) -> bool {
        let is_short = self.slot().content.range().len() <= "null".len();
        is_short && matches!(self.plain(), Some("" | "~" | "null" | "Null" | "NULL"))
    }

    /// Null, blank, or a collection with nothing in it.
    pub fn is_empty(self) -> bool {
        match self.shape() {
            Shape::List | Shape::Map => self.slot().content.range().is_empty(),
            _ => self.is_null() || self.text().is_none_or(|text| text.chars().all(char::is_whitespace)),
        }
    }

    /// A boolean, even if it was put in quotes.
    pub fn boolean(self) -> Option<bool> {
        match self.text()? {
            "true" | "True" | "TRUE" => Some(true),
            "false" | "False" | "FALSE" => Some(false),
            _ => None,
        }
    }

    /// A whole number, even if it was put in quotes or written as `2.0`.
    pub fn integer(self) -> Option<i64> {
        let text = self.text()?.trim();
        text.strip_suffix(".0").unwrap_or(text).parse().ok()
    }

    pub fn items(self) -> impl ExactSizeIterator<Item = Node<'a>> + DoubleEndedIterator + Clone {
        self.document.tree.children(self.id, Shape::List).iter().map(move |&id| self.child(id))
    }

    /// A map's keys and values, with `<<` merged in.
    pub fn entries(self) -> impl ExactSizeIterator<Item = (Node<'a>, Node<'a>)> + DoubleEndedIterator + Clone {
        let (entries, _) = self.document.tree.children(self.id, Shape::Map).as_chunks::<2>();
        entries.iter().map(move |&[key, value]| (self.child(key), self.child(value)))
    }

    pub fn entry(self, name: &str) -> Option<(Node<'a>, Node<'a>)> {
        let [key, value] = self.document.tree.entry(self.id, &self.document.text, name)?;
        Some((self.child(key), self.child(value)))
    }

    pub fn get(self, name: &str) -> Option<Node<'a>> {
        self.entry(name).map(|(_, value)| value)
    }

    /// Whether a map gives this key more than once.
    pub fn repeats(self, name: &str) -> bool {
        self.document.duplicate_keys() > 0 && self.entries().filter(|(key, _)| key.text() == Some(name)).count() > 1
    }

    /// The value at a path such as `header.title`.
    pub fn at(self, path: &str) -> Option<Node<'a>> {
        path.split('.').try_fold(self, Node::get)
    }

    /// Where to point at a collection without underlining all of it.
    pub fn head(self) -> Place {
        match (self.entries().next(), self.items().next()) {
            _ if self.is_alias() => self.place(),
            (Some((key, _)), _) if self.span().range().contains(&key.span().start()) => key.place(),
            (_, Some(item)) if !self.is_flow() => item.head(),
            _ => self.place(),
        }
    }

    /// Calls `visit` on this node and on every value below it.
    pub fn walk(self, visit: &mut impl FnMut(Node<'a>)) {
        visit(self);
        match self.shape() {
            Shape::List => self.items().for_each(|item| item.walk(visit)),
            Shape::Map => self.entries().for_each(|(_, value)| value.walk(visit)),
            Shape::Plain | Shape::Quoted | Shape::Block => {}
        }
    }

    /// The words in all values at or below this node.
    pub fn word_count(self) -> usize {
        let mut total = 0;
        self.walk(&mut |node| total += node.text().filter(|_| !node.is_null()).map_or(0, words::count));
        total
    }

    /// If an unquoted `: ` turned a sentence into a map with one entry, the sentence as it was written.
    pub fn split_text(self) -> Option<String> {
        let mut entries = self.entries();
        let (key, value) = entries.next().filter(|_| entries.len() == 0 && !self.is_json())?;
        let between = self.document.text.get(key.span().end()..value.span().start())?;
        let is_inline = |node: Node| {
            (!node.is_decorated() || node.slot().is_recovered)
                && (matches!(node.shape(), Shape::Plain | Shape::Quoted) || node.is_flow())
        };
        // A value on the next line is usually meant as a map. If it does not even parse, it is a wrapped sentence.
        let may_wrap = key.slot().is_recovered || value.slot().is_recovered;
        let between = if may_wrap { between.trim() } else { between.trim_matches([' ', '\t']) };
        let is_one_phrase = self.span().start() == key.span().start() && between == ":";
        (is_one_phrase && is_inline(key) && is_inline(value)).then(|| quoting::fold(self.source()))
    }

    /// The text of a scalar, or of a sentence that a colon turned into a map.
    pub fn meant_text(self) -> Option<Cow<'a, str>> {
        self.filled().map(Cow::from).or_else(|| self.split_text().map(Cow::from))
    }

    /// The comment that starts one space after an unquoted scalar, with that space.
    pub fn adjoining_comment(self) -> Option<&'a str> {
        let (text, end) = (self.document.text(), self.span().end());
        (text.as_bytes()[end..].starts_with(b" #") && self.shape() == Shape::Plain && !self.is_null())
            .then(|| text[end..lines::end(text, end)].trim_end_matches([' ', '\t']))
    }
}
