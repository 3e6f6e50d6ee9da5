//! A solve in which the solver watches each island itself, and the judge sees only the end.

use std::time::{Duration, Instant};

use super::Run;
use super::clock::Clock;
use crate::{Budget, Judge, Solution, Solver, Status};

/// `None` unless the settings ask for it, nobody watches, and the solver can.
pub(super) fn run<'a>(run: &Run<'a>, solver: &dyn Solver) -> Option<(Solution, Judge<'a>)> {
    let (&Run { problem, law, settings, .. }, mut clock) = (run, Clock::start(0.0));
    let is_watched = run.observer.is_some() || run.schedule.is_some();
    let work = settings.island_work.filter(|_| settings.tolerance > 0.0 && !is_watched)?;
    let time = settings.time_limit.and_then(|limit| Duration::try_from_secs_f64(limit).ok());
    let budget = Budget {
        deadline: time.and_then(|time| Instant::now().checked_add(time)),
        tolerance: settings.tolerance,
        interrupt: run.interrupt,
        ..Budget::new(settings.max_iterations?)
    };
    let mut impulses = run.guess.map_or_else(|| vec![0.0; problem.rows()], <[f64]>::to_vec);
    let iterations = solver.solve_islands(problem, law, &mut impulses, budget, work)?;
    clock.book(|seconds| &mut seconds.iterate);

    let (judge, velocities) = (Judge::new(problem, law), problem.velocities(&impulses));
    let residual = judge.residual_at(&impulses, &velocities);
    let (status, reason) = match residual <= settings.tolerance {
        true => (Status::Converged, None),
        false if !residual.is_finite() => (Status::Diverged, Some("the iterate is not finite")),
        false if budget.expired() => (Status::TimeLimit, Some("the time is up")),
        false => (Status::IterationLimit, Some("an island has spent its work")),
    };
    clock.book(|seconds| &mut seconds.judge);
    let solution = Solution {
        law,
        status,
        reason: reason.map(String::from),
        iterations,
        is_uncounted: false,
        residual,
        change: None,
        impulses,
        velocities,
        seconds: clock.wall,
        cpu_seconds: clock.cpu,
        notes: Vec::new(),
    };
    Some((solution, judge))
}
