//! Problems so small or so large that squares of their numbers leave the range of `f64`.
//!
//! Multiplying d and the bounds of boxes by a factor multiplies every solution by it. A power of two
//! does so without rounding, so the judge and the solvers work in such a unit.

use crate::{
    Breakdown, Budget, Cone, Form, Iteration, Law, Problem, Progress, Solver, Unsupported,
};

/// Sizes between this and its reciprocal need no other unit: even the fourth power of their
/// rounding error is in range.
const ORDINARY: f64 = 1e30;

/// The unit for numbers up to `size`: 1 if that is ordinary, and else a power of two near it.
#[inline]
pub(crate) fn unit_for(size: f64) -> f64 {
    if size == 0.0 || (1.0 / ORDINARY..=ORDINARY).contains(&size) {
        return 1.0;
    }
    let size = size.clamp(f64::MIN_POSITIVE, 1.0 / f64::MIN_POSITIVE);
    f64::from_bits(size.to_bits() & f64::INFINITY.to_bits())
}

/// The [unit](unit_for) for the largest of `values`.
#[inline]
pub(crate) fn unit_of(values: &[f64]) -> f64 {
    unit_for(values.iter().fold(0.0, |most, value| value.abs().max(most)))
}

/// The 2-norm, at any scale.
pub(crate) fn norm(values: &[f64]) -> f64 {
    let unit = unit_of(values);
    let inverse = 1.0 / unit;
    values.iter().map(|value| (value * inverse).powi(2)).sum::<f64>().sqrt() * unit
}

impl Problem {
    /// The unit for `√G·γ` under this d, where `root` gives a row's `√G`, which is at `least` so much. It goes by
    /// what calls for impulses: d without the gaps of open contacts, and bounds that exclude zero.
    pub(crate) fn unit(&self, free: &[f64], root: impl Fn(usize) -> f64, least: f64) -> f64 {
        let sizes = self.blocks().map(|(cone, rows)| {
            let (first, speed) = (root(rows.start), free[rows.start]);
            let size = match cone {
                Cone::Bilateral { .. } => speed.abs() / first,
                Cone::Box { lower, upper } => {
                    (-speed / first).max(lower * first).min(upper * first).abs()
                }
                _ => -speed / first,
            };
            rows.skip(1).fold(size, |size, row| size.max(free[row].abs() / root(row)))
        });
        // If nothing is too large, the first size that is not too small settles it.
        let forces =
            |cone: &Cone| matches!(*cone, Cone::Box { lower, upper } if lower > 0.0 || upper < 0.0);
        let is_moderate = !self.cones().distinct().iter().any(forces)
            && crate::parallel::all_of(free, |speed| speed.abs() <= ORDINARY * least);
        let mut largest = 0.0_f64;
        for size in sizes {
            largest = largest.max(size);
            if is_moderate && size >= 1.0 / ORDINARY {
                break;
            }
        }
        unit_for(largest)
    }

    /// Some entry of N's diagonal, which is near enough to choose a unit and costs no pass over N.
    fn typical_diagonal(&self) -> f64 {
        let positive = |entry: &f64| *entry > 0.0;
        let found = match self.form() {
            Form::Assembled(matrix) => crate::form::diagonal(matrix).find(positive),
            Form::Factored(_) => self.factored_diagonal().iter().copied().find(positive),
            Form::Rigid(rigid) => rigid.bodies().first().map(|body| 1.0 / body.mass),
        };
        found.or_else(|| self.compliance()?.iter().copied().find(positive)).unwrap_or(1.0)
    }
}

/// A problem as solvers get it: itself, or a copy of ordinary size.
pub(crate) struct Posed<'p> {
    given: &'p Problem,
    /// The copy and its unit.
    copy: Option<(Box<Problem>, f64)>,
}

impl<'p> Posed<'p> {
    pub(crate) fn new(given: &'p Problem, free_velocity: &[f64]) -> Self {
        let root = given.typical_diagonal().sqrt();
        let unit = given.unit(free_velocity, |_| root, root);
        Self { given, copy: (unit != 1.0).then(|| (Box::new(given.in_unit(unit)), unit)) }
    }

    pub(crate) fn is_as_given(&self) -> bool {
        self.copy.is_none()
    }

    /// [`Solver::prepare`]. The iteration takes and gives the numbers of the given problem.
    pub(crate) fn prepare(
        &self,
        solver: &dyn Solver,
        law: Law,
        guess: &[f64],
    ) -> Result<Box<dyn Iteration + '_>, Unsupported> {
        let Some((copy, unit)) = &self.copy else {
            return solver.prepare_from(self.given, law, guess);
        };
        let inner = solver.prepare_from(copy, law, &in_unit(guess, *unit))?;
        Ok(Box::new(InUnit { inner, unit: *unit }))
    }
}

/// `values` in multiples of `unit`. A gap that is too wide for that stays finite.
pub(crate) fn in_unit(values: &[f64], unit: f64) -> Vec<f64> {
    values.iter().map(|value| (value / unit).clamp(f64::MIN, f64::MAX)).collect()
}

struct InUnit<'p> {
    inner: Box<dyn Iteration + 'p>,
    unit: f64,
}

impl Iteration for InUnit<'_> {
    fn start(&mut self, free_velocity: &[f64], guess: &[f64]) {
        self.inner.start(&in_unit(free_velocity, self.unit), &in_unit(guess, self.unit));
    }

    fn advance(&mut self, budget: Budget) -> Result<Progress, Breakdown> {
        self.inner.advance(budget)
    }

    fn impulses(&self, out: &mut [f64]) {
        self.inner.impulses(out);
        out.iter_mut().for_each(|impulse| *impulse *= self.unit);
    }

    fn stops_itself(&self) -> bool {
        self.inner.stops_itself()
    }

    fn is_uncounted(&self) -> bool {
        self.inner.is_uncounted()
    }

    fn notes(&self) -> Vec<(String, String)> {
        self.inner.notes()
    }
}
