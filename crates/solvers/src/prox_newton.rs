//! `prox-newton`: a proximal-point method whose subproblems are solved by semismooth Newton.
//!
//! ```text
//! γ⁺ solves   F(γ) = γ − P(γ − ρ(Nγ + d + σ(γ − γ⁻))) = 0
//! by steps    (I − G + ρG(N + σI))·Δγ = −F(γ),   G ∈ ∂P
//! ```
//!
//! An iteration is one proximal step. It succeeds once `‖F‖` has fallen tenfold; σ then shrinks,
//! the faster the easier that was. After a failure σ grows, and the step is undone if `‖F‖` rose.
//!
//! Source: `P` is the map of Alart and Curnier (1991) under Coulomb's law and the projection on the
//! cone under a convex one; the outer loop is Rockafellar's (1976). Laws: all four. N may be
//! singular or unsymmetric. Convergence is proven only for a convex law and a monotone N.
//!
//! Departures: ρ grows as `1/√σ`, which weighs an error in velocity by the impulse that it takes
//! to mend it. The line search gives up after two halvings and takes that step anyway, since `‖F‖`
//! often has to rise before it can fall. Open contacts are left out of the factorisation.

use std::array::from_fn;

use signorini_problem::{Iteration, Law, OptionError, Options, Problem, Solver, Unsupported};
use signorini_sparse::FactorError;
use signorini_sparse::block::{Block, apply, product};

use crate::islands::{
    self, Factors, Family, Goal, Halt, Island, Memory, Method, Point, Smoother, Tally, minus, norm,
    plus,
};

/// A subproblem is solved when `‖F‖` is this share of what it was.
const ACCEPTED: f64 = 0.1;
const NEWTON_STEPS: u32 = 10;
const HALVINGS: u32 = 2;
/// After a success in `k` Newton steps, σ is divided by `1 + RELIEF/k²`.
const RELIEF: f64 = 20.0;
const GROWTH: f64 = 4.0;
/// σ is relative to N's diagonal. Below this range it is lost in rounding, and above it N is.
const LEAST_SIGMA: f64 = 1e-13;
const MOST_SIGMA: f64 = 1e4;
/// The method has stalled after so many factorisations without halving the error.
const PATIENCE: u64 = 2000;

/// Proximal-point semismooth Newton.
#[derive(Clone, Copy, Debug)]
pub struct ProxNewton {
    sigma: f64,
    sweeps: u64,
    memory: Memory,
}

impl Default for ProxNewton {
    fn default() -> Self {
        Self { sigma: 0.1, sweeps: 10, memory: Memory::default() }
    }
}

impl ProxNewton {
    /// Reads `sigma`, `sweeps` and `memory`.
    pub fn from_options(options: &mut Options) -> Result<Self, OptionError> {
        let Self { sigma, sweeps, .. } = Self::default();
        let first = "the first proximal weight, relative to N's diagonal";
        let before = "Gauss-Seidel sweeps before the first Newton step";
        Ok(Self {
            sigma: options.number("sigma", sigma, LEAST_SIGMA..=MOST_SIGMA, first)?,
            sweeps: options.count("sweeps", sweeps, ..=1000, before)?,
            memory: Memory::from_options(options)?,
        })
    }
}

impl Solver for ProxNewton {
    fn prepare<'p>(
        &self,
        problem: &'p Problem,
        law: Law,
    ) -> Result<Box<dyn Iteration + 'p>, Unsupported> {
        Ok(islands::prepare(self, problem, law, self.memory)?)
    }
}

impl Family for ProxNewton {
    type Method<const B: usize> = Alone<B>;

    fn method<const B: usize>(&self, _: &Island<B>) -> Self::Method<B> {
        Alone { parameters: *self, newton: Newton::new(self.memory), fresh: true }
    }
}

/// Newton's method as a solver of its own.
pub(crate) struct Alone<const B: usize> {
    parameters: ProxNewton,
    newton: Newton<B>,
    fresh: bool,
}

impl<const B: usize> Method<B> for Alone<B> {
    fn start(&mut self, _: &Island<B>, _: &Point<B>) {
        self.newton.start(self.parameters.sigma);
        self.fresh = true;
    }

    fn step(&mut self, island: &Island<B>, point: &mut Point<B>, goal: Goal) -> Result<(), Halt> {
        if std::mem::take(&mut self.fresh) {
            let mut swept = point.clone();
            Smoother::new(island).sweep(island, &mut swept, self.parameters.sweeps);
            if swept.error < point.error {
                *point = swept;
            }
        }
        self.newton.step(island, point, goal).map_err(Halt::Breakdown)?;
        match self.newton.since_gain() {
            PATIENCE.. => Err(Halt::Stalled(format!("no progress in {PATIENCE} Newton steps"))),
            _ => Ok(()),
        }
    }

    fn tally(&self, tally: &mut Tally) {
        tally.add("factorisations", self.newton.factors.count);
    }
}

/// The method on one island.
pub(crate) struct Newton<const B: usize> {
    pub(crate) factors: Factors<B>,
    sigma: f64,
    /// The error after the last halving of it, and the count of factorisations then.
    last_gain: (f64, u64),
    /// γ and the subproblem's `z = γ − ρ(u + σ(γ − γ⁻))`, and a step in both.
    iterate: Vec<[[f64; B]; 2]>,
    step: Vec<[f64; B]>,
    trial_step: Vec<[f64; B]>,
    derivatives: Vec<Option<Block<B>>>,
}

impl<const B: usize> Newton<B> {
    pub(crate) fn new(memory: Memory) -> Self {
        Self {
            factors: Factors::new(memory),
            sigma: 1.0,
            last_gain: (f64::INFINITY, 0),
            iterate: Vec::new(),
            step: Vec::new(),
            trial_step: Vec::new(),
            derivatives: Vec::new(),
        }
    }

    pub(crate) fn start(&mut self, sigma: f64) {
        self.sigma = sigma.clamp(LEAST_SIGMA, MOST_SIGMA);
        self.last_gain = (f64::INFINITY, self.factors.count);
    }

    /// Factorisations since the error last halved.
    pub(crate) fn since_gain(&self) -> u64 {
        self.factors.count - self.last_gain.1
    }

    /// The work of a Newton step from `point`, or why its factors do not fit.
    pub(crate) fn work(&mut self, island: &Island<B>, point: &Point<B>) -> Result<f64, String> {
        self.centre(island, point);
        self.linearise(island)
    }

    /// One proximal step. Fails only if the factors do not fit.
    pub(crate) fn step(
        &mut self,
        island: &Island<B>,
        point: &mut Point<B>,
        goal: Goal,
    ) -> Result<(), String> {
        if point.error <= goal.error {
            return Ok(());
        }
        let first = self.centre(island, point);
        let (mut merit, mut steps) = (first, 0);
        while steps < NEWTON_STEPS && (steps == 0 || merit > ACCEPTED * first) {
            steps += 1;
            self.linearise(island)?;
            merit = match self.direct(island, goal) {
                Ok(()) => self.search(island, merit),
                Err(FactorError::Singular) => f64::NAN,
                Err(FactorError::OutOfTime) => return Ok(()),
                Err(other) => return Err(other.to_string()),
            };
        }
        let solved = merit <= ACCEPTED * first;
        if merit <= first {
            point.impulses.iter_mut().zip(&self.iterate).for_each(|(old, new)| *old = new[0]);
            island.measure(point);
        }
        let change = if solved { 1.0 / (1.0 + RELIEF / f64::from(steps * steps)) } else { GROWTH };
        self.sigma = (self.sigma * change).clamp(LEAST_SIGMA, MOST_SIGMA);
        if point.error < 0.5 * self.last_gain.0 {
            self.last_gain = (point.error, self.factors.count);
        }
        Ok(())
    }

    fn rho(&self) -> f64 {
        1.0 / (self.sigma * (1.0 + self.sigma)).sqrt()
    }

    /// Makes `point` the centre γ⁻ of a new subproblem. Returns `‖F‖` there.
    fn centre(&mut self, island: &Island<B>, point: &Point<B>) -> f64 {
        let (rho, rows) = (self.rho(), point.impulses.iter().zip(&point.velocities));
        self.iterate.clear();
        self.iterate.extend(rows.map(|(x, u)| [*x, plus(x, -rho, u)]));
        let rows = island.nodes.iter().zip(&self.iterate);
        norm(rows.map(|(node, [x, z])| minus(x, &island.map.apply(node.cone, *z))))
    }

    fn linearise(&mut self, island: &Island<B>) -> Result<f64, String> {
        let rows = island.nodes.iter().zip(&self.iterate);
        self.derivatives.clear();
        self.derivatives.extend(rows.map(|(node, [_, z])| island.map.derivative(node.cone, z)));
        self.factors.plan(island, |node| self.derivatives[node].is_some())
    }

    /// Finds Newton's step in γ and in z.
    fn direct(&mut self, island: &Island<B>, goal: Goal) -> Result<(), FactorError> {
        let (rho, sigma) = (self.rho(), self.sigma);
        let Self { factors, iterate, step, trial_step, derivatives, .. } = self;
        let response =
            |node: usize, to: &[[f64; B]]| island.matrix.add_row_product(node, to, [0.0; B]);

        // An open contact's step is −γ, whatever the others do, so it goes to the right-hand side.
        let known = |(g, [x, _]): (&Option<_>, &[[f64; B]; 2])| x.map(|x| g.map_or(-x, |_| 0.0));
        trial_step.clear();
        trial_step.extend(derivatives.iter().zip(&*iterate).map(known));
        let opening = trial_step.as_flattened().iter().any(|&x| x != 0.0);
        step.clear();
        step.extend(iterate.iter().enumerate().map(|(node, [x, z])| {
            let side = minus(&island.map.apply(island.nodes[node].cone, *z), x);
            match &derivatives[node] {
                Some(g) if opening => plus(&side, -rho, &apply(g, &response(node, trial_step))),
                _ => side,
            }
        }));

        factors.factor(island, goal, |row, column, block| {
            let g = derivatives[row].as_ref().unwrap_or(&[[0.0; B]; B]);
            let coupling = product(g, block).map(|row| row.map(|x| rho * x));
            if row != column {
                return coupling;
            }
            let own = |i: usize, j: usize| (f64::from(i == j) - g[i][j]) + rho * sigma * g[i][j];
            from_fn(|i| from_fn(|j| coupling[i][j] + own(i, j)))
        })?;
        factors.solve(step);
        for (node, (trial_step, own)) in trial_step.iter_mut().zip(&*step).enumerate() {
            *trial_step = plus(own, -rho, &plus(&response(node, step), sigma, own));
        }
        Ok(())
    }

    /// Moves along the step, halved until `‖F‖` is below `merit`. Returns the new `‖F‖`.
    fn search(&mut self, island: &Island<B>, merit: f64) -> f64 {
        let moved = |[x, z]: &[[f64; B]; 2], node: usize, length: f64| {
            [plus(x, length, &self.step[node]), plus(z, length, &self.trial_step[node])]
        };
        let merit_at = |length: f64| {
            norm(self.iterate.iter().enumerate().map(|(node, pair)| {
                let [x, z] = moved(pair, node, length);
                minus(&x, &island.map.apply(island.nodes[node].cone, z))
            }))
        };
        let (mut length, mut found) = (1.0, merit_at(1.0));
        for _ in 0..HALVINGS {
            if found >= merit {
                length *= 0.5;
                found = merit_at(length);
            }
        }
        self.iterate
            .iter_mut()
            .enumerate()
            .for_each(|(node, pair)| *pair = moved(pair, node, length));
        found
    }
}
