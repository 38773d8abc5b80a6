//! A plan as typed data. A field that is missing or broken is None, and the rest is still there.

use std::borrow::Cow;

use crate::model::graph::State;
use crate::model::schema::Record;
use crate::text::words;

pub struct Plan<'a> {
    pub record: Record<'a>,
    pub header: Option<Record<'a>>,
    pub tasks: Vec<Task<'a>>,
}

pub struct Task<'a> {
    pub record: Record<'a>,
    pub number: Option<i64>,
    pub name: Cow<'a, str>,
    pub state: State,
}

/// The tally of a review.
pub struct CriticIssues {
    pub found: u64,
    pub addressed: u64,
    pub dismissed: u64,
}

impl<'a> Plan<'a> {
    pub fn new(record: Record<'a>) -> Self {
        Plan { record, header: record.record("header"), tasks: record.slots("tasks").map(Task::new).collect() }
    }

    pub fn title(&self) -> &'a str {
        self.header.and_then(|header| header.text("title")).unwrap_or_default()
    }

    pub fn status(&self) -> Option<&'a str> {
        self.header?.choice("status")
    }

    pub fn is_full(&self) -> bool {
        self.header.is_some_and(|header| header.is("level", "full"))
    }
}

impl<'a> Task<'a> {
    pub fn new(record: Record<'a>) -> Self {
        Task {
            record,
            number: record.integer("number").filter(|&number| number > 0),
            name: record.get("name").and_then(|name| name.meant_text()).unwrap_or_default(),
            state: State::named(record.choice("status")),
        }
    }
}

impl CriticIssues {
    /// Reads `3 found, 2 addressed, 1 dismissed`, whatever follows it.
    pub fn parse(text: &str) -> Option<CriticIssues> {
        let mut rest = text;
        let mut count = |word| {
            let (digits, after) = words::split_digits(rest.trim_start_matches(',').trim_start());
            rest = words::after(word, after.trim_start())?;
            digits.parse::<u32>().ok().map(u64::from)
        };
        Some(CriticIssues { found: count("found")?, addressed: count("addressed")?, dismissed: count("dismissed")? })
    }
}
