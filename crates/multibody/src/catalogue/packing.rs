//! Bodies settling in an open box. The defaults are the 220 spheres of Tasora and Anitescu (2011).

use std::f64::consts::{PI, SQRT_2};
use std::ops::Bound;

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use signorini_problem::{OptionError, Options};

use super::grains::Grains;
use super::particles::{self, Particle};
use super::{Builder, MOST_BODIES, blank, memory, read_common};
use crate::collision::overlapping;
use crate::error::{Checked, require};
use crate::{Body, Shape, Vector};

/// The paper's box is 20 m wide for a radius of 1.6 m.
const PAPER_WIDTH_IN_RADII: f64 = 12.5;
/// Sites of the dense start are this share of a radius clear of each other's halves and the walls,
/// and are shaken by half as much.
const CLEARANCE: f64 = 2e-3;
/// Overlapping spheres are pushed this share of a radius beyond touching, so that pushing ends.
const OVERSHOOT: f64 = 0.05;
/// After so many rounds of pushing the column is stretched by [`STRETCH`]: a narrow box holds less.
const ROUNDS: usize = 100;
const STRETCH: f64 = 1.05;

pub(super) fn read(options: &mut Options) -> Result<Builder, OptionError> {
    let positive = (Bound::Excluded(0.0), Bound::Unbounded);
    let count = options.count("spheres", 220, ..=MOST_BODIES, "number of bodies")? as usize;
    let from = particles::read_key(options);
    let radius = options.positive("radius", 1.6, "largest radius, m")?;
    let grains = Grains::read(options)?;
    let mass =
        options.positive("mass", 10.0, "mass of each body, kg; replaces the masses of `from`")?;
    let is_mass_given = options.is_given("mass");
    let help = "box along x, m; 20 by default, or to fit `spheres` or `from`";
    let width = options.optional_number("width", positive, help)?;
    let depth =
        options.optional_number("depth", positive, "box along y, m; by default the width")?;
    let starts = [("auto", None), ("random", Some(false)), ("dense", Some(true))];
    let help = "first places; auto is dense for `spheres` without a box or a fraction";
    let dense = options.choice("start", &starts, help)?;
    let fraction =
        options.number("fraction", 0.4, 0.001..=0.55, "volume fraction of start=random")?;
    let mut scene = read_common(blank("packing", 0.01, 0.4), options)?;

    let placing = ["spheres", "radius", "spread", "start", "fraction"];
    if let Some(key) = placing.iter().find(|key| from.is_some() && options.is_given(key)) {
        return Err(OptionError::new(format!("give either from or {key}, not both")));
    }
    let given = width.or(depth).map(|side| [side, depth.unwrap_or(side)]);
    let grows = given.is_none() && options.is_given("spheres");
    let dense = dense.unwrap_or(grows && !options.is_given("fraction"));
    Ok(Box::new(move || {
        memory::require_room(
            "spheres",
            count as u64,
            if dense { memory::LATTICE_SPHERE } else { memory::LOOSE_BODY },
        )?;
        let mut random = ChaCha8Rng::seed_from_u64(scene.seed);
        let (sites, sides) = match from {
            Some(path) => read_sites(&path, given)?,
            None => {
                let usual = if grows { cube_width(count) } else { PAPER_WIDTH_IN_RADII };
                let sides = given.unwrap_or([usual * radius; 2]);
                let fits = sides[0].min(sides[1]) >= 2.0 * radius;
                require!(
                    fits,
                    "spheres of radius {radius} cannot fit in a box of {} by {}",
                    sides[0],
                    sides[1]
                );
                let room = sides.map(|side| side / radius);
                let centers = match dense {
                    true => lattice(count, room, &mut random),
                    false => scatter(count, room, fraction, &mut random),
                };
                let site = |at: Vector| Particle {
                    center: at * radius,
                    radius: radius * grains.size(&mut random),
                    ..Particle::default()
                };
                (centers.into_iter().map(site).collect(), sides)
            }
        };
        scene.bodies.reserve_exact(sites.len() + 1);
        for (index, site) in sites.into_iter().enumerate() {
            let body = grains.body(index, site.radius, &mut random);
            let rotation = site.rotation.unwrap_or(body.rotation);
            let body = body.with_mass(site.mass.filter(|_| !is_mass_given).unwrap_or(mass));
            scene.add(
                body.at(site.center).rotated(rotation).moving(site.velocity).spinning(site.spin),
            );
        }
        scene.add(Body::fixed(Shape::open_box(sides[0], sides[1])).named("container"));
        Ok(scene)
    }))
}

/// The particles of a table, and the sides of a box that holds them.
fn read_sites(path: &str, given: Option<[f64; 2]>) -> Checked<(Vec<Particle>, [f64; 2])> {
    let sites = particles::read(path)?;
    let span = |axis: usize| {
        sites.iter().map(|site| 2.0 * (site.center[axis].abs() + site.radius)).fold(0.0, f64::max)
    };
    let [width, depth] = given.unwrap_or_else(|| [span(0), span(1)]);
    for (number, Particle { center, radius, .. }) in (1..).zip(&sites) {
        let fits = 2.0 * radius <= width.min(depth);
        require!(fits, "{path}: sphere {number} cannot fit in a box of {width} by {depth}");
        let inside =
            2.0 * center.x.abs() <= width && 2.0 * center.y.abs() <= depth && center.z >= 0.0;
        require!(inside, "{path}: sphere {number} lies outside the box of {width} by {depth}");
    }
    Ok((sites, [width, depth]))
}

/// The distance, in radii, between neighbouring planes of the lattice.
const PITCH: f64 = SQRT_2 * (1.0 + CLEARANCE);

/// The width, in radii, of a box in which the lattice of `count` spheres is about a cube.
fn cube_width(count: usize) -> f64 {
    ((2.0 * count as f64).cbrt().ceil() - 1.0).max(0.0) * PITCH + 2.0 * (1.0 + CLEARANCE)
}

/// Unit spheres on a face-centred cubic lattice, slightly shaken.
fn lattice(count: usize, room: [f64; 2], random: &mut ChaCha8Rng) -> Vec<Vector> {
    let planes = |side: f64| (((side - 2.0 - CLEARANCE) / PITCH) as usize).min(count) + 1;
    let ([along, across], limits) = (room.map(planes), room.map(|side| 0.5 * side - 1.0));
    let cells = (0..).map(|at: usize| [at % along, at / along % across, at / along / across]);
    let site = |[x, y, z]: [usize; 3]| {
        let centered = |at: usize, planes: usize| (at as f64 - 0.5 * (planes - 1) as f64) * PITCH;
        let site = Vector::new(
            centered(x, along),
            centered(y, across),
            z as f64 * PITCH + 1.0 + CLEARANCE,
        );
        let shake = Vector::from(random.random::<[f64; 3]>()).add_scalar(-0.5) * CLEARANCE;
        confine(site + shake, limits, f64::INFINITY)
    };
    cells.filter(|cell| cell.iter().sum::<usize>() % 2 == 0).take(count).map(site).collect()
}

/// Unit spheres at random, pushed apart until none overlap. Adding them one at a time where there
/// is room would jam at a fraction of 0.38.
fn scatter(count: usize, room: [f64; 2], fraction: f64, random: &mut ChaCha8Rng) -> Vec<Vector> {
    let limits = room.map(|side| 0.5 * side - 1.0);
    let mut top = (4.0 / 3.0 * PI * count as f64 / (fraction * room[0] * room[1]) - 1.0).max(2.0);
    let place = |[x, y, z]: [f64; 3]| {
        Vector::new((2.0 * x - 1.0) * limits[0], (2.0 * y - 1.0) * limits[1], 1.0 + z * (top - 1.0))
    };
    let mut centers: Vec<Vector> = (0..count).map(|_| place(random.random())).collect();
    loop {
        for _ in 0..ROUNDS {
            let pairs = overlapping(centers.iter().map(|&center| (center, 1.0)));
            if pairs.is_empty() {
                return centers;
            }
            for [one, other] in pairs.into_iter().map(|pair| pair.map(|at| at as usize)) {
                // A little noise parts spheres that the walls have pressed into one line or point.
                let noise = Vector::from(random.random::<[f64; 3]>()).add_scalar(-0.5) * OVERSHOOT;
                let between = centers[other] - centers[one];
                let push = (between + noise).normalize()
                    * (1.0 + OVERSHOOT - 0.5 * between.norm()).max(0.0);
                centers[one] = confine(centers[one] - push, limits, top);
                centers[other] = confine(centers[other] + push, limits, top);
            }
        }
        top *= STRETCH;
        centers.iter_mut().for_each(|center| center.z *= STRETCH);
    }
}

fn confine(center: Vector, [x, y]: [f64; 2], top: f64) -> Vector {
    center.sup(&Vector::new(-x, -y, 1.0)).inf(&Vector::new(x, y, top))
}
