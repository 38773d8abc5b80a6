//! Moves, removes and adds whole items of a list that is the value of a top-level key.

use std::ops::Range;

use super::Fix;
use crate::syntax::{Data, Node};
use crate::text::Splice;
use crate::text::lines::{self, Line};

/// Where one item is written. In a block list that is whole lines, less the last line break.
struct Item {
    /// The start of the comments directly above it.
    comments_start: usize,
    range: Range<usize>,
}

pub struct List<'a> {
    node: Node<'a>,
    text: &'a str,
    items: Vec<Item>,
    /// The spaces before each dash, or None in brackets.
    pub indent: Option<usize>,
}

impl<'a> List<'a> {
    /// None for a list that is empty, or written somewhere else and only aliased here.
    pub fn new(key: Node<'a>, node: Node<'a>) -> Option<Self> {
        let text = node.document().text();
        if node.items().len() == 0 || node.source().starts_with('*') {
            return None;
        }
        if node.is_flow() {
            let items = node
                .items()
                .map(|item| Item { comments_start: item.span().start(), range: item.span().range() })
                .collect();
            return Some(List { node, text, items, indent: None });
        }
        let is_comment = |line: &Line| line.content().starts_with('#');
        let (mut items, mut indent, mut at) = (Vec::new(), 0, lines::next(text, key.span().end()));
        for item in node.items() {
            let mut comments_start = None;
            let dash = lines::within(text, at..text.len()).find(|line| {
                comments_start = is_comment(line)
                    .then(|| comments_start.unwrap_or(line.start))
                    .or(comments_start.filter(|_| line.content().starts_with('-')));
                line.content().starts_with('-')
            })?;
            indent = dash.indent();
            let last_line_end = lines::end(text, item.span().end().max(dash.start));
            let following = lines::within(text, lines::next(text, last_line_end)..text.len());
            let end = following
                .take_while(|line| is_comment(line) && line.indent() > indent)
                .last()
                .map_or(last_line_end, Line::end);
            items.push(Item { comments_start: comments_start.unwrap_or(dash.start), range: dash.start..end });
            at = lines::next(text, end);
        }
        Some(List { node, text, items, indent: Some(indent) })
    }

    /// Puts the item at `order[0]` first, and so on. Comments directly above an item move with it.
    pub fn reorder(&self, order: &[usize]) -> Fix {
        let whole = |item: &Item| item.comments_start..item.range.end;
        let moved = order.iter().enumerate().filter(|(to, from)| to != *from);
        let splices = moved.map(|(to, &from)| Splice {
            range: whole(&self.items[to]),
            text: self.text[whole(&self.items[from])].into(),
        });
        let nodes: Vec<Node> = self.node.items().collect();
        Fix::changing(self.node, Data::List(order.iter().map(|&from| nodes[from].data()).collect()), splices.collect())
    }

    /// Takes out one item. Comments above it stay.
    fn removal(&self, index: usize, is_after_last_kept: bool) -> Splice {
        let Range { start, end } = self.items[index].range;
        let range = match (self.indent, index.checked_sub(1), self.items.get(index + 1)) {
            // With the break before it, so that a file with no final line break keeps none.
            (Some(_), ..) => start - if self.text[..start].ends_with("\r\n") { 2 } else { 1 }..end,
            (None, Some(previous), _) if is_after_last_kept => self.items[previous].range.end..end,
            (None, _, Some(next)) if !is_after_last_kept => start..next.range.start,
            (None, ..) => start..end,
        };
        Splice { range, text: String::new() }
    }

    /// Keeps the items for which `keep` is true, and adds each `(index, source)` before the kept item at that index,
    /// or after all of them if there is no item at it.
    pub fn revise(&self, keep: &[bool], added: &[(usize, String)]) -> Vec<Splice> {
        let last_kept = keep.iter().rposition(|&kept| kept);
        let dropped = (0..self.items.len()).filter(|&index| !keep[index]);
        let mut splices: Vec<Splice> = dropped.map(|index| self.removal(index, Some(index) > last_kept)).collect();
        let line_break = lines::line_break(self.text);
        for (position, (index, source)) in added.iter().enumerate() {
            let end = self.end();
            let (at, text) = match (self.indent, self.items.get(*index)) {
                (Some(indent), Some(item)) => (item.comments_start, format!("{:indent$}- {source}{line_break}", "")),
                (Some(indent), None) => (end, format!("{line_break}{:indent$}- {source}", "")),
                (None, Some(item)) => (item.range.start, format!("{source}, ")),
                (None, None) if last_kept.is_none() && position == 0 => (end, source.clone()),
                (None, None) => (end, format!(", {source}")),
            };
            splices.push(Splice { range: at..at, text });
        }
        splices
    }

    /// Where the last item ends.
    pub fn end(&self) -> usize {
        self.items.last().map_or(0, |item| item.range.end)
    }
}
