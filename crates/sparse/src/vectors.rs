//! A few rows or columns of L numbers, each in one vector.
#![allow(clippy::needless_range_loop, reason = "a closure would not get the instruction set")]

use fearless_simd::{Simd, SimdFloat};

/// A vector of any length.
pub(crate) trait Vector<S: Simd>: SimdFloat<S, Element = f64> {}

impl<S: Simd, V: SimdFloat<S, Element = f64>> Vector<S> for V {}

#[inline(always)]
pub(crate) fn load<S: Simd, V: Vector<S>, const N: usize, const L: usize>(
    simd: S,
    arrays: &[[f64; L]; N],
) -> [V; N] {
    let mut vectors = [V::splat(simd, 0.0); N];
    for k in 0..N {
        vectors[k] = V::from_slice(simd, &arrays[k]);
    }
    vectors
}

#[inline(always)]
pub(crate) fn store<S: Simd, V: Vector<S>, const N: usize, const L: usize>(
    vectors: [V; N],
    arrays: &mut [[f64; L]; N],
) {
    for k in 0..N {
        vectors[k].store_slice(&mut arrays[k]);
    }
}

/// The sum of the `vectors`, each times its factor.
#[inline(always)]
pub(crate) fn combine<S: Simd, V: Vector<S>, const N: usize>(
    vectors: &[V; N],
    factors: &[f64],
) -> V {
    let mut sum = vectors[0] * factors[0];
    for k in 1..N {
        sum += vectors[k] * factors[k];
    }
    sum
}

/// One row of `leftᵀ·right`.
#[inline(always)]
pub(crate) fn product_row<S: Simd, V: Vector<S>, const N: usize, const L: usize>(
    left: &[[f64; L]; N],
    right: &[V; N],
    row: usize,
) -> V {
    let mut sum = right[0] * left[0][row];
    for k in 1..N {
        sum += right[k] * left[k][row];
    }
    sum
}

/// `weight·rows`, of which only as many columns as a vector holds.
#[inline(always)]
pub(crate) fn weighted<S: Simd, V: Vector<S>, const N: usize, const L: usize>(
    simd: S,
    weight: &[[f64; N]; N],
    rows: &[[f64; L]; N],
) -> [V; N] {
    let mut given = [V::splat(simd, 0.0); N];
    let mut sums = given;
    for k in 0..N {
        given[k] = V::from_slice(simd, &rows[k][..V::LEN]);
    }
    for k in 0..N {
        sums[k] = combine(&given, &weight[k]);
    }
    sums
}
