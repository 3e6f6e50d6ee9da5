//! Sparse factorisations for signorini. Internal: its interface may change in any release.
//!
//! The only crate that names `faer`. Its generic code takes minutes to compile, so it is
//! instantiated here once, behind plain functions.

pub mod block;
mod degree;
pub mod groups;
pub mod iterative;
pub mod jacobian;
mod lu;
pub mod supernodal;
pub mod tiles;
mod vectors;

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

/// `vec![value; count]` for a list that is often short. Zeros would come from `calloc`, which misses glibc's
/// cache of small blocks and takes several times as long.
#[inline]
pub fn filled<T: Clone>(value: T, count: usize) -> Vec<T> {
    let mut list = Vec::new();
    list.reserve_exact(count);
    list.resize(count, value);
    list
}
