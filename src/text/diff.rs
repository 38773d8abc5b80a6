//! Compares two lists of lines.
//!
//! Each distinct line gets a number, and the numbers are compared. The shorter ways to call `similar` add a copy of all
//! its algorithms to the program for each type of line, which came to 650 KB.

use std::collections::HashMap;
use std::hash::Hash;

use similar::algorithms::{Capture, Compact, Replace, myers};
use similar::udiff::UnifiedHunkHeader;
use similar::{ChangeTag, DiffOp, group_diff_ops};

const CONTEXT_LINES: usize = 3;

/// The hunks of a unified diff.
pub fn unified(old: &str, new: &str) -> String {
    let [old, new] = [old, new].map(|text| Vec::from_iter(text.split_inclusive('\n')));
    let mut text = String::new();
    for hunk in group_diff_ops(operations(&old, &new), CONTEXT_LINES) {
        text += &format!("{}\n", UnifiedHunkHeader::new(&hunk));
        for change in hunk.iter().flat_map(|operation| operation.iter_changes(&old, &new)) {
            let (sign, line): (ChangeTag, &str) = (change.tag(), change.value());
            text += &format!("{sign}{line}");
            if !line.ends_with('\n') {
                text += "\n\\ No newline at end of file\n";
            }
        }
    }
    text
}

/// The steps that turn `old` into `new`.
pub fn operations<T: Hash + Eq>(old: &[T], new: &[T]) -> Vec<DiffOp> {
    let mut numbers = HashMap::new();
    let [old, new] = [old, new].map(|lines| {
        Vec::from_iter(lines.iter().map(|line| {
            let unused = numbers.len();
            *numbers.entry(line).or_insert(unused)
        }))
    });
    of_numbers(&old, &new)
}

fn of_numbers(old: &[usize], new: &[usize]) -> Vec<DiffOp> {
    let mut hook = Compact::new(Replace::new(Capture::new()), old, new);
    let Ok(()) = myers::diff(&mut hook, old, 0..old.len(), new, 0..new.len());
    hook.into_inner().into_inner().into_ops()
}
