//! Writes git's conflict markers, and takes a text that has them apart.

use std::ops::Range;

use similar::DiffTag;

use super::diff;
use super::three_way::Side;

/// The length of git's conflict markers, unless `conflict-marker-size` sets another.
pub const USUAL_MARKER_SIZE: usize = 7;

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

/// How conflicts are drawn.
#[derive(Clone, Copy)]
pub struct MarkerStyle<'a> {
    pub size: usize,
    /// The common ancestor, if each conflict is to show its lines too, as in git's style `diff3`.
    pub base: Option<&'a [u8]>,
}

/// The lines that the two texts share, with conflict markers around those that differ.
pub fn mark_differences(ours: &[u8], theirs: &[u8], conflicts: Conflicts, style: MarkerStyle) -> Vec<u8> {
    let our_lines = lines(ours);
    let their_lines = lines(theirs);
    let base = style.base.map(|base| BaseLines::new(lines(base), &our_lines));
    let is_crlf = our_lines.first().is_some_and(|line| line.ends_with(b"\r\n"));
    let mut out = Output { text: Vec::new(), marker_size: style.size, line_break: if is_crlf { "\r\n" } else { "\n" } };

    let mut done = 0;
    for (our_range, their_range) in differences(&our_lines, &their_lines, conflicts) {
        out.lines(&our_lines[done..our_range.start]);
        done = our_range.end;
        out.marker("<", " ours");
        out.lines(&our_lines[our_range.clone()]);
        if let Some(base) = &base {
            out.marker("|", " base");
            out.lines(base.replaced_by(our_range));
        }
        out.marker("=", "");
        out.lines(&their_lines[their_range]);
        out.marker(">", " theirs");
    }
    out.lines(&our_lines[done..]);
    out.text
}

/// Our lines and their lines of each conflict.
fn differences(ours: &[&[u8]], theirs: &[&[u8]], conflicts: Conflicts) -> Vec<(Range<usize>, Range<usize>)> {
    let operations = diff::operations(ours, theirs);
    let changes = operations.iter().filter(|operation| operation.tag() != DiffTag::Equal);
    let ranges: Vec<_> = changes.map(|change| (change.old_range(), change.new_range())).collect();
    if let (Conflicts::One, [first, .., last]) = (conflicts, &ranges[..]) {
        return vec![(first.0.start..last.0.end, first.1.start..last.1.end)];
    }
    ranges
}

struct Output {
    text: Vec<u8>,
    marker_size: usize,
    line_break: &'static str,
}

impl Output {
    fn lines(&mut self, lines: &[&[u8]]) {
        self.text.extend(lines.concat());
    }

    fn marker(&mut self, sign: &str, label: &str) {
        if self.text.last().is_some_and(|&byte| byte != b'\n') {
            self.text.extend(self.line_break.bytes());
        }
        self.text.extend([&sign.repeat(self.marker_size), label, self.line_break].concat().bytes());
    }
}

/// The lines of the base, and where our lines stand among them.
struct BaseLines<'a> {
    lines: Vec<&'a [u8]>,
    /// For each of our lines that the base has, or that replaced one line of it: our index and the base's, in order.
    anchors: Vec<(usize, usize)>,
}

impl<'a> BaseLines<'a> {
    fn new(lines: Vec<&'a [u8]>, ours: &[&'a [u8]]) -> Self {
        let mut anchors = Vec::new();
        for operation in diff::operations(&lines, ours) {
            if operation.old_range().len() == operation.new_range().len() {
                anchors.extend(operation.new_range().zip(operation.old_range()));
            }
        }
        BaseLines { lines, anchors }
    }

    /// The lines between the last anchor above `ours` and the first below it.
    fn replaced_by(&self, ours: Range<usize>) -> &[&'a [u8]] {
        let above = self.anchors.partition_point(|&(line, _)| line < ours.start);
        let below = self.anchors.partition_point(|&(line, _)| line < ours.end);
        let start = self.anchors[..above].last().map_or(0, |&(_, base)| base + 1);
        let end = self.anchors.get(below).map_or(self.lines.len(), |&(_, base)| base);
        &self.lines[start..end]
    }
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
