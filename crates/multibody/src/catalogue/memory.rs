//! Refuses a scene that cannot fit in memory, before any of it is built.

use crate::error::{Checked, SceneError};

// Bytes for each body, with its contacts. These are the peak memory of one step of each scene at
// 4,000 to 20,000 bodies, rounded down so that nothing that fits is refused.
pub(super) const LOOSE_BODY: u64 = 1_000;
pub(super) const PILED_SPHERE: u64 = 1_800;
pub(super) const LATTICE_SPHERE: u64 = 2_400;
pub(super) const STACKED_BLOCK: u64 = 5_000;
pub(super) const TRUCK: u64 = 30_000;

/// Fails unless the system would grant `bytes_each` for the `count` things that `keys` ask for.
pub(super) fn require_room(keys: &str, count: u64, bytes_each: u64) -> Checked {
    let (what, bytes) = (format!("{keys} = {count}"), count as f64 * bytes_each as f64);
    signorini_problem::require_room(&what, bytes).map_err(|why| SceneError::new(why.to_string()))
}
