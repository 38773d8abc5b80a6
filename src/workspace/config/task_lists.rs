//! Finds the Markdown lists that a project names under `task_lists` in its configuration.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use globset::{Glob, GlobBuilder};
use serde::{Deserialize, Deserializer};

use crate::formats::{self, Finder, Kind, Member, Role, Unit};
use crate::model::error::{Error, Result};
use crate::model::snapshot::{FileKind, Snapshot};
use crate::store::disk::Ignored;
use crate::text::words::{self, quoted};
use crate::text::{keyword, paths};
use crate::workspace::Workspace;
use crate::workspace::select::Selection;

const WILDCARDS: [char; 4] = ['*', '?', '[', '{'];

/// One entry of `task_lists`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an entry such as `{path: \"docs/plans/*.md\"}`")]
pub struct ListSetting {
    #[serde(deserialize_with = "read_glob")]
    path: Glob,
    #[serde(default = "default_kind", deserialize_with = "read_kind")]
    kind: &'static Kind,
}

fn default_kind() -> &'static Kind {
    &formats::CHECKLIST
}

fn read_kind<'de, D: Deserializer<'de>>(deserializer: D) -> Result<&'static Kind, D::Error> {
    keyword::read(deserializer, |name| {
        formats::LIST_KINDS.into_iter().find(|kind| kind.name == name).ok_or_else(|| {
            let choices = words::list(formats::LIST_KINDS.map(|kind| quoted(kind.name)), "or");
            format!("unknown kind of list {}; write {choices}", quoted(name))
        })
    })
}

fn read_glob<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Glob, D::Error> {
    keyword::read(deserializer, |written| {
        let is_absolute = written.starts_with(['/', '\\', '~']) || written.get(1..2) == Some(":");
        if is_absolute || written.split(['/', '\\', '{', ',', '}']).any(|part| part == "..") {
            return Err(format!("{} leaves the project; give a glob from the project's root", quoted(written)));
        }
        let parts: Vec<&str> = written.split('/').filter(|part| !matches!(*part, "" | ".")).collect();
        GlobBuilder::new(&parts.join("/")).literal_separator(true).build().map_err(|error| error.to_string())
    })
}

/// Adds a unit for each list that `settings` match. A file that is in one of `units` already keeps its kind.
pub fn add_units(root: &Path, settings: &[ListSetting], finder: &Finder, units: &mut Vec<Unit>) {
    if settings.is_empty() {
        return;
    }
    let mut claimed: HashSet<PathBuf> = units.iter().flat_map(|unit| &unit.members).map(|it| it.path.clone()).collect();
    for setting in settings {
        let format = formats::format_of(setting.kind);
        for path in finder.or_report(setting.matching_files(root, finder)) {
            if format.kind_beside_list(&path).is_some() || !claimed.insert(path.clone()) {
                continue;
            }
            let mut members = vec![Member::new(&path, setting.kind)];
            // A plain checklist is read alone, so its folder need not be listed.
            if format.kinds().len() > 1 {
                for other in finder.files(paths::parent(&path), &|other| format.kind_beside_list(other).is_some()) {
                    // Two lists in one folder share these files, which must be checked only once.
                    let role = if claimed.insert(other.clone()) { Role::Checked } else { Role::Context };
                    members.extend(format.kind_beside_list(&other).map(|kind| Member::new(&other, kind).in_role(role)));
                }
            }
            units.push(Unit::new(format, members));
        }
    }
}

/// An entry of `task_lists` that matches no file, which is often a typing error.
pub struct UnmatchedSetting {
    project: PathBuf,
    glob: String,
}

impl UnmatchedSetting {
    pub fn describe(&self, workspace: &Workspace) -> String {
        let mut text = format!("`task_lists` has the path {}, which matches no file", quoted(&self.glob));
        if self.project != workspace.folder {
            text += &format!(" in {}", quoted(&workspace.display_path(&self.project)));
        }
        if self.glob.contains('\\') {
            text += "; write `/` between folders";
        }
        text
    }
}

/// The settings that match no file, in the projects that are selected as a whole.
pub fn unmatched(selection: &Selection, snapshot: &dyn Snapshot) -> Vec<UnmatchedSetting> {
    let mut unmatched = Vec::new();
    for project in BTreeSet::from_iter(&selection.whole_projects) {
        let Some(config) = selection.configs.get(&Some(project.clone())) else { continue };
        for setting in &config.task_lists {
            if setting.matching_files(project, &Finder::new(snapshot, None)).is_ok_and(|files| files.is_empty()) {
                unmatched.push(UnmatchedSetting { project: project.clone(), glob: setting.path.glob().into() });
            }
        }
    }
    unmatched
}

impl ListSetting {
    /// The glob, narrowed to Markdown files if it matches any file name.
    pub fn glob_of_lists(&self) -> String {
        match self.path.glob() {
            glob if glob.ends_with("**") => format!("{glob}/*.md"),
            glob if glob.ends_with('*') => format!("{glob}.md"),
            glob => glob.into(),
        }
    }

    fn matching_files(&self, root: &Path, finder: &Finder) -> Result<Vec<PathBuf>> {
        let snapshot = finder.snapshot;
        let parts: Vec<&str> = self.path.glob().split('/').collect();
        let (fixed, wild) = parts.split_at(parts.iter().take_while(|part| !part.contains(WILDCARDS)).count());
        let top = paths::resolve(root, fixed.join("/"));
        if snapshot.leads_out_of(root, &top) {
            return Err(self.leaves_project(&top));
        }
        if wild.is_empty() {
            if snapshot.is_folder(&top) {
                return Err(Error::about(&top, "is a folder; in `task_lists`, end its path with `/*.md`"));
            }
            return Ok(Vec::from_iter(finder.has_file(&top).then_some(top)));
        }
        if !finder.is_in_focus(&top) {
            return Ok(Vec::new());
        }
        let depth = if self.path.glob().contains("**") { usize::MAX } else { wild.len() };
        let matcher = self.path.compile_matcher();
        // `docs/plans/*` is not meant to include the images there.
        let takes_any_name = self.path.glob().ends_with('*');
        let is_match = |path: &Path| {
            matcher.is_match(path.strip_prefix(root).unwrap_or(path))
                && (!takes_any_name || paths::has_extension(path, "md"))
        };
        let (mut found, mut folders, mut ignored) = (Vec::new(), vec![(top, depth)], None);
        let mut is_skipped = |folder: &Path| {
            paths::name(folder) == ".git" || ignored.get_or_insert_with(|| Ignored::below(root)).hides(folder)
        };
        while let Some((folder, depth)) = folders.pop() {
            // A list may be checked with the files beside it, so it is wanted even if only one of those is in the focus.
            for entry in finder.list(&folder) {
                match entry.kind {
                    // A link to a folder is not followed, because it may lead in a circle.
                    FileKind::Folder if depth > 1 && finder.is_in_focus(&entry.path) && !is_skipped(&entry.path) => {
                        folders.push((entry.path, depth - 1));
                    }
                    FileKind::File if is_match(&entry.path) => found.push(entry.path),
                    FileKind::Link | FileKind::Other if is_match(&entry.path) => {
                        if snapshot.leads_out_of(root, &entry.path) {
                            finder.report(self.leaves_project(&entry.path));
                        } else if finder.has_file(&entry.path) {
                            found.push(entry.path);
                        }
                    }
                    _ => {}
                }
            }
        }
        Ok(found)
    }

    fn leaves_project(&self, path: &Path) -> Error {
        Error::about(
            path,
            format!("is a link out of the project, so `task_lists` may not name {}", quoted(self.path.glob())),
        )
    }
}
