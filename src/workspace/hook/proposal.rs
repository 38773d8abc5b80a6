//! The edits that an agent's tool is asked to make to one file, and the text that results.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use crate::model::snapshot::Snapshot;
use crate::text::{self, BOM, MAX_FILE_SIZE};

/// Each edit scans the file, so the number of edits times the file's size is capped: a file of 25 KB may have 5,000
/// edits. Past the cap, the file is checked only after it is written.
const MAX_BYTES_SCANNED: usize = 8 * MAX_FILE_SIZE;

#[derive(Default)]
pub struct ProposedWrite {
    /// The file's current path, if the tool also moves it.
    pub moved_from: Option<PathBuf>,
    pub edits: Vec<ToolEdit>,
}

pub enum ToolEdit {
    Overwrite(String),
    Replace {
        old: String,
        new: String,
        replaces_all: bool,
    },
    /// Inserts after this many lines, or at the end.
    Insert {
        after_line: Option<usize>,
        text: String,
    },
    Patch(Vec<PatchHunk>),
    Delete,
    /// The payload does not say what the file will contain.
    Unknown,
}

/// One change in a patch of Codex's `apply_patch` tool.
#[derive(Default)]
pub struct PatchHunk {
    /// A line that comes somewhere before the change.
    pub anchor: Option<String>,
    pub old: Vec<String>,
    pub new: Vec<String>,
    pub is_at_end: bool,
}

impl ProposedWrite {
    pub fn deletes(&self) -> bool {
        matches!(self.edits.last(), Some(ToolEdit::Delete))
    }

    /// The file's text after the edits, or None if it cannot be computed. A text that grows past the size limit is
    /// returned unfinished, which is enough for `limit-exceeded`.
    pub fn new_text(&self, path: &Path, snapshot: &dyn Snapshot) -> Option<String> {
        let source = self.moved_from.as_deref().unwrap_or(path);
        let bytes = if snapshot.has_file(source).ok()? { snapshot.bytes(source).ok()? } else { Vec::new() };
        let mut text = text::decode(bytes).0.trim_start_matches(BOM).to_owned();
        let edit_count: usize = self.edits.iter().map(ToolEdit::count).sum();
        for edit in &self.edits {
            let reads_text = !matches!(edit, ToolEdit::Overwrite(_) | ToolEdit::Delete | ToolEdit::Unknown);
            if reads_text && text.len() > MAX_FILE_SIZE {
                continue;
            }
            if reads_text && edit_count.saturating_mul(text.len()) > MAX_BYTES_SCANNED {
                return None;
            }
            text = edit.apply(&text)?;
        }
        Some(text)
    }
}

impl ToolEdit {
    fn count(&self) -> usize {
        if let ToolEdit::Patch(hunks) = self { hunks.len().max(1) } else { 1 }
    }

    fn apply(&self, text: &str) -> Option<String> {
        match self {
            ToolEdit::Overwrite(content) => Some(content.clone()),
            ToolEdit::Replace { old, new, .. } if old.is_empty() => text.is_empty().then(|| new.clone()),
            // Agents write their edits with LF, even for a file with CRLF.
            ToolEdit::Replace { old, new, replaces_all } => replace(text, old, new, *replaces_all)
                .or_else(|| replace(&text.replace("\r\n", "\n"), &old.replace("\r\n", "\n"), new, *replaces_all)),
            ToolEdit::Insert { after_line, text: inserted } => {
                let mut lines: Vec<&str> = text.lines().collect();
                let index = after_line.unwrap_or(usize::MAX).min(lines.len());
                lines.splice(index..index, inserted.lines());
                Some(lines.join("\n") + "\n")
            }
            ToolEdit::Patch(hunks) => apply_hunks(text, hunks),
            ToolEdit::Delete => Some(String::new()),
            ToolEdit::Unknown => None,
        }
    }
}

/// None if `old` does not occur. Unlike `str::replace`, it stops replacing once the result is past the size limit.
fn replace(text: &str, old: &str, new: &str, replaces_all: bool) -> Option<String> {
    let (mut result, mut copied) = (String::with_capacity(text.len()), 0);
    for start in memchr::memmem::find_iter(text.as_bytes(), old) {
        result.extend([&text[copied..start], new]);
        copied = start + old.len();
        if !replaces_all || result.len() > MAX_FILE_SIZE {
            break;
        }
    }
    (copied > 0).then(|| result + &text[copied..])
}

type Normalize = fn(&str) -> Cow<str>;

/// Codex compares a hunk's lines with the file's in these ways, from the strictest to the loosest.
const NORMALIZATIONS: [Normalize; 4] = [
    |line| line.into(),
    |line| line.trim_end().into(),
    |line| line.trim().into(),
    |line| line.trim().chars().map(ascii_punctuation).collect(),
];

fn ascii_punctuation(character: char) -> char {
    match character {
        '\u{2010}'..='\u{2015}' | '\u{2212}' => '-',
        '\u{2018}'..='\u{201b}' => '\'',
        '\u{201c}'..='\u{201f}' => '"',
        '\u{a0}' | '\u{2002}'..='\u{200a}' | '\u{202f}' | '\u{205f}' | '\u{3000}' => ' ',
        other => other,
    }
}

/// Applies the hunks as Codex does. None if the lines of a hunk are not in the text.
fn apply_hunks(text: &str, hunks: &[PatchHunk]) -> Option<String> {
    let lines: Vec<&str> = text.lines().collect();
    let normalized: [OnceCell<JoinedLines>; NORMALIZATIONS.len()] = Default::default();
    let find = |needle: &[String], from_line: usize| {
        NORMALIZATIONS.iter().zip(&normalized).find_map(|(&normalize, file)| {
            let file = file.get_or_init(|| JoinedLines::new(&lines, normalize));
            file.find(&JoinedLines::new(needle, normalize), from_line)
        })
    };
    let (mut result, mut appended): (Vec<&str>, Vec<&str>) = Default::default();
    let (mut copied, mut cursor) = (0, 0);
    for hunk in hunks {
        if let Some(anchor) = &hunk.anchor {
            cursor = find(std::slice::from_ref(anchor), cursor)? + 1;
        }
        if hunk.old.is_empty() {
            appended.extend(hunk.new.iter().map(String::as_str));
            continue;
        }
        let locate = |old: &[String]| {
            let from_line = if hunk.is_at_end { lines.len().saturating_sub(old.len()).max(cursor) } else { cursor };
            find(old, from_line).map(|start| start..start + old.len())
        };
        let (replaced, new) = match locate(&hunk.old) {
            Some(replaced) => (replaced, &hunk.new[..]),
            // A hunk's last empty line may only be the line break at the end of the file.
            None => (locate(without_last_empty_line(&hunk.old))?, without_last_empty_line(&hunk.new)),
        };
        result.extend(&lines[copied..replaced.start]);
        result.extend(new.iter().map(String::as_str));
        (copied, cursor) = (replaced.end, replaced.end);
    }
    result.extend(lines[copied..].iter().chain(&appended));
    Some(result.join("\n") + "\n")
}

fn without_last_empty_line(lines: &[String]) -> &[String] {
    lines.strip_suffix(&[String::new()]).unwrap_or(lines)
}

/// Lines with a line break before and after each, so that one substring search finds a run of whole lines.
struct JoinedLines {
    text: String,
    line_breaks: Vec<usize>,
}

impl JoinedLines {
    fn new(lines: &[impl AsRef<str>], normalize: Normalize) -> JoinedLines {
        let mut text = String::from("\n");
        for line in lines {
            text.extend([&*normalize(line.as_ref()), "\n"]);
        }
        JoinedLines { line_breaks: memchr::memchr_iter(b'\n', text.as_bytes()).collect(), text }
    }

    /// The index of the line at which `needle` starts.
    fn find(&self, needle: &JoinedLines, from_line: usize) -> Option<usize> {
        let start = *self.line_breaks.get(from_line)?;
        let offset = memchr::memmem::find(&self.text.as_bytes()[start..], needle.text.as_bytes())?;
        self.line_breaks.binary_search(&(start + offset)).ok()
    }
}
