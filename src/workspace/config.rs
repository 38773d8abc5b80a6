//! Loads a project's configuration, `.agentera/check.yaml`.

pub mod task_lists;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobMatcher};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};
use task_lists::ListSetting;

use super::Workspace;
use super::schemas::Schemas;
use crate::finding::{Finding, Level, Rule};
use crate::formats::{File, Kind, Member, OWN_FOLDER, Role, merging, plain};
use crate::model::error::{Error, Result};
use crate::model::schema::Edition;
use crate::model::snapshot::{FileKind, Snapshot};
use crate::syntax::{Document, Node, Syntax};
use crate::text::lines::Position;
use crate::text::{BOM, keyword, paths};

pub use crate::formats::CONFIG_FILE as FILE;

#[derive(Default)]
pub struct Config {
    pub edition: Edition,
    pub rules: BTreeMap<Rule, Level>,
    pub ignores: Vec<Ignore>,
    pub schemas: Schemas,
    pub project: Option<PathBuf>,
    /// The folder that the paths in the configuration are relative to.
    pub root: PathBuf,
    /// The configuration file, if there is one.
    pub source: Option<(PathBuf, Document)>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct ConfigFile {
    edition: Option<Edition>,
    rules: Option<BTreeMap<Rule, Level>>,
    schemas: Option<PathBuf>,
    ignore: Option<Vec<Ignore>>,
    task_lists: Option<Vec<ListSetting>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Ignore {
    pub rule: Rule,
    subject: Option<String>,
    field: Option<String>,
    value: Option<String>,
    path: Option<Glob>,
    #[serde(rename = "reason")]
    _reason: Option<String>,
}

struct Glob(GlobMatcher);

impl<'de> Deserialize<'de> for Glob {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        keyword::read(deserializer, |word| {
            let mut glob = GlobBuilder::new(word.trim_start_matches("./").trim_end_matches('/'));
            Ok(Glob(glob.literal_separator(true).build().map_err(|error| error.to_string())?.compile_matcher()))
        })
    }
}

impl Ignore {
    /// Whether the entry applies to `path`, which is relative to the configuration's root. A folder covers its files.
    pub fn covers(&self, path: &str) -> bool {
        self.path.as_ref().is_none_or(|Glob(glob)| Path::new(path).ancestors().any(|path| glob.is_match(path)))
    }

    pub fn names_exactly(&self, path: &str) -> bool {
        self.path.as_ref().is_some_and(|Glob(glob)| glob.glob().glob() == path)
    }

    /// `document` is the file that the finding points into. `value` matches the underlined text, with or without quotes.
    pub fn matches(&self, finding: &Finding, document: &Document, path: &str) -> bool {
        let is_value = |value: &String| {
            let written = &document.text()[finding.place.span.range()];
            let read = || Document::read(0, written.into(), Syntax::Yaml, &|_| false).0;
            written == value
                || (written.starts_with(['"', '\'', '|', '>']) && read().root().and_then(Node::filled) == Some(value))
        };
        self.rule == finding.rule
            && self.subject.as_ref().is_none_or(|subject| subject.eq_ignore_ascii_case(&finding.subject))
            && (self.field.is_none() || self.field == finding.field)
            && self.covers(path)
            && self.value.as_ref().is_none_or(is_value)
    }
}

/// The file given with `--config`. It is read from the working tree, even if the index or a base is being checked.
#[derive(Clone)]
pub struct NamedConfig {
    pub path: PathBuf,
    pub files: &'static dyn Snapshot,
}

/// The `task_lists` of the project at `root`, or of the configuration file `named`.
pub fn list_settings(snapshot: &dyn Snapshot, root: &Path, named: Option<&NamedConfig>) -> Vec<ListSetting> {
    peek(snapshot, root, named, &["task_lists"]).task_lists.unwrap_or_default()
}

/// The settings through which a change can affect the findings in files that have not changed.
pub struct ProjectWideSettings {
    pub schemas: Option<PathBuf>,
    /// Whether a rule that looks beyond its own unit, and that is normally a warning, has been made an error.
    pub has_errors_between_units: bool,
}

pub fn project_wide_settings(snapshot: &dyn Snapshot, root: &Path, named: Option<&NamedConfig>) -> ProjectWideSettings {
    let ConfigFile { schemas, rules, .. } = peek(snapshot, root, named, &["schemas", "error"]);
    let is_error = |rule| rules.as_ref().and_then(|rules| rules.get(rule)) == Some(&Level::Error);
    let between_units = [Rule::DanglingReference, Rule::UnknownReference, Rule::UnusedIgnore];
    ProjectWideSettings { schemas, has_errors_between_units: between_units.iter().any(is_error) }
}

/// Reads the configuration for discovery, which needs a few settings before the rest is loaded. It is only parsed if it
/// contains one of `words`. If it cannot be read it counts as empty here, and [`Config::load`] reports the error.
fn peek(snapshot: &dyn Snapshot, root: &Path, named: Option<&NamedConfig>, words: &[&str]) -> ConfigFile {
    let own = root.join(FILE);
    let (snapshot, path) = named.map_or((snapshot, &own), |named| (named.files, &named.path));
    let bytes = (snapshot.kind(path) == Some(FileKind::File)).then(|| snapshot.bytes(path).ok()).flatten();
    let has_word = |bytes: &Vec<u8>| words.iter().any(|word| memchr::memmem::find(bytes, word.as_bytes()).is_some());
    let parsed = bytes.filter(has_word).and_then(|bytes| parse::<Option<ConfigFile>>(path, bytes).ok());
    parsed.and_then(|(written, _)| written).unwrap_or_default()
}

impl Config {
    /// Loads the file `named`, or else the configuration of the project at `root`.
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
            Some(path) => (path, workspace.files.read(path)?),
            None if root.is_some() && snapshot.has_file(&own)? => (own.as_path(), snapshot.read(&own)?),
            None => return Ok(Config { project, root: folder.into(), ..Config::default() }),
        };
        let (written, document) = parse::<Option<ConfigFile>>(path, bytes)?;
        let written = written.unwrap_or_default();
        Ok(Config {
            edition: written.edition.unwrap_or_default(),
            rules: written.rules.unwrap_or_default(),
            ignores: written.ignore.unwrap_or_default(),
            schemas: written
                .schemas
                .map(|schemas| Schemas::load(workspace, snapshot, &paths::resolve(folder, schemas)))
                .transpose()?
                .unwrap_or_default(),
            project,
            root: folder.into(),
            source: Some((path.into(), document)),
        })
    }

    /// If the project's own schemas declare a kind `NAME`, then `.agentera/NAME.yaml` has that kind.
    fn own_kind_of(&self, member: &Member) -> Option<&'static Kind> {
        let is_free = *member.kind == plain::YAML && member.role == Role::Checked;
        self.schemas
            .own_kind(paths::stem(&member.path))
            .filter(|_| is_free && paths::parent(&member.path).ends_with(OWN_FOLDER))
    }

    /// Parses a file and attaches its schema. The findings are those of the parser.
    pub fn read<'a>(&'a self, index: usize, member: &'a Member, bytes: Vec<u8>) -> (File<'a>, Vec<Finding>) {
        let kind = self.own_kind_of(member).unwrap_or(member.kind);
        let schema = self.schemas.of(kind);
        let (document, mut findings) =
            Document::read(index, bytes, member.kind.syntax, &|key| schema.is_some_and(|schema| schema.has_field(key)));
        merging::recommend_merge(kind, &mut findings);
        (File { index, member, kind, document, schema }, findings)
    }
}

/// Parses a user's configuration or schema file. serde_yaml has no limits on depth or aliases, so the file must first
/// pass our own parser, which has them.
pub fn parse<T: DeserializeOwned>(path: &Path, bytes: Vec<u8>) -> Result<(T, Document)> {
    let (document, errors) = Document::read(0, bytes, Syntax::Yaml, &|_| false);
    if let Some(first) = errors.into_iter().find(|error| error.rule != Rule::EmptyFile) {
        return Err(Error::at(path, document.text(), first.place.span, format!("{}; {}", first.message, first.help)));
    }
    let value = serde_yaml::from_str(document.text().trim_start_matches(BOM)).map_err(|error| {
        let (line, column) = error.location().map_or((1, 1), |location| (location.line(), location.column()));
        let message = error.to_string().replace(&format!(" at line {line} column {column}"), "");
        Error::At { path: path.into(), position: Position { line, column }, message }
    })?;
    Ok((value, document))
}
