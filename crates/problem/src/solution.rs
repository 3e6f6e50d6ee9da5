//! What a solve returns.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::Law;

/// How a solve ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Status {
    /// The judge's residual met the tolerance.
    Converged,
    /// The iterations ran out.
    #[default]
    IterationLimit,
    /// The time ran out.
    TimeLimit,
    /// The method stopped making progress.
    Stalled,
    /// The residual grew without bound.
    Diverged,
    /// The method could not go on.
    Breakdown,
}

impl fmt::Display for Status {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Converged => "converged",
            Self::IterationLimit => "iteration-limit",
            Self::TimeLimit => "time-limit",
            Self::Stalled => "stalled",
            Self::Diverged => "diverged",
            Self::Breakdown => "breakdown",
        })
    }
}

/// Time by phase. The phases together cover all the work.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Seconds {
    /// Reading the file; left at 0 for whoever read it to fill in.
    pub read: f64,
    /// Assembly, ordering and factorisation before the first iteration.
    pub prepare: f64,
    /// The iterations.
    pub iterate: f64,
    /// The judge and the observer.
    pub judge: f64,
}

impl Seconds {
    /// The solver's own time: `prepare + iterate`.
    pub fn solver(&self) -> f64 {
        self.prepare + self.iterate
    }
}

/// The outcome of a solve. Not converging is a status, not an error.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Solution {
    /// The law that was asked for.
    pub law: Law,
    /// How the solve ended.
    pub status: Status,
    /// Why, unless it converged.
    pub reason: Option<String>,
    /// Iterations done in all.
    pub iterations: u64,
    /// Whether that is [only the number of iterates handed over](crate::Iteration::is_uncounted).
    pub is_uncounted: bool,
    /// The judge's residual of `impulses`.
    pub residual: f64,
    /// `‖Δγ‖` of the last iteration, if [`Settings::measure_change`](crate::Settings) was set and
    /// the solver could pause.
    pub change: Option<f64>,
    /// The best finite iterate judged.
    pub impulses: Vec<f64>,
    /// `N·impulses + d`.
    pub velocities: Vec<f64>,
    /// Wall time.
    pub seconds: Seconds,
    /// CPU time of the whole process, all threads added.
    pub cpu_seconds: Seconds,
    /// What the solver reports of its work.
    pub notes: Vec<(String, String)>,
}
