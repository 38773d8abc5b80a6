//! Loads a project's configuration, `.agentera/check.yaml`.

mod projects;
pub mod task_lists;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobMatcher};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};
use task_lists::ListSetting;

use super::schemas::Schemas;
use crate::finding::{Finding, Level, Rule};
use crate::formats::{File, Kind, Member, OWN_FOLDER, Role, merging, plain};
use crate::model::error::{Error, Result};
use crate::model::schema::Edition;
use crate::model::snapshot::Snapshot;
use crate::syntax::{Document, Node, Syntax};
use crate::text::lines::Position;
use crate::text::{BOM, keyword, paths};

pub use crate::formats::CONFIG_FILE as FILE;
pub use projects::Configs;

#[derive(Default)]
pub struct Config {
    pub edition: Edition,
    pub rules: BTreeMap<Rule, Level>,
    pub ignores: Vec<Ignore>,
    pub task_lists: Vec<ListSetting>,
    pub schemas: Schemas,
    pub schema_folder: Option<PathBuf>,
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

/// The root of the project whose configuration is at `path`. None for any other file.
pub fn project_of(path: &Path) -> Option<&Path> {
    if !path.ends_with(FILE) {
        return None;
    }
    path.ancestors().nth(Path::new(FILE).components().count())
}

/// The file given with `--config`. It is read from the working tree, even if the index or a base is being checked.
#[derive(Clone)]
pub struct NamedConfig {
    pub path: PathBuf,
    /// The folder that its paths start from, for the files that are in no project.
    pub working_folder: PathBuf,
}

impl Config {
    pub fn default_for(project: Option<&Path>) -> Config {
        Config {
            project: project.map(Into::into),
            root: project.map(Into::into).unwrap_or_default(),
            ..Config::default()
        }
    }

    /// Loads the file `named`, or else the project's own configuration.
    pub fn load(snapshot: &dyn Snapshot, project: Option<&Path>, named: Option<&NamedConfig>) -> Result<Config> {
        let (root, path, bytes) = match (named, project) {
            (Some(named), _) => (
                project.unwrap_or(&named.working_folder),
                named.path.clone(),
                snapshot.working_tree().read(&named.path)?,
            ),
            (None, Some(root)) if snapshot.has_file(&root.join(FILE))? => {
                (root, root.join(FILE), snapshot.read(&root.join(FILE))?)
            }
            (None, _) => return Ok(Config::default_for(project)),
        };
        log::debug!("using the configuration {}", path.display());
        let (written, document) = parse::<Option<ConfigFile>>(&path, bytes)?;
        let written = written.unwrap_or_default();
        let schema_folder = written.schemas.map(|folder| paths::resolve(root, folder));
        let schemas = match &schema_folder {
            Some(folder) => Schemas::load(snapshot, folder)?,
            None => Schemas::default(),
        };
        Ok(Config {
            edition: written.edition.unwrap_or_default(),
            rules: written.rules.unwrap_or_default(),
            ignores: written.ignore.unwrap_or_default(),
            task_lists: written.task_lists.unwrap_or_default(),
            schemas,
            schema_folder,
            project: project.map(Into::into),
            root: root.into(),
            source: Some((path, document)),
        })
    }

    /// Whether a rule that looks beyond its own unit, and that is normally a warning, has been made an error.
    pub fn has_errors_between_units(&self) -> bool {
        let between_units = [Rule::DanglingReference, Rule::UnknownReference, Rule::UnusedIgnore];
        between_units.iter().any(|rule| self.rules.get(rule) == Some(&Level::Error))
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
