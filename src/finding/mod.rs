//! Findings, the rules that they belong to, and the fixes that they offer.
//!
//! These are plain data. They are a lower layer than `syntax/`, so that the parsers report findings in the same way as the rules do.

mod fix;
mod rule;

use std::path::PathBuf;

pub use fix::{Applicability, Edit, Fix, Intent, ListItem, NodeKey, Tick};
pub use rule::{Level, Rule};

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
    /// The item that the finding is about, such as `task 3`. It stays the same when lines move.
    pub subject: String,
    pub field: Option<String>,
    /// Overrides the rule's level for this finding.
    pub level: Option<Level>,
    /// Overrides the id that the schema gives the rule, such as `PV4`.
    pub schema_id: Option<String>,
    pub fix: Option<Box<Fix>>,
    /// Whether the task graph is unreliable until this is fixed.
    pub breaks_graph: bool,
    /// Whether a coding agent's hook refuses the write that would cause this finding, even if it is only a warning.
    pub blocks_write: bool,
    pub condition: Option<Condition>,
}

/// A fact that a rule cannot look up itself, because rules do no I/O. The finding is dropped unless it holds.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Condition {
    /// The hash names a commit in this clone that is no ancestor of HEAD.
    StaleCommit(String),
    /// Nothing is at the path.
    Absent(PathBuf),
    /// None of these paths, which are relative to the project, exists or is allowed to be missing.
    Dangling(Vec<PathBuf>),
    /// None of these files, which a task names, exists or is ignored by git. They may be relative to any folder.
    FilesMissing(Vec<PathBuf>),
    /// The path is in a repository that does not ignore it.
    NotIgnored(PathBuf),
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
            blocks_write: false,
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

    pub fn warning_if(self, is_warning: bool) -> Finding {
        if is_warning { self.warning() } else { self }
    }

    /// Marks the fix as unsafe, if there is one.
    pub fn with_unsafe_fix(mut self) -> Finding {
        if let Some(fix) = &mut self.fix {
            fix.applicability = Applicability::Unsafe;
        }
        self
    }

    pub fn has_safe_fix(&self) -> bool {
        self.fix.as_deref().is_some_and(Fix::is_safe)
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
