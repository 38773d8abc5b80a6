//! What a user waits for at a commit.

use std::fs;
use std::io::Result;
use std::path::{Path, PathBuf};

use crate::timing::{self, Run, compare};
use crate::{git, inputs};

const FILES: [&str; 2] = [".agentera/plan.yaml", ".agentera/progress.yaml"];
const CYCLES: usize = 10;

pub fn table(check: &Run, ryl: &Run, scratch: &Path, entities: Option<&Path>) -> Result<()> {
    let small = with_a_cycle_staged(scratch.join("small"), 0)?;
    let large = with_a_cycle_staged(scratch.join("large"), 100_000)?;
    let diff = Run::new("git", "diff --cached --quiet", &[1]);
    timing::heading();
    for (label, flags, root) in [
        ("a plan and a log", "--staged --only-new", &small),
        ("the same among 100,000 files", "--staged --only-new", &large),
        ("searching those 100,000 files", "--staged .", &large),
    ] {
        let label = format!("`check {flags}`, {label}");
        compare(&label, check.and(flags).within(root), "`git diff --cached --quiet`", diff.clone().within(root))?;
    }

    let records = entity_project(scratch.join("records"), entities)?;
    let label = format!("`check --staged`, {} entity files", inputs::all_in(&records.join(".agentera")).count());
    compare(&label, check.and("--staged").within(&records), "`check`", check.clone().within(&records))?;
    compare("`check`, a plan and a log", check.clone().within(&small), "ryl", ryl.with(FILES).within(&small))
}

/// A repository with a plan, a log whose cycles each name a real commit, and this many other files.
fn with_a_cycle_staged(root: PathBuf, others: usize) -> Result<PathBuf> {
    inputs::write(root.join(FILES[0]), &inputs::typical_plan())?;
    git::run(&root, "init", "")?;
    // Neither side looks at the other files on the disk, so they are only put in the index.
    let blob = git::run(&root, "hash-object -w --stdin", "fn main() {}")?;
    let entry =
        |index| format!("100644 {blob}\tsrc/module-{}/part-{}/file-{index}.rs\n", index / 1000, index / 50 % 20);
    git::run(&root, "update-index --index-info", &(0..others).map(entry).collect::<String>())?;
    let mut commits = Vec::new();
    for cycles in 1..=CYCLES {
        git::run(&root, "commit --allow-empty -m work", "")?;
        commits.push(git::run(&root, "rev-parse --short=10 HEAD", "")?);
        let name = |log: String, commit| log.replacen("commit: pending", &format!("commit: \"{commit}\""), 1);
        inputs::write(root.join(FILES[1]), &commits.iter().rev().fold(inputs::log(cycles, 6), name))?;
        git::run(&root, "add .agentera", "")?;
    }
    Ok(root)
}

fn entity_project(root: PathBuf, source: Option<&Path>) -> Result<PathBuf> {
    match source {
        Some(source) => inputs::all_in(source).try_for_each(|path| {
            let copy = root.join(".agentera").join(path.strip_prefix(source).unwrap_or(&path));
            inputs::write(copy, &fs::read_to_string(&path)?).map(drop)
        })?,
        None => inputs::entities(&root, 200)?,
    }
    git::commit_all(&root).map(|()| root)
}
