//! What collision detection finds.

use crate::Vector;

/// Two bodies that touch, or may within a step.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Contact {
    /// Indices into the scene's bodies.
    pub bodies: [u32; 2],
    /// Halfway between the two surfaces.
    pub point: Vector,
    /// A unit vector from the first body towards the second.
    pub normal: Vector,
    /// The distance between the surfaces along the normal; negative if they overlap.
    pub gap: f64,
    /// On the second body, in world axes.
    pub impulse: Vector,
    /// The angular impulse of rolling and spinning friction on the second body.
    pub angular_impulse: Vector,
    /// What the curvature of its path adds to its velocity in a step.
    pub(crate) bending: Vector,
    /// In increasing order.
    pub(crate) colliders: [u32; 2],
}

impl Contact {
    #[inline]
    pub(super) fn new(bodies: [u32; 2], colliders: [u32; 2], touch: Touch) -> Self {
        let Touch { point, normal, gap } = touch;
        let [impulse, angular_impulse, bending] = [Vector::zeros(); 3];
        Self { bodies, point, normal, gap, impulse, angular_impulse, bending, colliders }
    }
}

/// The geometry of a contact between a first and a second shape.
#[derive(Clone, Copy, Debug)]
pub(super) struct Touch {
    pub point: Vector,
    pub normal: Vector,
    pub gap: f64,
}

impl Touch {
    /// With a ball of the second shape, whose centre is `distance` from the first along `normal`.
    #[inline]
    pub fn of_ball(center: Vector, radius: f64, normal: Vector, distance: f64) -> Self {
        Self {
            point: center - normal * (0.5 * (radius + distance)),
            normal,
            gap: distance - radius,
        }
    }

    pub fn flipped(self) -> Self {
        Self { normal: -self.normal, ..self }
    }
}

/// A unit vector perpendicular to the unit vector `normal`; x for the normal z.
#[inline]
pub(crate) fn tangent_to(normal: &Vector) -> Vector {
    // The image of x under the reflection that swaps `normal` with whichever of ±z is farther away.
    let sign = 1.0_f64.copysign(normal.z);
    let share = normal.x / (sign + normal.z);
    Vector::new(1.0 - sign * share * normal.x, -sign * share * normal.y, -sign * normal.x)
}
