//! The forces of the step just taken.

use std::fmt;

use serde::{Deserialize, Serialize};
use signorini_problem::parallel;

use super::carried::Carry;
use super::forces::applied_effort;
use super::rows::Origin;
use super::{Simulation, StepProblem};
use crate::scene::is_zero;
use crate::{Contact, Vector};

/// An impulse within this share of its friction bound is on it.
const ON_BOUND: f64 = 1e-6;
/// So many contacts take too little memory to be worth a copy into [`Pieces`].
const UNCUT: usize = 1 << 17;
const _: () = assert!(parallel::PIECE.is_power_of_two());

/// The forces of a step in world axes. They outlive its problem, which is far larger.
#[derive(Clone, Debug, Default)]
pub(super) struct Reactions {
    /// All that the step began with.
    pub contacts: Pieces,
    /// For each contact of its problem, its index among those.
    pub solved: Vec<u32>,
    /// In the order of the problem, on those that have any.
    pub loads: Vec<Load>,
    /// The seconds over which they acted.
    pub duration: f64,
    /// Only their forces are set.
    pub joints: Vec<JointState>,
}

/// Contacts in short lists. Those fit into the memory that a solver has left, where a long list would be
/// added to it: that raised the peak of 150,000 to 300,000 spheres by up to a quarter.
#[derive(Clone, Debug, Default)]
pub(super) struct Pieces {
    lists: Vec<Vec<Contact>>,
    /// The binary logarithm of a full list's length.
    shift: u32,
}

impl Pieces {
    pub fn new(contacts: Vec<Contact>) -> Self {
        if contacts.len() <= UNCUT {
            return Self { lists: vec![contacts], shift: UNCUT.ilog2() };
        }
        let lists = parallel::pieces(contacts.len(), |piece| contacts[piece].to_vec());
        Self { lists, shift: parallel::PIECE.ilog2() }
    }

    #[inline]
    pub fn at(&self, index: usize) -> &Contact {
        &self.lists[index >> self.shift][index & ((1 << self.shift) - 1)]
    }

    pub fn to_vec(&self) -> Vec<Contact> {
        self.lists.concat()
    }
}

/// The impulse and the angular impulse of a contact on its second body.
#[derive(Clone, Copy, Debug)]
pub(super) struct Load {
    /// Its index in the problem.
    pub contact: u32,
    pub state: ContactState,
    pub impulse: Vector,
    pub moment: Vector,
}

impl Reactions {
    pub fn listed(forces: &[ContactForce], joints: Vec<JointState>) -> Self {
        let place = |&ContactForce { bodies, point, normal, gap, .. }: &ContactForce| Contact {
            bodies,
            point,
            normal,
            gap,
            colliders: [0; 2],
        };
        let load = |(contact, &ContactForce { state, force, moment, .. })| Load {
            contact,
            state,
            impulse: force,
            moment,
        };
        let loads = (0..).zip(forces).map(load).collect();
        let (contacts, solved) =
            (Pieces::new(forces.iter().map(place).collect()), (0..forces.len() as u32).collect());
        Self { contacts, solved, loads, duration: 1.0, joints }
    }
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

impl ContactState {
    /// Of an impulse with this normal part, and this square of the rest.
    #[inline]
    fn of(normal: f64, across: f64, mu: f64) -> Self {
        match normal > 0.0 {
            false => Self::Open,
            true if across < ((1.0 - ON_BOUND) * mu * normal).powi(2) => Self::Stick,
            true => Self::Slip,
        }
    }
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
    /// What these `impulses` of the coming step's problem do at its contacts.
    pub(super) fn loads(&self, posed: &StepProblem, impulses: &[f64]) -> Vec<Load> {
        let (rigid, cones) = (posed.rigid(), posed.problem.cones());
        let loaded = parallel::gather(posed.contacts.len(), 1, |piece, loaded| {
            loaded.extend(rigid.loaded(piece, impulses, |_| true).map(|index| index as u32));
        });
        parallel::map(loaded.len(), |at| {
            let (contact, index) = (loaded[at], loaded[at] as usize);
            let parts = &impulses[rigid.rows_of(index)];
            let [normal, first, second] = rigid.contacts().axes(index);
            let impulse = normal * parts[0] + first * parts[1] + second * parts[2];
            let moments = parts[3..].iter().zip([&first, &second, &normal]);
            let moment = moments.map(|(&part, axis)| axis * part).sum();
            let across = parts[1].powi(2) + parts[2].powi(2);
            let state = ContactState::of(parts[0], across, cones[index].mu().unwrap_or_default());
            Load { contact, state, impulse, moment }
        })
    }

    /// Takes the last step's forces from what the present contacts have inherited of them.
    pub(super) fn recall_forces(&mut self) {
        let now = &self.now;
        let load = |(index, contact): (usize, &Contact)| {
            let (Carry { impulse, moment, .. }, normal) = (now.carried.of(index), &contact.normal);
            let mu = self.model.surfaces.between(contact.bodies).friction;
            let state =
                ContactState::of(normal.dot(&impulse), normal.cross(&impulse).norm_squared(), mu);
            Load { contact: index as u32, state, impulse, moment }
        };
        self.last.loads = now.contacts.iter().enumerate().map(load).collect();
        self.last.contacts = Pieces::new(now.contacts.clone());
        self.last.solved = (0..now.contacts.len() as u32).collect();
        self.last.duration = self.scene.stepping.step;
    }

    pub(super) fn joint_forces(&self, posed: &StepProblem, impulses: &[f64]) -> Vec<JointState> {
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
    /// first step. If a step has failed since, they are the present contacts with the forces that they
    /// inherited.
    pub fn contact_forces(&self) -> Vec<ContactForce> {
        let (state, [force, moment]) = (ContactState::Open, [Vector::zeros(); 2]);
        let open = |&Contact { bodies, point, normal, gap, .. }: &Contact| ContactForce {
            bodies,
            point,
            normal,
            gap,
            force,
            moment,
            state,
        };
        let solved = self.last.solved.iter().map(|&index| self.last.contacts.at(index as usize));
        let mut forces = Vec::from_iter(solved.map(open));
        for &Load { contact, state, impulse, moment } in &self.last.loads {
            let (force, moment) = (impulse / self.last.duration, moment / self.last.duration);
            let own = &mut forces[contact as usize];
            *own = ContactForce { state, force, moment, ..*own };
        }
        forces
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
