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
    /// In increasing order.
    pub(crate) colliders: [u32; 2],
}

impl Contact {
    #[inline]
    pub(super) fn new(bodies: [u32; 2], colliders: [u32; 2], touch: Touch) -> Self {
        let Touch { point, normal, gap } = touch;
        Self { bodies, point, normal, gap, colliders }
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
