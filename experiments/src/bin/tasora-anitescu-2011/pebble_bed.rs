//! Figure 12: a column of graphite pebbles sinks through a reactor with the fuel around it.

use serde::{Deserialize, Serialize};
use signorini::harness::plot::{Axis, Figure, Panel, Series, Style};
use signorini::multibody::visual::{Coloring, Picture, View};
use signorini::multibody::{Shape, Simulation, Vector};
use signorini_experiments::{
    Claim, Data, Experiment, Finding, Lab, Page, Pose, Result, Step, Sweeps, largest, mean, median,
    short,
};

use crate::porosity::Rings;

pub const EXPERIMENT: Experiment =
    Experiment::new("figure-12", "Figure 12: a pebble-bed reactor", measure, draw, CLAIMS).timed();

/// Under as many plain sweeps, a bed of 90 layers bounces as a whole.
const SOLVER: &str = "pgs:order=colored,momentum=true";
/// Of a fuel pebble: d.
const DIAMETER: f64 = 0.06;
/// The width of the graphite column over that of the bed.
const COLUMN: f64 = 0.45;
/// The section shows the pebbles of a slice through the axis that is this thick.
const SLICE: f64 = 2.0 * DIAMETER;
const RINGS_PER_DIAMETER: f64 = 6.0;
/// The share of the upright part of the bed, from its bottom, in which the profiles are taken. The
/// rest holds the surface, and pebbles that have come back.
const CORE: f64 = 0.6;

/// A ring of the core.
#[derive(Serialize, Deserialize)]
struct Ring {
    radius_d: f64,
    porosity: f64,
    first_graphite_share: f64,
    last_graphite_share: f64,
}

/// What has happened to the graphite pebbles that are in the core at the end.
#[derive(Serialize, Deserialize)]
struct Dispersion {
    pebbles: usize,
    mean_descent_d: f64,
    rms_sideways_d: f64,
    /// The share that is over a diameter outside the column.
    strays: f64,
}

fn measure(lab: &mut Lab) -> Result {
    let keys = format!(
        "pebbles={} radius={} mu={} step={} column={} graphite_size={}",
        lab.scaled("pebbles", [1200, 8000, 170_000]),
        0.5 * lab.paper("fuel diameter d (m)", DIAMETER),
        lab.ours("friction", 0.6),
        lab.ours("step (s)", 0.01),
        lab.ours("column's share of the width", COLUMN),
        lab.ours("graphite diameter (d)", 0.85),
    );
    lab.ours("vessel", "that of the scene `pebble-bed`");
    lab.ours("warm start", true);
    let scene = lab.scene("pebble-bed", &keys)?;
    let sweeps = Sweeps::new(lab.ours("solver", SOLVER), lab.sized("iterations", [20, 40, 80]))?;
    let (simulation, steps) = sweeps.run(lab, "refuelling", scene, lab.pick([0.25, 2.0, 3.0]))?;
    lab.ours("time (s)", simulation.time());

    lab.save("slice", Pose::all(&simulation).filter(|pose| (0.0..SLICE).contains(&pose.y_m)))?;
    let core = core(&simulation)?;
    lab.save("rings", profiles(&simulation, &core))?;
    lab.save("dispersion", [dispersion(&simulation, &core)])?;
    lab.save("steps", steps)
}

/// Rings over the lower part of the upright bed.
fn core(simulation: &Simulation) -> Result<Rings> {
    let scene = simulation.scene();
    let vessel = scene.find("vessel").map(|vessel| &scene.bodies[vessel].shape);
    let Some(Shape::Revolution { profile }) = vessel else {
        return Err("the scene has no round vessel".into());
    };
    let [radius, shoulder] = profile[1];
    let top = largest(scene.group("fuel").map(|body| scene.bodies[body].position.z));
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

fn profiles(simulation: &Simulation, core: &Rings) -> Vec<Ring> {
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

fn dispersion(simulation: &Simulation, core: &Rings) -> Dispersion {
    let paths = pebbles(simulation, "graphite").map(|(path, _)| path);
    // A pebble that ends above its start has been through the outlet.
    let sank = |[first, last]: &[Vector; 2]| core.heights.contains(&last.z) && last.z < first.z;
    let paths: Vec<[Vector; 2]> = paths.filter(sank).collect();
    let moves = || paths.iter().map(|[first, last]| (last - first) / DIAMETER);
    let is_stray = |[_, last]: &[Vector; 2]| last.xy().norm() > COLUMN * core.radius + DIAMETER;
    Dispersion {
        pebbles: paths.len(),
        mean_descent_d: -mean(moves().map(|moved| moved.z)),
        rms_sideways_d: mean(moves().map(|moved| moved.xy().norm_squared())).sqrt(),
        strays: mean(paths.iter().map(|path| f64::from(is_stray(path)))),
    }
}

fn draw(data: &Data, page: &mut Page) -> Result {
    let view = View::default().size(1000).seen_from(0.0, 5.0);
    let mut slices = data.frames("slice", &view)?;
    slices.extend(data.frames("slice", &view.coloring(Coloring::Layers))?);
    page.picture("figure-12", Picture::grid(&slices, 2));
    let rings: Vec<Ring> = data.table("rings")?;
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
    page.plot("figure-12-profiles", Figure::new([porosity, column]));

    let steps: Vec<Step> = data.table("steps")?;
    let average = |value: fn(&Step) -> f64| short(mean(steps.iter().map(value)));
    page.caption(format!(
        "A slice through the axis of {} pebbles, by kind and then striped by the height at the \
         start. They leave by the funnel and come back at the top. Only {} s are simulated, far \
         less than one pass through the reactor; the paper does not give its time. The profiles \
         are of the lower 60% of the upright bed, in fuel diameters d. Unlike the paper's, the \
         sweeps are in the colored order and have momentum, without which so deep a bed bounces. \
         A step had {} contacts and took {} CPU seconds on one thread, on average. The deepest \
         overlap of the median step is {} d.",
        data.number("pebbles")?,
        data.number("time (s)")?,
        average(|step| step.contacts as f64),
        average(|step| (step.solve_ms + step.collision_ms + step.other_ms) / 1e3),
        short(median(steps.iter().map(|step| step.penetration_m / DIAMETER))),
    ));
    Ok(())
}

const CLAIMS: &[Claim] = &[
    Claim {
        claim: "The graphite column hardly disperses into the fuel",
        paper: "figure 12",
        criterion: "it sinks by 1 d at least, and under 1% of it is then over 1 d outside its radius",
        check: |data| {
            let moved = data.table::<Dispersion>("dispersion")?.remove(0);
            let measured = format!(
                "{}% strays; pebbles sank {} d and moved {} d sideways (rms)",
                short(100.0 * moved.strays),
                short(moved.mean_descent_d),
                short(moved.rms_sideways_d),
            );
            Ok(Finding::new(moved.mean_descent_d >= 1.0 && moved.strays < 0.01, measured)
                .because("the run is too short, or the bed too small for plug flow"))
        },
    },
    Claim {
        claim: "The bed has a realistic porosity",
        paper: "section 6.3, which refers to experiments and gives no number",
        criterion: "over 2 d from the wall it is that of random packings of spheres, 0.36 to 0.45",
        check: |data| {
            let rings: Vec<Ring> = data.table("rings")?;
            let wall = largest(rings.iter().map(|ring| ring.radius_d));
            let inner = || rings.iter().filter(|ring| ring.radius_d < wall - 2.0);
            // A ring's volume is proportional to its radius.
            let porosity = mean(inner().map(|ring| ring.porosity * ring.radius_d))
                / mean(inner().map(|ring| ring.radius_d));
            Ok(Finding::new((0.36..=0.45).contains(&porosity), short(porosity)).because(
                "too few sweeps let a deep bed overlap, while the convex law parts sliding pebbles",
            ))
        },
    },
    Claim {
        claim: "The bed has about three contacts for each pebble",
        paper: "over 500,000 for 170,000",
        criterion: "the last step has 2.5 to 4.5 potential contacts a pebble",
        check: |data| {
            let steps: Vec<Step> = data.table("steps")?;
            let Step { contacts, active_contacts, bodies, .. } = steps[steps.len() - 1];
            let holds = (2.5..=4.5).contains(&(contacts as f64 / bodies as f64));
            let measured =
                format!("{contacts} for {bodies}, of which {active_contacts} are active");
            Ok(Finding::new(holds, measured)
                .because("the count depends on the envelope, which is ours"))
        },
    },
];
