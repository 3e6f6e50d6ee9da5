//! Thin surfaces of revolution about z. Spheres meet the exact surface, in the plane of its profile.

use std::f64::consts::TAU;

use nalgebra::Vector2;

use super::Touch;
use super::convex::radial;
use super::mesh::Mesh;
use crate::Vector;
use crate::error::Checked;

/// Shapes other than spheres meet so many flat sectors, which are within 0.13% of the radius.
const SECTORS: u32 = 64;

#[derive(Debug)]
pub(crate) struct Revolution {
    profile: Vec<Vector2<f64>>,
    pub(super) facets: Mesh,
}

impl Revolution {
    pub(super) fn new(profile: &[[f64; 2]]) -> Checked<Self> {
        let ring = |&[radius, z]: &[f64; 2]| {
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
        Ok(Self { profile: profile.iter().map(|&corner| corner.into()).collect(), facets })
    }

    /// Emits a contact wherever the distance to the profile has a local minimum. Any other corner
    /// would trip a ball that rolls from one segment to the next.
    pub(super) fn touch_ball(
        &self,
        center: Vector,
        radius: f64,
        reach: f64,
        emit: &mut dyn FnMut(Touch),
    ) {
        let (outward, from_axis) = radial(&center);
        let limit = radius + reach;
        // Near the axis the far side is within reach too, as for a ball stuck in a funnel.
        let sides: &[f64] = if from_axis < limit { &[1.0, -1.0] } else { &[1.0] };
        for &side in sides {
            let point = Vector2::new(side * from_axis, center.z);
            let mut nearest = |foot: Vector2<f64>| {
                let offset = point - foot;
                let square = offset.norm_squared();
                if square <= limit * limit && square.is_normal() && (side > 0.0 || foot.x > 0.0) {
                    let normal =
                        (outward * (side * offset.x) + Vector::z() * offset.y) / square.sqrt();
                    emit(Touch::of_ball(center, radius, normal, square.sqrt()));
                }
            };
            let mut past_previous = true;
            for segment in self.profile.windows(2) {
                let (start, along) = (segment[0], segment[1] - segment[0]);
                let (advance, whole) = ((point - start).dot(&along), along.norm_squared());
                if advance <= 0.0 && past_previous {
                    nearest(start);
                } else if 0.0 < advance && advance < whole {
                    nearest(start + along * (advance / whole));
                }
                past_previous = advance >= whole;
            }
            self.profile.last().filter(|_| past_previous).into_iter().copied().for_each(nearest);
        }
    }
}
