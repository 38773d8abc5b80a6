//! Checks one unit of files.

use std::cell::OnceCell;
use std::sync::Arc;

use super::{Diagnostic, Location, Options, Outcome, Source, in_parallel};
use crate::edit::Safety;
use crate::formats::{Context, Earlier, File, Member, Role};
use crate::model::error::Result;
use crate::model::graph::agenda::Agenda;
use crate::model::snapshot::Snapshot;
use crate::model::{Finding, Level, Rule, schema};
use crate::syntax::{Fidelity, Syntax};
use crate::text::lines::LineIndex;
use crate::text::{Place, paths};
use crate::workspace::Workspace;
use crate::workspace::config::Config;
use crate::workspace::select::Job;

pub struct Checker<'a> {
    pub workspace: &'a Workspace,
    pub job: &'a Job,
    pub config: &'a Config,
    pub options: Options<'a>,
}

/// One look at a unit's files.
#[derive(Default)]
pub struct Examined<'a> {
    pub files: Vec<File<'a>>,
    pub findings: Vec<Finding>,
    agendas: Vec<Agenda>,
}

impl<'a> Checker<'a> {
    pub fn members(&self) -> &'a [Member] {
        &self.job.unit.members
    }

    pub fn load(&self, snapshot: &dyn Snapshot) -> Result<Vec<Vec<u8>>> {
        let load = |member: &Member| {
            if member.kind.syntax == Syntax::Unread { Ok(Vec::new()) } else { snapshot.read(&member.path) }
        };
        self.members().iter().map(load).collect()
    }

    pub fn examine(&self, contents: Vec<Vec<u8>>) -> Examined<'a> {
        let (format, mut examined) = (self.job.unit.format, Examined::default());
        let read = |(index, bytes)| self.config.read(index, &self.members()[index], bytes);
        let faults: Vec<Vec<Finding>>;
        (examined.files, faults) = in_parallel(contents.into_iter().enumerate().collect(), read).into_iter().unzip();

        // No rule and no report ever sees a secret, so none can print it.
        let mut secrets;
        (secrets, examined.findings) = format.secrets(&examined.files);
        secrets.sort_unstable();
        for in_file in secrets.chunk_by(|a, b| a.file == b.file) {
            let index = in_file[0].file;
            let blanked = examined.files[index].document.blanked(in_file.iter().map(|place| place.span));
            examined.files[index].document =
                read((index, blanked.into_bytes())).0.document.standing_in_for(&examined.files[index].document);
        }
        let is_foreign = |file: &File| match (file.document.root(), file.schema) {
            (Some(root), Some(schema)) => !format.recognises(file.member.kind, root, schema),
            _ => false,
        };
        if self.job.unit.is_tentative
            && examined.files.iter().filter(|file| file.member.role == Role::Checked).all(is_foreign)
        {
            return Examined::default();
        }

        let checked = in_parallel(examined.files.iter().zip(faults).collect(), |(file, findings)| {
            self.check_fields(file, findings)
        });
        examined.findings.extend(checked.into_iter().flatten());

        let history = self.options.history;
        let [fork, tip] = [history.map(|history| &history.fork), history.and_then(|history| history.tip.as_ref())]
            .map(|revision| revision.map(|revision| (revision, format.earlier(&self.job.unit, revision))));
        let earlier = Earlier {
            fork: self.read_earlier(&fork),
            tip: tip.is_some().then(|| self.read_earlier(&tip)),
            is_merging: history.is_some_and(|history| history.is_merging),
        };
        let mut context = Context {
            files: &examined.files,
            earlier: &earlier,
            edition: self.config.edition,
            is_in_repository: self.job.surroundings.repository.is_some() && !self.options.plans_work,
            max_parallel: self.options.max_parallel,
            findings: std::mem::take(&mut examined.findings),
            agendas: self.options.plans_work.then(Vec::new),
        };
        format.check(&mut context);
        let Context { mut findings, agendas, .. } = context;

        let is_wanted = |place: &Place| self.members()[place.file].is_wanted;
        findings.retain(|finding| {
            self.members()[finding.place.file].role == Role::Checked
                && (self.options.plans_work
                    || is_wanted(&finding.place)
                    || finding.related.iter().any(|(place, _)| is_wanted(place)))
        });
        for finding in findings
            .iter_mut()
            .filter(|finding| examined.files[finding.place.file].document.fidelity() == Fidelity::Lossy)
        {
            finding.fix = None;
        }
        Examined { findings, agendas: agendas.unwrap_or_default(), ..examined }
    }

    fn check_fields(&self, file: &File, mut findings: Vec<Finding>) -> Vec<Finding> {
        if let Some(root) = file.document.root().filter(|_| file.member.role == Role::Checked) {
            schema::check(file.schema, file.member.kind.name, root, self.config.edition, &mut findings);
        }
        findings
    }

    fn read_earlier<'b>(&'b self, chosen: &'b Option<(&impl Snapshot, Vec<Member>)>) -> Vec<File<'b>> {
        let Some((revision, members)) = chosen else { return Vec::new() };
        members
            .iter()
            .filter_map(|member| Some(self.config.read(0, member, revision.read(&member.path).ok()?).0))
            .collect()
    }

    /// A finding's level, and the `ignore` entries that match it.
    pub fn verdict(&self, finding: &Finding, file: &File) -> (Level, Vec<usize>) {
        let of_format = file.level(finding);
        if self.options.plans_work {
            // A slip with one reading has been read as meant. No setting makes a cycle schedulable.
            let is_understood =
                finding.fix.as_ref().is_some_and(|fix| fix.safety == Safety::Safe) && !finding.rule.is_about_reading();
            let is_grave = of_format == Level::Error || finding.rule == Rule::CircularDependency;
            let is_in_the_way = finding.breaks_graph && file.member.kind.has_tasks && is_grave && !is_understood;
            return (if is_in_the_way { Level::Error } else { Level::Off }, Vec::new());
        }
        let path = OnceCell::new();
        let ignores = self.config.ignores.iter().enumerate().filter(|(_, ignore)| {
            ignore.rule == finding.rule
                && ignore.matches(finding, path.get_or_init(|| paths::relative(file.path(), &self.config.root)))
        });
        (self.config.rules.get(&finding.rule).copied().unwrap_or(of_format), ignores.map(|(index, _)| index).collect())
    }

    pub fn conclude(&self, Examined { files, mut findings, agendas }: Examined) -> Outcome {
        let source = |file: &File| Source {
            path: file.path().into(),
            shown: self.workspace.shown(file.path()),
            kind: file.member.kind,
            surroundings: self.job.surroundings.clone(),
            is_readable: file.document.is_readable(),
            text: if self.options.keeps_text && !findings.is_empty() {
                file.document.text().into()
            } else {
                String::new()
            },
        };
        let sources: Vec<Arc<Source>> = files.iter().map(source).map(Arc::new).collect();
        let indexes: Vec<OnceCell<LineIndex>> = files.iter().map(|_| OnceCell::new()).collect();
        let locate = |Place { file, span }| {
            Location::new(
                &sources[file],
                indexes[file].get_or_init(|| LineIndex::new(files[file].document.text())),
                span,
            )
        };

        findings.sort_by_key(|finding| (finding.place.file, finding.place.span.start()));
        let diagnose = |mut finding: Finding| {
            let file = &files[finding.place.file];
            let (level, ignored_by) = self.verdict(&finding, file);
            finding.schema_id = file.schema.and_then(|schema| {
                let id = finding.schema_id.as_ref().or_else(|| schema.rules.get(&finding.rule)?.id.as_ref())?;
                Some([&schema.name, ".", id].concat())
            });
            let related = finding.related.iter().map(|&(place, _)| locate(place)).collect();
            Diagnostic { location: locate(finding.place), related, finding, level, ignored_by }
        };
        Outcome {
            diagnostics: findings.into_iter().map(diagnose).collect(),
            files: files
                .iter()
                .filter(|file| file.member.is_wanted && file.member.kind.syntax != Syntax::Unread)
                .map(|file| sources[file.index].clone())
                .collect(),
            agendas: agendas.into_iter().map(|agenda| (sources[agenda.file].clone(), agenda)).collect(),
            ..Outcome::default()
        }
    }
}
