//! Convex shapes, each a *core* with a *margin* around it: a sphere's core is a point, a capsule's
//! a segment, and the others have no margin.

use std::f64::consts::FRAC_1_SQRT_2;
use std::sync::Arc;

use nalgebra::{Isometry3, Matrix3};

use super::Polytope;
use crate::Vector;
use crate::geometry::{Span, below};

/// A cylinder stands on its cap while the cosine of its tilt is above this.
const STANDING: f64 = 0.9;
/// Below this sine of its tilt, a cap's lowest point is rounding noise, and is left out.
const LEVEL: f64 = 1e-4;
/// The points of a cap's rim that carry it. They turn with the body, so their impulses last.
const RIM: [[f64; 2]; 8] = {
    let s = FRAC_1_SQRT_2;
    [[1.0, 0.0], [s, s], [0.0, 1.0], [-s, s], [-1.0, 0.0], [-s, -s], [0.0, -1.0], [s, -s]]
};

/// Centred on the origin, with z as its axis; `half` is half the length of the core.
#[derive(Clone, Debug)]
pub(crate) enum Convex {
    Sphere { radius: f64 },
    Capsule { radius: f64, half: f64 },
    Cylinder { radius: f64, half: f64 },
    Polytope(Arc<Polytope>),
}

/// A convex shape at a pose.
#[derive(Clone, Copy)]
pub(super) struct Solid<'a> {
    pub shape: &'a Convex,
    pub center: Vector,
    pub axes: Matrix3<f64>,
}

/// Takes z as the direction of the zero vector.
#[inline]
pub(super) fn direction_and_length(vector: Vector) -> (Vector, f64) {
    let length = vector.norm();
    (if vector.norm_squared().is_normal() { vector * (1.0 / length) } else { Vector::z() }, length)
}

/// The direction away from the z axis, x if on it, and the distance from it.
#[inline]
pub(super) fn radial(point: &Vector) -> (Vector, f64) {
    let flat = Vector::new(point.x, point.y, 0.0);
    if flat.norm_squared().is_normal() { direction_and_length(flat) } else { (Vector::x(), 0.0) }
}

impl Convex {
    #[inline]
    pub(super) fn margin(&self) -> f64 {
        match *self {
            Self::Sphere { radius } | Self::Capsule { radius, .. } => radius,
            _ => 0.0,
        }
    }

    /// Of the smallest ball around the origin that holds it.
    pub(super) fn radius(&self) -> f64 {
        match *self {
            Self::Sphere { radius } => radius,
            Self::Capsule { radius, half } => radius + half,
            Self::Cylinder { radius, half } => radius.hypot(half),
            Self::Polytope(ref polytope) => polytope.radius,
        }
    }

    /// The radius of the largest ball around the origin that it holds.
    #[inline]
    pub(super) fn half_thickness(&self) -> f64 {
        match *self {
            Self::Cylinder { radius, half } => radius.min(half),
            Self::Polytope(ref polytope) => polytope.half_thickness,
            _ => self.margin(),
        }
    }

    /// Half the edges of the smallest box around the origin that holds it.
    #[inline]
    pub(super) fn extents(&self) -> Vector {
        match *self {
            Self::Sphere { radius } => Vector::repeat(radius),
            Self::Capsule { radius, half } => Vector::new(radius, radius, half + radius),
            Self::Cylinder { radius, half } => Vector::new(radius, radius, half),
            Self::Polytope(ref polytope) => polytope.extents,
        }
    }

    /// The least and the greatest corner of the box around it.
    pub(crate) fn bounds(&self) -> [Vector; 2] {
        let reach = |axis: usize, sign: f64| {
            self.support(&Vector::ith(axis, sign))[axis] + sign * self.margin()
        };
        [-1.0, 1.0].map(|sign| Vector::from_fn(|axis, _| reach(axis, sign)))
    }

    /// The stretch of the line `origin + t·direction` that lies in it.
    pub(crate) fn pierce(&self, origin: Vector, direction: Vector) -> Option<Span> {
        const WHOLE: Span = [f64::NEG_INFINITY, f64::INFINITY];
        let within = |origin: Vector, direction: Vector, radius: f64| {
            let speed = direction.norm_squared();
            if !speed.is_normal() {
                return (origin.norm() <= radius).then_some(WHOLE);
            }
            let middle = -origin.dot(&direction) / speed;
            let square = (radius * radius - (origin + direction * middle).norm_squared()) / speed;
            (square >= 0.0).then(|| [middle - square.sqrt(), middle + square.sqrt()])
        };
        let shaft = |radius: f64, half: f64| {
            let [flat, along] = [origin, direction].map(|it| Vector::new(it.x, it.y, 0.0));
            let span = below(within(flat, along, radius)?, origin.z - half, direction.z)?;
            below(span, -origin.z - half, -direction.z)
        };
        match *self {
            Self::Sphere { radius } => within(origin, direction, radius),
            Self::Cylinder { radius, half } => shaft(radius, half),
            Self::Capsule { radius, half } => {
                let ends =
                    [-half, half].map(|z| within(origin - Vector::z() * z, direction, radius));
                let parts = ends.into_iter().chain([shaft(radius, half)]).flatten();
                parts.reduce(|one, other| [one[0].min(other[0]), one[1].max(other[1])])
            }
            Self::Polytope(ref polytope) => polytope.faces.iter().try_fold(WHOLE, |span, face| {
                below(span, face.clearance(&origin), face.normal.dot(&direction))
            }),
        }
    }

    /// The outward normal at the surface point nearest to `point`, and the signed distance. It may
    /// give up on a distance above `limit`.
    pub(super) fn distance_to(&self, point: Vector, limit: f64) -> Option<(Vector, f64)> {
        let (normal, distance) = match *self {
            Self::Sphere { .. } => direction_and_length(point),
            Self::Capsule { half, .. } if point.z.abs() <= half => radial(&point),
            Self::Capsule { half, .. } => {
                direction_and_length(point - Vector::z() * half.copysign(point.z))
            }
            Self::Cylinder { radius, half } => {
                let ((outward, from_axis), up) = (radial(&point), Vector::z() * point.z.signum());
                match (from_axis - radius, point.z.abs() - half) {
                    (side, cap) if side > 0.0 && cap > 0.0 => {
                        direction_and_length(outward * side + up * cap)
                    }
                    (side, cap) if side > cap => (outward, side),
                    (_, cap) => (up, cap),
                }
            }
            Self::Polytope(ref polytope) => polytope.distance_to(point, limit)?,
        };
        Some((normal, distance - self.margin()))
    }

    /// Calls `visit` with each flat face's outward normal, and its height along that normal.
    #[inline]
    pub(super) fn try_for_each_face(
        &self,
        mut visit: impl FnMut(Vector, f64) -> Option<()>,
    ) -> Option<()> {
        match *self {
            Self::Cylinder { half, .. } => {
                visit(Vector::z(), half).and_then(|()| visit(-Vector::z(), half))
            }
            Self::Polytope(ref polytope) => {
                polytope.faces.iter().try_for_each(|face| visit(face.normal, face.height))
            }
            _ => Some(()),
        }
    }

    #[inline]
    fn support(&self, direction: &Vector) -> Vector {
        match *self {
            Self::Sphere { .. } => Vector::zeros(),
            Self::Capsule { half, .. } => Vector::z() * half.copysign(direction.z),
            Self::Cylinder { radius, half } => {
                radial(direction).0 * radius + Vector::z() * half.copysign(direction.z)
            }
            Self::Polytope(ref polytope) => polytope.vertices[polytope.farthest(direction)],
        }
    }

    /// Gives `visit` the corners of the feature that faces `direction`, and returns a face's normal.
    #[inline]
    fn feature(&self, direction: &Vector, mut visit: impl FnMut(Vector)) -> Option<Vector> {
        let mut ends = |middle: Vector, half: f64| {
            visit(middle - Vector::z() * half);
            visit(middle + Vector::z() * half);
        };
        match *self {
            Self::Sphere { .. } => visit(Vector::zeros()),
            Self::Capsule { half, .. } => ends(Vector::zeros(), half),
            Self::Cylinder { radius, half } if direction.z.abs() < STANDING => {
                ends(radial(direction).0 * radius, half);
            }
            Self::Cylinder { radius, half } => {
                let (normal, (lowest, tilt)) =
                    (Vector::z() * direction.z.signum(), radial(direction));
                let rim = RIM.map(|[x, y]| Vector::new(x, y, 0.0));
                let left_of = |at: usize| rim[at % RIM.len()].cross(&lowest).z;
                for (at, corner) in rim.iter().enumerate() {
                    visit(corner * radius + normal * half);
                    if tilt > LEVEL && left_of(at) > LEVEL && left_of(at + 1) < -LEVEL {
                        visit(lowest * radius + normal * half);
                    }
                }
                return Some(normal);
            }
            Self::Polytope(ref polytope) => {
                let face = polytope.face_towards(direction);
                polytope.corners(face).for_each(visit);
                return Some(face.normal);
            }
        }
        None
    }
}

impl<'a> Solid<'a> {
    #[inline]
    pub fn new(shape: &'a Convex, pose: &Isometry3<f64>) -> Self {
        let axes = pose.rotation.to_rotation_matrix().into_inner();
        Self { shape, center: pose.translation.vector, axes }
    }

    pub fn moved(&self, shift: Vector) -> Self {
        Self { center: self.center + shift, ..*self }
    }

    /// A direction in its own axes. Unlike `tr_mul`, this is inlined.
    #[inline]
    pub fn unturned(&self, direction: &Vector) -> Vector {
        let along = |axis: usize| self.axes.column(axis).dot(direction);
        Vector::new(along(0), along(1), along(2))
    }

    /// A point in its own frame.
    #[inline]
    pub fn local(&self, point: &Vector) -> Vector {
        self.unturned(&(point - self.center))
    }

    /// The point of the core that is farthest along `direction`.
    #[inline]
    pub fn support(&self, direction: &Vector) -> Vector {
        self.center + self.axes * self.shape.support(&self.unturned(direction))
    }

    /// Gives `visit` the corners of the face, edge or point of the core that faces the unit vector
    /// `direction`, in order around it. Returns the outward normal of a face.
    #[inline]
    pub fn feature(&self, direction: &Vector, mut visit: impl FnMut(Vector)) -> Option<Vector> {
        let place = |corner: Vector| visit(self.center + self.axes * corner);
        Some(self.axes * self.shape.feature(&self.unturned(direction), place)?)
    }

    /// Calls `visit` with the points of the core that a plane with this normal might carry.
    pub fn for_each_lowest(&self, normal: &Vector, mut visit: impl FnMut(Vector)) {
        match self.shape {
            Convex::Sphere { .. } => visit(self.center),
            Convex::Polytope(polytope) => {
                polytope.vertices.iter().for_each(|vertex| visit(self.center + self.axes * vertex));
            }
            _ => _ = self.feature(&-normal, visit),
        }
    }
}

/// The direction and distance from the segment between `ends` to `point`.
pub(super) fn from_segment([start, end]: [Vector; 2], point: Vector) -> (Vector, f64) {
    let share = (point - start).dot(&(end - start)) / (end - start).norm_squared();
    direction_and_length(point - start.lerp(&end, share.clamp(0.0, 1.0)))
}
