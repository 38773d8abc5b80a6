//! The control of a run: its state, and how much of its budgets it has used. The prompts name no key for either.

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

/// A key that may tell of the run, with its value.
#[derive(Clone, Copy)]
pub struct Entry<'a> {
    /// The top-level key that it stands under, if any.
    section: &'a str,
    pub key: &'a str,
    pub value: Node<'a>,
}

/// A number of runs or reviews, against its budget.
pub struct Spending {
    pub noun: &'static str,
    pub key: &'static str,
    pub used: usize,
    pub most: usize,
    /// False where `used` is only the least that it can be.
    pub is_recorded: bool,
    pub place: Place,
    /// The state for when it is used up.
    pub stop: RunState,
}

pub struct Control<'a> {
    record: Record<'a>,
    entries: Vec<Entry<'a>>,
    pub state: RunState,
    /// The key that gives the state, and where.
    pub field: (&'a str, Place),
}

impl<'a> Control<'a> {
    /// Reads the top of the file, and each map there that is no artifact.
    pub fn new(record: Record<'a>, is_artifact: impl Fn(&str) -> bool) -> Self {
        let entries_of = |section: &'a str, map: Node<'a>| {
            map.entries().filter_map(move |(key, value)| Some(Entry { section, key: key.text()?, value }))
        };
        let sections = entries_of("", record.node).filter(|entry| !is_artifact(entry.key));
        let inner = sections.flat_map(|section| entries_of(section.key, section.value));
        let entries: Vec<Entry> = inner.chain(entries_of("", record.node)).collect();
        let mut control = Control { record, entries, state: RunState::Active, field: ("status", record.head()) };
        // Where several keys give a state, one that has stopped the run counts.
        let stated = control.stated().filter_map(|(entry, state)| Some((entry, state?)));
        if let Some((entry, state)) = stated.min_by_key(|&(_, state)| state == RunState::Active) {
            (control.state, control.field) = (state, (entry.key, entry.value.place()));
        }
        control
    }

    fn stated(&self) -> impl Iterator<Item = (Entry<'a>, Option<RunState>)> {
        let keys = self.record.words("state_keys");
        self.entries.iter().filter(|entry| keys.include(entry.key)).filter_map(|&entry| {
            Some((entry, self.record.meaning("status", entry.value.filled()?).and_then(|word| word.parse().ok())))
        })
    }

    /// The keys that can only be meant for the state, hold none, and are not the schema's to report.
    pub fn unknown_states(&self) -> impl Iterator<Item = Entry<'a>> {
        let is_field = |key| self.record.fields().iter().any(|field| words::alike(key, &field.name));
        let unknown = self.stated().filter(|(_, state)| state.is_none()).map(|(entry, _)| entry);
        unknown.filter(move |entry| matches!(entry.section, "" | "run_control") && !is_field(entry.key))
    }

    /// The highest that the counts, the history and the revisions say.
    pub fn spending(&self, all_revisions: usize, reviews: Option<(usize, Place)>) -> [Spending; 2] {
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

    fn key_place(&self, entry: &Entry) -> Place {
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
    ) -> Spending {
        let (signs, no_count) = (self.record.words(key), self.record.words("no_count"));
        let counts = self.entries.iter().filter_map(|entry| {
            let count = usize::try_from(entry.value.integer()?).ok()?;
            let is_count =
                signs.occur_in(entry.key) && !no_count.occur_in(entry.key) && !no_count.occur_in(entry.section);
            is_count.then(|| (count, entry.value.place()))
        });
        let recorded = others.chain(counts).max_by_key(|&(count, _)| count).filter(|&(count, _)| count >= least);
        let (used, place) = recorded.unwrap_or((least, self.record.head()));
        Spending { noun, key, used, most: self.record.limit(key).value, is_recorded: recorded.is_some(), place, stop }
    }
}
