//! Three-wheeled trucks that pick up a pallet and drive off with it: section 6.1 of Tasora and
//! Anitescu (2011).
//!
//! The paper gives the seven bodies and six joints, the pallet, the step and the 20 iterations. Its
//! 34 rows are here 30 for the joints and a motor each to tilt, lift, steer and drive. The sizes, the
//! masses and the manoeuvre are ours.
//!
//! With `torque` the rear wheel is driven as in the paper, and the truck may skid or roll over.
//!
//! The paper's 20 sweeps are too few to pass the frame's 1,200 kg through wheels of 40 kg.
//!
//! A truck faces +x, with its origin on the ground below its front axle.

use std::f64::consts::FRAC_PI_2;

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use signorini_problem::{Law, OptionError, Options};

use super::{Builder, MOST_BODIES, blank, memory, read_common};
use crate::{Body, Joint, Motion, Part, Scene, Shape, Solving, Vector};

const FRONT_WHEEL_RADIUS: f64 = 0.3;
const REAR_WHEEL_RADIUS: f64 = 0.25;
const WHEELBASE: f64 = 1.4;
/// How far a truck drives to get its forks fully under the pallet, in metres.
const APPROACH: f64 = 0.3;
/// The seed moves each pallet sideways by up to so many metres.
const MISPLACEMENT: f64 = 0.02;
const PALLET_MASS: f64 = 25.0;

/// When each part of the manoeuvre starts and ends, in seconds.
const APPROACHING: [f64; 2] = [0.0, 1.0];
const LIFTING: [f64; 2] = [1.0, 2.5];
const TILTING: [f64; 2] = [1.5, 2.5];
const STARTING: [f64; 2] = [2.0, 3.5];
const STEERING: [f64; 2] = [3.0, 4.5];
const STOPPING: [f64; 2] = [8.0, 10.0];
/// The time in which torque and brakes take over from each other.
const PEDAL: f64 = 0.2;

/// What the four motors of every truck do.
struct Manoeuvre {
    drive: Motion,
    steer: Motion,
    tilt: Motion,
    lift: Motion,
    /// On the rear wheel, in place of `drive`.
    torque: Option<Motion>,
    /// On every wheel.
    brake: Option<Motion>,
}

pub(super) fn read(options: &mut Options) -> Result<Builder, OptionError> {
    let trucks = options.count("trucks", 1, 1..=MOST_BODIES / 8, "trucks, each with a pallet")?;
    let speed = options.number("speed", 1.0, .., "of the driven wheel on the way, m/s")?;
    let steer = options.number("steer", 30.0, -90.0..=90.0, "steering to the left, degrees")?;
    let tilt = options.number("tilt", 5.0, 0.0..=15.0, "backward tilt of the mast, degrees")?;
    let lift = options.number("lift", 0.6, 0.0..=1.5, "travel of the forks, m")?;
    let load = options.number("load", 0.0, 0.0.., "mass of a crate fixed on each pallet, kg")?;
    let spacing = options.number("spacing", 5.0, 4.5.., "between neighbouring trucks, m")?;
    let help = "on the rear wheel, N·m, in place of its speed; the pallet then starts on the forks";
    let torque = options.optional_number("torque", .., help)?;
    let help = "with torque: of each wheel's brake, before the start and from 8 s on, N·m";
    let brake = options.number("brake", 300.0, 0.0.., help)?;
    let help = "of each wheel and of the strut, kg, as solid cylinders";
    let wheel_mass = options.positive("wheel_mass", 40.0, help)?;
    let mut scene = read_common(blank("forklifts", 0.005, 0.7), options)?;
    Ok(Box::new(move || {
        memory::require_room("trucks", trucks, memory::TRUCK)?;
        scene.solving = Solving::auto(Law::CONVEX, 20, 1e-4);
        scene.add(Body::fixed(Shape::floor()).named("ground"));
        let mut manoeuvre = Manoeuvre::new(speed, steer.to_radians(), tilt.to_radians(), lift);
        manoeuvre.torque = torque.map(|torque| switched(0.0, torque));
        manoeuvre.brake = torque.map(|_| switched(brake, 0.0));
        let approach = if torque.is_some() { 0.0 } else { APPROACH };
        let mut random = ChaCha8Rng::seed_from_u64(scene.seed);
        let row = (trucks as f64).sqrt().ceil() as u64;
        for truck in 0..trucks {
            let origin = Vector::new((truck % row) as f64, (truck / row) as f64, 0.0) * spacing;
            add_truck(&mut scene, truck, origin, wheel_mass, &manoeuvre);
            let aside = random.random_range(-MISPLACEMENT..MISPLACEMENT);
            let place = origin + Vector::new(1.16 + approach, aside, 0.0);
            scene.add(pallet(load).named(format!("pallet-{truck}")).at(place));
        }
        Ok(scene)
    }))
}

impl Manoeuvre {
    fn new(speed: f64, steer: f64, tilt: f64, lift: f64) -> Self {
        let ease = |[start, end]: [f64; 2], value: f64| Motion::Piecewise {
            points: vec![[start, 0.0], [end, value]],
            smooth: true,
        };
        let rolling = speed / REAR_WHEEL_RADIUS;
        let points = vec![
            [STARTING[0], 0.0],
            [STARTING[1], rolling],
            [STOPPING[0], rolling],
            [STOPPING[1], 0.0],
        ];
        let terms = vec![
            ease(APPROACHING, APPROACH / REAR_WHEEL_RADIUS),
            Motion::Rates { points: points.into() },
        ];
        // A rear wheel turned to the right sends the truck to the left.
        let (steer, tilt) = (ease(STEERING, -steer), ease(TILTING, -tilt));
        let (drive, lift) = (Motion::Sum { terms }, ease(LIFTING, lift));
        Self { drive, steer, tilt, lift, torque: None, brake: None }
    }

    /// The hinge of a wheel, with whatever drives and brakes it.
    fn wheel(&self, mut hinge: Joint, is_driven: bool) -> Joint {
        hinge.brake.clone_from(&self.brake);
        match &self.torque {
            _ if !is_driven => hinge,
            Some(torque) => hinge.with_effort(torque.clone()),
            None => hinge.with_motor(self.drive.clone()),
        }
    }
}

/// One value while the truck should stand or stop, and another on the way.
fn switched(standing: f64, driving: f64) -> Motion {
    let (start, stop) = (STARTING[0], STOPPING[0]);
    let points = vec![
        [start, standing],
        [start + PEDAL, driving],
        [stop, driving],
        [stop + PEDAL, standing],
    ];
    Motion::Piecewise { points, smooth: false }
}

/// The cuboid between these bounds.
fn block(x: [f64; 2], y: [f64; 2], z: [f64; 2]) -> Part {
    let [low, high] = [0, 1].map(|end| Vector::new(x[end], y[end], z[end]));
    Shape::cuboid(high - low).at((low + high) * 0.5)
}

/// A [`block`] on the left, and its mirror image on the right.
fn pair(x: [f64; 2], y: [f64; 2], z: [f64; 2]) -> [Part; 2] {
    [block(x, y, z), block(x, [-y[1], -y[0]], z)]
}

fn assembly(single: &[Part], paired: &[[Part; 2]]) -> Body {
    Body::new(Shape::Compound { parts: [single, paired.as_flattened()].concat() })
}

/// A EUR pallet: 1200 × 800 × 144 mm. Its middle runner is a little short of the ground, which leaves
/// a truck and its pallet near the paper's 12 contacts.
fn pallet(load: f64) -> Body {
    let length = [-0.6, 0.6];
    let mut single =
        vec![block(length, [-0.4, 0.4], [0.1, 0.144]), block(length, [-0.05, 0.05], [0.01, 0.1])];
    if load > 0.0 {
        single.push(block([-0.5, 0.5], [-0.35, 0.35], [0.144, 0.7]));
    }
    let runners = pair(length, [0.3, 0.4], [0.0, 0.1]);
    assembly(&single, &[runners]).in_group("pallets").with_mass(PALLET_MASS + load)
}

fn add_truck(
    scene: &mut Scene,
    truck: u64,
    origin: Vector,
    wheel_mass: f64,
    manoeuvre: &Manoeuvre,
) {
    let names = ["frame", "mast", "carriage", "strut", "rear-wheel", "left-wheel", "right-wheel"];
    let names = names.map(|name| format!("{name}-{truck}"));
    let [frame, mast, carriage, strut, rear, left, right] = names.each_ref().map(String::as_str);
    let (y, z, at) = (Vector::y(), Vector::z(), |x, y, z| origin + Vector::new(x, y, z));

    let chassis = block([-1.05, 0.2], [-0.38, 0.38], [0.15, 0.62]);
    let hood = block([-1.75, -0.45], [-0.52, 0.52], [0.62, 1.05]);
    let roof = block([-1.2, 0.1], [-0.38, 0.38], [2.05, 2.11]);
    let posts = [
        pair([-1.2, -1.14], [0.32, 0.38], [1.05, 2.05]),
        pair([0.04, 0.1], [0.32, 0.38], [0.62, 2.05]),
    ];
    let body = assembly(&[chassis, hood, roof], &posts).with_mass(1200.0);
    scene.add(body.named(frame).in_group("frames").at(origin));

    let crossbar = block([0.33, 0.43], [-0.26, 0.26], [2.1, 2.2]);
    let body = assembly(&[crossbar], &[pair([0.33, 0.43], [0.26, 0.34], [0.12, 2.2])]);
    scene.add(body.with_mass(250.0).named(mast).in_group("masts").at(origin));
    scene.join(
        Joint::revolute([frame, mast], at(0.35, 0.0, 0.3), y).with_motor(manoeuvre.tilt.clone()),
    );

    let plate = block([0.45, 0.51], [-0.42, 0.42], [0.04, 0.6]);
    let body = assembly(&[plate], &[pair([0.51, 1.61], [0.125, 0.225], [0.04, 0.08])]);
    scene.add(body.with_mass(150.0).named(carriage).in_group("masts").at(origin));
    scene.join(Joint::prismatic([mast, carriage], z).with_motor(manoeuvre.lift.clone()));

    let gear = |name: &str, radius: f64, length: f64, center: Vector| {
        let body = Body::new(Shape::Cylinder { radius, length }).named(name).in_group("wheels");
        body.with_mass(wheel_mass).at(center)
    };
    let hub = at(-WHEELBASE, 0.0, REAR_WHEEL_RADIUS);
    scene.add(gear(strut, 0.14, 0.2, hub + z * 0.27));
    scene.join(
        Joint::revolute([frame, strut], hub + z * 0.27, z).with_motor(manoeuvre.steer.clone()),
    );
    scene.add(gear(rear, REAR_WHEEL_RADIUS, 0.16, hub).rotated([FRAC_PI_2, 0.0, 0.0]));
    scene.join(manoeuvre.wheel(Joint::revolute([strut, rear], hub, y), true));
    for (wheel, side) in [(left, 0.5), (right, -0.5)] {
        let hub = at(0.0, side, FRONT_WHEEL_RADIUS);
        scene.add(gear(wheel, FRONT_WHEEL_RADIUS, 0.2, hub).rotated([FRAC_PI_2, 0.0, 0.0]));
        scene.join(manoeuvre.wheel(Joint::revolute([frame, wheel], hub, y), false));
    }
}
