//! What the client can do, and what the server offers.

use serde_json::{Value, json};

use super::actions;
use super::positions::Encoding;

#[derive(Default)]
pub struct Client {
    pub encoding: Encoding,
    pub shows_markdown: bool,
    pub nests_symbols: bool,
    /// Whether an edit can name the version of the document that it was made for.
    pub takes_versioned_edits: bool,
    pub refreshes_hints: bool,
}

impl Client {
    /// `params` are those of `initialize`.
    pub fn new(params: &Value) -> Client {
        let capabilities = &params["capabilities"];
        let is_set = |path: &str| capabilities.pointer(path) == Some(&Value::Bool(true));
        let offers = |path: &str, word: &str| {
            capabilities.pointer(path).and_then(Value::as_array).is_some_and(|all| all.contains(&word.into()))
        };
        Client {
            encoding: if offers("/general/positionEncodings", "utf-8") { Encoding::Utf8 } else { Encoding::Utf16 },
            shows_markdown: offers("/textDocument/hover/contentFormat", "markdown"),
            nests_symbols: is_set("/textDocument/documentSymbol/hierarchicalDocumentSymbolSupport"),
            takes_versioned_edits: is_set("/workspace/workspaceEdit/documentChanges"),
            refreshes_hints: is_set("/workspace/inlayHint/refreshSupport"),
        }
    }

    pub fn initialize_result(&self) -> Value {
        const INCREMENTAL: u8 = 2;
        json!({
            "capabilities": {
                "positionEncoding": if self.encoding == Encoding::Utf8 { "utf-8" } else { "utf-16" },
                "textDocumentSync": {"openClose": true, "change": INCREMENTAL, "save": true},
                "codeActionProvider": {"codeActionKinds": [actions::QUICK_FIX, actions::FIX_ALL, actions::SET_STATE]},
                "completionProvider": {"triggerCharacters": [" ", ",", "[", "(", "-", "\""]},
                "definitionProvider": true,
                "documentSymbolProvider": {"label": "agentera"},
                "hoverProvider": true,
                "inlayHintProvider": true,
                "referencesProvider": true,
                "renameProvider": {"prepareProvider": true},
            },
            "serverInfo": {"name": "agentera", "version": env!("CARGO_PKG_VERSION")},
        })
    }
}
