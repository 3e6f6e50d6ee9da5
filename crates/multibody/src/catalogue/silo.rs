//! Spheres that drain through a funnel into a bin: section 5.2 of Anitescu and Tasora (2010).
//!
//! The paper gives the count, the width, the size of the spheres, the friction, the step and the 140
//! iterations. Their mass, the funnel and the bin are ours.

use std::f64::consts::PI;

use signorini_problem::{Law, OptionError, Options};

use super::hopper::{HopperKeys, wall};
use super::pile::{Pile, Vessel, bulk_volume};
use super::{Builder, MOST_BODIES, blank, memory, read_common};
use crate::{Body, Shape, Sink};

const SPHERES: u64 = 36_000;
/// The width for that count, in radii of a sphere.
const WIDTH: f64 = 3.5 / 0.03;
const OUTLET_SHARE: f64 = 0.2;
/// The walls rise this much higher than a level bed.
const FREEBOARD: f64 = 1.15;
/// The bin's rim lies this share of the silo's radius below the outlet.
const CLEARANCE: f64 = 0.25;

pub(super) fn read(options: &mut Options) -> Result<Builder, OptionError> {
    let spheres = options.count("spheres", SPHERES, 1..=MOST_BODIES, "spheres")?;
    let keys = HopperKeys::read(options, 40.0)?;
    let has_bin = options.flag("bin", true, "catch the spheres; otherwise they leave the scene")?;
    let mut scene = read_common(blank("silo", 0.01, 0.6), options)?;
    Ok(Box::new(move || {
        memory::require_room("spheres", spheres, memory::PILED_SPHERE)?;
        scene.solving = super::flowing(Law::CONVEX, 80);
        let width = WIDTH * keys.radius * (spheres as f64 / SPHERES as f64).cbrt();
        let hopper = keys.hopper(width, OUTLET_SHARE)?;
        let mut pile = Pile::new(Vessel::Hopper(hopper), keys.radius, keys.radius, scene.seed);
        let mut supply = keys.grains.supply(scene.seed);
        let grain = |_| pile.drop_grain(supply.next(keys.radius, Some(keys.mass)), "spheres");
        scene.bodies.extend((0..spheres).map(grain));
        scene.add(wall(&hopper, FREEBOARD * pile.top()));

        let (radius, rim) = (hopper.radius, -CLEARANCE * hopper.radius);
        let level = bulk_volume(spheres, keys.radius) / (PI * radius * radius);
        let floor = rim - FREEBOARD * level - 2.0 * keys.radius;
        if has_bin {
            let profile = vec![[0.0, floor], [radius, floor], [radius, rim]];
            scene.add(Body::fixed(Shape::Revolution { profile }).named("bin"));
        }
        // With a bin, this takes only what spills over the rim.
        scene.sinks.push(Sink::below(floor));
        Ok(scene)
    }))
}
