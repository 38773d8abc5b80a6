//! `overlapping-change`: two open changes edit one requirement in different ways. Each passes OpenSpec's own checks, and
//! archiving the second then erases the first or fails.

use std::collections::HashMap;

use super::archive::{Applied, Effect};
use super::capability::OpenDelta;
use super::delta::{Entry, Verb};
use crate::finding::{Finding, Rule};
use crate::text::paths;
use crate::text::words::quoted;

struct Edit<'c> {
    delta: &'c OpenDelta<'c>,
    entry: &'c Entry<'c>,
}

/// `applied` has an item for each entry of each delta.
pub fn check(deltas: &[OpenDelta], applied: &[Vec<Applied>]) -> Vec<Finding> {
    if deltas.len() < 2 {
        return Vec::new();
    }
    // An entry that modifies a name does not overlap with the one that adds it: it is stacked on that one.
    let mut by_name: HashMap<(&str, bool), Vec<Edit>> = HashMap::new();
    for (delta, applied) in deltas.iter().zip(applied) {
        for (entry, applied) in delta.delta.entries.iter().zip(applied) {
            if applied.effect == Effect::Changes {
                by_name.entry((entry.name.text, entry.verb == Verb::Added)).or_default().push(Edit { delta, entry });
            }
        }
    }
    let mut findings = Vec::new();
    for edits in by_name.values() {
        let first = &edits[0];
        let Some(rival) = edits.iter().find(|edit| !edit.agrees_with(first)) else { continue };
        findings.extend(edits.iter().map(|edit| edit.overlap(if edit.agrees_with(first) { rival } else { first })));
    }
    findings
}

impl Edit<'_> {
    fn agrees_with(&self, other: &Edit) -> bool {
        let (own, other) = (self.entry, other.entry);
        match (&own.block, &other.block) {
            (Some(own), Some(other)) => own.has_body_of(other),
            _ => own.verb == other.verb && own.new_name.map(|name| name.text) == other.new_name.map(|name| name.text),
        }
    }

    fn overlap(&self, other: &Edit) -> Finding {
        let change = quoted(other.delta.change.map_or("", paths::name));
        let name = quoted(self.entry.name.text);
        let message = if self.entry.verb == other.entry.verb {
            format!("{name} is also {} by the change {change}, in another way", other.entry.verb.word())
        } else {
            format!("{name} is {} here, but {} by the change {change}", self.entry.verb.word(), other.entry.verb.word())
        };
        let finding =
            self.entry.finding(Rule::OverlappingChange, message).related(other.entry.name.place, "the other entry");
        finding.help("make the two agree, or archive one and then bring the other up to date")
    }
}
