//! Collision detection. The contacts are a function of the state.
//!
//! `grid` finds the pairs whose paths come near, `neighbours` keeps them while they last, and `pairs`
//! finds their contacts, or `boxes` for eight at a time. `blows` then looks further around the bodies that
//! will be hit, and `seams` smooths the joints between level surfaces.

mod blows;
mod boxes;
mod carry;
mod collider;
mod contact;
mod convex;
mod cuboids;
mod grid;
mod implied;
mod manifold;
mod mesh;
mod neighbours;
mod pairs;
mod patches;
mod path;
mod polytope;
mod revolution;
mod room;
mod seams;
mod separation;

use std::cell::LazyCell;
use std::sync::Arc;

use signorini_problem::parallel;

pub(crate) use carry::{Heirs, turned};
pub(crate) use collider::{Collider, Geometry};
pub use contact::Contact;
pub(crate) use convex::Convex;
pub(crate) use grid::overlapping;
pub(crate) use neighbours::Neighbours;
pub(crate) use polytope::{Polytope, Polytopes};
pub(crate) use room::Room;

use crate::{BodyState, Twist};
use contact::Touch;
use grid::{Ball, Grid};
use pairs::Detector;

/// A dense packing has about 6 pairs for each shape. With this many, and [`SPARE_PAIRS`] more, bodies
/// are crossing crowds in a single step, and going on would only exhaust the memory.
const PAIRS_PER_SHAPE: usize = 200;
const SPARE_PAIRS: usize = 1_000_000;

/// What detection asks of a scene.
pub(crate) trait Collidable: Sync {
    /// From the largest to the smallest.
    fn colliders(&self) -> &[Collider];
    /// Two bodies at rest have a contact if their gap is within the lesser of their envelopes.
    fn envelope(&self, body: usize) -> f64;
    fn is_movable(&self, body: usize) -> bool;
    /// Whether contacts go in the order of their colliders, which no other body and no motion changes.
    /// Otherwise they go in that of the grid, which is kinder to the cache once a large bed has mixed.
    fn is_ordered(&self) -> bool;
    /// Whether these two bodies pass through each other.
    fn pass_through(&self, bodies: [u32; 2]) -> bool;
}

/// The contacts whose gap comes within the envelope while the bodies move at their `twists` for one
/// `step`, or may when a blow deflects them. They depend neither on the number of threads nor on the
/// `kept` neighbours, which are renewed if they no longer hold.
pub(crate) fn detect(
    scene: &impl Collidable,
    (states, twists): (&[BodyState], &[Twist]),
    step: f64,
    kept: &mut Option<Arc<Neighbours>>,
) -> Result<Vec<Contact>, String> {
    const CROWDED: &str =
        "far too many bodies are within reach of each other; shorten the step or the envelope";
    let detector = Detector::new(scene, states, twists, step);
    let (swept, planes) = (&detector.swept, detector.planes());
    let (grid, most) =
        (LazyCell::new(|| Grid::new(swept)), PAIRS_PER_SHAPE * swept.len() + SPARE_PAIRS);
    let mut contacts = if scene.is_ordered() {
        let neighbours = match kept.take().filter(|kept| kept.hold(swept)) {
            Some(neighbours) => neighbours,
            None => Neighbours::new(swept, most).ok_or(CROWDED)?.into(),
        };
        detector.contacts(&kept.insert(neighbours).pairs, &planes, swept)
    } else {
        let balls = Vec::from_iter(grid.balls().copied());
        detector.contacts(&grid.pairs(most).ok_or(CROWDED)?, &planes, &balls)
    };
    if detector.follow_blows(&grid, &planes, most, &mut contacts).ok_or(CROWDED)?
        && scene.is_ordered()
    {
        contacts.sort_by_key(|it| (planes.binary_search(&it.colliders[0]).is_ok(), it.colliders));
    }
    detector.smooth_seams(&mut contacts);
    Ok(contacts)
}

impl<S: Collidable> Detector<'_, S> {
    /// The planes that are present. Being the largest, they are the first colliders.
    fn planes(&self) -> Vec<u32> {
        let planes = (0..).zip(&self.placed).take_while(|(_, shape)| shape.radius.is_infinite());
        planes.filter(|(_, it)| self.states[it.body as usize].present).map(|(at, _)| at).collect()
    }

    /// The contacts of those `pairs` whose swept balls overlap, then those of each plane with the `balls`.
    fn contacts(&self, pairs: &[[u32; 2]], planes: &[u32], balls: &[Ball]) -> Vec<Contact> {
        let on_planes = Vec::from_iter(planes.iter().map(|&plane| self.near_plane(plane, balls)));
        let (on_planes, boxes) = (on_planes.concat(), self.boxes());
        let near = |index: usize| {
            let ball = |at: u32| &self.swept[at as usize];
            match pairs.get(index) {
                Some(&pair) => ball(pair[0]).overlaps(ball(pair[1])).then_some(pair),
                None => Some(on_planes[index - pairs.len()]),
            }
        };
        parallel::gather(pairs.len() + on_planes.len(), 1, |piece, contacts| {
            if boxes.is_empty() {
                return piece.filter_map(near).for_each(|pair| self.narrow(pair, 0.0, contacts));
            }
            self.narrow_boxed(&boxes, piece.filter_map(near).collect(), contacts);
        })
    }

    /// The pairs of a plane with those `balls` that come near it.
    fn near_plane(&self, plane: u32, balls: &[Ball]) -> Vec<[u32; 2]> {
        let ((collider, state), wall) = (self.shape(plane), &self.placed[plane as usize]);
        let normal = collider.plane_normal(state);
        // A plane has no farthest point, so its advance is taken where each ball is.
        let (advance, tilting) =
            (normal.dot(&(wall.travel - self.drift)), normal.cross(&self.turn(wall)));
        let is_near = |ball: &&Ball| {
            let offset = ball.center - wall.center;
            let reach = (advance + tilting.dot(&offset)).abs()
                + wall.slack
                + self.placed[ball.index as usize].envelope;
            normal.dot(&offset) <= ball.radius + reach
        };
        parallel::gather(balls.len(), 0, |piece, pairs| {
            pairs.extend(balls[piece].iter().filter(is_near).map(|ball| [plane, ball.index]));
        })
    }
}
