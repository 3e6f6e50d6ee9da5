//! The algebra of the second-order cone `x₀ ≥ ‖x₁‖`, as in Vandenberghe, *The CVXOPT linear and
//! quadratic cone program solvers* (2010). Its unit `e` is `(1, 0)`.

use std::array::from_fn;

use signorini_sparse::block::{Block, block};

use crate::arithmetic::{dot, plus, tangent_length};

/// `x₀² − ‖x₁‖²`, factored against cancellation.
#[inline]
pub(super) fn determinant<const B: usize>(x: &[f64; B]) -> f64 {
    let tangent = tangent_length(x);
    (x[0] - tangent) * (x[0] + tangent)
}

/// `(x₀, −x₁)`.
#[inline]
pub(super) fn mirror<const B: usize>(x: &[f64; B]) -> [f64; B] {
    from_fn(|k| if k == 0 { x[0] } else { -x[k] })
}

/// `x∘y = (x·y, x₀y₁ + y₀x₁)`.
#[inline]
pub(super) fn product<const B: usize>(x: &[f64; B], y: &[f64; B]) -> [f64; B] {
    from_fn(|k| if k == 0 { dot(x, y) } else { x[0] * y[k] + y[0] * x[k] })
}

/// The `y` with `x∘y = result`.
#[inline]
pub(super) fn divide<const B: usize>(result: &[f64; B], x: &[f64; B]) -> [f64; B] {
    let first = dot(&mirror(x), result) / determinant(x);
    from_fn(|k| if k == 0 { first } else { (result[k] - first * x[k]) / x[0] })
}

/// `1/t` for the largest `t` that keeps `x + t·step` in the cone; not positive if there is none.
#[inline]
pub(super) fn inverse_step_limit<const B: usize>(x: &[f64; B], step: &[f64; B]) -> f64 {
    let (a, b, c) = (determinant(step), dot(&mirror(x), step), determinant(x));
    ((b * b - a * c).max(0.0).sqrt() - b) / c
}

/// The unit vector along `(0, x₁)`, or zero, and the length of that part.
#[inline]
fn axis<const B: usize>(x: &[f64; B]) -> ([f64; B], f64) {
    let length = tangent_length(x);
    let inverse = if length > 0.0 { 1.0 / length } else { 0.0 };
    (from_fn(|k| if k == 0 { 0.0 } else { x[k] * inverse }), length)
}

/// Puts the two eigenvalues of x, `x₀ ± ‖x₁‖`, through `function`.
#[inline]
pub(super) fn map<const B: usize>(x: &[f64; B], function: impl Fn(f64) -> f64) -> [f64; B] {
    let (axis, length) = axis(x);
    let (high, low) = (function(x[0] + length), function(x[0] - length));
    from_fn(|k| 0.5 * if k == 0 { high + low } else { (high - low) * axis[k] })
}

/// A symmetric matrix, by its eigenvalues on `e + axis`, on `e − axis`, and across both. At a sliding
/// contact they are so far apart that the matrix's entries would lose the small ones to rounding.
#[derive(Clone, Copy)]
pub(super) struct Scaling<const B: usize> {
    axis: [f64; B],
    values: [f64; 3],
}

impl<const B: usize> Scaling<B> {
    pub(super) const IDENTITY: Self = Self { axis: [0.0; B], values: [1.0; 3] };

    /// Nesterov and Todd's scaling of two interior points: the W with `Wx = W⁻¹y`.
    #[inline]
    pub(super) fn between(x: &[f64; B], y: &[f64; B]) -> Self {
        let (size_x, size_y) = (determinant(x).sqrt(), determinant(y).sqrt());
        let length = (2.0 + 2.0 * dot(x, y) / (size_x * size_y)).sqrt();
        let (of_x, of_y) = (1.0 / (size_x * length), 1.0 / (size_y * length));
        let point = plus(&y.map(|y| y * of_y), of_x, &mirror(x));
        let ((axis, length), gain) = (axis(&point), (size_y / size_x).sqrt());
        let high = point[0] + length;
        Self { axis, values: [gain * high, gain / high, gain] }
    }

    #[inline]
    pub(super) fn largest(&self) -> f64 {
        self.values.into_iter().fold(0.0, f64::max)
    }

    /// The matrix with its eigenvalues put through `function`.
    #[inline]
    pub(super) fn map(&self, function: impl Fn(f64) -> f64) -> Self {
        Self { axis: self.axis, values: self.values.map(function) }
    }

    #[inline(always)]
    pub(super) fn apply(&self, x: &[f64; B]) -> [f64; B] {
        let ([high, low, across], along) = (self.values, dot(&self.axis, x));
        let (high, low) = (0.5 * high * (x[0] + along), 0.5 * low * (x[0] - along));
        let tangent =
            |k: usize| across * (x[k] - along * self.axis[k]) + (high - low) * self.axis[k];
        from_fn(|k| if k == 0 { high + low } else { tangent(k) })
    }

    #[inline]
    pub(super) fn entries(&self) -> Block<B> {
        let ([high, low, across], axis) = (self.values, self.axis);
        let (mean, spread) = (0.5 * (high + low), 0.5 * (high - low));
        block(|i, j| match (i, j) {
            (0, 0) => mean,
            (0, k) | (k, 0) => spread * axis[k],
            _ => f64::from(i == j) * across + (mean - across) * (axis[i] * axis[j]),
        })
    }
}

#[cfg(test)]
mod tests {
    use signorini_sparse::block::apply;

    use super::*;
    use crate::arithmetic::{minus, norm};

    const X: [f64; 3] = [2.0, -0.7, 1.1];
    const Y: [f64; 3] = [0.5, 0.3, 0.2];

    #[test]
    fn the_scaling_maps_both_points_to_one() {
        let scaling = Scaling::between(&X, &Y);
        assert!(norm([minus(&scaling.apply(&scaling.apply(&X)), &Y)]) < 1e-14);
        assert!(norm([minus(&apply(&scaling.map(|w| w * w).entries(), &X), &Y)]) < 1e-14);
    }

    #[test]
    fn squaring_the_eigenvalues_squares_the_point() {
        assert!(norm([minus(&map(&X, |value| value * value), &product(&X, &X))]) < 1e-14);
    }

    #[test]
    fn division_undoes_the_product() {
        assert!(norm([minus(&divide(&product(&X, &Y), &X), &Y)]) < 1e-14);
    }

    #[test]
    fn the_longest_step_ends_on_the_cone() {
        let step = [-1.0, 2.0, 0.5];
        let end = plus(&X, 1.0 / inverse_step_limit(&X, &step), &step);
        assert!(end[0] > 0.0 && determinant(&end).abs() < 1e-14);
        assert!(inverse_step_limit(&X, &Y) <= 0.0, "a step inside the cone never leaves it");
    }
}
