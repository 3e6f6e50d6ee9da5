//! One body on a plane through the origin that falls towards +x.

use signorini_problem::{Law, OptionError, Options};

use super::{Builder, blank, read_ball_or_cube, read_common};
use crate::{Body, Shape, Solving, Vector};

/// The height of the box over its length. A cube would topple on any slope above 45°.
const FLATNESS: f64 = 0.25;

pub(super) fn read(options: &mut Options) -> Result<Builder, OptionError> {
    let shape = read_ball_or_cube(options, "box")?;
    let angle = options.number("angle", 30.0, 0.0..=90.0, "slope, degrees")?.to_radians();
    let radius = options.positive("radius", 0.1, "radius, or half the length of the box, m")?;
    let mass = options.positive("mass", 1.0, "mass, kg")?;
    let mut scene = read_common(blank("incline", 0.001, 0.4), options)?;
    Ok(Box::new(move || {
        scene.solving = Solving::auto(Law::COULOMB, 1000, 1e-10);
        let (shape, height) = match shape(radius) {
            Shape::Box { size } => {
                (Shape::cuboid([size.x, size.y, FLATNESS * size.z]), FLATNESS * radius)
            }
            round => (round, radius),
        };
        let (tilt, normal) = (Vector::y() * angle, Vector::new(angle.sin(), 0.0, angle.cos()));
        scene.add(Body::fixed(Shape::floor()).named("slope").rotated(tilt));
        scene.add(Body::new(shape).named("body").with_mass(mass).at(normal * height).rotated(tilt));
        Ok(scene)
    }))
}
