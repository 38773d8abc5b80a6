//! The three-way merge of a map, key by key.

use std::collections::{HashMap, VecDeque};

use super::ThreeWay;
use crate::edit::{Edit, ListItem};
use crate::syntax::{Data, Node};

/// The edit that gives our map their changes, apart from those under `skipped` keys.
/// Fails with the key that both sides changed in different ways, or whose change cannot be written.
pub fn fields(ThreeWay { base, ours, theirs }: ThreeWay, skipped: &[&str]) -> Result<Edit, String> {
    let only_theirs = theirs.entries().filter(|(key, _)| key.text().is_none_or(|name| ours.get(name).is_none()));
    let mut edits = Vec::new();
    for (key, _) in ours.entries().chain(only_theirs) {
        let name = key.text().ok_or(key.source())?;
        let values = [base, Some(ours), Some(theirs)].map(|map| map?.get(name));
        let [was, our_data, their_data] = values.map(|value| value.map(Node::data));
        if skipped.contains(&name) || their_data == was || their_data == our_data {
            continue;
        }
        let edit = match values {
            [base, Some(ours), Some(theirs)] if ours.is_map() && theirs.is_map() && !ours.is_empty() => {
                Some(fields(ThreeWay { base, ours, theirs }, &[])?)
            }
            _ if our_data != was => None,
            [_, Some(old), Some(new)] if old.items().len() > 0 && new.items().len() > 0 => {
                Edit::revise(ours, name, items_like(old, new))
            }
            [_, _, Some(new)] => Edit::set(ours, name, new.data()),
            [_, _, None] => Edit::remove(ours, name),
        };
        edits.push(edit.ok_or(name)?);
    }
    Ok(edits.into_iter().collect())
}

/// The items of `new`. Those that `old` has too are kept, with their comments.
pub(super) fn items_like(old: Node, new: Node) -> Vec<ListItem> {
    let mut unused: HashMap<Data, VecDeque<usize>> = HashMap::new();
    old.items().enumerate().for_each(|(index, item)| unused.entry(item.data()).or_default().push_back(index));
    let item = |data| unused.get_mut(&data).and_then(VecDeque::pop_front).map_or(ListItem::New(data), ListItem::Kept);
    new.items().map(Node::data).map(item).collect()
}
