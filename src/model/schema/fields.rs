//! Walks a document along its schema: which keys are there, and what shape their values have.

use chrono::NaiveDateTime;

use super::record::MisplacedKeys;
use super::values::{self, FieldValue, TextKind, described};
use super::{DateForm, Edition, Field, Presence, Problem, Record, Required, Schema, Type, UnknownKeys, dates};
use crate::edit::{Applicability, Fix};
use crate::finding::{Finding, Level, Rule};
use crate::syntax::{Node, Shape};
use crate::text::Place;
use crate::text::words::{self, quoted};

/// Checks a file's fields against its schema. If there is no schema for its kind, any structure is accepted.
pub fn check(
    schema: Option<&Schema>,
    kind: &str,
    root: Node,
    edition: Edition,
    now: NaiveDateTime,
    findings: &mut Vec<Finding>,
) {
    let mut checker = FieldChecker { edition, now, findings, already_reported: None };
    match schema.filter(|schema| schema.root(kind).is_some()).map(|schema| Record::root(schema, kind, root)) {
        Some(Some(record)) => checker.record(record, record.head()),
        Some(None) => checker.findings.push(
            Finding::new(
                Rule::WrongType,
                root.head(),
                format!("the file must contain keys and values, but contains {}", described(root)),
            )
            .help(format!("`agentera schema {kind}` lists the keys"))
            .breaking_graph(),
        ),
        None => root.walk(&mut |node| checker.findings.extend(values::check_any_text(node, TextKind::Undeclared))),
    }
}

struct FieldChecker<'a, 'f> {
    edition: Edition,
    now: NaiveDateTime,
    findings: &'f mut Vec<Finding>,
    /// A field that every item of the current list lacks, and that has been reported once for them all.
    already_reported: Option<&'a str>,
}

impl<'a> FieldChecker<'a, '_> {
    /// `head` is where to point when a key is absent.
    fn record(&mut self, record: Record<'a>, head: Place) {
        let switch = record.group.only_if.as_deref().filter(|switch| !record.is_true(switch));
        let applies = |name: &str| switch.is_none_or(|switch| switch == name);
        let fields = record.fields().iter().filter(|field| applies(&field.name));
        let misplaced: Vec<MisplacedKeys> = fields.clone().filter_map(|field| record.misplaced_keys(field)).collect();
        let is_misplaced = |name: &str| misplaced.iter().any(|map| map.field.name == name);
        let entries = record.node.entries().filter(|&(key, _)| {
            let name = key.text().unwrap_or_default();
            applies(name) && !is_misplaced(name) && !misplaced.iter().any(|map| map.holds(key))
        });
        self.entries(record, entries);
        self.absent_fields(record, fields.filter(|field| !is_misplaced(&field.name)), head);
        for map in &misplaced {
            let finding = map.finding(record);
            self.entries(map.inner, map.entries.iter().copied());
            self.absent_fields(map.inner, map.inner.fields().iter(), finding.place);
            self.findings.push(finding);
        }
    }

    fn entries(&mut self, record: Record<'a>, entries: impl Iterator<Item = (Node<'a>, Node<'a>)>) {
        for (key, node) in entries {
            let name = key.text().unwrap_or_else(|| key.source());
            let known = record.group.field(name);
            match known
                .filter(|field| field.since <= self.edition)
                .or_else(|| self.unknown_key(record, key, name, known))
            {
                Some(field) => self.entry(key, FieldValue { record, field, node, is_item: false }),
                None => self.undeclared_value(record, name, node),
            }
        }
    }

    fn absent_fields(&mut self, record: Record<'a>, fields: impl Iterator<Item = &'a Field>, head: Place) {
        for field in fields {
            let is_required = field.since <= self.edition && field.required(self.edition) != Required::default();
            if is_required && self.already_reported != Some(&field.name) && record.entry(&field.name).is_none() {
                let value = FieldValue { record, field, node: record.node, is_item: false };
                let finding = value.finding(Problem::Absent, format!("{} has no `{}`", record.name(), field.name));
                self.findings.push(Finding { place: head, ..finding.help(self.how_to_fill(field)) });
            }
        }
    }

    /// Reports a key that is not a field in this edition, and returns the field that it was meant to be.
    fn unknown_key(
        &mut self,
        record: Record<'a>,
        key: Node<'a>,
        name: &str,
        later: Option<&Field>,
    ) -> Option<&'a Field> {
        let finding = |rule, message| record.finding_at(rule, key.place(), message).field(name);
        if record.group.forbidden.iter().any(|forbidden| forbidden == name) {
            let message = format!("{} may not have the key {}", record.name(), quoted(name));
            self.findings.push(finding(Rule::ForbiddenField, message).help("remove it"));
            return None;
        }
        let meant =
            if later.is_none() { record.meant_by(name).filter(|field| field.since <= self.edition) } else { None };
        let is_other_name = |field: &&Field| {
            field.other_names.iter().any(|other| other == name) && record.node.get(&field.name).is_none()
        };
        let suggested = meant.or_else(|| record.fields().iter().find(is_other_name));
        let policy = record.group.unknown;
        if suggested.is_none() && matches!(policy, UnknownKeys::Allow | UnknownKeys::NearMiss) {
            return None;
        }
        let mut unknown = finding(Rule::UnknownField, format!("{} has an unknown key {}", record.name(), quoted(name)));
        unknown.level = (policy == UnknownKeys::Error).then_some(Level::Error);
        self.findings.push(match (suggested, later) {
            (Some(field), _) => {
                // A misspelled required key is both unknown and missing. Report only the more serious of the two.
                if meant.is_some() && field.required(self.edition) != Required::default() {
                    let message = format!("{} has no `{}`, but has {}", record.name(), field.name, quoted(name));
                    unknown = FieldValue { record, field, node: key, is_item: false }.finding(Problem::Absent, message);
                }
                unknown.help(format!("did you mean `{}`?", field.name)).fix(Fix::respell(
                    Applicability::Unsafe,
                    key,
                    &field.name,
                ))
            }
            (None, Some(field)) => unknown.help(field.since.advice()),
            (None, None) => {
                let known = record.fields().iter().filter(|field| field.since <= self.edition).map(|field| &field.name);
                unknown.help(format!("remove or rename it; the keys here are {}", words::list(known, "and")))
            }
        });
        meant
    }

    fn entry(&mut self, key: Node<'a>, value: FieldValue<'a>) {
        let FieldValue { record, field, node, .. } = value;
        if record.holds_nothing(node) {
            let required = field.required(self.edition);
            let blank_is_absent = record.schema.blank_is_absent || field.blank_is_absent;
            let has_right_shape =
                (node.is_list(), node.is_map()) == (field.r#type == Type::List, field.r#type == Type::Map);
            let is_missing = match required {
                Required::Filled(is_required) => {
                    is_required && (has_right_shape || blank_is_absent || node.text().is_some())
                }
                Required::Only(presence) => presence == Presence::Value && node.is_null(),
            };
            if is_missing && self.already_reported != Some(&field.name) {
                let problem = if has_right_shape && !node.is_null() { Problem::Empty } else { Problem::NoValue };
                let finding =
                    value.finding(problem, format!("{} is empty", value.name())).help(self.how_to_fill(field));
                return self.findings.push(Finding { place: key.place(), ..finding });
            }
            if node.is_null() || (blank_is_absent && required != Required::Only(Presence::Value)) {
                return;
            }
        }
        self.check_value(value, field, key.place());
    }

    fn how_to_fill(&self, field: &Field) -> String {
        let expected = match (&field.values[..], field.format, &field.doc) {
            ([_, ..], ..) => format!("set it to {}", words::list(field.values(self.edition), "or")),
            (_, Some(format), _) => format!("give {}", format.described()),
            _ if matches!(field.required, Required::Only(_)) && field.r#type == Type::List => {
                "an empty list, `[]`, is enough".into()
            }
            (.., Some(doc)) => {
                let mut sentence = doc.trim_end_matches('.').chars();
                format!("fill it in: {}{}", sentence.next().unwrap_or_default().to_lowercase(), sentence.as_str())
            }
            _ => format!("give it {}", field.r#type.described()),
        };
        match field.later.as_ref().filter(|later| later.optional) {
            Some(later) => format!("{expected}. Otherwise, {}", later.since.advice()),
            None => expected,
        }
    }

    /// Checks `value` against `shape`, which is either its field or the description of that field's items.
    fn check_value(&mut self, value: FieldValue<'a>, shape: &'a Field, head: Place) {
        let FieldValue { record, field, node, .. } = value;
        let item = |node| FieldValue { node, is_item: true, ..value };
        match (shape.r#type, node.shape()) {
            (Type::Any, _) => self.undeclared_value(record, &field.name, node),
            (Type::Prose, Shape::List) => node.items().for_each(|node| self.text(item(node), shape)),
            (Type::Text | Type::Token | Type::Prose, _) => self.text(value, shape),
            (Type::Integer | Type::Number, _) => self.findings.extend(values::number(value, shape)),
            (Type::Boolean, _) => self.findings.extend(values::boolean(value, shape)),
            (Type::List, Shape::List) => {
                let Some(of) = &shape.of else { return };
                let already_reported = self.report_missing_everywhere(value, of, head);
                let outer = std::mem::replace(&mut self.already_reported, already_reported);
                node.items().for_each(|node| self.check_value(item(node), of, node.head()));
                self.already_reported = outer;
            }
            (Type::List, _) => {
                let holds_text = shape.of.as_ref().is_some_and(|of| matches!(of.r#type, Type::Text | Type::Token));
                let is_one_item = |text: &str| {
                    !text.contains([',', ';', '\n']) && !["none", "n/a"].iter().any(|none| words::alike(text, none))
                };
                let fix = Fix::wrap_in_list(node).filter(|_| holds_text && node.filled().is_some_and(is_one_item));
                let help = if node.is_json() {
                    "put the items in brackets"
                } else {
                    "put each item on its own line after `- `, or write `[]` for none"
                };
                self.findings.push(value.wrong_type("a list").help(help).fix(fix));
            }
            (Type::Map, Shape::List) if shape.or_list => {
                node.items().for_each(|node| self.check_value(item(node), shape, node.head()))
            }
            (Type::Map, Shape::List) if record.schema.is_short_for_prose(shape) => {
                node.items().for_each(|node| self.text(item(node), shape))
            }
            (Type::Map, _) if shape.shorthand.is_some() && !node.is_null() && !has_named_keys(node) => {
                self.text(value, shape)
            }
            (Type::Map, Shape::Map) => match &shape.of {
                Some(of) => node.entries().for_each(|(key, node)| self.check_value(item(node), of, key.place())),
                None => {
                    let child = record.child(node, Some(shape));
                    self.record(child, if value.is_item { child.head() } else { head });
                }
            },
            (Type::Map, _) => {
                let keys = words::list(record.child(node, Some(shape)).fields().iter().map(|field| &field.name), "and");
                let help =
                    if keys.is_empty() { "write it as keys and values".into() } else { format!("its keys are {keys}") };
                self.findings.push(value.wrong_type("a map").help(help));
            }
        }
    }

    fn text(&mut self, value: FieldValue<'a>, shape: &Field) {
        let node = value.node;
        let Some(text) = node.text().filter(|_| !node.is_null() && (!node.is_json() || node.shape() == Shape::Quoted))
        else {
            return self.findings.push(not_text(value, shape));
        };
        if value.is_item && value.record.schema.blank_is_absent && shape.is_free_text() && node.is_empty() {
            let finding = value.finding(Problem::Empty, format!("{} is blank", value.name()));
            return self.findings.push(finding.warning().help("fill it in or remove it"));
        }
        self.findings.extend(match shape.format {
            Some(_) if shape.or_time && text.contains(':') => dates::check(value, DateForm::DateTime, text, self.now),
            Some(form) => dates::check(value, form, text, self.now),
            None => values::text(value, shape, text, self.edition),
        });
        let kind = if shape.r#type == Type::Token { TextKind::Token } else { TextKind::Prose };
        if let Some(finding) = values::check_any_text(node, kind) {
            self.findings.push(finding.subject(value.record.subject()).field(&value.field.name));
        }
    }

    fn undeclared_value(&mut self, record: Record, name: &str, node: Node) {
        node.walk(&mut |node| {
            self.findings.extend(
                values::check_any_text(node, TextKind::Undeclared)
                    .map(|finding| finding.subject(record.subject()).field(name)),
            )
        });
    }

    /// If no item has a field that a later edition made optional, the file is probably in that edition. That gets one
    /// finding, not one for each item.
    fn report_missing_everywhere(&mut self, value: FieldValue<'a>, of: &'a Field, head: Place) -> Option<&'a str> {
        let items = value.node.items().filter(|item| item.is_map()).map(|item| value.record.child(item, Some(of)));
        let first = items.clone().next()?;
        let (field, later) = first
            .fields()
            .iter()
            .find_map(|field| Some((field, field.later.as_ref().filter(|later| later.optional)?)))?;
        if field.required(self.edition) == Required::default() || items.clone().any(|item| item.has(&field.name)) {
            return None;
        }
        let message = format!("no {} has `{}`", first.group.noun.as_deref().unwrap_or("item"), field.name);
        let finding = FieldValue { field, ..value }.finding(Problem::Absent, message).help(later.since.advice());
        self.findings.push(Finding { place: head, ..finding });
        Some(&field.name)
    }
}

/// False for text, and for the map that a colon makes of a sentence.
fn has_named_keys(node: Node) -> bool {
    node.is_map() && !(node.split_text().is_some() && node.entries().all(|(key, _)| key.source().contains(' ')))
}

fn not_text(value: FieldValue, shape: &Field) -> Finding {
    let node = value.node;
    let finding = value.wrong_type("text");
    let quote =
        |applicability| Fix::quote_node(applicability, node).filter(|_| shape.r#type != Type::Token || value.is_item);
    if node.split_text().is_some() && !node.source().starts_with('{') {
        let finding = finding.label("`: ` makes this a key and a value");
        match misplaced_field(value) {
            Some(field) => finding
                .help(format!("quote this value; if `{field}` is a key, line it up with the other keys"))
                .fix(quote(Applicability::Unsafe)),
            None => finding.help("quote this value").fix(quote(Applicability::Safe)),
        }
    } else if node.is_list() && node.is_flow() && !node.is_json() {
        let is_one_phrase =
            shape.r#type != Type::Token && node.items().len() == 1 && !node.source().contains(['"', '\'']);
        let applicability = if is_one_phrase { Applicability::Safe } else { Applicability::Unsafe };
        finding.label("`[` makes this a list").help("quote this value, or drop the brackets").fix(quote(applicability))
    } else if node.is_null() {
        finding.help("fill it in or remove it")
    } else {
        finding.help("write it as one text, in quotes")
    }
}

/// The word before the colon, if it is a field that the record lacks, or follows a gap or a dash.
fn misplaced_field<'a>(FieldValue { record, node, .. }: FieldValue<'a>) -> Option<&'a str> {
    let key = node.entries().next()?.0.text()?;
    let (before, word) = key.rsplit_once(' ').unwrap_or(("", key));
    let is_lacking = record.group.field(word).is_some() && record.entry(word).is_none();
    (is_lacking || (before.ends_with([' ', '-']) && record.schema.has_field(word))).then_some(word)
}
