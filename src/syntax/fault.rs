//! What kept a file from being read as it was meant, as plain data.

use crate::text::{Place, Splice};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    Encoding,
    EmptyFile,
    Syntax,
    MergeConflict,
    DuplicateKey,
    LimitExceeded,
    UnportableYaml,
    StrayText,
}

#[derive(Debug)]
pub struct Fault {
    pub cause: Cause,
    pub place: Place,
    pub message: String,
    pub help: String,
    /// The text under the underline.
    pub label: Option<String>,
    pub related: Vec<(Place, String)>,
    pub field: Option<String>,
    pub repair: Option<Repair>,
}

/// Splices after which the text says what its tree already does.
#[derive(Debug)]
pub struct Repair {
    pub splices: Vec<Splice>,
    /// False where the text has another reading too.
    pub is_certain: bool,
    /// Whether the slip may have garbled the comments too, so that they cannot be compared.
    pub alters_comments: bool,
}

impl Repair {
    pub fn new(splices: Vec<Splice>, is_certain: bool) -> Repair {
        Repair { splices, is_certain, alters_comments: false }
    }
}

impl Fault {
    pub fn new(cause: Cause, place: Place, message: impl Into<String>) -> Fault {
        let (message, help) = (message.into(), String::new());
        Fault { cause, place, message, help, label: None, related: Vec::new(), field: None, repair: None }
    }

    pub fn help(self, help: impl Into<String>) -> Fault {
        Fault { help: help.into(), ..self }
    }

    pub fn label(self, label: impl Into<String>) -> Fault {
        Fault { label: Some(label.into()), ..self }
    }

    pub fn related(mut self, place: Place, label: impl Into<String>) -> Fault {
        self.related.push((place, label.into()));
        self
    }

    pub fn field(self, field: &str) -> Fault {
        Fault { field: Some(field.into()), ..self }
    }

    pub fn repair(self, repair: impl Into<Option<Repair>>) -> Fault {
        Fault { repair: repair.into(), ..self }
    }
}
