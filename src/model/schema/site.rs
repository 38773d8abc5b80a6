//! Where a value stands, and how a finding about it is worded and weighed.

use super::{Fault, Field, Record};
use crate::model::{Finding, Rule};
use crate::syntax::{Node, Shape};
use crate::text::words::quoted;

/// A value under a key of a record, or an item of such a value.
#[derive(Clone, Copy)]
pub struct Site<'a> {
    pub record: Record<'a>,
    /// The field of the record, which also answers for its items.
    pub field: &'a Field,
    pub node: Node<'a>,
    pub is_item: bool,
}

impl Site<'_> {
    pub fn name(self) -> String {
        let (field, record) = (&self.field.name, self.record.name());
        if self.is_item { format!("an item in `{field}` of {record}") } else { format!("`{field}` of {record}") }
    }

    pub(super) fn finding(self, fault: Fault, message: String) -> Finding {
        let rule = match fault {
            Fault::Type => Rule::WrongType,
            Fault::Value | Fault::Calendar => Rule::InvalidValue,
            _ => Rule::MissingField,
        };
        let finding = self.record.finding_at(rule, self.node.place(), message).field(&self.field.name);
        let of_items = self.field.of.iter().filter(|_| self.is_item).flat_map(|of| &of.warn);
        let is_mild = self.field.warn.iter().chain(of_items).any(|&mild| mild == fault || mild == Fault::All);
        Finding { breaks_graph: self.field.shapes_graph, ..finding.warning_if(is_mild) }
    }

    pub fn wrong_type(self, wanted: &str) -> Finding {
        self.finding(Fault::Type, format!("{} must be {wanted}, but is {}", self.name(), described(self.node)))
    }
}

pub fn described(node: Node) -> String {
    match (node.shape(), node.text()) {
        _ if node.is_null() => "null".into(),
        (Shape::List, _) => "a list".into(),
        (Shape::Plain, Some(text)) => quoted(text),
        (_, Some(text)) => format!("the text {}", quoted(text)),
        _ => "a map".into(),
    }
}
