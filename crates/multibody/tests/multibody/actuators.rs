//! Efforts, drives, bounded motors and brakes against closed forms.

use signorini_multibody::{
    Body, GRAVITY, Joint, JointState, Motion, Scene, Scheme, Shape, Simulation, Vector, WORLD,
};

use crate::support::{SCHEMES, assert_near, built, exact, run, run_watching, watch};

const ENDS: [&str; 2] = [WORLD, "part"];

fn constant(value: f64) -> Motion {
    Motion::Constant { value }
}

/// 2 kg and 0.5 kg·m² at the origin, on this joint.
fn on(joint: Joint, step: f64) -> Scene {
    let mut scene = exact(step);
    scene.add(Body::new(Shape::None).named("part").with_mass(2.0).with_inertia([0.5; 3]));
    scene.join(joint);
    scene
}

fn hinge() -> Joint {
    Joint::revolute(ENDS, [0.0; 3], Vector::z())
}

fn hoist() -> Joint {
    Joint::prismatic(ENDS, Vector::z())
}

fn end(scene: Scene, steps: u64) -> JointState {
    run(scene, steps).joints()[0]
}

#[test]
fn a_torque_that_grows_with_time_winds_a_hinge_through_many_turns() {
    for scheme in SCHEMES {
        let mut scene = on(hinge().with_effort(Motion::Ramp { rate: 30.0 }), 1e-3);
        scene.stepping.scheme = scheme;
        let joint = end(scene, 2000);
        // q″ = 60·t.
        assert_near(joint.rate, 120.0, 1e-9);
        assert_near(joint.coordinate, 80.0, 0.07);
        assert_near(joint.effort, 60.0, 0.02);
    }
}

#[test]
fn a_drive_has_the_step_response_of_its_gains() {
    // ω = 10 and ζ = 0.3.
    let (decay, frequency) = (3.0, 91_f64.sqrt());
    for scheme in SCHEMES {
        let mut scene = on(hinge().with_drive(50.0, 3.0, constant(1.0)), 5e-4);
        scene.stepping.scheme = scheme;
        run_watching(scene, 3000, |simulation, report| {
            let (sin, cos) = (frequency * report.time).sin_cos();
            let expected = 1.0 - (-decay * report.time).exp() * (cos + decay / frequency * sin);
            assert_near(simulation.joints()[0].coordinate, expected, 4e-3);
        });
    }
}

#[test]
fn a_drive_is_stable_at_any_gain() {
    for scheme in SCHEMES {
        for (stiffness, damping) in [(1e5, 0.0), (1e9, 0.0), (1e14, 1e12), (1e8, 1e6)] {
            let mut scene = on(hoist().with_drive(stiffness, damping, constant(0.3)), 0.01);
            scene.stepping.scheme = scheme;
            if scheme == Scheme::MoreauJean && damping == 0.0 {
                // The midpoint rule keeps its energy, so it goes on swinging about the target.
                run_watching(scene, 200, |simulation, _| {
                    assert_near(simulation.joints()[0].coordinate, 0.3, 0.3 + 1e-3);
                });
                continue;
            }
            let joint = end(scene, 200);
            assert_near(joint.coordinate, 0.3 - 2.0 * GRAVITY / stiffness, 1e-9);
            assert_near(joint.effort, 2.0 * GRAVITY, 0.01);
        }
    }
}

#[test]
fn an_undamped_drive_keeps_its_amplitude() {
    // ωh is 0.1 and 0.3.
    for (scheme, stiffness) in SCHEMES.into_iter().flat_map(|it| [(it, 50.0), (it, 450.0)]) {
        let mut scene = on(hinge().with_drive(stiffness, 0.0, constant(0.0)), 0.01);
        (scene.stepping.scheme, scene.bodies[0].angular_velocity.z) = (scheme, 1.0);
        let mut fastest = 0.0_f64;
        run_watching(scene, 500, |simulation, report| {
            fastest = fastest.max(simulation.joints()[0].rate * f64::from(report.step > 400));
        });
        assert_near(fastest, 1.0, 0.03);
    }
}

#[test]
fn a_motor_stalls_at_its_bound() {
    let lifting = hoist().with_motor(Motion::Ramp { rate: 0.5 });
    let strong = end(on(lifting.clone().with_max_effort(30.0), 0.01), 200);
    assert_near(strong.coordinate, 1.0, 1e-6);
    assert_near(strong.effort, 2.0 * GRAVITY, 1e-6);
    for weak in [lifting.clone(), hoist().with_drive(1e6, 1e3, constant(1.0))] {
        let weak = end(on(weak.with_max_effort(15.0), 0.01), 100);
        assert_near(weak.rate, 15.0 / 2.0 - GRAVITY, 1e-8);
        assert_near(weak.effort, 15.0, 1e-9);
    }
    // Against a ceiling it presses with what its own weight leaves.
    let mut scene = on(lifting.with_max_effort(50.0), 0.01);
    scene.bodies[0].shape = Shape::sphere(0.1);
    scene.add(Body::fixed(Shape::Plane { normal: -Vector::z() }).at([0.0, 0.0, 0.3]));
    let pressed = run(scene, 100);
    assert_near(pressed.joints()[0].coordinate, 0.2, 1e-9);
    assert_near(pressed.contact_forces()[0].force.norm(), 50.0 - 2.0 * GRAVITY, 1e-6);
}

#[test]
fn motors_and_limits_work_together() {
    let lifting = hoist().with_motor(Motion::Ramp { rate: 1.0 }).with_limits(-0.2, 0.4);
    for (most, height) in [(None, 0.4), (Some(100.0), 0.4), (Some(10.0), -0.2)] {
        let mut joint = lifting.clone();
        joint.max_effort = most;
        assert_near(end(on(joint, 0.01), 150).coordinate, height, 1e-8);
    }
}

#[test]
fn dry_friction_holds_up_to_its_bound_and_brakes_evenly() {
    assert_near(end(on(hoist().with_friction(20.0), 0.01), 100).coordinate, 0.0, 1e-9);
    assert_near(end(on(hoist().with_friction(12.0), 0.01), 100).rate, 6.0 - GRAVITY, 1e-8);
    let mut spinning = on(hinge().with_friction(0.5).with_brake(constant(1.5)), 0.01);
    spinning.bodies[0].angular_velocity.z = 6.0;
    assert_near(end(spinning.clone(), 100).rate, 2.0, 1e-8);
    assert_near(end(spinning, 200).rate, 0.0, 1e-9);
}

#[test]
fn a_program_sets_targets_and_efforts_between_steps() {
    let mut free = run(on(hinge().named("axle"), 0.01), 10);
    let axle = free.scene().find_joint("axle").unwrap();
    free.set_effort(axle, 2.0).unwrap();
    watch(&mut free, 50, |_, _| {});
    // A checkpoint remembers what was set.
    let file = tempfile::NamedTempFile::new().unwrap();
    free.save(&file).unwrap();
    let mut free = Simulation::resume(&file).unwrap();
    watch(&mut free, 50, |_, _| {});
    assert_near(free.joints()[axle].rate, 4.0, 1e-9);

    let mut motor = run(on(hoist().with_motor(constant(0.0)), 0.01), 10);
    for step in 1..=20 {
        motor.set_target(0, 0.03 * f64::from(step)).unwrap();
        watch(&mut motor, 1, |simulation, _| assert_near(simulation.joints()[0].rate, 3.0, 1e-8));
    }
    watch(&mut motor, 5, |simulation, _| assert_near(simulation.joints()[0].coordinate, 0.6, 1e-9));

    let mut driven = run(on(hinge().with_drive(200.0, 20.0, constant(0.0)), 0.01), 10);
    driven.set_target(0, 9.0).unwrap();
    watch(&mut driven, 200, |_, _| {});
    assert_near(driven.joints()[0].coordinate, 9.0, 1e-6);

    for (refusal, cause) in [
        (free.set_target(0, 1.0), "joint 0: it has no motor and no drive"),
        (free.set_effort(1, 1.0), "there is no joint 1"),
        (free.set_effort(0, f64::NAN), "must be finite"),
        (motor.set_effort(0, 1.0), "no coordinate that an effort could change"),
    ] {
        assert!(refusal.unwrap_err().to_string().contains(cause), "{cause}");
    }
}

#[test]
fn impossible_actuators_are_refused() {
    for (joint, cause) in [
        (Joint::fixed(ENDS).with_friction(1.0), "this type takes no effort"),
        (hinge().with_max_effort(1.0), "max_effort needs a motor or a drive"),
        (hinge().with_drive(0.0, 0.0, constant(0.0)), "needs a stiffness or a damping"),
        (hinge().with_drive(1.0, 0.0, constant(0.0)).with_motor(constant(0.0)), "not both"),
        (hinge().with_friction(-1.0), "friction is -1"),
    ] {
        let message = on(joint, 0.01).validate().unwrap_err().to_string();
        assert!(message.contains("joint 0") && message.contains(cause), "{message}");
    }
}

#[test]
fn a_forklift_obeys_its_torque_and_brakes() {
    let frame =
        |simulation: &Simulation| simulation.bodies()[simulation.scene().find("frame-0").unwrap()];
    // The truck and its pallet, with the inertia of three wheels as a mass at their rims.
    let mass = 1200.0 + 250.0 + 150.0 + 4.0 * 40.0 + 25.0 + 3.0 * 20.0;
    let mut speeds = Vec::new();
    run_watching(built("forklifts", "torque=300 brake=200 steer=0"), 2600, |simulation, _| {
        speeds.push(frame(simulation).velocity.x);
    });
    // From 4 s to 7 s, and from 8.5 s to 9.5 s.
    assert_near((speeds[1400] - speeds[800]) / 3.0, 300.0 / 0.25 / mass, 0.01);
    assert_near(speeds[1700] - speeds[1900], (200.0 / 0.25 + 400.0 / 0.3) / mass, 0.02);
    assert_near(speeds[2599], 0.0, 0.01);
}

#[test]
fn a_forklift_rolls_over_in_a_fast_turn() {
    let uprightness = |keys: &str| {
        let simulation = run(built("forklifts", keys), 2000);
        let frame = simulation.bodies()[simulation.scene().find("frame-0").unwrap()];
        (frame.orientation * Vector::z()).z
    };
    assert!(uprightness("torque=300") > 0.999);
    assert!(uprightness("torque=1000").abs() < 0.2);
}
