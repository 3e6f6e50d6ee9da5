//! The contact points of two convex shapes: the corners of the patch in which they face each other.

use smallvec::SmallVec;

use super::Touch;
use super::convex::Solid;
use super::path::{Encounter, Path};
use super::separation::{NO_GAIN, Separation, separate};
use crate::Vector;
use crate::geometry::sides;

/// A face or an edge makes a patch while the cosine of its tilt to the other shape is above this.
pub(super) const FACING: f64 = 0.95;
/// Two edges cross, and touch in one point, when the sine of the angle between them is above this.
const CROSSING: f64 = 0.02;
/// How far outside a face a corner may lie uncut, relative to the thinner shape. Aligned blocks
/// then keep their four corners in spite of rounding.
pub(super) const OVERHANG: f64 = 1e-3;
/// Points this near each other, relative to the thinner shape, are one: the deepest of them.
const SAME_POINT: f64 = 1e-2;

/// A point of the second core, and its distance along the normal from the first.
pub(super) type Spot = (Vector, f64);
pub(super) type Spots = SmallVec<[Spot; 8]>;
/// The corners of most faces, and of their overlaps, need no allocation.
type Corners = SmallVec<[Vector; 10]>;

/// Gives `emit` each contact as it is when `second` has gone some way along `path`, and that shift.
pub(super) fn touch(
    first: &Solid,
    second: &Solid,
    path: &Path,
    emit: &mut dyn FnMut(Touch, Vector),
) {
    // The edge of a mesh comes first, and has no thickness.
    let (one, other) = (first.shape.half_thickness(), second.shape.half_thickness());
    let size = if one > 0.0 { one.min(other) } else { other };
    let margins = [first.shape.margin(), second.shape.margin()];
    let limit = path.limit() + margins[0] + margins[1];
    let nearest = |shift: Vector| {
        let Separation { normal, closest } = separate(first, &second.moved(shift), size, limit)?;
        Some((normal, closest.1 - margins[0] - margins[1], closest))
    };
    let Some(Encounter { shift, normal, gap, found: closest }) = path.encounter(size, nearest)
    else {
        return;
    };
    if !path.reaches(&normal, gap - normal.dot(&shift)) {
        return;
    }

    let mut spots = Spots::new();
    add_patch([first, &second.moved(shift)], &normal, size, &mut spots);
    for_each_distinct(&mut spots, closest, size, |(point, distance)| {
        if distance <= limit {
            emit(Touch::of_ball(point, margins[1], normal, distance - margins[0]), shift);
        }
    });
}

/// Gives `visit` those of a patch's `spots` that no deeper one covers, and the `closest` point if it is
/// deeper than all. `size` is the half thickness of the thinner shape.
#[inline(always)]
pub(super) fn for_each_distinct(
    spots: &mut Spots,
    closest: Spot,
    size: f64,
    mut visit: impl FnMut(Spot),
) {
    if spots.iter().all(|spot| spot.1 > closest.1 + NO_GAIN * size) {
        spots.insert(0, closest);
    }
    let spots = &spots[..];
    for (index, &(point, distance)) in spots.iter().enumerate() {
        // Few are near each other, which spares the branch predictor the comparison of their depths.
        let covers = |(other, spot): (usize, &Spot)| {
            (other != index) & ((spot.0 - point).norm_squared() < (SAME_POINT * size).powi(2))
                && (spot.1, other) < (distance, index)
        };
        if !spots.iter().enumerate().any(covers) {
            visit((point, distance));
        }
    }
}

/// Adds the corners of the patch in which the features of two cores face each other along `normal`.
fn add_patch([first, second]: [&Solid; 2], normal: &Vector, size: f64, spots: &mut Spots) {
    let (own, other, spare) = (&mut Corners::new(), &mut Corners::new(), &mut Corners::new());
    let faces = [
        first.feature(normal, |corner| own.push(corner)),
        second.feature(&-normal, |corner| other.push(corner)),
    ];
    let facing = |side: usize| faces[side].map_or(0.0, |face| face.dot(normal).abs());
    let (slack, side) = (OVERHANG * size, usize::from(facing(0) < facing(1)));
    if let Some(outward) = faces[side].filter(|_| facing(side) >= FACING) {
        // The other feature is cut to the part that lies over this face, seen along the normal.
        let (face, mut corners) =
            if side == 0 { (&own[..], [other, spare]) } else { (&other[..], [own, spare]) };
        let middle = face.iter().sum::<Vector>() / face.len() as f64;
        for [from, to] in sides(face) {
            let across = normal.cross(&(to - from));
            let inward = across * 1.0_f64.copysign(across.dot(&(middle - from)));
            clip(&mut corners, &inward, inward.dot(&from), slack * across.norm());
        }
        let slope = outward / outward.dot(normal);
        for &corner in corners[0].iter() {
            let above = slope.dot(&(corner - middle));
            spots.push(if side == 0 { (corner, above) } else { (corner - normal * above, -above) });
        }
    } else if let (&[start, end], &[from, to]) = (&own[..], &other[..]) {
        let (axis, along) = ((end - start).normalize(), (to - from).normalize());
        let level = [axis, along].iter().all(|edge| edge.cross(normal).norm() >= FACING);
        if !level || axis.cross(&along).dot(normal).abs() > CROSSING {
            return;
        }
        let mut corners = [other, spare];
        clip(&mut corners, &axis, axis.dot(&start), slack);
        clip(&mut corners, &-axis, -axis.dot(&end), slack);
        let above =
            |point: Vector| normal.dot(&(point - start - axis * axis.dot(&(point - start))));
        spots.extend(corners[0].iter().map(|&point| (point, above(point))));
    }
}

/// Keeps the part of a polygon or a segment whose product with `direction` is at least `least`.
/// Corners within `slack` of that stay as they are. The second list is spare room.
#[inline]
fn clip([corners, kept]: &mut [&mut Corners; 2], direction: &Vector, least: f64, slack: f64) {
    let (given, depth) = (&corners[..], |corner: &Vector| direction.dot(corner) - least);
    let Some(mut start) = given.first().map(depth) else { return };
    kept.clear();
    for (index, [from, to]) in sides(given).enumerate() {
        let end = depth(&to);
        if start >= -slack {
            kept.push(from);
        }
        // A segment has one side, not two.
        let repeated = given.len() == 2 && index == 1;
        if (start < -slack && end > 0.0 || end < -slack && start > 0.0) && !repeated {
            kept.push(from.lerp(&to, start / (start - end)));
        }
        start = end;
    }
    std::mem::swap(corners, kept);
}
