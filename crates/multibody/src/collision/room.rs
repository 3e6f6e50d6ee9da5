//! Whether a body may be put at a place.

use parry3d_f64::bounding_volume::{Aabb, BoundingVolume};
use parry3d_f64::partitioning::{Bvh, BvhBuildStrategy};

use super::collider::overlap;
use super::separation::to_parry;
use super::{Collider, Geometry};
use crate::model::Model;
use crate::{BodyState, Vector};

/// What stands within some bounds. A movable solid takes up the ball around its body, which leaves
/// room for it to turn. Any other shape takes up just itself.
pub(crate) struct Room<'a> {
    model: &'a Model,
    tree: Bvh,
    /// For each leaf of the tree.
    obstacles: Vec<Obstacle<'a>>,
    planes: Vec<&'a Collider>,
}

#[derive(Clone, Copy)]
enum Obstacle<'a> {
    Ball(Vector, f64),
    Shape(&'a Collider),
}

fn around(center: Vector, radius: f64) -> Aabb {
    Aabb::new(to_parry(center.add_scalar(-radius)), to_parry(center.add_scalar(radius)))
}

impl<'a> Room<'a> {
    pub fn new(model: &'a Model, states: &[BodyState], [low, high]: [Vector; 2]) -> Self {
        let bounds = Aabb::new(to_parry(low), to_parry(high));
        let (mut boxes, mut obstacles, mut planes) = (Vec::new(), Vec::new(), Vec::new());
        let mut add = |center: Vector, radius: f64, obstacle: Obstacle<'a>| {
            if around(center, radius).intersects(&bounds) {
                boxes.push(around(center, radius));
                obstacles.push(obstacle);
            }
        };
        for (state, body) in states.iter().zip(&model.bodies) {
            if state.present && body.is_movable() && body.radius > 0.0 {
                add(state.position, body.radius, Obstacle::Ball(state.position, body.radius));
            }
        }
        for shape in model.colliders.iter().filter(|shape| states[shape.body as usize].present) {
            match shape.geometry {
                Geometry::Plane(_) => planes.push(shape),
                Geometry::Convex(_) if model.bodies[shape.body as usize].is_movable() => {}
                _ => add(
                    shape.center(&states[shape.body as usize]),
                    shape.radius,
                    Obstacle::Shape(shape),
                ),
            }
        }
        Self {
            model,
            tree: Bvh::from_leaves(BvhBuildStrategy::default(), &boxes),
            obstacles,
            planes,
        }
    }

    /// Takes the room for `body` in this `state`, if it is free.
    pub fn take(&mut self, body: usize, state: &BodyState, states: &[BodyState]) -> bool {
        let (center, radius) = (state.position, self.model.reach(body));
        let meets = |other: &Collider| {
            let other = (other, &states[other.body as usize]);
            self.model.colliders_of(body).any(|own| overlap((own, state), other))
        };
        let own = around(center, radius);
        let mut near = self.tree.leaves(|node| node.aabb().intersects(&own));
        let is_taken = near.any(|leaf| match self.obstacles[leaf as usize] {
            Obstacle::Ball(at, other) => (at - center).norm_squared() < (radius + other).powi(2),
            Obstacle::Shape(shape) => meets(shape),
        });
        drop(near);
        if is_taken || self.planes.iter().any(|plane| meets(plane)) {
            return false;
        }
        self.tree.insert(own, self.obstacles.len() as u32);
        self.obstacles.push(Obstacle::Ball(center, radius));
        true
    }
}
