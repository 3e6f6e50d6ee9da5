//! The separation of two cuboids in closed form, for eight pairs at a time.
//!
//! The best of fifteen axes is exact if the features that it stands for face each other: a corner and a
//! face, or two edges that cross. Boxes that are apart may also be nearest at a corner and an edge.
#![allow(clippy::needless_range_loop, reason = "see the module `triples`")]

use fearless_simd::{Level, dispatch, f64x8, mask64x8, prelude::*};
use signorini_problem::triples::{
    Triple, along, cross, dot, minus, norm, opposite, scaled, select, splat,
};

use super::convex::Solid;
use super::separation::{CLEARANCE, NO_GAIN, Separation};
use crate::Vector;

/// Edges are parallel, and give no axis, while the squared sine of their angle is below this.
const PARALLEL: f64 = 1e-8;
/// So many corners are tried as the nearest, of each box in turn.
const CORNERS: usize = 4;

/// The closed form does not cover this pose, as when level faces overhang each other on all sides.
pub(super) struct Unsettled;

/// A box in each lane.
#[derive(Clone, Copy)]
pub(super) struct Cuboid<S: Simd> {
    pub center: Triple<S>,
    pub axes: [Triple<S>; 3],
    pub halves: Triple<S>,
}

/// A direction from the first box towards the second, and how far apart they are along it.
#[derive(Clone, Copy)]
pub(super) struct Axis<S: Simd> {
    pub normal: Triple<S>,
    pub distance: f64x8<S>,
}

/// The best direction across a face of each box, and across an edge of each.
pub(super) struct Axes<S: Simd> {
    faces: [Axis<S>; 2],
    crossing: Axis<S>,
    /// The direction of those two edges, and half their lengths.
    edges: [(Triple<S>, f64x8<S>); 2],
}

/// The shortest way between two boxes, or out of their overlap.
pub(super) struct Way<S: Simd> {
    /// Where it is not settled, the distance is a lower bound.
    pub axis: Axis<S>,
    /// Its end on the second box.
    pub point: Triple<S>,
    pub is_settled: mask64x8<S>,
}

/// As [`separate`](super::separation::separate), for one pair of boxes with these half edges.
pub(super) fn separate(
    solids: [&Solid; 2],
    halves: [Vector; 2],
    size: f64,
    limit: f64,
) -> Result<Option<Separation>, Unsettled> {
    let origin = solids[0].center;
    dispatch!(Level::new(), simd => {
        let first = Cuboid::splat(simd, solids[0], &origin, halves[0]);
        let boxes = [first, Cuboid::splat(simd, solids[1], &origin, halves[1])];
        let axes = Axes::new(&boxes);
        if axes.distance()[0] > limit {
            return Ok(None);
        }
        let Way { axis, point, is_settled } = Way::new(&boxes, &axes, f64x8::splat(simd, size));
        if !is_settled.any_true() {
            return Err(Unsettled);
        }
        let [normal, point] = [axis.normal, point].map(|it| Vector::from_fn(|k, _| it[k][0]));
        let closest = (origin + point, axis.distance[0]);
        Ok((closest.1 <= limit).then_some(Separation { normal, closest }))
    })
}

impl<S: Simd> Cuboid<S> {
    /// The same in every lane, measured from `origin`.
    #[inline(always)]
    fn splat(simd: S, solid: &Solid, origin: &Vector, halves: Vector) -> Self {
        let [x, y, z] = solid.axes.data.0;
        Self {
            center: splat(simd, (solid.center - origin).into()),
            axes: [splat(simd, x), splat(simd, y), splat(simd, z)],
            halves: splat(simd, halves.into()),
        }
    }

    /// A direction in its own axes.
    #[inline(always)]
    pub fn unturned(&self, direction: Triple<S>) -> Triple<S> {
        [dot(self.axes[0], direction), dot(self.axes[1], direction), dot(self.axes[2], direction)]
    }

    /// The point that has these coordinates in it.
    #[inline(always)]
    fn placed(&self, [x, y, z]: Triple<S>) -> Triple<S> {
        along(along(along(self.center, x, self.axes[0]), y, self.axes[1]), z, self.axes[2])
    }

    /// The coordinates of its corner that is farthest along `direction`.
    #[inline(always)]
    fn corner(&self, direction: Triple<S>) -> Triple<S> {
        let ([a, b, c], [x, y, z]) = (self.halves, self.unturned(direction));
        [a.copysign(x), b.copysign(y), c.copysign(z)]
    }

    /// Its point that is nearest to `point`.
    #[inline(always)]
    fn nearest(&self, point: Triple<S>) -> Triple<S> {
        let mut own = self.unturned(minus(point, self.center));
        for k in 0..3 {
            own[k] = own[k].abs().min(self.halves[k]).copysign(own[k]);
        }
        self.placed(own)
    }

    /// How far `point` is outside it, along the worst of its axes.
    #[inline(always)]
    fn excess(&self, point: Triple<S>) -> f64x8<S> {
        let ([a, b, c], [x, y, z]) = (self.halves, self.unturned(minus(point, self.center)));
        (x.abs() - a).max(y.abs() - b).max(z.abs() - c)
    }
}

impl<S: Simd> Axis<S> {
    /// Itself in the lanes of the `mask`, and `other` in the rest.
    #[inline(always)]
    fn or(self, mask: mask64x8<S>, other: Self) -> Self {
        let distance = mask.select(self.distance, other.distance);
        Self { normal: select(mask, self.normal, other.normal), distance }
    }
}

/// The direction of `normal` in which box `side` faces the other.
#[inline(always)]
fn outward<S: Simd>(side: usize, normal: Triple<S>) -> Triple<S> {
    if side == 0 { normal } else { opposite(normal) }
}

impl<S: Simd> Axes<S> {
    #[inline(always)]
    pub fn new(boxes @ [first, second]: &[Cuboid<S>; 2]) -> Self {
        let between = minus(second.center, first.center);
        let (zero, centers) = (
            f64x8::splat(between[0].simd, 0.0),
            [first.unturned(between), second.unturned(between)],
        );
        // Between axis i of the first box and axis j of the second.
        let (mut cosines, mut spans) = ([between; 3], [between; 3]);
        for i in 0..3 {
            cosines[i] = second.unturned(first.axes[i]);
            spans[i] = [cosines[i][0].abs(), cosines[i][1].abs(), cosines[i][2].abs()];
        }

        let none = Axis { normal: between, distance: zero - f64::INFINITY };
        let mut faces = [none; 2];
        for side in 0..2 {
            for k in 0..3 {
                let span =
                    if side == 0 { spans[k] } else { [spans[0][k], spans[1][k], spans[2][k]] };
                let (own, center) = (&boxes[side], centers[side][k]);
                let distance = center.abs() - own.halves[k] - dot(span, boxes[1 - side].halves);
                let face =
                    Axis { normal: scaled(own.axes[k], (zero + 1.0).copysign(center)), distance };
                faces[side] = face.or(distance.simd_gt(faces[side].distance), faces[side]);
            }
        }

        // The squares of the distances, with their signs, order as they do and take no root.
        let (mut edges, mut best, center) = ([(between, zero); 2], none.distance, centers[0]);
        for i in 0..3 {
            for j in 0..3 {
                let ([p, q], [r, s]) = ([(i + 1) % 3, (i + 2) % 3], [(j + 1) % 3, (j + 2) % 3]);
                let square = cosines[p][j] * cosines[p][j] + cosines[q][j] * cosines[q][j];
                let apart = (center[q] * cosines[p][j] - center[p] * cosines[q][j]).abs()
                    - (first.halves[p] * spans[q][j] + first.halves[q] * spans[p][j])
                    - (second.halves[r] * spans[i][s] + second.halves[s] * spans[i][r]);
                let measure = apart * apart.abs() / square;
                let is_better = square.simd_gt(PARALLEL) & measure.simd_gt(best);
                best = is_better.select(measure, best);
                for (side, k) in [(0, i), (1, j)] {
                    edges[side].0 = select(is_better, boxes[side].axes[k], edges[side].0);
                    edges[side].1 = is_better.select(boxes[side].halves[k], edges[side].1);
                }
            }
        }
        let across = cross(edges[0].0, edges[1].0);
        let normal = scaled(across, (1.0 / norm(across)).copysign(dot(across, between)));
        Self { faces, crossing: Axis { normal, distance: best.abs().sqrt().copysign(best) }, edges }
    }

    /// The boxes are at least so far apart.
    #[inline(always)]
    pub fn distance(&self) -> f64x8<S> {
        self.faces[0].distance.max(self.faces[1].distance).max(self.crossing.distance)
    }

    /// `axis`, unless a face is within `tie` of it. A face's normal is exact.
    #[inline(always)]
    fn or_face(&self, mut axis: Axis<S>, tie: f64x8<S>) -> Axis<S> {
        let least = axis.distance - tie;
        for face in [self.faces[1], self.faces[0]] {
            axis = face.or(face.distance.simd_ge(least), axis);
        }
        axis
    }

    /// Where the second box's edge passes the first's, seen along their normal, and whether it does.
    #[inline(always)]
    fn passing(&self, boxes: &[Cuboid<S>; 2]) -> (Triple<S>, mask64x8<S>) {
        let ([(own, own_half), (other, other_half)], mut middles) =
            (self.edges, [self.edges[0].0; 2]);
        for side in 0..2 {
            let (solid, edge) = (&boxes[side], self.edges[side].0);
            let corner = solid.placed(solid.corner(outward(side, self.crossing.normal)));
            middles[side] = along(corner, dot(edge, minus(solid.center, corner)), edge);
        }
        let (between, cosine) = (minus(middles[1], middles[0]), dot(own, other));
        let way = (cosine * dot(own, between) - dot(other, between)) / (1.0 - cosine * cosine);
        let is_within = way.abs().simd_le(other_half)
            & (dot(own, between) + cosine * way).abs().simd_le(own_half);
        (along(middles[1], way, other), is_within)
    }
}

impl<S: Simd> Way<S> {
    /// `size` is the half thickness of the thinner box.
    #[inline(always)]
    pub fn new(boxes: &[Cuboid<S>; 2], axes: &Axes<S>, size: f64x8<S>) -> Self {
        let (best, tie) = (axes.distance(), size * NO_GAIN);
        let start = axes.or_face(Axis { distance: best, ..axes.crossing }, tie * 0.0);
        let is_settled = mask64x8::splat(size.simd, false);
        let mut way = Self { axis: start, point: start.normal, is_settled };
        for side in 0..2 {
            let (face, other) = (axes.faces[side], &boxes[1 - side]);
            let down = outward(1 - side, face.normal);
            let corner = other.placed(other.corner(down));
            let foot = along(corner, face.distance, down);
            let is_over = face.distance.simd_ge(best - tie) & boxes[side].excess(foot).simd_le(tie);
            way.settle(is_over, face, if side == 0 { corner } else { foot });
        }
        let (point, passes) = axes.passing(boxes);
        let crosses = passes & axes.crossing.distance.simd_ge(best - tie);
        way.settle(crosses, axes.or_face(axes.crossing, tie), point);

        // A corner is the nearest point of its box if it is also the farthest along its own way.
        let (mut normal, mut is_clear) = (start.normal, best.simd_gt(0.0));
        for trial in 0..CORNERS {
            if !(is_clear & !way.is_settled).any_true() {
                break;
            }
            let (side, own) = (trial % 2, &boxes[trial % 2]);
            let signs = own.corner(outward(side, normal));
            let corner = own.placed(signs);
            let foot = boxes[1 - side].nearest(corner);
            let between = outward(side, minus(foot, corner));
            let distance = norm(between);
            normal = scaled(between, 1.0 / distance);
            is_clear &= distance.simd_gt(size * CLEARANCE);
            let change = minus(own.corner(outward(side, normal)), signs);
            let axis = axes.or_face(Axis { normal, distance }, tie);
            let is_nearest = is_clear & dot(change, change).simd_eq(0.0);
            way.settle(is_nearest, axis, if side == 0 { foot } else { corner });
        }
        way
    }

    /// Takes this way in those lanes of the `mask` that have none yet.
    #[inline(always)]
    fn settle(&mut self, mask: mask64x8<S>, axis: Axis<S>, point: Triple<S>) {
        let is_new = mask & !self.is_settled;
        (self.axis, self.point) = (axis.or(is_new, self.axis), select(is_new, point, self.point));
        self.is_settled |= is_new;
    }
}
