//! One closed surface with its cavities, and where a line passes through it.

use parry3d_f64::bounding_volume::Aabb;
use parry3d_f64::math::Vector as ParryVector;
use parry3d_f64::partitioning::{Bvh, BvhBuildStrategy};

use super::{Triangle, area_vector, bounds, corners, sides};
use crate::Vector;

/// No edge of a part is likely to lie in a plane with this direction and a corner of a cut.
const SKEW: Vector = Vector::new(0.372_913_571_3, 0.518_446_029_7, 0.769_507_341_1);

/// Where a line enters a solid and where it leaves, as multiples of its direction.
pub(crate) type Span = [f64; 2];

/// What is left of `span` where `height + t·slope` is not positive.
pub(crate) fn below([start, end]: Span, height: f64, slope: f64) -> Option<Span> {
    let span = match slope {
        0.0 if height > 0.0 => return None,
        0.0 => [start, end],
        _ if slope > 0.0 => [start, end.min(-height / slope)],
        _ => [start.max(-height / slope), end],
    };
    (span[0] <= span[1]).then_some(span)
}

pub(crate) struct Lump {
    triangles: Vec<[Vector; 3]>,
    tree: Bvh,
}

impl Lump {
    pub fn new(vertices: &[Vector], triangles: &[Triangle]) -> Self {
        let triangles: Vec<_> = triangles.iter().map(|it| corners(vertices, it)).collect();
        let enclose = |corners: &[Vector; 3]| {
            Aabb::from_points(corners.map(|at| ParryVector::new(at.x, at.y, at.z)))
        };
        let boxes: Vec<Aabb> = triangles.iter().map(enclose).collect();
        Self { tree: Bvh::from_leaves(BvhBuildStrategy::default(), &boxes), triangles }
    }

    pub fn bounds(&self) -> [Vector; 2] {
        bounds(self.triangles.as_flattened())
    }

    pub fn contains(&self, point: Vector) -> bool {
        let mut spans = Vec::new();
        self.pierce(point, SKEW, &mut spans);
        spans.iter().any(|&[start, end]| start < 0.0 && 0.0 < end)
    }

    /// Adds the stretches of the line `origin + t·direction` that lie in it.
    pub fn pierce(&self, origin: Vector, direction: Vector, spans: &mut Vec<Span>) {
        let meets = |Aabb { mins, maxs }: Aabb| {
            let slab = |span, k: usize| {
                let span = below(span, origin[k] - maxs[k], direction[k])?;
                below(span, mins[k] - origin[k], -direction[k])
            };
            (0..3).try_fold([f64::NEG_INFINITY, f64::INFINITY], slab).is_some()
        };
        let crossing = |leaf: u32| {
            let corners = self.triangles[leaf as usize].map(|corner| corner - origin);
            let (normal, slope) = (area_vector(corners), area_vector(corners).dot(&direction));
            let is_inside =
                sides(&corners).all(|[from, to]| from.cross(&to).dot(&direction) * slope > 0.0);
            is_inside.then(|| normal.dot(&corners[0]) / slope)
        };
        let mut crossings: Vec<f64> =
            self.tree.leaves(|node| meets(node.aabb())).filter_map(crossing).collect();
        crossings.sort_by(f64::total_cmp);
        spans.extend(crossings.as_chunks().0);
    }
}
