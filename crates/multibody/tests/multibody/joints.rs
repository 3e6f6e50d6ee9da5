//! Joints, motors, stops and springs against closed forms.

use std::f64::consts::TAU;

use signorini_multibody::{
    Body, GRAVITY, Joint, Motion, Scene, Scheme, Shape, Spring, Stabilization, Vector, WORLD,
};

use crate::support::{assert_near, exact, last, run, run_watching};

/// The time between the first two occasions on which the last body crosses x = 0 upwards.
fn period(scene: Scene, steps: u64) -> f64 {
    let (step, mut before, mut crossings) = (scene.stepping.step, 1.0, Vec::new());
    run_watching(scene, steps, |simulation, report| {
        let x = last(simulation).position.x;
        if before < 0.0 && x >= 0.0 {
            crossings.push(report.time - step * x / (x - before));
        }
        before = x;
    });
    crossings[1] - crossings[0]
}

#[test]
fn a_pendulum_has_its_period() {
    let (length, radius, swing) = (0.5, 0.2, 0.1_f64);
    let (ends, bob) = ([WORLD, "bob"], Vector::new(swing.sin(), 0.0, -swing.cos()) * length);
    // On a rod to its centre the bob does not turn, so only its mass counts.
    let turning = length + 0.4 * radius * radius / length;
    let cases = [
        (Joint::revolute(ends, Vector::zeros(), Vector::y()), turning),
        (Joint::ball(ends, Vector::zeros()), turning),
        (Joint::distance(ends, [Vector::zeros(), bob]), length),
    ];
    for (joint, equivalent) in cases {
        for scheme in [Scheme::AnitescuTasora, Scheme::MoreauJean] {
            let mut scene = exact(2e-3);
            scene.stepping.scheme = scheme;
            scene.add(Body::new(Shape::sphere(radius)).named("bob").at(bob));
            scene.join(joint.clone());
            let expected = TAU * (equivalent / GRAVITY).sqrt() * (1.0 + swing * swing / 16.0);
            assert_near(period(scene, 1400), expected, 1e-4);
        }
    }
}

#[test]
fn a_mass_on_a_spring_has_its_period() {
    let mut scene = exact(1e-3);
    scene.gravity = Vector::zeros();
    scene.add(Body::new(Shape::sphere(0.1)).named("mass").with_mass(2.0).moving([1.0, 0.0, 0.0]));
    scene.springs.push(Spring::new([WORLD, "mass"], [[-1.0, 0.0, 0.0], [0.0; 3]], 200.0));
    assert_near(period(scene, 1400), TAU / 10.0, 1e-5);
}

#[test]
fn a_slider_crank_has_its_stroke() {
    let (crank, rod) = (0.1, 0.4);
    for stabilization in
        [Stabilization::Clamped { speed: 1.0 }, Stabilization::Post { iterations: 500 }]
    {
        let mut scene = exact(2e-3);
        scene.stepping.stabilization = stabilization;
        let link =
            |name: &str, x: f64| Body::new(Shape::cuboid([0.2; 3])).named(name).at([x, 0.0, 0.0]);
        scene.add(link("crank", 0.0));
        scene.add(link("rod", crank + 0.5 * rod));
        scene.add(link("slider", crank + rod));
        let motor = Motion::Ramp { rate: TAU };
        scene.join(Joint::revolute([WORLD, "crank"], [0.0; 3], Vector::y()).with_motor(motor));
        scene.join(Joint::revolute(["crank", "rod"], [crank, 0.0, 0.0], Vector::y()));
        scene.join(Joint::ball(["rod", "slider"], [crank + rod, 0.0, 0.0]));
        scene.join(Joint::prismatic([WORLD, "slider"], Vector::x()));
        let (mut least, mut most) = (f64::MAX, f64::MIN);
        run_watching(scene, 600, |simulation, report| {
            let (x, (sin, cos)) = (last(simulation).position.x, (TAU * report.time).sin_cos());
            assert_near(x, crank * cos + (rod * rod - (crank * sin).powi(2)).sqrt(), 5e-5);
            assert!(
                report.joint_drift < 2e-5 && report.bilateral_rows == 19 && report.contacts == 0
            );
            (least, most) = (least.min(x), most.max(x));
        });
        assert_near(most - least, 2.0 * crank, 5e-5);
    }
}

#[test]
fn stops_end_a_fall() {
    let fallen = |joint: Joint| {
        let mut scene = exact(5e-3);
        scene.add(Body::new(Shape::sphere(0.5)).named("weight").at([1.0, 0.0, 0.0]));
        scene.join(joint);
        last(&run(scene, 300)).position
    };
    let ends = [WORLD, "weight"];
    assert_near(fallen(Joint::prismatic(ends, Vector::z()).with_limits(-0.3, 1.0)).z, -0.3, 1e-8);
    let hinge = Joint::revolute(ends, [0.0; 3], Vector::y());
    assert_near(fallen(hinge.with_limits(-4.0, 0.5)).z, -0.5_f64.sin(), 1e-8);
    let rope = Joint::distance(ends, [[1.0, 0.0, 1.0], [1.0, 0.0, 0.0]]);
    assert_near(fallen(rope.with_limits(-1.0, 0.7)).z, -0.7, 1e-8);
}

#[test]
fn guides_impose_a_trajectory_on_a_welded_pair() {
    let mut scene = exact(0.01);
    scene.add(Body::new(Shape::sphere(0.5)).named("lower").at([0.0, 0.0, -0.5]));
    scene.add(Body::new(Shape::sphere(0.5)).named("upper").at([0.0, 0.0, 0.5]));
    scene.join(Joint::fixed(["lower", "upper"]));
    let guide = |axis: Vector| Joint::guide([WORLD, "upper"], [0.0; 3], axis);
    scene.join(guide(Vector::x()).with_motor(Motion::sine(0.2, 1.0)));
    scene.join(guide(Vector::y()));
    scene.join(guide(Vector::z()).with_motor(Motion::Ramp { rate: 2.0 }));
    run_watching(scene, 30, |simulation, report| {
        let expected = Vector::new(0.2 * (TAU * report.time).sin(), 0.0, 0.5 + 2.0 * report.time);
        assert_near((last(simulation).position - expected).norm(), 0.0, 1e-6);
    });
}
