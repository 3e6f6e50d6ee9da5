//! How a solver of the registry is measured: its count in one pass, and its time in another.
//!
//! Judging every iterate finds the first that passes, but disturbs the solver's caches and its
//! clock. So a solve is done up to three times:
//!
//! 1. The *trial* is judged at every hundredth of its count so far. If it fails, it is the row.
//! 2. The *survey* judges every iterate, as a residual may dip below the tolerance and rise again.
//! 3. Each *repeat* is timed. It is judged sparsely, and wherever the residual was found to enter
//!    a new decade or to pass.

use std::time::{Duration, Instant};

use signorini_problem::{Problem, Run, Settings, Solver};

use super::solve::{Channel, Repeat};
use super::{Job, Message, system};
use crate::{Measurement, Outcome, TracePoint};

/// Judged iterates are sent this far apart at the least, so that quick solves run undisturbed.
const NEWS_INTERVAL: Duration = Duration::from_millis(20);
/// Each checkpoint of a trial comes later than the last by one part in so many.
const TRIAL_SPACING: u64 = 100;
/// The same for a repeat, and for the points of every trace.
const TRACE_SPACING: u64 = 6;

fn after(iteration: u64, spacing: u64) -> u64 {
    iteration.saturating_add(1 + iteration / spacing)
}

pub(super) struct Passes<'a> {
    problem: &'a Problem,
    guess: Option<&'a [f64]>,
    solver: &'a dyn Solver,
    job: &'a Job,
    channel: Channel<'a>,
    settings: Settings,
    /// The iterations that a repeat must judge, once they are known.
    marks: Option<Vec<u64>>,
}

struct Pass {
    repeat: Repeat,
    /// The iterations at which the residual first entered each decade, and the last.
    marks: Vec<u64>,
    /// The iteration that was judged before the last.
    last_but_one: u64,
}

impl<'a> Passes<'a> {
    pub(super) fn new(
        problem: &'a Problem,
        guess: Option<&'a [f64]>,
        solver: &'a dyn Solver,
        job: &'a Job,
        channel: Channel<'a>,
    ) -> Self {
        let mut settings = job.settings();
        settings.measure_change = true;
        Self { problem, guess, solver, job, channel, settings, marks: None }
    }

    /// One timing. The first has the untimed passes before it.
    pub(super) fn repeat(&mut self) -> Repeat {
        // An interpreter's solver need not repeat itself, and is too slow for the judge to disturb.
        if !self.channel.is_worker {
            return self.pass(self.settings, |done| Some(done + 1)).repeat;
        }
        if self.marks.is_none() {
            let trial = self.pass(self.settings, |done| Some(after(done, TRIAL_SPACING)));
            if !trial.repeat.0.is_worth_timing() {
                return trial.repeat;
            }
            self.marks = Some(self.survey(trial));
        }
        let marks = self.marks.as_deref().unwrap_or_default();
        let next = |done| {
            let mark = marks.iter().copied().find(|&mark| mark > done);
            Some(after(done, TRACE_SPACING).min(mark.unwrap_or(u64::MAX)))
        };
        self.pass(self.settings, next).repeat
    }

    fn survey(&mut self, Pass { repeat: (trial, _), marks, last_but_one }: Pass) -> Vec<u64> {
        let Some(count) = trial.iterations.filter(|_| trial.converged()) else { return marks };
        if count > after(last_but_one, TRIAL_SPACING) {
            self.settings.max_iterations = Some(self.least_limit(last_but_one, count));
        } else if count > TRIAL_SPACING && self.job.tolerance > 0.0 {
            let mut untimed = self.settings.with_time_limit(None);
            untimed.measure_change = false;
            return self.pass(untimed, |done| (done < count).then_some(done + 1)).marks;
        }
        marks
    }

    /// The least iteration limit with which a solver that cannot pause still passes.
    fn least_limit(&self, mut fails: u64, mut passes: u64) -> u64 {
        while passes - fails > 1 + fails / TRIAL_SPACING {
            let limit = fails.midpoint(passes);
            let settings = self.settings.with_max_iterations(Some(limit));
            let (probe, _) = self.pass(settings, |done| Some(after(done, TRACE_SPACING))).repeat;
            *(if probe.converged() { &mut passes } else { &mut fails }) = limit;
        }
        passes
    }

    fn pass(&self, settings: Settings, schedule: impl Fn(u64) -> Option<u64>) -> Pass {
        let Self { job, channel, .. } = *self;
        let (mut trace, mut sent) = (Trace::default(), Instant::now());
        let report = |points, seconds| {
            let seconds = if settings.time_limit.is_some() { seconds } else { 0.0 };
            (channel.send)(Message::Judged { points, seconds });
        };
        let mut run = Run::new(self.problem).law(job.law.0).settings(settings).judge_at(schedule);
        if let Some(guess) = self.guess {
            run = run.warm_start(guess);
        }
        let run = run.observe(|at| {
            trace.add(at.iteration, at.residual, [at.cpu_seconds, at.wall_seconds], job);
            if sent.elapsed() >= NEWS_INTERVAL {
                let seconds = job.clock.pick(at.cpu_seconds, at.wall_seconds);
                report(std::mem::take(&mut trace.unsent), seconds);
                sent = Instant::now();
            }
        });
        channel.start_clock();
        let repeat = match run.solve(self.solver) {
            Err(why) => (Measurement::failed(Outcome::NotApplicable, why.to_string()), None),
            Ok(solution) => {
                trace.keep_last(job);
                trace.marks.push(solution.iterations);
                report(trace.unsent, 0.0);
                let products = solution.notes.iter().find(|(name, _)| name == "products");
                let products = products.and_then(|(_, count)| count.parse::<f64>().ok());
                let measurement = Measurement {
                    products: products.filter(|count| (0.0..f64::INFINITY).contains(count)),
                    status: Outcome::Ended(solution.status),
                    reason: solution.reason,
                    iterations: Some(solution.iterations),
                    is_uncounted: solution.is_uncounted,
                    residual: Some(solution.residual),
                    change: solution.change,
                    wall: solution.seconds,
                    cpu: solution.cpu_seconds,
                    peak_bytes: system::peak_bytes().filter(|_| channel.is_worker),
                    notes: solution.notes,
                    ..Measurement::default()
                };
                (measurement, Some(solution.impulses))
            }
        };
        Pass { repeat, marks: trace.marks, last_but_one: trace.last_two[0] }
    }
}

/// The judged iterates that are worth saving: a sparse selection, and the first in each decade.
#[derive(Default)]
struct Trace {
    unsent: Vec<TracePoint>,
    /// The newest iterate, with its residual and its CPU and wall time, unless it has been kept.
    newest: Option<(u64, f64, [f64; 2])>,
    next_kept: u64,
    decades: f64,
    marks: Vec<u64>,
    last_two: [u64; 2],
}

impl Trace {
    fn add(&mut self, iteration: u64, residual: f64, seconds: [f64; 2], job: &Job) {
        self.last_two = [self.last_two[1], iteration];
        self.newest = Some((iteration, residual, seconds));
        let decades = (-residual.log10()).floor();
        let is_mark = decades > self.decades;
        if is_mark {
            self.decades = decades;
            self.marks.push(iteration);
        }
        if is_mark || iteration >= self.next_kept {
            self.next_kept = after(iteration, TRACE_SPACING);
            self.keep_last(job);
        }
    }

    fn keep_last(&mut self, job: &Job) {
        if let Some((iteration, residual, [cpu, wall])) = self.newest.take() {
            self.unsent.push(TracePoint::new(iteration, cpu, residual).on(job.clock, wall));
        }
    }
}
