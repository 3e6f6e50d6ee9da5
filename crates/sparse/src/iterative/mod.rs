//! Conjugate gradients for `I + Σ JᵀKJ`, where full factors would be too dear or too large.
//!
//! The unknowns are the freedoms of bodies, and each *term* couples a few of them through a symmetric,
//! positive semidefinite K. The matrix is held in *tiles* of six by six: one row of tiles for a rigid
//! body or a particle, and several for a robot. It is scaled so that the diagonal tiles are the
//! identity, and preconditioned by an incomplete Cholesky factor, whose threshold follows the work
//! that the steps take.
//!
//! ```
//! use signorini_sparse::iterative::{Solver, Strided};
//!
//! // Two bodies of one freedom each, and a spring between them.
//! let mut solver = Solver::new(&[0, 1, 2], [[0..1, 1..2]].into_iter(), usize::MAX)?;
//! let [first, second] = [&[-1.0], &[1.0]].map(|entries| Strided { entries, size: 1, stride: 1 });
//! solver.add(Strided { entries: &[2.0], size: 1, stride: 1 }, &[(0, first), (1, second)]);
//! solver.factor(&|| false)?;
//! let mut solution = [0.0; 2];
//! solver.solve(&[5.0, 0.0], &mut solution, 1e-12, &|| false)?;
//! assert!((solution[0] - 3.0).abs() < 1e-12 && (solution[1] - 2.0).abs() < 1e-12);
//! # Ok::<(), signorini_sparse::FactorError>(())
//! ```
//!
//! It runs on one thread, and gives the same bits with any instruction set.

mod gradients;
mod matrix;
mod preconditioner;
mod threshold;
mod tile;

use std::ops::Range;

use fearless_simd::{Level, dispatch};

use self::gradients::Gradients;
use self::matrix::Matrix;
use self::preconditioner::Preconditioner;
use self::threshold::Factor;
use self::tile::{SIDE, Tile};
use crate::FactorError;
use crate::block::{apply, apply_transposed};

/// The bytes for each row of tiles and for each tile above the diagonal, without the factor's tiles.
/// Besides what is named they cover the vectors, the patterns and the making of an order.
const BYTES_PER_ROW: usize = size_of::<Tile>() + Factor::BYTES_PER_ROW + 512;
const BYTES_PER_COUPLING: usize = size_of::<Tile>() + 128;
/// The least and the most room in the factor, in tiles for each tile of the matrix. Settled beds of
/// 2,000 to 26,000 spheres fill 5 to 12; with less room the threshold is coarser.
const ROOM: [usize; 2] = [2, 20];

/// A few rows of so many entries, which start `stride` apart.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct Strided<'a> {
    pub entries: &'a [f64],
    pub size: usize,
    pub stride: usize,
}

/// How large a matrix is, found without building it.
#[derive(Clone, Copy, Debug)]
pub struct Size {
    rows: usize,
    /// The tiles above the diagonal, counted once for each term that has a part in them.
    couplings: usize,
}

impl Size {
    /// With the arguments of [`Solver::new`].
    pub fn new<T: IntoIterator<Item = Range<usize>>>(
        bodies: &[usize],
        terms: impl Iterator<Item = T>,
    ) -> Self {
        let ((rows, places), mut couplings) = (matrix::places(bodies), 0);
        matrix::visit_tiles(&places, terms, |tiles| {
            couplings += tiles.len() * tiles.len().saturating_sub(1) / 2;
        });
        Self { rows, couplings }
    }

    /// The tiles on and above the diagonal, at most.
    pub fn tiles(self) -> usize {
        self.rows + self.couplings
    }

    /// The most bytes that a solver holds if it is `allowed` so many. It is more if they are too few.
    pub fn bytes(self, allowed: usize) -> usize {
        self.fixed_bytes() + Factor::BYTES_PER_TILE * self.room(allowed)
    }

    fn fixed_bytes(self) -> usize {
        BYTES_PER_ROW * self.rows + BYTES_PER_COUPLING * self.couplings + gradients::FIXED_BYTES
    }

    fn room(self, allowed: usize) -> usize {
        let room = allowed.saturating_sub(self.fixed_bytes()) / Factor::BYTES_PER_TILE;
        room.clamp(ROOM[0] * self.tiles(), ROOM[1] * self.tiles())
    }
}

/// A matrix with a fixed pattern: [`add`](Self::add) its terms, [`factor`](Self::factor) it, and
/// [`solve`](Self::solve) any number of times. Then [`clear`](Self::clear) it for other terms.
pub struct Solver {
    level: Level,
    matrix: Matrix,
    preconditioner: Preconditioner,
    gradients: Gradients,
}

impl Solver {
    /// The identity. `bodies` says where each body's unknowns start, and where the last one's end.
    /// Each of the `terms` lists the unknowns that it couples, in runs within one body. The solver
    /// takes [`Size::bytes`] of the bytes that it is `allowed`.
    pub fn new<T: IntoIterator<Item = Range<usize>>>(
        bodies: &[usize],
        terms: impl Iterator<Item = T> + Clone,
        allowed: usize,
    ) -> Result<Self, FactorError> {
        let size = Size::new(bodies, terms.clone());
        let room = size.room(allowed);
        if room.max(SIDE * size.rows) > i32::MAX as usize {
            return Err(FactorError::TooLarge);
        }
        Ok(Self {
            level: Level::new(),
            matrix: Matrix::new(bodies, terms, size.couplings),
            preconditioner: Preconditioner::new(size.rows, room)?,
            gradients: Gradients::new(size.rows),
        })
    }

    /// Makes the matrix the identity.
    pub fn clear(&mut self) {
        self.matrix.clear();
    }

    /// Adds `JᵀKJ`. J is given in runs of columns, each with its first unknown.
    ///
    /// # Panics
    /// May panic if no term that was given to [`new`](Self::new) couples these unknowns.
    pub fn add(&mut self, weight: Strided<'_>, jacobian: &[(usize, Strided<'_>)]) {
        dispatch!(self.level, simd => self.matrix.add(simd, weight, jacobian));
    }

    /// Prepares to solve. `stop` is asked about once a millisecond, and ends the work with
    /// [`FactorError::OutOfTime`]. After any failure the matrix has to be assembled again.
    pub fn factor(&mut self, stop: &dyn Fn() -> bool) -> Result<(), FactorError> {
        dispatch!(self.level, simd => self.matrix.scale(simd))?;
        self.preconditioner.factor(self.level, &self.matrix, stop)
    }

    /// Improves the guess in `solution` until its error, in the norm of the matrix, is estimated to be
    /// below `tolerance` or down to rounding. Returns the number of steps.
    ///
    /// `stop` is asked after each. A matrix that is not positive definite in floating point, or on
    /// which thousands of steps do not converge, is [`FactorError::Singular`].
    pub fn solve(
        &mut self,
        side: &[f64],
        solution: &mut [f64],
        tolerance: f64,
        stop: &dyn Fn() -> bool,
    ) -> Result<usize, FactorError> {
        let Self { level, matrix, preconditioner, gradients } = self;
        assert!(side.len() == matrix.places.len() && solution.len() == side.len());
        preconditioner.refine(*level, matrix, stop)?;

        // With the matrix's R, the scaled side is `Rᵀb`, and the scaled solution `R⁻¹x`.
        let (x, residual) = (&mut gradients.solution, &mut gradients.residual);
        matrix.spread(solution, x);
        matrix.spread(side, residual);
        for ((root, residual), x) in matrix.diagonal.iter().zip(residual).zip(x) {
            *residual = apply_transposed(root, residual);
            for i in (0..SIDE).rev() {
                x[i] = (i + 1..SIDE).fold(x[i], |sum, j| sum - root[i][j] * x[j]) / root[i][i];
            }
        }
        let steps = dispatch!(*level, simd => gradients.run(simd, matrix, preconditioner, tolerance, stop))?;
        preconditioner.count(matrix, steps);
        let x = &mut gradients.solution;
        x.iter_mut().zip(&matrix.diagonal).for_each(|(x, root)| *x = apply(root, x));
        for (&place, solution) in matrix.places.iter().zip(solution) {
            *solution = x.as_flattened()[place as usize];
        }
        Ok(steps)
    }
}

#[cfg(test)]
mod tests;
