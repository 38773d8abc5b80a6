//! agentera against other checkers, on the same files.

use std::io::{Error, Result};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs, slice};

use crate::inputs::{self, bytes, is_named, size};
use crate::timing::{Run, compare};

const TYPICAL_BYTES: u64 = 15_000;

pub struct Peers {
    /// The folder that they are installed in. It is also a virtual environment of Python's.
    pub home: PathBuf,
}

pub fn set_up(command: &mut Command) -> Result<()> {
    command.status()?.success().then_some(()).ok_or_else(|| Error::other(format!("{command:?} failed")))
}

fn typical(files: &[PathBuf]) -> Result<&[PathBuf]> {
    let plans = files.iter().filter(|path| is_named(path, "plan"));
    let nearest = plans.min_by_key(|path| bytes(path).abs_diff(TYPICAL_BYTES));
    nearest.map(slice::from_ref).ok_or(Error::other("there is no plan"))
}

fn row(what: &str, files: &[PathBuf], check: &Run, name: &str, peer: Run) -> Result<()> {
    compare(&format!("{} {what}, {}", files.len(), size(files)), check.with(files), name, peer)
}

impl Peers {
    fn install(&self, packages: &[&str]) -> Result<()> {
        let pip = self.home.join("bin/pip");
        if !pip.exists() {
            set_up(Command::new("python3").args(["-m", "venv"]).arg(&self.home))?;
        }
        set_up(Command::new(pip).args(["install", "--quiet", "--disable-pip-version-check"]).args(packages))
    }

    pub fn ryl(&self) -> Result<Run> {
        self.install(&["ryl==0.26.1"])?;
        Ok(Run::new(self.home.join("bin/ryl"), "check --no-cache --enable key-duplicates", &[0, 1]))
    }

    pub fn rumdl(&self) -> Result<Run> {
        self.install(&["rumdl==0.3.5"])?;
        Ok(Run::new(self.home.join("bin/rumdl"), "check --no-cache", &[0, 1]))
    }

    pub fn openspec(&self) -> Result<Run> {
        let program = self.home.join("node_modules/.bin/openspec");
        if !program.exists() {
            let mut install = Command::new("npm");
            install.args(["install", "--silent", "--ignore-scripts", "@fission-ai/openspec@1.13.2", "--prefix"]);
            set_up(install.arg(&self.home))?;
        }
        Ok(Run::new(program, "validate --all", &[0, 1]))
    }

    /// The native program inside Sourcemeta's package, as its launcher would add the start of Python.
    fn sourcemeta(&self) -> Result<PathBuf> {
        let (system, processor) =
            (env::consts::OS.replace("macos", "darwin"), env::consts::ARCH.replace("aarch64", "arm64"));
        let name = format!("jsonschema-{system}-{processor}");
        inputs::all_in(&self.home).find(|path| path.ends_with(&name)).ok_or(Error::other(format!("no {name}")))
    }

    pub fn against_ryl(&self, check: &Run, files: &[PathBuf]) -> Result<()> {
        let (ryl, one) = (self.ryl()?, typical(files)?);
        row("plan", one, check, "ryl", ryl.with(one))?;
        row("plans and logs", files, check, "ryl", ryl.with(files))
    }

    pub fn against_validators(&self, check: &Run, program: &Path, files: &[PathBuf]) -> Result<()> {
        self.install(&["sourcemeta-jsonschema==17.3.0", "check-jsonschema==0.40.0"])?;
        let schema = self.home.join("plan.schema.json");
        let mut export = Run::new(program, "schema plan --format json-schema", &[0]).command();
        set_up(export.stdout(Stdio::from(fs::File::create(&schema)?)))?;
        let sourcemeta = Run::new(self.sourcemeta()?, "validate --continue", &[0, 2]).with([&schema]);
        let python = Run::new(self.home.join("bin/check-jsonschema"), "--schemafile", &[0, 1]).with([&schema]);

        // Sourcemeta's validator stops at the first file that does not parse.
        let is_comparable = |path: &&PathBuf| is_named(path, "plan") && sourcemeta.with([path]).time().is_ok();
        let plans: Vec<PathBuf> = files.iter().filter(is_comparable).cloned().collect();
        let one = typical(&plans)?;
        row("plan", one, check, "`true`", Run::new("/usr/bin/true", "", &[0]))?;
        row("plan", one, check, "Sourcemeta", sourcemeta.with(one))?;
        row("plan", one, check, "check-jsonschema", python.with(one))?;
        row("plans", &plans, check, "Sourcemeta", sourcemeta.with(&plans))
    }
}
