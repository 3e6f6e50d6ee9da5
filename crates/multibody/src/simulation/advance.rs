//! Moves the bodies over one step.

use signorini_problem::Solution;

use super::state::State;
use super::{Moment, StepProblem};
use crate::model::Model;
use crate::{BodyState, Scene, Scheme};

/// The state after the step whose problem has this solution.
pub(super) fn integrate(
    scene: &Scene,
    model: &Model,
    now: &Moment,
    posed: &StepProblem,
    solution: &Solution,
) -> State {
    let mut next = now.state.clone();
    let theta = match scene.stepping.scheme {
        Scheme::AnitescuTasora => 1.0,
        Scheme::MoreauJean => scene.stepping.theta,
    };
    for (index, change) in posed.twists(&solution.impulses) {
        let (body, free) = (&mut next.bodies[index], &now.free[index]);
        let (old, new) = (body.twist(), [free[0] + change[0], free[1] + change[1]]);
        let mean = |part: usize| new[part] * theta + old[part] * (1.0 - theta);
        body.displace(&[mean(0), mean(1)], scene.stepping.step);
        [body.velocity, body.angular_velocity] = new;
    }
    for index in (0..model.bodies.len()).filter(|&index| !model.bodies[index].is_movable()) {
        let [velocity, angular_velocity] = now.free[index];
        let placed = BodyState::prescribed(&scene.bodies[index], now.state.next_time(scene));
        next.bodies[index] = BodyState { velocity, angular_velocity, ..placed };
    }
    next.joint_impulses = solution.impulses[3 * posed.contacts.len()..].to_vec();
    next.steps += 1;
    next
}
