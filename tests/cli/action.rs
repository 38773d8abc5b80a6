//! The GitHub action's script, against a local folder of releases.

use crate::sandbox::{Ran, Sandbox, in_package};

const ARCHIVE: &str = "agentera-x86_64-unknown-linux-gnu.tar.gz";

/// A project with a warning, beside a release `v1` whose program calls the one under test, and a fake cargo.
fn released() -> Sandbox {
    let sandbox = Sandbox::from("examples/sound");
    sandbox.write(".agentera/plan.yaml", sandbox.read(".agentera/plan.yaml") + "taks: []\n");
    sandbox.write("releases/v1/agentera", "#!/bin/sh\nexec agentera \"$@\"\n");
    sandbox.write("tools/cargo", "#!/bin/sh\necho \"cargo $1 in $PWD\"\n");
    let pack = format!(
        "chmod +x agentera ../../tools/cargo && tar -czf {ARCHIVE} agentera && sha256sum {ARCHIVE} > SHA256SUMS"
    );
    assert_eq!(sandbox.shell(&format!("cd releases/v1 && {pack}")).status, 0);
    sandbox
}

/// `variables` are shell assignments, which overrule the usual ones.
fn step(sandbox: &Sandbox, name: &str, variables: &str) -> Ran {
    let action = in_package("");
    let action = action.display();
    sandbox.shell(&format!(
        "RUNNER_OS=Linux RUNNER_ARCH=X64 RUNNER_TEMP=$PWD/temp GITHUB_PATH=$PWD/path GITHUB_ACTION_PATH='{action}' \
         RELEASES=file://$PWD/releases ACTION_REF=v1 VERSION= CHECK_PATH=. CHECK_BASE= CHECK_ARGS= \
         PATH=$PWD/tools:$PATH {variables} bash '{action}/action/run' {name}"
    ))
}

fn is_installed(sandbox: &Sandbox) -> bool {
    sandbox.root.join("temp/agentera/bin/agentera").exists()
}

#[test]
fn the_archive_of_the_tag_is_installed_and_nothing_is_compiled() {
    let sandbox = released();
    let ran = step(&sandbox, "install", "");
    assert_eq!((ran.status, ran.stdout.as_str()), (0, ""));
    assert!(sandbox.read("path").ends_with("/temp/agentera/bin\n"));
    let ran = step(&sandbox, "check", "");
    assert!(ran.status == 0 && ran.stdout.starts_with("::warning file=.agentera/plan.yaml"), "{ran:?}");
}

#[test]
fn flags_are_split_at_all_white_space_and_never_expanded() {
    let sandbox = released();
    assert_eq!(step(&sandbox, "install", "").status, 0);
    assert_eq!(step(&sandbox, "check", r"CHECK_ARGS=$'--color never\r\n\t--strict\n'").status, 1);
    let ran = step(&sandbox, "check", "CHECK_ARGS='--edition *'");
    assert!(ran.status == 2 && ran.stderr.contains("'*'"), "{ran:?}");
}

#[test]
fn with_a_base_the_changes_go_to_the_job_summary_whether_the_check_passes_or_not() {
    let sandbox = released();
    assert_eq!(step(&sandbox, "install", "").status, 0);
    let work = "mkdir app && mv .agentera app && git init -q . && git add app && git commit -qm start \
                && cd app && agentera task done 2";
    assert_eq!(sandbox.shell(work).status, 0);
    for (variables, status) in [("CHECK_PATH=app/.agentera/plan.yaml", 0), ("CHECK_ARGS=--strict", 1)] {
        sandbox.write("summary", "");
        let ran = step(&sandbox, "check", &format!("GITHUB_STEP_SUMMARY=$PWD/summary CHECK_BASE=HEAD {variables}"));
        assert_eq!(ran.status, status, "{ran:?}");
        assert!(sandbox.read("summary").contains("- finished `2`: `Mail template`"), "{variables}: {ran:?}");
    }
    sandbox.write("summary", "");
    assert_eq!(step(&sandbox, "check", "GITHUB_STEP_SUMMARY=$PWD/summary").status, 0);
    assert_eq!(sandbox.read("summary"), "");
}

#[test]
fn an_archive_that_cannot_be_verified_fails_the_step() {
    for (damage, message) in [
        (format!("echo >> {ARCHIVE}"), "does not match its checksum"),
        ("sed -i.old s/x86_64/aarch64/ SHA256SUMS".into(), "does not match its checksum"),
        ("rm SHA256SUMS".into(), "but no SHA256SUMS"),
    ] {
        let sandbox = released();
        assert_eq!(sandbox.shell(&format!("cd releases/v1 && {damage}")).status, 0);
        let ran = step(&sandbox, "install", "");
        assert!(ran.status == 1 && ran.stdout.contains(message), "{damage}: {ran:?}");
        assert!(!is_installed(&sandbox), "{damage}");
    }
}

#[test]
fn a_failed_download_is_not_taken_for_a_missing_archive() {
    let ran = step(&released(), "install", "RELEASES=no-such-protocol://releases");
    assert!(ran.status == 1 && ran.stdout.contains("cannot download"), "{ran:?}");
}

#[test]
fn where_there_is_no_archive_it_compiles_once_and_outside_the_users_repository() {
    for variables in ["ACTION_REF=main", "ACTION_REF=", "RUNNER_ARCH=ARM64", "RUNNER_ARCH=X86"] {
        let sandbox = released();
        let ran = step(&sandbox, "install", variables);
        let folder = ran.stdout.split_once("cargo install in ").map(|(_, folder)| folder);
        let sandbox_name = sandbox.root.file_name().unwrap().to_str().unwrap();
        assert!(ran.status == 0 && folder.is_some_and(|folder| !folder.contains(sandbox_name)), "{variables}: {ran:?}");
        assert!(!step(&sandbox, "install", variables).stdout.contains("cargo"), "{variables}");
    }
}

#[test]
fn an_action_that_is_pinned_to_a_commit_downloads_the_version_that_it_is_given() {
    let sandbox = released();
    let ran = step(&sandbox, "install", "ACTION_REF=0123abc VERSION=v2");
    assert!(ran.status == 1 && ran.stdout.contains("release v2 has no archive"), "{ran:?}");
    assert_eq!(step(&sandbox, "install", "ACTION_REF=0123abc VERSION=v1").status, 0);
    assert!(is_installed(&sandbox));
}
