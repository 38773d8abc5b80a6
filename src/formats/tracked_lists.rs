//! Finds the task lists that a custom OpenSpec schema names in `apply.tracks`, such as `backend/todo.md`.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobMatcher};

use super::Finder;
use crate::model::snapshot::{FileKind, Snapshot};
use crate::syntax::Syntax;
use crate::text::paths;

/// The files that the schema of each of these changes tracks. `top` is the project's `openspec/`.
pub fn find(top: &Path, changes: impl FnOnce() -> Vec<PathBuf>, finder: &Finder) -> Vec<PathBuf> {
    let globs = globs_by_schema(top, finder);
    if globs.is_empty() {
        return Vec::new();
    }
    let default_schema = setting(finder.snapshot, &top.join("config.yaml"), "schema");
    let mut lists = Vec::new();
    for change in changes() {
        let own_schema = setting(finder.snapshot, &change.join(".openspec.yaml"), "schema");
        if let Some(glob) = own_schema.as_ref().or(default_schema.as_ref()).and_then(|name| globs.get(name)) {
            lists.extend(matching_files(&change, glob, finder));
        }
    }
    lists
}

fn globs_by_schema(top: &Path, finder: &Finder) -> HashMap<String, GlobMatcher> {
    let mut globs = HashMap::new();
    for folder in finder.folders(&top.join("schemas")) {
        let Some(tracks) = setting(finder.snapshot, &folder.join("schema.yaml"), "apply.tracks") else {
            continue;
        };
        match GlobBuilder::new(tracks.trim_start_matches("./")).literal_separator(true).build() {
            Ok(glob) => _ = globs.insert(paths::name(&folder).to_owned(), glob.compile_matcher()),
            Err(_) => log::debug!("skipping the schema in {}: its `apply.tracks` is not a glob", folder.display()),
        }
    }
    globs
}

fn matching_files(change: &Path, glob: &GlobMatcher, finder: &Finder) -> Vec<PathBuf> {
    let mut files = Vec::new();
    let mut folders = vec![change.to_path_buf()];
    while let Some(folder) = folders.pop() {
        for entry in finder.list(&folder) {
            match entry.kind {
                FileKind::Folder => folders.push(entry.path),
                FileKind::File if glob.is_match(paths::relative(&entry.path, change)) => files.push(entry.path),
                _ => {}
            }
        }
    }
    files
}

/// The text under `keys` in a YAML file. OpenSpec itself reports a file of settings that is broken.
fn setting(snapshot: &dyn Snapshot, path: &Path, keys: &str) -> Option<String> {
    let document = snapshot.document(0, path, Syntax::Yaml)?;
    document.root()?.at(keys)?.filled().map(String::from)
}
