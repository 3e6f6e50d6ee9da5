//! Safe screening: a proof that contacts stay open, from the bodies alone.
//!
//! A contact's velocity is d plus what the impulses have done to its bodies. So if d opens it fast, it stays
//! open for as long as no body nearby has changed its twist by much. The envelope of a time step holds many
//! such *distant* contacts. They get a group of their own, the fastest first, and a sweep begins at the first
//! batch for which that bound fails. The iterates are those of a sweep that reads them all.

use fearless_simd::{f64x8, prelude::*};
use signorini_problem::Problem;
use signorini_sparse::groups::Groups;

use super::colouring::Entry;
use super::gather::spread;
use super::group::{HALF, Line};
use super::wide::inverse;
use crate::engine::state::LINE;

/// A contact is distant if it opens so many times faster than others close, in their quadratic mean. In
/// piles and silos at most a few in a hundred of those then carry a force.
const DISTANT: f64 = 2.0;
/// Fewer of them do not repay the lanes that a second group leaves empty.
const FEWEST: usize = 256;
/// They are sorted into so many tiers, of which four span a factor of two.
const TIERS: u64 = 32;
const TIER_SHIFT: u32 = f64::MANTISSA_DIGITS - 3;
/// The bound leaves this share of a contact's clearance to rounding.
const RESERVE: f64 = 1e-6;

/// Takes the distant ones out of these plain contacts, if that is worthwhile. Only speed depends on the choice.
pub(super) fn split_off_distant(entries: &mut Vec<Entry>, problem: &Problem) -> Vec<Entry> {
    if entries.len() < FEWEST {
        return Vec::new();
    }
    let opening = |&(block, _): &Entry| {
        let [normal, first, second] = block.take(problem.free_velocity());
        let mu = problem.cones()[block.owner()].mu().unwrap_or(0.0);
        normal - mu * (first * first + second * second).sqrt()
    };
    let (mut squares, mut closing, mut fastest) = (0.0, 0_u32, 0.0);
    let openings = Vec::from_iter(entries.iter().map(opening).inspect(|&speed| {
        (squares, closing) = (squares + speed.min(0.0).powi(2), closing + u32::from(speed < 0.0));
        fastest = speed.max(fastest);
    }));
    let least = DISTANT * (squares / f64::from(closing.max(1))).sqrt();
    let count = openings.iter().filter(|&&speed| speed > least).count();
    if count < FEWEST {
        return Vec::new();
    }
    // The bits of a positive number are nearly its logarithm. The other contacts come first, in their order.
    let tier = |&speed: &f64| {
        let below = fastest.to_bits().wrapping_sub(speed.to_bits()) >> TIER_SHIFT;
        (1 + below.min(TIERS - 1) as u32) * u32::from(speed > least)
    };
    let tiers = openings.iter().map(tier).zip(entries.iter().copied());
    *entries = Groups::sorted(1 + TIERS as usize, tiers).into_items();
    entries.split_off(entries.len() - count)
}

/// The share of a batch's clearance that the linear and the angular half of a body's line can take, for each
/// unit of their lengths.
#[derive(Clone, Copy)]
pub(super) struct Exposure([f64; 2]);

impl Exposure {
    pub(super) const BOUNDLESS: Self = Self([f64::INFINITY; 2]);

    /// From a contact in each lane: how far d is from any velocity that calls for an impulse, and the most
    /// that the two halves add to d. Those are zero in an empty lane.
    #[inline(always)]
    pub(super) fn new<S: Simd>(clearance: f64x8<S>, [linear, angular]: [f64x8<S>; 2]) -> Self {
        if !(clearance.simd_gt(0.0) | linear.simd_eq(0.0)).all_true() {
            return Self::BOUNDLESS;
        }
        let unit = inverse(clearance);
        Self([(linear * unit).reduce_max(), (angular * unit).reduce_max()])
    }

    /// Whether no step gives the batch an impulse if it has none, given the [`lengths`] of the bodies.
    #[inline(always)]
    pub(super) fn is_safe(self, lengths: [f64; 2]) -> bool {
        self.0[0] * lengths[0] + self.0[1] * lengths[1] < 1.0 - RESERVE
    }
}

/// Bounds on the two halves of the lines of all these `bodies`. If `weighted`, each half is first multiplied
/// by the weight that ends it.
#[inline(always)]
pub(super) fn lengths<S: Simd>(simd: S, bodies: &[Line], weighted: bool) -> [f64; 2] {
    let mut largest = f64x8::splat(simd, 0.0);
    // A compiler that sees the weights in the lines reads each line in pieces.
    for (line, weights) in bodies.iter().zip(std::hint::black_box(bodies)) {
        let mut own = f64x8::load_array_ref(simd, line);
        if weighted {
            own *= spread(own, [weights[HALF - 1], weights[LINE - 1]]);
        }
        largest = largest.max(own.abs());
    }
    // The floor keeps a square from vanishing.
    let largest = largest.max(f64::MIN_POSITIVE.sqrt());
    let [u, v, w, _, x, y, z, _] = *(largest * largest);
    [(u + v + w).sqrt(), (x + y + z).sqrt()]
}
