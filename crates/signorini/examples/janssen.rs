//! Pressure against depth in a tube full of spheres, beside Janssen's law.
//!
//! ```sh
//! cargo run --release --example janssen -- janssen.svg
//! ```

use std::error::Error;
use std::f64::consts::PI;
use std::fs::File;
use std::io::Write;

use signorini::harness::plot::{Axis, Figure, Panel, Series};
use signorini::multibody::{
    Body, GRAVITY, Motion, Movement, Scene, Shape, Simulation, Solving, Vector,
};

const TUBE_RADIUS: f64 = 0.2;
const GRAIN_RADIUS: f64 = 0.02;
const AREA: f64 = PI * TUBE_RADIUS * TUBE_RADIUS;
/// The tube is the scene's first body.
const TUBE: u32 = 0;
/// The wall is read in rings of this height.
const RING: f64 = 0.1;
/// Steps of 5 ms in which the grains settle, the floor sinks, and forces are averaged as it goes on.
const STEPS: [u32; 3] = [200, 200, 300];

/// Janssen assumes that the wall's friction acts upwards everywhere, so the floor sinks at 4 cm/s
/// once the grains have settled.
fn filled_tube() -> Scene {
    let mut scene = Scene::new("janssen");
    (scene.stepping.step, scene.material.friction) = (0.005, 0.3);
    scene.solving = Solving::new(signorini::Law::CONVEX, 80, 0.0);
    scene.solving.solver = "pgs:order=colored,momentum=true".into();
    let profile = vec![[TUBE_RADIUS, -0.5], [TUBE_RADIUS, 4.0]];
    scene.add(Body::fixed(Shape::Revolution { profile }));
    let motion = Motion::Piecewise { points: vec![[1.0, 0.0], [11.0, -0.4]], smooth: false };
    scene.add(Body::driven(Shape::floor(), [Movement::Translate { axis: Vector::z(), motion }]));
    // A loose lattice whose layers are turned against each other. Radii vary, or it would crystallise.
    let pitch = 2.25 * GRAIN_RADIUS;
    for layer in 0..70 {
        let (sin, cos) = f64::from(layer).sin_cos();
        for cell in 0..81 {
            let [x, y] = [cell % 9 - 4, cell / 9 - 4].map(|count| pitch * f64::from(count));
            let radius = GRAIN_RADIUS * (1.0 + 0.1 * (scene.bodies.len() as f64).sin());
            let place = [x * cos - y * sin, x * sin + y * cos, pitch * (0.5 + f64::from(layer))];
            if x.hypot(y) + radius < TUBE_RADIUS {
                scene.add(Body::new(Shape::sphere(radius)).at(place));
            }
        }
    }
    scene
}

/// Means over one ring, in newtons.
#[derive(Clone, Copy, Default)]
struct Ring {
    /// Of the grains within it.
    weight: f64,
    /// Their push on the wall, outwards and downwards.
    outwards: f64,
    downwards: f64,
}

/// The rings from the top of the grains downwards.
fn measure() -> Result<Vec<Ring>, Box<dyn Error>> {
    let scene = filled_tube();
    let solver = signorini::solvers::registry().build(&scene.solving.solver)?;
    let (law, settings) = (scene.solving.law()?, scene.solving.settings());
    let mut simulation = Simulation::new(scene)?;
    for _ in 0..STEPS[0] + STEPS[1] {
        simulation.step(solver.as_ref(), law, settings)?;
    }
    let (mut rings, share) = (Vec::new(), 1.0 / f64::from(STEPS[2]));
    for _ in 0..STEPS[2] {
        simulation.step(solver.as_ref(), law, settings)?;
        let top = simulation.movable_bodies().map(|(_, it)| it.position.z).fold(0.0, f64::max);
        let ring = |height: f64| ((top - height) / RING) as usize;
        rings.resize(rings.len().max(1 + ring(-0.5)), Ring::default());
        for (index, grain) in simulation.movable_bodies() {
            rings[ring(grain.position.z)].weight += share * simulation.mass(index) * GRAVITY;
        }
        for contact in simulation.contact_forces().iter().filter(|it| it.bodies.contains(&TUBE)) {
            let on_wall = if contact.bodies[1] == TUBE { contact.force } else { -contact.force };
            let ring = &mut rings[ring(contact.point.z)];
            ring.outwards += share * on_wall.xy().dot(&contact.point.xy().normalize());
            ring.downwards -= share * on_wall.z;
        }
    }
    // The last ring is only partly full.
    rings.retain(|ring| ring.weight > 0.0);
    rings.pop();
    println!("{} spheres", simulation.movable_bodies().count());
    Ok(rings)
}

fn main() -> Result<(), Box<dyn Error>> {
    let path = std::env::args().nth(1).ok_or("name a new SVG file for the plot")?;
    let mut file = File::create_new(&path).map_err(|error| format!("{path}: {error}"))?;
    let rings = measure()?;

    // A cross-section carries the weight above it, less what the wall has taken.
    let (mut carried, mut vertical, mut on_wall) = (0.0, Vec::new(), Vec::new());
    for (index, ring) in rings.iter().enumerate() {
        let (depth, added) = ((index as f64 + 0.5) * RING, ring.weight - ring.downwards);
        vertical.push((depth, (carried + 0.5 * added) / AREA));
        on_wall.push((depth, ring.outwards / (2.0 * PI * TUBE_RADIUS * RING)));
        carried += added;
    }
    // Janssen's constants, as means over the tube. The shape of the curves is not fitted.
    let total = |of: fn(&Ring) -> f64| rings.iter().map(of).sum::<f64>();
    let sum = |points: &[(f64, f64)]| points.iter().map(|point| point.1).sum::<f64>();
    let bed = RING * rings.len() as f64;
    let unit_weight = total(|ring| ring.weight) / (AREA * bed);
    let mu = total(|ring| ring.downwards) / total(|ring| ring.outwards);
    let ratio = sum(&on_wall) / sum(&vertical);
    let length = TUBE_RADIUS / (2.0 * mu * ratio);
    let janssen = |depth: f64| unit_weight * length * (1.0 - (-depth / length).exp());
    let error = vertical.iter().map(|(depth, found)| (found - janssen(*depth)).abs());
    println!("wall friction {mu:.3}, K {ratio:.2}, decay length {length:.2} m");
    println!(
        "largest departure from the law: {:.1}%",
        100.0 * error.fold(0.0, f64::max) / janssen(bed)
    );

    let depths = || (0..=100).map(|k| bed * f64::from(k) / 100.0);
    let in_kilopascals = |(depth, pressure): (f64, f64)| (depth, pressure / 1e3);
    let curve = |label: &str, pressure: &dyn Fn(f64) -> f64| {
        Series::line(label, depths().map(|depth| (depth, pressure(depth))).map(in_kilopascals))
    };
    let panel = |title: &str, factor: f64, found: Vec<(f64, f64)>| {
        Panel::new(Axis::linear("depth (m)"), Axis::linear("pressure (kPa)").starting_at(0.0))
            .title(title)
            .series(Series::markers("simulated", found.into_iter().map(in_kilopascals)))
            .series(curve("Janssen", &|depth| factor * janssen(depth)))
            .series(curve("a liquid of the same weight", &|depth| unit_weight * depth))
    };
    let panels = [panel("Vertical", 1.0, vertical), panel("On the wall", ratio, on_wall)];
    Ok(file.write_all(Figure::new(panels).svg().as_bytes())?)
}
