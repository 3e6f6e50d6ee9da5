//! `interior`: a primal-dual interior-point method. Its number of steps hardly depends on redundant
//! contacts or mass ratios, which slow every other method here.
//!
//! Each [step](path) is Mehrotra's predictor and corrector, in Nesterov and Todd's scaling. For a
//! plain contact, with `S = diag(1, μ, μ)` and `γ = Sx`, it follows
//!
//! ```text
//! y − ‖y_t‖·e_n = S(Nγ + d),     x∘y = τe,     τ → 0
//! ```
//!
//! Source: Vandenberghe (2010) for the convex law, which has no `‖y_t‖`. Laws: all four. N may be
//! singular or unsymmetric. Convergence is proven only for a convex law and a monotone N.
//!
//! Departures: under Coulomb's law the path may turn back, which shows as blocked steps; a proximal
//! term then lets the iterate slide to another branch. A pyramid is treated as the round cone. The
//! residual falls only as the root of τ, so Newton's method finishes from the best point of the
//! path. A warm start is ignored. With conjugate gradients, a step's equations are solved only to a share
//! of the duality gap.
//!
//! `auto` also follows the path [from the sweeps' point](Path::near), with the correctors of Gondzio (1996).

mod constraint;
mod jordan;
mod path;
mod point;
mod start;

use signorini_problem::{
    Extension, Iteration, Law, OptionError, Options, Problem, Solver, Unsupported,
};

pub(crate) use self::path::Path;
use super::prox_newton::ProximalSteps;
use crate::engine::islands::{self, Goal, Halt, Island, IslandMethod, IslandSolver, Tally};
use crate::linear::Memory;
use crate::operator::Iterate;

/// The first σ of Newton's method after the path, for each unit of the root of the relative error.
pub(crate) const POLISH_SIGMA: f64 = 0.03;

/// A primal-dual interior-point method.
#[derive(Clone, Copy, Debug)]
pub struct Interior {
    polish: bool,
    memory: Memory,
}

impl Default for Interior {
    fn default() -> Self {
        Self { polish: true, memory: Memory::default() }
    }
}

impl Interior {
    /// Reads `polish` and `memory`.
    pub fn from_options(options: &mut Options) -> Result<Self, OptionError> {
        Ok(Self {
            polish: options.flag("polish", true, "finish by prox-newton where the path ends")?,
            memory: Memory::from_options(options)?,
        })
    }
}

impl Solver for Interior {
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

impl IslandSolver for Interior {
    type Method<const B: usize> = InteriorSteps<B>;

    fn memory(&self) -> Memory {
        self.memory
    }

    fn start<const B: usize>(
        &self,
        island: &Island<'_, B>,
        iterate: &Iterate<B>,
    ) -> InteriorSteps<B> {
        let path = Path::new(island, iterate, || 1.0);
        InteriorSteps { path, polish: self.polish, newton: None }
    }
}

/// The method on one island.
pub(crate) struct InteriorSteps<const B: usize> {
    path: Path<B>,
    polish: bool,
    /// Once the path has ended.
    newton: Option<ProximalSteps<B>>,
}

impl<const B: usize> IslandMethod<B> for InteriorSteps<B> {
    fn step(
        &mut self,
        island: &mut Island<'_, B>,
        iterate: &mut Iterate<B>,
        goal: Goal,
    ) -> Result<(), Halt> {
        if let Some(newton) = &mut self.newton {
            return newton.step(island, iterate, goal);
        }
        let Err(halt) = self.path.step(island, iterate, goal) else { return Ok(()) };
        if !self.polish || matches!(halt, Halt::Breakdown(_)) {
            return Err(halt);
        }
        self.newton = Some(ProximalSteps::new(POLISH_SIGMA * (iterate.error / island.load).sqrt()));
        Ok(())
    }

    fn tally(&self, tally: &mut Tally) {
        tally.add("interior-point steps", self.path.steps);
    }
}

#[cfg(test)]
mod tests;
