//! Decides which fixes of one file are offered, and which can be applied together.

use std::ops::Range;

use super::{text_check, verify};
use crate::finding::{Applicability, Edit, Finding, Intent, Rule};
use crate::syntax::{Data, Document};

/// Fixes that overlap need one round each. Real files need three rounds at most.
pub const MAX_ROUNDS: usize = 10;

/// Keeps as many of `fixes` as possible, such that no two of them overlap.
pub fn remove_overlapping<T>(fixes: &mut Vec<T>, edit_of: impl Fn(&T) -> &Edit) {
    fixes.sort_by_cached_key(|fix| edit_of(fix).extent().end);
    let mut free_from = 0;
    fixes.retain(|fix| {
        let extent = edit_of(fix).extent();
        let is_free = extent.start >= free_from;
        if is_free {
            free_from = extent.end;
        }
        is_free
    });
}

/// Withdraws every safe fix that would change the author's text. `findings` come from parsing `document` and checking
/// it against its schema, and `check` does the same for another text.
///
/// One fix can lead to another, and the two can change a text although each is correct alone. So this applies the safe
/// fixes to a copy, as `--fix` would, and compares the end result with the original.
pub fn review(document: &Document, findings: &mut Vec<Finding>, check: impl Fn(String) -> (Document, Vec<Finding>)) {
    join_nested_quoting(findings);
    let Some(text) = after_safe_fixes(document, findings) else { return };
    let (mut fixed, mut remaining) = check(text);
    for _ in 1..MAX_ROUNDS {
        join_nested_quoting(&mut remaining);
        let Some(text) = after_safe_fixes(&fixed, &remaining) else { break };
        (fixed, remaining) = check(text);
    }

    let changed = text_check::changed_lines(document.text(), &fixed);
    let touches_changed_line = |range: &Range<usize>| {
        let next = changed.get(changed.partition_point(|lines| lines.end <= range.start));
        next.is_some_and(|lines| lines.start <= range.end)
    };
    for finding in findings.iter_mut().filter(|finding| must_keep_text(finding)) {
        finding.fix.take_if(|fix| fix.edit.splices.iter().any(|splice| touches_changed_line(&splice.range)));
    }
}

/// Whether the finding has a safe fix that [`review`] must check. A fix that corrects the spelling of an allowed value,
/// a date, a number or a boolean is meant to change characters, and replaces nothing but that one value.
fn must_keep_text(finding: &Finding) -> bool {
    let Some(fix) = finding.fix.as_ref().filter(|fix| fix.is_safe()) else { return false };
    let writes_literal = matches!(fix.edit.intents[..], [(_, Intent::Becomes(Data::Literal(_)))]);
    finding.rule != Rule::InvalidValue && !writes_literal && !fix.edit.splices.is_empty()
}

/// The text after one round of safe fixes. None if there are none.
fn after_safe_fixes(document: &Document, findings: &[Finding]) -> Option<String> {
    let fixes = findings.iter().filter(|finding| must_keep_text(finding)).filter_map(|finding| finding.fix.as_deref());
    let mut edits: Vec<&Edit> = fixes.map(|fix| &fix.edit).collect();
    remove_overlapping(&mut edits, |edit| edit);
    if edits.is_empty() { None } else { verify::spliced(document.text(), &edits) }
}

/// In ``- API: `GET /x` ``, the parser wants quotes around the part after the colon, and the schema wants them around the
/// whole item. That is one mistake. The syntax error takes the schema's fix, and the schema's finding is dropped.
fn join_nested_quoting(findings: &mut Vec<Finding>) {
    let extent = |finding: &Finding| finding.fix.as_ref().map(|fix| fix.edit.extent());
    let mut syntax_errors: Vec<(Range<usize>, usize)> = Vec::new();
    for (index, finding) in findings.iter().enumerate().filter(|(_, finding)| finding.rule == Rule::Syntax) {
        syntax_errors.extend(extent(finding).map(|extent| (extent, index)));
    }
    if syntax_errors.is_empty() {
        return;
    }
    syntax_errors.sort_by_key(|(extent, _)| extent.start);

    let mut is_dropped = vec![false; findings.len()];
    for outer in 0..findings.len() {
        if findings[outer].rule != Rule::WrongType {
            continue;
        }
        let whole = findings[outer].place.span.range();
        let from = syntax_errors.partition_point(|(inner, _)| inner.start < whole.start);
        let inside = syntax_errors[from..].iter().take_while(|(inner, _)| inner.end <= whole.end);
        if !quotes_a_collection(&findings[outer]) {
            // The collection may be a text that cannot be quoted whole, so quotes inside it could change that text.
            for &(_, index) in inside.filter(|(inner, _)| *inner != whole) {
                findings[index].fix.iter_mut().for_each(|fix| fix.applicability = Applicability::Unsafe);
            }
            continue;
        }
        let inner: Vec<usize> = inside.map(|&(_, index)| index).collect();
        let Some((&first, others)) = inner.split_first() else { continue };

        let are_all_safe = inner.iter().all(|&index| findings[index].has_safe_fix());
        let mut fix = findings[outer].fix.take();
        if let Some(fix) = fix.as_mut().filter(|_| !are_all_safe) {
            fix.applicability = Applicability::Unsafe;
        }
        findings[first].fix = fix;
        findings[first].help = "quote the whole value, including the text before this place".into();
        is_dropped[outer] = true;
        others.iter().for_each(|&index| is_dropped[index] = true);
    }
    let mut is_dropped = is_dropped.into_iter();
    findings.retain(|_| is_dropped.next() == Some(false));
}

/// Whether the fix of a `wrong-type` finding puts quotes around a map or list that should be text.
fn quotes_a_collection(finding: &Finding) -> bool {
    let intents = finding.fix.as_ref().map_or(&[][..], |fix| &fix.edit.intents);
    matches!(intents, [(_, Intent::Becomes(Data::Text(_)))])
}
