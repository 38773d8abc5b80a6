//! Finds the files and projects that were moved since a base, so that they are compared with their old versions.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use crate::formats::{Member, Unit};
use crate::model::matching::{Identity, Match, Matching};
use crate::model::snapshot::{FileKind, Snapshot};
use crate::store::git::ChangedPath;
use crate::syntax::Syntax;
use crate::text::paths;
use crate::workspace::select::{Selection, Selector};

/// Both maps lead from the current path to the path in the base.
#[derive(Default)]
pub struct Moves {
    files: HashMap<PathBuf, PathBuf>,
    projects: HashMap<PathBuf, PathBuf>,
}

/// A file that only one of the two versions has.
struct Unpaired<'a> {
    path: &'a Path,
    project: Option<&'a PathBuf>,
    text: String,
}

impl Moves {
    /// `changed_paths` is only called if the selection has a file that the base lacks.
    pub fn find(
        selection: &Selection,
        now: &dyn Snapshot,
        base: &dyn Snapshot,
        changed_paths: impl FnOnce() -> Vec<ChangedPath>,
    ) -> Moves {
        let mut moves = Moves::default();
        if selection.members().all(|member| !is_missing_from(base, member)) {
            return moves;
        }
        let mut deleted: Vec<PathBuf> = changed_paths().into_iter().map(|entry| entry.path).collect();
        deleted.retain(|path| now.kind(path).is_none() && base.kind(path) == Some(FileKind::File));
        if deleted.is_empty() {
            return moves;
        }
        let mut selector = Selector::new(base).with_config(selection.config.clone()).near(deleted.iter().collect());
        deleted.iter().for_each(|path| selector.member_or_loose_file(path));
        let in_base = selector.finish();

        let mut added = unpaired_by_kind(selection, now, base);
        for (kind, old) in unpaired_by_kind(&in_base, base, now) {
            let new = added.remove(kind).unwrap_or_default();
            for (old, new) in pairs(&old, &new) {
                moves.files.insert(new.path.into(), old.path.into());
                if let (Some(old_root), Some(new_root)) = (old.project, new.project)
                    && !Selector::new(now).is_project(old_root)
                    && !Selector::new(base).is_project(new_root)
                {
                    moves.projects.insert(new_root.clone(), old_root.clone());
                }
            }
        }
        moves
    }

    /// The path that a file or a project had in the base.
    pub fn old_path(&self, path: &Path) -> PathBuf {
        let in_moved_project = || {
            let (new_root, old_root) = path.ancestors().find_map(|folder| self.projects.get_key_value(folder))?;
            Some(paths::resolve(old_root, path.strip_prefix(new_root).ok()?))
        };
        self.files.get(path).cloned().or_else(in_moved_project).unwrap_or_else(|| path.into())
    }

    /// The unit with the paths that its files had in the base.
    pub fn old_unit(&self, unit: &Unit) -> Unit {
        let old_member = |member: &Member| Member { path: self.old_path(&member.path), ..member.clone() };
        Unit {
            members: unit.members.iter().map(old_member).collect(),
            project: unit.project.as_deref().map(|root| self.old_path(root)),
            ..*unit
        }
    }
}

fn is_missing_from(version: &dyn Snapshot, member: &Member) -> bool {
    member.kind.syntax != Syntax::Unread && version.kind(&member.path).is_none()
}

/// The files of a selection in `own` that `other` does not have, by the name of their kind.
fn unpaired_by_kind<'a>(
    selection: &'a Selection,
    own: &dyn Snapshot,
    other: &dyn Snapshot,
) -> HashMap<&'static str, Vec<Unpaired<'a>>> {
    let (mut by_kind, mut seen) = (HashMap::<_, Vec<_>>::new(), HashSet::new());
    for job in &selection.jobs {
        for member in job.unit.members.iter().filter(|it| is_missing_from(other, it) && seen.insert(&it.path)) {
            let text = String::from_utf8_lossy(&own.bytes(&member.path).unwrap_or_default()).into();
            let file = Unpaired { path: &member.path, project: job.unit.project.as_ref(), text };
            by_kind.entry(member.kind.name).or_default().push(file);
        }
    }
    by_kind
}

/// Pairs old and new files of one kind. Their texts and names suggest a pair, and their lines confirm it.
fn pairs<'a>(old: &'a [Unpaired<'a>], new: &'a [Unpaired<'a>]) -> Vec<(&'a Unpaired<'a>, &'a Unpaired<'a>)> {
    let identity = |file: &Unpaired| {
        let name = format!("{}/{}", paths::name(paths::parent(file.path)), paths::name(file.path));
        Identity::new(&file.text).with_id(Some(name))
    };
    let suggested = Matching::new(&Vec::from_iter(old.iter().map(identity)), &Vec::from_iter(new.iter().map(identity)));
    let candidates = match (old, new) {
        ([old], [new]) => vec![(old, new)],
        _ => {
            old.iter().zip(suggested.in_new).filter_map(|(old, found)| Some((old, &new[found.likeliest()?]))).collect()
        }
    };
    candidates.into_iter().filter(|(old, new)| is_same_file(&old.text, &new.text)).collect()
}

/// Like git, this takes two files for one if most of their lines are the same. A line still counts after its box was
/// ticked or a few words were added.
fn is_same_file(old: &str, new: &str) -> bool {
    if old == new {
        return true;
    }
    let lines = |text: &str| -> Vec<Identity> { text.lines().map(Identity::new).filter(Identity::has_text).collect() };
    let (old, new) = (lines(old), lines(new));
    let matching = Matching::new(&old, &new);
    let is_kept = |&(line, found): &(&Identity, &Match)| {
        found.same().is_some() || found.likeliest().is_some_and(|index| new[index].has_text_of(line))
    };
    2 * old.iter().zip(&matching.in_new).filter(is_kept).count() > old.len().max(new.len())
}
