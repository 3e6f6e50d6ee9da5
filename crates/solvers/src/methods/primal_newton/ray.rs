//! The projection on a round cone along a line, from a few scalars.
//!
//! On the line `z − t·a`, the normal part n is linear in t and the squared length `s²` of the other part
//! is quadratic. Half the squared length of the projection is
//!
//! ```text
//! (n² + s²)/2  inside the cone,     (n + μs)²/(2(1 + μ²))  beside it,     0  behind it
//! ```
//!
//! so a trial of the line search costs one root, however many rows the cone has.

use signorini_problem::Shape;

#[derive(Clone, Copy)]
pub(super) struct Ray {
    mu: f64,
    /// The normal parts of z and a.
    normals: [f64; 2],
    /// `z·z`, `z·a` and `a·a` over the other rows.
    others: [f64; 3],
}

impl Ray {
    /// `None` unless the shape is a round cone of at most one group.
    #[inline]
    pub(super) fn new<const B: usize>(shape: &Shape, z: &[f64; B], a: &[f64; B]) -> Option<Self> {
        let Shape::Round(round) = shape else { return None };
        let sum = |x: &[f64; B], y: &[f64; B]| (1..B).map(|k| x[k] * y[k]).sum();
        let (mut groups, others) = (round.groups(), [sum(z, z), sum(z, a), sum(a, a)]);
        let mu = groups.next().map_or(0.0, |(_, mu)| mu);
        groups.next().is_none().then_some(Self { mu, normals: [z[0], a[0]], others })
    }

    /// `a·Π` and `a·Π′·a` at `z − t·a`.
    #[inline]
    pub(super) fn at(self, t: f64) -> [f64; 2] {
        let Self { mu, normals: [z, a], others: [zz, za, aa] } = self;
        let (normal, overlap) = (z - t * a, za - t * aa);
        let length = (zz - t * (za + overlap)).max(0.0).sqrt();
        let pressure = (normal + mu * length) / (1.0 + mu * mu);
        if pressure <= 0.0 {
            [0.0; 2]
        } else if length > mu * normal {
            let (rate, shrink) = (overlap / length, mu * pressure / length);
            let along = a + mu * rate;
            [pressure * along, along * along / (1.0 + mu * mu) + shrink * (aa - rate * rate)]
        } else {
            [a * normal + overlap, a * a + if mu > 0.0 { aa } else { 0.0 }]
        }
    }
}

#[cfg(test)]
mod tests {
    use signorini_problem::{Cone, Law, Projector};
    use signorini_sparse::block::apply;

    use super::Ray;
    use crate::arithmetic::{dot, plus};

    #[test]
    fn a_ray_agrees_with_the_projection_inside_beside_and_behind_the_cone() {
        let (projector, z, a) = (Projector::new(Law::CONVEX), [3.0, 0.2, -0.1], [1.0, 0.1, 0.3]);
        for mu in [0.0, 0.4, 2.0] {
            let shape = projector.shape(Cone::Friction { mu });
            for t in [0.0, 1.0, 2.9, 3.2, 30.0] {
                let point = plus(&z, -t, &a);
                let bend =
                    projector.derivative(&shape, &point).map_or(0.0, |it| dot(&a, &apply(&it, &a)));
                let found = Ray::new(&shape, &z, &a).unwrap().at(t);
                assert!((found[0] - dot(&a, &projector.nearest(&shape, point))).abs() < 1e-12);
                assert!((found[1] - bend).abs() < 1e-12);
            }
        }
    }
}
