//! What is done with a sparse mass matrix: solves, and N itself.

mod blocks;
mod general;
mod large;
mod roots;
mod small;

use std::sync::OnceLock;

use nalgebra_sparse::{CscMatrix, CsrMatrix};

use self::general::ByBlocks;
pub use self::roots::Roots;
use crate::InvalidProblem;

#[derive(Clone, Debug)]
pub(super) enum InverseMass {
    /// Of bodies and robots. M⁻¹ itself is formed only for a caller who asks, and no solver does.
    Roots(Roots, OnceLock<CsrMatrix<f64>>),
    General(ByBlocks),
}

impl InverseMass {
    pub(super) fn new(mass: &CscMatrix<f64>, symmetric: bool) -> Result<Self, InvalidProblem> {
        match symmetric.then(|| Roots::new(mass)).flatten() {
            Some(roots) => Ok(Self::Roots(roots, OnceLock::new())),
            None => ByBlocks::new(mass, symmetric).map(Self::General),
        }
    }

    /// M⁻¹, if every block is small.
    pub(super) fn explicit(&self, mass: &CscMatrix<f64>) -> Option<&CsrMatrix<f64>> {
        match self {
            Self::Roots(roots, inverse) => Some(inverse.get_or_init(|| roots.inverse(mass))),
            Self::General(blocks) => blocks.explicit(),
        }
    }

    /// `x ← M⁻¹x`.
    pub(super) fn solve(&self, x: &mut [f64]) {
        match self {
            Self::Roots(roots, _) => roots.solve(0, x),
            Self::General(blocks) => x.copy_from_slice(&blocks.apply(x)),
        }
    }

    /// `DᵀM⁻¹D`.
    pub(super) fn assemble(
        &self,
        mass: &CscMatrix<f64>,
        jacobian: &CscMatrix<f64>,
    ) -> Result<CsrMatrix<f64>, InvalidProblem> {
        match self {
            Self::Roots(roots, _) => general::sandwich(&roots.inverse(mass), jacobian),
            Self::General(blocks) => blocks.assemble(jacobian),
        }
    }
}
