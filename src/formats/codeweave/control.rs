//! Finds a run's state and how much of its budgets it has used. CodeWeave's prompts name no key for either, so they
//! are looked for under the names that the schema lists.

use crate::model::schema::Record;
use crate::syntax::Node;
use crate::text::{Place, words};

#[derive(Clone, Copy, PartialEq, strum::EnumString, strum::IntoStaticStr, strum::Display)]
#[strum(serialize_all = "SCREAMING_SNAKE_CASE")]
pub enum RunState {
    Active,
    NeedsUserInput,
    BlockedByEnvironment,
    SafetyHumanApprovalRequired,
    MaxIterationsReached,
    MaxAgentRunsReached,
    Finalized,
}

/// A key that may hold the run's state or one of its counts.
#[derive(Clone, Copy)]
pub struct ControlField<'a> {
    /// The top-level key above it, or empty if it is a top-level key itself.
    section: &'a str,
    pub key: &'a str,
    pub value: Node<'a>,
}

/// How many specialist runs or reviews were used, and how many are allowed.
pub struct BudgetUsage {
    pub noun: &'static str,
    pub key: &'static str,
    pub used: usize,
    pub limit: usize,
    /// False if the file has no count, and `used` is a lower bound taken from the revisions.
    pub is_recorded: bool,
    pub place: Place,
    /// The state that the run must take when the budget is used up.
    pub stop: RunState,
}

pub struct RunControl<'a> {
    record: Record<'a>,
    entries: Vec<ControlField<'a>>,
    pub state: RunState,
    /// The key that holds the state, and its position.
    pub field: (&'a str, Place),
}

impl<'a> RunControl<'a> {
    /// Reads the top-level keys, and the keys of each top-level map that is not an artifact.
    pub fn new(record: Record<'a>, is_artifact: impl Fn(&str) -> bool) -> Self {
        let entries_of = |section: &'a str, map: Node<'a>| {
            map.entries().filter_map(move |(key, value)| Some(ControlField { section, key: key.text()?, value }))
        };
        let sections = entries_of("", record.node).filter(|entry| !is_artifact(entry.key));
        let inner = sections.flat_map(|section| entries_of(section.key, section.value));
        let entries: Vec<ControlField> = inner.chain(entries_of("", record.node)).collect();
        let mut control = RunControl { record, entries, state: RunState::Active, field: ("status", record.head()) };
        // If several keys hold a state, one that stops the run wins over ACTIVE.
        let stated = control.stated().filter_map(|(entry, state)| Some((entry, state?)));
        if let Some((entry, state)) = stated.min_by_key(|&(_, state)| state == RunState::Active) {
            (control.state, control.field) = (state, (entry.key, entry.value.place()));
        }
        control
    }

    fn stated(&self) -> impl Iterator<Item = (ControlField<'a>, Option<RunState>)> {
        let keys = self.record.words("state_keys");
        self.entries.iter().filter(|entry| keys.contains(entry.key)).filter_map(|&entry| {
            Some((entry, self.record.meaning("status", entry.value.filled()?).and_then(|word| word.parse().ok())))
        })
    }

    /// The state keys whose value is not a known state. Keys that the schema checks are left to it.
    pub fn unknown_states(&self) -> impl Iterator<Item = ControlField<'a>> {
        let is_field = |key| self.record.fields().iter().any(|field| words::alike(key, &field.name));
        let unknown = self.stated().filter(|(_, state)| state.is_none()).map(|(entry, _)| entry);
        unknown.filter(move |entry| matches!(entry.section, "" | "run_control") && !is_field(entry.key))
    }

    /// The usage of each budget: the highest of the recorded counts, the routing history and the revisions.
    pub fn budget_usage(&self, all_revisions: usize, reviews: Option<(usize, Place)>) -> [BudgetUsage; 2] {
        let turns = |counts: fn(&str) -> bool| {
            let histories = self.entries.iter().filter(|entry| words::alike(entry.key, "routing_history"));
            histories.filter(|history| history.value.items().len() > 0).map(move |history| {
                let routes = history.value.items().map(|turn| turn.get("route").unwrap_or(turn).text());
                (routes.filter(|route| counts(route.unwrap_or_default())).count(), self.key_place(history))
            })
        };
        let runs = turns(|route| !words::alike(route, "finalize"));
        let reviews = turns(|route| words::alike(route, "code-reviewer")).chain(reviews);
        [
            self.highest("specialist run", "agent_runs", RunState::MaxAgentRunsReached, runs, all_revisions),
            self.highest("review", "review_iterations", RunState::MaxIterationsReached, reviews, 0),
        ]
    }

    fn key_place(&self, entry: &ControlField) -> Place {
        let holder = self.record.node.get(entry.section).unwrap_or(self.record.node);
        holder.entry(entry.key).map_or(entry.value.head(), |(key, _)| key.place())
    }

    fn highest(
        &self,
        noun: &'static str,
        key: &'static str,
        stop: RunState,
        others: impl Iterator<Item = (usize, Place)>,
        least: usize,
    ) -> BudgetUsage {
        let (units, no_count) = (self.record.words(key), self.record.words("no_count"));
        // `test_runs` and `pbkdf2_iterations` count something else, so the name must also say who ran.
        let owners = self.record.words(&format!("{key}_by"));
        let counts = self.entries.iter().filter_map(|entry| {
            let count = usize::try_from(entry.value.integer()?).ok()?;
            let is_count = units.occur_in(entry.key)
                && owners.occur_in(entry.key)
                && !no_count.occur_in(entry.key)
                && !no_count.occur_in(entry.section);
            is_count.then(|| (count, entry.value.place()))
        });
        let recorded = others.chain(counts).max_by_key(|&(count, _)| count).filter(|&(count, _)| count >= least);
        let (used, place) = recorded.unwrap_or((least, self.record.head()));
        BudgetUsage {
            noun,
            key,
            used,
            limit: self.record.limit(key).value,
            is_recorded: recorded.is_some(),
            place,
            stop,
        }
    }
}
