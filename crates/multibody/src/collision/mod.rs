//! Collision detection. It keeps nothing between steps: the contacts are a function of the state.
//!
//! `grid` finds the pairs whose paths come near, and `pairs` their contacts. `blows` then looks further
//! around the bodies that will be hit, and `seams` smooths the joints between level surfaces.

mod blows;
mod carry;
mod collider;
mod contact;
mod convex;
mod grid;
mod implied;
mod manifold;
mod mesh;
mod pairs;
mod path;
mod polytope;
mod revolution;
mod room;
mod seams;
mod separation;

use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;

pub(crate) use carry::{Heirs, inherit};
pub(crate) use collider::{Collider, Geometry};
pub use contact::Contact;
pub(crate) use contact::tangent_to;
pub(crate) use convex::Convex;
pub(crate) use grid::overlapping;
pub(crate) use polytope::{Polytope, Polytopes};
pub(crate) use room::Room;

use crate::{BodyState, Twist};
use contact::Touch;
use grid::{Ball, Grid, radix_sort};
use pairs::Detector;

/// A dense packing has about 6 pairs for each shape. With this many, and [`SPARE_PAIRS`] more, bodies
/// are crossing crowds in a single step, and going on would only exhaust the memory.
const PAIRS_PER_SHAPE: usize = 200;
const SPARE_PAIRS: usize = 1_000_000;
/// Room for the contacts of a dense packing, which spares the list from growing.
const USUAL_CONTACTS_PER_SHAPE: usize = 6;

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
/// `step`, or may when a blow deflects them. Their order does not depend on the number of threads.
pub(crate) fn detect(
    scene: &impl Collidable,
    states: &[BodyState],
    twists: &[Twist],
    step: f64,
) -> Result<Vec<Contact>, String> {
    const CROWDED: &str =
        "far too many bodies are within reach of each other; shorten the step or the envelope";
    let detector = Detector::new(scene, states, twists, step);
    let (planes, grid, shapes) = detector.sort_into_grid();
    let count = scene.colliders().len();
    let most = PAIRS_PER_SHAPE * shapes + SPARE_PAIRS;
    let mut contacts = detector.among_bounded(&grid, shapes, most).ok_or(CROWDED)?;
    for &plane in &planes {
        detector.against_plane(plane, grid.balls(), &mut contacts);
    }
    detector.follow_blows(&grid, &planes, most, &mut contacts).ok_or(CROWDED)?;
    if scene.is_ordered() {
        // Planes are the first colliders, and their contacts go last.
        let rank = |collider: u32| (collider as usize + count - planes.len()) % count;
        let key = |[first, second]: [u32; 2]| (rank(first) * count + rank(second)) as u64;
        let keys = contacts.iter().enumerate().map(|(index, it)| (key(it.colliders), index));
        let order = radix_sort(keys.collect()).into_iter().map(|(_, at)| at).collect();
        permute(&mut contacts, order);
    }
    detector.smooth_seams(&mut contacts);
    Ok(contacts)
}

/// Puts the contact at `order[k]` in place k, without the room of a second list.
fn permute(contacts: &mut [Contact], mut order: Vec<usize>) {
    for start in 0..order.len() {
        let (first, mut place) = (contacts[start], start);
        while order[place] != start {
            let from = std::mem::replace(&mut order[place], place);
            (contacts[place], place) = (contacts[from], from);
        }
        (contacts[place], order[place]) = (first, place);
    }
}

impl<S: Collidable> Detector<'_, S> {
    /// The planes that are present, a grid of all other shapes, and the number of those.
    fn sort_into_grid(&self) -> (Vec<u32>, Grid, usize) {
        let (mut balls, mut planes) = (Vec::with_capacity(self.placed.len()), Vec::new());
        for (index, placed) in (0..).zip(&self.placed) {
            match self.states[placed.body as usize].present {
                true if placed.radius.is_finite() => balls.push(self.swept_ball(index)),
                true => planes.push(index),
                false => {}
            }
        }
        (planes, Grid::new(&balls), balls.len())
    }

    fn among_bounded(&self, grid: &Grid, shapes: usize, most: usize) -> Option<Vec<Contact>> {
        let found = AtomicUsize::new(0);
        let search = |chunk, pairs: &mut Vec<[u32; 2]>, contacts: &mut Vec<Contact>| {
            pairs.clear();
            grid.add_pairs(chunk, most.checked_sub(found.load(Ordering::Relaxed))?, pairs);
            let total = found.fetch_add(pairs.len(), Ordering::Relaxed) + pairs.len();
            (total <= most).then(|| pairs.iter().for_each(|&pair| self.narrow(pair, 0.0, contacts)))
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

    fn against_plane<'a>(
        &self,
        plane: u32,
        balls: impl Iterator<Item = &'a Ball>,
        contacts: &mut Vec<Contact>,
    ) {
        let ((collider, state), wall) = (self.shape(plane), &self.placed[plane as usize]);
        let normal = collider.plane_normal(state);
        // A plane has no farthest point, so its advance is taken where each ball is.
        let (advance, tilting) =
            (normal.dot(&(wall.travel - self.drift)), normal.cross(&self.turn(wall)));
        for ball in balls {
            let offset = ball.center - wall.center;
            let reach = (advance + tilting.dot(&offset)).abs()
                + wall.slack
                + self.placed[ball.index as usize].envelope;
            if normal.dot(&offset) <= ball.radius + reach {
                self.narrow([plane, ball.index], 0.0, contacts);
            }
        }
    }
}
