//! A solver that is prepared once for many right-hand sides.

use super::{Run, Settings, check_support, is_sound, session};
use crate::{Iteration, Law, Problem, Solution, Solver, Unsupported};

/// A solver with all of its work that does not depend on d: layout, orderings and factors.
///
/// Factors are kept for as long as a method asks for the same matrix, so the last bits of a solution may
/// depend on the solves before it.
pub struct Prepared<'a> {
    problem: &'a Problem,
    law: Law,
    solver: &'a dyn Solver,
    iteration: Box<dyn Iteration + 'a>,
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
        Ok(Self { problem, law, solver, iteration })
    }

    /// Solves with `free_velocity` in place of the problem's d, from `guess` or else from zero impulses.
    /// The solution's times are those of this call alone.
    pub fn solve(
        &mut self,
        free_velocity: &[f64],
        guess: Option<&[f64]>,
        settings: Settings,
    ) -> Result<Solution, Unsupported> {
        let rows = self.problem.rows();
        if !is_sound(free_velocity, rows) {
            return Err(Unsupported::new(format!("d needs {rows} finite entries")));
        }
        let run = Run::new(self.problem).law(self.law).settings(settings);
        let run = Run { free_velocity, guess: guess.map(Into::into), ..run };
        session::run(run, self.solver, Some(&mut *self.iteration))
    }
}
