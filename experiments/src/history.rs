//! One problem's errors from iteration to iteration, for several solvers.

use serde::{Deserialize, Serialize};
use signorini::harness::plot::Series;
use signorini::{Judge, Law, Problem, Run, Settings};

use crate::{Data, Lab, Result, curves, solver};

const TABLE: &str = "iterations";

/// The errors after one iteration.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Iterate {
    /// The label in the legend.
    pub curve: String,
    /// Counted from 1.
    pub iteration: u64,
    /// The judge's residual.
    pub residual: f64,
    /// The fastest approach at a contact.
    pub speed_violation_m_s: f64,
    /// `‖Δγ‖`.
    pub change_n_s: f64,
}

/// The iterates of each solver, under its label.
#[derive(Debug)]
pub struct Histories(Vec<(String, Vec<Iterate>)>);

impl Histories {
    /// Runs each `(label, spec)` from zero impulses under the convex law, and saves every iterate.
    pub fn measure(
        lab: &mut Lab,
        problem: &Problem,
        iterations: u64,
        solvers: impl IntoIterator<Item = (String, String)>,
    ) -> Result {
        let mut settings = Settings::fixed_iterations(iterations);
        (settings.every_iteration, settings.measure_change) = (true, true);
        let (judge, mut rows) = (Judge::new(problem, Law::CONVEX), Vec::new());
        for (label, spec) in solvers {
            let run = Run::new(problem).law(Law::CONVEX).settings(settings).observe(|checkpoint| {
                rows.extend(checkpoint.change.map(|change| Iterate {
                    curve: label.clone(),
                    iteration: checkpoint.iteration,
                    residual: checkpoint.residual,
                    speed_violation_m_s: judge.measures(checkpoint.impulses).speed_violation,
                    change_n_s: change,
                }));
            });
            run.solve(&*solver(&spec)?)?;
        }
        lab.save(TABLE, rows)
    }

    /// What [`measure`](Self::measure) has saved.
    pub fn read(data: &Data) -> Result<Self> {
        Ok(Self(curves(data.table(TABLE)?, |row: Iterate| (row.curve.clone(), row))))
    }

    /// Each label with its iterates, of which there is one at least.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &[Iterate])> {
        self.0.iter().map(|(label, iterates)| (label.as_str(), iterates.as_slice()))
    }

    /// The iterates under this label.
    pub fn of(&self, label: &str) -> Result<&[Iterate]> {
        let found = self.iter().find(|curve| curve.0 == label);
        Ok(found.ok_or_else(|| format!("no iterates are saved for {label:?}"))?.1)
    }

    /// The last iterate under this label.
    pub fn last(&self, label: &str) -> Result<&Iterate> {
        self.of(label).map(|iterates| &iterates[iterates.len() - 1])
    }

    /// A curve of `error` against the iteration for each label.
    pub fn series(&self, error: fn(&Iterate) -> f64) -> impl Iterator<Item = Series> {
        self.iter().map(move |(label, iterates)| {
            Series::line(label, iterates.iter().map(|row| (row.iteration as f64, error(row))))
        })
    }
}
