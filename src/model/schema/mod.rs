//! The schema language as typed data. `docs/schemas.md` describes it for users.

mod copy;
mod dates;
mod fields;
mod flat;
pub mod json_schema;
mod library;
mod log;
mod names;
mod record;
mod site;
mod values;
mod word_list;
mod wording;

use std::collections::BTreeMap;
use std::sync::OnceLock;

pub use dates::is_in_future;
pub use fields::check;
pub use library::{Library, bundled_yaml};
pub use log::{End, LogForm};
pub use names::Flaw;
pub use record::Record;
use regex::Regex;
use serde::{Deserialize, Deserializer};
use strum::{EnumIter, EnumString, IntoEnumIterator, IntoStaticStr};
pub use word_list::WordList;

use crate::model::{Level, Rule};
use crate::syntax::Node;
use crate::text::keyword;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, EnumIter, EnumString, IntoStaticStr)]
pub enum Edition {
    #[default]
    #[strum(serialize = "2026-05")]
    May2026,
    #[strum(serialize = "2026-09")]
    September2026,
}

impl<'de> Deserialize<'de> for Edition {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        keyword::read(deserializer, |word| keyword::one_of("edition", word))
    }
}

impl Edition {
    fn latest() -> Edition {
        Edition::iter().max().unwrap_or_default()
    }

    pub fn name(self) -> &'static str {
        self.into()
    }

    /// The help for a finding that this edition would not raise.
    pub fn advice(self) -> String {
        format!("edition {0} allows this: put `edition: \"{0}\"` in .agentera/check.yaml", self.name())
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Schema {
    schema_language: u32,
    /// Stands before each stable id: `plan.PV4`.
    pub name: String,
    /// The group at the root of each kind of file.
    kinds: BTreeMap<String, String>,
    /// Whether an optional field that is blank or `[]` counts as left out. Null always does.
    #[serde(default)]
    blank_is_absent: bool,
    /// Whether values in another letter case, and numbers in quotes, pass.
    #[serde(default)]
    loose_spelling: bool,
    log: Option<LogForm>,
    #[serde(default)]
    limits: BTreeMap<String, Limit>,
    #[serde(default)]
    words: BTreeMap<String, WordList>,
    #[serde(default)]
    pub rules: BTreeMap<Rule, RuleSetting>,
    groups: BTreeMap<String, Group>,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Limit {
    pub id: Option<String>,
    pub value: usize,
    pub later: Option<LaterLimit>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LaterLimit {
    pub since: Edition,
    pub value: usize,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RuleSetting {
    pub id: Option<String>,
    pub level: Option<Level>,
}

/// The fields of one kind of map.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Group {
    /// What messages call such a map.
    noun: Option<String>,
    /// The field that identifies it.
    key: Option<String>,
    /// The path of a field that says more to a reader than the key does.
    title: Option<String>,
    /// The subject of findings in it, with `{}` for the key's value.
    subject: Option<String>,
    unknown: UnknownKeys,
    forbidden: Vec<String>,
    /// A field that must be true for the others to be checked.
    only_if: Option<String>,
    fields: Vec<Field>,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum UnknownKeys {
    /// Reported only when they are a known key in another letter case or spacing.
    #[default]
    Allow,
    NearMiss,
    Warn,
    Error,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Field {
    #[serde(rename = "field")]
    pub name: String,
    id: Option<String>,
    doc: Option<String>,
    /// What writers call it by mistake. Such a key may mean something else, so it is reported but not read.
    other_names: Vec<String>,
    r#type: Type,
    required: Required,
    pub required_in_full_plan: bool,
    /// As in [`Schema`], for this field alone.
    blank_is_absent: bool,
    /// The items of a list, or the values of a map with free keys.
    of: Option<Box<Field>>,
    group: Option<String>,
    /// Whether a list of such maps may stand for the one.
    or_list: bool,
    /// The one key that a bare text stands for.
    shorthand: Option<String>,
    values: Vec<String>,
    /// Other spellings that pass, that are repaired, and that are only a hint of what was meant.
    same: BTreeMap<String, String>,
    repair: BTreeMap<String, String>,
    suggest: BTreeMap<String, String>,
    format: Option<DateForm>,
    /// Whether a time may follow the date.
    or_time: bool,
    pattern: Option<String>,
    /// The pattern in words.
    expects: Option<String>,
    min: Option<i64>,
    max: Option<i64>,
    /// In UTF-16 units, as JavaScript counts.
    max_length: Option<usize>,
    since: Edition,
    later: Option<Later>,
    /// The faults of this field that are only warnings.
    warn: Vec<Fault>,
    /// Whether a fault here leaves the task graph in doubt.
    shapes_graph: bool,
    #[serde(skip)]
    regex: OnceLock<Option<Regex>>,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Type {
    #[default]
    Any,
    Text,
    /// Text that is a name or code, not a sentence.
    Token,
    /// Text, or a list of texts.
    Prose,
    Integer,
    Number,
    Boolean,
    List,
    Map,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(untagged, expecting = "expected true, false, key or value")]
enum Required {
    /// True demands a value that is neither null nor empty.
    Filled(bool),
    Only(Presence),
}

impl Default for Required {
    fn default() -> Self {
        Required::Filled(false)
    }
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Presence {
    /// The key is there, with any value or none.
    Key,
    /// The value is not null, but may be empty.
    Value,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum DateForm {
    Date,
    DateTime,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Fault {
    Absent,
    /// Null, or empty in the manner of another type.
    NoValue,
    Empty,
    Type,
    Value,
    /// A date or time of the right shape that no calendar has.
    Calendar,
    All,
}

/// What a later edition allows besides.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Later {
    since: Edition,
    #[serde(default)]
    values: Vec<String>,
    #[serde(default)]
    optional: bool,
}

impl Schema {
    pub fn kinds(&self) -> impl Iterator<Item = &str> {
        self.kinds.keys().map(String::as_str)
    }

    fn root(&self, kind: &str) -> Option<&Group> {
        self.groups.get(self.kinds.get(kind)?)
    }

    /// A limit that the schema does not set is never reached.
    pub fn limit(&self, name: &str) -> &Limit {
        const NONE: &Limit = &Limit { id: None, value: usize::MAX, later: None };
        self.limits.get(name).unwrap_or(NONE)
    }

    /// Whether the field is a map for which a bare text stands, or a list of texts.
    fn is_short_for_prose(&self, field: &Field) -> bool {
        let meant = || self.groups.get(field.group.as_ref()?)?.field(field.shorthand.as_ref()?);
        meant().is_some_and(|meant| meant.r#type == Type::Prose)
    }

    pub fn words(&self, list: &str) -> &WordList {
        self.words.get(list).unwrap_or(WordList::EMPTY)
    }

    pub fn has_field(&self, name: &str) -> bool {
        self.groups.values().any(|group| group.field(name).is_some())
    }

    /// Whether the file has any of the keys that stand at the top of this kind.
    pub fn shares_a_key(&self, kind: &str, root: Node) -> bool {
        let fields = self.root(kind).into_iter().flat_map(Group::field_names);
        let is_field = |key: &str| fields.clone().any(|name| name.eq_ignore_ascii_case(key));
        root.entries().any(|(key, _)| key.text().is_some_and(is_field))
    }
}

impl Group {
    fn field(&self, name: &str) -> Option<&Field> {
        self.fields.iter().find(|field| field.name == name)
    }
}

impl Field {
    fn is_free_text(&self) -> bool {
        self.r#type != Type::Token && self.values.is_empty() && self.pattern.is_none() && self.format.is_none()
    }

    fn required(&self, edition: Edition) -> Required {
        match &self.later {
            Some(later) if later.optional && edition >= later.since => Required::default(),
            _ => self.required,
        }
    }

    fn values(&self, edition: Edition) -> impl Iterator<Item = &str> + Clone {
        let later = self.later.iter().filter(move |later| edition >= later.since).flat_map(|later| &later.values);
        self.values.iter().chain(later).map(String::as_str)
    }

    fn regex(&self) -> Option<&Regex> {
        let compile = |pattern| regex::RegexBuilder::new(pattern).build().ok();
        self.regex.get_or_init(|| self.pattern.as_deref().and_then(compile)).as_ref()
    }
}
