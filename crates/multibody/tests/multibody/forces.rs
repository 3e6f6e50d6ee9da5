//! Rolling resistance, and the forces that a step reports.

use signorini_multibody::{
    Body, ContactState, GRAVITY, Joint, Motion, Scene, Shape, Simulation, Vector, WORLD,
};

use crate::support::{SCHEMES, assert_near, built, exact, last, run, watch};

const RADIUS: f64 = 0.1;

/// A sphere on the floor, with gravity tilted by this slope.
fn on_slope(slope: f64) -> Scene {
    let mut scene = exact(2e-3);
    scene.gravity = Vector::new(slope, 0.0, -1.0).normalize() * GRAVITY;
    scene.add(Body::fixed(Shape::floor()));
    scene.add(Body::new(Shape::sphere(RADIUS)).at([0.0, 0.0, RADIUS]).with_mass(3.0));
    scene
}

#[test]
fn a_sphere_stays_on_a_slope_until_its_rolling_friction_gives_way() {
    for scheme in SCHEMES {
        for slope in [0.1, 0.19, 0.21, 0.4] {
            let mut scene = on_slope(slope);
            (scene.stepping.scheme, scene.material.rolling_friction) = (scheme, 0.2 * RADIUS);
            let along = 5.0 / 7.0 * -scene.gravity.z * (slope - 0.2).max(0.0);
            assert_near(last(&run(scene, 500)).velocity.x, along, 1e-6);
        }
    }
}

#[test]
fn spinning_friction_stops_a_top_evenly_and_survives_a_checkpoint() {
    let mut scene = on_slope(0.0);
    (scene.material.spinning_friction, scene.bodies[1].angular_velocity.z) = (0.004, 15.0);
    let mut top = run(scene, 500);
    assert_near(
        last(&top).angular_velocity.z,
        15.0 - 0.004 * GRAVITY / (0.4 * RADIUS * RADIUS),
        1e-6,
    );
    assert_near(top.contact_forces()[0].moment.z, -0.004 * 3.0 * GRAVITY, 1e-7);

    let file = tempfile::NamedTempFile::new().unwrap();
    top.save(&file).unwrap();
    let warm_start = Simulation::resume(&file).unwrap().problem().unwrap().warm_start;
    assert_eq!(warm_start, top.problem().unwrap().warm_start);
    assert_near(warm_start[5], -0.004 * 3.0 * GRAVITY * 2e-3, 1e-9);

    watch(&mut top, 500, |_, _| {});
    assert_near(last(&top).angular_velocity.z, 0.0, 1e-9);
}

#[test]
fn the_walls_of_a_box_carry_the_weight_at_rest() {
    // Without rolling friction some sphere keeps creeping.
    let keys = "spheres=20 width=9 start=dense rolling_friction=0.2";
    let mut scene = built("packing", keys);
    scene.solving.tolerance = 1e-11;
    let simulation = run(scene, 800);
    let is_wall = |body: u32| f64::from(simulation.mass(body as usize) == 0.0);
    let on_walls: Vector = (simulation.contact_forces().iter())
        .map(|contact| contact.force * (is_wall(contact.bodies[1]) - is_wall(contact.bodies[0])))
        .sum();
    let weight = 20.0 * 10.0 * GRAVITY;
    assert_near((on_walls + Vector::z() * weight).norm(), 0.0, 1e-9 * weight);
}

#[test]
fn a_contact_says_whether_it_sticks_or_slips() {
    // A sphere needs μ ≥ 2/7 of the slope to roll.
    for (slope, state) in [(1.5, ContactState::Stick), (2.0, ContactState::Slip)] {
        assert_eq!(run(on_slope(slope), 5).contact_forces()[0].state, state);
    }
    let mut rising = on_slope(0.0);
    rising.bodies[1].velocity.z = 1.0;
    assert_eq!(run(rising, 1).contact_forces()[0].state, ContactState::Open);
}

#[test]
fn a_held_arm_reports_its_weight_and_moment() {
    let mut scene = exact(0.01);
    scene.add(Body::new(Shape::sphere(0.5)).named("arm").with_mass(4.0).at([1.5, 0.2, 1.0]));
    let hinge = Joint::revolute([WORLD, "arm"], [1.0, 0.0, 1.0], Vector::y());
    scene.join(hinge.with_motor(Motion::Constant { value: 0.0 }));
    let (joint, weight) = (run(scene, 5).joints()[0], 4.0 * GRAVITY);
    assert_near((joint.force - Vector::z() * weight).norm(), 0.0, 1e-6);
    assert_near((joint.torque - Vector::new(0.2, -0.5, 0.0) * weight).norm(), 0.0, 1e-6);
    assert_near(joint.effort, -0.5 * weight, 1e-6);
}
