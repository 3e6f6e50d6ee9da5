//! The narrow phase in lanes, against parry's distances and plane geometry.

use std::collections::HashMap;
use std::f64::consts::PI;

use nalgebra::{Rotation2, Rotation3, Vector2};
use proptest::prelude::*;
use signorini_multibody::{Body, Shape, Vector};

use crate::collision::in_parry;
use crate::support::{exact, run, seeded, solid, vector};

type Point = Vector2<f64>;

/// The corners of a rectangle, anticlockwise.
fn rectangle(sides: [f64; 2], angle: f64, middle: Point) -> [Point; 4] {
    [[-0.5, -0.5], [0.5, -0.5], [0.5, 0.5], [-0.5, 0.5]]
        .map(|[x, y]| middle + Rotation2::new(angle) * Point::new(x * sides[0], y * sides[1]))
}

/// Those corners of two rectangles, and crossings of their sides, that lie in both.
fn overlap([one, other]: [[Point; 4]; 2]) -> Vec<Point> {
    let sides =
        |corners: [Point; 4]| [0, 1, 2, 3].map(|k| (corners[k], corners[(k + 1) % 4] - corners[k]));
    let mut points = [one, other].concat();
    for (start, way) in sides(one) {
        for (from, along) in sides(other).into_iter().filter(|side| way.perp(&side.1).abs() > 1e-9)
        {
            points.push(start + way * ((from - start).perp(&along) / way.perp(&along)));
        }
    }
    let all = [sides(one), sides(other)].concat();
    points.retain(|point| all.iter().all(|(from, along)| along.perp(&(point - from)) >= -1e-9));
    points
}

fn cuboid() -> impl Strategy<Value = Shape> {
    prop::array::uniform3(0.6..2.0).prop_map(Shape::cuboid)
}

/// Whole numbers and eighths of a turn make sides that are flush, or pass through a corner.
fn upper_rectangle() -> impl Strategy<Value = ([f64; 2], f64, [f64; 2])> {
    let side = || prop_oneof![1.0..4.0, (1..4).prop_map(f64::from), Just(2f64.sqrt())];
    let angle = prop_oneof![0.0..PI, (0..4).prop_map(|eighths| f64::from(eighths) * PI / 4.0)];
    let shift = || prop_oneof![-1.0..1.0, Just(0.0), Just(0.5)];
    ([side(), side()], angle, [shift(), shift()])
}

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn level_faces_touch_at_the_corners_of_their_overlap(
        (sides, angle, shift) in upper_rectangle(),
        gap in prop_oneof![Just(0.0), -0.01..0.04],
        turn in prop_oneof![Just(Vector::zeros()), vector(3.0)],
    ) {
        let (mut scene, turn) = (exact(0.01), Rotation3::new(turn));
        (scene.gravity, scene.stepping.envelope) = (Vector::zeros(), Some(0.05));
        let upper = turn * Rotation3::new(Vector::z() * angle);
        let axis = |rotation: Rotation3<f64>| nalgebra::UnitQuaternion::from(rotation).scaled_axis();
        scene.add(Body::new(Shape::cuboid([2.0, 3.0, 1.0])).rotated(axis(turn)));
        scene.add(
            Body::new(Shape::cuboid([sides[0], sides[1], 1.0]))
                .rotated(axis(upper))
                .at(turn * Vector::new(shift[0], shift[1], 1.0 + gap)),
        );
        let simulation = run(scene, 0);
        let mut found = Vec::new();
        for contact in simulation.contacts() {
            let [point, normal] = [contact.point, contact.normal].map(|it| turn.inverse() * it);
            let up = if contact.bodies[0] == 0 { normal.z } else { -normal.z };
            prop_assert!((contact.gap - gap).abs() < 1e-9 && (up - 1.0).abs() < 1e-9);
            prop_assert!((point.z - 0.5 * (1.0 + gap)).abs() < 1e-9);
            found.push(point.xy());
        }
        let lower = rectangle([2.0, 3.0], 0.0, Point::zeros());
        let expected = overlap([lower, rectangle(sides, angle, shift.into())]);
        // Points within 0.005 are one, and a side that overhangs by a tenth of that is not cut.
        let has = |all: &[Point], point: &Point| all.iter().any(|it| (it - point).norm() < 0.02);
        prop_assert!(found.len() <= 8, "{found:?}");
        prop_assert!(expected.iter().all(|point| has(&found, point)), "{found:?} for {expected:?}");
        prop_assert!(found.iter().all(|point| has(&expected, point)), "{found:?} for {expected:?}");
    }
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn every_pair_of_a_crowd_has_its_distance(
        crowd in prop::collection::vec(
            (prop_oneof![solid(), cuboid()], vector(3.0), vector(3.0)),
            2..60,
        ),
    ) {
        const ENVELOPE: f64 = 0.12;
        let mut scene = exact(0.01);
        (scene.gravity, scene.stepping.envelope) = (Vector::zeros(), Some(ENVELOPE));
        let body = |(shape, at, turn): (Shape, Vector, Vector)| Body::new(shape).at(at).rotated(turn);
        scene.bodies = crowd.into_iter().map(body).collect();
        let solids = Vec::from_iter(scene.bodies.iter().map(in_parry));
        let mut least = HashMap::new();
        for contact in run(scene, 0).contacts() {
            let [one, other] = contact.bodies.map(|body| body as usize);
            let gap = least.entry((one.max(other), one.min(other))).or_insert(contact.gap);
            *gap = contact.gap.min(*gap);
        }
        for (i, (pose, shape)) in solids.iter().enumerate() {
            for (j, (other_pose, other)) in solids[..i].iter().enumerate() {
                let apart = parry3d_f64::query::distance(pose, &**shape, other_pose, &**other);
                let distance = apart.unwrap().distance;
                let found = least.get(&(i, j)).map_or(ENVELOPE, |gap| gap.max(0.0));
                prop_assert!((found - distance.min(ENVELOPE)).abs() < 2e-4, "{found} against {distance}");
            }
        }
    }
}
