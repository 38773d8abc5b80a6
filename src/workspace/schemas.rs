//! Loads the folder of schemas that a configuration names.

use std::path::Path;

use super::config::parse;
use crate::formats::{self, Finder, Kind};
use crate::model::error::{Error, Result};
use crate::model::schema::{Library, Schema, SchemaError};
use crate::model::snapshot::Snapshot;
use crate::syntax::{Document, Syntax};
use crate::text::{paths, words};

#[derive(Default)]
pub struct Schemas {
    library: Library,
    /// The kinds that these schemas add, each with the text of its schema.
    pub own_kinds: Vec<(&'static Kind, String)>,
}

impl Schemas {
    pub fn load(snapshot: &dyn Snapshot, folder: &Path) -> Result<Schemas> {
        // Schemas that several projects share may lie outside what git tracks.
        let snapshot = if snapshot.is_folder(folder) { snapshot } else { snapshot.working_tree() };
        let files = Finder::strictly(snapshot, |finder| finder.files(folder, &paths::is_yaml))?;
        let has_copy = |name: &str| files.iter().any(|path| paths::stem(path) == name);
        for entry in snapshot.list(folder)?.iter().filter(|entry| !paths::is_yaml(&entry.path)) {
            let absent = Vec::from_iter(Library::names().filter(|name| !has_copy(name)).map(file_name));
            if let Some(meant) = words::near_miss(paths::name(&entry.path), absent.iter().map(String::as_str)) {
                return Err(misnamed(&entry.path, meant));
            }
        }

        let (mut schemas, mut is_empty) = (Schemas::default(), true);
        for path in &files {
            let bytes = snapshot.read(path)?;
            match purpose(path, &bytes) {
                SchemaFileKind::Unrelated => {}
                // A copy next to the correctly named file is only a backup.
                SchemaFileKind::MisnamedCopy(name) if has_copy(name) => {}
                SchemaFileKind::MisnamedCopy(name) => return Err(misnamed(path, &file_name(name))),
                SchemaFileKind::Schema => {
                    schemas.add(path, bytes)?;
                    is_empty = false;
                }
            }
        }
        if is_empty {
            return Err(Error::about(folder, "is the `schemas` of the configuration, but holds no schema"));
        }
        Ok(schemas)
    }

    fn add(&mut self, path: &Path, bytes: Vec<u8>) -> Result<()> {
        let (schema, document) = parse::<Schema>(path, bytes)?;
        let name = paths::stem(path);
        let kinds: Vec<String> = schema.kinds().map(Into::into).collect();
        let refusal = |flaw| refusal(path, &document, flaw);
        self.library.add(name, schema).map_err(refusal)?;
        for kind in &kinds {
            let message = match formats::kind_named(kind) {
                Some(known) if known.schema == Some(name) => continue,
                Some(_) => format!("`{kind}` is a bundled kind that is not this file's; choose another name"),
                None if !kinds.iter().any(|kind| kind == name) && words::near_miss(kind, [name]).is_some() => {
                    format!("`kinds` names `{kind}`, but the file is named for `{name}`; spell them alike")
                }
                None => {
                    self.own_kinds.push((Kind::declared(kind, name), document.text().into()));
                    continue;
                }
            };
            return Err(refusal(SchemaError { word: kind.clone(), message }));
        }
        Ok(())
    }

    pub fn own_kind(&self, name: &str) -> Option<&'static Kind> {
        self.own_kinds.iter().map(|&(kind, _)| kind).find(|kind| kind.name.eq_ignore_ascii_case(name))
    }

    pub fn of(&self, kind: &Kind) -> Option<&Schema> {
        self.library.for_kind(kind.schema?, kind.name)
    }
}

enum SchemaFileKind {
    Schema,
    /// The file declares only bundled kinds, so it should have this name.
    MisnamedCopy(&'static str),
    /// The folder may hold other tools' files.
    Unrelated,
}

fn purpose(path: &Path, bytes: &[u8]) -> SchemaFileKind {
    if Library::names().any(|name| name == paths::stem(path)) {
        return SchemaFileKind::Schema;
    }
    if !is_schema(bytes) {
        return SchemaFileKind::Unrelated;
    }
    let (document, _) = Document::read(0, bytes.into(), Syntax::Yaml, &|_| false);
    let kinds = document.root().and_then(|root| root.get("kinds")).into_iter().flat_map(|kinds| kinds.entries());
    let schema_names: Option<Vec<&str>> = kinds.map(|(kind, _)| formats::kind_named(kind.text()?)?.schema).collect();
    schema_names
        .and_then(|schema_names| schema_names.first().copied())
        .map_or(SchemaFileKind::Schema, SchemaFileKind::MisnamedCopy)
}

/// Looks at the raw text, so that a schema that does not parse is refused instead of skipped.
pub fn is_schema(bytes: &[u8]) -> bool {
    let text = String::from_utf8_lossy(bytes);
    let has_key = |key| text.lines().any(|line| line.starts_with(key));
    text.contains("schema_language") || (has_key("kinds:") && has_key("groups:"))
}

fn file_name(schema: &str) -> String {
    format!("{schema}.yaml")
}

fn misnamed(path: &Path, meant: &str) -> Error {
    Error::about(path, format!("replaces no bundled schema under that name; rename it to {meant}"))
}

/// The error points at the offending word, if that occurs only once in the schema.
fn refusal(path: &Path, document: &Document, SchemaError { word, message }: SchemaError) -> Error {
    let mut nodes = Vec::new();
    document.root().into_iter().for_each(|root| root.walk(&mut |node| nodes.push(node)));
    let keys = Vec::from_iter(nodes.iter().flat_map(|node| node.entries()).map(|(key, _)| key));
    let mut spans =
        Vec::from_iter(nodes.iter().chain(&keys).filter(|node| node.text() == Some(&word)).map(|node| node.span()));
    spans.dedup();
    match spans[..] {
        [span] => Error::at(path, document.text(), span, message),
        _ => Error::about(path, format!("is not a valid schema: {message}")),
    }
}
