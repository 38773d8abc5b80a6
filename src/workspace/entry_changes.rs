//! `status --base`: finds the plans, logs and lists that have changed since a revision, and compares their versions.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::Workspace;
use super::changes::Changes;
use super::check::Moves;
use super::config::Config;
use super::select::{Selection, Selector};
use crate::formats::entry_changes::{self, EntryChange};
use crate::formats::{self, File, Member, Role};
use crate::model::error::Result;
use crate::model::index::Index;
use crate::model::snapshot::{FileKind, Snapshot};
use crate::store::git::{BaseCommits, Repository};
use crate::syntax::Syntax;

pub struct ChangedFile {
    /// The path as it is shown. A deleted file has its old path.
    pub path: String,
    pub entries: Vec<EntryChange>,
}

/// The changes in and below the folder `top` since the merge base of `base` and HEAD, sorted by path.
pub fn since(workspace: &Workspace, top: &Path, base: &str) -> Result<Vec<ChangedFile>> {
    let top = &workspace.absolute_in_git(top);
    let fork = BaseCommits::of_disk(&Repository::required_by("--base", top)?, base)?.fork;
    let mut changed = fork.changed_paths()?;
    changed.retain(|entry| !entry.is_ignored);
    let changes = Changes::new(changed.clone(), workspace.files, &fork, None);

    let mut selector = Selector::new(workspace.files).against(&fork, Some(&changes));
    selector.path(top, None)?;
    let now = selector.finish();
    let moves = Moves::find(&now, workspace.files, &fork, || changed.clone());
    let mut new_members = changed_members(&now, &changes);
    let mut projects = now.projects();
    projects.insert(top);
    let mut archived = Vec::from_iter(projects.into_iter().flat_map(|root| formats::archived(root, workspace.files)));
    archived.retain(|member| changes.includes(&member.path));
    let archived = Vec::from_iter(archived.into_iter().filter(|it| fork.kind(&moves.old_path(&it.path)).is_none()));
    new_members.retain(|member| archived.iter().all(|it| it.path != member.path));

    let mut old_paths: Vec<PathBuf> = new_members.iter().map(|member| moves.old_path(&member.path)).collect();
    old_paths.extend(changed.into_iter().map(|entry| entry.path).filter(|path| path.starts_with(top)));
    old_paths.retain(|path| fork.kind(path) == Some(FileKind::File));
    let mut selector = Selector::new(&fork).near(old_paths.iter().collect());
    old_paths.iter().for_each(|path| selector.member_or_loose_file(path));
    let before = selector.finish();

    // Only names and statuses are read, and those do not depend on a project's own settings.
    let config = Config::default();
    let read = |snapshot: &dyn Snapshot, member| -> Result<File> {
        let member: &Member = member;
        Ok(config.read(0, member, snapshot.read(&member.path)?).0)
    };
    let mut old_files = BTreeMap::new();
    for member in changed_members(&before, &changes) {
        old_files.insert(member.path.as_path(), read(&fork, member)?);
    }
    let mut pairs = Vec::new();
    for member in new_members {
        pairs.push((old_files.remove(moves.old_path(&member.path).as_path()), Some(read(workspace.files, member)?)));
    }
    pairs.extend(old_files.into_values().map(|old| (Some(old), None)));
    for member in &archived {
        let copy = read(workspace.files, member)?;
        let original = take_original(&mut pairs, &copy);
        pairs.push((original, Some(copy)));
    }
    fork.error().map_or(Ok(()), Err)?;

    let mut by_path: BTreeMap<String, Vec<EntryChange>> = BTreeMap::new();
    for (old, new) in &pairs {
        let Some(file) = new.as_ref().or(old.as_ref()) else { continue };
        let [Some(old), Some(new)] = [old, new].map(|file| file.as_ref().map_or(Some(Index::default()), File::index))
        else {
            continue;
        };
        let mut entries = entry_changes::between(&old, &new);
        // Decisions and audits are numbered as cycles are, but are not work.
        entries.retain(|_| file.kind.has_tasks || file.kind.has_cycles);
        if !entries.is_empty() {
            by_path.entry(workspace.display_path(file.path())).or_default().extend(entries);
        }
    }
    Ok(by_path.into_iter().map(|(path, entries)| ChangedFile { path, entries }).collect())
}

fn changed_members<'a>(selection: &'a Selection, changes: &Changes) -> Vec<&'a Member> {
    let is_read = |member: &&Member| member.role == Role::Checked && member.kind.syntax != Syntax::Unread;
    selection.members().filter(|member| member.is_selected && changes.includes(&member.path)).filter(is_read).collect()
}

/// Takes the old version of an archived plan out of its pair, so that its tasks count as finished and not as removed.
fn take_original<'a>(pairs: &mut [(Option<File<'a>>, Option<File<'a>>)], copy: &File) -> Option<File<'a>> {
    let continues = |new: &File, old: &File| new.index().zip(old.index()).is_some_and(|(new, old)| new.continues(&old));
    pairs.iter_mut().find_map(|(old, new)| {
        let is_still_there = |old: &File| new.as_ref().is_some_and(|new| continues(new, old));
        old.take_if(|old| old.kind == copy.kind && !is_still_there(old) && continues(copy, old))
    })
}
