//! An assembled N as sparse rows of dense blocks.

use nalgebra::{Matrix3, Vector3};
use nalgebra_sparse::CsrMatrix;

use super::coupling::Coupling;
use crate::block::Block;

/// Blocks of `SIZE` by `SIZE`, each stored by columns. A velocity is read from the impulses
/// themselves, so N need not be symmetric and nothing is pushed.
pub(super) struct BlockRows<const SIZE: usize> {
    starts: Vec<usize>,
    columns: Vec<usize>,
    values: Vec<[[f64; SIZE]; SIZE]>,
}

impl<const SIZE: usize> BlockRows<SIZE> {
    pub(super) fn new(matrix: &CsrMatrix<f64>, blocks: &[Block]) -> Self {
        let rows = blocks.iter().enumerate();
        let owners: Vec<usize> = rows.flat_map(|(i, block)| block.rows().map(move |_| i)).collect();
        let mut this = Self { starts: vec![0], columns: Vec::new(), values: Vec::new() };
        // Where each block column was last stored; stale if that is before the current row.
        let mut slots = vec![usize::MAX; blocks.len()];
        for block in blocks {
            let first = this.columns.len();
            for (local, row) in block.rows().map(|row| matrix.row(row)).enumerate() {
                let entries = row.col_indices().iter().zip(row.values());
                for (&column, &value) in entries.filter(|entry| *entry.1 != 0.0) {
                    let owner = owners[column];
                    if !(first..this.columns.len()).contains(&slots[owner]) {
                        slots[owner] = this.columns.len();
                        this.columns.push(owner);
                        this.values.push([[0.0; SIZE]; SIZE]);
                    }
                    this.values[slots[owner]][column - blocks[owner].start][local] = value;
                }
            }
            this.starts.push(this.columns.len());
        }
        this
    }

    #[inline]
    fn row(&self, index: usize) -> impl Iterator<Item = (&usize, &[[f64; SIZE]; SIZE])> {
        let span = self.starts[index]..self.starts[index + 1];
        self.columns[span.clone()].iter().zip(&self.values[span])
    }
}

impl<const SIZE: usize> Coupling for BlockRows<SIZE> {
    fn response_length(&self) -> usize {
        0
    }

    fn diagonal(&self, index: usize) -> Matrix3<f64> {
        match self.row(index).find(|entry| *entry.0 == index) {
            Some((_, own)) => {
                Matrix3::from_fn(|i, j| if i.max(j) < SIZE { own[j][i] } else { 0.0 })
            }
            None => Matrix3::zeros(),
        }
    }

    #[inline]
    fn read(&self, index: usize, impulses: &[[f64; 3]], _: &[f64]) -> Vector3<f64> {
        let mut sum = [0.0; 3];
        for (&column, values) in self.row(index) {
            let impulse = &impulses[column];
            for row in 0..SIZE {
                let first = values[0][row] * impulse[0];
                sum[row] += (1..SIZE).fold(first, |sum, k| sum + values[k][row] * impulse[k]);
            }
        }
        sum.into()
    }

    #[inline]
    fn push(&self, _: usize, _: Vector3<f64>, _: &mut [f64]) {}
}
