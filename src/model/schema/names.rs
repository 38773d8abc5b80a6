//! Every name that a schema uses must lead somewhere, or a typo in it would turn a check off without a word.

use std::collections::BTreeSet;

use super::{Edition, Field, Group, Required, Schema, Type};
use crate::text::words::{self, quoted};

const LANGUAGE: u32 = 1;

/// What is wrong with a schema, and the word in it to point at.
#[derive(Debug, PartialEq)]
pub struct Flaw {
    pub word: String,
    pub message: String,
}

pub type Verdict = Result<(), Flaw>;

impl Flaw {
    pub fn about(word: &str, message: String) -> Verdict {
        Err(Flaw { word: word.into(), message })
    }
}

/// `user` is the part of the schema that has `name`, which must be one of the `known` things of the sort `noun`.
pub fn one_of<'a>(user: &str, name: &str, noun: &str, known: impl IntoIterator<Item = &'a str>) -> Verdict {
    let known = Vec::from_iter(known);
    if known.contains(&name) {
        return Ok(());
    }
    let hint = match words::near_miss(name, known.iter().copied()) {
        Some(meant) => format!("; did you mean `{meant}`?"),
        None if known.is_empty() => String::new(),
        None => format!("; use {}", words::list(known, "or")),
    };
    Flaw::about(name, format!("{user} names {}, which is no {noun}{hint}", quoted(name)))
}

/// `original` is the bundled schema that it replaces, if there is one.
pub fn check(schema: &Schema, original: Option<&Schema>) -> Verdict {
    if schema.schema_language != LANGUAGE {
        let message = format!("this release reads schema_language {LANGUAGE}, not {}", schema.schema_language);
        return Flaw::about("schema_language", message);
    }
    // The schema of a format that is all prose only sets levels and limits.
    if schema.kinds.is_empty() && original.is_none_or(|original| !original.kinds.is_empty()) {
        return Flaw::about("kinds", "`kinds` is empty, so no file is checked by this schema".into());
    }
    for (kind, root) in &schema.kinds {
        one_of(&format!("the kind {}", quoted(kind)), root, "group", schema.group_names())?;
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
    one_of("`log`", &log.list, "list at the top of the file", lists)
}

fn check_group(schema: &Schema, name: &str, group: &Group) -> Verdict {
    for (setting, field) in [("key", &group.key), ("only_if", &group.only_if)] {
        let Some(field) = field else { continue };
        one_of(&format!("`{setting}` of {name}"), field, "field of that group", group.field_names())?;
    }
    let mut holder = Some(group);
    for step in group.title.iter().flat_map(|path| path.split('.')) {
        one_of(&format!("`title` of {name}"), step, "field there", holder.into_iter().flat_map(Group::field_names))?;
        holder = holder.and_then(|holder| schema.groups.get(holder.field(step)?.group.as_ref()?));
    }
    match group.subject.as_ref().filter(|subject| subject.contains("{}") && group.key.is_none()) {
        Some(_) => Flaw::about(name, format!("`subject` of {name} has `{{}}`, but the group has no `key` to fill it")),
        None => Ok(()),
    }
}

fn check_field(schema: &Schema, group: &str, field: &Field) -> Verdict {
    if field.name.is_empty() {
        return Flaw::about(group, format!("one of the fields of {group} has no name; give it `field`"));
    }
    for shape in field.with_items() {
        let user = |setting: &str| format!("`{setting}` of {group}.{}", field.name);
        if let Some(setting) = idle_setting(shape) {
            return Flaw::about(&field.name, format!("{} has no effect with that `type`", user(setting)));
        }
        if let Some(name) = &shape.group {
            one_of(&user("group"), name, "group", schema.group_names())?;
        }
        // A group that requires nothing may leave the key undeclared.
        let inner = shape.group.as_ref().and_then(|name| schema.groups.get(name));
        let demanding = inner.filter(|inner| inner.fields.iter().any(|field| field.required != Required::default()));
        if let Some((key, inner)) = shape.shorthand.as_ref().zip(demanding) {
            one_of(&user("shorthand"), key, "field of its group", inner.field_names())?;
        }
        if let Some(pattern) = shape.pattern.as_ref().filter(|_| shape.regex().is_none()) {
            let message = format!("the pattern `{pattern}` does not compile; write classes out, as in [0-9]");
            return Flaw::about(pattern, message);
        }
    }
    Ok(())
}

/// A copy may drop a value that its `model` allows, and leave the spellings that lead to it.
fn check_spellings(group: &str, field: &Field, model: Option<&Field>) -> Verdict {
    let shapes = || field.with_items().chain(model.into_iter().flat_map(Field::with_items));
    let values: BTreeSet<&str> = shapes().flat_map(|shape| shape.values(Edition::latest())).collect();
    for shape in field.with_items() {
        for (setting, spellings) in [("same", &shape.same), ("repair", &shape.repair), ("suggest", &shape.suggest)] {
            for target in spellings.values().filter(|target| !values.contains(target.as_str())) {
                one_of(&format!("`{setting}` of {group}.{}", field.name), target, "allowed value", values.clone())?;
            }
        }
    }
    Ok(())
}

/// A setting that the field's type never looks at, as when `type` is left out.
fn idle_setting(shape: &Field) -> Option<&'static str> {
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

impl Schema {
    fn group_names(&self) -> impl Iterator<Item = &str> {
        self.groups.keys().map(String::as_str)
    }
}

impl Group {
    pub(super) fn field_names(&self) -> impl Iterator<Item = &str> + Clone {
        self.fields.iter().map(|field| field.name.as_str())
    }
}

impl Field {
    /// The field, then what describes its items, then theirs.
    pub(super) fn with_items(&self) -> impl Iterator<Item = &Field> {
        std::iter::successors(Some(self), |field| field.of.as_deref())
    }
}
