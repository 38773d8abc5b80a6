//! How a check is to be run.

use std::path::Path;

use super::baseline::Baseline;
use crate::edit::Applicability;
use crate::model::schema::Edition;

#[derive(Clone, Copy, Default)]
pub struct Options<'a> {
    pub edition: Option<Edition>,
    pub config: Option<&'a Path>,
    /// What the rules against a base compare with.
    pub baseline: Option<&'a Baseline<'a>>,
    /// Whether to hide the findings that the baseline has too.
    pub is_only_new: bool,
    /// The riskiest kind of fix to make.
    pub fix: Option<Applicability>,
    /// Whether the report will show source lines.
    pub keeps_text: bool,
}
