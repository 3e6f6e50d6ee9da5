//! `nsgs-sphere`: each contact in closed form, where `N_ii = diag(a, c, c)` as between spheres.
//!
//! ```text
//! z = γ − N_ii⁻¹u     coulomb:  γ_n = max(0, z_n),  γ_t = z_t shortened to μγ_n
//!                     convex:   γ = the point of the cone nearest z in the metric of N_ii
//! ```
//!
//! Source: section 4.5 of Renouf and Acary (2006), their reference. Laws: both round ones; the
//! source has only Coulomb's. Any other block is declined.

use nalgebra::{Matrix3, Vector3};
use signorini_problem::{
    Extension, Iteration, Law, OptionError, Options, Problem, Solver, Unsupported,
};

use super::{Contact, ContactSolver, Layout, SCALAR_EXTENSIONS};
use crate::requirements::{dense_assembly_seconds, require_round};

/// How far a block may be from that shape, relative to its size: what a file of seven digits does
/// to it. The difference slows the sweep by as little, and does not move its solutions.
const SHAPE_TOLERANCE: f64 = 1e-6;

/// Block Gauss-Seidel with the closed form for spheres.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct NsgsSphere;

impl NsgsSphere {
    /// It has no parameters.
    pub fn from_options(_: &mut Options) -> Result<Self, OptionError> {
        Ok(Self)
    }
}

impl Solver for NsgsSphere {
    fn supports(&self, extension: Extension) -> bool {
        SCALAR_EXTENSIONS.contains(&extension)
    }

    fn uninterruptible_seconds(&self, problem: &Problem, _: Law) -> f64 {
        dense_assembly_seconds(problem)
    }

    fn prepare<'p>(
        &self,
        problem: &'p Problem,
        law: Law,
    ) -> Result<Box<dyn Iteration + 'p>, Unsupported> {
        require_round("nsgs-sphere", law)?;
        let layout = Layout::<3>::new(problem, law)?;
        for (_, node, local) in layout.contacts() {
            let (normal, tangent) = (local.matrix.m11, local.matrix.m22);
            let last = if node.rows == 3 { tangent } else { local.matrix.m33 };
            let shape = Matrix3::from_diagonal(&Vector3::new(normal, tangent, last));
            if tangent <= 0.0 || (local.matrix - shape).amax() > SHAPE_TOLERANCE {
                return Err(Unsupported::new(format!(
                    "nsgs-sphere needs diagonal blocks with equal tangent entries, as spheres \
                     have, and the contact at row {} has another: use nsgs-newton",
                    node.start
                )));
            }
        }
        Ok(layout.sweep_with(Self))
    }
}

impl ContactSolver for NsgsSphere {
    #[inline]
    fn solve(&mut self, contact: &Contact<'_>) -> Option<Vector3<f64>> {
        let (normal, tangent) = (contact.local.inverse.m11, contact.local.inverse.m22);
        let steps = Vector3::new(normal, tangent, tangent);
        let point = contact.impulse - contact.velocity.component_mul(&steps);
        // Shrinking the normal axis by √(c/a) makes the metric Euclidean and the cone wider. Alart
        // and Curnier's map is the same in any such metric.
        let factors = Vector3::new((tangent / normal).sqrt(), 1.0, 1.0);
        let (shape, point) =
            (contact.node.shape.scaled(factors.as_slice()), point.component_mul(&factors));
        Some(
            Vector3::from(contact.projector.map::<3>(&shape, point.into())).component_div(&factors),
        )
    }
}
