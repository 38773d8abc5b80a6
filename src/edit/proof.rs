//! Applies edits, reads the result again, and compares it with what they intend.

use std::collections::HashMap;

use super::{Edit, Intent, ListItem, Target, checkbox, comments, target};
use crate::syntax::{Data, Document, Node, NodeId, Origin};
use crate::text::Splice;

/// The document after edits that do not overlap. None unless its data, the types of its scalars, its comments and its
/// prose differ only as they intend.
pub fn apply(document: &Document, edits: &[&Edit], read: impl Fn(String) -> Document) -> Option<Document> {
    let mut splices: Vec<&Splice> = edits.iter().flat_map(|edit| &edit.splices).collect();
    splices.sort_by_key(|splice| (splice.range.start, splice.range.end));
    let original = document.text();
    let (mut text, mut at) = (String::with_capacity(original.len()), 0);
    for splice in splices {
        text.extend([original.get(at..splice.range.start)?, &splice.text]);
        at = splice.range.end;
    }
    text.push_str(original.get(at..)?);
    let edited = read(text);

    let mut comparison = Comparison::default();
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
    let shed = edits.iter().flat_map(|edit| edit.sheds_comments_in.iter().cloned()).collect();
    // Two renames can each be sound, and yet give one map the same key twice.
    let is_proven = has_intended_data
        && edited.is_readable()
        && edited.duplicate_keys() <= document.duplicate_keys()
        && checkbox::is_prose_kept(document, &edited, &Vec::from_iter(edits.iter().flat_map(|edit| &edit.ticks)))
        && comments::are_kept(document, &edited, shed, &comparison.successors);
    is_proven.then_some(edited)
}

#[derive(Default)]
struct Comparison<'a> {
    intents: HashMap<Target, Vec<&'a Intent>>,
    /// What has become of each node that the edits keep.
    successors: HashMap<NodeId, NodeId>,
}

impl Comparison<'_> {
    fn agrees(&mut self, old: Node, new: Node) -> bool {
        let is_borrowed = old.origin() == Origin::ViaAlias;
        if !is_borrowed {
            self.successors.insert(old.id(), new.id());
        }
        let mut set = HashMap::new();
        for &intent in self.intents.get(&target(old)).into_iter().flatten() {
            match intent {
                Intent::Becomes(data) => return says(new, data),
                _ if is_borrowed => {}
                Intent::Sets(key, data) => drop(set.insert(key.as_str(), data.as_ref())),
                Intent::Holds(items) => return self.holds(old, new, items),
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
                (Some((key, value)), Some(data)) if says(value, data) => key,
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

    fn holds(&mut self, old: Node, new: Node, items: &[ListItem]) -> bool {
        let old: Vec<Node> = old.items().collect();
        (new.is_list() || new.is_null())
            && new.items().len() == items.len()
            && new.items().zip(items).all(|(new, item)| match item {
                ListItem::Kept(index) => old.get(*index).is_some_and(|&old| self.agrees(old, new)),
                ListItem::New(data) => says(new, data),
            })
    }
}

/// A tag that is left over would give the value another type.
fn says(node: Node, data: &Data) -> bool {
    !node.is_decorated() && node.data() == *data
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::syntax::Syntax;

    const PAGE: &str = "---\na: 0123456  # on a\n# above b\nb: true\nc: x\n---\nProse.\n";

    fn is_proven(old: &str, new: &str) -> bool {
        let read = |text: String| Document::read(0, text.into_bytes(), Syntax::FrontMatter, &|_| false).0;
        let start = PAGE.find(old).unwrap();
        let edit = Edit::respelling(vec![Splice { range: start..start + old.len(), text: new.into() }]);
        apply(&read(PAGE.into()), &[&edit], read).is_some()
    }

    #[test]
    fn a_splice_may_change_only_the_spelling_unless_more_is_intended() {
        assert!(is_proven("x", "'x'"));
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
            assert!(!is_proven(old, new), "{old:?} to {new:?}");
        }
    }
}
