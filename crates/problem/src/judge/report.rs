//! What the judge can say of each cone.

use std::array::from_fn;
use std::fmt;

use super::{Judge, Norms};
use crate::cone::CONTACT_ROWS;
use crate::{Problem, Shape};

/// The branch of its law on which a cone is. It displays in lower case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ConeState {
    /// A contact or a unilateral row that does not press.
    Open,
    /// A contact whose friction holds.
    Stick,
    /// A contact whose sliding friction is at its limit.
    Slip,
    /// A contact that does not slide, but rolls or spins against a moment at its limit.
    Roll,
    /// A unilateral row that presses.
    Closed,
    /// Bilateral rows, or a box row between its bounds.
    Free,
    /// A box row at its lower bound.
    Lower,
    /// A box row at its upper bound.
    Upper,
}

impl fmt::Display for ConeState {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&format!("{self:?}").to_lowercase())
    }
}

/// The judge's finding on one cone.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct ConeReport {
    /// The branch on which `γ − G⁻¹û` lies, which at a solution is the cone's true state.
    pub state: ConeState,
    /// `‖e_i‖`. The 2-norm of these, over [`Judge::scale`], is the residual in energy.
    pub error: f64,
}

impl Judge<'_> {
    /// The state and the error of each cone. `impulses` has one entry per row.
    pub fn cone_reports(&self, impulses: &[f64]) -> Vec<ConeReport> {
        let velocities = self.problem.velocities(impulses);
        let report = |(cone, rows): (_, std::ops::Range<usize>)| {
            let (mut sums, point) = ([Norms::default(); 2], (Some(impulses), &velocities[..]));
            self.add(cone, rows.start, point, &mut sums);
            let (shape, [x, y]) = self.scaled::<CONTACT_ROWS>(cone, rows, point);
            let mut trial: [f64; CONTACT_ROWS] = from_fn(|row| x[row] - y[row]);
            trial[0] -= self.projector.shift_on(&shape, &y);
            let state = state(&shape, &trial, &self.projector.nearest(&shape, trial));
            ConeReport { state, error: sums[0].energy() / self.per_unit }
        };
        self.problem.blocks().map(report).collect()
    }
}

fn state(shape: &Shape, trial: &[f64], image: &[f64]) -> ConeState {
    let round = match (*shape, shape.rounded()) {
        (_, Some(round)) => round,
        (Shape::Interval { lower, .. }, _) if trial[0] <= lower => return ConeState::Lower,
        (Shape::Interval { upper, .. }, _) if trial[0] >= upper => return ConeState::Upper,
        _ => return ConeState::Free,
    };
    match round.groups().position(|(rows, _)| trial[rows.clone()] != image[rows]) {
        _ if image[0] <= 0.0 => ConeState::Open,
        None if round.rows() == 1 => ConeState::Closed,
        None => ConeState::Stick,
        Some(0) => ConeState::Slip,
        Some(_) => ConeState::Roll,
    }
}

impl Problem {
    /// The fastest motion that no impulse in the cones would allow: an approach at a contact, any
    /// speed along a bilateral row, or one towards the unbounded side of a box row.
    pub fn speed_violation(&self, velocities: &[f64]) -> f64 {
        let violation = |(cone, rows): (_, std::ops::Range<usize>)| {
            let first = velocities[rows.start];
            match Shape::new(cone, false) {
                Shape::Free => velocities[rows].iter().fold(0.0, |most, u| u.abs().max(most)),
                Shape::Round(_) | Shape::Pyramid { .. } => -first,
                Shape::Interval { lower, upper } => {
                    let resisting_bound = if first < 0.0 { upper } else { lower };
                    if resisting_bound.is_infinite() { first.abs() } else { 0.0 }
                }
            }
        };
        let plain = self.plain_contacts();
        let approaches = crate::parallel::pieces(plain, |piece| {
            piece.map(|at| -velocities[3 * at]).fold(0.0, f64::max)
        });
        self.blocks_after(plain).map(violation).chain(approaches).fold(0.0, f64::max)
    }
}
