//! From a figure to pixels: first what each sample sees, then how that is lit.

use std::f32::consts::PI;

use rayon::prelude::*;

use super::super::Placed;
use super::super::figure::Figure;
use super::camera::{Camera, Screen};
use super::image::{Picture, Rgb, WHITE};
use super::paint::Paint;
use super::raster;
use crate::Vector;

/// The shares of the light that come from all around, from the camera and from the lamp.
const AMBIENT: f32 = 0.42;
const HEADLIGHT: f32 = 0.30;
const LAMP: f32 = 0.42;
const HIGHLIGHT: f32 = 0.3;
const SHININESS: i32 = 40;
/// Surfaces are lifted so many samples before the shadow test, so that they do not shade themselves.
const SHADOW_LIFT: f32 = 2.5;
/// Ambient light is blocked by what lies within a ball's diameter, kept within these shares of the
/// picture.
const OCCLUSION_REACH: [f32; 2] = [0.022, 0.08];
const OCCLUSION_PROBES: usize = 8;
const OCCLUSION_STRENGTH: f32 = 1.5;
/// Normals whose cosine is below this meet in a drawn edge.
const CREASE: f32 = 0.9;
const EDGE_SHADE: f32 = 0.55;
const GLASS: Rgb = [150, 165, 180];
const GLASS_OPACITY: f32 = 0.07;
const GLASS_EDGE_OPACITY: f32 = 0.9;
/// A container is a wall where its normal has less than this along z.
const UPRIGHT: f64 = 0.5;
/// So few balls are chequered, to show that they turn.
const MOST_CHEQUERED: usize = 4;
/// Around force chains, so few shapes each have an outline. More have one in common.
const MOST_OUTLINED: usize = 16;

/// The nearest opaque surface at a sample.
#[derive(Clone, Copy)]
struct Sample {
    nearness: f32,
    normal: [f32; 3],
    color: Rgb,
    kind: Kind,
    /// Which of the figure's patches; 0 for a ball or nothing.
    patch: u32,
    /// A hash of the glass patches in front, which changes at their edges; 0 for none.
    glass: u32,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Nothing,
    Scenery,
    /// Scenery that takes no shadow. It is glass from the other side, and a shadow on it would
    /// look like a second, faint pile.
    Wall,
    Movable,
}

struct Stage<'a> {
    camera: &'a Camera,
    light: &'a Camera,
    samples: Vec<Sample>,
    /// The nearness to the light of the movable bodies.
    shadows: Vec<f32>,
    /// How far ambient light is blocked, in samples.
    reach: f32,
}

pub(super) fn render(
    figure: &Figure,
    paint: &Paint<'_>,
    camera: &Camera,
    light: &Camera,
    oversampling: usize,
) -> Picture {
    let (samples, shadows) =
        rayon::join(|| see(figure, paint, camera), || cast_shadows(figure, paint, light));
    let [least, most] = OCCLUSION_REACH.map(|share| share * camera.width.max(camera.height) as f32);
    let reach = figure
        .balls
        .first()
        .map_or(least, |ball| camera.length(2.0 * ball.radius).clamp(least, most));
    let stage = Stage { camera, light, samples, shadows, reach };
    let lamp = camera.turn(&light.unturn(&Screen::z()));
    let probes: Vec<_> =
        (0..oversampling.pow(2)).map(|turn| probes(reach, turn, oversampling)).collect();
    let mut picture = Picture::blank(camera.width / oversampling, camera.height / oversampling);
    let width = picture.width();
    picture.pixels_mut().par_iter_mut().enumerate().for_each(|(index, pixel)| {
        let mut sum = Screen::zeros();
        for (within, probes) in probes.iter().enumerate() {
            let column = index % width * oversampling + within % oversampling;
            let row = index / width * oversampling + within / oversampling;
            sum += stage.color([column, row], &lamp, probes);
        }
        *pixel = (sum / probes.len() as f32).map(|level| level.round() as u8).into();
    });
    picture
}

fn see(figure: &Figure, paint: &Paint<'_>, camera: &Camera) -> Vec<Sample> {
    let (nearness, normal, kind) = (f32::MIN, [0.0; 3], Kind::Nothing);
    let nothing = Sample { nearness, normal, color: WHITE, kind, patch: 0, glass: 0 };
    let mut samples = vec![nothing; camera.width * camera.height];
    let kind_of = |body| if paint.is_movable(body) { Kind::Movable } else { Kind::Scenery };
    for link in &figure.links {
        let Some((radius, color)) = paint.rod(link) else { break };
        raster::rod(camera, link.ends.map(|end| end.cast()), radius, |at, nearness, normal| {
            if nearness > samples[at].nearness {
                samples[at] = Sample { nearness, normal, color, kind: Kind::Movable, ..nothing };
            }
        });
    }
    let is_glass = |body| paint.shows_chains() && paint.is_movable(body);
    for ball in figure.balls.iter().filter(|ball| !is_glass(&ball.body)) {
        let (color, kind) = (paint.color(&ball.body), kind_of(&ball.body));
        let unturn = ball.body.pose.rotation.inverse();
        raster::ball(camera, ball, |at, nearness, normal| {
            if nearness > samples[at].nearness {
                let dark = figure.balls.len() <= MOST_CHEQUERED
                    && (unturn * camera.unturn(&normal.into()).cast()).product() < 0.0;
                let color = if dark { color.map(|level| level - level / 3) } else { color };
                samples[at] = Sample { nearness, normal, color, kind, ..nothing };
            }
        });
    }
    // Scenery comes after the movable bodies, to turn into glass in front of them. Glass comes last.
    let mut panes = Vec::new();
    let is_crowd = figure.balls.len() + figure.patches.len() > MOST_OUTLINED;
    let outline = |body: &Placed| if is_crowd { 0 } else { u32::MAX - body.index };
    let mut patches: Vec<_> = figure.patches.iter().zip(1..).collect();
    patches.sort_by_key(|(patch, _)| patch.is_container || !paint.is_movable(&patch.body));
    for (patch, number) in patches {
        let (color, kind) = match patch.is_container {
            true => (Paint::CONTAINER, Kind::Scenery),
            false => (paint.color(&patch.body), kind_of(&patch.body)),
        };
        for triangle in &patch.triangles {
            if patch.is_container && camera.turn(&triangle.normals.iter().sum()).z < 0.0 {
                panes.push((triangle, number));
                continue;
            } else if !patch.is_container && is_glass(&patch.body) {
                panes.push((triangle, outline(&patch.body)));
                continue;
            }
            let is_wall = patch.is_container
                && (paint.is_vessel(&patch.body) || triangle.normals[0].z < UPRIGHT);
            let kind = if is_wall { Kind::Wall } else { kind };
            raster::triangle(camera, triangle, |at, nearness, normal| {
                let sample = &mut samples[at];
                if nearness <= sample.nearness {
                } else if kind != Kind::Movable && sample.kind == Kind::Movable {
                    sample.glass |= pane(number);
                } else {
                    let normal = if normal[2] < 0.0 { normal.map(|part| -part) } else { normal };
                    *sample = Sample { nearness, normal, color, kind, patch: number, glass: 0 };
                }
            });
        }
    }
    for (triangle, number) in panes {
        raster::triangle(camera, triangle, |at, nearness, _| {
            if nearness > samples[at].nearness {
                samples[at].glass |= pane(number);
            }
        });
    }
    for ball in figure.balls.iter().filter(|ball| is_glass(&ball.body)) {
        raster::ball(camera, ball, |at, _, _| samples[at].glass |= pane(outline(&ball.body)));
    }
    samples
}

fn pane(patch: u32) -> u32 {
    1 << (patch % u32::BITS)
}

fn cast_shadows(figure: &Figure, paint: &Paint<'_>, light: &Camera) -> Vec<f32> {
    let mut shadows = vec![f32::MIN; light.width * light.height];
    if paint.shows_chains() {
        return shadows;
    }
    let mut put = |at: usize, nearness: f32, _| shadows[at] = shadows[at].max(nearness);
    for ball in figure.balls.iter().filter(|ball| paint.is_movable(&ball.body)) {
        raster::ball(light, ball, &mut put);
    }
    let solids =
        figure.patches.iter().filter(|patch| !patch.is_container && paint.is_movable(&patch.body));
    solids
        .flat_map(|patch| &patch.triangles)
        .for_each(|triangle| raster::triangle(light, triangle, &mut put));
    shadows
}

/// Offsets on a spiral. Each sample of a pixel takes its own share of them.
fn probes(reach: f32, turn: usize, oversampling: usize) -> [[isize; 2]; OCCLUSION_PROBES] {
    let (golden_angle, shares) = (PI * (3.0 - 5f32.sqrt()), oversampling.pow(2));
    std::array::from_fn(|probe| {
        let along = (turn * OCCLUSION_PROBES + probe) as f32;
        let share = (probe * shares + turn + 1) as f32 / (OCCLUSION_PROBES * shares) as f32;
        let (sin, cos) = (golden_angle * along).sin_cos();
        [cos, sin].map(|part| (part * share * reach).round() as isize)
    })
}

/// The index of the sample at `place`, if the camera has one there.
fn index(camera: &Camera, [column, row]: [isize; 2]) -> Option<usize> {
    let (column, row) = (usize::try_from(column).ok()?, usize::try_from(row).ok()?);
    (column < camera.width && row < camera.height).then_some(row * camera.width + column)
}

impl Stage<'_> {
    fn color(&self, [column, row]: [usize; 2], lamp: &Screen, probes: &[[isize; 2]]) -> Screen {
        let sample = &self.samples[row * self.camera.width + column];
        let near = |[right, down]: [isize; 2]| {
            index(self.camera, [column as isize + right, row as isize + down])
                .map(|at| &self.samples[at])
        };
        let neighbours = || [[1, 0], [0, 1], [-1, 0], [0, -1]].into_iter().filter_map(near);
        let mut color = Screen::from(sample.color.map(f32::from));
        if sample.kind != Kind::Nothing {
            let normal = Screen::from(sample.normal);
            let place = Screen::new(column as f32 + 0.5, row as f32 + 0.5, sample.nearness);
            let is_wall = sample.kind == Kind::Wall;
            let blocked = probes
                .iter()
                .filter(|_| !is_wall)
                .filter_map(|&offset| Some(self.occlusion(sample, offset, near(offset)?)));
            let open =
                (1.0 - OCCLUSION_STRENGTH * blocked.sum::<f32>() / probes.len() as f32).max(0.0);
            let facing = normal.dot(lamp).max(0.0);
            let lit = if facing > 0.0 && !is_wall {
                self.lit(&place, &normal)
            } else {
                f32::from(is_wall)
            };
            color *= ((AMBIENT + HEADLIGHT * normal.z) * open + LAMP * facing * lit).sqrt();
            let parts = |other: &Sample| {
                let creased = normal.dot(&Screen::from(other.normal)) < CREASE;
                // A ball in front keeps its own outline.
                let behind_ball = other.patch == 0 && other.kind != Kind::Nothing;
                !behind_ball && (other.patch != sample.patch || creased)
            };
            if sample.patch == 0 {
                let gleam = normal.dot(&(lamp + Screen::z()).normalize()).powi(SHININESS);
                color = color.lerp(&Screen::repeat(255.0), HIGHLIGHT * gleam * lit);
            } else if neighbours().any(parts) {
                color *= EDGE_SHADE;
            }
        }
        if sample.glass != 0 {
            let ends = |other: &Sample| other.glass != sample.glass && other.kind == sample.kind;
            let opacity = if neighbours().any(ends) { GLASS_EDGE_OPACITY } else { GLASS_OPACITY };
            color = color.lerp(&Screen::from(GLASS.map(f32::from)), opacity);
        }
        color
    }

    /// How far `other` rises above the horizon of `sample`, fading with distance.
    #[inline]
    fn occlusion(&self, sample: &Sample, [right, down]: [isize; 2], other: &Sample) -> f32 {
        if other.kind == Kind::Nothing {
            return 0.0;
        }
        let ([x, y, z], [nx, ny, nz]) =
            ([right as f32, down as f32, other.nearness - sample.nearness], sample.normal);
        let distance = (x * x + y * y + z * z).sqrt().max(1.0);
        let fade = (1.5 - 0.5 * distance / self.reach).clamp(0.0, 1.0);
        ((x * nx + y * ny + z * nz) / distance).max(0.0) * fade
    }

    /// The share of the lamp that a surface sees.
    fn lit(&self, place: &Screen, normal: &Screen) -> f32 {
        let normal: Vector = self.camera.unturn(normal);
        let from_light =
            self.light.place(&self.camera.point(place)) + self.light.turn(&normal) * SHADOW_LIFT;
        let corners = [[-1.0, -0.4], [0.4, -1.0], [1.0, 0.4], [-0.4, 1.0]];
        let is_lit = |[right, down]: &[f32; 2]| {
            let at = [from_light.x + right, from_light.y + down].map(|part| part as isize);
            index(self.light, at).is_none_or(|at| self.shadows[at] <= from_light.z)
        };
        corners.iter().filter(|corner| is_lit(corner)).count() as f32 / corners.len() as f32
    }
}
