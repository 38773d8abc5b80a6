//! Tests of the built binary, the manual and the source's shape. Those marked `unix` need `bash` and `git`.

#[cfg(unix)]
mod action;
mod bad_input;
#[cfg(unix)]
mod changed;
#[cfg(unix)]
mod client;
mod layers;
#[cfg(unix)]
mod manual;
#[cfg(unix)]
mod merging;
mod properties;
mod recording;
#[cfg(unix)]
mod replanning;
#[cfg_attr(not(unix), allow(dead_code, reason = "the tests that need a shell use the rest"))]
mod sandbox;
#[cfg(unix)]
mod sections;
mod server;
mod similar_tasks;
#[cfg(unix)]
mod teamwork;
#[cfg(unix)]
mod typing;
#[cfg(unix)]
mod writing;
