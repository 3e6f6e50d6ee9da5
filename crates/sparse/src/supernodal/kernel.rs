//! Dense operations on a few columns, eight rows at a time.
//!
//! Most supernodes are a few nodes wide, and a call to a general matrix product would cost more
//! than their arithmetic. Everything here is inlined into a function compiled for the instruction
//! set found at run time; a closure would not be, hence the plain loops.
//!
//! Whole vectors are read and written even where fewer rows remain. The other lanes are written
//! back as they were read, and every array ends in [`LANES`] spare numbers.
#![allow(clippy::needless_range_loop)]

use fearless_simd::{f64x8, mask64x8, prelude::*};

/// The rows in a vector.
pub(super) const LANES: usize = 8;
/// The most columns that are eliminated together: the degrees of freedom of a rigid body. With
/// AVX2, as many vectors of sums fill twelve of the sixteen registers.
pub(super) const STRIP: usize = 6;

/// Evaluates an expression with a constant equal to the width of a strip.
macro_rules! with_width {
    ($width:expr, $name:ident => $body:expr) => {
        with_width!($width, $name => $body, 1 2 3 4 5 6)
    };
    ($width:expr, $name:ident => $body:expr, $($case:literal)*) => {
        match $width {
            $($case => {
                const $name: usize = $case;
                $body
            })*
            _ => unreachable!("no such width"),
        }
    };
}
pub(crate) use with_width;

#[inline(always)]
pub(super) fn load<S: Simd>(simd: S, values: &[f64], at: usize) -> f64x8<S> {
    f64x8::from_slice(simd, &values[at..at + LANES])
}

#[inline(always)]
pub(super) fn store<S: Simd>(vector: f64x8<S>, values: &mut [f64], at: usize) {
    vector.store_slice(&mut values[at..at + LANES]);
}

/// Selects the first `count` lanes, or all.
#[inline(always)]
pub(super) fn first_lanes<S: Simd>(simd: S, count: usize) -> mask64x8<S> {
    let lanes = f64x8::load_array_ref(simd, &[0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0]);
    lanes.simd_lt(count as i32 as f64)
}

/// Two sets of rows of matrices with `depth` columns that are `stride` apart.
#[derive(Clone, Copy)]
pub(super) struct Operands<'a> {
    pub(super) left: &'a [f64],
    pub(super) right: &'a [f64],
    pub(super) stride: usize,
    pub(super) depth: usize,
}

impl Operands<'_> {
    /// Eight rows from `row` on, and `N` columns from `column` on, of `left·rightᵀ`.
    #[inline(always)]
    pub(super) fn product<S: Simd, const N: usize>(
        self,
        simd: S,
        row: usize,
        column: usize,
    ) -> [f64x8<S>; N] {
        let mut sums = [f64x8::splat(simd, 0.0); N];
        let (left, right) = (&self.left[row..], &self.right[column..]);
        let (last, mut at) = (left.len().min(right.len()).checked_sub(LANES), 0);
        let last = last.expect("spare numbers at the end");
        for _ in 0..self.depth {
            // One check spares the compiler those of both slices.
            assert!(at <= last);
            let (rows, factors) = (load(simd, left, at), &right[at..at + N]);
            for k in 0..N {
                sums[k] = rows.mul_add(factors[k], sums[k]);
            }
            at += self.stride;
        }
        sums
    }
}

/// Subtracts the first `rows` lanes of the first `columns` vectors from the start of `target`.
#[inline(always)]
pub(super) fn subtract<S: Simd, const N: usize>(
    simd: S,
    mut terms: [f64x8<S>; N],
    (rows, columns): (usize, usize),
    target: &mut [f64],
    stride: usize,
) {
    // Short columns overlap as vectors. A read that overlaps a recent write is slow, so all reads
    // come first; and the writes ascend, so each overwrites the stale lanes of the one before.
    let mask = first_lanes(simd, rows);
    for k in 0..N {
        if k < columns {
            let old = load(simd, target, k * stride);
            terms[k] = mask.select(old - terms[k], old);
        }
    }
    for k in 0..N {
        if k < columns {
            store(terms[k], target, k * stride);
        }
    }
}

/// A lower triangular matrix, column by column, with reciprocals on its diagonal.
pub(super) type Triangle<const W: usize> = [[f64; W]; W];

/// Replaces the rows below the diagonal block of a strip, `B`, by `BT⁻ᵀ`, after putting column
/// `order[k]` of `B` in place `k`. The strip starts at its diagonal, and has `rows` rows.
#[inline(always)]
pub(super) fn divide<S: Simd, const W: usize>(
    simd: S,
    strip: &mut [f64],
    (rows, stride): (usize, usize),
    triangle: &Triangle<W>,
    order: Option<&[usize; W]>,
) {
    let mut row = W;
    while row < rows {
        let mut old = [f64x8::splat(simd, 0.0); W];
        let mut new = old;
        for k in 0..W {
            old[k] = load(simd, strip, k * stride + row);
            new[k] = match order {
                Some(order) => load(simd, strip, order[k] * stride + row),
                None => old[k],
            };
        }
        let mask = first_lanes(simd, rows - row);
        for k in 0..W {
            new[k] *= triangle[k][k];
            for later in k + 1..W {
                new[later] = new[k].mul_add(-triangle[k][later], new[later]);
            }
            store(mask.select(new[k], old[k]), strip, k * stride + row);
        }
        row += LANES;
    }
}
