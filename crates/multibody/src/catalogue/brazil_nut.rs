//! A large sphere under small ones on a vibrating floor: section 5 of Renouf and Acary (2006).
//!
//! The paper gives the count, the two radii, the scheme and the law. All else is ours.

use signorini_problem::{Law, OptionError, Options};

use super::grains::Grains;
use super::pile::bulk_volume;
use super::shaken::{Vibration, begin_pile};
use super::{Builder, MOST_BODIES, blank, memory, read_common};
use crate::{Body, Scheme, Shape};

/// The depth of the bed over its width, when the width is left to the count.
const BED_ASPECT: f64 = 0.6;

pub(super) fn read(options: &mut Options) -> Result<Builder, OptionError> {
    let spheres = options.count("spheres", 800, 1..=MOST_BODIES, "small spheres")?;
    let radius = options.positive("radius", 1.0, "radius of a small sphere, m")?;
    let grains = Grains::read(options)?;
    let size = options.positive("nut_size", 2.0, "radius of the nut over that of a sphere")?;
    let density = options.positive("density", 1000.0, "of all spheres, kg/m³")?;
    let width =
        options.optional_number("width", 0.0.., "of the box, m; by default it suits the count")?;
    let vibration = Vibration { frequency: 0.6, amplitude: 2.0 }.read(options)?;
    let mut scene = blank("brazil-nut", 0.01, 0.5);
    (scene.stepping.scheme, scene.material.density) = (Scheme::MoreauJean, density);
    let mut scene = read_common(scene, options)?;
    Ok(Box::new(move || {
        memory::require_room("spheres", spheres, memory::PILED_SPHERE)?;
        scene.solving = super::flowing(Law::COULOMB, 50);
        let large = size * radius;
        let width = width.unwrap_or(
            (bulk_volume(spheres, radius) / BED_ASPECT).cbrt().max(2.0 * (large + radius)),
        );
        let (mut pile, nut) = begin_pile([width; 2], [radius, large], 1, scene.seed)?;
        let mut walls = Shape::open_box(width, width);
        if let Shape::Compound { parts } = &mut walls {
            parts.retain(|part| part.shape != Shape::floor());
        }
        scene.add(Body::fixed(walls).named("walls"));
        scene.add(vibration.drive(Shape::floor()).named("floor"));
        let mut supply = grains.supply(scene.seed);
        scene
            .bodies
            .extend((0..spheres).map(|_| pile.drop_grain(supply.next(radius, None), "spheres")));
        scene.add(Body::new(Shape::sphere(large)).named("nut").in_group("nut").at(nut[0]));
        Ok(scene)
    }))
}
