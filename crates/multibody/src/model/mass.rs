//! Mass, centre of mass and inertia from a body's shape.

use std::f64::consts::PI;
use std::ops::Range;

use nalgebra::{Isometry3, Matrix3};

use super::{BodyModel, Uneven};
use crate::collision::{Convex, Geometry};
use crate::error::{Checked, positive, require};
use crate::geometry::Moments;
use crate::{Body, Vector};

/// An inertia this near a multiple of the identity, relative to its size, is taken to be one.
const ISOTROPY: f64 = 1e-13;

/// Below this ratio of its least and greatest moment, rounding makes a turned inertia singular.
const LEAST_MOMENT_RATIO: f64 = 1e-14;
/// The radii of gyration, in metres, with which no product in a step overflows or underflows.
const GYRATION: Range<f64> = 1e-20..1e20;

/// A solid within a body.
#[derive(Clone)]
pub(super) struct Filling {
    pub volume: f64,
    /// `∫ x xᵀ dV` in the axes of `pose`, whose origin is its centroid.
    pub second: Matrix3<f64>,
    pub pose: Isometry3<f64>,
}

/// In the frame of the shape that the geometry was made from; `None` for a wall.
pub(super) fn moments(geometry: &Geometry) -> Option<Moments> {
    let axial = |across: f64, along: f64| Matrix3::from_diagonal(&[across, across, along].into());
    let ball = |radius: f64| 4.0 / 3.0 * PI * radius.powi(3);
    let cylinder = |radius: f64, half: f64| {
        let volume = 2.0 * PI * radius * radius * half;
        (volume, axial(radius * radius / 4.0, half * half / 3.0) * volume)
    };
    let (volume, second) = match *geometry {
        Geometry::Convex(Convex::Sphere { radius }) => {
            (ball(radius), Matrix3::identity() * (ball(radius) * radius * radius / 5.0))
        }
        Geometry::Convex(Convex::Cylinder { radius, half }) => cylinder(radius, half),
        Geometry::Convex(Convex::Capsule { radius, half }) => {
            // Each half ball has its centroid 3r/8 beyond its flat side.
            let (shaft, own) = (cylinder(radius, half), radius * radius / 5.0);
            let ends = axial(own, own + half * half + 0.75 * half * radius) * ball(radius);
            (shaft.0 + ball(radius), shaft.1 + ends)
        }
        Geometry::Convex(Convex::Polytope(ref polytope)) => return Some(polytope.moments),
        _ => return None,
    };
    Some(Moments { volume, centroid: Vector::zeros(), second })
}

/// Fills the `parts` of `body` evenly.
pub(super) fn distribute(body: &Body, density: f64, parts: &[Filling]) -> Checked<BodyModel> {
    let (mut mass, mut inertia, mut center) = (0.0, Matrix3::zeros(), Vector::zeros());
    if body.is_movable() {
        let volume: f64 = parts.iter().map(|part| part.volume).sum();
        let given = body.mass.is_some() && body.given_inertia().is_some();
        require!(
            volume > 0.0 || given,
            "its shape has no volume: fix it, or give mass and inertia"
        );
        mass = body.mass.unwrap_or(density * volume);
        if volume > 0.0 {
            center = parts
                .iter()
                .map(|part| part.pose.translation.vector * (part.volume / volume))
                .sum();
            let about_center = |Filling { volume, second, pose }: &Filling| {
                let rotation = pose.rotation.to_rotation_matrix().into_inner();
                let offset = pose.translation.vector - center;
                rotation * second * rotation.transpose() + offset * offset.transpose() * *volume
            };
            let moment = parts.iter().map(about_center).sum::<Matrix3<f64>>() * (mass / volume);
            inertia = Matrix3::identity() * moment.trace() - moment;
        }
        inertia = body.given_inertia().unwrap_or(inertia);
        center = *body.center_of_mass.as_deref().unwrap_or(&center);
        positive("mass", mass)?;
        inertia.diagonal().iter().try_for_each(|&moment| positive("inertia", moment))?;
        check_inertia(mass, &inertia)?;
    }
    let even = Matrix3::identity() * inertia.m11;
    let isotropic = (inertia - even).amax() <= ISOTROPY * inertia.m11;
    let inertia = if isotropic { even } else { inertia };
    let uneven = || Box::new(Uneven { center, inertia, root: inverse_root(inertia) });
    Ok(BodyModel {
        mass,
        moment: inertia.m11,
        isotropic,
        uneven: (!isotropic || center != Vector::zeros()).then(uneven),
        radius: 0.0,
        half_thickness: f64::INFINITY,
        is_ball: false,
        may_be_concave: false,
        envelope: 0.0,
        attachments: 0,
    })
}

fn check_inertia(mass: f64, inertia: &Matrix3<f64>) -> Checked {
    let radius = (inertia.amax() / mass).sqrt();
    let Range { start, end } = GYRATION;
    require!(
        GYRATION.contains(&radius),
        "its inertia gives a radius of gyration of {radius:.1e} m; it must be from {start:e} to {end:e}"
    );
    let shifted = inertia / inertia.amax() - Matrix3::identity() * LEAST_MOMENT_RATIO;
    require!(
        shifted.cholesky().is_some(),
        "its least moment of inertia must exceed {LEAST_MOMENT_RATIO:e} of its greatest"
    );
    Ok(())
}

/// An L for which LLᵀ is the inverse. It scales first, so that nothing underflows for a tiny inertia.
fn inverse_root(inertia: Matrix3<f64>) -> Matrix3<f64> {
    let size = inertia.amax().max(f64::MIN_POSITIVE);
    let factor = (inertia / size).cholesky().map(|factors| factors.l().transpose());
    let root = factor.and_then(|factor| factor.solve_upper_triangular(&Matrix3::identity()));
    root.unwrap_or_default() / size.sqrt()
}
