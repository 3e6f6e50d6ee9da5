//! One law's results, as a report sees them.

use crate::plot::Style;
use crate::statistics::{Costs, PowerLaw};
use crate::{Entrant, Results, Section};

/// A section with what its tables and figures share.
pub(super) struct View<'a> {
    pub(super) section: &'a Section<'a>,
    /// The residuals at which to sum up, from the loosest, each with its costs.
    pub(super) levels: Vec<(f64, Costs)>,
}

impl<'a> View<'a> {
    pub(super) fn new(results: &Results, section: &'a Section<'a>) -> Self {
        let levels = results.levels().into_iter().map(|level| (level, section.costs(level)));
        Self { section, levels: levels.collect() }
    }

    /// The tightest residual, with its costs.
    pub(super) fn tightest(&self) -> &(f64, Costs) {
        self.levels.last().expect("there is always a level")
    }

    /// The solvers' labels, which say so where the time is self-reported.
    pub(super) fn labels(&self) -> Vec<String> {
        let label = |solver: &&Entrant| {
            let remark = if solver.self_timed { " (self-reported)" } else { "" };
            format!("{}{remark}", solver.label)
        };
        self.section.solvers().iter().map(label).collect()
    }

    /// A solver has one style throughout a report.
    pub(super) fn style(&self, solver: usize) -> Style {
        Style::nth(self.section.places[solver])
    }

    /// The rows of each problem and the solver's time on it, if it succeeded.
    pub(super) fn sized_times(&self, solver: usize) -> impl Iterator<Item = (f64, Option<f64>)> {
        self.section.problems().enumerate().map(move |(index, problem)| {
            let rows = problem.facts.as_ref().map_or(0, |facts| facts.rows);
            (rows as f64, self.tightest().1.seconds(index, solver))
        })
    }

    /// How the solver's time grows with the rows, over the problems that it solved.
    pub(super) fn growth(&self, solver: usize) -> Option<PowerLaw> {
        let solved = self.sized_times(solver).filter_map(|(rows, time)| Some((rows, time?)));
        PowerLaw::fit(solved)
    }
}
