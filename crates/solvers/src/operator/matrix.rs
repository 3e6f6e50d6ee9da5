//! The scaled N of a [`System`](super::System): as blocks, or as links between nodes and bodies.

use signorini_sparse::block::{Block, BlockMatrix};
use signorini_sparse::jacobian::{Jacobian, LANES};

use super::Links;

/// N without the compliance.
pub(crate) enum Matrix<'p, const B: usize> {
    /// A velocity is read from the impulses themselves, so N need not be symmetric.
    Blocks(BlockMatrix<B>),
    /// A velocity is read from the *response*: the bodies' velocities under the impulses.
    Links(Links<'p>),
}

impl<const B: usize> Default for Matrix<'_, B> {
    fn default() -> Self {
        Self::Links(Links { jacobian: Jacobian::default(), mass: None })
    }
}

impl<const B: usize> Matrix<'_, B> {
    /// Whether a response can follow a change of one node's impulse, as a sweep needs.
    pub(crate) fn can_sweep(&self) -> bool {
        !matches!(self, Self::Links(Links { mass: Some(_), .. }))
    }

    /// The number of multiplications in one product with N, those of a solve with M left out.
    pub(crate) fn multiplications(&self) -> f64 {
        match self {
            Self::Blocks(matrix) => (B * B * matrix.pattern().blocks()) as f64,
            Self::Links(links) => (2 * 6 * links.jacobian.stored()[1]) as f64,
        }
    }

    /// The length of a response.
    pub(crate) fn freedoms(&self) -> usize {
        match self {
            Self::Blocks(_) => 0,
            Self::Links(links) => LANES * links.jacobian.bodies(),
        }
    }

    /// Computes the response to `impulses`.
    pub(crate) fn respond(&self, impulses: &[[f64; B]], response: &mut [f64]) {
        if let Self::Links(links) = self {
            links.respond(impulses, response.as_chunks_mut().0);
        }
    }

    /// Adds N times the impulses to `sums`, and replaces the response by theirs.
    pub(super) fn add_product(
        &self,
        impulses: &[[f64; B]],
        response: &mut [f64],
        sums: &mut [[f64; B]],
    ) {
        match self {
            Self::Blocks(matrix) => {
                let rows = sums.iter_mut().enumerate();
                rows.for_each(|(node, sum)| *sum = matrix.add_row_product(node, impulses, *sum));
            }
            Self::Links(links) => {
                let response = response.as_chunks_mut().0;
                links.respond(impulses, response);
                links.jacobian.add_velocities(response, Some(B), sums.as_flattened_mut());
            }
        }
    }

    /// `sum` plus the node's rows of N times the impulses.
    #[inline(always)]
    pub(crate) fn read(
        &self,
        node: usize,
        impulses: &[[f64; B]],
        response: &[f64],
        sum: [f64; B],
    ) -> [f64; B] {
        match self {
            Self::Blocks(matrix) => matrix.add_row_product(node, impulses, sum),
            Self::Links(links) => links.jacobian.term(node).read(response.as_chunks().0, sum),
        }
    }

    /// Adds the effect of a change of the node's impulse to the response.
    #[inline(always)]
    pub(super) fn push(&self, node: usize, change: &[f64; B], response: &mut [f64]) {
        if let Self::Links(links) = self {
            links.jacobian.term(node).push(change, response.as_chunks_mut().0);
        }
    }

    /// `N_ii`.
    #[inline]
    pub(super) fn diagonal(&self, node: usize) -> Block<B> {
        match self {
            Self::Blocks(matrix) => matrix.block(matrix.pattern().diagonal(node)),
            Self::Links(links) => links.diagonal(node),
        }
    }
}
