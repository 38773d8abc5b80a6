//! A value together with its field, from which a finding gets its wording, rule and level.

use super::{Field, Problem, Record};
use crate::model::{Finding, Rule};
use crate::syntax::{Node, Shape};
use crate::text::words::quoted;

/// A value under a key of a record, or an item of such a value.
#[derive(Clone, Copy)]
pub struct FieldValue<'a> {
    pub record: Record<'a>,
    /// The field of the record. For an item of a list, this is still the field that holds the list.
    pub field: &'a Field,
    pub node: Node<'a>,
    pub is_item: bool,
}

impl FieldValue<'_> {
    pub fn name(self) -> String {
        let (field, record) = (&self.field.name, self.record.name());
        if self.is_item { format!("an item in `{field}` of {record}") } else { format!("`{field}` of {record}") }
    }

    pub(super) fn finding(self, problem: Problem, message: String) -> Finding {
        let rule = match problem {
            Problem::Type => Rule::WrongType,
            Problem::Value | Problem::Calendar => Rule::InvalidValue,
            _ => Rule::MissingField,
        };
        let finding = self.record.finding_at(rule, self.node.place(), message).field(&self.field.name);
        let of_items = self.field.of.iter().filter(|_| self.is_item).flat_map(|of| &of.warn);
        let is_warning =
            self.field.warn.iter().chain(of_items).any(|&listed| listed == problem || listed == Problem::All);
        Finding { breaks_graph: self.field.shapes_graph, ..finding.warning_if(is_warning) }
    }

    pub fn wrong_type(self, wanted: &str) -> Finding {
        self.finding(Problem::Type, format!("{} must be {wanted}, but is {}", self.name(), described(self.node)))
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
