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
        // An editor that loads an agent's change sends it like a keystroke.
        if self.documents.all().any(|document| document.is_unchecked && document.inputs.have_changed()) {
            self.start_over();
        }
        if std::mem::take(&mut self.may_start_git) {
            self.check_documents();
            self.refresh_hints();
        } else {
            self.has_question_for_git |= git::without_new_questions(|| self.check_documents());
        }
    }

    fn check_documents(&mut self) {
        // The marks and the stamps go first, so that a document whose check panics is not checked again without end.
        let mut uris = Vec::new();
        for document in self.documents.all_mut().filter(|document| document.is_unchecked) {
            document.is_unchecked = false;
            document.inputs = Stamps::default();
            uris.push(document.uri.clone());
        }
        while let Some(uri) = uris.pop() {
            let Some(document) = self.documents.get(&uri) else { continue };
            let files = self.documents.files_for(document, self.workspace.files);
            let checked = self.session.check(Buffer { path: &document.path, files: &files });
            // One check serves all the documents of a unit.
            let served = uris.extract_if(.., |other| {
                self.documents.get(other).is_some_and(|it| it.path != document.path && has_file(&checked, &it.path))
            });
            for uri in Vec::from_iter(served).iter().chain([&uri]) {
                self.publish(uri, &checked);
            }
        }
    }

    fn publish(&mut self, uri: &str, checked: &Checked) {
        let Some(document) = self.documents.get(uri) else { return };
        let errors = if is_config(document, checked) { Vec::new() } else { self.errors_of(checked) };
        if checked.is_ours || document.is_ours {
            let diagnostics = self.diagnostics_of(document, checked);
            let params = json!({"uri": uri, "version": document.version, "diagnostics": diagnostics});
            self.notify("textDocument/publishDiagnostics", params);
        }
        for message in &errors {
            if !self.documents.all().any(|document| document.shown_errors.contains(message)) {
                self.notify("window/showMessage", json!({"type": ERROR, "message": format!("agentera: {message}")}));
            }
        }
        if let Some(document) = self.documents.all_mut().find(|document| document.uri == uri) {
            document.is_ours = checked.is_ours;
            document.inputs = checked.inputs.clone();
            document.shown_errors = errors;
        }
    }

    /// The errors that no diagnostic shows.
    fn errors_of(&self, checked: &Checked) -> Vec<String> {
        let config_error = checked.config_error.iter().filter(|error| !self.is_shown_in_document(error));
        // A git process that was put off is no error.
        let file_errors = checked.outcome.file_errors.iter().filter(|error| !matches!(error, Error::Git { .. }));
        config_error.chain(file_errors).map(|error| self.workspace.describe(error)).collect()
    }

    fn is_shown_in_document(&self, error: &Error) -> bool {
        matches!(error, Error::At { path, .. } if self.documents.is_open(path) && config::project_of(path).is_some())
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
