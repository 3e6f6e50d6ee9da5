//! N held as a sparse Jacobian and a sparse mass matrix.

use std::time::Instant;

use nalgebra_sparse::{CooMatrix, CscMatrix, CsrMatrix};

use super::mass::{InverseMass, Roots};
use super::{is_symmetric, sparse_dot};
use crate::error::{InvalidProblem, require, require_finite, require_finite_entries};
use crate::scale::in_unit;

/// M is factored from one triangle if the other differs by no more: a few dozen roundings.
const ROUNDING: f64 = 1e-14;

/// `Mv = Dγ + f` and `u = Dᵀv + w`, so that `N = DᵀM⁻¹D` and `d = DᵀM⁻¹f + w`.
#[derive(Clone, Debug)]
pub struct Factored {
    mass: CscMatrix<f64>,
    jacobian: CscMatrix<f64>,
    momentum: Vec<f64>,
    offset: Vec<f64>,
    is_symmetric: bool,
    inverse: InverseMass,
    pub(crate) factor_seconds: f64,
    /// `upper` or `lower`, if M has been completed from that triangle.
    pub(crate) given_triangle: Option<&'static str>,
}

impl Factored {
    /// Takes M, D (a column for each row of the problem), f and w, and factors M.
    ///
    /// An M with entries on one side of its diagonal only is taken for half of a symmetric one, as
    /// finite-element codes store it, and is completed. `CubeH8.hdf5` among Siconos' tests is such
    /// a file: taken as it stands, it gives an impulse 7.7 times too large.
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
        let given_triangle = only_triangle(&mass);
        let mass = if given_triangle.is_some() { mirrored(&mass) } else { mass };
        let start = Instant::now();
        let is_symmetric = is_symmetric(mass.csc_data(), ROUNDING);
        let inverse = InverseMass::new(&mass, is_symmetric)?;
        let factor_seconds = start.elapsed().as_secs_f64();
        Ok(Self {
            mass,
            jacobian,
            momentum,
            offset,
            is_symmetric,
            inverse,
            factor_seconds,
            given_triangle,
        })
    }

    /// M.
    pub fn mass(&self) -> &CscMatrix<f64> {
        &self.mass
    }

    /// Whether M is symmetric, to within rounding.
    pub fn is_symmetric(&self) -> bool {
        self.is_symmetric
    }

    /// D: a row for each degree of freedom, a column for each row of the problem.
    #[inline]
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

    /// M⁻¹, if M falls apart into small blocks, so that its inverse is sparse too.
    pub fn inverse_mass(&self) -> Option<&CsrMatrix<f64>> {
        self.inverse.explicit(&self.mass)
    }

    /// Replaces a momentum by its velocity: `x ← M⁻¹x`.
    pub fn solve_mass(&self, x: &mut [f64]) {
        self.inverse.solve(x);
    }

    /// Whether there is an [`inverse_mass`](Self::inverse_mass), without forming it.
    pub fn has_sparse_inverse(&self) -> bool {
        self.roots().is_some() || self.inverse.explicit(&self.mass).is_some()
    }

    /// M's factors, if it has small, symmetric, positive definite blocks of consecutive rows.
    #[inline]
    pub fn roots(&self) -> Option<&Roots> {
        if let InverseMass::Roots(roots, _) = &self.inverse { Some(roots) } else { None }
    }

    /// d, under this f and this w.
    pub(crate) fn free_velocity(&self, momentum: &[f64], offset: &[f64]) -> Vec<f64> {
        let mut free = vec![0.0; offset.len()];
        self.respond(momentum.to_vec(), &mut free);
        free.iter_mut().zip(offset).for_each(|(free, offset)| *free += offset);
        free
    }

    pub(crate) fn multiply(&self, impulses: &[f64], out: &mut [f64]) {
        self.respond(self.pushed(vec![0.0; self.mass.nrows()], impulses), out);
    }

    /// `momentum + D·impulses`.
    pub(crate) fn pushed(&self, mut momentum: Vec<f64>, impulses: &[f64]) -> Vec<f64> {
        let (starts, rows, values) = self.jacobian.csc_data();
        for (span, impulse) in starts.windows(2).zip(impulses).filter(|&(_, &x)| x != 0.0) {
            for (&row, value) in rows[span[0]..span[1]].iter().zip(&values[span[0]..span[1]]) {
                momentum[row] += value * impulse;
            }
        }
        momentum
    }

    /// The diagonal of N, unless M has [roots](Self::roots).
    pub(super) fn diagonal_by_solves(&self) -> Option<Vec<f64>> {
        let InverseMass::General(blocks) = &self.inverse else { return None };
        Some(blocks.diagonal(&self.jacobian))
    }

    pub(crate) fn change_unit(&mut self, unit: f64) {
        (self.momentum, self.offset) = (in_unit(&self.momentum, unit), in_unit(&self.offset, unit));
    }

    pub(crate) fn assemble(&self) -> Result<CsrMatrix<f64>, InvalidProblem> {
        self.inverse.assemble(&self.mass, &self.jacobian)
    }

    /// `out = DᵀM⁻¹·momentum`.
    fn respond(&self, mut momentum: Vec<f64>, out: &mut [f64]) {
        self.inverse.solve(&mut momentum);
        let velocity = momentum;
        let (starts, rows, values) = self.jacobian.csc_data();
        for (span, out) in starts.windows(2).zip(out) {
            *out = sparse_dot(&rows[span[0]..span[1]], &values[span[0]..span[1]], &velocity);
        }
    }
}

fn only_triangle(mass: &CscMatrix<f64>) -> Option<&'static str> {
    let mut outside = mass.triplet_iter().filter(|at| at.0 != at.1 && *at.2 != 0.0);
    let is_upper = outside.next().map(|at| at.0 < at.1)?;
    outside.all(|at| (at.0 < at.1) == is_upper).then_some(if is_upper { "upper" } else { "lower" })
}

fn mirrored(half: &CscMatrix<f64>) -> CscMatrix<f64> {
    let mut whole = CooMatrix::from(half);
    for (row, column, &value) in half.triplet_iter().filter(|at| at.0 != at.1) {
        whole.push(column, row, value);
    }
    CscMatrix::from(&whole)
}
