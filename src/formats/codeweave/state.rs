//! The state file as typed data: five artifacts, each built on the one before, and the status and budgets of the run.

use strum::IntoEnumIterator;

use crate::model::schema::Record;
use crate::syntax::Node;
use crate::text::{Place, words};

/// One of the five steps of a run: the key of its artifact, and the specialist that owns it.
pub struct Stage {
    pub key: &'static str,
    pub owner: &'static str,
    /// The two names of its revision counter: one from the state file, one from a specialist's result.
    pub counters: [&'static str; 2],
    /// The key that records which revision of the previous artifact this one was built on.
    pub based_on: &'static str,
}

pub const STAGES: [Stage; 5] = [
    Stage { key: "requirements", owner: "product-owner", counters: ["version", "requirements_version"], based_on: "" },
    Stage {
        key: "architecture",
        owner: "system-architect",
        counters: ["revision", "architecture_revision"],
        based_on: "based_on_requirements_version",
    },
    Stage {
        key: "implementation",
        owner: "coder",
        counters: ["revision", "implementation_revision"],
        based_on: "based_on_architecture_revision",
    },
    Stage {
        key: "qa",
        owner: "qa-tester",
        counters: ["revision", "qa_revision"],
        based_on: "based_on_implementation_revision",
    },
    Stage {
        key: "review",
        owner: "code-reviewer",
        counters: ["revision", "review_revision"],
        based_on: "based_on_qa_revision",
    },
];
pub const REQUIREMENTS: usize = 0;
pub const QA: usize = 3;
pub const REVIEW: usize = 4;

#[derive(Clone, Copy, PartialEq, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Freshness {
    Missing,
    Stale,
    Current,
}

#[derive(Clone, Copy, PartialEq, strum::EnumIter, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum StopStatus {
    Blocked,
    NeedsUserInput,
}

pub struct Artifact<'a> {
    pub stage: &'static Stage,
    pub record: Option<Record<'a>>,
    /// Zero if the artifact is missing.
    pub revision: i64,
    pub freshness: Freshness,
}

pub struct ProjectState<'a> {
    pub record: Record<'a>,
    pub artifacts: Vec<Artifact<'a>>,
    pub control: RunControl<'a>,
}

impl Stage {
    pub fn counter<'a>(&self, record: Record<'a>) -> Option<Node<'a>> {
        self.counters.iter().find_map(|key| record.get(key))
    }
}

impl<'a> ProjectState<'a> {
    pub fn new(record: Record<'a>) -> Self {
        let mut artifacts: Vec<Artifact> = Vec::new();
        for stage in &STAGES {
            let revision_of = |version: &Record| stage.counter(*version).and_then(Node::integer).unwrap_or(0).max(0);
            let newest = record.record(stage.key).into_iter().chain(record.records(stage.key)).max_by_key(revision_of);
            let revision = newest.as_ref().map_or(0, revision_of);
            let based_on = newest.and_then(|artifact| artifact.integer(stage.based_on));
            let freshness = match artifacts.last() {
                _ if revision == 0 => Freshness::Missing,
                Some(upstream) if upstream.freshness != Freshness::Current || based_on != Some(upstream.revision) => {
                    Freshness::Stale
                }
                _ => Freshness::Current,
            };
            artifacts.push(Artifact { stage, record: newest, revision, freshness });
        }
        ProjectState {
            record,
            artifacts,
            control: RunControl::new(record, |key| STAGES.iter().any(|stage| stage.key == key)),
        }
    }

    /// The current artifacts whose specialist could not finish.
    pub fn stopped(&self) -> impl Iterator<Item = (StopStatus, Record<'a>)> {
        let stop = |artifact: Record<'a>| {
            let status = artifact.text("status")?;
            Some((StopStatus::iter().find(|&stop| words::alike(status, stop.into()))?, artifact))
        };
        (0..STAGES.len()).filter_map(|position| self.current(position)).filter_map(stop)
    }

    /// The artifact of a stage, unless it is missing or stale.
    pub fn current(&self, position: usize) -> Option<Record<'a>> {
        self.artifacts[position].record.filter(|_| self.artifacts[position].freshness == Freshness::Current)
    }

    /// The first artifact that is missing or stale.
    pub fn first_outdated(&self) -> Option<(usize, &Artifact<'a>)> {
        self.artifacts.iter().enumerate().find(|(_, artifact)| artifact.freshness != Freshness::Current)
    }

    /// The id of each acceptance criterion, with its node.
    pub fn criteria(&self) -> Vec<(String, Node<'a>)> {
        let nodes =
            self.current(REQUIREMENTS).into_iter().flat_map(|requirements| requirements.items("acceptance_criteria"));
        nodes.filter_map(|node| Some((criterion_id(node)?, node))).collect()
    }

    /// The findings of the current QA run and review, and the unresolved issues.
    pub fn open_findings(&self) -> Vec<Record<'a>> {
        let of_artifacts = [QA, REVIEW]
            .into_iter()
            .filter_map(|position| self.current(position))
            .flat_map(|artifact| artifact.records("findings"));
        let holders = self.record.record("run_control").into_iter().chain([self.record]);
        of_artifacts.chain(holders.flat_map(|holder| holder.records("unresolved_issues"))).filter(is_open).collect()
    }

    pub fn budget_usage(&self) -> [BudgetUsage; 2] {
        let revision = |artifact: &Artifact| usize::try_from(artifact.revision).unwrap_or(usize::MAX);
        let review = &self.artifacts[REVIEW];
        let counter = review.record.and_then(|record| review.stage.counter(record));
        let all = self.artifacts.iter().map(revision).fold(0, usize::saturating_add);
        self.control.budget_usage(all, counter.map(|counter| (revision(review), counter.place())))
    }
}

pub fn is_open(finding: &Record) -> bool {
    !finding.is_true("resolved")
        && !finding.text("status").is_some_and(|status| finding.words("resolved").contains(status))
}

pub fn is_severe(finding: &Record) -> bool {
    matches!(finding.choice("severity"), Some("critical" | "high"))
}

/// Identifies a criterion, or an entry that cites one: by the `AC-n` that it starts with, or else by its whole text.
pub fn criterion_id(node: Node) -> Option<String> {
    let text = ["id", "criterion"].iter().find_map(|key| node.get(key)).unwrap_or(node).filled()?;
    let number =
        words::after("AC-", text).and_then(|rest| rest.split(|c: char| !c.is_ascii_alphanumeric() && c != '.').next());
    Some(number.map_or_else(|| text.to_owned(), |number| format!("AC-{}", number.trim_end_matches('.'))))
}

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

/// A run's state and the use of its budgets. CodeWeave's prompts name no key for either, so they are looked for under
/// the names that the schema lists.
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
