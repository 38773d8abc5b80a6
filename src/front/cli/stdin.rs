//! Standard input for the commands that may or may not be given any.

use std::io::{self, BufRead, IsTerminal, Read};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use crate::store::disk;
use crate::text::MAX_FILE_SIZE;

/// Some hosts leave the pipe open and write nothing, or no more.
const IDLE_TIMEOUT: Duration = Duration::from_secs(2);

/// A payload holds a file's old and new text, escaped.
const MAX_BYTES: u64 = 8 * MAX_FILE_SIZE as u64;

/// Waits for all the input, for a command that was given `-`.
pub fn until_end() -> io::Result<Vec<u8>> {
    disk::read_bounded(io::stdin(), 0)
}

/// All that is piped in, or nothing if no byte arrives in time.
pub fn if_piped() -> Vec<u8> {
    until_end_or_silence(|_| false)
}

/// Like [`if_piped`], but the pipe may stay open after a JSON object.
pub fn json_if_piped() -> Vec<u8> {
    until_end_or_silence(|bytes| bytes.trim_ascii_end().ends_with(b"}"))
}

fn until_end_or_silence(may_be_whole: fn(&[u8]) -> bool) -> Vec<u8> {
    let (sender, pieces) = mpsc::channel();
    let read = move || {
        let mut input = io::stdin().lock().take(MAX_BYTES);
        while let Ok(piece @ [_, ..]) = input.fill_buf() {
            let length = piece.len();
            let _ = sender.send(piece.to_vec());
            input.consume(length);
        }
    };
    let mut bytes = Vec::new();
    if io::stdin().is_terminal() || std::thread::Builder::new().spawn(read).is_err() {
        return bytes;
    }
    loop {
        match pieces.recv_timeout(IDLE_TIMEOUT) {
            Ok(piece) => bytes.extend(piece),
            Err(RecvTimeoutError::Timeout) if !bytes.is_empty() && !may_be_whole(&bytes) => {}
            Err(_) => return bytes,
        }
    }
}
