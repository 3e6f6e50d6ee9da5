//! Independent pieces of work on rayon's threads.

use rayon::prelude::*;

/// Applies `task` to every item, keeping their order. With one item or one thread it stays on the
/// calling thread, whose cache holds the data.
pub(crate) fn map<T: Send, R: Send>(items: Vec<T>, task: impl Fn(T) -> R + Send + Sync) -> Vec<R> {
    if items.len() < 2 || rayon::current_num_threads() == 1 {
        return items.into_iter().map(task).collect();
    }
    items.into_par_iter().with_max_len(1).map(task).collect()
}
