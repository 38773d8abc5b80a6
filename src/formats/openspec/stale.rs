//! `stale-delta`: a delta has not changed since the base, but what it was written against has.
//!
//! Nobody is blocked by a delta that they did not touch, so an error that is new in such a delta becomes this warning.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::archive::Applied;
use super::capability::{Capability, OpenDelta, Source};
use super::layout::{self, Layout};
use super::requirement::Block;
use super::{DELTA, SPEC};
use crate::finding::{Finding, Level, Rule};
use crate::formats::{Context, Finder, Kind, plain};
use crate::model::snapshot::Snapshot;
use crate::syntax::{Document, Syntax};
use crate::text::lines;
use crate::text::words::quoted;

/// A file of an earlier version.
struct OldFile {
    path: PathBuf,
    kind: &'static Kind,
    document: Document,
}

/// In a merge, a delta is untouched if either side has it as it is now.
pub fn check(
    context: &Context,
    layout: &Layout,
    now: &Capability,
    applied: &[Vec<Applied>],
    findings: &mut Vec<Finding>,
) {
    let Some(snapshots) = context.snapshots else { return };
    let other_side = snapshots.tip.filter(|_| context.base.is_merging);
    let mut left = Vec::from_iter(0..now.deltas.len());
    let fork = Base { files: snapshots.fork, old_path: snapshots.old_path };
    let other_side = other_side.map(|files| Base { files, old_path: &|path| path.into() });
    for base in [fork].into_iter().chain(other_side) {
        let (untouched, touched): (Vec<usize>, Vec<usize>) = left.into_iter().partition(|&position| {
            let OpenDelta { path, delta, .. } = &now.deltas[position];
            base.has_lines_of(path, delta.outline.document)
        });
        left = touched;
        Comparison { context, layout, base, now, applied, untouched }.run(findings);
    }
}

/// An earlier version, in which a change may have had another name.
struct Base<'a> {
    files: &'a dyn Snapshot,
    old_path: &'a dyn Fn(&Path) -> PathBuf,
}

impl Base<'_> {
    /// A file that was only saved with other line ends has not been touched.
    fn has_lines_of(&self, path: &Path, document: &Document) -> bool {
        let path = (self.old_path)(path);
        if self.files.holds(&path, document.text().as_bytes()) {
            return true;
        }
        self.files.document(0, &path, Syntax::Markdown).is_some_and(|old| lines::are_equal(old.text(), document.text()))
    }
}

struct Comparison<'a> {
    context: &'a Context<'a>,
    layout: &'a Layout,
    base: Base<'a>,
    now: &'a Capability<'a>,
    applied: &'a [Vec<Applied<'a>>],
    /// The positions of the deltas that the base has as they are now.
    untouched: Vec<usize>,
}

impl Comparison<'_> {
    fn run(&self, findings: &mut Vec<Finding>) {
        let Some(&first) = self.untouched.first() else { return };
        let Some(place) = self.layout.in_change(self.now.deltas[first].path) else { return };
        let files: HashSet<usize> =
            self.untouched.iter().map(|&position| self.now.deltas[position].delta.file()).collect();
        let errors = Vec::from_iter(findings.extract_if(.., |it| files.contains(&it.place.file) && self.is_error(it)));
        if errors.is_empty() && !self.has_spec_changed() {
            return;
        }

        let may_have_lost_a_change = errors.iter().any(|error| error.rule == Rule::UnknownReference);
        let old_files = self.old_files(place.capability, may_have_lost_a_change);
        let sources = old_files.iter().map(|old| Source { path: &old.path, kind: old.kind, document: &old.document });
        let old = Capability::read(&Vec::from_iter(sources), Some(self.layout));
        let checked = old.check();
        let old_errors: HashSet<_> = checked.findings.iter().filter(|it| self.is_error(it)).map(key_of).collect();

        let mut reported = HashSet::new();
        for error in errors {
            if old_errors.contains(&key_of(&error)) {
                findings.push(error);
            } else if reported.insert((error.place.file, error.place.span)) {
                // Two new errors at one entry have one cause, so only the first is kept.
                findings.push(self.as_warning(error));
            }
        }

        let old_applied: HashMap<&Path, &Vec<Applied>> =
            old.deltas.iter().map(|open| open.path).zip(&checked.applied).collect();
        for &position in &self.untouched {
            let open = &self.now.deltas[position];
            let Some(before) = old_applied.get(open.path) else { continue };
            for ((entry, before), after) in open.delta.entries.iter().zip(*before).zip(&self.applied[position]) {
                if let (Some(block), Some(before), Some(after)) = (&entry.block, before.replaced, after.replaced)
                    && would_undo_edit(block, before, after)
                    && reported.insert((entry.name.place.file, entry.name.place.span))
                {
                    let message = format!(
                        "{} was edited in the main spec, and archiving this entry would undo that",
                        quoted(block.name)
                    );
                    let finding =
                        entry.finding(Rule::StaleDelta, message).related(after.place, "edited since the base");
                    findings.push(finding.help("carry the edit over to this entry"));
                }
            }
        }
    }

    /// The configuration is left out of it, because this asks what OpenSpec would refuse.
    fn is_error(&self, finding: &Finding) -> bool {
        finding.level.unwrap_or(finding.rule.default_level()) == Level::Error
    }

    fn has_spec_changed(&self) -> bool {
        self.context.files_of(&SPEC).any(|spec| !self.base.has_lines_of(spec.path(), &spec.document))
    }

    /// The unit's files as the base has them, each under the index that it has now. To find the deltas that are gone
    /// takes a look into every change, so that is only done if `with_lost_deltas`.
    fn old_files(&self, capability: &Path, with_lost_deltas: bool) -> Vec<OldFile> {
        let mut wanted = Vec::from_iter(self.context.files.iter().map(|file| (file.path().to_path_buf(), file.kind)));
        let mut others = vec![(self.layout.spec_path(capability), &SPEC)];
        for &position in &self.untouched {
            others.extend(self.now.deltas[position].change.map(|change| (layout::settings_path(change), &plain::YAML)));
        }
        if with_lost_deltas {
            let changes = self.layout.open_changes(&Finder::new(self.base.files, None));
            others.extend(changes.iter().map(|change| (layout::delta_path(change, capability), &DELTA)));
        }
        let old_path = self.base.old_path;
        let mut known: HashSet<PathBuf> = wanted.iter().map(|(path, _)| old_path(path)).collect();
        wanted.extend(others.into_iter().filter(|(path, _)| known.insert(old_path(path))));

        let mut files = Vec::new();
        for (index, (path, kind)) in wanted.into_iter().enumerate() {
            if let Some(document) = self.base.files.document(index, &old_path(&path), kind.syntax) {
                files.push(OldFile { path, kind, document });
            }
        }
        files
    }

    fn as_warning(&self, mut error: Finding) -> Finding {
        error.rule = Rule::StaleDelta;
        error.message = format!("this delta no longer applies: {}", error.message);
        // Through this place, whoever edits only the main spec hears of the finding.
        if let Some(spec) = &self.now.spec
            && error.related.iter().all(|(place, _)| place.file != spec.file())
        {
            error.related.push((spec.outline.document.start(), "the main spec".into()));
        }
        error
    }
}

fn key_of(finding: &Finding) -> (usize, Rule, &str, Option<&str>) {
    (finding.place.file, finding.rule, &finding.subject, finding.field.as_deref())
}

/// Whether the main spec's block gained a line that the entry lacks, or lost one that the entry keeps.
fn would_undo_edit(entry: &Block, before: &Block, after: &Block) -> bool {
    if before.has_body_of(after) {
        return false;
    }
    let [entry, before, after] = [entry, before, after].map(lines_without_spacing);
    after.difference(&before).any(|gained| !entry.contains(gained))
        || before.difference(&after).any(|lost| entry.contains(lost))
}

fn lines_without_spacing(block: &Block) -> HashSet<String> {
    block.body_lines().map(|line| String::from_iter(line.split_whitespace())).filter(|line| !line.is_empty()).collect()
}
