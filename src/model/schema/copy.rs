//! A user's schema against the bundled one that it replaces. Rules ask for its kinds, limits and fields by name.

use super::Schema;
use super::names::{Flaw, Verdict, one_of};
use crate::text::words::{self, quoted};

/// `original` is None for a schema of the user's own kinds.
pub fn check(schema: &Schema, original: Option<&Schema>) -> Verdict {
    check_limits(schema, original)?;
    let Some(original) = original else { return Ok(()) };
    let lists = original.words.keys().map(String::as_str);
    schema.words.keys().try_for_each(|name| one_of("`words`", name, "list of words", lists.clone()))?;
    check_kinds(schema, original)?;
    check_keys(schema, original)
}

/// Takes over what the copy lacks, so that it outlives the release that it came from.
pub fn complete(schema: &mut Schema, original: &Schema) {
    for (name, limit) in &original.limits {
        schema.limits.entry(name.clone()).or_insert_with(|| limit.clone());
    }
    for (name, list) in &original.words {
        schema.words.entry(name.clone()).or_insert_with(|| list.clone());
    }
    schema.log = schema.log.take().or_else(|| original.log.clone());
}

fn check_limits(schema: &Schema, original: Option<&Schema>) -> Verdict {
    let mut known: Vec<String> = match original {
        Some(original) => original.limits.keys().cloned().collect(),
        None => vec!["file_words".into()],
    };
    if let Some(log) = schema.log.as_ref().or(original.and_then(|original| original.log.as_ref())) {
        known.extend(log.thresholds().into_iter().chain([log.entry_budget(), "file_words".into()]));
    }
    known.sort();
    known.dedup();
    schema.limits.keys().try_for_each(|name| one_of("`limits`", name, "limit", known.iter().map(String::as_str)))
}

/// A kind that is left out together with its group is newer than the copy, and keeps its bundled schema.
fn check_kinds(schema: &Schema, original: &Schema) -> Verdict {
    let left_out: Vec<_> = original.kinds.iter().filter(|(kind, _)| !schema.kinds.contains_key(*kind)).collect();
    let has_none = left_out.len() == original.kinds.len();
    for (kind, root) in schema.kinds.iter().filter(|(kind, _)| !original.kinds.contains_key(*kind)) {
        let stands_in = left_out.iter().any(|(_, other)| *other == root);
        if has_none || stands_in || words::near_miss(kind, original.kinds()).is_some() {
            return one_of("`kinds`", kind, "kind of this schema", original.kinds());
        }
    }
    let shapes = schema.groups.values().flat_map(|group| &group.fields).flat_map(|field| field.with_items());
    let in_use: Vec<&String> = shapes.filter_map(|shape| shape.group.as_ref()).chain(schema.kinds.values()).collect();
    match left_out.iter().find(|(_, root)| schema.groups.contains_key(*root) && !in_use.contains(root)) {
        Some((kind, root)) => Flaw::about("kinds", format!("`kinds` leaves out `{kind}`; add `{kind}: {root}`")),
        None => Ok(()),
    }
}

/// A copy may add and drop keys. One that is a slip away from a dropped one is a typo.
fn check_keys(schema: &Schema, original: &Schema) -> Verdict {
    for (name, group) in &schema.groups {
        let Some(model) = original.groups.get(name) else { continue };
        let [keys, model_keys] = [group, model]
            .map(|group| Vec::from_iter(group.field_names().chain(group.forbidden.iter().map(String::as_str))));
        let dropped = model_keys.iter().copied().filter(|key| !keys.contains(key));
        for key in keys.iter().filter(|key| !model_keys.contains(key)) {
            if let Some(meant) = words::near_miss(key, dropped.clone()) {
                let message = format!("{name} has {} where the bundled schema has `{meant}`", quoted(key));
                return Flaw::about(key, format!("{message}, which is the name that the rules go by"));
            }
        }
    }
    Ok(())
}
