//! Helpers for text that every layer uses: decoding, spans, lines, words, paths and plain values.

mod data;
mod decode;
pub mod keyword;
pub mod lines;
pub mod paths;
mod secrets;
mod span;
pub mod three_way;
pub mod words;

pub use data::Data;
pub use decode::{EncodingError, decode};
pub use secrets::Secrets;
pub use span::{Place, Span, Splice};

/// The most bytes that a file may hold, before or after its aliases are expanded.
pub const MAX_FILE_SIZE: usize = 16 << 20;
pub const BOM: &str = "\u{feff}";
