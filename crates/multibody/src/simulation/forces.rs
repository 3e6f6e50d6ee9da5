//! The Newton–Euler equations over one step, without impulses.

use nalgebra::Matrix3;

use super::state::State;
use super::{Moment, springs};
use crate::model::{BodyModel, Model};
use crate::{BodyState, Scene, Twist, Vector};

/// A body that covers this many radii of gyration in a step has run away.
const RUNAWAY: f64 = 1e6;
/// Newton's method on Euler's equations converges in two or three iterations at any sane step.
const GYROSCOPIC_ITERATIONS: usize = 8;
const GYROSCOPIC_TOLERANCE: f64 = 1e-14;

/// The bodies once they have moved for the share 1 − θ of the step with their present velocities;
/// empty if θ is 1. Forces and joints act there, which at θ = ½ is the midpoint rule.
pub(super) fn midstep_bodies(scene: &Scene, model: &Model, state: &State) -> Vec<BodyState> {
    let (step, share) = (scene.stepping.step, 1.0 - scene.stepping.implicit_share());
    if share == 0.0 {
        return Vec::new();
    }
    let mut bodies = state.bodies.clone();
    for ((body, model), described) in bodies.iter_mut().zip(&model.bodies).zip(&scene.bodies) {
        let twist = match model.is_movable() {
            true => body.twist(),
            false => body.twist_to(&BodyState::prescribed(described, state.next_time(scene)), step),
        };
        body.displace(&twist, share * step);
    }
    bodies
}

/// The twist of each body after the coming step, were there no contacts, joints and stiff springs.
/// Fails, with the reason, if a body has run away.
pub(super) fn free_twists(
    scene: &Scene,
    model: &Model,
    now: &Moment,
) -> Result<Vec<Twist>, String> {
    let (state, acting) = (&now.state, now.acting());
    let step = scene.stepping.step;
    let mut twists = Vec::with_capacity(state.bodies.len());
    for (index, (now, body)) in state.bodies.iter().zip(&model.bodies).enumerate() {
        if !body.is_movable() {
            let next = BodyState::prescribed(&scene.bodies[index], state.next_time(scene));
            let twist = now.twist_to(&next, step);
            if !(next.position.norm_squared() + twist[0].norm_squared() + twist[1].sum())
                .is_finite()
            {
                return Err(format!("{} is out of all bounds", scene.bodies[index].label(index)));
            }
            twists.push(twist);
            continue;
        }
        let travel = now.velocity.norm_squared() * step * step;
        let sane = travel * body.mass < RUNAWAY * RUNAWAY * body.inertia.trace()
            && now.angular_velocity.norm_squared() * step * step < RUNAWAY * RUNAWAY;
        if !sane {
            let (name, [speed, spin]) = (scene.bodies[index].label(index), now.twist());
            let (speed, spin) = (speed.norm(), spin.norm());
            return Err(format!("{name} runs away at {speed:.2e} m/s and {spin:.2e} rad/s"));
        }
        let spin = match body.isotropic {
            true => now.angular_velocity,
            false => {
                let axes = acting[index].orientation;
                axes * precess(&body.inertia, axes.inverse() * now.angular_velocity, step)
            }
        };
        twists.push([now.velocity + scene.gravity * step, spin]);
    }
    let mut apply = |index: usize, force: Vector, torque: Vector| {
        if model.bodies[index].is_movable() {
            let change =
                response(&model.bodies[index], &acting[index], [force * step, torque * step]);
            twists[index] = [0, 1].map(|part| twists[index][part] + change[part]);
        }
    };
    let midstep = state.time(scene) + 0.5 * step;
    for (load, &body) in scene.loads.iter().zip(&model.loads) {
        let scale = load.scale.as_ref().map_or(1.0, |motion| motion.at(midstep));
        let axes = if load.local { &acting[body] } else { &BodyState::WORLD }.orientation;
        apply(body, axes * load.force * scale, axes * load.torque * scale);
    }
    springs::apply_soft(scene, model, now, apply);
    Ok(twists)
}

/// The change of a movable body's twist under a linear and an angular impulse.
pub(super) fn response(body: &BodyModel, state: &BodyState, [linear, angular]: Twist) -> Twist {
    [linear / body.mass, solve(body.turned_inertia(&state.orientation), angular)]
}

#[inline]
pub(super) fn kinetic_energy(body: &BodyModel, state: &BodyState) -> f64 {
    let [velocity, spin] = state.twist();
    let momentum = body.turned_inertia(&state.orientation) * spin;
    0.5 * (body.mass * velocity.norm_squared() + spin.dot(&momentum))
}

#[inline]
pub(super) fn point_velocity([linear, angular]: &Twist, arm: &Vector) -> Vector {
    linear + angular.cross(arm)
}

/// Euler's equations `I·dω/dt = −ω × Iω` in body axes, by the implicit midpoint rule. It keeps the
/// energy and the size of the momentum, where the explicit torque spins a slender body up.
fn precess(inertia: &Matrix3<f64>, spin: Vector, step: f64) -> Vector {
    let mut middle = spin;
    for _ in 0..GYROSCOPIC_ITERATIONS {
        let momentum = inertia * middle;
        let residual = inertia * (middle - spin) + middle.cross(&momentum) * (0.5 * step);
        let turning = middle.cross_matrix() * inertia - momentum.cross_matrix();
        let change = solve(inertia + turning * (0.5 * step), residual);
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

/// Scales first, so that the determinant of a tiny inertia does not underflow.
fn solve(matrix: Matrix3<f64>, right: Vector) -> Vector {
    let size = matrix.amax();
    (matrix / size).try_inverse().unwrap_or_default() * (right / size)
}

/// The inverse of an inertia.
pub(super) fn inverse(inertia: Matrix3<f64>) -> Matrix3<f64> {
    let size = inertia.amax();
    (inertia / size).try_inverse().unwrap_or_default() / size
}
