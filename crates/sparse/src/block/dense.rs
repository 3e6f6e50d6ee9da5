//! One small dense block.

use std::array::from_fn;

/// Three unit vectors that span this volume lose at most three digits in a determinant.
const LEAST_VOLUME: f64 = 1e-3;

/// A square block, row by row.
pub type Block<const B: usize> = [[f64; B]; B];

/// The block with these entries. Unlike nested calls of `from_fn`, it is always unrolled in place.
#[inline(always)]
pub fn block<const B: usize>(entry: impl Fn(usize, usize) -> f64) -> Block<B> {
    let mut block = [[0.0; B]; B];
    for (i, row) in block.iter_mut().enumerate() {
        for (j, value) in row.iter_mut().enumerate() {
            *value = entry(i, j);
        }
    }
    block
}

/// `scale·I`.
#[inline(always)]
pub fn identity<const B: usize>(scale: f64) -> Block<B> {
    block(|row, column| if row == column { scale } else { 0.0 })
}

/// `Ax`.
#[inline(always)]
pub fn apply<const B: usize>(a: &Block<B>, x: &[f64; B]) -> [f64; B] {
    let mut out = [0.0; B];
    for (out, row) in out.iter_mut().zip(a) {
        *out = (1..B).fold(row[0] * x[0], |sum, k| sum + row[k] * x[k]);
    }
    out
}

/// `Aᵀx`.
#[inline(always)]
pub fn apply_transposed<const B: usize>(a: &Block<B>, x: &[f64; B]) -> [f64; B] {
    let mut out = [0.0; B];
    for (j, out) in out.iter_mut().enumerate() {
        *out = (1..B).fold(x[0] * a[0][j], |sum, k| sum + x[k] * a[k][j]);
    }
    out
}

/// `AB`.
#[inline(always)]
pub fn product<const B: usize>(a: &Block<B>, b: &Block<B>) -> Block<B> {
    let mut out = [[0.0; B]; B];
    for (out, row) in out.iter_mut().zip(a) {
        *out = apply_transposed(b, row);
    }
    out
}

/// Whether `det A < 0`, by elimination with partial pivoting.
pub(super) fn is_negative<const B: usize>(mut a: Block<B>) -> bool {
    let mut negative = false;
    for k in 0..B {
        let larger =
            |best: usize, row: usize| if a[row][k].abs() > a[best][k].abs() { row } else { best };
        let best = (k..B).fold(k, larger);
        a.swap(k, best);
        negative ^= (best != k) ^ (a[k][k] < 0.0);
        for row in k + 1..B {
            a[row] = from_fn(|j| a[row][j] - a[row][k] / a[k][k] * a[k][j]);
        }
    }
    negative
}

/// `A⁻¹`, or `None` if it is not finite. Cramer's rule is accurate for two rows, and for three columns that
/// are far from dependent. Other blocks take Gauss-Jordan elimination with partial pivoting.
#[inline(always)]
pub fn inverse<const B: usize>(a: Block<B>) -> Option<Block<B>> {
    if const { B == 3 } {
        let entry = |i: usize, j: usize| a[i % B][j % B];
        let adjugate: Block<B> = block(|j, i| {
            entry(i + 1, j + 1) * entry(i + 2, j + 2) - entry(i + 1, j + 2) * entry(i + 2, j + 1)
        });
        let determinant = (0..B).map(|j| a[0][j] * adjugate[j][0]).sum::<f64>();
        // Hadamard's bound on it, by columns.
        let bound: f64 = (0..B).map(|j| (0..B).map(|i| a[i][j] * a[i][j]).sum::<f64>()).product();
        if (1e-100..1e100).contains(&bound) && determinant.powi(2) > LEAST_VOLUME.powi(2) * bound {
            let reciprocal = 1.0 / determinant;
            return Some(block(|i, j| adjugate[i][j] * reciprocal));
        }
    }
    if let [p, q, r, s] = *a.as_flattened() {
        let reciprocal = 1.0 / (p * s - q * r);
        let entries = [s, -q, -r, p].map(|entry| entry * reciprocal);
        if reciprocal.is_normal() && entries.iter().sum::<f64>().is_finite() {
            return Some(block(|i, j| entries[2 * i + j]));
        }
    }
    eliminate(a)
}

fn eliminate<const B: usize>(mut a: Block<B>) -> Option<Block<B>> {
    let mut inverse = identity(1.0);
    for k in 0..B {
        for row in k + 1..B {
            if a[row][k].abs() > a[k][k].abs() {
                a.swap(k, row);
                inverse.swap(k, row);
            }
        }
        let reciprocal = 1.0 / a[k][k];
        a[k] = from_fn(|j| a[k][j] * reciprocal);
        inverse[k] = from_fn(|j| inverse[k][j] * reciprocal);
        for row in (0..B).filter(|&row| row != k) {
            let factor = a[row][k];
            a[row] = from_fn(|j| a[row][j] - factor * a[k][j]);
            inverse[row] = from_fn(|j| inverse[row][j] - factor * inverse[k][j]);
        }
    }
    inverse.as_flattened().iter().sum::<f64>().is_finite().then_some(inverse)
}
