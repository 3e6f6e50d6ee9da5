//! Grains poured on the middle of a floor. The slope of their heap is the angle of repose.

use std::f64::consts::PI;

use signorini_problem::{Law, OptionError, Options};

use super::grains::Grains;
use super::pile::bulk_volume;
use super::{Builder, MOST_BODIES, blank, memory, read_common};
use crate::{Body, GRAVITY, Region, Shape, Source, Vector};

/// The scene is sized for a cone of this slope, about 30°.
const SLOPE: f64 = 0.58;
/// The spout's radius and that of the fence, which stops grains that roll away, over the cone's.
const SPOUT: f64 = 0.2;
const FENCE: f64 = 2.5;
/// The spout's height over the cone's. A heap of 45° still does not block it.
const HEADROOM: f64 = 1.5;
/// The default rolling friction, in radii.
const ROLLING: f64 = 0.1;
/// By default pouring takes as long as so many free falls from the spout.
const FALLS: f64 = 17.0;

pub(super) fn read(options: &mut Options) -> Result<Builder, OptionError> {
    let count = options.count("spheres", 1000, 1..=MOST_BODIES, "grains")?;
    let radius = options.positive("radius", 0.01, "largest radius, m")?;
    let grains = Grains::read(options)?;
    let density = options.positive("density", 2500.0, "of the grains, kg/m³")?;
    let positive = (std::ops::Bound::Excluded(0.0), std::ops::Bound::Unbounded);
    let help = "grains poured per second; by default it suits the count";
    let pour = options.optional_number("pour", positive, help)?;
    let mut scene = blank("heap", 0.004, 0.6);
    scene.material = scene.material.with_density(density).with_rolling_friction(ROLLING * radius);
    let mut scene = read_common(scene, options)?;
    Ok(Box::new(move || {
        memory::require_room("spheres", count, memory::PILED_SPHERE)?;
        // Under the convex law sliding grains would push each other apart, and flatten the heap.
        scene.solving = super::flowing(Law::COULOMB, 60);
        let base = (3.0 * bulk_volume(count, radius) / (PI * SLOPE)).cbrt();
        let height = HEADROOM * SLOPE * base + 2.0 * radius;
        let rate = pour.unwrap_or(count as f64 / (FALLS * (2.0 * height / GRAVITY).sqrt()));
        let region = Region::Cylinder {
            base: Vector::z() * height,
            height: 4.0 * radius,
            radius: SPOUT * base,
            inner_radius: 0.0,
        };
        // As after a fall of one radius, to make room for the next.
        let velocity = Vector::z() * -(2.0 * GRAVITY * radius).sqrt();
        let spout = Source { rate: Some(rate), velocity, ..Source::new(region) };
        scene.sources.insert("spout".into(), spout);
        let mut supply = grains.supply(scene.seed);
        scene.bodies.extend((0..count).map(|_| supply.next(radius, None).0.poured_from("spout")));
        scene.add(Body::fixed(Shape::floor()).named("floor"));
        let profile = vec![[FENCE * base, 0.0], [FENCE * base, 0.2 * height + 2.0 * radius]];
        scene.add(Body::fixed(Shape::Revolution { profile }).named("fence"));
        Ok(scene)
    }))
}
