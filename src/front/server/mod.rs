//! The language server. It speaks the protocol, and gets every answer from `workspace/editor/`.
//!
//! One thread reads messages, and this one handles them in order. Documents are checked only when no message is waiting, so
//! keystrokes that come faster than the checks are checked once.

mod actions;
mod capabilities;
mod diagnostics;
mod documents;
mod hover;
mod navigation;
mod outline;
mod positions;
mod transport;
mod uri;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use capabilities::Client;
use documents::Documents;
use lsp_server::{ErrorCode, Message, Notification, Request, Response, ResponseError};
use serde::de::DeserializeOwned;
use serde_json::Value;
use transport::{Received, Transport};

use crate::model::error::Result;
use crate::workspace::Workspace;
use crate::workspace::editor::Session;

/// After so long without a message, the server looks for changes on the disk, and asks git what a keystroke could not.
const PAUSE: Duration = Duration::from_millis(300);

type Answer = Result<Value, ResponseError>;

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Starting,
    Running,
    ShutDown,
}

struct Server<'a> {
    workspace: &'a Workspace,
    session: Session<'a>,
    client: Client,
    documents: Documents,
    phase: Phase,
    /// The messages that are ready to be sent.
    outbox: Vec<Message>,
    /// Whether something other than typing has happened, so that the next check may start git.
    may_start_git: bool,
    /// Whether the last check went without an answer from git.
    has_question_for_git: bool,
    requests_sent: i32,
}

/// Returns whether the client asked for a shutdown before the end.
pub fn run(workspace: &Workspace) -> Result<bool> {
    let transport = Transport::of_standard_streams()?;
    let mut server = Server::new(workspace);
    loop {
        match transport.receive(server.patience()) {
            Received::Message(Message::Notification(notification)) if notification.method == "exit" => break,
            Received::Message(Message::Notification(notification)) => server.guarded(|it| it.notice(notification)),
            Received::Message(Message::Request(request)) => server.respond(request),
            Received::Message(Message::Response(_)) => {}
            Received::Malformed => transport.send_parse_error()?,
            Received::Nothing if server.documents.has_unchecked() => server.guarded(Server::publish_diagnostics),
            Received::Nothing => server.guarded(Server::look_for_changes),
            Received::End => break,
        }
        transport.send(server.outbox.drain(..))?;
    }
    Ok(server.phase == Phase::ShutDown)
}

impl<'a> Server<'a> {
    fn new(workspace: &'a Workspace) -> Server<'a> {
        Server {
            workspace,
            session: Session::new(workspace),
            client: Client::default(),
            documents: Documents::default(),
            phase: Phase::Starting,
            outbox: Vec::new(),
            may_start_git: true,
            has_question_for_git: false,
            requests_sent: 0,
        }
    }

    /// How long to wait for the next message. None means until there is one.
    fn patience(&self) -> Option<Duration> {
        if self.documents.has_unchecked() {
            return Some(Duration::ZERO);
        }
        self.documents.all().next().map(|_| PAUSE)
    }

    /// A panic is a bug in one answer, which must not cost the user all later ones.
    fn guarded(&mut self, work: impl FnOnce(&mut Self)) {
        if catch_unwind(AssertUnwindSafe(|| work(self))).is_err() {
            self.session.forget_git();
        }
    }

    fn respond(&mut self, request: Request) {
        self.respond_with(request.id, |server| server.answer(&request.method, request.params));
    }

    fn respond_with(&mut self, id: lsp_server::RequestId, handler: impl FnOnce(&mut Self) -> Answer) {
        let mut answer = Err(error(ErrorCode::InternalError, "agentera has a bug; its log says where"));
        self.guarded(|server| answer = handler(server));
        self.outbox.push(Response { id, response_result: answer }.into());
    }

    fn answer(&mut self, method: &str, params: Value) -> Answer {
        match (self.phase, method) {
            (Phase::Starting, "initialize") => {
                self.client = Client::new(&params);
                self.phase = Phase::Running;
                return Ok(self.client.initialize_result());
            }
            (Phase::Starting, _) => return Err(error(ErrorCode::ServerNotInitialized, "`initialize` must come first")),
            (Phase::ShutDown, _) => return Err(error(ErrorCode::InvalidRequest, "the server has been shut down")),
            (Phase::Running, _) => self.follow_git(),
        }
        match method {
            "shutdown" => {
                self.phase = Phase::ShutDown;
                self.documents = Documents::default();
                Ok(Value::Null)
            }
            "textDocument/codeAction" => Ok(self.code_actions(parse(params)?).unwrap_or_default()),
            "textDocument/completion" => Ok(self.completion(parse(params)?).unwrap_or_default()),
            "textDocument/definition" => Ok(self.definition(parse(params)?).unwrap_or_default()),
            "textDocument/documentSymbol" => Ok(self.outline(parse(params)?).unwrap_or_default()),
            "textDocument/hover" => Ok(self.hover(parse(params)?).unwrap_or_default()),
            "textDocument/inlayHint" => Ok(self.inlay_hints(parse(params)?).unwrap_or_default()),
            "textDocument/references" => Ok(self.references(parse(params)?).unwrap_or_default()),
            "textDocument/prepareRename" => self.prepare_rename(parse(params)?),
            "textDocument/rename" => self.rename(parse(params)?),
            _ => Err(error(ErrorCode::MethodNotFound, format!("agentera does not answer `{method}`"))),
        }
    }

    fn notice(&mut self, Notification { method, params }: Notification) {
        if self.phase != Phase::Running {
            return;
        }
        let outcome = match method.as_str() {
            "textDocument/didOpen" => parse(params).map(|params| self.open(params)),
            "textDocument/didChange" => parse(params).map(|params| self.documents.change(params, self.client.encoding)),
            "textDocument/didClose" => parse(params).map(|params| self.close(params)),
            "textDocument/didSave" => parse(params).map(|params| self.saved(params)),
            _ => Ok(()),
        };
        if let Err(error) = outcome {
            log::debug!("ignoring a `{method}` that is malformed (code {})", error.code);
        }
    }

    fn notify(&mut self, method: &str, params: Value) {
        self.outbox.push(Notification { method: method.into(), params }.into());
    }

    /// After a commit or a checkout, every document has another base.
    fn follow_git(&mut self) {
        if self.session.has_git_changed() {
            self.start_over();
        }
    }

    fn start_over(&mut self) {
        self.session.forget_git();
        self.documents.mark_all_unchecked();
        self.may_start_git = true;
    }

    /// Agents change files on the disk, and not every client watches them. What git said about their files is then old too.
    fn look_for_changes(&mut self) {
        if std::mem::take(&mut self.has_question_for_git) || self.documents.all().any(|it| it.inputs.have_changed()) {
            self.start_over();
        }
        self.follow_git();
    }
}

fn parse<T: DeserializeOwned>(params: Value) -> Result<T, ResponseError> {
    serde_json::from_value(params).map_err(|cause| error(ErrorCode::InvalidParams, cause.to_string()))
}

fn error(code: ErrorCode, message: impl Into<String>) -> ResponseError {
    ResponseError { code: code as i32, message: message.into(), data: None }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::disk::Disk;

    #[test]
    fn a_panic_in_one_request_is_an_error_and_the_next_is_answered() {
        let workspace =
            Workspace { folder: "/".into(), files: &Disk, clock: chrono::Utc::now, read_stdin: || Ok(Vec::new()) };
        let mut server = Server::new(&workspace);
        server.respond_with(1.into(), |_| panic!("a bug"));
        server.respond(Request::new(2.into(), "initialize".into(), Value::Null));
        let answers = serde_json::to_value(&server.outbox).unwrap();
        assert_eq!(answers[0]["error"]["code"], ErrorCode::InternalError as i32);
        assert_eq!(answers[1]["result"]["serverInfo"]["name"], "agentera");
    }
}
