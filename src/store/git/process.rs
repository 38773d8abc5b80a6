//! A git process that runs in the background until its output is needed.

use std::io::Write;
use std::process::{Child, ChildStdin, ChildStdout, Command};

use super::memory::{self, Answer};
use crate::model::error::{Error, Result};

/// An input of this size fits in any system's pipe, so writing it cannot block.
const MIN_PIPE_CAPACITY: usize = 4096;

pub struct Process {
    name: String,
    command: Command,
    /// None until it has been started, and once its answer has been read.
    child: Option<Child>,
}

pub fn failure(command: &str, message: impl ToString) -> Error {
    Error::Git { command: command.into(), message: message.to_string() }
}

impl Process {
    /// While answers are remembered, git is only started once it is known that this one is not among them.
    pub fn start(name: &str, command: Command) -> Result<Process> {
        let mut process = Process { name: name.into(), command, child: None };
        if !memory::is_on() {
            process.child = Some(process.take_child()?);
        }
        Ok(process)
    }

    fn take_child(&mut self) -> Result<Child> {
        if let Some(child) = self.child.take() {
            return Ok(child);
        }
        log::debug!("running git {}", Vec::from_iter(self.command.get_args().map(|it| it.to_string_lossy())).join(" "));
        self.command.spawn().map_err(|error| failure(&self.name, format!("cannot start git: {error}")))
    }

    /// The standard input and output, for a process that answers one request after another.
    pub fn pipes(&mut self) -> Result<(ChildStdin, ChildStdout)> {
        let mut child = self.take_child()?;
        let pipes = child.stdin.take().zip(child.stdout.take());
        self.child = Some(child);
        pipes.ok_or_else(|| failure(&self.name, "its pipes are closed"))
    }

    /// Writes the input and returns the output, or None if git answered "no" by exiting with status 1.
    pub fn answer(mut self, input: &str) -> Answer {
        if self.child.is_some() {
            return self.run(input);
        }
        let question = (self.command.get_args().map(Into::into).collect(), input.into());
        let answer = memory::answer(question, || self.run(input));
        answer.unwrap_or_else(|| Err(failure(&self.name, "it is not started for a keystroke")))
    }

    fn run(&mut self, input: &str) -> Answer {
        let mut child = self.take_child()?;
        let stdin = child.stdin.take();
        // A failed write is ignored, because git's exit status explains why it stopped reading.
        let feed = move || drop(stdin.map(|mut stdin| stdin.write_all(input.as_bytes())));
        let output = std::thread::scope(|scope| {
            if input.len() <= MIN_PIPE_CAPACITY {
                feed()
            } else {
                drop(scope.spawn(feed))
            }
            child.wait_with_output().map_err(|error| failure(&self.name, error))
        })?;
        match output.status.code() {
            Some(0) => Ok(Some(output.stdout)),
            Some(1) => Ok(None),
            _ => {
                let message = String::from_utf8_lossy(&output.stderr);
                let message = message.lines().next().unwrap_or_default();
                log::debug!("git {} failed: {message}", self.name);
                Err(failure(&self.name, message))
            }
        }
    }

    pub fn line(self) -> Result<Option<String>> {
        Ok(self.answer("")?.map(|output| String::from_utf8_lossy(&output).trim_end().into()))
    }
}

impl Drop for Process {
    /// Kills a process whose output was never needed. Such a process only reads, so this is safe at any point.
    fn drop(&mut self) {
        if let Some(child) = &mut self.child {
            let _ = child.kill().and_then(|()| child.wait());
        }
    }
}
