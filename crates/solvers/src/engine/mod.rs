//! What runs the methods.
//!
//! PGS, PGJ and APGD share the projected step
//!
//! ```text
//! γ_i ← λ·Π_i(γ_i − s_i·û_i) + (1 − λ)·γ_i        s_i = ω·η_i,  η_i = rows/trace(N_ii)
//! ```
//!
//! An [`Engine`] applies it to every node. The methods see only a [`Backend`], so each is written
//! once for the [scalar] engine, the [vector] engine and the [gpu]. The methods that factor are run
//! on [islands].

mod arrays;
mod backend;
mod cpu;
mod device;
#[cfg_attr(not(feature = "gpu"), path = "gpu/absent.rs")]
pub(crate) mod gpu;
pub(crate) mod islands;
mod measure;
mod momentum;
mod number;
mod scalar;
mod state;
mod step;
mod vector;

pub(crate) use backend::{Backend, Slot, Stepper, Sweeper, repeat};
pub(crate) use cpu::Cpu;
pub(crate) use device::{Device, Task};
pub(crate) use measure::{Aim, At, Measure};
pub(crate) use momentum::{Accelerated, Momentum};
pub(crate) use number::{Condition, Number};
pub(crate) use scalar::{all_steps, node_steps};
use signorini_problem::{Law, Problem, Projector, Unsupported};
use state::{State, Weights};
pub(crate) use step::{Relaxation, STABLE_BELOW, StepRule};

use self::scalar::{ScalarJacobi, ScalarSweep};
use self::vector::Lanes;
use crate::layout::{width, with_width};
use crate::operator::{Members, System};

/// Running velocities are recomputed after so many iterations, before their rounding error shows.
pub(crate) const REFRESH_PERIOD: u64 = 256;

/// A problem laid out for projected steps.
pub(crate) trait Engine: Send {
    /// The layout in words, for the solver's notes.
    fn layout(&self) -> String {
        "scalar".into()
    }
    /// Takes d, and lays out `guess`.
    fn start(&mut self, free_velocity: &[f64], guess: &[f64]) -> State;
    /// Recomputes the response from the impulses.
    fn refresh(&self, state: &mut State);
    /// The metric in which the step is a projection.
    fn weights(&self) -> Weights;
    /// Writes the impulses in the problem's row order.
    fn impulses(&self, state: &State, out: &mut [f64]);
}

/// Each node sees the nodes updated before it.
pub(crate) trait GaussSeidel: Engine {
    fn sweep(&self, state: &mut State, relaxation: Relaxation);
    /// See [`Sweeper::sweep_ahead`].
    fn sweep_ahead(&self, now: &State, before: &mut State, share: f64, by: Relaxation) -> f64;
    /// It leaves the state as it was.
    fn measure(&self, state: &mut State, at: At) -> Measure;
}

/// Every node sees the same impulses.
pub(crate) trait Jacobi: Engine {
    /// Writes one step from `from` into `to`.
    fn step(&mut self, from: &State, to: &mut State, relaxation: Relaxation);
    /// `ΔγᵀNΔγ` of the last step.
    fn curvature(&self, from: &State, to: &State) -> f64;
}

/// Sweeps on the CPU.
pub(crate) type Host<'p> = Cpu<dyn GaussSeidel + 'p>;

/// The sweep in colours on one island, if that is one of rigid bodies.
pub(crate) fn island_on_lanes<'p>(
    members: Members<'_, 'p>,
    rule: StepRule,
) -> Option<Box<Host<'p>>> {
    Some(Box::new(Cpu::new(Box::new(Lanes::of_island(members, rule)?), rule)))
}

/// The sweep of one island in the problem's order.
pub(crate) fn island_in_order<const B: usize>(
    system: System<'_, B>,
    rule: StepRule,
) -> Box<Host<'_>> {
    Box::new(Cpu::new(Box::new(ScalarSweep::of_system(system, rule)), rule))
}

/// The fastest Jacobi engine for this problem.
fn jacobi<'p>(
    problem: &'p Problem,
    law: Law,
    rule: StepRule,
) -> Result<Box<dyn Jacobi + 'p>, Unsupported> {
    match Lanes::new(problem, law, rule) {
        Some(lanes) => Ok(Box::new(lanes)),
        None => with_width!(width(problem, &Projector::new(law)), B => {
            Ok(Box::new(ScalarJacobi::<B>::new(problem, law, rule)?))
        }),
    }
}

/// The sweep in colours, if the problem is one of rigid bodies.
fn colored<'p>(
    problem: &'p Problem,
    law: Law,
    rule: StepRule,
) -> Option<Box<dyn GaussSeidel + 'p>> {
    Some(Box::new(Lanes::new(problem, law, rule)?))
}

/// The sweep in the problem's order, and then back if it is `symmetric`.
fn in_order<'p>(
    problem: &'p Problem,
    law: Law,
    rule: StepRule,
    symmetric: bool,
) -> Result<Box<dyn GaussSeidel + 'p>, Unsupported> {
    with_width!(width(problem, &Projector::new(law)), B => {
        Ok(Box::new(ScalarSweep::<B>::new(problem, law, rule, symmetric)?))
    })
}
