//! Definition, references, completion and rename.

use std::cell::LazyCell;

use lsp_server::ErrorCode;
use serde::Deserialize;
use serde_json::{Value, json};

use super::documents::{Document, PositionParams};
use super::{Answer, Server, error};
use crate::front::report::terminal::one_line;
use crate::text::Place;
use crate::workspace::editor::{Buffer, Target, View};

/// The protocol's `CompletionItemKind.Reference`.
const REFERENCE_ITEM: u8 = 18;
const MAX_DETAIL_WIDTH: usize = 100;

#[derive(Deserialize)]
pub struct ReferenceParams {
    #[serde(flatten)]
    at: PositionParams,
    #[serde(default)]
    context: Value,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RenameParams {
    #[serde(flatten)]
    at: PositionParams,
    new_name: String,
}

impl Server<'_> {
    /// None unless the document is open and ours.
    pub(super) fn view_of(&self, uri: &str) -> Option<(&Document, View)> {
        let document = self.documents.get(uri)?;
        let files = self.documents.files_for(document, self.workspace.files);
        let view = self.session.view(Buffer { path: &document.path, files: &files })?;
        Some((document, view))
    }

    pub(super) fn view_at(&self, at: &PositionParams) -> Option<(&Document, View, usize)> {
        let (document, view) = self.view_of(&at.text_document.uri)?;
        Some((document, view, at.position.offset_in(&document.text, self.client.encoding)))
    }

    fn locations(&self, document: &Document, view: &View, places: &[Place]) -> Value {
        let files = Vec::from_iter(
            view.files.iter().map(|(path, text)| LazyCell::new(|| self.client_file(document, path, text))),
        );
        places.iter().map(|place| files[place.file].location(place.span.range())).collect()
    }

    pub(super) fn definition(&self, at: PositionParams) -> Option<Value> {
        let (document, view, offset) = self.view_at(&at)?;
        view.reference_at(offset)?;
        Some(self.locations(document, &view, &[view.symbol(view.target_at(offset)?).place]))
    }

    pub(super) fn references(&self, params: ReferenceParams) -> Option<Value> {
        let (document, view, offset) = self.view_at(&params.at)?;
        let target = view.target_at(offset)?;
        let mut places = Vec::new();
        if params.context["includeDeclaration"] == true {
            places.push(view.symbol(target).place);
        }
        let mut uses = Vec::from_iter(view.references_to(target).iter().map(|reference| reference.place));
        uses.sort_by_key(|place| (place.file, place.span));
        places.extend(uses);
        Some(self.locations(document, &view, &places))
    }

    pub(super) fn completion(&self, params: ReferenceParams) -> Option<Value> {
        let document = self.documents.get(&params.at.text_document.uri)?;
        let files = self.documents.files_for(document, self.workspace.files);
        let offset = params.at.position.offset_in(&document.text, self.client.encoding);
        let found = self.session.complete(Buffer { path: &document.path, files: &files }, offset)?;

        // Spec Kit reads an `FR-` id anywhere in a task, so a list would open after every word.
        let is_after_space = params.context["triggerCharacter"] == " ";
        let fits_anywhere = |&target: &Target| {
            matches!(target, Target::Requirement(_)) && found.view.symbol(target).id.starts_with(char::is_alphabetic)
        };
        if is_after_space && found.targets.iter().all(fits_anywhere) {
            return None;
        }
        let range = self.client_file(document, &document.path, &document.text).positions.range(found.range);
        let mut items = Vec::new();
        for (number, &target) in found.targets.iter().enumerate() {
            let symbol = found.view.symbol(target);
            let text = one_line(symbol.bare_name(), MAX_DETAIL_WIDTH);
            items.push(json!({
                "label": symbol.id,
                "labelDetails": {"description": text},
                "detail": text,
                "kind": REFERENCE_ITEM,
                "sortText": format!("{number:06}"),
                "textEdit": {"range": range, "newText": symbol.id},
            }));
        }
        Some(items.into())
    }

    pub(super) fn prepare_rename(&self, at: PositionParams) -> Answer {
        let Some((document, view, offset)) = self.view_at(&at) else { return Ok(Value::Null) };
        // Another provider may be able to rename what is here, such as a Markdown heading.
        let Ok((_, place)) = view.renamable_at(offset) else { return Ok(Value::Null) };
        if !(place.span.start()..=place.span.end()).contains(&offset) {
            return Ok(Value::Null);
        }
        Ok(self.locations(document, &view, &[place])[0]["range"].take())
    }

    pub(super) fn rename(&self, params: RenameParams) -> Answer {
        let Some((document, view, offset)) = self.view_at(&params.at) else { return Ok(Value::Null) };
        let files = self.documents.files_for(document, self.workspace.files);
        let splices =
            self.session.rename(Buffer { path: &document.path, files: &files }, &view, offset, &params.new_name);
        let splices = splices.map_err(|refusal| error(ErrorCode::RequestFailed, refusal))?;
        let files = Vec::from_iter(view.files.iter().map(|(path, text)| self.client_file(document, path, text)));
        Ok(self.workspace_edit(&Vec::from_iter(files.iter().zip(splices).filter(|(_, splices)| !splices.is_empty()))))
    }
}
