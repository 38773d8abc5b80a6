//! What a plan or a progress log has lost or overwritten since the base.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::hash::Hash;

use super::plan::{Plan, Task};
use super::progress::Progress;
use super::progress_rules::subject;
use super::{ABSENT_LOG, PLAN, PROGRESS, layout};
use crate::formats::{BaseFiles, Context, File, Member, Unit, Version, losses};
use crate::model::schema::Record;
use crate::model::snapshot::Snapshot;
use crate::model::{Finding, Rule};
use crate::text::words;

/// The plan or log of a unit as a revision has it: at the same path, or where the project kept it then.
pub fn earlier(unit: &Unit, revision: &dyn Snapshot) -> Option<Member> {
    let [member] = &unit.members[..] else { return None };
    let kind = [&PLAN, &PROGRESS].into_iter().find(|kind| *kind == member.kind);
    let kind = kind.or((*member.kind == ABSENT_LOG).then_some(&PROGRESS))?;
    let path = match revision.kind(&member.path) {
        Some(_) => member.path.clone(),
        None => layout::locate(unit.project.as_ref()?, revision, kind).ok()?,
    };
    revision.kind(&path).map(|_| Member::new(path, kind))
}

fn is_list(record: Record, key: &str) -> bool {
    record.get(key).is_none_or(|list| list.is_list() || list.is_empty())
}

pub fn check(context: &Context) -> Vec<Finding> {
    let ([file], earlier) = (context.files, context.earlier) else { return Vec::new() };
    // A file that does not parse has a finding of its own, and may hold all that seems lost.
    let Some(record) = file.record().filter(|_| !earlier.is_empty() && context.syntax_errors.is_empty()) else {
        return lost_log(file, &earlier.fork).into_iter().collect();
    };
    let base = earlier.fork.first().and_then(|base| base.record());
    if !file.is(&PROGRESS) {
        let base = base.filter(|_| file.is(&PLAN));
        return base.map(|base| of_plan(&Plan::new(record), &Plan::new(base))).unwrap_or_default();
    }
    let log = Progress::new(record);
    let mut findings = base.map(|base| lost_cycles(&log, &Progress::new(base))).unwrap_or_default();
    let in_base = |file| File::record(file).map(|base| numbered(&Progress::new(base))).unwrap_or_default();
    let reuse = reused(&numbered(&log), earlier, in_base, "number");
    findings.extend(
        reuse.into_iter().map(|finding| finding.help("keep the base's cycle, and give this one the next free number")),
    );
    findings
}

/// A plan of another title is another plan, and so is one that follows a plan that has been archived since.
fn of_plan(plan: &Plan, base: &Plan) -> Vec<Finding> {
    let [predecessor, earlier] = [plan, base].map(|plan| plan.record.text("previous_plan_archived"));
    let is_successor = predecessor.is_some() && predecessor != earlier;
    if !words::alike(plan.title(), base.title()) || is_successor || !is_list(plan.record, "tasks") {
        return Vec::new();
    }
    let [now, before] = [plan, base].map(|plan| plan.tasks.iter().map(tracked).collect::<Vec<_>>());
    losses::of_tasks(&now, &before, plan.record.place("tasks"))
}

pub fn tracked<'a>(task: &Task<'a>) -> losses::Task<'a> {
    let Task { record, name, state, .. } = task;
    losses::Task { subject: record.subject(), name: name.clone(), state: *state, place: record.place("status") }
}

/// The base may have kept its cycles in either layout. A log with none is no loss.
fn lost_log(file: &File, base: &[Version]) -> Option<Finding> {
    let has_cycles = |base: &Version| match base.record().filter(|_| base.is(&PROGRESS)).map(Progress::new) {
        Some(log) => !log.entries.is_empty() || !log.archive.is_empty(),
        None => true,
    };
    (file.is(&ABSENT_LOG) && base.iter().any(has_cycles)).then(|| {
        let finding = losses::wiped(file.document.start(), "the base has a progress log, but it is gone".into());
        finding.help("restore it from git; if it has moved, say where in the `mapping` of .agentera/docs.yaml")
    })
}

fn lost_cycles(log: &Progress, base: &Progress) -> Vec<Finding> {
    // A cycle whose number is broken has a finding of its own, and may be the one that seems lost.
    let is_broken = log.entries.iter().any(|cycle| cycle.number.is_none());
    if is_broken || !is_list(log.record, "cycles") || !is_list(log.record, "archive") {
        return Vec::new();
    }
    let kept: HashSet<i64> = log.numbers().map(|(number, _)| number).collect();
    let renumbered = renumbered(log, base);
    let in_full: HashSet<i64> = base.entries.iter().filter_map(|cycle| cycle.number).collect();
    let (most, lowest) = (log.thresholds(), kept.iter().min());
    // Compaction drops the oldest entries from a full log, and the oldest rows from a full archive.
    let is_compacted = |number: &i64| {
        lowest.is_some_and(|lowest| number < lowest)
            && (log.entries.len() + log.archive.len() >= most.all
                || (log.archive.len() >= most.archived && !in_full.contains(number)))
    };
    let before: BTreeSet<i64> = base.numbers().map(|(number, _)| number).collect();
    let is_lost = |number: &&i64| !kept.contains(number) && !renumbered.contains(number) && !is_compacted(number);
    let lost = before.iter().rev().filter(is_lost).map(|&number| {
        let message = format!("cycle {number} is in the base, but gone from this log");
        let finding = Finding::new(Rule::EntryLost, log.record.place("cycles"), message);
        finding.subject(subject(number)).help("restore it from git, in full or as an archive row")
    });
    losses::summed_up(lost.collect(), before.len(), "cycle")
}

/// The base's numbers of the cycles whose work now stands under another number.
fn renumbered(log: &Progress, base: &Progress) -> HashSet<i64> {
    let [now, before] = [log, base]
        .map(|log| numbered(log).into_iter().map(|(number, cycle)| (number, work(cycle))).collect::<HashSet<_>>());
    let arrived: HashSet<_> = now.difference(&before).map(|(_, work)| work).collect();
    before.iter().filter(|(_, work)| arrived.contains(work)).map(|&(number, _)| number).collect()
}

fn numbered<'a>(log: &Progress<'a>) -> Vec<(i64, Record<'a>)> {
    log.entries.iter().filter_map(|cycle| Some((cycle.number?, cycle.record))).collect()
}

fn work(cycle: Record<'_>) -> [Option<&str>; 2] {
    ["timestamp", "what"].map(|key| cycle.text(key))
}

/// The cycles whose id stands for other work in the base. `cycles_in` gives those of an earlier file, with their ids.
pub fn reused<'a, Id: Copy + Eq + Hash, Cycles: IntoIterator<Item = (Id, Record<'a>)>>(
    now: &[(Id, Record<'a>)],
    earlier: &'a BaseFiles<'a>,
    cycles_in: impl Fn(&'a File<'a>) -> Cycles,
    field: &str,
) -> Vec<Finding> {
    let all = |files: &'a [Version<'a>]| files.iter().flat_map(|file| cycles_in(file)).collect::<Vec<_>>();
    let works = |cycles: &[(Id, Record<'a>)]| cycles.iter().map(|&(_, cycle)| work(cycle)).collect::<HashSet<_>>();
    let mut taken = all(earlier.tip.as_ref().filter(|_| !earlier.is_merging).unwrap_or(&earlier.fork));
    if earlier.is_merging {
        let incoming = all(earlier.tip.as_deref().unwrap_or_default());
        let (after, before, present) = (works(&incoming), works(&all(&earlier.before_tip)), works(now));
        // Of a single commit, only what it adds comes in, and what it takes away may go.
        taken.retain(|&(_, cycle)| !before.contains(&work(cycle)) || after.contains(&work(cycle)));
        taken.extend(incoming.into_iter().filter(|&(_, cycle)| !before.contains(&work(cycle))));
        // When two branches took one number, a merge has to give one of the cycles another.
        taken.retain(|&(_, cycle)| !present.contains(&work(cycle)));
    }
    // A base that holds a number twice has not had it overwritten by either cycle.
    let unchanged: HashSet<_> = taken.iter().map(|&(id, cycle)| (id, work(cycle))).collect();
    let taken: HashMap<Id, Record> = taken.into_iter().collect();
    let changed = now.iter().filter(|&&(id, cycle)| !unchanged.contains(&(id, work(cycle))));
    changed.filter_map(|(id, cycle)| other_work(*cycle, *taken.get(id)?, field)).collect()
}

/// A finding if the cycle differs from its earlier self in both its time and its work.
fn other_work(cycle: Record, before: Record, field: &str) -> Option<Finding> {
    let differs = |key| matches!((cycle.text(key), before.text(key)), (Some(now), Some(then)) if now != then);
    (differs("timestamp") && differs("what")).then(|| {
        let (then, what) =
            (before.text("timestamp").unwrap_or_default(), words::quoted(before.text("what").unwrap_or_default()));
        cycle.finding(
            Rule::IdReused,
            field,
            format!("{} is other work in the base revision: {what}, at {}", cycle.name(), words::clipped(then)),
        )
    })
}
