//! The linear solve of a Newton, ADMM or interior-point step. Each is
//!
//! ```text
//! A_i·Δ_i + C_i·(NΔ)_i = b_i        for each node i, with small blocks A_i and C_i
//! ```
//!
//! A method sets the blocks, factors and solves. A system with an assembled N is factored
//! [in impulses](impulses). A matrix-free one is solved [in velocities](velocities), by whichever
//! [`BodySolver`](velocities::BodySolver) is cheapest: factors in [tiles], [sparse] ones, or an
//! [iterative] solve.

mod assembly;
mod equations;
mod impulses;
mod iterative;
mod memory;
mod sparse;
mod tiles;
mod transposable;
mod velocities;

pub(crate) use equations::Equation;
pub(crate) use memory::Memory;
use signorini_problem::Budget;
use signorini_sparse::FactorError;
pub(crate) use transposable::Transposable;

use self::equations::Equations;
use self::impulses::InImpulses;
use self::velocities::InVelocities;
use crate::costs;
use crate::operator::{Matrix, System};

/// Why a linear solve has no answer.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Failure {
    /// The matrix is singular in floating point. More regularisation may help.
    Singular,
    OutOfTime,
    /// The factors do not fit, as this explains.
    TooLarge(String),
}

impl From<FactorError> for Failure {
    fn from(error: FactorError) -> Self {
        match error {
            FactorError::Singular => Self::Singular,
            FactorError::OutOfTime => Self::OutOfTime,
            other => Self::TooLarge(other.to_string()),
        }
    }
}

/// What one factorisation takes.
#[derive(Clone, Copy, Debug)]
struct Cost {
    nanoseconds: f64,
    bytes: f64,
}

/// The space of the unknowns, chosen when the system is first seen.
enum Space<const B: usize> {
    /// With the last system's, which may serve again.
    Unchosen(Option<InVelocities<B>>),
    Impulses(Box<InImpulses<B>>),
    Velocities(InVelocities<B>),
}

/// Factors that follow one system through any number of factorisations and right-hand sides.
pub(crate) struct LinearSolver<const B: usize> {
    equations: Equations<B>,
    /// Factorisations since the start, with those that kept the last factors, and the nanoseconds that were
    /// forecast for their iterations.
    pub(crate) count: u64,
    pub(crate) work: f64,
    /// The work of the last factorisation, over that of the rest of an iteration.
    pub(crate) factor_share: f64,
    memory: Memory,
    /// Whether every `A_i⁻¹C_i` will be symmetric and semidefinite.
    symmetric: bool,
    space: Space<B>,
}

impl<const B: usize> LinearSolver<B> {
    pub(crate) fn new(memory: Memory, symmetric: bool) -> Self {
        Self {
            equations: Equations::default(),
            count: 0,
            work: 0.0,
            factor_share: 0.0,
            memory,
            symmetric,
            space: Space::Unchosen(None),
        }
    }

    /// Becomes a [new](Self::new) one, in some of the memory that it has.
    pub(crate) fn renew(&mut self, memory: Memory, symmetric: bool) {
        self.equations.clear();
        self.forget_counts();
        (self.memory, self.symmetric, self.factor_share) = (memory, symmetric, 0.0);
        self.space = match std::mem::replace(&mut self.space, Space::Unchosen(None)) {
            Space::Velocities(form) => Space::Unchosen(Some(form)),
            Space::Unchosen(spare) => Space::Unchosen(spare),
            Space::Impulses(_) => Space::Unchosen(None),
        };
    }

    pub(crate) fn forget_counts(&mut self) {
        (self.count, self.work) = (0, 0.0);
    }

    /// Whether it has analysed the bodies' matrix.
    pub(crate) fn is_in_velocities(&self) -> bool {
        matches!(self.space, Space::Velocities(_))
    }

    /// Whether it has chosen to solve by conjugate gradients.
    pub(crate) fn is_iterative(&self) -> bool {
        matches!(&self.space, Space::Velocities(form) if form.is_iterative)
    }

    /// Sets every node's equation. `None` stands for `Δ_i = b_i`.
    #[inline(always)]
    pub(crate) fn set(&mut self, equations: impl ExactSizeIterator<Item = Option<Equation<B>>>) {
        self.equations.set(equations);
    }

    /// The nanoseconds of an iteration that factors, leaving out the factorisation itself.
    pub(crate) fn least_work(system: &System<'_, B>) -> f64 {
        costs::NEWTON_STEP.of([system.size() as f64, system.matrix.multiplications()])
    }

    /// The nanoseconds of an iteration in which only the `active` nodes have an equation, or why
    /// its factors would not fit.
    pub(crate) fn forecast(
        &mut self,
        system: &System<'_, B>,
        active: impl Fn(usize) -> bool,
    ) -> Result<f64, String> {
        if let Matrix::Blocks(_) = *system.matrix {
            self.equations.unchanged.fill(false);
        }
        let work = self.space.plan(system, (self.memory, self.symmetric), active)?;
        Ok(work + Self::least_work(system))
    }

    /// Factors the equations as they stand, unless they are those of the last factors.
    pub(crate) fn factor(&mut self, system: &System<'_, B>, budget: Budget) -> Result<(), Failure> {
        let Self { equations, space, .. } = self;
        self.work += Self::least_work(system);
        if !equations.unchanged.contains(&false) {
            self.count += 1;
            return Ok(());
        }
        let active = |node: usize| equations.is_active[node];
        let work =
            space.plan(system, (self.memory, self.symmetric), active).map_err(Failure::TooLarge)?;
        (self.work, self.factor_share) = (self.work + work, work / Self::least_work(system));
        self.count += 1;
        let outcome = match (space, &*system.matrix) {
            (Space::Impulses(form), Matrix::Blocks(matrix)) => {
                form.factor(matrix, equations, budget)
            }
            (Space::Velocities(form), Matrix::Links(links)) => {
                form.factor(links, equations, budget)
            }
            _ => unreachable!("the plan has chosen the space of this system"),
        };
        equations.unchanged.fill(outcome.is_ok());
        Ok(outcome?)
    }

    /// Whether `det(A + CN) < 0` at the last factorisation, given that M and each `A_i` have a
    /// positive determinant.
    pub(crate) fn is_negative(&self) -> bool {
        match &self.space {
            Space::Unchosen(_) => false,
            Space::Impulses(form) => form.is_negative(),
            Space::Velocities(form) => form.is_negative(),
        }
    }

    /// If the solves are iterative: the bodies' velocities of the last one, from which the next starts. A
    /// factorisation makes them zero.
    pub(crate) fn guess(&mut self) -> Option<&mut [f64]> {
        if let Space::Velocities(form) = &mut self.space { form.solver.guess() } else { None }
    }

    /// Replaces b by Δ. The last factorisation has succeeded, and the equations are as they were.
    ///
    /// An iterative solver may leave an error of `tolerance`, as the root of an energy. With 0 it goes as
    /// far as rounding allows.
    pub(crate) fn solve(
        &mut self,
        system: &System<'_, B>,
        side: &mut [[f64; B]],
        (tolerance, budget): (f64, Budget),
    ) -> Result<(), Failure> {
        match (&mut self.space, &*system.matrix) {
            (Space::Impulses(form), Matrix::Blocks(matrix)) => {
                form.solve(matrix, &self.equations, side)
            }
            (Space::Velocities(form), Matrix::Links(links)) => {
                form.solve(links, &self.equations, side, (tolerance, budget))?
            }
            _ => unreachable!("a factorisation has chosen the space of this system"),
        }
        Ok(())
    }

    /// Replaces `out` by `NΔ`, for the Δ of the last solve.
    pub(crate) fn product(
        &self,
        system: &System<'_, B>,
        step: &[[f64; B]],
        out: &mut Vec<[f64; B]>,
    ) {
        out.clear();
        match &self.space {
            Space::Velocities(form) => out.extend(&form.product),
            _ => out.extend((0..step.len()).map(|i| system.matrix.read(i, step, &[], [0.0; B]))),
        }
    }
}

impl<const B: usize> Space<B> {
    /// Orders the unknowns. Returns the nanoseconds of a factorisation, or why it would not fit.
    fn plan(
        &mut self,
        system: &System<'_, B>,
        (memory, symmetric): (Memory, bool),
        active: impl Fn(usize) -> bool,
    ) -> Result<f64, String> {
        if let Self::Unchosen(spare) = self {
            *self = match &*system.matrix {
                Matrix::Blocks(_) => Self::Impulses(Box::default()),
                Matrix::Links(links) => {
                    match spare.take_if(|form| symmetric && form.solver.move_to(links)) {
                        Some(form) => Self::Velocities(form),
                        None => Self::Velocities(InVelocities::new(links, symmetric, memory)?),
                    }
                }
            };
        }
        let Cost { nanoseconds, bytes } = match (self, &*system.matrix) {
            (Self::Impulses(form), Matrix::Blocks(matrix)) => form.plan(matrix, active),
            (Self::Velocities(form), _) => form.cost(),
            _ => unreachable!("a solver follows one system"),
        };
        memory.check("the factors", bytes).map(|()| nanoseconds)
    }
}

#[cfg(test)]
mod tests;
