//! Checks the open documents, and publishes their findings.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use lsp_server::Request;
use serde_json::{Value, json};

use super::Server;
use super::documents::{ClientFile, Document};
use crate::finding::Level;
use crate::model::error::Error;
use crate::store::git;
use crate::store::stamps::Stamps;
use crate::text::lines;
use crate::workspace::check::{Diagnostic, Location};
use crate::workspace::config;
use crate::workspace::editor::{Buffer, Checked};

const SOURCE: &str = "agentera";
const ERROR: u8 = 1;

impl Server<'_> {
    pub(super) fn publish_diagnostics(&mut self) {
        self.follow_git();
        if std::mem::take(&mut self.may_start_git) {
            self.check_documents();
            self.refresh_hints();
        } else {
            self.has_question_for_git |= git::without_new_questions(|| self.check_documents());
        }
    }

    fn check_documents(&mut self) {
        // The marks go first, so that a document whose check panics is not checked again without end.
        let unchecked =
            self.documents.all_mut().filter_map(|it| std::mem::take(&mut it.is_unchecked).then(|| it.uri.clone()));
        let mut uris = Vec::from_iter(unchecked);
        while let Some(uri) = uris.pop() {
            let Some(document) = self.documents.get(&uri) else { continue };
            let files = self.documents.files_for(document, self.workspace.files);
            let checked = self.session.check(Buffer { path: &document.path, files: &files });
            // One check serves all the documents of a unit.
            let is_served = |other: &String| {
                let other = self.documents.get(other);
                other
                    .zip(checked.as_ref())
                    .is_some_and(|(other, checked)| other.path != document.path && has_file(checked, &other.path))
            };
            let served = Vec::from_iter(uris.extract_if(.., |other| is_served(other)));
            for uri in served.iter().chain([&uri]) {
                self.publish(uri, checked.as_ref());
            }
        }
    }

    fn publish(&mut self, uri: &str, checked: Option<&Checked>) {
        let Some(document) = self.documents.get(uri) else { return };
        if checked.is_none() && document.inputs.is_none() {
            return;
        }
        let diagnostics = checked.map(|checked| self.diagnostics_of(document, checked)).unwrap_or_default();
        let params = json!({"uri": uri, "version": document.version, "diagnostics": diagnostics});
        let is_config = checked.is_some_and(|checked| is_config(document, checked));
        self.notify("textDocument/publishDiagnostics", params);

        if let Some(document) = self.documents.all_mut().find(|document| document.uri == uri) {
            document.inputs = checked.map(|checked| Stamps::of(checked.inputs.clone()));
        }
        if let Some(checked) = checked.filter(|_| !is_config) {
            let config_error = checked.config_error.iter().filter(|error| !self.is_shown_in_document(error));
            // A git process that was put off is no error.
            let file_errors = checked.outcome.file_errors.iter().filter(|error| !matches!(error, Error::Git { .. }));
            for message in Vec::from_iter(config_error.chain(file_errors).map(|error| self.workspace.describe(error))) {
                self.show_once(message);
            }
        }
    }

    fn is_shown_in_document(&self, error: &Error) -> bool {
        matches!(error, Error::At { path, .. } if self.documents.is_open(path) && config::project_of(path).is_some())
    }

    fn show_once(&mut self, message: String) {
        if self.shown_errors.insert(message.clone()) {
            self.notify("window/showMessage", json!({"type": ERROR, "message": format!("agentera: {message}")}));
        }
    }

    /// The hints of one document can change with another file, which the client cannot know.
    fn refresh_hints(&mut self) {
        if self.client.refreshes_hints && self.documents.has_ours() {
            self.requests_sent = self.requests_sent.wrapping_add(1);
            self.outbox.push(
                Request::new(self.requests_sent.into(), "workspace/inlayHint/refresh".into(), Value::Null).into(),
            );
        }
    }

    fn diagnostics_of(&self, document: &Document, checked: &Checked) -> Vec<Value> {
        if let Some(error) = checked.config_error.as_ref().filter(|_| is_config(document, checked)) {
            return vec![self.config_diagnostic(document, error)];
        }
        let mut files = HashMap::new();
        let own = checked.outcome.diagnostics.iter().filter(|it| it.location.source.path == document.path);
        own.map(|diagnostic| self.diagnostic(document, diagnostic, &mut files)).collect()
    }

    /// `files` has those that earlier diagnostics pointed into.
    pub(super) fn diagnostic<'d>(
        &self,
        viewer: &Document,
        diagnostic: &'d Diagnostic,
        files: &mut HashMap<&'d PathBuf, ClientFile<'d>>,
    ) -> Value {
        let mut locate = |Location { source, span, .. }: &'d Location| {
            files
                .entry(&source.path)
                .or_insert_with(|| self.client_file(viewer, &source.path, &source.text))
                .location(span.range())
        };
        let finding = &diagnostic.finding;
        let related = diagnostic.related.iter().zip(&finding.related);
        let related = Value::from_iter(
            related.map(|(location, (_, label))| json!({"location": locate(location), "message": label})),
        );
        let severity = match diagnostic.level {
            Level::Error => ERROR,
            Level::Warning => 2,
            Level::Advisory | Level::Off => 3,
        };
        json!({
            "range": locate(&diagnostic.location)["range"].take(),
            "severity": severity,
            "source": SOURCE,
            "code": finding.rule.name(),
            "message": format!("{}\nhelp: {}", finding.message, finding.help),
            "relatedInformation": related,
        })
    }

    /// An error in another file, such as a schema, is shown on the first line.
    fn config_diagnostic(&self, document: &Document, error: &Error) -> Value {
        let (line, message) = match error {
            Error::At { path, position, message } if *path == document.path => (position.line - 1, message.clone()),
            _ => (0, self.workspace.describe(error)),
        };
        let text = &document.text;
        let offsets = lines::within(text, 0..text.len())
            .nth(line)
            .map_or(text.len()..text.len(), |it| it.start + it.indent()..it.end());
        let range = self.client_file(document, &document.path, text).positions.range(offsets);
        json!({"range": range, "severity": ERROR, "source": SOURCE, "code": "configuration", "message": message})
    }
}

fn has_file(checked: &Checked, path: &Path) -> bool {
    checked.outcome.files.iter().any(|file| file.path == path)
}

fn is_config(document: &Document, checked: &Checked) -> bool {
    checked.outcome.files.is_empty() && config::project_of(&document.path).is_some()
}
