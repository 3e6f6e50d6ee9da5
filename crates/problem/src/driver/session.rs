//! One solve from start to verdict.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::time::Duration;

use cpu_time::ProcessTime;

use super::clock::Clock;
use super::{Observation, Run, check_support};
use crate::parallel;
use crate::scale::{Posed, norm};
use crate::{Breakdown, Budget, Iteration, Judge, Progress, Solution, Solver, Status, Unsupported};

/// Each checkpoint comes a sixth later than the one before, which bounds the overshoot.
const CHECKPOINT_SPACING: u64 = 6;
/// A solver that stops itself is judged after so many iterations, and then after half as many again.
const SPARSE_CHECKPOINTS: u64 = 256;
/// A residual this many times the first one, or this many times 1, has diverged.
const DIVERGED: f64 = 1e10;
/// A solve has stalled when the best residual has not fallen by [`STALL_GAIN`] since the iteration
/// count was [`STALL_SPAN`] times smaller. Sweeps do leave long plateaus, hence [`STALL_FLOOR`].
const STALL_GAIN: f64 = 0.01;
const STALL_SPAN: u64 = 32;
const STALL_FLOOR: u64 = 200_000;
/// So many calls in a row that do no iteration are a stall too.
pub(super) const IDLE_CALLS: u32 = 100;
/// Work that cannot be interrupted may overrun the time limit by so much.
const GRACE_SECONDS: f64 = 1.0;

type Verdict = (Status, Option<String>);

/// How the iterations ended.
enum End {
    Judged(Verdict),
    /// A counted run leaves its last iterate to be judged once the solver's memory is free.
    Counted(Vec<f64>, Result<Progress, Breakdown>),
}

/// An iterate with the judge's findings.
struct Judged {
    impulses: Vec<f64>,
    velocities: Vec<f64>,
    residual: f64,
}

struct Session<'a> {
    run: Run<'a>,
    /// Whether it is left to the solver to say when the judge should be called.
    trusts: bool,
    judge: OnceCell<Judge<'a>>,
    clock: Clock,
    iterations: u64,
    change: Option<f64>,
    /// The start, until it has been judged.
    guess: Option<Cow<'a, [f64]>>,
    /// The solver's impulses, if they have been read since its last iteration.
    latest: Option<Vec<f64>>,
    best: Option<Judged>,
    /// The residual above which the solve has diverged.
    ceiling: f64,
    /// The iteration and the residual of the last clear gain.
    last_gain: (u64, f64),
    idle_calls: u32,
}

/// `prepared` is what the solver has made of the problem already, if anything.
pub(super) fn run<'i>(
    mut run: Run<'_>,
    solver: &dyn Solver,
    prepared: Option<&mut (dyn Iteration + 'i)>,
) -> Result<Solution, Unsupported> {
    let (problem, law) = (run.problem, run.law);
    run.check()?;
    let clock = Clock::start(if prepared.is_some() { 0.0 } else { problem.factor_seconds() });
    let guess = run.guess.take().unwrap_or_else(|| parallel::zeros(problem.rows()).into());
    let posed = Posed::new(problem, run.free_velocity);
    let mut fresh = None;
    let iteration: &mut dyn Iteration = match prepared.filter(|_| posed.is_as_given()) {
        Some(prepared) => prepared,
        None => &mut **fresh.insert(prepare(&run, &posed, solver, &guess)?),
    };
    iteration.start(run.free_velocity, &guess);

    let is_observed =
        run.observer.is_some() || run.schedule.is_some() || run.settings.every_iteration;
    let mut session = Session {
        trusts: iteration.stops_itself() && !is_observed && run.settings.tolerance > 0.0,
        run,
        judge: OnceCell::new(),
        clock,
        iterations: 0,
        change: None,
        guess: Some(guess),
        latest: None,
        best: None,
        ceiling: DIVERGED,
        last_gain: (0, f64::INFINITY),
        idle_calls: 0,
    };
    let end = session.iterate(iteration);
    let (notes, is_uncounted) = (iteration.notes(), iteration.is_uncounted());
    session.clock.book(|seconds| &mut seconds.judge);
    drop(fresh);
    session.clock.book(|seconds| &mut seconds.prepare);
    let (status, reason) = match end {
        End::Judged(verdict @ (Status::Converged, _)) => verdict,
        end => session.conclude(end),
    };
    session.clock.read_cpu();
    let best = session.best.expect("a solve ends with a judged iterate");
    let converged = best.residual <= session.run.settings.tolerance;
    Ok(Solution {
        law,
        status: if converged { Status::Converged } else { status },
        reason: reason.filter(|_| !converged),
        iterations: session.iterations,
        is_uncounted,
        residual: best.residual,
        change: session.change,
        impulses: best.impulses,
        velocities: best.velocities,
        seconds: session.clock.wall,
        cpu_seconds: session.clock.cpu,
        notes,
    })
}

fn prepare<'p>(
    run: &Run<'_>,
    posed: &'p Posed<'_>,
    solver: &dyn Solver,
    guess: &[f64],
) -> Result<Box<dyn Iteration + 'p>, Unsupported> {
    check_support(run.problem, solver)?;
    let law = run.law.simplified(run.problem.cones().distinct());
    if let Some(limit) = run.settings.time_limit {
        let needed = solver.uninterruptible_seconds(run.problem, law);
        if needed > limit + GRACE_SECONDS {
            return Err(Unsupported::new(format!(
                "this solver may need {needed:.0} s here for work that it cannot interrupt, over \
                 the time limit of {limit} s: raise the limit, or use auto"
            )));
        }
    }
    posed.prepare(solver, law, guess)
}

impl Session<'_> {
    fn iterate(&mut self, iteration: &mut dyn Iteration) -> End {
        self.clock.book(|seconds| &mut seconds.prepare);
        let mut verdict = self.limit_reached();
        if self.watched() && !self.trusts {
            let guess = self.guess.take().unwrap_or_default().into_owned();
            let residual = self.checkpoint(guess);
            self.ceiling *= residual.max(1.0);
            verdict = self.convergence(residual).or(verdict);
        }
        loop {
            if let Some(verdict) = verdict {
                return End::Judged(verdict);
            }
            let outcome = self.advance(iteration);
            if !self.watched() && self.iterations_left() == 0 {
                // A counted run has no more use for its start.
                let spare = self.guess.take_if(|guess| matches!(guess, Cow::Owned(_)));
                return End::Counted(
                    self.impulses(iteration, spare.unwrap_or_default().into()),
                    outcome,
                );
            }
            let impulses = self.impulses(iteration, Vec::new());
            verdict = self.verdict(impulses, outcome);
        }
    }

    /// Judges what is left of a solve that has not converged: a counted run's last iterate, and the start if
    /// that may be the best.
    fn conclude(&mut self, end: End) -> Verdict {
        let verdict = match end {
            End::Judged(verdict) => verdict,
            End::Counted(last, outcome) => {
                self.verdict(last, outcome).expect("no iteration is left")
            }
        };
        if self.best.is_none() || (self.trusts && !self.run.settings.keep_last) {
            let zero = || parallel::zeros(self.run.problem.rows());
            let start = self.guess.take().map_or_else(zero, Cow::into_owned);
            let start = self.judged(start);
            self.best =
                self.best.take().filter(|best| best.residual <= start.residual).or(Some(start));
        }
        self.clock.book(|seconds| &mut seconds.judge);
        verdict
    }

    /// The work that each island may take, if one call of the solver is the whole solve.
    fn island_work(&self) -> Option<u64> {
        let settings = &self.run.settings;
        settings.island_work.filter(|_| self.trusts && settings.max_iterations.is_some())
    }

    /// Holds a checkpoint, and says whether the solve ends there.
    fn verdict(
        &mut self,
        impulses: Vec<f64>,
        outcome: Result<Progress, Breakdown>,
    ) -> Option<Verdict> {
        let residual = self.checkpoint(impulses);
        self.convergence(residual).or_else(|| self.failure(residual, outcome))
    }

    /// Whether anything depends on the iterates before the last.
    fn watched(&self) -> bool {
        let settings = &self.run.settings;
        settings.tolerance > 0.0 || settings.max_iterations.is_none() || self.run.observer.is_some()
    }

    /// The iterations until the next checkpoint, if there is to be one.
    fn span(&self) -> Option<u64> {
        Some(match &self.run.schedule {
            Some(next) => next(self.iterations)?.saturating_sub(self.iterations).max(1),
            None if !self.watched() || self.island_work().is_some() => u64::MAX,
            None if self.trusts => SPARSE_CHECKPOINTS.max(self.iterations / 2),
            None if self.run.settings.every_iteration => 1,
            None => 1 + self.iterations / CHECKPOINT_SPACING,
        })
    }

    /// Runs the solver to the next checkpoint.
    fn advance(&mut self, iteration: &mut dyn Iteration) -> Result<Progress, Breakdown> {
        let span = self.span().unwrap_or(1).min(self.iterations_left());
        self.change = None;
        if !self.run.settings.measure_change || self.island_work().is_some() {
            return self.call(iteration, span);
        }
        if span > 1 {
            let progress = self.call(iteration, span - 1)?;
            if progress != Progress::after(span - 1) {
                return Ok(progress);
            }
        }
        let before = self.impulses(iteration, Vec::new());
        let progress = self.call(iteration, 1)?;
        if progress.iterations == 1 {
            let after = self.impulses(iteration, Vec::new());
            let steps = after.iter().zip(&before).map(|(new, old)| new - old);
            self.change = Some(norm(&Vec::from_iter(steps)));
            self.latest = Some(after);
        }
        Ok(progress)
    }

    fn call(&mut self, iteration: &mut dyn Iteration, span: u64) -> Result<Progress, Breakdown> {
        self.latest = None;
        self.clock.book(|seconds| &mut seconds.judge);
        if self.run.observer.is_some() || self.run.schedule.is_some() {
            // A measured run's time has nothing of the judge's in it.
            self.clock.read_cpu();
        }
        let left = self.seconds_left().and_then(|left| Duration::try_from_secs_f64(left).ok());
        let cpu_deadline = left.zip(self.cpu_threads()).and_then(|(left, threads)| {
            let left = Duration::try_from_secs_f64(threads * left.as_secs_f64()).ok()?;
            ProcessTime::now().as_duration().checked_add(left)
        });
        let outcome = iteration.advance(Budget {
            iterations: span,
            iterations_left: self.iterations_left(),
            deadline: left.and_then(|left| self.clock.booked().checked_add(left)),
            tolerance: self.run.settings.tolerance,
            island_work: self.island_work(),
            cpu_deadline,
            interrupt: self.run.interrupt,
        });
        self.clock.book(|seconds| &mut seconds.iterate);
        let done = outcome.as_ref().map_or_else(Breakdown::iterations, |ok| ok.iterations);
        self.iterations = self.iterations.saturating_add(done);
        self.idle_calls = if done == 0 { self.idle_calls + 1 } else { 0 };
        outcome
    }

    /// The solver's impulses, in the memory of `spare` if it has any.
    fn impulses(&mut self, iteration: &dyn Iteration, spare: Vec<f64>) -> Vec<f64> {
        self.latest.take().unwrap_or_else(|| {
            let mut impulses =
                if spare.is_empty() { parallel::zeros(self.run.problem.rows()) } else { spare };
            iteration.impulses(&mut impulses);
            impulses
        })
    }

    fn judged(&self, impulses: Vec<f64>) -> Judged {
        let Run { problem, law, free_velocity, roots, .. } = self.run;
        let judge = self.judge.get_or_init(|| Judge::of_parts(problem, law, free_velocity, roots));
        let (residual, velocities) = judge.residual_and_velocities(&impulses);
        Judged { impulses, velocities, residual }
    }

    /// Judges an iterate, shows it to the observer and keeps it if it is the one to return.
    fn checkpoint(&mut self, impulses: Vec<f64>) -> f64 {
        if self.run.observer.is_some() {
            self.clock.book(|seconds| &mut seconds.judge);
            self.clock.read_cpu();
        }
        let judged = self.judged(impulses);
        let residual = judged.residual;
        if let Some(observer) = &mut self.run.observer {
            observer(&Observation {
                iteration: self.iterations,
                wall_seconds: self.clock.wall.solver(),
                cpu_seconds: self.clock.cpu.solver(),
                residual,
                change: self.change,
                impulses: &judged.impulses,
                velocities: &judged.velocities,
            });
        }
        if residual < (1.0 - STALL_GAIN) * self.last_gain.1 {
            self.last_gain = (self.iterations, residual);
        }
        let last = self.run.settings.keep_last && self.iterations_left() == 0;
        let better = self.best.as_ref().is_none_or(|best| residual <= best.residual);
        if residual <= self.ceiling && residual.is_finite() && (better || last) {
            self.best = Some(judged);
        }
        residual
    }

    fn convergence(&self, residual: f64) -> Option<Verdict> {
        let settings = &self.run.settings;
        let counted = settings.tolerance == 0.0 && settings.max_iterations.is_some();
        (!counted && residual <= settings.tolerance).then_some((Status::Converged, None))
    }

    fn failure(&self, residual: f64, outcome: Result<Progress, Breakdown>) -> Option<Verdict> {
        let (since, iterations) = (self.last_gain.0, self.iterations);
        let plateau = self.run.settings.tolerance > 0.0
            && iterations >= STALL_FLOOR.max(since.saturating_mul(STALL_SPAN));
        let (status, reason) = match outcome {
            Err(breakdown) => (Status::Breakdown, breakdown.to_string()),
            _ if !residual.is_finite() => (Status::Diverged, "the iterate is not finite".into()),
            _ if residual > self.ceiling => {
                (Status::Diverged, format!("the residual grew to {residual:.1e}"))
            }
            Ok(Progress { ended: Some(reason), .. }) => (Status::Stalled, reason),
            _ if plateau => (Status::Stalled, format!("no progress since iteration {since}")),
            _ if self.idle_calls >= IDLE_CALLS => {
                (Status::Stalled, "the solver does no more iterations".into())
            }
            _ => {
                let spent =
                    || (Status::IterationLimit, Some("an island has spent its work".into()));
                return self.limit_reached().or_else(|| self.island_work().map(|_| spent()));
            }
        };
        Some((status, Some(reason)))
    }

    fn limit_reached(&self) -> Option<Verdict> {
        if self.iterations_left() == 0 || self.span().is_none() {
            let reason = format!("stopped after {} iterations", self.iterations);
            return Some((Status::IterationLimit, Some(reason)));
        }
        if self.run.interrupt.is_some_and(|interrupted| interrupted()) {
            return Some((Status::TimeLimit, Some("interrupted".into())));
        }
        let limit = self.run.settings.time_limit.filter(|_| self.seconds_left() == Some(0.0))?;
        Some((Status::TimeLimit, Some(format!("stopped at the time limit of {limit} s"))))
    }

    fn iterations_left(&self) -> u64 {
        self.run.settings.max_iterations.unwrap_or(u64::MAX).saturating_sub(self.iterations)
    }

    fn cpu_threads(&self) -> Option<f64> {
        self.run.settings.cpu_threads.map(|threads| threads.max(1) as f64)
    }

    /// The least wall time in which the limit can be reached.
    fn seconds_left(&self) -> Option<f64> {
        let (wall, cpu) = (self.clock.wall.solver(), self.clock.cpu.solver());
        let spent = match self.cpu_threads() {
            Some(threads) => cpu.max(wall / Run::WALL_PER_CPU) / threads,
            None => wall,
        };
        self.run.settings.time_limit.map(|limit| (limit - spent).max(0.0))
    }
}
