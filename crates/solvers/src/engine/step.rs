//! The length of a step, and the step itself on one node.
//!
//! The papers' step is a projection with one length for all rows. A *split* step gives the normal its
//! own. Under a convex law it projects in the metric `diag(1/ρ_n, 1/ρ_t, 1/ρ_t)`. Under Coulomb's it is
//! that of Alart and Curnier (1991), which takes the normal first, and then shortens the other rows:
//!
//! ```text
//! γ_n ← max(0, γ_n − ρ_n·u_n)                        ρ_n = ω/N_nn
//! γ_t ← γ_t − ρ_t·(u_t + N_tn·Δγ_n), shortened       ρ_t = ω/(Gershgorin's bound on N_tt)
//! ```

use std::array::from_fn;
use std::ops::Range;

use signorini_problem::{CONTACT_ROWS, OptionError, Options, Projector, Shape};
use signorini_sparse::block::Block;

use crate::arithmetic::{plus, tangent_length};

/// Assumption A3 of Anitescu and Tasora (2010) asks for `λ·s·λ_max(N_ii) < 2`. Near 2 a block
/// overshoots almost as far as it was off, so the safeguard keeps a margin.
pub(crate) const STABLE_BELOW: f64 = 1.9;

/// No part of a node takes a split step longer than so many times `1/mean(N_ii)`.
const LONGEST_STEP: f64 = 10.0;

/// How each node's step `s_i` is chosen.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct StepRule {
    pub(crate) omega: f64,
    pub(crate) lambda: f64,
    pub(crate) safeguard: bool,
    /// Whether sweeps take the split step.
    pub(crate) alart_curnier: bool,
}

/// The steps of one node. A projection has one length for all rows.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Steps<const B: usize> {
    pub(crate) normal: f64,
    pub(crate) others: f64,
    /// How the other rows' velocities follow the normal impulse; zero if they do not wait for it.
    pub(crate) coupling: [f64; B],
    /// `√(normal/others)`. Times this, the other rows have the normal's metric.
    stretch: f64,
}

impl<const B: usize> Steps<B> {
    #[inline]
    pub(super) fn new(normal: f64, others: f64, coupling: [f64; B]) -> Self {
        let stretch = if normal == others { 1.0 } else { (normal / others).sqrt() };
        Self { normal, others, coupling, stretch }
    }
}

/// What the steps need of a contact's `N_ii`, if its normal is coupled to no other row.
#[derive(Clone, Copy)]
pub(crate) struct Spectrum {
    /// The mean eigenvalue, the normal's, and the largest.
    pub(crate) mean: f64,
    pub(crate) normal: f64,
    pub(crate) largest: f64,
    /// Gershgorin's bound on the largest.
    pub(crate) row_sum: f64,
}

/// What may change from one iteration to the next.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Relaxation {
    /// Multiplies every step.
    pub(crate) factor: f64,
    pub(crate) lambda: f64,
}

impl StepRule {
    /// The split step, which solves a contact between spheres exactly.
    pub(crate) const SPLIT: Self = Self { alart_curnier: true, ..Self::new(1.0, true) };

    /// Projections, with `λ = 1`.
    pub(crate) const fn new(omega: f64, safeguard: bool) -> Self {
        Self { omega, lambda: 1.0, safeguard, alart_curnier: false }
    }

    pub(crate) fn from_options(options: &mut Options, omega: f64) -> Result<Self, OptionError> {
        let share = (std::ops::Bound::Excluded(0.0), std::ops::Bound::Included(1.0));
        Ok(Self {
            omega: options.positive("omega", omega, "step length, in units of 3/trace")?,
            lambda: options.number("lambda", 1.0, share, "share of the projected step to take")?,
            safeguard: options.flag("safeguard", true, "halve omega where it is too long")?,
            alart_curnier: false,
        })
    }

    pub(crate) fn relaxation(self) -> Relaxation {
        Relaxation { factor: 1.0, lambda: self.lambda }
    }

    /// The step of a node, or `None` if the trace of its `diagonal` is not positive.
    #[inline]
    pub(crate) fn step<const B: usize>(self, diagonal: &Block<B>, rows: usize) -> Option<f64> {
        let trace: f64 = (0..rows).map(|row| diagonal[row][row]).sum();
        let mean = Some(trace / rows as f64).filter(|&mean| mean > 0.0)?;
        let all_below = |bound: f64| {
            let unit = |i: usize, j: usize| (diagonal[i][j] + diagonal[j][i]) / (2.0 * mean);
            is_definite::<B>(from_fn(|i| from_fn(|j| bound * f64::from(i == j) - unit(i, j))))
        };
        Some(self.safe_omega(all_below) / mean)
    }

    /// Whether the safeguard surely leaves ω alone in a node whose `largest` eigenvalue is at most so many
    /// times their mean.
    #[inline(always)]
    pub(crate) fn keeps_omega(self, largest: f64) -> bool {
        !self.safeguard || self.lambda * self.omega * largest < STABLE_BELOW
    }

    /// The steps of a node in scaled variables. One without a diagonal takes those of the unit.
    #[inline]
    pub(crate) fn steps<const B: usize>(
        self,
        diagonal: &Block<B>,
        (shape, rows): (&Shape, usize),
        coulomb: bool,
    ) -> Steps<B> {
        let alike = |step| Steps::new(step, step, [0.0; B]);
        if !self.alart_curnier {
            return alike(self.step(diagonal, rows).unwrap_or(self.omega));
        }
        let mean = (0..rows).map(|row| diagonal[row][row]).sum::<f64>() / rows as f64;
        let least = if mean > 0.0 { mean } else { 1.0 } / LONGEST_STEP;
        let step = |part: Range<usize>| {
            let sum = |row: usize| diagonal[row][part.clone()].iter().map(|x| x.abs()).sum();
            self.omega / part.clone().map(sum).fold(least, f64::max)
        };
        if shape.rounded().is_none() || rows == 1 {
            return alike(step(0..rows));
        }
        let (normal, others, coupling) =
            (step(0..1), step(1..rows), from_fn(|row| diagonal[row][0]));
        // In its own metric the block's eigenvalues are at most `1 + tie`, which is below 2. Alart and
        // Curnier's step allows for the tie between the normal and the other rows by itself.
        let tie = tangent_length(&coupling) * (normal * others).sqrt() / self.omega;
        let share = if coulomb { 1.0 } else { 1.0 / (1.0 + tie) };
        Steps::new(share * normal, share * others, coupling)
    }

    /// The same from a closed form: the step of the normal, and that of the other rows.
    #[inline(always)]
    pub(crate) fn steps_by_spectrum(self, spectrum: Spectrum) -> [f64; 2] {
        let Spectrum { mean, normal, largest, row_sum } = spectrum;
        match self.alart_curnier {
            false => [self.safe_omega(|bound| largest < bound * mean) / mean; 2],
            true => [self.omega / normal.max(mean / LONGEST_STEP), self.omega / row_sum],
        }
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

/// Whether elimination meets only positive pivots in a symmetric block.
#[inline]
fn is_definite<const B: usize>(mut block: Block<B>) -> bool {
    (0..B).all(|k| {
        let pivot = block[k];
        block[k + 1..].iter_mut().for_each(|row| *row = plus(row, -row[k] / pivot[k], &pivot));
        pivot[k] > 0.0
    })
}

impl Relaxation {
    pub(super) const NONE: Self = Self { factor: 1.0, lambda: 1.0 };

    /// The node's impulse after one projected step.
    #[inline(always)]
    pub(crate) fn apply<const B: usize>(
        self,
        projector: &Projector,
        (shape, step): (&Shape, f64),
        mut velocity: [f64; B],
        impulse: [f64; B],
    ) -> [f64; B] {
        velocity[0] += projector.shift_on(shape, &velocity);
        let trial = projector.nearest(shape, plus(&impulse, -step * self.factor, &velocity));
        self.relax(trial, impulse)
    }

    /// The node's impulse after one split step.
    #[inline(always)]
    pub(crate) fn alart_curnier<const B: usize>(
        self,
        projector: &Projector,
        (shape, steps): (&Shape, &Steps<B>),
        velocity: [f64; B],
        impulse: [f64; B],
    ) -> [f64; B] {
        let pressure = impulse[0] - steps.normal * self.factor * velocity[0];
        if !projector.is_coulomb() {
            let mut trial = plus(&impulse, -steps.others * self.factor, &velocity);
            trial[0] = pressure;
            let stretch: [f64; CONTACT_ROWS] =
                from_fn(|k| if k == 0 { 1.0 } else { steps.stretch });
            let image: [f64; B] =
                projector.nearest(&shape.scaled(&stretch), from_fn(|k| trial[k] * stretch[k]));
            return self.relax(from_fn(|k| image[k] * (1.0 / stretch[k])), impulse);
        }
        let velocity = plus(&velocity, pressure.max(0.0) - impulse[0], &steps.coupling);
        let mut trial = plus(&impulse, -steps.others * self.factor, &velocity);
        trial[0] = pressure;
        self.relax(projector.map(shape, trial), impulse)
    }

    #[inline(always)]
    fn relax<const B: usize>(self, trial: [f64; B], impulse: [f64; B]) -> [f64; B] {
        match self.lambda {
            1.0 => trial,
            lambda => from_fn(|k| trial[k] * lambda + impulse[k] * (1.0 - lambda)),
        }
    }
}
