//! Decoding, spans, lines, words and paths. Knows no format.

mod decode;
pub mod lines;
pub mod paths;
mod secrets;
mod span;
mod splice;
pub mod words;

pub use decode::{Flaw, decode};
pub use secrets::Secrets;
pub use span::{Place, Span};
pub use splice::Splice;

/// The most bytes that a file may hold, before or after its aliases are expanded.
pub const LARGEST: usize = 16 << 20;
pub const BOM: &str = "\u{feff}";
