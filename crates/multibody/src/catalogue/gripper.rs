//! Two fingers with a bounded force close on a cup with a ball in it, and lift it.
//!
//! Friction alone carries the load, so it holds while 2·mu·force exceeds its weight.

use std::f64::consts::TAU;

use signorini_problem::{Law, OptionError, Options};

use super::{Builder, blank, read_common};
use crate::{Body, Joint, Motion, Scene, Shape, Solving, Vector, WORLD};

/// The cup is an octagon with flat sides towards the fingers. Its sizes are in metres.
const SIDES: u32 = 8;
const HALF_WIDTH: f64 = 0.04;
const HEIGHT: f64 = 0.07;
const WALL: f64 = 0.006;
const BALL_RADIUS: f64 = 0.03;
/// The ball's share of the mass.
const BALL_SHARE: f64 = 0.2;

const FINGER: [f64; 3] = [0.012, 0.025, 0.1];
const PALM: [f64; 3] = [0.16, 0.04, 0.02];
/// The heights of the fingers' tips and their distance from the cup, at the start.
const TIP: f64 = 0.015;
const CLEARANCE: f64 = 0.02;
/// The masses of a finger and the palm, in kg.
const FINGER_MASS: f64 = 0.2;
const PALM_MASS: f64 = 1.0;
/// The fingers' motors go on closing at this speed in m/s, as far as their force lets them.
const CLOSING: f64 = 0.1;
/// When the lift starts and ends, in seconds.
const LIFTING: [f64; 2] = [0.5, 2.0];

pub(super) fn read(options: &mut Options) -> Result<Builder, OptionError> {
    let force = options.positive("force", 10.0, "greatest force of each finger, N")?;
    let mass = options.positive("mass", 0.5, "of the cup with its ball, kg")?;
    let lift = options.number("lift", 0.1, 0.0..=1.0, "travel of the palm, m")?;
    let mut scene = read_common(blank("gripper", 0.005, 0.5), options)?;
    Ok(Box::new(move || {
        scene.solving = Solving::auto(Law::COULOMB, 500, 1e-6);
        scene.add(Body::fixed(Shape::floor()).named("floor"));
        add_hand(&mut scene, force, lift);
        scene.add(
            Body::new(cup()).named("cup").in_group("cup").with_mass((1.0 - BALL_SHARE) * mass),
        );
        let ball = Body::new(Shape::sphere(BALL_RADIUS)).named("ball").in_group("ball");
        scene.add(ball.with_mass(BALL_SHARE * mass).at([0.0, 0.0, WALL + BALL_RADIUS]));
        Ok(scene)
    }))
}

fn add_hand(scene: &mut Scene, force: f64, lift: f64) {
    let part = |name: &str, size| Body::new(Shape::cuboid(size)).named(name).in_group("hand");
    scene.add(part("palm", PALM).with_mass(PALM_MASS).at([
        0.0,
        0.0,
        TIP + FINGER[2] + 0.5 * PALM[2],
    ]));
    let rise =
        Motion::Piecewise { points: vec![[LIFTING[0], 0.0], [LIFTING[1], lift]], smooth: true };
    scene.join(Joint::prismatic([WORLD, "palm"], Vector::z()).named("lift").with_motor(rise));
    for (name, side) in [("left", -1.0), ("right", 1.0)] {
        let place = [side * (HALF_WIDTH + CLEARANCE + 0.5 * FINGER[0]), 0.0, TIP + 0.5 * FINGER[2]];
        scene.add(part(name, FINGER).with_mass(FINGER_MASS).at(place));
        let closing = Motion::Ramp { rate: CLOSING };
        let slider = Joint::prismatic(["palm", name], [-side, 0.0, 0.0]).named(name);
        scene.join(slider.with_motor(closing).with_max_effort(force));
    }
}

/// A closed mesh that stands on z = 0.
fn cup() -> Shape {
    let inner = HALF_WIDTH - WALL;
    let profile = [
        [0.0, 0.0],
        [HALF_WIDTH, 0.0],
        [HALF_WIDTH, HEIGHT],
        [inner, HEIGHT],
        [inner, WALL],
        [0.0, WALL],
    ];
    let (count, sector) = (profile.len() as u32, TAU / f64::from(SIDES));
    let edge = |side: u32| {
        let (sin, cos) = ((f64::from(side) + 0.5) * sector).sin_cos();
        let outward = Vector::new(cos, sin, 0.0) / (0.5 * sector).cos();
        profile.map(|[distance, z]| outward * distance + Vector::z() * z)
    };
    let strip = |side: u32| {
        let [own, next] = [side, (side + 1) % SIDES].map(|side| side * count);
        (1..count).flat_map(move |at| {
            [[own + at - 1, next + at - 1, next + at], [own + at - 1, next + at, own + at]]
        })
    };
    Shape::mesh((0..SIDES).flat_map(edge).collect(), (0..SIDES).flat_map(strip).collect())
}
