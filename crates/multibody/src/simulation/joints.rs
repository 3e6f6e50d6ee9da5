//! The scalar rows that joints add to a step's problem.

use signorini_problem::Cone;

use super::Moment;
use super::bending::Chord;
use super::demands::{Demands, Role};
use super::posing::{Level, recovery};
use super::rows::{Origin, ScalarRow, Tie};
use super::springs::Elastic;
use super::tuning::CATCH_UP_SPEED;
use crate::model::{JointModel, JointPose, Model};
use crate::{BodyState, Drive, JointKind, Scene, Vector};

/// Every joint between these bodies, with its coordinate within half a turn of its guess.
pub(super) fn poses(model: &Model, bodies: &[BodyState], guesses: &[f64]) -> Vec<JointPose> {
    let pose = |(joint, &guess): (&JointModel, &f64)| joint.pose(&joint.states(bodies), guess);
    model.joints.iter().zip(guesses).map(pose).collect()
}

/// The rows of all joints for the step that starts at `now`, and how many of them come first and are
/// the same in every step.
pub(super) fn rows(
    scene: &Scene,
    model: &Model,
    now: &Moment,
    level: Level,
) -> (Vec<ScalarRow>, usize) {
    let (stepping, step) = (&scene.stepping, scene.stepping.step);
    let (is_moving, bends) = (level == Level::Velocity, !stepping.is_published());
    let lead = if is_moving { stepping.lead() } else { 0.0 };
    let (mut rows, mut steadying) = (Vec::new(), Vec::new());
    for (index, (joint, pose)) in model.joints.iter().zip(&now.joints).enumerate() {
        let (demands, bodies) =
            (Demands::new(scene, &now.state, index).after(lead), joint.bodies());
        let chord = Chord::new(joint.states(now.acting()), step);
        let guess = pose.coordinate.map_or(0.0, |row| row.value + lead * chord.rate(&row));
        let pose = if lead > 0.0 { &joint.pose(&chord.states, guess) } else { pose };
        let earlier = (is_moving && bends).then(|| joint.pose(&chord.earlier, guess));
        let mut earlier_rows = earlier.iter().flat_map(|pose| demands.rigid_rows(pose));

        let first = rows.len();
        for (function, role) in demands.rigid_rows(pose) {
            let (is_stop, is_motor) = (role == Role::Stop, role == Role::Motor);
            let cone = if is_stop { Cone::Unilateral } else { Cone::Bilateral { rows: 1 } };
            let origin = if is_motor { Origin::Actuator(index) } else { Origin::Joint(index) };
            let bending =
                earlier_rows.next().map_or(0.0, |it| chord.bending(&function, it.0.value));
            rows.push(ScalarRow {
                speed: if is_motor { demands.target_rate() } else { 0.0 },
                bias: recovery(stepping, level, function.value, is_stop) + bending,
                ..ScalarRow::new(origin, bodies, function, cone)
            });
        }
        if let Some(coordinate) = pose.coordinate.filter(|_| is_moving) {
            let earlier = earlier.and_then(|pose| pose.coordinate);
            let bending = earlier.map_or(0.0, |earlier| chord.bending(&coordinate, earlier.value));
            let bounded = |most: f64| Cone::Box { lower: -most * step, upper: most * step };
            let cone = demands.joint.max_effort.map_or(Cone::Bilateral { rows: 1 }, bounded);
            let row = ScalarRow::new(Origin::Actuator(index), bodies, coordinate, cone);
            let row = ScalarRow { speed: demands.target_rate(), ..row };
            if let Some(Drive { stiffness, damping, .. }) = demands.joint.drive {
                // The law spans the step itself, wherever in it the impulses act.
                let whole = demands.after(-lead);
                let before = if lead > 0.0 { whole } else { whole.after(-step) };
                let rate = chord.rate(&coordinate) - before.target_rate();
                let stretch = now.state.coordinates[index] - whole.target();
                let last = now.state.joint_impulses.get(rows.len()).copied();
                let law = Elastic { stiffness, damping, stretch, rate, bending, last };
                let row = ScalarRow { speed: whole.target_rate(), ..row };
                rows.push(law.on(row, row.mobility(model, now, true), stepping));
            } else if let Some(most) = demands.joint.max_effort {
                let lag = demands.target() - coordinate.value;
                // No faster than it can brake again within the lag.
                let brakes_from = (most * row.mobility(model, now, false) * lag.abs()).sqrt();
                let catch_up = (lag.abs() / step).min(brakes_from).min(CATCH_UP_SPEED);
                rows.push(ScalarRow { bias: bending - catch_up.copysign(lag), ..row });
            }
            if let Some(most) = demands.resistance() {
                let row = ScalarRow::new(Origin::Joint(index), bodies, coordinate, bounded(most));
                rows.push(ScalarRow { bias: bending, ..row });
            }
        }

        let mut impulse = Vector::zeros();
        for (row, &last) in
            rows[first..].iter_mut().zip(now.state.joint_impulses.iter().skip(first))
        {
            row.guess = last;
            impulse += row.function.gradients[1][0] * last;
        }
        if is_moving && bends {
            let [from, to] = [0, 1].map(|side| joint.ends[side].place(&chord.states[side]));
            let span = if demands.joint.kind == JointKind::Distance {
                to.0 - from.0
            } else {
                Vector::zeros()
            };
            // Any other joint pulls on both bodies at the second one's anchor.
            let arms = [to.0 - span - chord.states[0].position, to.1];
            let tie = Tie { origin: Origin::Joint(index), bodies, arms, span, impulse };
            tie.steady(model, now, step, &mut steadying);
        }
    }
    let lasting = rows.len();
    rows.append(&mut steadying);
    (rows, lasting)
}
