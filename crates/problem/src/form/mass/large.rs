//! One large block of M, held by its factors.

use nalgebra::DVector;
use nalgebra_sparse::CscMatrix;
use signorini_sparse::block::Pattern;
use signorini_sparse::supernodal::{Analysis, Factors, Method};
use signorini_sparse::{FactorError, Lu};

use super::blocks::Blocks;
use crate::InvalidProblem;
use crate::form::sparse_dot;

/// The largest backward error for which an LU with few row exchanges is kept.
const BACKWARD_ERROR: f64 = 1e-14;

#[derive(Clone, Debug)]
pub(super) struct LargeBlock {
    /// Its rows in M.
    pub(super) rows: Vec<usize>,
    inverse: Inverse,
}

#[derive(Clone, Debug)]
enum Inverse {
    Supernodal(Factors),
    /// With partial pivoting, for a block that is far from positive definite.
    Pivoted(Lu),
}

impl LargeBlock {
    pub(super) fn new(
        mass: &CscMatrix<f64>,
        blocks: &Blocks,
        rows: &[usize],
        symmetric: bool,
    ) -> Result<Self, InvalidProblem> {
        let (mut starts, mut entries) = (vec![0], (Vec::new(), Vec::new()));
        for &column in rows {
            entries.extend(blocks.column(mass, column));
            starts.push(entries.0.len());
        }
        let block =
            CscMatrix::try_from_csc_data(rows.len(), rows.len(), starts, entries.0, entries.1);
        match Inverse::new(&block.expect("a block's rows ascend"), symmetric) {
            Ok(inverse) => Ok(Self { rows: rows.to_vec(), inverse }),
            Err(error) => {
                Err(InvalidProblem(format!("cannot factor M at row {}: {error}", rows[0])))
            }
        }
    }

    /// Solves in place, on the block's own rows.
    pub(super) fn solve(&self, side: &mut [f64], scratch: &mut Vec<f64>) {
        match &self.inverse {
            Inverse::Supernodal(factors) => factors.solve(side, scratch),
            Inverse::Pivoted(lu) => lu.solve(side),
        }
    }

    /// The solution for a sparse right-hand side.
    pub(super) fn response(&self, rows: &[usize], values: &[f64]) -> Vec<f64> {
        let mut side = vec![0.0; self.rows.len()];
        rows.iter().zip(values).for_each(|(&row, &value)| side[row] = value);
        self.solve(&mut side, &mut Vec::new());
        side
    }

    /// The diagonal of `DᵀM⁻¹D`, for a D in the block's own rows.
    pub(super) fn diagonal(&self, jacobian: &CscMatrix<f64>) -> Vec<f64> {
        if let Inverse::Supernodal(factors) = &self.inverse {
            return factors.inverse_forms(jacobian);
        }
        let of_column = |column: nalgebra_sparse::csc::CscCol<'_, f64>| {
            let (rows, values) = (column.row_indices(), column.values());
            sparse_dot(rows, values, &self.response(rows, values))
        };
        jacobian.col_iter().map(of_column).collect()
    }
}

impl Inverse {
    /// The fastest factors that are accurate.
    fn new(block: &CscMatrix<f64>, symmetric: bool) -> Result<Self, FactorError> {
        let pattern = Pattern::new(block.ncols(), |column, out| {
            out.extend(block.col(column).row_indices().iter().map(|&row| row as u32));
        });
        let analysis = Analysis::new(&pattern, |_| 1);
        let methods = symmetric.then_some(Method::Cholesky).into_iter();
        for method in methods.chain([Method::Lu]) {
            let mut factors = Factors::new(&analysis, method)?;
            for (row, column, &value) in block.triplet_iter() {
                factors.add_entry(factors.slot(row, column), [0, 0], value);
            }
            let exists = factors.factor(&|| false).is_ok();
            if exists && (method == Method::Cholesky || is_accurate(block, &factors)) {
                return Ok(Self::Supernodal(factors));
            }
        }
        Lu::new(block).map(Self::Pivoted)
    }
}

/// Whether one solve leaves, in every row, a residual no larger than rounding.
fn is_accurate(block: &CscMatrix<f64>, factors: &Factors) -> bool {
    let mut residual = block * DVector::from_fn(block.nrows(), |row, _| 2.0 + (row as f64).sin());
    let (mut x, mut sizes) = (residual.clone(), residual.abs());
    factors.solve(x.as_mut_slice(), &mut Vec::new());
    for (row, column, value) in block.triplet_iter() {
        residual[row] -= value * x[column];
        sizes[row] += (value * x[column]).abs();
    }
    residual.iter().zip(&sizes).all(|(error, size)| error.abs() / size <= BACKWARD_ERROR)
}
