//! The colours of bodies.

use std::collections::HashMap;

use super::super::{Placed, Snapshot, distinct};
use super::image::{Rgb, blend};
use crate::Scene;

/// Okabe and Ito's palette, which stays distinct under colour blindness, with grey for its black.
pub(super) const GROUPS: [Rgb; 8] = [
    [86, 180, 233],
    [230, 159, 0],
    [85, 85, 90],
    [213, 94, 0],
    [0, 158, 115],
    [204, 121, 167],
    [0, 114, 178],
    [240, 228, 66],
];
/// From slow to fast, growing lighter, so that the order survives in grey.
const SPEEDS: [Rgb; 5] =
    [[62, 74, 160], [44, 132, 190], [70, 185, 160], [190, 215, 90], [255, 235, 90]];
const SCENERY: Rgb = [205, 205, 205];
const LAYERS: f64 = 8.0;
/// The scale of speeds covers this share of the bodies, so that a few strays do not flatten it.
const COVERED: f64 = 0.98;
/// The scale of a scene at rest, in m/s. A finer one would show only rounding.
const LEAST_TOP_SPEED: f64 = 1e-3;

/// What the colours of movable bodies mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Coloring {
    /// A colour for each group.
    Group,
    /// From blue at rest to yellow.
    Speed,
    /// Stripes by height at time 0, which show how a pile has flowed since.
    Layers,
}

/// What a caption says of the colours.
pub(super) enum Legend<'a> {
    Groups(Vec<(&'a str, Rgb)>),
    Speeds { top: f64 },
}

pub(super) struct Paint<'a> {
    scene: &'a Scene,
    scale: Scale<'a>,
}

enum Scale<'a> {
    Groups { names: Vec<&'a str>, colors: HashMap<&'a str, Rgb> },
    Speeds { top: f64 },
    Layers { bottom: f64, height: f64 },
}

impl<'a> Paint<'a> {
    pub const CONTAINER: Rgb = [238, 240, 243];

    pub fn new(coloring: Coloring, scene: &'a Scene, snapshots: &[Snapshot]) -> Self {
        let movable = || scene.bodies.iter().filter(|body| body.is_movable());
        let scale = match coloring {
            Coloring::Group => {
                let solids = movable().filter(|body| has_solid(&body.shape));
                let names = distinct(solids.map(|body| body.group.as_str()));
                let colors = names.iter().copied().zip(GROUPS.into_iter().cycle()).collect();
                Scale::Groups { names, colors }
            }
            Coloring::Speed => {
                let top = |snapshot: &Snapshot| {
                    let bodies = snapshot.bodies.iter().filter(|body| is_movable(scene, body));
                    let mut speeds: Vec<f32> = bodies.map(|body| body.speed).chain([0.0]).collect();
                    let rank = (COVERED * speeds.len() as f64) as usize;
                    f64::from(*speeds.select_nth_unstable_by(rank, f32::total_cmp).1)
                };
                Scale::Speeds {
                    top: round_up(snapshots.iter().map(top).fold(LEAST_TOP_SPEED, f64::max)),
                }
            }
            Coloring::Layers => {
                let heights = || movable().map(|body| body.position.z);
                let bottom = heights().fold(f64::MAX, f64::min);
                Scale::Layers { bottom, height: heights().fold(f64::MIN, f64::max) - bottom }
            }
        };
        Self { scene, scale }
    }

    pub fn is_movable(&self, body: &Placed) -> bool {
        is_movable(self.scene, body)
    }

    pub fn color(&self, body: &Placed) -> Rgb {
        let described = &self.scene.bodies[body.index as usize];
        match &self.scale {
            _ if !described.is_movable() => SCENERY,
            Scale::Groups { colors, .. } => {
                colors.get(described.group.as_str()).copied().unwrap_or(SCENERY)
            }
            Scale::Speeds { top } => speed_color(f64::from(body.speed) / top),
            Scale::Layers { bottom, height } => {
                let layer = (LAYERS * (described.position.z - bottom) / height) as usize;
                GROUPS[layer.min(LAYERS as usize - 1) % 2]
            }
        }
    }

    pub fn legend(&self) -> Legend<'a> {
        match &self.scale {
            Scale::Groups { names, colors } if (2..=GROUPS.len()).contains(&names.len()) => {
                let named = names.iter().filter(|name| !name.is_empty());
                Legend::Groups(named.map(|&name| (name, colors[name])).collect())
            }
            &Scale::Speeds { top } => Legend::Speeds { top },
            _ => Legend::Groups(Vec::new()),
        }
    }
}

/// The colour at this share of the top speed.
pub(super) fn speed_color(share: f64) -> Rgb {
    let place = share.clamp(0.0, 1.0) * (SPEEDS.len() - 1) as f64;
    let below = (place as usize).min(SPEEDS.len() - 2);
    blend(SPEEDS[below], SPEEDS[below + 1], (place - below as f64) as f32)
}

fn is_movable(scene: &Scene, body: &Placed) -> bool {
    scene.bodies.get(body.index as usize).is_some_and(crate::Body::is_movable)
}

/// Whether any of the shape takes its body's colour.
fn has_solid(shape: &crate::Shape) -> bool {
    use crate::Shape::{Plane, Revolution};
    let mut found = false;
    shape.for_each_leaf(&Default::default(), &mut |leaf, _| {
        found |= !matches!(leaf, Plane { .. } | Revolution { .. });
    });
    found
}

/// The next number with one significant digit.
fn round_up(value: f64) -> f64 {
    let exponent = value.log10().floor() as i32;
    let digit = (value / 10f64.powi(exponent)).ceil();
    // Dividing by a whole power of ten gives the number that prints short.
    if exponent < 0 { digit / 10f64.powi(-exponent) } else { digit * 10f64.powi(exponent) }
}
