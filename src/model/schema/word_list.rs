//! Lists of words that rules look for where no field can say where they stand.

use serde::Deserialize;

/// Letter case, spaces, `-` and `_` never count.
#[derive(Clone, Deserialize)]
#[serde(from = "Vec<String>")]
pub struct WordList {
    pub written: Vec<String>,
    bare: Vec<String>,
}

fn bare(text: &str) -> String {
    text.chars().filter(|c| !matches!(c, ' ' | '-' | '_')).map(|c| c.to_ascii_lowercase()).collect()
}

impl From<Vec<String>> for WordList {
    fn from(written: Vec<String>) -> Self {
        WordList { bare: written.iter().map(|word| bare(word)).collect(), written }
    }
}

impl WordList {
    pub(super) const EMPTY: &WordList = &WordList { written: Vec::new(), bare: Vec::new() };

    pub fn include(&self, text: &str) -> bool {
        self.bare.contains(&bare(text))
    }

    /// Whether one of them is a part of `text`.
    pub fn occur_in(&self, text: &str) -> bool {
        let text = bare(text);
        self.bare.iter().any(|word| text.contains(word))
    }
}
