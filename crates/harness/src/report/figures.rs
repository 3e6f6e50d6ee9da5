//! What the figures of a report show.

use std::collections::HashSet;

use signorini_problem::Status;

use super::View;
use crate::plot::{Axis, Field, Figure, Panel, Series, Style};
use crate::statistics::{SHIFT_SECONDS, range};
use crate::{Entrant, Outcome, Row, TracePoint};

/// Above this residual, a curve has left its plot.
const HIGHEST_RESIDUAL: f64 = 1e3;
/// A convergence plot reaches down to this share of the tolerance.
const LOWEST_SHARE: f64 = 1e-3;
/// A staircase is drawn with no more corners than about this, which no eye can tell from all.
const MOST_CORNERS: usize = 150;
/// The profiles of so few problems would hide each other, so they are drawn this far apart.
const FEW_PROBLEMS: usize = 6;
const DODGE: f64 = 0.007;
/// Markers closer than this, in decades along both axes, are drawn once.
const MARKER_DECADES: f64 = 0.15;

fn titled(figure: Figure, view: &View<'_>, what: &str) -> Figure {
    figure.title(format!("{what} (law: {})", view.section.law()))
}

/// A series for each solver, in its own style.
fn each_solver(view: &View<'_>, series: impl Fn(usize, String) -> Series) -> Vec<Series> {
    let labels = view.labels().into_iter().enumerate();
    labels.map(|(solver, label)| series(solver, label).style(view.style(solver))).collect()
}

pub(super) fn profiles(view: &View<'_>) -> Figure {
    let solvers = 0..view.section.solvers().len();
    let all =
        view.levels.iter().flat_map(|(_, costs)| solvers.clone().flat_map(|at| costs.profile(at)));
    let end = 2.0 * all.fold(5.0, |most, (ratio, _)| ratio.max(most));
    let panels = view.levels.iter().map(|(level, costs)| {
        let staircase = |solver, label| {
            let corners = costs.profile(solver);
            let last = corners[corners.len() - 1];
            let some = corners.iter().copied().step_by(corners.len().div_ceil(MOST_CORNERS));
            let few = costs.problems() <= FEW_PROBLEMS;
            let place = (solver as f64 + 0.5) / solvers.len() as f64 - 0.5;
            let lift = if few { place * (DODGE * solvers.len() as f64).min(0.08) } else { 0.0 };
            Series::steps(label, some.chain([last, (end, last.1)]).map(|(x, y)| (x, y + lift)))
        };
        let x = Axis::log("factor on the best time, τ").starting_at(1.0).ending_at(end);
        Panel::new(x, Axis::linear("share solved within τ").starting_at(-0.05).ending_at(1.05))
            .title(format!("residual {level:e}"))
            .extend(each_solver(view, staircase))
    });
    titled(Figure::new(panels).columns(3).panel_size(300, 270), view, "Performance profiles")
}

/// The mean time to each decade of the residual, and how many problems got there.
pub(super) fn precision(view: &View<'_>) -> Figure {
    let tightest = view.tightest().0;
    let decades = (1..=16).flat_map(|power| format!("1e-{power}").parse::<f64>());
    let levels = decades.filter(|&level| level > tightest).chain([tightest]);
    let costs: Vec<_> = levels.map(|level| (level, view.section.costs(level))).collect();
    let work = |solver, label| {
        let mean = |at: &(f64, crate::statistics::Costs)| {
            (at.0, at.1.shifted_geometric_mean(solver, SHIFT_SECONDS))
        };
        Series::marked(label, costs.iter().map(mean))
    };
    let success = |solver, label| {
        let rates = costs.iter().map(|(level, costs)| {
            (*level, 100.0 * costs.solved(solver) as f64 / costs.problems() as f64)
        });
        Series::marked(label, rates)
    };
    let panel = |y| Panel::new(Axis::log("residual reached"), y);
    let panels = [
        panel(Axis::log("mean CPU time (s)")).extend(each_solver(view, work)),
        panel(Axis::linear("problems solved (%)").starting_at(-3.0).ending_at(103.0))
            .extend(each_solver(view, success)),
    ];
    titled(Figure::new(panels), view, "Work against precision")
}

/// A panel for each solver, unless no solver has a fit.
pub(super) fn growth(view: &View<'_>) -> Option<Figure> {
    let (solvers, costs) = (0..view.section.solvers().len(), &view.tightest().1);
    solvers.clone().find_map(|solver| view.growth(solver))?;
    let charged =
        |(rows, time): (f64, Option<f64>)| (rows, time.unwrap_or(costs.failure_seconds()));
    let points = solvers.flat_map(|solver| view.sized_times(solver)).map(charged);
    let (rows, times): (Vec<f64>, Vec<f64>) = points.filter(|(x, y)| x * y > 0.0).unzip();
    let (rows, times) = (range(&rows)?, range(&times)?);
    let axis = |label, [least, most]: [f64; 2]| {
        Axis::log(label).starting_at(least / 1.5).ending_at(1.5 * most)
    };

    let panel = |(solver, entrant): (usize, &&Entrant)| {
        let time = if entrant.self_timed { "self-reported (s)" } else { "CPU time (s)" };
        let (style, fit) = (view.style(solver), view.growth(solver));
        let markers = |solved: bool| {
            let mut seen = HashSet::new();
            let cell = |value: f64| (value.log10() / MARKER_DECADES).floor() as i64;
            let points = view.sized_times(solver).filter(|point| point.1.is_some() == solved);
            let apart = points.map(charged).filter(|&(x, y)| seen.insert((cell(x), cell(y))));
            Series::markers("", apart).style(if solved { style } else { style.crossed() })
        };
        let solved: Vec<f64> = view.sized_times(solver).filter_map(|(x, y)| y.map(|_| x)).collect();
        let line = fit.zip(range(&solved)).map(|(fit, ends)| ends.map(|rows| (rows, fit.at(rows))));
        let exponent =
            fit.map(|fit| format!(": {:.1} ± {:.1}", fit.exponent, fit.error)).unwrap_or_default();
        Panel::new(axis("rows", rows), axis(time, times))
            .title(format!("{}{exponent}", entrant.label))
            .extend([markers(true), markers(false)])
            .extend(line.map(|line| Series::line("", line).style(Style::BLACK)))
    };
    let figure = Figure::new(view.section.solvers().iter().enumerate().map(panel));
    let what = "Time against size, with the fitted exponent; + is a failure";
    Some(titled(figure.columns(4).panel_size(200, 140), view, what))
}

pub(super) fn heat_map(view: &View<'_>) -> Figure {
    let (costs, labels) = (&view.tightest().1, view.labels());
    let places = |count: usize| (0..count).map(|place| place as f64).collect::<Vec<_>>();
    let colour = Axis::log("speed, as a share of the best").starting_at(1e-3).ending_at(1.0);
    let speed = |solver, problem| costs.ratio(problem, solver).map_or(f64::NAN, f64::recip);
    let field = Field::cells(&places(labels.len()), &places(costs.problems()), colour, speed);
    let side = |count: usize, each: usize| (count * each).clamp(240, 1200) as u32;
    let (width, height) = (side(labels.len(), 30), side(costs.problems(), 20));
    let problems = Axis::categories("", view.section.problems().map(|problem| &problem.name));
    let figure = Figure::new([Panel::new(Axis::categories("", labels), problems).field(field)]);
    titled(figure.panel_size(width, height), view, "Speed; grey is a failure")
}

pub(super) fn has_diverged(row: &Row) -> bool {
    row.measurement.status == Outcome::Ended(Status::Diverged)
}

/// The residuals between which a convergence plot follows its curves.
pub(super) fn residual_limits(view: &View<'_>) -> [f64; 2] {
    [LOWEST_SHARE * view.tightest().0, HIGHEST_RESIDUAL]
}

/// The residual of each solver on one problem, against iterations and against CPU time.
pub(super) fn convergence(view: &View<'_>, problem: usize) -> Figure {
    let rows: Vec<&Row> = view.section.rows(problem, 0.0).collect();
    let [lowest, highest] = residual_limits(view);
    let panel = |name, x: fn(&TracePoint) -> f64| {
        let curve = |solver: usize, label| {
            let points =
                rows[solver].measurement.trace.iter().map(|point| (x(point), point.residual));
            Series::line(label, points).diverged(has_diverged(rows[solver]))
        };
        let curves = each_solver(view, curve).into_iter().zip(&rows);
        let traced = curves.filter(|(_, row)| !row.measurement.trace.is_empty());
        Panel::new(Axis::log(name), Axis::log("residual").within(lowest, highest))
            .horizontal(rows.first().map_or(0.0, |row| row.tolerance), "tolerance")
            .extend(traced.map(|(curve, _)| curve))
    };
    let by_iteration = panel("iterations", |point| point.iteration as f64);
    let figure = Figure::new([by_iteration, panel("CPU time (s)", |point| point.cpu_seconds)]);
    titled(figure, view, view.section.problems().nth(problem).map_or("", |found| &found.name))
}
