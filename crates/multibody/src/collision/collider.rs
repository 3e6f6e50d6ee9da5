//! One shape of a body, and the choice of method for each pair of shapes.

use std::sync::Arc;

use nalgebra::{Isometry3, Matrix3, Translation3};

use super::convex::{Convex, Solid};
use super::mesh::Mesh;
use super::path::Path;
use super::revolution::Revolution;
use super::{Polytopes, Touch, manifold};
use crate::error::Checked;
use crate::{BodyState, Shape, Vector};

/// The share of a solid's half thickness that a ball around its centre has as its radius. Contacts are
/// linear in the spin, which fails when a blow turns a thin body by radians in a step. The ball's
/// contact does not depend on the spin, and keeps the centre on its own side of a thin wall.
pub(super) const INNER_BALL: f64 = 0.5;

#[derive(Clone, Debug)]
pub(crate) enum Geometry {
    Convex(Convex),
    /// With its unit normal.
    Plane(Vector),
    Revolution(Arc<Revolution>),
    Mesh(Arc<Mesh>),
}

#[derive(Clone, Debug)]
pub(crate) struct Collider {
    pub body: u32,
    /// Whether it is a sphere around the centre of mass, whose surface a spin does not move.
    pub is_centered_sphere: bool,
    /// Whether it is a mesh or a surface of revolution on a movable body, and so meets walls.
    pub is_shell: bool,
    /// Of a ball around its origin that holds it; infinite for a plane.
    pub radius: f64,
    pub geometry: Geometry,
    /// Its pose in the body's axes at the centre of mass, unless that is the identity.
    offset: Option<Box<Isometry3<f64>>>,
}

impl Geometry {
    /// The geometry of a leaf, and the pose of its origin: for a solid, its centroid.
    pub fn new(leaf: &Shape, polytopes: &mut Polytopes) -> Checked<(Self, Isometry3<f64>)> {
        let mut pose = Isometry3::identity();
        let geometry = match *leaf {
            Shape::Sphere { radius } => Self::Convex(Convex::Sphere { radius }),
            Shape::Capsule { radius, length } => {
                Self::Convex(Convex::Capsule { radius, half: 0.5 * length })
            }
            Shape::Cylinder { radius, length } => {
                Self::Convex(Convex::Cylinder { radius, half: 0.5 * length })
            }
            Shape::Box { size } => Self::Convex(Convex::Polytope(polytopes.cuboid(size))),
            Shape::Hull { ref points } => {
                let polytope = polytopes.hull(points)?;
                pose *= Translation3::from(polytope.moments.centroid);
                Self::Convex(Convex::Polytope(polytope))
            }
            Shape::Plane { normal } => Self::Plane(normal.normalize()),
            Shape::Revolution { ref profile } => Self::Revolution(Revolution::new(profile)?.into()),
            Shape::Mesh(ref mesh) => Self::Mesh(Mesh::new(&mesh.vertices, &mesh.triangles)?.into()),
            Shape::None | Shape::Compound { .. } => unreachable!("not a leaf"),
        };
        Ok((geometry, pose))
    }

    /// `None` for a wall.
    pub fn half_thickness(&self) -> Option<f64> {
        if let Self::Convex(convex) = self { Some(convex.half_thickness()) } else { None }
    }
}

impl Collider {
    pub fn new(body: u32, geometry: Geometry, offset: Isometry3<f64>) -> Self {
        let radius = match &geometry {
            Geometry::Convex(convex) => convex.radius(),
            Geometry::Plane(_) => f64::INFINITY,
            Geometry::Revolution(surface) => surface.facets.radius,
            Geometry::Mesh(mesh) => mesh.radius,
        };
        let offset = (offset != Isometry3::identity()).then(|| Box::new(offset));
        let collider =
            Self { body, is_centered_sphere: false, is_shell: false, radius, geometry, offset };
        Self { is_centered_sphere: collider.is_sphere() && collider.offset.is_none(), ..collider }
    }

    #[inline]
    pub fn is_sphere(&self) -> bool {
        matches!(self.geometry, Geometry::Convex(Convex::Sphere { .. }))
    }

    /// How far it reaches from the centre of mass.
    pub fn extent(&self) -> f64 {
        self.radius + self.offset.as_ref().map_or(0.0, |offset| offset.translation.vector.norm())
    }

    #[inline]
    pub(super) fn center(&self, state: &BodyState) -> Vector {
        match &self.offset {
            Some(offset) => state.position + state.orientation * offset.translation.vector,
            None => state.position,
        }
    }

    pub(super) fn plane_normal(&self, state: &BodyState) -> Vector {
        let Geometry::Plane(normal) = &self.geometry else { unreachable!("not a plane") };
        self.pose(state) * normal
    }

    #[inline]
    pub(super) fn pose(&self, state: &BodyState) -> Isometry3<f64> {
        let body = Isometry3::from_parts(state.position.into(), state.orientation);
        self.offset.as_deref().map_or(body, |offset| body * offset)
    }
}

/// Whether two shapes overlap.
pub(super) fn overlap(one: (&Collider, &BodyState), other: (&Collider, &BodyState)) -> bool {
    let (first, second) = if are_swapped(one.0, other.0) { (other, one) } else { (one, other) };
    let path = Path { travel: Vector::zeros(), reach: 0.0, deflection: 0.0, follows_first: true };
    let mut found = false;
    touch(first, second, &path, &mut |touch| found |= touch.gap < 0.0);
    found
}

/// Whether [`touch`] wants these two shapes the other way round. The simpler one goes second.
pub(super) fn are_swapped(first: &Collider, second: &Collider) -> bool {
    let rank = |collider: &Collider| match collider.geometry {
        Geometry::Convex(Convex::Sphere { .. }) => 3,
        Geometry::Convex(_) => 2,
        _ => u8::from(collider.is_shell),
    };
    rank(first) > rank(second)
}

/// Gives `emit` the contacts of two shapes that `path`, of the second past the first, reaches.
pub(super) fn touch(
    first: (&Collider, &BodyState),
    second: (&Collider, &BodyState),
    path: &Path,
    emit: &mut dyn FnMut(Touch),
) {
    // Work in the frame of the first shape, where its own data need no turning.
    let frame = first.0.pose(first.1);
    let pose = frame.inv_mul(&second.0.pose(second.1));
    let path = Path { travel: frame.inverse_transform_vector(&path.travel), ..*path };
    let in_world = |Touch { point, normal, gap }| Touch {
        point: frame.translation.vector + frame * point,
        normal: frame * normal,
        gap,
    };
    let Geometry::Convex(shape) = &second.0.geometry else {
        let Some(shell) = second.0.geometry.mesh().filter(|_| second.0.is_shell) else { return };
        return shell.touch_wall(&pose, &first.0.geometry, &path, &mut |at| emit(in_world(at)));
    };
    let solid = Solid::new(shape, &pose);
    let mut touch_along = |solid: &Solid, path: &Path| {
        let mut overlap = 0.0_f64;
        first.0.geometry.touch(solid, path, &mut |touch| {
            if path.reaches(&touch.normal, touch.gap) {
                emit(in_world(touch));
                overlap = overlap.max(-touch.gap);
            }
        });
        overlap
    };
    let overlap = touch_along(&solid, &path);
    let radius = INNER_BALL * shape.half_thickness();
    if overlap + path.limit() > radius && !second.0.is_sphere() && first.0.radius.is_finite() {
        let inner = Solid { shape: &Convex::Sphere { radius }, ..solid };
        // On a face at rest the ball has a gap of its radius, and makes no contact.
        touch_along(&inner, &Path { reach: path.deflection + 0.5 * radius, ..path });
    }
}

impl Geometry {
    /// The triangles of a thin wall.
    pub(super) fn mesh(&self) -> Option<&Mesh> {
        match self {
            Self::Mesh(mesh) => Some(mesh),
            Self::Revolution(surface) => Some(&surface.facets),
            Self::Convex(_) | Self::Plane(_) => None,
        }
    }

    /// Gives `emit` the contacts with `solid` that `path` reaches, and perhaps some beyond.
    pub(super) fn touch(&self, solid: &Solid, path: &Path, emit: &mut dyn FnMut(Touch)) {
        match (self, solid.shape) {
            (Self::Plane(normal), shape) => solid.for_each_lowest(normal, |point| {
                emit(Touch::of_ball(point, shape.margin(), *normal, normal.dot(&point)));
            }),
            (Self::Convex(own), &Convex::Sphere { radius }) => {
                let nearest = |center| own.distance_to(center, radius + path.limit());
                if let Some((touch, shift)) = path.meet_ball(solid.center, radius, nearest) {
                    emit(path.rewind(touch, shift));
                }
            }
            (Self::Convex(own), _) => {
                let own = Solid { shape: own, center: Vector::zeros(), axes: Matrix3::identity() };
                manifold::touch(&own, solid, path, &mut |at, shift| emit(path.rewind(at, shift)));
            }
            (Self::Revolution(surface), &Convex::Sphere { radius }) => {
                surface.touch_ball(solid.center, radius, path, emit);
            }
            (Self::Revolution(surface), _) => surface.facets.touch(solid, path, emit),
            (Self::Mesh(mesh), _) => mesh.touch(solid, path, emit),
        }
    }
}
