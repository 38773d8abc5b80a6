//! The commands that record work, against a check of the same project.

use std::io::Result;
use std::path::Path;

use crate::timing::{self, Run, compare};
use crate::{git, inputs};

const LOG_ADD: &str = "log add --type fix --phase build --what Mended --intent Mend";
const WORKTREES: usize = 20;

pub fn table(program: &Path) -> Result<()> {
    // In memory, where a sync costs nothing. Its time on a disk is the disk's, not the program's.
    let project = tempfile::tempdir_in("/dev/shm").or_else(|_| tempfile::tempdir())?;
    // The log is full, so that each new cycle compacts it.
    let files = [("plan.yaml", inputs::typical_plan()), ("progress.yaml", inputs::log(10, 6))];
    let mut restores = Vec::new();
    for (name, text) in files {
        restores.push((inputs::write(project.path().join(".agentera").join(name), &text)?, text.into_bytes()));
    }
    let run = |words: &str| {
        let mut run = Run::new(program, words, &[0]).within(project.path());
        run.restores.clone_from(&restores);
        run.creates = Some(project.path().join(".agentera/archive"));
        run
    };
    timing::heading();
    for (label, words) in [("`log add`", LOG_ADD), ("`task done`", "task done 1")] {
        compare(&format!("{label}, a plan and a log"), run(words), "`check`", run("check --format concise"))?;
    }
    let (beside_others, alone) = (claim(program, project.path(), WORKTREES)?, claim(program, project.path(), 0)?);
    compare(&format!("`task start --next` beside {WORKTREES} worktrees"), beside_others, "The same with none", alone)
}

/// A claim in a repository whose other worktrees have each made a commit and started a task.
fn claim(program: &Path, scratch: &Path, worktrees: usize) -> Result<Run> {
    let (root, text) = (scratch.join(format!("beside-{worktrees}")), inputs::parallel_plan(WORKTREES + 4));
    let plan = inputs::write(root.join(".agentera/plan.yaml"), &text)?;
    git::commit_all(&root)?;
    let claim = Run::new(program, "task start --next", &[0]);
    for number in 0..worktrees {
        let name = format!("agent-{number}");
        git::run(&root, &format!("worktree add -b {name} ../{name}"), "")?;
        git::run(&scratch.join(&name), &format!("commit --allow-empty -m {name}"), "")?;
        claim.clone().within(&scratch.join(&name)).time()?;
    }
    let mut claim = claim.within(&root);
    claim.restores = vec![(plan, text.into_bytes())];
    Ok(claim)
}
