//! Collision detection. It keeps nothing between steps: the contacts are a function of the state.

mod carry;
mod collider;
mod convex;
mod grid;
mod manifold;
mod mesh;
mod polytope;
mod revolution;
mod separation;

use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;

pub(crate) use carry::carry_over;
pub(crate) use collider::{Collider, Geometry};
pub(crate) use convex::Convex;
pub(crate) use grid::overlapping;
pub(crate) use polytope::{Polytope, Polytopes};

use crate::model::Model;
use crate::{BodyState, Twist, Vector};
use grid::{Ball, Grid};

/// A dense packing has about 6 pairs for each shape. With this many, and [`SPARE_PAIRS`] more, bodies
/// are crossing crowds in a single step, and going on would only exhaust the memory.
const PAIRS_PER_SHAPE: usize = 200;
const SPARE_PAIRS: usize = 1_000_000;
/// Room for the contacts of a dense packing, which spares the list from growing.
const USUAL_CONTACTS_PER_SHAPE: usize = 6;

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
    /// The distance between the surfaces; negative if they overlap.
    pub gap: f64,
    /// On the second body, in world axes.
    pub impulse: Vector,
    /// In increasing order.
    pub(crate) colliders: [u32; 2],
}

/// The geometry of a contact between a first and a second shape.
#[derive(Clone, Copy, Debug)]
struct Touch {
    point: Vector,
    normal: Vector,
    gap: f64,
}

impl Touch {
    /// With a ball of the second shape, whose centre is `distance` from the first along `normal`.
    #[inline]
    fn of_ball(center: Vector, radius: f64, normal: Vector, distance: f64) -> Self {
        Self {
            point: center - normal * (0.5 * (radius + distance)),
            normal,
            gap: distance - radius,
        }
    }

    fn flipped(self) -> Self {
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

/// What the common case, two spheres, needs of a collider, in one cache line.
#[derive(Clone, Copy)]
struct Placed {
    center: Vector,
    radius: f64,
    /// How far its surface may move in the coming step.
    travel: f64,
    body: u32,
    is_sphere: bool,
    is_movable: bool,
}

struct Detector<'a> {
    model: &'a Model,
    states: &'a [BodyState],
    placed: Vec<Placed>,
    filters: bool,
}

/// The contacts whose gap is within the envelope, or within the distance that the two bodies
/// cover at their `twists` in one `step`. Their order does not depend on the number of threads.
pub(crate) fn detect(
    model: &Model,
    states: &[BodyState],
    twists: &[Twist],
    step: f64,
) -> Result<Vec<Contact>, String> {
    let (mut balls, mut planes) = (Vec::with_capacity(model.colliders.len()), Vec::new());
    let mut placed = Vec::with_capacity(model.colliders.len());
    for (index, collider) in (0..).zip(&model.colliders) {
        let body = collider.body as usize;
        let (center, radius) = (collider.center(&states[body]), collider.radius);
        let travel = collider.surface_speed(&twists[body]) * step;
        let (is_sphere, is_movable) = (collider.is_sphere(), model.bodies[body].is_movable());
        placed.push(Placed { center, radius, travel, body: collider.body, is_sphere, is_movable });
        if states[body].present && radius.is_finite() {
            balls.push(Ball { center, radius: radius + travel.max(0.5 * model.envelope), index });
        } else if states[body].present {
            planes.push(index);
        }
    }
    let detector = Detector { model, states, placed, filters: model.surfaces.filters() };
    let grid = Grid::new(&balls);
    let mut contacts = detector.among_bounded(&grid, balls.len()).ok_or(
        "far too many bodies are within reach of each other; shorten the step or the envelope",
    )?;
    for plane in planes {
        detector.against_plane(
            plane,
            &twists[detector.placed[plane as usize].body as usize],
            step,
            &grid,
            &mut contacts,
        );
    }
    Ok(contacts)
}

impl Detector<'_> {
    fn among_bounded(&self, grid: &Grid, shapes: usize) -> Option<Vec<Contact>> {
        let (most, found) = (PAIRS_PER_SHAPE * shapes + SPARE_PAIRS, AtomicUsize::new(0));
        let search = |chunk, pairs: &mut Vec<[u32; 2]>, contacts: &mut Vec<Contact>| {
            pairs.clear();
            grid.add_pairs(chunk, most.checked_sub(found.load(Ordering::Relaxed))?, pairs);
            let total = found.fetch_add(pairs.len(), Ordering::Relaxed) + pairs.len();
            (total <= most).then(|| pairs.iter().for_each(|&pair| self.narrow(pair, contacts)))
        };
        let mut contacts = Vec::with_capacity(USUAL_CONTACTS_PER_SHAPE * shapes);
        let (chunks, mut pairs) = (grid.chunks(), Vec::new());
        if chunks.len() <= 2 || rayon::current_num_threads() == 1 {
            chunks.into_iter().try_for_each(|chunk| search(chunk, &mut pairs, &mut contacts))?;
            return Some(contacts);
        }
        let lists = chunks.into_par_iter().map_init(Vec::new, |pairs, chunk| {
            let mut list = Vec::with_capacity(USUAL_CONTACTS_PER_SHAPE * chunk.len());
            search(chunk, pairs, &mut list).map(|()| list)
        });
        lists.collect::<Option<Vec<_>>>()?.into_iter().for_each(|list| contacts.extend(list));
        Some(contacts)
    }

    fn against_plane(
        &self,
        plane: u32,
        [linear, angular]: &Twist,
        step: f64,
        grid: &Grid,
        contacts: &mut Vec<Contact>,
    ) {
        let wall = &self.placed[plane as usize];
        let state = &self.states[wall.body as usize];
        let normal = self.model.colliders[plane as usize].plane_normal(state);
        // A plane has no farthest point, so its speed is taken where each ball is.
        let tilting = normal.cross(angular);
        for ball in grid.balls() {
            let speed = normal.dot(linear) + tilting.dot(&(ball.center - state.position));
            let travel = speed.abs() * step;
            let height = normal.dot(&(ball.center - wall.center));
            if height <= ball.radius + travel + self.model.envelope {
                self.narrow_at([plane, ball.index], travel, contacts);
            }
        }
    }

    #[inline]
    fn narrow(&self, [one, other]: [u32; 2], contacts: &mut Vec<Contact>) {
        let pair = [one.min(other), one.max(other)];
        self.narrow_at(pair, self.placed[pair[0] as usize].travel, contacts);
    }

    #[inline]
    fn narrow_at(&self, colliders: [u32; 2], first_travel: f64, contacts: &mut Vec<Contact>) {
        let (first, second) =
            (&self.placed[colliders[0] as usize], &self.placed[colliders[1] as usize]);
        let bodies = [first.body, second.body];
        let acts = (first.is_movable | second.is_movable) && first.body != second.body;
        if !acts || self.filters && self.model.surfaces.apart(bodies) {
            return;
        }
        let reach = self.model.envelope.max(first_travel + second.travel);
        let mut emit = |Touch { point, normal, gap }| {
            if gap <= reach {
                contacts.push(Contact {
                    bodies,
                    point,
                    normal,
                    gap,
                    impulse: Vector::zeros(),
                    colliders,
                });
            }
        };
        if first.is_sphere && second.is_sphere {
            let (normal, distance) = convex::direction_and_length(second.center - first.center);
            emit(Touch::of_ball(second.center, second.radius, normal, distance - first.radius));
        } else {
            let shape = |side: usize| {
                let collider = &self.model.colliders[colliders[side] as usize];
                (collider, &self.states[collider.body as usize])
            };
            collider::touch(shape(0), shape(1), reach, &mut emit);
        }
    }
}
