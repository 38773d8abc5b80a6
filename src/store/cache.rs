//! Remembers for a week, in the user's cache folder, which stops of an agent a hook has blocked.

use std::fs::{self, DirEntry, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::Duration;

use etcetera::BaseStrategy;

const KEPT_FOR: Duration = Duration::from_secs(7 * 24 * 60 * 60);

/// Creates an empty file named after `key`. False if the file already exists or cannot be created.
pub fn is_first_time(key: impl Hash) -> bool {
    let Ok(folders) = etcetera::choose_base_strategy() else { return false };
    let folder = folders.cache_dir().join("agentera").join("stops");
    let age = |entry: &DirEntry| entry.metadata().ok()?.modified().ok()?.elapsed().ok();
    for entry in fs::read_dir(&folder).into_iter().flatten().flatten().filter(|entry| age(entry) > Some(KEPT_FOR)) {
        let _ = fs::remove_file(entry.path());
    }
    let mut hasher = DefaultHasher::new();
    key.hash(&mut hasher);
    fs::create_dir_all(&folder).and_then(|()| File::create_new(folder.join(hasher.finish().to_string()))).is_ok()
}
