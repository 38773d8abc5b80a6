//! Standard input.

use std::io::{self, BufRead, IsTerminal, Read};

use serde::de::{Deserialize, IgnoredAny};

use crate::model::error::{Error, Result};
use crate::store::disk;
use crate::text::{BOM, MAX_FILE_SIZE};

/// A payload holds a file's old and new text, escaped.
const MAX_JSON_BYTES: u64 = 8 * MAX_FILE_SIZE as u64;

/// Waits for all the input, for a command that was given `-`.
pub fn until_end() -> io::Result<Vec<u8>> {
    disk::read_bounded(io::stdin(), 0)
}

/// All that is piped in. A terminal gives nothing.
pub fn if_piped() -> Result<Vec<u8>> {
    if io::stdin().is_terminal() {
        return Ok(Vec::new());
    }
    until_end().map_err(cannot_read)
}

/// Waits for one JSON value and returns its source. It reads no further, because some hosts never close the pipe.
pub fn json() -> Result<String> {
    if io::stdin().is_terminal() {
        return Err(Error::Message("standard input is a terminal, and no JSON was piped in".into()));
    }
    let mut input = io::stdin().lock().take(MAX_JSON_BYTES);
    skip_bom(&mut input).map_err(cannot_read)?;
    let mut recorder = Recorder { input, bytes: Vec::new() };
    match IgnoredAny::deserialize(&mut serde_json::Deserializer::from_reader(&mut recorder)) {
        Ok(_) => Ok(String::from_utf8_lossy(&recorder.bytes).into()),
        Err(_) if recorder.input.limit() == 0 => {
            Err(Error::Message(format!("standard input is larger than {} MiB", MAX_JSON_BYTES >> 20)))
        }
        Err(error) => Err(Error::Message(format!("standard input is not JSON: {error}"))),
    }
}

fn cannot_read(error: io::Error) -> Error {
    Error::Message(format!("cannot read standard input: {error}"))
}

fn skip_bom(input: &mut impl BufRead) -> io::Result<()> {
    for byte in BOM.as_bytes() {
        if input.fill_buf()?.first() != Some(byte) {
            break;
        }
        input.consume(1);
    }
    Ok(())
}

/// Keeps the bytes that are read through it. serde_json's `RawValue` would refuse a byte that is not UTF-8.
struct Recorder<R> {
    input: R,
    bytes: Vec<u8>,
}

impl<R: Read> Read for Recorder<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.input.read(buffer)?;
        self.bytes.extend_from_slice(&buffer[..length]);
        Ok(length)
    }
}
