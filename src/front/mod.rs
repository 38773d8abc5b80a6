//! Parses arguments and prints results. Decides nothing.

pub mod cli;
pub mod hosts;
pub mod report;
mod server;
mod upstream;
