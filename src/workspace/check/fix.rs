//! The fix loop: applies the fixes, checks the result, and repeats until nothing changes.

use std::collections::BTreeMap;

use super::checker::{AnalyzedUnit, Checker};
use super::outcome::Outcome;
use crate::edit::fixes::{MAX_ROUNDS, remove_overlapping};
use crate::edit::{Applicability, Fix};
use crate::finding::{Finding, Level, Rule};
use crate::syntax::Fidelity;
use crate::workspace::draft::Draft;

/// How often a file may be parsed again in one round to find out which of its fixes are valid.
const MAX_TRIALS: usize = 32;

pub fn fix_unit(checker: &Checker, mut contents: Vec<Vec<u8>>, riskiest: Applicability) -> Outcome {
    let (mut drafts, mut fixed) = (BTreeMap::new(), Vec::new());
    let mut examined = analyze(checker, &contents);
    for _ in 0..MAX_ROUNDS {
        let fixed_before = fixed.len();
        for (index, fixes) in fixable_by_file(checker, &examined, riskiest) {
            let member = &checker.members()[index];
            let open = || Draft::new(member, contents[index].clone(), checker.config).0;
            if let Some((edited, rules)) = apply_valid_fixes(drafts.entry(index).or_insert_with(open), &fixes) {
                contents[index] = edited.file().document.text().into();
                drafts.insert(index, edited);
                let display_path = checker.workspace.display_path(&member.path);
                fixed.extend(rules.into_iter().map(|rule| (display_path.clone(), rule)));
            }
        }
        if fixed.len() == fixed_before {
            break;
        }
        examined = analyze(checker, &contents);
    }

    // The remaining fixes were tried and failed, so the report must not offer them.
    for finding in &mut examined.analysis.findings {
        finding.fix.take_if(|fix| fix.applicability <= riskiest);
    }
    let mut changes: Vec<_> = drafts.values().filter_map(Draft::change).collect();
    checker.mask(&examined.files, &mut changes);
    Outcome { fixed, changes, ..checker.report(examined) }
}

fn analyze<'a>(checker: &Checker<'a>, contents: &[Vec<u8>]) -> AnalyzedUnit<'a> {
    let mut unit = checker.analyze(contents.to_vec());
    checker.keep_selected(&mut unit);
    unit
}

/// For each file, the findings whose fixes are allowed and do not overlap.
fn fixable_by_file<'a>(
    checker: &Checker,
    examined: &'a AnalyzedUnit,
    riskiest: Applicability,
) -> BTreeMap<usize, Vec<(Rule, &'a Fix)>> {
    let is_reported = |finding: &&Finding| {
        let file = &examined.files[finding.place.file];
        let (level, ignored_by) = checker.level_and_ignores(finding, file);
        file.member.is_selected && level != Level::Off && ignored_by.is_empty()
    };
    let mut by_file: BTreeMap<usize, Vec<(Rule, &Fix)>> = BTreeMap::new();
    for finding in examined.analysis.findings.iter().filter(|finding| finding.fix.is_some()).filter(is_reported) {
        let fix = finding.fix.as_deref().filter(|fix| fix.applicability <= riskiest);
        by_file.entry(finding.place.file).or_default().extend(fix.map(|fix| (finding.rule, fix)));
    }
    for (&index, fixes) in &mut by_file {
        // Any edit would save a UTF-16 file as UTF-8, and only the `encoding` fix may do that.
        if examined.files[index].document.fidelity() == Fidelity::Transcoded {
            fixes.retain(|(rule, _)| *rule == Rule::Encoding);
        }
        remove_overlapping(fixes, |(_, fix)| &fix.edit);
    }
    by_file
}

/// Tries all the fixes at once. A batch that fails is split in two, so that one invalid fix does not block the others.
fn apply_valid_fixes<'a>(draft: &Draft<'a>, fixes: &[(Rule, &Fix)]) -> Option<(Draft<'a>, Vec<Rule>)> {
    let (mut batches, mut accepted, mut edited) = (vec![fixes], Vec::new(), None);
    for _ in 0..MAX_TRIALS {
        let Some(batch) = batches.pop().filter(|batch| !batch.is_empty()) else { break };
        let trial: Vec<_> = accepted.iter().chain(batch).map(|&(_, fix)| &fix.edit).collect();
        match draft.try_edits(&trial) {
            Some(proven) => {
                edited = Some(proven);
                accepted.extend(batch);
            }
            None if batch.len() > 1 => batches.extend(batch.rchunks(batch.len().div_ceil(2))),
            None => {}
        }
    }
    Some((edited?, accepted.into_iter().map(|(rule, _)| rule).collect()))
}
