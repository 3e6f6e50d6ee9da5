//! Every law as one equation, `γ = P(γ − ρu)` for any ρ > 0, and the derivative of `P`.
//!
//! Under a convex law `P` is the projection on the cone. Under Coulomb's it is the map of Alart
//! and Curnier (1991): `P_n = max(0, z_n)`, and `P_t` projects `z_t` on the disc or polygon of
//! radius `μP_n`.

use std::array::from_fn;

use signorini_problem::{Cone, Law, Projector};
use signorini_sparse::block::{Block, identity};

use super::{dot, minus, slip};

/// A point whose tangent is this near the round cone, relatively, is on an edge of the pyramid.
const ON_EDGE: f64 = 1e-12;

/// `P` for one law. Its vectors have `B` entries, of which those beyond the cone's rows are zero.
#[derive(Clone, Debug)]
pub(crate) struct ConeMap {
    coulomb: bool,
    projector: Projector,
}

impl ConeMap {
    pub(crate) fn new(law: Law) -> Self {
        Self { coulomb: law.is_coulomb(), projector: Projector::new(law) }
    }

    pub(crate) fn projector(&self) -> &Projector {
        &self.projector
    }

    /// Whether the law is Coulomb's, under which normal and tangents may have different steps ρ.
    pub(crate) fn is_coulomb(&self) -> bool {
        self.coulomb
    }

    /// The judge's `e_i`, for a cone whose `g_i` is 1.
    #[inline]
    pub(crate) fn error<const B: usize>(&self, cone: Cone, x: &[f64; B], u: &[f64; B]) -> [f64; B] {
        if matches!(cone, Cone::Bilateral { .. }) {
            return *u;
        }
        let mut z = minus(x, u);
        z[0] -= self.projector.shift(cone, u);
        self.projector.project(cone, &mut z);
        minus(x, &z)
    }

    /// `P(z)`.
    #[inline]
    pub(crate) fn apply<const B: usize>(&self, cone: Cone, mut z: [f64; B]) -> [f64; B] {
        match cone.mu() {
            Some(_) if self.coulomb && z[0] <= 0.0 => [0.0; B],
            Some(_) if self.coulomb && self.is_faceted(cone) => self.on_polygon(cone, z).0,
            Some(mu) if self.coulomb => {
                let (radius, slip) = (mu * z[0], slip(&z));
                if slip > radius {
                    let shrink = radius / slip;
                    z[1..].iter_mut().for_each(|tangent| *tangent *= shrink);
                }
                z
            }
            _ => {
                self.projector.project(cone, &mut z);
                z
            }
        }
    }

    /// An element of the generalised derivative of `P` at `z`; `None` stands for zero, which is
    /// the case of an open contact.
    #[inline]
    pub(crate) fn derivative<const B: usize>(&self, cone: Cone, z: &[f64; B]) -> Option<Block<B>> {
        let Some(mu) = cone.mu() else {
            return (cone != Cone::Unilateral || z[0] > 0.0).then(|| identity(1.0));
        };
        if self.is_faceted(cone) {
            return match self.coulomb {
                true => (z[0] > 0.0).then(|| self.on_polygon(cone, *z).1),
                false => pyramid_derivative(mu, z, &self.apply(cone, *z)),
            };
        }
        let slip = slip(z);
        let normal = if self.coulomb { z[0] } else { (z[0] + mu * slip) / (1.0 + mu * mu) };
        if normal <= 0.0 {
            return None;
        }
        if slip <= mu * z[0] {
            // Without friction the tangent stays zero wherever z moves.
            let free = |i: usize, j: usize| f64::from(i == j && (i == 0 || mu > 0.0));
            return Some(from_fn(|i| from_fn(|j| free(i, j))));
        }
        // P = normal·edge. The edge turns with z_t, and the normal has this gradient.
        let t: [f64; B] = from_fn(|i| if i == 0 { 0.0 } else { z[i] / slip });
        let edge: [f64; B] = from_fn(|i| if i == 0 { 1.0 } else { mu * t[i] });
        let gradient: [f64; B] = match self.coulomb {
            true => from_fn(|j| f64::from(j == 0)),
            false => edge.map(|entry| entry / (1.0 + mu * mu)),
        };
        let shrink = mu * normal / slip;
        let turn = |i: usize, j: usize| shrink * (f64::from(i == j && i > 0) - t[i] * t[j]);
        Some(from_fn(|i| from_fn(|j| edge[i] * gradient[j] + turn(i, j))))
    }

    fn is_faceted(&self, cone: Cone) -> bool {
        matches!(cone, Cone::Friction { .. }) && !self.projector.edges().is_empty()
    }

    /// Coulomb's `P` on a pyramid and its derivative, for `z_n > 0`.
    fn on_polygon<const B: usize>(&self, cone: Cone, z: [f64; B]) -> ([f64; B], Block<B>) {
        let (mu, corners) = (cone.mu().unwrap_or(0.0), self.projector.edges());
        let tangent = [z[1], z[2]];
        let turns = tangent[1].atan2(tangent[0]) / std::f64::consts::TAU + 1.0;
        let sector = (turns * corners.len() as f64) as usize;
        let [from, to] = [sector, sector + 1].map(|j| corners[j % corners.len()].map(|x| mu * x));
        let (side, offset) = (minus(&to, &from), minus(&tangent, &from.map(|x| x * z[0])));
        if side[0] * offset[1] > side[1] * offset[0] {
            return (z, identity(1.0));
        }
        // P_t = z_n·base + along·(along·z_t), where `along` is zero at a corner.
        let (reach, squared) = (dot(&offset, &side), dot(&side, &side));
        let (base, along) = match reach {
            _ if reach <= 0.0 => (from, [0.0; 2]),
            _ if reach >= squared * z[0] => (to, [0.0; 2]),
            _ => (from_fn(|k| 0.5 * (from[k] + to[k])), side.map(|x| x / squared.sqrt())),
        };
        let entry = |i: usize, j: usize| match (i, j) {
            (0, _) => f64::from(j == 0),
            (_, 0) => base[i - 1],
            _ => along[i - 1] * along[j - 1],
        };
        let derivative: Block<B> = from_fn(|i| from_fn(|j| entry(i, j)));
        (derivative.map(|row| dot(&row, &z)), derivative)
    }
}

/// The orthogonal projector on the face, edge or interior of the pyramid that holds `nearest`.
fn pyramid_derivative<const B: usize>(
    mu: f64,
    z: &[f64; B],
    nearest: &[f64; B],
) -> Option<Block<B>> {
    let onto = |v: &[f64; B]| -> Block<B> { from_fn(|i| from_fn(|j| v[i] * v[j] / dot(v, v))) };
    let outward = minus(z, nearest);
    if nearest[0] <= 0.0 {
        None
    } else if slip(nearest) >= (1.0 - ON_EDGE) * mu * nearest[0] {
        Some(onto(nearest))
    } else if dot(&outward, &outward) == 0.0 {
        Some(identity(1.0))
    } else {
        let (whole, off) = (identity::<B>(1.0), onto(&outward));
        Some(from_fn(|i| minus(&whole[i], &off[i])))
    }
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;
    use crate::islands::{norm, plus};

    /// Every law on every cone, at random points, which miss the kinks of `P`.
    fn for_samples(check: impl Fn(&ConeMap, Cone, [f64; 3])) {
        let mut random = ChaCha8Rng::seed_from_u64(1991);
        let friction =
            [0.0, 0.3, 2.0].map(|mu| [Cone::Friction { mu }, Cone::PlanarFriction { mu }]);
        let others = [Cone::Unilateral, Cone::Bilateral { rows: 3 }];
        for law in [Law::CONVEX, Law::COULOMB] {
            for facets in [None, Some(3), Some(8)] {
                let map = ConeMap::new(law.with_facets(facets).unwrap());
                for &cone in friction.as_flattened().iter().chain(&others).cycle().take(2000) {
                    let z = from_fn(|row| {
                        f64::from(row < cone.rows()) * random.random_range(-1.0..1.0)
                    });
                    check(&map, cone, z);
                }
            }
        }
    }

    #[test]
    fn the_derivative_matches_finite_differences() {
        const STEP: f64 = 1e-7;
        for_samples(|map, cone, z| {
            let derivative = map.derivative(cone, &z).unwrap_or_default();
            for (column, axis) in identity::<3>(1.0).iter().enumerate().take(cone.rows()) {
                let [ahead, behind] =
                    [STEP, -STEP].map(|step| map.apply(cone, plus(&z, step, axis)));
                let slope = minus(&ahead, &behind).map(|change| change / (2.0 * STEP));
                let error = norm([minus(&slope, &derivative.map(|row| row[column]))]);
                assert!(error < 1e-6, "{cone:?} at {z:?}");
            }
        });
    }

    /// `γ = P(z)` and `u = γ − z` have `γ = P(γ − u)`.
    #[test]
    fn a_fixed_point_obeys_the_law() {
        for_samples(|map, cone, z| {
            let impulse = map.apply(cone, z);
            let error = map.error(cone, &impulse, &minus(&impulse, &z));
            assert!(norm([error]) < 1e-14, "{cone:?} at {z:?}");
        });
    }
}
