//! One small dense block.

use std::array::from_fn;

/// A square block, row by row.
pub type Block<const B: usize> = [[f64; B]; B];

/// `scale·I`.
#[inline]
pub fn identity<const B: usize>(scale: f64) -> Block<B> {
    from_fn(|row| from_fn(|column| if row == column { scale } else { 0.0 }))
}

/// `Ax`.
#[inline]
pub fn apply<const B: usize>(a: &Block<B>, x: &[f64; B]) -> [f64; B] {
    from_fn(|row| (1..B).fold(a[row][0] * x[0], |sum, k| sum + a[row][k] * x[k]))
}

/// `AB`.
#[inline]
pub fn product<const B: usize>(a: &Block<B>, b: &Block<B>) -> Block<B> {
    let entry = |i: usize, j| (1..B).fold(a[i][0] * b[0][j], |sum, k| sum + a[i][k] * b[k][j]);
    from_fn(|i| from_fn(|j| entry(i, j)))
}

/// `A⁻¹` by Gauss-Jordan elimination with partial pivoting, or `None` if it is not finite.
#[inline]
pub fn inverse<const B: usize>(mut a: Block<B>) -> Option<Block<B>> {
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
