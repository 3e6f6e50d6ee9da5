//! Thin surfaces of revolution about z. Spheres meet the exact surface, in the plane of its profile.

use std::f64::consts::TAU;

use nalgebra::Vector2;

use super::Touch;
use super::convex::radial;
use super::mesh::Mesh;
use super::path::Path;
use crate::Vector;
use crate::error::{Checked, require};
use crate::geometry::greatest;

/// Shapes other than spheres meet so many flat sectors, which are within 0.13% of the radius.
const SECTORS: u32 = 64;
/// Unit normals this near each other differ by rounding.
const SAME_NORMAL: f64 = 1e-7;
/// Corners that lie within this share of the profile's extent of a line between two others are dropped.
const STRAIGHT: f64 = 1e-6;
/// Each corner that is left takes 100 kB for its facets. A half circle keeps about 1,000.
const MOST_CORNERS: usize = 3000;
/// So many segments share a bounding box.
const RUN: usize = 16;

#[derive(Debug)]
pub(crate) struct Revolution {
    profile: Vec<Vector2<f64>>,
    /// The least and the greatest corner of each [`RUN`] of segments.
    boxes: Vec<[Vector2<f64>; 2]>,
    pub(super) facets: Mesh,
}

impl Revolution {
    pub(super) fn new(profile: &[[f64; 2]]) -> Checked<Self> {
        let profile = simplified(&Vec::from_iter(profile.iter().map(|&corner| corner.into())))?;
        let ring = |corner: &Vector2<f64>| {
            let (radius, z) = (corner.x, corner.y);
            let angles = (0..SECTORS).map(|sector| TAU * f64::from(sector) / f64::from(SECTORS));
            angles.map(move |angle| Vector::new(radius * angle.cos(), radius * angle.sin(), z))
        };
        let vertices: Vec<Vector> = profile.iter().flat_map(ring).collect();
        let quad = |here: u32| {
            let next = here - here % SECTORS + (here + 1) % SECTORS;
            [[here, next, next + SECTORS], [here, next + SECTORS, here + SECTORS]]
        };
        let triangles: Vec<[u32; 3]> =
            (0..vertices.len() as u32 - SECTORS).flat_map(quad).collect();
        let facets = Mesh::new(&vertices, &triangles)?;
        let run = |first: usize| bounds(&profile[first..profile.len().min(first + RUN + 1)]);
        let boxes = (0..profile.len() - 1).step_by(RUN).map(run).collect();
        Ok(Self { profile, boxes, facets })
    }

    /// Emits a contact wherever the distance to the profile has a local minimum. Any other corner
    /// would trip a ball that rolls from one segment to the next.
    pub(super) fn touch_ball(
        &self,
        center: Vector,
        radius: f64,
        path: &Path,
        emit: &mut dyn FnMut(Touch),
    ) {
        let (limit, (outward, from_axis)) = (radius + path.limit(), radial(&center));
        // Near the axis the far side is within reach too, as for a ball stuck in a funnel.
        let sides: &[f64] = if from_axis < limit { &[1.0, -1.0] } else { &[1.0] };
        // Neighbouring segments find the same contact at the corner between them.
        let mut last: Option<Vector> = None;
        for &side in sides {
            // The direction of the half plane of the profile, and a point's place in that plane.
            let project = |point: Vector| {
                let (own, from_axis) = radial(&point);
                let sign = side * own.dot(&outward).signum();
                (own * sign, Vector2::new(sign * from_axis, point.z))
            };
            let now = Vector2::new(side * from_axis, center.z);
            let is_near =
                |[low, high]: &[Vector2<f64>; 2]| (now - now.sup(low).inf(high)).amax() <= limit;
            let runs = self.boxes.iter().enumerate().filter(|(_, run)| is_near(run));
            for segment in
                runs.flat_map(|(run, _)| run * RUN..(self.profile.len() - 1).min((run + 1) * RUN))
            {
                if (now - self.foot(segment, now).0).norm_squared() > limit * limit {
                    continue;
                }
                let nearest = |center: Vector| {
                    let (outward, point) = project(center);
                    let foot = self.foot(segment, point).0;
                    let (offset, distance) = (point - foot, (point - foot).norm());
                    let normal = (outward * offset.x + Vector::z() * offset.y) / distance;
                    let exists =
                        distance.is_normal() && (point.x >= 0.0 && side > 0.0 || foot.x > 0.0);
                    exists.then_some((normal, distance))
                };
                let Some((touch, shift)) = path.meet_ball(center, radius, nearest) else {
                    continue;
                };
                let is_new = last.is_none_or(|last| (last - touch.normal).norm() > SAME_NORMAL);
                if is_new && self.is_local_minimum(segment, project(center + shift).1) {
                    last = Some(touch.normal);
                    emit(path.rewind(touch, shift));
                }
            }
        }
    }

    /// The point of a segment of the profile that is nearest to `point`, and its share of the way.
    fn foot(&self, segment: usize, point: Vector2<f64>) -> (Vector2<f64>, f64) {
        let (start, end) = (self.profile[segment], self.profile[segment + 1]);
        let share =
            ((point - start).dot(&(end - start)) / (end - start).norm_squared()).clamp(0.0, 1.0);
        (start.lerp(&end, share), share)
    }

    /// Whether no neighbouring segment leads from the foot of `point` nearer to it.
    fn is_local_minimum(&self, segment: usize, point: Vector2<f64>) -> bool {
        match self.foot(segment, point).1 {
            0.0 => segment == 0 || self.foot(segment - 1, point).1 == 1.0,
            1.0 => segment + 2 == self.profile.len() || self.foot(segment + 1, point).1 == 0.0,
            _ => true,
        }
    }
}

fn bounds(corners: &[Vector2<f64>]) -> [Vector2<f64>; 2] {
    corners.iter().fold([corners[0]; 2], |[low, high], at| [low.inf(at), high.sup(at)])
}

/// The corners that matter, by the method of Douglas and Peucker.
fn simplified(profile: &[Vector2<f64>]) -> Checked<Vec<Vector2<f64>>> {
    let [low, high] = bounds(profile);
    let (mut kept, mut ahead) = (vec![0], vec![profile.len() - 1]);
    while let (Some(&first), Some(&last)) = (kept.last(), ahead.last()) {
        let (start, line) = (profile[first], profile[last] - profile[first]);
        let distance = |corner: &Vector2<f64>| {
            let share = (corner - start).dot(&line) / line.norm_squared().max(f64::MIN_POSITIVE);
            (corner - start - line * share.clamp(0.0, 1.0)).norm()
        };
        match greatest(profile[first + 1..last].iter().map(distance)) {
            (at, far) if far > STRAIGHT * (high - low).amax() => ahead.push(first + 1 + at),
            _ => kept.extend(ahead.pop()),
        }
        require!(
            kept.len() + ahead.len() <= MOST_CORNERS,
            "its profile bends at over {MOST_CORNERS} corners; smooth it, or leave some out"
        );
    }
    Ok(kept.into_iter().map(|at| profile[at]).collect())
}
