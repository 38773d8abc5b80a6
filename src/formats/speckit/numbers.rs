//! Reports a new feature whose folder starts with the number of another, as happens when two branches each add one.

use std::path::{Path, PathBuf};

use super::SPEC_NAME;
use crate::formats::task_list::FILE_NAME;
use crate::formats::{Context, Versions};
use crate::model::snapshot::Snapshot;
use crate::model::{Finding, Rule};
use crate::text::paths;
use crate::text::words::{quoted, split_digits};

/// Features that are in the base are left alone, because renaming them would break their branches and links.
pub fn check(context: &Context, versions: &Versions) -> Option<Finding> {
    let (first, others) = context.files.split_first()?;
    let folder = paths::parent(first.path());
    let number = number_of(folder)?;
    if is_feature(folder, versions.fork) {
        return None;
    }
    let with_number = |snapshot: &dyn Snapshot| {
        let siblings = snapshot.list(paths::parent(folder)).unwrap_or_default().into_iter().map(|entry| entry.path);
        siblings
            .filter(|other| number_of(other) == Some(number) && other != folder && is_feature(other, snapshot))
            .collect::<Vec<PathBuf>>()
    };
    // A feature that this branch has renamed or deleted no longer holds its number, although the base still has it.
    let added_to_base = || with_number(versions.tip?).into_iter().find(|other| !is_feature(other, versions.fork));
    if versions.tip.is_some_and(|tip| is_feature(folder, tip) && !context.earlier.is_merging) {
        return None;
    }
    let other = with_number(versions.now).into_iter().next().or_else(added_to_base)?;
    let message = format!("the feature number {number} is already used by {}", quoted(paths::name(&other)));
    let mut finding = Finding::new(Rule::DuplicateId, first.document.start(), message);
    for file in others {
        finding = finding.related(file.document.start(), "also in this feature");
    }
    let help = "rename this feature's folder and branch to start with the next free number";
    Some(finding.help(help).subject(format!("feature {number}")).warning())
}

/// The `012` of `012-search`. A folder that starts with a date or a time stamp has no number.
fn number_of(folder: &Path) -> Option<&str> {
    let (digits, rest) = split_digits(paths::name(folder));
    (digits.len() == 3 && (rest.is_empty() || rest.starts_with(['-', '_', ' ']))).then_some(digits)
}

fn is_feature(folder: &Path, snapshot: &dyn Snapshot) -> bool {
    [FILE_NAME, SPEC_NAME].iter().any(|name| snapshot.kind(&folder.join(name)).is_some())
}
