//! Thin triangle meshes.
//!
//! The corners of a solid meet the faces of the mesh, and its faces meet the mesh's folds and
//! borders. An edge or a vertex pushes only in directions that lead away from all its triangles, so
//! nothing trips over the seams of a flat or hollow surface.

use std::collections::{BTreeMap, HashMap};
use std::sync::OnceLock;

use nalgebra::{Isometry3, Matrix3, Translation3};
use parry3d_f64::bounding_volume::{Aabb, BoundingVolume};
use parry3d_f64::partitioning::{Bvh, BvhBuildStrategy};

use super::convex::{Convex, Solid, direction_and_length, from_segment};
use super::path::{Path, TOUCHING};
use super::separation::to_parry;
use signorini_problem::tangent_to;

use super::{Geometry, Polytope, Touch, manifold};
use crate::Vector;
use crate::error::{Checked, require};
use crate::geometry::{bounds, sides};

/// Angles and relative lengths below this are rounding.
const ROUNDING: f64 = 1e-7;
/// The sine of the angle by which a flat face that rests on an edge may lean over the mesh.
const LEAN: f64 = 0.02;
/// The depth of a shell's plates, as a share of its radius.
const PLATE_DEPTH: f64 = 0.04;

#[derive(Debug)]
pub(crate) struct Mesh {
    vertices: Vec<Vertex>,
    triangles: Vec<Triangle>,
    tree: Bvh,
    /// A solid behind each triangle, once the mesh has met another as a shell.
    plates: OnceLock<Vec<(Convex, Vector)>>,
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

/// Whether two contacts of shapes of this size differ by rounding.
fn is_same(one: &Touch, other: &Touch, size: f64) -> bool {
    (one.point - other.point).norm() <= ROUNDING * size
        && (one.normal - other.normal).norm() <= LEAN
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
        let enclose = |triangle: &Triangle| {
            Aabb::from_points(triangle.corners.map(|at| to_parry(points[at])))
        };
        let boxes: Vec<Aabb> = triangles.iter().map(enclose).collect();
        let tree = Bvh::from_leaves(BvhBuildStrategy::default(), &boxes);
        let radius = points.iter().map(Vector::norm).fold(0.0, f64::max);
        Ok(Self { vertices, triangles, tree, plates: OnceLock::new(), radius })
    }

    pub(super) fn touch(&self, solid: &Solid, path: &Path, emit: &mut dyn FnMut(Touch)) {
        let near = solid.shape.radius() + path.reach;
        let limit = near + path.travel.norm();
        // Neighbouring triangles find the same contact on the seam between them.
        let mut found: Vec<Touch> = Vec::new();
        let mut emit_once = |touch: Touch| {
            let same = |other: &Touch| is_same(other, &touch, limit);
            if path.reaches(&touch.normal, touch.gap) && !found.iter().any(same) {
                found.push(touch);
                emit(touch);
            }
        };
        for triangle in self.around([solid.center, solid.center + path.travel], near) {
            self.touch_face(triangle, solid, path, &mut emit_once);
            for edge in &triangle.edges {
                let ends = edge.ends.map(|end| self.vertices[end].point);
                let mut offer = |tolerance: f64, touch: Touch, shift: Vector| {
                    if self.is_exposed(edge, &touch, tolerance) {
                        emit_once(path.rewind(touch, shift));
                    }
                };
                if from_segment(ends, solid.center).1 > limit {
                    continue;
                }
                if let Convex::Sphere { radius } = *solid.shape {
                    let nearest = |center| Some(from_segment(ends, center));
                    if let Some((touch, shift)) = path.meet_ball(solid.center, radius, nearest) {
                        offer(ROUNDING, touch, shift);
                    }
                } else {
                    touch_segment(ends, solid, path, &mut |touch, shift| offer(LEAN, touch, shift));
                }
            }
        }
    }

    /// The contacts of a wall with this mesh as a shell, which has this `pose` in the wall's frame.
    ///
    /// Two thin surfaces that touch have no sides. So against another mesh each triangle is the base of
    /// a low pyramid that points into the shell, and meets it as any solid does.
    pub(super) fn touch_wall(
        &self,
        pose: &Isometry3<f64>,
        wall: &Geometry,
        path: &Path,
        emit: &mut dyn FnMut(Touch),
    ) {
        let mut found: Vec<Touch> = Vec::new();
        if let Geometry::Plane(normal) = wall {
            let used = self.vertices.iter().filter(|vertex| !vertex.spokes.is_empty());
            let points = used.map(|vertex| pose.translation.vector + pose * vertex.point);
            let touches =
                points.map(|point| Touch::of_ball(point, 0.0, *normal, normal.dot(&point)));
            return touches.filter(|touch| path.reaches(normal, touch.gap)).for_each(emit);
        }
        for (plate, center) in self.plates.get_or_init(|| self.make_plates()) {
            let solid = Solid::new(plate, &(pose * Translation3::from(*center)));
            wall.touch(&solid, path, &mut |touch| {
                if !found.iter().any(|other| is_same(other, &touch, self.radius)) {
                    found.push(touch);
                    emit(touch);
                }
            });
        }
    }

    fn make_plates(&self) -> Vec<(Convex, Vector)> {
        let [low, high] = bounds(self.vertices.iter().map(|vertex| &vertex.point));
        let plate = |Triangle { corners, normal, .. }: &Triangle| {
            let [a, b, c] = corners.map(|corner| self.vertices[corner].point);
            let (middle, depth) = ((a + b + c) / 3.0, PLATE_DEPTH * 0.5 * (high - low).norm());
            let apex = middle + normal * depth.copysign(normal.dot(&((low + high) * 0.5 - middle)));
            let pyramid = Polytope::hull(&[a, b, c, apex]).ok()?;
            let center = pyramid.moments.centroid;
            Some((Convex::Polytope(pyramid.into()), center))
        };
        self.triangles.iter().filter_map(plate).collect()
    }

    /// The triangles that may lie within `distance` of the line between two points.
    fn around(&self, ends: [Vector; 2], distance: f64) -> impl Iterator<Item = &Triangle> {
        let [low, high] = bounds(&ends);
        let [low, high] = [low.add_scalar(-distance), high.add_scalar(distance)].map(to_parry);
        let region = Aabb::new(low, high);
        let leaves = self.tree.leaves(move |node| node.aabb().intersects(&region));
        leaves.map(|index| &self.triangles[index as usize])
    }

    /// How far along `up` the triangles near the line between `ends` reach, if there are any. Upright
    /// ones that run along the unit vector `heading` are not in the way, and do not count.
    pub(super) fn top_near(
        &self,
        ends: [Vector; 2],
        distance: f64,
        up: &Vector,
        heading: &Vector,
    ) -> Option<f64> {
        let beside = |normal: Vector| normal.dot(heading).hypot(normal.dot(up)) <= LEAN;
        let ahead = self.around(ends, distance).filter(|triangle| !beside(triangle.normal));
        let corners = ahead.flat_map(|triangle| triangle.corners);
        corners.map(|corner| up.dot(&self.vertices[corner].point)).reduce(f64::max)
    }

    fn touch_face(
        &self,
        triangle: &Triangle,
        solid: &Solid,
        path: &Path,
        emit: &mut impl FnMut(Touch),
    ) {
        let corners = triangle.corners.map(|corner| self.vertices[corner].point);
        let signed = triangle.normal.dot(&(solid.center - corners[0]));
        let (normal, center_height) = (triangle.normal * signed.signum(), signed.abs());
        let is_over = |point: Vector| {
            sides(&corners).all(|[from, to]| {
                let side = to - from;
                triangle.normal.cross(&side).dot(&(point - from)) >= -ROUNDING * side.norm_squared()
            })
        };
        let (margin, closing) = (solid.shape.margin(), -normal.dot(&path.travel));
        let touching = TOUCHING * solid.shape.half_thickness();
        solid.for_each_lowest(&normal, |point| {
            // A point behind the plane has pierced this triangle only if its line to the centre
            // does. Otherwise the solid merely reaches round an edge.
            let height = normal.dot(&(point - corners[0]));
            let share = if height < 0.0 { height / (height - center_height) } else { 0.0 };
            let is_over_now = || is_over(point.lerp(&solid.center, share));
            // A point on its way to the plane meets the triangle on which it will land.
            let gap = height - margin;
            let meets = if touching < gap && gap < closing {
                is_over(point + path.travel * (gap / closing))
                    || path.deflection > 0.0 && is_over_now()
            } else {
                path.reaches(&normal, gap) && is_over_now()
            };
            if meets {
                emit(Touch::of_ball(point, margin, normal, height));
            }
        });
    }

    /// Whether no neighbouring part of the mesh shields an edge from this contact.
    fn is_exposed(&self, edge: &Edge, touch: &Touch, tolerance: f64) -> bool {
        let [start, end] = edge.ends.map(|end| &self.vertices[end]);
        let (along, foot) =
            (end.point - start.point, touch.point - touch.normal * (0.5 * touch.gap));
        let directions = match along.dot(&(foot - start.point)) / along.norm_squared() {
            share if share <= ROUNDING => &start.spokes,
            share if share >= 1.0 - ROUNDING => &end.spokes,
            _ => &edge.wings,
        };
        leads_away(&touch.normal, directions, tolerance)
    }
}

fn touch_segment(
    [start, end]: [Vector; 2],
    solid: &Solid,
    path: &Path,
    emit: &mut dyn FnMut(Touch, Vector),
) {
    let (axis, length) = direction_and_length(end - start);
    let axes = Matrix3::from_columns(&[tangent_to(&axis), axis.cross(&tangent_to(&axis)), axis]);
    let shape = Convex::Capsule { radius: 0.0, half: 0.5 * length };
    manifold::touch(
        &Solid { shape: &shape, center: start.lerp(&end, 0.5), axes },
        solid,
        path,
        emit,
    );
}
