//! The engines for any form of N, one block at a time.

use nalgebra::Vector3;
use signorini_problem::{Cone, Law, Problem, Projector};

use super::{Engine, GaussSeidel, Jacobi, Relaxation, StepRule};
use crate::block::Block;
use crate::state::State;
use crate::sweep::{LocalSolver, Sweep};

/// The block sweep with the projected step as its local solver.
pub(crate) struct ScalarSweep {
    sweep: Sweep,
    projector: Projector,
    steps: Vec<f64>,
    /// Whether each forward sweep is followed by a backward one.
    symmetric: bool,
}

struct ProjectedStep<'a>(&'a ScalarSweep, Relaxation);

/// The step of each block.
pub(crate) fn block_steps(sweep: &Sweep, rule: StepRule) -> Vec<f64> {
    let step = |(i, block): (usize, &Block)| rule.step(&sweep.diagonal(i), block.cone.rows());
    let steps: Vec<_> = sweep.blocks().iter().enumerate().map(step).collect();
    // A block with no diagonal borrows the shortest step there is, which keeps the units.
    let stand_in = steps.iter().flatten().copied().reduce(f64::min).unwrap_or(rule.omega);
    steps.into_iter().map(|step| step.unwrap_or(stand_in)).collect()
}

impl ScalarSweep {
    pub(crate) fn new(problem: &Problem, law: Law, rule: StepRule, symmetric: bool) -> Self {
        let sweep = Sweep::new(problem);
        let steps = block_steps(&sweep, rule);
        Self { sweep, projector: Projector::new(law), steps, symmetric }
    }

    pub(crate) fn sweep_in_order(
        &self,
        state: &mut State,
        relaxation: Relaxation,
        order: impl Iterator<Item = usize>,
    ) {
        self.sweep.pass(state, order, &mut ProjectedStep(self, relaxation));
    }
}

impl LocalSolver for ProjectedStep<'_> {
    #[inline]
    fn update(
        &mut self,
        index: usize,
        cone: Cone,
        u: Vector3<f64>,
        x: Vector3<f64>,
    ) -> Vector3<f64> {
        self.1.apply(&self.0.projector, (cone, self.0.steps[index]), u, x)
    }
}

impl Engine for ScalarSweep {
    fn start(&mut self, free_velocity: &[f64], guess: &[f64]) -> State {
        self.sweep.start(free_velocity, guess)
    }

    fn refresh(&self, state: &mut State) {
        self.sweep.refresh(state);
    }

    fn weights(&self) -> Vec<f64> {
        self.steps.iter().flat_map(|step| [1.0 / step; 3]).collect()
    }

    fn impulses(&self, state: &State, out: &mut [f64]) {
        self.sweep.impulses(state, out);
    }
}

impl GaussSeidel for ScalarSweep {
    fn sweep(&self, state: &mut State, relaxation: Relaxation) {
        self.sweep_in_order(state, relaxation, 0..self.steps.len());
        if self.symmetric {
            self.sweep_in_order(state, relaxation, (0..self.steps.len()).rev());
        }
    }
}

/// Jacobi steps on the problem's own product. The state is γ and `Nγ`, in row order.
pub(crate) struct ScalarJacobi<'p> {
    problem: &'p Problem,
    projector: Projector,
    steps: Vec<(Block, f64)>,
    free: Vec<f64>,
    change: Vec<f64>,
    /// `ΔγᵀNΔγ` of the last step.
    curvature: f64,
}

impl<'p> ScalarJacobi<'p> {
    pub(crate) fn new(problem: &'p Problem, law: Law, rule: StepRule) -> Self {
        let ScalarSweep { sweep, projector, steps, .. } =
            ScalarSweep::new(problem, law, rule, false);
        let steps = sweep.blocks().iter().copied().zip(steps).collect();
        let change = vec![0.0; problem.rows()];
        Self { problem, projector, steps, free: Vec::new(), change, curvature: 0.0 }
    }
}

impl Engine for ScalarJacobi<'_> {
    fn start(&mut self, free_velocity: &[f64], guess: &[f64]) -> State {
        self.free = free_velocity.to_vec();
        let mut state = State::zeros(guess.len(), guess.len());
        state.impulses.copy_from_slice(guess);
        self.refresh(&mut state);
        state
    }

    fn refresh(&self, state: &mut State) {
        self.problem.multiply(&state.impulses, &mut state.response);
    }

    fn weights(&self) -> Vec<f64> {
        self.steps.iter().flat_map(|(block, step)| block.rows().map(move |_| 1.0 / step)).collect()
    }

    fn impulses(&self, state: &State, out: &mut [f64]) {
        out.copy_from_slice(&state.impulses);
    }
}

impl Jacobi for ScalarJacobi<'_> {
    fn step(&mut self, from: &State, to: &mut State, relaxation: Relaxation) {
        for &(block, step) in &self.steps {
            let velocity = block.take(&from.response) + block.take(&self.free);
            let old = block.take(&from.impulses);
            let new = relaxation.apply(&self.projector, (block.cone, step), velocity, old);
            block.put(new, &mut to.impulses);
            block.put(new - old, &mut self.change);
        }
        self.problem.multiply(&self.change, &mut to.response);
        self.curvature = self.change.iter().zip(to.response.iter()).map(|(x, u)| x * u).sum();
        to.response.iter_mut().zip(from.response.iter()).for_each(|(to, from)| *to += from);
    }

    fn curvature(&self, _: &State, _: &State) -> f64 {
        self.curvature
    }
}
