//! The share of a cylindrical bed that is empty, ring by ring.

use std::f64::consts::PI;
use std::ops::Range;

use signorini::multibody::Vector;

/// A sphere is cut in so many slices across the radial direction.
const SLICES: usize = 64;

/// Rings of equal width around the z axis, between two heights.
pub struct Rings {
    pub radius: f64,
    pub count: usize,
    pub heights: Range<f64>,
}

impl Rings {
    /// The radius halfway through a ring.
    pub fn middle(&self, ring: usize) -> f64 {
        (ring as f64 + 0.5) * self.width()
    }

    fn width(&self) -> f64 {
        self.radius / self.count as f64
    }

    /// The share of each ring's volume that these spheres, `(centre, radius)`, take up.
    ///
    /// A sphere counts if its centre is between the heights. Its slices are flat, so the rings
    /// within a diameter of the axis are rough. Overlaps count twice.
    pub fn solid_shares(&self, spheres: impl Iterator<Item = (Vector, f64)>) -> Vec<f64> {
        let mut volumes = vec![0.0; self.count];
        for (center, radius) in spheres.filter(|(center, _)| self.heights.contains(&center.z)) {
            let thickness = 2.0 * radius / SLICES as f64;
            for slice in 0..SLICES {
                let offset = (slice as f64 + 0.5) * thickness - radius;
                let ring = ((center.xy().norm() + offset).abs() / self.width()) as usize;
                volumes[ring.min(self.count - 1)] +=
                    PI * (radius * radius - offset * offset) * thickness;
            }
        }
        let section = self.width() * (self.heights.end - self.heights.start);
        let share =
            |(ring, volume): (usize, f64)| volume / (2.0 * PI * self.middle(ring) * section);
        volumes.into_iter().enumerate().map(share).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cubic_lattice_takes_up_a_sixth_of_pi() {
        let line = || (-40..40).map(|at| f64::from(at) + 0.5);
        let layer = line().flat_map(|x| line().map(move |y| (Vector::new(x, y, 0.5), 0.5)));
        let shares = Rings { radius: 40.0, count: 4, heights: 0.0..1.0 }.solid_shares(layer);
        // The last ring also gets the corners of the square.
        for share in &shares[..3] {
            assert!((share - PI / 6.0).abs() < 0.01, "{shares:?}");
        }
    }
}
