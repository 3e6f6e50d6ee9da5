//! M⁻¹ of rigid bodies. An index beyond the last body stands for a fixed one, and gets zeros.

use nalgebra::Matrix3;

use super::{Pair, RigidBody, SHAPE_TOLERANCE};
use crate::error::{InvalidProblem, require};
use crate::parallel;

#[derive(Clone, Debug)]
pub(super) struct Inverses {
    /// For each body, the inverse of its mass and of its inertia's first entry.
    diagonals: Vec<[f64; 2]>,
    /// Each whole inverse inertia; none if all are isotropic.
    inertias: Vec<Matrix3<f64>>,
}

impl Inverses {
    pub(super) fn new(bodies: &[RigidBody]) -> Result<Self, InvalidProblem> {
        let count = bodies.len();
        let diagonals =
            parallel::map(count, |at| [1.0 / bodies[at].mass, 1.0 / bodies[at].inertia.m11]);
        let uneven =
            if parallel::all(count, |at| is_isotropic(&bodies[at].inertia)) { 0 } else { count };
        let inertias = parallel::map(uneven, |at| inverse(&bodies[at].inertia));
        parallel::check(count, |index| {
            let mass = bodies[index].mass;
            require!(
                mass.is_normal() && mass > 0.0,
                "body {index}: mass is {mass}; it must be positive"
            );
            let Some(inverse) = inertias.get(index) else { return Ok(()) };
            require!(
                !inverse.m11.is_nan(),
                "body {index}: inertia is not symmetric positive definite"
            );
            require!(
                inverse.iter().all(|entry| entry.abs() <= 1.0 / f64::MIN_POSITIVE),
                "body {index}: inertia is too small to invert; a principal moment is below 2.2e-308"
            );
            Ok(())
        })?;
        Ok(Self { diagonals, inertias })
    }

    #[inline(always)]
    pub(super) fn are_isotropic(&self) -> bool {
        self.inertias.is_empty()
    }

    /// The inverse mass, and the inverse inertia if that is isotropic.
    #[inline(always)]
    pub(super) fn diagonal(&self, body: u32) -> &[f64; 2] {
        self.diagonals.get(body as usize).unwrap_or(&[0.0; 2])
    }

    #[inline(always)]
    pub(super) fn inertia(&self, body: u32) -> Matrix3<f64> {
        let isotropic = || Matrix3::from_diagonal_element(self.diagonal(body)[1]);
        self.inertias.get(body as usize).copied().unwrap_or_else(isotropic)
    }

    /// The twist that a momentum gives.
    #[inline(always)]
    pub(super) fn twist(&self, body: u32, [linear, angular]: &Pair) -> Pair {
        let [mass, moment] = *self.diagonal(body);
        [
            linear * mass,
            self.inertias.get(body as usize).map_or(angular * moment, |it| it * angular),
        ]
    }
}

#[inline]
fn is_isotropic(inertia: &Matrix3<f64>) -> bool {
    let size = inertia.m11;
    size.is_normal() && size > 0.0 && *inertia == Matrix3::from_diagonal_element(size)
}

/// NaN unless the `inertia` is symmetric positive definite.
fn inverse(inertia: &Matrix3<f64>) -> Matrix3<f64> {
    if is_isotropic(inertia) {
        return Matrix3::from_diagonal_element(1.0 / inertia.m11);
    }
    let size = inertia.amax();
    let unit = inertia / size;
    let symmetric = (unit - unit.transpose()).amax() <= SHAPE_TOLERANCE;
    let minors = [unit.m11, unit.m11 * unit.m22 - unit.m12 * unit.m21, unit.determinant()];
    let definite = symmetric && size.is_normal() && minors.iter().all(|&minor| minor > 0.0);
    unit.try_inverse().filter(|_| definite).map_or(Matrix3::repeat(f64::NAN), |it| it / size)
}
