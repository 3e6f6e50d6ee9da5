//! Block LU of `A + C·N`, row by row, where A and C are block diagonal:
//!
//! ```text
//! w ← row k        w ← w − w_j·(row j of U)  for each j < k        L_kj = w_j,  U_km = w_k⁻¹·w_m
//! ```
//!
//! Pivots are sought inside the diagonal blocks only. That keeps the pattern fixed, and suits
//! matrices with a positive definite part, such as regularised contact problems.
//!
//! Each column of a block is padded to one vector. No multiply-add is fused, so the bits do not depend on the
//! instruction set.
#![allow(clippy::needless_range_loop, reason = "a closure would not get the instruction set")]

use fearless_simd::{Level, dispatch, f64x2, f64x4, f64x8, prelude::*};

use super::dense::is_negative;
use super::{Block, BlockMatrix, Elimination, block, inverse};
use crate::FactorError;
use crate::vectors::{Vector, combine, load, store};

/// Block products between two looks at the clock: about a millisecond.
const WORK_PER_LOOK: usize = 400_000;

/// The factors `LU`, with a unit diagonal in U. One value serves any number of factorisations.
#[derive(Clone, Debug, Default)]
pub struct BlockLu<const B: usize> {
    /// The parts of [`Numbers`], one after another.
    values: Vec<f64>,
}

/// The same as blocks whose columns have L lanes.
struct Numbers<'a, const B: usize, const L: usize> {
    plan: &'a Elimination,
    /// The inverse of each diagonal block of L.
    pivots: &'a mut [[[f64; L]; B]],
    /// The row being eliminated. A solve keeps its unknowns in the first columns.
    front: &'a mut [[[f64; L]; B]],
    /// The other blocks of L and of U, row by row.
    lower: &'a mut [[[f64; L]; B]],
    upper: &'a mut [[[f64; L]; B]],
}

/// Calls a method of the [`Numbers`] with the shortest vectors that hold a column.
macro_rules! call {
    ($lu:expr, $plan:expr, $method:ident($($argument:expr),*)) => {
        dispatch!(Level::new(), simd => if const { B <= 2 } {
            $lu.numbers::<2>($plan).$method::<_, f64x2<_>>(simd, $($argument),*)
        } else if const { B <= 4 } {
            $lu.numbers::<4>($plan).$method::<_, f64x4<_>>(simd, $($argument),*)
        } else {
            $lu.numbers::<8>($plan).$method::<_, f64x8<_>>(simd, $($argument),*)
        })
    };
}

impl<const B: usize> BlockLu<B> {
    const LANES: usize = if B < 2 { 2 } else { B.next_power_of_two() };
    /// What a block of the factors takes, with its index.
    pub const BYTES_PER_BLOCK: usize = B * Self::LANES * size_of::<f64>() + size_of::<u32>();

    /// Factors the part of `A + C·matrix` that `plan` keeps. `equation` gives a row's A and C.
    pub fn factor(
        &mut self,
        matrix: &BlockMatrix<B>,
        plan: &mut Elimination,
        is_late: &dyn Fn() -> bool,
        equation: impl Fn(usize) -> [Block<B>; 2],
    ) -> Result<(), FactorError> {
        let (block, size) = (B * Self::LANES, plan.order.len());
        let count = block * (size + plan.fill());
        let more = count.saturating_sub(self.values.len());
        self.values.try_reserve(more).map_err(|_| FactorError::TooLarge)?;
        self.values.resize(count, 0.0);
        self.values[block * size..2 * block * size].fill(0.0);
        plan.list_fill(matrix.pattern());
        call!(self, plan, factor(matrix, is_late, &equation))
    }

    /// Replaces the kept rows of the right-hand side by the solution, and leaves the others.
    /// `plan` is that of the last factorisation, which succeeded.
    pub fn solve(&mut self, plan: &Elimination, side: &mut [[f64; B]]) {
        call!(self, plan, solve(side));
    }

    /// Whether the determinant is negative, after a factorisation with this `plan` that succeeded.
    pub fn is_negative(&self, plan: &Elimination) -> bool {
        let pivots = self.values.chunks_exact(B * Self::LANES).take(plan.order.len());
        pivots.fold(false, |negative, pivot| {
            negative ^ is_negative::<B>(block(|i, j| pivot[i * Self::LANES + j]))
        })
    }

    #[inline(always)]
    fn numbers<'a, const L: usize>(&'a mut self, plan: &'a Elimination) -> Numbers<'a, B, L> {
        let blocks = self.values.as_chunks_mut().0.as_chunks_mut().0;
        let (pivots, rest) = blocks.split_at_mut(plan.order.len());
        let (front, rest) = rest.split_at_mut(plan.order.len());
        let (lower, upper) = rest.split_at_mut(rest.len() / 2);
        Numbers { plan, pivots, front, lower, upper }
    }
}

impl<const B: usize, const L: usize> Numbers<'_, B, L> {
    #[inline(always)]
    fn factor<S: Simd, V: Vector<S>>(
        self,
        simd: S,
        matrix: &BlockMatrix<B>,
        is_late: &dyn Fn() -> bool,
        equation: &impl Fn(usize) -> [Block<B>; 2],
    ) -> Result<(), FactorError> {
        let (Self { plan, pivots, front, lower, upper }, mut work) = (self, 0);
        for (k, &row) in plan.order.iter().enumerate() {
            let [own, coupling] = equation(row as usize);
            let coupling: [V; B] = load(simd, &Self::padded(&block(|i, j| coupling[j][i])));
            let (others, blocks) = matrix.columns_of(row as usize);
            for (&other, given) in others.iter().zip(blocks) {
                if let Some(target) = front.get_mut(plan.places[other as usize] as usize) {
                    for j in 0..B {
                        combine(&coupling, &given[j]).store_slice(&mut target[j]);
                    }
                }
            }
            let (at, earlier) = plan.left(k);
            for (&j, stored) in earlier.iter().zip(&mut lower[at]) {
                let left: [V; B] = load(simd, &front[j as usize]);
                store(left, stored);
                front[j as usize] = [[0.0; L]; B];
                let (at, later) = plan.right(j as usize);
                for (&m, right) in later.iter().zip(&upper[at]) {
                    let target = &mut front[m as usize];
                    for c in 0..B {
                        let old = V::from_slice(simd, &target[c]);
                        (old - combine(&left, &right[c])).store_slice(&mut target[c]);
                    }
                }
                work += later.len();
            }
            // The inverse of the transpose holds the columns of the inverse.
            let pivot = inverse(block(|i, j| front[k][i][j] + own[j][i]));
            let pivot: [V; B] = load(simd, &Self::padded(&pivot.ok_or(FactorError::Singular)?));
            store(pivot, &mut pivots[k]);
            front[k] = [[0.0; L]; B];
            let (at, later) = plan.right(k);
            for (&m, stored) in later.iter().zip(&mut upper[at]) {
                let source = &mut front[m as usize];
                for c in 0..B {
                    combine(&pivot, &source[c]).store_slice(&mut stored[c]);
                }
                *source = [[0.0; L]; B];
            }
            if work > WORK_PER_LOOK {
                work = if is_late() { return Err(FactorError::OutOfTime) } else { 0 };
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn solve<S: Simd, V: Vector<S>>(self, simd: S, side: &mut [[f64; B]]) {
        let Self { plan, pivots, front, lower, upper } = self;
        for (k, &row) in plan.order.iter().enumerate() {
            let (mut sum, (at, earlier)) = (V::splat(simd, 0.0), plan.left(k));
            for (&j, left) in earlier.iter().zip(&lower[at]) {
                sum += combine::<S, V, B>(&load(simd, left), &front[j as usize][0]);
            }
            let mut rest = side[row as usize];
            for i in 0..B {
                rest[i] -= sum[i];
            }
            combine::<S, V, B>(&load(simd, &pivots[k]), &rest).store_slice(&mut front[k][0]);
        }
        for (k, &row) in plan.order.iter().enumerate().rev() {
            let (mut sum, (at, later)) = (V::from_slice(simd, &front[k][0]), plan.right(k));
            for (&m, right) in later.iter().zip(&upper[at]).rev() {
                sum -= combine::<S, V, B>(&load(simd, right), &front[m as usize][0]);
            }
            sum.store_slice(&mut front[k][0]);
            side[row as usize].copy_from_slice(&front[k][0][..B]);
        }
    }

    #[inline(always)]
    fn padded(columns: &Block<B>) -> [[f64; L]; B] {
        let mut padded = [[0.0; L]; B];
        for j in 0..B {
            padded[j][..B].copy_from_slice(&columns[j]);
        }
        padded
    }
}
