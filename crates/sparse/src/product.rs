//! Adds `AᵀKB` to a block of a matrix, as a contact does between two bodies.
#![allow(clippy::needless_range_loop, reason = "a closure would not get the instruction set")]

use fearless_simd::{Level, dispatch, f64x4, prelude::*};

use crate::supernodal::kernel::with_width;

pub(crate) const LANES: usize = 4;
/// Whole vectors are read and written, so an array that holds a [`Wide`] matrix or a block goes on for
/// so many numbers after its end.
pub const SPARE: usize = LANES;

/// A or B: a few rows, one after another.
#[derive(Clone, Copy, Debug)]
pub struct Wide<'a> {
    /// From its first entry on.
    pub entries: &'a [f64],
    /// The length of a row.
    pub columns: usize,
}

/// K: a square of one to six rows.
#[derive(Clone, Copy, Debug)]
pub struct Square<'a> {
    /// From its first entry on.
    pub entries: &'a [f64],
    /// Its rows, which are also those of A and B.
    pub rows: usize,
    /// How far it is to the next row, and to the next column.
    pub strides: [usize; 2],
}

impl Square<'_> {
    /// `Kᵀ`.
    #[inline(always)]
    #[must_use]
    pub fn transposed(self) -> Self {
        Self { strides: [self.strides[1], self.strides[0]], ..self }
    }
}

/// The three factors of `AᵀKB`.
pub type Product<'a> = (Wide<'a>, Square<'a>, Wide<'a>);

/// `block += AᵀKB`, in a block whose rows are `stride` apart. Contacts and single rows between rigid bodies
/// or particles are written out.
#[inline(always)]
pub(crate) fn add(block: &mut [f64], stride: usize, product: Product<'_>) {
    match (product.0.columns, product.1.rows, product.2.columns) {
        (6, 3, 6) => add_fixed::<6, 3, 6>(block, stride, product),
        (6, 1, 6) => add_fixed::<6, 1, 6>(block, stride, product),
        (3, 1, 3) => add_fixed::<3, 1, 3>(block, stride, product),
        (3, 3, 3) => add_fixed::<3, 3, 3>(block, stride, product),
        (3, 1, 6) => add_fixed::<3, 1, 6>(block, stride, product),
        (6, 1, 3) => add_fixed::<6, 1, 3>(block, stride, product),
        _ => add_any(block, stride, &product),
    }
}

#[inline(always)]
fn add_fixed<const L: usize, const R: usize, const C: usize>(
    block: &mut [f64],
    stride: usize,
    (left, middle, right): Product<'_>,
) {
    let (left, right) =
        (left.entries[..R * L].as_chunks::<L>().0, right.entries[..R * C].as_chunks::<C>().0);
    let mut weighted = [[-0.0; C]; R];
    for r in 0..R {
        for s in 0..R {
            let weight = middle.entries[r * middle.strides[0] + s * middle.strides[1]];
            for j in 0..C {
                weighted[r][j] += weight * right[s][j];
            }
        }
    }
    for i in 0..L {
        let target: &mut [f64; C] = block[i * stride..].first_chunk_mut().expect("a whole row");
        let mut sums = *target;
        for r in 0..R {
            for j in 0..C {
                sums[j] += left[r][i] * weighted[r][j];
            }
        }
        *target = sums;
    }
}

fn add_any(block: &mut [f64], stride: usize, product: &Product<'_>) {
    dispatch!(Level::new(), simd => with_width!(product.1.rows, R => {
        add_in_lanes::<_, R>(simd, block, stride, product)
    }));
}

#[inline(always)]
fn add_in_lanes<S: Simd, const R: usize>(
    simd: S,
    block: &mut [f64],
    stride: usize,
    (left, middle, right): &Product<'_>,
) {
    let (zero, lanes) =
        (f64x4::splat(simd, 0.0), f64x4::load_array_ref(simd, &[0.0, 1.0, 2.0, 3.0]));
    let mut left_rows = [left.entries; R];
    for r in 0..R {
        left_rows[r] = &left.entries[r * left.columns..][..left.columns];
    }
    let mut first = 0;
    while first < right.columns {
        let (inside, mut weighted) =
            (lanes.simd_lt((right.columns - first) as i32 as f64), [zero; R]);
        for s in 0..R {
            let row = f64x4::from_slice(simd, &right.entries[s * right.columns + first..][..LANES]);
            for r in 0..R {
                let weight = middle.entries[r * middle.strides[0] + s * middle.strides[1]];
                weighted[r] += inside.select(row, zero) * weight;
            }
        }
        for i in 0..left.columns {
            let target = &mut block[i * stride + first..][..LANES];
            let mut sum = f64x4::from_slice(simd, target);
            for r in 0..R {
                sum += weighted[r] * left_rows[r][i];
            }
            sum.store_slice(target);
        }
        first += LANES;
    }
}
