//! A sparse matrix as a file states it, before anything is allocated for its shape.

use nalgebra_sparse::CooMatrix;
use serde::Deserialize;

use crate::error::{Fallible, ensure, refuse};

/// The most rows, or columns, of any matrix in a file: over 300 million contacts.
pub const MAX_ROWS: usize = 1_000_000_000;

/// Entries in any order; repeats are added.
#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Triplets {
    pub(crate) shape: [usize; 2],
    pub(crate) rows: Vec<usize>,
    pub(crate) cols: Vec<usize>,
    pub(crate) values: Vec<f64>,
}

impl Triplets {
    /// No entries yet.
    pub(crate) fn new(name: &str, shape: [usize; 2]) -> Fallible<Self> {
        let matrix = Self { shape, ..Self::default() };
        matrix.check_limit(name).map(|()| matrix)
    }

    #[inline]
    pub(crate) fn push(&mut self, row: usize, column: usize, value: f64) {
        self.rows.push(row);
        self.cols.push(column);
        self.values.push(value);
    }

    /// For the entries of dense storage, whose zeros are no part of the pattern.
    #[inline]
    pub(crate) fn push_nonzero(&mut self, row: usize, column: usize, value: f64) {
        if value != 0.0 {
            self.push(row, column, value);
        }
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (usize, usize, f64)> {
        let places = self.rows.iter().zip(&self.cols);
        places.zip(&self.values).map(|((&row, &column), &value)| (row, column, value))
    }

    /// Checks the indices, and that the shape is the one that `basis` calls for. The caller takes
    /// `shape` from data that it holds, so that a false header never sizes an allocation.
    pub(crate) fn check(&self, name: &str, shape: [usize; 2], basis: &str) -> Fallible<()> {
        self.check_limit(name)?;
        let ([height, width], [rows, columns]) = (self.shape, shape);
        ensure!(
            self.shape == shape,
            "{name} is {height} by {width}, but must be {rows} by {columns} to match {basis}"
        );
        let [rows, cols, values] = [self.rows.len(), self.cols.len(), self.values.len()];
        ensure!(
            rows == values && cols == values,
            "{name} has {rows} row indices, {cols} column indices and {values} values"
        );
        if let Some((row, column, _)) = self.iter().find(|at| at.0 >= height || at.1 >= width) {
            refuse!(
                "{name} is {height} by {width}, so the index ({row}, {column}) is out of range; \
                 indices start at 0"
            );
        }
        Ok(())
    }

    /// The matrix, if it passes [`check`](Self::check).
    pub(crate) fn checked(
        self,
        name: &str,
        shape: [usize; 2],
        basis: &str,
    ) -> Fallible<CooMatrix<f64>> {
        self.check(name, shape, basis)?;
        Ok(CooMatrix::try_from_triplets(shape[0], shape[1], self.rows, self.cols, self.values)?)
    }

    fn check_limit(&self, name: &str) -> Fallible<()> {
        let [rows, columns] = self.shape;
        let fits = rows.max(columns) <= MAX_ROWS;
        ensure!(fits, "{name} claims {rows} rows and {columns} columns; the limit is {MAX_ROWS}");
        Ok(())
    }
}
