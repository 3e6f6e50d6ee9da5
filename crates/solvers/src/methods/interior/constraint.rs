//! The cones as the path sees them.
//!
//! A node's unknown is ξ, with `γ = S·ξ` plus any fixed part. Each round group, each bound of a box
//! and a lone normal is one *constraint*: some entries x of ξ lie in a second-order cone, and its
//! multiplier y does too. The groups of a rolling cone share the normal entry. With `Σ` over a
//! node's constraints, the path is
//!
//! ```text
//! Σ(y − ‖y_t‖·e_n) = S(Nγ + d),     x∘y = τe for each constraint
//! ```

use signorini_sparse::block::{Block, block, identity};

use super::jordan::Scaling;
use crate::arithmetic::{minus, tangent_length, times};
use crate::linear::Equation;

/// The error of a block's entries, relative to its largest eigenvalue.
const ROUNDING: f64 = 1e-14;

/// One constraint's part of the iterate, and of the linear system at it.
#[derive(Clone, Copy)]
pub(super) struct Constraint<const B: usize> {
    pub(super) node: usize,
    /// `Δx = signs·Δξ`, entry by entry.
    pub(super) signs: [f64; B],
    pub(super) x: [f64; B],
    pub(super) y: [f64; B],
    /// W, and `λ = Wx = W⁻¹y`.
    pub(super) scaling: Scaling<B>,
    pub(super) lambda: [f64; B],
    /// Whether the node's [equation] has been multiplied by S and the [inverse](Self::inverse).
    pub(super) is_inverted: bool,
}

impl<const B: usize> Constraint<B> {
    pub(super) fn new(node: usize, signs: [f64; B], x: [f64; B], y: [f64; B]) -> Self {
        Self { node, signs, x, y, scaling: Scaling::IDENTITY, lambda: [0.0; B], is_inverted: false }
    }

    /// `(W² + δ)⁻¹`.
    #[inline]
    pub(super) fn inverse(&self, delta: f64) -> Scaling<B> {
        self.scaling.map(|w| 1.0 / (w * w + delta))
    }

    /// E, the derivative of `y − ‖y_t‖·e_n`, applied to `change`.
    #[inline]
    pub(super) fn unshift(&self, coulomb: bool, mut change: [f64; B]) -> [f64; B] {
        let speed = if coulomb { tangent_length(&self.y) } else { 0.0 };
        if speed > 0.0 {
            change[0] -= (1..B).map(|k| self.y[k] * change[k]).sum::<f64>() / speed;
        }
        change
    }

    /// `W·Δx` and `W⁻¹·Δy`, given the Δξ of its node, and their sum.
    #[inline]
    pub(super) fn scaled_steps(&self, step: &[f64; B], sum: &[f64; B]) -> [[f64; B]; 2] {
        let of_x = self.scaling.apply(&times(&self.signs, step));
        [of_x, minus(sum, &of_x)]
    }
}

/// Scales a node's constraints, and returns `(Σ EW² + δ)·Δξ + S·NΔγ` as an equation in `Δγ = S·Δξ`.
///
/// Symmetric factors in velocities `invert` the first block, which is nearly singular late on the path. So
/// that is done here if there is a closed form, and otherwise δ is kept above the block's rounding.
#[inline]
pub(super) fn equation<const B: usize>(
    constraints: &mut [Constraint<B>],
    stretch: &[f64; B],
    [coulomb, invert]: [bool; 2],
    mut delta: f64,
) -> Equation<B> {
    for it in &mut *constraints {
        it.scaling = Scaling::between(&it.x, &it.y);
        it.lambda = it.scaling.apply(&it.x);
    }
    if let ([only], true) = (&mut *constraints, invert) {
        only.is_inverted = true;
        let inverse = only.inverse(delta).entries();
        let coupling = block(|i, j| stretch[i] * stretch[j] * inverse[i][j]);
        return Equation { own: identity(1.0), coupling };
    }
    for it in constraints.iter().filter(|_| invert) {
        delta = delta.max(ROUNDING * it.scaling.largest().powi(2));
    }
    let mut own: Block<B> =
        block(|i, j| f64::from(i == j) * if stretch[i] > 0.0 { delta } else { 1.0 });
    for it in constraints {
        // W² is symmetric, so its rows are its columns.
        let columns = it.scaling.map(|w| w * w).entries().map(|c| it.unshift(coulomb, c));
        own = block(|i, j| own[i][j] + it.signs[i] * columns[j][i] * it.signs[j]);
    }
    let inverse = stretch.map(|entry| if entry > 0.0 { 1.0 / entry } else { 1.0 });
    let coupling = block(|i, j| f64::from(i == j) * stretch[i]);
    Equation { own: block(|i, j| own[i][j] * inverse[j]), coupling }
}
