//! Counting, comparing and quoting words, for rules and their messages.

mod count;
mod phrase;
mod printable;
mod scan;
mod search;
mod spelling;

pub use count::count;
pub use phrase::{clipped, list, plural, quoted};
pub use printable::{is_invisible, printable};
pub use scan::{after, natural_order, split_digits};
pub use search::{mentions, stands_alone};
pub use spelling::{alike, near_miss};
