//! The log behind `--verbose` and `AGENTERA_LOG`. It names files, reasons and git commands, and never quotes a file.

use std::io::Write;

use log::LevelFilter;

use crate::text::words::printable;

/// A host starts a hook with a fixed command, so the environment is the only way to turn on the hook's log.
const VARIABLE: &str = "AGENTERA_LOG";

pub fn start(is_verbose: bool) {
    let named = std::env::var(VARIABLE).ok().and_then(|level| level.parse().ok());
    let level = if is_verbose { Some(LevelFilter::Debug) } else { named };
    let Some(level) = level else { return };
    env_logger::Builder::new()
        .filter_module(env!("CARGO_CRATE_NAME"), level)
        .format(|out, record| writeln!(out, "debug: {}", printable(&record.args().to_string())))
        .init();
}
