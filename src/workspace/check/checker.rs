//! Checks one unit: reads its files, runs the schema and the rules, and turns the findings into diagnostics.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use chrono::NaiveDateTime;

use super::baseline::BaseVersion;
use super::outcome::{Diagnostic, Location, Outcome, Source};
use super::{Options, in_parallel};
use crate::edit::{Applicability, fixes};
use crate::finding::{Finding, Level, Rule};
use crate::formats::{Analysis, BaseFile, BaseFiles, Context, File, FilePolicy, Member, Role, Snapshots, Unit};
use crate::model::error::{Error, Result};
use crate::model::graph::schedule::Schedule;
use crate::model::schema::{self, Edition};
use crate::model::snapshot::Snapshot;
use crate::store::writer::FileChange;
use crate::syntax::{Fidelity, Syntax};
use crate::text::lines::LineIndex;
use crate::text::{Place, Secrets, paths};
use crate::workspace::Workspace;
use crate::workspace::config::Config;
use crate::workspace::select::{Job, Selection};

pub struct Checker<'a> {
    pub workspace: &'a Workspace,
    pub snapshot: &'a dyn Snapshot,
    pub selection: &'a Selection,
    pub job: &'a Job,
    pub config: &'a Config,
    pub options: Options<'a>,
}

/// A unit's parsed files, and what its format learned from them.
pub struct AnalyzedUnit<'a> {
    pub files: Vec<File<'a>>,
    /// Its findings include those of the parser and the schema.
    pub analysis: Analysis,
    /// The indices of the files whose content shows that they belong to another tool.
    pub foreign: HashSet<usize>,
    syntax_errors: HashMap<usize, (Place, String)>,
}

/// An earlier version of the project, and the files in it that a unit is compared with.
type BaseMembers<'a> = Option<(&'a dyn Snapshot, Vec<Member>)>;

impl<'a> Checker<'a> {
    pub fn members(&self) -> &'a [Member] {
        &self.job.unit.members
    }

    /// A flag beats the configuration.
    fn edition(&self) -> Edition {
        self.options.edition.unwrap_or(self.config.edition)
    }

    /// The bytes of each member.
    pub fn load(&self) -> Result<Vec<Vec<u8>>> {
        let load = |member: &Member| {
            if member.kind.schema.is_some() && self.config.schemas.of(member.kind).is_none() {
                let name = member.kind.name;
                let predicate =
                    format!("is outside the project that declares the kind `{name}`; pass it as standard input");
                return Err(Error::about(&member.path, predicate));
            }
            if member.kind.syntax == Syntax::Unread { Ok(Vec::new()) } else { self.snapshot.read(&member.path) }
        };
        in_parallel(self.members().iter().collect(), load).into_iter().collect()
    }

    /// Checks the unit, and reads its plans if the options have a scheduler.
    pub(super) fn check(&self, contents: Vec<Vec<u8>>) -> Outcome {
        let unchanged = self.unchanged_files(&contents);
        let mut unit = self.analyze(contents);
        let Some(scheduler) = self.options.scheduler else {
            self.keep_selected(&mut unit);
            return Outcome { unchanged, ..self.report(unit) };
        };
        let plans = scheduler.take_plans(self, &mut unit);
        if !scheduler.reports_only_obstacles {
            self.keep_selected(&mut unit);
        }
        Outcome { unchanged, plans, ..self.report(unit) }
    }

    /// Keeps the findings that point into a selected file.
    pub(super) fn keep_selected(&self, unit: &mut AnalyzedUnit) {
        unit.analysis.findings.retain(|finding| {
            let mut places = finding.related.iter().map(|(place, _)| place).chain([&finding.place]);
            places.any(|place| self.members()[place.file].is_selected)
        });
    }

    /// Parses the files and runs the rules. The findings are those of the whole unit.
    pub fn analyze(&self, contents: Vec<Vec<u8>>) -> AnalyzedUnit<'a> {
        let (files, mut findings) = self.parse(contents, (self.workspace.clock)().naive_utc());
        let unparsed = findings.iter().rev().filter(|finding| finding.rule == Rule::Syntax);
        let syntax_errors = unparsed.map(|error| (error.place.file, (error.place, error.message.clone()))).collect();
        let foreign = files.iter().filter(|file| self.is_foreign(file)).map(|file| file.index).collect();
        let mut unit = AnalyzedUnit { files, analysis: Analysis::default(), foreign, syntax_errors };

        let base_members = self.base_members();
        let base = self.parse_base(&base_members, &unit.files);
        let old_path = &|path: &Path| self.old_path(path);
        let context =
            Context { base: &base, snapshots: self.snapshots(&base_members, old_path), ..self.context(&unit) };
        let mut analysis = self.job.unit.format.analyze(&context);
        findings.append(&mut analysis.findings);
        for (file, policy) in &analysis.policies {
            if matches!(policy, FilePolicy::Foreign) {
                log::debug!("skipping {}: its content is not that of its kind", unit.files[*file].path().display());
                unit.foreign.insert(*file);
            }
        }
        findings.retain(|finding| {
            unit.files[finding.place.file].member.role == Role::Checked && !unit.foreign.contains(&finding.place.file)
        });
        apply_policies(&analysis.policies, &unit.files, &mut findings);
        unit.analysis = Analysis { findings, ..analysis };
        unit
    }

    /// What a format is given to work on the unit's files, without a base.
    pub fn context<'u>(&self, unit: &'u AnalyzedUnit) -> Context<'u>
    where
        'a: 'u,
    {
        Context {
            project: self.job.unit.project.as_deref(),
            files: &unit.files,
            syntax_errors: &unit.syntax_errors,
            base: BaseFiles::NONE,
            snapshots: None,
            needs_plans: self.options.scheduler.is_some(),
            needs_index: self.options.needs_index,
            edition: self.edition(),
            is_in_repository: self.job.roots.repository.is_some(),
            now: (self.workspace.clock)().naive_utc(),
        }
    }

    fn old_path(&self, path: &Path) -> PathBuf {
        match self.options.baseline.filter(|baseline| baseline.fork().kind(path).is_none()) {
            Some(baseline) => baseline.moves(self.selection, self.snapshot).old_path(path),
            None => path.into(),
        }
    }

    fn snapshots<'s>(
        &'s self,
        [fork, tip, _]: &[BaseMembers<'a>; 3],
        old_path: &'s dyn Fn(&Path) -> PathBuf,
    ) -> Option<Snapshots<'s>> {
        Some(Snapshots {
            old_path,
            now: self.snapshot,
            fork: fork.as_ref()?.0,
            tip: tip.as_ref().map(|(tip, _)| *tip),
            is_moved: self.moved_unit(self.options.baseline?.versions()[0]).is_some(),
        })
    }

    /// Parses the files and checks each against its schema. The findings include those about secrets.
    fn parse(&self, contents: Vec<Vec<u8>>, now: NaiveDateTime) -> (Vec<File<'a>>, Vec<Finding>) {
        let parse = |(index, bytes)| {
            let (file, mut findings) = self.parse_file(index, bytes, now);
            fixes::review(&file.document, &mut findings, |text| {
                let (fixed, remaining) = self.parse_file(index, text.into_bytes(), now);
                (fixed.document, remaining)
            });
            (file, findings)
        };
        let (files, of_each_file): (Vec<File>, Vec<_>) =
            in_parallel(contents.into_iter().enumerate().collect(), parse).into_iter().unzip();

        let (_, mut findings) = self.job.unit.format.secrets(&files);
        findings.extend(of_each_file.into_iter().flatten());
        (files, findings)
    }

    fn parse_file(&self, index: usize, bytes: Vec<u8>, now: NaiveDateTime) -> (File<'a>, Vec<Finding>) {
        let (file, mut findings) = self.config.read(index, &self.members()[index], bytes);
        if file.member.role == Role::Checked {
            findings.extend(file.document.text_warnings());
            if let Some(root) = file.document.root() {
                schema::check(file.schema, file.kind.name, root, self.edition(), now, &mut findings);
            }
        }
        (file, findings)
    }

    /// Whether the file was found by a name that other tools use too, and has another tool's content.
    fn is_foreign(&self, file: &File) -> bool {
        let unit = &self.job.unit;
        let content = file.document.root().zip(file.schema).filter(|_| unit.is_tentative && !file.member.is_named);
        let is_foreign = content.is_some_and(|(root, schema)| !unit.format.recognises(file.member.kind, root, schema));
        if is_foreign {
            log::debug!("skipping {}: it has none of the keys of a {} file", file.path().display(), file.kind.name);
        }
        is_foreign
    }

    /// The files that have the same bytes in the base. Only `--only-new` needs them.
    fn unchanged_files(&self, contents: &[Vec<u8>]) -> HashSet<PathBuf> {
        let baseline = self.options.baseline.filter(|baseline| self.options.is_only_new && baseline.runs_base_rules);
        let Some(baseline) = baseline else { return HashSet::new() };
        let is_same = |(member, bytes): &(&Member, &Vec<u8>)| {
            member.kind.syntax == Syntax::Unread || baseline.fork().holds(&member.path, bytes)
        };
        self.members().iter().zip(contents).filter(is_same).map(|(member, _)| member.path.clone()).collect()
    }

    fn base_members(&self) -> [BaseMembers<'a>; 3] {
        let Some(baseline) = self.options.baseline.filter(|baseline| baseline.runs_base_rules) else {
            return Default::default();
        };
        let unit = &self.job.unit;
        baseline.versions().map(|version| {
            let (files, moved) = (version?.files(), self.moved_unit(version));
            Some((files, unit.format.base_members(moved.as_ref().unwrap_or(unit), files)))
        })
    }

    /// The unit at its old paths, if it was moved since `version`.
    fn moved_unit(&self, version: Option<&BaseVersion>) -> Option<Unit> {
        let (version, unit) = (version?, &self.job.unit);
        // A member that is not read may stand for a missing file, so its folder is looked for instead.
        let is_there = |member: &Member| match member.kind.syntax {
            Syntax::Unread => version.files().is_folder(paths::parent(&member.path)),
            _ => version.files().kind(&member.path).is_some(),
        };
        if unit.members.iter().any(is_there) {
            return None;
        }
        Some(version.moves(self.selection, self.snapshot).old_unit(unit)).filter(|old| old.outline() != unit.outline())
    }

    /// Parses the earlier versions of the files. A file that has not changed is not parsed again.
    fn parse_base<'b>(&'b self, members: &'b [BaseMembers; 3], files: &'b [File<'b>]) -> BaseFiles<'b> {
        let Some(baseline) = self.options.baseline else { return BaseFiles::default() };
        let current: HashMap<&Path, &File> = files.iter().map(|file| (file.path(), file)).collect();
        let [fork, tip, before_tip] = members.each_ref().map(|members| {
            let (version, members) = members.as_ref()?;
            let parse = |member: &'b Member| {
                let same_file = current.get(member.path.as_path()).filter(|file| file.member.kind == member.kind);
                match same_file {
                    Some(file) if version.holds(&member.path, file.document.text().as_bytes()) => {
                        Some(BaseFile::Unchanged(file))
                    }
                    _ => Some(BaseFile::Changed(self.config.read(0, member, version.read(&member.path).ok()?).0)),
                }
            };
            Some(in_parallel(members.iter().collect(), parse).into_iter().flatten().collect::<Vec<_>>())
        });
        let is_changed = |file: &BaseFile| matches!(file, BaseFile::Changed(_));
        let fork = fork.filter(|fork| tip.is_some() || fork.iter().any(is_changed)).unwrap_or_default();
        BaseFiles { fork, tip, before_tip: before_tip.unwrap_or_default(), is_merging: baseline.is_merging }
    }

    /// A finding's level under the configuration, and the indices of the `ignore` entries that match it.
    pub fn level_and_ignores(&self, finding: &Finding, file: &File) -> (Level, Vec<usize>) {
        let path = std::cell::LazyCell::new(|| paths::relative(file.path(), &self.config.root));
        let mut ignored_by = Vec::new();
        for (index, ignore) in self.config.ignores.iter().enumerate() {
            if ignore.rule == finding.rule && ignore.matches(finding, &file.document, &path) {
                ignored_by.push(index);
            }
        }
        (self.config.rules.get(&finding.rule).copied().unwrap_or(file.level(finding)), ignored_by)
    }

    /// Describes a file for a report, without its text.
    pub fn source(&self, file: &File) -> Source {
        Source {
            path: file.path().into(),
            display_path: self.workspace.display_path(file.path()),
            kind: file.kind,
            roots: self.job.roots.clone(),
            is_readable: file.document.is_readable(),
            text: String::new(),
        }
    }

    /// Gives each finding its level and its location, and masks the secrets in it.
    pub fn report(&self, unit: AnalyzedUnit) -> Outcome {
        let AnalyzedUnit { files, analysis: Analysis { mut findings, .. }, foreign, .. } = unit;
        let secrets = if findings.is_empty() { Arc::default() } else { self.secrets(&files) };
        let needs_text = self.options.keeps_text && !findings.is_empty();
        let source = |file: &File| {
            let mut text = String::from(if needs_text { file.document.text() } else { "" });
            secrets.mask(&mut text);
            Arc::new(Source { text, ..self.source(file) })
        };
        let sources: Vec<Arc<Source>> = files.iter().map(source).collect();
        let line_indexes: Vec<OnceCell<LineIndex>> = files.iter().map(|_| OnceCell::new()).collect();
        let locate = |Place { file, span }| {
            let lines = line_indexes[file].get_or_init(|| LineIndex::new(files[file].document.text()));
            Location::new(&sources[file], lines, span)
        };

        findings.sort_by_key(|finding| (finding.place.file, finding.place.span.start()));
        let diagnose = |mut finding: Finding| {
            let file = &files[finding.place.file];
            let (level, ignored_by) = match self.options.scheduler {
                // The configuration cannot lower or ignore such an error, because the plan could still not be shown.
                Some(scheduler) if scheduler.reports_only_obstacles => (Level::Error, Vec::new()),
                _ => self.level_and_ignores(&finding, file),
            };
            finding.schema_id = file.schema.and_then(|schema| {
                let id = finding.schema_id.as_ref().or_else(|| schema.rules.get(&finding.rule)?.id.as_ref())?;
                Some([&schema.name, ".", id].concat())
            });
            finding.mask(&secrets);
            let related = finding.related.iter().map(|&(place, _)| locate(place)).collect();
            Diagnostic { location: locate(finding.place), related, finding, level, ignored_by }
        };
        let is_listed = |file: &&File| {
            file.member.is_selected && file.member.kind.syntax != Syntax::Unread && !foreign.contains(&file.index)
        };
        Outcome {
            diagnostics: findings.into_iter().map(diagnose).collect(),
            files: files.iter().filter(is_listed).map(|file| sources[file.index].clone()).collect(),
            ..Outcome::default()
        }
    }

    /// Masks the secrets of `files` in something else that was made from them, such as schedules or diffs.
    pub fn mask(&self, files: &[File], items: &mut [impl Maskable]) {
        if !items.is_empty() {
            let secrets = self.secrets(files);
            items.iter_mut().for_each(|item| item.mask(&secrets));
        }
    }

    /// Each secret of the unit, both as it is written and with its JSON escapes decoded.
    fn secrets(&self, files: &[File]) -> Arc<Secrets> {
        let spellings = |Place { file, span }| {
            let written = &files[file].document.text()[span.range()];
            [Some(written.to_owned()), serde_json::from_str(&format!("\"{written}\"")).ok()]
        };
        let (places, _) = self.job.unit.format.secrets(files);
        Arc::new(Secrets::new(places.into_iter().flat_map(spellings).flatten()))
    }
}

/// Drops the findings and fixes that a file is exempt from.
fn apply_policies(policies: &[(usize, FilePolicy)], files: &[File], findings: &mut Vec<Finding>) {
    if findings.is_empty() {
        return;
    }
    let policies: HashMap<usize, FilePolicy> = policies.iter().copied().collect();
    let mut reported = HashSet::new();
    findings.retain_mut(|finding| {
        let file = &files[finding.place.file];
        // Writing a file that could not be decoded would replace the invalid bytes.
        if file.document.fidelity() == Fidelity::Lossy {
            finding.fix = None;
        }
        match policies.get(&file.index) {
            Some(FilePolicy::Only(rules)) => rules.contains(&finding.rule),
            Some(FilePolicy::FirstFindingOnly) => reported.insert(file.index),
            Some(FilePolicy::ErrorsOnly) => file.level(finding) == Level::Error,
            Some(FilePolicy::SyntaxFixesOnly) if !finding.rule.is_about_reading() => {
                finding.fix = None;
                true
            }
            // The finding is only kept if it has a fix to offer.
            Some(FilePolicy::LooseFrontMatter) if is_about_front_matter(finding) => {
                finding.level = Some(Level::Advisory);
                finding.fix.as_ref().is_some_and(|fix| fix.applicability == Applicability::Safe)
            }
            _ => true,
        }
    });
}

fn is_about_front_matter(finding: &Finding) -> bool {
    matches!((finding.rule, &finding.field), (Rule::Syntax | Rule::DuplicateKey, _) | (Rule::WrongType, None))
}

/// Something that contains text from the checked files, and that may be printed.
pub trait Maskable {
    fn mask(&mut self, secrets: &Arc<Secrets>);
}

impl Maskable for Finding {
    fn mask(&mut self, secrets: &Arc<Secrets>) {
        let Finding { message, help, subject, label, field, related, .. } = self;
        let labels = related.iter_mut().map(|(_, label)| label);
        [message, help, subject]
            .into_iter()
            .chain(label)
            .chain(field)
            .chain(labels)
            .for_each(|text| secrets.mask(text));
    }
}

impl Maskable for Schedule {
    fn mask(&mut self, secrets: &Arc<Secrets>) {
        let Schedule { title, note, route, tasks, .. } = self;
        let of_tasks =
            tasks.iter_mut().flat_map(|item| [&mut item.id, &mut item.name].into_iter().chain(&mut item.gates));
        of_tasks.chain([title]).chain(note).chain(route).for_each(|text| secrets.mask(text));
    }
}

impl Maskable for FileChange {
    /// The bytes must be written unmasked, so the mask is only applied by [`FileChange::masked_texts`].
    fn mask(&mut self, secrets: &Arc<Secrets>) {
        self.secrets = secrets.clone();
    }
}
