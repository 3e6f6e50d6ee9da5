//! The end of a step: contacts that the solve did not know of, overlap and joint drift.

use std::collections::HashSet;

use super::Simulation;
use super::projection::{DEEP, Projection};
use super::state::State;
use crate::collision::{self, Contact};
use crate::{Stabilization, Twist};

/// A body that is pushed out of one missed contact may be pushed into another. So many in a row are
/// followed in one step.
const MOST_SEARCHES: usize = 8;
/// A missed overlap below this share of a body's half thickness can wait for the next step.
const SLIGHT: f64 = 0.01;

impl Simulation {
    /// Corrects the poses in `next`, which the bodies reached with the twists `travel` after a solve
    /// of so many `iterations`. Under the papers' stabilisations it only keeps bodies from passing
    /// through a contact that was missed or far away. Fails as collision detection does.
    pub(super) fn settle(
        &self,
        travel: &[Twist],
        iterations: u64,
        next: &mut State,
    ) -> Result<(), String> {
        let sweeps = match self.scene.stepping.stabilization {
            Stabilization::Split { sweeps } => sweeps,
            _ => 0,
        };
        let project = |missed: &[Contact]| {
            let is_deep = |it: &Contact| self.linearize(it, travel).0 < -DEEP * self.size_of(it);
            let distant = self.now.contacts.iter().filter(|it| it.gap > self.model.envelope);
            let is_needed = sweeps > 0 || missed.iter().chain(distant).any(is_deep);
            let projection = is_needed.then(|| Projection::new(self, travel, missed, next));
            projection.and_then(|projection| projection.solve(sweeps, iterations))
        };
        let mut missed = Vec::new();
        let mut searched = self.now.free.as_slice();
        if self.strays(travel, searched) {
            self.add_missed(travel, &mut missed)?;
            searched = travel;
        }
        let mut projection = project(&missed);
        for _ in 1..MOST_SEARCHES {
            let Some(tried) = projection.as_ref().map(|it| it.added_to(travel)) else { break };
            if !(self.strays(&tried, searched) && self.add_missed(&tried, &mut missed)?) {
                break;
            }
            projection = project(&missed);
        }
        if let Some(projection) = projection {
            projection.apply(&mut next.bodies);
        }
        Ok(())
    }

    /// Whether some body ends the step so far from where contacts were `searched` for that it could
    /// be deep inside another unnoticed.
    fn strays(&self, travel: &[Twist], searched: &[Twist]) -> bool {
        self.movable_bodies().any(|(index, _)| {
            let body = &self.model.bodies[index];
            let change = |part: usize| (travel[index][part] - searched[index][part]).norm();
            let speed = change(0) + if body.is_ball { 0.0 } else { change(1) * body.radius };
            // Each of two bodies may stray by half.
            2.0 * speed * self.scene.stepping.step
                > self.model.envelope + DEEP * body.half_thickness
        })
    }

    /// Adds the contacts that these twists close and that are not known yet. Returns whether there
    /// were any.
    fn add_missed(&self, twists: &[Twist], missed: &mut Vec<Contact>) -> Result<bool, String> {
        let (model, now) = (&self.model, &self.now);
        let mut found =
            collision::detect(model, &now.state.bodies, twists, self.scene.stepping.step)?;
        let is_closed = |it: &Contact| self.linearize(it, twists).0 < -SLIGHT * self.size_of(it);
        found.retain(|contact| contact.gap > model.envelope && is_closed(contact));
        if found.is_empty() {
            return Ok(false);
        }
        let identity = |contact: &Contact| (contact.colliders, contact.gap.to_bits());
        let distant = now.contacts.iter().chain(&*missed).filter(|it| it.gap > model.envelope);
        let known: HashSet<_> = distant.map(identity).collect();
        found.retain(|contact| !known.contains(&identity(contact)));
        missed.extend(&found);
        Ok(!found.is_empty())
    }
}
