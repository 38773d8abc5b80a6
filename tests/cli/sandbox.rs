//! A temporary folder in which the real binary and real git run, cut off from the user's settings.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

pub const BINARY: &str = env!("CARGO_BIN_EXE_agentera");

pub fn in_package(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub struct Sandbox {
    _guard: tempfile::TempDir,
    pub root: PathBuf,
    /// Where commands run.
    pub folder: PathBuf,
}

#[derive(Debug)]
pub struct Ran {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error} in {self:?}"))
    }

    /// `level[rule]` for each finding of a JSON report.
    pub fn findings(&self) -> Vec<String> {
        let text = |value: &serde_json::Value| value.as_str().unwrap().to_owned();
        let name = |finding: &serde_json::Value| format!("{}[{}]", text(&finding["severity"]), text(&finding["rule"]));
        self.json()["findings"].as_array().unwrap().iter().map(name).collect()
    }
}

/// The regular files below a folder, by their paths from it.
pub fn files_in(top: &Path) -> BTreeMap<String, Vec<u8>> {
    let walk =
        ignore::WalkBuilder::new(top).standard_filters(false).filter_entry(|entry| entry.file_name() != ".git").build();
    let files = walk.map(Result::unwrap).filter(|entry| entry.file_type().unwrap().is_file());
    let name = |path: &Path| path.strip_prefix(top).unwrap().to_string_lossy().replace('\\', "/");
    files.map(|entry| (name(entry.path()), fs::read(entry.path()).unwrap())).collect()
}

impl Sandbox {
    pub fn new() -> Sandbox {
        let guard = tempfile::tempdir().unwrap();
        let root = guard.path().canonicalize().unwrap();
        Sandbox { _guard: guard, folder: root.clone(), root }
    }

    pub fn from(fixture: &str) -> Sandbox {
        let sandbox = Sandbox::new();
        sandbox.copy(fixture);
        sandbox
    }

    pub fn copy(&self, fixture: &str) {
        files_in(&in_package("fixtures").join(fixture)).iter().for_each(|(path, bytes)| self.write(path, bytes));
    }

    pub fn write(&self, path: &str, bytes: impl AsRef<[u8]>) {
        let path = self.folder.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.folder.join(path)).unwrap_or_else(|error| panic!("{path}: {error}"))
    }

    /// Commits get fixed authors and dates, and so the same hashes on every run.
    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        let search_path = env::var_os("PATH").unwrap_or_default();
        let folders = Path::new(BINARY).parent().map(PathBuf::from).into_iter().chain(env::split_paths(&search_path));
        command.current_dir(&self.folder).env_clear().env("PATH", env::join_paths(folders).unwrap());
        // Programs on Windows need these two.
        command.envs(["SYSTEMROOT", "TEMP"].into_iter().filter_map(|name| Some((name, env::var_os(name)?))));
        command.env("GIT_CONFIG_NOSYSTEM", "1").env("GIT_DEFAULT_HASH", "sha1").env("HOME", &self.root);
        for role in ["AUTHOR", "COMMITTER"] {
            let identity = [("NAME", "test"), ("EMAIL", "test@example.com"), ("DATE", "2026-06-01T12:00:00Z")];
            command.envs(identity.map(|(key, value)| (format!("GIT_{role}_{key}"), value)));
        }
        command
    }

    /// A pipe fails if any part of it does, so that it hides no status.
    pub fn shell(&self, script: &str) -> Ran {
        self.run("bash", ["--norc", "-o", "pipefail", "-c", script])
    }

    /// `words` are split at spaces.
    pub fn agentera(&self, words: &str) -> Ran {
        self.run(BINARY, words.split_whitespace())
    }

    fn run<'a>(&self, program: &str, arguments: impl IntoIterator<Item = &'a str>) -> Ran {
        let output = assert_cmd::Command::from_std(self.command(program)).args(arguments).output().unwrap();
        let text = |bytes: Vec<u8>| String::from_utf8(bytes).expect("all output is UTF-8");
        Ran {
            status: output.status.code().expect("no signal ends it"),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }
}
