//! A solver that is prepared once for many right-hand sides.

use super::{Run, Settings, check_start, check_support, session};
use crate::judge::Roots;
use crate::scale::Posed;
use crate::{Budget, Iteration, Law, Problem, Solution, Solver, Unsupported};

/// A solver with all of its work that does not depend on d: layout, orderings and factors.
///
/// Factors are kept for as long as a method asks for the same matrix, so the last bits of a solution may
/// depend on the solves before it.
pub struct Prepared<'a> {
    problem: &'a Problem,
    law: Law,
    solver: &'a dyn Solver,
    iteration: Box<dyn Iteration + 'a>,
    /// The judge's `√G`.
    roots: Roots,
    interrupt: Option<fn() -> bool>,
}

impl<'a> Prepared<'a> {
    /// Fails if the solver does not apply.
    pub fn new(
        problem: &'a Problem,
        law: Law,
        solver: &'a dyn Solver,
    ) -> Result<Self, Unsupported> {
        check_support(problem, solver)?;
        let iteration = solver.prepare(problem, law.simplified(problem.cones().distinct()))?;
        Ok(Self { problem, law, solver, iteration, roots: Roots::new(problem), interrupt: None })
    }

    /// [`Run::interrupt_when`], for all its solves and iterations.
    #[must_use]
    pub fn interrupt_when(self, interrupted: fn() -> bool) -> Self {
        Self { interrupt: Some(interrupted), ..self }
    }

    /// Solves with `free_velocity` in place of the problem's d, from `guess` or else from zero impulses.
    /// The solution's times are those of this call alone.
    pub fn solve(
        &mut self,
        free_velocity: &[f64],
        guess: Option<&[f64]>,
        settings: Settings,
    ) -> Result<Solution, Unsupported> {
        let run = Run::new(self.problem).law(self.law).settings(settings);
        self.run(Run { guess: guess.map(Into::into), ..run.free_velocity(free_velocity) })
    }

    /// [`Run::solve`] without the preparation. The run must have this very problem, and this law.
    pub fn run(&mut self, run: Run<'_>) -> Result<Solution, Unsupported> {
        if !std::ptr::eq(run.problem, self.problem) || run.law != self.law {
            return Err(Unsupported::new("the solver was prepared for another problem or law"));
        }
        let run =
            Run { roots: Some(&self.roots), interrupt: run.interrupt.or(self.interrupt), ..run };
        session::run(run, self.solver, Some(&mut *self.iteration))
    }

    /// Replaces `impulses` by the iterate that is `count` iterations on, or by the last if the method ends
    /// sooner. There is no judge and no clock. The method starts afresh, so it has no momentum from the call
    /// before. Fails if it breaks down.
    pub fn iterate(
        &mut self,
        free_velocity: &[f64],
        impulses: &mut [f64],
        count: u64,
    ) -> Result<(), Unsupported> {
        check_start(self.problem, free_velocity, Some(impulses))?;
        if count == 0 {
            return Ok(());
        }
        let (posed, mut fresh) = (Posed::new(self.problem, free_velocity), None);
        let iteration: &mut dyn Iteration = if posed.is_as_given() {
            &mut *self.iteration
        } else {
            let law = self.law.simplified(self.problem.cones().distinct());
            &mut **fresh.insert(posed.prepare(self.solver, law, impulses)?)
        };
        iteration.start(free_velocity, impulses);
        let (mut left, mut idle_calls) = (count, 0);
        loop {
            let budget = Budget { interrupt: self.interrupt, ..Budget::new(left) };
            let broke = |cause| Unsupported::new(format!("the solver broke down: {cause}"));
            let progress = iteration.advance(budget).map_err(broke)?;
            left = left.saturating_sub(progress.iterations);
            idle_calls = if progress.iterations == 0 { idle_calls + 1 } else { 0 };
            let has_ended = progress.ended.is_some() || idle_calls >= session::IDLE_CALLS;
            if left == 0 || has_ended || budget.expired() {
                iteration.impulses(impulses);
                return Ok(());
            }
        }
    }
}
