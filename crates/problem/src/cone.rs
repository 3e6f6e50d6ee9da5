//! The sets in which impulses lie.

use crate::error::{InvalidProblem, require};

/// The set in which the impulses of some consecutive rows lie.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Cone {
    /// A contact in space. Three rows, normal first: `‖γ_t‖ ≤ μγ_n` and `γ_n ≥ 0`.
    Friction {
        /// The friction coefficient, zero or more.
        mu: f64,
    },
    /// A contact in the plane. Two rows, normal first: `|γ_t| ≤ μγ_n` and `γ_n ≥ 0`.
    PlanarFriction {
        /// The friction coefficient, zero or more.
        mu: f64,
    },
    /// One row with `γ ≥ 0`.
    Unilateral,
    /// Equality rows, whose impulses are free.
    Bilateral {
        /// How many, one or more.
        rows: u32,
    },
}

impl Cone {
    /// The number of rows.
    #[inline]
    pub fn rows(self) -> usize {
        match self {
            Self::Friction { .. } => 3,
            Self::PlanarFriction { .. } => 2,
            Self::Unilateral => 1,
            Self::Bilateral { rows } => rows as usize,
        }
    }

    /// The friction coefficient of a friction cone.
    #[inline]
    pub fn mu(self) -> Option<f64> {
        match self {
            Self::Friction { mu } | Self::PlanarFriction { mu } => Some(mu),
            Self::Unilateral | Self::Bilateral { .. } => None,
        }
    }

    pub(crate) fn validate(self, index: usize) -> Result<(), InvalidProblem> {
        let mu = self.mu().unwrap_or(0.0);
        require!(
            mu.is_finite() && mu >= 0.0,
            "cone {index}: mu is {mu}; it must be finite and ≥ 0"
        );
        require!(self.rows() > 0, "cone {index}: a bilateral cone needs at least one row");
        Ok(())
    }
}
