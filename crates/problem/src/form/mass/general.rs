//! The inverse of any sparse mass matrix, one connected block at a time.
//!
//! A block is a body, a robot or a mesh of finite elements. A small one is inverted; a large one
//! has no sparse inverse, and is factored.

use nalgebra_sparse::{CooMatrix, CscMatrix, CsrMatrix};

use super::blocks::Blocks;
use super::large::LargeBlock;
use super::small;
use crate::InvalidProblem;
use crate::form::multiply;
use crate::memory::{product, require_room};

/// What an entry takes as a triplet, and twice more while the triplets are sorted into rows.
const BYTES_PER_TRIPLET: f64 = 72.0;

#[derive(Clone, Debug)]
pub(crate) struct ByBlocks {
    /// The inverses of the small blocks. The rows of the others are empty.
    small: CsrMatrix<f64>,
    large: Vec<LargeBlock>,
}

/// The columns of D that touch one large block, in that block's rows.
struct Share {
    columns: Vec<usize>,
    jacobian: CscMatrix<f64>,
}

/// `DᵀAD`.
pub(super) fn sandwich(
    inverse: &CsrMatrix<f64>,
    jacobian: &CscMatrix<f64>,
) -> Result<CsrMatrix<f64>, InvalidProblem> {
    let responses = product("assembling N", inverse, &CsrMatrix::from(jacobian))?;
    product("assembling N", &jacobian.clone().transpose_as_csr(), &responses)
}

impl ByBlocks {
    pub(super) fn new(mass: &CscMatrix<f64>, symmetric: bool) -> Result<Self, InvalidProblem> {
        let blocks = Blocks::new(mass);
        let large = blocks.rows.iter().filter(|rows| !small::is_small(mass, rows));
        let large = large.map(|rows| LargeBlock::new(mass, &blocks, rows, symmetric));
        Ok(Self { small: small::invert(mass, &blocks)?, large: large.collect::<Result<_, _>>()? })
    }

    /// M⁻¹, if every block is small.
    pub(super) fn explicit(&self) -> Option<&CsrMatrix<f64>> {
        self.large.is_empty().then_some(&self.small)
    }

    /// `M⁻¹x`.
    pub(super) fn apply(&self, x: &[f64]) -> Vec<f64> {
        let (mut out, mut part, mut scratch) = (vec![0.0; x.len()], Vec::new(), Vec::new());
        multiply(&self.small, x, &mut out);
        for block in &self.large {
            part.extend(block.rows.iter().map(|&row| x[row]));
            block.solve(&mut part, &mut scratch);
            block.rows.iter().zip(part.drain(..)).for_each(|(&row, value)| out[row] = value);
        }
        out
    }

    /// The diagonal of `DᵀM⁻¹D`.
    pub(crate) fn diagonal(&self, jacobian: &CscMatrix<f64>) -> Vec<f64> {
        let mut diagonal = small::diagonal(&self.small, jacobian);
        for (block, share) in self.large.iter().zip(self.shares(jacobian)) {
            let terms = share.columns.iter().zip(block.diagonal(&share.jacobian));
            terms.for_each(|(&column, term)| diagonal[column] += term);
        }
        diagonal
    }

    /// `DᵀM⁻¹D`.
    pub(super) fn assemble(
        &self,
        jacobian: &CscMatrix<f64>,
    ) -> Result<CsrMatrix<f64>, InvalidProblem> {
        let small = sandwich(&self.small, jacobian)?;
        if self.large.is_empty() {
            return Ok(small);
        }
        let shares = self.shares(jacobian);
        let dense: usize = shares.iter().map(|share| share.columns.len().pow(2)).sum();
        require_room("assembling N", BYTES_PER_TRIPLET * (small.nnz() + dense) as f64)?;
        let mut entries = CooMatrix::from(&small);
        entries.reserve(dense);
        for (block, Share { columns, jacobian }) in self.large.iter().zip(shares) {
            let (transposed, mut terms) = (jacobian.transpose_as_csr(), vec![0.0; columns.len()]);
            for (&column, own) in columns.iter().zip(transposed.row_iter()) {
                multiply(&transposed, &block.response(own.col_indices(), own.values()), &mut terms);
                for (&row, &term) in columns.iter().zip(&terms).filter(|entry| *entry.1 != 0.0) {
                    entries.push(row, column, term);
                }
            }
        }
        Ok(CsrMatrix::from(&entries))
    }

    fn shares(&self, jacobian: &CscMatrix<f64>) -> Vec<Share> {
        if self.large.is_empty() {
            return Vec::new();
        }
        let mut homes = vec![None; jacobian.nrows()];
        for (index, block) in self.large.iter().enumerate() {
            block.rows.iter().zip(0..).for_each(|(&row, local)| homes[row] = Some((index, local)));
        }
        let mut lists = vec![(Vec::new(), Vec::new(), Vec::new(), Vec::new()); self.large.len()];
        for (row, column, &value) in jacobian.triplet_iter() {
            let Some((index, local)) = homes[row] else { continue };
            let (columns, starts, rows, values) = &mut lists[index];
            if columns.last() != Some(&column) {
                columns.push(column);
                starts.push(rows.len());
            }
            rows.push(local);
            values.push(value);
        }
        let mut shares = Vec::new();
        for (block, (columns, mut starts, rows, values)) in self.large.iter().zip(lists) {
            starts.push(rows.len());
            let jacobian =
                CscMatrix::try_from_csc_data(block.rows.len(), columns.len(), starts, rows, values);
            shares.push(Share { columns, jacobian: jacobian.expect("a block's rows ascend") });
        }
        shares
    }
}
