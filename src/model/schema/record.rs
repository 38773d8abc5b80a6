//! Reads a map with the help of its schema. A misspelled key or value is read as the one that was meant, so that one
//! mistake gives one finding.

use std::borrow::Cow;
use std::fmt::Display;

use super::values::FieldValue;
use super::{End, Field, Group, Limit, LogForm, Problem, Required, Schema, Type, UnknownKeys, WordList};
use crate::edit::{Applicability, Edit, Fix};
use crate::finding::{Finding, Rule, WHOLE_FILE};
use crate::syntax::Node;
use crate::text::Place;
use crate::text::words::{self, quoted};

static NO_FIELDS: Group = Group {
    noun: None,
    key: None,
    title: None,
    subject: None,
    unknown: UnknownKeys::Allow,
    forbidden: Vec::new(),
    only_if: None,
    fields: Vec::new(),
};

#[derive(Clone, Copy)]
pub struct Record<'a> {
    pub node: Node<'a>,
    pub(super) group: &'a Group,
    pub(super) schema: &'a Schema,
    /// The nearest record at or above this one that gives findings their subject.
    owner: Option<(Node<'a>, &'a Group)>,
}

impl<'a> Record<'a> {
    /// None unless the root is a map.
    pub fn root(schema: &'a Schema, kind: &str, node: Node<'a>) -> Option<Self> {
        let group = schema.root(kind).unwrap_or(&NO_FIELDS);
        node.is_map().then(|| Record { node, group, schema, owner: None }.enter(node, group))
    }

    fn enter(self, node: Node<'a>, group: &'a Group) -> Self {
        let has_identity = match &group.key {
            Some(key) => node.get(key).and_then(Node::filled).is_some(),
            None => group.subject.is_some(),
        };
        Record { node, group, schema: self.schema, owner: if has_identity { Some((node, group)) } else { self.owner } }
    }

    pub(super) fn child(self, node: Node<'a>, field: Option<&Field>) -> Self {
        self.enter(node, field.and_then(|field| self.schema.groups.get(field.group.as_ref()?)).unwrap_or(&NO_FIELDS))
    }

    pub fn limit(self, name: &str) -> &'a Limit {
        self.schema.limit(name)
    }

    pub fn words(self, list: &str) -> &'a WordList {
        self.schema.words(list)
    }

    /// The keys that the schema forbids in this record.
    pub fn forbidden(self) -> &'a [String] {
        &self.group.forbidden
    }

    pub fn fields(self) -> &'a [Field] {
        &self.group.fields
    }

    /// The absent field that an unknown key is a typo for.
    pub(super) fn meant_by(self, key: &str) -> Option<&'a Field> {
        let mut absent =
            self.group.fields.iter().map(|field| field.name.as_str()).filter(|name| self.node.get(name).is_none());
        self.group.field(match self.group.unknown {
            UnknownKeys::Allow => absent.find(|name| words::alike(key, name))?,
            _ => words::near_miss(key, absent)?,
        })
    }

    /// A field's key and value, also when the key is misspelled.
    pub fn entry(self, name: &str) -> Option<(Node<'a>, Node<'a>)> {
        let is_typo =
            |key: &str| self.group.field(key).is_none() && self.meant_by(key).is_some_and(|field| field.name == name);
        self.node.entry(name).or_else(|| self.node.entries().find(|(key, _)| key.text().is_some_and(is_typo)))
    }

    /// A field's key as it is written, even if it is misspelled. If the field is absent, its correct name.
    pub fn written_key(self, name: &'a str) -> &'a str {
        self.entry(name).and_then(|(key, _)| key.text()).unwrap_or(name)
    }

    /// A field's value, unless it is absent or null.
    pub fn get(self, name: &str) -> Option<Node<'a>> {
        self.entry(name).map(|(_, value)| value).filter(|value| !value.is_null())
    }

    /// Whether the field holds anything.
    pub fn has(self, name: &str) -> bool {
        self.get(name).is_some_and(|value| !self.holds_nothing(value))
    }

    /// If the schema counts a blank text as absent, it counts a list of only blank texts as absent too.
    pub(super) fn holds_nothing(self, value: Node) -> bool {
        let is_blank = |item: Node| item.text().is_some() && !item.is_null() && item.is_empty();
        value.is_empty() || (self.schema.blank_is_absent && value.is_list() && value.items().all(is_blank))
    }

    pub fn text(self, name: &str) -> Option<&'a str> {
        self.get(name)?.filled()
    }

    pub fn integer(self, name: &str) -> Option<i64> {
        self.get(name)?.integer()
    }

    pub fn is_true(self, name: &str) -> bool {
        self.get(name).and_then(Node::boolean) == Some(true)
    }

    /// The allowed value that the field holds or clearly means, in any edition.
    pub fn choice(self, name: &str) -> Option<&'a str> {
        self.meaning(name, self.text(name)?)
    }

    /// The allowed value of the field that `text` is or clearly means.
    pub fn meaning(self, name: &str, text: &'a str) -> Option<&'a str> {
        match self.group.field(name).filter(|field| !field.values.is_empty()) {
            Some(field) => field.meaning(text),
            None => Some(text),
        }
    }

    pub fn is(self, name: &str, value: &str) -> bool {
        self.choice(name) == Some(value)
    }

    /// A list's items. A lone text is a list of one.
    pub fn items(self, name: &str) -> impl Iterator<Item = Node<'a>> + Clone + use<'a> {
        let value = self.get(name);
        value.into_iter().flat_map(Node::items).chain(value.filter(|value| value.filled().is_some()))
    }

    /// The texts in a list, each with its node.
    pub fn texts(self, name: &str) -> impl Iterator<Item = (Cow<'a, str>, Node<'a>)> + Clone + use<'a> {
        self.items(name).filter_map(|item| Some((item.meant_text()?, item)))
    }

    /// Whether a text in this field has the form that the schema asks for. Any other text has been reported already.
    pub fn is_well_formed(self, name: &str, text: &str) -> bool {
        let field = self.group.field(name).map(|field| field.of.as_deref().unwrap_or(field));
        field.and_then(Field::regex).is_none_or(|regex| regex.is_match(text))
    }

    pub fn record(self, name: &str) -> Option<Record<'a>> {
        match self.get(name) {
            Some(value) => value.is_map().then(|| self.child(value, self.group.field(name))),
            None => Some(self.misplaced_keys(self.group.field(name)?)?.inner),
        }
    }

    /// Every item of a list as a record. An item that is not a map has no fields.
    pub fn all_records(self, name: &str) -> impl Iterator<Item = Record<'a>> + Clone + use<'a> {
        let item_field = self.group.field(name).map(|field| field.of.as_deref().unwrap_or(field));
        self.get(name).into_iter().flat_map(Node::items).map(move |item| self.child(item, item_field))
    }

    /// The maps in a list.
    pub fn records(self, name: &str) -> impl Iterator<Item = Record<'a>> + Clone + use<'a> {
        self.all_records(name).filter(|record| record.node.is_map())
    }

    /// Where to point at the record: at what identifies it, if it has that.
    pub fn head(self) -> Place {
        match self.group.key.as_ref().and_then(|key| self.node.entry(key)) {
            Some((key, value))
                if key.span().end() <= value.span().start()
                    && self.node.span().range().contains(&key.span().start()) =>
            {
                self.node.document().place(key.span().start()..value.span().end())
            }
            _ => self.node.head(),
        }
    }

    /// Where to point at a field: at its text, else at its key, else at the record that lacks it.
    pub fn place(self, name: &str) -> Place {
        match self.entry(name) {
            Some((_, value)) if value.filled().is_some() => value.place(),
            Some((key, _)) => key.place(),
            None => self.head(),
        }
    }

    pub fn subject(self) -> String {
        let Some((node, group)) = self.owner else { return WHOLE_FILE.into() };
        let id = identity(node, group).unwrap_or_default();
        group.subject.as_ref().map_or_else(|| id.to_string(), |template| template.replace("{}", &id))
    }

    /// The record as a message calls it: `task 3`, `the header`.
    pub fn name(self) -> String {
        let (node, group) = self.owner.filter(|_| self.group.noun.is_none()).unwrap_or((self.node, self.group));
        let noun = group.noun.as_deref().unwrap_or("entry");
        match (identity(node, group), group.title.as_ref().and_then(|path| node.at(path)?.filled())) {
            (Some(id), Some(title)) => format!("{noun} {id} (\"{}\")", words::clipped(title)),
            (Some(id), None) => format!("{noun} {id}"),
            (None, _) if group.key.is_some() => format!("this {noun}"),
            (None, Some(title)) => format!("the {noun} \"{}\"", words::clipped(title)),
            (None, None) => format!("the {noun}"),
        }
    }

    /// A finding about a field, whose message is the record's name followed by `predicate`.
    pub fn fault(self, rule: Rule, field: &str, predicate: impl Display) -> Finding {
        self.finding(rule, field, format!("{} {predicate}", self.name()))
    }

    /// A finding about one of the record's fields.
    pub fn finding(self, rule: Rule, field: &str, message: impl Into<String>) -> Finding {
        self.finding_at(rule, self.place(field), message).field(field)
    }

    pub fn finding_at(self, rule: Rule, place: Place, message: impl Into<String>) -> Finding {
        Finding::new(rule, place, message).subject(self.subject())
    }

    /// Whether this is the root of a log.
    pub fn is_log(self) -> bool {
        self.group.field(&self.log_form().list).is_some()
    }

    /// A file that is not a log is read as a log without entries.
    pub fn log_form(self) -> &'a LogForm {
        static NONE: LogForm =
            LogForm { list: String::new(), entry: String::new(), other_labels: Vec::new(), newest: End::Last };
        self.schema.log.as_ref().unwrap_or(&NONE)
    }

    /// A whole number, unless it is below the minimum that the field allows.
    pub fn valid_integer(self, name: &str) -> Option<i64> {
        let least = self.group.field(name).and_then(|field| field.min).unwrap_or(0);
        self.integer(name).filter(|&number| number >= least)
    }

    /// The keys of `field` that were written directly in this record. This applies only to a required map that is absent.
    pub(super) fn misplaced_keys(self, field: &'a Field) -> Option<MisplacedKeys<'a>> {
        let is_needed = field.r#type == Type::Map && field.required == Required::Filled(true) && field.warn.is_empty();
        if !is_needed || field.shorthand.is_some() || self.get(&field.name).is_some() {
            return None;
        }
        let inner = self.child(self.node, Some(field));
        let belongs_inside = |key: &str| self.group.field(key).is_none() && inner.group.field(key).is_some();
        let entries: Vec<_> = self.node.entries().filter(|(key, _)| key.text().is_some_and(belongs_inside)).collect();
        (!entries.is_empty()).then_some(MisplacedKeys { field, inner, entries })
    }
}

/// The keys of an absent map that were written one level too high, such as `title` without `header`.
pub struct MisplacedKeys<'a> {
    pub field: &'a Field,
    /// The outer map, read as the one that is missing.
    pub inner: Record<'a>,
    pub entries: Vec<(Node<'a>, Node<'a>)>,
}

impl<'a> MisplacedKeys<'a> {
    pub fn holds(&self, key: Node) -> bool {
        self.entries.iter().any(|(own, _)| own.id() == key.id())
    }

    pub fn finding(&self, outer: Record<'a>) -> Finding {
        let name = &self.field.name;
        let keys = words::list(self.entries.iter().map(|(key, _)| quoted(key.text().unwrap_or_default())), "and");
        let first = self.entries.first().map_or(outer.node, |&(key, _)| key);
        let value = FieldValue { record: outer, field: self.field, node: first, is_item: false };
        let edit = Edit::nest(outer.node, outer.written_key(name), &self.entries);
        value
            .finding(Problem::Absent, format!("{} has {keys} outside `{name}`", outer.name()))
            .help(format!("put them under a line `{name}:`, and indent them"))
            .fix(edit.map(|edit| Fix { applicability: Applicability::Unsafe, edit }))
    }
}

fn identity<'a>(node: Node<'a>, group: &Group) -> Option<Cow<'a, str>> {
    Some(words::clipped(node.get(group.key.as_ref()?)?.filled()?))
}
