//! Checks a user's schema. A typo in one of its names would otherwise turn a check off silently.

use std::collections::BTreeSet;

use super::{Edition, Field, Group, Required, Schema, Type};
use crate::text::words::{self, quoted};

const LANGUAGE: u32 = 1;

/// A mistake in a schema, with the word in the schema that the error should point at.
#[derive(Debug, PartialEq)]
pub struct SchemaError {
    pub word: String,
    pub message: String,
}

pub type SchemaResult = Result<(), SchemaError>;

impl SchemaError {
    pub fn about(word: &str, message: String) -> SchemaResult {
        Err(SchemaError { word: word.into(), message })
    }
}

/// Checks that `name` is one of `known`. `setting` says where the schema uses it, and `noun` says what it should be.
fn one_of<'a>(setting: &str, name: &str, noun: &str, known: impl IntoIterator<Item = &'a str>) -> SchemaResult {
    let known = Vec::from_iter(known);
    if known.contains(&name) {
        return Ok(());
    }
    let hint = match words::near_miss(name, known.iter().copied()) {
        Some(meant) => format!("; did you mean `{meant}`?"),
        None if known.is_empty() => String::new(),
        None => format!("; use {}", words::list(known, "or")),
    };
    SchemaError::about(name, format!("{setting} names {}, which is not {noun}{hint}", quoted(name)))
}

/// Checks that every name in the schema refers to something. `original` is the bundled schema that it replaces, if any.
pub fn check_names(schema: &Schema, original: Option<&Schema>) -> SchemaResult {
    if schema.schema_language != LANGUAGE {
        let message = format!("this release reads schema_language {LANGUAGE}, not {}", schema.schema_language);
        return SchemaError::about("schema_language", message);
    }
    // The schema of a format that has only Markdown files sets only levels and limits.
    if schema.kinds.is_empty() && original.is_none_or(|original| !original.kinds.is_empty()) {
        return SchemaError::about("kinds", "`kinds` is empty, so no file is checked by this schema".into());
    }
    for (kind, root) in &schema.kinds {
        one_of(&format!("the kind {}", quoted(kind)), root, "a group", schema.group_names())?;
    }
    for (name, group) in &schema.groups {
        for field in &group.fields {
            check_field(schema, name, field)?;
            check_spellings(name, field, original.and_then(|original| original.groups.get(name)?.field(&field.name)))?;
        }
        check_group(schema, name, group)?;
    }
    let Some(log) = &schema.log else { return Ok(()) };
    let at_roots = schema.kinds.keys().filter_map(|kind| schema.root(kind)).flat_map(|root| &root.fields);
    let lists = at_roots.filter(|field| field.r#type == Type::List).map(|field| field.name.as_str());
    one_of("`log`", &log.list, "a list at the top of the file", lists)
}

fn check_group(schema: &Schema, name: &str, group: &Group) -> SchemaResult {
    for (setting, field) in [("key", &group.key), ("only_if", &group.only_if)] {
        let Some(field) = field else { continue };
        one_of(&format!("`{setting}` of {name}"), field, "a field of that group", group.field_names())?;
    }
    let mut holder = Some(group);
    for step in group.title.iter().flat_map(|path| path.split('.')) {
        one_of(&format!("`title` of {name}"), step, "a field", holder.into_iter().flat_map(Group::field_names))?;
        holder = holder.and_then(|holder| schema.groups.get(holder.field(step)?.group.as_ref()?));
    }
    match group.subject.as_ref().filter(|subject| subject.contains("{}") && group.key.is_none()) {
        Some(_) => {
            SchemaError::about(name, format!("`subject` of {name} has `{{}}`, but the group has no `key` to fill it"))
        }
        None => Ok(()),
    }
}

fn check_field(schema: &Schema, group: &str, field: &Field) -> SchemaResult {
    if field.name.is_empty() {
        return SchemaError::about(group, format!("one of the fields of {group} has no name; give it `field`"));
    }
    for shape in field.with_items() {
        let describe = |setting: &str| format!("`{setting}` of {group}.{}", field.name);
        if let Some(setting) = unused_setting(shape) {
            return SchemaError::about(&field.name, format!("{} has no effect with that `type`", describe(setting)));
        }
        if let Some(name) = &shape.group {
            one_of(&describe("group"), name, "a group", schema.group_names())?;
        }
        // A group that requires nothing may leave the key undeclared.
        let inner = shape.group.as_ref().and_then(|name| schema.groups.get(name));
        let with_required_fields =
            inner.filter(|inner| inner.fields.iter().any(|field| field.required != Required::default()));
        if let Some((key, inner)) = shape.shorthand.as_ref().zip(with_required_fields) {
            one_of(&describe("shorthand"), key, "a field of its group", inner.field_names())?;
        }
        if let Some(pattern) = shape.pattern.as_ref().filter(|_| shape.regex().is_none()) {
            let message = format!("the pattern `{pattern}` does not compile; write classes out, as in [0-9]");
            return SchemaError::about(pattern, message);
        }
    }
    Ok(())
}

/// A copy may drop a value that the bundled field (`model`) allows, and still list other spellings of it.
fn check_spellings(group: &str, field: &Field, model: Option<&Field>) -> SchemaResult {
    let shapes = || field.with_items().chain(model.into_iter().flat_map(Field::with_items));
    let values: BTreeSet<&str> = shapes().flat_map(|shape| shape.values(Edition::latest())).collect();
    for shape in field.with_items() {
        for (setting, spellings) in [("same", &shape.same), ("repair", &shape.repair), ("suggest", &shape.suggest)] {
            for target in spellings.values().filter(|target| !values.contains(target.as_str())) {
                one_of(&format!("`{setting}` of {group}.{}", field.name), target, "an allowed value", values.clone())?;
            }
        }
    }
    Ok(())
}

/// A setting that the field's type never looks at, as when `type` is left out.
fn unused_setting(shape: &Field) -> Option<&'static str> {
    let is = |types: &[Type]| types.contains(&shape.r#type);
    let (is_text, is_number) = (is(&[Type::Text, Type::Token, Type::Prose]), is(&[Type::Integer, Type::Number]));
    let settings = [
        ("values", !shape.values.is_empty(), is_text || is(&[Type::Boolean])),
        ("format", shape.format.is_some(), is_text),
        ("or_time", shape.or_time, shape.format.is_some()),
        ("pattern", shape.pattern.is_some(), is_text),
        ("max_length", shape.max_length.is_some(), is_text),
        ("min", shape.min.is_some(), is_number),
        ("max", shape.max.is_some(), is_number),
        ("of", shape.of.is_some(), is(&[Type::List, Type::Map])),
        ("group", shape.group.is_some(), is(&[Type::Map])),
    ];
    settings.into_iter().find(|&(_, is_set, applies)| is_set && !applies).map(|(setting, ..)| setting)
}

/// Checks that a copy still has the kinds, limits and fields that the rules look up by name. `original` is None for a
/// schema of the user's own kinds.
pub fn check_copy(schema: &Schema, original: Option<&Schema>) -> SchemaResult {
    check_limits(schema, original)?;
    let Some(original) = original else { return Ok(()) };
    let lists = original.words.keys().map(String::as_str);
    schema.words.keys().try_for_each(|name| one_of("`words`", name, "a known list of words", lists.clone()))?;
    check_kinds(schema, original)?;
    check_keys(schema, original)
}

fn check_limits(schema: &Schema, original: Option<&Schema>) -> SchemaResult {
    let mut known: Vec<String> = match original {
        Some(original) => original.limits.keys().cloned().collect(),
        None => vec!["file_words".into()],
    };
    if let Some(log) = schema.log.as_ref().or(original.and_then(|original| original.log.as_ref())) {
        known.extend(log.thresholds().into_iter().chain([log.entry_budget(), "file_words".into()]));
    }
    known.sort();
    known.dedup();
    schema
        .limits
        .keys()
        .try_for_each(|name| one_of("`limits`", name, "a known limit", known.iter().map(String::as_str)))
}

/// If a copy lacks both a kind and its group, the kind is newer than the copy, and the bundled schema covers it.
fn check_kinds(schema: &Schema, original: &Schema) -> SchemaResult {
    let left_out: Vec<_> = original.kinds.iter().filter(|(kind, _)| !schema.kinds.contains_key(*kind)).collect();
    let has_none = left_out.len() == original.kinds.len();
    for (kind, root) in schema.kinds.iter().filter(|(kind, _)| !original.kinds.contains_key(*kind)) {
        let replaces_one = left_out.iter().any(|(_, other)| *other == root);
        if has_none || replaces_one || words::near_miss(kind, original.kinds()).is_some() {
            return one_of("`kinds`", kind, "a kind of this schema", original.kinds());
        }
    }
    let shapes = schema.groups.values().flat_map(|group| &group.fields).flat_map(|field| field.with_items());
    let in_use: Vec<&String> = shapes.filter_map(|shape| shape.group.as_ref()).chain(schema.kinds.values()).collect();
    match left_out.iter().find(|(_, root)| schema.groups.contains_key(*root) && !in_use.contains(root)) {
        Some((kind, root)) => SchemaError::about("kinds", format!("`kinds` leaves out `{kind}`; add `{kind}: {root}`")),
        None => Ok(()),
    }
}

/// A copy may add and drop keys. An added key that is nearly the same as a dropped one is a typo.
fn check_keys(schema: &Schema, original: &Schema) -> SchemaResult {
    for (name, group) in &schema.groups {
        let Some(model) = original.groups.get(name) else { continue };
        let [keys, model_keys] = [group, model]
            .map(|group| Vec::from_iter(group.field_names().chain(group.forbidden.iter().map(String::as_str))));
        let dropped = model_keys.iter().copied().filter(|key| !keys.contains(key));
        for key in keys.iter().filter(|key| !model_keys.contains(key)) {
            if let Some(meant) = words::near_miss(key, dropped.clone()) {
                let message = format!("{name} has {} where the bundled schema has `{meant}`", quoted(key));
                return SchemaError::about(key, format!("{message}, which is the name that the rules use"));
            }
        }
    }
    Ok(())
}
