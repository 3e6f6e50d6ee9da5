//! A reactor's fuel pebbles around a column of graphite ones. Both leave by the funnel and come back
//! at the top: section 6.3 of Tasora and Anitescu (2011).
//!
//! The paper gives the count and the size of a fuel pebble, and calls the bed bidisperse. The friction
//! and the step are those of the 2010 paper's silo. All else is ours.
//!
//! At first the graphite drains faster than the fuel, so it heaps up and spills over it at the top
//! unless a `guide` keeps the two apart.

use signorini_problem::{Law, OptionError, Options};

use super::hopper::{HopperKeys, wall};
use super::pile::{Pile, Vessel};
use super::{Builder, MOST_BODIES, blank, memory, read_common};
use crate::error::require;
use crate::{Body, Region, Scene, Shape, Sink, Source, Vector};

const PEBBLES: u64 = 170_000;
/// The width for that count, in radii of a fuel pebble.
const WIDTH: f64 = 100.0;
const OUTLET_SHARE: f64 = 0.25;
/// Pebbles enter in a layer this many radii thick, which starts as far above the bed.
const INLET: f64 = 4.0;

pub(super) fn read(options: &mut Options) -> Result<Builder, OptionError> {
    let pebbles = options.count("pebbles", PEBBLES, 1..=MOST_BODIES, "pebbles of both kinds")?;
    let keys = HopperKeys::read(options, 45.0)?;
    let column =
        options.number("column", 0.45, 0.0..=1.0, "width of the graphite over the bed's")?;
    let help = "radius of a graphite pebble over that of a fuel pebble";
    let size = options.number("graphite_size", 0.85, 0.25..=1.0, help)?;
    let help = "how deep a ring that guides the graphite reaches into the bed, m; none by default";
    let guide = options.optional_number("guide", 0.0.., help)?;
    let mut scene = read_common(blank("pebble-bed", 0.01, 0.6), options)?;
    Ok(Box::new(move || {
        memory::require_room("pebbles", pebbles, memory::PILED_SPHERE)?;
        scene.solving = super::flowing(Law::CONVEX, 80);
        let width = WIDTH * keys.radius * (pebbles as f64 / PEBBLES as f64).cbrt();
        let hopper = keys.hopper(width, OUTLET_SHARE)?;
        let mut pile = Pile::new(Vessel::Hopper(hopper), keys.radius, keys.radius, scene.seed);
        let mut supply = keys.grains.supply(scene.seed);
        for _ in 0..pebbles {
            // The column narrows with the funnel, as the flow would make it.
            let place = pile.aim();
            let inside = place.xy().norm() < column * hopper.radius_at(pile.top());
            let (group, size) = if inside { ("graphite", size) } else { ("fuel", 1.0) };
            let (pebble, radius) = supply.next(size * keys.radius, Some(size.powi(3) * keys.mass));
            scene.add(pebble.in_group(group).at(pile.drop_from(place, radius)));
        }
        // Fuel comes first, whichever kind the seed dropped first.
        scene.bodies.sort_by_key(|pebble| pebble.group != "fuel");

        let height = INLET * keys.radius;
        let (base, outer) =
            (Vector::z() * (pile.top() + height), hopper.radius_at(pile.top()) - keys.radius);
        let border = outer.min(column * (outer + keys.radius));
        let clearance = if guide.is_some() { keys.radius } else { 0.0 };
        let rings = [
            ("fuel", outer.min(border + clearance), outer),
            ("graphite", 0.0, (border - clearance).max(0.0)),
        ];
        for (group, inner_radius, radius) in rings {
            if scene.group(group).next().is_some() {
                let region = Region::Cylinder { base, height, radius, inner_radius };
                scene.sources.insert(group.into(), Source::new(region));
                scene.sinks.push(Sink::recirculating(-hopper.outlet_radius, group, group));
            }
        }
        let rim = base.z + 1.5 * height;
        if let Some(depth) = guide {
            let heights = [pile.top() - depth, rim];
            let fits = border > 2.0 * keys.radius
                && border + 2.0 * keys.radius < hopper.radius_at(heights[0].max(0.0));
            require!(fits, "the guide ring leaves no room for a pebble; change column or guide");
            add_guide(&mut scene, border, heights, keys.radius);
        }
        scene.add(wall(&hopper, rim));
        Ok(scene)
    }))
}

/// A ring that keeps the two kinds apart where they are poured. The pebbles in its way are poured too.
fn add_guide(scene: &mut Scene, radius: f64, [low, high]: [f64; 2], pebble_radius: f64) {
    for pebble in &mut scene.bodies {
        let (beside, below) = (pebble.position.xy().norm() - radius, low - pebble.position.z);
        if beside.hypot(below.max(0.0)) < pebble_radius {
            *pebble = pebble.clone().poured_from(&pebble.group);
        }
    }
    let profile = vec![[radius, low], [radius, high]];
    scene.add(Body::fixed(Shape::Revolution { profile }).named("guide"));
}
