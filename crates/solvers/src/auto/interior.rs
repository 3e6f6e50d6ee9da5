//! A primal-dual interior-point method. Its number of steps hardly depends on redundant contacts
//! or mass ratios, which slow every other method here.
//!
//! With `S = diag(1, μ, μ)` and `γ = Sx`, every cone becomes the second-order cone. Each step is
//! Mehrotra's predictor and corrector, in Nesterov and Todd's scaling, on
//!
//! ```text
//! y − ‖y_t‖·e_n = S(Nγ + d),     x∘y = τe,     τ → 0
//! ```
//!
//! A convex law has no `‖y_t‖`. Under Coulomb's the path may turn back, which shows as blocked
//! steps; a proximal term then lets the iterate slide to another branch. A pyramid is treated as
//! the round cone. Where the method stops short, it still leaves Newton's a good start.

use std::array::from_fn;

use signorini_problem::Cone;
use signorini_sparse::FactorError;
use signorini_sparse::block::{Block, apply, product};

use super::jordan::{determinant, divide, mirror, nearness, scaling, times};
use crate::islands::{Factors, Goal, Island, Memory, Node, Point, dot, minus, plus, slip};

/// The first x and y are this many times the mean load of a node.
const FIRST_IMPULSE: f64 = 10.0;
const FIRST_VELOCITY: f64 = 10.0;
/// The share of the way to the boundary that a step goes, and the least share of τ that it aims
/// at. Coulomb's path bends more, so its iterates stay nearer to it.
const CONVEX_PACE: (f64, f64) = (0.98, 0.05);
const COULOMB_PACE: (f64, f64) = (0.9, 0.25);
/// Added to the scaled diagonal. Redundant joints need more, having no barrier.
const REGULARISATION: f64 = 1e-12;
const JOINT_REGULARISATION: f64 = 1e-9;
/// Under Coulomb's law a step below this length multiplies the proximal weight by
/// [`DAMPING_GROWTH`], and one above the next length halves it.
const BLOCKED_STEP: f64 = 0.2;
const FREE_STEP: f64 = 0.5;
const DAMPING_GROWTH: f64 = 5.0;
/// The method stops after [`SHORT_STEPS`] steps in a row below this length.
const SHORT_STEP: f64 = 0.02;
const SHORT_STEPS: u32 = 5;
const MOST_STEPS: u64 = 120;

/// One cone's part of the iterate, and of the linear system at it.
#[derive(Clone, Copy)]
struct Pair<const B: usize> {
    /// The diagonal of S.
    stretch: [f64; B],
    /// A bilateral cone has a free x and no y.
    conic: bool,
    x: [f64; B],
    y: [f64; B],
    scaling: Block<B>,
    lambda: [f64; B],
    /// `W·Δx + W⁻¹·Δy`, as the complementarity equation asks for it.
    target: [f64; B],
}

/// The method on one island.
pub(super) struct Interior<const B: usize> {
    pub(super) factors: Factors<B>,
    pairs: Vec<Pair<B>>,
    step: Vec<[f64; B]>,
    coulomb: bool,
    short_steps: u32,
    /// The proximal weight.
    damping: f64,
}

#[inline]
fn stretched<const B: usize>(stretch: &[f64; B], v: &[f64; B]) -> [f64; B] {
    from_fn(|k| stretch[k] * v[k])
}

impl<const B: usize> Pair<B> {
    /// The derivative of `y − ‖y_t‖·e_n`, applied to `change`.
    #[inline]
    fn unshift(&self, coulomb: bool, mut change: [f64; B]) -> [f64; B] {
        let slip = slip(&self.y);
        if coulomb && slip > 0.0 {
            change[0] -= (1..B).map(|k| self.y[k] * change[k]).sum::<f64>() / slip;
        }
        change
    }

    /// `W·Δx` and `W⁻¹·Δy`.
    #[inline]
    fn scaled_steps(&self, step: &[f64; B]) -> [[f64; B]; 2] {
        let of_x = apply(&self.scaling, step);
        [of_x, minus(&self.target, &of_x)]
    }
}

impl<const B: usize> Interior<B> {
    /// Starts on the central path of a nearby problem. `weight` multiplies each cone's first x.
    pub(super) fn new(island: &Island<B>, memory: Memory, mut weight: impl FnMut() -> f64) -> Self {
        let (load, coulomb) =
            (island.load() / (island.size() as f64).sqrt(), island.map.is_coulomb());
        let pair = |(node, free): (&Node, &[f64; B])| {
            let conic = !matches!(node.cone, Cone::Bilateral { .. });
            let mu = if conic { node.cone.mu().unwrap_or(0.0) } else { 1.0 };
            let stretch = from_fn(|k| if k == 0 { 1.0 } else { mu });
            let (mut x, mut y) = ([0.0; B], [0.0; B]);
            if conic {
                // Keeping y near d spares a contact that is far open a long way there.
                y = stretched(&stretch, free);
                let slip = slip(&y);
                y[0] = (y[0] + f64::from(coulomb) * slip).max(1.5 * slip) + FIRST_VELOCITY * load;
                let tau = FIRST_IMPULSE * FIRST_VELOCITY * load * load * weight();
                x = mirror(&y).map(|entry| entry * tau / determinant(&y));
            }
            Pair {
                stretch,
                conic,
                x,
                y,
                scaling: [[0.0; B]; B],
                lambda: [0.0; B],
                target: [0.0; B],
            }
        };
        let pairs = island.nodes.iter().zip(&island.free).map(pair).collect();
        Self {
            factors: Factors::new(memory),
            pairs,
            step: Vec::new(),
            coulomb,
            short_steps: 0,
            damping: 0.0,
        }
    }

    /// Writes the iterate to `point`.
    pub(super) fn write(&self, island: &Island<B>, point: &mut Point<B>) {
        point.impulses.clear();
        point.impulses.extend(self.pairs.iter().map(|pair| stretched(&pair.stretch, &pair.x)));
        island.measure(point);
    }

    /// One step from `point`, which holds the iterate. False if there will be no other.
    pub(super) fn step(&mut self, island: &Island<B>, point: &mut Point<B>, goal: Goal) -> bool {
        if self.factors.plan(island, |_| true).is_err() || self.factor(island, goal).is_err() {
            return false;
        }
        let cones = self.pairs.iter().filter(|pair| pair.conic).count().max(1);
        let tau = self.pairs.iter().map(|pair| dot(&pair.x, &pair.y)).sum::<f64>() / cones as f64;

        let predicted = self.direct(point).min(1.0);
        let (to_boundary, least) = if self.coulomb { COULOMB_PACE } else { CONVEX_PACE };
        let centring = (1.0 - predicted).powi(3).max(least);
        for (pair, step) in self.pairs.iter_mut().zip(&self.step).filter(|(pair, _)| pair.conic) {
            let [of_x, of_y] = pair.scaled_steps(step);
            let mut wanted = times(&of_x, &of_y).map(|entry| -entry);
            wanted[0] += centring * tau;
            pair.target = minus(&divide(&wanted, &pair.lambda), &pair.lambda);
        }
        let length = (to_boundary * self.direct(point)).min(1.0);

        for (pair, step) in self.pairs.iter_mut().zip(&self.step) {
            pair.y = plus(&pair.y, length, &apply(&pair.scaling, &pair.scaled_steps(step)[1]));
            pair.x = plus(&pair.x, length, step);
        }
        self.write(island, point);
        if self.coulomb && length < BLOCKED_STEP {
            // `τ/x²` is the size of the barrier's own term on a closed contact.
            let squares: f64 = self.pairs.iter().map(|pair| pair.x[0] * pair.x[0]).sum();
            self.damping = (DAMPING_GROWTH * self.damping).max(tau * cones as f64 / squares);
        } else if length > FREE_STEP {
            self.damping *= 0.5;
        }
        self.short_steps = if length < SHORT_STEP { self.short_steps + 1 } else { 0 };
        point.error.is_finite() && self.short_steps < SHORT_STEPS && self.factors.count < MOST_STEPS
    }

    /// Scales every pair, aims it at `x∘y = 0`, and factors `SNS + EW²`, where E is the derivative
    /// of `y − ‖y_t‖·e_n`.
    fn factor(&mut self, island: &Island<B>, goal: Goal) -> Result<(), FactorError> {
        for pair in self.pairs.iter_mut().filter(|pair| pair.conic) {
            (pair.scaling, pair.lambda) = scaling(&pair.x, &pair.y);
            pair.target = pair.lambda.map(|entry| -entry);
        }
        self.factors.factor(island, goal, |row, column, block| {
            let (pair, right) = (&self.pairs[row], &self.pairs[column].stretch);
            let coupling = from_fn(|i| from_fn(|j| pair.stretch[i] * block[i][j] * right[j]));
            if row != column {
                return coupling;
            }
            // W² is symmetric, so its rows are its columns.
            let columns =
                product(&pair.scaling, &pair.scaling).map(|c| pair.unshift(self.coulomb, c));
            let least =
                if pair.conic { REGULARISATION + self.damping } else { JOINT_REGULARISATION };
            from_fn(|i| from_fn(|j| coupling[i][j] + columns[j][i] + least * f64::from(i == j)))
        })
    }

    /// Finds Δx for the pairs' targets. Returns the length of the step to the boundary.
    fn direct(&mut self, point: &Point<B>) -> f64 {
        // E·y is `y − ‖y_t‖·e_n` itself, so the residual and the target share one product with E.
        let side = |(pair, velocity): (&Pair<B>, &[f64; B])| {
            let y = plus(&pair.y, 1.0, &apply(&pair.scaling, &pair.target));
            minus(&pair.unshift(self.coulomb, y), &stretched(&pair.stretch, velocity))
        };
        self.step.clear();
        self.step.extend(self.pairs.iter().zip(&point.velocities).map(side));
        self.factors.solve(&mut self.step);
        let conic = self.pairs.iter().zip(&self.step).filter(|(pair, _)| pair.conic);
        let near = conic.flat_map(|(pair, step)| {
            pair.scaled_steps(step).map(|step| nearness(&pair.lambda, &step))
        });
        1.0 / near.fold(0.0, f64::max)
    }
}
