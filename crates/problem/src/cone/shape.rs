//! The few kinds of set that algorithms tell apart.

use super::{CONTACT_ROWS, Cone, Round};

/// A cone in scaled variables. Unlike [`Cone`] it can be matched exhaustively, so a new kind of
/// shape is a compile error wherever it is not handled.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shape {
    /// Equality rows.
    Free,
    /// One row between two bounds.
    Interval {
        /// The lower bound, or negative infinity.
        lower: f64,
        /// The upper bound, or infinity.
        upper: f64,
    },
    /// A normal with round groups. A unilateral row has none.
    Round(Round),
    /// A contact in space under a faceted law.
    Pyramid {
        /// The friction coefficient along the edges.
        mu: f64,
    },
}

impl Shape {
    /// The shape of `cone` in its own variables. An elliptic cone's tangents are taken as scaled by
    /// `μ_1/μ_j` already, which makes it round.
    #[inline(always)]
    pub(crate) fn new(cone: Cone, faceted: bool) -> Self {
        let round = |groups: &[(u8, f64)]| Self::Round(Round::new(groups));
        match cone {
            Cone::Friction { mu } if faceted => Self::Pyramid { mu },
            Cone::Friction { mu } => round(&[(2, mu)]),
            Cone::PlanarFriction { mu } => round(&[(1, mu)]),
            Cone::Unilateral => round(&[]),
            Cone::Bilateral { .. } => Self::Free,
            Cone::Rolling { mu, mu_rolling, mu_spinning: None } => {
                round(&[(2, mu), (2, mu_rolling)])
            }
            Cone::Rolling { mu, mu_rolling, mu_spinning: Some(mu_spinning) } => {
                round(&[(2, mu), (2, mu_rolling), (1, mu_spinning)])
            }
            Cone::PlanarRolling { mu, mu_rolling } => round(&[(1, mu), (1, mu_rolling)]),
            Cone::Elliptic { mu } => round(&[(mu.count, mu[0])]),
            Cone::Box { lower, upper } => Self::Interval { lower, upper },
        }
    }

    /// The same set after each row is multiplied by its factor. Only the first factor of each group
    /// is read, since a group stays round only if its rows share one.
    #[inline(always)]
    #[must_use]
    pub fn scaled(self, factors: &[f64]) -> Self {
        match self {
            Self::Free => self,
            Self::Interval { lower, upper } => {
                Self::Interval { lower: lower * factors[0], upper: upper * factors[0] }
            }
            Self::Round(round) => Self::Round(round.scaled(factors)),
            Self::Pyramid { mu } => Self::Pyramid { mu: mu * (factors[1] / factors[0]) },
        }
    }

    /// The shortest arrays that the [`Projector`](super::Projector) can work on for this shape:
    /// 1, 2, 3 or [`CONTACT_ROWS`]. Equality rows are independent, so they fit any.
    #[inline]
    pub fn width(&self) -> usize {
        match self {
            Self::Free | Self::Interval { .. } => 1,
            Self::Pyramid { .. } => 3,
            Self::Round(round) if round.rows() <= 3 && round.groups().count() <= 1 => round.rows(),
            Self::Round(_) => CONTACT_ROWS,
        }
    }

    /// The part of a scaled free velocity that calls for impulses: not a gap, and nothing of a box row.
    #[inline(always)]
    pub fn load<const B: usize>(&self, mut free: [f64; B]) -> [f64; B] {
        match self {
            Self::Free => {}
            Self::Interval { .. } => free[0] = 0.0,
            Self::Round(_) | Self::Pyramid { .. } => free[0] = free[0].min(0.0),
        }
        free
    }

    /// The coefficient of sliding friction, or 0 for rows that have none.
    #[inline]
    pub fn friction(&self) -> f64 {
        self.rounded().and_then(|round| round.groups().next()).map_or(0.0, |(_, mu)| mu)
    }

    /// A round cone that holds this one and touches it, if it is a cone with a normal.
    #[inline]
    pub fn rounded(&self) -> Option<Round> {
        match *self {
            Self::Free | Self::Interval { .. } => None,
            Self::Round(round) => Some(round),
            Self::Pyramid { mu } => Some(Round::new(&[(2, mu)])),
        }
    }
}
