//! LU factorisation with partial pivoting and a fill-reducing column order.

use faer::MatMut;
use faer::linalg::solvers::Solve;
use faer::sparse::linalg::{LuError, solvers};
use faer::sparse::{SparseColMatRef, SymbolicSparseColMatRef};
use nalgebra_sparse::CscMatrix;

use crate::FactorError;

/// The factors of a square sparse matrix, which need not be symmetric.
#[derive(Clone, Debug)]
pub struct Lu(solvers::Lu<usize, f64>);

impl Lu {
    /// Factors a square matrix.
    pub fn new(matrix: &CscMatrix<f64>) -> Result<Self, FactorError> {
        let (starts, rows, values) = matrix.csc_data();
        let size = matrix.nrows();
        let pattern = SymbolicSparseColMatRef::new_checked(size, size, starts, None, rows);
        let lu = SparseColMatRef::new(pattern, values).sp_lu().map_err(|error| match error {
            LuError::SymbolicSingular { .. } => FactorError::Singular,
            LuError::Generic(_) => FactorError::TooLarge,
        })?;
        // faer accepts a zero pivot, which shows only as infinities in a solution.
        let (lu, mut probe) = (Self(lu), vec![1.0; size]);
        lu.solve(&mut probe);
        if probe.iter().all(|x| x.is_finite()) { Ok(lu) } else { Err(FactorError::Singular) }
    }

    /// Replaces the right-hand side by the solution.
    pub fn solve(&self, side: &mut [f64]) {
        let size = side.len();
        self.0.solve_in_place(MatMut::from_column_major_slice_mut(side, size, 1));
    }
}
