//! Messages on standard input and output. `lsp_server::Connection` is not used, because it ends at a malformed message.

use std::io::{self, BufWriter, Write};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::Duration;

use lsp_server::{ErrorCode, Message};
use serde_json::json;

use crate::model::error::{Error, Result};

pub enum Received {
    Message(Message),
    Malformed,
    Nothing,
    End,
}

pub struct Transport {
    incoming: Receiver<Received>,
}

impl Transport {
    pub fn of_standard_streams() -> Result<Transport> {
        let (sender, incoming) = mpsc::channel();
        let reader = std::thread::Builder::new().spawn(move || read_messages(&sender));
        reader.map_err(|error| Error::Message(format!("cannot start a thread: {error}")))?;
        Ok(Transport { incoming })
    }

    /// Without a `timeout`, this waits until something comes.
    pub fn receive(&self, timeout: Option<Duration>) -> Received {
        match self.incoming.recv_timeout(timeout.unwrap_or(Duration::MAX)) {
            Ok(received) => received,
            Err(RecvTimeoutError::Timeout) => Received::Nothing,
            Err(RecvTimeoutError::Disconnected) => Received::End,
        }
    }

    pub fn send(&self, mut messages: impl Iterator<Item = Message>) -> Result<()> {
        write(|out| messages.try_for_each(|message| message.write(out)))
    }

    /// Such a response has no id, which `lsp_server::Response` cannot express.
    pub fn send_parse_error(&self) -> Result<()> {
        let error = json!({"code": ErrorCode::ParseError as i32, "message": "this is not a message of the protocol"});
        let body = json!({"jsonrpc": "2.0", "id": null, "error": error}).to_string();
        write(|out| write!(out, "Content-Length: {}\r\n\r\n{body}", body.len()))
    }
}

fn write(write: impl FnOnce(&mut BufWriter<io::StdoutLock>) -> io::Result<()>) -> Result<()> {
    let mut out = BufWriter::new(io::stdout().lock());
    write(&mut out).and_then(|()| out.flush()).map_err(|error| Error::Output(error.into()))
}

fn read_messages(sender: &Sender<Received>) {
    let mut input = io::stdin().lock();
    loop {
        let received = match Message::read(&mut input) {
            Ok(Some(message)) => Received::Message(message),
            Err(error) if error.kind() == io::ErrorKind::InvalidData => Received::Malformed,
            Ok(None) | Err(_) => return,
        };
        if sender.send(received).is_err() {
            return;
        }
    }
}
