//! `.agentera/check.yaml`, and the schemas that it points to.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobMatcher};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};

use crate::formats::{File, Member};
use crate::model::error::{Error, Result};
use crate::model::schema::{Edition, Library};
use crate::model::snapshot::Snapshot;
use crate::model::{Finding, Level, Rule, word};
use crate::store::disk::Disk;
use crate::syntax::{Cause, Document, Syntax};
use crate::text::lines::Position;
use crate::text::{paths, words};

use super::Workspace;
pub use crate::formats::agentera::CONFIG_FILE as FILE;

#[derive(Default)]
pub struct Config {
    pub edition: Edition,
    pub rules: BTreeMap<Rule, Level>,
    pub ignores: Vec<Ignore>,
    pub schemas: Library,
    pub project: Option<PathBuf>,
    /// The folder that its paths start from.
    pub root: PathBuf,
    pub source: Option<(PathBuf, Document)>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    edition: Option<Edition>,
    rules: Option<BTreeMap<Rule, Level>>,
    schemas: Option<PathBuf>,
    ignore: Option<Vec<Ignore>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Ignore {
    pub rule: Rule,
    subject: Option<String>,
    field: Option<String>,
    path: Option<Glob>,
    #[serde(rename = "reason")]
    _reason: Option<String>,
}

struct Glob(GlobMatcher);

impl<'de> Deserialize<'de> for Glob {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        word::read(deserializer, |word| {
            let mut glob = GlobBuilder::new(word.trim_start_matches("./").trim_end_matches('/'));
            Ok(Glob(glob.literal_separator(true).build().map_err(|error| error.to_string())?.compile_matcher()))
        })
    }
}

impl Ignore {
    /// `path` starts from the configuration's root. A folder covers all that is in it.
    pub fn covers(&self, path: &str) -> bool {
        self.path.as_ref().is_none_or(|Glob(glob)| Path::new(path).ancestors().any(|path| glob.is_match(path)))
    }

    pub fn names_exactly(&self, path: &str) -> bool {
        self.path.as_ref().is_some_and(|Glob(glob)| glob.glob().glob() == path)
    }

    pub fn matches(&self, finding: &Finding, path: &str) -> bool {
        self.rule == finding.rule
            && self.subject.as_ref().is_none_or(|subject| subject.eq_ignore_ascii_case(&finding.subject))
            && (self.field.is_none() || self.field == finding.field)
            && self.covers(path)
    }
}

impl Config {
    /// The configuration of the project at `root`, or the one in `named`.
    pub fn load(
        workspace: &Workspace,
        snapshot: &dyn Snapshot,
        root: Option<&Path>,
        named: Option<&Path>,
    ) -> Result<Config> {
        let folder = root.unwrap_or(&workspace.folder);
        let project = root.map(Into::into);
        let own = folder.join(FILE);
        let (path, bytes) = match named {
            Some(path) => (path, Disk.read(path)?),
            None if root.is_some() && snapshot.has_file(&own)? => (own.as_path(), snapshot.read(&own)?),
            None => return Ok(Config { project, root: folder.into(), ..Config::default() }),
        };
        let (written, document) = parse::<Option<Written>>(path, bytes)?;
        let written = written.unwrap_or_default();
        Ok(Config {
            edition: written.edition.unwrap_or_default(),
            rules: written.rules.unwrap_or_default(),
            ignores: written.ignore.unwrap_or_default(),
            schemas: written
                .schemas
                .map(|schemas| load_schemas(snapshot, &paths::resolve(folder, schemas)))
                .transpose()?
                .unwrap_or_default(),
            project,
            root: folder.into(),
            source: Some((path.into(), document)),
        })
    }

    /// Reads a file by this configuration's schemas, with the faults in how it is written.
    pub fn read<'a>(&'a self, index: usize, member: &'a Member, bytes: Vec<u8>) -> (File<'a>, Vec<Finding>) {
        let schema = member.kind.schema.and_then(|name| self.schemas.get(name));
        let (document, faults) =
            Document::read(index, bytes, member.kind.syntax, &|key| schema.is_some_and(|schema| schema.has_field(key)));
        (File { index, member, document, schema }, faults.into_iter().map(Finding::from).collect())
    }
}

fn load_schemas(snapshot: &dyn Snapshot, folder: &Path) -> Result<Library> {
    // Schemas that several projects share may lie outside what git tracks.
    let snapshot = if snapshot.is_folder(folder) { snapshot } else { &Disk };
    let files = snapshot
        .files(folder, &|path| paths::is_yaml(path) && Library::names().any(|name| name == paths::stem(path)))?;
    if files.is_empty() {
        let names = words::list(Library::names().map(|name| format!("{name}.yaml")), "or");
        return Err(Error::about(folder, format!("is the `schemas` of the configuration, but holds none of {names}")));
    }
    let mut library = Library::default();
    for path in files {
        let (schema, _) = parse(&path, snapshot.read(&path)?)?;
        library
            .replace(paths::stem(&path), schema)
            .map_err(|message| Error::about(&path, format!("is not a sound schema: {message}")))?;
    }
    Ok(library)
}

/// serde_yaml has no limits on depth or aliases, so the bounded reader sees the file first.
pub fn parse<T: DeserializeOwned>(path: &Path, bytes: Vec<u8>) -> Result<(T, Document)> {
    let (document, faults) = Document::read(0, bytes, Syntax::Yaml, &|_| false);
    if let Some(fault) = faults.into_iter().find(|fault| fault.cause != Cause::EmptyFile) {
        return Err(Error::at(path, document.text(), fault.place.span, format!("{}; {}", fault.message, fault.help)));
    }
    let value = serde_yaml::from_str(document.text().trim_start_matches('\u{feff}')).map_err(|error| {
        let (line, column) = error.location().map_or((1, 1), |location| (location.line(), location.column()));
        let message = error.to_string().replace(&format!(" at line {line} column {column}"), "");
        Error::At { path: path.into(), position: Position { line, column }, message }
    })?;
    Ok((value, document))
}
