//! The kinds of file that a user may name: the bundled ones, and those of the project's own schemas.

use std::path::Path;

use serde_json::Value;

use super::Workspace;
use super::config::Config;
use super::schemas::Schemas;
use crate::formats::{self, Kind};
use crate::model::error::{Result, bail};
use crate::model::schema::{Edition, bundled_yaml, json_schema};
use crate::text::words::{self, quoted};

pub struct NamedKind {
    pub kind: &'static Kind,
    /// The project's schemas if it declares the kind, and otherwise the bundled ones.
    schemas: Schemas,
}

/// `config` is a file to use in place of the configuration of the project around the working folder.
pub fn named(workspace: &Workspace, name: &str, config: Option<&Path>) -> Result<NamedKind> {
    if let Some(kind) = formats::kind_named(name) {
        return Ok(NamedKind { kind, schemas: Schemas::default() });
    }
    let config = config.map(|path| workspace.named_config(path));
    let schemas = Config::load(workspace.files, Some(&workspace.project_root(None)?), config.as_ref())?.schemas;
    if let Some(kind) = schemas.own_kind(name) {
        return Ok(NamedKind { kind, schemas });
    }
    let known = formats::kinds().chain(schemas.own_kinds.iter().map(|&(kind, _)| kind));
    match words::near_miss(name, known.map(|kind| kind.name)) {
        Some(meant) => bail!("unknown kind {}; did you mean `{meant}`?", quoted(name)),
        None => bail!("unknown kind {}; `agentera schema --help` lists them", quoted(name)),
    }
}

impl NamedKind {
    /// The text of its schema.
    pub fn yaml(&self) -> Result<&str> {
        let own = self.schemas.own_kinds.iter().find(|(kind, _)| *kind == self.kind).map(|(_, text)| text.as_str());
        match own.or_else(|| bundled_yaml(self.kind.schema?)) {
            Some(text) => Ok(text),
            None => bail!("a file of kind {} has no schema", self.kind.name),
        }
    }

    pub fn json_schema(&self, edition: Edition) -> Result<Value> {
        let Kind { name, syntax, .. } = *self.kind;
        match self.schemas.of(self.kind).map(|schema| json_schema::derive(schema, name, syntax, edition)) {
            Some(Some(derived)) => Ok(derived),
            Some(None) => bail!("a file of kind {name} is prose, and has no JSON Schema"),
            None => bail!("a file of kind {name} has no schema"),
        }
    }
}
