//! Any D with a block-diagonal M: the running velocity is `v = M⁻¹Dγ`.

use nalgebra::{Matrix3, Vector3};
use nalgebra_sparse::{CscMatrix, CsrMatrix};

use super::coupling::Coupling;
use crate::block::Block;

/// One degree of freedom that a block touches.
#[derive(Default)]
struct Entry {
    freedom: usize,
    /// Its row of `D_i`.
    jacobian: Vector3<f64>,
    /// Its row of `M⁻¹D_i`.
    response: Vector3<f64>,
}

pub(super) struct SparseFactors {
    freedoms: usize,
    starts: Vec<usize>,
    entries: Vec<Entry>,
}

impl SparseFactors {
    pub(super) fn new(
        jacobian: &CscMatrix<f64>,
        inverse: &CsrMatrix<f64>,
        blocks: &[Block],
    ) -> Self {
        let (freedoms, response) = (jacobian.nrows(), CscMatrix::from(inverse) * jacobian);
        let (mut starts, mut entries) = (vec![0], Vec::<Entry>::new());
        let mut slots = vec![usize::MAX; freedoms];
        for block in blocks {
            let first = entries.len();
            let mut copy = |matrix: &CscMatrix<f64>, field: fn(&mut Entry) -> &mut Vector3<f64>| {
                for (local, column) in block.rows().map(|row| matrix.col(row)).enumerate() {
                    for (&freedom, &value) in column.row_indices().iter().zip(column.values()) {
                        if !(first..entries.len()).contains(&slots[freedom]) {
                            slots[freedom] = entries.len();
                            entries.push(Entry { freedom, ..Entry::default() });
                        }
                        field(&mut entries[slots[freedom]])[local] = value;
                    }
                }
            };
            copy(jacobian, |entry| &mut entry.jacobian);
            copy(&response, |entry| &mut entry.response);
            starts.push(entries.len());
        }
        Self { freedoms, starts, entries }
    }

    #[inline]
    fn entries(&self, index: usize) -> std::slice::Iter<'_, Entry> {
        self.entries[self.starts[index]..self.starts[index + 1]].iter()
    }
}

impl Coupling for SparseFactors {
    fn response_length(&self) -> usize {
        self.freedoms
    }

    fn diagonal(&self, index: usize) -> Matrix3<f64> {
        self.entries(index).map(|entry| entry.jacobian * entry.response.transpose()).sum()
    }

    #[inline]
    fn read(&self, index: usize, _: &[[f64; 3]], response: &[f64]) -> Vector3<f64> {
        self.entries(index).map(|entry| entry.jacobian * response[entry.freedom]).sum()
    }

    #[inline]
    fn push(&self, index: usize, change: Vector3<f64>, response: &mut [f64]) {
        self.entries(index)
            .for_each(|entry| response[entry.freedom] += entry.response.dot(&change));
    }
}
