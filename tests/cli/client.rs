//! A small editor that talks to `agentera server`. It waits for messages, and never for a length of time.

use std::collections::{BTreeMap, HashMap};
use std::io::{BufRead, BufReader, Read, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use serde_json::{Value, json};

use crate::sandbox::{BINARY, Sandbox};

/// Only a test that fails waits this long.
const PATIENCE: Duration = Duration::from_secs(60);

pub struct Client {
    process: Child,
    incoming: Receiver<Value>,
    /// File names start here.
    pub folder: PathBuf,
    /// A project of its own, for `settle`.
    marker: Sandbox,
    counts_bytes: bool,
    /// The last id of a request, or version of a document.
    counter: i64,
    /// The text and the version of each open document, by URI.
    pub documents: BTreeMap<String, (String, i64)>,
    /// The latest diagnostics, by URI.
    pub published: HashMap<String, Value>,
    /// All that the server has sent.
    pub received: Vec<Value>,
}

/// Those of VS Code, as far as the server reads them.
pub fn capabilities() -> Value {
    json!({
        "textDocument": {
            "hover": {"contentFormat": ["markdown"]},
            "documentSymbol": {"hierarchicalDocumentSymbolSupport": true},
        },
        "workspace": {"workspaceEdit": {"documentChanges": true}, "inlayHint": {"refreshSupport": true}},
    })
}

pub fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

pub fn string(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("{value} is no string"))
}

impl Client {
    pub fn new(sandbox: &Sandbox) -> Client {
        let mut client = Client::start(sandbox.command(BINARY));
        client.initialize(capabilities());
        client
    }

    pub fn start(mut command: Command) -> Client {
        let mut process = command.arg("server").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut output = BufReader::new(process.stdout.take().unwrap());
        let (sender, incoming) = mpsc::channel();
        std::thread::spawn(move || std::iter::from_fn(|| read(&mut output)).try_for_each(|it| sender.send(it)));
        Client {
            process,
            incoming,
            folder: command.get_current_dir().unwrap().into(),
            marker: Sandbox::new(),
            counts_bytes: false,
            counter: 0,
            documents: BTreeMap::new(),
            published: HashMap::new(),
            received: Vec::new(),
        }
    }

    pub fn initialize(&mut self, capabilities: Value) {
        let response = self.request("initialize", json!({"capabilities": capabilities}));
        self.counts_bytes = response["result"]["capabilities"]["positionEncoding"] == "utf-8";
        self.notify("initialized", json!({}));
    }

    pub fn send(&mut self, body: &str) {
        let message = format!("Content-Length: {}\r\n\r\n{body}", body.len());
        self.process.stdin.as_mut().unwrap().write_all(message.as_bytes()).unwrap();
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.send(&json!({"jsonrpc": "2.0", "method": method, "params": params}).to_string());
    }

    /// Returns the whole response.
    pub fn request(&mut self, method: &str, params: Value) -> Value {
        self.counter += 1;
        let id = self.counter;
        self.send(&json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params}).to_string());
        self.wait_for(|message| message["id"] == id && message["method"].is_null())
    }

    pub fn wait_for(&mut self, is_wanted: impl Fn(&Value) -> bool) -> Value {
        loop {
            let message = self.incoming.recv_timeout(PATIENCE);
            let message = message.unwrap_or_else(|why| panic!("{why}; the diagnostics are {:#?}", self.published));
            assert_eq!(message["jsonrpc"], "2.0", "{message}");
            if message["method"] == "textDocument/publishDiagnostics" {
                let params = &message["params"];
                self.published.insert(string(&params["uri"]).into(), params["diagnostics"].clone());
            }
            self.received.push(message.clone());
            if is_wanted(&message) {
                return message;
            }
        }
    }

    pub fn wait_until(&mut self, holds: impl Fn(&Client) -> bool) {
        while !holds(self) {
            self.wait_for(|_| true);
        }
    }

    /// Receives the diagnostics for all that has been sent. The server checks every changed document in one go, so a
    /// change to one more document shows when it has begun, and the answer to a later request that it has finished.
    pub fn settle(&mut self) {
        let uri = uri_of(&self.marker.root.join(".agentera/check.yaml"));
        if !self.documents.contains_key(&uri) {
            self.open_text(&uri, "");
        }
        self.edit(&uri, 0..0, "");
        let version = self.counter;
        self.wait_for(|message| message["params"]["uri"] == uri && message["params"]["version"] == version);
        self.request("nothing", Value::Null);
    }

    /// Waits for the server to end, and returns its status. Its output must have been messages to the last byte.
    pub fn status(mut self) -> i32 {
        loop {
            match self.incoming.recv_timeout(PATIENCE) {
                Ok(message) => assert_eq!(message["jsonrpc"], "2.0", "{message}"),
                Err(mpsc::RecvTimeoutError::Disconnected) => return self.process.wait().unwrap().code().unwrap(),
                Err(mpsc::RecvTimeoutError::Timeout) => panic!("the server does not end"),
            }
        }
    }

    pub fn close_input(&mut self) {
        self.process.stdin = None;
    }

    pub fn uri(&self, file: &str) -> String {
        uri_of(&self.folder.join(file))
    }

    /// Opens a file with the text that it has on the disk, and returns its URI.
    pub fn open(&mut self, file: &str) -> String {
        let uri = self.uri(file);
        self.open_text(&uri, &std::fs::read_to_string(self.folder.join(file)).unwrap());
        uri
    }

    pub fn open_text(&mut self, uri: &str, text: &str) {
        self.documents.insert(uri.into(), (text.into(), 0));
        self.notify("textDocument/didOpen", json!({"textDocument": {"uri": uri, "version": 0, "text": text}}));
    }

    pub fn close(&mut self, uri: &str) {
        self.documents.remove(uri);
        self.notify("textDocument/didClose", json!({"textDocument": {"uri": uri}}));
    }

    pub fn text(&self, uri: &str) -> &str {
        &self.documents[uri].0
    }

    pub fn edit(&mut self, uri: &str, offsets: Range<usize>, text: &str) {
        let change = json!({"range": self.range(uri, offsets.clone()), "text": text});
        self.counter += 1;
        let document = self.documents.get_mut(uri).unwrap();
        document.0.replace_range(offsets, text);
        document.1 = self.counter;
        let params = json!({"textDocument": {"uri": uri, "version": self.counter}, "contentChanges": [change]});
        self.notify("textDocument/didChange", params);
    }

    pub fn replace(&mut self, uri: &str, old: &str, new: &str) {
        let start = self.find(uri, old);
        self.edit(uri, start..start + old.len(), new);
    }

    pub fn find(&self, uri: &str, text: &str) -> usize {
        self.text(uri).find(text).unwrap_or_else(|| panic!("{uri} has no {text:?}"))
    }

    /// Sends `textDocument/METHOD` for a cursor. One set of parameters serves every method, and `more` adds to it.
    pub fn ask(&mut self, method: &str, uri: &str, offset: usize, more: Value) -> Value {
        let range = self.range(uri, if method == "inlayHint" { 0..self.text(uri).len() } else { offset..offset });
        let mut params = json!({"textDocument": {"uri": uri}, "position": range["start"], "range": range});
        params.as_object_mut().unwrap().extend(more.as_object().cloned().unwrap_or_default());
        self.request(&format!("textDocument/{method}"), params)
    }

    /// The rules of a document's latest diagnostics.
    pub fn rules(&self, uri: &str) -> Vec<&str> {
        items(&self.published[uri]).iter().map(|diagnostic| string(&diagnostic["code"])).collect()
    }

    /// The text of any file as the editor has it, or would have it. An editor drops a byte-order mark that it reads.
    pub fn text_or_file(&self, uri: &str) -> String {
        if self.documents.contains_key(uri) {
            return self.text(uri).into();
        }
        let path = percent_encoding::percent_decode_str(&uri["file://".len()..]).decode_utf8().unwrap();
        std::fs::read_to_string(&*path).unwrap().trim_start_matches('\u{feff}').into()
    }

    /// The text of each file after a `WorkspaceEdit`, which must be for the versions that the editor has.
    pub fn texts_after(&self, edit: &Value) -> BTreeMap<String, String> {
        let mut texts = BTreeMap::new();
        for change in items(&edit["documentChanges"]) {
            let uri = string(&change["textDocument"]["uri"]);
            assert_eq!(change["textDocument"]["version"].as_i64(), self.documents.get(uri).map(|it| it.1));
            let old = self.text_or_file(uri);
            let mut new = old.clone();
            for edit in items(&change["edits"]).iter().rev() {
                new.replace_range(self.offsets(&old, &edit["range"]), string(&edit["newText"]));
            }
            texts.insert(uri.into(), new);
        }
        texts
    }

    pub fn offsets(&self, text: &str, range: &Value) -> Range<usize> {
        self.offset(text, &range["start"])..self.offset(text, &range["end"])
    }

    /// Fails unless the text has just this position.
    pub fn offset(&self, text: &str, position: &Value) -> usize {
        let line = position["line"].as_u64().unwrap() as usize;
        let start: usize = text.split_inclusive('\n').take(line).map(str::len).sum();
        let mut candidates = (start..=text.len()).filter(|&offset| text.is_char_boundary(offset));
        let found = candidates.find(|&offset| position["character"] == self.width(&text[start..offset]));
        let found = found.filter(|&offset| self.position(text, offset) == *position);
        found.unwrap_or_else(|| panic!("there is no {position} in {text:?}"))
    }

    fn range(&self, uri: &str, offsets: Range<usize>) -> Value {
        let text = self.text(uri);
        json!({"start": self.position(text, offsets.start), "end": self.position(text, offsets.end)})
    }

    fn position(&self, text: &str, offset: usize) -> Value {
        let before = &text[..offset];
        let own_line = before.rsplit('\n').next().unwrap();
        json!({"line": before.matches('\n').count(), "character": self.width(own_line.trim_end_matches('\r'))})
    }

    fn width(&self, text: &str) -> usize {
        if self.counts_bytes { text.len() } else { text.encode_utf16().count() }
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        drop(self.process.kill());
        drop(self.process.wait());
    }
}

fn uri_of(path: &Path) -> String {
    format!("file://{}", path.display()).replace(' ', "%20")
}

/// Any output that is no message is passed on as a string, which fails the test.
fn read(output: &mut BufReader<ChildStdout>) -> Option<Value> {
    let mut header = String::new();
    output.read_line(&mut header).ok().filter(|&length| length > 0)?;
    output.read_line(&mut header).ok()?;
    let length = header.strip_prefix("Content-Length: ").and_then(|rest| rest.strip_suffix("\r\n\r\n")?.parse().ok());
    let Some(length) = length else { return Some(header.into()) };
    let mut body = vec![0; length];
    output.read_exact(&mut body).ok()?;
    Some(serde_json::from_slice(&body).unwrap_or_else(|error| error.to_string().into()))
}
