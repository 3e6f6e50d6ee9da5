//! The iterates that an outside solver may hand in beside its answer.

use serde::Deserialize;
use signorini_problem::{Judge, Status};

use super::reply::Reply;
use crate::worker::Job;
use crate::worker::solve::Repeat;
use crate::{Outcome, TracePoint};

/// So many entries are all judged. After them, each judged one comes a hundredth later.
const ALWAYS_JUDGED: usize = 1000;

/// An entry as the solver wrote it.
#[derive(Deserialize)]
#[serde(expecting = "an object with impulses")]
pub(super) struct Written {
    iteration: Option<f64>,
    products: Option<f64>,
    seconds: Option<f64>,
    impulses: Vec<Option<f64>>,
}

/// An iterate of the right length.
pub(super) struct Entry {
    /// Its place in the list, if it states none.
    iteration: u64,
    is_uncounted: bool,
    products: Option<f64>,
    /// On the solver's own clock.
    seconds: Option<f64>,
    impulses: Vec<f64>,
}

/// The entries to judge, or what is wrong with them.
pub(super) fn entries(written: Vec<Written>, rows: usize) -> Result<Vec<Entry>, String> {
    let (mut entries, mut next, count) = (Vec::<Entry>::new(), 0, written.len());
    for (index, Written { iteration, products, seconds, impulses }) in
        written.into_iter().enumerate()
    {
        if impulses.len() != rows {
            return Err(format!("entry {index} has {} impulses for {rows} rows", impulses.len()));
        }
        let (is_uncounted, products) = (iteration.is_none(), products.filter(|&x| x >= 0.0));
        let iteration = iteration.map_or(index as u64 + 1, |iteration| iteration as u64);
        let before = entries.last().map_or((0, None), |last| (last.iteration, last.seconds));
        if iteration < before.0 || seconds.is_some_and(|now| now < before.1.unwrap_or(0.0)) {
            return Err(format!("entry {index} goes back in iterations or in seconds"));
        }
        if index >= next || index + 1 == count {
            next = index + if index < ALWAYS_JUDGED { 1 } else { index / 100 };
            let impulses = impulses.into_iter().map(|value| value.unwrap_or(f64::NAN)).collect();
            entries.push(Entry { iteration, is_uncounted, products, seconds, impulses });
        }
    }
    Ok(entries)
}

/// The judged curve of a reply. A campaign's row becomes that of the first iterate that passes.
pub(super) fn follow(
    reply: &Reply,
    judge: &Judge<'_>,
    rows: usize,
    job: &Job,
    (measured, impulses): &mut Repeat,
) -> Vec<TracePoint> {
    let Some(residual) = measured.residual else { return Vec::new() };
    let history = reply.history(rows).unwrap_or_else(|cause| {
        measured.notes.push(("history".into(), format!("not used: {cause}")));
        Vec::new()
    });
    if let Some(last) = history.last().filter(|_| measured.iterations.is_none()) {
        (measured.iterations, measured.is_uncounted) = (Some(last.iteration), last.is_uncounted);
    }
    let own = reply.seconds().filter(|_| job.solver.self_timed);
    let count = measured.iterations.unwrap_or(0);
    let end = TracePoint::new(count, own.unwrap_or(measured.cpu.iterate), residual);
    let mut points = curve(&history, judge, reply.seconds(), end);
    // Only its end has a wall time, so the solver is taken to have worked at one pace.
    let share = |point: &TracePoint| (point.cpu_seconds / end.cpu_seconds).min(1.0);
    for point in points.iter_mut().filter(|_| own.is_none()) {
        *point = point.on(job.clock, share(point) * measured.wall.iterate);
    }

    let earlier = &history[..points.len() - 1];
    let passes = |entry: &Entry| judge.residual(&entry.impulses) <= job.tolerance;
    let wanted = !job.answer && job.tolerance > 0.0;
    if let Some(first) = wanted.then(|| earlier.iter().position(passes)).flatten() {
        let (entry, share) = (&history[first], share(&points[first]));
        measured.notes.push(("went on to iteration".into(), count.to_string()));
        (measured.status, measured.reason) = (Outcome::Ended(Status::Converged), None);
        (measured.iterations, measured.is_uncounted) = (Some(entry.iteration), entry.is_uncounted);
        (measured.products, measured.residual) =
            (entry.products, Some(judge.residual(&entry.impulses)));
        measured.self_reported_seconds = own.map(|own| share * own).or(entry.seconds);
        measured.cpu.iterate *= share;
        measured.wall.iterate *= share;
        *impulses = Some(entry.impulses.clone());
        points.truncate(first + 1);
    }
    points
}

/// The judged curve that leads to the answer `end`, which the solver timed at `own_seconds`.
///
/// What the solver's own clock has missed, such as starting and reading, is taken to come first. A
/// clock that counted more than was measured is scaled down. An entry with no time gets that of `end`.
fn curve(
    history: &[Entry],
    judge: &Judge<'_>,
    own_seconds: Option<f64>,
    end: TracePoint,
) -> Vec<TracePoint> {
    let times = history.iter().filter_map(|entry| entry.seconds);
    let own_total = times.fold(own_seconds.unwrap_or(0.0), f64::max);
    let measured = |own: f64| match own_total > end.cpu_seconds {
        true => own / own_total * end.cpu_seconds,
        false => own + (end.cpu_seconds - own_total),
    };
    let point = |entry: &Entry| {
        let seconds = entry.seconds.map_or(end.cpu_seconds, measured);
        TracePoint::new(entry.iteration, seconds, judge.residual(&entry.impulses))
    };
    let mut points: Vec<TracePoint> = history.iter().map(point).collect();
    let iteration = points.last().map_or(end.iteration, |last| last.iteration.max(end.iteration));
    points.pop_if(|last| (last.iteration, last.residual) == (iteration, end.residual));
    points.push(TracePoint { iteration, ..end });
    points
}
