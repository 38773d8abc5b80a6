//! Applies the hunks of a patch as Codex does.

use std::borrow::Cow;
use std::cell::OnceCell;

#[derive(Default)]
pub struct Hunk {
    /// A line that comes before the change.
    pub anchor: Option<String>,
    pub old: Vec<String>,
    pub new: Vec<String>,
    pub is_at_end: bool,
}

type Reading = fn(&str) -> Cow<str>;

/// Each forgives more than the one before it.
const READINGS: [Reading; 4] = [
    |line| line.into(),
    |line| line.trim_end().into(),
    |line| line.trim().into(),
    |line| line.trim().chars().map(in_ascii).collect(),
];

fn in_ascii(character: char) -> char {
    match character {
        '\u{2010}'..='\u{2015}' | '\u{2212}' => '-',
        '\u{2018}'..='\u{201b}' => '\'',
        '\u{201c}'..='\u{201f}' => '"',
        '\u{a0}' | '\u{2002}'..='\u{200a}' | '\u{202f}' | '\u{205f}' | '\u{3000}' => ' ',
        other => other,
    }
}

/// None if a hunk does not fit, or the search for it takes more than `effort_left`.
pub fn apply(text: &str, hunks: &[Hunk], effort_left: &mut usize) -> Option<String> {
    let lines: Vec<&str> = text.lines().collect();
    let searchable: [OnceCell<Joined>; READINGS.len()] = Default::default();
    let mut seek = |wanted: &[String], from: usize| {
        READINGS.iter().zip(&searchable).find_map(|(&read, joined)| {
            joined.get_or_init(|| Joined::new(&lines, read)).find(&Joined::new(wanted, read), from, effort_left)
        })
    };
    let (mut result, mut appended): (Vec<&str>, Vec<&str>) = Default::default();
    let (mut copied, mut cursor) = (0, 0);
    for hunk in hunks {
        if let Some(anchor) = &hunk.anchor {
            cursor = seek(std::slice::from_ref(anchor), cursor)? + 1;
        }
        if hunk.old.is_empty() {
            appended.extend(hunk.new.iter().map(String::as_str));
            continue;
        }
        let mut place = |old: &[String]| {
            let from = if hunk.is_at_end { lines.len().saturating_sub(old.len()).max(cursor) } else { cursor };
            seek(old, from).map(|start| start..start + old.len())
        };
        // A last empty line may stand for the line break at the end of the file.
        let (old, new) = (place(&hunk.old).map(|old| (old, &hunk.new[..])))
            .or_else(|| Some((place(without_blank_end(&hunk.old))?, without_blank_end(&hunk.new))))?;
        result.extend(lines[copied..old.start].iter().copied().chain(new.iter().map(String::as_str)));
        (copied, cursor) = (old.end, old.end);
    }
    result.extend(lines[copied..].iter().chain(&appended));
    Some(result.join("\n") + "\n")
}

fn without_blank_end(lines: &[String]) -> &[String] {
    lines.strip_suffix(&[String::new()]).unwrap_or(lines)
}

/// Lines with a break on both sides of each, so that one search of bytes finds a run of whole lines.
struct Joined {
    text: String,
    breaks: Vec<usize>,
}

impl Joined {
    fn new(lines: &[impl AsRef<str>], read: Reading) -> Joined {
        let mut text = String::from("\n");
        lines.iter().for_each(|line| text.extend([&*read(line.as_ref()), "\n"]));
        Joined { breaks: memchr::memchr_iter(b'\n', text.as_bytes()).collect(), text }
    }

    fn find(&self, wanted: &Joined, from_line: usize, effort_left: &mut usize) -> Option<usize> {
        let start = *self.breaks.get(from_line)?;
        let rest = &self.text.as_bytes()[start..];
        let found = memchr::memmem::find(rest, wanted.text.as_bytes());
        *effort_left = effort_left.saturating_sub(found.unwrap_or(rest.len()));
        self.breaks.binary_search(&(start + found.filter(|_| *effort_left > 0)?)).ok()
    }
}
