//! Which files an `.agentera/` folder holds, and where `docs.yaml` moves them.

use std::path::{Path, PathBuf};

use super::artifacts::{DECISIONS, DOCS, EXPERIMENTS, HEALTH, OBJECTIVE, VISION, is_named_for};
use super::recording::ARCHIVE;
use super::{ABSENT_LOG, Agentera, CONFIG_FILE, FOLDER, PLAN, PROGRESS, SINGLE_FILES};
use crate::formats::{Finder, Kind, Member, Unit, plain};
use crate::model::error::{Error, Result, bail};
use crate::model::snapshot::{FileKind, Snapshot};
use crate::syntax::{Document, Syntax};
use crate::text::{paths, words};

pub fn discover(root: &Path, finder: &Finder) -> Vec<Unit> {
    let snapshot = finder.snapshot;
    let mapping = Mapping::find(root, finder);
    let mut members =
        mapping.members(&[&PLAN, &PROGRESS, &DECISIONS, &HEALTH, &VISION], yaml_files(root, finder), finder);
    for member in objectives(root, finder) {
        members.extend(members.iter().all(|mapped| mapped.path != member.path).then_some(member));
    }
    // A missing log may have been deleted by mistake. If the folder has no files at all, the project has stopped using
    // agentera, and nothing is reported.
    if members.iter().all(|member| *member.kind != PROGRESS)
        && let Ok(path) = mapping.path(PROGRESS.name)
        && snapshot.kind(&path).is_none()
        && (!members.is_empty() || holds_a_file(&root.join(FOLDER), snapshot))
    {
        members.push(Member::new(path, &ABSENT_LOG));
    }
    members.into_iter().map(|member| Unit::new(&Agentera, vec![member])).collect()
}

fn holds_a_file(folder: &Path, snapshot: &dyn Snapshot) -> bool {
    let entries = snapshot.entries(folder).unwrap_or_default();
    entries.iter().any(|entry| entry.kind != FileKind::Folder || holds_a_file(&entry.path, snapshot))
}

/// Each objective has a folder, which also holds its experiments.
pub fn objectives(root: &Path, finder: &Finder) -> Vec<Member> {
    let kind_of = |path: &Path| [&OBJECTIVE, &EXPERIMENTS].into_iter().find(|kind| has_name_of(kind, path));
    let mut members = Vec::new();
    for name in ["optimize", "optimera"] {
        for folder in finder.folders(&root.join(FOLDER).join(name)) {
            members.extend(finder.members(&folder, kind_of));
        }
    }
    members
}

fn has_name_of(kind: &Kind, path: &Path) -> bool {
    paths::is_yaml(path) && paths::stem(path).eq_ignore_ascii_case(kind.name)
}

/// The YAML files directly in the folder, except the configuration, which is checked when it is loaded.
pub fn yaml_files(root: &Path, finder: &Finder) -> Vec<PathBuf> {
    finder.files(&root.join(FOLDER), &|path| paths::is_yaml(path) && !path.ends_with(CONFIG_FILE))
}

/// The plans in the project's archive. Discovery leaves them out, because they are history.
pub fn archived_plans(root: &Path, snapshot: &dyn Snapshot) -> Vec<Member> {
    let entries = snapshot.list(&root.join(ARCHIVE)).unwrap_or_default().into_iter();
    let plans = entries.filter(|entry| entry.kind == FileKind::File && is_named_for(&PLAN, &entry.path));
    plans.map(|entry| Member { is_archived: true, ..Member::new(entry.path, &PLAN) }).collect()
}

/// Where the project's artifact of this kind is, or would be.
pub fn locate(root: &Path, snapshot: &dyn Snapshot, kind: &Kind) -> Result<PathBuf> {
    let members =
        Finder::strictly(snapshot, |finder| discover(root, finder))?.into_iter().flat_map(|unit| unit.members);
    let mut found = members.filter(|member| member.kind == kind).map(|member| member.path);
    if ![&OBJECTIVE, &EXPERIMENTS].contains(&kind) {
        return found.next().map_or_else(|| Mapping::read(root, snapshot)?.path(kind.name), Ok);
    }
    match &Vec::from_iter(found)[..] {
        [path] => Ok(path.clone()),
        [] => bail!("no folder in {FOLDER}/optimize has an {}.yaml", kind.name),
        several => {
            let paths = words::list(several.iter().map(|path| paths::relative(path, root)), "or");
            bail!("the project has several objectives; name {paths} with --file")
        }
    }
}

/// The `mapping` of `docs.yaml`. If that file is broken, the mapping is empty, and the file gets its own findings.
pub struct Mapping<'a> {
    root: &'a Path,
    snapshot: &'a dyn Snapshot,
    docs: Option<Document>,
}

impl<'a> Mapping<'a> {
    pub fn read(root: &'a Path, snapshot: &'a dyn Snapshot) -> Result<Self> {
        let path = root.join(FOLDER).join("docs.yaml");
        let bytes = snapshot.has_file(&path)?.then(|| snapshot.read(&path)).transpose()?;
        Ok(Mapping { root, snapshot, docs: bytes.map(|bytes| Document::read(0, bytes, Syntax::Yaml, &|_| false).0) })
    }

    /// Like [`Mapping::read`], but a file that cannot be read gives an empty mapping.
    pub fn find(root: &'a Path, finder: &Finder<'a>) -> Self {
        Mapping::read(root, finder.snapshot).unwrap_or_else(|error| {
            finder.report(error);
            Mapping { root, snapshot: finder.snapshot, docs: None }
        })
    }

    /// The files to which the `movable` kinds are mapped, and then `files`, each of the kind that its name says.
    pub fn members(&self, movable: &[&'static Kind], files: Vec<PathBuf>, finder: &Finder) -> Vec<Member> {
        let mut moved: Vec<Member> = Vec::new();
        for &kind in movable {
            // A mapping to a missing file must not hide the file in the usual place.
            if let Some(path) = finder.or_report(self.mapped(kind.name))
                && moved.iter().all(|other| other.path != path)
                && finder.has_file(&path)
            {
                moved.push(Member::new(path, kind));
            }
        }
        let at_home =
            movable.iter().copied().chain([&DOCS]).filter(|&kind| moved.iter().all(|other| other.kind != kind));
        let member = |path: PathBuf| {
            let kind = at_home.clone().find(|kind| has_name_of(kind, &path));
            Member::new(path, kind.unwrap_or(&plain::YAML))
        };
        let others = files.into_iter().filter(|path| moved.iter().all(|other| other.path != *path));
        let others: Vec<Member> = others.map(member).collect();
        [moved, others].concat()
    }

    /// The artifact may be spelled `plan`, `PLAN.md` or `plan.yaml`.
    fn written(&self, artifact: &str) -> Option<&str> {
        self.docs.as_ref()?.root()?.get("mapping")?.items().find_map(|row| {
            let name = row.get("artifact")?.filled()?;
            row.get("path")?.filled().filter(|_| paths::stem(Path::new(name)).eq_ignore_ascii_case(artifact))
        })
    }

    pub fn mapped(&self, artifact: &str) -> Result<Option<PathBuf>> {
        // Old projects keep the other artifacts in Markdown.
        let is_followed =
            |path: &&str| paths::is_yaml(Path::new(path)) || SINGLE_FILES.iter().any(|kind| kind.name == artifact);
        let Some(written) = self.written(artifact).filter(is_followed) else { return Ok(None) };
        let path = paths::resolve(self.root, written);
        if !path.starts_with(self.root) || self.snapshot.leads_out_of(self.root, &path) {
            let predicate = format!("maps {artifact} to `{written}`, which is outside the project");
            return Err(Error::about(&self.root.join(FOLDER).join("docs.yaml"), predicate));
        }
        Ok(Some(path))
    }

    /// Every path that the mapping names.
    pub fn paths(&self) -> Vec<PathBuf> {
        let rows =
            self.docs.as_ref().and_then(|docs| docs.root()?.get("mapping")).into_iter().flat_map(|it| it.items());
        rows.filter_map(|row| Some(paths::resolve(self.root, row.get("path")?.filled()?))).collect()
    }

    /// Where the artifact is, or would be.
    pub fn path(&self, artifact: &str) -> Result<PathBuf> {
        Ok(self.mapped(artifact)?.unwrap_or_else(|| self.root.join(FOLDER).join(format!("{artifact}.yaml"))))
    }
}
