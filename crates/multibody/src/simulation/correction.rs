//! The errors of position that a step leaves, for a [projection](project) to undo.

use std::borrow::Cow;
use std::collections::HashSet;

use signorini_problem::parallel;

use super::demands::{Demands, Role};
use super::projection::{Row, Rows, project};
use super::rows::ScalarRow;
use super::springs::{Strand, lengths, stretch};
use super::state::State;
use super::step_problem::Compliant;
use super::tuning::{DEEP, JOINT_RECOVERY_SPEED, MOST_SEARCHES, RECOVERY, SLIGHT, SLOP};
use super::{Simulation, joints};
use crate::collision::{self, Contact};
use crate::model::JointRow;
use crate::{Twist, Vector};

/// The rows of the joints and springs, then those of the step's contacts, then those of any it missed.
struct Errors<'a> {
    simulation: &'a Simulation,
    next: &'a State,
    ties: Vec<Row>,
    missed: Vec<Contact>,
}

impl Errors<'_> {
    #[inline(always)]
    fn contact(&self, index: usize) -> &Contact {
        let (known, index) = (&self.simulation.now.contacts, index - self.ties.len());
        known.get(index).unwrap_or_else(|| &self.missed[index - known.len()])
    }
}

impl Rows for Errors<'_> {
    fn count(&self) -> usize {
        self.ties.len() + self.simulation.now.contacts.len() + self.missed.len()
    }

    #[inline(always)]
    fn bodies(&self, index: usize) -> [Option<usize>; 2] {
        match self.ties.get(index) {
            Some(row) => row.bodies,
            None => self.contact(index).bodies.map(|body| Some(body as usize)),
        }
    }

    #[inline(always)]
    fn turns(&self, index: usize) -> bool {
        let model = &self.simulation.model;
        let turns = |&body: &u32| {
            model.bodies[body as usize].is_movable() && !model.bodies[body as usize].is_ball
        };
        index < self.ties.len() || self.contact(index).bodies.iter().any(turns)
    }

    fn any_turns(&self) -> bool {
        !(self.ties.is_empty() && self.simulation.model.has_only_balls)
    }

    #[inline(always)]
    fn row(&self, index: usize) -> Row {
        if let Some(&row) = self.ties.get(index) {
            return row;
        }
        let (Simulation { scene, model, now, .. }, contact) =
            (self.simulation, self.contact(index));
        let [first, second] = [contact.bodies[0] as usize, contact.bodies[1] as usize];
        let arm = |body: usize| match model.bodies[body].is_ball {
            true => Vector::zeros(),
            false => contact.point - now.acting()[body].position,
        };
        let mut function =
            JointRow::between([arm(first), arm(second)], contact.normal, contact.gap);
        let (size, bending) =
            (model.size_of(contact), now.carried.of(index - self.ties.len()).bending);
        let twists = [self.next.bodies[first].twist(), self.next.bodies[second].twist()];
        let opening = function.rate(&twists) + contact.normal.dot(&bending);
        function.value +=
            scene.stepping.step * opening - (contact.gap + RECOVERY * size).min(-SLOP * size);
        Row { bodies: [Some(first), Some(second)], function, size, is_gap: true, compliance: 0.0 }
    }
}

impl Simulation {
    /// The twists that in one step would take the bodies of `next` out of each other, and close its
    /// joints. They follow from the poses alone. Fails as collision detection does.
    pub(super) fn correction(
        &self,
        compliant: &Compliant,
        next: &State,
        sweeps: u64,
    ) -> Result<Vec<Twist>, String> {
        let mut errors = Errors { simulation: self, next, ties: Vec::new(), missed: Vec::new() };
        self.add_joints(next, &mut errors.ties);
        self.add_springs(compliant, next, &mut errors.ties);
        let (bodies, step) = ((&self.model, self.now.acting()), self.scene.stepping.step);
        let mut searched = Cow::from(&self.now.free);
        self.add_missed(|body| next.bodies[body].twist(), &mut searched, &mut errors.missed)?;
        let mut correction = project(bodies, &errors, sweeps, step);
        for _ in 1..MOST_SEARCHES {
            let travel = |body: usize| {
                let ([linear, angular], more) = (next.bodies[body].twist(), &correction[body]);
                [linear + more[0], angular + more[1]]
            };
            if !self.add_missed(travel, &mut searched, &mut errors.missed)? {
                break;
            }
            correction = project(bodies, &errors, sweeps, step);
        }
        Ok(correction)
    }

    fn add_joints(&self, next: &State, ties: &mut Vec<Row>) {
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
                ties.push(Row { bodies: joint.bodies(), function, size, is_gap, compliance: 0.0 });
            }
        }
    }

    /// Stiff springs are brought to their stretch. Drives and steadied links resist being moved.
    fn add_springs(&self, compliant: &Compliant, next: &State, ties: &mut Vec<Row>) {
        let Self { model, .. } = self;
        for &Strand { spring, part, row: ScalarRow { bodies, compliance, .. }, .. } in
            &compliant.strands
        {
            let lengths =
                lengths(&model.springs[spring], &model.springs[spring].states(&next.bodies));
            let function = lengths[part].from(stretch(model, next, spring)[part]);
            let size = model.size_of_tie(bodies);
            ties.push(Row { bodies, function, size, is_gap: false, compliance });
        }
        for &(_, ScalarRow { bodies, function, compliance, .. }) in &compliant.yielding {
            let function = function.from(function.value);
            ties.push(Row { bodies, function, size: f64::INFINITY, is_gap: false, compliance });
        }
    }

    /// Each body's contacts were last `searched` for along some twist. For each that strays from it so
    /// far with this `twist` that it could be deep inside another unnoticed, this adds the contacts
    /// that it closes. Returns whether any is new.
    fn add_missed(
        &self,
        twist: impl Fn(usize) -> Twist + Sync,
        searched: &mut Cow<[Twist]>,
        missed: &mut Vec<Contact>,
    ) -> Result<bool, String> {
        let (model, now, step) = (&self.model, &self.now, self.scene.stepping.step);
        let strays = parallel::map(model.bodies.len(), |index| {
            let body = &model.bodies[index];
            let change = |part: usize| (twist(index)[part] - searched[index][part]).norm();
            let speed = change(0) + if body.is_ball { 0.0 } else { change(1) * body.radius };
            // Each of two bodies may stray by half.
            (body.is_movable() && now.state.bodies[index].present)
                && 2.0 * speed * step > body.envelope + DEEP * body.half_thickness
        });
        if !strays.contains(&true) {
            return Ok(false);
        }
        let twists = parallel::map(strays.len(), &twist);
        for index in (0..strays.len()).filter(|&index| strays[index]) {
            searched.to_mut()[index] = twists[index];
        }
        let mut found =
            collision::detect(model, (now.acting(), &twists), step, &mut now.neighbours.clone())?;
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
