//! Walks a document along its schema: which keys are there, and what shape their values have.

use chrono::NaiveDateTime;

use super::flat::Flattened;
use super::site::{Site, described};
use super::wording::{self, Kind};
use super::{DateForm, Edition, Fault, Field, Presence, Record, Required, Schema, Type, UnknownKeys, dates, values};
use crate::edit::{Applicability, Fix};
use crate::model::{Finding, Level, Rule};
use crate::syntax::{Node, Shape};
use crate::text::Place;
use crate::text::words::{self, quoted};

/// Adds the faults in a file's fields to `findings`. With no schema for its kind, any shape passes.
pub fn check(
    schema: Option<&Schema>,
    kind: &str,
    root: Node,
    edition: Edition,
    now: NaiveDateTime,
    findings: &mut Vec<Finding>,
) {
    let mut walk = Walk { edition, now, findings, excused: None };
    match schema.filter(|schema| schema.root(kind).is_some()).map(|schema| Record::root(schema, kind, root)) {
        Some(Some(record)) => walk.record(record, record.head()),
        Some(None) => walk.findings.push(
            Finding::new(
                Rule::WrongType,
                root.head(),
                format!("the file must hold keys and values, but holds {}", described(root)),
            )
            .help(format!("`agentera schema {kind}` lists the keys"))
            .breaking_graph(),
        ),
        None => root.walk(&mut |node| walk.findings.extend(wording::check(node, Kind::Undeclared))),
    }
}

struct Walk<'a, 'f> {
    edition: Edition,
    now: NaiveDateTime,
    findings: &'f mut Vec<Finding>,
    /// A field that every item of the current list lacks, and that has been reported once for them all.
    excused: Option<&'a str>,
}

impl<'a> Walk<'a, '_> {
    /// `head` is where to point when a key is absent.
    fn record(&mut self, record: Record<'a>, head: Place) {
        let switch = record.group.only_if.as_deref().filter(|switch| !record.is_true(switch));
        let applies = |name: &str| switch.is_none_or(|switch| switch == name);
        let fields = record.fields().iter().filter(|field| applies(&field.name));
        let flat: Vec<Flattened> = fields.clone().filter_map(|field| record.flattened(field)).collect();
        let is_flat = |name: &str| flat.iter().any(|map| map.field.name == name);
        let entries = record.node.entries().filter(|&(key, _)| {
            let name = key.text().unwrap_or_default();
            applies(name) && !is_flat(name) && !flat.iter().any(|map| map.holds(key))
        });
        self.entries(record, entries);
        self.absent_fields(record, fields.filter(|field| !is_flat(&field.name)), head);
        for map in &flat {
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
            match known.filter(|field| field.since <= self.edition).or_else(|| self.stray_key(record, key, name, known))
            {
                Some(field) => self.entry(key, Site { record, field, node, is_item: false }),
                None => self.anything(record, name, node),
            }
        }
    }

    fn absent_fields(&mut self, record: Record<'a>, fields: impl Iterator<Item = &'a Field>, head: Place) {
        for field in fields {
            let is_required = field.since <= self.edition && field.required(self.edition) != Required::default();
            if is_required && self.excused != Some(&field.name) && record.entry(&field.name).is_none() {
                let site = Site { record, field, node: record.node, is_item: false };
                let finding = site.finding(Fault::Absent, format!("{} has no `{}`", record.name(), field.name));
                self.findings.push(Finding { place: head, ..finding.help(self.how_to_fill(field)) });
            }
        }
    }

    /// Reports a key that is not a field in this edition, and returns the field that it was meant to be.
    fn stray_key(&mut self, record: Record<'a>, key: Node<'a>, name: &str, later: Option<&Field>) -> Option<&'a Field> {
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
                // One slip is one finding, and the graver of the two.
                if meant.is_some() && field.required(self.edition) != Required::default() {
                    let message = format!("{} has no `{}`, but has {}", record.name(), field.name, quoted(name));
                    unknown = Site { record, field, node: key, is_item: false }.finding(Fault::Absent, message);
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

    fn entry(&mut self, key: Node<'a>, site: Site<'a>) {
        let Site { record, field, node, .. } = site;
        if record.holds_nothing(node) {
            let required = field.required(self.edition);
            let blank_is_absent = record.schema.blank_is_absent || field.blank_is_absent;
            let has_right_shape =
                (node.is_list(), node.is_map()) == (field.r#type == Type::List, field.r#type == Type::Map);
            let is_missing = match required {
                Required::Filled(demanded) => demanded && (has_right_shape || blank_is_absent || node.text().is_some()),
                Required::Only(presence) => presence == Presence::Value && node.is_null(),
            };
            if is_missing && self.excused != Some(&field.name) {
                let fault = if has_right_shape && !node.is_null() { Fault::Empty } else { Fault::NoValue };
                let finding = site.finding(fault, format!("{} is empty", site.name())).help(self.how_to_fill(field));
                return self.findings.push(Finding { place: key.place(), ..finding });
            }
            if node.is_null() || (blank_is_absent && required != Required::Only(Presence::Value)) {
                return;
            }
        }
        self.value(site, field, key.place());
    }

    fn how_to_fill(&self, field: &Field) -> String {
        let wanted = match (&field.values[..], field.format, &field.doc) {
            ([_, ..], ..) => format!("set it to {}", words::list(field.values(self.edition), "or")),
            (_, Some(format), _) => format!("give {}", format.described()),
            _ if matches!(field.required, Required::Only(_)) && field.r#type == Type::List => {
                "an empty list, `[]`, will do".into()
            }
            (.., Some(doc)) => {
                let mut sentence = doc.trim_end_matches('.').chars();
                format!("fill it in: {}{}", sentence.next().unwrap_or_default().to_lowercase(), sentence.as_str())
            }
            _ => format!("give it {}", field.r#type.described()),
        };
        match field.later.as_ref().filter(|later| later.optional) {
            Some(later) => format!("{wanted}. Otherwise, {}", later.since.advice()),
            None => wanted,
        }
    }

    /// Checks the node at `site` against `shape`, which is the site's field or the description of its items.
    fn value(&mut self, site: Site<'a>, shape: &'a Field, head: Place) {
        let Site { record, field, node, .. } = site;
        let item = |node| Site { node, is_item: true, ..site };
        match (shape.r#type, node.shape()) {
            (Type::Any, _) => self.anything(record, &field.name, node),
            (Type::Prose, Shape::List) => node.items().for_each(|node| self.text(item(node), shape)),
            (Type::Text | Type::Token | Type::Prose, _) => self.text(site, shape),
            (Type::Integer | Type::Number, _) => self.findings.extend(values::number(site, shape)),
            (Type::Boolean, _) => self.findings.extend(values::boolean(site, shape)),
            (Type::List, Shape::List) => {
                let Some(of) = &shape.of else { return };
                let excused = self.report_missing_everywhere(site, of, head);
                let outer = std::mem::replace(&mut self.excused, excused);
                node.items().for_each(|node| self.value(item(node), of, node.head()));
                self.excused = outer;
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
                self.findings.push(site.wrong_type("a list").help(help).fix(fix));
            }
            (Type::Map, Shape::List) if shape.or_list => {
                node.items().for_each(|node| self.value(item(node), shape, node.head()))
            }
            (Type::Map, Shape::List) if record.schema.is_short_for_prose(shape) => {
                node.items().for_each(|node| self.text(item(node), shape))
            }
            (Type::Map, _) if shape.shorthand.is_some() && !node.is_null() && !has_named_keys(node) => {
                self.text(site, shape)
            }
            (Type::Map, Shape::Map) => match &shape.of {
                Some(of) => node.entries().for_each(|(key, node)| self.value(item(node), of, key.place())),
                None => {
                    let child = record.child(node, Some(shape));
                    self.record(child, if site.is_item { child.head() } else { head });
                }
            },
            (Type::Map, _) => {
                let keys = words::list(record.child(node, Some(shape)).fields().iter().map(|field| &field.name), "and");
                let help =
                    if keys.is_empty() { "write it as keys and values".into() } else { format!("its keys are {keys}") };
                self.findings.push(site.wrong_type("a map").help(help));
            }
        }
    }

    fn text(&mut self, site: Site<'a>, shape: &Field) {
        let node = site.node;
        let Some(text) = node.text().filter(|_| !node.is_null() && (!node.is_json() || node.shape() == Shape::Quoted))
        else {
            return self.findings.push(not_text(site, shape));
        };
        if site.is_item && site.record.schema.blank_is_absent && shape.is_free_text() && node.is_empty() {
            let finding = site.finding(Fault::Empty, format!("{} is blank", site.name()));
            return self.findings.push(finding.warning().help("fill it in or remove it"));
        }
        self.findings.extend(match shape.format {
            Some(_) if shape.or_time && text.contains(':') => dates::check(site, DateForm::DateTime, text, self.now),
            Some(form) => dates::check(site, form, text, self.now),
            None => values::text(site, shape, text, self.edition),
        });
        let kind = if shape.r#type == Type::Token { Kind::Token } else { Kind::Prose };
        if let Some(finding) = wording::check(node, kind) {
            self.findings.push(finding.subject(site.record.subject()).field(&site.field.name));
        }
    }

    fn anything(&mut self, record: Record, name: &str, node: Node) {
        node.walk(&mut |node| {
            self.findings.extend(
                wording::check(node, Kind::Undeclared).map(|finding| finding.subject(record.subject()).field(name)),
            )
        });
    }

    /// A field that no item has and that a later edition dropped is a sign of that edition, not of many faults.
    fn report_missing_everywhere(&mut self, site: Site<'a>, of: &'a Field, head: Place) -> Option<&'a str> {
        let items = site.node.items().filter(|item| item.is_map()).map(|item| site.record.child(item, Some(of)));
        let first = items.clone().next()?;
        let (field, later) = first
            .fields()
            .iter()
            .find_map(|field| Some((field, field.later.as_ref().filter(|later| later.optional)?)))?;
        if field.required(self.edition) == Required::default() || items.clone().any(|item| item.has(&field.name)) {
            return None;
        }
        let message = format!("no {} has `{}`", first.group.noun.as_deref().unwrap_or("item"), field.name);
        let finding = Site { field, ..site }.finding(Fault::Absent, message).help(later.since.advice());
        self.findings.push(Finding { place: head, ..finding });
        Some(&field.name)
    }
}

/// False for text, and for the map that a colon makes of a sentence.
fn has_named_keys(node: Node) -> bool {
    node.is_map() && !(node.split_text().is_some() && node.entries().all(|(key, _)| key.source().contains(' ')))
}

fn not_text(site: Site, shape: &Field) -> Finding {
    let node = site.node;
    let finding = site.wrong_type("text");
    let quote =
        |applicability| Fix::quote_node(applicability, node).filter(|_| shape.r#type != Type::Token || site.is_item);
    if node.split_text().is_some() && !node.source().starts_with('{') {
        let finding = finding.label("`: ` makes this a key and a value");
        match strayed_field(site) {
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

/// The word before the colon in the text at `site`, if it is a field that the record lacks or that is set apart.
fn strayed_field<'a>(Site { record, node, .. }: Site<'a>) -> Option<&'a str> {
    let key = node.entries().next()?.0.text()?;
    let (before, word) = key.rsplit_once(' ').unwrap_or(("", key));
    let is_lacking = record.group.field(word).is_some() && record.entry(word).is_none();
    (is_lacking || (before.ends_with([' ', '-']) && record.schema.has_field(word))).then_some(word)
}

impl Type {
    fn described(self) -> &'static str {
        match self {
            Type::Any => "a value",
            Type::Text | Type::Token | Type::Prose => "some text",
            Type::Integer => "a whole number",
            Type::Number => "a number",
            Type::Boolean => "true or false",
            Type::List => "a list",
            Type::Map => "its keys and values",
        }
    }
}
