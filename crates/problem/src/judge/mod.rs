//! The one measure of how well impulses solve a problem.

mod metric;
mod norms;
mod report;

use std::array::from_fn;
use std::ops::Range;

pub use norms::Norms;
pub use report::{ConeReport, ConeState};

use crate::cone::{CONTACT_ROWS, padded};
use crate::scale::norm;
use crate::{Cone, Law, Problem, Projector, Shape};

/// A scale is at least this share of the load, so that a problem which zero impulses almost solve
/// is not held to rounding error.
const SCALE_FLOOR: f64 = 1e-6;

/// Judges impulses from the problem's data alone. The residual is free of units:
///
/// ```text
/// e(γ)     = √G·(γ − Π(γ − G⁻¹û))       G is diagonal, from N's diagonal; Π projects in its metric
/// energy   = max(‖e(γ)‖, ε·‖√G·γ‖) / max(‖e(0)‖, 1e-6·‖load‖)
/// speed    = s(e(γ)) / max(s(e(0)), 1e-6·s(load))        s(e) = max_i √g_i·‖e_i‖
/// residual = max(energy, 1e-3·speed)
/// ```
///
/// The load is `d/√G` without box rows and without positive normal entries, so a wide-open contact
/// excuses nothing. A denominator of 0 counts as 1. The ε term stops a runaway γ from passing by
/// cancellation, and the speed stops a light body from being wrong beside a heavy one.
#[derive(Clone, Debug)]
pub struct Judge<'p> {
    problem: &'p Problem,
    projector: Projector,
    /// `√G`.
    roots: Vec<f64>,
    /// The reciprocal of the [unit](Problem::unit) of all scaled variables and their norms.
    per_unit: f64,
    /// The two denominators.
    energy_scale: f64,
    speed_scale: f64,
    /// The norms of `e(0)`.
    at_zero: Norms,
}

/// The residual, and other measures in use. Only the residual may stop a solve.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Measures {
    /// The judge's residual.
    pub residual: f64,
    /// `‖γ − Π(γ − û)‖/‖d‖`, the usual published error. It depends on the units.
    pub natural_residual: f64,
    /// The fastest approach at a contact, or the largest speed along a bilateral row.
    pub speed_violation: f64,
    /// `½γᵀNγ + dᵀγ`, which a solution of a convex law minimises when N is symmetric.
    pub objective: f64,
}

impl<'p> Judge<'p> {
    /// A judge of `problem` under `law`.
    pub fn new(problem: &'p Problem, law: Law) -> Self {
        let mut roots = problem.metric();
        roots.iter_mut().for_each(|entry| *entry = entry.sqrt());
        let projector = Projector::new(law);
        let (energy_scale, speed_scale, at_zero) = (1.0, 1.0, Norms::default());
        let per_unit = 1.0 / problem.unit(|row| roots[row]);
        let mut judge =
            Self { problem, projector, roots, per_unit, energy_scale, speed_scale, at_zero };
        let free = problem.free_velocity();
        let (at_zero, load) = (judge.error(&vec![0.0; free.len()], free), judge.load());
        let scale = |norm: fn(&Norms) -> f64| match norm(&at_zero).max(SCALE_FLOOR * norm(&load)) {
            0.0 => per_unit,
            scale => scale,
        };
        (judge.energy_scale, judge.speed_scale) = (scale(Norms::energy), scale(Norms::speed));
        Self { at_zero, ..judge }
    }

    /// What `‖e‖` is divided by.
    pub fn scale(&self) -> f64 {
        self.energy_scale / self.per_unit
    }

    /// The residual. It is infinite unless `impulses` has one finite entry per row.
    pub fn residual(&self, impulses: &[f64]) -> f64 {
        if impulses.len() != self.problem.rows() {
            return f64::INFINITY;
        }
        self.residual_at(impulses, &self.problem.velocities(impulses))
    }

    /// Every measure of `impulses`, which has one entry per row.
    pub fn measures(&self, impulses: &[f64]) -> Measures {
        self.measures_at(impulses, &self.problem.velocities(impulses))
    }

    /// The same, given the `velocities` that they cause.
    #[doc(hidden)]
    pub fn measures_at(&self, impulses: &[f64], velocities: &[f64]) -> Measures {
        let free = self.problem.free_velocity();
        let work = impulses.iter().zip(velocities).zip(free).map(|((x, u), d)| x * (u + d));
        Measures {
            residual: self.residual_at(impulses, velocities),
            natural_residual: self.natural_residual(impulses, velocities),
            speed_violation: self.problem.speed_violation(velocities),
            objective: 0.5 * work.sum::<f64>(),
        }
    }

    /// The residual that `impulses` would have if they caused `velocities`. Both have one entry per
    /// row. A solver may steer by it, with the velocities of a subproblem.
    pub fn residual_at(&self, impulses: &[f64], velocities: &[f64]) -> f64 {
        let mut size = Norms::default();
        size.add(1.0, impulses.iter().zip(&self.roots).map(|(x, root)| x * root * self.per_unit));
        // A projection may hide an overflowed velocity, so look at the velocities too.
        match velocities.iter().all(|velocity| velocity.is_finite()) {
            true => self.relative(self.error(impulses, velocities), size.energy()),
            false => f64::INFINITY,
        }
    }

    /// The residual of zero impulses, which takes no product with N.
    #[doc(hidden)]
    pub fn residual_at_zero(&self) -> f64 {
        self.relative(self.at_zero, 0.0)
    }

    /// The residual, from the error and `‖√G·γ‖`.
    fn relative(&self, error: Norms, size: f64) -> f64 {
        let error = error.combined(size, self.speed_scale / self.energy_scale);
        let finite = (self.energy_scale + self.speed_scale).is_finite();
        if finite { error / self.energy_scale } else { f64::INFINITY }
    }

    fn error(&self, impulses: &[f64], velocities: &[f64]) -> Norms {
        let mut norms = Norms::default();
        for (cone, rows) in self.problem.blocks() {
            self.add_error(cone, rows, [impulses, velocities], &mut norms);
        }
        norms
    }

    /// Adds one cone's `e_i`, given all the impulses and velocities.
    #[inline(always)]
    fn add_error(&self, cone: Cone, rows: Range<usize>, point: [&[f64]; 2], norms: &mut Norms) {
        let (shape, root) = (self.projector.shape(cone), self.roots[rows.start]);
        match shape.width() {
            _ if shape == Shape::Free => {
                norms.add(root, point[1][rows].iter().map(|u| u / root * self.per_unit));
            }
            1 => norms.add(root, self.cone_error::<1>(shape, rows, point)),
            2 | 3 => norms.add(root, self.cone_error::<3>(shape, rows, point)),
            _ => norms.add(root, self.cone_error::<CONTACT_ROWS>(shape, rows, point)),
        }
    }

    #[inline(always)]
    fn cone_error<const B: usize>(
        &self,
        shape: Shape,
        rows: Range<usize>,
        point: [&[f64]; 2],
    ) -> [f64; B] {
        let (shape, [impulse, velocity]) = self.scaled(shape, rows, point);
        self.projector.error(&shape, &impulse, &velocity)
    }

    /// One cone in scaled variables: its shape, `√G·γ` and `u/√G`.
    #[inline(always)]
    fn scaled<const B: usize>(
        &self,
        shape: Shape,
        rows: Range<usize>,
        [impulses, velocities]: [&[f64]; 2],
    ) -> (Shape, [[f64; B]; 2]) {
        let (impulse, velocity) = (&impulses[rows.clone()], &velocities[rows.clone()]);
        let (impulse, velocity, own) =
            (padded::<B>(impulse), padded::<B>(velocity), &self.roots[rows]);
        let roots: [f64; B] = from_fn(|row| own.get(row).copied().unwrap_or(1.0));
        let impulse = from_fn(|k| impulse[k] * roots[k] * self.per_unit);
        let velocity = from_fn(|k| velocity[k] / roots[k] * self.per_unit);
        let shape = match shape.scaled(&roots) {
            interval @ Shape::Interval { .. } => interval.scaled(&[self.per_unit]),
            cone => cone,
        };
        (shape, [impulse, velocity])
    }

    fn load(&self) -> Norms {
        let (free, mut norms) = (self.problem.free_velocity(), Norms::default());
        for (cone, rows) in self.problem.blocks() {
            let scaled = |row: usize| free[row] / self.roots[row] * self.per_unit;
            let first = match self.projector.shape(cone) {
                Shape::Free => scaled(rows.start),
                Shape::Interval { .. } => 0.0,
                Shape::Round(_) | Shape::Pyramid { .. } => scaled(rows.start).min(0.0),
            };
            let others = (rows.start + 1..rows.end).map(scaled);
            norms.add(self.roots[rows.start], std::iter::once(first).chain(others));
        }
        norms
    }

    fn natural_residual(&self, impulses: &[f64], velocities: &[f64]) -> f64 {
        let mut error = Vec::with_capacity(impulses.len());
        for (cone, rows) in self.problem.blocks() {
            let (impulse, velocity) = (&impulses[rows.clone()], &velocities[rows]);
            if let Cone::Bilateral { .. } = cone {
                error.extend(velocity);
                continue;
            }
            let mut trial = padded::<CONTACT_ROWS>(impulse);
            trial.iter_mut().zip(velocity).for_each(|(trial, velocity)| *trial -= velocity);
            trial[0] -= self.projector.shift(cone, velocity);
            self.projector.project(cone, &mut trial);
            error.extend(impulse.iter().zip(trial).map(|(impulse, image)| impulse - image));
        }
        let free = norm(self.problem.free_velocity());
        norm(&error) / if free > 0.0 { free } else { 1.0 }
    }
}
