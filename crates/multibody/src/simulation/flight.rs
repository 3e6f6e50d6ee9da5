//! Free flight, before and after the impulses of a step.
//!
//! A body rotates about its angular velocity, and that precesses by Euler's equations: for half a step
//! just before the impulses, and for half a step just after. Each part keeps the kinetic energy, so
//! only forces and impulses change it, and a joint's impulse is within the gyroscopic step.

use nalgebra::Matrix3;

use super::Moment;
use super::rows::twists_of;
use super::state::State;
use super::tuning::{GYROSCOPIC_ITERATIONS, GYROSCOPIC_TOLERANCE};
use crate::model::{BodyModel, Model, inverse};
use crate::{BodyState, Scene, Twist, Vector};

/// The bodies when the impulses of the coming step act; empty if that is at its start.
pub(super) fn to_midstep(scene: &Scene, model: &Model, state: &State) -> Vec<BodyState> {
    let lead = scene.stepping.lead();
    let fly = |(index, mut body): (usize, BodyState)| {
        if model.bodies[index].is_movable() {
            body.displace(&body.twist(), lead);
            return body;
        }
        let BodyState { position, orientation, .. } =
            BodyState::prescribed(&scene.bodies[index], state.time(scene) + lead);
        BodyState { position, orientation, ..body }
    };
    state.bodies.iter().copied().enumerate().filter(|_| lead > 0.0).map(fly).collect()
}

/// The state after the step, given the twists that its problem ended with.
pub(super) fn to_end(scene: &Scene, model: &Model, now: &Moment, twists: &[Twist]) -> State {
    let (step, lead) = (scene.stepping.step, scene.stepping.lead());
    let mut next = now.state.clone();
    for (index, (state, &[linear, mut spin])) in next.bodies.iter_mut().zip(twists).enumerate() {
        let body = &model.bodies[index];
        if !body.is_movable() {
            *state = BodyState::prescribed(&scene.bodies[index], now.state.next_time(scene));
        } else if state.present {
            *state = now.acting()[index];
            // The problem took the second half of the precession to be like the first.
            spin -= precession(body, state, state.angular_velocity, step);
            spin += precession(body, state, spin, step);
            state.displace(&[linear, spin], step - lead);
        } else {
            continue;
        }
        [state.velocity, state.angular_velocity] = [linear, spin];
    }
    // Close enough to tell a hinge's whole turns; the next moment measures the rest.
    for ((value, pose), joint) in next.coordinates.iter_mut().zip(&now.joints).zip(&model.joints) {
        if let Some(row) = pose.coordinate {
            let before = row.rate(&joint.states(&now.state.bodies).map(|state| state.twist()));
            *value += lead * before + (step - lead) * row.rate(&twists_of(joint.bodies(), twists));
        }
    }
    next.steps += 1;
    next
}

/// The change of `spin` in half a `step` without torque, for a body in the pose of `state`.
#[inline]
pub(super) fn precession(body: &BodyModel, state: &BodyState, spin: Vector, step: f64) -> Vector {
    if body.isotropic {
        return Vector::zeros();
    }
    let own = state.orientation.inverse() * spin;
    state.orientation * (precess(&body.inertia, own, 0.5 * step) - own)
}

/// Euler's equations `I·dω/dt = −ω × Iω` in body axes, by the implicit midpoint rule. It keeps the
/// energy and the size of the momentum, where the explicit torque spins a slender body up.
fn precess(inertia: &Matrix3<f64>, spin: Vector, duration: f64) -> Vector {
    let mut middle = spin;
    for _ in 0..GYROSCOPIC_ITERATIONS {
        let momentum = inertia * middle;
        let residual = inertia * (middle - spin) + middle.cross(&momentum) * (0.5 * duration);
        let turning = middle.cross_matrix() * inertia - momentum.cross_matrix();
        let change = inverse(inertia + turning * (0.5 * duration)) * residual;
        middle -= change;
        if change.amax() <= GYROSCOPIC_TOLERANCE * middle.amax() {
            break;
        }
    }
    // Should a body turn so far in a step that Newton's method fails, it still gains no energy.
    let next = middle * 2.0 - spin;
    let (before, after) = (spin.dot(&(inertia * spin)), next.dot(&(inertia * next)));
    if after > before { next * (before / after).sqrt() } else { next }
}
