//! Derives a JSON Schema for editors. It covers fields, types and values; rules that relate several fields are left out.

use serde_json::{Map, Value, json};

use super::{DateForm, Edition, Field, Group, Presence, Required, Schema, Type, UnknownKeys};
use crate::syntax::Syntax;

/// None if the schema describes no fields for this kind of file.
pub fn derive(schema: &Schema, kind: &str, syntax: Syntax, edition: Edition) -> Option<Value> {
    let deriver = Deriver { schema, edition, is_json: syntax == Syntax::Json };
    let definitions: Map<_, _> =
        schema.groups.iter().map(|(name, group)| (name.clone(), deriver.group(group))).collect();
    let mut root = json!({"$schema": "http://json-schema.org/draft-07/schema#", "title": format!("agentera {kind}"), "type": "object"});
    merge(&mut root, deriver.group(schema.root(kind)?));
    root["definitions"] = definitions.into();
    Some(root)
}

fn merge(target: &mut Value, more: Value) {
    if let (Value::Object(target), Value::Object(more)) = (target, more) {
        target.extend(more.into_iter().filter(|(_, value)| !value.is_null()));
    }
}

struct Deriver<'a> {
    schema: &'a Schema,
    edition: Edition,
    is_json: bool,
}

impl Deriver<'_> {
    fn group(&self, group: &Group) -> Value {
        let fields = group.fields.iter().filter(|field| field.since <= self.edition);
        let is_required = |field: &&Field| field.required(self.edition) != Required::default();
        let forbidden = group.forbidden.iter().map(|name| (name.clone(), Value::Bool(false)));
        let checks = json!({
            "properties": fields.clone().map(|field| (field.name.clone(), self.property(field))).chain(forbidden).collect::<Map<_, _>>(),
            "required": fields.filter(is_required).map(|field| &field.name).collect::<Vec<_>>(),
            "additionalProperties": matches!(group.unknown, UnknownKeys::Allow | UnknownKeys::NearMiss),
        });
        match &group.only_if {
            Some(switch) => {
                json!({"if": {"properties": {switch: {"const": true}}}, "then": checks, "required": [switch]})
            }
            None => checks,
        }
    }

    fn property(&self, field: &Field) -> Value {
        let mut value = self.value(field);
        match field.required(self.edition) {
            Required::Filled(true) if field.r#type == Type::List => value["minItems"] = 1.into(),
            Required::Filled(true) if matches!(field.r#type, Type::Text | Type::Token) => value["minLength"] = 1.into(),
            Required::Filled(true) | Required::Only(Presence::Value) => {}
            _ if self.schema.blank_is_absent || field.blank_is_absent => {
                value = json!({"anyOf": [value, {"enum": [null, "", []]}]})
            }
            _ => value = json!({"anyOf": [value, {"type": "null"}]}),
        }
        let id = field.id.as_ref().map(|id| format!("{}.{id}", self.schema.name));
        merge(&mut value, json!({"description": field.doc, "$comment": id}));
        value
    }

    fn value(&self, field: &Field) -> Value {
        // In YAML, `2026` and `true` are text wherever text is expected.
        let text = if self.is_json { json!("string") } else { json!(["string", "number", "boolean"]) };
        let items = field.of.as_ref().map(|of| self.value(of));
        let mut value = json!({});
        let constraints = match field.r#type {
            Type::Any => json!({}),
            Type::Text | Type::Token if !field.values.is_empty() => {
                json!({"enum": field.values(self.edition).chain(field.same.keys().map(String::as_str)).collect::<Vec<_>>()})
            }
            Type::Text | Type::Token => {
                let forms = field.format.into_iter().chain(field.or_time.then_some(DateForm::DateTime));
                let dated = forms.map(DateForm::pattern).reduce(|date, time| format!("{date}|{time}"));
                let pattern = dated.or_else(|| field.pattern.clone());
                json!({"type": text, "pattern": pattern, "maxLength": field.max_length})
            }
            Type::Prose => json!({"anyOf": [{"type": text}, {"type": "array", "items": {"type": text}}]}),
            Type::Integer => json!({"type": "integer", "minimum": field.min, "maximum": field.max}),
            Type::Number => json!({"type": "number", "minimum": field.min, "maximum": field.max}),
            Type::Boolean => json!({"type": "boolean"}),
            Type::List => json!({"type": "array", "items": items}),
            Type::Map => json!({
                "type": Vec::from_iter(["object"].into_iter().chain(field.shorthand.as_ref().map(|_| "string")).chain((field.or_list || self.schema.is_short_for_prose(field)).then_some("array"))),
                "allOf": field.group.as_ref().map(|group| json!([{"$ref": format!("#/definitions/{group}")}])),
                "additionalProperties": items,
            }),
        };
        merge(&mut value, constraints);
        value
    }
}
