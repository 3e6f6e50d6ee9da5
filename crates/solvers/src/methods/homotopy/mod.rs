//! A homotopy for Coulomb's law, which `auto` tries where Newton's method and the interior-point
//! steps have stalled. It follows the curve of the points `(γ, t)` with
//!
//! ```text
//! γ = P_ε(γ − ρu),   u = (N + c)γ + d,     ε²/ρ = τ = τ₀·exp(−t),   ρ ∝ 1/√τ,   c ∝ τ
//! ```
//!
//! where `P_ε` is the [smoothed map](smooth). Each contact then has `γ_n·u_n = τ`. For a large τ
//! there is one solution, and as τ falls the curve leads to a solution of Coulomb's law. On the way it
//! folds back, often dozens of times, and a method that only lowers τ stops at the first fold.
//! Where bodies are jammed so that no velocity opens every contact, the curve needs the compliance c
//! to stay bounded. A fold costs about 12 factorisations, so a long curve is out of reach: that of
//! a shaken wall of 330 blocks has over 900 folds.
//!
//! Source: predictor and corrector by arc length, as in Allgower and Georg (1990). The sign of the
//! Jacobian's determinant says whether t rises or falls along the curve. Lengths are those of the
//! change in `z = γ − ρu`, in units of each node's way to its nearest corner.

mod smooth;
#[cfg(test)]
mod tests;

use std::array::from_fn;

use signorini_problem::Shape;
use signorini_sparse::block::{apply, block};

use self::smooth::Smoothed;
use crate::arithmetic::{dot, minus, plus, times};
use crate::engine::islands::{Goal, Halt, Island, IslandMethod};
use crate::linear::{Equation, Failure};
use crate::operator::Iterate;

/// τ₀, against the square of a node's mean load, and ρ at that τ.
const FIRST_TAU: f64 = 10.0;
const FIRST_RHO: f64 = 1.0;
/// Here τ is 1e-9, the folds are over, and Newton's method finishes in a few steps.
const LAST_TIME: f64 = 23.0;
/// Added to the scaled diagonal. Redundant joints need more, having no corner to smooth.
const REGULARISATION: f64 = 1e-12;
const FIRM_REGULARISATION: f64 = 1e-9;
/// A correction is measured by the node that it moves farthest. It is the last one below the first
/// size, is shortened to the second, and above the third the prediction has missed the curve.
const ON_CURVE: f64 = 0.1;
const LONGEST_CORRECTION: f64 = 2.0;
const OFF_CURVE: f64 = 3.0;
/// What a step's length is multiplied by after one correction, after two, and so on. A step that
/// needs more is tried again at half the length.
const GROWTH: [f64; 5] = [2.0, 1.4, 1.0, 0.8, 0.7];
/// A step this short takes any point of the curve that it finds in so many corrections.
const SHORT_STEP: f64 = 0.1;
const PATIENT_CORRECTIONS: usize = 20;
const SHORTEST_STEP: f64 = 1e-3;
/// The corrections that may be needed to reach the start of the curve from zero.
const FIRST_CORRECTIONS: usize = 100;

/// A change of γ, and the change of z that it makes, in units of each node's reach.
struct Change<const B: usize> {
    impulses: Vec<[f64; B]>,
    trials: Vec<[f64; B]>,
}

/// The equation, linearised at one point.
struct Linearised<const B: usize> {
    /// Newton's step at this t, and the curve's derivative in t.
    newton: Change<B>,
    slope: Change<B>,
    /// 1 if t rises along the curve, and −1 if it falls.
    sense: f64,
}

struct Point<const B: usize> {
    iterate: Iterate<B>,
    time: f64,
}

/// The method on one island.
pub(crate) struct Homotopy<const B: usize> {
    /// Each node's τ₀.
    first_taus: Vec<f64>,
    /// c at the start, against N's diagonal.
    first_compliance: f64,
    point: Point<B>,
    /// At the point, once that is on the curve.
    tangent: Option<Linearised<B>>,
    length: f64,
}

impl<const B: usize> Change<B> {
    /// The inner product of two changes that each come with a unit change of t.
    fn along(&self, other: &Self) -> f64 {
        1.0 + self.dot(other)
    }

    fn dot(&self, other: &Self) -> f64 {
        self.trials.iter().zip(&other.trials).map(|(own, other)| dot(own, other)).sum()
    }
}

impl<const B: usize> Linearised<B> {
    /// How far Newton's step, with this change of t, moves the node that it moves farthest.
    fn size(&self, delay: f64) -> f64 {
        let pairs = self.newton.trials.iter().zip(&self.slope.trials);
        let squares = pairs.map(|(newton, slope)| plus(newton, delay, slope)).map(|z| dot(&z, &z));
        squares.max_by(f64::total_cmp).unwrap_or(0.0).sqrt()
    }
}

impl<const B: usize> Point<B> {
    /// Takes this share of Newton's step, and goes so far in t.
    fn shift(&mut self, island: &Island<'_, B>, at: &Linearised<B>, share: f64, delay: f64) {
        let changes = at.newton.impulses.iter().zip(&at.slope.impulses);
        for (impulse, (newton, slope)) in self.iterate.impulses.iter_mut().zip(changes) {
            *impulse = plus(&plus(impulse, share, newton), delay, slope);
        }
        self.time += delay;
        island.system.measure(&mut self.iterate);
    }
}

impl<const B: usize> Homotopy<B> {
    /// `weight` multiplies each node's τ, and so picks the curve. Only the sizes of `like` matter.
    pub(crate) fn new(
        island: &Island<'_, B>,
        like: &Iterate<B>,
        first_compliance: f64,
        mut weight: impl FnMut() -> f64,
    ) -> Self {
        let (size, mut iterate) = (island.system.size(), like.clone());
        let tau = FIRST_TAU * island.load * island.load / size as f64;
        iterate.impulses.fill([0.0; B]);
        island.system.measure(&mut iterate);
        Self {
            first_taus: (0..size).map(|_| tau * weight()).collect(),
            first_compliance,
            point: Point { iterate, time: 0.0 },
            tangent: None,
            length: 1.0,
        }
    }

    /// Factors `I − G + ρG(N + c)`, with G the derivative of the smoothed map, and solves twice.
    fn linearise(
        &self,
        island: &mut Island<'_, B>,
        Point { iterate, time }: &Point<B>,
        goal: Goal,
    ) -> Result<Linearised<B>, Failure> {
        let Island { system, linear, .. } = island;
        let rho = FIRST_RHO * (0.5 * time).exp();
        let (softening, c) = (4.0 * rho * (-time).exp(), self.first_compliance * (-time).exp());
        let compliance = |node: usize| system.compliance(node).map(|own| own + c);
        let velocity = |node: usize| plus(&iterate.velocities[node], c, &iterate.impulses[node]);
        // At a fixed γ, z changes by `ρ(cγ − u/2)` for each unit of t, and `ln ε` by `−1/4`.
        let drift = |node: usize| {
            plus(&velocity(node).map(|u| -0.5 * rho * u), rho * c, &iterate.impulses[node])
        };
        let (mut residuals, mut drifts, mut reaches) = (Vec::new(), Vec::new(), Vec::new());
        linear.set(system.nodes.iter().enumerate().map(|(index, node)| {
            let z = plus(&iterate.impulses[index], -rho, &velocity(index));
            let map = Smoothed::new(node, &z, softening * self.first_taus[index]);
            residuals.push(minus(&map.image, &iterate.impulses[index]));
            drifts.push(plus(&apply(&map.derivative, &drift(index)), -0.25, &map.softening));
            reaches.push(map.reach);
            let own = block(|i, j| f64::from(i == j) - map.derivative[i][j]);
            let coupling = block(|i, j| rho * map.derivative[i][j]);
            let added =
                if node.shape == Shape::Free { FIRM_REGULARISATION } else { REGULARISATION };
            let diagonal = compliance(index).map(|compliance| compliance + added);
            Some(Equation { own, coupling }.with_diagonal(diagonal))
        }));
        linear.factor(system, goal.budget)?;
        let mut solve = |mut impulses: Vec<[f64; B]>, delay: f64| {
            let mut trials = Vec::new();
            linear.solve(system, &mut impulses, (0.0, goal.budget))?;
            linear.product(system, &impulses, &mut trials);
            for (node, (trial, impulse)) in trials.iter_mut().zip(&impulses).enumerate() {
                let caused = plus(trial, 1.0, &times(&compliance(node), impulse));
                let change = plus(&plus(impulse, -rho, &caused), delay, &drift(node));
                *trial = from_fn(|row| change[row] / reaches[node]);
            }
            Ok::<_, Failure>(Change { impulses, trials })
        };
        let (newton, slope) = (solve(residuals, 0.0)?, solve(drifts, 1.0)?);
        Ok(Linearised { newton, slope, sense: if linear.is_negative() { -1.0 } else { 1.0 } })
    }

    /// Finds the start of the curve by damped Newton steps.
    fn begin(&mut self, island: &mut Island<'_, B>, goal: Goal) -> Result<(), Failure> {
        for _ in 0..FIRST_CORRECTIONS {
            let here = self.linearise(island, &self.point, goal)?;
            let size = here.size(0.0);
            self.point.shift(island, &here, (LONGEST_CORRECTION / size).min(1.0), 0.0);
            if size < ON_CURVE {
                self.tangent = Some(here);
                return Ok(());
            } else if goal.budget.expired() {
                return Err(Failure::OutOfTime);
            }
        }
        Err(Failure::Singular)
    }

    /// Steps along the tangent and back to the curve, or else halves the length of the step.
    fn follow(&mut self, island: &mut Island<'_, B>, goal: Goal) -> Result<(), Failure> {
        let Some(tangent) = &self.tangent else { return self.begin(island, goal) };
        let mut next = Point { iterate: self.point.iterate.clone(), time: self.point.time };
        let pace = tangent.sense / tangent.slope.along(&tangent.slope).sqrt();
        next.shift(island, tangent, 0.0, self.length * pace);
        let (is_short, mut last_size) = (self.length < SHORT_STEP, f64::INFINITY);
        for count in 0..if is_short { PATIENT_CORRECTIONS } else { GROWTH.len() } {
            let here = match self.linearise(island, &next, goal) {
                Err(Failure::Singular) => break,
                _ if goal.budget.expired() => return Err(Failure::OutOfTime),
                outcome => outcome?,
            };
            // Of all the corrections that solve the linearised equation, this is the shortest.
            let delay = -here.slope.dot(&here.newton) / here.slope.along(&here.slope);
            let size = here.size(delay);
            let converges = size <= OFF_CURVE && (count < 2 || size <= last_size);
            if !(converges || is_short) {
                break;
            }
            let share = (LONGEST_CORRECTION / size).min(1.0);
            next.shift(island, &here, share, share * delay);
            if size < ON_CURVE {
                // Where the curve runs the other way, the step has cut across a fold.
                if here.sense * pace * here.slope.along(&tangent.slope) <= 0.0 && !is_short {
                    break;
                }
                self.length *= GROWTH[count.min(GROWTH.len() - 1)];
                (self.point, self.tangent) = (next, Some(here));
                return Ok(());
            }
            last_size = size;
        }
        self.length *= 0.5;
        Ok(())
    }
}

impl<const B: usize> IslandMethod<B> for Homotopy<B> {
    /// One step along the curve, which does not depend on `iterate`.
    fn step(
        &mut self,
        island: &mut Island<'_, B>,
        iterate: &mut Iterate<B>,
        goal: Goal,
    ) -> Result<(), Halt> {
        let outcome = self.follow(island, goal);
        iterate.copy_from(&self.point.iterate);
        let stalled = |reason: &str| Err(Halt::Stalled(reason.into()));
        match outcome {
            Err(Failure::TooLarge(reason)) => Err(Halt::Breakdown(reason)),
            Err(Failure::Singular) => stalled("the curve has no start"),
            _ if self.length < SHORTEST_STEP || self.point.time < -LAST_TIME => {
                stalled("the curve is lost")
            }
            _ if self.point.time > LAST_TIME => stalled("the curve has ended"),
            Ok(()) | Err(Failure::OutOfTime) => Ok(()),
        }
    }
}
