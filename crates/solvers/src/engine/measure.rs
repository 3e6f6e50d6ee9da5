//! What one pass over a state tells of it, for about the cost of a sweep.

use std::ops::Add;

use signorini_problem::{Norms, Projector, Shape};

use super::Number;
use crate::arithmetic::{dot, plus};

/// Sums over the nodes, in the judge's scaled variables. e is the judge's error.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Measure<T = f64> {
    /// `‖e‖²`.
    pub(crate) energy: T,
    /// `max_i g_i·‖e_i‖²`.
    pub(crate) speed: T,
    /// `‖γ‖²`.
    pub(crate) size: T,
    /// `½γᵀNγ + dᵀγ`.
    pub(crate) objective: T,
}

/// Which impulses are measured.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum At {
    State,
    /// Zero, whose error is the problem's load.
    Zero,
}

/// The error at which a method may stop.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Aim {
    pub(crate) error: f64,
    /// The ratio of the judge's scales of speed and of energy, on the whole problem.
    pub(crate) speed_per_energy: f64,
}

impl Aim {
    /// For a method that is to go on whatever its error.
    pub(crate) const NONE: Self = Self { error: 0.0, speed_per_energy: 1.0 };

    /// The judge's `tolerance` on a whole problem, of which zero impulses have the error `load`.
    pub(crate) fn new(tolerance: f64, load: Norms) -> Self {
        match load.energy() {
            0.0 => Self::NONE,
            energy => Self { error: tolerance * energy, speed_per_energy: load.speed() / energy },
        }
    }
}

impl Measure {
    /// Of one node, whose `√g` is `root`.
    #[inline(always)]
    pub(super) fn of_node<const B: usize>(
        projector: &Projector,
        (shape, root): (&Shape, f64),
        [impulse, velocity, free]: [&[f64; B]; 3],
    ) -> Self {
        let error = projector.error(shape, impulse, velocity);
        let (energy, size) = (dot(&error, &error), dot(impulse, impulse));
        let objective = 0.5 * dot(impulse, &plus(velocity, 1.0, free));
        Self { energy, speed: root * root * energy, size, objective }
    }

    pub(crate) fn norms(&self) -> Norms {
        Norms::of_squares(self.energy, self.speed)
    }

    /// The judge's error, in units of energy. A projection may hide an overflowed velocity, but the
    /// objective does not.
    pub(crate) fn error(&self, aim: Aim) -> f64 {
        let error = self.norms().combined(self.size.sqrt(), aim.speed_per_energy);
        if self.objective.is_finite() { error } else { f64::INFINITY }
    }
}

impl<T> Measure<T> {
    pub(super) fn map<U>(&self, each: impl FnMut(&T) -> U) -> Measure<U> {
        [&self.energy, &self.speed, &self.size, &self.objective].map(each).into()
    }
}

impl<T> From<[T; 4]> for Measure<T> {
    fn from([energy, speed, size, objective]: [T; 4]) -> Self {
        Self { energy, speed, size, objective }
    }
}

impl Measure<Number> {
    /// On a GPU this waits for all that is recorded.
    pub(crate) fn value(&self) -> Measure {
        self.map(Number::value)
    }
}

impl Add for Measure {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self {
            energy: self.energy + other.energy,
            speed: self.speed.max(other.speed),
            size: self.size + other.size,
            objective: self.objective + other.objective,
        }
    }
}
