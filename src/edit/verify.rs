//! Applies edits, reads the result again, and compares it with what they intend.

use std::ops::Range;

use foldhash::{HashMap, HashMapExt, HashSet};

use super::key_of;
use crate::finding::{Edit, Intent, ListItem, NodeKey, Tick};
use crate::syntax::checklist::{Checkbox, DamagedBox};
use crate::syntax::{Data, Document, Node, NodeId, Origin};
use crate::text::{BOM, Span, Splice, lines};

/// Applies edits that do not overlap, and parses the result with `read`. Returns None if the data, the types of the
/// scalars, the comments or the Markdown changed in a way that no edit intended.
pub fn apply(document: &Document, edits: &[&Edit], read: impl Fn(String) -> Document) -> Option<Document> {
    let original = document.text();
    let text = spliced(original, edits)?;
    let edited = if text == original { document.clone() } else { read(text) };

    let mut comparison = TreeComparison::default();
    for (target, intent) in edits.iter().flat_map(|edit| &edit.intents) {
        comparison.intents.entry(*target).or_default().push(intent);
    }
    if comparison.intents.is_empty() && edited.text() == original {
        return Some(edited);
    }
    let has_intended_data = match (document.root(), edited.root()) {
        (Some(old), Some(new)) => comparison.agrees(old, new),
        (old, new) => old.is_none() && new.is_none(),
    };
    let droppable = edits.iter().flat_map(|edit| edit.may_drop_comments_in.iter().cloned()).collect();
    // Two renames can each be correct, and yet give one map the same key twice.
    let is_verified = has_intended_data
        && edited.is_readable()
        && edited.duplicate_keys() <= document.duplicate_keys()
        && is_prose_kept(document, &edited, edits)
        && are_comments_kept(document, &edited, droppable, &comparison.successors);
    is_verified.then_some(edited)
}

/// The text after the splices of `edits`. None if they overlap.
pub fn spliced(original: &str, edits: &[&Edit]) -> Option<String> {
    let mut splices: Vec<&Splice> = edits.iter().flat_map(|edit| &edit.splices).collect();
    splices.sort_by_key(|splice| (splice.range.start, splice.range.end));
    let (mut text, mut at) = (String::with_capacity(original.len()), 0);
    for splice in splices {
        text.extend([original.get(at..splice.range.start)?, &splice.text]);
        at = splice.range.end;
    }
    Some(text + original.get(at..)?)
}

/// Walks the old and the new tree side by side.
#[derive(Default)]
struct TreeComparison<'a> {
    intents: HashMap<NodeKey, Vec<&'a Intent>>,
    /// For each old node that the edits keep, the node that it is in the new tree.
    successors: HashMap<NodeId, NodeId>,
}

impl TreeComparison<'_> {
    fn agrees(&mut self, old: Node, new: Node) -> bool {
        let is_via_alias = old.origin() == Origin::ViaAlias;
        if !is_via_alias {
            self.successors.insert(old.id(), new.id());
        }
        let mut set = HashMap::new();
        for &intent in self.intents.get(&key_of(old)).into_iter().flatten() {
            match intent {
                Intent::Becomes(data) => return has_value(new, data),
                _ if is_via_alias => {}
                Intent::Sets(key, data) => drop(set.insert(key.as_str(), data.as_ref())),
                Intent::SetItems(items) => return self.lists_agree(old, new, items),
            }
        }
        match old.text() {
            Some(_) => new.text().is_some() && old.data() == new.data() && (old.is_decorated() || !new.is_decorated()),
            None if old.is_list() => {
                new.is_list()
                    && old.items().len() == new.items().len()
                    && old.items().zip(new.items()).all(|(old, new)| self.agrees(old, new))
            }
            None => new.is_map() && self.maps_agree(old, new, &set),
        }
    }

    fn maps_agree(&mut self, old: Node, new: Node, set: &HashMap<&str, Option<&Data>>) -> bool {
        for (name, data) in set {
            let key = match (new.entry(name), data) {
                (Some((key, value)), Some(data)) if has_value(value, data) => key,
                (None, None) => continue,
                _ => return false,
            };
            let old_key = old.entry(name).map(|(key, _)| key).filter(|key| key.origin() != Origin::ViaAlias);
            self.successors.extend(old_key.map(|old_key| (old_key.id(), key.id())));
        }
        let is_untouched = |(key, _): &(Node, Node)| key.text().is_none_or(|name| !set.contains_key(name));
        let (old, new) = (old.entries().filter(is_untouched), new.entries().filter(is_untouched));
        old.clone().count() == new.clone().count()
            && old.zip(new).all(|(old, new)| self.agrees(old.0, new.0) && self.agrees(old.1, new.1))
    }

    fn lists_agree(&mut self, old: Node, new: Node, items: &[ListItem]) -> bool {
        let old: Vec<Node> = old.items().collect();
        (new.is_list() || new.is_null())
            && new.items().len() == items.len()
            && new.items().zip(items).all(|(new, item)| match item {
                ListItem::Kept(index) => old.get(*index).is_some_and(|&old| self.agrees(old, new)),
                ListItem::New(data) => has_value(new, data),
            })
    }
}

/// The node may not have a tag left over from its old value, because that would change its type.
fn has_value(node: Node, data: &Data) -> bool {
    !node.is_decorated() && node.data() == *data
}

/// Whether every comment outside `droppable` is still there, on the same entry. If its entry was removed, a comment
/// only has to be somewhere in the file.
fn are_comments_kept(
    old: &Document,
    new: &Document,
    mut droppable: Vec<Range<usize>>,
    successors: &HashMap<NodeId, NodeId>,
) -> bool {
    let (before, after) = (owned_comments(old), owned_comments(new));
    let mut unclaimed: HashMap<&str, usize> = HashMap::new();
    after.iter().for_each(|&(_, text, _)| *unclaimed.entry(text).or_default() += 1);
    let placed: HashSet<_> = after.iter().map(|&(_, text, owner)| (text, owner)).collect();

    droppable.sort_by_key(|range| range.start);
    let is_droppable = |span: Span| {
        droppable[..droppable.partition_point(|range| range.start <= span.start())]
            .last()
            .is_some_and(|range| range.contains(&span.start()))
    };
    for (_, text, owner) in before.into_iter().filter(|&(span, ..)| !is_droppable(span)) {
        match unclaimed.get_mut(text) {
            Some(count) if *count > 0 => *count -= 1,
            _ => return false,
        }
        let successor = owner.and_then(|owner| successors.get(&owner));
        if successor.is_some_and(|&successor| !placed.contains(&(text, Some(successor)))) {
            return false;
        }
    }
    true
}

/// A comment, and what it is written next to.
pub(super) struct Comment<'a> {
    pub span: Span,
    pub text: &'a str,
    /// Whether it follows something on its line.
    pub is_beside: bool,
    /// The key, scalar or bracketed collection before it on its line. For a comment on a line of its own, the next one.
    pub token: Option<Node<'a>>,
    /// The key or item that this token is part of.
    entry: Option<NodeId>,
}

/// The comments of a document. Only the tokens that `is_candidate` accepts are taken as their neighbours.
pub(super) fn comments_of<'a>(document: &'a Document, is_candidate: impl Fn(Node) -> bool) -> Vec<Comment<'a>> {
    let (text, spans) = (document.text(), document.comments());
    let mut tokens = Vec::new();
    if let Some(root) = document.root().filter(|_| !spans.is_empty()) {
        collect_tokens(root, root.id(), &mut tokens);
    }
    tokens.retain(|&(token, _)| is_candidate(token));
    let comment = |span: Span| {
        let (before, after) = tokens.split_at(tokens.partition_point(|(token, _)| token.span().end() <= span.start()));
        let line = lines::start(text, span.start());
        let is_beside = !text[line..span.start()].trim().is_empty();
        let neighbour =
            if is_beside { before.last().filter(|(token, _)| token.span().end() > line) } else { after.first() };
        let (token, entry) = neighbour.copied().unzip();
        Comment { span, text: &text[span.range()], is_beside, token, entry }
    };
    spans.into_iter().map(comment).collect()
}

/// Each comment, with the key or item that it belongs to: the one before it on its line, or the one directly below it.
fn owned_comments(document: &Document) -> Vec<(Span, &str, Option<NodeId>)> {
    let text = document.text();
    let is_directly_above = |comment: Span, token: Node| {
        let Some(below) = lines::within(text, lines::next(text, comment.end())..text.len()).next() else {
            return false;
        };
        let is_aligned = comment.start() - lines::start(text, comment.start()) <= below.indent();
        is_aligned && (below.start..below.end()).contains(&token.span().start())
    };
    let with_owner = |Comment { span, text, is_beside, token, entry }| {
        (span, text, entry.filter(|_| is_beside || token.is_some_and(|token| is_directly_above(span, token))))
    };
    comments_of(document, |_| true).into_iter().map(with_owner).collect()
}

/// The scalars and bracketed collections in the order in which they end, each with the key or item that it is part of.
fn collect_tokens<'a>(node: Node<'a>, entry: NodeId, tokens: &mut Vec<(Node<'a>, NodeId)>) {
    let is_via_alias = |node: Node| node.origin() == Origin::ViaAlias;
    if !is_via_alias(node) {
        node.items().for_each(|item| collect_tokens(item, item.id(), tokens));
        for (key, value) in node.entries().filter(|&(key, _)| !is_via_alias(key)) {
            collect_tokens(key, key.id(), tokens);
            collect_tokens(value, key.id(), tokens);
        }
    }
    if is_via_alias(node) || node.is_flow() || node.text().is_some() {
        tokens.push((node, entry));
    }
}

/// Whether the Markdown is unchanged, except for the boxes and the words that the edits are meant to change.
fn is_prose_kept(old: &Document, new: &Document, edits: &[&Edit]) -> bool {
    let mut ticks = Vec::from_iter(edits.iter().flat_map(|edit| &edit.ticks));
    let mut respellings = Vec::from_iter(edits.iter().flat_map(|edit| &edit.respellings));
    if ticks.is_empty() && respellings.is_empty() {
        return old.prose() == new.prose();
    }
    ticks.sort_by_key(|Tick(span, _)| *span);
    respellings.sort_by_key(|splice| splice.range.start);
    let mut ticks = ticks.into_iter().peekable();
    let mut respellings = respellings.into_iter().peekable();
    let [old_lines, mut new_lines] =
        [old, new].map(|document| lines::within(document.text(), 0..document.text().len()));
    for old_line in old_lines {
        let Some(new_line) = new_lines.next() else { return false };
        let mut meant = String::new();
        let mut done = old_line.start;
        while let Some(splice) =
            respellings.next_if(|splice| done <= splice.range.start && splice.range.end <= old_line.end())
        {
            meant.extend([&old.text()[done..splice.range.start], &splice.text]);
            done = splice.range.end;
        }
        meant.push_str(&old.text()[done..old_line.end()]);
        let is_kept = match ticks.next_if(|Tick(span, _)| span.start() < old_line.end()) {
            Some(Tick(_, sign)) => has_same_task(&meant, new_line.text, *sign),
            None => meant == new_line.text,
        };
        if !is_kept {
            return false;
        }
    }
    new_lines.next().is_none() && ticks.next().is_none()
}

/// Whether `new` has a box with this mark, followed by the text that follows the box in `old`.
fn has_same_task(old: &str, new: &str, sign: char) -> bool {
    let [old, new] = [old, new].map(|line| line.trim_start_matches(BOM));
    let old_text = Checkbox::on(old).map(|checkbox| checkbox.text).or_else(|| Some(DamagedBox::on(old)?.text.trim()));
    Checkbox::on(new).is_some_and(|checkbox| checkbox.sign().starts_with(sign) && Some(checkbox.text) == old_text)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::syntax::Syntax;

    const PAGE: &str = "---\na: 0123456  # on a\n# above b\nb: true\nc: x\n---\nProse.\n";

    fn is_accepted(old: &str, new: &str) -> bool {
        let read = |text: String| Document::read(0, text.into_bytes(), Syntax::FrontMatter, &|_| false).0;
        let start = PAGE.find(old).unwrap();
        let edit = Edit::reformatting(vec![Splice { range: start..start + old.len(), text: new.into() }]);
        apply(&read(PAGE.into()), &[&edit], read).is_some()
    }

    #[test]
    fn a_splice_may_change_only_the_spelling_unless_more_is_intended() {
        assert!(is_accepted("x", "'x'"));
        for (old, new) in [
            ("x", "z"),
            ("0123456", "'0123456'"),
            ("true", "'true'"),
            ("x", "!!null x"),
            ("  # on a", ""),
            ("  # on a\n# above b\nb: true", "\n# above b\nb: true  # on a"),
            ("# above b\nb: true\n", "b: true\n# above b\n"),
            ("Prose", "Verse"),
        ] {
            assert!(!is_accepted(old, new), "{old:?} to {new:?}");
        }
    }
}
