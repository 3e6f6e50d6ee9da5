//! Shapes, in the frame of their body.

use nalgebra::Isometry3;
use serde::{Deserialize, Serialize};

use super::{is_default, is_zero};
use crate::Vector;
use crate::error::{Checked, direction, finite, not_negative, positive, require};

/// What a body collides with. Round shapes have z as their axis.
///
/// Planes, surfaces of revolution and meshes are *walls*: they have no volume. But the closed mesh of
/// a movable body is a solid, which collides as convex pieces, unless it is [hollow](Mesh::hollow).
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "kebab-case", deny_unknown_fields)]
#[serde(expecting = "a shape: an object with a \"type\"")]
#[non_exhaustive]
pub enum Shape {
    /// Touches nothing, as for a link inside a mechanism.
    #[default]
    None,
    /// A ball.
    Sphere {
        /// Its radius.
        radius: f64,
    },
    /// A cuboid.
    Box {
        /// The full lengths of its edges.
        size: Vector,
    },
    /// A cylinder with a half ball on each end.
    Capsule {
        /// Its radius.
        radius: f64,
        /// The distance between the centres of the half balls.
        length: f64,
    },
    /// A solid cylinder.
    Cylinder {
        /// Its radius.
        radius: f64,
        /// Its full length.
        length: f64,
    },
    /// The convex hull of some points.
    Hull {
        /// At least four, not all in one plane.
        points: Vec<Vector>,
    },
    /// The half space behind a plane through the origin.
    Plane {
        /// Points out of the solid.
        normal: Vector,
    },
    /// A thin surface swept around z, solid from both sides: a tube, a funnel, a silo.
    Revolution {
        /// The corners `[radius, z]` of the line that is swept.
        profile: Vec<[f64; 2]>,
    },
    /// Triangles: the surface of a movable solid, or else a thin wall that is solid from both sides.
    Mesh(Box<Mesh>),
    /// Several shapes moving as one.
    Compound {
        /// The shapes and their places.
        parts: Vec<Part>,
    },
}

/// Triangles that are written out, or that a file holds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Mesh {
    /// An OBJ or STL file, in place of `vertices` and `triangles`.
    #[serde(skip_serializing_if = "is_default")]
    pub file: String,
    /// The metres in one of its units.
    pub scale: f64,
    /// The corners.
    #[serde(skip_serializing_if = "is_default")]
    pub vertices: Vec<Vector>,
    /// Indices into `vertices`, from 0.
    #[serde(skip_serializing_if = "is_default")]
    pub triangles: Vec<[u32; 3]>,
    /// Whether, on a movable body, it is a thin shell that can hold other bodies, and not a solid.
    #[serde(skip_serializing_if = "is_default")]
    pub hollow: bool,
}

impl Default for Mesh {
    fn default() -> Self {
        let (file, vertices, triangles) = Default::default();
        Self { file, scale: 1.0, vertices, triangles, hollow: false }
    }
}

impl Mesh {
    fn check(&self) -> Checked {
        positive("scale", self.scale)?;
        if self.file.is_empty() {
            return check_mesh(&self.vertices, &self.triangles);
        }
        let is_alone = self.vertices.is_empty() && self.triangles.is_empty();
        require!(is_alone, "a mesh takes either vertices and triangles, or a file");
        Ok(())
    }
}

/// A shape placed within a compound.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Part {
    /// The shape.
    pub shape: Shape,
    /// Its origin in the compound.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub position: Vector,
    /// Its rotation in the compound.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub rotation: Vector,
}

impl Part {
    /// Sets the rotation.
    #[must_use]
    pub fn rotated(self, rotation: impl Into<Vector>) -> Self {
        Self { rotation: rotation.into(), ..self }
    }
}

impl Shape {
    /// A ball.
    pub fn sphere(radius: f64) -> Self {
        Self::Sphere { radius }
    }

    /// A cuboid with edges of these full lengths.
    pub fn cuboid(size: impl Into<Vector>) -> Self {
        Self::Box { size: size.into() }
    }

    /// The mesh in an OBJ or STL file, one of whose units is `scale` metres. A relative path starts at
    /// the scene file's folder, or at the working directory for a scene that a program builds.
    pub fn mesh_file(file: impl Into<String>, scale: f64) -> Self {
        Self::Mesh(Box::new(Mesh { file: file.into(), scale, ..Mesh::default() }))
    }

    /// The mesh of these triangles, whose corners are indices into `vertices`.
    pub fn mesh(vertices: Vec<Vector>, triangles: Vec<[u32; 3]>) -> Self {
        Self::Mesh(Box::new(Mesh { vertices, triangles, ..Mesh::default() }))
    }

    /// The plane z = 0, solid below.
    pub fn floor() -> Self {
        Self::Plane { normal: Vector::z() }
    }

    /// A floor at z = 0 and four walls of unlimited height, centred on the z axis.
    pub fn open_box(width: f64, depth: f64) -> Self {
        let wall = |normal: Vector, span: f64| Self::Plane { normal }.at(normal * (-0.5 * span));
        let (x, y) = (Vector::x(), Vector::y());
        let floor = Self::floor().at([0.0; 3]);
        let parts = vec![floor, wall(x, width), wall(-x, width), wall(y, depth), wall(-y, depth)];
        Self::Compound { parts }
    }

    /// This shape as a part of a compound.
    pub fn at(self, position: impl Into<Vector>) -> Part {
        Part { shape: self, position: position.into(), rotation: Vector::zeros() }
    }

    /// Calls `visit` with each shape in this one that is neither a compound nor nothing, and with
    /// its pose when this shape has the pose `pose`.
    pub fn for_each_leaf<'a>(
        &'a self,
        pose: &Isometry3<f64>,
        visit: &mut impl FnMut(&'a Shape, &Isometry3<f64>),
    ) {
        match self {
            Self::None => {}
            Self::Compound { parts } => parts.iter().for_each(|part| {
                let pose = pose * Isometry3::new(part.position, part.rotation);
                part.shape.for_each_leaf(&pose, visit);
            }),
            leaf => visit(leaf, pose),
        }
    }

    /// Its meshes, in the order of [`for_each_leaf`](Self::for_each_leaf).
    pub(crate) fn meshes_mut(&mut self) -> Vec<&mut Mesh> {
        match self {
            Self::Mesh(mesh) => vec![mesh],
            Self::Compound { parts } => {
                parts.iter_mut().flat_map(|it| it.shape.meshes_mut()).collect()
            }
            _ => Vec::new(),
        }
    }

    pub(crate) fn check(&self) -> Checked {
        match self {
            Self::None => Ok(()),
            Self::Sphere { radius } => positive("radius", *radius),
            Self::Box { size } => size.iter().try_for_each(|&edge| positive("size", edge)),
            Self::Capsule { radius, length } | Self::Cylinder { radius, length } => {
                positive("radius", *radius).and(positive("length", *length))
            }
            Self::Hull { points } => finite("a hull's points", points.iter().flatten()),
            Self::Plane { normal } => direction("normal", normal),
            Self::Revolution { profile } => {
                require!(profile.len() >= 2, "a profile needs at least two corners");
                let distinct = profile.windows(2).all(|pair| pair[0] != pair[1]);
                require!(distinct, "a profile has the same corner twice in a row");
                finite("a profile", profile.as_flattened())?;
                profile.iter().try_for_each(|corner| not_negative("a profile's radius", corner[0]))
            }
            Self::Mesh(mesh) => mesh.check(),
            Self::Compound { parts } => parts.iter().enumerate().try_for_each(|(index, part)| {
                let placed = finite("its place", part.position.iter().chain(&part.rotation));
                placed
                    .and(part.shape.check())
                    .map_err(|error| error.within(format!("part {index}")))
            }),
        }
    }
}

pub(crate) fn check_mesh(vertices: &[Vector], triangles: &[[u32; 3]]) -> Checked {
    require!(!triangles.is_empty(), "a mesh needs at least one triangle");
    let count = vertices.len();
    for &corner in triangles.as_flattened() {
        require!(
            (corner as usize) < count,
            "a triangle uses vertex {corner}, but the mesh has {count}"
        );
    }
    finite("a mesh's vertices", vertices.iter().flatten())
}
