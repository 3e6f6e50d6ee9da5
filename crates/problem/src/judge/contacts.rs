//! The judge's sums over plain contacts under a round law, eight at a time.
//!
//! It is the [projector's error](crate::Projector::error) without its branches, which a pile of contacts that
//! stick, slide and open at random would mispredict.

use std::ops::Range;

use fearless_simd::{Level, dispatch, f64x8, prelude::*};

use super::{Judge, Norms, Point};
use crate::Cone;
use crate::triples::{LANES, Triple, dot, gather, minus, scaled};

/// [`Norms`] in each lane.
struct Sums<S: Simd> {
    squares: f64x8<S>,
    largest: f64x8<S>,
    speed: f64x8<S>,
}

impl<S: Simd> Sums<S> {
    #[inline(always)]
    fn new(zero: f64x8<S>) -> Self {
        Self { squares: zero, largest: zero, speed: zero }
    }

    #[inline(always)]
    fn add(&mut self, root: f64x8<S>, part: Triple<S>) {
        let (squares, largest) =
            (dot(part, part), part[0].abs().max(part[1].abs()).max(part[2].abs()));
        let size = squares.simd_lt(f64::MIN_POSITIVE).select(largest, squares.sqrt());
        self.squares += squares;
        (self.largest, self.speed) = (self.largest.max(largest), self.speed.max(root * size));
    }

    #[inline(always)]
    fn total(self) -> Norms {
        let Self { squares, largest, speed } = self;
        Norms {
            squares: squares.reduce_sum(),
            largest: largest.reduce_max(),
            speed: speed.reduce_max(),
        }
    }
}

impl Judge<'_> {
    /// How many of these `cones`, from the first on, [`contact_sums`](Self::contact_sums) can take.
    #[inline]
    pub(super) fn contacts_in_lanes(&self, cones: Range<usize>) -> usize {
        let is_plain =
            |&index: &usize| matches!(self.problem.cones()[index], Cone::Friction { .. });
        let known = self.plain.clamp(cones.start, cones.end);
        let count = || known - cones.start + (known..cones.end).take_while(is_plain).count();
        if self.projector.edges().is_empty() { count() / LANES * LANES } else { 0 }
    }

    /// The [sums](Self::sums) over those, which start at `row`.
    pub(super) fn contact_sums(
        &self,
        cones: Range<usize>,
        row: usize,
        point: Point<'_>,
    ) -> [Norms; 2] {
        dispatch!(Level::new(), simd => self.sum_lanes(simd, cones, row, point))
    }

    #[inline(always)]
    fn sum_lanes<S: Simd>(
        &self,
        simd: S,
        cones: Range<usize>,
        mut row: usize,
        (impulses, velocities): Point<'_>,
    ) -> [Norms; 2] {
        let (zero, unit) = (f64x8::splat(simd, 0.0), f64x8::splat(simd, self.per_unit));
        let (mut errors, mut sizes) = (Sums::new(zero), Sums::new(zero));
        let all = self.problem.cones();
        let only = all.only().and_then(|cone| cone.mu());
        for first in cones.step_by(LANES) {
            let [mu] = match only {
                Some(mu) => [f64x8::splat(simd, mu)],
                None => gather(simd, |lane| [all[first + lane].mu().unwrap_or(0.0)]),
            };
            let root = f64x8::load_array(simd, self.roots.of_contacts(row));
            let [normal, first, second] = rows(simd, &velocities[row..]);
            let y = scaled([normal / root, first / root, second / root], unit);
            let x = match impulses {
                Some(all) => scaled(scaled(rows(simd, &all[row..]), root), unit),
                None => [zero; 3],
            };
            let shift = if self.projector.is_coulomb() { mu * tangent_length(y) } else { zero };
            errors.add(root, minus(x, nearest(mu, minus(x, [y[0] + shift, y[1], y[2]]))));
            sizes.add(root, if impulses.is_some() { x } else { [y[0].min(zero), y[1], y[2]] });
            row += 3 * LANES;
        }
        [errors.total(), sizes.total()]
    }
}

/// The first eight contacts' parts of a vector.
#[inline(always)]
fn rows<S: Simd>(simd: S, vector: &[f64]) -> Triple<S> {
    let own = &vector.as_chunks().0[..LANES];
    gather(
        simd,
        #[inline(always)]
        |lane| own[lane],
    )
}

#[inline(always)]
fn tangent_length<S: Simd>(z: Triple<S>) -> f64x8<S> {
    (z[1] * z[1] + z[2] * z[2]).sqrt()
}

/// The projection on the round cone.
#[inline(always)]
fn nearest<S: Simd>(mu: f64x8<S>, z: Triple<S>) -> Triple<S> {
    let (length, beside) = (tangent_length(z), mu * mu + 1.0);
    let normal = length.simd_gt(mu * z[0]).select((z[0] + mu * length) / beside, z[0]).max(0.0);
    let (is_outside, shrink) = (length.simd_gt(mu * normal), mu * normal / length);
    [normal, is_outside.select(z[1] * shrink, z[1]), is_outside.select(z[2] * shrink, z[2])]
}
