//! Supernodal Cholesky and LU factors of a sparse matrix of dense blocks.
//!
//! A *node* is a few consecutive rows that share their pattern: a body, or a contact. An
//! [`Analysis`] orders the nodes and forecasts the cost. [`Factors`] hold the numbers, and serve
//! any number of factorisations with that pattern.
//!
//! ```
//! use signorini_sparse::block::Pattern;
//! use signorini_sparse::supernodal::{Analysis, Factors, Method};
//!
//! // Node 0 has two rows, node 1 has one, and they are coupled.
//! let pattern = Pattern::new(2, |_, neighbours| neighbours.extend([0, 1]));
//! let analysis = Analysis::new(&pattern, |node| [2, 1][node]);
//! let mut factors = Factors::new(&analysis, Method::Cholesky)?;
//! factors.add_block(factors.slot(0, 0), &[[4.0, 0.0], [0.0, 4.0]]);
//! factors.add_block(factors.slot(0, 1), &[[2.0], [0.0]]);
//! factors.add_block(factors.slot(1, 0), &[[2.0, 0.0]]);
//! factors.add_block(factors.slot(1, 1), &[[5.0]]);
//! factors.factor(&|| false)?;
//! let mut side = [6.0, 4.0, 7.0];
//! factors.solve(&mut side, &mut Vec::new());
//! assert_eq!(side, [1.0, 1.0, 1.0]);
//! # Ok::<(), signorini_sparse::FactorError>(())
//! ```
//!
//! The scheme is left-looking: each supernode in turn receives the updates of earlier ones, and is
//! then factored as a dense matrix. LU has the same pattern in L and in Uᵀ, so it is the same
//! scheme on two arrays, each updated with the help of the other.

mod analysis;
mod factors;
mod forms;
pub(crate) mod kernel;
mod layout;
mod numeric;
mod ordering;
mod pivot;
mod schedule;
mod solve;
mod tree;

pub use analysis::Analysis;
pub use factors::{Factors, Slot};
pub(crate) use ordering::minimum_degree;

/// How a matrix is factored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    /// `LLᵀ`, for a symmetric positive definite matrix.
    Cholesky,
    /// `LU`, in twice the time and memory. Rows are exchanged only among at most six consecutive
    /// ones, always including all those of a node of that size. This keeps the pattern fixed, and
    /// suits matrices with a positive definite part, such as regularised contact problems.
    Lu,
}

impl Method {
    /// How many triangular factors are stored.
    fn triangles(self) -> usize {
        match self {
            Self::Cholesky => 1,
            Self::Lu => 2,
        }
    }
}

/// No node, or no parent in a tree.
const NONE: u32 = u32::MAX;
