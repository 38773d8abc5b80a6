//! What a rule returns.

use std::path::PathBuf;

use super::{Level, Rule};
use crate::edit::Fix;
use crate::syntax::{Cause, Fault};
use crate::text::Place;

/// The subject of a finding that is about no particular item.
pub const WHOLE_FILE: &str = "file";

#[derive(Debug)]
pub struct Finding {
    pub rule: Rule,
    pub place: Place,
    pub message: String,
    pub help: String,
    /// The text under the underline.
    pub label: Option<String>,
    pub related: Vec<(Place, String)>,
    /// The item at fault, named so that it stays the same when lines move.
    pub subject: String,
    pub field: Option<String>,
    /// Set where this case is graver or milder than its rule.
    pub level: Option<Level>,
    /// Set where this case has another stable id than the schema gives its rule.
    pub schema_id: Option<String>,
    pub fix: Option<Box<Fix>>,
    /// Whether the task graph cannot be trusted while this stands.
    pub breaks_graph: bool,
    pub condition: Option<Condition>,
}

/// A fact outside the files, without which a finding is dropped. Rules state it, and the engine looks it up.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Condition {
    /// The hash names a commit in this clone that is no ancestor of HEAD.
    StaleCommit(String),
    /// Nothing is at the path.
    Absent(PathBuf),
    /// None of these paths, which start from the project, names anything or has a reason not to.
    Dangling(Vec<PathBuf>),
    /// The path lies in a repository that does not ignore it.
    NotIgnored(PathBuf),
}

impl From<Fault> for Finding {
    fn from(Fault { cause, place, message, help, label, related, field, repair }: Fault) -> Finding {
        let rule = match cause {
            Cause::Encoding => Rule::Encoding,
            Cause::EmptyFile => Rule::EmptyFile,
            Cause::Syntax => Rule::Syntax,
            Cause::MergeConflict => Rule::MergeConflict,
            Cause::DuplicateKey => Rule::DuplicateKey,
            Cause::LimitExceeded => Rule::LimitExceeded,
            Cause::UnportableYaml => Rule::UnportableYaml,
            Cause::StrayText => Rule::StrayText,
        };
        Finding { help, label, related, field, ..Finding::new(rule, place, message).fix(repair.map(Fix::from)) }
    }
}

impl Finding {
    pub fn new(rule: Rule, place: Place, message: impl Into<String>) -> Finding {
        Finding {
            rule,
            place,
            message: message.into(),
            help: String::new(),
            label: None,
            related: Vec::new(),
            subject: WHOLE_FILE.into(),
            field: None,
            level: None,
            schema_id: None,
            fix: None,
            breaks_graph: rule.is_about_reading(),
            condition: None,
        }
    }

    /// `what` is the thing that is there twice, as in "task number 3".
    pub fn duplicate(what: &str, first: Place, repeat: Place) -> Finding {
        Finding::new(Rule::DuplicateId, repeat, format!("{what} is used twice"))
            .label("used again here")
            .related(first, "first used here")
            .help("give one of them an id that is still free")
            .breaking_graph()
    }

    pub fn help(self, help: impl Into<String>) -> Finding {
        Finding { help: help.into(), ..self }
    }

    pub fn label(self, label: impl Into<String>) -> Finding {
        Finding { label: Some(label.into()), ..self }
    }

    pub fn related(mut self, place: Place, label: impl Into<String>) -> Finding {
        self.related.push((place, label.into()));
        self
    }

    pub fn subject(self, subject: impl Into<String>) -> Finding {
        Finding { subject: subject.into(), ..self }
    }

    pub fn field(self, field: &str) -> Finding {
        Finding { field: Some(field.into()), ..self }
    }

    pub fn warning(self) -> Finding {
        Finding { level: Some(Level::Warning), ..self }
    }

    pub fn warning_if(self, is_mild: bool) -> Finding {
        if is_mild { self.warning() } else { self }
    }

    pub fn schema_id(self, id: &str) -> Finding {
        Finding { schema_id: Some(id.into()), ..self }
    }

    pub fn fix(self, fix: impl Into<Option<Fix>>) -> Finding {
        Finding { fix: fix.into().map(Box::new), ..self }
    }

    pub fn breaking_graph(self) -> Finding {
        Finding { breaks_graph: true, ..self }
    }

    pub fn only_if(self, condition: Condition) -> Finding {
        Finding { condition: Some(condition), ..self }
    }
}
