//! The progress log, whose entries are called cycles, and the rules that other logs do not have.

use chrono::{NaiveDateTime, TimeDelta};

use super::budget;
use super::log::{self, ArchiveRow, Log, LogEntry};
use crate::edit::{Applicability, Edit, Fix};
use crate::finding::{Condition, Finding, Rule, WHOLE_FILE};
use crate::formats::{Context, ids};
use crate::model::schema::{DateForm, is_in_future};
use crate::syntax::{Data, Node};
use crate::text::words;

/// The `commit` of a cycle whose work is not committed yet.
pub const PENDING: &str = "pending";

pub type Cycle<'a> = LogEntry<'a>;

impl<'a> Cycle<'a> {
    /// The first word of `commit`, if it is a hash.
    pub fn hash(&self) -> Option<&'a str> {
        let first = self.record.text("commit")?.split_whitespace().next()?;
        (matches!(first.len(), 7..=40 | 64) && first.bytes().all(|byte| byte.is_ascii_hexdigit())).then_some(first)
    }

    pub fn is_pending(&self) -> bool {
        self.record
            .text("commit")
            .and_then(|commit| commit.split_whitespace().next())
            .is_some_and(|word| word.eq_ignore_ascii_case(PENDING))
    }

    /// Whether the cycle says that it made no commit.
    pub fn has_no_commit(&self) -> bool {
        self.record.text("commit").is_some_and(|commit| words::after("n/a", commit).is_some())
    }

    /// `value` is a hash or [`PENDING`]. None if the cycle is written in a way that cannot be edited.
    pub fn set_commit(&self, value: &str) -> Option<Edit> {
        let holds_more = self.record.get("commit").is_some_and(|old| old.text().is_none());
        Edit::set(self.record.node, self.record.written_key("commit"), Data::text(value)).filter(|_| !holds_more)
    }
}

impl ArchiveRow<'_> {
    /// What the row says besides its number and date. None unless it has both, in its text or in keys of their own.
    pub fn description(&self) -> Option<&str> {
        let summary = &*self.summary.as_ref()?.0;
        let has_keys =
            self.record.integer("number").is_some() && self.record.text("timestamp").is_some_and(is_date_or_time);
        after_heading(summary).or(has_keys.then_some(summary))
    }
}

/// What follows `Cycle N (YYYY-MM-DD):`.
fn after_heading(summary: &str) -> Option<&str> {
    let (digits, rest) = words::split_digits(summary.strip_prefix("Cycle")?.strip_prefix(char::is_whitespace)?);
    let (date, description) = rest.strip_prefix(char::is_whitespace)?.strip_prefix('(')?.split_once("):")?;
    (!digits.is_empty() && DateForm::Date.read(date) == Some(true)).then_some(description)
}

/// A real date, with or without a time. Seconds and a zone may follow the time.
fn is_date_or_time(text: &str) -> bool {
    let to_the_minute: String = text.chars().take("2026-05-20 14:30".len()).collect();
    DateForm::Date.moment(text).or_else(|| DateForm::DateTime.moment(&to_the_minute.replace('T', " "))).is_some()
}

/// A cycle that is dated this many days before the previous one probably has the wrong year.
const MAX_DAYS_BACK: i64 = 180;

pub fn check(context: &Context, log: &Log) -> Vec<Finding> {
    let mut findings = log::check(log, &super::PROGRESS, "run `agentera check compact --apply`");
    findings.extend(gap(log));
    findings.extend(backdated(log, context.now));
    findings.extend(log.archive.iter().filter_map(|row| archive_row(log, row)));
    findings.extend(log.entries.iter().filter_map(ambiguous_hash));
    if context.is_in_repository {
        findings.extend(log.entries.iter().filter_map(stale_commit));
    }

    findings.extend(budget::check(log.record, "cycles", budget::CYCLE, budget::LOG));
    findings
}

pub fn subject(number: i64) -> String {
    format!("cycle {number}")
}

fn gap(log: &Log) -> Option<Finding> {
    // A number that cannot be read may be the one that seems to be missing.
    let newest = log
        .entries
        .iter()
        .max_by_key(|cycle| cycle.number)
        .filter(|_| log.entries.iter().all(|cycle| cycle.number.is_some()))?;
    let number = newest.number?;
    let (previous, place) = log.numbers().filter(|&(other, _)| other != number).max()?;
    let is_repeated = ids::repeats(log.numbers()).next().is_some();
    let is_hidden = log.entries.len() == 1 && log.archive.iter().any(|row| row.number.is_none());
    // A new cycle written at the end of the file lands in the archive, where it has a finding of its own.
    let is_misplaced = previous > number && log.archive.iter().any(|row| row.summary.is_none());
    let is_explained = is_hidden || is_misplaced || (is_repeated && previous == number - 2);
    (previous != number - 1 && !is_explained).then(|| {
        let message = format!("the newest cycle is {number}, but the highest other number is {previous}");
        let help = format!("number it {}, or restore the cycles between", previous.saturating_add(1));
        newest.record.finding(Rule::LogGap, "number", message).related(place, "the highest other").help(help)
    })
}

fn backdated(log: &Log, now: NaiveDateTime) -> Vec<Finding> {
    let full = log.entries.iter().filter_map(|cycle| {
        let moment = DateForm::DateTime.moment(cycle.record.text("timestamp")?)?;
        Some((cycle.number?, moment, cycle.record))
    });
    // A date in the future has its own finding, so the next cycle is not compared with it.
    let mut dated: Vec<_> = full.filter(|&(_, moment, _)| !is_in_future(moment, now)).collect();
    dated.sort_by_key(|&(number, ..)| number);
    let mut findings = Vec::new();
    for (&(below, then, before), &(number, moment, record)) in dated.iter().zip(dated.iter().skip(1)) {
        if below < number && then - moment > TimeDelta::days(MAX_DAYS_BACK) {
            let message = format!("cycle {number} is dated {} days before cycle {below}", (then - moment).num_days());
            let finding = record.finding(Rule::ImplausibleDate, "timestamp", message);
            findings.push(finding.related(before.place("timestamp"), "the cycle before it").help("check the year"));
        }
    }
    findings
}

fn archive_row(log: &Log, row: &ArchiveRow) -> Option<Finding> {
    let (summary, _) = row.summary.as_ref()?;
    let finding = match row.description().map(words::count) {
        None => Finding::new(
            Rule::ArchiveFormat,
            row.place(),
            format!("the archive row {} does not start with `Cycle N (YYYY-MM-DD):`", words::quoted(summary)),
        )
        .help("start it with the cycle's number and a real date, as in `Cycle 7 (2026-05-08):`"),
        Some(count) => {
            let number = row.number?;
            let over =
                budget::SUMMARY.check(log.record, count, row.place(), || format!("the summary of cycle {number}"))?;
            Finding { schema_id: log.record.limit("summary_words").id.clone(), ..over }
        }
    };
    Some(finding.subject(row.number.map_or_else(|| WHOLE_FILE.into(), subject)).field("summary"))
}

/// Whether other YAML readers take unquoted hex digits for a number: decimal, with an exponent, or binary.
pub fn reads_as_number(hash: &str) -> bool {
    let is_digits = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    let is_binary = hash.strip_prefix("0b").is_some_and(|bits| is_digits(bits) && !bits.contains(|c| c > '1'));
    is_digits(hash)
        || is_binary
        || hash.split_once(['e', 'E']).is_some_and(|(mantissa, exponent)| is_digits(mantissa) && is_digits(exponent))
}

fn ambiguous_hash(cycle: &Cycle) -> Option<Finding> {
    let node = cycle.record.get("commit")?;
    let hash = Node::plain(node).filter(|hash| reads_as_number(hash))?;
    let message =
        format!("other YAML readers take the hash {} of {} for a number", words::quoted(hash), cycle.record.name());
    let finding = cycle.record.finding(Rule::AmbiguousHash, "commit", message);
    Some(
        finding
            .help("put it in quotes, or the next tool to rewrite the log may change it")
            .fix(Fix::quote_node(Applicability::Safe, node)),
    )
}

fn stale_commit(cycle: &Cycle) -> Option<Finding> {
    let hash = cycle.hash()?;
    let message = format!("commit {hash} of {} is not in the history of HEAD", cycle.record.name());
    let finding =
        cycle.record.finding(Rule::StaleCommit, "commit", message).only_if(Condition::StaleCommit(hash.into()));
    Some(
        finding.help(
            "it may have been amended or rebased; `agentera check backfill --mode fix` sets it back to `pending`",
        ),
    )
}
