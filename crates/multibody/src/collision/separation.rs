//! The direction along which two convex cores are farthest apart, or overlap least.
//!
//! Resting bodies touch exactly, which is where the direction between closest points is pure noise.
//! So the cores are first drawn apart along the best direction known, and parry's GJK, on shapes
//! that now are clear of each other, gives a better one. For an overlap this descends to a way out
//! that is locally the shortest, so it never understates the depth.

use parry3d_f64::math::{Pose, Vector as ParryVector};
use parry3d_f64::query::gjk::{self, CsoPoint, GJKResult, VoronoiSimplex};
use parry3d_f64::shape::SupportMap;

use super::convex::{Convex, Solid, direction_and_length};
use super::cuboids;
use crate::Vector;

/// How far the cores are drawn apart, relative to the thinner shape.
pub(super) const CLEARANCE: f64 = 1e-3;
/// A gain in distance below this, relative to the thinner shape, is none. In particular it does not
/// displace the exact normal of a face.
pub(super) const NO_GAIN: f64 = 1e-6;
const REFINEMENTS: usize = 6;

pub(super) struct Separation {
    /// From the first core towards the second.
    pub normal: Vector,
    /// The closest point of the second core, and its distance along `normal` from the first's.
    pub closest: (Vector, f64),
}

pub(super) fn to_parry(vector: Vector) -> ParryVector {
    ParryVector::new(vector.x, vector.y, vector.z)
}

pub(super) fn from_parry(vector: ParryVector) -> Vector {
    Vector::new(vector.x, vector.y, vector.z)
}

/// A core measured from `origin` in multiples of `unit`, because parry's tolerances are absolute.
struct Core<'a> {
    solid: &'a Solid<'a>,
    origin: Vector,
    unit: f64,
}

impl SupportMap for Core<'_> {
    fn local_support_point(&self, direction: ParryVector) -> ParryVector {
        to_parry((self.solid.support(&from_parry(direction)) - self.origin) / self.unit)
    }
}

/// `None` if the cores are more than `limit` apart. `size` is the half thickness of the thinner.
pub(super) fn separate(first: &Solid, second: &Solid, size: f64, limit: f64) -> Option<Separation> {
    if let (Convex::Polytope(one), Convex::Polytope(other)) = (first.shape, second.shape)
        && let Some(halves) = one.halves().zip(other.halves())
        && let Ok(found) = cuboids::separate([first, second], halves.into(), size, limit)
    {
        return found;
    }
    let along = |normal: &Vector| normal.dot(&(second.support(&-normal) - first.support(normal)));
    let mut normal = direction_and_length(second.center - first.center).0;
    // For each core, the point of the other that seems to come nearest.
    let mut tips = [second.support(&-normal), first.support(&normal)];
    // A face wins a tie with the line of centres.
    let mut distance = normal.dot(&(tips[0] - tips[1])) - NO_GAIN * size;
    let sides = [(first, second, 1.0), (second, first, -1.0)];

    // Most pairs are settled by the face under that point: they are far apart, or a corner is over it.
    for ((own, other, sign), tip) in sides.into_iter().zip(&mut tips) {
        if distance > limit {
            return None;
        }
        let Convex::Polytope(polytope) = own.shape else { continue };
        let face = polytope.face_under(&own.local(tip));
        let outward = own.axes * face.normal;
        *tip = other.support(&-outward);
        let (corner, floor) = (own.local(tip), distance.max(-CLEARANCE * size));
        let above = face.clearance(&corner);
        if floor < above && above <= limit && polytope.is_over(face, &corner) {
            let point = if sign > 0.0 { *tip } else { *tip - outward * above };
            return Some(Separation { normal: outward * sign, closest: (point, above) });
        } else if above > distance {
            (normal, distance) = (outward * sign, above);
        }
    }

    for ((own, other, sign), tip) in sides.into_iter().zip(tips) {
        // Any point of the other core bounds its height over a face, which rules most faces out.
        let mut known = [own.local(&tip); 2];
        own.shape.try_for_each_face(|facing, height| {
            let clearance = |point: &Vector| facing.dot(point) - height;
            if clearance(&known[0]).min(clearance(&known[1])) > distance {
                let outward = own.axes * facing;
                known[1] = own.local(&other.support(&-outward));
                if clearance(&known[1]) > distance {
                    (normal, distance) = (outward * sign, clearance(&known[1]));
                }
            }
            (distance <= limit).then_some(())
        })?;
    }

    let mut closest = None;
    for _ in 0..REFINEMENTS {
        let shift = (CLEARANCE * size - distance).max(0.0);
        let origins = [second.center, second.center - normal * shift];
        let cores = [(first, origins[0]), (second, origins[1])];
        let [one, other] = cores.map(|(solid, origin)| Core { solid, origin, unit: size });
        let mut simplex = VoronoiSimplex::new();
        simplex.reset(CsoPoint::from_shapes(&Pose::IDENTITY, &one, &other, to_parry(normal)));
        let bound = (limit + shift) / size;
        match gjk::closest_points(&Pose::IDENTITY, &one, &other, bound, true, &mut simplex) {
            GJKResult::ClosestPoints(from, to, better) => {
                closest =
                    Some([(from, 0), (to, 1)].map(|(at, k)| from_parry(at) * size + origins[k]));
                let better = from_parry(better).normalize();
                let reached = along(&better);
                if reached.is_nan() || reached <= distance + NO_GAIN * size {
                    break;
                }
                (normal, distance) = (better, reached);
                if shift == 0.0 {
                    break;
                }
            }
            GJKResult::NoIntersection(apart) if along(&from_parry(apart)) > limit => return None,
            _ => break,
        }
    }
    let [from, to] = closest.unwrap_or_else(|| [first.support(&normal), second.support(&-normal)]);
    (distance <= limit).then(|| Separation { normal, closest: (to, normal.dot(&(to - from))) })
}
