//! Shapes as triangles.

use std::f64::consts::{FRAC_PI_2, TAU};

use nalgebra::{Isometry3, Point3};

use crate::geometry::convex_hull;
use crate::scene::Meshes;
use crate::{Shape, Vector};

/// Segments around a round solid, and around a container, which is larger in a picture.
const SOLID_SEGMENTS: usize = 32;
const WALL_SEGMENTS: usize = 96;
/// Segments from the equator of a capsule's end to its pole.
const CAP_SEGMENTS: usize = 8;

/// A piece of a surface, with the surface's normal at each corner.
#[derive(Clone, Copy, Debug)]
pub(super) struct Triangle {
    pub corners: [Vector; 3],
    pub normals: [Vector; 3],
}

impl Triangle {
    pub fn flat(corners: [Vector; 3]) -> Self {
        let [a, b, c] = corners;
        Self {
            corners,
            normals: [(b - a).cross(&(c - a)).try_normalize(0.0).unwrap_or_default(); 3],
        }
    }

    pub fn placed(&self, pose: &Isometry3<f64>) -> Self {
        Self {
            corners: self.corners.map(|corner| (pose * Point3::from(corner)).coords),
            normals: self.normals.map(|normal| pose * normal),
        }
    }
}

/// The triangles of a bounded shape other than a sphere. The normals of a solid point out of it, and
/// those of a surface of revolution to the side that holds things.
pub(super) fn triangles(shape: &Shape, meshes: &Meshes) -> Vec<Triangle> {
    match *shape {
        Shape::Box { size } => cuboid(size * 0.5),
        Shape::Cylinder { radius, length } => {
            let half = 0.5 * length;
            let profile = [[0.0, -half], [radius, -half], [radius, half], [0.0, half]];
            sweep(profile.windows(2).map(|ends| straight(ends[0], ends[1])), SOLID_SEGMENTS)
        }
        Shape::Capsule { radius, length } => {
            let arc = |side: f64| {
                (0..=CAP_SEGMENTS).map(move |step| {
                    let latitude = side * FRAC_PI_2 * step as f64 / CAP_SEGMENTS as f64;
                    let (sin, cos) = latitude.sin_cos();
                    ([radius * cos, radius * sin + 0.5 * side * length], [cos, sin])
                })
            };
            let rings: Vec<Ring> = arc(-1.0).rev().chain(arc(1.0)).collect();
            sweep(rings.windows(2).map(|ends| [ends[0], ends[1]]), SOLID_SEGMENTS)
        }
        Shape::Revolution { ref profile } => {
            let inward = |(point, [across, up]): Ring| {
                let sign = if across == 0.0 { up.signum() } else { -across.signum() };
                (point, [sign * across, sign * up])
            };
            let bands = profile.windows(2).map(|ends| straight(ends[0], ends[1]).map(inward));
            sweep(bands, WALL_SEGMENTS)
        }
        Shape::Hull { ref points } => {
            indexed(points, &convex_hull(points, 0.0).unwrap_or_default())
        }
        Shape::Mesh(ref mesh) => meshes.surface(mesh).map_or(Vec::new(), |surface| {
            let vertices: Vec<_> = surface.vertices.iter().map(|at| at * mesh.scale).collect();
            indexed(&vertices, &surface.triangles)
        }),
        Shape::None | Shape::Sphere { .. } | Shape::Plane { .. } | Shape::Compound { .. } => {
            Vec::new()
        }
    }
}

/// The triangles of a convex polygon.
pub(super) fn fan(polygon: &[Vector]) -> impl Iterator<Item = [Vector; 3]> {
    polygon.windows(2).skip(1).map(|edge| [polygon[0], edge[0], edge[1]])
}

fn indexed(vertices: &[Vector], faces: &[[u32; 3]]) -> Vec<Triangle> {
    faces.iter().map(|face| Triangle::flat(face.map(|corner| vertices[corner as usize]))).collect()
}

fn cuboid(half: Vector) -> Vec<Triangle> {
    let mut triangles = Vec::with_capacity(12);
    for (axis, side) in (0..3).flat_map(|axis| [(axis, -1.0), (axis, 1.0)]) {
        let [out, u, v] =
            [0, 1, 2].map(|turn| Vector::ith((axis + turn) % 3, half[(axis + turn) % 3]));
        let face = [u + v, v - u, -u - v, u - v].map(|corner| out * side + corner);
        let normals = [Vector::ith(axis, side); 3];
        triangles.extend(fan(&face).map(|corners| Triangle { corners, normals }));
    }
    triangles
}

/// A point `[radius, z]` of a profile, and the normal there.
type Ring = ([f64; 2], [f64; 2]);

/// A straight piece of a profile, whose normal is on its right.
fn straight(from: [f64; 2], to: [f64; 2]) -> [Ring; 2] {
    let (run, rise) = (to[0] - from[0], to[1] - from[1]);
    [from, to].map(|point| (point, [rise, -run].map(|part| part / run.hypot(rise))))
}

fn sweep(bands: impl Iterator<Item = [Ring; 2]>, segments: usize) -> Vec<Triangle> {
    let turn = |step: usize| (TAU * (step % segments) as f64 / segments as f64).sin_cos();
    let turns: Vec<(f64, f64)> = (0..=segments).map(turn).collect();
    let turned =
        |[across, z]: [f64; 2], (sin, cos): (f64, f64)| Vector::new(across * cos, across * sin, z);
    let mut triangles = Vec::new();
    for [low, high] in bands {
        for pair in turns.windows(2) {
            let (from, to) = (pair[0], pair[1]);
            for half in
                [[(low, from), (low, to), (high, to)], [(high, to), (high, from), (low, from)]]
            {
                // On the axis, this half of the quadrilateral has no area.
                if half[0].0.0[0] > 0.0 {
                    let corners = half.map(|(ring, turn)| turned(ring.0, turn));
                    let normals = half.map(|(ring, turn)| turned(ring.1, turn));
                    triangles.push(Triangle { corners, normals });
                }
            }
        }
    }
    triangles
}
