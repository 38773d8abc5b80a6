//! `cargo bench [-- FOLDER]` prints the tables of `docs/performance.md`.

mod inputs;
mod timing;

use std::io::{Error, Result};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use timing::{Run, medians};

const PEERS: [&str; 3] = ["ryl==0.26.1", "sourcemeta-jsonschema==17.3.0", "check-jsonschema==0.40.0"];
const TYPICAL_BYTES: u64 = 15_000;
const MODES: [&str; 6] =
    ["--format concise", "--format pretty", "--format json", "--format github", "--format sarif", "--fix"];

fn agentera(words: &str) -> Run {
    Run::new(env!("CARGO_BIN_EXE_agentera"), words, &[0, 1])
}

fn main() -> Result<()> {
    let home = Path::new(env!("CARGO_TARGET_TMPDIR")).join("speed");
    // Outside the repository, whose commits the logs would otherwise be checked against.
    let scratch = tempfile::tempdir()?;
    let files = match env::args().skip(1).find(|argument| !argument.starts_with('-')) {
        Some(folder) => plans_and_logs(Path::new(&folder)),
        None => inputs::history(&scratch.path().join("history"), 500)?,
    };
    // First, because a child's peak starts from its parent's.
    let plan = inputs::write(scratch.path().join("plan-large.yaml"), &inputs::long_plan(50_000))?;
    let peak = agentera("check --format concise").with([&plan]).peak_megabytes()?;

    against_peers(&home, &files)?;
    growth(scratch.path())?;
    println!("\nA plan of 50,000 tasks ({}) peaks at {peak:.0} MB.", size(&[plan]));
    Ok(())
}

fn is_named(path: &Path, start: &str) -> bool {
    path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(start))
        && path.extension().is_some_and(|extension| extension == "yaml")
}

fn plans_and_logs(folder: &Path) -> Vec<PathBuf> {
    let found = ignore::WalkBuilder::new(folder).standard_filters(false).sort_by_file_name(Ord::cmp).build();
    found
        .flatten()
        .map(|entry| entry.into_path())
        .filter(|path| is_named(path, "plan") || is_named(path, "progress"))
        .collect()
}

fn bytes(path: &Path) -> u64 {
    path.metadata().map_or(0, |metadata| metadata.len())
}

fn size(files: &[PathBuf]) -> String {
    match files.iter().map(|path| bytes(path)).sum::<u64>() {
        total @ ..1_000_000 => format!("{:.0} KB", total as f64 / 1e3),
        total => format!("{:.1} MB", total as f64 / 1e6),
    }
}

fn set_up(command: &mut Command) -> Result<()> {
    command.status()?.success().then_some(()).ok_or_else(|| Error::other(format!("{command:?} failed")))
}

/// Returns the native program inside Sourcemeta's package, as its launcher would add the start of Python.
fn install_peers(home: &Path) -> Result<PathBuf> {
    set_up(Command::new("python3").args(["-m", "venv"]).arg(home))?;
    set_up(Command::new(home.join("bin/pip")).args(["install", "--quiet", "--disable-pip-version-check"]).args(PEERS))?;
    let name = format!(
        "jsonschema-{}-{}",
        env::consts::OS.replace("macos", "darwin"),
        env::consts::ARCH.replace("aarch64", "arm64")
    );
    let mut installed = ignore::WalkBuilder::new(home).standard_filters(false).build().flatten();
    installed
        .find(|entry| entry.file_name() == &*name)
        .map(|entry| entry.into_path())
        .ok_or(Error::other(format!("no {name}")))
}

fn against_peers(home: &Path, files: &[PathBuf]) -> Result<()> {
    let (native, schema) = (install_peers(home)?, home.join("plan.schema.json"));
    set_up(agentera("schema plan --format json-schema").command().stdout(Stdio::from(fs::File::create(&schema)?)))?;
    let ours = agentera("check --format concise");
    let ryl = Run::new(home.join("bin/ryl"), "check --no-cache --enable key-duplicates", &[0, 1]);
    let sourcemeta = Run::new(native, "validate --continue", &[0, 2]).with([&schema]);
    let python = Run::new(home.join("bin/check-jsonschema"), "--schemafile", &[0, 1]).with([&schema]);

    // Sourcemeta's validator stops at the first file that does not parse.
    let is_comparable = |path: &&PathBuf| is_named(path, "plan") && sourcemeta.with([path]).milliseconds().is_ok();
    let plans: Vec<PathBuf> = files.iter().filter(is_comparable).cloned().collect();
    let typical =
        plans.iter().min_by_key(|path| bytes(path).abs_diff(TYPICAL_BYTES)).ok_or(Error::other("there is no plan"))?;

    println!("| Input | Peer | agentera | Peer | Ratio |\n|---|---|--:|--:|--:|");
    let row = |label: &str, files: &[PathBuf], name: &str, peer: Run| {
        let [own, other] = medians([ours.with(files), peer])?;
        println!("| {label}, {} | {name} | {own:.2} ms | {other:.2} ms | {:.3} |", size(files), own / other);
        Ok::<_, Error>(())
    };
    let one = std::slice::from_ref(typical);
    row("1 plan", one, "`true`", Run::new("/usr/bin/true", "", &[0]))?;
    row("1 plan", one, "ryl", ryl.with(one))?;
    row("1 plan", one, "Sourcemeta", sourcemeta.with(one))?;
    row("1 plan", one, "check-jsonschema", python.with(one))?;
    row(&format!("{} plans and logs", files.len()), files, "ryl", ryl.with(files))?;
    row(&format!("{} plans", plans.len()), &plans, "Sourcemeta", sourcemeta.with(&plans))
}

/// A row of how much longer each mode takes on ten times the input.
fn tenfold(label: &str, modes: &[&str], run: impl Fn(&str, usize) -> Result<Run>) -> Result<()> {
    print!("| {label} |");
    for mode in modes {
        let [small, large] = medians([run(mode, 1)?, run(mode, 10)?])?;
        print!(" {:.1} ({large:.0} ms) |", large / small);
    }
    println!();
    Ok(())
}

fn growth(scratch: &Path) -> Result<()> {
    let heading =
        |modes: &[&str]| println!("\n| Tenfold | `{}` |\n|---|{}", modes.join("` | `"), "--:|".repeat(modes.len()));
    let file = |name: &str, mode: &str, scale: usize, text: String| {
        let path = inputs::write(scratch.join(format!("{name}-{scale}.yaml")), &text)?;
        let mut run = agentera(&format!("check {mode}")).with([&path]);
        run.restores.extend((mode == "--fix").then(|| (path, text.into_bytes())));
        Ok(run)
    };
    heading(&MODES);
    tenfold("5,000 to 50,000 tasks", &MODES, |mode, scale| {
        file("plan", mode, scale, inputs::long_plan(5_000 * scale))
    })?;
    tenfold("2,000 to 20,000 cycles", &MODES, |mode, scale| {
        file("progress", mode, scale, inputs::log(2_000 * scale, 1))
    })?;
    tenfold("2,000 to 20,000 findings", &MODES, |mode, scale| {
        file("plan", mode, scale, inputs::faulty_plan(2_000 * scale))
    })?;
    tenfold("200 to 2,000 files", &MODES, |mode, scale| {
        Ok(agentera(&format!("check {mode}")).with(inputs::history(&scratch.join("files"), 200 * scale)?))
    })?;

    let project = |scale: usize| scratch.join(format!("entities-{scale}"));
    for scale in [1, 10] {
        inputs::entities(&project(scale), 1_000 * scale)?;
        for words in
            ["init", "add .", "-c user.name=bench -c user.email=bench@example.com -c gc.auto=0 commit -m records"]
        {
            Run::new("git", words, &[0]).within(&project(scale)).milliseconds()?;
        }
    }
    let modes = ["--format concise", "--staged"];
    heading(&modes);
    tenfold("1,000 to 10,000 entity records", &modes, |mode, scale| {
        Ok(agentera(&format!("check {mode}")).within(&project(scale)))
    })
}
