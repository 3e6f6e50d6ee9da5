//! Thin triangle meshes.
//!
//! The corners of a solid meet the faces of the mesh, and its faces meet the mesh's folds and
//! borders. An edge or a vertex pushes only in directions that lead away from all its triangles, so
//! nothing trips over the seams of a flat or hollow surface.

use std::collections::{BTreeMap, HashMap};

use nalgebra::Matrix3;
use parry3d_f64::bounding_volume::Aabb;
use parry3d_f64::partitioning::{Bvh, BvhBuildStrategy};

use super::convex::{Convex, Solid, direction_and_length, from_segment, sides};
use super::separation::to_parry;
use super::{Touch, manifold, tangent_to};
use crate::Vector;
use crate::error::{Checked, require};

/// Angles and relative lengths below this are rounding.
const ROUNDING: f64 = 1e-7;
/// The sine of the angle by which a flat face that rests on an edge may lean over the mesh.
const LEAN: f64 = 0.02;

#[derive(Debug)]
pub(crate) struct Mesh {
    vertices: Vec<Vertex>,
    triangles: Vec<Triangle>,
    tree: Bvh,
    pub(super) radius: f64,
}

#[derive(Debug)]
struct Vertex {
    point: Vector,
    /// The direction of each edge that leaves it.
    spokes: Vec<Vector>,
}

#[derive(Debug)]
struct Triangle {
    corners: [usize; 3],
    normal: Vector,
    /// The folds and borders that no earlier triangle has.
    edges: Vec<Edge>,
}

#[derive(Debug)]
struct Edge {
    ends: [usize; 2],
    /// The direction from the edge into each of its triangles.
    wings: Vec<Vector>,
}

fn leads_away(normal: &Vector, directions: &[Vector], tolerance: f64) -> bool {
    directions.iter().all(|direction| direction.dot(normal) <= tolerance)
}

impl Mesh {
    pub(super) fn new(points: &[Vector], indices: &[[u32; 3]]) -> Checked<Self> {
        // Exporters often repeat a vertex for each triangle. Adding 0 turns −0 into 0.
        let mut first_at = HashMap::new();
        let weld = |(index, point): (usize, &Vector)| {
            *first_at.entry(point.map(|value| (value + 0.0).to_bits())).or_insert(index)
        };
        let welded: Vec<usize> = points.iter().enumerate().map(weld).collect();
        let mut triangles = Vec::new();
        let mut edges: BTreeMap<[usize; 2], (usize, Vec<Vector>)> = BTreeMap::new();
        for corners in indices.iter().map(|corners| corners.map(|at| welded[at as usize])) {
            let [a, b, c] = corners.map(|corner| points[corner]);
            let least = f64::EPSILON * (b - a).norm() * (c - a).norm();
            let Some(normal) = (b - a).cross(&(c - a)).try_normalize(least) else { continue };
            for [from, to] in sides(&corners) {
                let edge =
                    edges.entry([from.min(to), from.max(to)]).or_insert((triangles.len(), vec![]));
                edge.1.push(normal.cross(&(points[to] - points[from])).normalize());
            }
            triangles.push(Triangle { corners, normal, edges: Vec::new() });
        }
        require!(!triangles.is_empty(), "its surface has no area");

        let mut vertices: Vec<Vertex> =
            points.iter().map(|&point| Vertex { point, spokes: vec![] }).collect();
        for (ends, (owner, wings)) in edges {
            let along = (points[ends[1]] - points[ends[0]]).normalize();
            vertices[ends[0]].spokes.push(along);
            vertices[ends[1]].spokes.push(-along);
            if !matches!(wings[..], [one, other] if (one + other).norm() <= ROUNDING) {
                triangles[owner].edges.push(Edge { ends, wings });
            }
        }
        let bounds = |triangle: &Triangle| {
            Aabb::from_points(triangle.corners.map(|at| to_parry(points[at])))
        };
        let boxes: Vec<Aabb> = triangles.iter().map(bounds).collect();
        let tree = Bvh::from_leaves(BvhBuildStrategy::default(), &boxes);
        let radius = points.iter().map(Vector::norm).fold(0.0, f64::max);
        Ok(Self { vertices, triangles, tree, radius })
    }

    pub(super) fn touch(&self, solid: &Solid, reach: f64, emit: &mut dyn FnMut(Touch)) {
        let limit = solid.shape.radius() + reach;
        let around =
            Aabb::from_half_extents(to_parry(solid.center), to_parry(Vector::repeat(limit)));
        // Neighbouring triangles find the same contact on the seam between them.
        let mut found: Vec<Touch> = Vec::new();
        let mut emit_once = |touch: Touch| {
            let same = |other: &Touch| {
                (other.point - touch.point).norm() <= ROUNDING * limit
                    && (other.normal - touch.normal).norm() <= LEAN
            };
            if touch.gap <= reach && !found.iter().any(same) {
                found.push(touch);
                emit(touch);
            }
        };
        for index in self.tree.intersect_aabb(&around) {
            let triangle = &self.triangles[index as usize];
            self.touch_face(triangle, solid, &mut emit_once);
            for edge in &triangle.edges {
                let ends = edge.ends.map(|end| self.vertices[end].point);
                match (from_segment(ends, solid.center), solid.shape) {
                    ((_, distance), _) if distance > limit => {}
                    ((normal, distance), &Convex::Sphere { radius }) => {
                        let touch = Touch::of_ball(solid.center, radius, normal, distance);
                        self.offer(edge, touch, ROUNDING, &mut emit_once);
                    }
                    _ => touch_segment(ends, solid, reach, &mut |touch| {
                        self.offer(edge, touch, LEAN, &mut emit_once);
                    }),
                }
            }
        }
    }

    fn touch_face(&self, triangle: &Triangle, solid: &Solid, emit: &mut impl FnMut(Touch)) {
        let corners = triangle.corners.map(|corner| self.vertices[corner].point);
        let signed = triangle.normal.dot(&(solid.center - corners[0]));
        let (normal, center_height) = (triangle.normal * signed.signum(), signed.abs());
        solid.for_each_lowest(&normal, |point| {
            // A point behind the plane has pierced this triangle only if its line to the centre
            // does. Otherwise the solid merely reaches round an edge.
            let height = normal.dot(&(point - corners[0]));
            let share = if height < 0.0 { height / (height - center_height) } else { 0.0 };
            let probe = point.lerp(&solid.center, share);
            let within = |[from, to]: [Vector; 2]| {
                let side = to - from;
                triangle.normal.cross(&side).dot(&(probe - from)) >= -ROUNDING * side.norm_squared()
            };
            if sides(&corners).all(within) {
                emit(Touch::of_ball(point, solid.shape.margin(), normal, height));
            }
        });
    }

    /// Emits a contact with an edge unless a neighbouring part of the mesh shields it.
    fn offer(&self, edge: &Edge, touch: Touch, tolerance: f64, emit: &mut impl FnMut(Touch)) {
        let [start, end] = edge.ends.map(|end| &self.vertices[end]);
        let (along, foot) =
            (end.point - start.point, touch.point - touch.normal * (0.5 * touch.gap));
        let directions = match along.dot(&(foot - start.point)) / along.norm_squared() {
            share if share <= ROUNDING => &start.spokes,
            share if share >= 1.0 - ROUNDING => &end.spokes,
            _ => &edge.wings,
        };
        if leads_away(&touch.normal, directions, tolerance) {
            emit(touch);
        }
    }
}

fn touch_segment(
    [start, end]: [Vector; 2],
    solid: &Solid,
    reach: f64,
    emit: &mut dyn FnMut(Touch),
) {
    let (axis, length) = direction_and_length(end - start);
    let axes = Matrix3::from_columns(&[tangent_to(&axis), axis.cross(&tangent_to(&axis)), axis]);
    let shape = Convex::Capsule { radius: 0.0, half: 0.5 * length };
    manifold::touch(
        &Solid { shape: &shape, center: start.lerp(&end, 0.5), axes },
        solid,
        reach,
        emit,
    );
}
