//! The language server: keystrokes, requests and memory.

use std::fs;
use std::io::{BufReader, Error, Result};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, ChildStdout, Stdio};
use std::time::Instant;

use lsp_server::{Message, Notification, Request};
use serde_json::{Value, json};

use crate::changes::{self, MANY};
use crate::timing::{self, Run, Timed, compare};
use crate::{git, inputs};

const KEYSTROKES: usize = 5_000;
/// Memory is first read after so many keystrokes, when the allocator has settled.
const WARM_UP_KEYSTROKES: usize = 100;
const TYPED: &str = " and then some more words";
const REQUESTS: [&str; 7] =
    ["hover", "definition", "references", "completion", "documentSymbol", "inlayHint", "codeAction"];

pub fn tables(program: &Path, scratch: &Path, feature: Option<&Path>) -> Result<()> {
    let files = changes::feature_files(feature)?;
    let list_among = |count: usize| -> Result<PathBuf> {
        let root = changes::repository(scratch.join(format!("editing-{count}")), &files, count)?;
        Ok(changes::feature_folder(&root, 1).join("tasks.md"))
    };
    let (list, list_among_many) = (list_among(1)?, list_among(MANY)?);
    let plan = inputs::write(scratch.join("editing-plan/.agentera/plan.yaml"), &inputs::typical_plan())?;
    git::commit_all(&scratch.join("editing-plan"))?;
    let check = |path: &Path| Run::new(program, "check", &[0, 1]).with([path]);
    let in_list = |path: &Path| Editor::open(program, path, "] T0");

    timing::heading();
    compare("A keystroke in a list", in_list(&list)?, "`check` of the file", check(&list))?;
    compare("A keystroke in a plan", Editor::open(program, &plan, " name: ")?, "`check` of the file", check(&plan))?;
    compare("A keystroke among 1,000 specs", in_list(&list_among_many)?, "the same with one spec", in_list(&list)?)?;
    for method in REQUESTS {
        let asking = Asking { editor: in_list(&list_among_many)?, method };
        compare(&format!("`{method}` among 1,000 specs"), asking, "`check` of the file", check(&list_among_many))?;
    }

    let mut editor = in_list(&list)?;
    let (before, after) = (editor.megabytes_after(WARM_UP_KEYSTROKES)?, editor.megabytes_after(KEYSTROKES)?);
    println!("\nOver {KEYSTROKES} keystrokes, the server's memory goes from {before:.1} MB to {after:.1} MB.");
    Ok(())
}

/// A server with one open document. To time it is to type one key, and to wait for the diagnostics.
struct Editor {
    server: Child,
    input: ChildStdin,
    output: BufReader<ChildStdout>,
    uri: String,
    line: usize,
    /// The end of the line as it was when the document was opened.
    column: usize,
    keystrokes: usize,
}

impl Editor {
    /// The cursor is at the end of the first line that has `mark`.
    fn open(program: &Path, path: &Path, mark: &str) -> Result<Editor> {
        let text = fs::read_to_string(path)?;
        let found = text.lines().enumerate().find(|(_, line)| line.contains(mark));
        let (line, content) = found.ok_or(Error::other(format!("no line has `{mark}`")))?;
        let mut command = Run::new(program, "server", &[0]).command();
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let (input, output) = server.stdin.take().zip(server.stdout.take()).ok_or(Error::other("no pipes"))?;
        let (uri, column) = (format!("file://{}", path.display()), content.encode_utf16().count());
        let mut editor = Editor { server, input, output: BufReader::new(output), uri, line, column, keystrokes: 0 };
        editor.ask("initialize", json!({"capabilities": {}}))?;
        editor.edit("didOpen", json!({"textDocument": {"uri": editor.uri, "version": 0, "text": text}}))?;
        Ok(editor)
    }

    fn ask(&mut self, method: &str, params: Value) -> Result<()> {
        Message::from(Request::new(0.into(), method.into(), params)).write(&mut self.input)?;
        loop {
            if let Message::Response(response) = self.receive()? {
                return response.response_result.map(drop).map_err(|error| Error::other(error.message));
            }
        }
    }

    /// Waits for the diagnostics of the new version.
    fn edit(&mut self, method: &str, params: Value) -> Result<()> {
        Message::from(Notification::new(format!("textDocument/{method}"), params)).write(&mut self.input)?;
        loop {
            if matches!(self.receive()?, Message::Notification(it) if it.params["version"] == self.keystrokes) {
                return Ok(());
            }
        }
    }

    fn receive(&mut self) -> Result<Message> {
        Message::read(&mut self.output)?.ok_or(Error::other("the server has ended"))
    }

    fn position(&self, after_column: usize) -> Value {
        json!({"line": self.line, "character": self.column + after_column})
    }

    /// Types the next key of [`TYPED`], or after the last one deletes it all.
    fn type_key(&mut self) -> Result<()> {
        let typed = self.keystrokes % (TYPED.len() + 1);
        let (start, text) = TYPED.get(typed..typed + 1).map_or((0, ""), |key| (typed, key));
        let change = json!({"range": {"start": self.position(start), "end": self.position(typed)}, "text": text});
        self.keystrokes += 1;
        let document = json!({"uri": self.uri, "version": self.keystrokes});
        self.edit("didChange", json!({"textDocument": document, "contentChanges": [change]}))
    }

    fn megabytes_after(&mut self, keystrokes: usize) -> Result<f64> {
        (0..keystrokes).try_for_each(|_| self.type_key())?;
        let resident =
            std::process::Command::new("ps").args(["-o", "rss=", "-p"]).arg(self.server.id().to_string()).output()?;
        let kilobytes: f64 = String::from_utf8_lossy(&resident.stdout).trim().parse().map_err(Error::other)?;
        Ok(kilobytes / 1e3)
    }
}

impl Timed for Editor {
    fn milliseconds(&mut self) -> Result<f64> {
        let start = Instant::now();
        self.type_key()?;
        Ok(start.elapsed().as_secs_f64() * 1e3)
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        let _ = self.server.kill().and_then(|()| self.server.wait());
    }
}

/// One kind of request, on the id of the task at the cursor.
struct Asking {
    editor: Editor,
    method: &'static str,
}

impl Timed for Asking {
    fn milliseconds(&mut self) -> Result<f64> {
        let position = json!({"line": self.editor.line, "character": "- [ ] T0".len()});
        let params = json!({
            "textDocument": {"uri": self.editor.uri},
            "position": position,
            "range": {"start": position, "end": {"line": self.editor.line + 50, "character": 0}},
            "context": {"diagnostics": [], "includeDeclaration": true},
        });
        let start = Instant::now();
        self.editor.ask(&format!("textDocument/{}", self.method), params)?;
        Ok(start.elapsed().as_secs_f64() * 1e3)
    }
}
