//! Bodies meet what lies in their path, and nothing else.

use proptest::prelude::*;
use signorini_multibody::{Body, Scene, Scheme, Shape, Vector};

use crate::support::{
    SCHEMES, assert_near, box_mesh, exact, flat_mesh, last, run, run_watching, seeded, vector,
};

/// Pieces of ground that span x from −1 to 1, with their tops at z = 0.
fn slabs() -> [Body; 4] {
    let size = Vector::new(2.0, 2.0, 0.5);
    [
        Body::fixed(Shape::cuboid(size)).at([0.0, 0.0, -0.25]),
        Body::fixed(box_mesh(size)).at([0.0, 0.0, -0.25]),
        Body::fixed(flat_mesh(1.0, 1)),
        Body::fixed(flat_mesh(1.0, 7)),
    ]
}

/// Bodies that reach 0.1 below their centres.
fn sliders() -> [Body; 5] {
    let cylinder = Shape::Cylinder { radius: 0.1, length: 0.2 };
    [
        Body::new(Shape::cuboid([0.2; 3])),
        Body::new(Shape::cuboid([0.3, 0.2, 0.2])).rotated([0.0, 0.0, 0.6]),
        Body::new(Shape::sphere(0.1)),
        Body::new(cylinder),
        Body::new(Shape::Capsule { radius: 0.1, length: 0.2 }).rotated([
            0.0,
            std::f64::consts::FRAC_PI_2,
            0.0,
        ]),
    ]
}

/// A frictionless body on its way from `first` to `second`, which is `rise` higher.
fn crossing(first: &Body, second: &Body, rise: f64, slider: Body) -> Scene {
    let mut scene = exact(0.01);
    (scene.material.friction, scene.solving.iterations) = (0.0, 300);
    let beyond = second.clone().at(second.position + Vector::new(2.0, 0.0, rise));
    scene.bodies = vec![first.clone(), beyond, slider];
    scene
}

#[test]
fn nothing_trips_on_a_seam_between_level_surfaces() {
    for (one, first) in slabs().iter().enumerate() {
        for (other, second) in slabs().iter().enumerate() {
            for slider in sliders() {
                // Sliding fast, slowly and exactly up to the seam, and landing just before it.
                for (x, z, speed) in
                    [(0.513, 0.1, 3.0), (0.77, 0.1, 0.7), (0.5, 0.1, 2.0), (0.3, 0.3, 3.0)]
                {
                    let body = slider.clone().at([x, 0.1, z]).moving([speed, 0.1, 0.0]);
                    for scheme in SCHEMES {
                        let mut scene = crossing(first, second, 0.0, body.clone());
                        scene.stepping.scheme = scheme;
                        let end = last(&run(scene, 50));
                        let error = (end.velocity - Vector::new(speed, 0.1, 0.0)).norm();
                        assert!(
                            error < 1e-3,
                            "{scheme:?}: {:?} from {x}, slab {one} to {other}: {end:?}",
                            slider.shape
                        );
                    }
                }
            }
        }
    }
}

#[test]
fn a_real_step_stops_a_box() {
    for slab in slabs() {
        let body = Body::new(Shape::cuboid([0.6, 0.2, 0.02])).at([0.513, 0.0, 0.01]);
        let end = last(&run(crossing(&slab, &slab, 0.01, body.moving([1.0, 0.0, 0.0])), 50));
        assert!((end.position.x - 0.7).abs() < 1e-3, "{:?}: {end:?}", slab.shape);
    }
}

/// Obstacles that reach to y = 0.1 and lie around the origin.
fn obstacles() -> [Body; 6] {
    [
        Shape::sphere(0.1),
        Shape::cuboid([0.2; 3]),
        Shape::Cylinder { radius: 0.1, length: 0.2 },
        box_mesh(Vector::repeat(0.2)),
        flat_mesh(0.1, 2),
        Shape::Revolution { profile: vec![[0.1, -0.2], [0.1, 0.2]] },
    ]
    .map(Body::fixed)
}

fn flight(obstacle: Body, body: Body) -> Scene {
    let mut scene = exact(0.01);
    (scene.gravity, scene.material.friction) = (Vector::zeros(), 0.0);
    scene.bodies = vec![obstacle, body];
    scene
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn a_near_miss_costs_no_speed(clearance in 0.001..0.05, start in -1.3..-1.0, speed in 5.0..100.0) {
        for obstacle in obstacles() {
            for shape in [Shape::sphere(0.1), Shape::cuboid([0.2; 3])] {
                let body = Body::new(shape).at([start, 0.2 + clearance, 0.0]).moving([speed, 0.0, 0.0]);
                // The defaults have friction.
                let mut scene = Scene::new("flight");
                (scene.gravity, scene.bodies) = (Vector::zeros(), vec![obstacle.clone(), body.clone()]);
                let mut at_midpoint = scene.clone();
                at_midpoint.stepping.scheme = Scheme::MoreauJean;
                for scene in [flight(obstacle.clone(), body.clone()), scene, at_midpoint] {
                    let (scheme, end) = (scene.stepping.scheme, last(&run(scene, 40)));
                    let loss = (end.velocity - body.velocity).norm();
                    prop_assert!(loss < 1e-9, "{:?}: {:?} past {:?}", scheme, body.shape, obstacle.shape);
                }
            }
        }
    }

    #[test]
    fn tumbled_bodies_pass_each_other(
        clearance in 0.002..0.03,
        start in -1.5..-1.0,
        speed in 10.0..60.0,
        turns in vector(3.0),
    ) {
        // However they are turned about y, they reach 0.1 along it.
        let shapes = [
            Shape::sphere(0.1),
            Shape::cuboid([0.2; 3]),
            Shape::Capsule { radius: 0.1, length: 0.2 },
            Shape::Cylinder { radius: 0.1, length: 0.3 },
        ];
        for (one, other) in shapes.iter().flat_map(|one| shapes.iter().map(move |other| (one, other))) {
            let oncoming = Body::new(one.clone()).rotated([0.0, turns.x, 0.0]).moving([-10.0, 0.0, 0.0]);
            let body = Body::new(other.clone()).rotated([0.0, turns.y, 0.0]).moving([speed, 0.0, 0.0]);
            for scheme in SCHEMES {
                let mut scene = Scene::new("flight");
                (scene.gravity, scene.stepping.scheme) = (Vector::zeros(), scheme);
                scene.bodies = vec![oncoming.clone(), body.clone().at([start, 0.2 + clearance, 0.0])];
                let loss = (last(&run(scene, 15)).velocity - body.velocity).norm();
                prop_assert!(loss < 1e-9, "{:?}: {:?} loses {} past {:?}", scheme, other, loss, one);
            }
        }
    }

    #[test]
    fn nothing_trips_on_a_tiled_floor(along in 1.0..4.0, across in 0.0..2.0, start in vector(0.25)) {
        let size = Vector::new(0.5, 0.5, 0.1);
        for (tile, z) in [(Shape::cuboid(size), -0.05), (box_mesh(size), -0.05), (flat_mesh(0.25, 1), 0.0)] {
            let place = |index: i32| [0.5 * f64::from(index % 6 - 1), 0.5 * f64::from(index / 6 - 1), z];
            for (slider, scheme) in sliders().into_iter().flat_map(|body| SCHEMES.map(|it| (body.clone(), it))) {
                let slider = slider.at([start.x, start.y, 0.1]).moving([along, across, 0.0]);
                // Contacts with nearly the same normal share a load until the solve has converged.
                let mut scene = exact(0.01);
                scene.solving.iterations = 1000;
                (scene.material.friction, scene.stepping.scheme) = (0.0, scheme);
                scene.bodies.extend((0..30).map(|index| Body::fixed(tile.clone()).at(place(index))));
                scene.add(slider.clone());
                let loss = (last(&run(scene, 35)).velocity - slider.velocity).norm();
                prop_assert!(loss < 2e-3, "{:?}: {:?} loses {} on {:?}", scheme, slider.shape, loss, tile);
            }
        }
    }

    #[test]
    fn a_dropped_coin_stays_above_a_thin_floor(turn in vector(2.0), height in 0.2..2.0, speed in 0.0..2.0) {
        let sheet = Body::fixed(Shape::cuboid([20.0, 20.0, 1e-3])).at([0.0, 0.0, -5e-4]);
        for floor in [Body::fixed(flat_mesh(10.0, 1)), Body::fixed(flat_mesh(10.0, 30)), sheet] {
            for coin in [Shape::Cylinder { radius: 0.012, length: 0.002 }, Shape::cuboid([0.03, 0.02, 0.002])] {
                let mut scene = Scene::new("coin");
                let body = Body::new(coin).at([0.3, 0.1, height]).rotated(turn).moving([speed, 0.0, 0.0]);
                scene.bodies = vec![floor.clone(), body];
                let z = last(&run(scene, 100)).position.z;
                prop_assert!(z > 0.0, "it ends at {}", z);
            }
        }
    }

    #[test]
    fn a_struck_ball_stays_before_a_wall(start in -1.4..-1.2, speed in 10.0..40.0) {
        let upright = [0.0, std::f64::consts::FRAC_PI_2, 0.0];
        for wall in [Shape::cuboid([1.0, 1.0, 0.002]), flat_mesh(0.5, 3)] {
            let ball = Body::new(Shape::sphere(0.02));
            let mut scene = flight(Body::fixed(wall).rotated(upright).at([0.06, 0.0, 0.0]), ball);
            scene.bodies.insert(0, Body::new(Shape::sphere(0.05)).at([start, 0.0, 0.0]).moving([speed, 0.0, 0.0]));
            prop_assert!(last(&run(scene, 20)).position.x < 0.0401);
        }
    }
}

#[test]
fn a_glancing_blow_acts_along_the_normal_of_the_touch() {
    // The centres are 0.2 apart at the touch, so the normal is (−0.28, 0.96).
    let ball = Body::new(Shape::sphere(0.1)).at([-1.07, 0.192, 0.0]).moving([30.0, 0.0, 0.0]);
    let end = last(&run(flight(Body::fixed(Shape::sphere(0.1)), ball), 4));
    let change = (end.velocity - Vector::x() * 30.0).normalize();
    assert_near((change - Vector::new(-0.28, 0.96, 0.0)).norm(), 0.0, 0.01);
}

#[test]
fn a_slanting_shot_meets_the_triangle_on_which_it_lands() {
    for shape in [Shape::sphere(0.01), Shape::cuboid([0.02; 3])] {
        let body = Body::new(shape).at([-1.5, 0.03, 0.5]).moving([100.0, 0.0, -60.0]);
        assert_near(
            last(&run(flight(Body::fixed(flat_mesh(1.0, 10)), body), 1)).position.z,
            0.01,
            1e-6,
        );
    }
}

#[test]
fn spheres_that_fall_together_touch_only_when_they_land() {
    let mut scene = exact(0.01);
    scene.add(Body::fixed(Shape::floor()));
    for index in 0..1000 {
        let place = Vector::from([index % 10, index / 10 % 10, index / 100].map(f64::from)) * 0.03;
        scene.add(Body::new(Shape::sphere(0.01)).at(place + Vector::z()).moving([0.0, 0.0, -20.0]));
    }
    assert_eq!(run(scene.clone(), 3).contacts().len(), 0);
    scene.bodies.retain(|body| body.position.xy().norm() == 0.0);
    let landed = run_watching(scene, 10, |_, report| assert!(report.max_penetration < 1e-4));
    assert_near(last(&landed).position.z, 0.19, 1e-3);
}
