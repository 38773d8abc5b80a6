//! Reasons that a command could not run. Each ends the process with status 2.

use std::io;
use std::path::Path;

use crate::text::paths;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot {action} {path}: {source}")]
    File { action: &'static str, path: String, source: io::Error },
    #[error("{path}:{line}:{column}: {message}")]
    At { path: String, line: usize, column: usize, message: String },
    #[error("git {command} failed: {message}")]
    Git { command: String, message: String },
    #[error("{0}")]
    Refused(String),
    #[error("cannot print the result: {0}")]
    Output(#[from] io::Error),
}

impl Error {
    pub fn file(action: &'static str, path: &Path) -> impl Fn(io::Error) -> Error {
        move |source| Error::File { action, path: paths::shown(path), source }
    }
}

/// Returns early with [`Error::Refused`].
macro_rules! refuse {
    ($($message:tt)*) => { return Err($crate::model::error::Error::Refused(format!($($message)*))) };
}
pub(crate) use refuse;
