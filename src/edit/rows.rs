//! Finds the text of each item of a collection, together with its comments.

use std::ops::Range;

use crate::syntax::{Node, Shape};
use crate::text::Splice;
use crate::text::lines::{self, Line};

/// The text of one item of a list, or one entry of a map.
pub struct Row<'a> {
    /// Where the comments directly above the item start. Without any, where its line starts, or else its body.
    pub start: usize,
    /// From the item's dash to the end of its last line. Inside brackets, it is just the item.
    pub body: Range<usize>,
    /// The indentation, if the item starts a line.
    pub margin: Option<&'a str>,
    /// Inside brackets, the comma after the item and the comment after that comma. Either may be empty.
    pub comma: Range<usize>,
    pub comment: Range<usize>,
}

fn is_comment(line: &Line) -> bool {
    line.content().starts_with('#')
}

impl<'a> Row<'a> {
    /// `floor` is the end of the previous row or key. Comments before it do not belong to this row.
    pub fn new(text: &'a str, floor: usize, body: Range<usize>) -> Row<'a> {
        let margin = lines::margin(text, body.start);
        let mut start = body.start - margin.map_or(0, str::len);
        if margin.is_some() {
            let above: Vec<Line> = lines::within(text, lines::next(text, floor).min(start)..start).collect();
            start = above.into_iter().rev().take_while(is_comment).last().map_or(start, |line| line.start);
        }
        Row { start, margin, comma: body.end..body.end, comment: body.end..body.end, body }
    }

    pub fn in_brackets(text: &'a str, floor: usize, body: Range<usize>) -> Row<'a> {
        let after_blanks = |at: usize| text.len() - text[at..].trim_start_matches([' ', '\t']).len();
        let next = after_blanks(body.end);
        let comma = body.end..if text[next..].starts_with(',') { next + 1 } else { body.end };
        let has_comment = text[after_blanks(comma.end)..].starts_with('#');
        let comment = comma.end..if has_comment { lines::end(text, comma.end) } else { comma.end };
        Row { comma, comment, ..Row::new(text, floor, body) }
    }

    pub fn with_comma(&self, has_comma: bool) -> Option<Splice> {
        let text = if has_comma { "," } else { "" };
        (has_comma == self.comma.is_empty()).then(|| Splice { range: self.comma.clone(), text: text.into() })
    }

    pub fn end(&self) -> usize {
        self.comment.end
    }
}

/// The rows of the list that is the value of `key`.
pub fn of_list<'a>(key: Node<'a>, list: Node<'a>) -> Option<Vec<Row<'a>>> {
    let (text, mut floor) = (list.document().text(), key.span().end());
    let row = |item: Node| {
        let row = if list.is_flow() {
            Row::in_brackets(text, floor, item.span().range())
        } else {
            let mut below = lines::within(text, lines::next(text, floor)..text.len());
            let dash = below.find(|line| line.content().starts_with('-'))?;
            Row::new(text, floor, dash.start + dash.indent()..end_of_block(item, dash.indent()).max(dash.end()))
        };
        floor = row.end();
        Some(row)
    };
    list.items().map(row).collect()
}

/// The end of a node's last line, or of the comments below it that are indented further than `column`.
pub fn end_of_block(node: Node, column: usize) -> usize {
    let text = node.document().text();
    let keeps_blanks = keeps_blank_lines(node);
    let end = lines::end(text, node.span().end());
    lines::within(text, lines::next(text, end)..text.len())
        .take_while(|line| (keeps_blanks && line.content().is_empty()) || (is_comment(line) && line.indent() > column))
        .last()
        .map_or(end, Line::end)
}

/// Whether the node ends in a `|+` block, whose text includes the blank lines after it.
pub fn keeps_blank_lines(node: Node) -> bool {
    let mut last = node;
    while let Some(child) = last
        .items()
        .chain(last.entries().map(|(_, value)| value))
        .rfind(|child| child.span().end() == node.span().end())
    {
        last = child;
    }
    last.shape() == Shape::Block && last.source().bytes().take(3).any(|byte| byte == b'+')
}
