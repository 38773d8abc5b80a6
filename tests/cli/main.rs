//! Everything here drives the built binary. It needs `sh` and `git`.
#![cfg(unix)]

mod bad_input;
mod cases;
mod manual;
mod properties;
mod sandbox;
mod writing;
