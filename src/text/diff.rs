//! Compares two lists of lines.

use std::collections::HashMap;
use std::hash::Hash;

use similar::DiffOp;
use similar::algorithms::{Capture, Compact, Replace, myers};

/// The steps that turn `old` into `new`.
///
/// Each distinct line gets a number, and the numbers are compared. `similar::capture_diff_slices` would add a copy of
/// all its algorithms to the program for each type of line, 200 KB at a time.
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
