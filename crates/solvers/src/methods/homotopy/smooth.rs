//! Alart and Curnier's map with its corners rounded off. With `softness = 4ε²`,
//!
//! ```text
//! max(0, z)  becomes  (z + √(z² + 4ε²))/2
//! ```
//!
//! and every other corner is made of that one. A pyramid is treated as the round cone.

use signorini_problem::{Round, Shape};
use signorini_sparse::block::{Block, identity};

use crate::arithmetic::dot;
use crate::operator::Node;

/// No node's reach is below this share of `‖z‖`, or the steps would shrink with ε.
const LEAST_REACH: f64 = 0.22;

/// The smoothed map at one point z.
pub(super) struct Smoothed<const B: usize> {
    pub(super) image: [f64; B],
    /// The image's derivatives in z and in `ln ε`.
    pub(super) derivative: Block<B>,
    pub(super) softening: [f64; B],
    /// How far z can move before the derivative is another: the way to the nearest corner.
    pub(super) reach: f64,
}

/// The smoothed `max(0, z)`.
struct Ramp {
    value: f64,
    slope: f64,
    softening: f64,
}

fn ramp(z: f64, softness: f64) -> Ramp {
    if z == f64::NEG_INFINITY {
        return Ramp { value: 0.0, slope: 0.0, softening: 0.0 };
    }
    let root = (z * z + softness).sqrt();
    let value = if z > 0.0 { 0.5 * (z + root) } else { 0.5 * softness / (root - z) };
    Ramp { value, slope: value / root, softening: 0.5 * softness / root }
}

impl<const B: usize> Smoothed<B> {
    pub(super) fn new(node: &Node<B>, z: &[f64; B], softness: f64) -> Self {
        let (derivative, zero) = ([[0.0; B]; B], [0.0; B]);
        let mut map = Self { image: zero, derivative, softening: zero, reach: f64::INFINITY };
        match (node.shape.rounded(), node.shape) {
            (Some(round), _) => map.shorten(round, z, softness),
            (None, Shape::Interval { lower, upper }) => map.clamp([lower, upper], z[0], softness),
            (None, _) => (map.image, map.derivative) = (*z, identity(1.0)),
        }
        let least = LEAST_REACH * LEAST_REACH * dot(z, z);
        map.reach = (softness + least.max(map.reach * map.reach)).sqrt();
        map
    }

    fn clamp(&mut self, [lower, upper]: [f64; 2], z: f64, softness: f64) {
        let [below, above] = [lower - z, z - upper].map(|excess| ramp(excess, softness));
        self.image[0] = z + below.value - above.value;
        self.derivative[0][0] = 1.0 - below.slope - above.slope;
        self.softening[0] = below.softening - above.softening;
        self.reach = (lower - z).abs().min((z - upper).abs());
    }

    /// Takes the normal part, and clamps the length of each group to `±μ` times that.
    fn shorten(&mut self, round: Round, z: &[f64; B], softness: f64) {
        let normal = ramp(z[0], softness);
        (self.image[0], self.derivative[0][0]) = (normal.value, normal.slope);
        (self.softening[0], self.reach) = (normal.softening, z[0].abs());
        for (rows, mu) in round.groups() {
            let length = z[rows.clone()].iter().map(|entry| entry * entry).sum::<f64>().sqrt();
            let (radius, direction) =
                (mu * normal.value, z.map(|entry| entry / length.max(f64::MIN_POSITIVE)));
            // The new length is half the difference of these two roots.
            let corners = [length + radius, length - radius];
            let [far, near] = corners.map(|corner| (corner * corner + softness).sqrt());
            let shrink = 2.0 * radius / (far + near);
            let by_length = 0.5 * (corners[0] / far - corners[1] / near);
            let by_normal = 0.5 * (corners[0] / far + corners[1] / near) * mu;
            let softening = 0.5 * softness * (1.0 / far - 1.0 / near);
            for i in rows.clone() {
                self.image[i] = shrink * z[i];
                self.softening[i] = (softening + by_normal * normal.softening) * direction[i];
                self.derivative[i][0] = by_normal * normal.slope * direction[i];
                for j in rows.clone() {
                    let radial = (by_length - shrink) * direction[i] * direction[j];
                    self.derivative[i][j] = shrink * f64::from(i == j) + radial;
                }
            }
            if z[0] > 0.0 {
                self.reach = self.reach.min((length - mu * z[0]).abs());
            }
        }
    }
}
