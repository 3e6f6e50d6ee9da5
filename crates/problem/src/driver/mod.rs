//! The loop around every solver: it owns the clock, the stop rule and the observer.

mod clock;
mod prepared;
mod session;

use std::borrow::Cow;

pub use prepared::Prepared;

use crate::judge::Roots;
use crate::{Law, Problem, Solution, Solver, Unsupported};

/// When a solve stops, and how closely it is watched.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Settings {
    /// The residual to reach. With 0, exactly `max_iterations` iterations run, unless the method
    /// ends or fails first.
    pub tolerance: f64,
    /// The most iterations.
    pub max_iterations: Option<u64>,
    /// The most seconds of set-up and iteration: wall time, unless `cpu_threads` is set.
    /// The judge is off this clock.
    pub time_limit: Option<f64>,
    /// Makes that a limit of the process's CPU time, for each of so many threads. How far a solver gets
    /// then does not depend on what else the machine does.
    pub cpu_threads: Option<usize>,
    /// Judge after every iteration instead of at geometrically spaced checkpoints.
    pub every_iteration: bool,
    /// Measure `‖Δγ‖` over the last iteration before each checkpoint.
    pub measure_change: bool,
    /// At the iteration limit, return the last iterate instead of the best. A time stepper needs
    /// this: the residual is not monotone, and a warm start that wins would never move on.
    pub keep_last: bool,
    /// Lets a solver that [stops itself](crate::Iteration::stops_itself), as `auto` does, take each island of a time step by itself: to the
    /// tolerance, and within this much work if that is more than `max_iterations` sweeps would be. The
    /// unit is one row's part of a sweep. With 0, the iteration limit holds for each island.
    pub island_work: Option<u64>,
}

impl Default for Settings {
    /// A residual of 1e-8 within 10 seconds.
    fn default() -> Self {
        Self {
            tolerance: 1e-8,
            max_iterations: None,
            time_limit: Some(10.0),
            cpu_threads: None,
            every_iteration: false,
            measure_change: false,
            keep_last: false,
            island_work: None,
        }
    }
}

impl Settings {
    /// Exactly so many iterations, with no time limit, returning the last iterate.
    pub fn fixed_iterations(count: u64) -> Self {
        let unlimited = Self::default().with_time_limit(None).with_tolerance(0.0);
        Self { keep_last: true, ..unlimited.with_max_iterations(Some(count)) }
    }

    /// Sets the tolerance.
    pub fn with_tolerance(self, tolerance: f64) -> Self {
        Self { tolerance, ..self }
    }

    /// Sets the iteration limit.
    pub fn with_max_iterations(self, max_iterations: Option<u64>) -> Self {
        Self { max_iterations, ..self }
    }

    /// Sets the time limit, in seconds.
    pub fn with_time_limit(self, time_limit: Option<f64>) -> Self {
        Self { time_limit, ..self }
    }
}

/// An iterate that has just been judged.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Observation<'a> {
    /// Iterations so far; 0 for the start.
    pub iteration: u64,
    /// Wall time of set-up and iteration so far.
    pub wall_seconds: f64,
    /// CPU time of set-up and iteration so far.
    pub cpu_seconds: f64,
    /// The judge's residual; infinite if the iterate is not finite.
    pub residual: f64,
    /// `‖Δγ‖` of the last iteration, if it was measured.
    pub change: Option<f64>,
    /// γ.
    pub impulses: &'a [f64],
    /// u.
    pub velocities: &'a [f64],
}

type Observer<'a> = Box<dyn FnMut(&Observation<'_>) + 'a>;
type Schedule<'a> = Box<dyn Fn(u64) -> Option<u64> + 'a>;

/// A solve with another law, a warm start or an observer.
#[must_use]
pub struct Run<'a> {
    problem: &'a Problem,
    law: Law,
    settings: Settings,
    free_velocity: &'a [f64],
    /// The judge's `√G`, if it has been kept.
    roots: Option<&'a Roots>,
    guess: Option<Cow<'a, [f64]>>,
    observer: Option<Observer<'a>>,
    interrupt: Option<fn() -> bool>,
    schedule: Option<Schedule<'a>>,
}

impl<'a> Run<'a> {
    /// A solve with a limit of CPU time may take so many times that in wall time.
    pub const WALL_PER_CPU: f64 = 10.0;

    /// The problem under its own law, from zero impulses, with the default settings.
    pub fn new(problem: &'a Problem) -> Self {
        Self {
            problem,
            law: problem.law(),
            settings: Settings::default(),
            free_velocity: problem.free_velocity(),
            roots: None,
            guess: None,
            observer: None,
            interrupt: None,
            schedule: None,
        }
    }

    /// Uses this law instead of the problem's own.
    pub fn law(self, law: Law) -> Self {
        Self { law, ..self }
    }

    /// Uses these settings.
    pub fn settings(self, settings: Settings) -> Self {
        Self { settings, ..self }
    }

    /// Uses this d instead of the problem's own.
    pub fn free_velocity(self, free_velocity: &'a [f64]) -> Self {
        Self { free_velocity, ..self }
    }

    /// Starts from these impulses.
    pub fn warm_start(self, guess: &'a [f64]) -> Self {
        Self { guess: Some(guess.into()), ..self }
    }

    /// Starts from these impulses, and gives their memory to the solution.
    pub fn warm_start_in(self, guess: Vec<f64>) -> Self {
        Self { guess: Some(guess.into()), ..self }
    }

    /// Calls `observer` at the start and at every checkpoint, off the solver's clock.
    pub fn observe(self, observer: impl FnMut(&Observation<'_>) + 'a) -> Self {
        Self { observer: Some(Box::new(observer)), ..self }
    }

    /// Ends the solve, as a time limit would, once `interrupted` returns true. It is called often
    /// and from any thread, so it should be cheap, and once true it should stay true.
    pub fn interrupt_when(self, interrupted: fn() -> bool) -> Self {
        Self { interrupt: Some(interrupted), ..self }
    }

    /// Chooses the checkpoints. Given the iterations done, `next` returns the count at which to judge
    /// again, or `None` to end the solve as an iteration limit would.
    pub fn judge_at(self, next: impl Fn(u64) -> Option<u64> + 'a) -> Self {
        Self { schedule: Some(Box::new(next)), ..self }
    }

    /// Runs `solver`. Fails only if the solver does not apply or the request makes no sense.
    pub fn solve(self, solver: &dyn Solver) -> Result<Solution, Unsupported> {
        session::run(self, solver, None)
    }

    /// Says why the request makes no sense.
    fn check(&self) -> Result<(), Unsupported> {
        let Settings { tolerance, time_limit, .. } = self.settings;
        let sensible = tolerance >= 0.0 && time_limit.is_none_or(|limit| limit >= 0.0);
        if !sensible {
            return Err(Unsupported::new("the tolerance and the time limit must be 0 or more"));
        }
        check_start(self.problem, self.free_velocity, self.guess.as_deref())
    }
}

/// Declines a d or a start that lacks a finite number for each row.
fn check_start(problem: &Problem, free: &[f64], guess: Option<&[f64]>) -> Result<(), Unsupported> {
    let rows = problem.rows();
    let is_sound = |values: &[f64]| {
        values.len() == rows && crate::parallel::all_of(values, |value| value.is_finite())
    };
    if !(std::ptr::eq(free, problem.free_velocity()) || is_sound(free)) {
        return Err(Unsupported::new(format!("d needs {rows} finite entries")));
    }
    match guess.is_none_or(is_sound) {
        true => Ok(()),
        false => Err(Unsupported::new(format!("the warm start needs {rows} finite impulses"))),
    }
}

/// Declines a problem with an extension that `solver` does not know.
fn check_support(problem: &Problem, solver: &dyn Solver) -> Result<(), Unsupported> {
    match problem.extensions().into_iter().find(|&extension| !solver.supports(extension)) {
        Some(unknown) => Err(Unsupported::new(format!(
            "the problem has {unknown}, which this solver does not support: use auto"
        ))),
        None => Ok(()),
    }
}

/// Solves `problem` under its own law, from zero impulses. [`Run`] has the other options.
pub fn solve(
    problem: &Problem,
    solver: &dyn Solver,
    settings: Settings,
) -> Result<Solution, Unsupported> {
    Run::new(problem).settings(settings).solve(solver)
}
