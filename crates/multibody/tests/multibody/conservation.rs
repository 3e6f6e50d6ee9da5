//! Motions that mechanics fixes, at the default solver and stabilisation.

use signorini_multibody::{
    Body, GRAVITY, Joint, Scene, Scheme, Shape, Spring, Stabilization, Vector, WORLD,
};
use signorini_problem::nalgebra::UnitQuaternion;

use crate::support::{Energies, SCHEMES, assert_near, last, run, run_watching};

fn weightless(scheme: Scheme) -> Scene {
    let mut scene = Scene::new("test");
    (scene.gravity, scene.stepping.scheme) = (Vector::zeros(), scheme);
    scene
}

/// Cranks of 1 m and a coupler, each of 1 kg, in a tilted plane: three of its rows are redundant.
#[test]
fn a_parallelogram_swings_as_a_pendulum() {
    let (tilt, start) = (UnitQuaternion::new(Vector::new(0.4, -0.6, 0.3)), 0.8_f64);
    let tip = |angle: f64| Vector::new(angle.sin(), 0.0, -angle.cos());
    // Lagrange's equation, by the leapfrog rule at a far smaller step.
    let (mut angle, mut rate) = (start, 0.0);
    for _ in 0..300_000 {
        rate -= 1e-5 * 2.0 * GRAVITY / (1.0 + 2.0 / 3.0) * angle.sin();
        angle += 1e-5 * rate;
    }
    for scheme in SCHEMES {
        let mut scene = weightless(scheme);
        (scene.gravity, scene.stepping.step) = (tilt * Vector::z() * -GRAVITY, 2e-3);
        let (rod, base) = (Body::new(Shape::None).with_mass(1.0), Vector::x() * 2.0);
        let rod = rod.with_inertia([1.0 / 12.0; 3]);
        for (crank, foot) in [("left", Vector::zeros()), ("right", base)] {
            scene.add(rod.clone().named(crank).at(tilt * (foot + tip(start) * 0.5)));
            for (ends, anchor) in [([WORLD, crank], foot), ([crank, "coupler"], foot + tip(start))]
            {
                scene.join(Joint::revolute(ends, tilt * anchor, tilt * Vector::y()));
            }
        }
        scene.add(rod.named("coupler").at(tilt * (base * 0.5 + tip(start))));
        let found = tilt.inverse() * last(&run(scene, 1500)).position - base * 0.5;
        assert_near((found - tip(angle)).norm(), 0.0, 5e-3);
    }
}

/// Cancelling the velocity along each row would lose (ωh)² in each step: 99% over this run.
/// A loss of the order (ωh)⁴ is 5% of the energy.
#[test]
fn a_whirling_weight_keeps_its_speed() {
    let (ends, ray) = ([WORLD, "weight"], [Vector::zeros(), Vector::x()]);
    let ties = [
        Joint::revolute(ends, ray[0], Vector::z()),
        Joint::distance(ends, ray),
        Joint::distance(ends, ray).with_limits(-1.0, 0.0),
    ];
    for (tie, scheme) in ties.into_iter().flat_map(|tie| SCHEMES.map(|it| (tie.clone(), it))) {
        let mut scene = weightless(scheme);
        let weight = Body::new(Shape::sphere(0.3)).named("weight").at(ray[1]);
        scene.add(weight.moving([0.0, 10.0, 0.0]).spinning([0.0, 0.0, 10.0]));
        scene.join(tie);
        assert_near(last(&run(scene, 500)).velocity.norm(), 10.0, 0.25);
    }
}

/// It rocks from level, with m·g·e = 0.49 J, and never slips.
#[test]
fn a_weighted_roller_keeps_its_energy() {
    for scheme in SCHEMES {
        let mut scene = Scene::new("test");
        scene.stepping.scheme = scheme;
        scene.add(Body::fixed(Shape::floor()));
        let mut roller = Body::new(Shape::Cylinder { radius: 0.1, length: 0.3 }).with_mass(1.0);
        roller = roller.with_center_of_mass(Vector::x() * 0.05);
        scene.add(roller.at([0.0, 0.0, 0.1]).rotated([0.5 * std::f64::consts::PI, 0.0, 0.0]));
        let energies = Energies::of(scene, 1000);
        assert!(energies.gained < 0.02 && energies.lost < 0.03, "{scheme:?}: {energies:?}");
        assert_near(energies.most_kinetic, 0.49, 0.01);
    }
}

#[test]
fn a_free_tumble_keeps_its_energy() {
    for scheme in SCHEMES {
        let mut scene = weightless(scheme);
        scene.add(Body::new(Shape::cuboid([0.1, 0.3, 0.5])).spinning([0.2, 6.0, 0.1]));
        let energies = Energies::of(scene, 2000);
        assert!(energies.gained + energies.lost < 1e-9, "{energies:?}");
    }
}

#[test]
fn a_spring_keeps_its_energy_at_the_midpoint() {
    let mut scene = weightless(Scheme::MoreauJean);
    scene.add(Body::new(Shape::sphere(0.05)).named("bob").with_mass(1.0).moving([1.0, 0.0, 0.0]));
    scene.springs.push(Spring::new([WORLD, "bob"], [[-1.0, 0.0, 0.0], [0.0; 3]], 100.0));
    let energies = Energies::of(scene, 2000);
    assert!(energies.gained + energies.lost < 5e-3, "{energies:?}");
}

/// It has 2 J to fall through.
#[test]
fn a_double_pendulum_keeps_its_energy_at_the_midpoint() {
    let mut scene = Scene::new("test");
    (scene.stepping.scheme, scene.stepping.step) = (Scheme::MoreauJean, 1e-3);
    for (ends, x) in [([WORLD, "upper"], 0.0), (["upper", "lower"], 0.1)] {
        let link = Body::new(Shape::cuboid([0.1, 0.02, 0.02])).with_mass(1.0);
        scene.add(link.named(ends[1]).at([x + 0.05, 0.0, 0.0]));
        scene.join(Joint::ball(ends, [x, 0.0, 0.0]));
    }
    for stabilization in [scene.stepping.stabilization, Stabilization::Clamped { speed: 1.0 }] {
        scene.stepping.stabilization = stabilization;
        let energies = Energies::of(scene.clone(), 4000);
        assert!(energies.gained < 0.05 && energies.lost < 0.2, "{energies:?}");
    }
}

#[test]
fn an_elastic_ball_returns_to_its_height() {
    let mut scene = Scene::new("test");
    (scene.stepping.scheme, scene.material.restitution) = (Scheme::MoreauJean, 1.0);
    scene.add(Body::fixed(Shape::floor()));
    scene.add(Body::new(Shape::sphere(0.01)).with_mass(1.0).at([0.0, 0.0, 1.0]));
    let energies = Energies::of(scene, 2000);
    assert!(energies.gained + energies.lost < 1e-3, "{energies:?}");
}

#[test]
fn a_fast_hinge_stays_at_its_stop() {
    for (scheme, limit) in SCHEMES.into_iter().flat_map(|scheme| [(scheme, 3.1), (scheme, 8.0)]) {
        let mut scene = weightless(scheme);
        scene.add(
            Body::new(Shape::cuboid([0.4, 0.1, 0.1])).named("door").spinning([0.0, 0.0, 23.0]),
        );
        let hinge = Joint::revolute([WORLD, "door"], [0.0; 3], Vector::z());
        scene.join(hinge.with_limits(-limit, limit));
        let door = last(&run(scene, 100));
        assert_near(door.angular_velocity.z, 0.0, 1e-6);
        assert_near(
            door.orientation.angle_to(&UnitQuaternion::new(Vector::z() * limit)),
            0.0,
            1e-6,
        );
    }
}

#[test]
fn a_huge_limit_stands_for_none() {
    for (least, height) in [(-1e20, 0.1), (-0.2, 0.3)] {
        let mut scene = Scene::new("test");
        scene.solving.tolerance = 1e-8;
        scene.add(Body::fixed(Shape::floor()));
        scene.add(Body::new(Shape::sphere(0.1)).named("ball").at([0.0, 0.0, 0.5]));
        scene.join(Joint::prismatic([WORLD, "ball"], Vector::z()).with_limits(least, 1e20));
        assert_near(last(&run(scene, 100)).position.z, height, 1e-6);
    }
}

/// No ball of the row moves before the blow, so none has a contact with the next or with the wall.
#[test]
fn a_struck_row_of_balls_stays_before_a_thin_wall() {
    let clamped = Stabilization::Clamped { speed: 1.0 };
    let split = weightless(SCHEMES[0]).stepping.stabilization;
    for (scheme, stabilization) in [(SCHEMES[0], split), (SCHEMES[1], split), (SCHEMES[0], clamped)]
    {
        for count in [1, 3] {
            let mut scene = weightless(scheme);
            scene.stepping.stabilization = stabilization;
            let wall = 0.05 * f64::from(count);
            scene.add(Body::fixed(Shape::cuboid([0.01, 1.0, 1.0])).at([wall, 0.0, 0.0]));
            scene
                .add(Body::new(Shape::sphere(0.04)).at([-1.07, 0.0, 0.0]).moving([25.0, 0.0, 0.0]));
            for ball in 0..count {
                scene.add(Body::new(Shape::sphere(0.02)).at([0.05 * f64::from(ball), 0.0, 0.0]));
            }
            run_watching(scene, 20, |simulation, _| {
                let places = simulation.movable_bodies().map(|(_, ball)| ball.position.x);
                let is_in_order = places.chain([wall - 0.015]).is_sorted();
                assert!(is_in_order, "{scheme:?}, {stabilization:?}, {count}");
            });
        }
    }
}
