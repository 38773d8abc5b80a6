//! Git's index, known by how it differs from HEAD, which git works out without walking either.

use std::collections::{BTreeMap, BTreeSet};

use super::objects::{Id, Object};
use super::process::Process;
use super::repository::Repository;
use crate::model::error::Result;

/// By path from the root, with `/`. None for what is deleted.
pub type Changes = BTreeMap<String, Option<Object>>;

/// Like a commit, this leaves out what `git add -N` has only announced.
pub fn start_diff(repository: &Repository) -> Result<Process> {
    repository.start(&["diff", "--cached", "--raw", "-z", "--no-abbrev", "--no-renames", "--ignore-submodules=none"])
}

pub fn changes(diff: Process) -> Result<Changes> {
    let output = diff.answer("")?.unwrap_or_default();
    let output = String::from_utf8_lossy(&output);
    let (mut fields, mut changes) = (output.split('\0'), Changes::new());
    while let (Some(details), Some(path)) = (fields.next(), fields.next()) {
        let [_, mode, _, id, status] = details.split(' ').collect::<Vec<_>>()[..] else { continue };
        let object = match status {
            "D" => None,
            "U" => Some(Object::Unmerged),
            _ => Some(Object::new(mode.as_bytes(), Id(id.into()))),
        };
        changes.insert(path.into(), object);
    }
    Ok(changes)
}

/// The paths below `folder` whose last name starts with one of `starts`, in any letter case, and their folders.
///
/// Git takes longer to match a few patterns than to print every name, so the names are sifted here.
pub fn search(repository: &Repository, folder: &str, starts: &[&str]) -> Result<BTreeSet<String>> {
    let names = repository.ask(&["ls-files", "-z", "--", &format!(":(top,literal){folder}")], "")?.unwrap_or_default();
    let mut is_initial = [false; 256];
    for initial in starts.iter().filter_map(|start| start.bytes().next()) {
        is_initial[usize::from(initial.to_ascii_lowercase())] = true;
    }
    let is_sought = |name: &[u8]| {
        let has =
            |start: &&str| name.get(..start.len()).is_some_and(|head| head.eq_ignore_ascii_case(start.as_bytes()));
        name.first().is_some_and(|initial| is_initial[usize::from(initial.to_ascii_lowercase())])
            && starts.iter().any(has)
    };
    let (mut found, mut path_start, mut name_start) = (BTreeSet::new(), 0, 0);
    for name_end in memchr::memchr2_iter(b'/', 0, &names) {
        if is_sought(&names[name_start..name_end]) {
            let ends =
                [name_end, name_start.saturating_sub(1)].into_iter().filter(|&end| end > path_start + folder.len());
            found.extend(ends.map(|end| &names[path_start..end]));
        }
        name_start = name_end + 1;
        if names[name_end] == 0 {
            path_start = name_start;
        }
    }
    Ok(found.into_iter().map(|path| String::from_utf8_lossy(path).into()).collect())
}
