//! Repositories that are large in a way that has nothing to do with their plans, and changes that are large.

use std::io::Result;
use std::path::Path;

use crate::git;
use crate::inputs::{self, prose};
use crate::timing::{self, Run, compare};

const MANY: usize = 20_000;
const BOXES: usize = 10_000;
const CHECK: &str = "check --format concise";
const AGAINST_HEAD: &str = "check --format concise --base HEAD";

pub fn table(program: &Path, scratch: &Path) -> Result<()> {
    timing::heading();
    untracked_files(program, &scratch.join("untracked"))?;
    long_history(program, &scratch.join("commits"))?;

    let paths = String::from_iter((0..MANY).map(|number| format!(" src/part_{number}/mod.rs")));
    let one_line = [' ', 'x'].map(|mark| format!("- [{mark}] T001 Create{paths}\n"));
    ticks(program, &scratch.join("paths"), "a tick on a line of 20,000 missing files", one_line)?;
    let line = |number: usize, mark| format!("- [{mark}] T{number:05} {} in src/{number}.rs\n", prose(number, 6));
    let lists = [' ', 'x'].map(|mark| (1..=BOXES).map(|it| line(it, if it % 2 == 0 { mark } else { ' ' })).collect());
    ticks(program, &scratch.join("boxes"), "5,000 of 10,000 boxes ticked, each without its file", lists)
}

fn untracked_files(program: &Path, root: &Path) -> Result<()> {
    inputs::write(root.join(".agentera/plan.yaml"), &inputs::typical_plan())?;
    git::commit_all(root)?;
    for number in 0..MANY {
        inputs::write(root.join(format!("generated/{}/{number}.txt", number / 50)), "")?;
    }
    for words in [AGAINST_HEAD, "status --base HEAD"] {
        let status = Run::new("git", "status --porcelain --untracked-files=all", &[0]).within(root);
        let label = format!("`{}`, 20,000 untracked files", words.replace(" --format concise", ""));
        compare(&label, Run::new(program, words, &[0]).within(root), "`git status --untracked-files=all`", status)?;
    }
    Ok(())
}

/// The log names the first commit, so git must go through all the others to tell that it is still an ancestor.
fn long_history(program: &Path, root: &Path) -> Result<()> {
    std::fs::create_dir_all(root)?;
    git::run(root, "init --initial-branch main", "")?;
    let commit = |number: usize| {
        format!(
            "commit refs/heads/main\ncommitter bench <bench@example.com> {} +0000\ndata 0\n",
            1_700_000_000 + number
        )
    };
    git::run(root, "fast-import", &String::from_iter((0..MANY).map(commit)))?;
    let first = git::run(root, "rev-list --max-parents=0 HEAD", "")?;
    inputs::write(root.join(".agentera/plan.yaml"), &inputs::typical_plan())?;
    inputs::write(root.join(".agentera/progress.yaml"), &inputs::log(10, 6).replace("pending", &first))?;
    git::commit_all(root)?;
    for words in ["check", "status"] {
        let walk = Run::new("git", "merge-base --is-ancestor", &[0]).with([&first, "HEAD"]).within(root);
        let label = format!("`{words}`, a log that names the first of 20,000 commits");
        compare(&label, Run::new(program, words, &[0]).within(root), "`git merge-base --is-ancestor`", walk)?;
    }
    Ok(())
}

fn ticks(program: &Path, root: &Path, label: &str, [before, after]: [String; 2]) -> Result<()> {
    inputs::write(root.join(".specify/memory/constitution.md"), "# Constitution\n")?;
    let list = inputs::write(root.join("specs/001-loans/tasks.md"), &before)?;
    git::commit_all(root)?;
    inputs::write(list, &after)?;
    let [against_head, check] = [AGAINST_HEAD, CHECK].map(|words| Run::new(program, words, &[0, 1]).within(root));
    compare(&format!("`check --base HEAD`, {label}"), against_head, "`check`", check)
}
