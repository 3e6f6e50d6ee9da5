//! Arithmetic on whole arrays, in vector lanes and on all threads.
//!
//! A sum is split into the same chunks and lanes whatever the machine, so its bits never change.

use fearless_simd::{Level, dispatch};
use signorini_problem::parallel;

use super::state::LINE;

/// Entries per task: enough to outweigh handing the task to another thread.
const CHUNK: usize = 1 << 15;
/// So few entries are done before wider instructions have been looked up.
const SHORT: usize = 32;

/// `Σ term(arrays[0][k], arrays[1][k], …)`.
fn sum<const N: usize>(arrays: [&[f64]; N], term: impl Fn([f64; N]) -> f64 + Sync) -> f64 {
    let (level, length) = (Level::new(), arrays[0].len());
    let of_chunk = |chunk: usize| {
        let span = chunk * CHUNK..length.min((chunk + 1) * CHUNK);
        dispatch!(level, _ => sum_in_lanes(arrays.map(|array| &array[span.clone()]), &term))
    };
    if length <= CHUNK {
        return of_chunk(0);
    }
    parallel::each((0..length.div_ceil(CHUNK)).collect(), length / LINE, of_chunk).iter().sum()
}

#[inline(always)]
fn sum_in_lanes<const N: usize>(arrays: [&[f64]; N], term: &impl Fn([f64; N]) -> f64) -> f64 {
    let whole = arrays[0].len() / LINE;
    let lines = arrays.map(|array| &array.as_chunks::<LINE>().0[..whole]);
    let mut sums = [0.0; LINE];
    #[allow(clippy::needless_range_loop, reason = "it indexes every array")]
    for line in 0..whole {
        for (lane, sum) in sums.iter_mut().enumerate() {
            *sum += term(std::array::from_fn(|array| lines[array][line][lane]));
        }
    }
    let rest = (LINE * whole..arrays[0].len()).map(|at| term(arrays.map(|array| array[at])));
    sums.into_iter().chain(rest).sum()
}

/// `‖a − b‖²`.
pub(crate) fn distance_squared(a: &[f64], b: &[f64]) -> f64 {
    sum([a, b], |[a, b]| (a - b) * (a - b))
}

/// `(a − b)ᵀW(a − b)`.
pub(super) fn weighted_distance_squared(weights: &[f64], a: &[f64], b: &[f64]) -> f64 {
    sum([weights, a, b], |[weight, a, b]| weight * (a - b) * (a - b))
}

/// `(a − apex)ᵀW(b − apex)`.
pub(super) fn weighted_angle(weights: &[f64], apex: &[f64], a: &[f64], b: &[f64]) -> f64 {
    sum([weights, apex, a, b], |[weight, apex, a, b]| weight * (a - apex) * (b - apex))
}

/// `behind ← ahead + share·(ahead − behind)`.
#[inline]
pub(super) fn leap(behind: &mut [f64], ahead: &[f64], share: f64) {
    if ahead.len() <= SHORT {
        return leap_in_lanes(behind, ahead, share);
    }
    let of_chunk = |(behind, ahead): (&mut [f64], &[f64])| {
        dispatch!(Level::new(), _ => leap_in_lanes(behind, ahead, share));
    };
    if ahead.len() <= CHUNK || !parallel::is_shared(ahead.len() / LINE) {
        return of_chunk((behind, ahead));
    }
    let chunks = behind.chunks_mut(CHUNK).zip(ahead.chunks(CHUNK));
    parallel::each(chunks.collect(), ahead.len() / LINE, of_chunk);
}

#[inline(always)]
fn leap_in_lanes(behind: &mut [f64], ahead: &[f64], share: f64) {
    for (old, new) in behind.iter_mut().zip(ahead) {
        *old = new + share * (new - *old);
    }
}
