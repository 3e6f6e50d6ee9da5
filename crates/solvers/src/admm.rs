//! `admm`: the alternating direction method of multipliers, with an adaptive penalty.
//!
//! ```text
//! x ← (N + (ρ + η)I)⁻¹ (y − d − shift(y)·e_n + ργ + ηx)
//! γ ← Π(x − y/ρ)
//! y ← y + ρ(γ − x)                                        y tends to û
//! ```
//!
//! Source: the proximal ADMM of Carpentier, Le Lidec and Montaut (2024), which takes Coulomb's
//! shift from the last multiplier; the balancing of residuals is from Boyd et al. (2011), section
//! 3.4.1. Laws: all four. N may be singular or unsymmetric. Convergence is proven only for a convex
//! law and a monotone N.
//!
//! Departures: `x` may be over-relaxed. Each island has its own ρ. It changes only when the residuals
//! are far apart, and ever more rarely, so that one factorisation serves many iterations.

use std::array::from_fn;

use signorini_problem::{Iteration, Law, OptionError, Options, Problem, Solver, Unsupported};
use signorini_sparse::FactorError;

use crate::islands::{
    self, Factors, Family, Goal, Halt, Island, Memory, Method, Point, Tally, dot, minus, norm, plus,
};

/// η. Like ρ it is relative to N's diagonal.
const PROXIMAL: f64 = 1e-10;
const LEAST_PENALTY: f64 = 1e-9;
const MOST_PENALTY: f64 = 1e6;
/// ρ changes when balance asks for this factor, and by no more than the next.
const IMBALANCE: f64 = 2.0;
const LARGEST_CHANGE: f64 = 10.0;
/// Iterations between looks at the balance: these, and one more for each change so far.
const PERIOD: u64 = 5;
/// At balance the relative dual residual is this share of the primal one.
const DUAL_SHARE: f64 = 0.3;

/// Proximal ADMM.
#[derive(Clone, Copy, Debug)]
pub struct Admm {
    penalty: f64,
    adaptive: bool,
    relaxation: f64,
    memory: Memory,
}

impl Default for Admm {
    fn default() -> Self {
        Self { penalty: 0.3, adaptive: true, relaxation: 1.0, memory: Memory::default() }
    }
}

impl Admm {
    /// Reads `rho`, `adaptive`, `alpha` and `memory`.
    pub fn from_options(options: &mut Options) -> Result<Self, OptionError> {
        let Self { penalty, adaptive, relaxation, .. } = Self::default();
        let first = "the first penalty, relative to N's diagonal";
        Ok(Self {
            penalty: options.number("rho", penalty, LEAST_PENALTY..=MOST_PENALTY, first)?,
            adaptive: options.flag("adaptive", adaptive, "balance the residuals by the penalty")?,
            relaxation: options.number("alpha", relaxation, 1.0..2.0, "over-relaxation")?,
            memory: Memory::from_options(options)?,
        })
    }
}

impl Solver for Admm {
    fn prepare<'p>(
        &self,
        problem: &'p Problem,
        law: Law,
    ) -> Result<Box<dyn Iteration + 'p>, Unsupported> {
        Ok(islands::prepare(self, problem, law, self.memory)?)
    }
}

impl Family for Admm {
    type Method<const B: usize> = Splitting<B>;

    fn method<const B: usize>(&self, _: &Island<B>) -> Self::Method<B> {
        Splitting {
            parameters: *self,
            factors: Factors::new(self.memory),
            factored: None,
            penalty: self.penalty,
            unconstrained: Vec::new(),
            multipliers: Vec::new(),
            changes: 0,
            wait: 0,
        }
    }
}

pub(crate) struct Splitting<const B: usize> {
    parameters: Admm,
    factors: Factors<B>,
    /// The ρ in the factors.
    factored: Option<f64>,
    penalty: f64,
    /// x and y.
    unconstrained: Vec<[f64; B]>,
    multipliers: Vec<[f64; B]>,
    changes: u64,
    /// Iterations since the last look at the balance.
    wait: u64,
}

impl<const B: usize> Splitting<B> {
    /// Factors with the present ρ, unless that is done. False if the factors are not usable.
    fn factor(&mut self, island: &Island<B>, goal: Goal) -> Result<bool, String> {
        if self.factored == Some(self.penalty) {
            return Ok(true);
        }
        self.factored = None;
        self.factors.plan(island, |_| true)?;
        let weight = self.penalty + PROXIMAL;
        match self.factors.factor(island, goal, |row, column, block| {
            from_fn(|i| from_fn(|j| block[i][j] + weight * f64::from(row == column && i == j)))
        }) {
            Ok(()) => self.factored = Some(self.penalty),
            Err(FactorError::OutOfTime) => {}
            // An indefinite N has −ρ as an eigenvalue.
            Err(FactorError::Singular) if self.penalty < MOST_PENALTY => self.penalty *= IMBALANCE,
            Err(other) => return Err(other.to_string()),
        }
        Ok(self.factored.is_some())
    }

    /// `primal` is `‖x − γ‖` and `dual` is `ρ‖Δγ‖`; each counts relative to what it is an error of.
    fn balance(&mut self, island: &Island<B>, point: &Point<B>, primal: f64, dual: f64) {
        let impulses = norm(point.impulses.iter().copied());
        let change = (DUAL_SHARE * (primal / impulses) / (dual / island.load())).sqrt();
        if change.max(1.0 / change) > IMBALANCE {
            let change = change.clamp(1.0 / LARGEST_CHANGE, LARGEST_CHANGE);
            self.penalty = (self.penalty * change).clamp(LEAST_PENALTY, MOST_PENALTY);
            self.changes += 1;
        }
    }
}

impl<const B: usize> Method<B> for Splitting<B> {
    fn start(&mut self, island: &Island<B>, point: &Point<B>) {
        self.unconstrained.clone_from(&point.impulses);
        self.multipliers.clone_from(&point.velocities);
        // The multiplier that the update of γ would give: û itself at a solution.
        for (index, y) in self.multipliers.iter_mut().enumerate() {
            let (cone, x) = (island.nodes[index].cone, &point.impulses[index]);
            let error = island.map.error(cone, x, y);
            y[0] += island.map.projector().shift(cone, y);
            *y = minus(y, &error);
        }
        (self.penalty, self.changes, self.wait) = (self.parameters.penalty, 0, 0);
    }

    fn step(&mut self, island: &Island<B>, point: &mut Point<B>, goal: Goal) -> Result<(), Halt> {
        if !self.factor(island, goal).map_err(Halt::Breakdown)? {
            return Ok(());
        }
        let (rho, projector) = (self.penalty, island.map.projector());
        for (index, (x, y)) in self.unconstrained.iter_mut().zip(&self.multipliers).enumerate() {
            let pull = plus(&minus(y, &island.free[index]), rho, &point.impulses[index]);
            *x = plus(&pull, PROXIMAL, x);
            x[0] -= projector.shift(island.nodes[index].cone, y);
        }
        self.factors.solve(&mut self.unconstrained);

        let (mut primal, mut dual) = (0.0, 0.0);
        for (index, (x, y)) in self.unconstrained.iter().zip(&mut self.multipliers).enumerate() {
            let old = point.impulses[index];
            let trial =
                plus(&plus(&old, self.parameters.relaxation, &minus(x, &old)), -1.0 / rho, y);
            let mut new = trial;
            projector.project(island.nodes[index].cone, &mut new);
            *y = minus(&new, &trial).map(|gap| rho * gap);
            point.impulses[index] = new;
            let (gap, change) = (minus(x, &new), minus(&new, &old));
            (primal, dual) = (primal + dot(&gap, &gap), dual + dot(&change, &change));
        }
        island.measure(point);

        self.wait += 1;
        if self.parameters.adaptive && self.wait >= PERIOD + self.changes {
            self.wait = 0;
            self.balance(island, point, primal.sqrt(), rho * dual.sqrt());
        }
        Ok(())
    }

    fn tally(&self, tally: &mut Tally) {
        tally.add("factorisations", self.factors.count);
    }
}
