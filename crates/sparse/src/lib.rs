//! Sparse factorisations for signorini. Internal: its interface may change in any release.
//!
//! The only crate that names `faer`. Its generic code takes minutes to compile, so it is
//! instantiated here once, behind plain functions.

pub mod block;
mod degree;
pub mod envelope;
pub mod groups;
pub mod iterative;
mod lu;
pub mod product;
pub mod supernodal;

pub use lu::Lu;

/// Why a matrix could not be factored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum FactorError {
    /// The matrix has no inverse in floating point.
    #[error("the matrix is singular")]
    Singular,
    /// The factors do not fit in memory.
    #[error("the factors do not fit in memory")]
    TooLarge,
    /// The deadline passed first.
    #[error("the time ran out during a factorisation")]
    OutOfTime,
}
