//! The fix loop: edit, read again, check again.

use std::collections::BTreeMap;

use super::examine::{Checker, Examined};
use super::outcome::Outcome;
use crate::edit::{Applicability, Fix};
use crate::model::{Finding, Level, Rule};
use crate::syntax::Fidelity;
use crate::workspace::draft::Draft;

/// Fixes that overlap take a round each. Real files settle in three.
const MOST_ROUNDS: usize = 10;
/// How often a file may be read again in one round, in search of the fixes that hold.
const MOST_TRIALS: usize = 32;

pub fn repair(checker: &Checker, mut contents: Vec<Vec<u8>>, riskiest: Applicability) -> Outcome {
    let (mut drafts, mut fixed) = (BTreeMap::new(), Vec::new());
    let mut examined = checker.examine(contents.clone());
    for _ in 0..MOST_ROUNDS {
        let fixed_before = fixed.len();
        for (index, fixes) in fixable_by_file(checker, &examined, riskiest) {
            let member = &checker.members()[index];
            let open = || Draft::new(member, contents[index].clone(), checker.config).0;
            if let Some((edited, rules)) = apply_those_that_hold(drafts.entry(index).or_insert_with(open), &fixes) {
                contents[index] = edited.file().document.text().into();
                drafts.insert(index, edited);
                let shown = checker.workspace.shown(&member.path);
                fixed.extend(rules.into_iter().map(|rule| (shown.clone(), rule)));
            }
        }
        if fixed.len() == fixed_before {
            break;
        }
        examined = checker.examine(contents.clone());
    }

    // What is still there was tried, so the report must not offer it again.
    for finding in &mut examined.findings {
        finding.fix.take_if(|fix| fix.applicability <= riskiest);
    }
    let mut changes: Vec<_> = drafts.values().filter_map(Draft::change).collect();
    let outcome = checker.conclude_with(examined, &mut changes);
    Outcome { fixed, changes, ..outcome }
}

/// For each file, the findings whose fixes are allowed and do not overlap.
fn fixable_by_file<'a>(
    checker: &Checker,
    examined: &'a Examined,
    riskiest: Applicability,
) -> BTreeMap<usize, Vec<(Rule, &'a Fix)>> {
    let is_reported = |finding: &&Finding| {
        let file = &examined.files[finding.place.file];
        let (level, ignored_by) = checker.verdict(finding, file);
        file.member.is_wanted && level != Level::Off && ignored_by.is_empty()
    };
    let mut by_file: BTreeMap<usize, Vec<(Rule, &Fix)>> = BTreeMap::new();
    for finding in examined.findings.iter().filter(|finding| finding.fix.is_some()).filter(is_reported) {
        let fix = finding.fix.as_deref().filter(|fix| fix.applicability <= riskiest);
        by_file.entry(finding.place.file).or_default().extend(fix.map(|fix| (finding.rule, fix)));
    }
    for (&index, fixes) in &mut by_file {
        // Any edit would write UTF-8, which only the fix for the encoding may decide.
        if examined.files[index].document.fidelity() == Fidelity::Transcoded {
            fixes.retain(|(rule, _)| *rule == Rule::Encoding);
        }
        fixes.sort_by_cached_key(|(_, fix)| fix.edit.extent().end);
        let mut free_from = 0;
        fixes.retain(|(_, fix)| {
            let extent = fix.edit.extent();
            let is_free = extent.start >= free_from;
            free_from = if is_free { extent.end } else { free_from };
            is_free
        });
    }
    by_file
}

/// Tries all the fixes at once, and halves a batch that fails, so that one bad fix holds back no other.
fn apply_those_that_hold<'a>(draft: &Draft<'a>, fixes: &[(Rule, &Fix)]) -> Option<(Draft<'a>, Vec<Rule>)> {
    let (mut batches, mut accepted, mut edited) = (vec![fixes], Vec::new(), None);
    for _ in 0..MOST_TRIALS {
        let Some(batch) = batches.pop().filter(|batch| !batch.is_empty()) else { break };
        let trial: Vec<_> = accepted.iter().chain(batch).map(|&(_, fix)| &fix.edit).collect();
        match draft.tried(&trial) {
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
