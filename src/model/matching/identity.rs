//! What a task or a cycle is recognised by in another version of its file.

use std::borrow::Cow;
use std::collections::HashSet;

use crate::syntax::{Node, markdown};

#[derive(Clone, Default)]
pub struct Identity<'a> {
    /// The text in lower case with single spaces and no emphasis. Empty if it could not be read.
    text: String,
    /// Only the digits of the timestamp, so that `2026/06/02` equals `2026-06-02`.
    time: String,
    pub(super) id: Option<Cow<'a, str>>,
    pub(super) group: String,
    pub(super) details: Vec<Cow<'a, str>>,
}

impl<'a> Identity<'a> {
    /// `text` is a task's name or a cycle's `what`. Letter case, spacing and Markdown emphasis are ignored.
    pub fn new(text: &str) -> Self {
        Identity { text: normalized(text), ..Identity::default() }
    }

    /// The heading or parent task that the entry stands under. It tells entries of one name apart.
    pub fn with_group(self, group: &str) -> Self {
        Identity { group: normalized(group), ..self }
    }

    /// Entries with different timestamps are never the same.
    pub fn with_time(self, time: Option<&str>) -> Self {
        Identity { time: time.unwrap_or_default().chars().filter(char::is_ascii_digit).collect(), ..self }
    }

    /// The entry's number or id. Entries that share nothing else are an uncertain pair.
    pub fn with_id(self, id: Option<impl Into<Cow<'a, str>>>) -> Self {
        Identity { id: id.map(Into::into), ..self }
    }

    /// Treats the id as part of the timestamp, so that entries with different ids are never the same.
    pub fn only_with_same_id(self) -> Self {
        Identity { time: format!("{} {}", self.time, self.id.as_deref().unwrap_or_default()), ..self }
    }

    /// More texts, such as a task's acceptance criteria. They tell entries of one name and group apart.
    pub fn with_details(self, details: impl IntoIterator<Item = Cow<'a, str>>) -> Self {
        Identity { details: details.into_iter().collect(), ..self }
    }

    /// An entry whose text cannot be read is recognised by all its other content, if that is unchanged.
    pub fn or_by_content(self, entry: Node) -> Self {
        if self.has_text() {
            return self;
        }
        let mut content = String::new();
        for (_, value) in entry.entries().filter(|(key, _)| key.text() != Some("number")) {
            value.walk(&mut |node| content.extend([node.text().unwrap_or_default(), "\n"]));
        }
        self.with_details((!content.is_empty()).then_some(content.into()))
    }

    /// The text as it is compared.
    pub fn into_text(self) -> String {
        self.text
    }

    pub fn has_text(&self) -> bool {
        !self.text.is_empty()
    }

    pub fn has_text_of(&self, other: &Identity) -> bool {
        self.text == other.text
    }

    /// Whether the text has every word of the other's, and perhaps more.
    pub fn has_words_of(&self, other: &Identity) -> bool {
        self.words().is_superset(&other.words())
    }

    pub(super) fn words(&self) -> HashSet<&str> {
        self.text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect()
    }

    /// Whether the two have the same text and timestamp.
    pub fn equals(&self, other: &Identity) -> bool {
        self.key().is_some() && self.key() == other.key()
    }

    pub fn has_id_of(&self, other: &Identity) -> bool {
        self.id.is_some() && self.id == other.id
    }

    /// Whether both entries have a timestamp and a text, and differ in both.
    pub fn is_other_work_than(&self, other: &Identity) -> bool {
        self.has_other_time_than(other) && self.has_text() && other.has_text() && self.text != other.text
    }

    pub(super) fn has_other_time_than(&self, other: &Identity) -> bool {
        !self.time.is_empty() && !other.time.is_empty() && self.time != other.time
    }

    /// What must be equal for two entries to be the same. None if nothing of the entry could be read.
    pub(super) fn key(&self) -> Option<(&str, &str)> {
        let text = if self.has_text() { self.text.as_str() } else { self.details.first()? };
        Some((text, &self.time))
    }
}

fn normalized(text: &str) -> String {
    let mut spaced = String::with_capacity(text.len() + 1);
    for word in text.split_whitespace() {
        spaced.extend([word, " "]);
    }
    markdown::without_emphasis(spaced.trim_end()).to_lowercase()
}
