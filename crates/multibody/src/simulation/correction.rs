//! The errors of position that a step leaves, for [`Projection`] to undo.

use std::borrow::Cow;
use std::collections::HashSet;

use super::demands::{Demands, Role};
use super::projection::{Projection, Row};
use super::rows::ScalarRow;
use super::springs::{Strand, lengths, stretch};
use super::state::State;
use super::step_problem::Compliant;
use super::tuning::{DEEP, JOINT_RECOVERY_SPEED, MOST_SEARCHES, RECOVERY, SLIGHT, SLOP};
use super::{Simulation, joints};
use crate::collision::{self, Contact};
use crate::model::JointRow;
use crate::{BodyState, Twist, Vector};

impl Simulation {
    /// The twists that in one step would take the bodies of `next` out of each other, and close its
    /// joints. They follow from the poses alone. Fails as collision detection does.
    pub(super) fn correction(
        &self,
        compliant: &Compliant,
        next: &State,
        sweeps: u64,
    ) -> Result<Vec<Twist>, String> {
        let project = |missed: &[Contact]| {
            let mut projection =
                Projection::new(&self.model, self.now.acting(), self.now.contacts.len());
            self.add_joints(next, &mut projection);
            self.add_springs(compliant, next, &mut projection);
            let contacts = self.now.contacts.iter().chain(missed);
            contacts.for_each(|contact| self.add_contact(contact, next, &mut projection));
            projection.solve(sweeps, self.scene.stepping.step)
        };
        let (mut missed, mut searched) = (Vec::new(), Cow::from(&self.now.free));
        let travel = |correction: &[Twist]| {
            let add =
                |(body, more): (&BodyState, &Twist)| [0, 1].map(|k| body.twist()[k] + more[k]);
            next.bodies.iter().zip(correction).map(add).collect()
        };
        let uncorrected = next.bodies.iter().map(BodyState::twist).collect();
        self.add_missed(uncorrected, &mut searched, &mut missed)?;
        let mut correction = project(&missed);
        for _ in 1..MOST_SEARCHES {
            if !self.add_missed(travel(&correction), &mut searched, &mut missed)? {
                break;
            }
            correction = project(&missed);
        }
        Ok(correction)
    }

    fn add_joints(&self, next: &State, projection: &mut Projection) {
        let Self { scene, model, now, .. } = self;
        let ends = joints::poses(model, &next.bodies, &next.coordinates);
        for (index, (joint, end)) in model.joints.iter().zip(&ends).enumerate() {
            let [first, last] = [&now.state, next].map(|it| Demands::new(scene, it, index));
            let rows = first.rigid_rows(&now.joints[index]).zip(last.rigid_rows(end));
            for ((before, _), (after, role)) in rows {
                let (is_gap, size) = (
                    role == Role::Stop,
                    if after.is_angle { 1.0 } else { model.size_of_tie(joint.bodies()) },
                );
                let most = (RECOVERY * size).max(JOINT_RECOVERY_SPEED * scene.stepping.step);
                let left = before.value - before.value.clamp(-most, most);
                let function = after.from(if is_gap { left.min(0.0) } else { left });
                projection.add(Row {
                    bodies: joint.bodies(),
                    function,
                    size,
                    is_gap,
                    compliance: 0.0,
                });
            }
        }
    }

    /// Stiff springs are brought to their stretch. Drives and steadied links resist being moved.
    fn add_springs(&self, compliant: &Compliant, next: &State, projection: &mut Projection) {
        let Self { model, .. } = self;
        for &Strand { spring, part, row: ScalarRow { bodies, compliance, .. }, .. } in
            &compliant.strands
        {
            let lengths =
                lengths(&model.springs[spring], &model.springs[spring].states(&next.bodies));
            let function = lengths[part].from(stretch(model, next, spring)[part]);
            let size = model.size_of_tie(bodies);
            projection.add(Row { bodies, function, size, is_gap: false, compliance });
        }
        for &(_, ScalarRow { bodies, function, compliance, .. }) in &compliant.yielding {
            let function = function.from(function.value);
            projection.add(Row {
                bodies,
                function,
                size: f64::INFINITY,
                is_gap: false,
                compliance,
            });
        }
    }

    #[inline]
    fn add_contact(&self, contact: &Contact, next: &State, projection: &mut Projection) {
        let (bodies, size) =
            (contact.bodies.map(|body| body as usize), self.model.size_of(contact));
        let arms = bodies.map(|body| match self.model.bodies[body].is_ball {
            true => Vector::zeros(),
            false => contact.point - self.now.acting()[body].position,
        });
        let mut function = JointRow::between(arms, contact.normal, contact.gap);
        let opening = function.rate(&bodies.map(|body| next.bodies[body].twist()))
            + contact.normal.dot(&contact.bending);
        function.value +=
            self.scene.stepping.step * opening - (contact.gap + RECOVERY * size).min(-SLOP * size);
        projection.add(Row {
            bodies: bodies.map(Some),
            function,
            size,
            is_gap: true,
            compliance: 0.0,
        });
    }

    /// Each body's contacts were last `searched` for along some twist. For each that strays from it so
    /// far with these `twists` that it could be deep inside another unnoticed, this adds the contacts
    /// that it closes. Returns whether any is new.
    fn add_missed(
        &self,
        twists: Vec<Twist>,
        searched: &mut Cow<[Twist]>,
        missed: &mut Vec<Contact>,
    ) -> Result<bool, String> {
        let (model, now, step) = (&self.model, &self.now, self.scene.stepping.step);
        let mut strays = vec![false; twists.len()];
        for (index, _) in self.movable_bodies() {
            let body = &model.bodies[index];
            let change = |part: usize| (twists[index][part] - searched[index][part]).norm();
            let speed = change(0) + if body.is_ball { 0.0 } else { change(1) * body.radius };
            // Each of two bodies may stray by half.
            if 2.0 * speed * step > body.envelope + DEEP * body.half_thickness {
                (strays[index], searched.to_mut()[index]) = (true, twists[index]);
            }
        }
        if !strays.contains(&true) {
            return Ok(false);
        }
        let mut found = collision::detect(model, now.acting(), &twists, step)?;
        let is_distant = |contact: &Contact| contact.gap > model.envelope_of(contact);
        let identity = |contact: &Contact| (contact.colliders, contact.gap.to_bits());
        let known = now.contacts.iter().chain(&*missed).filter(|contact| is_distant(contact));
        let known: HashSet<_> = known.map(identity).collect();
        found.retain(|contact| {
            is_distant(contact)
                && contact.gap
                    + step * contact.normal.dot(&now.velocity(contact, |body| twists[body]))
                    < -SLIGHT * model.size_of(contact)
                && contact.bodies.iter().any(|&body| strays[body as usize])
                && !known.contains(&identity(contact))
        });
        missed.extend(&found);
        Ok(!found.is_empty())
    }
}
