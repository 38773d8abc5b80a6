//! Tells new findings from those that the base had too.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::conditions::Facts;
use super::{Baseline, Diagnostic, Engine, Options, Outcome, unused_ignores};
use crate::formats::{Member, Role};
use crate::model::Rule;
use crate::workspace::select::{Job, Selection};

type Identity<'a> = (&'a str, Rule, &'a str, Option<&'a str>);

fn identity(diagnostic: &Diagnostic) -> Identity<'_> {
    let finding = &diagnostic.finding;
    (&diagnostic.location.source.shown, finding.rule, &finding.subject, finding.field.as_deref())
}

fn path(diagnostic: &Diagnostic) -> &Path {
    &diagnostic.location.source.path
}

fn checked_paths(job: &Job) -> impl Iterator<Item = &Path> {
    job.unit.members.iter().filter(|member| member.role == Role::Checked).map(|member| member.path.as_path())
}

pub fn hide(engine: &Engine, now: &mut Outcome, selection: &Selection, baseline: &Baseline, facts: &Facts) {
    if now.diagnostics.is_empty() {
        return;
    }
    let base = &*baseline.fork;
    let mut earlier = selection.as_in(base);
    let untouched = untouched(selection, &earlier, &now.unchanged);
    // Whether an `ignore` entry was unused depends on every file. Any other finding depends on its own unit alone.
    if now.diagnostics.iter().all(|new| new.finding.rule != Rule::UnusedIgnore) {
        let in_doubt: HashSet<&Path> =
            now.diagnostics.iter().map(path).filter(|path| !untouched.contains(path)).collect();
        let is_in_doubt = |job: &&Job| checked_paths(job).any(|path| in_doubt.contains(path));
        let needed: HashSet<&Path> = selection.jobs.iter().filter(is_in_doubt).flat_map(checked_paths).collect();
        earlier.jobs.retain(|job| checked_paths(job).any(|path| needed.contains(path)));
    }
    let mut before = engine.check(base, &earlier, Options::default());
    let mut is_met_in_base = facts.judge(base);
    before.diagnostics.retain(&mut is_met_in_base);
    unused_ignores::report(engine, &earlier, &mut before);
    before.settle();

    let uncovered = if baseline.is_one_step { uncovered(selection, &before, baseline, now) } else { HashSet::new() };
    let is_old = |(new, is_matched): (&Diagnostic, bool)| {
        let is_as_it_was = untouched.contains(path(new)) && is_met_in_base(new);
        is_matched || (!new.finding.rule.needs_base() && (is_as_it_was || uncovered.contains(path(new))))
    };
    let matched = matched(&now.diagnostics, &before.diagnostics, baseline.is_one_step);
    let is_old: Vec<bool> = now.diagnostics.iter().zip(matched).map(is_old).collect();
    now.preexisting = is_old.iter().filter(|&&is_old| is_old).count();
    let mut is_old = is_old.into_iter();
    now.diagnostics.retain(|_| is_old.next() == Some(false));
}

/// The files of the units that the base has too, with the same files and the same bytes.
fn untouched<'a>(now: &'a Selection, earlier: &Selection, unchanged: &HashSet<PathBuf>) -> HashSet<&'a Path> {
    fn outline(job: &Job) -> Vec<(&Path, &str)> {
        job.unit.members.iter().map(|Member { path, kind, .. }| (path.as_path(), kind.name)).collect()
    }
    let outlines: HashSet<_> = earlier.jobs.iter().map(outline).collect();
    let is_untouched = |job: &&Job| {
        job.unit.members.iter().all(|member| unchanged.contains(&member.path)) && outlines.contains(&outline(job))
    };
    now.jobs.iter().filter(is_untouched).flat_map(checked_paths).collect()
}

/// A file that could not be read hid the other faults of its unit, and whoever uncovers them did not add them.
fn uncovered<'a>(selection: &'a Selection, before: &Outcome, baseline: &Baseline, now: &Outcome) -> HashSet<&'a Path> {
    let had_text = |path: &&Path| baseline.fork.bytes(path).is_ok_and(|bytes| !bytes.trim_ascii().is_empty());
    let rewritten = before.files.iter().filter(|file| !file.is_readable && !now.unchanged.contains(&file.path));
    let hiding: HashSet<&Path> = rewritten.map(|file| file.path.as_path()).filter(had_text).collect();
    let was_hidden = |job: &&Job| checked_paths(job).any(|path| hiding.contains(path));
    selection.jobs.iter().filter(was_hidden).flat_map(checked_paths).collect()
}

/// For each finding, whether an old one answers to it. Correcting an item's number changes the subject of its other
/// faults, which `follows_renumbering` allows for.
fn matched(now: &[Diagnostic], before: &[Diagnostic], follows_renumbering: bool) -> Vec<bool> {
    let mut unmatched: HashMap<Identity, usize> = HashMap::new();
    let mut by_message: HashMap<(Identity, &str), usize> = HashMap::new();
    for old in before {
        *unmatched.entry(identity(old)).or_default() += 1;
        *by_message.entry((identity(old), &old.finding.message)).or_default() += 1;
    }
    let take = |count: Option<&mut usize>| count.filter(|count| **count > 0).map(|count| *count -= 1).is_some();
    // Among repeats, those that say the same are matched first, so that the one shown is the one that is new.
    let mut is_old: Vec<bool> = now
        .iter()
        .map(|new| {
            take(by_message.get_mut(&(identity(new), &new.finding.message))) && take(unmatched.get_mut(&identity(new)))
        })
        .collect();
    for (new, is_old) in now.iter().zip(&mut is_old) {
        *is_old = *is_old || take(unmatched.get_mut(&identity(new)));
    }
    if follows_renumbering {
        let mut gone: HashMap<_, usize> = HashMap::new();
        let mut renumbered = HashSet::new();
        for ((path, rule, _, field), count) in unmatched.into_iter().filter(|&(_, count)| count > 0) {
            if matches!(rule, Rule::DuplicateId | Rule::IdSequence) || field == Some("number") {
                renumbered.insert(path);
            } else {
                *gone.entry((path, rule, field)).or_default() += count;
            }
        }
        for ((path, rule, _, field), is_old) in now.iter().map(identity).zip(&mut is_old) {
            *is_old = *is_old || (renumbered.contains(path) && take(gone.get_mut(&(path, rule, field))));
        }
    }
    is_old
}
