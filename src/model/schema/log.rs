//! How a schema says that its file is a log: a list of numbered entries, with an `archive` of older ones.

use std::cmp::Ordering;

use serde::Deserialize;

use super::Record;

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
    /// How two entries stand in a log that has its newest at this end, by their numbers.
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

impl<'a> Record<'a> {
    /// Whether this is the root of a log.
    pub fn is_log(self) -> bool {
        self.group.field(&self.log_form().list).is_some()
    }

    /// A file that is no log is read as one without entries.
    pub fn log_form(self) -> &'a LogForm {
        static NONE: LogForm =
            LogForm { list: String::new(), entry: String::new(), other_labels: Vec::new(), newest: End::Last };
        self.schema.log.as_ref().unwrap_or(&NONE)
    }

    /// A whole number, unless it is below the least that the field allows.
    pub fn ordinal(self, name: &str) -> Option<i64> {
        let least = self.group.field(name).and_then(|field| field.min).unwrap_or(0);
        self.integer(name).filter(|&number| number >= least)
    }
}
