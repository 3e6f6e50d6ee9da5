//! The way between the lines of eight bodies and the lanes of a batch.
//!
//! With AVX-512 a line fills a register. Otherwise half a line does, which holds a vector in space.
#![allow(clippy::needless_range_loop, reason = "see the module `wide`")]

use fearless_simd::{f64x4, f64x8, prelude::*};

use super::group::HALF;
use super::wide::Triple;
use crate::engine::state::LINE;

/// The two halves of a twist or of a wrench, for each lane.
pub(super) type Twist<S> = [Triple<S>; 2];
pub(super) const LINEAR: usize = 0;
pub(super) const ANGULAR: usize = 1;

/// From a line for each lane to the lanes of each coordinate. The weights are left behind.
#[inline(always)]
pub(super) fn to_lanes<S: Simd>(lines: [f64x8<S>; LINE]) -> Twist<S> {
    let simd = lines[0].simd;
    #[cfg(target_arch = "x86_64")]
    if let Some(avx512) = simd.level().as_avx512() {
        use signorini_problem::triples::{load, unload};
        let [u, v, w, x, y, z] = load(simd, &x86::to_lanes(avx512, unload(lines)));
        return [[u, v, w], [x, y, z]];
    }
    let mut halves = [[f64x4::splat(simd, 0.0); LINE]; 2];
    for lane in 0..LINE {
        (halves[LINEAR][lane], halves[ANGULAR][lane]) = lines[lane].split();
    }
    [half_to_lanes(halves[LINEAR]), half_to_lanes(halves[ANGULAR])]
}

/// The inverse of [`to_lanes`], with zeros in place of the weights.
#[inline(always)]
pub(super) fn from_lanes<S: Simd>(twist: Twist<S>) -> [f64x8<S>; LINE] {
    let simd = twist[0][0].simd;
    #[cfg(target_arch = "x86_64")]
    if let Some(avx512) = simd.level().as_avx512() {
        use signorini_problem::triples::{load, unload};
        let [[u, v, w], [x, y, z]] = twist;
        return load(simd, &x86::from_lanes(avx512, unload([u, v, w, x, y, z])));
    }
    let (linear, angular) = (half_from_lanes(twist[LINEAR]), half_from_lanes(twist[ANGULAR]));
    let mut lines = [f64x8::splat(simd, 0.0); LINE];
    for lane in 0..LINE {
        lines[lane] = linear[lane].combine(angular[lane]);
    }
    lines
}

#[inline(always)]
fn half_to_lanes<S: Simd>([a, b, c, d, e, f, g, h]: [f64x4<S>; LINE]) -> Triple<S> {
    let (low, high) = (transpose([a, b, c, d]), transpose([e, f, g, h]));
    [low[0].combine(high[0]), low[1].combine(high[1]), low[2].combine(high[2])]
}

#[inline(always)]
fn half_from_lanes<S: Simd>([x, y, z]: Triple<S>) -> [f64x4<S>; LINE] {
    let (x, y, z, zero) = (x.split(), y.split(), z.split(), f64x4::splat(x.simd, 0.0));
    let ([a, b, c, d], [e, f, g, h]) =
        (transpose([x.0, y.0, z.0, zero]), transpose([x.1, y.1, z.1, zero]));
    [a, b, c, d, e, f, g, h]
}

#[inline(always)]
fn transpose<S: Simd>([a, b, c, d]: [f64x4<S>; HALF]) -> [f64x4<S>; HALF] {
    #[cfg(target_arch = "x86_64")]
    if let Some(avx2) = a.simd.level().as_avx2() {
        let ([e, f, g, h], simd) = (x86::transpose(avx2, [*a, *b, *c, *d]), a.simd);
        return [e.simd_into(simd), f.simd_into(simd), g.simd_into(simd), h.simd_into(simd)];
    }
    let ((e, f), (g, h)) = (a.interleave(c), b.interleave(d));
    let ((a, b), (c, d)) = (e.interleave(g), f.interleave(h));
    [a, b, c, d]
}

/// The same in fewer shuffles. A line is `u v w · x y z ·`, and `u01` stands for u in lanes 0 and 1.
#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::{
        _mm256_permute2f128_pd, _mm256_unpackhi_pd, _mm256_unpacklo_pd, _mm512_maskz_unpackhi_pd,
        _mm512_maskz_unpacklo_pd, _mm512_permutex_pd, _mm512_setzero_pd, _mm512_shuffle_f64x2,
        _mm512_unpackhi_pd, _mm512_unpacklo_pd,
    };

    use fearless_simd::{f64x4, f64x8, kernel, prelude::*};

    use super::super::group::{HALF, Line};
    use super::LINE;

    /// Which two of its four pairs of numbers each of two registers gives to a shuffle.
    const FIRST: i32 = 0x44;
    const LAST: i32 = 0xEE;
    const EVEN: i32 = 0x88;
    const ODD: i32 = 0xDD;
    /// Swaps the pairs of each half.
    const SWAP: i32 = 0x4E;
    /// The entries of a line that are no weights.
    const TWIST: u8 = 0x77;

    kernel!(
        /// Within the 2×2 blocks, and then among them.
        #[inline(always)]
        pub(super) fn transpose(avx2: Avx2, rows: [[f64; HALF]; HALF]) -> [[f64; HALF]; HALF] {
            let mut pairs = [f64x4::splat(avx2, 0.0).into(); HALF];
            for k in [0, 2] {
                let upper = f64x4::load_array(avx2, rows[k]).into();
                let lower = f64x4::load_array(avx2, rows[k + 1]).into();
                pairs[k] = _mm256_unpacklo_pd(upper, lower);
                pairs[k + 1] = _mm256_unpackhi_pd(upper, lower);
            }
            let mut columns = rows;
            for k in [0, 1] {
                let (upper, lower) = (pairs[k], pairs[k + 2]);
                columns[k] = *f64x4::simd_from(avx2, _mm256_permute2f128_pd::<0x20>(upper, lower));
                columns[k + 2] =
                    *f64x4::simd_from(avx2, _mm256_permute2f128_pd::<0x31>(upper, lower));
            }
            columns
        }
    );

    kernel!(
        #[inline(always)]
        pub(super) fn to_lanes(avx512: Avx512, lines: [Line; LINE]) -> [Line; 6] {
            // u01 w01 x01 z01, and v01 · y01 ·
            let [mut even, mut odd] = [[_mm512_setzero_pd(); 4]; 2];
            for k in 0..4 {
                let first = f64x8::load_array(avx512, lines[2 * k]).into();
                let second = f64x8::load_array(avx512, lines[2 * k + 1]).into();
                even[k] = _mm512_unpacklo_pd(first, second);
                odd[k] = _mm512_unpackhi_pd(first, second);
            }
            // u01 w01 u23 w23, and so on.
            let [mut uw, mut xz, mut vy] = [[_mm512_setzero_pd(); 2]; 3];
            for k in 0..2 {
                uw[k] = _mm512_shuffle_f64x2::<FIRST>(even[2 * k], even[2 * k + 1]);
                xz[k] = _mm512_shuffle_f64x2::<LAST>(even[2 * k], even[2 * k + 1]);
                vy[k] = _mm512_shuffle_f64x2::<EVEN>(odd[2 * k], odd[2 * k + 1]);
            }
            let mut lanes = [[0.0; LINE]; 6];
            for ([low, high], [first, second]) in [(uw, [0, 2]), (xz, [3, 5]), (vy, [1, 4])] {
                lanes[first] = *f64x8::simd_from(avx512, _mm512_shuffle_f64x2::<EVEN>(low, high));
                lanes[second] = *f64x8::simd_from(avx512, _mm512_shuffle_f64x2::<ODD>(low, high));
            }
            lanes
        }
    );

    kernel!(
        #[inline(always)]
        pub(super) fn from_lanes(avx512: Avx512, lanes: [Line; 6]) -> [Line; LINE] {
            // u01 u23 w01 w23, and so on.
            let mut fours = [[_mm512_setzero_pd(); 3]; 2];
            for (k, [first, second]) in [[0, 2], [3, 5], [1, 4]].into_iter().enumerate() {
                let first = f64x8::load_array(avx512, lanes[first]).into();
                let second = f64x8::load_array(avx512, lanes[second]).into();
                fours[0][k] = _mm512_shuffle_f64x2::<FIRST>(first, second);
                fours[1][k] = _mm512_shuffle_f64x2::<LAST>(first, second);
            }
            // A compiler that knows the mask applies it with an instruction of its own.
            let (mut lines, twist) = ([[0.0; LINE]; LINE], std::hint::black_box(TWIST));
            for half in 0..2 {
                // u01 w01 x01 z01, and v01 · y01 ·
                let [uw, xz, vy] = fours[half];
                let even =
                    [_mm512_shuffle_f64x2::<EVEN>(uw, xz), _mm512_shuffle_f64x2::<ODD>(uw, xz)];
                let odd = [vy, _mm512_permutex_pd::<SWAP>(vy)];
                for k in 0..2 {
                    let first = _mm512_maskz_unpacklo_pd(twist, even[k], odd[k]);
                    let second = _mm512_maskz_unpackhi_pd(twist, even[k], odd[k]);
                    lines[4 * half + 2 * k] = *f64x8::simd_from(avx512, first);
                    lines[4 * half + 2 * k + 1] = *f64x8::simd_from(avx512, second);
                }
            }
            lines
        }
    );
}
