//! Lets a body slide from one surface on to another that is level with it.
//!
//! Taken pair by pair, a box that slides over one slab runs into the side of the next, which it grazes
//! with its lower edge. But the plane on which it slides separates it from that slab too. So a contact
//! that would stop a body from sliding along the plane of another of its contacts takes that plane's
//! normal, if the obstacle does not rise above the plane.

use std::iter::successors;

use fearless_simd::{Level, dispatch, prelude::*};
use signorini_problem::parallel;
use signorini_problem::triples::{LANES, dot, load, minus, splat};
use signorini_sparse::groups::Groups;

use super::convex::Solid;
use super::pairs::Detector;
use super::{Collidable, Contact, Geometry};
use crate::Vector;

/// Surfaces are level if they differ by less than this share of the sliding shape's half thickness.
const LEVEL: f64 = 2e-3;
/// An obstacle that takes less than this share of it off the slide stops nothing.
const NO_HINDRANCE: f64 = 1e-6;
/// Bodies in one unit of parallel work.
const CHUNK: usize = 128;

/// A contact as one of its two shapes sees it.
#[derive(Clone, Copy)]
struct Side {
    /// Its place in the list of contacts.
    index: usize,
    own: u32,
    other: u32,
    /// Towards the own shape.
    normal: Vector,
    gap: f64,
    /// On the other shape.
    foot: Vector,
    /// Of the foot along the normal.
    height: f64,
}

impl Side {
    /// `place` is twice the contact's index, and one more for its second shape.
    #[inline]
    fn of(contacts: &[Contact], place: u32) -> Self {
        let (index, side) = (place as usize / 2, place as usize % 2);
        let Contact { colliders, point, normal, gap, .. } = contacts[index];
        let normal = if side == 0 { -normal } else { normal };
        let (own, other) = (colliders[side], colliders[1 - side]);
        let foot = point - normal * (0.5 * gap);
        Self { index, own, other, normal, gap, foot, height: normal.dot(&foot) }
    }
}

/// The sides of one body that may carry it.
#[derive(Default)]
struct Supports {
    sides: Vec<Side>,
    /// The coordinates of their normals and their heights, in lanes. Nothing is below a spare lane's plane.
    planes: Vec<[[f64; LANES]; 4]>,
}

impl Supports {
    fn refill(&mut self, sides: impl Iterator<Item = Side>) -> &Self {
        self.sides.clear();
        self.sides.extend(sides);
        self.planes.clear();
        self.planes.resize(self.sides.len().div_ceil(LANES), [[f64::NAN; LANES]; 4]);
        for (at, Side { normal, height, .. }) in self.sides.iter().enumerate() {
            for (line, value) in
                self.planes[at / LANES].iter_mut().zip([normal.x, normal.y, normal.z, *height])
            {
                line[at % LANES] = value;
            }
        }
        self
    }

    /// The first from `start` on whose plane is less than `level` below one of the `feet`, and whose
    /// normal differs from `normal` by more than the root of `least`. Nearly all fail this.
    fn next_above(
        &self,
        start: usize,
        (feet, level): (&[Vector; 2], f64),
        (normal, least): (&Vector, f64),
    ) -> Option<usize> {
        dispatch!(Level::new(), simd => {
            let (one, other) = (splat(simd, feet[0].into()), splat(simd, feet[1].into()));
            let mut wanted = u64::MAX << (start % LANES);
            for (chunk, planes) in self.planes.iter().enumerate().skip(start / LANES) {
                let [x, y, z, height] = load(simd, planes);
                let (up, ceiling) = ([x, y, z], height + level);
                let tilt = minus(up, splat(simd, (*normal).into()));
                let is_above = dot(up, one).simd_le(ceiling) | dot(up, other).simd_le(ceiling);
                let found = wanted & (is_above & dot(tilt, tilt).simd_gt(least)).to_bitmask();
                if found != 0 {
                    return Some(LANES * chunk + found.trailing_zeros() as usize);
                }
                wanted = u64::MAX;
            }
            None
        })
    }
}

impl<S: Collidable> Detector<'_, S> {
    pub(super) fn smooth_seams(&self, contacts: &mut [Contact]) {
        if !(0..self.placed.len() as u32).any(|index| self.has_edges(index)) {
            return;
        }
        // Only a movable shape slides, and a sphere is no surface to slide on.
        let places = parallel::gather(contacts.len(), 2, |piece, places| {
            for place in 2 * piece.start as u32..2 * piece.end as u32 {
                let (colliders, side) =
                    (contacts[place as usize / 2].colliders, place as usize % 2);
                let [own, other] = [side, 1 - side].map(|it| &self.placed[colliders[it] as usize]);
                if own.is_movable && !other.is_sphere {
                    places.push((own.body, place));
                }
            }
        });
        let places = Groups::sorted(self.states.len(), places.iter().copied());
        let mut has_seam = vec![false; self.states.len()];
        let chunks = has_seam.chunks_mut(CHUNK).enumerate().collect();
        parallel::each(chunks, contacts.len(), |(chunk, own)| {
            let mut all = Supports::default();
            for (body, has_seam) in (CHUNK * chunk..).zip(own) {
                let all = all.refill(places.of(body).iter().map(|&at| Side::of(contacts, at)));
                *has_seam = all.sides.iter().any(|side| self.level_with(side, all).is_some());
            }
        });
        let mut supports = Supports::default();
        for body in 0..self.states.len() {
            if !has_seam[body] {
                continue;
            }
            // The nearest support is tried first.
            let mut sides =
                Vec::from_iter(places.of(body).iter().map(|&at| Side::of(contacts, at)));
            sides.sort_by(|one, other| one.gap.total_cmp(&other.gap));
            // At an edge each face lies behind the plane of the other, so a seam is no support.
            let all = supports.refill(sides.into_iter());
            let (seams, rest): (Vec<Side>, Vec<Side>) =
                all.sides.iter().partition(|side| self.level_with(side, all).is_some());
            let supports = supports.refill(rest.into_iter());
            for side in seams.iter().filter_map(|seam| self.level_with(seam, supports)) {
                let (Side { normal, gap, foot, .. }, contact) = (side, &mut contacts[side.index]);
                contact.normal = if contact.colliders[1] == side.own { normal } else { -normal };
                (contact.gap, contact.point) = (gap, foot + normal * (0.5 * gap));
                // The other body has not seen this contact yet.
                has_seam[self.placed[side.other as usize].body as usize] = true;
            }
        }
    }

    #[inline]
    fn has_edges(&self, index: u32) -> bool {
        let shape = &self.placed[index as usize];
        !shape.is_sphere && shape.radius.is_finite()
    }

    /// The contact with `obstacle` turned to the plane of one of `supports`, if it is a seam in that.
    #[inline(always)]
    fn level_with(&self, obstacle: &Side, supports: &Supports) -> Option<Side> {
        let [own, other] =
            [&self.placed[obstacle.own as usize], &self.placed[obstacle.other as usize]];
        let travel = own.travel - self.travel_at(other, &obstacle.foot);
        let open = obstacle.gap.max(0.0);
        if open * open >= travel.norm_squared() || !self.has_edges(obstacle.other) {
            return None;
        }
        let Geometry::Convex(shape) = &self.shape(obstacle.own).0.geometry else { return None };
        let size = shape.half_thickness();
        let surface = obstacle.foot + obstacle.normal * obstacle.gap;
        let time = open / (-obstacle.normal.dot(&travel)).max(open).max(f64::MIN_POSITIVE);
        // The obstacle is met at one of these, as its normal is the present one or that of the touch.
        let feet = [obstacle.foot, surface + travel * time];
        // A slide meets the obstacle by no more than the travel times the difference of the normals.
        let least = (0.5 * NO_HINDRANCE * size).powi(2) / travel.norm_squared();
        let next =
            |start| supports.next_above(start, (&feet, LEVEL * size), (&obstacle.normal, least));
        successors(next(0), |at| next(at + 1)).map(|at| &supports.sides[at]).find_map(|support| {
            let (up, ceiling) = (support.normal, support.height + LEVEL * size);
            // A surface that the body does not reach carries nothing. The side of the next tile
            // would otherwise turn the contacts with its top.
            let swing = self.travel_at(own, &support.foot) - own.travel;
            let closing = -up.dot(&travel).min(up.dot(&(travel + swing))).min(0.0);
            if support.gap > closing + LEVEL * size {
                return None;
            }
            let slide = travel - up * up.dot(&travel);
            let landing = up * up.dot(&travel).clamp(-support.gap.max(0.0), 0.0);
            let clearance = (open + obstacle.normal.dot(&landing)).max(0.0);
            let hinders = clearance + obstacle.normal.dot(&slide) < -NO_HINDRANCE * size;
            if !hinders {
                return None;
            }
            let top = self.top_of(obstacle.other, feet, LEVEL * size, &up, &slide.normalize())?;
            let lowest = surface + (obstacle.normal - up) * shape.margin();
            let gap = up.dot(&lowest) - top;
            let bottom = -self.top_of(obstacle.own, feet, 0.0, &-up, &up)?;
            let is_level = top <= ceiling && bottom - top >= support.gap.min(0.0) - LEVEL * size;
            is_level.then_some(Side { normal: up, gap, foot: lowest - up * gap, ..*obstacle })
        })
    }

    /// How far along `up` a convex shape reaches, or the triangles of a mesh that are near `feet`.
    fn top_of(
        &self,
        index: u32,
        feet: [Vector; 2],
        distance: f64,
        up: &Vector,
        heading: &Vector,
    ) -> Option<f64> {
        let (collider, state) = self.shape(index);
        let pose = collider.pose(state);
        if let Geometry::Convex(shape) = &collider.geometry {
            return Some(up.dot(&Solid::new(shape, &pose).support(up)) + shape.margin());
        }
        let mesh = collider.geometry.mesh()?;
        let (origin, local) =
            (pose.translation.vector, |world: &Vector| pose.inverse_transform_vector(world));
        let feet = feet.map(|foot| local(&(foot - origin)));
        Some(mesh.top_near(feet, distance, &local(up), &local(heading))? + up.dot(&origin))
    }
}
