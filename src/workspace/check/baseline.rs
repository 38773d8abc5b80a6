//! The earlier versions that a change is compared with, and which findings they had already.
//!
//! `--only-new`, the agent hooks, the writers and the merge all decide here whether a finding is new.

use std::collections::{HashMap, HashSet};
use std::hash::Hash;
use std::iter::{once, repeat};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use super::conditions::Conditions;
use super::moves::Moves;
use super::{Diagnostic, Engine, Outcome, Source};
use crate::finding::Rule;
use crate::formats::{Member, Role};
use crate::model::error::{Error, Result};
use crate::model::index::Index;
use crate::model::matching::{Identity, Match, Matching};
use crate::model::snapshot::Snapshot;
use crate::store::git::{BaseCommits, ChangedPath, GitTree};
use crate::store::overlay::Overlay;
use crate::workspace::changes::Changes;
use crate::workspace::config::Config;
use crate::workspace::select::{Job, Selection};

/// One earlier version of the files.
pub(super) struct BaseVersion<'a> {
    origin: VersionSource<'a>,
    moves: OnceLock<Moves>,
}

enum VersionSource<'a> {
    Commit(Arc<GitTree>),
    /// The files before a write, and the paths that it changes.
    BeforeWrite(Box<dyn Snapshot + 'a>, Vec<ChangedPath>),
}

impl<'a> BaseVersion<'a> {
    fn new(origin: VersionSource<'a>) -> Self {
        BaseVersion { origin, moves: OnceLock::new() }
    }

    pub fn files(&self) -> &dyn Snapshot {
        match &self.origin {
            VersionSource::Commit(tree) => &**tree,
            VersionSource::BeforeWrite(files, _) => &**files,
        }
    }

    fn changed_paths(&self) -> Result<Vec<ChangedPath>> {
        match &self.origin {
            VersionSource::Commit(tree) => tree.changed_paths(),
            VersionSource::BeforeWrite(_, changed) => Ok(changed.clone()),
        }
    }

    /// The moves from this version to `now`. They are only looked for once, so a baseline serves one selection.
    pub fn moves(&self, selection: &Selection, now: &dyn Snapshot) -> &Moves {
        self.moves
            .get_or_init(|| Moves::find(selection, now, self.files(), || self.changed_paths().unwrap_or_default()))
    }
}

pub struct Baseline<'a> {
    /// The files as they were before the change: HEAD, the merge base with `--base`, or the disk before a write.
    fork: BaseVersion<'a>,
    /// The other side of a merge. Outside a merge, the `--base` revision if it has moved on since the fork.
    tip: Option<BaseVersion<'a>>,
    /// In a merge, the version that the other side's change starts from.
    before_tip: Option<BaseVersion<'a>>,
    /// The third and later parents of an octopus merge, or the branch of a squashed merge. They only count for which
    /// findings are old.
    more_parents: Vec<BaseVersion<'a>>,
    pub(super) is_merging: bool,
    /// Whether to run the rules that compare with a base, such as `entry-lost`.
    pub(super) runs_base_rules: bool,
    /// Whether the change is a single write by an agent, which must be free to repair a file step by step.
    is_one_step: bool,
}

impl<'a> Baseline<'a> {
    /// The files under an agent's proposed write. That write may be the one that resolves a clash of numbers, so it may
    /// renumber entries as a merge does.
    pub fn before_write(write: &Overlay<'a>) -> Self {
        let changed = write.files.keys().cloned().map(ChangedPath::new).collect();
        Baseline {
            fork: BaseVersion::new(VersionSource::BeforeWrite(Box::new(Overlay::new(write.below)), changed)),
            tip: None,
            before_tip: None,
            more_parents: Vec::new(),
            is_merging: true,
            runs_base_rules: true,
            is_one_step: true,
        }
    }

    /// The files before one of our own writes, or the two sides of a merge. These operations lose no entry by accident,
    /// so the rules against a base are not run.
    pub fn of_states<S: Snapshot + 'a>(ours: S, theirs: Option<S>) -> Self {
        let version = |files: S| BaseVersion::new(VersionSource::BeforeWrite(Box::new(files), Vec::new()));
        Baseline {
            fork: version(ours),
            tip: theirs.map(version),
            before_tip: None,
            more_parents: Vec::new(),
            is_merging: true,
            runs_base_rules: false,
            is_one_step: false,
        }
    }

    pub fn fork(&self) -> &dyn Snapshot {
        self.fork.files()
    }

    /// The paths at which the files may differ from the fork.
    pub fn changed_since_fork(&self) -> Result<Vec<ChangedPath>> {
        self.fork.changed_paths()
    }

    /// The moves from the fork to `now`.
    pub fn moves(&self, selection: &Selection, now: &dyn Snapshot) -> &Moves {
        self.fork.moves(selection, now)
    }

    /// The fork, the tip, and the version before the tip.
    pub(super) fn versions(&self) -> [Option<&BaseVersion<'a>>; 3] {
        [Some(&self.fork), self.tip.as_ref(), self.before_tip.as_ref()]
    }

    /// The fork, and in a merge also the other sides.
    fn parents(&self) -> impl Iterator<Item = &BaseVersion<'a>> {
        [&self.fork].into_iter().chain(self.tip.as_ref().filter(|_| self.is_merging)).chain(&self.more_parents)
    }

    /// How `now` differs from the baseline. In a merge, a file has changed if it differs from either side, because
    /// keeping our version of a file drops their work.
    pub fn changes(&self, now: &dyn Snapshot, named_config: Option<&Path>) -> Result<Changes> {
        let changed: Vec<_> = self.parents().map(BaseVersion::changed_paths).collect::<Result<_>>()?;
        Ok(Changes::new(changed.concat(), now, self.fork(), named_config))
    }

    /// The error that git gave while one of the versions, or the index, was read.
    pub fn git_error(&self) -> Option<Error> {
        match &self.fork.origin {
            VersionSource::Commit(tree) => tree.error(),
            VersionSource::BeforeWrite(..) => None,
        }
    }
}

impl From<BaseCommits> for Baseline<'_> {
    fn from(BaseCommits { fork, tip, before_tip, more_parents, is_merging }: BaseCommits) -> Self {
        let version = |tree| BaseVersion::new(VersionSource::Commit(tree));
        let [tip, before_tip] = [tip, before_tip].map(|tree| tree.map(version));
        let more_parents = more_parents.into_iter().map(version).collect();
        Baseline {
            fork: version(fork),
            tip,
            before_tip,
            more_parents,
            is_merging,
            runs_base_rules: true,
            is_one_step: false,
        }
    }
}

/// Removes from `outcome` the findings that the fork has too. In a merge, also those that the other side has.
pub(super) fn hide_old_findings(
    engine: &Engine,
    baseline: &Baseline,
    snapshot: &dyn Snapshot,
    selection: &Selection,
    conditions: &Conditions,
    outcome: &mut Outcome,
) {
    let none_unchanged = HashSet::new();
    let mut is_old = vec![false; outcome.diagnostics.len()];
    for (parent, unchanged) in baseline.parents().zip(once(&outcome.unchanged).chain(repeat(&none_unchanged))) {
        if is_old.contains(&false) {
            let comparison = Comparison {
                engine,
                snapshot,
                selection,
                conditions,
                base: parent.files(),
                moves: parent.moves(selection, snapshot),
                unchanged,
                is_one_step: baseline.is_one_step,
            };
            let in_base = comparison.which_are_old(&outcome.diagnostics);
            is_old.iter_mut().zip(in_base).for_each(|(is_old, is_in_base)| *is_old |= is_in_base);
        }
    }

    let mut is_old = is_old.into_iter();
    for old in outcome.diagnostics.extract_if(.., |_| is_old.next() == Some(true)) {
        let (rule, path) = (old.finding.rule.name(), path_of(&old).display());
        log::debug!("leaving out {rule} at {path}:{}: the base has it too", old.location.start.line);
        outcome.preexisting.push(old);
    }
}

/// Compares the findings in `snapshot` with those in one earlier version.
struct Comparison<'a> {
    engine: &'a Engine<'a>,
    snapshot: &'a dyn Snapshot,
    selection: &'a Selection,
    conditions: &'a Conditions,
    base: &'a dyn Snapshot,
    moves: &'a Moves,
    /// The files that are known to have the same bytes in the base.
    unchanged: &'a HashSet<PathBuf>,
    is_one_step: bool,
}

impl<'a> Comparison<'a> {
    fn which_are_old(&self, diagnostics: &[Diagnostic]) -> Vec<bool> {
        let mut in_base = self.selection.as_in(self.base, |path| self.moves.old_path(path));
        let untouched = self.untouched_files(&in_base);
        // Whether an `ignore` entry is unused depends on every file. Any other finding depends on its own unit alone.
        if diagnostics.iter().all(|diagnostic| diagnostic.finding.rule != Rule::UnusedIgnore) {
            let to_compare = diagnostics.iter().map(path_of).filter(|path| !untouched.contains(path)).collect();
            let needed: HashSet<PathBuf> =
                self.with_their_units(&to_compare).into_iter().map(|path| self.moves.old_path(path)).collect();
            in_base.jobs.retain(|job| checked_paths(job).any(|path| needed.contains(path)));
        }
        let before = self.engine.run_on_base(self.base, &in_base, self.configs_by_old_path(), self.conditions);

        let uncovered = if self.is_one_step { self.uncovered_files(&before) } else { HashSet::new() };
        let mut holds_in_base = self.conditions.hold_in(self.base);
        let mut is_old = vec![false; diagnostics.len()];
        let mut by_file: HashMap<PathBuf, (Vec<usize>, Vec<&Diagnostic>)> = HashMap::new();
        for (index, diagnostic) in diagnostics.iter().enumerate().filter(|(_, it)| !it.finding.rule.needs_base()) {
            let path = path_of(diagnostic);
            is_old[index] = uncovered.contains(path)
                || (untouched.contains(path) && holds_in_base(diagnostic))
                || (diagnostic.finding.rule == Rule::UnusedIgnore && self.was_only_moved(path));
            if !is_old[index] {
                by_file.entry(self.moves.old_path(path)).or_default().0.push(index);
            }
        }
        for old in &before.diagnostics {
            if let Some((_, old_ones)) = by_file.get_mut(path_of(old)) {
                old_ones.push(old);
            }
        }
        for (indices, old) in by_file.into_values() {
            let new: Vec<&Diagnostic> = indices.iter().map(|&index| &diagnostics[index]).collect();
            for (index, is_matched) in indices.into_iter().zip(self.match_in_file(&old, &new)) {
                is_old[index] = is_matched;
            }
        }
        is_old
    }

    /// Whether the base has this file with the same bytes at another path. A moved configuration is not loaded at its old
    /// path, so the check of the base cannot report its unused entries.
    fn was_only_moved(&self, path: &Path) -> bool {
        let old_path = self.moves.old_path(path);
        old_path != path && self.snapshot.bytes(path).is_ok_and(|bytes| self.base.holds(&old_path, &bytes))
    }

    /// The base is checked with today's configuration, so that a change of configuration makes no old finding new.
    fn configs_by_old_path(&self) -> impl Fn(&Job) -> Option<&'a Config> {
        let mut configs = HashMap::new();
        for job in &self.selection.jobs {
            let moved =
                checked_paths(job).map(|path| (self.moves.old_path(path), path)).filter(|(old, new)| old != new);
            configs.extend(moved.map(|(old, _)| (old, self.engine.config(job))));
        }
        let engine = self.engine;
        move |job| checked_paths(job).find_map(|path| *configs.get(path)?).or_else(|| engine.config(job))
    }

    /// The files of the units that have the same files and the same bytes in the base.
    fn untouched_files(&self, in_base: &Selection) -> HashSet<&'a Path> {
        let outlines: HashSet<_> = in_base.jobs.iter().map(|job| job.unit.outline()).collect();
        let is_untouched = |job: &&Job| {
            job.unit.members.iter().all(|member| self.unchanged.contains(&member.path))
                && outlines.contains(&job.unit.outline())
        };
        self.selection.jobs.iter().filter(is_untouched).flat_map(checked_paths).collect()
    }

    /// The files of the units in which the change repairs a file that did not parse. That file hid the unit's other
    /// findings, so they are not new.
    fn uncovered_files(&self, before: &Outcome) -> HashSet<&'a Path> {
        let had_text = |path: &&Path| self.base.bytes(path).is_ok_and(|bytes| !bytes.trim_ascii().is_empty());
        let rewritten = before.files.iter().filter(|file| !file.is_readable && !self.unchanged.contains(&file.path));
        self.with_their_units(&rewritten.map(|file| file.path.as_path()).filter(had_text).collect())
    }

    /// The checked files of each selected unit that has one of `paths`.
    fn with_their_units(&self, paths: &HashSet<&Path>) -> HashSet<&'a Path> {
        let has_one = |job: &&Job| checked_paths(job).any(|path| paths.contains(path));
        self.selection.jobs.iter().filter(has_one).flat_map(checked_paths).collect()
    }

    /// For each new finding of one file, whether an old finding corresponds to it.
    fn match_in_file(&self, old: &[&Diagnostic], new: &[&Diagnostic]) -> Vec<bool> {
        let by_subject = match_findings(old, new, &OldSubjects::default());
        if old.is_empty() || !by_subject.contains(&false) {
            return by_subject;
        }
        match self.old_subjects(&old[0].location.source, &new[0].location.source) {
            Some(subjects) => match_findings(old, new, &subjects),
            None => by_subject,
        }
    }

    /// Finds the tasks or cycles of a file in its old version.
    fn old_subjects(&self, old: &Source, new: &Source) -> Option<OldSubjects> {
        let config = self.engine.configs.get(&new.roots.project)?;

        let (old_member, new_member) = (Member::new(&old.path, old.kind), Member::new(&new.path, new.kind));
        let (old_file, _) = config.read(0, &old_member, self.base.bytes(&old.path).ok()?);
        let (new_file, _) = config.read(0, &new_member, self.snapshot.bytes(&new.path).ok()?);
        let (old_index, new_index) = (old_file.index()?, new_file.index()?);
        let (old_subjects, old_identities) = entries_of(&old_index);
        let (new_subjects, new_identities) = entries_of(&new_index);
        let mut matching = Matching::new(&old_identities, &new_identities);
        // An entry whose text is missing can only be recognised by its position.
        for (index, (old, new)) in old_identities.iter().zip(&new_identities).enumerate() {
            if !old.has_text() && !new.has_text() {
                matching.pair(index, Match::Same(index));
            }
        }

        let pairs = old_subjects.iter().zip(&matching.in_new);
        let still_present: HashSet<&String> =
            pairs.filter_map(|(subject, found)| found.likeliest().map(|_| subject)).collect();
        let mut subjects = OldSubjects::default();
        for (subject, found) in new_subjects.into_iter().zip(&matching.in_old) {
            let old_subject = match found.likeliest() {
                Some(index) => Some(old_subjects[index].clone()),
                // A task was inserted as number 2, and the old task 2 is now number 3.
                None if still_present.contains(&subject) => None,
                None => Some(subject.clone()),
            };
            subjects.0.entry(subject).or_default().extend(old_subject);
        }
        Some(subjects)
    }
}

/// The subject and the identity of each task and cycle.
fn entries_of(index: &Index) -> (Vec<String>, Vec<Identity<'_>>) {
    let subjects = index.tasks.iter().chain(&index.cycles).map(|entry| entry.subject().to_owned());
    (subjects.collect(), [index.task_identities(), index.cycle_identities()].concat())
}

/// What each subject, such as `task 3`, was called in the old version. A number that two entries have has two answers.
/// A subject that is not listed has kept its name.
#[derive(Default)]
struct OldSubjects(HashMap<String, Vec<String>>);

/// For each new finding, whether an old one has its rule, subject and field. Each old finding is used only once.
fn match_findings(old: &[&Diagnostic], new: &[&Diagnostic], subjects: &OldSubjects) -> Vec<bool> {
    /// Only so many entries of one number are told apart, which keeps the time linear.
    const MAX_SUBJECTS: usize = 8;

    let (mut unused, mut unused_by_message) = (HashMap::new(), HashMap::new());
    for Diagnostic { finding, .. } in old {
        let key = (finding.rule, &finding.subject, &finding.field);
        *unused.entry(key).or_default() += 1;
        *unused_by_message.entry((key, &finding.message)).or_default() += 1;
    }
    let mut is_old = vec![false; new.len()];
    // Among repeats, those with the same message are matched first, so that the one that is reported is the new one.
    for needs_same_message in [true, false] {
        for (Diagnostic { finding, .. }, is_old) in new.iter().zip(&mut is_old).filter(|(_, is_old)| !**is_old) {
            let old_subjects = subjects.0.get(&finding.subject).map_or(std::slice::from_ref(&finding.subject), |it| it);
            *is_old = old_subjects.iter().take(MAX_SUBJECTS).any(|subject| {
                let key = (finding.rule, subject, &finding.field);
                (!needs_same_message || take_one(&mut unused_by_message, (key, &finding.message)))
                    && take_one(&mut unused, key)
            });
        }
    }
    is_old
}

/// Lowers a count by one. False if it was zero.
fn take_one<K: Hash + Eq>(counts: &mut HashMap<K, usize>, key: K) -> bool {
    counts.get_mut(&key).filter(|count| **count > 0).map(|count| *count -= 1).is_some()
}

fn path_of(diagnostic: &Diagnostic) -> &Path {
    &diagnostic.location.source.path
}

fn checked_paths(job: &Job) -> impl Iterator<Item = &Path> {
    job.unit.members.iter().filter(|member| member.role == Role::Checked).map(|member| member.path.as_path())
}
