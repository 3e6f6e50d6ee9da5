//! What the forces alone do to the bodies in one step.

use signorini_problem::parallel;

use super::demands::Demands;
use super::tuning::RUNAWAY;
use super::{Moment, springs};
use crate::model::{BodyModel, Model};
use crate::{BodyState, Scene, Twist, Vector};

/// The twist of each body after the coming step, were there no contacts, joints and stiff springs.
/// Fails, with the reason, if a body has run away.
pub(super) fn free_twists(
    scene: &Scene,
    model: &Model,
    now: &Moment,
) -> Result<Vec<Twist>, String> {
    let (step, time) = (scene.stepping.step, now.state.time(scene));
    let prescribed = |index: usize| {
        let then = now.state.next_time(scene) + scene.stepping.lead();
        BodyState::prescribed(&scene.bodies[index], then)
    };
    let mut twists = parallel::map(model.bodies.len(), |index| {
        let (state, body) = (&now.acting()[index], &model.bodies[index]);
        if !body.is_movable() {
            return state.twist_to(&prescribed(index), step);
        }
        let [velocity, spin] = state.twist();
        [velocity + scene.gravity * step, spin + now.precession(index) * 2.0]
    });
    parallel::check(twists.len(), |index| {
        let (body, name) = (&model.bodies[index], || scene.bodies[index].label(index));
        if !body.is_movable() {
            let [linear, angular] = twists[index];
            let size =
                prescribed(index).position.norm_squared() + linear.norm_squared() + angular.sum();
            return size
                .is_finite()
                .then_some(())
                .ok_or_else(|| format!("{} is out of all bounds", name()));
        }
        let ([velocity, spin], most) = (now.acting()[index].twist(), (RUNAWAY / step).powi(2));
        let is_sane = velocity.norm_squared() * body.mass < most * body.inertia().trace()
            && spin.norm_squared() < most;
        is_sane.then_some(()).ok_or_else(|| {
            let (speed, spin) = (velocity.norm(), spin.norm());
            format!("{} runs away at {speed:.2e} m/s and {spin:.2e} rad/s", name())
        })
    })?;
    for (load, &body) in scene.loads.iter().zip(&model.loads) {
        let scale = load.scale.as_ref().map_or(1.0, |motion| motion.at(time + 0.5 * step));
        let axes = if load.local { &now.acting()[body] } else { &BodyState::WORLD }.orientation;
        let impulse = [load.force, load.torque].map(|part| axes * part * (scale * step));
        push(model, now, &mut twists, Some(body), impulse);
    }
    springs::apply_soft(scene, model, now, &mut twists);
    Ok(twists)
}

/// The effort that a joint applies outright in the step that starts at `now`, and its direction.
pub(super) fn applied_effort(
    scene: &Scene,
    model: &Model,
    now: &Moment,
    joint: usize,
) -> Option<(f64, [Twist; 2])> {
    let effort =
        Demands::new(scene, &now.state, joint).after(0.5 * scene.stepping.step).effort()?;
    let joint = &model.joints[joint];
    Some((effort, joint.pose(&joint.states(now.acting()), 0.0).coordinate?.gradients))
}

/// The free twists with the joints' applied efforts, if there are any. A program may change those
/// after the moment has been worked out.
pub(super) fn pushed_twists(scene: &Scene, model: &Model, now: &Moment) -> Option<Vec<Twist>> {
    let mut twists = None;
    for (index, joint) in model.joints.iter().enumerate() {
        let Some((effort, gradients)) = applied_effort(scene, model, now, index) else { continue };
        let twists = twists.get_or_insert_with(|| now.free.clone());
        for (body, gradient) in joint.bodies().into_iter().zip(gradients) {
            push(model, now, twists, body, gradient.map(|it| it * (effort * scene.stepping.step)));
        }
    }
    twists
}

/// Changes the twist of a body, if it is movable, by a linear and an angular impulse.
pub(super) fn push(
    model: &Model,
    now: &Moment,
    twists: &mut [Twist],
    body: Option<usize>,
    impulse: Twist,
) {
    if let Some(body) = body.filter(|&body| model.bodies[body].is_movable()) {
        let change = response(&model.bodies[body], &now.acting()[body], impulse);
        twists[body] = [0, 1].map(|part| twists[body][part] + change[part]);
    }
}

/// The change of a movable body's twist under a linear and an angular impulse.
pub(super) fn response(body: &BodyModel, state: &BodyState, [linear, angular]: Twist) -> Twist {
    let root = body.root();
    let own = root * (root.transpose() * (state.orientation.inverse() * angular));
    [linear / body.mass, state.orientation * own]
}

#[inline]
pub(super) fn point_velocity([linear, angular]: &Twist, arm: &Vector) -> Vector {
    linear + angular.cross(arm)
}
