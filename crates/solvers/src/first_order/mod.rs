//! What PGS, PGJ and APGD share: the projected step
//!
//! ```text
//! γ_i ← λ·Π_i(γ_i − s_i·û_i) + (1 − λ)·γ_i        s_i = ω·η_i,  η_i = rows/trace(N_ii)
//! ```
//!
//! and the engines that apply it to every block. The methods see an engine's iterate only as a
//! [`State`], so each is written once for the scalar and the vector engines.

mod arrays;
mod momentum;
mod scalar;
mod step;

pub(crate) use arrays::{distance_squared, weighted_distance_squared};
pub(crate) use momentum::Momentum;
pub(crate) use scalar::{ScalarJacobi, ScalarSweep, block_steps};
use signorini_problem::{Law, Problem};
pub(crate) use step::{Relaxation, STABLE_BELOW, StepRule};

use crate::lanes::Lanes;
use crate::state::State;

/// Running velocities are recomputed after so many iterations, before their rounding error shows.
pub(crate) const REFRESH_PERIOD: u64 = 256;

/// Halving ends here even if rounding keeps the curvature test from passing.
const SHORTEST_FACTOR: f64 = 1e-12;

/// A problem laid out for projected steps.
pub(crate) trait Engine {
    /// The layout in words, for the solver's notes.
    fn layout(&self) -> String {
        "scalar".into()
    }
    /// Takes d, and lays out `guess`.
    fn start(&mut self, free_velocity: &[f64], guess: &[f64]) -> State;
    /// Recomputes the response from the impulses.
    fn refresh(&self, state: &mut State);
    /// `1/s_i` for each entry of the impulses: the metric in which the step is a projection.
    fn weights(&self) -> Vec<f64>;
    /// Writes the impulses in the problem's row order.
    fn impulses(&self, state: &State, out: &mut [f64]);
}

/// Each block sees the blocks updated before it.
pub(crate) trait GaussSeidel: Engine {
    fn sweep(&self, state: &mut State, relaxation: Relaxation);
}

/// Every block sees the same impulses.
pub(crate) trait Jacobi: Engine {
    /// Writes one step from `from` into `to`.
    fn step(&mut self, from: &State, to: &mut State, relaxation: Relaxation);
    /// `ΔγᵀNΔγ` of the last step.
    fn curvature(&self, from: &State, to: &State) -> f64;

    /// Whether the last step met more curvature than `bound` times what its length allows.
    fn overshoots(
        &self,
        weights: &[f64],
        from: &State,
        to: &State,
        relaxation: Relaxation,
        bound: f64,
    ) -> bool {
        let Relaxation { factor, lambda } = relaxation;
        let length = weighted_distance_squared(weights, &to.impulses, &from.impulses);
        factor > SHORTEST_FACTOR && lambda * factor * self.curvature(from, to) > bound * length
    }
}

/// The fastest Jacobi engine for this problem.
pub(crate) fn jacobi<'p>(problem: &'p Problem, law: Law, rule: StepRule) -> Box<dyn Jacobi + 'p> {
    match Lanes::new(problem, law, rule) {
        Some(lanes) => Box::new(lanes),
        None => Box::new(ScalarJacobi::new(problem, law, rule)),
    }
}
