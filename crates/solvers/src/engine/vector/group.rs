//! What every kind of block offers the engine.

use fearless_simd::Level;
use signorini_problem::{Projector, Shape};

use super::block::{Block, Output};
use crate::engine::state::LINE;
use crate::engine::step::Steps;
use crate::engine::{At, Map, Measure, Relaxation};

/// One number for each lane, or the eight numbers of one body:
///
/// ```text
/// | √m·v (3) | 1/√m | Lᵀω (3) | r/√I |        the two weights for spheres only
/// ```
pub(super) type Line = [f64; LINE];
/// The numbers in the linear or the angular half of a body's line.
pub(super) const HALF: usize = LINE / 2;

/// Blocks of one kind, in the order in which they are swept. Their impulses take whole lines.
pub(super) trait Group: Send + Sync {
    /// The blocks in that order. One without rows is an empty lane.
    fn blocks(&self) -> &[Block];
    fn impulse_lines(&self) -> usize;
    /// Runs `action` on every block.
    fn pass(
        &self,
        level: Level,
        impulses: Lines<'_>,
        bodies: Lines<'_>,
        action: Action<'_>,
    ) -> Sums;
    /// Takes d, and lays out `guess` in `impulses`, which are zero before.
    fn start(&mut self, free_velocity: &[f64], guess: &[f64], impulses: &mut [Line]);
    /// Writes `impulses` among those of the source.
    fn report(&self, impulses: &[Line], out: Output<'_>);
    /// Appends `1/s` for each entry of its impulses, or 0 where there is no row.
    fn add_weights(&self, level: Level, weights: &mut Vec<Line>);
    /// `ΔγᵀRΔγ`, where R is the compliance.
    fn compliant_curvature(&self, _from: &[Line], _to: &[Line]) -> f64 {
        0.0
    }
}

/// What a pass does to each block.
#[derive(Clone, Copy)]
pub(super) enum Action<'a> {
    /// Take a step, and push the change. With a share, start so far beyond the source's impulse, on the
    /// line from the target's. The bodies are there already.
    Step(Rule<'a>, Option<f64>),
    /// Push the whole impulse.
    Push,
    /// Change nothing. The rule is the judge's projection.
    Measure(Rule<'a>, At),
    /// Write the map of the source's impulse over the target's. The rule is the plain projection.
    Map(Rule<'a>, Map),
}

/// What a pass finds, if its action asks for it.
#[derive(Clone, Copy, Default)]
pub(super) struct Sums {
    pub(super) headway: f64,
    pub(super) measure: Measure,
}

impl std::ops::Add for Sums {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { headway: self.headway + other.headway, measure: self.measure + other.measure }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Rule<'a> {
    pub(super) relaxation: Relaxation,
    pub(super) projector: &'a Projector,
    pub(super) update: Update,
}

impl Rule<'_> {
    /// One block's impulse after the step, by scalar code.
    #[inline(always)]
    pub(super) fn apply<const B: usize>(
        self,
        (shape, steps): (&Shape, &Steps<B>),
        velocity: [f64; B],
        impulse: [f64; B],
    ) -> [f64; B] {
        let Self { relaxation, projector, .. } = self;
        match self.update {
            Update::AlartCurnier | Update::Diagonal => {
                relaxation.alart_curnier(projector, (shape, steps), velocity, impulse)
            }
            _ => relaxation.apply(projector, (shape, steps.normal), velocity, impulse),
        }
    }
}

/// The kinds of step.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Update {
    /// A projection, under a convex law.
    Nearest,
    /// A projection after Coulomb's shift.
    Shifted,
    /// The normal first, and then each group shortened to the new normal.
    AlartCurnier,
    /// A projection in which the normal has a metric of its own, under a convex law.
    Diagonal,
}

impl Update {
    pub(super) fn new(coulomb: bool, split: bool) -> Self {
        match (coulomb, split) {
            (false, false) => Self::Nearest,
            (true, false) => Self::Shifted,
            (true, true) => Self::AlartCurnier,
            (false, true) => Self::Diagonal,
        }
    }
}

/// Lines that a pass updates: in place, or from their values in `source`.
pub(super) struct Lines<'a> {
    pub(super) source: Option<&'a [Line]>,
    pub(super) target: &'a mut [Line],
}

impl<'a> Lines<'a> {
    pub(super) fn new(source: Option<&'a [f64]>, target: &'a mut [f64]) -> Self {
        Self { source: source.map(|source| source.as_chunks().0), target: target.as_chunks_mut().0 }
    }

    /// The values to start from.
    #[inline(always)]
    pub(super) fn read(&self) -> &[Line] {
        self.source.unwrap_or(self.target)
    }

    /// Splits off the first `count` lines.
    pub(super) fn take(&mut self, count: usize) -> Self {
        let source = self.source.as_mut().and_then(|source| source.split_off(..count));
        Self { source, target: self.target.split_off_mut(..count).unwrap_or_default() }
    }

    pub(super) fn reborrow(&mut self) -> Lines<'_> {
        Lines { source: self.source, target: self.target }
    }
}

/// One lane of some lines.
#[inline(always)]
pub(super) fn get_lane<const N: usize>(lines: &[Line; N], lane: usize) -> [f64; N] {
    std::array::from_fn(|row| lines[row][lane])
}

/// Writes one lane of some lines.
#[inline(always)]
pub(super) fn set_lane<const N: usize>(lines: &mut [Line; N], lane: usize, values: [f64; N]) {
    (0..N).for_each(|row| lines[row][lane] = values[row]);
}
