//! The length of the projected step, and the step itself on one block.

use nalgebra::{Matrix3, Vector3};
use signorini_problem::{Cone, OptionError, Options, Projector};

/// Assumption A3 of Anitescu and Tasora (2010) asks for `λ·s·λ_max(N_ii) < 2`. Near 2 a block
/// overshoots almost as far as it was off, so the safeguard keeps a margin.
pub(crate) const STABLE_BELOW: f64 = 1.9;

/// How each block's step `s_i` is chosen.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct StepRule {
    pub(crate) omega: f64,
    pub(crate) lambda: f64,
    pub(crate) safeguard: bool,
}

/// What may change from one iteration to the next.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Relaxation {
    /// Multiplies every step.
    pub(crate) factor: f64,
    pub(crate) lambda: f64,
}

impl StepRule {
    pub(crate) fn from_options(options: &mut Options, omega: f64) -> Result<Self, OptionError> {
        let share = (std::ops::Bound::Excluded(0.0), std::ops::Bound::Included(1.0));
        Ok(Self {
            omega: options.positive("omega", omega, "step length, in units of 3/trace")?,
            lambda: options.number("lambda", 1.0, share, "share of the projected step to take")?,
            safeguard: options.flag("safeguard", true, "halve omega where it is too long")?,
        })
    }

    pub(crate) fn relaxation(self) -> Relaxation {
        Relaxation { factor: 1.0, lambda: self.lambda }
    }

    /// The step of a block, or `None` if the trace of its `diagonal` is not positive.
    pub(crate) fn step(self, diagonal: &Matrix3<f64>, rows: usize) -> Option<f64> {
        let mean = Some(diagonal.trace() / rows as f64).filter(|&mean| mean > 0.0)?;
        let unit = (diagonal + diagonal.transpose()) / (2.0 * mean);
        let all_below = |bound: f64| {
            let rest = Matrix3::from_diagonal_element(bound) - unit;
            rest.m11 > 0.0 && rest.m11 * rest.m22 > rest.m12 * rest.m21 && rest.determinant() > 0.0
        };
        Some(self.safe_omega(all_below) / mean)
    }

    /// The step of a block whose eigenvalues have this `mean` and this `largest`.
    #[inline]
    pub(crate) fn step_by_eigenvalues(self, mean: f64, largest: f64) -> f64 {
        self.safe_omega(|bound| largest < bound * mean) / mean
    }

    /// Halves ω until A3 holds. `all_below` says whether the eigenvalues of `η·N_ii` are below a
    /// bound.
    #[inline]
    fn safe_omega(self, all_below: impl Fn(f64) -> bool) -> f64 {
        let mut omega = self.omega;
        while self.safeguard
            && omega > f64::EPSILON
            && !all_below(STABLE_BELOW / (self.lambda * omega))
        {
            omega /= 2.0;
        }
        omega
    }
}

impl Relaxation {
    /// The block's impulse after one projected step.
    #[inline]
    pub(crate) fn apply(
        self,
        projector: &Projector,
        (cone, step): (Cone, f64),
        mut velocity: Vector3<f64>,
        impulse: Vector3<f64>,
    ) -> Vector3<f64> {
        velocity.x += projector.shift(cone, velocity.as_slice());
        let mut trial = impulse - velocity * (step * self.factor);
        projector.project(cone, trial.as_mut_slice());
        if self.lambda == 1.0 { trial } else { trial * self.lambda + impulse * (1.0 - self.lambda) }
    }
}
