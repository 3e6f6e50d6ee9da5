//! One node's part of a subproblem, in which its compliance r is at least σ:
//!
//! ```text
//! γ = w·Π(z)        z = w·((r − R)·γ⁻ − u)        w = 1/√r        u = Nλ + d
//! ```

use std::array::from_fn;

use signorini_problem::{Projector, Shape};
use signorini_sparse::block::apply;

use crate::arithmetic::{dot, minus, plus, times};
use crate::operator::System;

/// Compliances that differ by this share are equal but for the rounding of their scaling.
const ROUNDING: f64 = 1e-13;

/// What each Newton step reads.
pub(super) struct Term<const B: usize> {
    /// λ, z and `Π(z)`.
    pub(super) dual: [f64; B],
    pub(super) trial: [f64; B],
    pub(super) image: [f64; B],
    /// w, and the cone in the variables `γ/w`.
    pub(super) weight: [f64; B],
    pub(super) shape: Shape,
}

/// The impulses γ⁻ that the proximal term pulls towards, and its weight `r − R`.
pub(super) struct Anchor<const B: usize> {
    pub(super) centre: [f64; B],
    pub(super) proximal: [f64; B],
}

impl<const B: usize> Anchor<B> {
    pub(super) fn is_slack(&self) -> bool {
        self.proximal == [0.0; B]
    }
}

impl<const B: usize> Term<B> {
    /// From λ, u and γ⁻.
    #[inline(always)]
    pub(super) fn new(
        system: &System<'_, B>,
        node: usize,
        [dual, velocity, centre]: [[f64; B]; 3],
        sigma: f64,
    ) -> (Self, Anchor<B>) {
        let (own, given) = (&system.nodes[node], system.compliance(node));
        let is_level = (1..B).all(|row| row >= own.rows || given[row] == given[0]);
        let mut total = given.map(|given| if given > sigma { given } else { sigma });
        let (shape, weight) = if is_level && !matches!(own.shape, Shape::Interval { .. }) {
            (own.shape, [1.0 / total[0].sqrt(); B])
        } else {
            total = own.shape.rounded().map_or(total, |round| round.level(total));
            let roots = total.map(f64::sqrt);
            (own.shape.scaled(&roots), roots.map(f64::recip))
        };
        // The rows that pad a node need no proximal term, and any weight.
        let is_bare =
            |row: usize| row >= own.rows || total[row] - given[row] <= ROUNDING * given[row];
        let proximal = from_fn(|row| if is_bare(row) { 0.0 } else { total[row] - given[row] });
        let trial = times(&weight, &minus(&times(&proximal, &centre), &velocity));
        let image = system.projector.nearest(&shape, trial);
        (Self { dual, trial, image, weight, shape }, Anchor { centre, proximal })
    }

    /// u.
    #[inline(always)]
    pub(super) fn velocity(&self, anchor: &Anchor<B>) -> [f64; B] {
        from_fn(|k| anchor.proximal[k] * anchor.centre[k] - self.trial[k] / self.weight[k])
    }

    /// `γ − λ`.
    #[inline(always)]
    pub(super) fn miss(&self) -> [f64; B] {
        minus(&times(&self.weight, &self.image), &self.dual)
    }

    /// What a [`Ray`](super::Ray) gives, for any shape.
    pub(super) fn probe(&self, projector: &Projector, along: &[f64; B], length: f64) -> [f64; 2] {
        let z = plus(&self.trial, -length, along);
        let bend = projector.derivative(&self.shape, &z).map(|it| dot(along, &apply(&it, along)));
        [dot(along, &projector.nearest(&self.shape, z)), bend.unwrap_or(0.0)]
    }
}
