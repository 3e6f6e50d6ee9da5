//! The reactor of section 6.3, and the profiles across its bed.

use serde::{Deserialize, Serialize};
use signorini::harness::plot::{Axis, Figure, Panel, Series, Style};
use signorini::multibody::visual::View;
use signorini::multibody::{Scene, Shape, Simulation, Vector};
use signorini_experiments::{Lab, Pose, Result, Sweeps, largest};

use crate::porosity::Rings;

/// Of a fuel pebble: d.
pub const DIAMETER: f64 = 0.06;
/// The width of the graphite column over that of the bed.
const COLUMN: f64 = 0.45;
/// How far the guide ring reaches into the bed, in metres.
pub const GUIDE_DEPTH: f64 = 0.36;
/// The section shows the pebbles of a slice through the axis that is this thick.
const SLICE: f64 = 2.0 * DIAMETER;
const RINGS_PER_DIAMETER: f64 = 6.0;
/// The share of the upright part of the bed, from its bottom, in which the profiles are taken. The
/// rest holds the surface, and pebbles that have come back.
const CORE: f64 = 0.6;

/// A ring of the core.
#[derive(Serialize, Deserialize)]
pub struct Ring {
    pub radius_d: f64,
    pub porosity: f64,
    first_graphite_share: f64,
    pub last_graphite_share: f64,
}

/// The key of a scene for the stabilisation that the paper uses on dense granular flow (section 5.2),
/// with as many iterations on the positions as on the speeds.
pub fn post_stabilisation(lab: &mut Lab, iterations: u64) -> String {
    lab.paper("stabilisation", "post");
    format!("stabilization=post post_iterations={iterations}")
}

/// `keys` give the count, the outlet and the stabilisation.
pub fn scene(lab: &mut Lab, keys: &str) -> Result<Scene> {
    let keys = format!(
        "{keys} radius={} mu={} step={} column={} graphite_size={} guide={}",
        0.5 * lab.paper("fuel diameter d (m)", DIAMETER),
        lab.ours("friction", 0.6),
        lab.ours("step (s)", 0.01),
        lab.ours("column's share of the width", COLUMN),
        lab.ours("graphite diameter (d)", 0.85),
        lab.ours("depth of the guide ring (m)", GUIDE_DEPTH),
    );
    lab.ours("vessel", "that of the scene `pebble-bed`");
    lab.ours("warm start", true);
    lab.scene("pebble-bed", &keys)
}

/// The paper's algorithm 2. It leaves the order of the contacts open, and this one is the fastest.
pub fn sweeps(lab: &mut Lab, iterations: u64) -> Result<Sweeps> {
    Sweeps::new(lab.ours("solver", Sweeps::COLORED), iterations)
}

/// The pebbles of a slice through the axis.
pub fn slice(simulation: &Simulation) -> Vec<Pose> {
    Pose::all(simulation).filter(|pose| (0.0..SLICE).contains(&pose.y_m)).collect()
}

/// How a slice is drawn.
pub fn view(pixels: u32) -> View {
    View::default().size(pixels).seen_from(0.0, 5.0)
}

/// The height of the bed at the start.
pub fn top(scene: &Scene) -> f64 {
    largest(scene.group("fuel").map(|body| scene.bodies[body].position.z))
}

/// Rings over the lower part of the upright bed.
pub fn core(simulation: &Simulation) -> Result<Rings> {
    let scene = simulation.scene();
    let vessel = scene.find("vessel").map(|vessel| &scene.bodies[vessel].shape);
    let Some(Shape::Revolution { profile }) = vessel else {
        return Err("the scene has no round vessel".into());
    };
    let [radius, shoulder] = profile[1];
    let top = top(scene);
    let count = (RINGS_PER_DIAMETER * radius / DIAMETER).round() as usize;
    Ok(Rings { radius, count, heights: shoulder..shoulder + CORE * (top - shoulder) })
}

/// The first and the last centre, and the radius, of each pebble of a group that is in the bed.
fn pebbles<'a>(
    simulation: &'a Simulation,
    group: &'a str,
) -> impl Iterator<Item = ([Vector; 2], f64)> + 'a {
    let (scene, states) = (simulation.scene(), simulation.bodies());
    scene
        .group(group)
        .filter(|&body| states[body].present)
        .map(|body| ([scene.bodies[body].position, states[body].position], simulation.radius(body)))
}

pub fn profiles(simulation: &Simulation, core: &Rings) -> Vec<Ring> {
    let [[first_graphite, first_fuel], [graphite, fuel]] = [0, 1].map(|when| {
        ["graphite", "fuel"].map(|group| {
            core.solid_shares(pebbles(simulation, group).map(|(path, radius)| (path[when], radius)))
        })
    });
    let ring = |ring: usize| Ring {
        radius_d: core.middle(ring) / DIAMETER,
        porosity: 1.0 - graphite[ring] - fuel[ring],
        first_graphite_share: first_graphite[ring] / (first_graphite[ring] + first_fuel[ring]),
        last_graphite_share: graphite[ring] / (graphite[ring] + fuel[ring]),
    };
    // The rings at the axis hold too few pebbles.
    (0..core.count).map(ring).filter(|ring| ring.radius_d > 1.0).collect()
}

/// The porosity and the graphite's share against the radius.
pub fn figure(rings: &[Ring]) -> Figure {
    let curve = |label, value: fn(&Ring) -> f64| {
        Series::line(label, rings.iter().map(|ring| (ring.radius_d, value(ring))))
    };
    let panel = |label| {
        Panel::new(
            Axis::linear("distance from the axis (d)").starting_at(0.0),
            Axis::linear(label).starting_at(0.0),
        )
    };
    let porosity = panel("porosity").series(curve("at the end", |ring| ring.porosity));
    let first =
        curve("at the start", |ring| ring.first_graphite_share).style(Style::nth(1).dashed());
    let column = panel("graphite's share of the solid")
        .series(curve("at the end", |ring| ring.last_graphite_share))
        .series(first);
    Figure::new([porosity, column])
}
