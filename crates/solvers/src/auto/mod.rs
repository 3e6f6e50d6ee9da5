//! `auto`: starts with the cheapest method, and escalates when measured progress says it pays.
//!
//! 1. Matrix-free sweeps with momentum, unless N is small and at hand.
//! 2. The [ladder] on each island of N: sweeps, proximal Newton, interior-point steps, fresh starts.
//! 3. Lemke's method, if the ladder gives up on a problem that is an LCP.
//!
//! Laws: all four, in every form. It counts work in products of small blocks and never reads the
//! clock, except to stop, so the same problem always takes the same path. An iteration is one step
//! of the method at hand.

mod interior;
mod jordan;
mod ladder;

use signorini_problem::{
    Breakdown, Budget, FIXED, Form, Iteration, Judge, Law, OptionError, Options, Problem, Progress,
    Solver, Unsupported,
};
use signorini_sparse::block::{Elimination, Pattern};

use self::ladder::Ladder;
use crate::block::Block;
use crate::bodies::Bodies;
use crate::islands::{self, Family, Island, Islands, Memory};
use crate::{Lemke, Order, Pgs};

/// Up to so many rows the ladder comes first: in any form, and where N is assembled.
const FEW_ROWS: usize = 64;
const FEW_ASSEMBLED_ROWS: usize = 6000;
/// The sweeps' progress is reviewed after so many, and then whenever their number has doubled.
const FIRST_REVIEW: u64 = 16;
/// Work in block products: of a matrix-free sweep for each row, and of forming and ordering N for
/// each of its entries.
const SWEEP_WORK: f64 = 1.0;
const ASSEMBLY_WORK: f64 = 25.0;
/// The same two for each entry of an N that is assembled already.
const PRODUCT_WORK: f64 = 0.4;
const SPLIT_WORK: f64 = 5.0;
/// The ladder takes about so many factorisations.
const LADDER_COST: f64 = 30.0;
/// A forecast is rough, so sweeps first get this share of the work that would replace them.
const DOWN_PAYMENT: f64 = 0.15;
/// Work of a few milliseconds, which counts as paid when the iteration limit would stop the sweeps.
const TRIFLE: f64 = 1e6;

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

impl Family for Auto {
    type Method<const B: usize> = Ladder<B>;

    fn method<const B: usize>(&self, island: &Island<B>) -> Self::Method<B> {
        Ladder::new(island, self.memory)
    }
}

impl Solver for Auto {
    fn prepare<'p>(
        &self,
        problem: &'p Problem,
        law: Law,
    ) -> Result<Box<dyn Iteration + 'p>, Unsupported> {
        let few = match problem.form() {
            Form::Rigid(_) => FEW_ROWS,
            Form::Factored(factored) if factored.inverse_mass().is_some() => FEW_ROWS,
            // Sweeps would have to form N too.
            _ => FEW_ASSEMBLED_ROWS,
        };
        let ladder = (problem.rows() <= few)
            .then(|| islands::prepare(self, problem, law, self.memory).ok())
            .flatten();
        let pgs = Pgs::default().with_order(Order::Colored).with_momentum(true);
        let sweeps = ladder.is_none().then(|| pgs.prepare(problem, law)).transpose()?;
        Ok(Box::new(Escalation {
            solver: *self,
            problem,
            law,
            sweeps,
            ladder,
            hint: None,
            factor_work: None,
            run: Run::default(),
        }))
    }
}

/// How many more periods like the last, in which the error went from `before` to `now`, reach `goal`.
fn forecast(before: f64, now: f64, goal: f64) -> f64 {
    if now < before { (now / goal).ln() / (before / now).ln() } else { f64::INFINITY }
}

/// A low estimate of the work of factoring N, from the far smaller graph of the bodies; 0 if there
/// are none. With `k` contacts for each body, a cut through the contacts is about `k` times wider.
fn work_by_bodies(problem: &Problem) -> f64 {
    let Some(bodies) = Bodies::recognise(problem, &Block::list(problem)) else { return 0.0 };
    let mut neighbours = vec![Vec::new(); bodies.count()];
    for &[first, second] in bodies.pairs.iter().filter(|pair| !pair.contains(&FIXED)) {
        neighbours[first as usize].push(second);
        neighbours[second as usize].push(first);
    }
    let mut plan = Elimination::default();
    plan.plan(&Pattern::new(bodies.count(), |body, out| out.extend(&neighbours[body])), |_| true);
    plan.work() * (bodies.pairs.len() as f64 / bodies.count().max(1) as f64).powi(2)
}

struct Escalation<'p> {
    solver: Auto,
    problem: &'p Problem,
    law: Law,
    sweeps: Option<Box<dyn Iteration + 'p>>,
    ladder: Option<Box<dyn Islands>>,
    /// A low estimate of the work of factoring N, once made.
    hint: Option<f64>,
    /// The work of factoring N, or why it does not fit, once known.
    factor_work: Option<Result<f64, String>>,
    run: Run<'p>,
}

/// What a new start forgets.
#[derive(Default)]
struct Run<'p> {
    free: Vec<f64>,
    on_ladder: bool,
    sweeps: u64,
    /// The judge of the reviews, and the residual at the last one.
    review: Option<(Judge<'p>, f64)>,
    /// Lemke's method, and why the ladder gave up.
    pivoting: Option<(Box<dyn Iteration + 'p>, String)>,
}

impl Escalation<'_> {
    /// Sweeps as far as the next review, and holds it.
    fn sweep(&mut self, mut budget: Budget) -> Result<Progress, Breakdown> {
        let Some(sweeps) = &mut self.sweeps else { return Ok(Progress::after(0)) };
        let review = (self.run.sweeps + 1).next_power_of_two().max(FIRST_REVIEW);
        budget.iterations = budget.iterations.min(review - self.run.sweeps);
        let progress = sweeps.advance(budget)?;
        self.run.sweeps += progress.iterations;
        budget.iterations_left = budget.iterations_left.saturating_sub(progress.iterations);
        if self.run.sweeps == review && budget.iterations_left > 0 && !budget.expired() {
            self.review(budget);
        }
        Ok(progress)
    }

    /// Moves to the ladder if that promises to be done sooner. Each of its costs is looked into
    /// only when the sweeps have cost enough to warrant the look.
    fn review(&mut self, budget: Budget) {
        let (problem, memory) = (self.problem, self.solver.memory);
        let (sweep, assembly) = match (memory.admit(problem), problem.form()) {
            (Ok(entries), Form::Assembled(_)) => (PRODUCT_WORK * entries, SPLIT_WORK * entries),
            (Ok(entries), _) => (SWEEP_WORK * problem.rows() as f64, ASSEMBLY_WORK * entries),
            (Err(reason), _) => return self.factor_work = Some(Err(reason)),
        };
        let spent = self.run.sweeps as f64 * sweep;
        if 2.0 * spent.max(TRIFLE) < assembly || matches!(self.factor_work, Some(Err(_))) {
            return;
        }
        let mut impulses = vec![0.0; problem.rows()];
        self.impulses(&mut impulses);
        let ahead = 0.5 * spent * self.forecast(&impulses, budget.tolerance);
        let allowed = budget.iterations_left as f64 * sweep;
        let worth = if budget.tolerance > 0.0 && ahead > allowed {
            // Sweeps would miss the tolerance, and the ladder needs far fewer iterations.
            spent.max(TRIFLE) / DOWN_PAYMENT
        } else {
            ahead.min(allowed).min(spent / DOWN_PAYMENT)
        };
        let hint = || work_by_bodies(problem);
        if worth <= assembly || worth <= LADDER_COST * *self.hint.get_or_insert_with(hint) {
            return;
        }
        if self.ladder.is_none() {
            self.ladder = islands::prepare(&self.solver, problem, self.law, memory).ok();
        }
        let Some(ladder) = &mut self.ladder else { return };
        match self.factor_work.get_or_insert_with(|| ladder.factor_work(memory)) {
            Ok(work) if worth > LADDER_COST * *work => {
                let finite = impulses.iter().all(|impulse| impulse.is_finite());
                impulses.iter_mut().filter(|_| !finite).for_each(|impulse| *impulse = 0.0);
                ladder.start(&self.run.free, &impulses);
                self.run.on_ladder = true;
            }
            Ok(_) => {}
            Err(_) => self.ladder = None,
        }
    }

    /// The periods like that since the last review which it takes to reach `tolerance`; 0 at first.
    fn forecast(&mut self, impulses: &[f64], tolerance: f64) -> f64 {
        let first = self.run.review.is_none();
        let judge = || (Judge::new(self.problem, self.law), 0.0);
        let (judge, last) = self.run.review.get_or_insert_with(judge);
        let mut velocities = vec![0.0; impulses.len()];
        self.problem.multiply(impulses, &mut velocities);
        velocities.iter_mut().zip(&self.run.free).for_each(|(velocity, free)| *velocity += free);
        let now = judge.residual_at(impulses, &velocities);
        let before = std::mem::replace(last, now);
        if first || now <= tolerance { 0.0 } else { forecast(before, now, tolerance) }
    }

    fn climb(&mut self, budget: Budget) -> Result<Progress, Breakdown> {
        let Some(ladder) = &mut self.ladder else { return Ok(Progress::after(0)) };
        let progress = ladder.advance(budget)?;
        let Some(reason) = &progress.ended else { return Ok(progress) };
        let lemke =
            (budget.tolerance > 0.0).then(|| Lemke::default().prepare(self.problem, self.law));
        let Some(Ok(mut lemke)) = lemke else { return Ok(progress) };
        // The driver judges the ladder's best point before it asks for the first pivot.
        lemke.start(&self.run.free, &vec![0.0; self.problem.rows()]);
        self.run.pivoting = Some((lemke, reason.clone()));
        Ok(Progress::after(progress.iterations))
    }
}

impl Iteration for Escalation<'_> {
    fn start(&mut self, free_velocity: &[f64], guess: &[f64]) {
        let on_ladder = self.sweeps.is_none();
        self.run = Run { free: free_velocity.to_vec(), on_ladder, ..Run::default() };
        match (&mut self.sweeps, &mut self.ladder) {
            (Some(sweeps), _) => sweeps.start(free_velocity, guess),
            (None, ladder) => ladder.iter_mut().for_each(|it| it.start(free_velocity, guess)),
        }
    }

    fn advance(&mut self, budget: Budget) -> Result<Progress, Breakdown> {
        match &mut self.run.pivoting {
            Some((lemke, reason)) => Ok(match lemke.advance(budget) {
                Ok(Progress { iterations, ended: None, .. }) => Progress::after(iterations),
                Ok(progress) => Progress::ended(progress.iterations, &*reason),
                Err(failure) => Progress::ended(failure.iterations(), &*reason),
            }),
            None if self.run.on_ladder => self.climb(budget),
            None => self.sweep(budget),
        }
    }

    fn impulses(&self, out: &mut [f64]) {
        match (&self.run.pivoting, &self.ladder, &self.sweeps) {
            (Some((lemke, _)), ..) => lemke.impulses(out),
            (_, Some(ladder), _) if self.run.on_ladder => ladder.impulses(out),
            (.., sweeps) => sweeps.iter().for_each(|sweeps| sweeps.impulses(out)),
        }
    }

    fn notes(&self) -> Vec<(String, String)> {
        let mut notes = Vec::new();
        if self.sweeps.is_some() {
            notes.push(("matrix-free sweeps".into(), self.run.sweeps.to_string()));
        }
        if let Some(Err(reason)) = &self.factor_work {
            notes.push(("not factored".into(), reason.clone()));
        }
        notes.extend(self.ladder.iter().filter(|_| self.run.on_ladder).flat_map(|it| it.notes()));
        notes.extend(self.run.pivoting.iter().map(|_| ("last resort".into(), "lemke".into())));
        notes
    }
}
