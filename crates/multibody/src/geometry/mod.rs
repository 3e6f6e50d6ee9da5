//! Geometry that is worked out once for a shape, before any step.

mod decompose;
mod faces;
mod hull;
mod lump;
mod moments;
mod surface;

pub(crate) use decompose::decompose;
pub(crate) use faces::flat_faces;
pub(crate) use hull::convex_hull;
pub(crate) use lump::{Lump, Span, below};
pub(crate) use moments::Moments;
pub(crate) use surface::{Closed, Surface, encloses};

use crate::Vector;

/// Indices into a list of points, anticlockwise from outside.
pub(crate) type Triangle = [u32; 3];

#[inline]
pub(crate) fn corners(points: &[Vector], triangle: &Triangle) -> [Vector; 3] {
    triangle.map(|corner| points[corner as usize])
}

/// Along the normal, and twice as long as the area is large.
#[inline]
pub(crate) fn area_vector([a, b, c]: [Vector; 3]) -> Vector {
    (b - a).cross(&(c - a))
}

/// The least and the greatest corner of the box around some points.
pub(crate) fn bounds<'a>(points: impl IntoIterator<Item = &'a Vector>) -> [Vector; 2] {
    let empty = [Vector::repeat(f64::INFINITY), Vector::repeat(f64::NEG_INFINITY)];
    points.into_iter().fold(empty, |[low, high], point| [low.inf(point), high.sup(point)])
}

/// Each corner of a polygon with the next.
pub(crate) fn sides<T: Copy>(corners: &[T]) -> impl Iterator<Item = [T; 2]> + '_ {
    (0..corners.len())
        .map(|at| [corners[at], corners[if at + 1 < corners.len() { at + 1 } else { 0 }]])
}

/// The place and the value of the first of the greatest.
#[inline]
pub(crate) fn greatest(values: impl Iterator<Item = f64>) -> (usize, f64) {
    let better = |best: (usize, f64), next: (usize, f64)| if next.1 > best.1 { next } else { best };
    values.enumerate().fold((0, f64::NEG_INFINITY), better)
}

/// The part of a convex polygon where the affine function `height` is not negative.
pub(crate) fn clip(polygon: &[Vector], height: impl Fn(&Vector) -> f64) -> Vec<Vector> {
    let mut kept = Vec::with_capacity(polygon.len() + 1);
    for [from, to] in sides(polygon) {
        let (start, end) = (height(&from), height(&to));
        if start >= 0.0 {
            kept.push(from);
        }
        if start * end < 0.0 {
            kept.push(from.lerp(&to, start / (start - end)));
        }
    }
    kept
}
