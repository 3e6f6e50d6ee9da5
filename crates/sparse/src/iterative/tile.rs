//! Dense arithmetic on tiles of six by six numbers.
//!
//! Everything here is inlined into a function compiled for the instruction set found at run time. No
//! multiply-add is fused, and every sum has a fixed order, so all instruction sets give the same bits.
#![allow(clippy::needless_range_loop, reason = "a closure would not get the instruction set")]

use fearless_simd::{f32x8, f64x2, f64x4, i16x8, i32x8, prelude::*};

use crate::block::Block;

/// The rows of a tile: the degrees of freedom of a rigid body.
pub(super) const SIDE: usize = 6;

/// A tile of the matrix, row by row.
pub(super) type Tile = Block<SIDE>;

/// Six numbers in registers.
#[derive(Clone, Copy)]
pub(super) struct Six<S: Simd>(f64x4<S>, f64x2<S>);

impl<S: Simd> Six<S> {
    #[inline(always)]
    pub(super) fn load(simd: S, values: &[f64; SIDE]) -> Self {
        Self(f64x4::from_slice(simd, &values[..4]), f64x2::from_slice(simd, &values[4..]))
    }

    #[inline(always)]
    pub(super) fn widen(simd: S, values: &[f32; 8]) -> Self {
        let (low, high) = simd.widen_f32x8(f32x8::load_array_ref(simd, values));
        Self(low, high.split().0)
    }

    #[inline(always)]
    pub(super) fn store(self, values: &mut [f64; SIDE]) {
        self.0.store_slice(&mut values[..4]);
        self.1.store_slice(&mut values[4..]);
    }

    /// `self + scale·other`.
    #[inline(always)]
    pub(super) fn plus(self, scale: f64, other: Self) -> Self {
        Self(self.0 + other.0 * scale, self.1 + other.1 * scale)
    }

    /// `self + a·b`, entry by entry.
    #[inline(always)]
    pub(super) fn plus_product(self, a: Self, b: Self) -> Self {
        Self(self.0 + a.0 * b.0, self.1 + a.1 * b.1)
    }

    #[inline(always)]
    pub(super) fn sum(self) -> f64 {
        let (low, high) = self.0.split();
        (low + high + self.1).reduce_sum()
    }
}

#[inline(always)]
pub(super) fn dot<S: Simd>(simd: S, a: &[[f64; SIDE]], b: &[[f64; SIDE]]) -> f64 {
    let mut sum = Six::load(simd, &[0.0; SIDE]);
    for (a, b) in a.iter().zip(b) {
        sum = sum.plus_product(Six::load(simd, a), Six::load(simd, b));
    }
    sum.sum()
}

/// `sum += AᵀB`, of the first `depth` rows of A and B.
#[inline(always)]
pub(super) fn add_product<S: Simd>(simd: S, sum: &mut Tile, a: &Tile, b: &Tile, depth: usize) {
    for i in 0..SIDE {
        let mut row = Six::load(simd, &sum[i]);
        for k in 0..depth {
            row = row.plus(a[k][i], Six::load(simd, &b[k]));
        }
        row.store(&mut sum[i]);
    }
}

/// The upper triangular R with `RᵀAR = I`, from A's lower triangle. `None` unless A is positive
/// definite.
#[inline(always)]
pub(super) fn inverse_root(mut a: Tile) -> Option<Tile> {
    let mut root = [[0.0; SIDE]; SIDE];
    for k in 0..SIDE {
        if !(f64::MIN_POSITIVE..f64::INFINITY).contains(&a[k][k]) {
            return None;
        }
        // Column k of Cholesky's L, and then row k of L⁻¹, which is column k of R.
        root[k][k] = 1.0 / a[k][k].sqrt();
        for i in k + 1..SIDE {
            a[i][k] *= root[k][k];
            for j in k + 1..i + 1 {
                a[i][j] -= a[i][k] * a[j][k];
            }
        }
        for j in 0..k {
            let mut sum = 0.0;
            for m in j..k {
                sum -= a[k][m] * root[j][m];
            }
            root[j][k] = sum * root[k][k];
        }
    }
    Some(root)
}

/// A tile while the incomplete factor is made: in single precision, with each row padded by zeros to a vector.
#[derive(Clone, Copy, Debug, Default)]
#[repr(align(64))]
pub(super) struct Rough(pub(super) [[f32; 8]; SIDE]);

impl Rough {
    #[inline(always)]
    pub(super) fn new(entry: impl Fn(usize, usize) -> f64) -> Self {
        let mut tile = Self::default();
        for i in 0..SIDE {
            for j in 0..SIDE {
                tile.0[i][j] = entry(i, j) as f32;
            }
        }
        tile
    }

    #[inline(always)]
    pub(super) fn load<S: Simd>(&self, simd: S) -> [f32x8<S>; SIDE] {
        let mut rows = [f32x8::splat(simd, 0.0); SIDE];
        for i in 0..SIDE {
            rows[i] = f32x8::load_array_ref(simd, &self.0[i]);
        }
        rows
    }

    /// `self −= AᵀB`.
    #[inline(always)]
    pub(super) fn subtract_product<S: Simd>(&mut self, simd: S, a: &Self, b: &[f32x8<S>; SIDE]) {
        for i in 0..SIDE {
            let mut sum = b[0] * a.0[0][i];
            for k in 1..SIDE {
                sum += b[k] * a.0[k][i];
            }
            (f32x8::load_array_ref(simd, &self.0[i]) - sum).store_array(&mut self.0[i]);
        }
    }

    /// `self ← Rᵀ·self` for an upper triangular R. Returns the Frobenius norm of the result.
    #[inline(always)]
    pub(super) fn transform<S: Simd>(&mut self, simd: S, root: &Self) -> f32 {
        let (old, mut squares) = (self.load(simd), f32x8::splat(simd, 0.0));
        for i in 0..SIDE {
            let mut row = old[0] * root.0[0][i];
            for k in 1..i + 1 {
                row += old[k] * root.0[k][i];
            }
            squares += row * row;
            row.store_array(&mut self.0[i]);
        }
        squares.reduce_sum().sqrt()
    }

    #[inline(always)]
    pub(super) fn scaled(mut self, scale: f32) -> Self {
        for entry in self.0.as_flattened_mut() {
            *entry *= scale;
        }
        self
    }
}

/// A tile of the finished factor, in multiples of [`UNIT`](Self::UNIT). A solve waits for memory, and
/// this is half the size of a [`Rough`] tile. The columns of the factor of a scaled matrix have a length
/// of about 1, and the rounding is far below the tiles that are left out.
#[derive(Clone, Copy)]
#[repr(align(32))]
pub(super) struct Packed([[i16; 8]; SIDE]);

impl Packed {
    pub(super) const UNIT: f32 = 1.0 / 16384.0;

    #[inline(always)]
    pub(super) fn new<S: Simd>(simd: S, tile: &Rough) -> Self {
        let (mut packed, rows) = ([[0; 8]; SIDE], tile.load(simd));
        for i in 0..SIDE {
            let scaled = (rows[i] * (1.0 / Self::UNIT)).max(-32767.0).min(32767.0);
            let whole: i32x8<S> = scaled.round_ties_even().to_int();
            for j in 0..8 {
                packed[i][j] = whole[j] as i16;
            }
        }
        Self(packed)
    }

    #[inline(always)]
    pub(super) fn load<S: Simd>(&self, simd: S) -> [f32x8<S>; SIDE] {
        let mut rows = [f32x8::splat(simd, 0.0); SIDE];
        for i in 0..SIDE {
            let (low, high) = simd.widen_i16x8(i16x8::load_array_ref(simd, &self.0[i]));
            rows[i] = low.combine(high).to_float();
        }
        rows
    }
}

/// `Σ weights[k]·rows[k]`.
#[inline(always)]
pub(super) fn combine<S: Simd>(rows: [f32x8<S>; SIDE], weights: &[f32; 8]) -> f32x8<S> {
    (rows[0] * weights[0] + rows[1] * weights[1])
        + (rows[2] * weights[2] + rows[3] * weights[3])
        + (rows[4] * weights[4] + rows[5] * weights[5])
}

/// The sum of each row, padded with zeros.
#[inline(always)]
pub(super) fn row_sums<S: Simd>(simd: S, rows: [f32x8<S>; SIDE]) -> f32x8<S> {
    #[inline(always)]
    fn pairs<S: Simd>(a: f32x8<S>, b: f32x8<S>) -> f32x8<S> {
        a.unzip_low(b) + a.unzip_high(b)
    }
    let first = pairs(pairs(rows[0], rows[1]), pairs(rows[2], rows[3]));
    pairs(first, pairs(pairs(rows[4], rows[5]), f32x8::splat(simd, 0.0)))
}
