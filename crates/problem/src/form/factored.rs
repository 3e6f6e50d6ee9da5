//! N held as a sparse Jacobian and a sparse mass matrix.

use std::time::Instant;

use nalgebra_sparse::{CooMatrix, CscMatrix, CsrMatrix};

use super::mass::InverseMass;
use super::sparse_dot;
use crate::error::{InvalidProblem, require, require_finite, require_finite_entries};

/// `Mv = Dγ + f` and `u = Dᵀv + w`, so that `N = DᵀM⁻¹D` and `d = DᵀM⁻¹f + w`.
#[derive(Clone, Debug)]
pub struct Factored {
    mass: CscMatrix<f64>,
    jacobian: CscMatrix<f64>,
    momentum: Vec<f64>,
    offset: Vec<f64>,
    inverse: InverseMass,
    pub(crate) factor_seconds: f64,
}

impl Factored {
    /// Takes M, D (a column for each row of the problem), f and w, and factors M.
    pub fn new(
        mass: CscMatrix<f64>,
        jacobian: CscMatrix<f64>,
        momentum: Vec<f64>,
        offset: Vec<f64>,
    ) -> Result<Self, InvalidProblem> {
        let (size, rows) = (mass.nrows(), jacobian.ncols());
        require!(mass.ncols() == size, "M is {size} by {}, not square", mass.ncols());
        require!(jacobian.nrows() == size, "D has {} rows but M has {size}", jacobian.nrows());
        require!(momentum.len() == size, "f has {} entries but M has {size} rows", momentum.len());
        require!(offset.len() == rows, "w has {} entries but D has {rows} columns", offset.len());
        require_finite_entries("M", mass.triplet_iter())?;
        require_finite_entries("D", jacobian.triplet_iter())?;
        require_finite("f", &momentum)?;
        require_finite("w", &offset)?;
        let start = Instant::now();
        let inverse = InverseMass::new(&mass)?;
        let factor_seconds = start.elapsed().as_secs_f64();
        Ok(Self { mass, jacobian, momentum, offset, inverse, factor_seconds })
    }

    /// M.
    pub fn mass(&self) -> &CscMatrix<f64> {
        &self.mass
    }

    /// D: a row for each degree of freedom, a column for each row of the problem.
    pub fn jacobian(&self) -> &CscMatrix<f64> {
        &self.jacobian
    }

    /// f: the generalised momentum without any contact impulse.
    pub fn momentum(&self) -> &[f64] {
        &self.momentum
    }

    /// w: the part of the velocities that no degree of freedom causes.
    pub fn offset(&self) -> &[f64] {
        &self.offset
    }

    /// M⁻¹, if M is block diagonal with small blocks, so that its inverse is sparse too.
    pub fn inverse_mass(&self) -> Option<&CsrMatrix<f64>> {
        match &self.inverse {
            InverseMass::Explicit(inverse) => Some(inverse),
            InverseMass::Factors(_) => None,
        }
    }

    pub(crate) fn free_velocity(&self) -> Vec<f64> {
        let mut free = vec![0.0; self.offset.len()];
        self.respond(self.momentum.clone(), &mut free);
        free.iter_mut().zip(&self.offset).for_each(|(free, offset)| *free += offset);
        free
    }

    pub(crate) fn multiply(&self, impulses: &[f64], out: &mut [f64]) {
        let mut momentum = vec![0.0; self.mass.nrows()];
        for (column, impulse) in self.jacobian.col_iter().zip(impulses) {
            for (&row, value) in column.row_indices().iter().zip(column.values()) {
                momentum[row] += value * impulse;
            }
        }
        self.respond(momentum, out);
    }

    pub(crate) fn diagonal(&self) -> Vec<f64> {
        let columns = self.jacobian.col_iter();
        let Some(inverse) = self.inverse_mass() else {
            let entry = |(index, column): (usize, nalgebra_sparse::csc::CscCol<'_, f64>)| {
                let velocity = self.inverse.apply(self.dense_column(index));
                sparse_dot(column.row_indices(), column.values(), &velocity)
            };
            return columns.enumerate().map(entry).collect();
        };
        let mut dense = vec![0.0; self.mass.nrows()];
        let entry = |column: nalgebra_sparse::csc::CscCol<'_, f64>| {
            let entries = || column.row_indices().iter().zip(column.values());
            entries().for_each(|(&row, &value)| dense[row] = value);
            let term = |(&row, value): (&usize, &f64)| {
                let row = inverse.row(row);
                value * sparse_dot(row.col_indices(), row.values(), &dense)
            };
            let sum = entries().map(term).sum();
            entries().for_each(|(&row, _)| dense[row] = 0.0);
            sum
        };
        columns.map(entry).collect()
    }

    pub(crate) fn assemble(&self) -> CsrMatrix<f64> {
        if let Some(inverse) = self.inverse_mass() {
            let response = inverse * CsrMatrix::from(&self.jacobian);
            return self.jacobian.clone().transpose_as_csr() * response;
        }
        let size = self.jacobian.ncols();
        let (mut entries, mut velocities) = (CooMatrix::new(size, size), vec![0.0; size]);
        for column in 0..size {
            self.respond(self.dense_column(column), &mut velocities);
            for (row, &value) in velocities.iter().enumerate().filter(|entry| *entry.1 != 0.0) {
                entries.push(row, column, value);
            }
        }
        CsrMatrix::from(&entries)
    }

    /// `out = DᵀM⁻¹·momentum`.
    fn respond(&self, momentum: Vec<f64>, out: &mut [f64]) {
        let velocity = self.inverse.apply(momentum);
        for (column, out) in self.jacobian.col_iter().zip(out) {
            *out = sparse_dot(column.row_indices(), column.values(), &velocity);
        }
    }

    fn dense_column(&self, index: usize) -> Vec<f64> {
        let (column, mut dense) = (self.jacobian.col(index), vec![0.0; self.mass.nrows()]);
        for (&row, &value) in column.row_indices().iter().zip(column.values()) {
            dense[row] = value;
        }
        dense
    }
}
