//! One problem's errors from iteration to iteration, for several solvers.

use serde::{Deserialize, Serialize};
use signorini::harness::plot::Series;
use signorini::{Judge, Law, Problem, Run, Settings};

use crate::{Data, Lab, Result, curves, groups, solver};

const TABLE: &str = "iterations";
/// So many iterates are all saved. Of later ones, eighteen in each decade are.
const DENSE: u64 = 100;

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

/// An [`Iterate`] as it is saved.
#[derive(Serialize, Deserialize)]
struct Row {
    /// Which of the problems, counted from 0.
    #[serde(default)]
    problem: usize,
    curve: String,
    iteration: u64,
    residual: f64,
    speed_violation_m_s: f64,
    change_n_s: f64,
}

/// The iterates of each solver, under its label.
#[derive(Debug)]
pub struct Histories(Vec<(String, Vec<Iterate>)>);

impl Histories {
    /// Runs each `(label, spec)` from zero impulses under the convex law, and saves the iterates.
    pub fn measure(
        lab: &mut Lab,
        problem: &Problem,
        iterations: u64,
        solvers: impl IntoIterator<Item = (String, String)>,
    ) -> Result {
        Self::measure_each(lab, std::slice::from_ref(problem), iterations, solvers)
    }

    /// The same on several problems, such as one for each seed.
    pub fn measure_each(
        lab: &mut Lab,
        problems: &[Problem],
        iterations: u64,
        solvers: impl IntoIterator<Item = (String, String)>,
    ) -> Result {
        let mut settings = Settings::fixed_iterations(iterations);
        (settings.every_iteration, settings.measure_change) = (true, true);
        let is_saved = |at: u64| {
            at <= DENSE || at == iterations || at.is_multiple_of(10u64.pow(at.ilog10()) / 2)
        };
        let (solvers, mut rows) = (Vec::from_iter(solvers), Vec::new());
        for (index, problem) in problems.iter().enumerate() {
            let judge = Judge::new(problem, Law::CONVEX);
            for (label, spec) in &solvers {
                let run = Run::new(problem).law(Law::CONVEX).settings(settings).observe(|now| {
                    let change = now.change.filter(|_| is_saved(now.iteration));
                    rows.extend(change.map(|change_n_s| Row {
                        problem: index,
                        curve: label.clone(),
                        iteration: now.iteration,
                        residual: now.residual,
                        speed_violation_m_s: judge.measures(now.impulses).speed_violation,
                        change_n_s,
                    }));
                });
                run.solve(&*solver(spec)?)?;
            }
        }
        lab.save(TABLE, rows)
    }

    /// What was saved of the first problem.
    pub fn read(data: &Data) -> Result<Self> {
        Ok(Self::read_each(data)?.swap_remove(0))
    }

    /// What was saved of each problem.
    fn read_each(data: &Data) -> Result<Vec<Self>> {
        let iterate = |row: Row| {
            let Row { curve, iteration, residual, speed_violation_m_s, change_n_s, .. } = row;
            (curve.clone(), Iterate { curve, iteration, residual, speed_violation_m_s, change_n_s })
        };
        let problems = groups(data.table::<Row>(TABLE)?, |row| row.problem);
        Ok(problems.into_iter().map(|rows| Self(curves(rows, iterate))).collect())
    }

    /// `value` of each problem's iterates.
    pub fn map_each<T>(data: &Data, value: impl Fn(&Self) -> Result<T>) -> Result<Vec<T>> {
        Self::read_each(data)?.iter().map(value).collect()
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
