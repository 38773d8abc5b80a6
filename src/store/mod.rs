//! All the I/O: snapshots, git, the lock and the writer.

pub mod disk;
pub mod git;
pub mod lock;
pub mod overlay;
pub mod writer;
