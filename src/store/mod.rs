//! All the I/O: snapshots, git, the cache, the lock and the writer.

pub mod cache;
pub mod disk;
pub mod git;
pub mod lock;
pub mod overlay;
pub mod stamps;
pub mod writer;
