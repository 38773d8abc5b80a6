//! Everything here drives the built binary. It needs `bash` and `git`.
#![cfg(unix)]

mod bad_input;
mod layers;
mod manual;
mod properties;
mod sandbox;
mod writing;
