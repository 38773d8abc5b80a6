//! `cargo bench` prints the tables of `docs/performance.md`.

mod changes;
mod gate;
mod git;
mod growth;
mod inputs;
mod openspec;
mod peers;
mod recording;
mod repositories;
mod server;
mod specs;
mod timing;

use std::io::Result;
use std::path::{Path, PathBuf};
use std::process::Command;

use clap::{Parser, ValueEnum};
use peers::Peers;
use timing::Run;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    /// The commit gate, against git and a plain check
    Gate,
    /// The gate, the agent hooks and `status` among 1,000 specs
    Changes,
    /// `log add` and `task done`, against a check
    Recording,
    /// One plan and many files, against ryl
    Ryl,
    /// Against the validators of JSON Schema, and an empty process
    Validators,
    /// Ten times the input, and memory
    Growth,
    /// Many Kiro and Spec Kit specs, against few, against plans and against rumdl
    Specs,
    /// Against OpenSpec's validator, and ten times the changes
    Openspec,
    /// Keystrokes and requests in the language server, and its memory
    Server,
    /// Many untracked files, many commits and many ticks
    Repositories,
}

#[derive(Parser)]
struct Arguments {
    /// The tables to print [default: all]
    parts: Vec<Part>,
    /// A folder of plan*.yaml and progress*.yaml files, in place of generated ones
    #[arg(long)]
    files: Option<PathBuf>,
    /// The .agentera folder of a project in the entity layout, in place of a generated one
    #[arg(long)]
    entities: Option<PathBuf>,
    /// A Spec Kit feature's folder, to copy 1,000 times in place of a generated one
    #[arg(long)]
    feature: Option<PathBuf>,
    /// The program to time, such as a wheel's [default: that of `cargo build --release`]
    #[arg(long)]
    program: Option<PathBuf>,
    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

/// The program that `cargo bench` builds also has the features that the tests' dependencies turn on, and starts slower.
fn release_build() -> Result<PathBuf> {
    let mut build = Command::new(env!("CARGO"));
    peers::set_up(build.args(["build", "--release", "--locked"]).current_dir(env!("CARGO_MANIFEST_DIR")))?;
    Ok(env!("CARGO_BIN_EXE_agentera").into())
}

fn main() -> Result<()> {
    let arguments = Arguments::parse();
    let built = arguments.program.clone().map_or_else(release_build, Ok)?;
    let wants = |part| arguments.parts.is_empty() || arguments.parts.contains(&part);
    let peers = Peers { home: Path::new(env!("CARGO_TARGET_TMPDIR")).join("speed") };
    // Outside the repository, whose commits the logs would otherwise be checked against.
    let scratch = tempfile::tempdir()?;
    let scratch = scratch.path();
    // Users install a copy, and a copy starts faster than the file that the linker wrote.
    let program = scratch.join(built.file_name().unwrap_or_default());
    std::fs::copy(&built, &program)?;
    let check = Run::new(&program, "check", &[0, 1]);

    // Memory is measured first, because a child process inherits its parent's peak.
    if wants(Part::Growth) {
        growth::memory(&check, scratch)?;
    }
    // The shortest runs come next. A program starts slower once the system has had to read its pages again.
    if wants(Part::Ryl) || wants(Part::Validators) {
        let files = match &arguments.files {
            Some(folder) => inputs::plans_and_logs(folder),
            None => inputs::history(&scratch.join("history"), 500)?,
        };
        let check = check.and("--format concise");
        timing::heading();
        if wants(Part::Ryl) {
            peers.against_ryl(&check, &files)?;
        }
        if wants(Part::Validators) {
            peers.against_validators(&check, &program, &files)?;
        }
    }
    let feature = arguments.feature.as_deref();
    if wants(Part::Recording) {
        recording::table(&program)?;
    }
    if wants(Part::Gate) {
        gate::table(&check, &peers.ryl()?, scratch, arguments.entities.as_deref())?;
    }
    if wants(Part::Specs) {
        specs::tables(&check, &peers.rumdl()?, scratch, feature)?;
    }
    if wants(Part::Changes) {
        changes::table(&program, scratch, feature)?;
    }
    if wants(Part::Server) {
        server::tables(&program, scratch, feature)?;
    }
    if wants(Part::Openspec) {
        openspec::tables(&check, &peers, scratch)?;
    }
    if wants(Part::Repositories) {
        repositories::table(&program, scratch)?;
    }
    if wants(Part::Growth) {
        growth::tables(&check, scratch)?;
        growth::merges(&program, scratch)?;
    }
    Ok(())
}
