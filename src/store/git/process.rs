//! A git process that runs in the background until its output is needed.

use std::io::Write;
use std::process::{Child, ChildStdin, ChildStdout, Command};

use crate::model::error::{Error, Result};

/// An input of this size fits in any system's pipe, so writing it cannot block.
const MIN_PIPE_CAPACITY: usize = 4096;

pub struct Process {
    name: String,
    /// None once [`Process::answer`] has taken it.
    child: Option<Child>,
}

pub fn failure(command: &str, message: impl ToString) -> Error {
    Error::Git { command: command.into(), message: message.to_string() }
}

fn arguments_of(command: &Command) -> String {
    Vec::from_iter(command.get_args().map(|argument| argument.to_string_lossy())).join(" ")
}

impl Process {
    pub fn start(name: &str, command: &mut Command) -> Result<Process> {
        log::debug!("running git {}", arguments_of(command));
        let child = command.spawn().map_err(|error| failure(name, format!("cannot start git: {error}")))?;
        Ok(Process { name: name.into(), child: Some(child) })
    }

    /// The standard input and output, for a process that answers one request after another.
    pub fn pipes(&mut self) -> Result<(ChildStdin, ChildStdout)> {
        let pipes = self.child.as_mut().and_then(|child| child.stdin.take().zip(child.stdout.take()));
        pipes.ok_or_else(|| failure(&self.name, "its pipes are closed"))
    }

    /// Writes the input and returns the output, or None if git answered "no" by exiting with status 1.
    pub fn answer(mut self, input: &str) -> Result<Option<Vec<u8>>> {
        let Some(mut child) = self.child.take() else { return Ok(None) };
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
