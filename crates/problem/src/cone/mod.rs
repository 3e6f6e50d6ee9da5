//! The sets in which impulses lie, and all of their geometry.
//!
//! A [`Cone`] is what a problem states. Its [`Shape`] is what algorithms work on: in scaled
//! variables every friction cone is a normal with round groups, so one projection, one
//! Alart–Curnier map and one derivative serve them all. The [`Projector`] applies them under a law.

mod ellipse;
mod list;
mod projector;
mod pyramid;
mod round;
mod shape;

use std::fmt;
use std::ops::Deref;

pub use list::Cones;
pub use projector::Projector;
pub(crate) use projector::padded;
pub use round::Round;
pub use shape::Shape;

use crate::error::{InvalidProblem, require};

/// The most rows of a contact: the normal, two tangents and three moments.
pub const CONTACT_ROWS: usize = 6;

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
    /// A contact in space that resists rolling. Its rows are the normal, two tangents, two rolling
    /// moments and any spinning moment: `‖γ_t‖ ≤ μγ_n`, `‖γ_r‖ ≤ μ_r·γ_n` and `|γ_s| ≤ μ_s·γ_n`.
    Rolling {
        /// The friction coefficient, zero or more.
        mu: f64,
        /// μ_r, a length, zero or more.
        mu_rolling: f64,
        /// μ_s, a length, zero or more. With it the cone has six rows, and otherwise five.
        mu_spinning: Option<f64>,
    },
    /// The same in the plane. Three rows: the normal, the tangent and the moment.
    PlanarRolling {
        /// The friction coefficient, zero or more.
        mu: f64,
        /// μ_r, a length, zero or more.
        mu_rolling: f64,
    },
    /// The normal and a row for each coefficient: `Σ(γ_j/μ_j)² ≤ γ_n²` and `γ_n ≥ 0`. It is made
    /// by [`Cone::elliptic`].
    Elliptic {
        /// The coefficients, all above zero.
        mu: Coefficients,
    },
    /// One row with `lower ≤ γ ≤ upper`, as of a dry joint or a motor of bounded force.
    Box {
        /// Negative infinity for no bound.
        lower: f64,
        /// Infinity for no bound.
        upper: f64,
    },
}

/// The one to five coefficients of an elliptic cone. It dereferences to a slice.
#[derive(Clone, Copy, PartialEq)]
pub struct Coefficients {
    values: [f64; CONTACT_ROWS - 1],
    count: u8,
}

impl Deref for Coefficients {
    type Target = [f64];

    #[inline]
    fn deref(&self) -> &[f64] {
        &self.values[..usize::from(self.count)]
    }
}

impl fmt::Debug for Coefficients {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.deref().fmt(formatter)
    }
}

/// A part of a problem beyond friction, unilateral and bilateral cones. A solver is handed it only
/// if it says that it [supports](crate::Solver::supports) it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Extension {
    /// [`Cone::Rolling`] and [`Cone::PlanarRolling`].
    Rolling,
    /// [`Cone::Elliptic`].
    Elliptic,
    /// [`Cone::Box`].
    Box,
    /// [`Problem::compliance`](crate::Problem::compliance).
    Compliance,
}

impl fmt::Display for Extension {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Rolling => "rolling cones",
            Self::Elliptic => "elliptic cones",
            Self::Box => "box rows",
            Self::Compliance => "compliance",
        })
    }
}

impl Cone {
    /// An elliptic cone. It fails unless there are one to five coefficients.
    pub fn elliptic(mu: &[f64]) -> Result<Self, InvalidProblem> {
        let (mut values, count) = ([0.0; CONTACT_ROWS - 1], mu.len());
        let most = values.len();
        require!((1..=most).contains(&count), "mu has {count} entries; it needs 1 to {most}");
        values[..count].copy_from_slice(mu);
        Ok(Self::Elliptic { mu: Coefficients { values, count: count as u8 } })
    }

    /// The number of rows.
    #[inline(always)]
    pub fn rows(self) -> usize {
        match self {
            Self::Friction { .. } | Self::PlanarRolling { .. } => 3,
            Self::PlanarFriction { .. } => 2,
            Self::Unilateral | Self::Box { .. } => 1,
            Self::Bilateral { rows } => rows as usize,
            Self::Rolling { mu_spinning, .. } => 5 + usize::from(mu_spinning.is_some()),
            Self::Elliptic { mu } => 1 + usize::from(mu.count),
        }
    }

    /// The coefficient of sliding friction, or an elliptic cone's first one.
    #[inline]
    pub fn mu(self) -> Option<f64> {
        match self {
            Self::Friction { mu }
            | Self::PlanarFriction { mu }
            | Self::Rolling { mu, .. }
            | Self::PlanarRolling { mu, .. } => Some(mu),
            Self::Elliptic { mu } => Some(mu.values[0]),
            Self::Unilateral | Self::Bilateral { .. } | Self::Box { .. } => None,
        }
    }

    /// What a solver must support to be handed this cone, if anything.
    #[inline]
    pub fn extension(self) -> Option<Extension> {
        match self {
            Self::Friction { .. }
            | Self::PlanarFriction { .. }
            | Self::Unilateral
            | Self::Bilateral { .. } => None,
            Self::Rolling { .. } | Self::PlanarRolling { .. } => Some(Extension::Rolling),
            Self::Elliptic { .. } => Some(Extension::Elliptic),
            Self::Box { .. } => Some(Extension::Box),
        }
    }

    pub(crate) fn validate(self, index: usize) -> Result<(), InvalidProblem> {
        let coefficient = |name: &str, mu: f64| {
            let sound = mu.is_finite() && mu >= 0.0;
            require!(sound, "cone {index}: {name} is {mu}; it must be finite and ≥ 0");
            Ok(())
        };
        match self {
            Self::Friction { mu } | Self::PlanarFriction { mu } => coefficient("mu", mu)?,
            Self::Unilateral => {}
            Self::Bilateral { rows } => {
                require!(rows > 0, "cone {index}: a bilateral cone needs at least one row");
            }
            Self::Rolling { mu, mu_rolling, mu_spinning } => {
                coefficient("mu", mu)?;
                coefficient("mu_rolling", mu_rolling)?;
                coefficient("mu_spinning", mu_spinning.unwrap_or(0.0))?;
            }
            Self::PlanarRolling { mu, mu_rolling } => {
                coefficient("mu", mu)?;
                coefficient("mu_rolling", mu_rolling)?;
            }
            Self::Elliptic { mu } => {
                for (at, &value) in mu.iter().enumerate() {
                    require!(
                        value.is_finite() && value > 0.0,
                        "cone {index}: mu[{at}] is {value}; an elliptic cone needs every mu \
                         finite and above 0"
                    );
                }
            }
            Self::Box { lower, upper } => require!(
                lower <= upper && lower < f64::INFINITY && upper > f64::NEG_INFINITY,
                "cone {index}: no impulse lies between lower = {lower} and upper = {upper}"
            ),
        }
        Ok(())
    }
}
