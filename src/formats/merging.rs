//! What a format is given to merge a file, and what it gives back.

use std::path::PathBuf;

use super::{File, Kind};
use crate::finding::{Finding, Rule};
use crate::text::three_way::{Side, ThreeWay};

/// A format whose files are merged entry by entry.
pub trait Merge {
    fn merge(&self, input: &MergeInput) -> Result<MergeOutput, Unmergeable>;
}

/// The mergeable files that a project may get later.
#[derive(Default)]
pub struct FilesToCome {
    pub paths: Vec<PathBuf>,
    /// From the project's root.
    pub globs: Vec<String>,
}

pub struct MergeInput<'a> {
    /// The base is an empty file if both sides created it.
    pub files: ThreeWay<&'a File<'a>>,
    /// The side whose change is taken in a conflict. The merge runs once for each side, and the lines in which the two
    /// results differ get the conflict markers.
    pub prefer: Side,
    /// A field in which every difference between the sides is a conflict, because merging it gave an error.
    pub disputed_field: Option<&'a str>,
    /// The file on the branches whose numbers are published: the remote's default branch, the local one, then the other
    /// pushed branches. Git is asked only when this is called.
    pub published: &'a dyn Fn() -> &'a [Vec<File<'a>>],
}

impl MergeInput<'_> {
    /// The side that keeps its numbers when both added, say, a task 5. It is the one whose task 5 is already published,
    /// or else ours. `has_claim` tells whether a published file has such an entry of a side, under the same number.
    pub fn keeper(&self, has_claim: impl Fn(&File, Side) -> bool) -> Side {
        for files in (self.published)() {
            match Side::BRANCHES.map(|side| files.iter().any(|file| has_claim(file, side))) {
                [true, false] => return Side::Ours,
                [false, true] => return Side::Theirs,
                _ => {}
            }
        }
        Side::Ours
    }
}

#[derive(Default)]
pub struct MergeOutput {
    pub text: String,
    /// Why the text depends on [`MergeInput::prefer`]. Empty for a clean merge.
    pub conflicts: Vec<String>,
    pub renumbered: Vec<Renumbered>,
}

pub struct Renumbered {
    /// What the entry is, such as "task".
    pub noun: String,
    pub name: String,
    pub from: String,
    pub to: String,
}

/// Why a file cannot be merged entry by entry.
pub struct Unmergeable(pub String);

/// Replaces the help of the errors that git's own merge can leave in a file that `agentera merge` can repair. The
/// parser's advice is to delete one side, which would lose that side's work.
pub fn recommend_merge(kind: &Kind, findings: &mut [Finding]) {
    for finding in findings {
        let help = match finding.rule {
            Rule::MergeConflict => "run `agentera merge`, which keeps the work of both sides",
            Rule::DuplicateKey => {
                "after a git conflict, run `agentera merge`; otherwise keep one of the keys, or split two entries that ran together"
            }
            _ => continue,
        };
        if kind.is_mergeable() {
            finding.help = help.into();
        }
    }
}
