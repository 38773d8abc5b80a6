//! Finds out which paths git ignores by reading the ignore files, which is faster than starting git.

use std::path::Path;

use ignore::{IncrementalIgnore, WalkBuilder};

use super::disk::blocking_ignore_file;

/// Outside a repository, nothing is ignored.
pub struct Ignored(Vec<IncrementalIgnore>);

impl Ignored {
    pub fn below(root: &Path) -> Ignored {
        Ignored(WalkBuilder::new(root).hidden(false).ignore(false).build_matchers())
    }

    /// Whether a file or a folder at `path` would be ignored. True if the ignore files cannot be read.
    pub fn covers(&mut self, path: &Path) -> bool {
        path.ancestors().find_map(blocking_ignore_file).is_some()
            || self.0.iter_mut().any(|matcher| {
                let Ok(relative) = path.strip_prefix(matcher.root()) else { return true };
                [false, true].into_iter().any(|is_folder| matcher.matched(relative, is_folder).is_ignore())
            })
    }
}
