//! The part of a body's solids that more than one of them fills.
//!
//! Each solid is pierced by lines along its own z. Along a line, what it shares with the solids before
//! it is exact, so only the spread of the lines errs: by about 0.1% of that solid's volume. Solids that
//! merely touch share nothing.

use std::sync::Arc;

use nalgebra::{Isometry3, Matrix3, Translation3};

use super::mass::Filling;
use crate::Vector;
use crate::collision::{Convex, overlapping};
use crate::geometry::{Lump, Span};

const LINES: u32 = 4096;
/// The steps of a sequence that covers a square evenly: the inverse powers of the plastic number.
const STEPS: [f64; 2] = [0.754_877_666_246_692_7, 0.569_840_290_998_053_3];
/// A share of a solid's volume that is rounding.
const ROUNDING: f64 = 1e-9;

/// A solid in its own frame.
#[derive(Clone)]
pub(super) enum Volume {
    Convex(Convex),
    Lump(Arc<Lump>),
}

impl Volume {
    fn bounds(&self) -> [Vector; 2] {
        match self {
            Self::Convex(convex) => convex.bounds(),
            Self::Lump(lump) => lump.bounds(),
        }
    }

    /// Adds the stretches of the line `origin + t·direction` that lie in it.
    fn pierce(&self, origin: Vector, direction: Vector, spans: &mut Vec<Span>) {
        match self {
            Self::Convex(convex) => spans.extend(convex.pierce(origin, direction)),
            Self::Lump(lump) => lump.pierce(origin, direction, spans),
        }
    }
}

/// Fillings of negative volume, which take away what these `solids` would count more than once.
pub(super) fn overlaps(solids: &[(Volume, Isometry3<f64>)]) -> Vec<Filling> {
    let ball = |(volume, pose): &(Volume, Isometry3<f64>)| {
        let [low, high] = volume.bounds();
        (pose.translation.vector + pose * ((low + high) * 0.5), 0.5 * (high - low).norm())
    };
    let mut earlier = vec![Vec::new(); solids.len()];
    for [one, other] in overlapping(solids.iter().map(ball)) {
        earlier[one.max(other) as usize].push(&solids[one.min(other) as usize]);
    }
    solids.iter().zip(earlier).filter_map(|(solid, others)| shared(solid, &others)).collect()
}

fn shared(
    (own, pose): &(Volume, Isometry3<f64>),
    others: &[&(Volume, Isometry3<f64>)],
) -> Option<Filling> {
    let others: Vec<_> = others.iter().map(|(other, at)| (other, at.inv_mul(pose))).collect();
    let [low, high] = own.bounds();
    let (size, mut inside, mut covered) = (high - low, Vec::new(), Vec::new());
    let (mut volume, mut first, mut second) = (0.0, Vector::zeros(), Matrix3::zeros());
    for line in (0..LINES).take_while(|_| !others.is_empty()) {
        let [x, y] = STEPS.map(|step| (0.5 + step * f64::from(line + 1)).fract());
        let foot = Vector::new(low.x + x * size.x, low.y + y * size.y, 0.0);
        for (other, frame) in &others {
            other.pierce(
                frame.translation.vector + frame * foot,
                frame * Vector::z(),
                &mut covered,
            );
        }
        inside.clear();
        own.pierce(foot, Vector::z(), &mut inside);
        covered.sort_by(|one: &Span, other| one[0].total_cmp(&other[0]));
        let mut reached = f64::NEG_INFINITY;
        for [start, end] in covered.drain(..) {
            for [from, to] in
                inside.iter().map(|it| [it[0].max(start).max(reached), it[1].min(end)])
            {
                let part = (to - from).max(0.0) * size.x * size.y / f64::from(LINES);
                let middle = foot + Vector::z() * (0.5 * (from + to));
                (volume, first) = (volume + part, first + middle * part);
                second += middle * middle.transpose() * part;
                second.m33 += part * (to - from).powi(2) / 12.0;
            }
            reached = reached.max(end);
        }
    }
    (volume > ROUNDING * size.product()).then(|| {
        let center = first / volume;
        let second = center * center.transpose() * volume - second;
        Filling { volume: -volume, second, pose: pose * Translation3::from(center) }
    })
}
