//! Git conflict markers.

use super::{Cause, Document, Fault, Syntax};
use crate::text::lines::{self, Line};

pub const CONFLICT_MARKERS: [&str; 4] = ["<<<<<<<", "|||||||", "=======", ">>>>>>>"];
const HELP: &str = "keep the lines that belong, and delete the markers";

fn is_marker(line: Line, marker: &str) -> bool {
    line.content().strip_prefix(marker).is_some_and(|rest| rest.is_empty() || rest.starts_with(' '))
}

/// Conflicts with all three markers. Indented ones count in YAML, where a block of text would swallow them.
pub fn whole_conflicts(document: &Document) -> Vec<Fault> {
    let text = document.text();
    if memchr::memmem::find(text.as_bytes(), b"<<<<<<<").is_none() {
        return Vec::new();
    }
    let is_prose = document.syntax.is_prose();
    let place = |line: Line| document.place(line.start + line.indent()..line.end());
    let (mut faults, mut opened, mut divided, mut in_fence) = (Vec::new(), None, false, false);
    for line in lines::within(text, document.body_start()..text.len()) {
        in_fence ^= is_prose && line.content().starts_with("```");
        if is_marker(line, "<<<<<<<") && !(is_prose && (in_fence || line.indent() > 0)) {
            (opened, divided) = (Some(line), false);
        } else if line.content() == "=======" {
            divided = true;
        } else if is_marker(line, ">>>>>>>")
            && let Some(first) = opened.take().filter(|_| divided)
        {
            let fault = Fault::new(Cause::MergeConflict, place(first), "a merge conflict was left unresolved");
            faults.push(fault.label("it starts here").related(place(line), "and ends here").help(HELP));
        }
    }
    faults
}

/// A marker from a half-resolved conflict, to explain why a file does not parse.
pub fn leftover_marker(document: &Document) -> Option<Fault> {
    let text = document.text();
    let line = lines::within(text, document.body_start()..text.len())
        .find(|&line| line.indent() == 0 && CONFLICT_MARKERS.iter().any(|marker| is_marker(line, marker)))
        .filter(|_| document.syntax != Syntax::FrontMatter)?;
    Some(
        Fault::new(
            Cause::MergeConflict,
            document.place(line.start..line.end()),
            "a merge conflict marker was left behind",
        )
        .help(HELP),
    )
}
