//! A parallel projection.

use nalgebra::{Matrix3, Vector3};

use super::super::figure::Bounds;
use crate::Vector;

/// The empty border, as a share of the picture's longer side.
const BORDER: f64 = 0.015;

/// A place or a direction on the screen, in samples: right, down, and towards the viewer.
pub(super) type Screen = Vector3<f32>;

#[derive(Clone, Debug)]
pub(super) struct Camera {
    /// Its rows are the screen's axes.
    axes: Matrix3<f64>,
    /// What must be seen, in the screen's axes and in metres.
    seen: Bounds,
    /// Samples per metre.
    scale: f64,
    pub width: usize,
    pub height: usize,
}

/// The unit vector towards a viewer at these angles, in degrees.
pub(super) fn direction(azimuth: f64, elevation: f64) -> Vector {
    let ((sin, cos), (rise, run)) =
        (azimuth.to_radians().sin_cos(), elevation.to_radians().sin_cos());
    Vector::new(sin * run, -cos * run, rise)
}

impl Camera {
    /// A camera that sees nothing yet.
    pub fn new(azimuth: f64, elevation: f64) -> Self {
        let (right, toward) = (direction(azimuth + 90.0, 0.0), direction(azimuth, elevation));
        let axes = Matrix3::from_columns(&[right, right.cross(&toward), toward]).transpose();
        Self { axes, seen: Bounds::empty(), scale: 1.0, width: 0, height: 0 }
    }

    pub fn include(&mut self, point: &Vector, radius: f64) {
        self.seen.include(&(self.axes * point), radius);
    }

    /// Zooms so that what was included spans `pixels`, each `oversampling` samples wide.
    pub fn fitted(mut self, pixels: usize, oversampling: usize) -> Self {
        if !self.seen.size().xy().max().is_normal() || self.seen.is_empty() {
            self.seen = Bounds { min: Vector::repeat(-1.0), max: Vector::repeat(1.0) };
        }
        let (size, pixels) = (self.seen.size().xy(), pixels as f64);
        let zoom = pixels * (1.0 - 2.0 * BORDER) / size.max();
        let samples = |span: f64| {
            ((span * zoom + 2.0 * BORDER * pixels).round() as usize).max(1) * oversampling
        };
        let (width, height) = (samples(size.x), samples(size.y));
        Self { scale: zoom * oversampling as f64, width, height, ..self }
    }

    pub fn place(&self, point: &Vector) -> Screen {
        ((self.axes * point - self.seen.center()) * self.scale + self.middle()).cast()
    }

    /// The inverse of [`place`](Self::place).
    pub fn point(&self, place: &Screen) -> Vector {
        self.axes.tr_mul(&((place.cast() - self.middle()) / self.scale + self.seen.center()))
    }

    pub fn turn(&self, direction: &Vector) -> Screen {
        (self.axes * direction).cast()
    }

    /// The inverse of [`turn`](Self::turn).
    pub fn unturn(&self, direction: &Screen) -> Vector {
        self.axes.tr_mul(&direction.cast())
    }

    pub fn length(&self, metres: f64) -> f32 {
        (metres * self.scale) as f32
    }

    fn middle(&self) -> Vector {
        Vector::new(self.width as f64, self.height as f64, 0.0) * 0.5
    }
}
