//! `auto`: starts with the cheapest method, and moves on when measured progress says that it pays.
//!
//! Each island has a [machine] that goes through the [stages](policy::Stage): [sweeps](sweeping) first, and
//! then the methods that [factor](factoring). Every choice is made by the [policy]. If they all give up on
//! a problem that is an LCP, Lemke's method is the last resort.
//!
//! Laws: all four, in every form. An iteration is one sweep, or one step of the method at hand.

mod factoring;
mod machine;
mod policy;
mod sweeping;

use signorini_problem::{
    Breakdown, Budget, Extension, Form, Iteration, Law, OptionError, Options, Problem, Progress,
    Solver, Unsupported,
};

use self::machine::Machines;
use crate::Lemke;
use crate::engine::islands::Jobs;
use crate::linear::Memory;
use crate::operator::{Operator, Purpose};

/// The solver that chooses for itself.
#[derive(Clone, Copy, Debug, Default)]
pub struct Auto {
    memory: Memory,
}

impl Auto {
    /// Reads `memory`.
    pub fn from_options(options: &mut Options) -> Result<Self, OptionError> {
        Ok(Self { memory: Memory::from_options(options)? })
    }
}

impl Solver for Auto {
    fn supports(&self, _: Extension) -> bool {
        true
    }

    fn prepare<'p>(
        &self,
        problem: &'p Problem,
        law: Law,
    ) -> Result<Box<dyn Iteration + 'p>, Unsupported> {
        // Sweeps need no more room than `pgs` does, unless M has no small blocks.
        let needs_room = matches!(problem.form(), Form::Factored(it) if it.roots().is_none());
        let admit = |memory: Memory| if needs_room { memory.admit() } else { Ok(()) };
        let memory = self.memory.after_forming(problem);
        admit(memory)?;
        // Under Coulomb's law the symmetry of an assembled N would seldom repay a pass over it.
        let is_wanted = !law.is_coulomb() || !matches!(problem.form(), Form::Assembled(_));
        let is_symmetric = is_wanted && problem.form().is_symmetric();
        let operator = Operator::new(problem, law, Purpose::Factors)?;
        let jobs = Jobs::new(Machines { is_symmetric }, operator, memory);
        admit(jobs.memory())?;
        Ok(Box::new(Solve { problem, law, jobs, last_resort: None }))
    }
}

struct Solve<'p> {
    problem: &'p Problem,
    law: Law,
    jobs: Jobs<'p, Machines>,
    last_resort: Option<LastResort<'p>>,
}

struct LastResort<'p> {
    lemke: Box<dyn Iteration + 'p>,
    /// Why the islands were given up.
    reason: String,
    /// Until its first pivot the islands' best point is shown, so that the judge sees that.
    has_begun: bool,
}

impl Iteration for Solve<'_> {
    fn start(&mut self, free_velocity: &[f64], guess: &[f64]) {
        self.last_resort = None;
        self.jobs.start(free_velocity, guess);
    }

    fn advance(&mut self, budget: Budget) -> Result<Progress, Breakdown> {
        if let Some(LastResort { lemke, reason, has_begun }) = &mut self.last_resort {
            *has_begun = true;
            return Ok(match lemke.advance(budget) {
                Ok(Progress { iterations, ended: None, .. }) => Progress::after(iterations),
                Ok(progress) => Progress::ended(progress.iterations, &*reason),
                Err(failure) => Progress::ended(failure.iterations(), &*reason),
            });
        }
        let progress = self.jobs.advance(budget)?;
        if let Some(reason) = progress.ended.clone().filter(|_| budget.tolerance > 0.0)
            && let Ok(mut lemke) =
                Lemke::within(self.jobs.memory().bytes()).prepare(self.problem, self.law)
        {
            lemke.start(self.jobs.free_velocity(), &vec![0.0; self.problem.rows()]);
            self.last_resort = Some(LastResort { lemke, reason, has_begun: false });
            return Ok(Progress::after(progress.iterations));
        }
        Ok(progress)
    }

    fn impulses(&self, out: &mut [f64]) {
        match &self.last_resort {
            Some(LastResort { lemke, has_begun: true, .. }) => lemke.impulses(out),
            _ => self.jobs.impulses(out),
        }
    }

    fn stops_itself(&self) -> bool {
        true
    }

    fn notes(&self) -> Vec<(String, String)> {
        let mut notes = self.jobs.notes();
        notes.extend(self.last_resort.iter().map(|_| ("last resort".into(), "lemke".into())));
        notes
    }
}
