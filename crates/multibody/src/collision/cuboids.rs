//! The separation of two cuboids in closed form.
//!
//! The best of fifteen axes is exact if the features that it stands for face each other: a corner and a
//! face, or two edges that cross. Boxes that are apart may also be nearest at a corner and an edge.

use std::array::from_fn;

use super::convex::Solid;
use super::separation::{CLEARANCE, NO_GAIN, Separation};
use crate::Vector;

/// Edges are parallel, and give no axis, while the squared sine of their angle is below this.
const PARALLEL: f64 = 1e-8;
/// So many corners are tried as the nearest, of each box in turn.
const CORNERS: usize = 4;

/// The closed form does not cover this pose, as when level faces overhang each other on all sides.
pub(super) struct Unsettled;

/// The two boxes in the frame of the first.
struct Boxes {
    halves: [Vector; 2],
    center: Vector,
    axes: [Vector; 3],
}

/// A direction from the first box towards the second, and how far apart they are along it.
#[derive(Clone, Copy)]
struct Axis {
    normal: Vector,
    distance: f64,
}

/// As [`separate`](super::separation::separate), for boxes with these half edges.
pub(super) fn separate(
    [first, second]: [&Solid; 2],
    halves: [Vector; 2],
    size: f64,
    limit: f64,
) -> Result<Option<Separation>, Unsettled> {
    let axes = from_fn(|k| first.unturned(&second.axes.column(k).into()));
    let boxes = Boxes { halves, center: first.local(&second.center), axes };
    let faces = boxes.best_faces();
    if faces[0].distance.max(faces[1].distance) > limit {
        return Ok(None);
    }
    let (edges, crossing) = boxes.best_edges();
    let best = faces[0].distance.max(faces[1].distance).max(crossing.distance);
    if best > limit {
        return Ok(None);
    }

    let ties = |axis: &Axis, distance: f64| axis.distance >= distance - NO_GAIN * size;
    let over_face = |side: usize| {
        let Axis { normal, distance } = Some(faces[side]).filter(|face| ties(face, best))?;
        let corner = boxes.support(1 - side, &normal);
        let foot = corner + normal * if side == 0 { -distance } else { distance };
        let is_over = (boxes.nearest(side, &foot) - foot).amax() <= NO_GAIN * size;
        is_over.then_some((faces[side], if side == 0 { corner } else { foot }))
    };
    // A face wins a tie, since its normal is exact.
    let or_face = |(axis, point): (Axis, Vector)| {
        (faces.into_iter().find(|face| ties(face, axis.distance)).unwrap_or(axis), point)
    };
    let across_edges = || {
        let point = ties(&crossing, best).then(|| boxes.crossing(edges, &crossing.normal))??;
        Some(or_face((crossing, point)))
    };
    let from_corner = || {
        let start = faces.into_iter().find(|face| face.distance == best).unwrap_or(crossing);
        (best > 0.0).then(|| boxes.nearest_corner(start.normal, CLEARANCE * size))?.map(or_face)
    };
    let (Axis { normal, distance }, point) = over_face(0)
        .or_else(|| over_face(1))
        .or_else(across_edges)
        .or_else(from_corner)
        .ok_or(Unsettled)?;
    let closest = (first.center + first.axes * point, distance);
    Ok((distance <= limit).then(|| Separation { normal: first.axes * normal, closest }))
}

impl Boxes {
    /// A direction in the axes of the second box.
    #[inline]
    fn unturned(&self, direction: &Vector) -> Vector {
        Vector::from_fn(|k, _| self.axes[k].dot(direction))
    }

    /// The point of the second box that has these coordinates in it.
    #[inline]
    fn placed(&self, own: &Vector) -> Vector {
        self.center + self.axes[0] * own.x + self.axes[1] * own.y + self.axes[2] * own.z
    }

    /// The corner of one box that is farthest towards the other along `normal`.
    #[inline]
    fn support(&self, side: usize, normal: &Vector) -> Vector {
        match side {
            0 => self.halves[0].zip_map(normal, f64::copysign),
            _ => self.placed(&self.halves[1].zip_map(&-self.unturned(normal), f64::copysign)),
        }
    }

    /// The point of one box that is nearest to `point`.
    #[inline]
    fn nearest(&self, side: usize, point: &Vector) -> Vector {
        let within = |own: Vector| {
            own.zip_map(&self.halves[side], |at, half| at.abs().min(half).copysign(at))
        };
        match side {
            0 => within(*point),
            _ => self.placed(&within(self.unturned(&(point - self.center)))),
        }
    }

    /// The best face of each box.
    #[inline]
    fn best_faces(&self) -> [Axis; 2] {
        let ([first, second], spans) = (&self.halves, self.axes.map(|axis| axis.abs()));
        let offset = self.unturned(&self.center);
        let own = self.center.abs()
            - first
            - (spans[0] * second.x + spans[1] * second.y + spans[2] * second.z);
        let other = offset.abs() - second - Vector::from_fn(|k, _| spans[k].dot(first));
        let [i, j] = [greatest(&own), greatest(&other)];
        [
            Axis { normal: Vector::ith(i, 1.0_f64.copysign(self.center[i])), distance: own[i] },
            Axis { normal: self.axes[j] * 1.0_f64.copysign(offset[j]), distance: other[j] },
        ]
    }

    /// The best direction across an edge of each box, and the axes of those two edges.
    #[inline]
    fn best_edges(&self) -> ([usize; 2], Axis) {
        let ([first, second], center, axes) = (&self.halves, &self.center, &self.axes);
        // The squares of the distances, with their signs, order as they do and take no root.
        let (mut edges, mut best) = ([0; 2], f64::NEG_INFINITY);
        for (i, [p, q]) in [[1, 2], [2, 0], [0, 1]].into_iter().enumerate() {
            for (j, [r, s]) in [[1, 2], [2, 0], [0, 1]].into_iter().enumerate() {
                let axis = &axes[j];
                let square = axis[p] * axis[p] + axis[q] * axis[q];
                let apart = (center[q] * axis[p] - center[p] * axis[q]).abs()
                    - (first[p] * axis[q].abs() + first[q] * axis[p].abs())
                    - (second[r] * axes[s][i].abs() + second[s] * axes[r][i].abs());
                let measure = apart * apart.abs() / square;
                if square > PARALLEL && measure > best {
                    (edges, best) = ([i, j], measure);
                }
            }
        }
        let across = Vector::ith(edges[0], 1.0).cross(&axes[edges[1]]);
        let normal = across * (1.0 / across.norm()).copysign(across.dot(center));
        (edges, Axis { normal, distance: best.abs().sqrt().copysign(best) })
    }

    /// Where the second box's edge passes the first's, seen along `normal`, if it does.
    #[inline]
    fn crossing(&self, [i, j]: [usize; 2], normal: &Vector) -> Option<Vector> {
        let mut own = self.support(0, normal);
        let mut other = self.halves[1].zip_map(&-self.unturned(normal), f64::copysign);
        (own[i], other[j]) = (0.0, 0.0);
        let (middle, axis) = (self.placed(&other), &self.axes[j]);
        let (between, cosine) = (middle - own, axis[i]);
        let along = (cosine * between[i] - axis.dot(&between)) / (1.0 - cosine * cosine);
        let is_within = along.abs() <= self.halves[1][j]
            && (between[i] + cosine * along).abs() <= self.halves[0][i];
        is_within.then(|| middle + axis * along)
    }

    /// The way between the boxes and its end on the second, if it starts at a corner and is longer than
    /// `least`. A corner is the nearest point of its box if it is also the farthest along its own way.
    fn nearest_corner(&self, mut normal: Vector, least: f64) -> Option<(Axis, Vector)> {
        for side in (0..CORNERS).map(|trial| trial % 2) {
            let corner = self.support(side, &normal);
            let foot = self.nearest(1 - side, &corner);
            let [from, to] = if side == 0 { [corner, foot] } else { [foot, corner] };
            let distance = Some((to - from).norm()).filter(|&distance| distance > least)?;
            normal = (to - from) * (1.0 / distance);
            if self.support(side, &normal) == corner {
                return Some((Axis { normal, distance }, to));
            }
        }
        None
    }
}

#[inline]
fn greatest(values: &Vector) -> usize {
    let first = usize::from(values.y > values.x);
    if values.z > values[first] { 2 } else { first }
}
