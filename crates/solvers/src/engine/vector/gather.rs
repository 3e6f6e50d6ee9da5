//! The lines of the bodies of a batch.
//!
//! Checking and scaling sixteen indices, twice a batch, took a fifth of a sweep's instructions. So
//! they are scaled when they are stored, and the greatest is checked once a pass.
#![allow(unsafe_code, clippy::needless_range_loop)]

use std::marker::PhantomData;

use fearless_simd::{f64x4, f64x8, prelude::*};

use super::group::{HALF, Line, Lines};
use super::transpose::{Twist, from_lanes, to_lanes};
use crate::engine::state::LINE;

/// Where the line of each lane's body starts, counted in numbers.
#[derive(Clone, Copy)]
pub(super) struct Places([u32; LINE]);

impl Places {
    /// The first line in every lane. It is within any [`Reach`].
    pub(super) const FIRST: Self = Self([0; LINE]);
}

/// The last line among the [`Places`] that it has made.
#[derive(Default)]
pub(super) struct Reach(u32);

impl Reach {
    #[inline(always)]
    pub(super) fn places(&mut self, lines: [u32; LINE]) -> Places {
        self.0 = lines.into_iter().fold(self.0, u32::max);
        Places(lines.map(|line| line.wrapping_mul(LINE as u32)))
    }

    /// Those of the `lines` that are within it.
    #[inline(always)]
    pub(super) fn of<'a>(&self, lines: &'a [Line]) -> &'a [Line] {
        &lines[..=self.0 as usize]
    }

    /// Checks once that `lines` hold all of those places.
    #[inline(always)]
    pub(super) fn open<'a>(&self, lines: Lines<'a>) -> CheckedLines<'a> {
        let count = lines.read().len().min(lines.target.len());
        assert!((self.0 as usize) < count && self.0 <= u32::MAX / LINE as u32);
        let target = lines.target.as_mut_ptr().cast::<f64>();
        let source = lines.source.map_or(target.cast_const(), |source| source.as_ptr().cast());
        let weights = std::hint::black_box(source.wrapping_add(HALF - 1));
        CheckedLines { source, weights, target, borrow: PhantomData }
    }
}

/// [`Lines`] that are known to hold the places of one [`Reach`].
pub(super) struct CheckedLines<'a> {
    source: *const f64,
    /// The first weight of the source. A compiler that sees where it lies reads each half line in
    /// three pieces, which makes a sweep slower.
    weights: *const f64,
    target: *mut f64,
    borrow: PhantomData<Lines<'a>>,
}

impl CheckedLines<'_> {
    /// # Safety
    ///
    /// `at` is within the reach that opened these lines.
    #[inline(always)]
    pub(super) unsafe fn pairs<'a, S>(&'a mut self, simd: S, at: &'a [Places; 2]) -> Pairs<'a, S> {
        Pairs { simd, source: self.source, weights: self.weights, target: self.target, at }
    }
}

/// The lines of the two bodies in each lane of a batch.
pub(super) struct Pairs<'a, S> {
    pub(super) simd: S,
    source: *const f64,
    weights: *const f64,
    target: *mut f64,
    at: &'a [Places; 2],
}

impl<S: Simd> Pairs<'_, S> {
    /// The line of one body, as the step is to see it.
    #[inline(always)]
    pub(super) fn read(&self, side: usize, lane: usize) -> f64x8<S> {
        // SAFETY: the place starts a line of the borrowed source.
        let line = unsafe { &*self.source.add(self.at[side].0[lane] as usize).cast::<Line>() };
        f64x8::load_array_ref(self.simd, line)
    }

    /// The line of one body, to be changed.
    #[inline(always)]
    pub(super) fn target(&mut self, side: usize, lane: usize) -> &mut Line {
        // SAFETY: the place starts a line of the target, which only `self` refers to now.
        unsafe { &mut *self.target.add(self.at[side].0[lane] as usize).cast() }
    }

    /// The weights that end the linear and the angular half of one body's line.
    #[inline(always)]
    pub(super) fn weights(&self, side: usize, lane: usize) -> [f64; 2] {
        let start = self.at[side].0[lane] as usize;
        // SAFETY: both are within the line of the borrowed source that the place starts.
        unsafe { [*self.weights.add(start), *self.weights.add(start + HALF)] }
    }

    /// The same, each spread over its half. The body's `line` is at hand.
    #[inline(always)]
    pub(super) fn spread(&self, side: usize, lane: usize, line: f64x8<S>) -> f64x8<S> {
        spread(line, self.weights(side, lane))
    }

    /// The twists on one side.
    #[inline(always)]
    pub(super) fn gather(&self, side: usize) -> Twist<S> {
        let mut lines = [f64x8::splat(self.simd, 0.0); LINE];
        for lane in 0..LINE {
            lines[lane] = self.read(side, lane);
        }
        to_lanes(lines)
    }

    /// Adds to the same.
    #[inline(always)]
    pub(super) fn scatter(&mut self, side: usize, change: Twist<S>) {
        let (simd, change) = (self.simd, from_lanes(change));
        for lane in 0..LINE {
            let line = self.target(side, lane);
            (f64x8::load_array_ref(simd, line) + change[lane]).store_array(line);
        }
    }
}

/// The `weights` of a `line`, each spread over its half.
#[inline(always)]
pub(super) fn spread<S: Simd>(line: f64x8<S>, weights: [f64; 2]) -> f64x8<S> {
    let simd = line.simd;
    #[cfg(target_arch = "x86_64")]
    if let Some(avx512) = simd.level().as_avx512() {
        return spread_avx512(avx512, *line).simd_into(simd);
    }
    f64x4::splat(simd, weights[0]).combine(f64x4::splat(simd, weights[1]))
}

#[cfg(target_arch = "x86_64")]
fearless_simd::kernel!(
    /// One shuffle, in place of two loads and a blend.
    #[inline(always)]
    fn spread_avx512(avx512: Avx512, line: Line) -> Line {
        let line = f64x8::load_array(avx512, line).into();
        *f64x8::simd_from(avx512, std::arch::x86_64::_mm512_permutex_pd::<0xFF>(line))
    }
);
