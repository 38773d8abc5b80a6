//! The part of the proof that no comment is lost, or comes to stand by another entry.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use crate::syntax::{Document, Node, NodeId, Origin};
use crate::text::{Span, lines};

/// Comments in `shed` may go. A comment on an entry that has no successor need only stay in the file.
pub fn are_kept(
    old: &Document,
    new: &Document,
    mut shed: Vec<Range<usize>>,
    successors: &HashMap<NodeId, NodeId>,
) -> bool {
    let (before, after) = (owned_comments(old), owned_comments(new));
    let mut unclaimed: HashMap<&str, usize> = HashMap::new();
    after.iter().for_each(|&(_, text, _)| *unclaimed.entry(text).or_default() += 1);
    let placed: HashSet<_> = after.iter().map(|&(_, text, owner)| (text, owner)).collect();

    shed.sort_by_key(|range| range.start);
    let is_shed = |span: Span| {
        shed[..shed.partition_point(|range| range.start <= span.start())]
            .last()
            .is_some_and(|range| range.contains(&span.start()))
    };
    before.into_iter().filter(|&(span, ..)| !is_shed(span)).all(|(_, text, owner)| {
        let is_there = unclaimed.get_mut(text).filter(|count| **count > 0).map(|count| *count -= 1).is_some();
        let successor = owner.and_then(|owner| successors.get(&owner));
        is_there && successor.is_none_or(|&successor| placed.contains(&(text, Some(successor))))
    })
}

/// Each comment, with the entry that it follows on its line or stands directly above.
fn owned_comments(document: &Document) -> Vec<(Span, &str, Option<NodeId>)> {
    let (text, comments) = (document.text(), document.comments());
    let mut tokens = Vec::new();
    if let Some(root) = document.root().filter(|_| !comments.is_empty()) {
        collect_tokens(root, root.id(), &mut tokens);
    }
    let owner = |comment: Span| {
        let (before, after) = tokens.split_at(tokens.partition_point(|(token, _)| token.end() <= comment.start()));
        let line = lines::start(text, comment.start());
        if !text[line..comment.start()].trim().is_empty() {
            return before.last().filter(|(token, _)| token.end() > line);
        }
        let below = lines::within(text, lines::next(text, comment.end())..text.len()).next()?;
        let is_aligned = comment.start() - line <= below.indent();
        after.first().filter(|(token, _)| is_aligned && (below.start..below.end()).contains(&token.start()))
    };
    comments.into_iter().map(|span| (span, &text[span.range()], owner(span).map(|&(_, entry)| entry))).collect()
}

/// The scalars and bracketed collections in the order in which they end, each with the key or item that it is part of.
fn collect_tokens(node: Node, entry: NodeId, tokens: &mut Vec<(Span, NodeId)>) {
    let is_borrowed = |node: Node| node.origin() == Origin::ViaAlias;
    if !is_borrowed(node) {
        node.items().for_each(|item| collect_tokens(item, item.id(), tokens));
        for (key, value) in node.entries().filter(|&(key, _)| !is_borrowed(key)) {
            collect_tokens(key, key.id(), tokens);
            collect_tokens(value, key.id(), tokens);
        }
    }
    if is_borrowed(node) || node.is_flow() || node.text().is_some() {
        tokens.push((node.span(), entry));
    }
}
