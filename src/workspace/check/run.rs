//! A whole check: every unit, then what can only be decided once all findings are known.

use super::conditions::{self, Facts};
use super::engine::Engine;
use super::outcome::Outcome;
use super::{preexisting, unused_ignores};
use crate::model::snapshot::Snapshot;
use crate::workspace::select::Selection;

impl Engine<'_> {
    pub fn run(&self, snapshot: &dyn Snapshot, selection: &Selection) -> Outcome {
        let started = self.options.baseline.and_then(|baseline| baseline.take_ancestry());
        let ancestry = started.or_else(|| conditions::prepare(selection));
        let mut outcome = self.check(snapshot, selection, self.options);
        let facts = Facts::about(&outcome.diagnostics, ancestry);
        outcome.diagnostics.retain(facts.judge(snapshot));
        unused_ignores::report(self, selection, &mut outcome);
        outcome.settle();
        if let Some(baseline) = self.options.baseline.filter(|_| self.options.is_only_new) {
            preexisting::hide(self, &mut outcome, selection, baseline, &facts);
        }
        outcome
    }
}
