//! The arithmetic on tiles. With the line `[D T]`,
//!
//! ```text
//! D = L·P·Lᵀ        U = L⁻¹T        the later lines ← those − UᵀP⁻¹U
//! ```
//!
//! U then takes the place of T. D's place has `P⁻¹` on its diagonal, and `Lᵀ` above it. Each line takes all of its
//! updates just before its own turn, while it is in the cache.
#![allow(clippy::needless_range_loop, reason = "a closure would not get the instruction set")]

use std::iter::Zip;
use std::marker::PhantomData;
use std::slice::Iter;

use fearless_simd::prelude::*;

use super::{Line, Tiles};
use crate::FactorError;
use crate::jacobian::{Row, Target};
use crate::vectors::{Vector, combine, load, product_row, store, weighted};

/// Products of tiles between two looks at the clock: about a millisecond.
const WORK_PER_LOOK: usize = 100_000;

/// The end of a list of lines.
const NONE: u32 = u32::MAX;

type Tile<const N: usize, const L: usize> = [[f64; L]; N];

/// [`Tiles`] of N rows, each of which is a vector V of L lanes.
pub(super) struct Numbers<'a, V, const N: usize, const L: usize> {
    lines: &'a mut [Line],
    columns: &'a [u32],
    tiles: &'a mut [Tile<N, L>],
    vector: PhantomData<V>,
}

impl<S: Simd, V: Vector<S>, const N: usize, const L: usize> Target<S> for Numbers<'_, V, N, L> {
    #[inline(always)]
    fn add<const H: usize>(
        &mut self,
        simd: S,
        _: usize,
        (bodies, rows): (&[u32], &[[Row; H]]),
        weight: &[[f64; H]; H],
    ) {
        for (&body, right) in bodies.iter().zip(rows) {
            let column = self.lines[body as usize].place;
            let right: [V; H] = weighted(simd, weight, right);
            for (&body, left) in bodies.iter().zip(rows) {
                let place = self.lines[body as usize].place;
                if place > column {
                    continue;
                }
                let mut at = self.lines[place as usize].start;
                if place < column {
                    let own = &self.columns[at..self.lines[place as usize + 1].start];
                    at += own.partition_point(|&other| other < column);
                }
                let mut sums: [V; N] = load(simd, &self.tiles[at]);
                for i in 0..N {
                    sums[i] += product_row(left, &right, i);
                }
                store(sums, &mut self.tiles[at]);
            }
        }
    }
}

impl<'a, V, const N: usize, const L: usize> Numbers<'a, V, N, L> {
    #[inline(always)]
    pub(super) fn of(Tiles { lines, columns, rows, .. }: &'a mut Tiles) -> Self {
        let tiles = rows.as_flattened_mut().as_chunks_mut().0.as_chunks_mut().0;
        Self { lines, columns, tiles, vector: PhantomData }
    }

    #[inline(always)]
    pub(super) fn factor<S: Simd>(
        &mut self,
        simd: S,
        stop: &dyn Fn() -> bool,
    ) -> Result<(), FactorError>
    where
        V: Vector<S>,
    {
        let (Self { lines, columns, tiles, .. }, mut work) = (self, 0);
        lines.iter_mut().for_each(|line| line.first_waiting = NONE);
        // The compiler spreads a local tile's numbers over registers. There are too few for a large one.
        let ((spare, tiles), mut local) =
            (tiles.split_last_mut().expect("a spare tile"), [[0.0; L]; N]);
        let left = if N * N < 16 { &mut local } else { spare };
        for place in 0..lines.len() - 1 {
            let (start, end) = (lines[place].start, lines[place + 1].start);
            let (done, own) = tiles[..end].split_at_mut(start);
            for (slot, &column) in (0..).zip(&columns[start..end]) {
                lines[column as usize].slot = slot;
            }
            let mut earlier = lines[place].first_waiting;
            while earlier != NONE {
                let Line { start, unused, next_waiting, .. } = lines[earlier as usize];
                let rest = start + unused as usize..lines[earlier as usize + 1].start;
                let first: [V; N] = load(simd, &done[rest.start]);
                for k in 0..N {
                    (first[k] * done[start][k][k]).store_slice(&mut left[k]);
                }
                for (right, &column) in done[rest.clone()].iter().zip(&columns[rest.clone()]) {
                    let target = &mut own[lines[column as usize].slot as usize];
                    let right: [V; N] = load(simd, right);
                    for i in 0..N {
                        let old = V::from_slice(simd, &target[i]);
                        (old - product_row(left, &right, i)).store_slice(&mut target[i]);
                    }
                }
                wait(lines, earlier, unused + 1, &columns[start..rest.end]);
                (earlier, work) = (next_waiting, work + rest.len());
            }
            let (pivots, others) = own.split_first_mut().expect("a diagonal tile");
            factor_tile::<S, V, N, L>(simd, pivots)?;
            for tile in others {
                let mut rows: [V; N] = load(simd, tile);
                for k in 0..N {
                    for i in k + 1..N {
                        rows[i] -= rows[k] * pivots[k][i];
                    }
                }
                store(rows, tile);
            }
            wait(lines, place as u32, 1, &columns[start..end]);
            if work > WORK_PER_LOOK {
                work = if stop() { return Err(FactorError::OutOfTime) } else { 0 };
            }
        }
        Ok(())
    }

    #[inline(always)]
    pub(super) fn solve<S: Simd>(&self, simd: S, side: &mut [Row])
    where
        V: Vector<S>,
    {
        for ends in self.lines.windows(2) {
            let ((pivots, others), mut known) = (self.line(ends), side[ends[0].body as usize]);
            for k in 0..N {
                for i in k + 1..N {
                    known[i] -= known[k] * pivots[k][i];
                }
                known[k] *= pivots[k][k];
            }
            side[ends[0].body as usize][..N].copy_from_slice(&known[..N]);
            for (tile, &place) in others {
                let target = &mut side[self.lines[place as usize].body as usize][..L];
                let term = combine::<S, V, N>(&load(simd, tile), &known);
                (V::from_slice(simd, target) - term).store_slice(target);
            }
        }
        for ends in self.lines.windows(2).rev() {
            let ((pivots, others), mut known) = (self.line(ends), side[ends[0].body as usize]);
            if others.len() > 0 {
                let mut sums = [V::splat(simd, 0.0); N];
                // The nearest body has only just been solved for, so it comes last.
                for (tile, &place) in others.rev() {
                    let velocity = &side[self.lines[place as usize].body as usize][..L];
                    for k in 0..N {
                        sums[k] += V::from_slice(simd, &tile[k]) * V::from_slice(simd, velocity);
                    }
                }
                for k in 0..N {
                    known[k] -= sums[k].reduce_sum() * pivots[k][k];
                }
            }
            for i in (0..N).rev() {
                for k in 0..i {
                    known[k] -= known[i] * pivots[k][i];
                }
            }
            V::from_slice(simd, &known[..L]).store_slice(&mut side[ends[0].body as usize][..L]);
        }
    }

    /// The diagonal tile of the line between these `ends`, and each other one with its column.
    #[inline(always)]
    fn line(&self, ends: &[Line]) -> (&Tile<N, L>, Zip<Iter<'_, Tile<N, L>>, Iter<'_, u32>>) {
        let others = ends[0].start + 1..ends[1].start;
        (&self.tiles[ends[0].start], self.tiles[others.clone()].iter().zip(&self.columns[others]))
    }
}

/// Has a finished line with these `columns` wait for the line of its first `unused` tile, if it has one.
#[inline(always)]
fn wait(lines: &mut [Line], place: u32, unused: u32, columns: &[u32]) {
    if let Some(&column) = columns.get(unused as usize) {
        let next = std::mem::replace(&mut lines[column as usize].first_waiting, place);
        (lines[place as usize].unused, lines[place as usize].next_waiting) = (unused, next);
    }
}

/// Factors a diagonal tile, of which it reads the upper triangle.
#[inline(always)]
fn factor_tile<S: Simd, V: Vector<S>, const N: usize, const L: usize>(
    simd: S,
    tile: &mut Tile<N, L>,
) -> Result<(), FactorError> {
    let (mut rows, mut is_definite): ([V; N], _) = (load(simd, tile), true);
    for k in 0..N {
        let row = rows[k];
        let reciprocal = 1.0 / row[k];
        is_definite &= (f64::MIN_POSITIVE..f64::INFINITY).contains(&row[k]);
        for i in k + 1..N {
            // The first product does not wait for the division.
            rows[i] -= row * row[i] * reciprocal;
        }
        (row * reciprocal).store_slice(&mut tile[k]);
        tile[k][k] = reciprocal;
    }
    if is_definite { Ok(()) } else { Err(FactorError::Singular) }
}
