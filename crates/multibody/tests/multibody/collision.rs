//! Collision detection against brute force and parry's own distances, and shapes at rest.

use std::f64::consts::PI;

use parry3d_f64::math::{Pose, Vector as ParryVector};
use parry3d_f64::shape::SharedShape;
use proptest::prelude::*;
use signorini_multibody::{Body, GRAVITY, Joint, Shape, Vector};

use crate::support::{
    assert_near, exact, flat_mesh, last, run, run_watching, seeded, solid, vector,
};

/// Spheres in clusters that lie far apart, mostly of one size but some a hundred times another.
fn spheres() -> impl Strategy<Value = Vec<(Vector, f64)>> {
    let radius = prop_oneof![12 => 0.3..0.5, 4 => 0.02..1.5, 1 => 2.0..30.0];
    let cluster =
        prop_oneof![8 => Just([0.0; 3]), 1 => Just([3e4, 0.0, 0.0]), 1 => Just([0.0, 5e4, -1e7])];
    let sphere = (vector(4.0), cluster, radius)
        .prop_map(|(at, far, radius)| (at + Vector::from(far), radius));
    prop_oneof![9 => 0..300_usize, 1 => 1500..1800_usize]
        .prop_flat_map(move |count| prop::collection::vec(sphere.clone(), count))
}

pub fn in_parry(body: &Body) -> (Pose, SharedShape) {
    let convert = |vector: &Vector| ParryVector::new(vector.x, vector.y, vector.z);
    let pose = Pose::new(convert(&body.position), convert(&body.rotation));
    let y_to_z = Pose::new(ParryVector::ZERO, ParryVector::X * 0.5 * PI);
    match &body.shape {
        Shape::Sphere { radius } => (pose, SharedShape::ball(*radius)),
        Shape::Box { size } => {
            (pose, SharedShape::cuboid(0.5 * size.x, 0.5 * size.y, 0.5 * size.z))
        }
        Shape::Capsule { radius, length } => (pose, SharedShape::capsule_z(0.5 * length, *radius)),
        Shape::Cylinder { radius, length } => {
            (pose * y_to_z, SharedShape::cylinder(0.5 * length, *radius))
        }
        Shape::Hull { points } => (
            pose,
            SharedShape::convex_hull(&points.iter().map(convert).collect::<Vec<_>>()).unwrap(),
        ),
        other => panic!("{other:?} is not convex"),
    }
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn the_broad_phase_agrees_with_brute_force(spheres in spheres(), envelope in 0.0..0.3) {
        let mut scene = exact(0.01);
        (scene.gravity, scene.stepping.envelope) = (Vector::zeros(), Some(envelope));
        scene.bodies = spheres.iter().map(|&(at, radius)| Body::new(Shape::sphere(radius)).at(at)).collect();
        let simulation = run(scene, 0);
        let pairs = simulation.contacts().iter().map(|contact| contact.bodies.map(|body| body as usize));
        let mut found: Vec<_> = pairs.map(|[one, other]| (one.max(other), one.min(other))).collect();
        found.sort_unstable();
        let mut expected = Vec::new();
        for (i, one) in spheres.iter().enumerate() {
            let touches = |&j: &usize| (one.0 - spheres[j].0).norm() - one.1 - spheres[j].1 <= envelope;
            expected.extend((0..i).filter(touches).map(|j| (i, j)));
        }
        prop_assert!(found == expected, "{} pairs against {}", found.len(), expected.len());
    }
}

proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn the_least_gap_is_the_distance(
        shapes in [solid(), solid()],
        turns in [vector(3.0), vector(3.0)],
        direction in vector(1.0),
        gap in prop_oneof![Just(0.0), -0.01..0.0, 0.0..0.2],
        scale in prop_oneof![Just(1.0), Just(1e-4)],
    ) {
        let [first, second] = [0, 1].map(|k| Body::new(shapes[k].clone()).rotated(turns[k]));
        let mut second = second.at(direction.normalize() * 4.0);
        // Sliding along the normal of the closest points leaves any wanted gap.
        let ((one, one_shape), (other, other_shape)) = (in_parry(&first), in_parry(&second));
        let apart = parry3d_f64::query::contact(&one, &*one_shape, &other, &*other_shape, 10.0);
        let apart = apart.unwrap().unwrap();
        second.position -= Vector::from(apart.normal1.to_array()) * (apart.dist - gap);

        // Shapes pushed into each other may have a shorter way out than the way they came in.
        let pushed = parry3d_f64::query::contact(&one, &*one_shape, &in_parry(&second).0, &*other_shape, 10.0);
        let expected = if gap < 0.0 { pushed.unwrap().unwrap().dist } else { gap };

        let mut scene = exact(0.01);
        (scene.gravity, scene.stepping.envelope) = (Vector::zeros(), Some(0.25 * scale));
        scene.bodies = [first, second].map(|body| scaled(body, scale)).into();
        let least = run(scene, 0).contacts().iter().map(|contact| contact.gap / scale).fold(f64::MAX, f64::min);
        // The search for a way out is local, so between sharp edges it may find a longer one.
        let lowest = expected.min(2.0 * gap);
        prop_assert!(lowest - 2e-4 < least && least < expected + 2e-4, "{} against {}", least, expected);
    }
}

fn scaled(mut body: Body, scale: f64) -> Body {
    body.position *= scale;
    match &mut body.shape {
        Shape::Sphere { radius } => *radius *= scale,
        Shape::Box { size } => *size *= scale,
        Shape::Capsule { radius, length } | Shape::Cylinder { radius, length } => {
            (*radius, *length) = (*radius * scale, *length * scale);
        }
        Shape::Hull { points } => points.iter_mut().for_each(|point| *point *= scale),
        other => panic!("{other:?} is not convex"),
    }
    body
}

/// Grounds whose top is z = 0.
fn grounds() -> [Body; 5] {
    [
        Body::fixed(Shape::floor()),
        Body::fixed(Shape::cuboid([40.0, 40.0, 1.0])).at([0.0, 0.0, -0.5]),
        Body::fixed(Shape::Cylinder { radius: 20.0, length: 1.0 }).at([0.0, 0.0, -0.5]),
        Body::fixed(flat_mesh(20.0, 40)),
        Body::fixed(Shape::Revolution { profile: vec![[0.0, 0.0], [2.0, 0.0], [20.0, 0.0]] }),
    ]
}

/// Bodies that rest on z = 0, with the number of points that carry each.
fn resting() -> [(Body, usize); 6] {
    let corner = |k: u8| {
        let (sin, cos) = (f64::from(k / 2) * PI / 4.0).sin_cos();
        Vector::new(cos, sin, f64::from(k % 2) - 0.5)
    };
    let (lying, cylinder) = ([0.5 * PI, 0.0, 0.0], Shape::Cylinder { radius: 0.5, length: 1.0 });
    let bodies = [
        (Body::new(Shape::sphere(0.5)), 1),
        (Body::new(Shape::cuboid([2.0, 1.0, 1.0])), 4),
        (Body::new(Shape::Hull { points: (0..16).map(corner).collect() }), 8),
        (Body::new(cylinder.clone()), 8),
        (Body::new(cylinder).rotated(lying), 2),
        (Body::new(Shape::Capsule { radius: 0.5, length: 1.0 }).rotated(lying), 2),
    ];
    bodies.map(|(body, points)| (body.at([0.0, 0.0, 0.5]), points))
}

#[test]
fn every_shape_rests_and_slides_on_every_ground() {
    for (ground_index, ground) in grounds().into_iter().enumerate() {
        for (body, points) in resting() {
            for (mu, speed) in [(0.5, 0.0), (0.0, 6.0)] {
                let case = format!("{:?} at {speed} m/s on ground {ground_index}", body.shape);
                let mut scene = exact(0.01);
                scene.material.friction = mu;
                scene.bodies = vec![ground.clone(), body.clone().moving([speed, 0.3 * speed, 0.0])];
                let simulation = run_watching(scene, 50, |_, report| {
                    assert_eq!(report.contacts, points, "{case}")
                });
                let expected = Vector::new(0.5 * speed, 0.15 * speed, 0.5);
                assert!((last(&simulation).position - expected).norm() < 1e-7, "{case}");
            }
        }
    }
}

#[test]
fn equal_shapes_stack_on_a_full_set_of_points() {
    for (body, points) in resting() {
        let mut scene = exact(0.01);
        scene.bodies =
            vec![Body::fixed(Shape::floor()), body.clone(), body.clone().at([0.0, 0.0, 1.5])];
        let simulation =
            run_watching(scene, 20, |_, report| assert_eq!(report.contacts, 2 * points));
        assert_near((last(&simulation).position - Vector::z() * 1.5).norm(), 0.0, 1e-7);
    }
}

#[test]
fn a_box_overhangs_an_edge_until_its_centre_does() {
    for table in
        [Body::fixed(flat_mesh(1.0, 4)), Body::fixed(Shape::cuboid([2.0; 3])).at([0.0, 0.0, -1.0])]
    {
        for (x, stays) in [(0.95, true), (1.05, false)] {
            let mut scene = exact(0.01);
            scene.solving.iterations = 300;
            scene.bodies =
                vec![table.clone(), Body::new(Shape::cuboid([0.8, 0.6, 0.2])).at([x, 0.1, 0.1])];
            let simulation =
                run_watching(scene, 150, |_, report| assert!(report.max_penetration < 2e-3));
            let z = last(&simulation).position.z;
            assert!(if stays { (z - 0.1).abs() < 1e-6 } else { z < -1.0 }, "at {x} it ends at {z}");
        }
    }
}

#[test]
fn a_funnel_passes_small_bodies_and_holds_large_ones() {
    let dropped = |shape: Shape| {
        let mut scene = exact(5e-3);
        (scene.material.friction, scene.solving.iterations) = (0.2, 100);
        scene.add(Body::fixed(Shape::Revolution { profile: vec![[0.5, 0.0], [3.0, 2.5]] }));
        scene.add(Body::new(shape).at([0.8, 0.0, 2.5]).rotated([0.3, 0.2, 0.1]));
        last(&run_watching(scene, 1200, |_, report| assert!(report.max_penetration < 5e-3)))
            .position
            .z
    };
    assert!(dropped(Shape::sphere(0.2)) < -1.0 && dropped(Shape::cuboid([0.3; 3])) < -1.0);
    assert!(dropped(Shape::cuboid([1.2; 3])) > 0.0);
    // The cone's apex is at z = −0.5, and its half angle is 45°.
    assert_near(dropped(Shape::sphere(1.0)), 2f64.sqrt() - 0.5, 5e-3);
}

#[test]
fn fast_bodies_do_not_tunnel() {
    let sheets = [Body::fixed(flat_mesh(5.0, 1)), Body::fixed(Shape::cuboid([10.0, 10.0, 1e-3]))];
    for sheet in sheets {
        for bullet in [Shape::sphere(0.01), Shape::cuboid([0.02; 3])] {
            let mut scene = exact(0.01);
            scene.bodies = vec![
                sheet.clone(),
                Body::new(bullet).at([0.3, 0.1, 7.0]).moving([0.0, 0.0, -300.0]),
            ];
            assert_near(last(&run(scene, 10)).position.z, 0.01, 1e-3);
        }
    }
}

#[test]
fn joints_and_groups_filter_contacts() {
    let mut scene = exact(0.01);
    for (name, group) in [("a", "ghosts"), ("b", "ghosts"), ("c", ""), ("d", "")] {
        scene.add(Body::new(Shape::sphere(1.0)).named(name).in_group(group));
    }
    assert_eq!(run(scene.clone(), 0).contacts().len(), 6);
    scene.no_contact.push(["ghosts".into(), "ghosts".into()]);
    scene.join(Joint::fixed(["d", "c"]));
    assert_eq!(run(scene.clone(), 0).contacts().len(), 4);
    scene.joints[0].collide = true;
    assert_eq!(run(scene, 0).contacts().len(), 5);
}

#[test]
fn a_warm_start_turns_with_the_contact() {
    // A ball circles inside a frictionless tube, so the normal turns by 0.05 rad in each step.
    let mut scene = exact(0.01);
    scene.material.friction = 0.0;
    scene.add(Body::fixed(Shape::Revolution { profile: vec![[0.0, 0.0], [1.1, 0.0], [1.1, 1.0]] }));
    scene.add(
        Body::new(Shape::sphere(0.1)).with_mass(1.0).at([1.0, 0.0, 0.1]).moving([0.0, 5.0, 0.0]),
    );
    let simulation = run(scene, 10);
    let (warm, speed) =
        (simulation.problem().unwrap().warm_start, last(&simulation).velocity.norm());
    assert_near(warm[0], GRAVITY * 0.01, 1e-9);
    assert_near(warm[3], speed * speed * 0.01, 2e-3);
    assert_near(warm[4].hypot(warm[5]), 0.0, 1e-12);
}
