//! Size segregation in a shaken box: section 5.1 of Anitescu and Tasora (2010).
//!
//! The paper gives the spheres, the friction, the amplitude, the 50 steps a cycle and the 40
//! iterations. The frequency, the box, the size of the intruders and the linkage are ours.

use std::f64::consts::{FRAC_PI_2, TAU};

use signorini_problem::{Law, OptionError, Options};

use super::grains::Grains;
use super::pile::bulk_volume;
use super::shaken::{Vibration, begin_pile, floor_for};
use super::{Builder, MOST_BODIES, blank, memory, read_common};
use crate::error::require;
use crate::{Body, Joint, Motion, Region, Scene, Shape, Source, Vector, WORLD};

const STEPS_PER_CYCLE: f64 = 50.0;
/// The depth of the bed over its width, when the width is left to the count.
const BED_ASPECT: f64 = 0.75;
/// The floor is then at least this much wider than the intruders need.
const ROOM: f64 = 1.4;
/// The box and each link weigh this much more than the load. Sweeps are slow to pass an impulse
/// through a light body.
const MACHINE_WEIGHT: f64 = 2.0;

pub(super) fn read(options: &mut Options) -> Result<Builder, OptionError> {
    let spheres = options.count("spheres", 1500, 1..=MOST_BODIES, "small spheres")?;
    let intruders = options.count("intruders", 3, ..=MOST_BODIES, "large spheres, on the floor")?;
    let radius = options.positive("radius", 0.013, "radius of a small sphere, m")?;
    let mass = options.positive("mass", 0.01, "mass of a small sphere, kg")?;
    let grains = Grains::read(options)?;
    let size =
        options.positive("intruder_size", 3.0, "radius of an intruder over that of a sphere")?;
    let density = options.positive("intruder_density", 1.0, "its density over that of a sphere")?;
    let width =
        options.optional_number("width", 0.0.., "of the box, m; by default it suits the count")?;
    let depth = options.optional_number("depth", 0.0.., "of the box, m; by default the width")?;
    let vibration = Vibration { frequency: 10.0, amplitude: 0.01 }.read(options)?;
    let cranked =
        options.choice("drive", &[("vertical", false), ("crank", true)], "what moves the box")?;
    let pour = options.number("pour", 0.0, 0.0.., "spheres poured in per second; 0 starts full")?;
    let step = 1.0 / (STEPS_PER_CYCLE * vibration.frequency);
    let mut scene = read_common(blank("shaker", step, 0.3), options)?;
    Ok(Box::new(move || {
        memory::require_room("spheres + intruders", spheres + intruders, memory::PILED_SPHERE)?;
        scene.solving = super::flowing(Law::CONVEX, 40);
        let (large, heavy) = (size * radius, density * size.powi(3) * mass);
        let least = ROOM * floor_for(intruders, large).max(2.0 * radius);
        let width = width.unwrap_or((bulk_volume(spheres, radius) / BED_ASPECT).cbrt().max(least));
        let depth = depth.unwrap_or(width);
        let (mut pile, centers) =
            begin_pile([width, depth], [radius, large], intruders, scene.seed)?;

        if !cranked {
            scene.add(vibration.drive(Shape::open_box(width, depth)).named("box"));
        }
        let mut supply = grains.supply(scene.seed);
        let supply = (0..spheres).map(|_| supply.next(radius, Some(mass)));
        if pour > 0.0 {
            let bed = bulk_volume(spheres, radius) / (width * depth) + pile.top();
            let (x, y) = (0.5 * width - radius, 0.5 * depth - radius);
            let z = bed + 2.0 * (vibration.amplitude + radius);
            let region =
                Region::Box { min: [-x, -y, z].into(), max: [x, y, z + 4.0 * radius].into() };
            scene
                .sources
                .insert("spout".into(), Source { rate: Some(pour), ..Source::new(region) });
            scene
                .bodies
                .extend(supply.map(|grain| grain.0.in_group("spheres").poured_from("spout")));
        } else {
            scene.bodies.extend(supply.map(|grain| pile.drop_grain(grain, "spheres")));
        }
        let intruder = Body::new(Shape::sphere(large)).in_group("intruders").with_mass(heavy);
        scene.bodies.extend(centers.into_iter().map(|center| intruder.clone().at(center)));
        // After the spheres, which so keep their colours in a picture.
        if cranked {
            let possible = vibration.amplitude <= 0.25 * width;
            require!(possible, "amplitude is over a quarter of the width, too much for the crank");
            let load = spheres as f64 * mass + intruders as f64 * heavy;
            add_machine(&mut scene, [width, depth], vibration, MACHINE_WEIGHT * load);
        }
        Ok(scene)
    }))
}

/// The box on two parallel swing arms, pushed up and down by a rod on a crank. Seen along +y:
///
/// ```text
///   o------o|     |
///           | box |
///   o------o|__o__|
///              | rod
///             (o) crank, at the bottom of its stroke
/// ```
fn add_machine(scene: &mut Scene, [width, depth]: [f64; 2], vibration: Vibration, mass: f64) {
    let Vibration { frequency, amplitude } = vibration;
    let (y, gauge, turning) = (Vector::y(), 0.04 * width, TAU * frequency);
    let inertia = [mass * width * width / 4.0; 3];
    let part = |name: &str, shape: Shape| {
        Body::new(shape).named(name).with_mass(mass).with_inertia(inertia)
    };
    let center_of_mass = Some(Box::new(Vector::z() * (0.25 * width)));
    scene
        .add(Body { center_of_mass, ..part("box", Shape::open_box(width, depth)).in_group("box") });
    let link =
        |name: &str, shape: Shape, center: Vector| part(name, shape).in_group("linkage").at(center);
    // Together with a hinge at the link's other end, two rows make a hinge with no redundant row.
    let pin = |name: &str, at: Vector| {
        [Vector::x(), Vector::z()].map(|axis| Joint::guide(["box", name], at, axis))
    };

    for (name, height) in [("lower-arm", 0.05 * width), ("upper-arm", 0.45 * width)] {
        let (length, tip) = (0.8 * width, Vector::new(-0.5 * width, 0.0, height));
        let shape = Shape::cuboid([length, 0.5 * depth, gauge]);
        scene.add(link(name, shape, tip - Vector::x() * (0.5 * length)));
        scene.join(Joint::revolute([WORLD, name], tip - Vector::x() * length, y));
        match name {
            "lower-arm" => scene.join(Joint::revolute([name, "box"], tip, y)),
            _ => scene.joints.extend(pin(name, tip)),
        }
    }

    let length = 0.6 * width + 2.0 * amplitude;
    let (low, speed) = (Vector::z() * -length, turning * amplitude);
    let (axle, radius) = (low + Vector::z() * amplitude, amplitude + 3.0 * gauge);
    let disc =
        Shape::Cylinder { radius, length: gauge }.at(y * gauge).rotated([FRAC_PI_2, 0.0, 0.0]);
    let crank = link("crank", Shape::Compound { parts: vec![disc] }, axle).spinning(y * turning);
    scene.add(crank.with_center_of_mass(Vector::zeros()));
    let rod = link("rod", Shape::cuboid([gauge, gauge, length]), low * 0.5);
    scene.add(rod.moving([-0.5 * speed, 0.0, 0.0]).spinning(y * (speed / length)));
    scene.join(
        Joint::revolute([WORLD, "crank"], axle, y).with_motor(Motion::Ramp { rate: turning }),
    );
    scene.join(Joint::revolute(["crank", "rod"], low, y));
    scene.joints.extend(pin("rod", Vector::zeros()));
    scene.no_contact.extend(["box", "linkage"].map(|other| ["linkage".into(), other.into()]));
}
