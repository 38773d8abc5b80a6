//! The documents that the editor has open.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::{Value, json};

use super::positions::{Encoding, Position, Positions, TextRange};
use super::{Server, uri};
use crate::model::snapshot::Snapshot;
use crate::store::disk;
use crate::store::overlay::Overlay;
use crate::store::stamps::Stamps;
use crate::text::Splice;

#[derive(Default)]
pub struct Document {
    /// As the client spells it.
    pub uri: String,
    pub path: PathBuf,
    /// Without symbolic links. Two paths that have the same one are one file.
    real_path: PathBuf,
    pub text: String,
    pub version: i64,
    pub is_unchecked: bool,
    /// Whether it was a file that agentera checks, at its last check.
    pub is_ours: bool,
    /// What its findings depend on.
    pub inputs: Stamps,
    /// The errors of its last check that the user has been told of, so that they are not shown at every keystroke.
    pub shown_errors: Vec<String>,
}

/// By URI. Only `file:` documents are kept.
#[derive(Default)]
pub struct Documents(BTreeMap<String, Document>);

#[derive(Deserialize)]
pub struct Identifier {
    pub uri: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct DocumentParams {
    pub text_document: Identifier,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PositionParams {
    pub text_document: Identifier,
    pub position: Position,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct OpenParams {
    text_document: Opened,
}

#[derive(Deserialize)]
struct Opened {
    uri: String,
    version: i64,
    text: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ChangeParams {
    text_document: Versioned,
    content_changes: Vec<ContentChange>,
}

#[derive(Deserialize)]
struct Versioned {
    uri: String,
    version: i64,
}

#[derive(Deserialize)]
struct ContentChange {
    /// None if the text is the whole document.
    range: Option<TextRange>,
    text: String,
}

impl Server<'_> {
    pub(super) fn open(&mut self, params: OpenParams) {
        let Opened { uri, version, text } = params.text_document;
        let Some(path) = uri::to_path(&uri) else { return };
        let path = self.workspace.absolute_in_git(path);
        let real_path = disk::real_path(&path).unwrap_or_else(|| disk::with_real_folders(&path));
        let document = Document { uri: uri.clone(), path, real_path, text, version, ..Document::default() };
        self.documents.0.insert(uri, document);
        // A file that is not on the disk yet is among no document's inputs, and may still belong with it.
        self.documents.mark_all_unchecked();
        self.may_start_git = true;
    }

    pub(super) fn close(&mut self, params: DocumentParams) {
        let Some(document) = self.documents.0.remove(&params.text_document.uri) else { return };
        self.documents.mark_dependants(&document);
        if document.is_ours {
            self.notify("textDocument/publishDiagnostics", json!({"uri": document.uri, "diagnostics": []}));
        }
    }

    /// Any file that is saved may be the one that a task names, so git is asked again.
    pub(super) fn saved(&mut self, _: DocumentParams) {
        self.start_over();
    }
}

impl Documents {
    pub fn get(&self, uri: &str) -> Option<&Document> {
        self.0.get(uri)
    }

    pub fn is_open(&self, path: &Path) -> bool {
        self.0.values().any(|document| document.path == path)
    }

    pub fn all(&self) -> impl Iterator<Item = &Document> {
        self.0.values()
    }

    pub fn all_mut(&mut self) -> impl Iterator<Item = &mut Document> {
        self.0.values_mut()
    }

    pub fn change(&mut self, params: ChangeParams, encoding: Encoding) {
        let Some((uri, mut document)) = self.0.remove_entry(&params.text_document.uri) else { return };
        for ContentChange { range, text } in params.content_changes {
            match range {
                Some(range) => document.text.replace_range(range.offsets_in(&document.text, encoding), &text),
                None => document.text = text,
            }
        }
        document.version = params.text_document.version;
        document.is_unchecked = true;
        self.mark_dependants(&document);
        self.0.insert(uri, document);
    }

    fn mark_dependants(&mut self, changed: &Document) {
        for document in self.0.values_mut() {
            let path = document.path_of(changed);
            document.is_unchecked |= document.inputs.paths().any(|input| input == path);
        }
    }

    pub fn mark_all_unchecked(&mut self) {
        self.0.values_mut().for_each(|document| document.is_unchecked = true);
    }

    pub fn has_unchecked(&self) -> bool {
        self.0.values().any(|document| document.is_unchecked)
    }

    pub fn has_ours(&self) -> bool {
        self.0.values().any(|document| document.is_ours)
    }

    /// The disk with the open texts in place of their files, each under the path by which `viewer` knows it.
    pub fn files_for<'a>(&self, viewer: &Document, disk: &'a dyn Snapshot) -> Overlay<'a> {
        let mut overlay = Overlay::new(disk);
        for document in self.0.values().chain([viewer]) {
            overlay.files.insert(viewer.path_of(document), Some(document.text.clone().into()));
        }
        overlay
    }

    /// The URI of a file that `viewer` is checked with, and its document if it is open.
    pub fn locate(&self, viewer: &Document, path: &Path) -> (String, Option<&Document>) {
        let candidates = self.0.get(&viewer.uri).into_iter().chain(self.0.values());
        let open = candidates.into_iter().find(|document| viewer.path_of(document) == path);
        (open.map_or_else(|| uri::beside(&viewer.uri, &viewer.path, path), |document| document.uri.clone()), open)
    }
}

impl Document {
    /// The path by which this document knows another, which may have been opened through a symbolic link.
    fn path_of(&self, other: &Document) -> PathBuf {
        if self.path == self.real_path && other.path == other.real_path {
            return other.path.clone();
        }
        let shared = self.real_path.components().zip(other.real_path.components()).take_while(|(a, b)| a == b).count();
        let top = self.path.ancestors().nth(self.real_path.components().count() - shared).unwrap_or(&self.path);
        let alias = PathBuf::from_iter(top.iter().chain(other.real_path.iter().skip(shared)));
        if disk::real_path(&alias).as_ref() == Some(&other.real_path) { alias } else { other.path.clone() }
    }
}

/// A file as the client knows it.
pub struct ClientFile<'a> {
    pub uri: String,
    /// None if the editor does not have it open.
    pub version: Option<i64>,
    pub positions: Positions<'a>,
}

impl ClientFile<'_> {
    pub fn location(&self, offsets: Range<usize>) -> Value {
        json!({"uri": self.uri, "range": self.positions.range(offsets)})
    }
}

impl Server<'_> {
    pub(super) fn client_file<'t>(&self, viewer: &Document, path: &Path, text: &'t str) -> ClientFile<'t> {
        let (uri, open) = self.documents.locate(viewer, path);
        let positions = Positions::new(text, self.client.encoding, open.is_some());
        ClientFile { uri, version: open.map(|document| document.version), positions }
    }

    /// A `WorkspaceEdit` with these splices in each file.
    pub(super) fn workspace_edit(&self, files: &[(&ClientFile, Vec<Splice>)]) -> Value {
        let mut versioned = Vec::new();
        let mut by_uri = serde_json::Map::new();
        for (file, splices) in files {
            let edits =
                splices.iter().map(|it| json!({"range": file.positions.range(it.range.clone()), "newText": it.text}));
            if self.client.takes_versioned_edits {
                versioned.push(json!({"textDocument": {"uri": file.uri, "version": file.version}, "edits": Value::from_iter(edits)}));
            } else {
                by_uri.insert(file.uri.clone(), edits.collect());
            }
        }
        if self.client.takes_versioned_edits {
            json!({"documentChanges": versioned})
        } else {
            json!({"changes": by_uri})
        }
    }
}
