//! What PGS, PGJ and APGD ask of the processor that runs them.
//!
//! A [`Backend`] holds an engine and its states. A method names a state by its [`Slot`], and
//! steers by [`Number`]s, so the same code runs on the CPU and records work for a GPU.

use super::{At, Condition, Measure, Number};

/// Halving ends here even if rounding keeps the curvature test from passing.
const SHORTEST_FACTOR: f64 = 1e-12;

/// One of a backend's states. It is a number, since a step that fails decides which is which.
#[derive(Clone)]
pub(crate) struct Slot(pub(super) Number);

impl Slot {
    /// No method keeps more states. The last is left to [`Sweeper::sweep_ahead`].
    pub(crate) const COUNT: usize = 5;

    pub(crate) fn new(index: usize) -> Self {
        Self(Number::Known(index as f64))
    }

    pub(crate) fn swap_if(&mut self, other: &mut Self, when: &Condition) {
        (self.0, other.0) = (when.pick(&other.0, &self.0), when.pick(&self.0, &other.0));
    }

    pub(crate) fn index(&self) -> usize {
        self.0.value() as usize
    }
}

/// W is the metric in which the step is a projection: `1/s_i` on each node.
pub(crate) trait Backend: Send {
    /// Takes d, and lays out `guess` in slot 0. Any other slot must first be [copied](Self::copy) to.
    fn start(&mut self, free_velocity: &[f64], guess: &[f64]);
    fn copy(&mut self, from: &Slot, to: &Slot);
    /// Recomputes the response from the impulses.
    fn refresh(&mut self, state: &Slot);
    /// `(a − b)ᵀW(a − b)`.
    fn distance_squared(&mut self, a: &Slot, b: &Slot) -> Number;
    /// `(a − apex)ᵀW(b − apex)`.
    fn angle(&mut self, apex: &Slot, a: &Slot, b: &Slot) -> Number;
    /// `behind ← ahead + share·(ahead − behind)`.
    fn leap_if(&mut self, when: &Condition, behind: &Slot, ahead: &Slot, share: &Number);
    /// Estimates the judge's error, from the running response.
    fn measure(&mut self, state: &Slot, at: At) -> Measure<Number>;
    /// Writes the impulses in the problem's row order.
    fn impulses(&self, state: &Slot, out: &mut [f64]);
    /// The layout and the like, for the solver's notes.
    fn notes(&self) -> Vec<(String, String)>;

    /// Whether the judge costs very many iterations, since the impulses are on another device.
    fn is_remote(&self) -> bool {
        false
    }

    /// Ends an attempt. It may return while a bounded amount of work is still to be done.
    fn keep_pace(&mut self) -> Result<(), String> {
        Ok(())
    }

    /// Waits until all work is done.
    fn finish(&mut self) -> Result<(), String> {
        Ok(())
    }
}

/// Each node sees the nodes updated before it.
pub(crate) trait Sweeper: Backend {
    /// `factor` multiplies every step.
    fn sweep(&mut self, state: &Slot, factor: &Number);
    /// Sweeps from `y = now + share·(now − before)`, and leaves the result x⁺ in `before`. Returns the
    /// headway `(x⁺ − y)ᵀW(x⁺ − now)`.
    fn sweep_ahead(&mut self, now: &Slot, before: &Slot, share: &Number, factor: &Number)
    -> Number;
}

/// Every node sees the same impulses.
pub(crate) trait Stepper: Backend {
    /// Writes one step from `from` into `to`. `factor` multiplies every step.
    fn step(&mut self, from: &Slot, to: &Slot, factor: &Number);
    /// `ΔγᵀNΔγ` of the last step.
    fn curvature(&mut self, from: &Slot, to: &Slot) -> Number;

    /// Whether the last step met more curvature than `bound` times what its length allows.
    fn overshoots(&mut self, from: &Slot, to: &Slot, factor: &Number, bound: f64) -> Condition {
        let length = self.distance_squared(to, from);
        (self.curvature(from, to) * factor).above(length * bound) & &factor.above(SHORTEST_FACTOR)
    }
}
