//! Standard input for the commands that may or may not be given any.

use std::io::{self, BufRead, IsTerminal, Read};
use std::sync::mpsc;
use std::time::Duration;

use crate::text::LARGEST;

/// Some hosts leave the pipe open and never write to it.
const PATIENCE: Duration = Duration::from_secs(2);

/// All that is piped in, or nothing if no byte arrives in time.
pub fn if_piped() -> Vec<u8> {
    let (sender, has_begun) = mpsc::channel();
    let mut bytes = Vec::new();
    if !io::stdin().is_terminal()
        && std::thread::Builder::new().spawn(move || sender.send(io::stdin().lock().fill_buf().is_ok())).is_ok()
        && has_begun.recv_timeout(PATIENCE) == Ok(true)
    {
        // A payload holds a file's old and new text, escaped.
        let _ = io::stdin().take(8 * LARGEST as u64).read_to_end(&mut bytes);
    }
    bytes
}
