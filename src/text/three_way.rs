//! The three versions of a merge, and git's conflict markers.

use std::ops::{Index, IndexMut};

use similar::{Algorithm, DiffTag, TextMerge, capture_diff_slices};

/// The length of git's conflict markers, unless `conflict-marker-size` sets another.
pub const USUAL_MARKER_SIZE: usize = 7;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Base,
    Ours,
    Theirs,
}

impl Side {
    pub const ALL: [Side; 3] = [Side::Base, Side::Ours, Side::Theirs];
    pub const BRANCHES: [Side; 2] = [Side::Ours, Side::Theirs];

    /// The other branch.
    pub fn other(self) -> Side {
        if self == Side::Ours { Side::Theirs } else { Side::Ours }
    }
}

/// Something as the common ancestor has it, and as each of the two branches does.
#[derive(Clone, Copy, Default)]
pub struct ThreeWay<T> {
    pub base: T,
    pub ours: T,
    pub theirs: T,
}

impl<T> ThreeWay<T> {
    pub fn from_fn(mut make: impl FnMut(Side) -> T) -> Self {
        ThreeWay { base: make(Side::Base), ours: make(Side::Ours), theirs: make(Side::Theirs) }
    }

    pub fn try_from_fn<E>(mut make: impl FnMut(Side) -> Result<T, E>) -> Result<Self, E> {
        Ok(ThreeWay { base: make(Side::Base)?, ours: make(Side::Ours)?, theirs: make(Side::Theirs)? })
    }

    pub fn map<'a, U>(&'a self, mut convert: impl FnMut(&'a T) -> U) -> ThreeWay<U> {
        ThreeWay::from_fn(|side| convert(&self[side]))
    }
}

impl<T: PartialEq> ThreeWay<T> {
    /// The branch whose value a merge takes. None if the two changed it in different ways.
    pub fn winner(&self) -> Option<Side> {
        if self.theirs == self.base || self.theirs == self.ours {
            Some(Side::Ours)
        } else {
            (self.ours == self.base).then_some(Side::Theirs)
        }
    }
}

impl<T> Index<Side> for ThreeWay<T> {
    type Output = T;

    fn index(&self, side: Side) -> &T {
        match side {
            Side::Base => &self.base,
            Side::Ours => &self.ours,
            Side::Theirs => &self.theirs,
        }
    }
}

impl<T> IndexMut<Side> for ThreeWay<T> {
    fn index_mut(&mut self, side: Side) -> &mut T {
        match side {
            Side::Base => &mut self.base,
            Side::Ours => &mut self.ours,
            Side::Theirs => &mut self.theirs,
        }
    }
}

fn lines(text: &[u8]) -> Vec<&[u8]> {
    text.split_inclusive(|&byte| byte == b'\n').collect()
}

/// How the differences between two texts are marked.
#[derive(Clone, Copy, PartialEq)]
pub enum Conflicts {
    /// Each run of lines that differ is a conflict.
    Separate,
    /// The differences must be decided together, so one conflict runs from the first to the last.
    One,
}

/// The lines that the two texts share, with conflict markers around those that differ.
pub fn mark_differences(ours: &[u8], theirs: &[u8], conflicts: Conflicts, marker_size: usize) -> Vec<u8> {
    let (our_lines, their_lines) = (lines(ours), lines(theirs));
    let is_crlf = our_lines.first().is_some_and(|line| line.ends_with(b"\r\n"));
    let line_break = if is_crlf { "\r\n" } else { "\n" };
    let marker = |sign: &str, label: &str| [&sign.repeat(marker_size), label, line_break].concat().into_bytes();
    let ended = |lines: &[&[u8]]| match lines.last() {
        Some(last) if !last.ends_with(b"\n") => [&lines.concat(), line_break.as_bytes()].concat(),
        _ => lines.concat(),
    };
    let operations = capture_diff_slices(Algorithm::Myers, &our_lines, &their_lines);
    let changes = operations.iter().filter(|operation| operation.tag() != DiffTag::Equal);
    let mut ranges: Vec<_> = changes.map(|change| (change.old_range(), change.new_range())).collect();
    if let (Conflicts::One, [first, .., last]) = (conflicts, &ranges[..]) {
        ranges = vec![(first.0.start..last.0.end, first.1.start..last.1.end)];
    }

    let (mut marked, mut done) = (Vec::new(), 0);
    for (our_range, their_range) in ranges {
        marked.extend(our_lines[done..our_range.start].concat());
        done = our_range.end;
        let (our_part, their_part) = (ended(&our_lines[our_range]), ended(&their_lines[their_range]));
        marked.extend([marker("<", " ours"), our_part, marker("=", ""), their_part, marker(">", " theirs")].concat());
    }
    marked.extend(our_lines[done..].concat());
    marked
}

/// A merge by lines, as git would make it, and whether it has conflicts.
pub fn merge_like_git(texts: ThreeWay<&[u8]>, marker_size: usize) -> (Vec<u8>, bool) {
    let mut merge = TextMerge::from_lines(texts.base, texts.ours, texts.theirs);
    let mut merged = Vec::new();
    // Writing to memory cannot fail.
    let _ = merge.labels("base", "ours", "theirs").conflict_marker_size(marker_size).to_writer(&mut merged);
    (merged, merge.is_conflicted())
}

/// A text with conflict markers, taken apart.
#[derive(Default)]
pub struct MarkedText<'a> {
    /// The lines that remain if every conflict is resolved for one side.
    ours: Vec<&'a [u8]>,
    theirs: Vec<&'a [u8]>,
    /// The lines that remain if only the markers are deleted.
    both: Vec<&'a [u8]>,
    /// The length of its markers, if it has any.
    pub marker_size: Option<usize>,
}

impl<'a> MarkedText<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        let mut marked = MarkedText::default();
        let mut section = None;
        for line in lines(text).into_iter().map(<[u8]>::trim_ascii_end) {
            let size = line.iter().take_while(|&&byte| byte == line[0]).count();
            let is_marker = size >= USUAL_MARKER_SIZE && line.get(size).is_none_or(|&next| next == b' ');
            match (section, line.first().filter(|_| is_marker)) {
                (None, Some(b'<')) => (section, marked.marker_size) = (Some(Side::Ours), Some(size)),
                (Some(Side::Ours), Some(b'|')) => section = Some(Side::Base),
                (Some(Side::Ours | Side::Base), Some(b'=')) => section = Some(Side::Theirs),
                (Some(Side::Theirs), Some(b'>')) => section = None,
                (Some(Side::Base), _) => {}
                _ => {
                    marked.ours.extend((section != Some(Side::Theirs)).then_some(line));
                    marked.theirs.extend((section != Some(Side::Ours)).then_some(line));
                    marked.both.push(line);
                }
            }
        }
        marked
    }

    /// Whether this is `original` with no edit, except that its markers may be drawn otherwise or be deleted.
    pub fn is_unedited(&self, original: &MarkedText) -> bool {
        (self.ours == original.ours && self.theirs == original.theirs)
            || (self.marker_size.is_none() && self.both == original.both)
    }
}
