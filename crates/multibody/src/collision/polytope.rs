//! Convex polyhedra whose faces are whole polygons.

use std::collections::HashMap;
use std::sync::Arc;

use parry3d_f64::transformation::try_convex_hull;

use super::convex::{from_segment, sides};
use super::separation::{from_parry, to_parry};
use super::tangent_to;
use crate::error::{Checked, require};
use crate::{SceneError, Vector};

/// Points this near a plane, relative to the size of the hull, belong to one face.
const COPLANAR: f64 = 1e-7;

/// Centred on its centroid.
#[derive(Debug)]
pub(crate) struct Polytope {
    pub(super) vertices: Vec<Vector>,
    pub(super) faces: Vec<Face>,
    pub(super) radius: f64,
    pub(super) half_thickness: f64,
}

#[derive(Debug)]
pub(super) struct Face {
    pub normal: Vector,
    /// Its distance from the origin.
    pub height: f64,
    /// Anticlockwise about the normal.
    corners: Vec<usize>,
}

/// Shares one polytope among all bodies of the same shape.
#[derive(Default)]
pub(crate) struct Polytopes {
    cuboids: HashMap<[u64; 3], Arc<Polytope>>,
    hulls: HashMap<Vec<u64>, (Arc<Polytope>, Vector)>,
}

impl Polytopes {
    pub(super) fn cuboid(&mut self, size: Vector) -> Arc<Polytope> {
        let build = || {
            let side = |bits: usize, axis: usize| if bits >> axis & 1 == 1 { 0.5 } else { -0.5 };
            let corner = |bits| Vector::from_fn(|axis, _| side(bits, axis) * size[axis]);
            let axes = [Vector::x(), Vector::y(), Vector::z()];
            let normals = axes.into_iter().flat_map(|axis| [axis, -axis]);
            Arc::new(Polytope::new((0..8).map(corner).collect(), normals, 0.0))
        };
        self.cuboids.entry(size.map(f64::to_bits).into()).or_insert_with(build).clone()
    }

    /// The hull of `points`, and its centroid among them.
    pub(super) fn hull(&mut self, points: &[Vector]) -> Checked<(Arc<Polytope>, Vector)> {
        let key: Vec<u64> = points.iter().flatten().map(|value| value.to_bits()).collect();
        if let Some(known) = self.hulls.get(&key) {
            return Ok(known.clone());
        }
        let (polytope, centroid) = Polytope::hull(points)?;
        Ok(self.hulls.entry(key).or_insert((Arc::new(polytope), centroid)).clone())
    }
}

impl Polytope {
    fn hull(points: &[Vector]) -> Checked<(Self, Vector)> {
        const FLAT: &str = "a hull needs four points that do not lie in one plane";
        require!(points.len() >= 4, "{FLAT}");
        let middle = points.iter().sum::<Vector>() / points.len() as f64;
        let size = points.iter().map(|point| (point - middle).norm()).fold(0.0, f64::max);
        require!(size.is_normal(), "{FLAT}");
        let unit: Vec<_> = points.iter().map(|point| to_parry((point - middle) / size)).collect();
        let (vertices, triangles) = try_convex_hull(&unit).map_err(|_| SceneError::new(FLAT))?;
        let vertices: Vec<Vector> = vertices.into_iter().map(from_parry).collect();

        let (mut volume, mut moment, mut areas) = (0.0, Vector::zeros(), Vec::new());
        for triangle in triangles {
            let [a, b, c] = triangle.map(|corner| vertices[corner as usize]);
            let area = (b - a).cross(&(c - a));
            let part = area.dot(&a) / 6.0;
            (volume, moment) = (volume + part.abs(), moment + (a + b + c) * (part.abs() / 4.0));
            areas.push(area * part.signum());
        }
        require!(volume > COPLANAR, "{FLAT}");
        // The largest triangle of a face gives its best normal.
        areas.sort_by(|one, other| other.norm_squared().total_cmp(&one.norm_squared()));
        let centroid = moment / volume;
        let vertices = vertices.iter().map(|vertex| (vertex - centroid) * size).collect();
        let normals = areas.iter().filter_map(|area| area.try_normalize(0.0));
        Ok((Self::new(vertices, normals, COPLANAR * size), middle + centroid * size))
    }

    /// `normals` has the normal of every face at least once.
    fn new(vertices: Vec<Vector>, normals: impl Iterator<Item = Vector>, tolerance: f64) -> Self {
        let mut faces: Vec<Face> = Vec::new();
        for normal in normals {
            let height = vertices.iter().map(|vertex| normal.dot(vertex)).fold(0.0, f64::max);
            let in_face = |&index: &usize| normal.dot(&vertices[index]) >= height - tolerance;
            let mut corners: Vec<usize> = (0..vertices.len()).filter(in_face).collect();
            let covers = |face: &Face| corners.iter().all(|corner| face.corners.contains(corner));
            if corners.len() < 3 || faces.iter().any(covers) {
                continue;
            }
            let middle =
                corners.iter().map(|&at| vertices[at]).sum::<Vector>() / corners.len() as f64;
            let (across, along) = (tangent_to(&normal), normal.cross(&tangent_to(&normal)));
            let angle = |&at: &usize| {
                along.dot(&(vertices[at] - middle)).atan2(across.dot(&(vertices[at] - middle)))
            };
            corners.sort_by(|one, other| angle(one).total_cmp(&angle(other)));
            faces.push(Face { normal, height, corners });
        }
        Self {
            radius: vertices.iter().map(Vector::norm).fold(0.0, f64::max),
            half_thickness: faces.iter().map(|face| face.height).fold(f64::INFINITY, f64::min),
            vertices,
            faces,
        }
    }

    /// Its surface, anticlockwise from outside.
    pub fn triangles(&self) -> impl Iterator<Item = [Vector; 3]> {
        self.faces.iter().flat_map(move |Face { corners, .. }| {
            let triangle =
                move |pair: &[usize]| [corners[0], pair[0], pair[1]].map(|at| self.vertices[at]);
            corners[1..].windows(2).map(triangle)
        })
    }

    pub(super) fn corners(&self, face: &Face) -> impl Iterator<Item = Vector> {
        face.corners.iter().map(|&corner| self.vertices[corner])
    }

    /// The vertex that is farthest along `direction`.
    #[inline]
    pub(super) fn farthest(&self, direction: &Vector) -> usize {
        greatest(self.vertices.iter().map(|vertex| vertex.dot(direction))).0
    }

    /// The face whose normal is nearest to `direction`.
    pub(super) fn face_towards(&self, direction: &Vector) -> &Face {
        &self.faces[greatest(self.faces.iter().map(|face| face.normal.dot(direction))).0]
    }

    pub(super) fn distance_to(&self, point: Vector, limit: f64) -> Option<(Vector, f64)> {
        let above = |face: &Face| face.normal.dot(&point) - face.height;
        let (highest, height) = greatest(self.faces.iter().map(above));
        if height > limit {
            return None;
        }
        let edges = |face| self.edges(face);
        let top = &self.faces[highest];
        let inward =
            |[from, to]: [Vector; 2]| top.normal.cross(&(to - from)).dot(&(point - from)) >= 0.0;
        if height <= 0.0 || edges(top).all(inward) {
            return Some((top.normal, height));
        }
        let facing = self.faces.iter().filter(|face| above(face) > 0.0);
        let found = facing.flat_map(edges).map(|ends| from_segment(ends, point));
        found.min_by(|a, b| a.1.total_cmp(&b.1))
    }

    fn edges<'a>(&'a self, face: &'a Face) -> impl Iterator<Item = [Vector; 2]> + 'a {
        sides(&face.corners).map(|ends| ends.map(|end| self.vertices[end]))
    }
}

/// The place and the value of the first of the greatest.
#[inline]
fn greatest(values: impl Iterator<Item = f64>) -> (usize, f64) {
    let better = |best: (usize, f64), next: (usize, f64)| if next.1 > best.1 { next } else { best };
    values.enumerate().fold((0, f64::NEG_INFINITY), better)
}
