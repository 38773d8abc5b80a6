//! Notices that files or folders have changed on the disk, without reading them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// The time and the size. The size tells two changes within one tick of the clock apart.
type Stamp = Option<(SystemTime, u64)>;

#[derive(Clone, Default)]
pub struct Stamps(BTreeMap<PathBuf, Stamp>);

impl Stamps {
    pub fn of(paths: impl IntoIterator<Item = PathBuf>) -> Stamps {
        let mut stamps = Stamps::default();
        stamps.add(paths);
        stamps
    }

    /// Call this before the files are read, so that a change during the reading is noticed too. A known path keeps its stamp.
    pub fn add(&mut self, paths: impl IntoIterator<Item = PathBuf>) {
        for path in paths {
            self.0.entry(path).or_insert_with_key(|path| stamp_of(path));
        }
    }

    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.0.keys().map(PathBuf::as_path)
    }

    pub fn have_changed(&self) -> bool {
        self.0.iter().any(|(path, stamp)| stamp_of(path) != *stamp)
    }
}

fn stamp_of(path: &Path) -> Stamp {
    let metadata = path.metadata().ok()?;
    Some((metadata.modified().ok()?, metadata.len()))
}
