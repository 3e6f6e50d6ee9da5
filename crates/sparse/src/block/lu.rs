//! Up-looking block LU on a symmetric pattern (Davis, *Direct Methods for Sparse Linear Systems*,
//! gives the scheme for Cholesky factors).
//!
//! Pivots are sought inside the diagonal blocks only. That keeps the pattern fixed, and suits
//! matrices with a positive definite part, such as regularised contact problems.

use std::array::from_fn;

use super::dense::is_negative;
use super::elimination::NONE;
use super::{Block, Elimination, Pattern, apply, inverse, product};
use crate::FactorError;

/// Block products between two looks at the clock: about a millisecond.
const WORK_PER_LOOK: usize = 200_000;

/// Two blocks, entry by entry. Row `k` of L and column `k` of U, transposed, obey the same
/// recurrence, so one two-lane instruction serves both.
type Twin<const B: usize> = [[[f64; 2]; B]; B];

/// The factors `LU`, with a unit diagonal in L. One value serves any number of factorisations.
#[derive(Clone, Debug, Default)]
pub struct BlockLu<const B: usize> {
    /// For column `j`, the places `i > j` of its blocks, and `(U_ji, L_ijᵀ)`.
    places: Vec<u32>,
    factors: Vec<Twin<B>>,
    /// `U_jj⁻¹`.
    pivots: Vec<Block<B>>,
    /// How far each column has been filled.
    ends: Vec<usize>,
    /// The row and the column being eliminated: `(A_kj, A_jkᵀ)`.
    front: Vec<Twin<B>>,
    visitors: Vec<u32>,
    reach: Vec<u32>,
    side: Vec<[f64; B]>,
}

impl<const B: usize> BlockLu<B> {
    /// Factors the part of a matrix that `plan` keeps. `block(row, column, slot)` gives its blocks.
    pub fn factor(
        &mut self,
        pattern: &Pattern,
        plan: &Elimination,
        is_late: impl Fn() -> bool,
        block: impl Fn(usize, usize, usize) -> Block<B>,
    ) -> Result<(), FactorError> {
        self.reserve(plan)?;
        let (size, mut work) = (plan.order.len(), 0);
        for (place, &row) in plan.order.iter().enumerate() {
            let (row, mut top) = (row as usize, size);
            self.visitors[place] = place as u32;
            for (other, slot) in plan.earlier(pattern, row, place) {
                let column = plan.order[other] as usize;
                let left = block(row, column, slot);
                let above = block(column, row, pattern.mirrors[slot] as usize);
                self.front[other] = from_fn(|i| from_fn(|j| [left[i][j], above[j][i]]));
                top = self.climb(plan, other, place as u32, top);
            }
            let mut pivot = block(row, row, pattern.diagonal(row));
            for at in top..size {
                work += self.eliminate(plan, self.reach[at] as usize, place, &mut pivot);
            }
            self.pivots.push(inverse(pivot).ok_or(FactorError::Singular)?);
            if work > WORK_PER_LOOK {
                work = 0;
                if is_late() {
                    return Err(FactorError::OutOfTime);
                }
            }
        }
        Ok(())
    }

    /// Replaces the kept rows of the right-hand side by the solution, and leaves the others.
    /// `plan` is that of the last factorisation, which succeeded.
    pub fn solve(&mut self, plan: &Elimination, side: &mut [[f64; B]]) {
        let x = &mut self.side;
        x.clear();
        x.extend(plan.order.iter().map(|&row| side[row as usize]));
        let column = |place: usize| {
            let span = plan.starts[place]..plan.starts[place + 1];
            self.places[span.clone()].iter().zip(&self.factors[span])
        };
        for place in 0..x.len() {
            let known = x[place];
            for (&below, twin) in column(place) {
                let term = apply(&from_fn(|i| from_fn(|j| twin[j][i][1])), &known);
                (0..B).for_each(|k| x[below as usize][k] -= term[k]);
            }
        }
        for place in (0..x.len()).rev() {
            let mut rest = x[place];
            for (&right, twin) in column(place) {
                let term = apply(&from_fn(|i| from_fn(|j| twin[i][j][0])), &x[right as usize]);
                (0..B).for_each(|k| rest[k] -= term[k]);
            }
            x[place] = apply(&self.pivots[place], &rest);
            side[plan.order[place] as usize] = x[place];
        }
    }

    /// Whether the determinant is negative, after a factorisation that succeeded.
    pub fn is_negative(&self) -> bool {
        self.pivots.iter().fold(false, |negative, &pivot| negative ^ is_negative(pivot))
    }

    fn reserve(&mut self, plan: &Elimination) -> Result<(), FactorError> {
        let (size, zero) = (plan.order.len(), [[[0.0; 2]; B]; B]);
        let blocks = plan.starts.last().map_or(0, |&end| end).max(self.factors.len());
        self.factors.try_reserve(blocks - self.factors.len()).map_err(|_| FactorError::TooLarge)?;
        self.factors.resize(blocks, zero);
        self.places.resize(blocks, NONE);
        self.pivots.clear();
        self.ends.clone_from(&plan.starts);
        // Elimination leaves the front zero, also where it stops early.
        self.front.resize(size, zero);
        self.visitors.clear();
        self.visitors.resize(size, NONE);
        self.reach.resize(size, NONE);
        Ok(())
    }

    /// Puts the unvisited path from `node` up the tree in front of `reach[top..]`, so that every
    /// node there precedes its parent. Returns the new top.
    #[inline]
    fn climb(&mut self, plan: &Elimination, mut node: usize, place: u32, top: usize) -> usize {
        let mut length = 0;
        while self.visitors[node] != place {
            self.visitors[node] = place;
            self.reach[length] = node as u32;
            length += 1;
            node = plan.parents[node] as usize;
        }
        (0..length).rev().for_each(|at| self.reach[top - length + at] = self.reach[at]);
        top - length
    }

    /// Finishes `L_kj` and `U_jk`, and subtracts their effect from the rest of the front.
    /// Returns the number of block products.
    #[inline]
    fn eliminate(&mut self, plan: &Elimination, j: usize, k: usize, pivot: &mut Block<B>) -> usize {
        let front = std::mem::replace(&mut self.front[j], [[[0.0; 2]; B]; B]);
        let lower = product(&from_fn(|r| from_fn(|c| front[r][c][0])), &self.pivots[j]);
        let upper: Block<B> = from_fn(|r| from_fn(|c| front[c][r][1]));
        let multiplier: Twin<B> = from_fn(|r| from_fn(|c| [lower[r][c], upper[c][r]]));
        let (start, end) = (plan.starts[j], self.ends[j]);
        subtract(&mut self.front, &multiplier, &self.places[start..end], &self.factors[start..end]);
        let corner = product(&lower, &upper);
        *pivot = from_fn(|r| from_fn(|c| pivot[r][c] - corner[r][c]));
        self.places[end] = k as u32;
        self.factors[end] = from_fn(|r| from_fn(|c| [upper[r][c], lower[c][r]]));
        self.ends[j] += 1;
        2 * (end - start + 1)
    }
}

/// `front[place] −= multiplier·factor` in both lanes. Nearly all the time goes here. Inlined, it
/// loses the knowledge that its arguments do not overlap, and with that its vector instructions.
#[inline(never)]
fn subtract<const B: usize>(
    front: &mut [Twin<B>],
    multiplier: &Twin<B>,
    places: &[u32],
    factors: &[Twin<B>],
) {
    for (&place, factor) in places.iter().zip(factors) {
        for (row, multiplier) in front[place as usize].iter_mut().zip(multiplier) {
            for (multiplier, factor) in multiplier.iter().zip(factor) {
                for (entry, factor) in row.iter_mut().zip(factor) {
                    entry[0] -= multiplier[0] * factor[0];
                    entry[1] -= multiplier[1] * factor[1];
                }
            }
        }
    }
}
