//! What an agent's tool is asked to do to a file, and the text that would come of it.

use std::path::{Path, PathBuf};

use super::hunks::{self, Hunk};
use crate::model::snapshot::Snapshot;
use crate::text::{self, BOM, LARGEST};

/// How many bytes the rewrites of one file may pass over. Past that, it is checked only once it is written.
const MOST_EFFORT: usize = 128 * LARGEST;
/// How many times slower it is to take a text apart into lines than to search it.
const COST_OF_LINES: usize = 16;

#[derive(Default)]
pub struct Proposal {
    /// Where the file's present text is, if the tool also moves it.
    pub moved_from: Option<PathBuf>,
    pub rewrites: Vec<Rewrite>,
}

pub enum Rewrite {
    Whole(String),
    Replace {
        old: String,
        new: String,
        is_everywhere: bool,
    },
    /// After this many lines, or at the end.
    Insert {
        after_line: Option<usize>,
        text: String,
    },
    Hunks(Vec<Hunk>),
    Deletion,
    /// The payload does not say what the file will hold.
    Unknown,
}

impl Proposal {
    pub fn deletes(&self) -> bool {
        matches!(self.rewrites.last(), Some(Rewrite::Deletion))
    }

    /// The text that the file would have, or enough of it to pass the size limit. None if that cannot be known.
    pub fn text(&self, path: &Path, present: &dyn Snapshot) -> Option<String> {
        let source = self.moved_from.as_deref().unwrap_or(path);
        let bytes = if present.has_file(source).ok()? { present.bytes(source).ok()? } else { Vec::new() };
        let mut effort_left = MOST_EFFORT;
        self.rewrites.iter().try_fold(text::decode(bytes).0.trim_start_matches(BOM).to_owned(), |text, rewrite| {
            let cost = match rewrite {
                Rewrite::Whole(_) | Rewrite::Deletion | Rewrite::Unknown => 0,
                _ if text.len() > LARGEST => return Some(text),
                Rewrite::Replace { .. } => text.len(),
                Rewrite::Insert { .. } | Rewrite::Hunks(_) => text.len() * COST_OF_LINES,
            };
            effort_left = effort_left.checked_sub(cost)?;
            rewrite.apply(text, &mut effort_left)
        })
    }
}

impl Rewrite {
    fn apply(&self, text: String, effort_left: &mut usize) -> Option<String> {
        match self {
            Rewrite::Whole(content) => Some(content.clone()),
            Rewrite::Replace { old, new, .. } if old.is_empty() => text.is_empty().then(|| new.clone()),
            // Agents write their edits with LF, whatever the file has.
            Rewrite::Replace { old, new, is_everywhere } => replaced(&text, old, new, *is_everywhere)
                .or_else(|| replaced(&text.replace("\r\n", "\n"), &old.replace("\r\n", "\n"), new, *is_everywhere)),
            Rewrite::Insert { after_line, text: inserted } => {
                let mut lines: Vec<&str> = text.lines().collect();
                let at = after_line.unwrap_or(usize::MAX).min(lines.len());
                lines.splice(at..at, inserted.lines());
                Some(lines.join("\n") + "\n")
            }
            Rewrite::Hunks(hunks) => hunks::apply(&text, hunks, effort_left),
            Rewrite::Deletion => Some(String::new()),
            Rewrite::Unknown => None,
        }
    }
}

fn replaced(text: &str, old: &str, new: &str, is_everywhere: bool) -> Option<String> {
    let (mut result, mut copied) = (String::with_capacity(text.len()), 0);
    for at in memchr::memmem::find_iter(text.as_bytes(), old) {
        result.extend([&text[copied..at], new]);
        copied = at + old.len();
        if !is_everywhere || result.len() > LARGEST {
            break;
        }
    }
    (copied > 0).then(|| result + &text[copied..])
}
