//! Finds the files and projects that were moved since a base, so that they are compared with their old versions.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use crate::formats::{self, Member, Unit};
use crate::model::matching::{Identity, Matching};
use crate::model::snapshot::{FileKind, Snapshot};
use crate::store::git::ChangedPath;
use crate::syntax::Syntax;
use crate::text::paths;
use crate::workspace::config::Configs;
use crate::workspace::select::{Selection, Selector};

/// A single line, such as a heading, is too likely to be in an unrelated file too.
const FEWEST_LINES_OF_SHORTENED_FILE: usize = 2;

/// Both maps lead from the current path to the path in the base.
#[derive(Default)]
pub struct Moves {
    files: HashMap<PathBuf, PathBuf>,
    /// Projects, and the folders such as `.agentera/` that were moved out of a project that remains.
    folders: HashMap<PathBuf, PathBuf>,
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
        let mut selector = Selector::new(base)
            .with_configs(Configs::new(selection.configs.named.clone()))
            .near(deleted.iter().collect());
        selector.known_files(&deleted);
        let in_base = selector.finish();

        let mut added = unpaired_by_kind(selection, now, base);
        for (kind, old) in unpaired_by_kind(&in_base, base, now) {
            let new = added.remove(kind).unwrap_or_default();
            for (old, new) in pairs(&old, &new) {
                log::debug!("taking {} for {} of the base", new.path.display(), old.path.display());
                moves.files.insert(new.path.into(), old.path.into());
                let Some((old_root, new_root)) = old.project.zip(new.project) else { continue };
                if !Selector::new(now).is_project(old_root) && !Selector::new(base).is_project(new_root) {
                    moves.folders.insert(new_root.clone(), old_root.clone());
                } else {
                    let folders = formats::markers().map(|marker| (new_root.join(marker), old_root.join(marker)));
                    moves.folders.extend(folders.filter(|(to, from)| {
                        new.path.starts_with(to) && now.kind(from).is_none() && base.kind(to).is_none()
                    }));
                }
            }
        }
        moves
    }

    /// The path that a file or a project had in the base.
    pub fn old_path(&self, path: &Path) -> PathBuf {
        let in_moved_folder = || {
            let (new_root, old_root) = path.ancestors().find_map(|folder| self.folders.get_key_value(folder))?;
            Some(paths::resolve(old_root, path.strip_prefix(new_root).ok()?))
        };
        self.files.get(path).cloned().or_else(in_moved_folder).unwrap_or_else(|| path.into())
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

type Pair<'a> = (&'a Unpaired<'a>, &'a Unpaired<'a>);

/// Pairs old and new files of one kind.
fn pairs<'a>(old: &'a [Unpaired<'a>], new: &'a [Unpaired<'a>]) -> Vec<Pair<'a>> {
    // A project that keeps its name is the same project. Its texts are a worse guide, since several projects may have
    // been started from one template.
    let (old_by_path, new_by_path) = (by_path_from_project(old), by_path_from_project(new));
    let same_path = old_by_path.iter().filter_map(|(path, old)| Some(((*old)?, (*new_by_path.get(path)?)?)));
    let mut pairs: Vec<Pair> = same_path.collect();

    let paired: HashSet<&Path> = pairs.iter().flat_map(|(old, new)| [old.path, new.path]).collect();
    let [old, new] = [old, new].map(|files| Vec::from_iter(files.iter().filter(|file| !paired.contains(file.path))));
    pairs.extend(pairs_by_text(&old, &new));
    pairs
}

/// Each file under its path from its project's folder on, such as `web/.agentera/plan.yaml`. None if several have that path.
fn by_path_from_project<'a>(files: &'a [Unpaired<'a>]) -> BTreeMap<&'a Path, Option<&'a Unpaired<'a>>> {
    let mut by_path = BTreeMap::new();
    for file in files {
        if let Some(path) = file.project.and_then(|root| file.path.strip_prefix(root.parent()?).ok()) {
            by_path.entry(path).and_modify(|known| *known = None).or_insert(Some(file));
        }
    }
    by_path
}

/// The texts and names of the files suggest a pair, and their lines confirm it.
fn pairs_by_text<'a>(old: &[&'a Unpaired<'a>], new: &[&'a Unpaired<'a>]) -> Vec<Pair<'a>> {
    let identity = |file: &&Unpaired| {
        let name = format!("{}/{}", paths::name(paths::parent(file.path)), paths::name(file.path));
        Identity::new(&file.text).with_id(Some(name))
    };
    let suggested = Matching::new(&Vec::from_iter(old.iter().map(identity)), &Vec::from_iter(new.iter().map(identity)));
    let candidates = match (old, new) {
        (&[old], &[new]) => vec![(old, new)],
        _ => {
            old.iter().zip(suggested.in_new).filter_map(|(&old, found)| Some((old, new[found.likeliest()?]))).collect()
        }
    };
    candidates.into_iter().filter(|(old, new)| is_same_file(&old.text, &new.text)).collect()
}

/// Like git, this takes two files for one if most of their lines are the same. A line still counts after its box was
/// ticked or a few words were added. A file that only lost lines is the same too, so that a move does not hide a loss.
fn is_same_file(old: &str, new: &str) -> bool {
    if old == new {
        return true;
    }
    let (old, new) = (distinctive_lines(old), distinctive_lines(new));
    let matching = Matching::new(&old, &new);
    let mut kept = 0;
    for (line, found) in old.iter().zip(&matching.in_new) {
        let Some(index) = found.likeliest() else { continue };
        if new[index].has_words_of(line) || line.has_words_of(&new[index]) {
            kept += 1;
        }
    }
    2 * kept > old.len().max(new.len()) || (kept == new.len() && kept >= FEWEST_LINES_OF_SHORTENED_FILE)
}

/// The lines that hold a phrase, or else all lines. Most lines of a short plan, such as `status: pending`, are in every plan.
fn distinctive_lines(text: &str) -> Vec<Identity<'_>> {
    let has_phrase = |line: &&str| !line.is_ascii() || line.split_whitespace().filter(|word| *word != "-").count() > 2;
    let has_any_phrase = text.lines().any(|line| has_phrase(&line));
    text.lines()
        .filter(|line| !has_any_phrase || has_phrase(line))
        .map(Identity::new)
        .filter(Identity::has_text)
        .collect()
}
