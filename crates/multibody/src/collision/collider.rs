//! One shape of a body, and the choice of method for each pair of shapes.

use std::sync::Arc;

use nalgebra::{Isometry3, Translation3};

use super::convex::{Convex, Solid};
use super::mesh::Mesh;
use super::revolution::Revolution;
use super::{Polytopes, Touch, manifold};
use crate::error::Checked;
use crate::{BodyState, Shape, Twist, Vector};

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
    /// Of a ball around its origin that holds it; infinite for a plane.
    pub radius: f64,
    pub geometry: Geometry,
    /// Its pose in the body's axes at the centre of mass, unless that is the identity.
    offset: Option<Box<Isometry3<f64>>>,
}

impl Geometry {
    /// The geometry of a leaf at `pose`, and the pose of its origin: for a solid, its centroid.
    pub fn new(
        leaf: &Shape,
        pose: &Isometry3<f64>,
        polytopes: &mut Polytopes,
    ) -> Checked<(Self, Isometry3<f64>)> {
        let mut pose = *pose;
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
                let (polytope, centroid) = polytopes.hull(points)?;
                pose *= Translation3::from(centroid);
                Self::Convex(Convex::Polytope(polytope))
            }
            Shape::Plane { normal } => Self::Plane(normal.normalize()),
            Shape::Revolution { ref profile } => Self::Revolution(Revolution::new(profile)?.into()),
            Shape::Mesh { ref vertices, ref triangles } => {
                Self::Mesh(Mesh::new(vertices, triangles)?.into())
            }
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
        let collider = Self { body, is_centered_sphere: false, radius, geometry, offset };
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

    /// A bound on the speed of its surface; for a plane, at the centre of mass only.
    #[inline]
    pub(super) fn surface_speed(&self, [linear, angular]: &Twist) -> f64 {
        let turns = !self.is_centered_sphere && self.radius.is_finite();
        linear.norm() + if turns { angular.norm() * self.extent() } else { 0.0 }
    }

    pub(super) fn plane_normal(&self, state: &BodyState) -> Vector {
        let Geometry::Plane(normal) = &self.geometry else { unreachable!("not a plane") };
        self.pose(state) * normal
    }

    fn pose(&self, state: &BodyState) -> Isometry3<f64> {
        let body = Isometry3::from_parts(state.position.into(), state.orientation);
        self.offset.as_deref().map_or(body, |offset| body * offset)
    }
}

/// Gives `emit` the contacts of two shapes with a gap up to `reach`, and perhaps some beyond.
pub(super) fn touch(
    first: (&Collider, &BodyState),
    second: (&Collider, &BodyState),
    reach: f64,
    emit: &mut dyn FnMut(Touch),
) {
    // The simpler shape goes second.
    let rank = |collider: &Collider| match collider.geometry {
        Geometry::Convex(Convex::Sphere { .. }) => 2,
        Geometry::Convex(_) => 1,
        _ => 0,
    };
    if rank(first.0) > rank(second.0) {
        return touch(second, first, reach, &mut |found| emit(found.flipped()));
    }
    let Geometry::Convex(shape) = &second.0.geometry else { return };

    // Work in the frame of the first shape, where its own data need no turning.
    let frame = first.0.pose(first.1);
    let solid = Solid::new(shape, &frame.inv_mul(&second.0.pose(second.1)));
    let emit = &mut |Touch { point, normal, gap }| {
        if gap <= reach {
            let point = frame.translation.vector + frame * point;
            emit(Touch { point, normal: frame * normal, gap });
        }
    };
    match (&first.0.geometry, shape) {
        (Geometry::Plane(normal), _) => solid.for_each_lowest(normal, |point| {
            emit(Touch::of_ball(point, shape.margin(), *normal, normal.dot(&point)));
        }),
        (Geometry::Convex(other), &Convex::Sphere { radius }) => {
            if let Some((normal, distance)) = other.distance_to(solid.center, radius + reach) {
                emit(Touch::of_ball(solid.center, radius, normal, distance));
            }
        }
        (Geometry::Convex(other), _) => {
            manifold::touch(&Solid::new(other, &Isometry3::identity()), &solid, reach, emit);
        }
        (Geometry::Revolution(surface), &Convex::Sphere { radius }) => {
            surface.touch_ball(solid.center, radius, reach, emit);
        }
        (Geometry::Revolution(surface), _) => surface.facets.touch(&solid, reach, emit),
        (Geometry::Mesh(mesh), _) => mesh.touch(&solid, reach, emit),
    }
}
