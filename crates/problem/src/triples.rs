//! Vectors in space, eight at a time.
//!
//! Everything here is inlined into a function compiled for the instruction set found at run time;
//! a closure would not be, hence the plain loops. No multiply-add is fused, so every instruction
//! set gives the same bits.
#![allow(clippy::needless_range_loop)]

use fearless_simd::{f64x8, mask64x8, prelude::*};

/// The lanes of a vector.
pub const LANES: usize = 8;

/// A vector in space for each lane.
pub type Triple<S> = [f64x8<S>; 3];

/// A vector of each line.
#[inline(always)]
pub fn load<S: Simd, const N: usize>(simd: S, lines: &[[f64; LANES]; N]) -> [f64x8<S>; N] {
    let mut vectors = [f64x8::splat(simd, 0.0); N];
    for k in 0..N {
        vectors[k] = f64x8::load_array_ref(simd, &lines[k]);
    }
    vectors
}

/// The inverse of [`load`].
#[inline(always)]
pub fn unload<S: Simd, const N: usize>(vectors: [f64x8<S>; N]) -> [[f64; LANES]; N] {
    let mut lines = [[0.0; LANES]; N];
    for k in 0..N {
        vectors[k].store_array(&mut lines[k]);
    }
    lines
}

/// A vector of each of the numbers that `of_lane` gives.
#[inline(always)]
pub fn gather<S: Simd, const N: usize>(
    simd: S,
    mut of_lane: impl FnMut(usize) -> [f64; N],
) -> [f64x8<S>; N] {
    let mut lines = [[0.0; LANES]; N];
    for lane in 0..LANES {
        let own = of_lane(lane);
        for k in 0..N {
            lines[k][lane] = own[k];
        }
    }
    load(simd, &lines)
}

/// An index for each lane.
pub trait Choice: Copy {
    /// [`gather`] from the chosen entries of a `list`.
    fn gather<S: Simd, T, const N: usize>(
        self,
        simd: S,
        list: &[T],
        numbers: impl Fn(&T) -> [f64; N],
    ) -> [f64x8<S>; N];
}

impl Choice for &[usize; LANES] {
    #[inline(always)]
    fn gather<S: Simd, T, const N: usize>(
        self,
        simd: S,
        list: &[T],
        numbers: impl Fn(&T) -> [f64; N],
    ) -> [f64x8<S>; N] {
        gather(
            simd,
            #[inline(always)]
            |lane| numbers(&list[self[lane]]),
        )
    }
}

/// Consecutive indices from this one on, whose entries are loaded as whole vectors. At the end of the
/// list, spare lanes repeat its last entry.
#[derive(Clone, Copy)]
pub struct Onward(pub usize);

impl Choice for Onward {
    #[inline(always)]
    fn gather<S: Simd, T, const N: usize>(
        self,
        simd: S,
        list: &[T],
        numbers: impl Fn(&T) -> [f64; N],
    ) -> [f64x8<S>; N] {
        let rest = &list[self.0..];
        match rest.first_chunk::<LANES>() {
            Some(own) => gather(
                simd,
                #[inline(always)]
                |lane| numbers(&own[lane]),
            ),
            None => load(simd, &padded(rest, &numbers)),
        }
    }
}

#[cold]
fn padded<T, const N: usize>(rest: &[T], numbers: &dyn Fn(&T) -> [f64; N]) -> [[f64; LANES]; N] {
    let own: [_; LANES] = std::array::from_fn(|lane| numbers(&rest[lane.min(rest.len() - 1)]));
    std::array::from_fn(|k| own.map(|numbers| numbers[k]))
}

/// The same numbers in every lane.
#[inline(always)]
pub fn splat<S: Simd>(simd: S, [x, y, z]: [f64; 3]) -> Triple<S> {
    [f64x8::splat(simd, x), f64x8::splat(simd, y), f64x8::splat(simd, z)]
}

/// `yes` in the lanes of the `mask`, and `no` in the others.
#[inline(always)]
pub fn select<S: Simd>(mask: mask64x8<S>, yes: Triple<S>, no: Triple<S>) -> Triple<S> {
    [mask.select(yes[0], no[0]), mask.select(yes[1], no[1]), mask.select(yes[2], no[2])]
}

/// `a·b`.
#[inline(always)]
pub fn dot<S: Simd>(a: Triple<S>, b: Triple<S>) -> f64x8<S> {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

/// `a × b`.
#[inline(always)]
pub fn cross<S: Simd>(a: Triple<S>, b: Triple<S>) -> Triple<S> {
    [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]]
}

/// `a + b`.
#[inline(always)]
pub fn plus<S: Simd>(a: Triple<S>, b: Triple<S>) -> Triple<S> {
    [a[0] + b[0], a[1] + b[1], a[2] + b[2]]
}

/// `a − b`.
#[inline(always)]
pub fn minus<S: Simd>(a: Triple<S>, b: Triple<S>) -> Triple<S> {
    [a[0] - b[0], a[1] - b[1], a[2] - b[2]]
}

/// `scale·x`.
#[inline(always)]
pub fn scaled<S: Simd>(x: Triple<S>, scale: f64x8<S>) -> Triple<S> {
    [x[0] * scale, x[1] * scale, x[2] * scale]
}

/// `x + scale·y`.
#[inline(always)]
pub fn along<S: Simd>(x: Triple<S>, scale: f64x8<S>, y: Triple<S>) -> Triple<S> {
    plus(x, scaled(y, scale))
}

/// `−x`.
#[inline(always)]
pub fn opposite<S: Simd>(x: Triple<S>) -> Triple<S> {
    [-x[0], -x[1], -x[2]]
}

/// `‖x‖`.
#[inline(always)]
pub fn norm<S: Simd>(x: Triple<S>) -> f64x8<S> {
    dot(x, x).sqrt()
}

/// `Ax`, given the entries of A column by column.
#[inline(always)]
pub fn transformed<S: Simd>(matrix: &[f64x8<S>; 9], x: Triple<S>) -> Triple<S> {
    let [a, b, c, d, e, f, g, h, i] = *matrix;
    [dot([a, d, g], x), dot([b, e, h], x), dot([c, f, i], x)]
}
