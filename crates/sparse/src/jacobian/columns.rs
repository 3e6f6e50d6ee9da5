//! Makes a [`Jacobian`] from a matrix in compressed columns, and weights it on the way: `J = DᵀW`.
#![allow(clippy::needless_range_loop, reason = "a closure would not get the instruction set")]

use fearless_simd::{Level, dispatch, f64x8, prelude::*};

use super::products::load;
use super::{Jacobian, LANES, Row, Rows};
use crate::supernodal::kernel::with_width;

/// Where each column of D starts, and the freedom and the value of each entry.
type Columns<'a> = (&'a [usize], &'a [usize], &'a [f64]);

/// A matrix `W = L⁻¹` with dense blocks on its diagonal. Each is cut into the bodies that it takes.
pub struct Weights {
    blocks: Vec<Block>,
    /// The block of each freedom.
    owners: Vec<u32>,
    cuts: Vec<usize>,
    /// All of a block's rows on its first body, then on its second, and so on.
    rows: Rows,
}

#[derive(Clone, Copy)]
struct Block {
    /// Its first freedom, and how many it has.
    start: usize,
    size: usize,
    /// Its first body, and its first stored row.
    body: usize,
    stored: usize,
}

impl Weights {
    /// `ends` are where the blocks end. L is lower triangular, and `factor` gives each of its rows: the
    /// entries that lead up to the diagonal, and the reciprocal of that.
    #[inline]
    pub fn new<'a>(ends: &[usize], factor: impl Fn(usize) -> (&'a [f64], f64)) -> Self {
        let freedoms = ends.last().copied().unwrap_or(0);
        let (mut blocks, mut cuts) = (Vec::with_capacity(ends.len()), Vec::new());
        let (mut owners, mut stored) = (Vec::with_capacity(freedoms), 0);
        cuts.reserve(ends.len() + freedoms / LANES + 1);
        for (&end, index) in ends.iter().zip(0..) {
            let (start, size) = (owners.len(), end - owners.len());
            blocks.push(Block { start, size, body: cuts.len(), stored });
            (0..size.div_ceil(LANES)).for_each(|body| cuts.push(start + body * LANES));
            stored += size * size.div_ceil(LANES);
            owners.resize(end, index);
        }
        cuts.push(freedoms);
        let mut rows = Rows::default();
        rows.make_zero(stored);
        for &Block { start, size, stored, .. } in &blocks {
            for k in 0..size {
                let (before, reciprocal) = factor(start + k);
                rows[stored + k / LANES * size + k][k % LANES] = reciprocal;
                if !before.is_empty() {
                    substitute(&mut rows[stored..], size, k, before, reciprocal);
                }
            }
        }
        Self { blocks, owners, cuts, rows }
    }

    /// The Jacobian whose terms have these `heights`, and the squared length of each of its rows.
    pub fn weigh(self, columns: Columns<'_>, heights: &[u8]) -> (Jacobian, Vec<f64>) {
        // A contact between rigid bodies has two links, and about four entries in each of their rows.
        let room = [heights.len(), 2 * heights.len(), columns.0.len() + columns.1.len() / 6];
        let mut jacobian = Jacobian::default();
        jacobian.begin(self.cuts.windows(2).map(|ends| ends[1] - ends[0]), room);
        let mut builder = Builder {
            jacobian,
            squares: Vec::with_capacity(columns.0.len()),
            places: self.cuts.iter().map(|_| usize::MAX).collect(),
            weights: &self,
            columns,
        };
        dispatch!(Level::new(), simd => builder.add_terms(simd, heights));
        (builder.jacobian, builder.squares)
    }
}

/// Finishes row k of a block's W, from `LW = I` and the rows above it.
fn substitute(rows: &mut [Row], size: usize, k: usize, before: &[f64], reciprocal: f64) {
    let first = k - before.len();
    for body in 0..k.div_ceil(LANES) {
        let (above, own) = rows[body * size..].split_at_mut(k);
        // The rows that come before a body are zero on it.
        let (from, mut sum) = (first.max(body * LANES), own[0]);
        for (row, &entry) in above[from..].iter().zip(&before[from - first..]) {
            if entry != 0.0 {
                (0..LANES).for_each(|lane| sum[lane] -= row[lane] * (entry * reciprocal));
            }
        }
        own[0] = sum;
    }
}

struct Builder<'a> {
    weights: &'a Weights,
    columns: Columns<'a>,
    jacobian: Jacobian,
    squares: Vec<f64>,
    /// Where the rows of the last link to each body are stored.
    places: Vec<usize>,
}

impl Builder<'_> {
    #[inline(always)]
    fn add_terms<S: Simd>(&mut self, simd: S, heights: &[u8]) {
        for &height in heights {
            with_width!(height, H => self.add_term::<S, H>(simd));
        }
    }

    #[inline(always)]
    fn add_term<S: Simd, const H: usize>(&mut self, simd: S) {
        let Self { weights, columns: (starts, freedoms, values), jacobian, squares, places } = self;
        let (first, zero, rows) = (jacobian.rows.count(), f64x8::splat(simd, 0.0), &*weights.rows);
        for (r, ends) in starts[squares.len()..][..=H].windows(2).enumerate() {
            let (mut freedoms, mut values) =
                (&freedoms[ends[0]..ends[1]], &values[ends[0]..ends[1]]);
            let mut square = zero;
            while let Some(&freedom) = freedoms.first() {
                let Block { start, size, mut body, mut stored } =
                    weights.blocks[weights.owners[freedom] as usize];
                let (mut left, mut taken) = (size, 0);
                while left > 0 {
                    let (own, mut sum) = (&rows[stored..stored + size], zero);
                    taken = 0;
                    for (&freedom, &value) in freedoms.iter().zip(values) {
                        let Some(row) = own.get(freedom - start) else { break };
                        (sum, taken) = (sum + load(simd, row) * value, taken + 1);
                    }
                    // Of a robot, a contact moves only one limb.
                    if sum.simd_ne(zero).any_true() {
                        let place = &mut places[body];
                        if !(first..usize::MAX).contains(place) {
                            *place = jacobian.rows.count();
                            jacobian.push_link(body as u32, &[[0.0; LANES]; H]);
                        }
                        jacobian.rows[*place + r] = sum.to_array();
                        square += sum * sum;
                    }
                    (left, body, stored) = (left.saturating_sub(LANES), body + 1, stored + size);
                }
                (freedoms, values) = (&freedoms[taken..], &values[taken..]);
            }
            squares.push(square.reduce_sum());
        }
        jacobian.end_term(H);
    }
}
