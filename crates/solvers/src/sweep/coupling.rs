//! How a sweep reads one block's velocity and pushes one block's change, for each form of N.

use nalgebra::{Matrix3, Vector3};
use signorini_problem::{Form, Problem};

use super::block_rows::BlockRows;
use super::sparse_factors::SparseFactors;
use super::twists::Twists;
use crate::block::Block;
use crate::bodies::Bodies;

pub(super) trait Coupling {
    /// How many running velocities the sweep keeps beside the impulses.
    fn response_length(&self) -> usize;
    /// `N_ii`.
    fn diagonal(&self, index: usize) -> Matrix3<f64>;
    /// `(Nγ)_i`.
    fn read(&self, index: usize, impulses: &[[f64; 3]], response: &[f64]) -> Vector3<f64>;
    /// Adds the effect of a change of `γ_i` to the running velocities.
    fn push(&self, index: usize, change: Vector3<f64>, response: &mut [f64]);
}

pub(super) enum AnyCoupling {
    Scalars(BlockRows<1>),
    Blocks(BlockRows<3>),
    Factors(SparseFactors),
    Twists(Twists),
}

/// Evaluates an expression with the concrete coupling, so that a loop in it is compiled for each.
macro_rules! with_coupling {
    ($any:expr, $coupling:ident => $body:expr) => {
        match $any {
            AnyCoupling::Scalars($coupling) => $body,
            AnyCoupling::Blocks($coupling) => $body,
            AnyCoupling::Factors($coupling) => $body,
            AnyCoupling::Twists($coupling) => $body,
        }
    };
}
pub(super) use with_coupling;

impl AnyCoupling {
    /// Stays matrix-free unless M has no sparse inverse.
    pub(super) fn new(problem: &Problem, blocks: &[Block]) -> Self {
        if let Some(bodies) = Bodies::recognise(problem, blocks) {
            return Self::Twists(Twists::new(&bodies, blocks));
        }
        if let Form::Factored(factored) = problem.form()
            && let Some(inverse_mass) = factored.inverse_mass()
        {
            return Self::Factors(SparseFactors::new(factored.jacobian(), inverse_mass, blocks));
        }
        if blocks.len() == problem.rows() {
            Self::Scalars(BlockRows::new(&problem.assemble(), blocks))
        } else {
            Self::Blocks(BlockRows::new(&problem.assemble(), blocks))
        }
    }
}
