//! What a coding agent says it is about to write, or has written.

mod patch;
mod payload;

use std::path::PathBuf;

pub use payload::parse;

#[derive(Clone, Copy, PartialEq)]
pub enum Moment {
    BeforeWrite,
    AfterWrite,
    /// The agent is ending its turn, and may have written anything through a shell.
    Stop,
    /// The payload does not say.
    Unstated,
}

pub struct Event {
    pub moment: Moment,
    pub folder: PathBuf,
    pub writes: Vec<Write>,
}

pub struct Write {
    pub path: PathBuf,
    /// Where the file's present text is, if the write also moves it.
    pub moved_from: Option<PathBuf>,
    edits: Vec<Edit>,
}

enum Edit {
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
    Hunks(Vec<patch::Hunk>),
}

impl Write {
    /// The text that the file would have. None if the payload does not say, or its edit does not fit the file.
    pub fn proposed(&self, present: Option<String>) -> Option<String> {
        self.edits.first()?;
        self.edits.iter().try_fold(present.unwrap_or_default(), |text, edit| edit.apply(text))
    }
}

impl Edit {
    fn apply(&self, text: String) -> Option<String> {
        match self {
            Edit::Whole(content) => Some(content.clone()),
            Edit::Replace { old, new, .. } if old.is_empty() => text.is_empty().then(|| new.clone()),
            Edit::Replace { old, new, is_everywhere } => {
                // Agents write their edits with LF, whatever the file has.
                let text = if text.contains(old) { text } else { text.replace("\r\n", "\n") };
                text.contains(old).then(|| text.replacen(old, new, if *is_everywhere { usize::MAX } else { 1 }))
            }
            Edit::Insert { after_line, text: inserted } => {
                let mut lines: Vec<&str> = text.lines().collect();
                let at = after_line.unwrap_or(usize::MAX).min(lines.len());
                lines.splice(at..at, inserted.lines());
                Some(lines.join("\n") + "\n")
            }
            Edit::Hunks(hunks) => patch::apply(&text, hunks),
        }
    }
}
