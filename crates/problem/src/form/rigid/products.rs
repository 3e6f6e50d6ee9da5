//! Products with D and M⁻¹, and the diagonal of N.
#![allow(clippy::needless_range_loop, reason = "see the module `triples`")]

use std::array::from_fn;
use std::ops::Range;

use fearless_simd::{Level, dispatch, f64x8, prelude::*};
use nalgebra::{Vector3, Vector6};

use super::{Pair, Rigid, join, split};
use crate::parallel;
use crate::triples::{
    Choice, LANES, Onward, Triple, cross, dot, gather, minus, plus, scaled, transformed, unload,
};

/// The entries of a vector on the rows of contacts, worked out for a contact in each lane.
trait Entries: Sync {
    /// Those of the contacts with these indices and `axes`: on their forces, and on their moments if
    /// any contact has some.
    fn of<S: Simd>(&self, at: Onward, axes: [Triple<S>; 3]) -> [Triple<S>; 2];
}

/// See [`Rigid::vector`].
struct Components<F> {
    of_contact: F,
    count: usize,
}

/// The velocities when the bodies have these twists.
struct Velocities<'a>(&'a Rigid, &'a [Pair]);

struct Diagonal<'a>(&'a Rigid);

impl Rigid {
    /// A vector with an entry for each row. Given a contact's index, `of_contact` returns a number to add on
    /// its normal, and the vectors in world axes of which its first three rows and any others are the
    /// components.
    #[inline]
    pub fn vector(
        &self,
        of_contact: impl Fn(usize) -> (f64, [Vector3<f64>; 2]) + Sync,
        of_rows: impl Iterator<Item = f64>,
    ) -> Vec<f64> {
        let mut vector = parallel::zeros(self.start_of(self.contacts.len()) + self.rows.len());
        let rest = self
            .write_in_lanes(&Components { of_contact, count: self.contacts.len() }, &mut vector);
        rest.iter_mut().zip(of_rows).for_each(|(entry, value)| *entry = value);
        vector
    }

    /// `M⁻¹Dγ`: the change that `impulses` make to each body's `[v, ω]`.
    pub fn twists(&self, impulses: &[f64]) -> Vec<[Vector3<f64>; 2]> {
        let mut twists = parallel::map(self.bodies.len(), |_| [Vector3::zeros(); 2]);
        if !parallel::is_shared(self.contacts.len()) {
            self.write_twists(impulses, 0, &mut twists);
            return twists;
        }
        // Each thread has some of the bodies, and adds up their impulses in the same order.
        let share = self.bodies.len().div_ceil(rayon::current_num_threads()).max(1);
        let shares = twists.chunks_mut(share).enumerate().collect();
        parallel::each(shares, self.contacts.len(), |(index, own)| {
            self.write_twists(impulses, index * share, own);
        });
        twists
    }

    /// Those of these `contacts` that are `wanted` and have any of the `impulses`. They come in no pattern,
    /// so a word of them is found at a time, without a branch for each.
    #[inline(always)]
    pub fn loaded(
        &self,
        contacts: Range<usize>,
        impulses: &[f64],
        wanted: impl Fn(usize) -> bool,
    ) -> impl Iterator<Item = usize> {
        let any = |own: &[f64]| own.iter().fold(false, |any, &impulse| any | (impulse != 0.0));
        let word = move |start: usize, end: usize| {
            let bit = |index: usize, is_loaded: bool| {
                u64::from(is_loaded & wanted(index)) << (index - start)
            };
            match self.has_moments() {
                true => {
                    (start..end).map(|index| bit(index, any(&impulses[self.rows_of(index)]))).sum()
                }
                false => {
                    let plain = impulses[3 * start..3 * end].as_chunks::<3>().0;
                    (start..end).zip(plain).map(|(index, own)| bit(index, any(own))).sum()
                }
            }
        };
        let (mut end, mut start, mut bits) = (contacts.start, 0, 0_u64);
        std::iter::from_fn(move || {
            while bits == 0 {
                (start, end) = (end, contacts.end.min(end + u64::BITS as usize));
                bits = (start < end).then(|| word(start, end))?;
            }
            let index = start + bits.trailing_zeros() as usize;
            bits &= bits - 1;
            Some(index)
        })
    }

    /// The twists of some bodies from the `first` on, which are zero before.
    fn write_twists(&self, impulses: &[f64], first: usize, momenta: &mut [Pair]) {
        let (count, place) = (momenta.len(), |body: u32| (body as usize).wrapping_sub(first));
        let mut push = |body: u32, [linear, angular]: Pair| {
            if let Some(momentum) = momenta.get_mut(place(body)) {
                momentum[0] += linear;
                momentum[1] += angular;
            }
        };
        let pairs = self.contacts.pairs();
        let is_own = |index: usize| place(pairs[index][0]).min(place(pairs[index][1])) < count;
        for index in self.loaded(0..pairs.len(), impulses, is_own) {
            let (contact, impulse) = (self.contacts.at(index), &impulses[self.rows_of(index)]);
            let [normal, tangent, other] = contact.axes();
            let force = normal * impulse[0] + tangent * impulse[1] + other * impulse[2];
            let mut torques = [force.cross(&contact.arms[0]), contact.arms[1].cross(&force)];
            for (&moment, axis) in impulse[3..].iter().zip(&contact.moment_axes()) {
                torques = [torques[0] - axis * moment, torques[1] + axis * moment];
            }
            push(contact.bodies[0], [-force, torques[0]]);
            push(contact.bodies[1], [force, torques[1]]);
        }
        for (row, &impulse) in self.rows.iter().zip(&impulses[self.start_of(self.contacts.len())..])
        {
            push(row.bodies[0], split(row.jacobians[0] * impulse));
            push(row.bodies[1], split(row.jacobians[1] * impulse));
        }
        for (body, momentum) in (first as u32..).zip(momenta) {
            *momentum = self.inverses.twist(body, momentum);
        }
    }

    /// `M⁻¹f`, where f has six entries for each body.
    pub(crate) fn twists_of(&self, momentum: &[f64]) -> Vec<Pair> {
        let twist =
            |(body, own): (u32, &[f64; 6])| self.inverses.twist(body, &split(Vector6::from(*own)));
        (0..).zip(momentum.as_chunks().0).map(twist).collect()
    }

    /// `out = Dᵀv`: the velocity of each row when the bodies have these `[v, ω]`.
    pub fn row_velocities(&self, twists: &[[Vector3<f64>; 2]], out: &mut [f64]) {
        let twist = |body: u32| twists.get(body as usize).copied().unwrap_or_default();
        let rest = self.write_in_lanes(&Velocities(self, twists), out);
        for (row, out) in self.rows.iter().zip(rest) {
            *out = (0..2).map(|side| row.jacobians[side].dot(&join(twist(row.bodies[side])))).sum();
        }
    }

    pub(crate) fn diagonal(&self) -> Vec<f64> {
        let side = |body: u32, [linear, angular]: Pair| {
            let (mass, turn) =
                (self.inverses.diagonal(body)[0], self.inverses.inertia(body) * angular);
            mass * linear.norm_squared() + angular.dot(&turn)
        };
        let mut diagonal = parallel::zeros(self.start_of(self.contacts.len()) + self.rows.len());
        let rest = self.write_in_lanes(&Diagonal(self), &mut diagonal);
        for (entry, row) in rest.iter_mut().zip(&self.rows) {
            *entry = (0..2).map(|k| side(row.bodies[k], split(row.jacobians[k]))).sum();
        }
        diagonal
    }

    #[inline(always)]
    fn has_moments(&self) -> bool {
        !self.starts.is_empty()
    }

    /// Writes the contacts' rows of `out`, and returns the scalar rows.
    fn write_in_lanes<'a>(&self, entries: &impl Entries, out: &'a mut [f64]) -> &'a mut [f64] {
        let count = self.contacts.len();
        let (own, rest) = out.split_at_mut(self.start_of(count));
        parallel::fill(0..count, own, &|index| self.start_of(index), &|piece, mut own| {
            dispatch!(Level::new(), simd => for first in piece.clone().step_by(LANES) {
                let end = piece.end.min(first + LANES);
                let axes = self.contacts.axes_in_lanes(simd, Onward(first));
                let rows = own.split_off_mut(..self.start_of(end) - self.start_of(first));
                let mut rows = rows.expect("each contact has its rows");
                // In a call of its own, the work on the moments is compiled away.
                if let Some(plain) = rows.as_mut_array::<{ 3 * LANES }>().filter(|_| !self.has_moments()) {
                    let forces = unload(entries.of(Onward(first), axes)[0]);
                    *plain = from_fn(|row| forces[row % 3][row / 3]);
                    continue;
                }
                let [forces, moments] = entries.of(Onward(first), axes);
                let (forces, moments) = (unload(forces), unload(moments));
                for (lane, index) in (first..end).enumerate() {
                    let rows = rows.split_off_mut(..self.rows_of(index).len()).unwrap_or_default();
                    let lines = forces.iter().chain(&moments);
                    rows.iter_mut().zip(lines).for_each(|(row, line)| *row = line[lane]);
                }
            });
        });
        rest
    }
}

/// The entries of a linear and an angular vector on the rows of contacts with these axes.
#[inline(always)]
fn on_rows<S: Simd>([linear, angular]: [Triple<S>; 2], axes: [Triple<S>; 3]) -> [Triple<S>; 2] {
    let [normal, tangent, other] = axes;
    [
        [dot(normal, linear), dot(tangent, linear), dot(other, linear)],
        [dot(tangent, angular), dot(other, angular), dot(normal, angular)],
    ]
}

impl<F: Fn(usize) -> (f64, Pair) + Sync> Entries for Components<F> {
    #[inline(always)]
    fn of<S: Simd>(&self, at: Onward, axes: [Triple<S>; 3]) -> [Triple<S>; 2] {
        let [added, u, v, w, x, y, z] = gather(
            axes[0][0].simd,
            #[inline(always)]
            |lane| {
                let (added, [linear, angular]) =
                    (self.of_contact)((at.0 + lane).min(self.count - 1));
                [added, linear.x, linear.y, linear.z, angular.x, angular.y, angular.z]
            },
        );
        let mut rows = on_rows([[u, v, w], [x, y, z]], axes);
        rows[0][0] += added;
        rows
    }
}

impl Entries for Velocities<'_> {
    #[inline(always)]
    fn of<S: Simd>(&self, at: Onward, axes: [Triple<S>; 3]) -> [Triple<S>; 2] {
        const REST: Pair = [Vector3::new(0.0, 0.0, 0.0); 2];
        let (Self(rigid, twists), normal) = (self, axes[0]);
        let (mut points, mut spins) = ([normal; 2], [normal; 2]);
        for side in 0..2 {
            let [u, v, w, x, y, z] = at.gather(normal[0].simd, rigid.contacts.pairs(), |pair| {
                join(*twists.get(pair[side] as usize).unwrap_or(&REST)).data.0[0]
            });
            let arm = rigid.contacts.arms_in_lanes(at, side, normal);
            (points[side], spins[side]) = (plus([u, v, w], cross([x, y, z], arm)), [x, y, z]);
        }
        on_rows([minus(points[1], points[0]), minus(spins[1], spins[0])], axes)
    }
}

impl Entries for Diagonal<'_> {
    #[inline(always)]
    fn of<S: Simd>(&self, at: Onward, axes: [Triple<S>; 3]) -> [Triple<S>; 2] {
        let (Self(rigid), simd) = (self, axes[0][0].simd);
        let pairs = rigid.contacts.pairs();
        let [mut forces, mut moments] = [[f64x8::splat(simd, 0.0); 3]; 2];
        for side in 0..2 {
            let [mass, moment] =
                at.gather(simd, pairs, |pair| *rigid.inverses.diagonal(pair[side]));
            let inertia = match rigid.inverses.are_isotropic() {
                true => Inertia::Isotropic(moment),
                false => Inertia::General(at.gather(simd, pairs, |pair| {
                    let inertia = rigid.inverses.inertia(pair[side]);
                    from_fn(|k| inertia.data.0[k / 3][k % 3])
                })),
            };
            let arm = rigid.contacts.arms_in_lanes(at, side, axes[0]);
            for row in 0..3 {
                forces[row] +=
                    mass * dot(axes[row], axes[row]) + inertia.along(cross(arm, axes[row]));
                if rigid.has_moments() {
                    moments[row] += inertia.along(axes[(row + 1) % 3]);
                }
            }
        }
        [forces, moments]
    }
}

/// An inverse inertia in each lane.
enum Inertia<S: Simd> {
    Isotropic(f64x8<S>),
    General([f64x8<S>; 9]),
}

impl<S: Simd> Inertia<S> {
    /// `xᵀI⁻¹x`.
    #[inline(always)]
    fn along(&self, x: Triple<S>) -> f64x8<S> {
        match self {
            Self::Isotropic(moment) => dot(x, scaled(x, *moment)),
            Self::General(matrix) => dot(x, transformed(matrix, x)),
        }
    }
}
