//! What a merge takes from the other side besides data: its comments, and the way that it wrote its new values.

use std::collections::{HashMap, HashSet};

use super::fields::items_like;
use crate::edit::render::column;
use crate::edit::{Edit, ListItem};
use crate::syntax::{Document, Node, NodeId, Origin, Shape};
use crate::text::{Span, Splice, lines};

/// Their nodes, each with the node that stands for it in the merged document.
pub struct Counterparts<'a> {
    theirs: &'a Document,
    merged: &'a Document,
    /// Keys and scalars, as `(theirs, merged)`.
    tokens: Vec<(Node<'a>, Node<'a>)>,
    /// Their own source for each value that came from them.
    copies: Vec<Splice>,
}

impl<'a> Counterparts<'a> {
    pub fn new(theirs: &'a Document, merged: &'a Document) -> Self {
        Counterparts { theirs, merged, tokens: Vec::new(), copies: Vec::new() }
    }

    /// Pairs two nodes, and all below them but the values of `skipped` keys. `ours` is what stood there before.
    pub fn pair(&mut self, ours: Option<Node>, theirs: Node<'a>, merged: Node<'a>, skipped: &[&str]) {
        let indent = |node: Node| if node.is_map() { column(node) } else { 0 };
        self.descend(ours, [theirs, merged], [theirs, merged].map(indent), skipped);
    }

    /// `columns` are those of the keys that the two nodes stand under.
    fn descend(&mut self, ours: Option<Node>, pair: [Node<'a>; 2], columns: [usize; 2], skipped: &[&str]) {
        let [theirs, merged] = pair;
        if pair.iter().any(|node| node.origin() == Origin::ViaAlias) {
            return;
        }
        let is_token = theirs.text().is_some() || (theirs.is_flow() && theirs.is_empty());
        let is_new = if is_token { ours.is_none_or(|ours| ours.data() != merged.data()) } else { ours.is_none() };
        // After a dash, a map may be written in either style. After a key, the two start on different lines.
        let is_item = self.merged.text()[..merged.span().start()].trim_end_matches(' ').ends_with('-');
        let is_alike =
            theirs.is_inside_flow() == merged.is_inside_flow() && (is_item || theirs.is_flow() == merged.is_flow());
        let is_copied = is_new && is_alike && !theirs.is_list() && theirs.data() == merged.data();
        if is_copied {
            let columns = if theirs.is_map() && !theirs.is_flow() { pair.map(column) } else { columns };
            self.copies.push(Splice { range: merged.span().range(), text: self.shifted(theirs.source(), columns) });
        }
        if is_token {
            return self.tokens.push((theirs, merged));
        }
        // Nothing within a copy needs a copy of its own.
        let ours = if is_copied { Some(merged) } else { ours };
        for (key, value) in theirs.entries() {
            let Some((name, (merged_key, merged_value))) =
                key.text().and_then(|name| Some((name, merged.entry(name)?)))
            else {
                continue;
            };
            self.tokens.push((key, merged_key));
            if !skipped.contains(&name) {
                let columns = if theirs.is_flow() { columns } else { [key, merged_key].map(column) };
                self.descend(ours.and_then(|ours| ours.get(name)), [value, merged_value], columns, &[]);
            }
        }
        let merged_items: Vec<Node> = merged.items().collect();
        let was_ours = Vec::from_iter(ours.into_iter().flat_map(|ours| items_like(ours, merged)));
        for (item, counterpart) in theirs.items().zip(items_like(merged, theirs)) {
            let ListItem::Kept(index) = counterpart else { continue };
            let ours = matches!(was_ours.get(index), Some(ListItem::Kept(_))).then_some(merged_items[index]);
            self.descend(ours, [item, merged_items[index]], columns, &[]);
        }
    }

    /// `source` with its later lines moved from one column to another, and with the merged document's line breaks.
    fn shifted(&self, source: &str, [from, to]: [usize; 2]) -> String {
        let moved = lines::within(source, 0..source.len()).map(|line| match line.start == 0 || line.text.is_empty() {
            true => line.text.into(),
            false => " ".repeat((line.indent() + to).saturating_sub(from)) + &line.text[line.indent()..],
        });
        moved.collect::<Vec<String>>().join(lines::line_break(self.merged.text()))
    }

    /// Writes the values that came from their side as they were written there.
    pub fn their_spelling(self) -> Edit {
        Edit::respelling(self.copies)
    }

    /// Adds the comments that their side added, each by the same key or value, and removes those that it removed.
    pub fn their_comments(mut self, base: Option<&Document>) -> Edit {
        self.tokens.sort_by_key(|(theirs, _)| theirs.span());
        let theirs = anchored(self.theirs, &self.tokens);
        let mut own: Vec<_> = self.tokens.iter().map(|&(_, merged)| (merged, merged)).collect();
        own.sort_by_key(|(merged, _)| merged.span());
        let merged = anchored(self.merged, &own);
        let [in_theirs, in_merged] = [&theirs, &merged].map(|all| all.iter().map(Comment::key).collect::<HashSet<_>>());

        let (mut surplus, mut edit) = (surplus(self.theirs, base), Edit::default());
        let mut take = |text, sign: isize| {
            surplus.get_mut(text).filter(|count| count.signum() == sign).map(|count| *count -= sign).is_some()
        };
        let mut commented_lines = HashSet::new();
        for comment in &merged {
            if comment.anchor.is_some() && !in_theirs.contains(&comment.key()) && take(comment.text, -1) {
                edit.sheds_comments_in.push(comment.span.range());
                edit.splices.push(self.removal(comment));
            } else {
                commented_lines.insert(comment.span.end());
            }
        }
        for comment in theirs.iter().filter(|comment| !in_merged.contains(&comment.key()) && take(comment.text, 1)) {
            edit.splices.push(self.insertion(comment, &mut commented_lines));
        }
        edit
    }

    fn removal(&self, comment: &Comment) -> Splice {
        let (text, span) = (self.merged.text(), comment.span);
        let range = match comment.is_beside {
            true => text[..span.start()].trim_end().len()..span.end(),
            false => lines::start(text, span.start())..lines::next(text, span.end()),
        };
        Splice { range, text: String::new() }
    }

    /// `commented_lines` holds the end of each line that has a comment, and so no room for another.
    fn insertion(&self, comment: &Comment, commented_lines: &mut HashSet<usize>) -> Splice {
        let (text, line_break) = (self.merged.text(), lines::line_break(self.merged.text()));
        let insert = |at: usize, parts: &[&str]| Splice { range: at..at, text: parts.concat() };
        let Some(anchor) = comment.anchor else {
            return insert(text.trim_end_matches(['\r', '\n']).len(), &[line_break, comment.text]);
        };
        let span = anchor.span();
        let end = lines::end(text, if anchor.shape() == Shape::Block { span.start() } else { span.end() });
        if comment.is_beside && commented_lines.insert(end) {
            let before = &self.theirs.text()[..comment.span.start()];
            return insert(end, &[&before[before.trim_end().len()..], comment.text]);
        }
        let mut start = lines::start(text, span.start());
        let margin = &text[start..text.len() - text[start..].trim_start_matches(' ').len()];
        // A comment that already stands above the line must stay next to it.
        while let Some(above) = text[..start].strip_suffix(line_break).map(|above| lines::start(text, above.len()))
            && text[above..].trim_start_matches(' ').starts_with('#')
        {
            start = above;
        }
        insert(start, &[margin, comment.text, line_break])
    }
}

struct Comment<'a> {
    span: Span,
    text: &'a str,
    /// Whether it follows something on its line.
    is_beside: bool,
    /// The merged document's token that it follows on its line, or else the next one.
    anchor: Option<Node<'a>>,
}

impl<'a> Comment<'a> {
    fn key(&self) -> (&'a str, Option<NodeId>) {
        (self.text, self.anchor.map(Node::id))
    }
}

/// `tokens` are those of the document in their order, each with the anchor that it gives.
fn anchored<'a>(document: &'a Document, tokens: &[(Node<'a>, Node<'a>)]) -> Vec<Comment<'a>> {
    let text = document.text();
    let comment = |span: Span| {
        let (before, after) =
            tokens.split_at(tokens.partition_point(|(token, _)| token.span().start() <= span.start()));
        let is_beside = lines::margin(text, span.start()).is_none();
        let anchor = if is_beside { before.last() } else { after.first() }.map(|&(_, anchor)| anchor);
        Comment { span, text: &text[span.range()], is_beside, anchor }
    };
    document.comments().into_iter().map(comment).collect()
}

/// How many more times each comment stands in `document` than in `other`.
fn surplus<'a>(document: &'a Document, other: Option<&'a Document>) -> HashMap<&'a str, isize> {
    let mut surplus = HashMap::new();
    for (document, weight) in [(document, 1)].into_iter().chain(other.map(|other| (other, -1))) {
        for span in document.comments() {
            *surplus.entry(&document.text()[span.range()]).or_default() += weight;
        }
    }
    surplus
}

/// Whether `merged` has every comment that `side` added.
pub fn has_new_comments_of(merged: &Document, side: &Document, base: Option<&Document>) -> bool {
    let present = surplus(merged, None);
    surplus(side, base).into_iter().all(|(text, added)| present.get(text).copied().unwrap_or(0) >= added)
}
