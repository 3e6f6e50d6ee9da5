//! Arithmetic on eight lanes, under the rules of [`triples`](signorini_problem::triples).
#![allow(clippy::needless_range_loop)]

use fearless_simd::{f64x8, prelude::*};
pub(super) use signorini_problem::triples::{Triple, cross, dot, load, norm};

/// Whether every lane of every vector is zero.
#[inline(always)]
pub(super) fn is_zero<S: Simd, const N: usize>(vectors: [f64x8<S>; N]) -> bool {
    let mut zero = vectors[0].simd_eq(0.0);
    for k in 1..N {
        zero &= vectors[k].simd_eq(0.0);
    }
    zero.all_true()
}

/// `a·x + b·y`.
#[inline(always)]
pub(super) fn mix<S: Simd>(a: f64x8<S>, x: Triple<S>, b: f64x8<S>, y: Triple<S>) -> Triple<S> {
    [a * x[0] + b * y[0], a * x[1] + b * y[1], a * x[2] + b * y[2]]
}

/// `x − scale·y`.
#[inline(always)]
pub(super) fn less<S: Simd>(x: Triple<S>, scale: f64x8<S>, y: Triple<S>) -> Triple<S> {
    [x[0] - scale * y[0], x[1] - scale * y[1], x[2] - scale * y[2]]
}

/// The component of `x` along a unit `normal`, and the rest of `x`.
#[inline(always)]
pub(super) fn split<S: Simd>(x: Triple<S>, normal: Triple<S>) -> (f64x8<S>, Triple<S>) {
    let along = dot(x, normal);
    (along, less(x, along, normal))
}

/// `1/x`, or zero in an empty lane.
#[inline(always)]
pub(super) fn inverse<S: Simd>(x: f64x8<S>) -> f64x8<S> {
    x.simd_gt(0.0).select(1.0 / x, f64x8::splat(x.simd, 0.0))
}

/// The factor that shortens a vector of this `length` to at most `radius`.
#[inline(always)]
pub(super) fn shrink<S: Simd>(length: f64x8<S>, radius: f64x8<S>) -> f64x8<S> {
    radius / length.max(f64::MIN_POSITIVE).max(radius)
}

/// The normal part of the nearest point of a round cone, to a point with this `normal` part and
/// tangents of this `length`.
#[inline(always)]
pub(super) fn nearest_normal<S: Simd>(
    normal: f64x8<S>,
    length: f64x8<S>,
    mu: f64x8<S>,
) -> f64x8<S> {
    let on_surface = (normal + mu * length) * (1.0 / (mu * mu + 1.0));
    normal.max(0.0).max(on_surface)
}

/// The same in the metric of these `steps`: the normal's, and the tangents'.
#[inline(always)]
pub(super) fn nearest_normal_by_steps<S: Simd>(
    normal: f64x8<S>,
    length: f64x8<S>,
    mu: f64x8<S>,
    steps: Triple<S>,
) -> f64x8<S> {
    let (pull, other) = (mu * steps[0], steps[1].max(f64::MIN_POSITIVE));
    normal.max(0.0).max((normal * other + pull * length) * (1.0 / (other + pull * mu)))
}

/// The same for three groups, of which the last two take the third step. With `pull` for μ times the
/// group's weight in the metric, where the normal's is 1, it is the root of
/// `n = z_n + Σ pull·max(0, length − μ·n)`. That is the greatest of the roots with each set of groups
/// taken as slipping.
#[inline(always)]
pub(super) fn nearest_normal_of_three<S: Simd>(
    normal: f64x8<S>,
    lengths: Triple<S>,
    mu: Triple<S>,
    steps: Triple<S>,
) -> f64x8<S> {
    let tangents = steps[0] / steps[1].max(f64::MIN_POSITIVE);
    let moments = steps[0] / steps[2].max(f64::MIN_POSITIVE);
    let pulls = [mu[0] * tangents, mu[1] * moments, mu[2] * moments];
    let one = f64x8::splat(normal.simd, 1.0);
    let (mut sums, mut slopes, mut greatest) = ([normal; 8], [one; 8], normal.max(0.0));
    for group in 0..3 {
        let (sum, slope) = (pulls[group] * lengths[group], pulls[group] * mu[group]);
        for others in 0..1 << group {
            let set = others | 1 << group;
            (sums[set], slopes[set]) = (sums[others] + sum, slopes[others] + slope);
            greatest = greatest.max(sums[set] / slopes[set]);
        }
    }
    greatest
}
