//! Products with a [`Jacobian`]: of one term in plain code, and of all terms in the vector instructions that the
//! processor has. No multiply-add is fused, so the bits do not depend on those.
#![allow(clippy::needless_range_loop, reason = "a closure would not get the instruction set")]

use fearless_simd::{Level, dispatch, f64x8, prelude::*};

use super::{Jacobian, LANES, Row, Term};
use crate::block::Block;
use crate::supernodal::kernel::with_width;
use crate::vectors::{self, combine};

#[inline(always)]
pub(super) fn load<S: Simd>(simd: S, row: &Row) -> f64x8<S> {
    f64x8::load_array_ref(simd, row)
}

/// `sums += a·b`, in two sums that fit any vector register.
#[inline(always)]
fn add_dot(sums: &mut [f64; 2], a: &Row, b: &Row) {
    for k in 0..2 {
        sums[k] +=
            (a[k] * b[k] + a[2 + k] * b[2 + k]) + (a[4 + k] * b[4 + k] + a[6 + k] * b[6 + k]);
    }
}

impl Term<'_> {
    /// `sum + J·velocities`, where the term has at most B rows.
    #[inline(always)]
    pub fn read<const B: usize>(self, velocities: &[Row], mut sum: [f64; B]) -> [f64; B] {
        if self.height == B {
            self.read_rows::<B>(velocities, &mut sum);
        } else if self.height == 1 {
            self.read_rows::<1>(velocities, &mut sum);
        } else {
            with_width!(self.height, H => if const { H < B } { self.read_rows::<H>(velocities, &mut sum) });
        }
        sum
    }

    #[inline(always)]
    fn read_rows<const H: usize>(self, velocities: &[Row], out: &mut [f64]) {
        let mut sums = [[-0.0; 2]; H];
        for (&body, rows) in self.links_of::<H>() {
            let velocity = velocities[body as usize];
            for r in 0..H {
                add_dot(&mut sums[r], &rows[r], &velocity);
            }
        }
        for r in 0..H {
            out[r] += sums[r][0] + sums[r][1];
        }
    }

    /// `momenta += Jᵀ·impulse`, likewise.
    #[inline(always)]
    pub fn push<const B: usize>(self, impulse: &[f64; B], momenta: &mut [Row]) {
        if self.height == B {
            self.push_rows::<B>(impulse, momenta);
        } else if self.height == 1 {
            self.push_rows::<1>(impulse, momenta);
        } else {
            with_width!(self.height, H => if const { H < B } { self.push_rows::<H>(impulse, momenta) });
        }
    }

    #[inline(always)]
    fn push_rows<const H: usize>(self, impulse: &[f64], momenta: &mut [Row]) {
        for (&body, rows) in self.links_of::<H>() {
            let mut sum = momenta[body as usize];
            for r in 0..H {
                for k in 0..LANES {
                    sum[k] += rows[r][k] * impulse[r];
                }
            }
            momenta[body as usize] = sum;
        }
    }

    /// `J·otherᵀ`, with zeros beyond their rows.
    #[inline]
    pub fn times<const B: usize>(self, other: Term<'_>) -> Block<B> {
        let mut sums = [[[0.0; 2]; B]; B];
        for (body, left) in self.links() {
            for (_, right) in other.links().filter(|link| link.0 == body) {
                for (sums, left) in sums.iter_mut().zip(left) {
                    sums.iter_mut().zip(right).for_each(|(sum, right)| add_dot(sum, left, right));
                }
            }
        }
        sums.map(|row| row.map(|[even, odd]| even + odd))
    }
}

/// A vector of the rows gives each term `width` entries, or else just as many as it has rows.
impl Jacobian {
    /// `momenta = Jᵀ·impulses`.
    pub fn momenta(&self, impulses: &[f64], width: Option<usize>, momenta: &mut [Row]) {
        momenta.fill([0.0; LANES]);
        dispatch!(Level::new(), simd => self.push_all(simd, impulses, width, momenta));
    }

    /// `out += J·velocities`.
    pub fn add_velocities(&self, velocities: &[Row], width: Option<usize>, out: &mut [f64]) {
        dispatch!(Level::new(), simd => self.read_all(simd, velocities, width, out));
    }

    #[inline(always)]
    fn push_all<S: Simd>(&self, simd: S, impulses: &[f64], width: Option<usize>, out: &mut [Row]) {
        for (index, term) in self.iter().enumerate() {
            let own = &impulses[width.map_or(term.start, |width| index * width)..];
            with_width!(term.height, H => {
                let own: [f64; H] = *own.first_chunk().expect("an impulse for each row");
                if own != [0.0; H] {
                    for (&body, rows) in term.links_of::<H>() {
                        let sum = combine::<S, f64x8<S>, H>(&vectors::load(simd, rows), &own);
                        let momentum = &mut out[body as usize];
                        *momentum = (load(simd, momentum) + sum).to_array();
                    }
                }
            });
        }
    }

    #[inline(always)]
    fn read_all<S: Simd>(&self, simd: S, all: &[Row], width: Option<usize>, out: &mut [f64]) {
        for (index, term) in self.iter().enumerate() {
            let own = &mut out[width.map_or(term.start, |width| index * width)..];
            with_width!(term.height, H => {
                let own: &mut [f64; H] = own.first_chunk_mut().expect("an entry for each row");
                let mut sums = [f64x8::splat(simd, 0.0); H];
                for (&body, rows) in term.links_of::<H>() {
                    let velocity = load(simd, &all[body as usize]);
                    for r in 0..H {
                        sums[r] += load(simd, &rows[r]) * velocity;
                    }
                }
                for r in 0..H {
                    own[r] += sums[r].reduce_sum();
                }
            });
        }
    }
}

impl Jacobian {
    /// Gives the term that has not been ended the links of another, with each row times its scale and each body
    /// at its place.
    pub fn push_scaled(&mut self, term: Term<'_>, scales: &[f64], places: &[u32]) {
        dispatch!(Level::new(), simd => with_width!(term.height, H => {
            let scales: &[f64; H] = scales.first_chunk().expect("a scale for each row");
            for (&body, rows) in term.links_of::<H>() {
                let mut scaled = [[0.0; LANES]; H];
                for r in 0..H {
                    scaled[r] = (load(simd, &rows[r]) * scales[r]).to_array();
                }
                self.push_link(places[body as usize], &scaled);
            }
        }));
    }
}
