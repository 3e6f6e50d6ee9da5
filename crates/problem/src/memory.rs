//! Asks for memory before it is needed, since an allocation that fails ends the process.

use nalgebra_sparse::CsrMatrix;
use sysinfo::System;

use crate::error::{InvalidProblem, require};

/// Less than this is not worth the question.
const TRIFLE_BYTES: f64 = (16 << 20) as f64;
/// What a sparse product or sum takes for an entry: its value, and an index in a list that doubles.
pub(crate) const BYTES_PER_ENTRY: f64 = 24.0;

/// Fails unless this process can have so many more bytes for `what`.
pub fn require_room(what: &str, bytes: f64) -> Result<(), InvalidProblem> {
    require!(
        bytes < TRIFLE_BYTES || (bytes <= available_bytes() && is_granted(bytes)),
        "{what} would take {:.1} GB of memory, more than this process can have",
        bytes / 1e9
    );
    Ok(())
}

/// Reserving touches no memory, but is held to the process's limits.
fn is_granted(bytes: f64) -> bool {
    let mut probe = Vec::<u8>::new();
    let granted = probe.try_reserve_exact(bytes as usize).is_ok();
    std::hint::black_box(&probe);
    granted
}

/// Linux grants more than the machine or the container has, and kills the process that uses it.
fn available_bytes() -> f64 {
    let Ok(mut system) = System::new() else { return f64::INFINITY };
    system.refresh_memory();
    if system.total_memory() == 0 {
        return f64::INFINITY;
    }
    // A container's "free" memory leaves out its file cache, which gives way.
    let container = system.cgroup_limits().map(|it| it.total_memory.saturating_sub(it.rss));
    (system.available_memory().min(container.unwrap_or(u64::MAX)) + system.free_swap()) as f64
}

/// `left·right`, if it fits. Its entries are counted only if their bounds leave that open.
pub(crate) fn product(
    what: &str,
    left: &CsrMatrix<f64>,
    right: &CsrMatrix<f64>,
) -> Result<CsrMatrix<f64>, InvalidProblem> {
    let terms = |row| left.pattern().lane(row).iter().map(|&k| right.pattern().lane(k));
    let room_for = |of_row: &mut dyn FnMut(usize) -> usize| {
        require_room(what, BYTES_PER_ENTRY * (0..left.nrows()).map(of_row).sum::<usize>() as f64)
    };
    let most = &mut |row| terms(row).map(<[usize]>::len).sum::<usize>().min(right.ncols());
    if room_for(most).is_err() {
        room_for(&mut |row| terms(row).map(<[usize]>::len).max().unwrap_or(0))?;
        let mut last_row = vec![usize::MAX; right.ncols()];
        room_for(&mut |row| {
            let is_new = |&&column: &&usize| std::mem::replace(&mut last_row[column], row) != row;
            terms(row).flatten().filter(is_new).count()
        })?;
    }
    Ok(left * right)
}
