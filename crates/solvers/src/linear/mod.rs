//! The linear solve of a Newton, ADMM or interior-point step. Each is
//!
//! ```text
//! A_i·Δ_i + C_i·(NΔ)_i = b_i        for each node i, with small blocks A_i and C_i
//! ```
//!
//! A method sets the blocks, factors and solves. A system with an assembled N is factored
//! [in impulses](impulses), and a matrix-free one [in velocities](velocities).

mod impulses;
mod memory;
mod velocities;

pub(crate) use memory::Memory;
use signorini_problem::Budget;
use signorini_sparse::FactorError;
use signorini_sparse::block::{Block, block};

use self::impulses::InImpulses;
use self::velocities::InVelocities;
use crate::operator::{Operator, System};

/// Nanoseconds that a method spends on a node around one factorisation: on its blocks, its
/// right-hand side and its line search. A rough figure, for contacts of three rows.
const WORK_PER_NODE: f64 = 120.0;
/// The same for each multiplication in a product with N, of which it takes a few.
const WORK_PER_MULTIPLICATION: f64 = 1.3;

/// One node's `A_i` and `C_i`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Equation<const B: usize> {
    pub(crate) own: Block<B>,
    pub(crate) coupling: Block<B>,
}

impl<const B: usize> Equation<B> {
    /// The equation in which `N + diag(added)` takes the place of N, as with compliance.
    #[inline(always)]
    pub(crate) fn with_diagonal(self, added: [f64; B]) -> Self {
        let Self { own, coupling } = self;
        Self { own: block(|i, j| own[i][j] + coupling[i][j] * added[j]), coupling }
    }
}

/// Why there are no factors.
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

/// Factors that follow one system through any number of factorisations.
pub(crate) struct LinearSolver<const B: usize> {
    /// `None` stands for `Δ_i = b_i`, as at an open contact.
    pub(crate) equations: Vec<Option<Equation<B>>>,
    /// Factorisations so far.
    pub(crate) count: u64,
    memory: Memory,
    /// Whether every `A_i⁻¹C_i` will be symmetric and semidefinite.
    symmetric: bool,
    /// Only the one that suits the system's operator is ever used.
    impulses: InImpulses<B>,
    velocities: Option<Box<InVelocities<B>>>,
}

impl<const B: usize> LinearSolver<B> {
    pub(crate) fn new(memory: Memory, symmetric: bool) -> Self {
        let impulses = InImpulses::default();
        Self { equations: Vec::new(), count: 0, memory, symmetric, impulses, velocities: None }
    }

    /// Whether it has analysed the bodies' matrix.
    pub(crate) fn is_in_velocities(&self) -> bool {
        self.velocities.is_some()
    }

    /// Sets every node's equation.
    #[inline]
    pub(crate) fn set(&mut self, equations: impl Iterator<Item = Option<Equation<B>>>) {
        self.equations.clear();
        self.equations.extend(equations);
    }

    /// The nanoseconds of an iteration that factors, leaving out the factorisation itself.
    pub(crate) fn least_work(system: &System<'_, B>) -> f64 {
        WORK_PER_MULTIPLICATION * system.operator.multiplications()
            + WORK_PER_NODE * system.size() as f64
    }

    /// The nanoseconds of an iteration in which only the `active` nodes have an equation, or why
    /// its factors would not fit.
    pub(crate) fn forecast(
        &mut self,
        system: &System<'_, B>,
        active: impl Fn(usize) -> bool,
    ) -> Result<f64, String> {
        let (work, bytes) = match &system.operator {
            Operator::Blocks(matrix) => self.impulses.plan(matrix, active),
            Operator::Links(links) => {
                if self.velocities.is_none() {
                    velocities::require_room_for_graph(links)?;
                }
                let symmetric = || self.symmetric && system.operator.is_symmetric();
                let analyse = || Box::new(InVelocities::new(links, symmetric()));
                self.velocities.get_or_insert_with(analyse).cost()
            }
        };
        self.memory.check("the factors", bytes)?;
        Ok(work + Self::least_work(system))
    }

    /// Factors the equations as they stand.
    pub(crate) fn factor(&mut self, system: &System<'_, B>, budget: Budget) -> Result<(), Failure> {
        let equations = std::mem::take(&mut self.equations);
        let fits = self.forecast(system, |node| equations[node].is_some());
        self.equations = equations;
        fits.map_err(Failure::TooLarge)?;
        self.count += 1;
        Ok(match (&system.operator, &mut self.velocities) {
            (Operator::Blocks(matrix), _) => self.impulses.factor(matrix, &self.equations, budget),
            (Operator::Links(links), Some(form)) => form.factor(links, &self.equations, budget),
            (Operator::Links(_), None) => unreachable!("the forecast has made the analysis"),
        }?)
    }

    /// Whether `det(A + CN) < 0` at the last factorisation, given that M and each `A_i` have a
    /// positive determinant.
    pub(crate) fn is_negative(&self) -> bool {
        self.velocities.as_ref().map_or_else(|| self.impulses.is_negative(), |it| it.is_negative())
    }

    /// Replaces b by Δ. The last factorisation has succeeded, and the equations are as they were.
    pub(crate) fn solve(&mut self, system: &System<'_, B>, side: &mut [[f64; B]]) {
        match (&system.operator, &mut self.velocities) {
            (Operator::Blocks(matrix), _) => self.impulses.solve(matrix, &self.equations, side),
            (Operator::Links(links), Some(form)) => form.solve(links, &self.equations, side),
            (Operator::Links(_), None) => unreachable!("a factorisation has made the analysis"),
        }
    }

    /// Replaces `out` by `NΔ`, for the Δ of the last solve.
    pub(crate) fn product(
        &self,
        system: &System<'_, B>,
        step: &[[f64; B]],
        out: &mut Vec<[f64; B]>,
    ) {
        match &self.velocities {
            Some(form) => out.clone_from(&form.product),
            None => {
                out.clear();
                out.extend((0..step.len()).map(|i| system.operator.read(i, step, &[], [0.0; B])));
            }
        }
    }
}

#[cfg(test)]
mod tests;
