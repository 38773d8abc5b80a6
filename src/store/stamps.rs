//! Notices that files or folders have changed on the disk, without reading them.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// The time and the size. The size tells two changes within one tick of the clock apart.
type Stamp = Option<(SystemTime, u64)>;

#[derive(Default)]
pub struct Stamps(Vec<(PathBuf, Stamp)>);

impl Stamps {
    pub fn of(paths: Vec<PathBuf>) -> Stamps {
        let stamps = Vec::from_iter(paths.iter().map(|path| stamp_of(path)));
        Stamps(paths.into_iter().zip(stamps).collect())
    }

    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.0.iter().map(|(path, _)| path.as_path())
    }

    pub fn have_changed(&self) -> bool {
        self.0.iter().any(|(path, stamp)| stamp_of(path) != *stamp)
    }
}

fn stamp_of(path: &Path) -> Stamp {
    let metadata = path.metadata().ok()?;
    Some((metadata.modified().ok()?, metadata.len()))
}
