//! A merge by lines that leaves git's conflict markers, for a person to finish.

use std::collections::HashSet;

use similar::TextMerge;

use crate::syntax::CONFLICT_MARKERS;
use crate::text::BOM;

/// Lines can merge where the content does not. Then all from the first difference to the last is marked.
pub fn with_markers(base: &[u8], ours: &[u8], theirs: &[u8]) -> Vec<u8> {
    if let Some(marked) = conflicting(base, ours, theirs) {
        return marked;
    }
    let [our_lines, their_lines] = [ours, theirs].map(|text| text.split_inclusive(|&byte| byte == b'\n'));
    let shared = |(ours, theirs): (&[u8], &[u8])| (ours == theirs).then_some(ours.len());
    let head: usize = our_lines.zip(their_lines).map_while(shared).sum();
    let [our_lines, their_lines] = [ours, theirs].map(|text| text[head..].split_inclusive(|&byte| byte == b'\n').rev());
    let tail: usize = our_lines.zip(their_lines).map_while(shared).sum();
    let [our_part, their_part] = [ours, theirs].map(|text| &text[head..text.len() - tail]);
    let ended =
        |part: &[u8]| if part.is_empty() || part.ends_with(b"\n") { part.to_vec() } else { [part, b"\n"].concat() };
    let (our_part, their_part) = (ended(our_part), ended(their_part));
    let parts: [&[u8]; 7] = [
        &ours[..head],
        b"<<<<<<< ours\n",
        &our_part,
        b"=======\n",
        &their_part,
        b">>>>>>> theirs\n",
        &ours[ours.len() - tail..],
    ];
    parts.concat()
}

fn conflicting(base: &[u8], ours: &[u8], theirs: &[u8]) -> Option<Vec<u8>> {
    let (mut merge, mut marked) = (TextMerge::from_lines(base, ours, theirs), Vec::new());
    merge.labels("base", "ours", "theirs").to_writer(&mut marked).ok()?;
    merge.is_conflicted().then_some(marked)
}

/// The number of the first line of `marked` that is no marker, and that none of the `versions` has.
pub fn first_new_line(marked: &[u8], versions: &[&[u8]]) -> Option<usize> {
    fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
        text.split(|&byte| byte == b'\n').map(|line| line.strip_prefix(BOM.as_bytes()).unwrap_or(line).trim_ascii())
    }
    let known: HashSet<&[u8]> = versions.iter().flat_map(|version| lines(version)).collect();
    let is_marker = |line: &[u8]| CONFLICT_MARKERS.iter().any(|marker| line.starts_with(marker.as_bytes()));
    lines(marked).position(|line| !line.is_empty() && !known.contains(line) && !is_marker(line)).map(|index| index + 1)
}
