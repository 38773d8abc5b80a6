//! Finds what a sparse checkout leaves out. Git still tracks those files, so they are neither lost nor free to create.

use std::collections::HashSet;
use std::path::Path;

use super::repository::Repository;
use crate::model::error::Result;
use crate::store::disk;
use crate::text::paths;

/// The files that are left out, and the folders in which every tracked file is. Paths start at the root, and use `/`.
#[derive(Default)]
pub(super) struct LeftOut(HashSet<String>);

impl LeftOut {
    pub fn of(repository: &Repository) -> Result<LeftOut> {
        // Most repositories have never been sparse, and this saves them a git process.
        if !repository.state_folder().join("info/sparse-checkout").exists() {
            return Ok(LeftOut::default());
        }
        let listing = repository.ask(&["ls-files", "-t", "-z"], "")?.unwrap_or_default();
        let listing = String::from_utf8_lossy(&listing);
        let mut absent = HashSet::new();
        let mut present = HashSet::new();
        for (tag, file) in listing.split('\0').filter_map(|row| row.split_once(' ')) {
            let is_absent = tag == "S" && !disk::exists(&repository.root.join(file));
            let group = if is_absent { &mut absent } else { &mut present };
            group.insert(file);
            group.extend(file.match_indices('/').map(|(slash, _)| &file[..slash]));
        }
        Ok(LeftOut(absent.difference(&present).map(|path| path.to_string()).collect()))
    }

    /// `folder` ends with `/`, unless it is the root.
    pub fn contains(&self, folder: &str, name: &str) -> bool {
        !self.0.is_empty() && self.0.contains(&format!("{folder}{name}"))
    }
}

/// Whether a new file at `path` would take the place of one that is left out. It also would if its folder at the top of
/// the project is left out whole: without `.agentera/`, nothing tells where the project keeps its log.
pub fn is_left_out(project: &Path, path: &Path) -> Result<bool> {
    let path = disk::with_real_folders(path);
    let Some(repository) = Repository::around(&path) else { return Ok(false) };
    let left_out = LeftOut::of(&repository)?;
    let project = disk::with_real_folders(project);
    for place in path.ancestors() {
        let matters = place == path || (paths::parent(place) == project && !disk::exists(place));
        if matters && left_out.contains("", &paths::relative(place, &repository.root)) {
            return Ok(true);
        }
    }
    Ok(false)
}
