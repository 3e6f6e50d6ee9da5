//! The one measure of how well impulses solve a problem.

mod contacts;
mod metric;
mod norms;
mod report;

use std::array::from_fn;
use std::borrow::Cow;
use std::ops::Range;

pub(crate) use metric::Roots;
pub use norms::Norms;
pub use report::{ConeReport, ConeState};

use crate::cone::{CONTACT_ROWS, padded};
use crate::parallel::{self, PIECE};
use crate::scale::norm;
use crate::{Cone, Law, Problem, Projector, Shape};

/// All the impulses, unless they are zero, and all the velocities.
type Point<'a> = (Option<&'a [f64]>, &'a [f64]);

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
    free_velocity: &'p [f64],
    projector: Projector,
    roots: Cow<'p, Roots>,
    /// So many of the first cones are known to be plain contacts.
    plain: usize,
    /// The first row of each piece of the cones but the first, as threads share them.
    starts: Vec<usize>,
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
        Self::of_parts(problem, law, problem.free_velocity(), None)
    }

    /// The same with another d, which has one finite entry per row, and with `√G` if that is at hand.
    pub(crate) fn of_parts(
        problem: &'p Problem,
        law: Law,
        free_velocity: &'p [f64],
        roots: Option<&'p Roots>,
    ) -> Self {
        let roots = roots.map_or_else(|| Cow::Owned(Roots::new(problem)), Cow::Borrowed);
        let cones = problem.cones();
        let rows = |piece: Range<usize>| cones.rows_in(piece);
        let mut starts = parallel::pieces(cones.len().saturating_sub(1) / PIECE * PIECE, rows);
        (1..starts.len()).for_each(|piece| starts[piece] += starts[piece - 1]);
        let per_unit = 1.0 / problem.unit(free_velocity, |row| roots.at(row), roots.least());
        let (projector, at_zero) = (Projector::new(law), Norms::default());
        let (energy_scale, speed_scale) = (1.0, 1.0);
        let judge = Self {
            problem,
            free_velocity,
            projector,
            roots,
            plain: problem.plain_contacts(),
            starts,
            per_unit,
            energy_scale,
            speed_scale,
            at_zero,
        };
        let [at_zero, load] = judge.sums(None, free_velocity);
        let [energy_scale, speed_scale] =
            at_zero.scales(&load).map(|it| if it == 0.0 { per_unit } else { it });
        Self { at_zero, energy_scale, speed_scale, ..judge }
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
        self.residual_and_velocities(impulses).0
    }

    /// Zero impulses take no product with N.
    pub(crate) fn residual_and_velocities(&self, impulses: &[f64]) -> (f64, Vec<f64>) {
        if impulses.iter().all(|&impulse| impulse == 0.0) {
            return (self.relative(self.at_zero, 0.0), self.free_velocity.to_vec());
        }
        let mut velocities = parallel::zeros(impulses.len());
        self.problem.multiply(impulses, &mut velocities);
        parallel::fill(0..impulses.len(), &mut velocities, &|row| row, &|rows, own| {
            own.iter_mut().zip(&self.free_velocity[rows]).for_each(|(sum, free)| *sum += free);
        });
        (self.residual_at(impulses, &velocities), velocities)
    }

    /// Every measure of `impulses`, which has one entry per row.
    pub fn measures(&self, impulses: &[f64]) -> Measures {
        let (residual, velocities) = self.residual_and_velocities(impulses);
        let work =
            impulses.iter().zip(&velocities).zip(self.free_velocity).map(|((x, u), d)| x * (u + d));
        Measures {
            residual,
            natural_residual: self.natural_residual(impulses, &velocities),
            speed_violation: self.problem.speed_violation(&velocities),
            objective: 0.5 * work.sum::<f64>(),
        }
    }

    /// The residual that `impulses` would have if they caused `velocities`. Both have one entry per
    /// row. A solver may steer by it, with the velocities of a subproblem.
    pub fn residual_at(&self, impulses: &[f64], velocities: &[f64]) -> f64 {
        let [error, size] = self.sums(Some(impulses), velocities);
        // A projection may hide an overflowed velocity, so look at the velocities too.
        let is_finite = parallel::all_of(velocities, |velocity| velocity.is_finite());
        if is_finite { self.relative(error, size.energy()) } else { f64::INFINITY }
    }

    /// The residual, from the error and `‖√G·γ‖`.
    fn relative(&self, error: Norms, size: f64) -> f64 {
        let error = error.combined(size, self.speed_scale / self.energy_scale);
        let finite = (self.energy_scale + self.speed_scale).is_finite();
        if finite { error / self.energy_scale } else { f64::INFINITY }
    }

    /// The norms of the error, and of `√G·γ`. Without impulses, those of the error at zero and of the load.
    fn sums(&self, impulses: Option<&[f64]>, velocities: &[f64]) -> [Norms; 2] {
        let (cones, point) = (self.problem.cones(), (impulses, velocities));
        let add = |sum: [Norms; 2], piece: [Norms; 2]| from_fn(|k| sum[k].plus(piece[k]));
        let of_piece = |piece: Range<usize>| {
            let mut row = (piece.start / PIECE).checked_sub(1).map_or(0, |at| self.starts[at]);
            let (mut sums, mut index) = ([Norms::default(); 2], piece.start);
            while index < piece.end {
                let count = self.contacts_in_lanes(index..piece.end);
                if count > 0 {
                    sums = add(sums, self.contact_sums(index..index + count, row, point));
                    (index, row) = (index + count, row + 3 * count);
                    continue;
                }
                // The two common cones are written out, so that their shapes and rows are constants.
                row = match cones[index] {
                    Cone::Friction { mu } => self.add(Cone::Friction { mu }, row, point, &mut sums),
                    Cone::Unilateral => self.add(Cone::Unilateral, row, point, &mut sums),
                    cone => self.add(cone, row, point, &mut sums),
                };
                index += 1;
            }
            sums
        };
        if cones.len() <= PIECE {
            return of_piece(0..cones.len());
        }
        parallel::pieces(cones.len(), of_piece).into_iter().fold(Default::default(), add)
    }

    /// Adds to the [`sums`](Self::sums) the cone that starts at `row`. Returns the row after it.
    #[inline(always)]
    fn add(&self, cone: Cone, row: usize, point: Point<'_>, sums: &mut [Norms; 2]) -> usize {
        let rows = row..row + cone.rows();
        match cone {
            Cone::Bilateral { .. } => {
                let root = self.roots.at(row);
                let velocities = || point.1[rows.clone()].iter().map(|u| u / root * self.per_unit);
                sums[0].add(root, velocities());
                match point.0 {
                    Some(all) => sums[1]
                        .add(root, all[rows.clone()].iter().map(|x| x * root * self.per_unit)),
                    None => sums[1].add(root, velocities()),
                }
            }
            Cone::Unilateral | Cone::Box { .. } => {
                self.add_padded::<1>(cone, rows.clone(), point, sums)
            }
            Cone::Friction { .. } | Cone::PlanarFriction { .. } => {
                self.add_padded::<3>(cone, rows.clone(), point, sums)
            }
            _ => self.add_padded::<CONTACT_ROWS>(cone, rows.clone(), point, sums),
        }
        rows.end
    }

    #[inline(always)]
    fn add_padded<const B: usize>(
        &self,
        cone: Cone,
        rows: Range<usize>,
        point: Point<'_>,
        sums: &mut [Norms; 2],
    ) {
        let root = self.roots.at(rows.start);
        let (shape, [impulse, velocity]) = self.scaled::<B>(cone, rows, point);
        sums[0].add(root, self.projector.error(&shape, &impulse, &velocity));
        if point.0.is_some() {
            return sums[1].add(root, impulse);
        }
        sums[1].add(root, shape.load(velocity));
    }

    /// One cone in scaled variables: its shape, `√G·γ` and `u/√G`.
    #[inline(always)]
    fn scaled<const B: usize>(
        &self,
        cone: Cone,
        rows: Range<usize>,
        point: Point<'_>,
    ) -> (Shape, [[f64; B]; 2]) {
        let impulse = point.0.map_or([0.0; B], |all| padded(&all[rows.clone()]));
        let (velocity, own) = (padded::<B>(&point.1[rows.clone()]), self.roots.onward(rows.start));
        // The rows of a plain contact share their scale.
        let is_plain = matches!(cone, Cone::Friction { .. });
        let own = &own[..if is_plain { 1 } else { rows.len() }];
        let roots: [f64; B] =
            from_fn(|row| own.get(if is_plain { 0 } else { row }).copied().unwrap_or(1.0));
        let impulse = from_fn(|k| impulse[k] * roots[k] * self.per_unit);
        let velocity = from_fn(|k| velocity[k] / roots[k] * self.per_unit);
        let shape = match self.projector.shape(cone) {
            shape if is_plain => shape,
            interval @ Shape::Interval { .. } => interval.scaled(&roots).scaled(&[self.per_unit]),
            shape => shape.scaled(&roots),
        };
        (shape, [impulse, velocity])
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
        let free = norm(self.free_velocity);
        norm(&error) / if free > 0.0 { free } else { 1.0 }
    }
}
