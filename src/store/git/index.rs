//! Git's index, known by how it differs from HEAD, which git works out without walking either.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{BufRead, BufReader};

use super::objects::{Id, Object};
use super::process::{Process, failure};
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

/// The paths below `folder` whose last name starts with one of the lower-case `starts`, in any case, and their folders.
///
/// Git takes longer to match a few patterns than to print every name, so the names are sifted as they come.
pub fn search(repository: &Repository, folder: &str, starts: &[&str]) -> Result<BTreeSet<String>> {
    // Some editors set this variable for every hook, so a pathspec cannot count on magic.
    let mut command = repository.command(&["ls-files", "-z", "--", &format!("./{folder}")]);
    let mut git = Process::start("ls-files", command.env("GIT_LITERAL_PATHSPECS", "1"))?;
    let mut is_initial = [false; 256];
    starts.iter().flat_map(|start| start.bytes().take(1)).for_each(|initial| is_initial[usize::from(initial)] = true);
    let is_sought = |rest: &[u8]| {
        let has =
            |start: &&str| rest.get(..start.len()).is_some_and(|head| head.eq_ignore_ascii_case(start.as_bytes()));
        rest.first().is_some_and(|initial| is_initial[usize::from(initial.to_ascii_lowercase())])
            && starts.iter().any(has)
    };

    let (mut found, mut line) = (BTreeSet::new(), Vec::new());
    let (_, names) = git.pipes()?;
    let mut names = BufReader::with_capacity(1 << 16, names);
    while names.read_until(0, &mut line).map_err(|error| failure("ls-files", error))? > 0 {
        let mut start = 0;
        for end in memchr::memchr2_iter(b'/', 0, &line) {
            if is_sought(&line[start..end]) {
                let ends = [end, start.saturating_sub(1)].into_iter().filter(|&end| end > folder.len());
                found.extend(ends.map(|end| line[..end].to_vec()));
            }
            start = end + 1;
        }
        line.clear();
    }
    git.answer("")?;
    Ok(found.iter().map(|path| String::from_utf8_lossy(path).into()).collect())
}
