//! Free flight, before and after the impulses of a step.
//!
//! A body rotates about its angular velocity, and that precesses by Euler's equations: for half a step
//! just before the impulses, and for half a step just after. Each part keeps the kinetic energy, so
//! only forces and impulses change it, and a joint's impulse is within the gyroscopic step.
//!
//! On a joint the energy still drifts: a heavy top gains 0.3% over 200 rad at 0.1 rad a step, 3% at
//! 0.2 and half at 0.4.

use nalgebra::Matrix3;
use signorini_problem::parallel;

use super::Moment;
use super::rows::twists_of;
use super::state::State;
use super::tuning::{GYROSCOPIC_ITERATIONS, GYROSCOPIC_TOLERANCE};
use crate::model::{BodyModel, Model};
use crate::{BodyState, Scene, Twist, Vector};

/// The bodies when the impulses of the coming step act; empty if that is at its start.
pub(super) fn to_midstep(scene: &Scene, model: &Model, state: &State) -> Vec<BodyState> {
    let lead = scene.stepping.lead();
    let fly = |index: usize| {
        let mut body = state.bodies[index];
        if model.bodies[index].is_movable() {
            body.displace(&body.twist(), lead);
            return body;
        }
        let BodyState { position, orientation, .. } =
            BodyState::prescribed(&scene.bodies[index], state.time(scene) + lead);
        BodyState { position, orientation, ..body }
    };
    parallel::map(if lead > 0.0 { state.bodies.len() } else { 0 }, fly)
}

/// Gives the `next` state its bodies and coordinates, from the twists that the step's problem ended with.
pub(super) fn to_end(
    scene: &Scene,
    model: &Model,
    now: &Moment,
    twists: &[Twist],
    next: &mut State,
) {
    let (step, lead) = (scene.stepping.step, scene.stepping.lead());
    let fly = |index: usize| {
        let (body, mut state) = (&model.bodies[index], now.acting()[index]);
        let [linear, mut spin] = twists[index];
        if !body.is_movable() {
            state = BodyState::prescribed(&scene.bodies[index], now.state.next_time(scene));
        } else if state.present {
            // The problem took the second half of the precession to be like the first.
            spin -= now.precession(index);
            spin += precession(body, &state, spin, step);
            state.displace(&[linear, spin], step - lead);
        } else {
            return now.state.bodies[index];
        }
        BodyState { velocity: linear, angular_velocity: spin, ..state }
    };
    next.bodies = parallel::map(twists.len(), fly);
    // Close enough to tell a hinge's whole turns; the next moment measures the rest.
    for ((value, pose), joint) in next.coordinates.iter_mut().zip(&now.joints).zip(&model.joints) {
        if let Some(row) = pose.coordinate {
            let before = row.rate(&joint.states(&now.state.bodies).map(|state| state.twist()));
            *value += lead * before + (step - lead) * row.rate(&twists_of(joint.bodies(), twists));
        }
    }
}

/// The [`precession`] of each movable body at its own spin; empty if all are isotropic.
pub(super) fn precessions(model: &Model, states: &[BodyState], step: f64) -> Vec<Vector> {
    let is_even = |index: usize| model.bodies[index].isotropic || !model.bodies[index].is_movable();
    parallel::map(if parallel::all(states.len(), is_even) { 0 } else { states.len() }, |index| {
        let (body, state) = (&model.bodies[index], &states[index]);
        match is_even(index) {
            true => Vector::zeros(),
            false => precession(body, state, state.angular_velocity, step),
        }
    })
}

/// The change of `spin` in half a `step` without torque, for a body in the pose of `state`.
#[inline]
fn precession(body: &BodyModel, state: &BodyState, spin: Vector, step: f64) -> Vector {
    if body.isotropic {
        return Vector::zeros();
    }
    let own = state.orientation.inverse() * spin;
    // Euler's equations hold in any unit of inertia, and in this one no determinant underflows.
    let inertia = body.inertia();
    state.orientation * (precess(&(inertia * (1.0 / inertia.trace())), own, 0.5 * step) - own)
}

/// Euler's equations `I·dω/dt = −ω × Iω` in body axes, by the implicit midpoint rule. It keeps the
/// energy and the size of the momentum, where the explicit torque spins a slender body up.
fn precess(inertia: &Matrix3<f64>, spin: Vector, duration: f64) -> Vector {
    let mut middle = spin;
    for _ in 0..GYROSCOPIC_ITERATIONS {
        let momentum = inertia * middle;
        let residual = inertia * (middle - spin) + middle.cross(&momentum) * (0.5 * duration);
        let turning = middle.cross_matrix() * inertia - momentum.cross_matrix();
        let change = solve(&(inertia + turning * (0.5 * duration)), &residual);
        middle -= change;
        if change.norm_squared() <= GYROSCOPIC_TOLERANCE.powi(2) * middle.norm_squared() {
            break;
        }
    }
    // Should a body turn so far in a step that Newton's method fails, it still gains no energy.
    let next = middle * 2.0 - spin;
    let (before, after) = (spin.dot(&(inertia * spin)), next.dot(&(inertia * next)));
    if after > before { next * (before / after).sqrt() } else { next }
}

/// By Cramer's rule; zero if the matrix is singular.
#[inline]
fn solve(matrix: &Matrix3<f64>, side: &Vector) -> Vector {
    let [x, y, z] = matrix.data.0.map(Vector::from);
    let (across, turned) = (y.cross(&z), x.cross(side));
    let determinant = x.dot(&across);
    let scale = if determinant.is_normal() { 1.0 / determinant } else { 0.0 };
    Vector::new(side.dot(&across), z.dot(&turned), -y.dot(&turned)) * scale
}
