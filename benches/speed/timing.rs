//! Whole processes, timed in turns so that a busy moment slows all of them alike.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{Error, Result};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use wait4::Wait4;

const TIME_FOR_EACH_TABLE_ROW: Duration = Duration::from_secs(3);
const FEWEST_ROUNDS: usize = 15;

#[derive(Clone)]
pub struct Run {
    program: PathBuf,
    arguments: Vec<OsString>,
    folder: PathBuf,
    /// The file to give as standard input.
    input: Option<PathBuf>,
    /// The exit codes of a complete run. With any other, the time would be meaningless.
    statuses: &'static [i32],
    /// Files to write again before each run, for a command that changes them.
    pub restores: Vec<(PathBuf, Vec<u8>)>,
    /// A folder that the command creates, to remove before each run.
    pub creates: Option<PathBuf>,
}

impl Run {
    pub fn new(program: impl Into<PathBuf>, words: &str, statuses: &'static [i32]) -> Run {
        let arguments = words.split_whitespace().map(Into::into).collect();
        Run {
            program: program.into(),
            arguments,
            folder: ".".into(),
            input: None,
            statuses,
            restores: Vec::new(),
            creates: None,
        }
    }

    pub fn with(&self, more: impl IntoIterator<Item: AsRef<OsStr>>) -> Run {
        let mut run = self.clone();
        run.arguments.extend(more.into_iter().map(|argument| argument.as_ref().into()));
        run
    }

    pub fn and(&self, words: &str) -> Run {
        self.with(words.split_whitespace())
    }

    pub fn within(self, folder: &Path) -> Run {
        Run { folder: folder.into(), ..self }
    }

    pub fn reading(self, input: PathBuf) -> Run {
        Run { input: Some(input), ..self }
    }

    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        command.args(&self.arguments).current_dir(&self.folder);
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        // Cargo sets this, and the loader would search it at every start.
        command.env_remove("LD_LIBRARY_PATH");
        command.env("OPENSPEC_TELEMETRY", "0").env("DO_NOT_TRACK", "1");
        command
    }

    fn check_status(&self, status: ExitStatus) -> Result<()> {
        match status.code().is_some_and(|code| self.statuses.contains(&code)) {
            true => Ok(()),
            false => Err(Error::other(format!("{:.300} ended with {status}", format!("{:?}", self.command())))),
        }
    }

    pub fn time(&self) -> Result<f64> {
        self.restores.iter().try_for_each(|(path, bytes)| std::fs::write(path, bytes))?;
        self.creates.iter().filter(|folder| folder.exists()).try_for_each(std::fs::remove_dir_all)?;
        let mut command = self.command();
        if let Some(input) = &self.input {
            command.stdin(File::open(input)?);
        }
        let start = Instant::now();
        let (status, taken) = (command.status(), start.elapsed());
        self.check_status(status?).map(|()| taken.as_secs_f64() * 1e3)
    }

    pub fn peak_megabytes(&self) -> Result<f64> {
        let used = self.command().spawn()?.wait4()?;
        self.check_status(used.status).map(|()| used.rusage.maxrss as f64 / 1e6)
    }
}

/// One side of a ratio.
pub trait Timed {
    fn milliseconds(&mut self) -> Result<f64>;
}

impl Timed for Run {
    fn milliseconds(&mut self) -> Result<f64> {
        self.time()
    }
}

/// Milliseconds, one for each round.
pub struct Times(Vec<f64>);

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

impl Times {
    pub fn median(&self) -> f64 {
        median(self.0.clone())
    }

    /// The median of each round's ratio. A ratio of two medians could compare a quiet moment with a busy one.
    pub fn ratio_to(&self, other: &Times) -> f64 {
        median(self.0.iter().zip(&other.0).map(|(own, other)| own / other).collect())
    }
}

pub fn in_turns<const N: usize>(mut runs: [Run; N]) -> Result<[Times; N]> {
    take_turns(runs.each_mut().map(|run| run as &mut dyn Timed))
}

fn take_turns<const N: usize>(mut runs: [&mut dyn Timed; N]) -> Result<[Times; N]> {
    runs.iter_mut().try_for_each(|warm_up| warm_up.milliseconds().map(drop))?;
    let (start, mut times) = (Instant::now(), [const { Vec::new() }; N]);
    while times[0].len() < FEWEST_ROUNDS || start.elapsed() < TIME_FOR_EACH_TABLE_ROW {
        for (run, times) in runs.iter_mut().zip(&mut times) {
            times.push(run.milliseconds()?);
        }
    }
    Ok(times.map(Times))
}

pub fn heading() {
    println!("\n| agentera on | Against | agentera | The other | Ratio |\n|---|---|--:|--:|--:|");
}

/// Prints a row under [`heading`].
pub fn compare(label: &str, mut ours: impl Timed, name: &str, mut theirs: impl Timed) -> Result<()> {
    let [own, other] = take_turns([&mut ours, &mut theirs])?;
    let ratio = own.ratio_to(&other);
    let digits = if ratio < 0.1 { 3 } else { 2 };
    println!("| {label} | {name} | {:.1} ms | {:.1} ms | {ratio:.digits$} |", own.median(), other.median());
    Ok(())
}
