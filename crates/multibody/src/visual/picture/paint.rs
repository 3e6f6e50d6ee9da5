//! The colours of bodies.

use std::collections::HashMap;

use super::super::{Link, Placed, Snapshot, distinct};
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
/// The stripes. They are no group's colours, since both kinds of picture may stand side by side.
pub(super) const STRATA: [Rgb; 2] = [[232, 222, 200], [135, 85, 130]];
/// From slow to fast, growing lighter, so that the order survives in grey.
pub(super) const SPEEDS: [Rgb; 5] =
    [[62, 74, 160], [44, 132, 190], [70, 185, 160], [190, 215, 90], [255, 235, 90]];
/// From weak to strong, growing darker, so that weak contacts fade into the white behind them.
pub(super) const FORCES: [Rgb; 5] =
    [[250, 225, 170], [245, 165, 70], [220, 80, 45], [160, 30, 80], [65, 15, 85]];
/// The radius of the strongest link, as a share of the median length of a link.
const THICKEST_LINK: f64 = 0.35;
const SCENERY: Rgb = [205, 205, 205];
const LAYERS: f64 = 8.0;
/// The scale covers this share of the speeds or forces, so that a few strays do not flatten it.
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
    /// Force chains: bodies turn to glass, and a rod runs from the centre of each to each of its
    /// contacts, as thick and as dark as the normal force is great. See [`Snapshot::with_forces`].
    Forces,
}

/// What a caption says of the colours.
pub(super) enum Legend<'a> {
    Groups(Vec<(&'a str, Rgb)>),
    Ramp { colors: &'static [Rgb], top: f64, unit: &'static str },
}

pub(super) struct Paint<'a> {
    scene: &'a Scene,
    scale: Scale<'a>,
}

enum Scale<'a> {
    Groups { names: Vec<&'a str>, colors: HashMap<&'a str, Rgb> },
    Speeds { top: f64 },
    Layers { bottom: f64, height: f64 },
    Forces { top: f64, thickest: f64 },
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
                    quantile(bodies.map(|body| body.speed), COVERED)
                };
                Scale::Speeds {
                    top: round_up(snapshots.iter().map(top).fold(LEAST_TOP_SPEED, f64::max)),
                }
            }
            Coloring::Forces => {
                let links = || snapshots.iter().flat_map(|snapshot| &snapshot.links);
                let top = quantile(links().map(|link| link.force), COVERED);
                let lengths = links().map(|link| (link.ends[1] - link.ends[0]).norm());
                let thickest = THICKEST_LINK * quantile(lengths, 0.5);
                Scale::Forces { top: if top > 0.0 { round_up(top) } else { 1.0 }, thickest }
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

    /// Whether the body is one surface of revolution.
    pub fn is_vessel(&self, body: &Placed) -> bool {
        matches!(self.scene.bodies[body.index as usize].shape, crate::Shape::Revolution { .. })
    }

    /// Whether movable bodies are glass, with force chains inside.
    pub fn shows_chains(&self) -> bool {
        matches!(self.scale, Scale::Forces { .. })
    }

    /// The radius and the colour of a link, if links are shown.
    pub fn rod(&self, link: &Link) -> Option<(f64, Rgb)> {
        let Scale::Forces { top, thickest } = self.scale else { return None };
        let share = (f64::from(link.force) / top).min(1.0);
        Some((share * thickest, along(&FORCES, share)))
    }

    pub fn color(&self, body: &Placed) -> Rgb {
        let described = &self.scene.bodies[body.index as usize];
        match &self.scale {
            _ if !described.is_movable() => SCENERY,
            Scale::Groups { colors, .. } => {
                colors.get(described.group.as_str()).copied().unwrap_or(SCENERY)
            }
            Scale::Speeds { top } => along(&SPEEDS, f64::from(body.speed) / top),
            Scale::Forces { .. } => SCENERY,
            Scale::Layers { bottom, height } => {
                let layer = (LAYERS * (described.position.z - bottom) / height) as usize;
                STRATA[layer.min(LAYERS as usize - 1) % 2]
            }
        }
    }

    pub fn legend(&self) -> Legend<'a> {
        match &self.scale {
            Scale::Groups { names, colors } if (2..=GROUPS.len()).contains(&names.len()) => {
                let named = names.iter().filter(|name| !name.is_empty());
                Legend::Groups(named.map(|&name| (name, colors[name])).collect())
            }
            &Scale::Speeds { top } => Legend::Ramp { colors: &SPEEDS, top, unit: "m/s" },
            &Scale::Forces { top, .. } => Legend::Ramp { colors: &FORCES, top, unit: "N" },
            _ => Legend::Groups(Vec::new()),
        }
    }
}

/// The colour at this share of the way through `colors`.
pub(super) fn along(colors: &[Rgb], share: f64) -> Rgb {
    let place = share.clamp(0.0, 1.0) * (colors.len() - 1) as f64;
    let below = (place as usize).min(colors.len() - 2);
    blend(colors[below], colors[below + 1], (place - below as f64) as f32)
}

/// The value below which this share of `values` and 0 lie.
fn quantile(values: impl Iterator<Item = f32>, share: f64) -> f64 {
    let mut values: Vec<f32> = values.chain([0.0]).collect();
    let rank = (share * values.len() as f64) as usize;
    f64::from(*values.select_nth_unstable_by(rank, f32::total_cmp).1)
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
