//! Free flight, friction, impacts and stabilisation against closed forms.

use std::f64::consts::PI;

use signorini_multibody::{
    Body, GRAVITY, Load, Material, MaterialPair, Motion, Movement, Scheme, Shape, Solving,
    Stabilization, Vector,
};
use signorini_problem::nalgebra::Matrix3;
use signorini_problem::{Form, Law};

use crate::support::{assert_near, built, exact, last, momenta, run, run_watching};

const SCHEMES: [&str; 2] = ["scheme=anitescu-tasora", "scheme=moreau-jean"];

/// The acceleration down the slope over 0.2 s.
fn acceleration(keys: &str, scheme: &str) -> f64 {
    last(&run(built("incline", &format!("{keys} {scheme}")), 200)).velocity.norm() / 0.2
}

#[test]
fn a_box_sticks_below_the_friction_angle_and_slides_above_it() {
    for scheme in SCHEMES {
        // The friction angle of μ = 0.5 is 26.57°.
        assert_near(acceleration("mu=0.5 angle=26", scheme), 0.0, 1e-7);
        for degrees in [27.0_f64, 40.0, 70.0] {
            let (sin, cos) = degrees.to_radians().sin_cos();
            let found = acceleration(&format!("mu=0.5 angle={degrees}"), scheme);
            assert_near(found, GRAVITY * (sin - 0.5 * cos), 1e-6);
        }
    }
}

#[test]
fn a_sphere_rolls_at_five_sevenths_of_the_free_acceleration() {
    for scheme in SCHEMES {
        assert_near(acceleration("shape=sphere angle=30", scheme), 5.0 / 7.0 * GRAVITY * 0.5, 1e-7);
    }
}

#[test]
fn a_cylinder_rolls_at_two_thirds_of_it() {
    let mut scene = exact(1e-3);
    scene.gravity.x = 2.0;
    scene.add(Body::fixed(Shape::floor()));
    let roller = Body::new(Shape::Cylinder { radius: 0.1, length: 0.3 });
    scene.add(roller.at([0.0, 0.0, 0.1]).rotated([0.5 * PI, 0.0, 0.0]));
    assert_near(last(&run(scene, 1000)).velocity.x, 2.0 * 2.0 / 3.0, 1e-6);
}

#[test]
fn a_sliding_ball_floats_under_the_convex_law_only() {
    let (mu, step, radius) = (0.2, 1e-3, 0.108);
    for law in [Law::CONVEX, Law::COULOMB] {
        let mut scene = built("bowling", "speed=4");
        scene.solving.law = law.name().into();
        let mut sliding_steps = 0;
        let simulation = run_watching(scene, 1000, |simulation, report| {
            let ball = last(simulation);
            let slip = ball.velocity.x - radius * ball.angular_velocity.y;
            // The first step kicks the ball up, and it flies for some steps.
            if report.active_contacts == 1 && slip > 0.1 {
                let float = if law == Law::CONVEX { mu * step * slip } else { 0.0 };
                assert_near(ball.position.z - radius, float, 1e-10);
                sliding_steps += 1;
            }
        });
        assert!(sliding_steps > 300);
        assert_near(last(&simulation).velocity.x, 5.0 / 7.0 * 4.0, 1e-7);
        assert_near(last(&simulation).position.z, radius, 1e-10);
    }
}

#[test]
fn a_ball_bounces_to_the_square_of_its_restitution() {
    for restitution in [0.5, 0.9] {
        let mut scene = exact(2e-4);
        (scene.stepping.scheme, scene.material.restitution) = (Scheme::MoreauJean, restitution);
        scene.add(Body::fixed(Shape::floor()));
        scene.add(Body::new(Shape::sphere(0.1)).at([0.0, 0.0, 0.6]));
        let mut height: f64 = 0.0;
        run_watching(scene, 3200, |simulation, report| {
            if report.time > 0.33 {
                height = height.max(last(simulation).position.z - 0.1);
            }
        });
        assert_near(height, 0.5 * restitution * restitution, 1e-3);
    }
}

#[test]
fn collisions_keep_momentum() {
    for (scheme, restitution) in [(Scheme::AnitescuTasora, 0.0), (Scheme::MoreauJean, 0.8)] {
        let mut scene = exact(5e-4);
        (scene.gravity, scene.stepping.scheme) = (Vector::zeros(), scheme);
        scene.material.restitution = restitution;
        scene.add(Body::new(Shape::sphere(0.2)).at([-0.7, 0.1, 0.0]).moving([3.0, 0.0, 0.2]));
        scene.add(Body::new(Shape::cuboid([0.3, 0.5, 0.7])).rotated([0.2, 0.3, 0.4]));
        let capsule = Body::new(Shape::Capsule { radius: 0.1, length: 0.4 });
        scene.add(capsule.at([0.7, 0.0, 0.1]).moving([-2.0, 0.0, 0.0]).spinning([1.0, 2.0, 3.0]));
        let (before, after) = (momenta(&run(scene.clone(), 0)), run(scene, 800));
        assert!(after.bodies()[1].angular_velocity.norm() > 0.1 && last(&after).velocity.x > -1.0);
        assert_near((momenta(&after)[0] - before[0]).norm(), 0.0, 1e-10);
        assert_near((momenta(&after)[1] - before[1]).norm(), 0.0, 5e-3 * before[1].norm());
    }
}

#[test]
fn a_resting_stack_presses_with_its_weight() {
    for keys in ["shape=sphere", "shape=box", "shape=box scheme=moreau-jean"] {
        let mut scene = built("column", &format!("height=4 mass_ratio=3 {keys}"));
        scene.solving = Solving::new(Law::COULOMB, 20_000, 1e-11);
        let simulation = run(scene, 5);
        for (lower, mass_above) in [(0, 60.0), (1, 50.0), (3, 30.0)] {
            let between =
                simulation.contact_forces().into_iter().filter(|c| c.bodies == [lower, lower + 1]);
            let impulse: Vector = between.map(|contact| contact.force * 0.01).sum();
            assert_near((impulse - Vector::z() * mass_above * GRAVITY * 0.01).norm(), 0.0, 1e-7);
        }
    }
}

#[test]
fn a_free_top_precesses_at_eulers_rate() {
    let mut scene = exact(1e-3);
    let top = Body::new(Shape::None).with_mass(1.0).with_inertia([1.0, 1.0, 2.0]);
    scene.add(top.spinning([0.5, 0.0, 3.0]));
    let state = last(&run(scene, 1000));
    // In body axes ω turns about z at (I₃ − I₁)/I₁·ω₃ = 3 rad/s.
    let spin = state.orientation.inverse() * state.angular_velocity;
    assert_near((spin - Vector::new(0.5 * 3f64.cos(), 0.5 * 3f64.sin(), 3.0)).norm(), 0.0, 1e-5);
    assert_near(state.orientation.quaternion().norm(), 1.0, 1e-15);
}

#[test]
fn mass_and_inertia_follow_from_the_shape() {
    let inertia = |shape: Shape| {
        let mut scene = exact(0.01);
        scene.add(Body::new(shape));
        let simulation = run(scene, 0);
        let problem = simulation.problem().unwrap().problem;
        let Form::Rigid(rigid) = problem.form() else { panic!("not rigid") };
        (
            rigid.bodies()[0].mass / 1000.0,
            rigid.bodies()[0].inertia / 1000.0,
            last(&simulation).position,
        )
    };
    // A box of 1 by 2 by 3 whose centre is at x = 5, in three ways.
    let corner = |k: u8| {
        Vector::new(4.5 + f64::from(k & 1), f64::from(k & 2) - 1.0, f64::from(k & 4) * 0.75 - 1.5)
    };
    let half =
        |z: f64| Shape::cuboid([2.0, 1.0, 1.5]).at([5.0, 0.0, z]).rotated([0.0, 0.0, 0.5 * PI]);
    let boxes = [
        Shape::Compound { parts: vec![Shape::cuboid([1.0, 2.0, 3.0]).at([5.0, 0.0, 0.0])] },
        Shape::Compound { parts: vec![half(-0.75), half(0.75)] },
        Shape::Hull { points: (0..8).map(corner).collect() },
    ];
    for (volume, tensor, center) in boxes.map(inertia) {
        assert_near(volume, 6.0, 1e-12);
        assert_near((tensor - Matrix3::from_diagonal(&[6.5, 5.0, 2.5].into())).norm(), 0.0, 1e-12);
        assert_near((center - Vector::x() * 5.0).norm(), 0.0, 1e-12);
    }
    // A capsule as a pile of thin discs.
    let (volume, tensor, _) = inertia(Shape::Capsule { radius: 1.0, length: 2.0 });
    let discs = (0..4000).map(|k| (f64::from(k) + 0.5) * 1e-3 - 2.0);
    let sums: Vector = discs
        .map(|z| (z, 1.0 - (z.abs() - 1.0).max(0.0).powi(2)))
        .map(|(z, square)| {
            Vector::new(1.0, square / 4.0 + z * z, square / 2.0) * PI * square * 1e-3
        })
        .sum();
    assert_near((Vector::new(volume, tensor.m11, tensor.m33) - sums).norm(), 0.0, 1e-5);
}

#[test]
fn loads_accelerate_a_body() {
    let mut scene = exact(0.01);
    let body = Body::new(Shape::sphere(1.0)).named("ball").with_mass(5.0);
    scene.add(body.rotated([0.0, 0.0, 0.5 * PI]));
    scene.loads.push(Load::new("ball", [0.0, 0.0, 5.0 * GRAVITY], [0.0, 6.0, 0.0]));
    let mut thrust = Load::new("ball", [10.0, 0.0, 0.0], [0.0; 3]);
    (thrust.local, thrust.scale) = (true, Some(Motion::Ramp { rate: 4.0 }));
    scene.loads.push(thrust);
    let ball = last(&run(scene, 100));
    assert_near((ball.velocity - Vector::y() * 4.0).norm(), 0.0, 1e-12);
    assert_near((ball.angular_velocity - Vector::y() * 3.0).norm(), 0.0, 1e-12);
}

#[test]
fn a_driven_floor_carries_a_box() {
    let mut scene = exact(1e-3);
    let spin_up = Motion::Rates { points: vec![[0.0, 0.0], [0.5, 1.0]].into() };
    let lift = Motion::Piecewise { points: vec![[0.0, 0.0], [1.0, 0.3]], smooth: true };
    let movements = [
        Movement::Rotate { axis: Vector::z(), motion: spin_up },
        Movement::Translate { axis: Vector::z(), motion: lift },
    ];
    scene.add(Body::driven(Shape::floor(), movements));
    scene.add(Body::new(Shape::cuboid([0.2; 3])).at([1.0, 0.0, 0.1]));
    let expected = Vector::new(0.75_f64.cos(), 0.75_f64.sin(), 0.4);
    assert_near((last(&run(scene, 1000)).position - expected).norm(), 0.0, 1e-3);
}

#[test]
fn friction_is_the_smaller_of_two_unless_a_pair_says_otherwise() {
    for (pairs, mu) in [(vec![], 0.1), (vec![MaterialPair::new("ice", "", 0.3)], 0.3)] {
        let mut scene = exact(0.01);
        scene.materials.insert("ice".into(), Material::new(0.1));
        scene.material_pairs = pairs;
        scene.add(Body::fixed(Shape::floor()).made_of("ice"));
        scene.add(Body::new(Shape::cuboid([1.0; 3])).at([0.0, 0.0, 0.5]).moving([5.0, 0.0, 0.0]));
        assert_near(last(&run(scene, 100)).velocity.x, 5.0 - mu * GRAVITY, 1e-7);
    }
}

#[test]
fn each_stabilisation_undoes_a_penetration_in_its_own_way() {
    let cases = [
        (Stabilization::Scaled { factor: 0.25 }, 0.075, 2.5),
        (Stabilization::Clamped { speed: 0.5 }, 0.095, 0.5),
        (Stabilization::Post { iterations: 100 }, 0.0, 0.0),
        // It leaves a hundred-thousandth of the radius.
        (Stabilization::Split { sweeps: 10 }, 1e-5, 0.0),
        (Stabilization::None, 0.1, 0.0),
    ];
    for (stabilization, depth, speed) in cases {
        let mut scene = exact(0.01);
        scene.stepping.stabilization = stabilization;
        scene.add(Body::fixed(Shape::floor()));
        scene.add(Body::new(Shape::sphere(1.0)).at([0.0, 0.0, 0.9]));
        let simulation = run_watching(scene, 1, |_, report| {
            assert_near(report.max_penetration, depth, 1e-9);
            assert_near(report.correction, 0.1 - depth - speed * 0.01, 1e-9);
        });
        assert_near(last(&simulation).velocity.z, speed, 1e-9);
    }
}
