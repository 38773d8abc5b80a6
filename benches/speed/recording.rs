//! The commands that record work, against a check of the same project.

use std::io::Result;
use std::path::Path;

use crate::inputs;
use crate::timing::{self, Run, compare};

const LOG_ADD: &str = "log add --type fix --phase build --what Mended --intent Mend";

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
        run
    };
    timing::heading();
    for (label, words) in [("`log add`", LOG_ADD), ("`task done`", "task done 1")] {
        compare(&format!("{label}, a plan and a log"), run(words), "`check`", run("check --format concise"))?;
    }
    Ok(())
}
