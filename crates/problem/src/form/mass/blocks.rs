//! The connected blocks of a square matrix. Their rows need not be consecutive.

use nalgebra_sparse::CscMatrix;
use signorini_sparse::groups::{Components, Groups};

pub(super) struct Blocks {
    /// For each row, its block and its number within that.
    labels: Vec<u32>,
    positions: Vec<usize>,
    /// The rows of each block, ascending.
    pub(super) rows: Groups<usize>,
}

impl Blocks {
    /// A stored zero connects nothing.
    pub(super) fn new(matrix: &CscMatrix<f64>) -> Self {
        let mut components = Components::new(matrix.nrows());
        let entries = matrix.triplet_iter().filter(|entry| *entry.2 != 0.0);
        entries.for_each(|(row, column, _)| components.join(row as u32, column as u32));
        let (count, labels) = components.labels();
        let rows = Groups::sorted(count, labels.iter().copied().zip(0..));
        let mut positions = vec![0; labels.len()];
        rows.iter()
            .flat_map(|block| block.iter().zip(0..))
            .for_each(|(&row, at)| positions[row] = at);
        Self { labels, positions, rows }
    }

    /// The entries of a column within its block, with their rows numbered within it.
    pub(super) fn column(
        &self,
        matrix: &CscMatrix<f64>,
        column: usize,
    ) -> impl Iterator<Item = (usize, f64)> {
        let (starts, rows, values) = matrix.csc_data();
        let span = starts[column]..starts[column + 1];
        let inside = span.filter(move |&at| self.labels[rows[at]] == self.labels[column]);
        inside.map(move |at| (self.positions[rows[at]], values[at]))
    }
}
