//! Moves bodies out of each other and closes joints, without giving them speed.
//!
//! This is the least displacement, in the norm of the masses, that satisfies the linearised gaps and
//! joints at the end of the step. It reuses the step's contacts and needs no friction, so a few plain
//! Gauss–Seidel sweeps cost far less than posing and solving a second problem.

use nalgebra::{Matrix3, UnitQuaternion};
use signorini_problem::FIXED;

use super::Simulation;
use super::demands::{Demands, Role};
use super::forces::{inverse, point_velocity};
use super::islands::Islands;
use super::joints;
use super::state::State;
use crate::collision::Contact;
use crate::{BodyState, Twist, Vector};

// These four are shares of a row's size: for a contact, the lesser half thickness of its bodies.
/// An overlap that a step did not cause is undone by at most this much in each step, so that bodies
/// are not pushed into neighbours beyond the envelope.
const RECOVERY: f64 = 0.1;
/// An overlap this deep is on its way to passing through.
pub(super) const DEEP: f64 = 0.25;
/// An error that is worth spare sweeps.
const VISIBLE: f64 = 1e-3;
/// An error this small is left alone.
const NEGLIGIBLE: f64 = 1e-9;

/// Sweeps go on up to this count while an error is [`DEEP`].
const MOST_SWEEPS: u64 = 400;
/// Bodies that turn need more sweeps, and their solve is about four times as slow as that of
/// spheres. They get half its iterations, up to this many times the usual sweeps. With 10 sweeps
/// a stack of ten cubes keeps swaying; with 40 it comes to rest.
const TURNING_SWEEPS: u64 = 4;
/// A small scene may relax so many more rows if an error stays [`VISIBLE`]. That takes a fraction
/// of a millisecond, and lifts 1,000 kg out of the 1 kg on which they rest.
const SPARE_ROWS: usize = 20_000;
/// Fewer would not outlast their own overshoot.
const LEAST_SPARE_SWEEPS: usize = 100;
/// A ratio of masses that plain sweeps are slow to bridge.
const UNEVEN: f64 = 20.0;
/// The first three quarters of those sweeps overshoot by this factor. Under a heavy body that makes
/// them about 19 times as fast, and the last quarter takes back what went too far.
const OVER_RELAXATION: f64 = 1.9;
/// A joint that starts open closes at least this fast, in m/s or rad/s.
const JOINT_RECOVERY_SPEED: f64 = 1.0;

/// What all rows have.
struct Row {
    bodies: [u32; 2],
    /// Negative if the row is violated, before any displacement.
    error: f64,
    /// The inverse of the row's entry on N's diagonal.
    mass: f64,
    inverse_size: f64,
    impulse: f64,
}

impl Row {
    /// Satisfies the row, given what the displacements so far add to it. Returns the change of its
    /// impulse, and raises `worst` to the error that it undid.
    #[inline]
    fn relax(&mut self, moved: f64, omega: f64, is_gap: bool, worst: &mut f64) -> f64 {
        let wanted = -(self.error + moved) * (omega * self.mass);
        let change = if is_gap && wanted < -self.impulse { -self.impulse } else { wanted };
        self.impulse += change;
        let undone = (change / self.mass * self.inverse_size).abs();
        *worst = if undone > *worst { undone } else { *worst };
        change
    }
}

/// The rest of a row that turns its bodies.
struct Turning {
    is_gap: bool,
    gradients: [Twist; 2],
    /// The turn of each body under a unit impulse.
    responses: [Vector; 2],
}

pub(super) struct Projection<'a> {
    simulation: &'a Simulation,
    /// Contacts that turn nothing, as between spheres, with their normals.
    central: Vec<(Row, Vector)>,
    general: Vec<(Row, Turning)>,
    /// The shift and the inverse mass of each of the scene's bodies, then of the world.
    shifts: Vec<(Vector, f64)>,
    turns: Vec<Vector>,
    /// In world axes, once a row has needed it.
    inverse_inertias: Vec<Option<Matrix3<f64>>>,
}

impl Simulation {
    /// The lesser half thickness of a contact's movable bodies.
    #[inline]
    pub(super) fn size_of(&self, contact: &Contact) -> f64 {
        let [first, second] =
            contact.bodies.map(|body| self.model.bodies[body as usize].half_thickness);
        first.min(second)
    }

    /// The gap after a step with these twists, to first order, and the contact's arms.
    #[inline]
    pub(super) fn linearize(&self, contact: &Contact, travel: &[Twist]) -> (f64, [Vector; 2]) {
        let bodies = contact.bodies.map(|body| body as usize);
        let arms = bodies.map(|body| match self.model.bodies[body].is_ball {
            true => Vector::zeros(),
            false => contact.point - self.now.state.bodies[body].position,
        });
        let [first, second] = [0, 1].map(|side| point_velocity(&travel[bodies[side]], &arms[side]));
        (contact.gap + self.scene.stepping.step * contact.normal.dot(&(second - first)), arms)
    }
}

impl<'a> Projection<'a> {
    /// For the step from the simulation's present state to `next`, with the twists `travel`.
    pub fn new(
        simulation: &'a Simulation,
        travel: &[Twist],
        missed: &[Contact],
        next: &State,
    ) -> Self {
        let masses = simulation.model.bodies.iter().map(|body| body.mass).chain([0.0]);
        let at_rest = |mass: f64| (Vector::zeros(), if mass > 0.0 { 1.0 / mass } else { 0.0 });
        let shifts: Vec<_> = masses.map(at_rest).collect();
        let (turns, general) = (vec![Vector::zeros(); shifts.len()], Vec::new());
        let central = Vec::with_capacity(simulation.now.contacts.len() + missed.len());
        let inverse_inertias = Vec::new();
        let mut projection = Self { simulation, central, general, shifts, turns, inverse_inertias };
        projection.add_joints(next);
        for contact in simulation.now.contacts.iter().chain(missed) {
            projection.add_contact(contact, travel);
        }
        projection
    }

    /// Sweeps, after a solve of so many `iterations`. `None` if there is nothing to correct.
    pub fn solve(mut self, usual: u64, iterations: u64) -> Option<Self> {
        let sweeps = match self.general.len() > self.central.len() / 4 {
            true => (iterations / 2).clamp(usual, usual.saturating_mul(TURNING_SWEEPS)),
            false => usual,
        };
        let mut worst = 0.0;
        for sweep in 1..=sweeps.max(MOST_SWEEPS) {
            worst = self.sweep(1.0);
            if worst < NEGLIGIBLE && sweep == 1 {
                return None;
            } else if worst < NEGLIGIBLE || worst < DEEP && sweep >= sweeps {
                break;
            }
        }
        if usual > 0 && worst > VISIBLE {
            self.lift_heavy_bodies();
        }
        Some(self)
    }

    /// Spends [`SPARE_ROWS`] if masses are uneven. It never stops at a small error: an overshoot that
    /// is left opens gaps, and a stack would drop into them again and again.
    fn lift_heavy_bodies(&mut self) {
        let sweeps = SPARE_ROWS / (1 + self.central.len() + self.general.len());
        let is_uneven = |row: &Row| {
            let [first, second] = row.bodies.map(|body| self.shifts[body as usize].1);
            first.min(second) > 0.0 && first.max(second) >= UNEVEN * first.min(second)
        };
        if sweeps < LEAST_SPARE_SWEEPS || !self.rows().any(is_uneven) {
            return;
        }
        for sweep in 0..sweeps {
            if self.sweep(if 4 * sweep < 3 * sweeps { OVER_RELAXATION } else { 1.0 }) < NEGLIGIBLE {
                break;
            }
        }
    }

    fn rows(&self) -> impl Iterator<Item = &Row> {
        self.central.iter().map(|it| &it.0).chain(self.general.iter().map(|it| &it.0))
    }

    /// The twists that cover both `travel` and the displacements in one step.
    pub fn added_to(&self, travel: &[Twist]) -> Vec<Twist> {
        let rate = 1.0 / self.simulation.scene.stepping.step;
        let add = |(body, [linear, angular]): (usize, &Twist)| {
            [linear + self.shifts[body].0 * rate, angular + self.turns[body] * rate]
        };
        travel.iter().enumerate().map(add).collect()
    }

    /// Displaces the bodies.
    pub fn apply(self, bodies: &mut [BodyState]) {
        self.pay_for_lifting(bodies);
        for (body, ((shift, _), turn)) in bodies.iter_mut().zip(self.shifts.iter().zip(&self.turns))
        {
            body.position += shift;
            if *turn != Vector::zeros() {
                // The spin turns with the body, which keeps its energy.
                let turn = UnitQuaternion::new(*turn);
                body.orientation = turn * body.orientation;
                body.angular_velocity = turn * body.angular_velocity;
            }
        }
    }

    /// A body that is lifted out of an overlap in every step, yet goes on falling, would gain energy
    /// without end. So each island's velocities change by the least multiple `r` of its displacements
    /// that takes the potential energy gained from the kinetic, as far as there is any to take.
    fn pay_for_lifting(&self, bodies: &mut [BodyState]) {
        let Simulation { scene, model, .. } = self.simulation;
        let mut islands = Islands::new(bodies.len());
        for row in self.rows().filter(|row| row.impulse != 0.0) {
            let moves = |body: u32| self.shifts[body as usize].1 > 0.0;
            islands.join(row.bodies.map(|body| if moves(body) { body } else { FIXED }));
        }
        // The energy changes by `lift + slope·r + ½·curvature·r²`.
        let mut sums = vec![[0.0; 3]; bodies.len()];
        for (index, (state, body)) in bodies.iter().zip(&model.bodies).enumerate() {
            let Some(island) = islands.of(index as u32) else { continue };
            let ([lift, slope, curvature], shift) = (&mut sums[island], self.shifts[index].0);
            *lift -= body.mass * scene.gravity.dot(&shift);
            *slope += body.mass * shift.dot(&state.velocity);
            *curvature += body.mass * shift.norm_squared();
            if self.turns[index] != Vector::zeros() {
                let moment = body.turned_inertia(&state.orientation) * self.turns[index];
                *slope += moment.dot(&state.angular_velocity);
                *curvature += moment.dot(&self.turns[index]);
            }
        }
        let fastest = 1.0 / scene.stepping.step;
        for (index, state) in bodies.iter_mut().enumerate() {
            let [lift, slope, curvature] = islands.of(index as u32).map_or([0.0; 3], |it| sums[it]);
            if lift > 0.0 && curvature > 0.0 {
                let root = (slope * slope - 2.0 * curvature * lift).max(0.0).sqrt();
                let rate = ((root.copysign(slope) - slope) / curvature).clamp(-fastest, fastest);
                state.velocity += self.shifts[index].0 * rate;
                state.angular_velocity += self.turns[index] * rate;
            }
        }
    }

    fn add_joints(&mut self, next: &State) {
        let Simulation { scene, model, now, .. } = self.simulation;
        let ends = joints::poses(model, &next.bodies, &next.coordinates);
        for (index, (joint, end)) in model.joints.iter().zip(&ends).enumerate() {
            let [first, last] = [&now.state, next].map(|it| Demands::new(scene, it, index));
            let bodies = joint.bodies().map(|body| body.unwrap_or(model.bodies.len()) as u32);
            let lever = joints::lever(model, joint);
            let rows = first.rigid_rows(&now.joints[index]).zip(last.rigid_rows(end));
            for ((before, _), (after, role)) in rows {
                let is_stop = role == Role::Stop;
                let size = if after.is_angle { 1.0 } else { lever };
                let most = (RECOVERY * size).max(JOINT_RECOVERY_SPEED * scene.stepping.step);
                let most = if scene.stepping.is_split() { most } else { 0.0 };
                let left = before.value - before.value.clamp(-most, most);
                let error = after.value - if is_stop { left.min(0.0) } else { left };
                self.add_general(bodies, error, size, is_stop, after.gradients);
            }
        }
    }

    #[inline]
    fn add_contact(&mut self, contact: &Contact, travel: &[Twist]) {
        let (simulation, &Contact { bodies, normal, .. }) = (self.simulation, contact);
        let ((gap, arms), size) =
            (simulation.linearize(contact, travel), simulation.size_of(contact));
        let most = if simulation.scene.stepping.is_split() { RECOVERY * size } else { 0.0 };
        let error = gap - (contact.gap + most).min(0.0);
        let inverses = bodies.map(|body| self.shifts[body as usize].1);
        if (0..2).all(|side| inverses[side] == 0.0 || arms[side] == Vector::zeros()) {
            let (mass, inverse_size) = (1.0 / (inverses[0] + inverses[1]), 1.0 / size);
            self.central.push((Row { bodies, error, mass, inverse_size, impulse: 0.0 }, normal));
        } else {
            let gradients = [[-normal, normal.cross(&arms[0])], [normal, arms[1].cross(&normal)]];
            self.add_general(bodies, error, size, true, gradients);
        }
    }

    fn add_general(
        &mut self,
        bodies: [u32; 2],
        error: f64,
        size: f64,
        is_gap: bool,
        gradients: [Twist; 2],
    ) {
        self.inverse_inertias.resize(self.shifts.len(), None);
        let (mut responses, mut diagonal) = ([Vector::zeros(); 2], 0.0);
        for (side, [linear, angular]) in gradients.iter().enumerate() {
            let body = bodies[side] as usize;
            if self.shifts[body].1 > 0.0 {
                let Simulation { model, now, .. } = self.simulation;
                let orientation = &now.state.bodies[body].orientation;
                let invert = || inverse(model.bodies[body].turned_inertia(orientation));
                responses[side] = *self.inverse_inertias[body].get_or_insert_with(invert) * angular;
                diagonal += self.shifts[body].1 * linear.norm_squared();
                diagonal += responses[side].dot(angular);
            }
        }
        if diagonal > 0.0 {
            let (mass, inverse_size) = (1.0 / diagonal, 1.0 / size);
            let row = Row { bodies, error, mass, inverse_size, impulse: 0.0 };
            self.general.push((row, Turning { is_gap, gradients, responses }));
        }
    }

    /// Returns the greatest error that it undid, as a share of the row's size.
    fn sweep(&mut self, omega: f64) -> f64 {
        let (shifts, turns, mut worst) = (&mut self.shifts, &mut self.turns, 0.0);
        for (row, Turning { is_gap, gradients, responses }) in &mut self.general {
            let bodies = row.bodies.map(|body| body as usize);
            let moved = |side: usize| {
                let [linear, angular] = &gradients[side];
                linear.dot(&shifts[bodies[side]].0) + angular.dot(&turns[bodies[side]])
            };
            let change = row.relax(moved(0) + moved(1), omega, *is_gap, &mut worst);
            for (side, body) in bodies.into_iter().enumerate() {
                let (shift, inverse_mass) = &mut shifts[body];
                *shift += gradients[side][0] * (change * *inverse_mass);
                turns[body] += responses[side] * change;
            }
        }
        for (row, normal) in &mut self.central {
            let [first, second] = row.bodies.map(|body| body as usize);
            let moved = normal.dot(&(shifts[second].0 - shifts[first].0));
            let change = row.relax(moved, omega, true, &mut worst);
            for (body, impulse) in [(first, -change), (second, change)] {
                let (shift, inverse_mass) = &mut shifts[body];
                *shift += *normal * (impulse * *inverse_mass);
            }
        }
        worst
    }
}
