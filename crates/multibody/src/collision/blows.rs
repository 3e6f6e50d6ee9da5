//! Looks further around the bodies that will be hit in the coming step.
//!
//! Pairs are found from their relative motion without impulses. A blow changes that motion: a ball
//! that is struck reaches a wall, and a body that is stopped is reached by those that follow it. The
//! overlap that the blow must undo bounds how far it takes a body off its path, its *deflection*. The
//! contacts of such a body are found again with that reach. Its neighbours are in turn deflected by
//! what their gaps leave of it, but no further than they travel, so a pile at rest absorbs it.

use std::collections::BinaryHeap;

use super::grid::Grid;
use super::pairs::{Detector, Placed};
use super::{Collidable, Contact};

/// A blow takes a body up to twice the overlap off its path: by a rebound, or at the far end of a lever.
const LEVERAGE: f64 = 2.0;
const NONE: u32 = u32::MAX;

impl<S: Collidable> Detector<'_, S> {
    /// Replaces the contacts of the deflected bodies. Fails when there are over `most`.
    pub(super) fn follow_blows(
        &self,
        grid: &Grid,
        planes: &[u32],
        most: usize,
        contacts: &mut Vec<Contact>,
    ) -> Option<()> {
        // The bits of a deflection, which order as it does, and the body. The largest goes first.
        let mut pending: BinaryHeap<(u64, u32)> = self.blows(contacts).collect();
        let Some(largest) = pending.peek().map(|top| f64::from_bits(top.0)) else {
            return Some(());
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
                let mut ball = self.swept_ball(own);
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
        Some(())
    }

    /// The deflections of the bodies that these contacts will stop or push.
    fn blows(&self, contacts: &[Contact]) -> impl Iterator<Item = (u64, u32)> {
        let least = self.placed.iter().map(|shape| shape.envelope).fold(f64::INFINITY, f64::min);
        let is_slow = |shape: &Placed| {
            let spin = if shape.is_sphere { 0.0 } else { self.turn(shape).norm() };
            // Written so that a plane which does not turn is slow in spite of its radius.
            let rim = if spin > 0.0 { spin * shape.radius } else { 0.0 };
            2.0 * LEVERAGE * ((shape.travel - self.drift).norm() + rim) <= least
        };
        let contacts = if self.placed.iter().all(is_slow) { &[] } else { contacts };
        let overlaps = contacts.iter().map(|contact| (contact, -self.least_gap(contact)));
        overlaps
            .filter(|(contact, overlap)| LEVERAGE * overlap > self.envelope(contact.colliders))
            .flat_map(move |(contact, overlap)| {
                contact.colliders.into_iter().filter_map(move |index| {
                    self.beyond_reach(&self.placed[index as usize], LEVERAGE * overlap)
                })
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
        let [first, second] = contact
            .colliders
            .map(|index| self.travel_at(&self.placed[index as usize], &contact.point));
        contact.gap.max(0.0) + contact.normal.dot(&(second - first)).min(0.0)
    }
}
