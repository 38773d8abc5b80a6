//! All the I/O: snapshots, git, and the writer.

pub mod disk;
pub mod git;
pub mod overlay;
pub mod writer;
