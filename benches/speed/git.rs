//! Sets up repositories.

use std::io::{Error, Result, Seek, Write};
use std::path::Path;
use std::process::Command;

const SETTINGS: [&str; 6] = ["-c", "user.name=bench", "-c", "user.email=bench@example.com", "-c", "gc.auto=0"];

/// What git prints, less the last line break.
pub fn run(root: &Path, words: &str, input: &str) -> Result<String> {
    let mut stdin = tempfile::tempfile()?;
    stdin.write_all(input.as_bytes())?;
    stdin.rewind()?;
    let output = Command::new("git").args(SETTINGS).args(words.split(' ')).current_dir(root).stdin(stdin).output()?;
    match output.status.success() {
        true => Ok(String::from_utf8_lossy(&output.stdout).trim_end().into()),
        false => Err(Error::other(format!("git {words}: {}", String::from_utf8_lossy(&output.stderr)))),
    }
}

pub fn commit_all(root: &Path) -> Result<()> {
    ["init", "add .", "commit -m records"].iter().try_for_each(|words| run(root, words, "").map(drop))
}
