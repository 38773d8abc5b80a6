//! The rules that compare a plan or a log with the base: what it has lost, undone or overwritten.

use std::collections::{HashMap, HashSet};
use std::hash::Hash;
use std::sync::LazyLock;

use regex::Regex;

use super::artifacts::{DECISIONS, EXPERIMENTS, HEALTH};
use super::log::{self, Log};

use super::{ABSENT_LOG, PLAN, PROGRESS, layout};
use crate::finding::{Finding, Rule};
use crate::formats::losses::{self, ListHistory, MissingEntry};
use crate::formats::{BaseFile, BaseFiles, Context, File, Kind, Member, Unit, stale_references};
use crate::model::index::Index;
use crate::model::matching::{Match, Matching};
use crate::model::schema::Record;
use crate::model::snapshot::Snapshot;
use crate::syntax::Document;
use crate::text::words;

/// The kinds of file that hold numbered entries and an archive.
pub static LOGS: [&Kind; 4] = [&PROGRESS, &DECISIONS, &HEALTH, &EXPERIMENTS];

/// The plan or log of a unit as a revision has it: at the same path, or where the project kept it then.
pub fn base_members(unit: &Unit, revision: &dyn Snapshot) -> Option<Member> {
    let [member] = &unit.members[..] else { return None };
    let kind = if *member.kind == ABSENT_LOG {
        &PROGRESS
    } else {
        LOGS.into_iter().chain([&PLAN]).find(|kind| *kind == member.kind)?
    };
    let path = match revision.kind(&member.path) {
        Some(_) => member.path.clone(),
        // Each objective has its own experiments, so another file of this kind is not an earlier version.
        None if *kind == EXPERIMENTS => return None,
        None => layout::locate(unit.project.as_ref()?, revision, kind).ok()?,
    };
    revision.kind(&path).map(|_| Member::new(path, kind))
}

pub fn check_logs(context: &Context) -> Vec<Finding> {
    let [file] = context.files else { return Vec::new() };
    let earlier = context.base;
    if file.is(&ABSENT_LOG) {
        return lost_log(file, &earlier.with_incoming_changes()).into_iter().collect();
    }
    if earlier.is_empty() || !is_log(file) {
        return Vec::new();
    }
    if let [base] = &earlier.fork[..]

        && base.is(file.kind)
        && !(earlier.is_merging && earlier.tip.is_some())
        // If only the current file is broken, its new error stops the change anyway.
        && (base.record().is_none() || (comparable(file).is_none() && is_broken(base)))
    {
        return wiped_in_text(file, base);
    }
    let Some(record) = comparable(file) else { return Vec::new() };
    check_log(file, Log::new(record), earlier, unparsed(context, file))
}

/// The text of a file with a syntax error. Its tree is a guess, in which one value may have swallowed the entries after it.
fn unparsed<'a>(context: &Context, file: &'a File) -> Option<&'a str> {
    if context.syntax_errors.is_empty() { None } else { Some(file.document.text()) }
}

fn is_log(file: &File) -> bool {
    LOGS.iter().any(|kind| file.is(kind))
}

/// The file's root, if its entries can be read. A list of the wrong type may hold all that seems lost.
fn comparable<'a>(file: &'a File) -> Option<Record<'a>> {
    let record = file.record()?;
    let lists = if is_log(file) { [record.log_form().list.as_str(), "archive"] } else { ["tasks"; 2] };
    lists.iter().all(|key| record.get(key).is_none_or(|list| list.is_list() || list.is_empty())).then_some(record)
}

fn is_broken(file: &File) -> bool {
    let (_, errors) = Document::read(0, file.document.text().into(), file.kind.syntax, &|_| false);
    !errors.is_empty() || comparable(file).is_none()
}

/// Compares two versions of a log by the numbers in their text, for when the entries of one cannot be read. Otherwise
/// an old error, which `--only-new` hides, would let the log be wiped unnoticed.
fn wiped_in_text(file: &File, base: &File) -> Vec<Finding> {
    let old = numbers_in_text(base);
    let kept = numbers_in_text(file);
    let is_compacted = file.record().is_some_and(|root| kept.len() >= Log::new(root).thresholds().all);
    let lost = if is_compacted { 0 } else { old.difference(&kept).count() };
    let noun = file.record().or(base.record()).map_or("entry", |root| &root.log_form().entry);
    losses::wiped_if_most(file.document.start(), lost, old.len(), noun).into_iter().collect()
}

fn numbers_in_text(file: &File) -> HashSet<i64> {
    static NUMBER_KEY: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?m)(?:^|[-{,])[ \t]*["']?number["']?: *["']?([0-9]+)"#).expect("the pattern is valid")
    });
    let in_text = NUMBER_KEY.captures_iter(file.document.text()).filter_map(|found| found[1].parse().ok());
    // An archive row may have its number in its summary.
    let log = file.record().map(Log::new);
    in_text.chain(log.iter().flat_map(Log::numbers).map(|(number, _)| number)).collect()
}

/// Those of `texts` that occur in a file that does not parse.
fn still_written<'a>(unparsed: Option<&'a str>, texts: impl Iterator<Item = &'a str>) -> HashSet<&'a str> {
    unparsed.map(|file| words::mentions(file, texts).into_keys().collect()).unwrap_or_default()
}

/// `now` is the plan's index. Another plan that an earlier version has at the same path is left out.
pub fn check_plan(context: &Context, file: &File, now: &Index, findings: &mut Vec<Finding>) {
    let Some(record) = comparable(file).filter(|_| !context.base.is_empty()) else { return };
    let history = ListHistory::new(Index::default(), context.base, |files| {
        files.first()?.index().filter(|old| !now.replaces(old))
    });
    let history = ListHistory { now, ..history.as_ref() };
    let parents = history.parents();
    let (_, base_to_now) = &parents[0];
    let written = still_written(unparsed(context, file), history.base.tasks.iter().map(|task| task.name.as_str()));
    let place = record.place("tasks");
    findings.extend(losses::of_tasks(&history, base_to_now, place, |task| written.contains(task.name.as_str())));
    stale_references::check(&parents, now, &file.document, findings);
}

/// The base may have kept its cycles in either layout. Deleting a log that had no cycles loses nothing.
fn lost_log(file: &File, base: &[&File]) -> Option<Finding> {
    if !base.iter().any(|file| has_cycles(file)) {
        return None;
    }
    let finding = losses::wiped(file.document.start(), "the base has a progress log, but it is gone".into());
    Some(finding.help("restore it from git; if it has moved, say where in the `mapping` of .agentera/docs.yaml"))
}

fn has_cycles(file: &File) -> bool {
    match file.record() {
        Some(record) if file.is(&PROGRESS) => Log::new(record).len() > 0,
        _ => true,
    }
}

fn check_log<'a>(file: &File, log: Log<'a>, earlier: &'a BaseFiles<'a>, unparsed: Option<&str>) -> Vec<Finding> {
    let mut findings = Vec::new();
    if file.is(&PROGRESS) {
        let in_base = |file| File::record(file).map(|base| numbered(&Log::new(base))).unwrap_or_default();
        let reuse = reused(&numbered(&log), earlier, in_base, "number").into_iter();
        findings.extend(reuse.map(|it| it.help("keep the base's cycle, and give this one the next free number")));
    }
    let overwritten: HashSet<String> = findings.iter().map(|finding| finding.subject.clone()).collect();
    let history = ListHistory::new(Some(log), earlier, |files| Some(Some(Log::new(files.first()?.record()?))));
    let Some(log) = &history.now else { return findings };

    let mut lost = Vec::new();
    for (old, index, is_dropped_by_merge) in lost_entries(&history, unparsed) {
        let subject = match old.number_at(index) {
            Some(number) => log.subject(number),
            None => old.entries[index].record.subject(),
        };
        let place = log.record.place(&log.form.list);
        let finding = if overwritten.contains(&subject) {
            continue;
        } else if is_dropped_by_merge {
            let work = old.entries.get(index).map(|entry| format!(" ({})", words::quoted(&log::work(entry.record))));
            losses::dropped_by_merge(&format!("{subject}{}", work.unwrap_or_default()), place)
        } else {
            let finding =
                Finding::new(Rule::EntryLost, place, format!("{subject} is in the base, but gone from this log"));
            finding.help("restore it from git, in full or as an archive row")
        };
        lost.push(finding.subject(subject));
    }
    let in_base: HashSet<i64> = history.base.iter().flat_map(Log::numbers).map(|(number, _)| number).collect();
    let unnumbered = history.base.iter().flat_map(|base| &base.entries).filter(|entry| entry.number.is_none()).count();
    let in_theirs = history.merge.iter().flat_map(|merge| &merge.theirs).map(Log::len).sum();
    findings.extend(losses::collapse_if_wiped(lost, (in_base.len() + unnumbered).max(in_theirs), &log.form.entry));
    findings
}

/// Each lost entry: the version that has it, its index there, and whether a merge dropped it.
fn lost_entries<'h, 'a>(
    history: &'h ListHistory<Option<Log<'a>>>,
    unparsed: Option<&str>,
) -> Vec<(&'h Log<'a>, usize, bool)> {
    let Some(log) = &history.now else { return Vec::new() };
    let missing_entries = history.missing_entries(compare_logs);
    let works: Vec<String> = missing_entries.iter().map(|missing| work_of(missing).unwrap_or_default()).collect();
    let written = still_written(unparsed, works.iter().map(String::as_str));

    let archived: HashSet<i64> = log.archive.iter().filter_map(|row| row.number).collect();
    let kept: HashSet<i64> = log.numbers().map(|(number, _)| number).collect();
    let most = log.thresholds();
    let lowest = kept.iter().min();
    let mut lost = Vec::new();
    for (missing, work) in missing_entries.iter().zip(&works) {
        let Some(old) = missing.version else { continue };
        let number = old.number_at(missing.index);
        let is_row = old.row_at(missing.index).is_some();
        if is_row && number.is_none() {
            continue;
        }
        // Compaction drops the oldest entries from a full log, and the oldest rows from a full archive.
        let is_compacted = number.is_none_or(|number| lowest.is_some_and(|&lowest| number < lowest))
            && (log.len() >= most.all || (log.archive.len() >= most.archived && is_row));
        // A row may summarise its entry in any words, so its number is enough. Without one, any new row may be it.
        let has_row = match number {
            Some(number) => archived.contains(&number) || (is_row && kept.contains(&number)),
            None => log.archive.len() > old.archive.len(),
        };
        let may_remain = missing.counterpart.is_some() || has_row || is_compacted;
        if (missing.is_dropped_by_merge && !is_row || !may_remain) && !written.contains(work.as_str()) {
            lost.push((old, missing.index, missing.is_dropped_by_merge));
        }
    }
    lost
}

fn compare_logs(old: &Option<Log>, new: &Option<Log>) -> Matching {
    match (old, new) {
        (Some(old), Some(new)) => with_unreadable(old.find_in(new), new),
        _ => Matching::unmatched(old.as_ref().map_or(0, Log::len), new.as_ref().map_or(0, Log::len)),
    }
}

fn work_of(missing: &MissingEntry<Option<Log>>) -> Option<String> {
    let entry = missing.version.as_ref()?.entries.get(missing.index)?;
    Some(log::work(entry.record))
}

/// An entry without a number has a finding of its own. It may be the old entry that was at its position.
fn with_unreadable(mut matching: Matching, new: &Log) -> Matching {
    let mut next_old = 0;
    for (index, entry) in new.entries.iter().enumerate() {
        if entry.number.is_none() && next_old < matching.in_new.len() {
            matching.pair(next_old, Match::Unsure(index));
        }
        next_old = matching.in_old[index].likeliest().map_or(next_old, |old| old + 1);
    }
    matching
}

fn numbered<'a>(log: &Log<'a>) -> Vec<(i64, Record<'a>)> {
    log.entries.iter().filter_map(|cycle| Some((cycle.number?, cycle.record))).collect()
}

/// Reports the cycles whose id the base uses for other work. `cycles_in` gives an earlier file's cycles and their ids.
pub fn reused<'a, Id: Copy + Eq + Hash, Cycles: IntoIterator<Item = (Id, Record<'a>)>>(
    now: &[(Id, Record<'a>)],
    earlier: &'a BaseFiles<'a>,
    cycles_in: impl Fn(&'a File<'a>) -> Cycles,
    field: &str,
) -> Vec<Finding> {
    let all = |files: &'a [BaseFile<'a>]| files.iter().flat_map(|file| cycles_in(file)).collect::<Vec<_>>();
    let taken = if earlier.is_merging {
        // When two branches took one number, a merge has to give one of the cycles another.
        let identities = |cycles: &Vec<(Id, Record)>| Vec::from_iter(cycles.iter().map(|&(_, it)| log::identity(it)));
        let history = ListHistory::new(now.to_vec(), earlier, |files| Some(all(files)));
        let missing_entries = history.missing_entries(|old, new| Matching::new(&identities(old), &identities(new)));
        missing_entries.iter().map(|missing| missing.version[missing.index]).collect()
    } else {
        all(earlier.tip.as_ref().unwrap_or(&earlier.fork))
    };
    let mut by_id: HashMap<Id, Vec<Record>> = HashMap::new();
    for (id, cycle) in taken {
        by_id.entry(id).or_default().push(cycle);
    }
    let mut findings = Vec::new();
    for &(id, cycle) in now {
        // A base that has a number twice already has a finding for it.
        let Some(&[before]) = by_id.get(&id).map(Vec::as_slice) else { continue };
        if log::identity(cycle).is_other_work_than(&log::identity(before)) {
            let what = words::quoted(&log::work(before));
            let time = words::clipped(log::time(before).unwrap_or_default());
            let message = format!("is other work in the base revision: {what}, at {time}");
            findings.push(cycle.fault(Rule::IdReused, field, message));
        }
    }
    findings
}
