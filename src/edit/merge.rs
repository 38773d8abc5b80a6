//! Edits that bring another branch's changes into a YAML document: its values, their formatting, and its comments.

use std::collections::VecDeque;
use std::hash::Hash;
use std::ops::Range;

use foldhash::{HashMap, HashMapExt, HashSet};

use super::render::column;
use super::verify::{Comment, comments_of};
use super::{Edit, Intent, ListItem, collection};
use crate::syntax::{Document, Node, NodeId, Origin, Shape};
use crate::text::three_way::{Side, ThreeWay};
use crate::text::{Data, Span, Splice, lines};

impl Edit {
    /// Takes a key and its value out of a map, with the comments within and beside them. `next` is the key after it.
    fn remove(map: Node, name: &str, next: Option<Node>) -> Option<Edit> {
        let (key, value) = map.entry(name).filter(|(key, _)| key.origin() != Origin::ViaAlias)?;
        let text = map.document().text();
        let start = key.span().start();
        let before = text[..start].trim_end();
        let range = match next.map(|key| key.span().start()) {
            Some(next) if map.is_flow() || before.is_empty() || lines::margin(text, start).is_none() => start..next,
            _ if map.is_flow() => before.strip_suffix(',').unwrap_or(before).len()..value.span().end(),
            _ => lines::end(text, before.len())..collection::end_of_block(value, column(key)),
        };
        let splices = vec![Splice { range: range.clone(), text: String::new() }];
        Some(Edit {
            may_drop_comments_in: vec![range],
            ..Edit::intending(map, Intent::Sets(name.into(), None), splices)
        })
    }
}

/// Merges maps key by key, and collects the keys that the two sides changed in different ways.
pub struct FieldMerge<'a> {
    /// The side whose value is taken in a conflict.
    pub prefer: Side,
    /// A key that is a conflict wherever the two sides differ, even if only one of them changed it.
    pub disputed_key: Option<&'a str>,
    /// Called with a key that both sides changed, our value and theirs. It returns the side that wins, if one does.
    pub settle: fn(&str, Node, Node) -> Option<Side>,
    pub conflicts: Vec<String>,
}

impl FieldMerge<'_> {
    /// The edit that makes their changes in our map, except under the `skipped` keys. None if it cannot be written.
    pub fn merge(&mut self, base: Option<Node>, ours: Node, theirs: Node, skipped: &[&str]) -> Option<Edit> {
        let our_keys: Vec<Node> = ours.entries().map(|(key, _)| key).collect();
        // Each key that only they have comes with the nearest key above it that we have too, so that it keeps its place.
        let mut keys = Vec::from_iter(our_keys.iter().map(|&key| (key, None)));
        let mut shared_above = None;
        for (key, _) in theirs.entries() {
            match key.text().filter(|name| ours.get(name).is_some()) {
                Some(name) => shared_above = Some(name),
                None => keys.push((key, shared_above)),
            }
        }
        let mut edits = Vec::new();
        for (index, (key, above)) in keys.into_iter().enumerate() {
            let name = key.text()?;
            if skipped.contains(&name) {
                continue;
            }
            let values =
                ThreeWay { base: base.and_then(|map| map.get(name)), ours: ours.get(name), theirs: theirs.get(name) };
            let data = values.map(|value| value.map(Node::data));
            let is_disputed = self.disputed_key == Some(name) && data.ours != data.theirs;
            if data.winner() == Some(Side::Ours) && !is_disputed {
                continue;
            }
            let both = values.ours.zip(values.theirs);
            if let Some((old, new)) = both.filter(|(old, new)| old.is_map() && new.is_map() && !old.is_empty()) {
                edits.push(self.merge(values.base, old, new, &[])?);
                continue;
            }
            let winner = data.winner().or_else(|| both.and_then(|(ours, theirs)| (self.settle)(name, ours, theirs)));
            let winner = match winner {
                Some(side) if !is_disputed => side,
                _ => {
                    self.conflicts.push(name.into());
                    self.prefer
                }
            };
            if winner == Side::Ours {
                continue;
            }
            edits.push(match (values.ours, values.theirs) {
                (Some(old), Some(new)) if old.items().len() > 0 && new.items().len() > 0 => {
                    let kept = same_items(new, old).into_iter().zip(new.items());
                    let items =
                        kept.map(|(kept, item)| kept.map_or_else(|| ListItem::New(item.data()), ListItem::Kept));
                    Edit::set_items(ours, name, items.collect())?
                }
                (_, Some(new)) => Edit::set_below(ours, above, name, new.data())?,
                (_, None) => {
                    let next = our_keys.iter().skip(index + 1).find(|key| key.origin() != Origin::ViaAlias);
                    Edit::remove(ours, name, next.copied())?
                }
            });
        }
        Some(edits.into_iter().collect())
    }
}

/// For each item of `list`, the index of an equal item in `other`.
fn same_items(list: Node, other: Node) -> Vec<Option<usize>> {
    let mut unused: HashMap<Data, VecDeque<usize>> = HashMap::new();
    for (index, item) in other.items().enumerate() {
        unused.entry(item.data()).or_default().push_back(index);
    }
    list.items().map(|item| unused.get_mut(&item.data())?.pop_front()).collect()
}

/// The nodes of one version, each with the node that it has become in the merged document.
pub struct Counterparts<'a> {
    document: &'a Document,
    pairs: Vec<NodePair<'a>>,
}

#[derive(Clone, Copy)]
struct NodePair<'a> {
    source: Node<'a>,
    merged: Node<'a>,
    /// The key or list item that each of the two belongs to. A multi-line value is indented relative to it.
    holders: [Node<'a>; 2],
    /// False within a list item that is paired only by its position. Its text may be from another version.
    is_kept: bool,
}

impl<'a> Counterparts<'a> {
    pub fn new(document: &'a Document) -> Self {
        Counterparts { document, pairs: Vec::new() }
    }

    /// Pairs two nodes and everything below them, except the values of the `skipped` keys.
    pub fn pair(&mut self, source: Node<'a>, merged: Node<'a>, skipped: &[&str]) {
        self.pair_below(NodePair { source, merged, holders: [source, merged], is_kept: true }, skipped);
    }

    fn pair_below(&mut self, pair: NodePair<'a>, skipped: &[&str]) {
        let NodePair { source, merged, holders, is_kept } = pair;
        self.pairs.push(pair);
        if source.origin() == Origin::ViaAlias || merged.origin() == Origin::ViaAlias {
            return;
        }
        for (key, value) in source.entries().filter(|(key, _)| key.origin() != Origin::ViaAlias) {
            let Some((merged_key, merged_value)) = key.text().and_then(|name| merged.entry(name)) else { continue };
            let holders = if source.is_flow() { holders } else { [key, merged_key] };
            self.pair_below(NodePair { source: key, merged: merged_key, holders, is_kept }, &[]);
            if key.text().is_some_and(|name| !skipped.contains(&name)) {
                self.pair_below(NodePair { source: value, merged: merged_value, holders, is_kept }, &[]);
            }
        }
        let merged_items: Vec<Node> = merged.items().collect();
        let equal = same_items(source, merged);
        let mut is_taken = vec![false; merged_items.len()];
        equal.iter().flatten().for_each(|&index| is_taken[index] = true);
        for (index, (item, equal)) in source.items().zip(equal).enumerate() {
            let found = match equal {
                Some(found) => found,
                // An item that one side reworded is still at its place.
                None if is_taken.get(index) == Some(&false) => index,
                None => continue,
            };
            let is_kept = is_kept && equal.is_some();
            self.pair_below(NodePair { source: item, merged: merged_items[found], holders, is_kept }, &[]);
        }
    }

    fn by_merged_node(&self) -> HashMap<NodeId, Node<'a>> {
        self.pairs.iter().filter(|pair| pair.is_kept).map(|pair| (pair.merged.id(), pair.source)).collect()
    }

    /// This version's comments, each with the merged document's node that it belongs to.
    fn comments(&self) -> Vec<Comment<'a>> {
        if self.document.comments().is_empty() {
            return Vec::new();
        }
        let merged: HashMap<NodeId, Node> = self.pairs.iter().map(|pair| (pair.source.id(), pair.merged)).collect();
        let mut comments = comments_of(self.document, |token| merged.contains_key(&token.id()));
        for comment in &mut comments {
            comment.token = comment.token.map(|token| merged[&token.id()]);
        }
        comments
    }
}

/// Writes the values that came from their side as that side wrote them: with its quotes, line breaks and tags.
/// An alias can only be copied if the merged document has its anchor, so `with_aliases` may give an edit that fails.
pub fn copy_their_formatting(versions: &ThreeWay<Counterparts>, merged: Node, with_aliases: bool) -> Edit {
    let base = versions.base.by_merged_node();
    let ours = versions.ours.by_merged_node();
    let mut splices: Vec<Splice> = Vec::new();
    for &NodePair { source, merged, holders, .. } in &versions.theirs.pairs {
        let is_inside_copy = splices.last().is_some_and(|copy| copy.range.contains(&merged.span().start()));
        let is_theirs = match ours.get(&merged.id()) {
            None => !source.is_list(),
            // A collection that both sides have stays as we wrote it. Only its scalars are copied.
            Some(_) if source.text().is_none() && !(source.is_flow() && source.is_empty()) => false,
            Some(&ours) => {
                let was = base.get(&merged.id()).map(|&base| as_written(base));
                let is_reformatted = was == Some(as_written(ours)) && was != Some(as_written(source));
                is_reformatted || ours.data() != merged.data()
            }
        };
        if is_inside_copy || !is_theirs || !fits_in_place_of(source, merged) || source.data() != merged.data() {
            continue;
        }
        let mut has_alias = false;
        source.walk(&mut |node| has_alias |= node.origin() == Origin::ViaAlias);
        if (with_aliases || !has_alias) && merged.origin() != Origin::ViaAlias && !source.source().is_empty() {
            let holders = if source.is_map() && !source.is_flow() { [source, merged] } else { holders };
            splices.push(Splice { range: written_range(merged), text: reindented(as_written(source), holders) });
        }
    }
    // A copy may include tags and comments, so only the data is verified.
    Edit::intending(merged, Intent::Becomes(merged.data()), splices)
}

/// After a dash, a map may be written in either style. After a key, the two styles start on different lines.
fn fits_in_place_of(source: Node, merged: Node) -> bool {
    let before = &merged.document().text()[..merged.span().start()];
    let is_item = before.trim_end_matches(' ').ends_with('-');
    source.is_inside_flow() == merged.is_inside_flow() && (source.is_flow() == merged.is_flow() || is_item)
}

/// A scalar's span leaves out its tag and its anchor, as in `!important fix`. This range has them.
fn written_range(node: Node) -> Range<usize> {
    let text = node.document().text();
    let mut range = node.span().range();
    while node.is_decorated() && node.text().is_some() {
        let before = text[..range.start].trim_end_matches([' ', '\t']);
        match before.rsplit([' ', '\t', '\r', '\n', '[', '{', ',']).next() {
            Some(word) if word.starts_with(['!', '&']) => range.start = before.len() - word.len(),
            _ => break,
        }
    }
    range
}

fn as_written(node: Node<'_>) -> &str {
    &node.document().text()[written_range(node)]
}

/// Changes the indentation and line breaks of a multi-line `source`, which is under `from`, to fit under `to`.
fn reindented(source: &str, [from, to]: [Node; 2]) -> String {
    if !source.contains(['\n', '\r']) {
        return source.into();
    }
    let old = indentation_of(from);
    let new = indentation_of(to);
    let moved = lines::within(source, 0..source.len()).map(|line| match line.start == 0 || line.text.is_empty() {
        true => line.text.into(),
        false => " ".repeat((line.indent() + new).saturating_sub(old)) + &line.text[line.indent()..],
    });
    moved.collect::<Vec<String>>().join(lines::line_break(to.document().text()))
}

/// The column that the lines under a key or a list item are indented from.
fn indentation_of(node: Node) -> usize {
    let text = node.document().text();
    let line = &text[lines::start(text, node.span().start())..];
    // The lines of a scalar after a dash are indented from the dash.
    let is_after_dash = node.text().is_some() && !text[node.span().end()..].trim_start_matches(' ').starts_with(':');
    if is_after_dash { line.len() - line.trim_start_matches(' ').len() } else { column(node) }
}

/// A comment's text, whether it follows something on its line, and the merged node that it belongs to.
type CommentKey<'a> = (&'a str, bool, Option<NodeId>);

fn key<'a>(comment: &Comment<'a>) -> CommentKey<'a> {
    (comment.text, comment.is_beside, comment.token.map(Node::id))
}

/// How many more times each key occurs in `added` than in `removed`.
fn surplus<K: Hash + Eq>(
    added: impl IntoIterator<Item = K>,
    removed: impl IntoIterator<Item = K>,
) -> HashMap<K, isize> {
    let mut counts = HashMap::new();
    added.into_iter().for_each(|key| *counts.entry(key).or_default() += 1);
    removed.into_iter().for_each(|key| *counts.entry(key).or_default() -= 1);
    counts
}

/// Lowers a count, and tells whether it was above zero.
fn take<K: Hash + Eq>(counts: &mut HashMap<K, isize>, key: &K) -> bool {
    counts.get_mut(key).filter(|count| **count > 0).map(|count| *count -= 1).is_some()
}

/// Adds the comments that their side added, removes those that it removed, and moves those that it moved.
pub fn merge_their_comments(versions: &ThreeWay<Counterparts>, merged: &Document) -> Edit {
    let base = versions.base.comments();
    let theirs = versions.theirs.comments();
    let present = comments_of(merged, |_| true);
    let mut removed = surplus(base.iter().map(key), theirs.iter().map(key));
    let mut added = surplus(theirs.iter().map(key), base.iter().map(key));
    let mut missing = surplus(theirs.iter().map(key), present.iter().map(key));
    let mut unwanted = surplus(present.iter().map(key), theirs.iter().map(key));
    let mut deleted_texts = surplus(base.iter().map(|it| it.text), theirs.iter().map(|it| it.text));
    // An entry inserted below a comment makes the comment look moved. So that it is not doubled, a comment on a line of
    // its own is added only if its text is new or was removed from its old place.
    let mut new_texts = surplus(theirs.iter().map(|it| it.text), base.iter().map(|it| it.text));

    let mut writer = CommentWriter::new(merged);
    for comment in &present {
        let is_unwanted = take(&mut unwanted, &key(comment));
        let is_removed_here = is_unwanted && take(&mut removed, &key(comment));
        // If we inserted an entry below a comment that they deleted, only its text identifies it.
        let may_be_deleted = is_removed_here || (is_unwanted && !comment.is_beside);
        let is_deleted = may_be_deleted && take(&mut deleted_texts, &comment.text);
        if is_removed_here || is_deleted {
            *new_texts.entry(comment.text).or_default() += 1;
            writer.remove(comment);
        } else {
            writer.keep(comment);
        }
    }
    let mut previous: Option<&Comment> = None;
    for comment in &theirs {
        let is_added = take(&mut added, &key(comment)) && take(&mut missing, &key(comment));
        if is_added && (comment.is_beside || take(&mut new_texts, &comment.text)) {
            writer.insert(comment, previous, versions.theirs.document.text());
        } else {
            previous = Some(comment);
        }
    }
    writer.edit
}

/// Builds the edit that adds and removes comments in the merged document.
struct CommentWriter<'a> {
    text: &'a str,
    edit: Edit,
    /// Where each comment that stays is written.
    kept: HashMap<CommentKey<'a>, Span>,
    /// For each node, the start of the comments on the lines above it.
    tops: HashMap<Option<NodeId>, usize>,
    /// The starts of the lines that end in a comment, and so have no room for another.
    commented_lines: HashSet<usize>,
}

impl<'a> CommentWriter<'a> {
    fn new(merged: &'a Document) -> Self {
        let (kept, tops, commented_lines) = Default::default();
        CommentWriter { text: merged.text(), edit: Edit::default(), kept, tops, commented_lines }
    }

    fn keep(&mut self, comment: &Comment<'a>) {
        let line = lines::start(self.text, comment.span.start());
        self.kept.insert(key(comment), comment.span);
        if comment.is_beside {
            self.commented_lines.insert(line);
        } else {
            self.tops.entry(comment.token.map(Node::id)).or_insert(line);
        }
    }

    fn remove(&mut self, &Comment { span, is_beside, .. }: &Comment) {
        let range = match is_beside {
            true => self.text[..span.start()].trim_end().len()..span.end(),
            false => lines::start(self.text, span.start())..lines::next(self.text, span.end()),
        };
        self.edit.may_drop_comments_in.push(span.range());
        self.edit.splices.push(Splice { range, text: String::new() });
    }

    /// `previous` is the last comment before this one that was not inserted, and `source` the text that both are from.
    fn insert(&mut self, comment: &Comment<'a>, previous: Option<&Comment<'a>>, source: &str) {
        let text = self.text;
        let line_break = lines::line_break(text);
        let before = &source[..comment.span.start()];
        let blanks = &before[before.trim_end_matches([' ', '\t']).len()..];
        let Some(token) = comment.token else {
            // A comment beside something that is gone has no place. The merge then reports that it is lost.
            if !comment.is_beside {
                self.insert_at(text.trim_end_matches(['\r', '\n']).len(), [line_break, blanks, comment.text]);
            }
            return;
        };
        let span = token.span();
        let on_line = if token.shape() == Shape::Block { span.start() } else { span.end() };
        if comment.is_beside && self.commented_lines.insert(lines::start(text, on_line)) {
            return self.insert_at(lines::end(text, on_line), [blanks, comment.text, ""]);
        }
        let line = lines::start(text, span.start());
        let margin = &text[line..text.len() - text[line..].trim_start_matches(' ').len()];
        let previous = previous.filter(|it| !it.is_beside && it.token.map(Node::id) == Some(token.id()));
        let start = match previous.and_then(|previous| self.kept.get(&key(previous))) {
            Some(above) => {
                // That comment is no longer directly above its node, which the edit would otherwise be rejected for.
                self.edit.may_drop_comments_in.push(above.range());
                lines::next(text, above.end())
            }
            None => self.tops.get(&Some(token.id())).copied().unwrap_or(line),
        };
        self.insert_at(start, [margin, comment.text, line_break]);
    }

    fn insert_at(&mut self, offset: usize, parts: [&str; 3]) {
        self.edit.splices.push(Splice { range: offset..offset, text: parts.concat() });
    }
}

/// What a document says besides its data: its comments, and the words that YAML takes for tags and anchors.
pub fn annotations(document: &Document) -> Vec<(Span, &str)> {
    let text = document.text();
    let mut spans = document.comments();
    if let Some(root) = document.root() {
        root.walk(&mut |node| {
            if node.is_decorated() && node.misreading().is_some() {
                spans.push((written_range(node).start..node.span().start()).into());
            }
        });
    }
    spans.sort();
    spans.into_iter().map(|span| (span, text[span.range()].trim_end())).collect()
}

/// An annotation that one side added, and that the merged document does not have.
pub fn lost_annotation<'a>(versions: ThreeWay<&'a Document>, merged: &'a Document) -> Option<&'a str> {
    let present = surplus(annotation_texts(merged), []);
    Side::BRANCHES.into_iter().find_map(|side| {
        let added = surplus(annotation_texts(versions[side]), annotation_texts(versions.base));
        annotation_texts(versions[side]).find(|text| added[text] > present.get(text).copied().unwrap_or(0))
    })
}

fn annotation_texts(document: &Document) -> impl Iterator<Item = &str> {
    annotations(document).into_iter().map(|(_, text)| text)
}
