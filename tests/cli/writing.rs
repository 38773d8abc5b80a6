//! Several programs that write to one project at the same time.

use std::fs::{File, TryLockError};
use std::io::Read;
use std::process::{Child, Stdio};

use crate::sandbox::{BINARY, Sandbox, files_in};

const PLAN: &str = ".agentera/plan.yaml";

/// A project whose plan has a fault with a fix, and that plan without the fault.
fn fixable() -> (Sandbox, String) {
    let sandbox = Sandbox::from("examples/sound");
    let sound = sandbox.read(PLAN);
    sandbox.write(PLAN, sound.replace("status: complete", "status: Complete"));
    (sandbox, sound)
}

fn start_fix(sandbox: &Sandbox) -> Child {
    let mut command = sandbox.command(BINARY);
    command.args(["check", "--fix"]).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap()
}

#[test]
fn a_file_that_changed_after_it_was_read_is_left_alone() {
    let (sandbox, _) = fixable();
    let newer = sandbox.read(PLAN) + "surprises: Written meanwhile.\n";
    // The run asks git about the log's commits after it has read the plan. Once asked, this git writes to the plan.
    sandbox.write(".git/bin/git", format!("#!/bin/sh\nread -r _ && echo 'surprises: Written meanwhile.' >> {PLAN}\n"));
    let ran = sandbox.shell("chmod +x .git/bin/git && PATH=$PWD/.git/bin:$PATH agentera check --fix");
    assert_eq!(ran.status, 2);
    assert!(ran.stderr.contains("changed after it was read"));
    assert_eq!(sandbox.read(PLAN), newer);
    assert_eq!(files_in(&sandbox.root).len(), 2);
}

#[test]
fn a_run_holds_the_lock_from_its_read_to_its_write_and_another_takes_its_turn() {
    let (sandbox, sound) = fixable();
    assert_eq!(sandbox.shell("git init -q && git add . && git commit -qm first").status, 0);
    // Backfill asks git about the commits that it has read. This git says so, and waits until the test closes its input.
    sandbox.write(".git/bin/git", "#!/bin/sh\necho >&3; read -r _ <&4; PATH=${PATH#*:} exec git \"$@\"\n");
    let script = "chmod +x .git/bin/git && PATH=$PWD/.git/bin:$PATH agentera check backfill --mode fix 3>&1 4<&0";
    let mut command = sandbox.command("sh");
    let mut first = command.args(["-c", script]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    first.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    assert!(matches!(File::open(sandbox.root.join(".git")).unwrap().try_lock(), Err(TryLockError::WouldBlock)));

    let second = start_fix(&sandbox);
    for output in [first, second].map(|child| child.wait_with_output().unwrap()) {
        assert!(output.status.success(), "{output:?}");
    }
    assert_eq!(sandbox.read(PLAN), sound);
}

#[test]
fn fix_reads_each_project_after_it_has_that_project_s_lock() {
    let (sandbox, sound) = fixable();
    let (faulty, addition) = (sandbox.read(PLAN), "surprises: Written meanwhile.\n");
    let plans = ["first", "second"].map(|project| format!("{project}/{PLAN}"));
    plans.iter().for_each(|plan| sandbox.write(plan, &faulty));
    let lock = File::open(sandbox.root.join("second")).unwrap();
    lock.lock().unwrap();
    let mut command = sandbox.command(BINARY);
    let fix = command.args(["check", "--fix", "first", "second"]).stdout(Stdio::null()).spawn().unwrap();

    // The run holds the lock of `first` while it waits for that of `second`. The pause lets it get that far.
    std::thread::sleep(std::time::Duration::from_millis(500));
    sandbox.write(&plans[1], faulty + addition);
    drop(lock);
    assert!(fix.wait_with_output().unwrap().status.success());
    assert_eq!(plans.map(|plan| sandbox.read(&plan)), [sound.clone(), sound + addition]);
}

#[test]
fn runs_at_once_all_succeed_and_leave_no_litter() {
    let (sandbox, sound) = fixable();
    let children: Vec<Child> = (0..8).map(|_| start_fix(&sandbox)).collect();
    for child in children {
        let output = child.wait_with_output().unwrap();
        assert!(output.status.success(), "{output:?}");
    }
    assert_eq!(sandbox.read(PLAN), sound);
    assert_eq!(files_in(&sandbox.root).len(), 2);
}
