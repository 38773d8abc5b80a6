//! The writer against other writers.

use std::fs::File;
use std::process::{Child, Stdio};
use std::time::Duration;

use crate::sandbox::{BINARY, Sandbox, files_in};

const PLAN: &str = ".agentera/plan.yaml";

/// A project whose plan has a fault with a fix, and that plan without the fault.
fn fixable() -> (Sandbox, String) {
    let sandbox = Sandbox::from("examples/sound");
    let sound = sandbox.read(PLAN);
    sandbox.write(PLAN, sound.replace("status: complete", "status: Complete"));
    (sandbox, sound)
}

fn start_fix(sandbox: &Sandbox, paths: &[&str]) -> Child {
    let mut command = sandbox.command(BINARY);
    command.args(["check", "--fix"]).args(paths).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap()
}

#[test]
fn a_file_that_changed_after_it_was_read_is_left_alone() {
    let (sandbox, _) = fixable();
    let newer = sandbox.read(PLAN) + "surprises: Written meanwhile.\n";
    // The run asks git about the log's commits after it has read the plan. This git writes to the plan instead.
    sandbox.write(".git/bin/git", format!("#!/bin/sh\necho 'surprises: Written meanwhile.' >> {PLAN}\n"));
    let ran = sandbox.shell("chmod +x .git/bin/git && PATH=$PWD/.git/bin:$PATH agentera check --fix");
    assert_eq!(ran.status, 2);
    assert!(ran.stderr.contains("changed after it was read"));
    assert_eq!(sandbox.read(PLAN), newer);
    assert_eq!(files_in(&sandbox.root).len(), 2);
}

#[test]
fn a_run_waits_for_the_one_that_is_writing() {
    let (sandbox, sound) = fixable();
    let lock = File::open(&sandbox.root).unwrap();
    lock.lock().unwrap();
    let mut child = start_fix(&sandbox, &[]);
    std::thread::sleep(Duration::from_millis(300));
    assert_ne!(sandbox.read(PLAN), sound);
    lock.unlock().unwrap();
    assert!(child.wait().unwrap().success());
    assert_eq!(sandbox.read(PLAN), sound);
}

#[test]
fn runs_at_once_all_succeed_and_leave_no_litter() {
    let (sandbox, sound) = fixable();
    let children: Vec<Child> = (0..8).map(|_| start_fix(&sandbox, &[])).collect();
    for child in children {
        let output = child.wait_with_output().unwrap();
        assert!(output.status.success(), "{output:?}");
    }
    assert_eq!(sandbox.read(PLAN), sound);
    assert_eq!(files_in(&sandbox.root).len(), 2);
}
