//! The operations that apply to the agentera format only.

pub mod backfill;
pub mod compact;
pub mod lint;
pub mod validate;
