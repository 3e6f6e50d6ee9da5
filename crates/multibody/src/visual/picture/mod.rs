//! A small software renderer: parallel projection, a depth buffer, shadows and ambient occlusion.

mod camera;
mod caption;
mod encode;
mod image;
mod paint;
mod raster;
mod shade;

use std::collections::HashMap;

use rayon::prelude::*;

pub use encode::{print_gif, write_gif};
pub use image::Picture;
pub use paint::Coloring;

use super::Snapshot;
use super::figure::{Bounds, Figure};
use crate::{Scene, Simulation, Vector};
use camera::Camera;
use paint::Paint;

/// Samples along each side of a pixel.
const OVERSAMPLING: usize = 2;
/// The light stands so many degrees to the left of the camera, and so many above the horizon.
const LIGHT_AZIMUTH: f64 = 35.0;
const LIGHT_ELEVATION: f64 = 52.0;

/// A section keeps a group that has no more than this share of the bodies.
const RARE: f64 = 0.02;

/// How to draw a scene. The camera frames it by itself.
///
/// Containers are glass wherever they would hide a movable body.
///
/// ```no_run
/// # use signorini_multibody::{Simulation, catalogue};
/// use signorini_multibody::visual::{Coloring, View};
///
/// let simulation = Simulation::new(catalogue::build("silo", Default::default())?)?;
/// let view = View::default().coloring(Coloring::Layers).section(true);
/// view.draw(&simulation).write_png("silo.png")?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct View {
    size: u32,
    angles: Option<[f64; 2]>,
    coloring: Coloring,
    section: bool,
    focus: Option<Bounds>,
    caption: bool,
}

impl Default for View {
    fn default() -> Self {
        let coloring = Coloring::Group;
        Self { size: 900, angles: None, coloring, section: false, focus: None, caption: true }
    }
}

impl View {
    /// The sizes that a picture may have.
    pub const SIZES: std::ops::RangeInclusive<u32> = 16..=4096;

    /// The longer side of the scene in pixels, brought within [`SIZES`](Self::SIZES); 900 by default.
    pub fn size(self, pixels: u32) -> Self {
        Self { size: pixels.clamp(*Self::SIZES.start(), *Self::SIZES.end()), ..self }
    }

    /// Where the camera stands, in degrees. At azimuth 0 it looks along +y, with x to the right, and
    /// at 90 along −x. By default 30 and 22, or 0 and 12 for a section.
    pub fn seen_from(self, azimuth: f64, elevation: f64) -> Self {
        Self { angles: Some([azimuth, elevation]), ..self }
    }

    /// What the colours of movable bodies mean.
    pub fn coloring(self, coloring: Coloring) -> Self {
        Self { coloring, ..self }
    }

    /// Whether to leave out the movable bodies in the half of the scene nearer the camera. Those of
    /// a group with at most 2% of the bodies stay, so that an intruder is not cut away.
    pub fn section(self, section: bool) -> Self {
        Self { section, ..self }
    }

    /// Frames the box with these opposite corners instead of the whole scene.
    pub fn focus(self, min: impl Into<Vector>, max: impl Into<Vector>) -> Self {
        let (first, second) = (min.into(), max.into());
        Self { focus: Some(Bounds { min: first.inf(&second), max: first.sup(&second) }), ..self }
    }

    /// Whether a line below the scene gives the time and the meaning of the colours; it does by default.
    pub fn caption(self, caption: bool) -> Self {
        Self { caption, ..self }
    }

    /// Draws the simulation as it is now.
    pub fn draw(&self, simulation: &Simulation) -> Picture {
        let snapshot = match self.coloring {
            Coloring::Forces => Snapshot::with_forces(simulation),
            _ => Snapshot::of(simulation),
        };
        self.draw_series(simulation.scene(), &[snapshot]).remove(0)
    }

    /// Draws snapshots of `scene` at one size, with one camera and one scale of colours.
    pub fn draw_series(&self, scene: &Scene, snapshots: &[Snapshot]) -> Vec<Picture> {
        let default = if self.section { [0.0, 12.0] } else { [30.0, 22.0] };
        let [azimuth, elevation] = self.angles.unwrap_or(default);
        let stage = Bounds::stage(scene, snapshots);
        let figure = |snapshot: &Snapshot| {
            let mut figure = Figure::new(scene, snapshot, &stage);
            if self.section {
                let middle = self.focus.unwrap_or(stage).center();
                cut(&mut figure, scene, middle, camera::direction(azimuth, 0.0));
            }
            figure
        };

        let mut cameras = [
            Camera::new(azimuth, elevation),
            Camera::new(azimuth - LIGHT_AZIMUTH, LIGHT_ELEVATION),
        ];
        let mut frame = |point: &Vector, radius: f64| {
            cameras.iter_mut().for_each(|camera| camera.include(point, radius));
        };
        match self.focus {
            Some(Bounds { min, max }) => (0..8).for_each(|corner| {
                frame(&Vector::from_fn(|axis, _| [min, max][corner >> axis & 1][axis]), 0.0);
            }),
            None => {
                snapshots.iter().for_each(|snapshot| figure(snapshot).for_each_extreme(&mut frame))
            }
        }
        let [camera, light] = cameras.map(|camera| camera.fitted(self.size as usize, OVERSAMPLING));

        let paint = Paint::new(self.coloring, scene, snapshots);
        let times: Vec<f64> = snapshots.iter().map(|snapshot| snapshot.time).collect();
        let draw = |snapshot: &Snapshot| {
            let picture = shade::render(&figure(snapshot), &paint, &camera, &light, OVERSAMPLING);
            match self.caption {
                true => caption::add(&picture, snapshot.time, &times, &paint.legend(), self.size),
                false => picture,
            }
        };
        snapshots.par_iter().map(draw).collect()
    }
}

/// Drops the movable solids whose origin lies beyond `middle` along `toward`.
fn cut(figure: &mut Figure, scene: &Scene, middle: Vector, toward: Vector) {
    // Bodies on the cutting plane itself stay, whichever way their place was rounded.
    const ROUNDING: f64 = 1e-6;
    let mut members: HashMap<&str, f64> = HashMap::new();
    scene.bodies.iter().for_each(|body| *members.entry(&body.group).or_default() += 1.0);
    let is_behind = |origin: Vector| {
        toward.dot(&(origin - middle)) <= ROUNDING * (origin.norm() + middle.norm())
    };
    let stays = |body: &super::Placed| {
        let described = &scene.bodies[body.index as usize];
        is_behind(body.pose.translation.vector.cast())
            || !described.is_movable()
            || members[described.group.as_str()] <= RARE * scene.bodies.len() as f64
    };
    figure.links.retain(|link| is_behind(link.ends[0].cast()));
    figure.balls.retain(|ball| stays(&ball.body));
    figure.patches.retain(|patch| patch.is_container || stays(&patch.body));
}
