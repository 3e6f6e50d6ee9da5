//! Convex polyhedra whose faces are whole polygons.

use std::collections::HashMap;
use std::sync::Arc;

use nalgebra::Matrix3;

use super::convex::from_segment;
use crate::error::{Checked, require};
use crate::geometry::{self, Moments, greatest, sides};
use crate::{SceneError, Vector};

/// Points this near a plane belong to one face, as in a file with five digits or more. It is a share
/// of the hull's radius, but no more than [`COPLANAR_OF_THICKNESS`] of its thickness.
const COPLANAR: f64 = 1e-4;
const COPLANAR_OF_THICKNESS: f64 = 1e-2;
/// A hull whose volume is below this share of the cube of its radius is flat.
const LEAST_VOLUME: f64 = 1e-7;

/// Centred on its centroid.
#[derive(Debug)]
pub(crate) struct Polytope {
    pub(super) vertices: Vec<Vector>,
    pub(super) faces: Vec<Face>,
    pub(super) radius: f64,
    /// How far it reaches along each axis, either way.
    pub(super) extents: Vector,
    pub(super) half_thickness: f64,
    pub moments: Moments,
    /// Whether bit k of a vertex's index says on which side of axis k it lies.
    is_cuboid: bool,
}

#[derive(Debug)]
pub(super) struct Face {
    pub normal: Vector,
    /// Its distance from the origin.
    pub height: f64,
    /// Anticlockwise about the normal.
    corners: Vec<usize>,
}

impl Face {
    /// How far `point` is above its plane.
    #[inline]
    pub fn clearance(&self, point: &Vector) -> f64 {
        self.normal.dot(point) - self.height
    }
}

/// Shares one polytope among all bodies of the same shape.
#[derive(Default)]
pub(crate) struct Polytopes {
    cuboids: HashMap<[u64; 3], Arc<Polytope>>,
    hulls: HashMap<Vec<u64>, Arc<Polytope>>,
}

impl Polytopes {
    pub(super) fn cuboid(&mut self, size: Vector) -> Arc<Polytope> {
        let build = || Arc::new(Polytope::cuboid(size));
        self.cuboids.entry(size.map(f64::to_bits).into()).or_insert_with(build).clone()
    }

    /// The hull of `points`, whose moments say where its centroid lies among them.
    pub(super) fn hull(&mut self, points: &[Vector]) -> Checked<Arc<Polytope>> {
        let key: Vec<u64> = points.iter().flatten().map(|value| value.to_bits()).collect();
        if let Some(known) = self.hulls.get(&key) {
            return Ok(known.clone());
        }
        Ok(self.hulls.entry(key).or_insert(Polytope::hull(points)?.into()).clone())
    }
}

impl Polytope {
    fn cuboid(size: Vector) -> Self {
        let side = |bits: usize, axis: usize| if bits >> axis & 1 == 1 { 0.5 } else { -0.5 };
        let corner = |bits| Vector::from_fn(|axis, _| side(bits, axis) * size[axis]);
        let faces = (0..3).flat_map(|axis| {
            let [out, u, v] = [0, 1, 2].map(|turn| 1 << ((axis + turn) % 3));
            let (normal, height) = (Vector::ith(axis, 1.0), 0.5 * size[axis]);
            [
                Face { normal, height, corners: vec![out, out + u, out + u + v, out + v] },
                Face { normal: -normal, height, corners: vec![0, v, u + v, u] },
            ]
        });
        let volume = size.product();
        let second = Matrix3::from_diagonal(&size.component_mul(&size)) * (volume / 12.0);
        let moments = Moments { volume, centroid: Vector::zeros(), second };
        Self {
            is_cuboid: true,
            ..Self::new((0..8).map(corner).collect(), faces.collect(), moments)
        }
    }

    /// The mass comes from the hull's own triangles, whatever the faces make of them.
    pub(super) fn hull(points: &[Vector]) -> Checked<Self> {
        const FLAT: &str = "a hull needs four points that do not lie in one plane";
        let triangles = geometry::convex_hull(points, 0.0).ok_or_else(|| SceneError::new(FLAT))?;
        let moments = Moments::of(points, &triangles);
        let points: Vec<Vector> = points.iter().map(|point| point - moments.centroid).collect();
        let radius = points.iter().map(Vector::norm).fold(0.0, f64::max);
        require!(moments.volume > LEAST_VOLUME * radius.powi(3), "{FLAT}");
        let area = |at| 0.5 * geometry::area_vector(geometry::corners(&points, at)).norm();
        let thickness = 2.0 * moments.volume / triangles.iter().map(area).sum::<f64>();
        let tolerance = (COPLANAR * radius).min(COPLANAR_OF_THICKNESS * thickness);

        let (mut vertices, mut places) = (Vec::new(), HashMap::new());
        let mut vertex = |&index: &u32| {
            *places.entry(index).or_insert_with(|| {
                vertices.push(points[index as usize]);
                vertices.len() - 1
            })
        };
        let face = |(normal, corners): (Vector, Vec<u32>)| Face {
            normal,
            height: greatest(corners.iter().map(|&at| normal.dot(&points[at as usize]))).1,
            corners: corners.iter().map(&mut vertex).collect(),
        };
        let faces = geometry::flat_faces(&points, &triangles, tolerance).into_iter().map(face);
        let faces = faces.collect();
        Ok(Self::new(vertices, faces, moments))
    }

    fn new(vertices: Vec<Vector>, faces: Vec<Face>, moments: Moments) -> Self {
        Self {
            radius: vertices.iter().map(Vector::norm).fold(0.0, f64::max),
            extents: vertices.iter().fold(Vector::zeros(), |most, vertex| most.sup(&vertex.abs())),
            half_thickness: faces.iter().map(|face| face.height).fold(f64::INFINITY, f64::min),
            vertices,
            faces,
            moments,
            is_cuboid: false,
        }
    }

    /// Half of each edge, if it is a cuboid.
    #[inline]
    pub(super) fn halves(&self) -> Option<Vector> {
        self.is_cuboid.then_some(self.extents)
    }

    pub(super) fn corners(&self, face: &Face) -> impl Iterator<Item = Vector> {
        face.corners.iter().map(|&corner| self.vertices[corner])
    }

    /// The vertex that is farthest along `direction`.
    #[inline]
    pub(super) fn farthest(&self, direction: &Vector) -> usize {
        if self.is_cuboid {
            return (0..3).map(|axis| usize::from(direction[axis] > 0.0) << axis).sum();
        }
        greatest(self.vertices.iter().map(|vertex| vertex.dot(direction))).0
    }

    /// The face whose normal is nearest to `direction`.
    #[inline]
    pub(super) fn face_towards(&self, direction: &Vector) -> &Face {
        if self.is_cuboid {
            let axis = greatest(direction.iter().map(|part| part.abs())).0;
            return &self.faces[2 * axis + usize::from(direction[axis] < 0.0)];
        }
        &self.faces[greatest(self.faces.iter().map(|face| face.normal.dot(direction))).0]
    }

    /// The face above whose plane `point` is highest.
    #[inline]
    pub(super) fn face_under(&self, point: &Vector) -> &Face {
        &self.faces[greatest(self.faces.iter().map(|face| face.clearance(point))).0]
    }

    /// Whether the foot of `point` on the plane of `face` lies within it.
    #[inline]
    pub(super) fn is_over(&self, face: &Face, point: &Vector) -> bool {
        let inward = |[from, to]: [Vector; 2]| face.normal.cross(&(to - from)).dot(&(point - from));
        self.edges(face).all(|edge| inward(edge) >= 0.0)
    }

    pub(super) fn distance_to(&self, point: Vector, limit: f64) -> Option<(Vector, f64)> {
        let above = |face: &Face| face.clearance(&point);
        let highest = self.face_under(&point);
        let height = above(highest);
        if height > limit {
            return None;
        }
        let is_over = |face: &Face| self.is_over(face, &point);
        if height <= 0.0 || is_over(highest) {
            return Some((highest.normal, height));
        }
        // Faces are flat only within a tolerance, so the point may be over one that is not the highest.
        let facing = || self.faces.iter().filter(|face| above(face) > 0.0);
        let faces = facing().filter(|face| is_over(face)).map(|face| (face.normal, above(face)));
        let edges =
            facing().flat_map(|face| self.edges(face)).map(|ends| from_segment(ends, point));
        faces.chain(edges).min_by(|a, b| a.1.total_cmp(&b.1))
    }

    fn edges<'a>(&'a self, face: &'a Face) -> impl Iterator<Item = [Vector; 2]> + 'a {
        sides(&face.corners).map(|ends| ends.map(|end| self.vertices[end]))
    }
}
