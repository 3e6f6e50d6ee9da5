//! The rows of one law, which may be ranked against each other.

use std::sync::Arc;

use signorini_problem::Law;

use crate::statistics::Costs;
use crate::{Entrant, ProblemRecord, Row, Verdict};

/// The problems that were solved under one law, and the solvers that apply to any of them. A
/// problem that still lacks rows is left out.
#[derive(Clone, Debug)]
pub struct Section<'a> {
    law: Law,
    solvers: Vec<&'a Entrant>,
    /// For each solver that applies to none of the problems, a row that says why.
    pub(crate) declined: Vec<&'a Row>,
    /// For each problem, its rows by tolerance from the loosest, and then by solver.
    cases: Vec<&'a [Row]>,
    /// The place of each of `solvers` among all solvers of the campaign.
    pub(crate) places: Vec<usize>,
    all_solvers: usize,
    time_limit: f64,
}

impl<'a> Section<'a> {
    /// Each of `cases`, of which there is at least one, has a row for each tolerance and solver.
    pub(crate) fn new(
        law: Law,
        cases: Vec<&'a [Row]>,
        all: &'a [Arc<Entrant>],
        time_limit: Option<f64>,
    ) -> Self {
        let applies = |&place: &usize| {
            cases.iter().any(|rows| rows[place].measurement.status != Verdict::NotApplicable)
        };
        let (places, others): (Vec<usize>, Vec<usize>) = (0..all.len()).partition(applies);
        let longest = || {
            let rows = cases.iter().copied().flatten();
            rows.filter_map(Row::ranked_seconds).fold(0.0, f64::max)
        };
        Self {
            law,
            solvers: places.iter().map(|&place| &*all[place]).collect(),
            declined: others.into_iter().map(|place| &cases[0][place]).collect(),
            time_limit: time_limit.unwrap_or_else(longest),
            cases,
            places,
            all_solvers: all.len(),
        }
    }

    /// The law.
    pub fn law(&self) -> Law {
        self.law
    }

    /// The solvers, in the order that [`costs`](Self::costs) uses.
    pub fn solvers(&self) -> &[&'a Entrant] {
        &self.solvers
    }

    /// The problems, in the order that [`costs`](Self::costs) uses.
    pub fn problems(&self) -> impl ExactSizeIterator<Item = &'a ProblemRecord> {
        self.cases.iter().map(|rows| &*rows[0].problem)
    }

    /// The rows of a problem, one for each of [`solvers`](Self::solvers), at the loosest tolerance
    /// that is at most `residual`, or else at the tightest.
    pub fn rows(&self, problem: usize, residual: f64) -> impl Iterator<Item = &'a Row> {
        let mut runs = self.cases[problem].chunks(self.all_solvers);
        let run = runs.clone().find(|run| run[0].tolerance <= residual).or(runs.next_back());
        run.into_iter().flat_map(|run| self.places.iter().map(move |&place| &run[place]))
    }

    /// The time that each solver took to bring each problem to this residual. A solver that
    /// declined a problem has failed on it, and a failure costs the time limit.
    pub fn costs(&self, residual: f64) -> Costs {
        let seconds = |at| self.rows(at, residual).map(|row| row.seconds_to(residual)).collect();
        Costs::new((0..self.cases.len()).map(seconds).collect(), self.time_limit)
    }
}
