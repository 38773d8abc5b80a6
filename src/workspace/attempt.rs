//! A request tried on one unit: its format gives the change, which is refused if it would add an error.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::check::{Checker, Diagnostic, Outcome};
use super::commit::Planned;
use super::draft::Draft;
use super::select::Job;
use crate::formats::recording::{Entry, RecordRequest, Refusal, Write, WriteContext, has_work_left};
use crate::formats::{Context, Member, Unit};
use crate::model::error::{Error, Result};
use crate::model::{Finding, Level, Rule};
use crate::store::disk::Disk;
use crate::store::writer::FileChange;
use crate::syntax::Fidelity;

pub enum Verdict {
    /// With the file that now holds the entry.
    Recorded(PathBuf, Entry),
    Declined(String),
    /// The errors that keep a file from being edited.
    Unreadable(Vec<Diagnostic>),
    /// The errors that the write would add.
    Faulty(Vec<Diagnostic>),
}

/// How likely a unit is to be the one that is meant.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    Unsupported,
    Finished,
    WorkLeft,
}

pub struct Attempt {
    /// The file that stands for the unit.
    pub plan: PathBuf,
    pub fit: Fit,
    pub outcome: Result<Planned<Verdict>>,
}

pub fn write_context(root: &Path) -> WriteContext<'_> {
    WriteContext { root, snapshot: &Disk, now: chrono::Local::now().naive_local(), random: Default::default() }
}

pub fn attempt(checker: &Checker, contents: Vec<Vec<u8>>, root: &Path, request: &RecordRequest) -> Attempt {
    let format = checker.job.unit.format;
    let ask = |context: &Context| {
        let mut answer = format.record(context, request, &write_context(root));
        if let Ok((Write::Edit(index, _) | Write::Move(index, ..), _)) = answer {
            let document = &context.files[index].document;
            if context.syntax_errors.contains_key(&index) || document.fidelity() != Fidelity::Exact {
                answer = Err(Refusal::Unreadable(index));
            }
        }
        (answer, format.schedules(context))
    };
    let (mut examined, (answer, schedules)) = checker.examine_all(contents.clone(), ask);
    let with_tasks = checker.members().iter().filter(|member| member.kind.has_tasks);
    let plan = schedules.first().map(|schedule| &checker.members()[schedule.file]).into_iter().chain(with_tasks).next();
    let plan = plan.map_or(root, |member| &member.path).to_path_buf();
    let fit = match &answer {
        Err(Refusal::Unsupported(_)) => Fit::Unsupported,
        _ if schedules.iter().any(has_work_left) => Fit::WorkLeft,
        // Without a schedule a plan is in doubt, and so may have work left.
        Ok(_) | Err(Refusal::Declined(_) | Refusal::Unreadable(_)) if schedules.is_empty() => Fit::WorkLeft,
        _ => Fit::Finished,
    };
    let outcome = match answer {
        Err(Refusal::Unsupported(predicate)) => Err(Error::about(&plan, predicate)),
        Err(Refusal::PlanInDoubt(reason)) => Err(Error::Refused(format!("{reason}; name a plan with --plan"))),
        Err(Refusal::Failed(error)) => Err(error),
        Err(Refusal::Declined(reason)) => Ok(Planned::unchanged(Verdict::Declined(reason))),
        Err(Refusal::Unreadable(index)) => {
            examined.findings.retain(|finding| finding.place.file == index);
            Ok(Planned::unchanged(Verdict::Unreadable(gravest(checker.report(examined)))))
        }
        Ok((write, entry)) => {
            let trial = Trial { checker, contents, old_findings: examined.findings, entry };
            let mut draft = |index| Draft::of_file(examined.files.swap_remove(index), checker.config);
            match write {
                Write::Create(path, kind, text) => {
                    let change = FileChange::creating(root, &path, text);
                    Ok(trial.judge(Member::new(path, kind), Some(change)))
                }
                Write::Edit(index, edit) => {
                    let edited = draft(index).edited(Some(edit));
                    edited.map(|edited| trial.judge(checker.members()[index].clone(), edited.change()))
                }
                Write::Move(index, edit, path) => draft(index).edited(Some(edit)).map(|edited| Planned {
                    changes: edited.move_to(root, &path).into(),
                    result: Verdict::Recorded(path, trial.entry),
                }),
            }
        }
    };
    Attempt { plan, fit, outcome }
}

/// The faults in how a file is written, or failing those its errors.
fn gravest(Outcome { diagnostics, .. }: Outcome) -> Vec<Diagnostic> {
    let errors = diagnostics.into_iter().filter(|diagnostic| diagnostic.level == Level::Error);
    let (of_reading, others): (Vec<_>, Vec<_>) = errors.partition(|error| error.finding.rule.is_about_reading());
    if of_reading.is_empty() { others } else { of_reading }
}

struct Trial<'a> {
    checker: &'a Checker<'a>,
    contents: Vec<Vec<u8>>,
    old_findings: Vec<Finding>,
    entry: Entry,
}

impl Trial<'_> {
    /// Checks the unit as it would be after the change of `member`.
    fn judge(mut self, member: Member, change: Option<FileChange>) -> Planned<Verdict> {
        let path = member.path.clone();
        let Some(change) = change else { return Planned::unchanged(Verdict::Recorded(path, self.entry)) };
        let (mut members, after) = (self.checker.members().to_vec(), change.after.clone().unwrap_or_default());
        match members.iter().position(|other| other.path == path) {
            Some(index) => self.contents[index] = after,
            None => {
                members.push(member);
                self.contents.push(after);
            }
        }
        let Job { roots, unit } = self.checker.job;
        let job = Job { roots: roots.clone(), unit: Unit::new(unit.format, members) };
        let checker = Checker { job: &job, ..*self.checker };
        let (mut examined, ()) = checker.examine_all(self.contents, |_| ());

        // An old fault may show on another entry once entries have come or gone. Only the request's own entry is held to
        // what it had itself.
        let is_ours = |finding: &Finding| finding.subject == self.entry.subject;
        let kind = |finding: &Finding, is_ours| (finding.place.file, finding.rule, finding.field.clone(), is_ours);
        let old: HashSet<_> =
            self.old_findings.iter().flat_map(|old| [kind(old, false), kind(old, is_ours(old))]).collect();
        examined.findings.retain(|new| new.condition.is_none() && !old.contains(&kind(new, is_ours(new))));
        // A format may only warn of a wrong value that is there already, where its own writer refuses a new one.
        let is_bad_value = |new: &Finding| {
            is_ours(new) && new.level.is_some() && matches!(new.rule, Rule::InvalidValue | Rule::MissingField)
        };
        let mut errors = checker.report(examined).diagnostics;
        errors.retain(|new| {
            new.ignored_by.is_empty()
                && (new.level == Level::Error || (new.level == Level::Warning && is_bad_value(&new.finding)))
        });
        match errors.is_empty() {
            true => Planned { result: Verdict::Recorded(path, self.entry), changes: vec![change] },
            false => Planned::unchanged(Verdict::Faulty(errors)),
        }
    }
}
