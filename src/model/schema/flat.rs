//! A map that is absent because its keys stand one level too high, as `title` does without `header`.

use super::site::Site;
use super::{Fault, Field, Record, Required, Type};
use crate::edit::{Applicability, Edit, Fix};
use crate::model::Finding;
use crate::syntax::Node;
use crate::text::words::{self, quoted};

pub struct Flattened<'a> {
    pub field: &'a Field,
    /// The outer map, read as the one that is missing.
    pub inner: Record<'a>,
    pub entries: Vec<(Node<'a>, Node<'a>)>,
}

impl<'a> Record<'a> {
    /// Only a map whose absence is an error is looked for in this way.
    pub(super) fn flattened(self, field: &'a Field) -> Option<Flattened<'a>> {
        let is_needed = field.r#type == Type::Map && field.required == Required::Filled(true) && field.warn.is_empty();
        if !is_needed || field.shorthand.is_some() || self.get(&field.name).is_some() {
            return None;
        }
        let inner = self.child(self.node, Some(field));
        let belongs_inside = |key: &str| self.group.field(key).is_none() && inner.group.field(key).is_some();
        let entries: Vec<_> = self.node.entries().filter(|(key, _)| key.text().is_some_and(belongs_inside)).collect();
        (!entries.is_empty()).then_some(Flattened { field, inner, entries })
    }
}

impl<'a> Flattened<'a> {
    pub fn holds(&self, key: Node) -> bool {
        self.entries.iter().any(|(own, _)| own.id() == key.id())
    }

    pub fn finding(&self, outer: Record<'a>) -> Finding {
        let name = &self.field.name;
        let keys = words::list(self.entries.iter().map(|(key, _)| quoted(key.text().unwrap_or_default())), "and");
        let first = self.entries.first().map_or(outer.node, |&(key, _)| key);
        let site = Site { record: outer, field: self.field, node: first, is_item: false };
        let edit = Edit::nest(outer.node, outer.spelling(name), &self.entries);
        site.finding(Fault::Absent, format!("{} has {keys} outside `{name}`", outer.name()))
            .help(format!("put them under a line `{name}:`, and indent them"))
            .fix(edit.map(|edit| Fix { applicability: Applicability::Unsafe, edit }))
    }
}
