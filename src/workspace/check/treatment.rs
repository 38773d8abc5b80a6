//! Drops the findings and fixes that a file is spared.

use std::collections::HashSet;

use crate::edit::Applicability;
use crate::formats::{Context, Format, Treatment};
use crate::model::{Finding, Level, Rule};
use crate::syntax::Fidelity;

pub fn apply(format: &dyn Format, context: &Context, findings: &mut Vec<Finding>) {
    if findings.is_empty() {
        return;
    }
    let declared: HashSet<(usize, Treatment)> = format.treatments(context).into_iter().collect();
    findings.retain_mut(|finding| {
        let file = &context.files[finding.place.file];
        let has = |treatment| declared.contains(&(file.index, treatment));
        if file.document.fidelity() == Fidelity::Lossy || (has(Treatment::NoFixes) && !finding.rule.is_about_reading())
        {
            finding.fix = None;
        }
        if has(Treatment::LooseFrontMatter) && is_about_front_matter(finding) {
            // It stays only to carry its repair.
            finding.level = Some(Level::Advisory);
            return finding.fix.as_ref().is_some_and(|fix| fix.applicability == Applicability::Safe);
        }
        !has(Treatment::ErrorsOnly) || file.level(finding) == Level::Error
    });
}

fn is_about_front_matter(finding: &Finding) -> bool {
    matches!((finding.rule, &finding.field), (Rule::Syntax | Rule::DuplicateKey, _) | (Rule::WrongType, None))
}
