//! The corners of the patch in which two cuboids face each other, for eight pairs at a time.
//!
//! As in [`manifold`](super::manifold), the face that is more nearly square to the normal is the *base*,
//! and the other is cut to the part that lies over it. Lanes cannot hold lists of different lengths, so
//! every possible corner is worked out: the ends of what is left of each side, and the base's own corners.
#![allow(clippy::needless_range_loop, reason = "see the module `triples`")]

use fearless_simd::{f64x8, mask64x8, prelude::*};
use signorini_problem::triples::{Triple, along, dot, minus, opposite, scaled, select};

use super::cuboids::Cuboid;
use super::manifold::{FACING, OVERHANG};

/// A corner of the base may be outside the other face by this share of that. It is then not lost to
/// rounding when a side passes right through it.
const ROUNDING: f64 = 1e-9;
/// The corners of a face, in order around it.
const SIGNS: [[f64; 2]; 4] = [[-1.0, -1.0], [1.0, -1.0], [1.0, 1.0], [-1.0, 1.0]];

/// The two ends of each of four sides, and four corners.
pub(super) const CANDIDATES: usize = 12;

/// The points that may be corners of the patch in each lane.
pub(super) struct Patch<S: Simd> {
    normal: Triple<S>,
    base: Face<S>,
    /// Whether that is a face of the first box.
    on_first: mask64x8<S>,
    spots: [Spot<S>; CANDIDATES],
}

#[derive(Clone, Copy)]
struct Face<S: Simd> {
    middle: Triple<S>,
    /// The directions of its sides, and its normal either way.
    axes: [Triple<S>; 3],
    /// Half its sides, and the cosine of its tilt.
    sizes: Triple<S>,
}

/// A place over the base, as its two coordinates on that and the distance between the boxes there; and
/// whether it is a corner of the patch.
type Spot<S> = (Triple<S>, mask64x8<S>);

impl<S: Simd> Face<S> {
    /// The face of `cuboid` whose normal is nearest to `direction`.
    #[inline(always)]
    fn of(cuboid: &Cuboid<S>, direction: Triple<S>) -> Self {
        let (Cuboid { center, axes, halves }, own) = (*cuboid, cuboid.unturned(direction));
        let mut best = Self { middle: center, axes, sizes: halves };
        for k in 0..3 {
            let (p, q) = ((k + 1) % 3, (k + 2) % 3);
            let face = Self {
                middle: along(center, halves[k].copysign(own[k]), axes[k]),
                axes: [axes[p], axes[q], axes[k]],
                sizes: [halves[p], halves[q], own[k].abs()],
            };
            best = if k == 0 { face } else { face.or(face.sizes[2].simd_gt(best.sizes[2]), &best) };
        }
        best
    }

    /// Itself in the lanes of the `mask`, and `other` in the rest.
    #[inline(always)]
    fn or(mut self, mask: mask64x8<S>, other: &Self) -> Self {
        for k in 0..3 {
            self.axes[k] = select(mask, self.axes[k], other.axes[k]);
        }
        let middle = select(mask, self.middle, other.middle);
        Self { middle, sizes: select(mask, self.sizes, other.sizes), ..self }
    }
}

impl<S: Simd> Patch<S> {
    /// Of boxes that face each other along `normal`. `size` is the half thickness of the thinner.
    #[inline(always)]
    pub fn new([first, second]: &[Cuboid<S>; 2], normal: Triple<S>, size: f64x8<S>) -> Self {
        let (first, second) = (Face::of(first, normal), Face::of(second, opposite(normal)));
        let (on_first, zero) =
            (first.sizes[2].simd_ge(second.sizes[2]), f64x8::splat(size.simd, 0.0));
        let (base, other) = (first.or(on_first, &second), second.or(on_first, &first));

        // The other face seen along the normal: its middle, and the way from there to two of its sides.
        let [along_x, along_y, up] = base.axes;
        let slope = scaled(up, 1.0 / dot(up, normal));
        let mut seen = [
            minus(other.middle, base.middle),
            scaled(other.axes[0], other.sizes[0]),
            scaled(other.axes[1], other.sizes[1]),
        ];
        for vector in &mut seen {
            let above = dot(slope, *vector);
            let foot = along(*vector, -above, normal);
            *vector = [dot(along_x, foot), dot(along_y, foot), on_first.select(above, -above)];
        }

        let (halves, slack) = ([base.sizes[0], base.sizes[1]], size * OVERHANG);
        let (mut corners, mut spots) = ([normal; 4], [(normal, on_first); CANDIDATES]);
        for (corner, [s, t]) in corners.iter_mut().zip(SIGNS) {
            *corner = along(along(seen[0], zero + s, seen[1]), zero + t, seen[2]);
        }
        for k in 0..4 {
            [spots[2 * k], spots[2 * k + 1]] =
                cut([corners[k], corners[(k + 1) % 4]], halves, slack);
        }
        for (k, [s, t]) in SIGNS.into_iter().enumerate() {
            let (place, mut is_corner) = under(&seen, [halves[0] * s, halves[1] * t]);
            // A side that overhangs within the slack stands for the base's own.
            for &([x, y, _], is_end) in &spots[..8] {
                is_corner &=
                    !(is_end & (x - place[0]).abs().max((y - place[1]).abs()).simd_le(slack));
            }
            spots[8 + k] = (place, is_corner);
        }
        Self { normal, base, on_first, spots }
    }

    /// A candidate's point on the second box, its distance from the first, and whether it is a corner.
    #[inline(always)]
    pub fn candidate(&self, at: usize) -> (Triple<S>, f64x8<S>, mask64x8<S>) {
        let (([x, y, distance], is_corner), base) = (self.spots[at], &self.base);
        let foot = along(along(base.middle, x, base.axes[0]), y, base.axes[1]);
        let height = self.on_first.select(distance, f64x8::splat(x.simd, 0.0));
        (along(foot, height, self.normal), distance, is_corner & base.sizes[2].simd_ge(FACING))
    }
}

/// The ends of the part of a side that is over a base with these half sides. An end within `slack` of that
/// stays as it is, and the far one is then left to the next side.
#[inline(always)]
fn cut<S: Simd>(
    [from, to]: [Triple<S>; 2],
    halves: [f64x8<S>; 2],
    slack: f64x8<S>,
) -> [Spot<S>; 2] {
    let [zero, one] = [f64x8::splat(slack.simd, 0.0), f64x8::splat(slack.simd, 1.0)];
    let (mut enters, mut leaves, mut is_over) = (zero, one, mask64x8::splat(slack.simd, true));
    for axis in 0..2 {
        let rate = one / (to[axis] - from[axis]);
        for sign in [-1.0, 1.0] {
            let depths = [halves[axis] - from[axis] * sign, halves[axis] - to[axis] * sign];
            let is_out = [depths[0].simd_lt(-slack), depths[1].simd_lt(-slack)];
            // Only a side with one end outside needs it, and its rate is finite.
            let share = (is_out[0] ^ is_out[1]).select(depths[0] * rate * sign, zero);
            enters = is_out[0].select(enters.max(share), enters);
            leaves = is_out[1].select(leaves.min(share.max(zero)), leaves);
            is_over &= !(is_out[0] & is_out[1]);
        }
    }
    let side = minus(to, from);
    [
        (along(from, enters, side), is_over & enters.simd_le(leaves) & enters.simd_lt(one)),
        (along(from, leaves, side), is_over & enters.simd_lt(leaves) & leaves.simd_lt(one)),
    ]
}

/// The place of the base with these coordinates, which is a corner if the face `seen` is over it.
#[inline(always)]
fn under<S: Simd>(seen: &[Triple<S>; 3], [x, y]: [f64x8<S>; 2]) -> Spot<S> {
    let [middle, one, other] = *seen;
    let (offset, scale) =
        ([x - middle[0], y - middle[1]], 1.0 / (one[0] * other[1] - one[1] * other[0]));
    let s = (offset[0] * other[1] - offset[1] * other[0]) * scale;
    let t = (one[0] * offset[1] - one[1] * offset[0]) * scale;
    let is_within = s.abs().simd_le(1.0 + ROUNDING) & t.abs().simd_le(1.0 + ROUNDING);
    ([x, y, middle[2] + s * one[2] + t * other[2]], is_within)
}
