//! The problem of one contact: `u = Wγ + b`, with velocities divided by the mean of `N_ii`'s
//! diagonal, so that they are in the units of impulses and W is of size 1.

use nalgebra::{Matrix3, Vector3};
use signorini_problem::{Cone, Projector};

use crate::sweep::Sweep;

/// A W whose determinant is below this is treated as singular.
const SINGULAR: f64 = 1e-10;
/// What is added to the diagonal of a singular W. It is small enough to leave the solve nearly
/// exact, and large enough that rounding does not push γ along the null space.
const PROXIMAL: f64 = 1e-5;

/// What a block keeps from `prepare`.
#[derive(Clone, Debug)]
pub(super) struct LocalMatrix {
    /// η, by which velocities are multiplied.
    pub(super) step: f64,
    /// W, with 1 on the diagonal of the rows that the cone lacks.
    pub(super) matrix: Matrix3<f64>,
    /// W⁻¹, or NaN for the rare indefinite W that has none.
    pub(super) inverse: Matrix3<f64>,
}

impl LocalMatrix {
    pub(super) fn list(sweep: &Sweep) -> Vec<Self> {
        let blocks = || sweep.blocks().iter().enumerate();
        let blocks = || blocks().map(|(index, block)| (sweep.diagonal(index), block.cone.rows()));
        let means: Vec<f64> = blocks().map(|(block, rows)| block.trace() / rows as f64).collect();
        let positive = means.iter().filter(|&&mean| mean > 0.0);
        let (sum, count) =
            positive.fold((0.0, 0.0), |(sum, count), mean| (sum + mean, count + 1.0));
        let stand_in = if count > 0.0 { sum / count } else { 1.0 };
        let local = |((block, rows), &mean)| match mean > 0.0 {
            true => Self::new(block, rows, mean),
            // Nothing can be solved for, so the block takes projected steps of the usual length.
            false => Self::new(Matrix3::from_diagonal_element(stand_in), rows, stand_in),
        };
        blocks().zip(&means).map(local).collect()
    }

    pub(super) fn new(block: Matrix3<f64>, rows: usize, mean: f64) -> Self {
        let mut matrix = block / mean;
        (rows..3).for_each(|row| matrix[(row, row)] = 1.0);
        if matrix.determinant().abs() < SINGULAR {
            matrix += Matrix3::from_diagonal_element(PROXIMAL);
        }
        if matrix.m11 <= 0.0 {
            matrix.m11 = 1.0;
        }
        let inverse = matrix.try_inverse().unwrap_or_else(|| Matrix3::repeat(f64::NAN));
        Self { step: mean.recip(), matrix, inverse }
    }
}

/// One contact at its turn in a sweep. A planar one has a third row that stays zero.
#[derive(Clone, Copy)]
pub(super) struct Contact<'a> {
    /// Its place among the blocks.
    #[cfg_attr(
        not(feature = "osqp"),
        expect(dead_code, reason = "only OSQP has a state per block")
    )]
    pub(super) index: usize,
    pub(super) cone: Cone,
    pub(super) mu: f64,
    pub(super) coulomb: bool,
    pub(super) projector: &'a Projector,
    pub(super) local: &'a LocalMatrix,
    /// b.
    pub(super) free: Vector3<f64>,
    /// γ and u before this turn.
    pub(super) impulse: Vector3<f64>,
    pub(super) velocity: Vector3<f64>,
}

impl Contact<'_> {
    /// Whether zero impulses solve it.
    #[inline]
    pub(super) fn is_open(&self) -> bool {
        self.free.x >= 0.0 && (self.coulomb || self.project(-self.free) == Vector3::zeros())
    }

    #[inline]
    pub(super) fn velocity_at(&self, impulse: Vector3<f64>) -> Vector3<f64> {
        self.local.matrix * impulse + self.free
    }

    /// The impulse that stops all motion, in the cone or not.
    #[inline]
    pub(super) fn sticking(&self) -> Vector3<f64> {
        self.impulse - self.local.inverse * self.velocity
    }

    /// The size of the numbers in play, to which rounding errors are relative.
    #[inline]
    pub(super) fn size(&self, impulse: Vector3<f64>) -> f64 {
        impulse.abs().sum() + self.free.abs().sum()
    }

    #[inline]
    pub(super) fn project(&self, mut point: Vector3<f64>) -> Vector3<f64> {
        self.projector.project(self.cone, point.as_mut_slice());
        point
    }

    /// A step that is safe for any semidefinite W, whose eigenvalues are at most its trace, 3.
    pub(super) fn projected_step(&self) -> Vector3<f64> {
        let shift = self.projector.shift(self.cone, self.velocity.as_slice());
        self.project(self.impulse - (self.velocity + Vector3::x() * shift) / 3.0)
    }
}
