//! `auto`: starts with the cheapest method, and escalates when measured progress says it pays.
//!
//! 1. Matrix-free sweeps with momentum on a large problem, or a [glance] at a tiny one.
//! 2. On each [island]: sweeps, Newton's methods, interior-point steps, a homotopy and fresh starts.
//! 3. Lemke's method, if those give up on a problem that is an LCP.
//!
//! Every choice is made by the [policy]. Laws: all four, in every form. An iteration is one step of
//! the method at hand.

mod budgeted;
mod glance;
mod island;
mod policy;

use signorini_problem::{
    Breakdown, Budget, Extension, Form, Iteration, Judge, Law, OptionError, Options, Problem,
    Progress, Solver, Unsupported,
};

use self::glance::Glance;
use self::island::Stages;
use self::policy::{Sweep, Sweeping, Verdict};
use crate::engine::islands::{self, Island, IslandSolver, Islands};
use crate::linear::Memory;
use crate::operator::Iterate;
use crate::{Lemke, Order, Pgs};

/// Up to so many rows the islands come first: of rigid bodies, and in the other forms, whose sweeps
/// are seldom faster than an island's.
const FEW_RIGID_ROWS: usize = 64;
const FEW_ROWS: usize = 6000;
/// The sweeps' progress is reviewed after so many, and then whenever their number has doubled.
const FIRST_REVIEW: u64 = 16;
/// On a silo of 4,000 spheres, Alart and Curnier's step oscillated at 1 and settled at this ω.
const DAMPED_OMEGA: f64 = 0.7;
/// The islands' residual is well short of the tolerance at this multiple of it.
const WELL_SHORT: f64 = 10.0;
/// Nanoseconds for each row of a matrix-free problem: of a sweep, and of splitting and ordering.
const WORK_PER_ROW: [f64; 2] = [5.0, 250.0];
/// The same for each entry of an assembled N.
const WORK_PER_ENTRY: [f64; 2] = [0.4, 15.0];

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

impl IslandSolver for Auto {
    type Method<const B: usize> = Stages<B>;

    fn memory(&self) -> Memory {
        self.memory
    }

    fn start<const B: usize>(&self, island: &Island<'_, B>, iterate: &Iterate<B>) -> Stages<B> {
        Stages::new(island, iterate)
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
        match Glance::new(*self, problem, law) {
            Some(glance) => Ok(Box::new(glance)),
            None => self.escalation(problem, law),
        }
    }

    fn solve_islands(
        &self,
        problem: &Problem,
        law: Law,
        impulses: &mut [f64],
        budget: Budget,
        work: u64,
    ) -> Option<u64> {
        budgeted::solve(*self, problem, law, impulses, budget, work)
    }
}

impl Auto {
    fn escalation<'p>(
        &self,
        problem: &'p Problem,
        law: Law,
    ) -> Result<Box<dyn Iteration + 'p>, Unsupported> {
        let few = match problem.form() {
            Form::Rigid(_) => FEW_RIGID_ROWS,
            // Sweeps would have to form a dense N.
            Form::Factored(factored) if !factored.has_sparse_inverse() => usize::MAX,
            _ => FEW_ROWS,
        };
        let islands =
            (problem.rows() <= few).then(|| islands::prepare(*self, problem, law).ok()).flatten();
        let (sweep, pgs) = (Sweep::default(), method(Sweep::default(), law));
        let sweeps = islands.is_none().then(|| pgs.prepare(problem, law)).transpose()?;
        let (solver, attempt) = (*self, Attempt::default());
        Ok(Box::new(Escalation {
            solver,
            problem,
            law,
            sweep,
            sweeps,
            islands,
            factor_work: None,
            attempt,
        }))
    }
}

fn method(sweep: Sweep, law: Law) -> Pgs {
    let colored = Pgs::default().with_order(Order::Colored);
    match sweep {
        Sweep::Accelerated if law.is_coulomb() => {
            colored.with_alart_curnier(1.0).with_momentum(true)
        }
        Sweep::Accelerated => colored.with_momentum(true),
        Sweep::Damped => colored.with_alart_curnier(DAMPED_OMEGA),
        Sweep::Plain => colored,
    }
}

struct Escalation<'p> {
    solver: Auto,
    problem: &'p Problem,
    law: Law,
    sweep: Sweep,
    sweeps: Option<Box<dyn Iteration + 'p>>,
    islands: Option<Box<dyn Islands + 'p>>,
    /// The work of factoring every island, or why that does not fit, once known.
    factor_work: Option<Result<f64, String>>,
    attempt: Attempt<'p>,
}

/// What a new start forgets.
#[derive(Default)]
struct Attempt<'p> {
    free: Vec<f64>,
    on_islands: bool,
    sweeps: u64,
    /// The judge of the reviews, and the residual at the last one.
    review: Option<(Judge<'p>, f64)>,
    /// Lemke's method, and why the islands were given up.
    pivoting: Option<(Box<dyn Iteration + 'p>, String)>,
}

impl Escalation<'_> {
    /// Sweeps as far as the next review, and holds it.
    fn sweep(&mut self, mut budget: Budget) -> Result<Progress, Breakdown> {
        let Some(sweeps) = &mut self.sweeps else { return Ok(Progress::after(0)) };
        let review = (self.attempt.sweeps + 1).next_power_of_two().max(FIRST_REVIEW);
        budget.iterations = budget.iterations.min(review - self.attempt.sweeps);
        let progress = sweeps.advance(budget)?;
        self.attempt.sweeps += progress.iterations;
        budget.iterations_left = budget.iterations_left.saturating_sub(progress.iterations);
        // Under a convex law the only choice is whether to factor.
        let has_choice = self.law.is_coulomb() || !matches!(self.factor_work, Some(Err(_)));
        let goes_on = budget.iterations_left > 0 && !budget.expired();
        if self.attempt.sweeps == review && has_choice && goes_on {
            self.review(budget);
        }
        Ok(progress)
    }

    /// Asks the policy whether to move to the islands or to another sweep, and does so.
    fn review(&mut self, budget: Budget) {
        let [sweep, set_up] = match self.problem.form() {
            Form::Assembled(matrix) => WORK_PER_ENTRY.map(|work| work * matrix.nnz() as f64),
            _ => WORK_PER_ROW.map(|work| work * self.problem.rows() as f64),
        };
        let mut impulses = vec![0.0; self.problem.rows()];
        self.impulses(&mut impulses);
        let spent = self.attempt.sweeps as f64 * sweep;
        let (residuals, coulomb) = (self.residuals(&impulses), self.law.is_coulomb());
        let periods = match residuals {
            [f64::INFINITY, now] if now.is_finite() => 0.0,
            [before, now] => policy::periods_to_goal(before, now, budget.tolerance),
        };
        let mut facts = Sweeping {
            spent,
            ahead: 0.5 * spent * periods,
            coulomb,
            allowed: budget.iterations_left as f64 * sweep,
            has_goal: budget.tolerance > 0.0,
            compliant: self.problem.compliance().is_some_and(|all| !all.contains(&0.0)),
            set_up,
            factorisation: self.factor_work.clone().and_then(Result::ok),
        };
        if self.factor_work.is_none() && policy::after_sweeps(facts) == Verdict::Order {
            facts.factorisation = self.order();
        }
        if !impulses.iter().all(|impulse| impulse.is_finite()) {
            impulses.fill(0.0);
        }
        if let (Verdict::Factor, Some(islands)) = (policy::after_sweeps(facts), &mut self.islands) {
            islands.start(&self.attempt.free, &impulses);
            self.attempt.on_islands = true;
        } else if self.change(policy::next_sweep(
            self.sweep,
            coulomb,
            self.attempt.sweeps,
            residuals,
        )) {
            self.sweeps.iter_mut().for_each(|sweeps| sweeps.start(&self.attempt.free, &impulses));
        }
    }

    /// Prepares another kind of sweep, which is then to be started. False if nothing has changed.
    fn change(&mut self, sweep: Sweep) -> bool {
        let prepare = || method(sweep, self.law).prepare(self.problem, self.law).ok();
        let Some(sweeps) = (sweep != self.sweep).then(prepare).flatten() else { return false };
        (self.sweep, self.sweeps) = (sweep, Some(sweeps));
        true
    }

    /// Splits and orders the problem. Returns the work of a factorisation, if that fits.
    fn order(&mut self) -> Option<f64> {
        let islands = islands::prepare(self.solver, self.problem, self.law);
        let work = islands.map_err(|reason| reason.to_string()).and_then(|mut islands| {
            let work = islands.factor_work()?;
            self.islands = Some(islands);
            Ok(work)
        });
        self.factor_work.insert(work).clone().ok()
    }

    /// The residual at the last review, infinite if there was none, and now.
    fn residuals(&mut self, impulses: &[f64]) -> [f64; 2] {
        let judge = || (Judge::new(self.problem, self.law), f64::INFINITY);
        let (judge, last) = self.attempt.review.get_or_insert_with(judge);
        let mut velocities = vec![0.0; impulses.len()];
        self.problem.multiply(impulses, &mut velocities);
        velocities
            .iter_mut()
            .zip(&self.attempt.free)
            .for_each(|(velocity, free)| *velocity += free);
        let now = judge.residual_at(impulses, &velocities);
        [std::mem::replace(last, now), now]
    }

    fn advance_islands(&mut self, budget: Budget) -> Result<Progress, Breakdown> {
        let Some(islands) = &mut self.islands else { return Ok(Progress::after(0)) };
        let progress = islands.advance(budget)?;
        let Some(reason) = &progress.ended else { return Ok(progress) };
        let lemke =
            (budget.tolerance > 0.0).then(|| Lemke::default().prepare(self.problem, self.law));
        let Some(Ok(mut lemke)) = lemke else { return Ok(progress) };
        // The driver judges the islands' best point before it asks for the first pivot.
        lemke.start(&self.attempt.free, &vec![0.0; self.problem.rows()]);
        self.attempt.pivoting = Some((lemke, reason.clone()));
        Ok(Progress::after(progress.iterations))
    }
}

impl Iteration for Escalation<'_> {
    fn start(&mut self, free_velocity: &[f64], guess: &[f64]) {
        let on_islands = self.sweeps.is_none();
        self.change(Sweep::default());
        self.attempt = Attempt { free: free_velocity.to_vec(), on_islands, ..Attempt::default() };
        match (&mut self.sweeps, &mut self.islands) {
            (Some(sweeps), _) => sweeps.start(free_velocity, guess),
            (None, islands) => islands.iter_mut().for_each(|it| it.start(free_velocity, guess)),
        }
    }

    fn advance(&mut self, budget: Budget) -> Result<Progress, Breakdown> {
        match &mut self.attempt.pivoting {
            Some((lemke, reason)) => Ok(match lemke.advance(budget) {
                Ok(Progress { iterations, ended: None, .. }) => Progress::after(iterations),
                Ok(progress) => Progress::ended(progress.iterations, &*reason),
                Err(failure) => Progress::ended(failure.iterations(), &*reason),
            }),
            None if self.attempt.on_islands => self.advance_islands(budget),
            None => self.sweep(budget),
        }
    }

    fn impulses(&self, out: &mut [f64]) {
        match (&self.attempt.pivoting, &self.islands, &self.sweeps) {
            (Some((lemke, _)), ..) => lemke.impulses(out),
            (_, Some(islands), _) if self.attempt.on_islands => islands.impulses(out),
            (.., sweeps) => sweeps.iter().for_each(|sweeps| sweeps.impulses(out)),
        }
    }

    fn is_short_of(&self, tolerance: f64) -> bool {
        let on_islands = self.attempt.on_islands && self.attempt.pivoting.is_none();
        on_islands && self.islands.as_ref().is_some_and(|it| it.residual() > WELL_SHORT * tolerance)
    }

    fn notes(&self) -> Vec<(String, String)> {
        let (attempt, mut notes) = (&self.attempt, Vec::new());
        if self.sweeps.is_some() {
            notes.push(("matrix-free sweeps".into(), attempt.sweeps.to_string()));
        }
        if let Some(Err(reason)) = &self.factor_work {
            notes.push(("not factored".into(), reason.clone()));
        }
        notes.extend(self.islands.iter().filter(|_| attempt.on_islands).flat_map(|it| it.notes()));
        notes.extend(attempt.pivoting.iter().map(|_| ("last resort".into(), "lemke".into())));
        notes
    }
}
