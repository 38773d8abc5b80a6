//! Masks known secrets wherever they appear in a text.

use std::collections::HashSet;
use std::ops::Range;

use super::words;

/// Any run of this many bytes from a secret is masked, so the secret stays hidden if it is quoted, escaped or cut.
const FRAGMENT: usize = 10;
/// A message may cut a secret short with `…`. What is left of it is masked if it has at least this many bytes.
const MIN_START_LENGTH: usize = 3;

#[derive(Default)]
pub struct Secrets {
    fragments: HashSet<[u8; FRAGMENT]>,
    /// Secrets shorter than a fragment. They are masked only where they appear as a whole word.
    short: HashSet<String>,
    starts: HashSet<Vec<u8>>,
}

impl Secrets {
    pub fn new(texts: impl IntoIterator<Item = String>) -> Secrets {
        let mut secrets = Secrets::default();
        for text in texts {
            // In `Bearer abc123`, the last word is a secret by itself.
            let parts =
                text.split_whitespace().filter(|word| word.len() > 5 && word.contains(|c: char| c.is_ascii_digit()));
            for secret in parts.chain([text.trim()]) {
                let bytes = secret.as_bytes();
                secrets.fragments.extend(bytes.windows(FRAGMENT).filter_map(<[u8]>::first_chunk));
                secrets
                    .starts
                    .extend((MIN_START_LENGTH..FRAGMENT).filter_map(|length| Some(bytes.get(..length)?.to_vec())));
                secrets.short.extend((1..FRAGMENT).contains(&bytes.len()).then(|| secret.into()));
            }
        }
        secrets
    }

    pub fn is_empty(&self) -> bool {
        self.fragments.is_empty() && self.short.is_empty()
    }

    /// Masks each secret in `text`. Offsets, columns and line breaks stay as they are.
    pub fn mask(&self, text: &mut String) {
        // A mask for each length of UTF-8 character.
        const BY_LENGTH: [char; 4] = ['*', '·', '•', '𝄇'];
        if self.is_empty() {
            return;
        }
        let mut is_hidden = vec![false; text.len()];
        self.occurrences(text).for_each(|range| is_hidden[range].fill(true));
        let masked = text.char_indices().map(|(at, c)| match is_hidden[at..at + c.len_utf8()].contains(&true) {
            true if !matches!(c, '\n' | '\r') => BY_LENGTH[c.len_utf8() - 1],
            _ => c,
        });
        *text = masked.collect();
    }

    fn occurrences(&self, text: &str) -> impl Iterator<Item = Range<usize>> {
        let windows = text.as_bytes().windows(FRAGMENT).enumerate();
        let fragments = windows.filter(|(_, run)| self.fragments.contains(*run)).map(|(at, _)| at..at + FRAGMENT);

        let cut_short = text
            .match_indices('…')
            .flat_map(|(end, _)| (end.saturating_sub(FRAGMENT)..end).map(move |at| at..end))
            .filter(|run| self.starts.contains(&text.as_bytes()[run.clone()]));

        let offsets = text.char_indices().map(|(at, _)| at).filter(|_| !self.short.is_empty());
        let short = offsets
            .flat_map(|at| (1..FRAGMENT).map(move |length| at..at + length))
            .filter(|run| text.get(run.clone()).is_some_and(|run| self.short.contains(run)))
            .filter(|run| words::is_whole_word(text, run));

        fragments.chain(cut_short).chain(short)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_is_masked_whole_cut_or_glued_to_other_text() {
        let secrets = Secrets::new(["correct-horse-bättery", "Bearer abc123", "pin"].map(String::from));
        for (text, masked) in [
            ("dana\\correct-horse-bättery!", "dana\\***************·*****!"),
            ("`it is correc…`", "`it is ******…`"),
            ("token=abc123, pin, pinned", "token=******, ***, pinned"),
        ] {
            let mut text = text.to_owned();
            secrets.mask(&mut text);
            assert_eq!(text, masked);
        }
    }
}
