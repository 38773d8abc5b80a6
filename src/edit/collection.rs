//! Edits of maps and lists. Each returns None if the collection is written in a way that cannot be edited.

use std::ops::Range;

use super::render::{Formatting, column};
use crate::finding::{Edit, Intent, ListItem};
use crate::syntax::{Data, Node, Origin, Shape};
use crate::text::Splice;
use crate::text::lines::{self, Line};

fn is_written_here((key, _): &(Node, Node)) -> bool {
    key.origin() != Origin::ViaAlias
}

impl Edit {
    /// Sets the value of a key. If the key is absent, or only merged in by `<<`, it is added after the other keys.
    pub fn set(map: Node, name: &str, data: Data) -> Option<Edit> {
        Edit::set_below(map, None, name, data)
    }

    /// Like [`Edit::set`], but a key that is added to a block map goes below the key `above`, if the map has that.
    pub fn set_below(map: Node, above: Option<&str>, name: &str, data: Data) -> Option<Edit> {
        let (text, style) = (map.document().text(), Formatting::of(map.document()));
        let written = map.entries().filter(is_written_here);
        let key_column = (!map.is_flow()).then(|| column(map));
        let entry = map.entry(name).filter(is_written_here);
        let model = match data {
            Data::List(_) => written.clone().map(|(_, value)| value).find(|value| value.items().len() > 0),
            _ => entry.map(|(_, old)| old),
        };
        let added = || style.entry(&Data::text(name), &data, model, key_column);
        let splices = match (entry, key_column) {
            _ if !map.is_map() || map.origin() == Origin::ViaAlias || map.repeats(name) => return None,
            (Some((key, old)), _) => replace_value(key, old, &style.value(&data, model, key_column))?,
            (None, Some(column)) => {
                let above = above.and_then(|above| map.entry(above)).filter(is_written_here);
                let end = end_of_block(above.map_or(map, |(_, value)| value), column);
                vec![Splice::new(end..end, [style.line_break(), &" ".repeat(column), &added()].concat())]
            }
            (None, None) => {
                let (key, value) = written.clone().next_back()?;
                let last = Row::in_brackets(text, key.span().start(), key.span().start()..value.span().end());
                last.with_comma(true)
                    .into_iter()
                    .chain([append_in_brackets(&last, &[added()], false, &style)])
                    .collect()
            }
        };
        Some(Edit::intending(map, Intent::Sets(name.into(), Some(data)), splices))
    }

    /// Sets the items of the list under a key, which may be absent or empty. Comments inside or beside an item are moved
    /// or deleted with it. Comments directly above an item are moved with it, but are never deleted.
    pub fn set_items(map: Node, name: &str, items: Vec<ListItem>) -> Option<Edit> {
        let Some((key, list)) = map.entry(name).filter(|(_, list)| !list.is_empty()) else {
            let new = |item| if let ListItem::New(data) = item { Some(data) } else { None };
            let data: Vec<Data> = items.into_iter().map(new).collect::<Option<_>>()?;
            return if data.is_empty() { Some(Edit::default()) } else { Edit::set(map, name, Data::List(data)) };
        };
        if !list.is_list() || list.origin() == Origin::ViaAlias {
            return None;
        }
        let editor = ListEditor { list, rows: rows_of_list(key, list)?, style: Formatting::of(list.document()) };
        let mut slots = Vec::from_iter(items.iter().filter_map(|item| match item {
            ListItem::Kept(index) => Some(*index),
            ListItem::New(_) => None,
        }));
        slots.sort_unstable();
        let dropped = (0..editor.rows.len()).filter(|index| slots.binary_search(index).is_err());
        let mut splices = editor.arrange(&items, &slots)?;
        splices.extend(dropped.clone().map(|index| editor.removal(index, slots.first())));
        let may_drop_comments_in =
            dropped.map(|index| &editor.rows[index]).map(|row| row.body.start..row.end()).collect();
        Some(Edit { may_drop_comments_in, ..Edit::intending(list, Intent::SetItems(items), splices) })
    }

    /// Moves `entries` and their comments into a new map under the key `name`, which is absent or has no value.
    pub fn nest(map: Node, name: &str, entries: &[(Node, Node)]) -> Option<Edit> {
        let (text, line_break) = (map.document().text(), Formatting::of(map.document()).line_break());
        if map.is_flow() || map.entries().any(|(key, _)| key.origin() == Origin::ViaAlias) {
            return None;
        }
        let (margin, existing_key) = (" ".repeat(column(map)), map.entry(name).map(|(key, _)| key));
        let is_moved = |key: Node| entries.iter().any(|(moved, _)| moved.id() == key.id());
        let position_key = existing_key.or(entries.first().map(|&(key, _)| key))?;

        let (mut moved, mut splices, mut kept) = (String::new(), Vec::new(), Vec::new());
        let (mut floor, mut target) = (None, 0..0);
        for (key, value) in map.entries() {
            let body = key.span().start()..end_of_block(value, margin.len()).max(lines::end(text, key.span().end()));
            // The comments above the first key are about the whole map.
            let row = Row::new(text, floor.unwrap_or(body.start), body);
            floor = Some(row.end());
            if key.id() == position_key.id() {
                target = if existing_key.is_some() { row.end()..row.end() } else { row.start..row.end() };
                let inner = entries.iter().map(|(key, value)| (key.data(), value.data()));
                kept.push((Data::text(name), Data::Map(inner.collect())));
            } else if is_moved(key) {
                let start = text[..row.start].trim_end_matches(['\r', '\n']).len();
                splices.push(Splice { range: start..row.end(), text: String::new() });
            } else {
                kept.push((key.data(), value.data()));
            }
            if is_moved(key) {
                row.margin?;
                moved += line_break;
                moved.extend(text[row.start..row.end()].split_inclusive('\n').flat_map(indented));
            }
        }
        let heading = if existing_key.is_some() { String::new() } else { format!("{margin}{name}:") };
        splices.push(Splice { range: target, text: heading + &moved });
        Some(Edit::intending(map, Intent::Becomes(Data::Map(kept)), splices))
    }
}

fn indented(line: &str) -> [&str; 2] {
    [if line.trim_end_matches(['\r', '\n']).is_empty() { "" } else { "  " }, line]
}

/// Replaces everything after the colon of `key` with `source`. A comment on the key's line stays there.
fn replace_value(key: Node, old: Node, source: &str) -> Option<Vec<Splice>> {
    let (text, end) = (key.document().text(), old.span().end());
    let is_bare = !old.is_decorated() && !old.source().is_empty() && old.shape() != Shape::Block;
    let is_inline = source.starts_with(' ');
    if is_inline && is_bare && (old.text().is_some() || old.is_flow()) {
        return Some(vec![Splice::new(old.span().range(), &source[1..])]);
    }
    let after_colon = key.span().end() + text[key.span().end()..].find(':')? + 1;
    if old.is_inside_flow() {
        return Some(vec![Splice::new(after_colon..end.max(after_colon), source)]);
    }
    let line = &text[after_colon..lines::end(text, after_colon)];
    let (code, line_end) = (line.split(" #").next()?.trim_end(), after_colon + line.len());
    let (beside, below) = if is_inline { (source, "") } else { ("", source) };
    Some(vec![
        Splice::new(after_colon..after_colon + code.len(), beside),
        Splice::new(line_end..end.max(line_end), below),
    ])
}

/// Adds items after the last one in brackets. A trailing comma is written only if the collection had one.
fn append_in_brackets(last: &Row, sources: &[String], is_first: bool, style: &Formatting) -> Splice {
    let gap = last.margin.map_or_else(|| " ".into(), |margin| [style.line_break(), margin].concat());
    let first_gap = if is_first && last.margin.is_none() { "" } else { &gap };
    let final_comma = if last.comma.is_empty() { "" } else { "," };
    Splice::new(last.end()..last.end(), [first_gap, &sources.join(&format!(",{gap}")), final_comma].concat())
}

/// A list whose items are being changed.
struct ListEditor<'a> {
    list: Node<'a>,
    rows: Vec<Row<'a>>,
    style: Formatting<'a>,
}

impl ListEditor<'_> {
    /// Writes the kept items, in their new order, into the rows that stay (`slots`), and inserts the new items.
    fn arrange(&self, items: &[ListItem], slots: &[usize]) -> Option<Vec<Splice>> {
        let (text, line_break) = (self.list.document().text(), self.style.line_break());
        let nodes: Vec<Node> = self.list.items().collect();
        let render = |data, beside: usize| match self.rows[beside].margin.filter(|_| !self.list.is_flow()) {
            Some(margin) => self.style.item(data, Some(nodes[beside]), margin.len()),
            None => self.style.inline(data, Some(nodes[beside]), true),
        };
        let has_blank_lines = matches!(&self.rows[..], [first, second, ..]
            if text[first.end()..second.start].strip_prefix(line_break) == Some(line_break));
        let gap = line_break.repeat(1 + usize::from(has_blank_lines));
        let comma = if self.list.is_flow() { "," } else { "" };

        let (mut splices, mut appended, mut free) = (Vec::new(), Vec::new(), slots);
        let last = self.rows.last()?;
        if let Some(last_kept) = slots.last().filter(|_| self.list.is_flow()) {
            let is_followed = matches!(items.last(), Some(ListItem::New(_)));
            splices.extend(self.rows.get(*last_kept)?.with_comma(is_followed || !last.comma.is_empty()));
        }
        for item in items {
            match (item, free.first()) {
                (ListItem::New(data), None) => appended.push(render(data, self.rows.len() - 1)),
                (ListItem::New(data), Some(&slot)) => {
                    let (row, source) = (self.rows.get(slot)?, render(data, slot));
                    let added = match row.margin {
                        Some(margin) => [margin, &source, comma, &gap].concat(),
                        None => source + ", ",
                    };
                    splices.push(Splice::new(row.start..row.start, added));
                }
                (&ListItem::Kept(index), _) => {
                    let slot = *free.split_off_first()?;
                    let (from, to) = (self.rows.get(index)?, self.rows.get(slot)?);
                    if index != slot {
                        let start = |row: &Row| if from.margin == to.margin { row.start } else { row.body.start };
                        splices.push(Splice::new(start(to)..to.body.end, &text[start(from)..from.body.end]));
                        splices.push(Splice::new(to.comment.clone(), &text[from.comment.clone()]));
                    }
                }
            }
        }
        if !self.list.is_flow() {
            let gap = if keeps_blank_lines(*nodes.last()?) { line_break } else { &gap };
            let added = appended.iter().flat_map(|source| [gap, last.margin.unwrap_or_default(), source]);
            splices.push(Splice::new(last.end()..last.end(), added.collect::<String>()));
        } else if !appended.is_empty() {
            splices.push(append_in_brackets(last, &appended, slots.is_empty(), &self.style));
        }
        Some(splices)
    }

    /// Deletes a row and the white space before it, so a file without a final line break does not gain one.
    fn removal(&self, index: usize, first_kept: Option<&usize>) -> Splice {
        let (text, row) = (self.list.document().text(), &self.rows[index]);
        let floor = index.checked_sub(1).map_or(0, |previous| self.rows[previous].end());
        let start = text[..row.body.start].trim_end().len().max(floor);
        let opens_brackets = row.margin.is_none() && first_kept.is_none_or(|&first| index < first);
        let next = self.rows.get(index + 1).filter(|next| next.margin.is_none());
        match opens_brackets {
            true => Splice::new(row.body.start..next.map_or(row.end(), |next| next.start), ""),
            false => Splice::new(start..row.end(), ""),
        }
    }
}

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
fn rows_of_list<'a>(key: Node<'a>, list: Node<'a>) -> Option<Vec<Row<'a>>> {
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
fn keeps_blank_lines(node: Node) -> bool {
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
