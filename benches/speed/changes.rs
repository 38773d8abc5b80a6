//! Commits and agent hooks in a project of 1,000 specs, where the cost must follow the change and not the project.

use std::fs;
use std::io::Result;
use std::path::{Path, PathBuf};

use serde_json::json;

use crate::timing::{self, Run, compare};
use crate::{git, inputs, specs};

pub const MANY: usize = 1_000;
const GATE: &str = "check --staged --only-new --changed .";
const SOURCE_FILE: &str = "src/main.rs";

/// `feature` is a folder with a real `spec.md` and `tasks.md`, to use in place of generated ones.
pub fn feature_files(feature: Option<&Path>) -> Result<[String; 2]> {
    let Some(folder) = feature else { return Ok(specs::spec_kit(0).map(|(_, text)| text)) };
    Ok([fs::read_to_string(folder.join("spec.md"))?, fs::read_to_string(folder.join("tasks.md"))?])
}

pub fn table(program: &Path, scratch: &Path, feature: Option<&Path>) -> Result<()> {
    let files = feature_files(feature)?;
    let one = repository(scratch.join("one spec"), &files, 1)?;
    let many = repository(scratch.join("many specs"), &files, MANY)?;
    let agentera = |words: &str, root: &Path| Run::new(program, words, &[0]).within(root);
    let hook = |root: &Path, payload: serde_json::Value| -> Result<Run> {
        let input = inputs::write(root.with_extension("json"), &payload.to_string())?;
        Ok(agentera("hook validate-artifact --host claude", root).reading(input))
    };
    timing::heading();

    for root in [&one, &many] {
        inputs::write(root.join(SOURCE_FILE), "fn main() { run() }\n")?;
        git::run(root, "add .", "")?;
    }
    let diff = Run::new("git", "diff --cached --quiet", &[1]).within(&many);
    compare("The gate, no plan changed", agentera(GATE, &many), "`git diff --cached --quiet`", diff)?;

    let after_write = |root: &Path| {
        let input = json!({"file_path": root.join(SOURCE_FILE), "content": "fn main() { run() }\n"});
        hook(root, json!({"hook_event_name": "PostToolUse", "cwd": root, "tool_name": "Write", "tool_input": input}))
    };
    compare(
        "The hook after a write to a source file",
        after_write(&many)?,
        "the same with one spec",
        after_write(&one)?,
    )?;

    let [_, tasks] = &files;
    for root in [&one, &many] {
        inputs::write(feature_folder(root, 1).join("tasks.md"), &change_one_box(tasks))?;
    }
    let at_stop = hook(&many, json!({"hook_event_name": "Stop", "cwd": many, "stop_hook_active": false}))?;
    let status = Run::new("git", "status --porcelain", &[0]).within(&many);
    compare("The hook at the end of a turn, one list changed", at_stop, "`git status --porcelain`", status)?;

    for root in [&one, &many] {
        git::run(root, "add .", "")?;
    }
    compare("The gate, one list changed", agentera(GATE, &many), "the same with one spec", agentera(GATE, &one))?;
    compare("`status`", agentera("status", &many), "`check`", agentera("check --format concise", &many))?;
    for words in ["status --base HEAD", "coverage"] {
        compare(
            &format!("`{words}`, one list changed"),
            agentera(words, &many),
            "`status`",
            agentera("status", &many),
        )?;
    }
    Ok(())
}

pub fn feature_folder(root: &Path, number: usize) -> PathBuf {
    root.join(format!("specs/{number:04}-loans"))
}

/// A Spec Kit project with `count` copies of one feature, all committed.
pub fn repository(root: PathBuf, [spec, tasks]: &[String; 2], count: usize) -> Result<PathBuf> {
    inputs::write(root.join(".specify/memory/constitution.md"), "# Constitution\n")?;
    inputs::write(root.join(SOURCE_FILE), "fn main() {}\n")?;
    for number in 1..=count {
        // Each copy differs, so that git stores each of them.
        let mark = format!("\n<!-- feature {number} -->\n");
        inputs::write(feature_folder(&root, number).join("spec.md"), &format!("{spec}{mark}"))?;
        inputs::write(feature_folder(&root, number).join("tasks.md"), &format!("{tasks}{mark}"))?;
    }
    // Git reads a file again on every run if the file is as new as the index.
    std::thread::sleep(std::time::Duration::from_secs(1));
    git::commit_all(&root).map(|()| root)
}

/// Ticks the first open box, or in a finished list rewords the first task.
fn change_one_box(tasks: &str) -> String {
    match tasks.contains("- [ ] T") {
        true => tasks.replacen("- [ ] T", "- [x] T", 1),
        false => tasks.replacen("] T001 ", "] T001 First, ", 1),
    }
}
