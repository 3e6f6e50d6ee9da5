//! The inverse of a sparse mass matrix.

use nalgebra::DMatrix;
use nalgebra_sparse::{CooMatrix, CscMatrix, CsrMatrix};
use signorini_sparse::Lu;

use super::multiply;
use crate::InvalidProblem;

/// Diagonal blocks up to this size are inverted densely.
const LARGEST_BLOCK: usize = 24;

#[derive(Clone, Debug)]
pub(super) enum InverseMass {
    /// M is block diagonal, and so is its inverse.
    Explicit(CsrMatrix<f64>),
    /// A finite-element M has no sparse inverse.
    Factors(Box<Lu>),
}

impl InverseMass {
    pub(super) fn new(mass: &CscMatrix<f64>) -> Result<Self, InvalidProblem> {
        let ends = block_ends(mass);
        let blocks = || std::iter::once(0).chain(ends.iter().copied()).zip(ends.iter().copied());
        if blocks().any(|(start, end)| end - start > LARGEST_BLOCK) {
            let lu = Lu::new(mass).map_err(|e| InvalidProblem(format!("cannot factor M: {e}")))?;
            return Ok(Self::Factors(Box::new(lu)));
        }
        let mut inverse = CooMatrix::new(mass.nrows(), mass.nrows());
        for (start, end) in blocks() {
            let entry = |i, j| mass.index_entry(start + i, start + j).into_value();
            let block = DMatrix::from_fn(end - start, end - start, entry).lu().try_inverse();
            let block = block.filter(|block| block.iter().all(|x| x.is_finite()));
            let singular = || InvalidProblem(format!("M is singular at row {start}"));
            inverse.push_matrix(start, start, &block.ok_or_else(singular)?);
        }
        Ok(Self::Explicit(CsrMatrix::from(&inverse)))
    }

    /// `M⁻¹x`.
    pub(super) fn apply(&self, mut x: Vec<f64>) -> Vec<f64> {
        match self {
            Self::Explicit(inverse) => {
                let mut out = vec![0.0; x.len()];
                multiply(inverse, &x, &mut out);
                out
            }
            Self::Factors(lu) => {
                lu.solve(&mut x);
                x
            }
        }
    }
}

/// Where each of the smallest consecutive diagonal blocks ends.
fn block_ends(mass: &CscMatrix<f64>) -> Vec<usize> {
    let mut reach: Vec<usize> = (0..mass.nrows()).collect();
    for (row, column, _) in mass.triplet_iter().filter(|entry| *entry.2 != 0.0) {
        let first = row.min(column);
        reach[first] = reach[first].max(row.max(column));
    }
    let mut farthest = 0;
    let closes_block = |(index, reach): (usize, usize)| {
        farthest = farthest.max(reach);
        (farthest == index).then_some(index + 1)
    };
    reach.into_iter().enumerate().filter_map(closes_block).collect()
}
