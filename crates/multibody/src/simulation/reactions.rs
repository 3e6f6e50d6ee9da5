//! The forces of the step just taken.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::forces::applied_effort;
use super::rows::Origin;
use super::{Simulation, StepProblem};
use crate::scene::is_zero;
use crate::{Contact, Vector};

/// An impulse within this share of its friction bound is on it.
const ON_BOUND: f64 = 1e-6;

/// The forces of a step in world axes. They outlive its problem, which is far larger.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Reactions {
    /// In the order of the problem.
    pub contacts: Vec<ContactForce>,
    /// Only their forces are set.
    joints: Vec<JointState>,
}

/// Where a contact's impulse lies in its friction cone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum ContactState {
    /// It carries no force.
    Open = 0,
    /// Inside the cone.
    Stick = 1,
    /// On the cone: it slides, or is about to.
    Slip = 2,
}

impl fmt::Display for ContactState {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(["open", "stick", "slip"][*self as usize])
    }
}

/// A contact as it stood when the impulses of a step acted, with its mean force over that step.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ContactForce {
    /// Indices into the scene's bodies.
    pub bodies: [u32; 2],
    /// Halfway between the two surfaces.
    pub point: Vector,
    /// A unit vector from the first body towards the second.
    pub normal: Vector,
    /// The distance between the surfaces; negative if they overlap.
    pub gap: f64,
    /// On the second body, in newtons.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub force: Vector,
    /// Of rolling and spinning friction on the second body, in N·m.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub moment: Vector,
    /// Whether it is open, sticks or slips.
    pub state: ContactState,
}

/// A joint now, with its mean forces over the last step.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct JointState {
    /// Where the second body holds it.
    pub anchor: Vector,
    /// The angle, with its whole turns, or the travel or change of distance; 0 if it has none.
    pub coordinate: f64,
    /// The coordinate's change per second.
    pub rate: f64,
    /// The torque or force along the coordinate from its motor, drive and applied effort.
    pub effort: f64,
    /// All that the joint exerts on its second body, in newtons.
    pub force: Vector,
    /// The same about the anchor, in N·m.
    pub torque: Vector,
}

impl Simulation {
    /// What these `impulses` of the coming step's problem do.
    pub(super) fn reactions(&self, posed: &StepProblem, impulses: &[f64]) -> Reactions {
        let mut contacts = Vec::with_capacity(posed.contacts.len());
        for (index, cone, parts) in posed.of_contacts(impulses) {
            let bound = (1.0 - ON_BOUND) * cone.mu().unwrap_or_default() * parts[0];
            let state = match parts[0] > 0.0 {
                false => ContactState::Open,
                true if parts[1].powi(2) + parts[2].powi(2) < bound * bound => ContactState::Stick,
                true => ContactState::Slip,
            };
            let [force, moment] =
                posed.in_world(index, parts).map(|it| it / self.scene.stepping.step);
            let Contact { bodies, point, normal, gap, .. } =
                self.now.contacts[posed.contacts[index] as usize];
            contacts.push(ContactForce { bodies, point, normal, gap, force, moment, state });
        }
        Reactions { contacts, joints: self.joint_forces(posed, impulses) }
    }

    fn joint_forces(&self, posed: &StepProblem, impulses: &[f64]) -> Vec<JointState> {
        let (acting, mut joints) =
            (self.now.acting(), vec![JointState::default(); self.model.joints.len()]);
        let mut add = |index: usize, [linear, angular]: [Vector; 2], size: f64, is_effort: bool| {
            let state = &mut joints[index];
            state.force += linear * size;
            state.torque += angular * size;
            state.effort += if is_effort { size } else { 0.0 };
        };
        for (origin, gradient, impulse) in posed.on_second_bodies(impulses) {
            if let Origin::Joint(index) | Origin::Actuator(index) = origin {
                let is_effort = origin == Origin::Actuator(index);
                add(index, gradient, impulse / self.scene.stepping.step, is_effort);
            }
        }
        for index in 0..self.model.joints.len() {
            if let Some((effort, row)) = applied_effort(&self.scene, &self.model, &self.now, index)
            {
                add(index, row[1], effort, true);
            }
        }
        for (state, joint) in joints.iter_mut().zip(&self.model.joints) {
            let arm = joint.ends[1].place(joint.ends[1].state(acting)).1;
            state.torque -= arm.cross(&state.force);
        }
        joints
    }

    /// The contacts of the step just taken, in the order of its problem. There are none before the
    /// first step.
    pub fn contact_forces(&self) -> Vec<ContactForce> {
        self.last.contacts.clone()
    }

    /// The bodies of a joint, with `None` for the world.
    pub(crate) fn joint_bodies(&self, joint: usize) -> [Option<usize>; 2] {
        self.model.joints[joint].bodies()
    }

    /// The state of each of the scene's joints. Forces are 0 before the first step.
    pub fn joints(&self) -> Vec<JointState> {
        let mut joints = self.last.joints.clone();
        joints.resize(self.model.joints.len(), JointState::default());
        for ((state, joint), pose) in
            joints.iter_mut().zip(&self.model.joints).zip(&self.now.joints)
        {
            let bodies = joint.states(self.bodies());
            state.anchor = joint.ends[1].place(&bodies[1]).0;
            if let Some(row) = pose.coordinate {
                (state.coordinate, state.rate) =
                    (row.value, row.rate(&bodies.map(|it| it.twist())));
            }
        }
        joints
    }
}
