//! Which files an `.agentera/` folder holds, and where `docs.yaml` moves them.

use std::path::{Path, PathBuf};

use super::{CONFIG_FILE, FOLDER, PLAN, PROGRESS};
use crate::formats::{Kind, Unit, plain};
use crate::model::error::{Error, Result};
use crate::model::snapshot::Snapshot;
use crate::syntax::{Document, Syntax};
use crate::text::paths;

pub fn discover(root: &Path, snapshot: &dyn Snapshot) -> Result<Vec<Unit>> {
    let mapping = Mapping::read(root, snapshot)?;
    let mut found: Vec<(PathBuf, &Kind)> = Vec::new();
    for kind in [&PLAN, &PROGRESS] {
        match mapping.mapped(kind.name) {
            Ok(Some(path)) if snapshot.has_file(&path)? => found.push((path, kind)),
            // A mapping to nothing must not hide the file in the usual place.
            Ok(_) => {}
            Err(trouble) => snapshot.meet_trouble(trouble)?,
        }
    }
    let mapped = found.clone();
    for path in yaml_files(root, snapshot)?.into_iter().filter(|path| mapped.iter().all(|(other, _)| other != path)) {
        let is_default = |kind: &&Kind| {
            paths::stem(&path).eq_ignore_ascii_case(kind.name) && mapped.iter().all(|(_, other)| other != kind)
        };
        let kind = [&PLAN, &PROGRESS].into_iter().find(is_default).unwrap_or(&plain::YAML);
        found.push((path, kind));
    }
    Ok(found.iter().map(|(path, kind)| Unit::single(path, kind)).collect())
}

/// The YAML files directly in the folder, less the configuration, which is checked by being loaded.
pub fn yaml_files(root: &Path, snapshot: &dyn Snapshot) -> Result<Vec<PathBuf>> {
    snapshot.files(&root.join(FOLDER), &|path| paths::is_yaml(path) && !path.ends_with(CONFIG_FILE))
}

/// Where the project's plan or log is, or would be.
pub fn locate(root: &Path, snapshot: &dyn Snapshot, kind: &Kind) -> Result<PathBuf> {
    let found = discover(root, snapshot)?.into_iter().flat_map(|unit| unit.members).find(|member| member.kind == kind);
    found.map_or_else(|| Mapping::read(root, snapshot)?.path(kind.name), |member| Ok(member.path))
}

/// The `mapping` of `docs.yaml`. If that file is broken, its own findings say so.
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

    /// The artifact may be spelt `plan`, `PLAN.md` or `plan.yaml`.
    fn written(&self, artifact: &str) -> Option<&str> {
        self.docs.as_ref()?.root()?.get("mapping")?.items().find_map(|row| {
            let name = row.get("artifact")?.filled()?;
            row.get("path")?.filled().filter(|_| paths::stem(Path::new(name)).eq_ignore_ascii_case(artifact))
        })
    }

    pub fn mapped(&self, artifact: &str) -> Result<Option<PathBuf>> {
        let Some(written) = self.written(artifact) else { return Ok(None) };
        let path = paths::resolve(self.root, written);
        if !path.starts_with(self.root) || self.snapshot.leads_out_of(self.root, &path) {
            let predicate = format!("maps {artifact} to `{written}`, which is outside the project");
            return Err(Error::about(&self.root.join(FOLDER).join("docs.yaml"), predicate));
        }
        Ok(Some(path))
    }

    /// Where the artifact is, or would be.
    pub fn path(&self, artifact: &str) -> Result<PathBuf> {
        Ok(self.mapped(artifact)?.unwrap_or_else(|| self.root.join(FOLDER).join(format!("{artifact}.yaml"))))
    }
}
