//! Work on all cores.

use rayon::prelude::*;

/// Below this many files, starting threads costs more than it saves.
const WORTH_THREADS: usize = 12;

/// Maps in order, on all cores if there is enough to do.
pub fn in_parallel<T: Send, R: Send>(items: Vec<T>, work: impl Fn(T) -> R + Sync + Send) -> Vec<R> {
    if items.len() < WORTH_THREADS {
        items.into_iter().map(work).collect()
    } else {
        items.into_par_iter().map(work).collect()
    }
}
