//! The operations. Each returns a typed result, and prints nothing.

pub mod check;
pub mod config;
pub mod select;
