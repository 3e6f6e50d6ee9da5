//! Dense factors `UᵀD⁻¹U` of a small or narrow matrix, which need no analysis.
//!
//! Each row is stored from its first entry that can be nonzero. The last row is eliminated first, so a
//! breadth-first order of the nodes keeps the rows short (Cuthill and McKee 1969), and a robot whose
//! joints are listed from the trunk outwards keeps the zeros between its limbs.
#![allow(clippy::needless_range_loop, reason = "a closure would not get the instruction set")]

use std::cell::Cell;
use std::ops::Range;

use fearless_simd::{Level, dispatch, f64x4, prelude::*};

use crate::FactorError;
use crate::product::{self, LANES, Product};

/// So many rows are eliminated together: half of a rigid body.
const STRIP: usize = 3;
/// Multiplications between two looks at the clock: about a millisecond.
const WORK_PER_LOOK: usize = 4_000_000;

/// The entries of one row in the columns from a multiple of its length on.
type Chunk = [f64; LANES];

/// A symmetric positive definite matrix, and then its factors in the same memory.
#[derive(Clone, Debug)]
pub struct Envelope {
    rows: Vec<Row>,
    /// The last node comes first. What lies to the right of the diagonal is never used.
    chunks: Vec<Chunk>,
    length: usize,
}

#[derive(Clone, Copy, Debug, Default)]
struct Row {
    /// Its first column that can be nonzero.
    first: usize,
    /// Where the chunk of that column is, and how many chunks are stored.
    at: usize,
    length: usize,
    /// Of its pivot, once that is known.
    reciprocal: f64,
}

impl Row {
    /// Where the chunk of a column is.
    #[inline(always)]
    fn chunk(&self, column: usize) -> usize {
        self.at + column / LANES - self.first / LANES
    }
}

impl Envelope {
    /// `nodes` gives, from the last node to the first, its rows and the first row that it is coupled to.
    pub fn new(size: usize, nodes: impl Iterator<Item = (Range<usize>, usize)>) -> Self {
        let (mut rows, mut first, mut at) = (vec![Row::default(); size], size, 0);
        for (own, coupled) in nodes {
            // Eliminating a later row fills in every earlier one that it reaches.
            first = first.min(coupled).min(own.start);
            let length = own.end.div_ceil(LANES) - first / LANES;
            for row in &mut rows[own] {
                (*row, at) = (Row { first, at, length, reciprocal: 0.0 }, at + length);
            }
        }
        Self { rows, chunks: Vec::new(), length: at + 1 }
    }

    /// How many numbers it stores.
    #[inline]
    pub fn entries(&self) -> usize {
        LANES * self.length
    }

    /// The most multiplications of a factorisation.
    pub fn multiplications(&self) -> f64 {
        self.rows.iter().enumerate().map(|(k, row)| (k - row.first).pow(2)).sum::<usize>() as f64
            / 2.0
    }

    /// Makes it the identity.
    pub fn reset(&mut self) {
        self.chunks.clear();
        self.chunks.resize(self.length, [0.0; LANES]);
        self.rows
            .iter()
            .enumerate()
            .for_each(|(k, row)| self.chunks[row.chunk(k)][k % LANES] = 1.0);
    }

    /// The stored numbers, in no stated order.
    pub fn values(&mut self) -> &mut [f64] {
        self.chunks.as_flattened_mut()
    }

    /// Adds to the block that starts in this row and column. It is not above the diagonal, and its rows are
    /// those of one node.
    #[inline(always)]
    pub fn add_product(&mut self, row: usize, column: usize, product: Product<'_>) {
        let row = &self.rows[row];
        let block =
            &mut self.chunks.as_flattened_mut()[LANES * row.chunk(column) + column % LANES..];
        product::add(block, LANES * row.length, product);
    }

    /// Replaces the matrix by its factors. `stop` is asked now and then, and ends the work with
    /// [`FactorError::OutOfTime`].
    pub fn factor(&mut self, stop: &dyn Fn() -> bool) -> Result<(), FactorError> {
        dispatch!(Level::new(), simd => factor(simd, &mut self.rows, &mut self.chunks, stop))
    }

    /// Replaces a right-hand side by the solution. `side` has [`SPARE`](product::SPARE) more numbers.
    pub fn solve(&self, side: &mut [f64]) {
        dispatch!(Level::new(), simd => solve(simd, &self.rows, &self.chunks, side.as_chunks_mut().0));
    }
}

#[inline(always)]
fn factor<S: Simd>(
    simd: S,
    rows: &mut [Row],
    chunks: &mut [Chunk],
    stop: &dyn Fn() -> bool,
) -> Result<(), FactorError> {
    let (mut end, mut work) = (rows.len(), 0);
    while end > 0 {
        let first = rows[end - 1].first;
        let is_strip = end >= STRIP && rows[end - STRIP].first == first;
        let start = end - if is_strip { STRIP } else { 1 };
        for k in (start..end).rev() {
            let last = &mut chunks[rows[k].chunk(k)];
            let pivot = last[k % LANES];
            if !(f64::MIN_POSITIVE..f64::INFINITY).contains(&pivot) {
                return Err(FactorError::Singular);
            }
            // A solve then needs no mask.
            let before =
                f64x4::load_array_ref(simd, &[0.0, 1.0, 2.0, 3.0]).simd_lt((k % LANES) as f64);
            *last = before
                .select(f64x4::load_array_ref(simd, last), f64x4::splat(simd, 0.0))
                .to_array();
            rows[k].reciprocal = 1.0 / pivot;
            subtract(simd, rows, chunks, [rows[k]], start..k);
        }
        match is_strip {
            true => subtract(
                simd,
                rows,
                chunks,
                [rows[start], rows[start + 1], rows[start + 2]],
                first..start,
            ),
            false => subtract(simd, rows, chunks, [rows[start]], first..start),
        }
        (work, end) = (work + (end - first).pow(2), start);
        if work > WORK_PER_LOOK {
            work = if stop() { return Err(FactorError::OutOfTime) } else { 0 };
        }
    }
    Ok(())
}

/// Takes the outer products of some finished rows, which have the same first column, from the `targets`.
#[inline(always)]
fn subtract<S: Simd, const N: usize>(
    simd: S,
    rows: &[Row],
    chunks: &mut [Chunk],
    finished: [Row; N],
    targets: Range<usize>,
) {
    let (first, cells) = (finished[0].first, Cell::from_mut(chunks).as_slice_of_cells());
    for j in targets {
        let last = j / LANES - first / LANES;
        let (mut sources, mut shares, mut is_zero) = ([cells; N], [0.0; N], true);
        for k in 0..N {
            sources[k] = &cells[finished[k].at..][..=last];
            let entry = Cell::as_array_of_cells(&sources[k][last])[j % LANES].get();
            (shares[k], is_zero) = (entry * finished[k].reciprocal, is_zero & (entry == 0.0));
        }
        if is_zero {
            continue;
        }
        let target = &cells[rows[j].chunk(first)..][..=last];
        for at in 0..target.len() {
            let mut sum = f64x4::load_array_ref(simd, &target[at].get());
            for k in 0..N {
                sum -= f64x4::load_array_ref(simd, &sources[k][at].get()) * shares[k];
            }
            target[at].set(sum.to_array());
        }
    }
}

#[inline(always)]
fn solve<S: Simd>(simd: S, rows: &[Row], chunks: &[Chunk], side: &mut [Chunk]) {
    for (k, row) in rows.iter().enumerate().rev() {
        let known = side[k / LANES][k % LANES] * row.reciprocal;
        for (own, entries) in side[row.first / LANES..=k / LANES].iter_mut().zip(&chunks[row.at..])
        {
            *own = (f64x4::load_array_ref(simd, own)
                - f64x4::load_array_ref(simd, entries) * known)
                .to_array();
        }
    }
    // The chunk of the diagonal is kept in scalars, since it has just been written.
    for (k, row) in rows.iter().enumerate() {
        let (known, last) = side[row.first / LANES..].split_at_mut(k / LANES - row.first / LANES);
        let mut sums = f64x4::splat(simd, 0.0);
        for (own, entries) in known.iter().zip(&chunks[row.at..]) {
            sums += f64x4::load_array_ref(simd, own) * f64x4::load_array_ref(simd, entries);
        }
        let (sums, entries, own) = (sums.to_array(), &chunks[row.chunk(k)], &mut last[0]);
        let mut rest = own[k % LANES] - ((sums[0] + sums[1]) + (sums[2] + sums[3]));
        for lane in 0..k % LANES {
            rest -= entries[lane] * own[lane];
        }
        own[k % LANES] = rest * row.reciprocal;
    }
}
