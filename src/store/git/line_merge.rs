//! Git's own merge by lines, and the setting that says how it draws a conflict.

use std::fs;
use std::path::Path;

use super::Repository;
use super::process::failure;
use crate::model::error::Result;
use crate::text::three_way::{Side, ThreeWay};

const COMMAND: &str = "merge-file";
/// `git merge-file` exits with the number of conflicts, up to this many. A higher status is a failure.
const MAX_COUNTED_CONFLICTS: i32 = 127;

pub struct LineMerge {
    pub text: Vec<u8>,
    pub has_conflicts: bool,
}

/// Runs `git merge-file` with the settings that apply in `folder`, which need not be in a repository.
pub fn merge_lines(folder: &Path, texts: ThreeWay<&[u8]>, marker_size: usize) -> Result<LineMerge> {
    let scratch = tempfile::tempdir().map_err(|error| failure(COMMAND, error))?;
    let mut command = git_in(folder).command(&[COMMAND, "--stdout", &format!("--marker-size={marker_size}")]);
    for (side, label) in [(Side::Ours, "ours"), (Side::Base, "base"), (Side::Theirs, "theirs")] {
        let path = scratch.path().join(label);
        fs::write(&path, texts[side]).map_err(|error| failure(COMMAND, error))?;
        command.args(["-L", label]).arg(path);
    }
    let output = command.output().map_err(|error| failure(COMMAND, format!("cannot start git: {error}")))?;
    match output.status.code() {
        Some(count @ 0..=MAX_COUNTED_CONFLICTS) => Ok(LineMerge { text: output.stdout, has_conflicts: count > 0 }),
        // Git names the temporary file, which would mean nothing to the user.
        _ if Side::ALL.iter().any(|&side| texts[side].contains(&0)) => Err(failure(COMMAND, "the file is binary")),
        _ => Err(failure(COMMAND, String::from_utf8_lossy(&output.stderr).lines().next().unwrap_or_default())),
    }
}

/// Whether `merge.conflictStyle` asks for the lines of the base in each conflict.
pub fn shows_base_in_conflicts(folder: &Path) -> bool {
    let style = git_in(folder).line(&["config", "merge.conflictStyle"]).ok().flatten();
    matches!(style.as_deref(), Some("diff3" | "zdiff3"))
}

fn git_in(folder: &Path) -> Repository {
    Repository::around(folder).unwrap_or_else(|| Repository { root: folder.into() })
}
