//! How Spec Kit is told which project and which feature to work on.

use std::path::{Path, PathBuf};

use super::SpecKit;
use crate::formats::task_list::Dialect;
use crate::model::snapshot::{FileKind, Snapshot};
use crate::text::BOM;

/// Names the project's folder, from the working directory.
pub const PROJECT_VARIABLE: &str = "SPECIFY_INIT_DIR";
/// Names the feature's folder, from the project's folder.
pub const FEATURE_VARIABLE: &str = "SPECIFY_FEATURE_DIRECTORY";
/// Where Spec Kit records the feature that it created or used last.
pub const FEATURE_FILE: &str = ".specify/feature.json";

pub fn is_project(folder: &Path, snapshot: &dyn Snapshot) -> bool {
    snapshot.is_folder(&folder.join(SpecKit::MARKER))
}

/// The folder that [`FEATURE_FILE`] names, as it is written. None if the file is missing or does not parse.
pub fn recorded(project: &Path, snapshot: &dyn Snapshot) -> Option<PathBuf> {
    let path = project.join(FEATURE_FILE);
    if snapshot.kind(&path) != Some(FileKind::File) {
        return None;
    }
    let text = String::from_utf8(snapshot.bytes(&path).ok()?).ok()?;
    let json: serde_json::Value = serde_json::from_str(text.trim_start_matches(BOM)).ok()?;
    let folder = json.get("feature_directory")?.as_str()?;
    if folder.is_empty() {
        return None;
    }
    Some(folder.replace('\\', "/").into())
}
