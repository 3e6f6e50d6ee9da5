//! What each kind of work takes, in nanoseconds. Solvers choose by these figures and read no clock, so a
//! problem takes the same path on every machine. Only their ratios matter.
//!
//! `experiments/peers/costs.py` measures them. These are of an AMD EPYC with AVX2.

/// Work that takes so long for each of two or three things that it goes through.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Rates<const N: usize>([f64; N]);

impl<const N: usize> Rates<N> {
    /// The nanoseconds for so many of each.
    pub(crate) fn of(self, counts: [f64; N]) -> f64 {
        self.0.iter().zip(counts).map(|(rate, count)| rate * count).sum()
    }
}

/// A sweep in scalar code: for each node, and each multiplication in a product with N.
pub(crate) const SCALAR_SWEEP: Rates<2> = Rates([34.0, 0.5]);
/// A sweep on vector lanes: for each row.
pub(crate) const VECTOR_SWEEP: Rates<1> = Rates([5.0]);
/// Laying out and ordering an island that has only been swept on lanes: for each row.
pub(crate) const ORDERING: Rates<1> = Rates([125.0]);
/// A Newton step without its factorisation: for each node, and each multiplication in a product with N.
pub(crate) const NEWTON_STEP: Rates<2> = Rates([120.0, 1.3]);
/// Forming the bodies' matrix: for each multiplication.
pub(crate) const ASSEMBLY: Rates<1> = Rates([0.12]);
/// Factors in velocities, in tiles: for each product of two, each multiplication in those, and each stored entry.
pub(crate) const TILE_FACTORS: Rates<3> = Rates([3.7, 0.027, 0.5]);
/// The analysis that supernodal ones need: for each body.
pub(crate) const ANALYSIS: Rates<1> = Rates([1000.0]);
/// Those factors: for each operation, and each stored entry.
pub(crate) const SPARSE_FACTORS: Rates<2> = Rates([0.04, 5.0]);
/// An incomplete factor in velocities with the conjugate gradients of one step, on average over a settled
/// bed's central path: for each tile of the matrix, and for their number to the power 4/3. These were fitted to
/// beds of 2,000 to 26,000 spheres, such as those of `experiments/peers/settled_bed.py`.
pub(crate) const GRADIENTS: Rates<2> = Rates([1500.0, 200.0]);
/// Factors in impulses: for each product of two blocks, and each multiplication in them.
pub(crate) const BLOCK_FACTORS: Rates<2> = Rates([2.6, 0.13]);
