//! Where each shape is going in the coming step, and the contacts of one pair of shapes.

use signorini_problem::parallel;

use super::convex::{direction_and_length, from_segment};
use super::grid::Ball;
use super::path::Path;
use super::{Collidable, Collider, Contact, Geometry, Touch, collider};
use crate::{BodyState, Twist, Vector};

/// About so many shapes decide the common drift.
const DRIFT_SAMPLES: usize = 64;

/// What the common case, two spheres, needs of a collider.
#[derive(Clone, Copy)]
pub(super) struct Placed {
    pub center: Vector,
    pub radius: f64,
    /// The displacement of its centre, were there no impulses.
    pub travel: Vector,
    /// How far it may stray from that unforeseen. A support can cancel what forces add in the step.
    pub slack: f64,
    pub envelope: f64,
    pub body: u32,
    pub is_sphere: bool,
    pub is_movable: bool,
}

impl Placed {
    /// A ball that holds it, and its share of the reach, all along its path through the grid.
    #[inline]
    pub fn swept_ball(&self, index: u32, drift: &Vector) -> Ball {
        let half = (self.travel - drift) * 0.5;
        let radius = self.radius + half.norm() + self.slack.max(0.5 * self.envelope);
        Ball { center: self.center + half, radius, index }
    }
}

pub(super) struct Detector<'a, S> {
    scene: &'a S,
    pub states: &'a [BodyState],
    twists: &'a [Twist],
    step: f64,
    /// For each collider.
    pub placed: Vec<Placed>,
    /// For each collider, a ball that holds it and its share of the reach, all along its path.
    pub swept: Vec<Ball>,
    /// The travel that most shapes share. The grid moves with it, so a crowd in flight stays sparse.
    pub drift: Vector,
}

impl<'a, S: Collidable> Detector<'a, S> {
    pub fn new(scene: &'a S, states: &'a [BodyState], twists: &'a [Twist], step: f64) -> Self {
        let place = |collider: &Collider| {
            let body = collider.body as usize;
            let (state, [linear, angular]) = (&states[body], twists[body]);
            let (center, mut travel) = (collider.center(state), linear * step);
            let mut slack = (linear - state.velocity).norm() * step;
            if !collider.is_centered_sphere {
                let swing = angular.cross(&(center - state.position)) * step;
                travel += swing;
                // The arc leaves its tangent.
                slack += swing.norm() * (0.5 * angular.norm() * step).min(1.0);
            }
            let (is_sphere, is_movable) = (collider.is_sphere(), scene.is_movable(body));
            let Collider { radius, body, .. } = *collider;
            let envelope = scene.envelope(body as usize);
            Placed { center, radius, travel, slack, envelope, body, is_sphere, is_movable }
        };
        let colliders = scene.colliders();
        let placed = parallel::map(colliders.len(), |index| place(&colliders[index]));
        let present =
            parallel::map(placed.len(), |index| states[placed[index].body as usize].present);
        let sample = placed.iter().zip(&present).filter(|(_, present)| **present);
        let mut sample: Vec<&Placed> =
            sample.step_by(placed.len() / DRIFT_SAMPLES + 1).map(|(shape, _)| shape).collect();
        let drift = Vector::from_fn(|axis, _| {
            sample.sort_by(|one, other| one.travel[axis].total_cmp(&other.travel[axis]));
            sample.get(sample.len() / 2).map_or(0.0, |median| median.travel[axis])
        });
        let swept = parallel::map(placed.len(), |index| {
            let ball = placed[index].swept_ball(index as u32, &drift);
            let exists = present[index] && ball.radius.is_finite();
            Ball { radius: if exists { ball.radius } else { f64::NAN }, ..ball }
        });
        Self { scene, states, twists, step, placed, swept, drift }
    }

    pub fn shape(&self, index: u32) -> (&Collider, &BodyState) {
        let collider = &self.scene.colliders()[index as usize];
        (collider, &self.states[collider.body as usize])
    }

    #[inline]
    pub fn envelope(&self, colliders: [u32; 2]) -> f64 {
        self.placed[colliders[0] as usize].envelope.min(self.placed[colliders[1] as usize].envelope)
    }

    /// The rotation of a shape in the step.
    #[inline]
    pub fn turn(&self, shape: &Placed) -> Vector {
        self.twists[shape.body as usize][1] * self.step
    }

    /// The displacement of the point of a shape's surface that is at `point`. The spin of a sphere
    /// does not move its surface.
    #[inline]
    pub fn travel_at(&self, shape: &Placed, point: &Vector) -> Vector {
        match shape.is_sphere {
            true => shape.travel,
            false => shape.travel + self.turn(shape).cross(&(point - shape.center)),
        }
    }

    /// The bodies of two shapes, if they can act on each other.
    #[inline(always)]
    pub fn acting_bodies(&self, first: &Placed, second: &Placed) -> Option<[u32; 2]> {
        let bodies = [first.body, second.body];
        let acts = (first.is_movable | second.is_movable) && first.body != second.body;
        (acts && !self.scene.pass_through(bodies)).then_some(bodies)
    }

    /// Adds the contacts of two colliders, which a blow may take `deflection` off their paths.
    #[inline]
    pub fn narrow(&self, [one, other]: [u32; 2], deflection: f64, contacts: &mut Vec<Contact>) {
        let colliders = [one.min(other), one.max(other)];
        let [first, second] =
            [&self.placed[colliders[0] as usize], &self.placed[colliders[1] as usize]];
        let Some(bodies) = self.acting_bodies(first, second) else { return };
        let reach =
            first.envelope.min(second.envelope).max(first.slack + second.slack).max(deflection);
        let travel = second.travel - first.travel;
        if first.is_sphere && second.is_sphere {
            let (normal, distance) = direction_and_length(second.center - first.center);
            let touch =
                Touch::of_ball(second.center, second.radius, normal, distance - first.radius);
            let least = touch.gap + normal.dot(&travel).min(0.0);
            if least > reach {
                return;
            } else if touch.gap <= reach && (least >= 0.0 || touch.gap <= 0.0) {
                return contacts.push(Contact::new(bodies, colliders, touch));
            }
        }
        let path = Path { travel, reach, deflection, follows_first: !second.is_movable };
        self.narrow_along(colliders, path, &mut move |touch| {
            contacts.push(Contact::new(bodies, colliders, touch));
        });
    }

    /// The general case: any shapes, on any path.
    #[inline(never)]
    fn narrow_along(&self, mut colliders: [u32; 2], mut path: Path, emit: &mut dyn FnMut(Touch)) {
        let [first, second] = colliders.map(|index| &self.placed[index as usize]);
        let (within, ends) = (
            first.radius + second.radius + path.reach,
            [second.center, second.center + path.travel],
        );
        if (second.center - first.center).norm_squared() > within * within
            && !(path.travel.norm_squared().is_normal()
                && from_segment(ends, first.center).1 <= within)
        {
            return;
        }
        if first.is_sphere && second.is_sphere {
            let nearest = |center: Vector| {
                let (normal, distance) = direction_and_length(center - first.center);
                Some((normal, distance - first.radius))
            };
            let met = path.meet_ball(second.center, second.radius, nearest);
            return met.into_iter().for_each(|(touch, shift)| emit(path.rewind(touch, shift)));
        }

        let swapped = collider::are_swapped(self.shape(colliders[0]).0, self.shape(colliders[1]).0);
        if swapped {
            colliders.reverse();
        }
        let [first, second] =
            [&self.placed[colliders[0] as usize], &self.placed[colliders[1] as usize]];
        let shapes = [self.shape(colliders[0]), self.shape(colliders[1])];
        let sweep = |turn: Vector, shape: &Placed| {
            if shape.is_sphere { 0.0 } else { turn.norm() * shape.radius }
        };
        // A wall may be far larger than the solid, so its motion is taken where the solid is.
        let (own_travel, spin) = match shapes[0].0.geometry {
            Geometry::Convex(_) => {
                (first.travel, sweep(self.turn(first), first) + sweep(self.turn(second), second))
            }
            _ => {
                let turn = self.turn(second) - self.turn(first);
                (self.travel_at(first, &second.center), sweep(turn, second))
            }
        };
        path.travel = second.travel - own_travel;
        path.reach = path.reach.max(first.slack + second.slack + spin);
        path.follows_first = !second.is_movable;
        collider::touch(shapes[0], shapes[1], &path, &mut |touch| {
            emit(if swapped { touch.flipped() } else { touch });
        });
    }
}
