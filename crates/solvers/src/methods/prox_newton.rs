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
//! often has to rise before it can fall.

use signorini_problem::{
    Extension, Iteration, Law, OptionError, Options, Problem, Solver, Unsupported,
};
use signorini_sparse::block::{Block, block};

use crate::arithmetic::{minus, norm, plus, times};
use crate::engine::islands::{self, Goal, Halt, Island, IslandMethod, IslandSolver};
use crate::engine::{StepRule, all_steps};
use crate::linear::{Equation, Failure, Memory};
use crate::operator::{Iterate, System};

/// The usual first σ.
pub(crate) const FIRST_SIGMA: f64 = 0.1;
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
/// The method has stalled after so many factorisations without halving the error. On masonry it
/// can creep past a near-solution for thousands of them, and then converge.
const PATIENCE: u64 = 10_000;

/// Proximal-point semismooth Newton.
#[derive(Clone, Copy, Debug)]
pub struct ProxNewton {
    sigma: f64,
    sweeps: u64,
    memory: Memory,
}

impl Default for ProxNewton {
    fn default() -> Self {
        Self { sigma: FIRST_SIGMA, sweeps: 10, memory: Memory::default() }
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
    fn supports(&self, _: Extension) -> bool {
        true
    }

    fn prepare<'p>(
        &self,
        problem: &'p Problem,
        law: Law,
    ) -> Result<Box<dyn Iteration + 'p>, Unsupported> {
        islands::prepare(*self, problem, law)
    }
}

impl IslandSolver for ProxNewton {
    type Method<const B: usize> = ProximalSteps<B>;

    fn memory(&self) -> Memory {
        self.memory
    }

    fn start<const B: usize>(&self, _: &Island<'_, B>, _: &Iterate<B>) -> ProximalSteps<B> {
        ProximalSteps { sweeps: self.sweeps, ..ProximalSteps::new(self.sigma) }
    }
}

/// A measured iterate after so many plain sweeps, which find most of the contacts that close.
fn swept<const B: usize>(
    system: &System<'_, B>,
    mut iterate: Iterate<B>,
    count: u64,
) -> Iterate<B> {
    let (steps, relaxation) = (all_steps(system, StepRule::SPLIT), StepRule::SPLIT.relaxation());
    for _ in 0..count {
        system.sweep(
            (&mut iterate.impulses, &mut iterate.response),
            0..system.size(),
            |node, u, x| {
                relaxation.alart_curnier(
                    &system.projector,
                    (&system.nodes[node].shape, &steps[node]),
                    u,
                    x,
                )
            },
        );
    }
    system.measure(&mut iterate);
    iterate
}

/// The method on one island.
#[derive(Default)]
pub(crate) struct ProximalSteps<const B: usize> {
    sigma: f64,
    /// Sweeps still to be done before the first step.
    sweeps: u64,
    /// The error after the last halving of it, and the factorisations since.
    last_gain: (f64, u64),
    /// γ and the subproblem's `z = γ − ρ(u + σ(γ − γ⁻))`, and a step in each.
    pairs: Vec<[[f64; B]; 2]>,
    step: Vec<[f64; B]>,
    trial_step: Vec<[f64; B]>,
}

impl<const B: usize> IslandMethod<B> for ProximalSteps<B> {
    /// One proximal step.
    fn step(
        &mut self,
        island: &mut Island<'_, B>,
        iterate: &mut Iterate<B>,
        goal: Goal,
    ) -> Result<(), Halt> {
        if self.sweeps > 0 && island.system.matrix.can_sweep() {
            iterate.keep_better(&swept(
                &island.system,
                iterate.clone(),
                std::mem::take(&mut self.sweeps),
            ));
        }
        if iterate.error <= goal.error {
            return Ok(());
        }
        let first = self.centre(&island.system, iterate);
        let (mut merit, mut steps) = (first, 0);
        while steps < NEWTON_STEPS && (steps == 0 || merit > ACCEPTED * first) {
            steps += 1;
            merit = match self.find_step(island, goal) {
                Ok(()) => self.search(&island.system, merit),
                Err(Failure::Singular) => f64::NAN,
                Err(Failure::OutOfTime) => return Ok(()),
                Err(Failure::TooLarge(reason)) => return Err(Halt::Breakdown(reason)),
            };
            if goal.budget.expired() {
                break;
            }
        }
        let solved = merit <= ACCEPTED * first;
        if merit <= first {
            iterate.impulses.iter_mut().zip(&self.pairs).for_each(|(old, new)| *old = new[0]);
            island.system.measure(iterate);
        }
        let change = if solved { 1.0 / (1.0 + RELIEF / f64::from(steps * steps)) } else { GROWTH };
        self.sigma = (self.sigma * change).clamp(LEAST_SIGMA, MOST_SIGMA);
        self.last_gain = match iterate.error < 0.5 * self.last_gain.0 {
            true => (iterate.error, 0),
            false => (self.last_gain.0, self.last_gain.1 + u64::from(steps)),
        };
        match self.since_gain() {
            PATIENCE.. => Err(Halt::Stalled(format!("no progress in {PATIENCE} Newton steps"))),
            _ => Ok(()),
        }
    }
}

impl<const B: usize> ProximalSteps<B> {
    /// With this first σ, and no sweeps.
    pub(crate) fn new(sigma: f64) -> Self {
        let sigma = sigma.clamp(LEAST_SIGMA, MOST_SIGMA);
        Self { sigma, last_gain: (f64::INFINITY, 0), ..Self::default() }
    }

    /// Factorisations since the error last halved.
    pub(crate) fn since_gain(&self) -> u64 {
        self.last_gain.1
    }

    fn rho(&self) -> f64 {
        1.0 / (self.sigma * (1.0 + self.sigma)).sqrt()
    }

    /// Makes `iterate` the centre γ⁻ of a new subproblem. Returns `‖F‖` there.
    fn centre(&mut self, system: &System<'_, B>, iterate: &Iterate<B>) -> f64 {
        let (rho, rows) = (self.rho(), iterate.impulses.iter().zip(&iterate.velocities));
        self.pairs.clear();
        self.pairs.extend(rows.map(|(x, u)| [*x, plus(x, -rho, u)]));
        let rows = system.nodes.iter().zip(&self.pairs);
        norm(rows.map(|(node, [x, z])| minus(x, &system.projector.map(&node.shape, *z))))
    }

    /// Finds Newton's step in γ and in z.
    fn find_step(&mut self, island: &mut Island<'_, B>, goal: Goal) -> Result<(), Failure> {
        let (rho, Island { system, linear, .. }) = (self.rho(), island);
        let diagonal = |node: usize| system.compliance(node).map(|r| r + self.sigma);
        let equation = |g: Block<B>| Equation {
            own: block(|i, j| f64::from(i == j) - g[i][j]),
            coupling: block(|i, j| rho * g[i][j]),
        };
        let rows = || system.nodes.iter().zip(&self.pairs);
        linear.set(rows().enumerate().map(|(index, (node, [_, z]))| {
            let derivative = system.projector.derivative(&node.shape, z)?;
            Some(equation(derivative).with_diagonal(diagonal(index)))
        }));
        linear.factor(system, goal.budget)?;
        self.step.clear();
        self.step
            .extend(rows().map(|(node, [x, z])| minus(&system.projector.map(&node.shape, *z), x)));
        linear.solve(system, &mut self.step, (0.0, goal.budget))?;
        linear.product(system, &self.step, &mut self.trial_step);
        for (node, (caused, own)) in self.trial_step.iter_mut().zip(&self.step).enumerate() {
            *caused = plus(own, -rho, &plus(caused, 1.0, &times(&diagonal(node), own)));
        }
        Ok(())
    }

    /// Moves along the step, halved until `‖F‖` is below `merit`. Returns the new `‖F‖`.
    fn search(&mut self, system: &System<'_, B>, merit: f64) -> f64 {
        let moved = |[x, z]: &[[f64; B]; 2], node: usize, length: f64| {
            [plus(x, length, &self.step[node]), plus(z, length, &self.trial_step[node])]
        };
        let merit_at = |length: f64| {
            norm(self.pairs.iter().enumerate().map(|(node, pair)| {
                let [x, z] = moved(pair, node, length);
                minus(&x, &system.projector.map(&system.nodes[node].shape, z))
            }))
        };
        let (mut length, mut found) = (1.0, merit_at(1.0));
        for _ in 0..HALVINGS {
            if found >= merit {
                length *= 0.5;
                found = merit_at(length);
            }
        }
        self.pairs
            .iter_mut()
            .enumerate()
            .for_each(|(node, pair)| *pair = moved(pair, node, length));
        found
    }
}
