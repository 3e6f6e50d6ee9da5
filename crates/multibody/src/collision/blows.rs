//! Looks further around the bodies that will be hit in the coming step.
//!
//! Pairs are found from their relative motion without impulses. A blow changes that motion: a ball
//! that is struck reaches a wall, and a body that is stopped is reached by those that follow it. The
//! overlap that the blow must undo bounds how far it takes a body off its path, its *deflection*. The
//! contacts of such a body are found again with that reach. Its neighbours are in turn deflected by
//! what their gaps leave of it, but no further than they travel, so a pile at rest absorbs it.

use std::cell::LazyCell;
use std::collections::BinaryHeap;

use signorini_problem::parallel;

use super::grid::Grid;
use super::pairs::{Detector, Placed};
use super::{Collidable, Contact};

/// A blow takes a body up to twice the overlap off its path: by a rebound, or at the far end of a lever.
const LEVERAGE: f64 = 2.0;
const NONE: u32 = u32::MAX;

impl<S: Collidable> Detector<'_, S> {
    /// Replaces the contacts of the deflected bodies, and says whether there are any. Fails when they have
    /// over `most`.
    pub(super) fn follow_blows(
        &self,
        grid: &LazyCell<Grid, impl FnOnce() -> Grid>,
        planes: &[u32],
        most: usize,
        contacts: &mut Vec<Contact>,
    ) -> Option<bool> {
        // The bits of a deflection, which order as it does, and the body. The largest goes first.
        let mut pending: BinaryHeap<(u64, u32)> = self.blows(contacts).into();
        let Some(largest) = pending.peek().map(|top| f64::from_bits(top.0)) else {
            return Some(false);
        };
        // For each body, a chain through its colliders.
        let (mut heads, mut next) = (vec![NONE; self.states.len()], vec![NONE; self.placed.len()]);
        for (index, shape) in (0..).zip(&self.placed) {
            next[index as usize] = std::mem::replace(&mut heads[shape.body as usize], index);
        }
        let (mut done, mut found) = (vec![false; self.states.len()], Vec::new());
        while let Some((bits, body)) = pending.pop() {
            if std::mem::replace(&mut done[body as usize], true) {
                continue;
            }
            let (deflection, start) = (f64::from_bits(bits), found.len());
            let is_open = |other: &u32| !done[self.placed[*other as usize].body as usize];
            let mut own = heads[body as usize];
            while own != NONE {
                let mut ball = self.placed[own as usize].swept_ball(own, &self.drift);
                ball.radius += deflection;
                let others = match ball.radius.is_finite() {
                    true => [grid.around(&ball).as_slice(), planes].concat(),
                    false => grid.balls().map(|ball| ball.index).collect(),
                };
                for other in others.into_iter().filter(is_open) {
                    self.narrow([own, other], deflection, &mut found);
                }
                own = next[own as usize];
            }
            for contact in &found[start..] {
                let other = contact.colliders[usize::from(contact.bodies[0] == body)];
                let other = &self.placed[other as usize];
                let left = deflection - self.least_gap(contact);
                pending.extend(self.beyond_reach(other, left.min(other.travel.norm())));
            }
            if found.len() > most {
                return None;
            }
        }
        self.drop_implied(&mut found, largest);
        contacts.retain(|contact| contact.bodies.iter().all(|&body| !done[body as usize]));
        contacts.append(&mut found);
        Some(true)
    }

    /// The deflections of the bodies that these contacts will stop or push.
    fn blows(&self, contacts: &[Contact]) -> Vec<(u64, u32)> {
        let speed = |shape: &Placed| {
            let spin = if shape.is_sphere { 0.0 } else { self.turn(shape).norm() };
            // Written so that a plane which does not turn is slow in spite of its radius.
            (shape.travel - self.drift).norm() + if spin > 0.0 { spin * shape.radius } else { 0.0 }
        };
        let widen = |[speed, envelope]: [f64; 2], other: [f64; 2]| {
            [speed.max(other[0]), envelope.min(other[1])]
        };
        let extremes = parallel::pieces(self.placed.len(), |piece| {
            self.placed[piece].iter().map(|shape| [speed(shape), shape.envelope]).reduce(widen)
        });
        let [fastest, least] = extremes.into_iter().flatten().reduce(widen).unwrap_or_default();
        if 2.0 * LEVERAGE * fastest <= least {
            return Vec::new();
        }
        parallel::gather(contacts.len(), 0, |piece, blows| {
            for contact in &contacts[piece] {
                let deflection = -LEVERAGE * self.least_gap(contact);
                if deflection > self.envelope(contact.colliders) {
                    let shapes = contact.colliders.iter().map(|&at| &self.placed[at as usize]);
                    blows.extend(shapes.filter_map(|shape| self.beyond_reach(shape, deflection)));
                }
            }
        })
    }

    /// An entry for the queue, unless the usual reach covers this deflection.
    fn beyond_reach(&self, shape: &Placed, deflection: f64) -> Option<(u64, u32)> {
        let usual = shape.envelope.max(LEVERAGE * shape.slack);
        (shape.is_movable && deflection > usual).then_some((deflection.to_bits(), shape.body))
    }

    /// The least gap of a contact during the step, not counting an overlap that is there already.
    #[inline]
    fn least_gap(&self, contact: &Contact) -> f64 {
        let travel = |index: u32| self.travel_at(&self.placed[index as usize], &contact.point);
        let [first, second] = [travel(contact.colliders[0]), travel(contact.colliders[1])];
        contact.gap.max(0.0) + contact.normal.dot(&(second - first)).min(0.0)
    }
}
