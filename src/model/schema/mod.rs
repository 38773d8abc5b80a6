//! The schema language as typed data. `docs/schemas.md` describes it for users.

mod dates;
mod fields;
pub mod json_schema;
mod library;
mod record;
mod validate;
mod values;

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::sync::OnceLock;

use regex::Regex;
use serde::{Deserialize, Deserializer};
use strum::{EnumIter, EnumString, IntoEnumIterator, IntoStaticStr};

use crate::finding::{Level, Rule};
use crate::syntax::Node;
use crate::text::{keyword, words};

pub use dates::is_in_future;
pub use fields::check;
pub use library::{Library, bundled_yaml};
pub use record::Record;
pub use validate::SchemaError;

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
    /// The prefix of each id in a report, as in `plan.PV4`.
    pub name: String,
    /// The group at the root of each kind of file.
    kinds: BTreeMap<String, String>,
    /// Whether an optional field that is blank or `[]` counts as left out. Null always does.
    #[serde(default)]
    blank_is_absent: bool,
    /// Whether values in another letter case, and numbers in quotes, are accepted.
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
    /// The path of a field that messages show after the key, such as a name.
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
    /// Wrong names that authors often use. Such a key may mean something else, so it is reported but not read.
    other_names: Vec<String>,
    r#type: Type,
    required: Required,
    pub required_in_full_plan: bool,
    /// As in [`Schema`], for this field alone.
    blank_is_absent: bool,
    /// The items of a list, or the values of a map with free keys.
    of: Option<Box<Field>>,
    group: Option<String>,
    /// Whether a list of such maps is accepted too.
    or_list: bool,
    /// If a text is given instead of the map, it is the value of this key.
    shorthand: Option<String>,
    values: Vec<String>,
    /// Other spellings of allowed values that are accepted.
    same: BTreeMap<String, String>,
    /// Wrong spellings that have a safe fix.
    repair: BTreeMap<String, String>,
    /// Wrong words that have an unsafe fix.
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
    later: Option<LaterEdition>,
    /// The problems with this field that are only warnings.
    warn: Vec<Problem>,
    /// Whether a finding about this field makes the task graph unreliable.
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
    /// True requires a value that is neither null nor empty.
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

/// What can be wrong with a field. A schema lists these under `warn`.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Problem {
    Absent,
    /// Null, or an empty value of another type.
    NoValue,
    Empty,
    Type,
    Value,
    /// A date or time of the right shape that does not exist, such as 30 February.
    Calendar,
    All,
}

/// What a later edition also allows.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct LaterEdition {
    since: Edition,
    #[serde(default)]
    values: Vec<String>,
    #[serde(default)]
    optional: bool,
}

impl Schema {
    /// Adds the limits and word lists that a user's copy lacks, so that the copy keeps working after an upgrade.
    fn complete_from(&mut self, original: &Schema) {
        for (name, limit) in &original.limits {
            self.limits.entry(name.clone()).or_insert_with(|| limit.clone());
        }
        for (name, list) in &original.words {
            self.words.entry(name.clone()).or_insert_with(|| list.clone());
        }
        self.log = self.log.take().or_else(|| original.log.clone());
    }

    fn group_names(&self) -> impl Iterator<Item = &str> {
        self.groups.keys().map(String::as_str)
    }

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

    /// Whether the field is a map that may also be written as a text or a list of texts.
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

    /// Whether the file has any of the keys that this kind of file has at its top level.
    pub fn shares_a_key(&self, kind: &str, root: Node) -> bool {
        let fields = self.root(kind).into_iter().flat_map(Group::field_names);
        let is_field = |key: &str| fields.clone().any(|name| name.eq_ignore_ascii_case(key));
        root.entries().any(|(key, _)| key.text().is_some_and(is_field))
    }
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

impl Group {
    fn field_names(&self) -> impl Iterator<Item = &str> + Clone {
        self.fields.iter().map(|field| field.name.as_str())
    }

    fn field(&self, name: &str) -> Option<&Field> {
        self.fields.iter().find(|field| field.name == name)
    }
}

impl Field {
    /// The field, then the description of its items, then that of their items, and so on.
    fn with_items(&self) -> impl Iterator<Item = &Field> {
        std::iter::successors(Some(self), |field| field.of.as_deref())
    }

    /// The allowed value, of any edition, that `text` can only mean.
    fn meaning(&self, text: &str) -> Option<&str> {
        let values = self.values(Edition::latest());
        let respelled = || {
            self.same
                .iter()
                .chain(&self.repair)
                .find(|(other, _)| words::alike(text, other))
                .map(|(_, value)| value.as_str())
        };
        let is = |same: fn(&str, &str) -> bool| values.clone().find(|value| same(text, value));
        // `alike` ignores `-`, so it cannot tell the grade `B-` from `B`. Only a single match counts.
        let alike = || {
            let mut alike = values.clone().filter(|value| words::alike(text, value));
            alike.next().filter(|_| alike.next().is_none())
        };
        is(|a, b| a == b).or_else(|| is(str::eq_ignore_ascii_case)).or_else(alike).or_else(respelled)
    }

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

/// Describes a file that is a log: a list of numbered entries, with an `archive` of older ones.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LogForm {
    /// The key of the list of entries.
    pub list: String,
    /// What one entry is called. An archive row starts with this word and its number.
    pub entry: String,
    /// What else a row may start with.
    #[serde(default)]
    pub other_labels: Vec<String>,
    pub newest: End,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum End {
    First,
    Last,
}

impl End {
    /// The order of two entry numbers in a log that has its newest entry at this end.
    pub fn compare(self, a: i64, b: i64) -> Ordering {
        match self {
            End::First => b.cmp(&a),
            End::Last => a.cmp(&b),
        }
    }
}

impl LogForm {
    /// The names of the limits on entries in full, on archive rows, and on both together.
    pub fn thresholds(&self) -> [String; 3] {
        ["full", "archived", "all"].map(|part| format!("{part}_{}", self.list))
    }

    /// The name of the limit on the words in one entry.
    pub fn entry_budget(&self) -> String {
        format!("{}_words", self.entry)
    }
}

/// Words that a rule looks for, wherever they appear. Letter case, spaces, `-` and `_` are ignored.
#[derive(Clone, Deserialize)]
#[serde(from = "Vec<String>")]
pub struct WordList {
    pub written: Vec<String>,
    normalized: Vec<String>,
}

fn normalized(text: &str) -> String {
    text.chars().filter(|c| !matches!(c, ' ' | '-' | '_')).map(|c| c.to_ascii_lowercase()).collect()
}

impl From<Vec<String>> for WordList {
    fn from(written: Vec<String>) -> Self {
        WordList { normalized: written.iter().map(|word| normalized(word)).collect(), written }
    }
}

impl WordList {
    const EMPTY: &WordList = &WordList { written: Vec::new(), normalized: Vec::new() };

    pub fn contains(&self, text: &str) -> bool {
        self.normalized.contains(&normalized(text))
    }

    /// Whether `text` contains one of the words.
    pub fn occur_in(&self, text: &str) -> bool {
        let text = normalized(text);
        self.normalized.iter().any(|word| text.contains(word))
    }
}
