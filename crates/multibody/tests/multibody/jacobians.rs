//! Every row's Jacobian against finite differences of the function that it constrains.
//!
//! With no gravity and no velocities, a row's free velocity is its Φ/h. The bodies are moved by
//! editing a checkpoint, because a joint takes its zero from the scene.

use proptest::prelude::*;
use serde_json::{Value, json};
use signorini_multibody::{
    Body, Joint, Motion, Scene, Shape, Simulation, Stabilization, StepProblem, Vector,
};
use signorini_problem::Form;
use signorini_problem::nalgebra::{Isometry3, UnitQuaternion};

use crate::support::{exact, flat_mesh, seeded, solid, vector};

const DELTA: f64 = 1e-4;

type Twists = [[Vector; 2]; 2];

fn still() -> Scene {
    let mut scene = exact(1.0);
    (scene.gravity, scene.stepping.envelope) = (Vector::zeros(), Some(5.0));
    scene.stepping.stabilization = Stabilization::Scaled { factor: 1.0 };
    scene
}

fn twists() -> impl Strategy<Value = Twists> {
    prop::array::uniform2(prop::array::uniform2(vector(1.0)))
}

fn row_velocities(posed: &StepProblem, twists: &Twists) -> Vec<f64> {
    let Form::Rigid(rigid) = posed.problem.form() else { panic!("not rigid") };
    let twists: Vec<_> = posed.bodies.iter().map(|&body| twists[body as usize]).collect();
    let mut velocities = vec![0.0; posed.problem.rows()];
    rigid.row_velocities(&twists, &mut velocities);
    velocities
}

/// The pose of a body's frame once its centre of mass has moved with `twist` for `time`.
fn moved(
    simulation: &Simulation,
    body: usize,
    [linear, angular]: [Vector; 2],
    time: f64,
) -> Isometry3<f64> {
    let mut pose = simulation.pose(body);
    let center = simulation.bodies()[body].position.into();
    pose.append_rotation_wrt_point_mut(&UnitQuaternion::new(angular * time), &center);
    pose.translation.vector += linear * time;
    pose
}

/// The simulation with both bodies, whose frames are at their centres, moved for `time`.
fn displaced(simulation: &Simulation, twists: &Twists, time: f64) -> Simulation {
    let file = tempfile::NamedTempFile::new().unwrap();
    simulation.save(&file).unwrap();
    let mut saved: Value = serde_json::from_slice(&std::fs::read(&file).unwrap()).unwrap();
    for (body, &twist) in twists.iter().enumerate() {
        let (pose, state) =
            (moved(simulation, body, twist, time), &mut saved["state"]["bodies"][body]);
        state["position"] = json!(pose.translation.vector);
        state["orientation"] = json!(pose.rotation);
    }
    std::fs::write(&file, saved.to_string()).unwrap();
    Simulation::resume(&file).unwrap()
}

fn joints(anchor: Vector, axis: Vector) -> Vec<Joint> {
    let ends = ["first", "second"];
    let with_coordinate = [
        Joint::revolute(ends, anchor, axis),
        Joint::prismatic(ends, axis),
        Joint::distance(ends, [anchor, anchor + axis.normalize() * 2.0]),
        Joint::guide(ends, anchor, axis),
    ];
    let variants = |joint: Joint| {
        let motor = Motion::Constant { value: 0.1 };
        [joint.clone().with_motor(motor), joint.clone().with_limits(-1.0, 2.0), joint]
    };
    let plain = [Joint::ball(ends, anchor), Joint::fixed(ends)];
    with_coordinate.into_iter().flat_map(variants).chain(plain).collect()
}

fn wall() -> impl Strategy<Value = Shape> {
    let funnel = Shape::Revolution { profile: vec![[0.5, -0.3], [3.0, 0.2], [6.0, 0.2]] };
    prop_oneof![Just(Shape::floor()), Just(funnel), Just(flat_mesh(1.0, 2))]
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn of_joints(poses in twists(), error in twists(), twists in twists(), anchor in vector(1.0), axis in vector(1.0)) {
        let mut scene = still();
        for (name, [position, rotation]) in ["first", "second"].into_iter().zip(poses) {
            let body = Body::new(Shape::None).named(name).with_mass(1.0).with_inertia([1.0; 3]);
            scene.add(body.at(position).rotated(rotation));
        }
        scene.joints = joints(anchor, axis);
        // Away from where the joints hold, for there many wrong Jacobians are right.
        let simulation = displaced(&Simulation::new(scene).unwrap(), &error, 0.3);
        let [before, after] = [-DELTA, DELTA].map(|time| displaced(&simulation, &twists, time).problem().unwrap());
        let velocities = row_velocities(&simulation.problem().unwrap(), &twists);
        prop_assert_eq!(velocities.len(), 2 * (6 + 7 + 5) + 2 * (1 + 2 + 1) + 3 + 6);
        for (row, velocity) in velocities.iter().enumerate() {
            let change = after.problem.free_velocity()[row] - before.problem.free_velocity()[row];
            prop_assert!((change / (2.0 * DELTA) - velocity).abs() < 1e-5, "row {}", row);
        }
    }
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn of_contacts(first in prop_oneof![3 => solid(), 1 => wall()], second in solid(), turns in twists(), twists in twists()) {
        let mut scene = still();
        let turn = UnitQuaternion::new(turns[0][0] * 3.0);
        scene.add(Body::new(first).with_mass(1.0).with_inertia([1.0; 3]).rotated(turn.scaled_axis()));
        scene.add(Body::new(second).at(turn * (turns[1][0] + Vector::z() * 4.0)).rotated(turns[1][1] * 3.0));
        let simulation = Simulation::new(scene.clone()).unwrap();
        let posed = simulation.problem().unwrap();
        let velocities = row_velocities(&posed, &twists);
        let Form::Rigid(rigid) = posed.problem.form() else { panic!("not rigid") };
        let rate = |at: &dyn Fn(f64) -> f64| (at(DELTA) - at(-DELTA)) / (2.0 * DELTA);

        // All three rows follow the two material points.
        for (index, contact) in simulation.contacts().iter().enumerate() {
            let point = |side: usize, time: f64| {
                let (body, offset) = (contact.bodies[side] as usize, (side as f64 - 0.5) * contact.gap);
                let local = simulation.pose(body).inverse_transform_point(&(contact.point + contact.normal * offset).into());
                moved(&simulation, body, twists[body], time) * local
            };
            for (row, axis) in rigid.contacts().at(index).axes().iter().enumerate() {
                let expected = rate(&|time| axis.dot(&(point(1, time) - point(0, time))));
                prop_assert!((velocities[3 * index + row] - expected).abs() < 1e-5);
            }
        }

        // The normal row of the closest contact follows the gap, as detection finds it anew.
        let closest = |simulation: &Simulation| {
            let gaps = simulation.contacts().iter().map(|contact| contact.gap).enumerate();
            gaps.min_by(|one, other| one.1.total_cmp(&other.1)).unwrap()
        };
        let gap = |time: f64| {
            let mut scene = scene.clone();
            for (index, body) in scene.bodies.iter_mut().enumerate() {
                let pose = moved(&simulation, index, twists[index], time);
                (body.position, body.rotation) = (pose.translation.vector, pose.rotation.scaled_axis());
            }
            closest(&Simulation::new(scene).unwrap()).1
        };
        // A sphere's gaps are closed forms. Others come from an iteration, good to about 1e-4, and
        // need a longer step; the rate then lies between those just before and just after.
        let is_exact = matches!(scene.bodies[1].shape, Shape::Sphere { .. });
        let (delta, tolerance) = if is_exact { (1e-6, 1e-6) } else { (1e-2, 1e-2) };
        let [before, after] = [-delta, delta].map(|time| (gap(time) - gap(0.0)) / time);
        let found = velocities[3 * closest(&simulation).0];
        let within = before.min(after) - tolerance < found && found < before.max(after) + tolerance;
        prop_assert!(within, "{} against {} and {}", found, before, after);
    }
}
