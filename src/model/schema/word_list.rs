//! Lists of words that rules look for where no field can say where they stand.

use serde::Deserialize;

use crate::text::words;

/// Letter case, spaces, `-` and `_` never count.
#[derive(Clone, Default, Deserialize)]
pub struct WordList(pub Vec<String>);

impl WordList {
    pub fn include(&self, text: &str) -> bool {
        self.0.iter().any(|name| words::alike(text, name))
    }

    /// Whether one of them is a part of `text`.
    pub fn occur_in(&self, text: &str) -> bool {
        let letters = |text: &str| text.to_lowercase().replace([' ', '-', '_'], "");
        let text = letters(text);
        self.0.iter().any(|word| text.contains(&letters(word)))
    }
}
