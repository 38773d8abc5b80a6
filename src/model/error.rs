//! Reasons that a command could not run. Each ends the process with status 2.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::text::lines::{LineIndex, Position};
use crate::text::{Span, paths};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot {action} {path}: {source}")]
    File { action: &'static str, path: PathBuf, source: Arc<io::Error> },
    /// `predicate` is the rest of a sentence that starts with the path.
    #[error("{path} {predicate}")]
    About { path: PathBuf, predicate: String },
    #[error("{path}:{}:{}: {message}", position.line, position.column)]
    At { path: PathBuf, position: Position, message: String },
    #[error("git {command} failed: {message}")]
    Git { command: String, message: String },
    #[error("{0}")]
    Message(String),
    #[error("cannot print the result: {0}")]
    Output(Arc<io::Error>),
}

impl Error {
    pub fn file(action: &'static str, path: &Path) -> impl Fn(io::Error) -> Error {
        move |source| Error::File { action, path: path.into(), source: source.into() }
    }

    pub fn about(path: &Path, predicate: impl Into<String>) -> Error {
        Error::About { path: path.into(), predicate: predicate.into() }
    }

    /// A file that the user did not name is only read if it is a regular one, because reading a pipe could block forever.
    pub fn not_a_regular_file(path: &Path) -> Error {
        Error::about(path, "is not a regular file")
    }

    pub fn at(path: &Path, text: &str, span: Span, message: String) -> Error {
        Error::At { path: path.into(), position: LineIndex::new(text).position(span.start()), message }
    }

    /// The message, with its paths relative to `folder`.
    pub fn relative_to(&self, folder: &Path) -> String {
        let mut error = self.clone();
        if let Error::File { path, .. } | Error::About { path, .. } | Error::At { path, .. } = &mut error {
            *path = paths::relative(path, folder).into();
        }
        error.to_string()
    }
}

/// Returns early with [`Error::Message`].
macro_rules! bail {
    ($($message:tt)*) => { return Err($crate::model::error::Error::Message(format!($($message)*))) };
}
pub(crate) use bail;
