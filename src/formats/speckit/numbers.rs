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
    // In a merge, the clash may be new although the other side has the feature.
    let is_in_tip = versions.tip.is_some_and(|tip| !context.earlier.is_merging && is_feature(folder, tip));
    if is_in_tip || is_feature(folder, versions.fork) {
        return None;
    }
    let is_rival = |other: &PathBuf| other != folder && number_of(other) == Some(number);
    let here = siblings(folder, versions.now).filter(is_rival).find(|other| is_feature(other, versions.now));
    // A feature that this branch has renamed or deleted no longer holds its number, although the base still has it.
    let added_to_base = |tip| {
        siblings(folder, tip).filter(is_rival).find(|other| is_feature(other, tip) && !is_feature(other, versions.fork))
    };
    let other = here.or_else(|| added_to_base(versions.tip?))?;
    let message = format!("the feature number {number} is already used by {}", quoted(paths::name(&other)));
    let mut finding = Finding::new(Rule::DuplicateId, first.document.start(), message);
    for file in others {
        finding = finding.related(file.document.start(), "also in this feature");
    }
    let help = "rename this feature's folder and branch to start with the next free number";
    Some(finding.help(help).subject(format!("feature {number}")).warning())
}

fn siblings(folder: &Path, snapshot: &dyn Snapshot) -> impl Iterator<Item = PathBuf> {
    snapshot.list(paths::parent(folder)).unwrap_or_default().into_iter().map(|entry| entry.path)
}

/// The `012` of `012-search`. A folder that starts with a date or a time stamp has no number.
fn number_of(folder: &Path) -> Option<&str> {
    let (digits, rest) = split_digits(paths::name(folder));
    (digits.len() == 3 && (rest.is_empty() || rest.starts_with(['-', '_', ' ']))).then_some(digits)
}

fn is_feature(folder: &Path, snapshot: &dyn Snapshot) -> bool {
    [FILE_NAME, SPEC_NAME].iter().any(|name| snapshot.kind(&folder.join(name)).is_some())
}
