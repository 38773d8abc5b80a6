//! Merges the lines of a Markdown list. Unlike git, it takes changes to neighbouring lines as no conflict.

use std::ops::Range;

use similar::DiffTag;

use crate::text::diff;
use crate::text::three_way::{Side, ThreeWay};

#[derive(Clone)]
pub struct ListLine<'a> {
    pub text: String,
    /// Empty for a last line without a line break.
    pub ending: &'a str,
    /// The task that this line is, by a number that is the same in all three versions.
    pub task: Option<usize>,
    /// The task that this line is indented under.
    pub parent: Option<usize>,
    pub depth: Depth,
    /// Whether it is a heading, a task or the first line of another list item.
    pub starts_item: bool,
}

/// How deep a line is in the list. A line belongs to the nearest one above it that is less deep.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Depth {
    /// The level of a heading.
    pub level: usize,
    pub indent: usize,
    /// How many groups a task's id names: one for `2.1`.
    pub groups: usize,
}

impl Depth {
    pub const BELOW_HEADINGS: usize = usize::MAX;
}

impl ListLine<'_> {
    /// Lines with one text are different lines if they belong to different tasks.
    fn key(&self) -> (Option<usize>, &str) {
        (self.task.or(self.parent), &self.text)
    }

    fn is_blank(&self) -> bool {
        self.text.trim().is_empty()
    }
}

/// For each line, the task that it is indented under.
pub fn parents(lines: &[ListLine]) -> Vec<Option<usize>> {
    let mut open: Vec<(usize, usize)> = Vec::new();
    let parent = |line: &ListLine| {
        if line.is_blank() {
            return None;
        }
        let indent = line.depth.indent;
        open.truncate(open.partition_point(|&(outer, _)| outer < indent));
        let parent = open.last().map(|&(_, task)| task);
        open.extend(line.task.map(|task| (indent, task)));
        parent
    };
    lines.iter().map(parent).collect()
}

/// Some lines of the base, and what one side has in their place.
struct Hunk<'l, 'a> {
    side: Side,
    base: Range<usize>,
    lines: &'l [ListLine<'a>],
}

pub struct MergedLines<'a> {
    pub lines: Vec<ListLine<'a>>,
    /// The first line of each conflict, as the base has it.
    pub conflicts: Vec<String>,
    /// A line that one side added under a task, and that ended up under another task or none.
    pub misplaced: Option<String>,
}

/// Where both sides add lines at one place, those of `first` come first. In a conflict, those of `prefer` are taken.
pub fn merge<'a>(versions: &ThreeWay<Vec<ListLine<'a>>>, first: Side, prefer: Side) -> MergedLines<'a> {
    let mut base = versions.base.clone();
    let mut hunks = Vec::new();
    for side in [first, first.other()] {
        hunks.extend(find_hunks(versions, side, &mut base));
    }
    hunks.sort_by_key(|hunk| (hunk.base.start, hunk.base.end));

    let (mut lines, mut is_added, mut conflicts) = (Vec::new(), Vec::new(), Vec::new());
    let (mut rest, mut done) = (&hunks[..], 0);
    while let Some(start) = rest.first().map(|hunk| hunk.base.start) {
        let (count, end) = overlapping(rest);
        let (group, later) = rest.split_at(count);
        lines.extend_from_slice(&base[done..start]);
        is_added.resize(lines.len(), false);
        let results = ThreeWay::from_fn(|side| apply(&base, start..end, group.iter().filter(|hunk| hunk.side == side)));
        let winner = results.map(|lines| Vec::from_iter(lines.iter().map(|line| &line.text))).winner();
        match winner {
            Some(side) => lines.extend_from_slice(&results[side]),
            None if start == end => lines.extend(join(&results[first], &results[first.other()])),
            None => {
                conflicts.push(base[start].text.trim().to_owned());
                lines.extend_from_slice(&results[prefer]);
            }
        }
        is_added.resize(lines.len(), true);
        (rest, done) = (later, end);
    }
    lines.extend_from_slice(&base[done..]);

    let mut placed = lines.iter().zip(parents(&lines)).zip(is_added);
    let misplaced = placed.find(|&((line, parent), is_added)| is_added && line.parent != parent);
    let misplaced = misplaced.map(|((line, _), _)| line.text.trim().to_owned());
    MergedLines { lines, conflicts, misplaced }
}

/// One side's changes. The lines of `base` that our side kept get the line endings that they have there.
fn find_hunks<'l, 'a>(
    versions: &'l ThreeWay<Vec<ListLine<'a>>>,
    side: Side,
    base: &mut [ListLine<'a>],
) -> Vec<Hunk<'l, 'a>> {
    let [old_keys, new_keys] = [Side::Base, side].map(|it| Vec::from_iter(versions[it].iter().map(ListLine::key)));
    let mut hunks = Vec::new();
    for operation in diff::operations(&old_keys, &new_keys) {
        let (tag, old, new) = operation.as_tag_tuple();
        let lines = &versions[side][new];
        if tag == DiffTag::Equal && side == Side::Ours {
            base[old].iter_mut().zip(lines).for_each(|(kept, ours)| kept.ending = ours.ending);
        } else if tag == DiffTag::Replace && old.len() == lines.len() {
            hunks.extend(old.zip(lines.chunks(1)).map(|(at, lines)| Hunk { side, base: at..at + 1, lines }));
        } else if tag != DiffTag::Equal {
            hunks.push(Hunk { side, base: old, lines });
        }
    }
    hunks
}

/// How many of the sorted hunks overlap the first, directly or through each other, and the base line where they end.
fn overlapping(hunks: &[Hunk]) -> (usize, usize) {
    let (first, mut end) = (&hunks[0].base, hunks[0].base.end);
    let overlaps = |hunk: &&Hunk| {
        let overlaps = hunk.base.start < end || hunk.base == *first;
        end = if overlaps { end.max(hunk.base.end) } else { end };
        overlaps
    };
    (hunks.iter().take_while(overlaps).count(), end)
}

/// A range of the base with hunks applied to it.
fn apply<'l, 'a: 'l>(
    base: &[ListLine<'a>],
    range: Range<usize>,
    hunks: impl Iterator<Item = &'l Hunk<'l, 'a>>,
) -> Vec<ListLine<'a>> {
    let (mut lines, mut done) = (Vec::new(), range.start);
    for hunk in hunks {
        lines.extend_from_slice(&base[done..hunk.base.start]);
        lines.extend_from_slice(hunk.lines);
        done = hunk.base.end;
    }
    lines.extend_from_slice(&base[done..range.end]);
    lines
}

/// The lines that two sides added at one place. Those that both start with, such as a new heading, are there once.
fn join<'a>(first: &[ListLine<'a>], second: &[ListLine<'a>]) -> Vec<ListLine<'a>> {
    let shared = shared_start(first, second);
    let (start, first, second) = (&first[..shared], &first[shared..], &second[shared..]);
    if ends_with(first, second) {
        [start, first].concat()
    } else if ends_with(second, first) {
        [start, second].concat()
    } else if depth_of(second) > depth_of(first) {
        // The deeper lines belong to the task or heading above, so they must come before a new one.
        [start, second, first].concat()
    } else {
        [start, first, second].concat()
    }
}

/// How many lines at the start are written once. They end at a heading or an item, because two comments or two blocks
/// of code each need their own opening line.
fn shared_start(first: &[ListLine], second: &[ListLine]) -> usize {
    let equal = first.iter().zip(second).take_while(|(a, b)| a.key() == b.key()).count();
    if equal == first.len().min(second.len()) && !first[..equal].iter().all(ListLine::is_blank) {
        return equal;
    }
    let Some(last_item) = first[..equal].iter().rposition(|line| line.starts_item) else { return 0 };
    let next_lines = [first, second].map(|lines| lines[equal..].iter().find(|line| !line.is_blank()));
    if next_lines.into_iter().flatten().all(|line| line.starts_item) { equal } else { last_item + 1 }
}

fn ends_with(lines: &[ListLine], end: &[ListLine]) -> bool {
    end.len() <= lines.len() && lines.iter().rev().zip(end.iter().rev()).all(|(a, b)| a.key() == b.key())
}

/// The depth of the outermost line, and then that of the first.
fn depth_of(lines: &[ListLine]) -> (Option<Depth>, Option<Depth>) {
    let mut depths = lines.iter().filter(|line| !line.is_blank()).map(|line| line.depth);
    (depths.clone().min(), depths.next())
}
