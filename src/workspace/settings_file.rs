//! Parses a user's configuration or schema file into its struct.

use std::path::Path;

use serde::de::DeserializeOwned;

use crate::model::Rule;
use crate::model::error::{Error, Result};
use crate::syntax::{Document, Syntax};
use crate::text::lines::Position;

/// serde_yaml has no limits on depth or aliases, so our own reader, which has, parses the file first.
pub fn parse<T: DeserializeOwned>(path: &Path, bytes: Vec<u8>) -> Result<(T, Document)> {
    let (document, faults) = Document::read(0, bytes, Syntax::Yaml, &|_| false);
    if let Some(fault) = faults.into_iter().find(|fault| fault.rule != Rule::EmptyFile) {
        return Err(Error::at(path, document.text(), fault.place.span, format!("{}; {}", fault.message, fault.help)));
    }
    let value = serde_yaml::from_str(document.text().trim_start_matches('\u{feff}')).map_err(|error| {
        let (line, column) = error.location().map_or((1, 1), |location| (location.line(), location.column()));
        let message = error.to_string().replace(&format!(" at line {line} column {column}"), "");
        Error::At { path: path.into(), position: Position { line, column }, message }
    })?;
    Ok((value, document))
}
