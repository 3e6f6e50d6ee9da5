//! The narrow phase of solids with edges, eight pairs at a time.
//!
//! In a pile of angular bodies, the balls of the broad phase overlap for about three pairs for each that
//! has a contact. A box around each solid rules out the rest. Where both are cuboids, those boxes also
//! give the contacts, unless the pair is in one of the rare cases that only [`Detector::narrow`] covers.
#![allow(clippy::needless_range_loop, reason = "see the module `triples`")]

use std::array::from_fn;

use fearless_simd::{Level, dispatch, f64x8, prelude::*};
use signorini_problem::parallel;
use signorini_problem::triples::{LANES, dot, gather, minus, norm, plus, unload};

use super::collider::INNER_BALL;
use super::cuboids::{Axes, Cuboid, Way};
use super::manifold::{Spots, for_each_distinct};
use super::pairs::Detector;
use super::patches::{CANDIDATES, Patch};
use super::path::TOUCHING;
use super::{Collidable, Contact, Convex, Geometry, Touch};
use crate::Vector;

/// A box reaches this share of its solid's radius further than it must. The narrow phase takes a hull's
/// faces as flat, and so may find a gap a little less than it is.
const TOLERANCE: f64 = 1e-3;

/// The box around a collider.
pub(super) struct Bounds {
    center: [f64; 3],
    axes: [[f64; 3]; 3],
    halves: [f64; 3],
    /// Two solids have no contact if they are farther apart than the sum of these.
    reach: f64,
    /// How far its surface may leave the path of its centre.
    stray: f64,
    is_cuboid: bool,
}

/// A pair of colliders in each lane, the lesser first.
type Pairs = [[u32; 2]; LANES];

/// The contacts of a pair of cuboids in each lane.
#[derive(Default)]
struct Found {
    /// A bit for each lane that is settled here.
    settled: u64,
    normal: [[f64; LANES]; 3],
    size: [f64; LANES],
    /// Each candidate's point and distance, and then those of the closest point.
    spots: [[[f64; LANES]; 4]; CANDIDATES + 1],
    /// For each of those, a bit for each lane in which it is within reach.
    reached: u128,
}

impl Bounds {
    /// Of a wall, and of a sphere, whose own test is as fast.
    const NONE: Self = Self {
        center: [0.0; 3],
        axes: [[0.0; 3]; 3],
        halves: [0.0; 3],
        reach: f64::INFINITY,
        stray: 0.0,
        is_cuboid: false,
    };
}

impl<S: Collidable> Detector<'_, S> {
    /// The box of each collider; none unless a movable shape may have edges.
    pub(super) fn boxes(&self) -> Vec<Bounds> {
        let bounds = |index: usize| {
            let (shape, (collider, state)) = (&self.placed[index], self.shape(index as u32));
            let (Geometry::Convex(convex), false) = (&collider.geometry, shape.is_sphere) else {
                return Bounds::NONE;
            };
            let stray = shape.slack + self.turn(shape).norm() * shape.radius;
            let reach = stray.max(0.5 * shape.envelope) + (shape.travel - self.drift).norm();
            Bounds {
                center: shape.center.into(),
                axes: collider.pose(state).rotation.to_rotation_matrix().into_inner().into(),
                halves: convex.extents().into(),
                reach: reach + TOLERANCE * shape.radius,
                stray,
                is_cuboid: matches!(convex, Convex::Polytope(it) if it.halves().is_some()),
            }
        };
        let any = self.placed.iter().any(|shape| shape.is_movable && !shape.is_sphere);
        parallel::map(if any { self.placed.len() } else { 0 }, bounds)
    }

    /// Adds the contacts of these `pairs` in their order, given the `boxes`.
    pub(super) fn narrow_boxed(
        &self,
        boxes: &[Bounds],
        mut pairs: Vec<[u32; 2]>,
        contacts: &mut Vec<Contact>,
    ) {
        let placed = |at: u32| &self.placed[at as usize];
        let acts =
            |&[one, other]: &[u32; 2]| self.acting_bodies(placed(one), placed(other)).is_some();
        pairs.retain(acts);
        let (level, mut near) = (Level::new(), 0);
        for first in (0..pairs.len()).step_by(LANES) {
            let own = in_lanes(&pairs[first..]);
            let is_boxed =
                |pair: &[u32; 2]| pair.iter().all(|&at| boxes[at as usize].reach.is_finite());
            let distant = match own.iter().any(is_boxed) {
                true => dispatch!(level, simd => distant(simd, boxes, &own)),
                false => 0,
            };
            for lane in 0..LANES.min(pairs.len() - first) {
                pairs[near] = own[lane];
                near += usize::from(distant >> lane & 1 == 0);
            }
        }
        let mut found = Found::default();
        for chunk in pairs[..near].chunks(LANES) {
            let are_cuboids = |pair: &[u32; 2]| pair.iter().all(|&at| boxes[at as usize].is_cuboid);
            if !chunk.iter().any(are_cuboids) {
                chunk.iter().for_each(|&pair| self.narrow(pair, 0.0, contacts));
                continue;
            }
            dispatch!(level, simd => self.find(simd, boxes, &in_lanes(chunk), &mut found));
            for (lane, &pair) in chunk.iter().enumerate() {
                if are_cuboids(&pair) && found.settled >> lane & 1 == 1 {
                    let bodies = [placed(pair[0]).body, placed(pair[1]).body];
                    found.for_each(lane, |touch| contacts.push(Contact::new(bodies, pair, touch)));
                } else {
                    self.narrow(pair, 0.0, contacts);
                }
            }
        }
    }

    /// The contacts of pairs of cuboids, where [`narrow`](Self::narrow) would take them from the present poses
    /// and add none for the inner ball.
    #[inline(always)]
    fn find<V: Simd>(&self, simd: V, boxes: &[Bounds], pairs: &Pairs, found: &mut Found) {
        let bounds = |lane: usize| pairs[lane].map(|at| &boxes[at as usize]);
        let [x, y, z, reach, size, inner] = gather(simd, |lane| {
            let [first, second] = pairs[lane].map(|at| &self.placed[at as usize]);
            let [own, other] =
                bounds(lane).map(|it| it.halves[0].min(it.halves[1]).min(it.halves[2]));
            let reach =
                self.envelope(pairs[lane]).max(bounds(lane)[0].stray + bounds(lane)[1].stray);
            let travel = second.travel - first.travel;
            [travel.x, travel.y, travel.z, reach, own.min(other), INNER_BALL * other]
        });
        let (origin, cuboids) = cuboids(simd, boxes, pairs);
        let Way { axis, point, is_settled } = Way::new(&cuboids, &Axes::new(&cuboids), size);
        let (limit, closing) = (reach + norm([x, y, z]), -dot(axis.normal, [x, y, z]));
        let meets_later = axis.distance.simd_gt(size * TOUCHING) & axis.distance.simd_lt(closing);
        let needs_inner_ball = (limit - axis.distance.min(0.0)).simd_gt(inner);
        let (widest, is_near) = (reach + closing.max(0.0), axis.distance.simd_le(limit));
        found.settled = ((is_settled & !meets_later | !is_near) & !needs_inner_ball).to_bitmask();

        let is_reached = axis.distance.simd_le(widest) & is_near;
        (found.normal, found.size, found.reached) = (unload(axis.normal), *size, 0);
        found.set(CANDIDATES, (plus(origin, point), axis.distance), is_reached.to_bitmask());
        let patch = Patch::new(&cuboids, axis.normal, size);
        for at in 0..CANDIDATES {
            let (point, distance, is_corner) = patch.candidate(at);
            let counts = is_reached & is_corner & distance.simd_le(widest);
            found.set(at, (plus(origin, point), distance), counts.to_bitmask());
        }
    }
}

impl Found {
    #[inline(always)]
    fn set<S: Simd>(&mut self, at: usize, spot: ([f64x8<S>; 3], f64x8<S>), lanes: u64) {
        let ([x, y, z], distance) = spot;
        self.spots[at] = unload([x, y, z, distance]);
        self.reached |= u128::from(lanes) << (LANES * at);
    }

    /// Gives `emit` the contacts in one lane.
    #[inline(always)]
    fn for_each(&self, lane: usize, mut emit: impl FnMut(Touch)) {
        const FIRST_LANE: u128 = u128::MAX / 0xFF;
        let spot = |at: usize| {
            let [x, y, z, distance] = &self.spots[at];
            (Vector::new(x[lane], y[lane], z[lane]), distance[lane])
        };
        let (own, closest) = (self.reached >> lane & FIRST_LANE, 1 << (LANES * CANDIDATES));
        if own & closest == 0 {
            return;
        }
        let (mut corners, mut spots) = (own ^ closest, Spots::new());
        while corners != 0 {
            spots.push(spot(corners.trailing_zeros() as usize / LANES));
            corners &= corners - 1;
        }
        let normal = Vector::from_fn(|k, _| self.normal[k][lane]);
        for_each_distinct(&mut spots, spot(CANDIDATES), self.size[lane], |(point, distance)| {
            emit(Touch::of_ball(point, 0.0, normal, distance));
        });
    }
}

/// The first of these `pairs`. Spare lanes repeat the last.
#[inline(always)]
fn in_lanes(pairs: &[[u32; 2]]) -> Pairs {
    from_fn(|lane| {
        let [one, other] = pairs[lane.min(pairs.len() - 1)];
        [one.min(other), one.max(other)]
    })
}

/// The centre of each first box, and both boxes measured from there.
#[inline(always)]
fn cuboids<S: Simd>(simd: S, boxes: &[Bounds], pairs: &Pairs) -> ([f64x8<S>; 3], [Cuboid<S>; 2]) {
    let bounds = |lane: usize, side: usize| &boxes[pairs[lane][side] as usize];
    let origin = gather(simd, |lane| bounds(lane, 0).center);
    let mut both = [Cuboid { center: origin, axes: [origin; 3], halves: origin }; 2];
    for side in 0..2 {
        both[side].center = minus(gather(simd, |lane| bounds(lane, side).center), origin);
        both[side].halves = gather(simd, |lane| bounds(lane, side).halves);
        for k in 0..3 {
            both[side].axes[k] = gather(simd, |lane| bounds(lane, side).axes[k]);
        }
    }
    (origin, both)
}

/// A bit for each pair that is out of reach.
#[inline(always)]
fn distant<S: Simd>(simd: S, boxes: &[Bounds], pairs: &Pairs) -> u64 {
    let [reach] =
        gather(simd, |lane| [pairs[lane].iter().map(|&at| boxes[at as usize].reach).sum()]);
    Axes::new(&cuboids(simd, boxes, pairs).1).distance().simd_gt(reach).to_bitmask()
}
