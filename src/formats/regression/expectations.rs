//! What steps, watchers and verifications expect of an answer, and what they take from it.

use super::context_keys::has_placeholder;
use crate::model::schema::Record;
use crate::model::{Finding, Rule};
use crate::syntax::{Node, Shape};

pub const ACTIONS: [&str; 3] = ["steps", "watchers", "externalVerification"];

pub fn check(contract: Record) -> Vec<Finding> {
    let mut findings = Vec::new();
    for action in ACTIONS.into_iter().flat_map(|list| contract.records(list)) {
        for expectation in action.records("expect") {
            findings.extend(expected(expectation).into_iter().chain(below_raw_body(expectation, "actualPath")));
        }
        findings.extend(action.records("extract").filter_map(|extract| below_raw_body(extract, "from")));
    }
    findings
}

fn expected(expectation: Record) -> Option<Finding> {
    let operator = expectation.choice("operator").filter(|&operator| operator != "field_exists")?;
    let Some((_, value)) = expectation.entry("expected") else {
        return Some(
            expectation
                .fault(Rule::MissingField, "expected", format!("has no `expected`, which `{operator}` needs"))
                .help("give the value to compare with"),
        );
    };
    let mut holds_placeholder = false;
    value.walk(&mut |node: Node| holds_placeholder |= node.text().is_some_and(has_placeholder));
    if holds_placeholder {
        let finding = expectation.fault(
            Rule::InvalidPlaceholder,
            "expected",
            "has a placeholder in `expected`, where none is filled in",
        );
        return Some(finding.warning().help("compare with a literal value"));
    }
    let wanted = match operator {
        "field_matches_regex" | "outcome_status" if value.shape() != Shape::Quoted => "text",
        "probe_line_hit" if value.plain().is_none() || value.boolean().is_none() => "true or false",
        "numeric_gte" | "numeric_lte"
            if !value.filled().is_some_and(|text| text.parse::<f64>().is_ok_and(f64::is_finite)) =>
        {
            "a number"
        }
        _ => return None,
    };
    let finding =
        expectation.fault(Rule::WrongType, "expected", format!("uses `{operator}`, so `expected` must be {wanted}"));
    Some(finding.warning().help("change the value or the operator"))
}

fn below_raw_body(record: Record, field: &str) -> Option<Finding> {
    record.text(field)?.strip_prefix("response.body.")?;
    let finding = record.fault(Rule::InvalidValue, field, "has a path below `response.body`, which is raw text");
    Some(finding.warning().help("the parsed answer is under `response.bodyJson`"))
}
