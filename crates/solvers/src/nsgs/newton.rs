//! `nsgs-newton`: each contact by a semismooth Newton method on `F(γ) = 0`.
//!
//! ```text
//! z = γ − ηu        coulomb:  F = γ − (z_n⁺, the point nearest z_t in the disc of radius μz_n⁺)
//!                   convex:   F = γ − Π(z)
//! ```
//!
//! Source: the Alart–Curnier function, equations 7 to 9 of Renouf and Acary (2006), with ρ = η.
//! Laws: both round ones.
//!
//! Departures: F is linear where a contact is open or sticks, so those two answers are tried first.
//! A step is halved until ‖F‖ falls. If Newton fails, a [bracketing search](super::bracket) takes
//! over, and the notes count how often.

use nalgebra::{Matrix3, Vector3};
use signorini_problem::{Iteration, Law, OptionError, Options, Problem, Solver, Unsupported};

use super::{Contact, ContactSolver, Layout, bracket};
use crate::requirements::require_round;

/// ‖F‖ at which a contact is solved, relative to the size of γ and b.
const SOLVED: f64 = 1e-15;
/// An F below this that a step cannot reduce is rounding error, not failure.
const ROUNDING: f64 = 1e-13;
/// A step of length t must reduce ‖F‖² by this share of t.
const DESCENT: f64 = 1e-2;
/// The fallback is cheaper than creeping on with shorter steps.
const SHORTEST_STEP: f64 = 1.0 / 16.0;

/// Block Gauss-Seidel with Newton's method for each contact.
#[derive(Clone, Copy, Debug)]
pub struct NsgsNewton {
    steps: u64,
}

impl Default for NsgsNewton {
    fn default() -> Self {
        Self { steps: 10 }
    }
}

impl NsgsNewton {
    /// Reads `steps`.
    pub fn from_options(options: &mut Options) -> Result<Self, OptionError> {
        let help = "Newton steps on one contact before the fallback";
        Ok(Self { steps: options.count("steps", Self::default().steps, ..=1000, help)? })
    }
}

impl Solver for NsgsNewton {
    fn prepare<'p>(
        &self,
        problem: &'p Problem,
        law: Law,
    ) -> Result<Box<dyn Iteration + 'p>, Unsupported> {
        require_round("nsgs-newton", law)?;
        let newton = Newton { limit: self.steps, steps: 0, fallbacks: 0 };
        Ok(Layout::new(problem, law).sweep_with(newton))
    }
}

struct Newton {
    limit: u64,
    steps: u64,
    fallbacks: u64,
}

impl ContactSolver for Newton {
    #[inline]
    fn solve(&mut self, contact: &Contact<'_>) -> Option<Vector3<f64>> {
        let sticking = contact.sticking();
        if sticking.x >= 0.0 && sticking.yz().norm_squared() <= (contact.mu * sticking.x).powi(2) {
            return Some(sticking);
        }
        let start =
            if contact.impulse.x > 0.0 { contact.impulse } else { contact.project(sticking) };
        self.iterate(contact, start).or_else(|| {
            self.fallbacks += 1;
            bracket::solve(contact)
        })
    }

    fn counts(&self) -> Vec<(&'static str, u64)> {
        vec![("Newton steps", self.steps), ("fallbacks", self.fallbacks)]
    }
}

impl Newton {
    #[inline]
    fn iterate(&mut self, contact: &Contact<'_>, start: Vector3<f64>) -> Option<Vector3<f64>> {
        let size = contact.size(start);
        let (mut point, mut left) = (Point::at(contact, start), self.limit);
        while point.error > (SOLVED * size).powi(2) || point.error.is_nan() {
            left = left.checked_sub(1)?;
            self.steps += 1;
            let step = point.jacobian(contact).try_inverse()? * (point.impulse - point.image);
            let mut length = 1.0;
            point = loop {
                let trial = Point::at(contact, point.impulse - step * length);
                if trial.error <= (1.0 - DESCENT * length) * point.error {
                    break trial;
                }
                if point.error <= (ROUNDING * size).powi(2) {
                    return Some(point.image);
                }
                length *= 0.5;
                if length < SHORTEST_STEP {
                    return None;
                }
            };
        }
        Some(point.image)
    }
}

/// F at one γ, with what its Jacobian needs.
struct Point {
    impulse: Vector3<f64>,
    /// `γ − F`, which lies in the cone.
    image: Vector3<f64>,
    /// ‖F‖².
    error: f64,
    piece: Piece,
}

/// The smooth piece of F on which a point lies.
enum Piece {
    Open,
    Stick,
    /// With the direction of `z_t`, and the factor by which the image shortens it.
    Slip {
        direction: [f64; 2],
        shrink: f64,
    },
}

impl Point {
    #[inline(always)]
    fn at(contact: &Contact<'_>, impulse: Vector3<f64>) -> Self {
        let (z, mu) = (impulse - contact.velocity_at(impulse), contact.mu);
        let slip = (z.y * z.y + z.z * z.z).sqrt();
        let normal = if contact.coulomb { z.x } else { (z.x + mu * slip) / (1.0 + mu * mu) };
        let (image, piece) = if normal <= 0.0 {
            (Vector3::zeros(), Piece::Open)
        } else if slip <= mu * z.x {
            (z, Piece::Stick)
        } else {
            let inverse = slip.recip();
            let (direction, shrink) = ([z.y * inverse, z.z * inverse], mu * normal * inverse);
            (Vector3::new(normal, z.y * shrink, z.z * shrink), Piece::Slip { direction, shrink })
        };
        Self { impulse, image, error: (impulse - image).norm_squared(), piece }
    }

    /// `I − (∂image/∂z)(I − W)`.
    #[inline(always)]
    fn jacobian(&self, contact: &Contact<'_>) -> Matrix3<f64> {
        let (matrix, mu) = (contact.local.matrix, contact.mu);
        match self.piece {
            Piece::Open => Matrix3::identity(),
            Piece::Stick => matrix,
            Piece::Slip { direction: [x, y], shrink } => {
                // The image moves along its edge with its normal part, and turns with z_t.
                let (edge, turn) = (Vector3::new(1.0, mu * x, mu * y), Vector3::new(0.0, -y, x));
                let normal = if contact.coulomb { Vector3::x() } else { edge / (1.0 + mu * mu) };
                let pull = |row: Vector3<f64>| (row - matrix.tr_mul(&row)).transpose();
                Matrix3::identity() - edge * pull(normal) - turn * shrink * pull(turn)
            }
        }
    }
}

#[cfg(test)]
mod tests;
