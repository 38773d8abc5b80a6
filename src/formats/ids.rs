//! Rules about ids that several formats share.

use foldhash::{HashMap, HashMapExt};
use std::collections::hash_map::Entry;
use std::hash::Hash;

use crate::finding::{Finding, Rule};
use crate::model::schema::Record;
use crate::text::words;

/// Returns `(first, repeat)` for each item whose key an earlier item has.
pub fn repeats<K: Hash + Eq, T: Copy>(items: impl IntoIterator<Item = (K, T)>) -> impl Iterator<Item = (T, T)> {
    let items = items.into_iter();
    let mut seen = HashMap::with_capacity(items.size_hint().1.unwrap_or(0));
    items.filter_map(move |(key, item)| match seen.entry(key) {
        Entry::Occupied(first) => Some((*first.get(), item)),
        Entry::Vacant(unseen) => {
            unseen.insert(item);
            None
        }
    })
}

/// Reports an id that differs from the name of its file or folder. `noun` is "file" or "folder".
pub fn mismatch(record: Record, field: &str, expected: &str, noun: &str) -> Option<Finding> {
    let written = record.text(field).filter(|&written| written != expected && record.is_well_formed(field, written))?;
    let message =
        format!("`{field}` is {}, but the {noun} is named {}", words::quoted(written), words::quoted(expected));
    let help = format!("rename the {noun}, or change `{field}` and everything that refers to it");
    Some(record.finding(Rule::IdMismatch, field, message).help(help))
}

/// Reports the records that repeat the value of `field`.
pub fn duplicates<'a>(
    records: impl IntoIterator<Item = Record<'a>>,
    field: &'static str,
) -> impl Iterator<Item = Finding> {
    repeats(records.into_iter().filter_map(move |record| Some((record.text(field)?, record)))).map(
        move |(first, repeat)| {
            let what = format!("the {field} {}", words::quoted(repeat.text(field).unwrap_or_default()));
            Finding::duplicate(&what, first.place(field), repeat.place(field)).subject(repeat.subject()).field(field)
        },
    )
}
